"""A class's mixing complexity, and what Moshkovitz and Tishby's results draw from it."""

import math
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.capacity.blocks.search import BlockSearch
from labelings.checks import amount, proportion
from labelings.errors import InputError
from labelings.families.finite import random_class
from labelings.intervals import exactly, joint_promise, rounded_down, rounded_up
from labelings.models.finite import baseline_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Displayed, Interval, show_limits, show_number


@dataclass(frozen=True, kw_only=True)
class MemoryExponents(Displayed):
    """The exponents in Moshkovitz and Tishby's bound on a learner's memory (their Theorem 8).

    The theorem is asymptotic, so they decide nothing about one class.

    Attributes:
        a_low: The lower limit on `a`, where `d² = |X| |H|ᵃ` and `a` is cut off at 0.
        a_high: The upper limit.
        states_exponent: `1.25 − 3 a_high`. Along a family with this `a`, a learner with `|H|` to
            any smaller power of memory states needs a number of examples polynomial in `|H|`.
        informative: Whether that exponent exceeds 1, which it does when `a_high < 1/12`.
        kind: Always `"asymptotic"`.
    """

    a_low: float
    a_high: float
    states_exponent: float
    informative: bool
    kind: str = "asymptotic"

    def __str__(self) -> str:
        a = " to ".join(show_limits(self.a_low, self.a_high))
        a = show_number(self.a_low) if self.a_low == self.a_high else a
        exponent = show_number(self.states_exponent, rounding=ROUND_FLOOR)
        reach = (
            f"it concerns learners with fewer than |H|^{exponent} memory states"
            if self.informative
            else "it says nothing unless a < 1/12"
        )
        return f"a = {a}; {reach} (asymptotic, with unknown constants)"


