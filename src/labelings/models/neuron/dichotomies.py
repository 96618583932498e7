"""The share of all dichotomies of rows or groups, or of the balanced ones, that a neuron gives."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, can_give
from labelings.checks import amount, proportion, true_or_false
from labelings.intervals import built_from, chance, exactly, product, under_uniform
from labelings.models.chambers import ChamberCore
from labelings.models.drawing import stream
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
    group_of = np.arange(core.n) if groups is None else numbered_groups(groups, core.n)
    tests = _Tests(core, group_of, true_or_false("balanced", balanced))
    if len(core.shattered_rows()) == core.n:
        return exactly(Fraction(1))
    if tests.groups < core.n:
        count, hits = None, tests.count(size, runner)
    else:
        count = core.quick_count(runner)
        hits = _listed_balanced(core, count, runner) if balanced else count
    if hits is not None:
        return exactly(Fraction(hits, tests.dichotomies))
    if tests.groups < core.n or _are_common(tests, count, size, seed.child(2), runner):
        return _share(chance(tests.among_random(size, seed.child(1), runner), size, confidence))

    # They are too rare to meet by chance, so start from the count of the labelings.
    level = (1 + confidence) / 2 if balanced and count is None else confidence
    rtol = min(2 / math.sqrt(size), 0.5)
    counted = exactly(count) if count else core.estimate(rtol, level, seed.child(0), runner)
    factors = [counted, exactly(Fraction(1, tests.dichotomies))]
    if balanced:
        hits = 0
        for draws in stream(core, size, "auto", seed.child(1), runner):
            hits += _balanced(draws.packed, core.n)
        factors.append(under_uniform(chance(hits, size, level), draws.guarantee, (0, 1)))
    return _share(*factors)


def _listed_balanced(core: ChamberCore, count: int | None, runner: Runner) -> int | None:
    if count is None or count > _QUICK_LIST:
        return None
    return sum(_balanced(draws.packed, core.n) for draws in core.listing(math.inf, runner))


def _are_common(tests: "_Tests", count: int | None, size: int, seed: Seed, runner: Runner) -> bool:
    """Whether to test random dichotomies. With a seed of its own, the choice biases nothing."""
    core = tests.core
    if count is None and core.fixed_rows.any():  # with signs, even a rough count is slow
        return tests.among_random(min(size, _PILOT_TESTS), seed, runner) > 0
    if not tests.balanced:
        return False
    return (count or core.estimate(0.5, 0.9, seed, runner).value) > 2**core.n // 5


def _share(*factors: Interval) -> Interval:
    """Their product, which is known to be at most 1."""
    value, low, high = (min(x, Fraction(1)) for x in product(*factors))
    return built_from(*factors, value=value, low=low, high=high)


def _balanced(packed: np.ndarray, n: int) -> int:
    return int(np.count_nonzero(np.bitwise_count(packed).sum(axis=1) == n // 2))


@dataclass(frozen=True, eq=False)
class _Tests:
    """Dichotomies of groups of rows, tested by linear programs."""

    core: ChamberCore
    group_of: np.ndarray
    balanced: bool

    @property
    def groups(self) -> int:
        return int(self.group_of.max()) + 1

    @property
    def dichotomies(self) -> int:
        return math.comb(self.groups, self.groups // 2) if self.balanced else 2**self.groups

    def count(self, size: int, runner: Runner) -> int | None:
        """The separable ones, if that is quick or takes no longer than `size` random ones.

        Groups get their signs in turn, and a start that is not separable is not pursued.
        """
        programs, groups = Feasibility(self.core.geometry), self.groups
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
        (size, seed), k = task, self.groups
        programs, rng, hits = Feasibility(self.core.geometry), seed.generator(), 0
        for _ in range(size):
            ones = rng.permutation(k) < k // 2 if self.balanced else rng.random(k) < 0.5
            hits += self._is_separable(programs, np.where(ones, 1, -1))
        return hits

    def _is_separable(self, programs: Feasibility, group_signs: np.ndarray) -> bool:
        """A group of sign 0 is free."""
        wanted = self.core.on_geometry_rows(group_signs[self.group_of]) + self.core.fixed_rows
        return can_give(programs, wanted)
