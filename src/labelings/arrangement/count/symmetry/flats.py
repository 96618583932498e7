"""Passing mass up the lattice of flats.

A *flat* is a set that holds every row in its span. The Whitney number `k` is the sum of |μ(X)| over
the flats X of rank k, and by Weisner's theorem, averaged over the rows of X,

    |μ(X)| = Σ |μ(Y)| · (|X| − |Y|) / |X|,  over the flats Y just below X.

Modulo Y the other rows fall into parallel classes, and each class C gives one X = Y ∪ C. So Y hands
X the share φ(|C|) of its *mass*, where φ(s) = s / (|Y| + s). What lies above a flat looks the same
from its whole orbit, so any image of X may take the mass. Masses are held modulo some primes.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.images import Chain, move_to_image
from labelings.compiled import kernel, step
from labelings.compiled.bitsets import bit_of
from labelings.compiled.lanes import WIDTH, aligned_zeros, load, nonzero_or, store
from labelings.exact.projection import (
    Scratch,
    group_parallel,
    keep_first,
    leading_column,
    project,
    scratch_for,
)


class Lattice(NamedTuple):
    """The rows as in `Geometry`, the primes for masses, and `inverses[s]`, 1 / s modulo each."""

    columns: np.ndarray
    moduli: np.ndarray
    primes: np.ndarray
    inverses: np.ndarray


class Room(NamedTuple):
    """The state of a kernel at one flat."""

    quotient: np.ndarray  # the rows outside the flat, modulo it
    pencil: np.ndarray  # those modulo one more row
    members: np.ndarray  # the flat's rows
    outside: np.ndarray  # the other rows
    image: np.ndarray
    lines: np.ndarray  # for each point, a name for the line to it
    sizes: np.ndarray  # of each parallel class, at its earliest row
    following: np.ndarray  # the next row of the same class, or -1
    totals: np.ndarray  # by name of line, the size of its points
    slopes: np.ndarray
    tallies: np.ndarray
    colours: np.ndarray
    scratch: Scratch


def room_for(lattice: Lattice) -> Room:
    columns, length = lattice.columns, lattice.columns.shape[2]
    names = 8 << (length - 1).bit_length()
    return Room(
        quotient=aligned_zeros(columns.shape),
        pencil=aligned_zeros(columns.shape),
        members=np.zeros(length, np.uint32),
        outside=np.zeros(length, np.uint32),
        image=np.zeros(length, np.uint32),
        lines=np.zeros(length, np.uint32),
        sizes=np.zeros(length, np.int64),
        following=np.zeros(length, np.int64),
        totals=np.zeros(names, np.uint16),
        slopes=np.zeros(names, np.uint64),
        tallies=np.zeros((2, length + 1), np.int64),
        colours=np.zeros((2, length)),
        scratch=scratch_for(columns),
    )


@kernel
def raise_flats(
    lattice: Lattice, chain: Chain, room: Room, entries: np.ndarray, out: np.ndarray
) -> int:
    """Write an entry for the image of each flat just above each of `entries`; return how many."""
    primes, written = lattice.primes, 0
    words = entries.shape[1] - len(primes)
    for entry in entries:
        size, count, _ = _take_quotient(lattice, room, entry)
        for first in range(count):
            if room.sizes[first] == 0:
                continue
            whole, above = _join(room, size, first), out[written]
            move_to_image(chain, room.image, whole, room.colours)
            for j in range(words):
                above[j] = 0
            for e in room.image[:whole]:
                above[e >> 6] |= 1 << (np.int64(e) & 63)
            for j in range(len(primes)):
                share = (whole - size) * lattice.inverses[whole, j] % primes[j]
                above[words + j] = entry[words + j] * share % primes[j]
            written += 1
    return written


@kernel
def finish_flats(lattice: Lattice, room: Room, entries: np.ndarray, sums: np.ndarray) -> int:
    """Add to `sums` the mass that reaches the next two ranks, from flats three below the top.

    Modulo such a flat, the classes are points of a plane. A line whose points have sizes cᵢ gets
    the share Σ φ(cᵢ) − φ(Σ cᵢ). So when a point of size c joins earlier ones of total size s on a
    line, that line gains φ(c) + φ(s) − φ(c + s). The tallies count each φ. Returns the pairs met.
    """
    primes, pairs = lattice.primes, 0
    words = entries.shape[1] - len(primes)
    for entry in entries:
        size, count, divisor = _take_quotient(lattice, room, entry)
        points = _keep_points(room, count)
        by_slope = _has_exact_slopes(lattice.moduli, room.quotient, points, divisor)
        for i in range(points):
            room.tallies[0, room.sizes[i]] += 1
            if by_slope:
                _lines_by_slope(room, i)
            else:
                _lines_by_projection(lattice.moduli, room, i, divisor)
            _tally_lines(room, i)
        pairs += points * (points - 1) // 2
        for higher in range(2):
            for j in range(len(primes)):
                share = _share(lattice, room.tallies[higher], size, count, j)
                sums[higher, j] = (sums[higher, j] + entry[words + j] * share) % primes[j]
            for s in range(count + 1):
                room.tallies[higher, s] = 0
    return pairs


@kernel
def _take_quotient(lattice: Lattice, room: Room, flat: np.ndarray) -> tuple[int, int, float]:
    """Fill `room` for a flat. Returns how many rows are in it and outside it, and the divisor."""
    n, size, count = len(lattice.inverses) - 1, 0, 0
    for e in range(n):
        room.members[size] = room.outside[count] = e
        size, count = size + bit_of(flat, e), count + 1 - bit_of(flat, e)
    rows, dimension, divisor = lattice.columns, lattice.columns.shape[1], 1.0
    for member in room.members[:size]:
        if leading_column(rows, dimension, np.int64(member)) >= 0:
            along, row = room.scratch.along, np.int64(member)
            divisor = project(
                rows, lattice.moduli, dimension, n, row, divisor, along, room.quotient
            )
            rows, dimension = room.quotient, dimension - 1
    for layer in range(len(rows)):
        for j in range(dimension):
            for e in range(count):
                room.quotient[layer, j, e] = rows[layer, j, room.outside[e]]
    group_parallel(room.quotient, lattice.moduli, dimension, count, room.scratch)
    for e in range(count):
        first = room.scratch.first[e]
        room.sizes[e], room.following[e] = 0, -1
        room.sizes[first] += 1
        room.following[e], room.following[first] = room.following[first], e if e != first else -1
    return size, count, divisor


@step
def _join(room: Room, size: int, first: int) -> int:
    """Put the flat and the class of row `first` in `room.image`, and return their number."""
    for k in range(size):
        room.image[k] = room.members[k]
    e = first
    while e >= 0:
        room.image[size] = room.outside[e]
        size, e = size + 1, room.following[e]
    return size


@step
def _keep_points(room: Room, count: int) -> int:
    """Move one row of each class to the front, with its size."""
    points = 0
    for e in range(count):
        size = room.sizes[e]
        room.sizes[points] = size
        points += size > 0
    keep_first(room.quotient, 3, count, room.scratch.first)
    return points


@step
def _has_exact_slopes(moduli: np.ndarray, plane: np.ndarray, points: int, divisor: float) -> bool:
    """Whether slopes are fractions with terms below 2²⁵, no two of which round to one float."""
    largest = 0.0
    for j in range(3):
        for e in range(points):
            largest = max(largest, abs(plane[0, j, e]))
    return moduli[0] == 0.0 and largest < 2.0**25 and largest**2 < 2.0**24 * abs(divisor)


@step
def _lines_by_slope(room: Room, i: int) -> None:
    """Name the line from point `i` to each earlier one by its slope's place in a hash table."""
    plane, keys = room.quotient, room.scratch.keys
    lead = leading_column(plane, 3, i)
    j, k = (lead + 1) % 3, (lead + 2) % 3
    for e in range(0, i, WIDTH):
        leading = load(plane, (0, lead, e))
        x = load(plane, (0, j, e)) * plane[0, lead, i] - leading * plane[0, j, i]
        y = load(plane, (0, k, e)) * plane[0, lead, i] - leading * plane[0, k, i]
        store(keys, (0, e), y / nonzero_or(x, y * 2.0**-100) + 0.0)  # the sum turns -0 into 0
    mask = uint64(len(room.totals) - 1)
    for e in range(i):
        slope = room.scratch.key_bits[e]
        line = ((slope ^ (slope >> uint64(32))) * uint64(0x9E3779B97F4A7C15) >> uint64(40)) & mask
        while min(room.slopes[line] ^ slope, uint64(room.totals[line])):  # another slope is there
            line = (line + uint64(1)) & mask
        room.lines[e], room.slopes[line] = line, slope
        room.totals[line] += room.sizes[e]


@step
def _lines_by_projection(moduli: np.ndarray, room: Room, i: int, divisor: float) -> None:
    """Name each such line by its earliest point."""
    project(room.quotient, moduli, 3, i, i, divisor, room.scratch.along, room.pencil)
    group_parallel(room.pencil, moduli, 2, i, room.scratch)
    for e in range(i):
        room.lines[e] = room.scratch.first[e]
        room.totals[room.lines[e]] += room.sizes[e]


@step
def _tally_lines(room: Room, i: int) -> None:
    """Tally what point `i` adds to its lines. A line met again has s = 0, and so gains nothing."""
    gains, own = room.tallies[1], uint64(room.sizes[i])
    gains[own] += i
    for e in range(i):
        earlier, room.totals[room.lines[e]] = uint64(room.totals[room.lines[e]]), 0
        gains[earlier] += 1
        gains[earlier + own] -= 1


@step
def _share(lattice: Lattice, tally: np.ndarray, size: int, count: int, j: int) -> int:
    """Σ tally[s] φ(s), modulo prime `j`."""
    prime, share = lattice.primes[j], 0
    for s in range(1, count + 1):
        if tally[s]:
            share = (share + tally[s] * s % prime * lattice.inverses[size + s, j]) % prime
    return share
