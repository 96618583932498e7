"""The rows modulo a flat, in parallel classes; and the basis by which a flat is stored.

A flat is stored as its earliest basis: the rows that raise the rank, in rising order. Each is a
16-bit number, one more than the row's, and zeros fill the rest.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.levels import Levels
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import WIDTH, above, aligned_zeros, fill, fma, load, magnitude, store
from labelings.exact.projection import Scratch, group_parallel, leading_column, project, scratch_for
from labelings.exact.residues import reduced, times
from labelings.exact.rings import empty_columns


class Quotient(NamedTuple):
    """The rows in `Levels`, and one thread's arrays for taking them modulo a flat."""

    columns: np.ndarray
    moduli: np.ndarray
    ends: np.ndarray
    rows: np.ndarray  # those outside the flat, modulo it
    few: np.ndarray  # for a smaller elimination
    members: np.ndarray  # the flat's rows
    outside: np.ndarray  # which row each of `rows` is
    sizes: np.ndarray  # of each parallel class, at its earliest place
    following: np.ndarray  # the next place of the same class, or -1
    scratch: Scratch

    @classmethod
    def of(cls, levels: Levels, moduli: np.ndarray) -> "Quotient":
        columns = levels.columns
        rings, rank, length = columns.shape
        members, outside = np.zeros((2, length), np.uint32)
        sizes, following = np.zeros((2, length), np.int64)
        rows, few = aligned_zeros(columns.shape), empty_columns(rings, rank, length + rank)
        arrays = rows, few, members, outside, sizes, following
        return cls(columns, moduli, levels.ends, *arrays, scratch_for(columns))


@kernel
def take_quotient(quotient: Quotient, basis: np.ndarray) -> tuple[int, int, float]:
    """Return how many rows are in the flat and outside it, and the divisor for `project`.

    Rows below the highest level that the flat meets are left out. Each row above that level adds
    more than all the rows to the size of its class.
    """
    dimension, start, divisor = _project_axes(quotient, basis)
    begin = end = size = 0
    for level in range(len(quotient.ends)):
        begin, end = end, quotient.ends[level]
        for ring in range(len(quotient.moduli)):
            for e in range(begin // WIDTH * WIDTH, end, WIDTH):
                for j in range(dimension):
                    _multiply_by_dual(quotient, ring, e, j, start)
        size = _set_members_apart(quotient, dimension, begin, end)
        if size:
            break
    count, first, beyond_all = end - size, quotient.scratch.first, quotient.ends[-1] + 1
    group_parallel(quotient.rows, quotient.moduli, dimension, count, quotient.scratch)
    sizes, following = quotient.sizes, quotient.following
    for e in range(count):
        own, place = uint64(first[e]), uint64(e)
        sizes[place], following[place] = 0, -1
        sizes[own] += beyond_all if e < begin else 1
        following[place], following[own] = following[own], e if own != place else -1
    return size, count, divisor


@inlined
def _project_axes(quotient: Quotient, basis: np.ndarray) -> tuple[int, int, float]:
    """Project the unit vectors along the basis. Projecting is linear, so they give every row's.

    Returns the dimension left, the place of the first of them in `few`, and the divisor.
    """
    columns, few, rank, start = quotient.columns, quotient.few, quotient.columns.shape[1], 0
    while start < len(basis) and basis[start]:
        start += 1
    for ring in range(len(columns)):
        for j in range(rank):
            for k in range(start):
                few[ring, j, k] = columns[ring, j, np.int64(basis[k]) - 1]
            for axis in range(rank):
                few[ring, j, start + axis] = axis == j
    divisor, along = 1.0, quotient.scratch.along
    for k in range(start):
        divisor = project(few, quotient.moduli, rank - k, start + rank, k, divisor, along, few)
    return rank - start, start, divisor


@inlined
def _multiply_by_dual(quotient: Quotient, ring: int, e: int, j: int, start: int) -> None:
    """Some rows from `e` on, times dual `j`. In integers that is exact: see `exact.rings`."""
    columns, modulus = quotient.columns, quotient.moduli[ring]
    dual, total = quotient.few[ring, j, start:], fill(0.0)
    for axis in range(columns.shape[1]):
        entry = load(columns, (ring, axis, e))
        if modulus == 0.0:
            total = fma(entry, dual[axis], total)
        else:
            term = times(entry, dual[axis], modulus, 1.0 / modulus)
            total = reduced(total + term, modulus, 1.0 / modulus)
    store(quotient.rows, (ring, j, e), total)


@inlined
def _set_members_apart(quotient: Quotient, dimension: int, begin: int, n: int) -> int:
    """List the rows from `begin` to `n` that are now zero. The last of the others replaces each."""
    rows, size = quotient.rows, 0
    for e in range(begin, n):
        quotient.outside[e] = e
    for first in range((n - 1) // WIDTH * WIDTH, begin - WIDTH, -WIDTH):
        length = fill(0.0)
        for ring in range(len(rows)):
            for j in range(dimension):
                length = length + magnitude(load(rows, (ring, j, first)))
        nonzero = above(length, 0.0)
        for lane in range(min(n - first, WIDTH) - 1 if nonzero + 1 < 1 << WIDTH else -1, -1, -1):
            if not nonzero >> lane & 1:
                e, last = first + lane, n - 1 - size
                quotient.members[size], quotient.outside[e] = e, quotient.outside[last]
                size += 1
                for ring in range(len(rows)):
                    for j in range(dimension):
                        rows[ring, j, e] = rows[ring, j, last]
    return size


@kernel
def write_basis(quotient: Quotient, flat: np.ndarray, basis: np.ndarray) -> None:
    """From a flat's rows, in any order."""
    columns, few, rank = quotient.columns, quotient.few, quotient.columns.shape[1]
    in_order = quotient.scratch.table
    for row in flat:
        place = 0
        for other in flat:
            place += other < row
        in_order[place] = row
        for ring in range(len(columns)):
            for j in range(rank):
                few[ring, j, uint64(place)] = columns[ring, j, row]
    divisor, along, found = 1.0, quotient.scratch.along, 0
    for k in range(len(flat)):
        if found < len(basis) and leading_column(few, rank - found, k) >= 0:
            divisor = project(few, quotient.moduli, rank - found, len(flat), k, divisor, along, few)
            basis[found], found = in_order[k] + 1, found + 1
    for unused in range(found, len(basis)):
        basis[unused] = 0
