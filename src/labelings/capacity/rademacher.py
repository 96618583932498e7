"""Empirical Rademacher complexity: how well a class fits random labels.

For ±1 hypotheses it is the mean, over uniform signs `σ`, of `max_h σ·h / n`. That equals
`1 − 2 · (mean of the fewest errors on σ) / n`.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from labelings.bool_tables import row_slices
from labelings.capacity.access import listed
from labelings.checks import amount, proportion
from labelings.intervals import exactly, rounded_up
from labelings.models.core import Core, Target
from labelings.models.model import core_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval, plural
from labelings.work import Work

_MOST_EXACT = 22
_TABLE_DRAWS = 4096
_FIT_DRAWS = 32
_STARTS = 10_000
_DRAWS_PER_CHUNK = 64


def rademacher_complexity(
    model: Any,
    *,
    size: int | None = None,
    confidence: float = 0.95,
    time_limit: float | None = 30,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Interval:
    """The mean, over random signs, of the best correlation of a ±1 hypothesis with them.

    It is exact for a class that can be listed on up to 22 examples. Otherwise the interval is
    valid at any size. A best fit that is not proved counts at its `lower_bound` toward the upper
    end, which widens it, up to Massart's bound `√(2 ln |H| / n)`. The `note` counts such fits.

    Args:
        model: Any model.
        size: Use this many sign vectors. By default, 4,096 for a table and 32 where each needs a
            search for the best fit.
        confidence: The level of the interval.
        time_limit: Seconds for all the fits. At least one sign vector is fitted.
        rng: A seed or a NumPy generator. It fixes the result unless the time limit cuts in.

    Example:
        >>> float(lb.rademacher_complexity(lb.families.thresholds(2)).value)
        0.75
    """
    core, confidence = core_of(model), proportion("confidence", confidence)
    size = None if size is None else amount("size", size, least=1)
    runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
    with runner.track("Measuring the Rademacher complexity"):
        table = listed(core, runner)
        if table is not None and size is None and core.n <= _MOST_EXACT:
            return exactly(1 - 2 * _total_distance(table) / (core.n * 2**core.n), "Over all signs.")
        size = size or (_FIT_DRAWS if table is None else _TABLE_DRAWS)
        return runner.marked(_from_random_signs(core, table, size, confidence, seed, runner))


def _from_random_signs(
    core: Core, table: np.ndarray | None, size: int, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    n, risk = core.n, 1 - confidence
    fitted = found = proved = unproved = 0
    with runner.track("Fitting random labels", size) as advance:
        for errors, lower_bounds in _fits(core, table, size, seed, runner):
            fitted, found = fitted + len(errors), found + int(errors.sum())
            proved += int(lower_bounds.sum())
            unproved += int((lower_bounds < errors).sum())
            advance(len(errors))
            if runner.deadline.passed:
                break
    # One sign moves a term by 2/n at most, so by McDiarmid's argument exp(λ·sum − kλ²/2n) is a
    # supermartingale. Ville's inequality, with λ tuned to `size`, holds wherever the clock stops.
    radius = math.sqrt(2 * math.log(2 / risk) / (n * size)) * (1 + size / fitted) / 2
    value, at_best = (1 - 2 * total / (n * fitted) for total in (found, proved))
    most = core.most_labelings(n) if table is None else min(core.most_labelings(n), len(table))
    massart = min(rounded_up(math.sqrt(2 * math.log(most) / n)), 1.0)
    radius = rounded_up(radius) + 2.0**-51  # for the rounding of the means and of the limits
    low, high = np.clip([value - radius, at_best + radius], 0, massart).tolist()
    note = f"From {plural(fitted, 'set')} of random labels."
    if unproved:
        note += f" For {unproved:,} the best fit is not proved, so the value may be too low."
    return Interval(
        value=min(max(value, low), high),
        low=low,
        high=high,
        kind="statistical",
        confidence=confidence,
        note=note,
    )


def _total_distance(matrix: np.ndarray) -> int:
    """The sum, over the corners of the cube, of the Hamming distance to the nearest row."""
    n = matrix.shape[1]
    distance = np.full(2**n, n, np.uint8)
    distance[matrix @ (1 << np.arange(n))] = 0
    # After each pass, a path to the nearest row may change one more coordinate.
    for _ in range(n):
        low, high = distance.reshape(2, -1)
        distance = np.stack([np.minimum(low, high + 1), np.minimum(high, low + 1)], axis=1)
    return int(distance.sum(dtype=np.int64))


def _fits(
    core: Core, table: np.ndarray | None, size: int, seed: Seed, runner: Runner
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of the errors found on random labels, and of their proved lower bounds."""
    if table is not None:
        starts = range(0, size, _DRAWS_PER_CHUNK)
        chunks = ((min(_DRAWS_PER_CHUNK, size - start), seed.child(start)) for start in starts)
        return runner.map(_scan_table, table, chunks)
    shared = core, 0.8 * runner.work / size, runner.serial()
    return runner.map(_fit_model, shared, map(seed.child, range(size)))


def _scan_table(matrix: np.ndarray, chunk: tuple[int, Seed]) -> tuple[np.ndarray, np.ndarray]:
    (size, seed), n = chunk, matrix.shape[1]
    signs = 2 * seed.generator().integers(2, size=(n, size), dtype=np.int8) - 1
    exact = signs.astype(np.float32 if n < 2**24 else np.float64)
    gains = np.max([(matrix[rows] @ exact).max(axis=0) for rows in row_slices(matrix)], axis=0)
    errors = (signs > 0).sum(axis=0) - gains.astype(np.int64)
    return errors, errors


def _fit_model(shared: tuple[Core, Work, Runner], seed: Seed) -> tuple[np.ndarray, np.ndarray]:
    core, work, runner = shared
    target = Target.unweighted(seed.generator().random(core.n) < 0.5)
    fit = core.best_fit(target, _STARTS, seed.child(0), runner.limited_to(work))
    return np.array([fit.errors]), np.array([fit.lower_bound])
