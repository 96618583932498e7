"""The mass that reaches the next two ranks from a flat Y three below the top, with no tables.

Modulo Y, the classes of rows are points of a plane. As in `flats` with S = X, a point of size c
gets the share φ(c) = c / (|Y| + c) of Y's mass, and a line whose points have sizes cᵢ gets
Σ φ(cᵢ) − φ(Σ cᵢ). So when a point of size c joins earlier ones of total size s on a line, that line
gains φ(c) + φ(s) − φ(c + s).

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
    load,
    nonzero_or,
    store,
)
from labelings.exact.projection import group_parallel, keep_first, leading_column, project


class Pencil(NamedTuple):
    """The lines from one point to the earlier ones. Each has a name, which is a small number."""

    hashes: np.ndarray  # of the slope to each earlier point
    names: np.ndarray  # of the lines
    totals: np.ndarray  # by name, the size of the line's points; 0 if there is no such line
    slopes: np.ndarray  # by name
    terms: np.ndarray  # what one point adds to the sum for the lines
    sums: np.ndarray  # of D, for the points and for the lines

    @classmethod
    def of(cls, length: int, shares: Shares) -> "Pencil":
        slots, lanes = 16 << (length - 1).bit_length(), shares.inverses.shape[1]
        hashes, names = np.zeros((2, length + 1), np.uint32)
        by_name = np.zeros(slots, np.uint16), np.zeros(slots, np.uint64)
        return cls(
            hashes, names, *by_name, aligned_zeros((1, lanes)), np.zeros((2, lanes), np.int64)
        )


@kernel
def finish_flats(
    quotient: Quotient, shares: Shares, pencil: Pencil, flats: Flats, masses: np.ndarray
) -> int:
    """Add to the `masses` of the two ranks. Returns the pairs of points met."""
    primes, pairs = shares.primes, 0
    for flat in range(len(flats.bases)):
        size, count, divisor = take_quotient(quotient, flats.bases[flat])
        points, joins = _keep_points(quotient, count), 0
        by_slope = _has_exact_slopes(quotient.moduli, quotient.rows, points, divisor)
        for i in range(points):
            if by_slope:
                lines = _lines_by_slope(quotient, pencil, i)
            else:
                lines = _lines_by_projection(quotient, pencil, i, divisor)
            _add_to_sums(shares.inverses[size:], pencil, len(primes), quotient.sizes[i], lines)
            joins += lines
        pairs += points * (points - 1) // 2
        for k, terms in enumerate((points, joins)):
            for j in range(len(primes)):
                share = (terms - size * (pencil.sums[k, j] % primes[j])) % primes[j]
                masses[k, j] = (masses[k, j] + flats.masses[flat, j] * share) % primes[j]
                pencil.sums[k, j] = 0
    return pairs


@inlined
def _add_to_sums(d: np.ndarray, pencil: Pencil, primes: int, own: int, lines: int) -> None:
    """For a point of size `own`. Floats add under 2²⁰ terms below 2³¹, which is exact."""
    for j in range(0, primes, WIDTH):
        terms = load(d, (own, j)) * float(lines)
        for name in pencil.names[:lines]:
            earlier = uint64(pencil.totals[name])
            terms = terms + (load(d, (earlier, j)) - load(d, (earlier + uint64(own), j)))
        store(pencil.terms, (0, j), terms)
    for j in range(primes):
        pencil.sums[0, j] += np.int64(d[own, j])
        pencil.sums[1, j] += np.int64(pencil.terms[0, j])
    for name in pencil.names[:lines]:
        pencil.totals[name] = 0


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
def _lines_by_slope(quotient: Quotient, pencil: Pencil, i: int) -> int:
    """Name each line by its slope's place in a hash table. Returns the number of lines."""
    plane, keys, slopes = quotient.rows, quotient.scratch.keys, quotient.scratch.key_bits
    lead = leading_column(plane, 3, i)
    j, k = (lead + 1) % 3, (lead + 2) % 3
    pivot, along_j, along_k = plane[0, lead, i], plane[0, j, i], plane[0, k, i]
    for e in range(0, i, WIDTH):
        leading = load(plane, (0, lead, e))
        x = load(plane, (0, j, e)) * pivot - leading * along_j
        y = load(plane, (0, k, e)) * pivot - leading * along_k
        store(keys, (0, e), y / nonzero_or(x, y * 2.0**-100) + 0.0)  # the sum turns -0 into 0
    bits = 4
    while 1 << bits < 16 * i:
        bits += 1
    for e in range(i):
        folded = (slopes[e] ^ slopes[e] >> uint64(32)) & uint64(2**32 - 1)
        pencil.hashes[e] = (folded * uint64(0x9E3779B1) & uint64(2**32 - 1)) >> uint64(32 - bits)
    totals, lines = pencil.totals, 0
    for e in range(i):
        name = uint64(pencil.hashes[e])
        while min(pencil.slopes[name] ^ slopes[e], uint64(totals[name])):  # another slope is there
            name = (name + uint64(1)) & uint64((1 << bits) - 1)
        earlier = totals[name]
        pencil.names[uint64(lines)], pencil.slopes[name] = name, slopes[e]
        totals[name], lines = earlier + quotient.sizes[e], lines + (earlier == 0)
    return lines


@inlined
def _lines_by_projection(quotient: Quotient, pencil: Pencil, i: int, divisor: float) -> int:
    """Name each line by its earliest point."""
    moduli, scratch = quotient.moduli, quotient.scratch
    project(quotient.rows, moduli, 3, i, i, divisor, scratch.along, quotient.few)
    group_parallel(quotient.few, moduli, 2, i, scratch)
    lines = 0
    for e in range(i):
        pencil.names[lines], lines = e, lines + (scratch.first[e] == e)
        pencil.totals[scratch.first[e]] += quotient.sizes[e]
    return lines
