"""The growth curve: the most labelings that a class gives any `k` of its examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from labelings.capacity.access import (
    check_class,
    first_neuron,
    listed,
    most_labelings,
)
from labelings.capacity.networks import shattered_set, some_labelings
from labelings.capacity.traces import RichestSet, essential, refined, splitting_columns
from labelings.capacity.vc import largest_shattered
from labelings.checks import proportion, whole_number
from labelings.combinatorics import binomial_sum
from labelings.errors import InputError, TooLarge
from labelings.models.neuron import Neuron
from labelings.parallel import Rng, Runner, Seed
from labelings.parallel.deadline import Deadline
from labelings.results import Interval, show_number

_ALL_SIZES_UP_TO = 16
_LONGEST_STACK = 2**25
_TRIES = 3
_WORK_PER_COUNT = 5e7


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
            " to ".join(show_number(x, digits=9) for x in sorted({low, high}))
            for low, high in zip(self.low, self.high, strict=True)
        )
        points = "; ".join(f"{k:,}: {span}" for k, span in zip(self.sizes, spans, strict=True))
        level = "" if self.confidence is None else f", {100 * self.confidence:g}% confidence"
        return f"{points} ({self.kind}{level})"


@dataclass
class _Point:
    """What is known at one size. `examples` may fall short of the size; any others complete it."""

    size: int
    high: int
    low: int = 1
    examples: Any = ()
    estimated: bool = False

    def offer(self, count: int, examples: Any, *, estimated: bool = False) -> None:
        if count > self.low:
            self.low, self.examples, self.estimated = min(count, self.high), examples, estimated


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
        model: A `FiniteClass`, a `Neuron` or a `Network`.
        sizes: By default, every size up to 16 examples, and else 16 or so on a geometric scale.
        time_limit: Seconds for the search. What it leaves open gets limits.
        confidence: The joint level, where a neuron's labelings must be estimated.
        rng: The seed of the sets tried for a class too large to list.
        workers: Threads for listing, counting or drawing labelings.
    """
    check_class(model)
    risk = 1 - proportion("confidence", confidence)
    deadline, seed = Deadline.after(time_limit), Seed.of(rng)
    runner, n = Runner(workers, executor, progress), model.n_examples
    sizes = _checked_sizes(sizes, n)
    points = list(map(_Point, sizes, most_labelings(model, sizes)))
    if table := listed(model, deadline.share(0.3), runner):
        _search_table(table.matrix, points, deadline, runner)
    elif isinstance(model, Neuron):
        _count_subsets(model, points, risk, seed, deadline, runner, whole=True)
    else:
        _search_network(model, points, seed.child(0), deadline.share(0.5), runner)
        # The network can copy a neuron, so the neuron's counts are lower bounds too.
        _count_subsets(first_neuron(model), points, risk, seed, deadline, runner, whole=False)
    _share_limits(points)
    estimated = any(point.estimated for point in points)
    exact = all(point.low == point.high for point in points)
    return GrowthCurve(
        value=[point.low for point in points],
        low=[point.low for point in points],
        high=[point.high for point in points],
        kind="statistical" if estimated else "exact" if exact else "certified",
        confidence=confidence if estimated else None,
        sizes=[point.size for point in points],
        examples=[np.sort(_completed(point.examples, point.size, n)) for point in points],
    )


def _checked_sizes(sizes: Any, n: int) -> list[int]:
    if sizes is None:
        spread = np.geomspace(1, n, _ALL_SIZES_UP_TO).round().astype(int).tolist()
        return sorted(set(range(1, n + 1) if n <= _ALL_SIZES_UP_TO else spread))
    if not np.iterable(sizes):
        raise InputError(f"sizes must be a list of whole numbers, not {sizes!r}.")
    chosen = sorted({whole_number("Each size", size, least=1) for size in sizes})
    if not chosen or chosen[-1] > n:
        raise InputError(f"sizes must hold one or more numbers from 1 to {n}, not {chosen}.")
    return chosen


