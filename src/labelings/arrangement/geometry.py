"""A central arrangement, normalised once for every algorithm."""

from functools import cached_property
from typing import Any

import numpy as np

from labelings.errors import TooLarge
from labelings.exact.conditioning import Conditioning
from labelings.exact.projection import echelon, group_parallel, scratch_for
from labelings.exact.rationals import RationalMatrix
from labelings.exact.rings import RingMatrix, empty_columns
from labelings.exact.tableau import Rows
from labelings.parallel import interruptibly, row_blocks, stop_if_asked
from labelings.work import OPERATION

MAX_RANK = 2500
_ORDERING_SAMPLE = 4096


class Geometry:
    """The hyperplanes through the origin whose normals are the rows of `matrix`.

    The algorithms see only its *distinct* rows: one for each direction, in an order that suits the
    exact sampler. Results go back to the *given* rows, where a zero row always has the label 1.

    An affine arrangement is held as its cone. Then the first given row is the hyperplane at
    infinity, `(0, ..., 0, 1)`; it stays the first distinct row, and only its positive side counts.

    Attributes:
        n: The number of distinct rows.
        source: For each distinct row, the given row that stands for it.
        row_of: For each given row, its distinct row, or -1 if it is zero.
        orientation: For each given row, ±1 as it points along or against its distinct row.
        kept_columns: `rank` independent columns.
        moduli: One for each ring of the exact arithmetic; see `exact.rings`.
        greedy_basis: The distinct rows that raise the rank of those before them.
        memo: Room for what other modules derive from the arrangement.
    """

    def __init__(
        self, matrix: RationalMatrix, *, affine: bool = False, reorder: bool = True
    ) -> None:
        self.matrix, self.affine = matrix, affine
        self.memo: dict[str, Any] = {}
        given = matrix.shape[0]
        self.row_of = np.full(given, -1, np.int32)
        self.orientation = np.ones(given, np.int8)
        nonzero = np.flatnonzero(matrix.nonzero_rows)
        if not len(nonzero):
            self.n = self.rank = 0
            self.source = self.greedy_basis = nonzero
            self.moduli = np.zeros(1)
            self._rings = RingMatrix(matrix, self.moduli)
            self.kept_columns: list[int] = []
            return
        if min(matrix.shape) > MAX_RANK:
            raise TooLarge(
                f"The data is {given:,} × {matrix.shape[1]:,} with any bias column, but its rows "
                f"or its columns must number {MAX_RANK:,} or fewer."
            )
        self._rings = RingMatrix.of(matrix)
        self.moduli = self._rings.moduli
        self.n, first = _earliest_parallel(self._rings, nonzero)
        earliest = np.flatnonzero(first == np.arange(len(first)))
        if reorder:
            earliest = earliest[_rare_rows_last(matrix.floats, nonzero[earliest], affine)]
        self.source = nonzero[earliest]
        place = np.empty(len(first), np.int32)
        place[earliest] = np.arange(self.n)
        self.row_of[nonzero] = place[first]
        repeats = np.flatnonzero(first != np.arange(len(first)))
        for block in row_blocks(len(repeats), matrix.shape[1]):
            rows, parallel = nonzero[repeats[block]], nonzero[first[repeats[block]]]
            along = (matrix.signs(rows) == matrix.signs(parallel)).all(axis=1)
            self.orientation[rows] = np.where(along, 1, -1)
        greedy_basis, self.kept_columns = echelon(
            lambda rows: self._rings.by_column(self.source[rows]),
            self.moduli,
            self.n,
            matrix.shape[1],
        )
        self.greedy_basis, self.rank = np.array(greedy_basis), len(greedy_basis)

    @property
    def n_given(self) -> int:
        return self.matrix.shape[0]

    def chambers_within(self, labels: int) -> int:
        """How many chambers a batch may hold if it is to have so many labels; at least one."""
        return max(labels // max(self.n_given, 1), 1)

    @property
    def uses_residues(self) -> bool:
        return bool(self.moduli[0])

    @property
    def signs_per_set(self) -> int:
        """Chambers for each NBC set without the first row: one and, if central, its negative."""
        return 1 if self.affine or self.rank == 0 else 2

    @cached_property
    def conditioning(self) -> Conditioning:
        return Conditioning.for_rows(self.matrix.floats, self.source[self.greedy_basis])

    @cached_property
    def columns(self) -> np.ndarray:
        """The distinct rows in the kept columns, as `exact.projection` holds them."""
        return self._rings.by_column(self.source, self.kept_columns)

    @cached_property
    def rows(self) -> Rows:
        """The distinct rows in the kept columns, as `exact.tableau` holds them."""
        exact = self._rings.by_row(self.source, self.kept_columns)
        return Rows(exact, self.moduli, *self._unit_rows, self.greedy_basis)

    def lazy_rows(self) -> Rows:
        """`rows` for one thread that needs few exact rows. Large data derives each when needed."""
        if not self._rings.can_derive_rows:
            return self.rows
        room = self._rings.by_row(self.source[:1], self.kept_columns)
        floats = self._rings.float_rows(self.source, self.kept_columns)
        return Rows(room, self.moduli, *self._unit_rows, self.greedy_basis, floats)

    @cached_property
    def _unit_rows(self) -> tuple[np.ndarray, float]:
        unit, slack = self.conditioning.unit_rows(self.matrix.floats, self.source)
        return unit, slack if self.matrix.floats_are_faithful else np.inf

    def integer_rows(self, distinct: Any) -> Any:
        """Distinct rows in the kept columns, as a FLINT matrix or a `FieldMatrix`."""
        entries = self.matrix.exact_rows(self.source[distinct])[:, self.kept_columns]
        return self.matrix.exact_type(*entries.shape, entries.ravel().tolist())

    def pack(self, signs: np.ndarray) -> np.ndarray:
        """From ±1 on the distinct rows, along the last axis, to packed labels of the given rows."""
        with_zero_row = np.concatenate([signs, np.ones((*signs.shape[:-1], 1), np.int8)], axis=-1)
        return np.packbits(np.take(with_zero_row, self.row_of, -1) == self.orientation, axis=-1)

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        """The inverse of `pack`."""
        bits = np.take(np.unpackbits(packed, axis=-1), self.source, -1).view(np.int8)
        return 2 * bits - 1


def select_rows(columns: np.ndarray, chosen: np.ndarray, count: int) -> np.ndarray:
    """The `chosen` among the `count` rows in `columns`, with no copy if that is all of them."""
    if len(chosen) == count and (np.diff(chosen) > 0).all():
        return columns
    selected = empty_columns(columns.shape[0], columns.shape[1], len(chosen))
    selected[:, :, : len(chosen)] = np.take(columns, chosen, axis=2)
    return selected


def _earliest_parallel(rings: RingMatrix, rows: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of directions, and for each of the rows the earliest that is parallel to it."""
    columns = rings.by_column(rows)
    scratch = scratch_for(columns)
    arrays = columns, rings.moduli, columns.shape[1], len(rows), scratch
    directions = interruptibly(10 * columns.size * OPERATION, group_parallel, *arrays)
    return directions, scratch.first[: len(rows)]


def _rare_rows_last(floats: np.ndarray, given: np.ndarray, keep_first: bool) -> np.ndarray:
    """An order of the `given` rows whose long prefixes have low rank. Any order would be right.

    Rows that share a value in some column lie in a subspace, if the value is 0 or another column
    is constant. So again and again, the rows that differ from a column's usual value move to the
    end, taking the column for which they are fewest.
    """
    sample = np.sort(floats[given[:: 1 + len(given) // _ORDERING_SAMPLE]], axis=0)
    if not (sample[1:] == sample[:-1])[:, sample[0] != sample[-1]].any():
        return np.arange(len(given))
    has_constant = ((sample[0] == sample[-1]) & (sample[0] != 0)).any()
    usual = _commonest(sample) if has_constant else 0.0
    differs = np.empty((len(given), floats.shape[1]), bool)
    for block in row_blocks(*differs.shape):
        differs[block] = floats[given[block]] != usual
    if keep_first:
        differs[0] = False
    counts, left = differs.sum(axis=0), len(given)
    turn = np.full(left, left)
    while (rare := np.where(counts > 0, counts, left)).min() < left - 1:
        stop_if_asked()
        moved = differs[:, rare.argmin()] & (turn == len(given))
        left -= int(rare.min())
        turn[moved] = left
        counts -= differs[moved].sum(axis=0)
    return np.argsort(turn % len(given), kind="stable")


def _commonest(ordered: np.ndarray) -> np.ndarray:
    """The most frequent value of each sorted column."""
    places = np.arange(len(ordered))[:, None]
    starts_run = np.vstack([np.ones_like(ordered[:1], bool), ordered[1:] != ordered[:-1]])
    run_lengths = places - np.maximum.accumulate(places * starts_run, axis=0)
    return ordered[run_lengths.argmax(axis=0), np.arange(ordered.shape[1])]
