"""The share of all dichotomies, or of the balanced ones, that a neuron can give."""

import math
from fractions import Fraction

import numpy as np

from labelings.arrangement.feasibility import Feasibility, find_conflict
from labelings.arrangement.geometry import Geometry
from labelings.checks import proportion, true_or_false, whole_number
from labelings.intervals import built_from, chance, exactly, under_uniform
from labelings.models.chambers import ChamberCore
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Interval

_QUICK_LIST = 2e6


def separable_share(
    core: ChamberCore, balanced: bool, size: int, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    size, confidence = whole_number("size", size, least=1), proportion("confidence", confidence)
    balanced, n = true_or_false("balanced", balanced), core.n
    dichotomies = math.comb(n, n // 2) if balanced else 2**n
    if core.rank == n:
        return exactly(Fraction(1))
    count = core.quick_count(runner)
    if count is not None and not balanced:
        return exactly(Fraction(count, dichotomies))
    if count is not None and count <= _QUICK_LIST:
        hits = sum(_balanced(draws.packed, n) for draws in core.listing(None, runner))
        return exactly(Fraction(hits, dichotomies))
    # A pilot of its own picks the route, so that the choice cannot bias the interval.
    if balanced and (count or core.estimate(0.5, 0.9, seed.child(2), runner).value) > 2**n // 5:
        hits = _separable_among_random(core.geometry, size, seed.child(1), runner)
        return _product(chance(hits, size, confidence))
    level = (1 + confidence) / 2 if balanced and count is None else confidence
    rtol = min(2 / math.sqrt(size), 0.5)
    counted = exactly(count) if count else core.estimate(rtol, level, seed.child(0), runner)
    factors = [counted, exactly(Fraction(1, dichotomies))]
    if balanced:
        hits = 0
        for draws in core.stream(size, "auto", seed.child(1), runner):
            hits += _balanced(draws.packed, n)
        factors.append(under_uniform(chance(hits, size, level), draws.guarantee, (0, 1)))
    return _product(*factors)


def _product(*factors: Interval) -> Interval:
    """The product of positive factors, which is a share."""
    value, low, high = (
        min(math.prod(Fraction(getattr(factor, name)) for factor in factors), Fraction(1))
        for name in ("value", "low", "high")
    )
    return built_from(*factors, value=value, low=low, high=high)


def _balanced(packed: np.ndarray, n: int) -> int:
    return int(np.count_nonzero(np.bitwise_count(packed).sum(axis=1) == n // 2))


def _separable_among_random(geometry: Geometry, size: int, seed: Seed, runner: Runner) -> int:
    hits, chunk = 0, 16
    with runner.track("Testing dichotomies", size) as advance:
        for found in runner.map(_test_chunk, geometry, seeded_chunks(size, chunk, seed)):
            hits += found
            advance(chunk)
    return hits


def _test_chunk(geometry: Geometry, task: tuple[int, Seed]) -> int:
    programs, rng, n = Feasibility(geometry), task[1].generator(), geometry.n_given
    hits = 0
    for _ in range(task[0]):
        stop_if_asked()
        hits += find_conflict(programs, rng.permutation(n) < n // 2) is None
    return hits
