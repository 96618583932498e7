"""The share of all dichotomies of rows or groups, or of the balanced ones, that a neuron gives."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, can_give
from labelings.checks import amount, proportion, true_or_false
from labelings.intervals import built_from, chance, exactly, under_uniform
from labelings.models.chambers import ChamberCore
from labelings.models.inputs import numbered_groups
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import Interval
from labelings.work import QUICK, Work

_QUICK_LIST, _PILOT_TESTS = 2e6, 1000
_CALL: Work = 4e-5


def separable_share(
    core: ChamberCore,
    groups: Any,
    balanced: bool,
    size: int,
    confidence: float,
    seed: Seed,
    runner: Runner,
) -> Interval:
    size, confidence = amount("size", size, least=1), proportion("confidence", confidence)
    balanced, n = true_or_false("balanced", balanced), core.n
    group_of = np.arange(n) if groups is None else numbered_groups(groups, n)
    items = int(group_of.max()) + 1
    dichotomies = math.comb(items, items // 2) if balanced else 2**items
    if len(core.shattered_rows()) == n:
        return exactly(Fraction(1))
    if items < n:
        tests = _Tests(core, group_of, balanced)
        if (hits := tests.count(size, runner)) is not None:
            return exactly(Fraction(hits, dichotomies))
        return _product(chance(tests.among_random(size, seed.child(1), runner), size, confidence))
    count = core.quick_count(runner)
    if count is not None and not balanced:
        return exactly(Fraction(count, dichotomies))
    if count is not None and count <= _QUICK_LIST:
        hits = sum(_balanced(draws.packed, n) for draws in core.listing(math.inf, runner))
        return exactly(Fraction(hits, dichotomies))
    # A pilot of its own picks the route, so that the choice cannot bias the interval.
    tests, pilot = _Tests(core, np.arange(n), balanced), seed.child(2)
    if count is None and core.fixed_rows.any():  # with signs, even a rough count is slow
        are_common = tests.among_random(min(size, _PILOT_TESTS), pilot, runner) > 0
    else:
        are_common = (
            balanced and (count or core.estimate(0.5, 0.9, pilot, runner).value) > 2**n // 5
        )
    if are_common:
        return _product(chance(tests.among_random(size, seed.child(1), runner), size, confidence))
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


@dataclass(frozen=True, eq=False)
class _Tests:
    """Dichotomies of groups of rows, tested by linear programs."""

    core: ChamberCore
    group_of: np.ndarray
    balanced: bool

    def count(self, size: int, runner: Runner) -> int | None:
        """The separable ones, if that is quick or takes no longer than `size` random ones.

        Groups get their signs in turn, and a start that is not separable is not pursued.
        """
        programs, groups = Feasibility(self.core.geometry), int(self.group_of.max()) + 1
        most = {1: groups // 2, -1: groups - groups // 2}
        is_mirrored = self.core.is_mirrored and not (self.balanced and groups % 2)
        allowed = max(2 * size, int(QUICK / (programs.work + _CALL)))
        waiting: list[tuple[int, ...]] = [(1,)] if is_mirrored else [(1,), (-1,)]
        hits = 0
        with runner.track("Testing dichotomies") as advance:
            while waiting:
                start = waiting.pop()
                if self.balanced and start.count(start[-1]) > most[start[-1]]:
                    continue
                if (allowed := allowed - 1) < 0:
                    return None
                advance(1)
                if self._is_separable(programs, np.pad(start, (0, groups - len(start)))):
                    hits += len(start) == groups
                    waiting += [(*start, sign) for sign in (1, -1) if len(start) < groups]
        return 2 * hits if is_mirrored else hits

    def among_random(self, size: int, seed: Seed, runner: Runner) -> int:
        hits, chunk = 0, 16
        with runner.track("Testing dichotomies", size) as advance:
            for found in runner.map(_Tests._test_chunk, self, seeded_chunks(size, chunk, seed)):
                hits += found
                advance(chunk)
        return hits

    def _test_chunk(self, task: tuple[int, Seed]) -> int:
        programs, rng = Feasibility(self.core.geometry), task[1].generator()
        hits, groups = 0, int(self.group_of.max()) + 1
        for _ in range(task[0]):
            ones = (
                rng.permutation(groups) < groups // 2 if self.balanced else rng.random(groups) < 0.5
            )
            hits += self._is_separable(programs, np.where(ones, 1, -1))
        return hits

    def _is_separable(self, programs: Feasibility, group_signs: np.ndarray) -> bool:
        """A group of sign 0 is free."""
        wanted = self.core.on_geometry_rows(group_signs[self.group_of]) + self.core.fixed_rows
        return can_give(programs, wanted)
