"""Blocks of a 0/1 matrix, and their excess of ones.

A block of `t` rows and `s` columns that holds `e` ones has the excess `(e − p·s·t) / √(s·t)` over
the baseline `p`. Moshkovitz and Tishby's `d` is the greatest excess of the matrix or of its
complement. Each of those two is a *side*.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from labelings.bool_tables import group_rows, row_slices
from labelings.parallel import Runner
from labelings.work import OPERATION, Work


@dataclass(frozen=True)
class Block:
    """Masks of merged rows and columns, with the exact square of their excess (0 if negative)."""

    square: Fraction
    rows: np.ndarray
    columns: np.ndarray


def best_of(*blocks: Block) -> Block:
    """The first block of the greatest excess."""
    return max(blocks, key=lambda block: block.square)


@dataclass(frozen=True)
class MergedTable:
    """A matrix whose equal rows, and equal columns, are kept once with a weight.

    The excess is quasi-convex in the number of copies taken, so a best block takes all or none.
    """

    ones: np.ndarray
    row_weights: np.ndarray
    column_weights: np.ndarray
    baseline: Fraction

    @cached_property
    def transposed(self) -> "MergedTable":
        ones = np.ascontiguousarray(self.ones.T)
        return MergedTable(ones, self.column_weights, self.row_weights, self.baseline)

    @property
    def entries(self) -> int:
        return int(self.row_weights.sum()) * int(self.column_weights.sum())

    def complement(self) -> "MergedTable":
        return replace(self, ones=~self.ones, baseline=1 - self.baseline)

    def mirrors_itself(self) -> bool:
        """Whether the complement is the same problem, with its rows in another order."""
        if self.baseline != Fraction(1, 2):
            return False
        first, group = group_rows(np.concatenate([self.ones, ~self.ones]))
        mirror = first[group[len(self.ones) :]]
        return len(first) == len(self.ones) and bool(
            (self.row_weights[mirror] == self.row_weights).all()
        )

    @property
    def pass_work(self) -> Work:
        """For one call of `best_rows`."""
        return (50_000 + self.ones.size + 100 * sum(self.ones.shape)) * OPERATION

    def centred(self, rows: slice = slice(None), dtype: type = np.float64) -> np.ndarray:
        """The matrix `A` for which a block's excess is `xᵀAy`, with unit vectors `x, y ≥ 0`."""
        values = np.where(self.ones[rows], float(1 - self.baseline), float(-self.baseline))
        values *= np.sqrt(self.row_weights[rows])[:, None]
        values *= np.sqrt(self.column_weights)
        return values.astype(dtype, copy=False)

    def row_counts(self, columns: np.ndarray) -> np.ndarray:
        """Each row's number of ones in the masked columns."""
        weights = exact_floats(np.where(columns, self.column_weights, 0))
        parts = [self.ones[rows] @ weights for rows in row_slices(self.ones)]
        return np.concatenate(parts).astype(np.int64)

    def best_rows(self, columns: np.ndarray) -> Block:
        """The best block with these columns. Its rows lead when sorted by their counts."""
        counts = self.row_counts(columns)
        order = np.argsort(-counts, kind="stable")
        heights = np.cumsum(self.row_weights[order])
        ones = np.cumsum((counts * self.row_weights)[order])
        last, square = self.greatest(ones, heights * int(self.column_weights[columns].sum()))
        rows = np.zeros(len(order), bool)
        rows[order[: last + 1]] = True
        return Block(square, rows, columns)

    def climb(self, columns: np.ndarray, runner: Runner) -> Block:
        """Choose the best rows and the best columns in turn, while that gains."""
        block = self.best_rows(columns)
        while runner.allows(2 * self.pass_work):
            better = self.best_rows(self.transposed.best_rows(block.rows).rows)
            if better.square <= block.square:
                break
            block = better
        return block

    def greatest(self, ones: np.ndarray, areas: np.ndarray) -> tuple[int, Fraction]:
        """Which of these blocks has the greatest excess, and its square."""
        rough = (ones - float(self.baseline) * areas) / np.sqrt(areas)
        # Each float is off by a few roundings of a number below √area; fractions settle the rest.
        close = np.flatnonzero(rough >= rough.max() - 1e-14 * math.sqrt(areas.max()))
        squares = [
            max(int(ones[i]) - self.baseline * int(areas[i]), Fraction(0)) ** 2 / int(areas[i])
            for i in close
        ]
        return int(close[squares.index(max(squares))]), max(squares)


def exact_floats(weights: np.ndarray) -> np.ndarray:
    """The weights in the narrowest float type that holds every sum of them exactly."""
    return weights.astype(np.float32 if weights.sum() < 2**24 else np.float64)


def merge(matrix: np.ndarray, baseline: Fraction) -> tuple[MergedTable, np.ndarray, np.ndarray]:
    """The merged matrix, and the merged row and column that stands for each given one."""
    rows, row_of = group_rows(matrix)
    columns, column_of = group_rows(matrix[rows].T)
    ones = np.ascontiguousarray(matrix[rows].take(columns, axis=1))
    merged = MergedTable(ones, np.bincount(row_of), np.bincount(column_of), baseline)
    return merged, row_of, column_of


def best_if_nested(merged: MergedTable) -> Block | None:
    """The best block, if the rows form a chain under inclusion, as thresholds do.

    Sorted by degree, the matrix is then a staircase, and the corner block holds the most ones
    among blocks of its shape.
    """
    lengths = merged.ones.sum(axis=1)
    if len(np.unique(lengths)) < len(lengths):
        return None
    rows = np.argsort(-lengths)
    if (merged.ones[rows[1:]] > merged.ones[rows[:-1]]).any():
        return None
    columns = np.argsort(-merged.ones.sum(axis=0))
    widths = np.cumsum(merged.column_weights[columns])
    ones, height, best, last = np.zeros_like(widths), 0, Fraction(-1), 0
    for row in rows:
        if lengths[row]:
            ones += merged.row_weights[row] * np.minimum(widths, widths[lengths[row] - 1])
        height += int(merged.row_weights[row])
        corner, square = merged.greatest(ones, height * widths)
        if square > best:
            best, last = square, corner
    return merged.best_rows(np.isin(np.arange(len(columns)), columns[: last + 1]))
