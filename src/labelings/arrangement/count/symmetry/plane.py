"""The mass that reaches the next two ranks from a flat Y three below the top, with no tables.

Modulo Y, the classes of rows are points of a plane. Mass passes as in `flats`, where S is now a
flat's rows of the highest level that it meets. Rows below Y's highest level are then in no S, and
can be left out. So let |Y| and a point's size count only the rows of that level, and let a point
with a higher row have infinite size.

A point of size c gets the share φ(c) = c / (|Y| + c) of Y's mass, and a line whose points have
sizes cᵢ gets Σ φ(cᵢ) − φ(Σ cᵢ). So when a point of size c joins earlier ones of total size s on a
line, that line gains φ(c) + φ(s) − φ(c + s).

With D(c) = 1 / (|Y| + c), φ(c) is 1 − |Y| D(c). So each share is a number of terms, less |Y| times
a sum of values of D. Those sums are taken modulo all the primes at once, one to a lane.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.flats import Flats, Shares
from labelings.arrangement.count.symmetry.quotient import Quotient, take_quotient
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import (
    WIDTH,
    aligned_zeros,
    filler,
    load,
    loader,
    nonzero_or,
    store,
)
from labelings.exact.projection import group_parallel, keep_first, leading_column, project

_PRIMES_AT_ONCE = 4
_load_primes, _fill_primes = loader(_PRIMES_AT_ONCE), filler(np.float64, _PRIMES_AT_ONCE)
_SPARE_HASH_BITS = 6  # so that two slopes seldom share a slot


class Pencil(NamedTuple):
    """The lines from one point to the earlier ones. One point on each line stands for it."""

    totals: np.ndarray  # for such a point, the size of its line's points; for any other, 0
    slots: np.ndarray  # for the hash of a slope, the last point that has that hash
    terms: np.ndarray  # what one point adds to the sum for the lines
    sums: np.ndarray  # of D, for the points and for the lines

    @classmethod
    def of(cls, length: int, shares: Shares) -> "Pencil":
        lanes, slots = shares.inverses.shape[1], 1 << (length.bit_length() + _SPARE_HASH_BITS)
        by_point, by_hash = np.zeros(length + 1, np.uint32), np.zeros(slots, np.uint16)
        return cls(by_point, by_hash, aligned_zeros((1, lanes)), np.zeros((2, lanes), np.int64))


@kernel
def finish_flats(
    quotient: Quotient, shares: Shares, pencil: Pencil, flats: Flats, masses: np.ndarray
) -> tuple[int, int]:
    """Add to the `masses` of the two ranks. Returns the rows and the pairs of points met."""
    primes, rows, pairs, infinite = shares.primes, 0, 0, quotient.ends[-1] + 1
    for flat in range(len(flats.bases)):
        size, count, divisor = take_quotient(quotient, flats.bases[flat])
        points, joins = _keep_points(quotient, count), 0
        by_slope = _has_exact_slopes(quotient.moduli, quotient.rows, points, divisor)
        for i in range(points):
            if by_slope:
                _lines_by_slope(quotient, pencil, i)
            else:
                _lines_by_projection(quotient, pencil, i, divisor)
            own = min(quotient.sizes[i], infinite)
            joins += _add_to_sums(shares.inverses[size:], pencil, len(primes), own, i, infinite)
        rows, pairs = rows + size + count, pairs + points * (points - 1) // 2
        for k, terms in enumerate((points, joins)):
            for j in range(len(primes)):
                share = (terms - size * (pencil.sums[k, j] % primes[j])) % primes[j]
                masses[k, j] = (masses[k, j] + flats.masses[flat, j] * share) % primes[j]
                pencil.sums[k, j] = 0
    return rows, pairs


@inlined
def _add_to_sums(
    d: np.ndarray, pencil: Pencil, primes: int, own: int, earlier: int, infinite: int
) -> int:
    """For a point of size `own`. It empties the `totals`, and returns the number of lines.

    To spare a branch, it first treats each of the earlier points as a line, of size 0 if need be.
    Floats add under 2²⁰ terms below 2³¹, which is exact.
    """
    totals, lines, joined = pencil.totals, 0, d[own:]
    for e in range(earlier):
        lines += totals[e] > 0
        totals[e] = min(totals[e], infinite)
    for j in range(0, primes, _PRIMES_AT_ONCE):
        even = odd = _fill_primes(0.0)  # two sums, so that neither waits for its last addition
        for pair in range((earlier + 1) >> 1):
            s, t = totals[2 * pair], totals[2 * pair + 1]
            even += _load_primes(d, (s, j)) - _load_primes(joined, (s, j))
            odd += _load_primes(d, (t, j)) - _load_primes(joined, (t, j))
        store(pencil.terms, (0, j), even + odd)
    for e in range(earlier):
        totals[e] = 0
    met = earlier + (earlier & 1)
    for j in range(primes):
        terms = pencil.terms[0, j] + met * d[own, j] - (met - lines) * d[0, j]
        pencil.sums[0, j] += np.int64(d[own, j])
        pencil.sums[1, j] += np.int64(terms)
    return lines


@inlined
def _keep_points(quotient: Quotient, count: int) -> int:
    """Move one row of each class to the front, with its size."""
    points = 0
    for e in range(count):
        points += quotient.sizes[e] > 0
    keep_first(quotient.rows, 3, count, quotient.scratch.first)
    for k in range(points):
        quotient.sizes[k] = quotient.sizes[uint64(quotient.scratch.first[k])]
    return points


@inlined
def _has_exact_slopes(moduli: np.ndarray, plane: np.ndarray, points: int, divisor: float) -> bool:
    """Whether slopes are fractions with terms below 2²⁵, no two of which round to one float."""
    largest = 0.0
    for j in range(3):
        for e in range(points):
            largest = max(largest, abs(plane[0, j, e]))
    return moduli[0] == 0.0 and largest < 2.0**25 and largest**2 < 2.0**24 * abs(divisor)


@inlined
def _lines_by_slope(quotient: Quotient, pencil: Pencil, i: int) -> None:
    """Fill the `totals` for point `i`."""
    plane, keys, slopes = quotient.rows, quotient.scratch.keys, quotient.scratch.key_bits
    lead = leading_column(plane, 3, i)
    j, k = (lead + 1) % 3, (lead + 2) % 3
    pivot, along_j, along_k = plane[0, lead, i], plane[0, j, i], plane[0, k, i]
    for e in range(0, i, WIDTH):
        leading = load(plane, (0, lead, e))
        x = load(plane, (0, j, e)) * pivot - leading * along_j
        y = load(plane, (0, k, e)) * pivot - leading * along_k
        store(keys, (0, e), y / nonzero_or(x, y * 2.0**-100) + 0.0)  # the sum turns -0 into 0
    bits = _SPARE_HASH_BITS
    while 2 << bits <= i << _SPARE_HASH_BITS:
        bits += 1
    for e in range(i):
        pencil.slots[_hash(slopes[e], bits)] = e
    for e in range(i):
        first = uint64(pencil.slots[_hash(slopes[e], bits)])
        if slopes[first] != slopes[e]:  # Another slope has the slot, so the earliest point stands.
            first = uint64(0)
            while slopes[first] != slopes[e]:
                first += uint64(1)
        pencil.totals[first] += quotient.sizes[e]


@inlined
def _hash(slope: int, bits: int) -> int:
    return (slope * uint64(0x9E3779B97F4A7C15)) >> uint64(64 - bits)


@inlined
def _lines_by_projection(quotient: Quotient, pencil: Pencil, i: int, divisor: float) -> None:
    moduli, scratch = quotient.moduli, quotient.scratch
    project(quotient.rows, moduli, 3, i, i, divisor, scratch.along, quotient.few)
    group_parallel(quotient.few, moduli, 2, i, scratch)
    for e in range(i):
        pencil.totals[scratch.first[e]] += quotient.sizes[e]