def _completed(examples: Any, size: int, n: int) -> np.ndarray:
    given = np.asarray(examples, np.int64)
    return np.concatenate([given, np.setdiff1d(np.arange(n), given)[: size - len(given)]])


def _share_limits(points: list[_Point]) -> None:
    """The curve never falls, and at most doubles with each example."""
    for small, large in pairwise(points):
        large.offer(small.low, small.examples, estimated=small.estimated)
        large.high = min(large.high, small.high << (large.size - small.size))
    for large, small in pairwise(reversed(points)):
        small.high = min(small.high, large.high)


def _search_table(
    table: np.ndarray, points: list[_Point], deadline: Deadline, runner: Runner
) -> None:
    matrix, columns = essential(table)
    shattered, dimension = largest_shattered(table, deadline.share(0.25), runner)
    for point in points:
        point.high = min(point.high, len(matrix), binomial_sum(point.size, dimension))
    _offer_shattered(points, shattered)
    _follow_greedily(matrix, columns, points, deadline.share(0.4))
    searches: dict[int, RichestSet] = {}
    with runner.track("Searching for rich sets", None) as advance:
        while not deadline.passed:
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
                    searches[point.size] = RichestSet(matrix, point.size, point.low, point.high)
                search = searches[point.size]
                search.advance()
                if search.columns is not None:
                    point.offer(search.patterns, columns[search.columns])
                if search.finished:
                    point.high = point.low
                    del searches[point.size]
            advance(1)


def _follow_greedily(
    matrix: np.ndarray, columns: np.ndarray, points: list[_Point], deadline: Deadline
) -> None:
    """Offer the starts of two orders of the columns: as they stand, and then a greedy one."""
    by_size = {point.size: point for point in points}
    in_time = takewhile(lambda _: not deadline.passed, splitting_columns(matrix))
    for order in (range(len(columns)), in_time):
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
    model: Neuron,
    points: list[_Point],
    risk: float,
    seed: Seed,
    deadline: Deadline,
    runner: Runner,
    *,
    whole: bool,
) -> None:
    """Count a neuron's labelings on all its rows, then on random sets, smallest first.

    Each set starts with independent rows. One in general position meets Cover's bound. If the
    neuron is the `whole` class, its count on all the rows is also an upper limit.
    """
    rng, basis = seed.generator(), model._independent_rows()
    others = np.setdiff1d(np.arange(model.n_examples), basis)
    options = runner.quiet().options
    _offer_shattered(points, basis)
    attempts = [points[-1], *[point for point in points if point.size < model.n_examples] * _TRIES]
    with runner.track("Counting labelings", len(attempts)) as advance:
        for point in attempts:
            advance(1)
            if point.low == point.high or point.estimated or deadline.passed:
                continue
            rows = np.concatenate([basis, rng.permutation(others)])[: point.size]
            neuron = model._restrict(rows)
            try:
                low = high = neuron.count(max_work=_WORK_PER_COUNT, **options)
            except TooLarge:
                confidence = 1 - risk / len(attempts)
                count = neuron.estimate_count(rtol=0.1, confidence=confidence, rng=rng, **options)
                if count.kind == "heuristic":
                    continue
                low, high = count.low, count.high
            point.offer(low, rows, estimated=low < high)
            if whole and point.size == model.n_examples:
                point.high, point.estimated = min(point.high, high), low < high


def _search_network(
    network: Any, points: list[_Point], seed: Seed, deadline: Deadline, runner: Runner
) -> None:
    """Bound the curve from below by a shattered set, and by the patterns of some draws."""
    _offer_shattered(points, shattered_set(network, seed.child(0), deadline.share(0.3), runner))
    labels = some_labelings(network, seed.child(1), deadline, runner)
    _follow_greedily(*essential(labels), points, deadline)


def _offer_shattered(points: list[_Point], shattered: np.ndarray) -> None:
    for point in points:
        point.offer(2 ** len(shattered[: point.size]), shattered[: point.size])
