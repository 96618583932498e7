"""The best block, proved by branch and bound over sets of columns.

The *gain* of a set `S` of `s` columns is `√s` times the excess of its best block. It is a maximum
of functions linear in `S`, so the gain of a disjoint union is at most the sum of the gains. A
table of the greatest gain among the last columns therefore bounds all that a prefix can become.

Floats only discard sets, and every float gain errs upward. A set that may match the best block
goes back to Python, where fractions decide.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import float32

from labelings.capacity.blocks.table import Block, MergedTable, best_of
from labelings.compiled import inlined, inlined_reordering_sums, kernel
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.parallel.deadline import Deadline
from labelings.work import AFFORDABLE, OPERATION, SLICE, Work

_MOST_COLUMNS = 56
_MOST_TABULATED = 20
_WIDTH_CLASSES = 64
_BUCKETS = 512
_LANES = 64
_EXACT_FLOAT32 = 2**23

_ROW_VISIT: Work = OPERATION / 10
_OVERHEAD = 700  # a set costs a visit to each row, and so many more
_CANDIDATE_WORK: Work = 1e-4

_FINISHED, _PAUSED, _CANDIDATE = range(3)


class _Problem(NamedTuple):
    order: np.ndarray  # the place of each column below in the merged matrix
    columns: np.ndarray  # float32 (n, m): each column times its weight
    column_weights: np.ndarray
    row_weights: np.ndarray  # float32
    rows: int  # beyond these, rows of weight 0 fill the last vector
    baseline: float
    grid: float  # multiples of 1 / grid, up to the full width, are exact in float32
    slack: float  # covers the float32 rounding of a sum of m non-negative terms
    unit: int  # the widths in one class


class _Path(NamedTuple):
    """The search's stack. Level `k` holds the root's columns and `k` more."""

    depth: np.ndarray
    next_column: np.ndarray
    widths: np.ndarray
    gains: np.ndarray
    counts: np.ndarray
    histogram: np.ndarray


@dataclass(frozen=True)
class _Shared:
    """What every task of one search needs."""

    sides: Sequence[MergedTable]
    problems: list[_Problem]
    tables: list[np.ndarray]
    best: Block
    split: int
    work_per_task: Work
    deadline: Deadline


def search_all(
    sides: Sequence[MergedTable], best: Block, seed: Seed, runner: Runner
) -> tuple[Block, bool]:
    """The best block found, and whether it is proved the best.

    The search gives up early once its counted work shows that it would pass the runner's.
    """
    (m, n), deadline = sides[0].ones.shape, runner.deadline
    budget = min(runner.work, 5 * AFFORDABLE)
    heaviest = max(sides[0].row_weights.sum(), sides[0].column_weights.sum())
    tabulated = min(n // 2, _MOST_TABULATED)
    least_work = len(sides) * 2.0 ** min(n - tabulated, 60) * (m + _OVERHEAD) * _ROW_VISIT
    if n > _MOST_COLUMNS or heaviest >= _EXACT_FLOAT32 or least_work > budget / 8:
        return best, False
    problems = [_problem(side) for side in sides]
    tables = [_tabulate(problem, n - tabulated, deadline) for problem in problems]
    split = min(max(n - 14, 0), 7)
    tasks = [(which, root) for which in range(len(sides)) for root in range(2**split)]
    tasks = [tasks[i] for i in seed.generator().permutation(len(tasks))]
    search = _Shared(sides, problems, tables, best, split, 32 * budget / len(tasks), deadline)
    spent = 0.0
    with runner.track("Proving the mixing complexity", len(tasks)) as advance:
        for done, (block, work) in enumerate(runner.map(_search_below, search, tasks), 1):
            best, spent = best_of(best, block), spent + work
            runner.allows(min(work, search.work_per_task))
            if spent > budget * (done + 16) / len(tasks):
                return best, False
            advance(1)
    return best, True


def _problem(side: MergedTable) -> _Problem:
    width, order = int(side.column_weights.sum()), _strongest_first(side)
    columns = (side.transposed.ones * side.column_weights[:, None])[order].astype(np.float32)
    padding = (0, -len(side.ones) % _LANES)
    return _Problem(
        order=order,
        columns=np.pad(columns, ((0, 0), padding)),
        column_weights=side.column_weights[order],
        row_weights=np.pad(side.row_weights.astype(np.float32), padding),
        rows=len(side.ones),
        baseline=float(side.baseline),
        grid=2.0 ** (23 - width.bit_length()),
        slack=(1 + 2.0**-23) ** (len(side.ones) + 8),
        unit=width // _WIDTH_CLASSES + 1,
    )


def _strongest_first(side: MergedTable) -> np.ndarray:
    """An order that leaves to the end the columns that agree least, and so tabulate low."""
    centred = side.centred()
    agreement = np.maximum(centred.T @ centred, 0)
    left, order = list(range(len(agreement))), []
    while left:
        leading = np.linalg.eigh(agreement[np.ix_(left, left)])[1][:, -1]
        order.append(left.pop(int(np.abs(leading).argmax())))
    return np.array(order)


def _tabulate(problem: _Problem, first: int, deadline: Deadline) -> np.ndarray:
    """Entry `[j, c]` bounds the gain of the non-empty sets of width class `c` within `j..`."""
    n = len(problem.columns)
    table = np.full((n, _WIDTH_CLASSES), -np.inf)
    never = np.full((n + 1, _WIDTH_CLASSES), -np.inf)
    for _ in _walk(problem, np.zeros(n, bool), first, never, np.full(1, np.inf), table):
        if deadline.passed:
            first = n
            break
    table[:first] = np.inf
    return np.maximum.accumulate(table[::-1])[::-1]


def _needed_gain(problem: _Problem, table: np.ndarray, target: float) -> np.ndarray:
    """Entry `[j, c]`: the gain that a set of class `c` needs to profit from columns `j..`."""
    least = np.arange(_WIDTH_CLASSES) * problem.unit
    goal = target * np.sqrt(least[:, None] + np.maximum(least, 1))
    needed = (goal - table[:, None, :]).min(axis=2)
    return np.vstack([needed, np.full(_WIDTH_CLASSES, np.inf)])


def _search_below(search: _Shared, task: tuple[int, int]) -> tuple[Block, float]:
    """Search the sets with a given start. The work is infinite if they were not all settled."""
    which, pattern = task
    side, problem, best = search.sides[which], search.problems[which], search.best
    if search.deadline.passed:
        return best, math.inf
    root = np.array([pattern >> j & 1 for j in range(len(problem.columns))], bool)
    places = np.argsort(problem.order)
    if pattern:
        best = best_of(best, side.best_rows(root[places]))
    # Float64 errors stay below 1e-15 √entries, as no excess involves a greater number.
    margin = 1e-13 * math.sqrt(side.entries)
    target = np.array([math.sqrt(best.square) - margin])
    needed = _needed_gain(problem, search.tables[which], target[0])
    spent = 0.0
    for work, candidate in _walk(problem, root, search.split, needed, target, np.empty((0, 0))):
        spent += work
        if candidate is not None:
            spent += _CANDIDATE_WORK
            best = best_of(best, side.best_rows(candidate[places]))
            target[0] = math.sqrt(best.square) - margin
        if spent > search.work_per_task or search.deadline.passed:
            return best, math.inf
    return best, spent


def _walk(
    problem: _Problem,
    root: np.ndarray,
    first: int,
    needed: np.ndarray,
    target: np.ndarray,
    table: np.ndarray,
) -> Iterator[tuple[Work, np.ndarray | None]]:
    """Add columns from `first` on to `root`. Yield the work done, and any set to be checked."""
    n, m = problem.columns.shape
    depth, next_column, widths = (np.zeros(size, np.int64) for size in (1, n + 1, n + 1))
    counts = np.zeros((n + 1, m), np.float32)
    next_column[0], widths[0] = first, problem.column_weights[root].sum()
    counts[0] = problem.columns[root].sum(axis=0)
    histogram = np.zeros(_BUCKETS, np.float32)
    path = _Path(depth, next_column, widths, np.full(n + 1, np.inf), counts, histogram)
    status, cost = _PAUSED, (m + _OVERHEAD) * _ROW_VISIT
    while status != _FINISHED:
        status, sets = _descend(problem, path, needed, target[0], table, int(SLICE / cost) + 1)
        candidate = None
        if status == _CANDIDATE:
            candidate = root.copy()
            candidate[next_column[: depth[0]] - 1] = True
        stop_if_asked()
        yield sets * cost, candidate


@kernel
def _descend(
    problem: _Problem, path: _Path, needed: np.ndarray, target: float, table: np.ndarray, most: int
) -> tuple[int, int]:
    """Visit up to `most` sets, depth first. If `table` has rows, record their gains in it."""
    n, depth = len(problem.columns), path.depth[0]
    for visited in range(most):
        while (
            path.next_column[depth] == n
            or path.gains[depth]
            < needed[path.next_column[depth], _width_class(problem, path, depth)]
        ):
            depth -= 1
            if depth < 0:
                return _FINISHED, visited
        column = path.next_column[depth]
        path.next_column[depth] = path.next_column[depth + 1] = column + 1
        width = path.widths[depth] + problem.column_weights[column]
        depth += 1
        path.widths[depth], path.depth[0] = width, depth
        level = float32(math.floor(problem.baseline * width * problem.grid) / problem.grid)
        squares = _add(path.counts, depth, problem.columns, column, problem.row_weights, level)
        # By Cauchy-Schwarz the gain is at most this, and it is seldom under 0.9 of it.
        gain = math.sqrt(squares * problem.slack)
        goal, width_class = target * math.sqrt(width), _width_class(problem, path, depth)
        needed_now, needed_last = needed[column + 1, width_class], needed[n - 1, width_class]
        may_prune = needed_now <= gain and 0.9 * gain < needed_last
        if len(table):
            first = path.next_column[0] - 1
            if gain > table[first, width_class]:
                gain = _sorted_gain(problem, path, depth)
                table[first, width_class] = max(table[first, width_class], gain)
        elif gain >= goal or may_prune:
            gain = _sorted_gain(problem, path, depth)
        path.gains[depth] = gain
        if gain >= goal:
            return _CANDIDATE, visited + 1
    return _PAUSED, most


@inlined
def _width_class(problem: _Problem, path: _Path, depth: int) -> int:
    return path.widths[depth] if problem.unit == 1 else path.widths[depth] // problem.unit


# Reassociation lets the sum use vector lanes. `slack` holds for every order of summation, and
# the counts and their differences from `level` are exact.
@inlined_reordering_sums
def _add(
    counts: np.ndarray,
    depth: int,
    columns: np.ndarray,
    column: int,
    weights: np.ndarray,
    level: Any,
) -> Any:
    """Add a column to the counts, and return the weighted squares of their parts over `level`."""
    squares = float32(0)
    for i in range(len(weights)):
        count = counts[depth - 1, i] + columns[column, i]
        counts[depth, i] = count
        over = count - level if count > level else float32(0)
        squares += weights[i] * over * over
    return squares


@inlined
def _sorted_gain(problem: _Problem, path: _Path, depth: int) -> float:
    """The gain by a counting sort. Wide sets share buckets, with their counts rounded up."""
    width, shift = path.widths[depth], 0
    while width >> shift >= _BUCKETS:
        shift += 1
    for bucket in range((width >> shift) + 1):
        path.histogram[bucket] = 0
    for i in range(problem.rows):
        count = np.int32(path.counts[depth, i])
        path.histogram[np.uint32(count >> shift)] += problem.row_weights[i]
    total = height = best = 0.0
    for bucket in range(width >> shift, -1, -1):
        over = min(((bucket + 1) << shift) - 1, width) - problem.baseline * width
        if over <= 0:
            break
        total += over * path.histogram[bucket]
        height += path.histogram[bucket]
        if total * total > best * height:
            best = total * total / height
    return math.sqrt(best)
