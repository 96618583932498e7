"""A central arrangement, normalised once for every algorithm."""

from functools import cached_property
from typing import Any

import flint
import numpy as np

from labelings.compiled.vectors import padded_rows
from labelings.errors import TooLarge
from labelings.exact.conditioning import Conditioning
from labelings.exact.projection import echelon, group_parallel, scratch_for
from labelings.exact.rationals import RationalMatrix
from labelings.exact.residues import empty_columns, layered_columns
from labelings.exact.tableau import Rows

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
        columns: The distinct rows in `rank` independent columns, as `exact.projection` holds them.
        raisers: The distinct rows that raise the rank of those before them.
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
            self.source = self.raisers = nonzero
            self.columns, self.moduli = empty_columns(1, 0, 0), np.zeros(1)
            self.kept_columns: list[int] = []
            return
        if min(matrix.shape) > MAX_RANK:
            raise TooLarge(
                f"The data is {given:,} × {matrix.shape[1]:,} with any bias column, but its rows "
                f"or its columns must number {MAX_RANK:,} or fewer."
            )
        columns, self.moduli = layered_columns(matrix)
        columns = select_rows(columns, nonzero, given)
        scratch = scratch_for(columns)
        self.n = group_parallel(columns, self.moduli, matrix.shape[1], len(nonzero), scratch)
        first = scratch.first[: len(nonzero)]
        earliest = np.flatnonzero(first == np.arange(len(first)))
        if reorder:
            earliest = earliest[_rare_rows_last(matrix.floats, nonzero[earliest], affine)]
        self.source = nonzero[earliest]
        place = np.empty(len(first), np.int32)
        place[earliest] = np.arange(self.n)
        self.row_of[nonzero] = place[first]
        repeats = np.flatnonzero(first != np.arange(len(first)))
        self.orientation[nonzero[repeats]] = _relative_signs(
            matrix.mantissa[nonzero[repeats]], matrix.mantissa[nonzero[first[repeats]]]
        )
        columns = select_rows(columns, earliest, len(nonzero))
        raisers, self.kept_columns = echelon(columns, self.moduli, self.n)
        self.raisers, self.rank = np.array(raisers), len(raisers)
        if self.rank < matrix.shape[1]:
            columns = np.ascontiguousarray(columns[:, self.kept_columns])
        self.columns = columns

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
        return Conditioning.for_rows(self.matrix.floats, self.source[self.raisers])

    @cached_property
    def rows(self) -> Rows:
        exact = padded_rows(self.columns[:, :, : self.n].transpose(0, 2, 1))
        unit, slack = self.conditioning.unit_rows(self.matrix.floats[self.source])
        slack = slack if self.matrix.floats_are_faithful else np.inf
        return Rows(exact, self.moduli, unit, slack, self.raisers)

    def integer_rows(self, distinct: Any) -> Any:
        """Distinct rows in the kept columns, as a FLINT matrix."""
        integers = self.matrix.integers(self.source[distinct])[:, self.kept_columns]
        return flint.fmpz_mat(*integers.shape, integers.ravel().tolist())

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


def _relative_signs(rows: np.ndarray, parallel_rows: np.ndarray) -> np.ndarray:
    return np.where(((rows > 0) == (parallel_rows > 0)).all(axis=1), 1, -1)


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
    differs = floats[given] != (_commonest(sample) if has_constant else 0.0)
    if keep_first:
        differs[0] = False
    counts, left = differs.sum(axis=0), len(given)
    turn = np.full(left, left)
    while (rare := np.where(counts > 0, counts, left)).min() < left - 1:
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