@dataclass(frozen=True, kw_only=True, eq=False)
class MixingComplexity(Interval):
    """`MC = √(|H||X|) / d`, with limits. `value` is what the most uneven block found gives.

    The numbered results below are Moshkovitz and Tishby's.

    Attributes:
        d_low: The lower limit on `d`. From draws it needs `|H|`, and is None without it. It is
            also None if the draws' law is not the class's, or `|H|` exceeds 2²⁰⁰⁰.
        d_high: The upper limit on `d`, likewise.
        d_squared: The square of `d_low` as an exact fraction; None from draws.
        hypotheses: The rows of a block that attains `d_low`; empty from draws.
        examples: Its columns.
        baseline: The share of edges that a block is expected to hold.
        n_hypotheses: `|H|`; from draws, an estimate or None.
        n_examples: `|X|`.
        draws: The number of draws behind the interval, or None.
    """

    d_low: float | None
    d_high: float | None
    d_squared: Fraction | None
    hypotheses: np.ndarray
    examples: np.ndarray
    baseline: float
    n_hypotheses: int | None
    n_examples: int
    draws: int | None = None
    _count_limits: tuple[int, int] | None = field(default=None, repr=False)

    @property
    def exact(self) -> bool:
        return self.kind == "exact"

    def yardstick(
        self,
        *,
        time_limit: float | None = 30,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Interval:
        """The mixing complexity of one random class with the same shape and baseline.

        From draws there are too many hypotheses to make one, and the result is its limit `√(8|X|)`.
        """
        runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
        if self.draws is not None or self.n_hypotheses is None:
            limit = math.sqrt(8 * self.n_examples)
            note = "The limit for a random class of ever more hypotheses. No class exceeds it."
            return exactly(limit, note)
        if self.baseline in (0, 1):
            return self
        shape, rng = (self.n_hypotheses, self.n_examples), seed.child(0).generator()
        table = random_class(*shape, density=self.baseline, rng=rng).matrix
        baseline = baseline_of(table, "half" if self.baseline == 0.5 else "density")
        with runner.track("Measuring a random class"):
            return runner.marked(mixing_of_table(table, baseline, seed.child(1), runner))

    def exceptional_bound(self, size: int, *, epsilon: float = 0.25) -> float:
        """Claim 10's `2d² / (size · ε²)`: the most exceptional vertices for a set of `size`."""
        size, epsilon = amount("size", size, least=1), proportion("epsilon", epsilon)
        return rounded_up(2 * (rounded_up(self._d_limits()[1]) / epsilon) ** 2 / size)

    def perturbation_bound(self, entries: int) -> Interval:
        """Claim 12's limits on `d` after any `entries` entries of the table change."""
        shift = math.sqrt(amount("entries", entries))
        low, high = self._d_limits()
        return Interval(
            value=low,
            low=max(rounded_down(low) - rounded_up(shift), 0.0),
            high=rounded_up(high + shift),
            **joint_promise(self),
            note=f"Limits on d after changes to {entries:,} entries.",
        )

    def vc_bound(self) -> int:
        """Corollary 11's lower bound on the VC dimension: `⌊min(log₈ MC² − 3, log₄ |H|)⌋`, or 0."""
        count = self._count_at_half("vc_bound")[0]
        square = Fraction(self.low) ** 2
        if self.exact and self.d_squared:
            square = count * self.n_examples / self.d_squared
        bound = 0
        while 8 ** (bound + 4) <= square and 4 ** (bound + 1) <= count:
            bound += 1
        return bound

    def memory_exponents(self) -> MemoryExponents:
        """Theorem 8's exponents, from `a = max(0, 1 − 2 ln MC / ln |H|)`."""
        fewest, most = self._count_at_half("memory_exponents")
        if fewest < 2:
            raise InputError("memory_exponents needs at least two hypotheses.")
        a_low = max(0.0, 1 - 2 * math.log(self.high) / math.log(fewest))
        a_high = max(0.0, 1 - 2 * math.log(self.low) / math.log(most))
        return MemoryExponents(
            a_low=a_low,
            a_high=a_high,
            states_exponent=1.25 - 3 * a_high,
            informative=a_high < 1 / 12,
        )

    def _d_limits(self) -> tuple[float, float]:
        if self.d_low is None or self.d_high is None:
            raise InputError("This needs d, which these draws do not give. See the result's note.")
        return self.d_low, self.d_high

    def _count_at_half(self, method: str) -> tuple[int, int]:
        if self.baseline != 0.5:
            raise InputError(f"{method} needs baseline='half'.")
        if self._count_limits is None:
            raise InputError(f"{method} needs uniform draws and the number of hypotheses.")
        return self._count_limits


def mixing_of_table(
    table: np.ndarray, baseline: Fraction, seed: Seed, runner: Runner
) -> MixingComplexity:
    found = BlockSearch(table, baseline).narrow(seed, runner, anneal=True)
    d_low, d_high = math.sqrt(found.low), math.sqrt(found.high)
    low, high = (math.sqrt(table.size / x) if x else math.inf for x in (found.high, found.low))
    value, exact = high, found.low == found.high
    if not exact:
        low, high, d_high = rounded_down(low), rounded_up(high), rounded_up(d_high)
    return MixingComplexity(
        value=value,
        low=low,
        high=high,
        kind="exact" if exact else "certified",
        note=f"From the most uneven block found, and a limit on all others by {found.proof}.",
        d_low=d_low,
        d_high=d_high,
        d_squared=found.low,
        hypotheses=found.rows,
        examples=found.columns,
        baseline=float(baseline),
        n_hypotheses=len(table),
        n_examples=table.shape[1],
        _count_limits=(len(table), len(table)),
    )


def widest_limits(n: int, baseline: str) -> MixingComplexity:
    """What holds for every class on `n` examples.

    No entry is further from the baseline than ½, or for a density 1. At ½, the commoner label of
    one example gives `d² ≥ |H| / 8`.
    """
    low, high = (2.0, rounded_up(math.sqrt(8 * n))) if baseline == "half" else (1.0, math.inf)
    return MixingComplexity(
        value=math.sqrt(low * high) if high < math.inf else low,
        low=low,
        high=high,
        kind="certified",
        note="No draws fitted in the time limit, so these are the limits for any class.",
        d_low=None,
        d_high=None,
        d_squared=None,
        hypotheses=np.empty(0, np.int64),
        examples=np.empty(0, np.int64),
        baseline=0.5 if baseline == "half" else math.nan,
        n_hypotheses=None,
        n_examples=n,
        draws=0,
    )
