"""Sets of columns on which a table's rows show many distinct patterns.

Chosen columns cut the rows into *cells* of equal patterns. With `k` columns still to come, a cell
of `c` rows ends as at most `min(c, 2ᵏ)` patterns. That bound drives both the greedy choice and the
branch and bound.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelings.bool_tables import group_rows
from labelings.compiled import inlined, kernel
from labelings.work import OPERATION, SLICE, Work

STEP_WORK: Work = SLICE  # for one call of `PatternSearch.advance`


def reduced_table(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, on one column for each split of them, and those columns' indices.

    The evenest splits come first, since they are the likeliest to be shattered.
    """
    rows = matrix[group_rows(matrix)[0]]
    columns = group_rows((rows ^ rows[0]).T)[0]
    imbalance = np.abs(2 * rows.sum(axis=0)[columns] - len(rows))
    columns = columns[np.argsort(imbalance, kind="stable")]
    return np.ascontiguousarray(rows.take(columns, axis=1)), columns


def refined(cells: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Each row's cell, numbered from 0, once this column is chosen too."""
    halves = 2 * cells + column
    return (np.cumsum(np.bincount(halves) > 0) - 1)[halves]


def ones_by_cell(matrix: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, its ones in every column, and its size as a column vector."""
    sizes = np.bincount(cells)
    ones = np.zeros((len(sizes), matrix.shape[1]), np.int32)
    _add_rows(matrix.view(np.uint8), cells, ones)
    return ones, sizes[:, None]


@kernel
def _add_rows(matrix: np.ndarray, cells: np.ndarray, ones: np.ndarray) -> None:
    for i in range(len(cells)):
        for j in range(matrix.shape[1]):
            ones[cells[i], j] += matrix[i, j]


def halving_columns(matrix: np.ndarray) -> Iterator[int]:
    """Keep taking the column whose worst split is evenest, as in Moshkovitz and Tishby's proof.

    Each column splits every cell, so those yielded are shattered. While some column leaves a
    quarter of each cell on either side, as the proof requires, the one taken does too.
    """
    cells = np.zeros(len(matrix), np.int64)
    while True:
        ones, sizes = ones_by_cell(matrix, cells)
        evenness = (np.minimum(ones, sizes - ones) / sizes).min(axis=0)
        column = int(evenness.argmax())
        if evenness[column] == 0:
            return
        yield column
        cells = refined(cells, matrix[:, column])


def splitting_columns(matrix: np.ndarray) -> Iterator[int]:
    """Keep taking the column that splits the most cells, and then the most pairs of rows."""
    cells = np.zeros(len(matrix), np.int64)
    while cells.max() + 1 < len(matrix):
        ones, sizes = ones_by_cell(matrix, cells)
        pairs = ones * (sizes - ones)
        column = int(np.lexsort((pairs.sum(axis=0), np.count_nonzero(pairs, axis=0)))[-1])
        yield column
        cells = refined(cells, matrix[:, column])


class _Stack(NamedTuple):
    """Level `k` describes the rows once `chosen[:k]` are taken."""

    order: np.ndarray  # the rows, cell by cell
    ends: np.ndarray  # where each cell ends in `order`
    bounds: np.ndarray  # for each later column, a bound on the patterns if it is taken too
    chosen: np.ndarray
    ones: np.ndarray
    found: np.ndarray
    progress: np.ndarray  # the level, and the most patterns so far


class PatternSearch:
    """A search, in short steps, for `size` columns with more than `to_beat` patterns.

    Attributes:
        patterns: The most patterns so far.
        columns: The columns that show them, or None while `to_beat` stands.
        finished: Whether no set has more, or `ceiling` is reached.
    """

    def __init__(self, matrix: np.ndarray, size: int, to_beat: int, ceiling: int) -> None:
        m, n = matrix.shape
        self.size, self.patterns, self.finished = size, to_beat, False
        self.columns: np.ndarray | None = None
        self._matrix, self._ceiling = matrix.view(np.uint8), ceiling
        order, ends = np.zeros((2, size, m), np.int32)
        order[0], ends[0, 0] = np.arange(m), m
        self._stack = _Stack(
            order=order,
            ends=ends,
            bounds=np.zeros((size, n), np.int32),
            chosen=np.full(size, -1),
            ones=np.zeros(n, np.int32),
            found=np.zeros(size, np.int64),
            progress=np.array([-1, to_beat]),
        )

    def advance(self) -> None:
        self.finished = _explore(
            self._matrix, self._stack, self._ceiling, math.ceil(STEP_WORK / OPERATION)
        )
        if self._stack.progress[1] > self.patterns:
            self.patterns, self.columns = int(self._stack.progress[1]), self._stack.found.copy()


@kernel
def _explore(matrix: np.ndarray, stack: _Stack, ceiling: int, operations: int) -> bool:
    """Go on with the depth-first search, and return whether it has ended."""
    (m, n), size = matrix.shape, len(stack.chosen)
    level, best = stack.progress[0], stack.progress[1]
    if level < 0:
        level = 0
        _rate_columns(matrix, stack, level, np.int64(0))
    while level >= 0 and best < ceiling and operations > 0:
        column = _next_column(stack, level, size - level, best)
        stack.chosen[level] = column
        if column == n:
            level -= 1
        elif level == size - 1:
            best = stack.bounds[level, column]
            for k in range(size):
                stack.found[k] = stack.chosen[k]
        else:
            _split_cells(matrix, stack, level, column)
            level += 1
            stack.chosen[level] = column
            _rate_columns(matrix, stack, level, column + 1)
            operations -= m * (8 + (n - column) // 8)
    stack.progress[0], stack.progress[1] = level, best
    return level < 0 or best >= ceiling


@inlined
def _next_column(stack: _Stack, level: int, missing: int, best: int) -> int:
    """The next column that may beat `best`, if `missing` such are left; else `n`."""
    n = first = stack.bounds.shape[1]
    for column in range(stack.chosen[level] + 1, n):
        if stack.bounds[level, column] > best:
            first = min(first, column)
            missing -= 1
            if missing == 0:
                return first
    return n


@inlined
def _split_cells(matrix: np.ndarray, stack: _Stack, level: int, column: int) -> None:
    """Fill the next level: in each cell, zeros go to the front and ones to the back."""
    start = cell = made = 0
    while start < len(matrix):
        end = stack.ends[level, cell]
        front, back = start, end - 1
        for place in range(start, end):
            row = stack.order[level, place]
            # Writing to both ends avoids a branch; the wrong copy is overwritten later.
            stack.order[level + 1, front] = stack.order[level + 1, back] = row
            front, back = front + 1 - matrix[row, column], back - matrix[row, column]
        if start < front < end:
            stack.ends[level + 1, made] = front
            made += 1
        stack.ends[level + 1, made] = end
        start, cell, made = end, cell + 1, made + 1


@inlined
def _rate_columns(matrix: np.ndarray, stack: _Stack, level: int, first: int) -> None:
    """Bound the patterns that each column from `first` on can lead to."""
    most_per_cell = np.int32(1 << min(len(stack.chosen) - level - 1, 30))
    bounds, ones = stack.bounds[level, first:], stack.ones[first:]
    for j in range(len(bounds)):
        bounds[j] = 0
    start = cell = singles = 0
    while start < len(matrix):
        end = stack.ends[level, cell]
        if end - start == 1:
            singles += 1
        else:
            for place in range(start, end):
                entries = matrix[stack.order[level, place], first:]
                for j in range(len(ones)):
                    ones[j] += entries[j]
            for j in range(len(ones)):
                zeros = np.int32(end - start - ones[j])
                bounds[j] += min(ones[j], most_per_cell) + min(zeros, most_per_cell)
                ones[j] = 0
        start, cell = end, cell + 1
    for j in range(len(bounds)):
        bounds[j] += singles
