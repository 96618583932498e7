"""The growth curve: the most labelings that a class gives any `k` of its examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from labelings.capacity.access import listed
from labelings.capacity.patterns import PatternSearch, reduced_table, refined, splitting_columns
from labelings.capacity.vc import largest_shattered
from labelings.checks import proportion, shown, whole_number
from labelings.combinatorics import binomial_sum
from labelings.errors import InputError
from labelings.intervals import exactly, joint_promise
from labelings.models.core import Core
from labelings.models.model import core_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval, show_limits, show_number
from labelings.work import OPERATION, QUICK, Work

_ALL_SIZES_UP_TO = 16
_LONGEST_STACK = 2**25
_TRIES = 3
_ONE_COUNT: Work = QUICK / 4


@dataclass(frozen=True, kw_only=True, eq=False)
class GrowthCurve(Interval):
    """Limits on the growth function. `value`, `low` and `high` are lists of ints, one per size.

    Attributes:
        sizes: The numbers of examples, in rising order.
        examples: For each size, a set of examples with at least `low` labelings.
    """

    sizes: list[int]
    examples: list[np.ndarray]

    def __str__(self) -> str:
        spans = (
            " to ".join(show_limits(low, high, digits=9))
            if low < high
            else show_number(low, digits=9)
            for low, high in zip(self.low, self.high, strict=True)
        )
        points = "; ".join(f"{k:,}: {span}" for k, span in zip(self.sizes, spans, strict=True))
        return f"{points} ({self._promise})"


@dataclass
class _Point:
    """What is known at one size. `examples` may fall short of the size; any others complete it.

    `low_from` and `high_from` are the estimates that those limits rest on, if they rest on one.
    """

    size: int
    high: int
    low: int = 1
    examples: Any = ()
    low_from: Interval | None = None
    high_from: Interval | None = None

    def offer(self, count: int, examples: Any, source: Interval | None = None) -> None:
        if count > self.low:
            self.low, self.examples, self.low_from = count, examples, source

    def limit(self, count: int, source: Interval | None = None) -> None:
        if count < self.high:
            self.high, self.high_from = count, source


def growth_curve(
    model: Any,
    *,
    sizes: Sequence[int] | None = None,
    time_limit: float | None = 30,
    confidence: float = 0.95,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> GrowthCurve:
    """For each size `k`, the most labelings that the class gives any `k` of its examples.

    Args:
        model: Any model.
        sizes: By default, every size up to 16 examples, and else 16 or so on a geometric scale.
        time_limit: Seconds for the search. What it leaves open gets limits.
        confidence: The joint level, where labelings must be estimated.
        rng: The seed of the sets tried for a class too large to list.
        workers: Threads for listing, counting or drawing labelings.

    Example:
        >>> lb.growth_curve(lb.families.intervals(4), sizes=[1, 2, 3, 4]).value
        [2, 4, 7, 11]
    """
    core, confidence = core_of(model), proportion("confidence", confidence)
    runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
    with runner.track("Measuring the growth"):
        points = [_Point(size, core.most_labelings(size)) for size in _checked_sizes(sizes, core.n)]
        _offer_shattered(points, core.shattered_rows())
        if (table := listed(core, runner)) is not None:
            _search_table(table, points, runner)
        else:
            _count_subsets(core, points, 1 - confidence, seed, runner)
    _share_limits(points)
    for point in points:  # limits cross only where an estimate has missed
        point.low, point.high = sorted((point.low, point.high))
    sources = [source for p in points for source in (p.low_from, p.high_from) if source]
    promise = joint_promise(*sources, meets=all(point.low == point.high for point in points))
    if promise["confidence"] is not None:
        promise["confidence"] = confidence  # the estimates that went unused took their share too
    return GrowthCurve(
        value=[point.low for point in points],
        low=[point.low for point in points],
        high=[point.high for point in points],
        **promise,
        timed_out=runner.timed_out,
        sizes=[point.size for point in points],
        examples=[np.sort(_completed(point.examples, point.size, core.n)) for point in points],
    )


def _checked_sizes(sizes: Any, n: int) -> list[int]:
    if sizes is None:
        spread = np.geomspace(1, n, _ALL_SIZES_UP_TO).round().astype(int).tolist()
        return sorted(set(range(1, n + 1) if n <= _ALL_SIZES_UP_TO else spread))
    if not np.iterable(sizes):
        raise InputError(f"sizes must be a list of whole numbers, not {shown(sizes)}.")
    chosen = sorted({whole_number("Each size", size, least=1) for size in sizes})
    if not chosen or chosen[-1] > n:
        raise InputError(f"sizes must hold one or more numbers from 1 to {n}, not {shown(chosen)}.")
    return chosen


def _completed(examples: Any, size: int, n: int) -> np.ndarray:
    given = np.asarray(examples, np.int64)
    return np.concatenate([given, np.setdiff1d(np.arange(n), given)[: size - len(given)]])


def _share_limits(points: list[_Point]) -> None:
    """The curve never falls, and at most doubles with each example."""
    for small, large in pairwise(points):
        large.offer(small.low, small.examples, small.low_from)
        large.limit(small.high << (large.size - small.size), small.high_from)
    for large, small in pairwise(reversed(points)):
        small.limit(large.high, large.high_from)


def _search_table(table: np.ndarray, points: list[_Point], runner: Runner) -> None:
    matrix, columns = reduced_table(table)
    shattered, dimension = largest_shattered(table, runner.share(0.25))
    for point in points:
        point.high = min(point.high, len(matrix), binomial_sum(point.size, dimension))
    _offer_shattered(points, shattered)
    _follow_greedily(matrix, columns, points, runner.share(0.3))
    searches: dict[int, PatternSearch] = {}
    with runner.track("Searching for sets with many labelings", None) as advance:
        while runner.allows():
            _share_limits(points)
            open_points = [
                point
                for point in points
                if point.low < point.high and point.size * max(matrix.shape) <= _LONGEST_STACK
            ]
            if not open_points:
                return
            # The two ends of the curve have the fewest sets, so they are settled first.
            for point in (open_points[0], open_points[-1])[: len(open_points)]:
                if point.size not in searches:
                    searches[point.size] = PatternSearch(matrix, point.size, point.low, point.high)
                search = searches[point.size]
                search.advance()
                if search.columns is not None:
                    point.offer(search.patterns, columns[search.columns])
                if search.finished:
                    point.high = point.low
                    del searches[point.size]
            advance(1)


def _follow_greedily(
    matrix: np.ndarray, columns: np.ndarray, points: list[_Point], runner: Runner
) -> None:
    """Offer the starts of two orders of the columns: as they stand, and then a greedy one."""
    by_size = {point.size: point for point in points}
    each = 2 * matrix.size * OPERATION
    greedy = takewhile(lambda _: runner.allows(each), splitting_columns(matrix))
    for order in (range(len(columns)), greedy):
        if all(point.low == point.high for point in points):
            return
        cells, chosen = np.zeros(len(matrix), np.int64), []
        for column in order:
            cells = refined(cells, matrix[:, column])
            chosen.append(column)
            if len(chosen) in by_size:
                by_size[len(chosen)].offer(int(cells.max()) + 1, columns[chosen])
            if len(chosen) == points[-1].size or cells.max() + 1 == len(matrix):
                break
        for point in points:
            if point.size >= len(chosen):
                point.offer(int(cells.max()) + 1, columns[chosen])


def _count_subsets(
    core: Core, points: list[_Point], risk: float, seed: Seed, runner: Runner
) -> None:
    """Count the labelings of random sets, smallest first, and then try the smaller sizes again.

    Each set starts with shattered rows. A count on all the rows is also an upper limit.
    """
    rng, first = seed.generator(), core.widest_shattered(seed.child(0), runner.share(0.2))
    others = np.setdiff1d(np.arange(core.n), first)
    _offer_shattered(points, first)
    attempts = points + [point for point in points if point.size < core.n] * (_TRIES - 1)
    level, estimated = 1 - risk / len(attempts), set()
    with runner.track("Counting labelings", len(attempts)) as advance:
        for turn, point in enumerate(attempts):
            advance(1)
            rows = np.concatenate([first, rng.permutation(others)])[: point.size]
            if point.low >= point.high or point.size in estimated or runner.deadline.passed:
                continue
            quiet = runner.quiet().share(0.3 if point is points[-1] else 0.3 / len(points))
            with runner.until_deadline():
                estimated.add(point.size)
                part = core if point.size == core.n else core.restricted(rows)
                point.offer(part.fewest_labelings(), rows)
                if (exact := part.quick_count(quiet, _ONE_COUNT)) is not None:
                    estimated.discard(point.size)
                count = (
                    exactly(exact)
                    if exact
                    else part.estimate(0.1, level, seed.child(turn + 1), quiet)
                )
                if count.kind != "heuristic":
                    point.offer(min(count.low, point.high), rows, count)
                    if point.size == core.n:
                        point.limit(count.high, count)


def _offer_shattered(points: list[_Point], shattered: np.ndarray) -> None:
    for point in points:
        point.offer(2 ** len(shattered[: point.size]), shattered[: point.size])
