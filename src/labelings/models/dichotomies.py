"""The share of all dichotomies, or of the balanced ones, that a neuron can give."""

import math
from fractions import Fraction

import numpy as np

from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.feasibility import Feasibility, find_conflict
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.arrangement.samplers.table import choose_method, draw_chambers
from labelings.checks import proportion, whole_number
from labelings.errors import TooLarge
from labelings.models.means import binomial_interval
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Interval

_QUICK_COUNT, _QUICK_LIST = 2e8, 2e6
_COMMON = 0.2


def separable_share(
    geometry: Geometry, balanced: bool, size: int, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    size, confidence = whole_number("size", size, least=1), proportion("confidence", confidence)
    warn_of_near_ties(geometry)
    n = geometry.n_given
    dichotomies = math.comb(n, n // 2) if balanced else 2**n
    if geometry.rank == n:
        return _exact(Fraction(1))
    try:
        count = count_chambers(geometry, _QUICK_COUNT, runner)
    except TooLarge:
        count = None
    if count is not None and not balanced:
        return _exact(Fraction(count, dichotomies))
    if count is not None and count <= _QUICK_LIST:
        hits = sum(_balanced(chambers.packed, n) for chambers in list_chambers(geometry, runner))
        return _exact(Fraction(hits, dichotomies))

    # A product of two intervals holds if each misses half as often.
    level = (1 + confidence) / 2 if balanced else confidence
    rtol = min(2 / math.sqrt(size), 0.5)
    counted: Interval = estimate_chambers(geometry, rtol, level, seed.child(0), runner)
    if balanced and Fraction(counted.value, 2**n) > _COMMON:
        # Then testing random dichotomies is cheap in draws, and gives the narrower interval.
        hits = _separable_among_random(geometry, size, seed.child(1), runner)
        limits = [Fraction(hits, size), *map(_fraction, binomial_interval(hits, size, confidence))]
        return _interval(limits, "statistical", confidence)
    limits = [Fraction(x, dichotomies) for x in (counted.value, counted.low, counted.high)]
    kind = "heuristic" if counted.kind == "heuristic" else "statistical"
    if balanced:
        method = choose_method(geometry, size)
        draws = draw_chambers(geometry, method, size, None, seed.child(1), runner)
        with runner.track("Drawing", size) as advance:
            hits = 0
            for chambers, _ in draws:
                hits += _balanced(chambers.packed, n)
                advance(len(chambers))
        shares = [Fraction(hits, size), *map(_fraction, binomial_interval(hits, size, level))]
        limits = [a * b for a, b in zip(limits, shares, strict=True)]
        kind = kind if method == "exact" else "heuristic"
    return _interval(limits, kind, confidence)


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


def _fraction(x: np.ndarray) -> Fraction:
    return Fraction(float(x))


def _exact(share: Fraction) -> Interval:
    return Interval(value=share, low=share, high=share, kind="exact")


def _interval(limits: list[Fraction], kind: str, confidence: float) -> Interval:
    value, low, high = (min(x, Fraction(1)) for x in limits)
    return Interval(value=value, low=low, high=high, kind=kind, confidence=confidence)  # type: ignore[arg-type]
