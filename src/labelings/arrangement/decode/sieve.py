"""Sifting out the subsets that are NBC, 16 at once, when the rows are small integers.

Sort a subset's members from the last row to the first: m₀ > m₁ > .... Bareiss's elimination gives
vectors d₀, d₁, ... such that the span of m₀ to mⱼ₋₁ is where dⱼ and all later vectors vanish. The
subset is NBC just when it is independent and, for each j, no row before mⱼ₋₁ lies in that span.

The vectors are cofactors of rows and unit vectors, so by `exact.rings` all arithmetic is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from labelings.arrangement.decode.bit_parallel import bit_parallel_work, decode_in_order
from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import (
    above,
    aligned_zeros,
    equal,
    filler,
    fma,
    loader,
    magnitude,
    nonzero_or,
    padded,
    store,
    where_above,
)
from labelings.exact.residues import cross
from labelings.parallel import stop_if_asked
from labelings.work import OPERATION, SLICE, Work

_SUBSETS, _ROWS = 16, 32  # in one vector
load, fill = loader(_SUBSETS), filler(np.float64, _SUBSETS)
load_rows, fill_rows = loader(_ROWS), filler(np.float64, _ROWS)


class _Subsets(NamedTuple):
    """The last index is the subset."""

    members: np.ndarray  # falling, and then -1
    entering: np.ndarray  # the entries of one member
    duals: np.ndarray  # [j, column, subset]
    products: np.ndarray  # of the entering member with each dual
    defect: np.ndarray  # of one row: positive if the members are dependent
    places: np.ndarray  # of the entering members


class Sieve:
    """A `Decoder` for proposals of which most are rejected. It gives the same chambers.

    Attributes:
        work: For one subset, if `rate` of them are NBC.
    """

    tries_generic = False

    def __init__(self, geometry: Geometry, rate: float) -> None:
        self.geometry, self.work = geometry, sieve_work(geometry, rate)
        n, rank = geometry.n, geometry.rank
        self.batch_size = int(np.clip(0.4 * SLICE / self.work, 1, 2**14))
        self.batch_size = min(self.batch_size, geometry.chambers_within(2**26))
        self._columns = aligned_zeros((rank, padded(n, _ROWS)))
        self._columns[:, :n] = geometry.columns[0, :, :n]
        # A zero row comes first, to stand for a member of -1.
        self._rows = np.pad(self._columns[:, :n], ((0, 0), (1, 0)))

    def decode(self, subsets: np.ndarray, sides: np.ndarray) -> tuple[Chambers, np.ndarray]:
        """The chambers of the subsets that are NBC, each times its side, and which those are."""
        stop_if_asked()
        rank, is_nbc = self.geometry.rank, np.empty(len(subsets), bool)
        shapes = (rank,), (rank,), (rank, rank), (rank,), (1,)
        members, entering, duals, products, defect = (aligned_zeros((*s, _SUBSETS)) for s in shapes)
        lanes = _Subsets(members, entering, duals, products, defect, np.zeros(_SUBSETS, np.uint32))
        _sift(self._rows, self._columns, lanes, subsets, is_nbc)
        accepted = np.flatnonzero(is_nbc)
        chambers = decode_in_order(self.geometry, subsets[accepted])
        chambers.packed[sides[accepted] < 0] ^= np.packbits(self.geometry.row_of >= 0)
        return chambers, accepted


def sieve_work(geometry: Geometry, rate: float) -> Work:
    """For one subset. It is infinite where the sieve does not apply."""
    if (in_order := bit_parallel_work(geometry)) == np.inf:
        return np.inf
    n, rank = geometry.n, geometry.rank
    # Subsets in random order share no pivots.
    return (
        60 + rank**3 / 6 + n * rank / 20 + rate * n * rank**2 / 12
    ) * OPERATION + rate * in_order


@kernel
def _sift(
    rows: np.ndarray, columns: np.ndarray, lanes: _Subsets, subsets: np.ndarray, is_nbc: np.ndarray
) -> None:
    for start in range(0, len(subsets), _SUBSETS):
        count = min(_SUBSETS, len(subsets) - start)
        for lane in range(count):
            for k in range(subsets.shape[1]):
                lanes.members[k, lane] = subsets[np.uint64(start + lane), k]
        _sort_falling(lanes.members)
        _eliminate(rows, lanes)
        for lane in range(count):
            is_independent = lanes.defect[0, lane] == 0.0
            is_nbc[start + lane] = is_independent and not _spans_earlier_row(columns, lanes, lane)


@inlined
def _sort_falling(members: np.ndarray) -> None:
    for k in range(1, len(members)):
        for j in range(k, 0, -1):
            before, after = load(members, (j - 1, 0)), load(members, (j, 0))
            excess = where_above(after, before, after - before)
            store(members, (j - 1, 0), before + excess)
            store(members, (j, 0), after - excess)


@inlined
def _eliminate(rows: np.ndarray, lanes: _Subsets) -> None:
    """Make each dual vanish on the members before its place. A zero row changes no span."""
    duals, products, rank = lanes.duals, lanes.products, len(lanes.duals)
    for j in range(rank):
        for i in range(rank):
            store(duals, (j, i, 0), fill(1.0 if i == j else 0.0))
    divisor, defect = fill(1.0), fill(0.0)
    for k in range(rank - 1):
        _multiply_by_member(rows, lanes, k)
        pivot = _swap_in_pivot(lanes, k)
        is_member = load(lanes.members, (k, 0)) + 1.0
        defect += where_above(0.5, magnitude(pivot), is_member)
        pivot, reciprocal = nonzero_or(pivot, divisor), 1.0 / divisor
        for j in range(k + 1, rank):
            factor = load(products, (j, 0))
            for i in range(rank):
                own, entering = load(duals, (j, i, 0)), load(duals, (k, i, 0))
                store(duals, (j, i, 0), cross(pivot, own, factor, entering, 0.0, reciprocal))
        divisor = pivot
    store(lanes.defect, (0, 0), defect)


@inlined
def _multiply_by_member(rows: np.ndarray, lanes: _Subsets, k: int) -> None:
    rank = len(lanes.duals)
    for lane in range(_SUBSETS):
        lanes.places[lane] = lanes.members[k, lane] + 1.0
    for i in range(rank):
        for lane in range(_SUBSETS):
            lanes.entering[i, lane] = rows[i, lanes.places[lane]]
    for j in range(k, rank):
        value = fill(0.0)
        for i in range(rank):
            value = fma(load(lanes.entering, (i, 0)), load(lanes.duals, (j, i, 0)), value)
        store(lanes.products, (j, 0), value)


@inlined
def _swap_in_pivot(lanes: _Subsets, k: int) -> Any:
    """Bring to place `k` a dual whose product is not zero, if there is one. Return that product."""
    duals, pivot = lanes.duals, load(lanes.products, (k, 0))
    members = above(load(lanes.members, (k, 0)), -1.0)
    for j in range(k + 1, len(duals)):
        if not equal(pivot, 0.0) & members:
            break
        swaps, other = where_above(0.5, magnitude(pivot), 1.0), load(lanes.products, (j, 0))
        pivot = fma(swaps, other, pivot)
        store(lanes.products, (j, 0), other - swaps * other)
        for i in range(len(duals)):
            own, moved = load(duals, (k, i, 0)), load(duals, (j, i, 0))
            store(duals, (k, i, 0), fma(swaps, moved - own, own))
            store(duals, (j, i, 0), fma(swaps, own - moved, moved))
    return pivot


@inlined
def _spans_earlier_row(columns: np.ndarray, lanes: _Subsets, lane: int) -> bool:
    """Go through the rows in blocks. `inside` holds those outside the subset in a falling span."""
    rank = len(columns)
    for first in range(0, np.int64(lanes.members[0, lane]), _ROWS):
        inside = (1 << _ROWS) - 1
        for k in range(rank - 1):
            inside &= ~(1 << _clipped(lanes.members[k, lane] - first + 1) >> 1)
        for j in range(rank - 1, 0, -1):
            values = fill_rows(0.0)
            for i in range(rank):
                values = fma(load_rows(columns, (i, first)), lanes.duals[j, i, lane], values)
            inside &= equal(values, 0.0)
            if inside & ((1 << _clipped(lanes.members[j - 1, lane] - first)) - 1):
                return True
            if not inside:
                break
    return False


@inlined
def _clipped(place: float) -> Any:
    """A shift that a word can take, and that is past the block if `place` is."""
    return min(max(np.int64(place), 0), _ROWS + 1)
