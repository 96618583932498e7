"""The VC dimension of a class on its examples, and the sample sizes that it implies."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from labelings.capacity.access import listed
from labelings.capacity.patterns import STEP_WORK, PatternSearch, halving_columns, reduced_table
from labelings.checks import proportion
from labelings.combinatorics import binomial_sum
from labelings.models.core import Core
from labelings.models.model import core_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Displayed, Interval


@dataclass(frozen=True, kw_only=True)
class SampleBounds(Displayed):
    """Examples needed to reach error `epsilon` with chance `1 − delta`, given a realizable target.

    Attributes:
        lower_rate: `(d + ln 1/δ) / ε` for VC dimension `d`, up to an unknown constant factor.
        upper_rate: `(d ln 1/ε + ln 1/δ) / ε`, likewise.
        sufficient: A number that is enough for any consistent learner, under any distribution on
            the examples: `⌈(ln |H| + ln 1/δ) / ε⌉`, with a proved limit on `|H|`.
    """

    epsilon: float
    delta: float
    lower_rate: float
    upper_rate: float
    sufficient: int

    def __str__(self) -> str:
        return (
            f"{self.sufficient:,} examples suffice for error {self.epsilon:g} with chance "
            f"{1 - self.delta:g}. Up to unknown constants, the VC dimension gives "
            f"{self.lower_rate:.4g} from below and {self.upper_rate:.4g} from above."
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class VCDimension(Interval):
    """The size of the largest shattered set of the class's examples.

    The limits are proved. For a class too large to list, `value` may be above `low`: it is then
    what the count forces with 95% confidence, by Sauer's lemma.

    Attributes:
        examples: A shattered set of size `low`.
        most_labelings: A proved limit on the number of labelings.
    """

    examples: np.ndarray
    most_labelings: int

    @property
    def exact(self) -> bool:
        return self.kind == "exact"

    def sample_bounds(self, *, epsilon: float = 0.25, delta: float = 0.25) -> SampleBounds:
        """The classical bounds on the sample complexity, and one with no hidden constant."""
        epsilon, delta = proportion("epsilon", epsilon), proportion("delta", delta)
        surprise = -math.log(delta)
        return SampleBounds(
            epsilon=epsilon,
            delta=delta,
            lower_rate=(self.low + surprise) / epsilon,
            upper_rate=(surprise - self.high * math.log(epsilon)) / epsilon,
            sufficient=math.ceil((math.log(self.most_labelings) + surprise) / epsilon),
        )


def vc_dimension(
    model: Any,
    *,
    time_limit: float | None = 30,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> VCDimension:
    """The VC dimension of a class on its own examples: exact, or proved limits.

    A neuron's is its rank, if it has no signs. A table is searched from a greedy set upward, and
    from `log₂ |H|` downward, until the two meet or the time is up.

    Args:
        model: Any model.
        time_limit: Seconds for the search.
        rng: The seed of the sets tried for a network too large to list.
        workers: Threads for listing or drawing a network's labelings.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> lb.vc_dimension(neuron).value
        3
    """
    core = core_of(model)
    runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
    with runner.track("Measuring the VC dimension"):
        examples, high = core.shattered_rows(), core.most_shattered()
        most, forced = core.most_labelings(core.n), 0
        note = "The model's form gives a set of this size that gets every labeling."
        if len(examples) < high and (table := listed(core, runner)) is not None:
            found, limit = largest_shattered(table, runner)
            examples, high = max(found, examples, key=len), min(high, limit)
            most = min(most, len(table))
            note = "By a search of all the labelings: greedy at first, then branch and bound."
        elif len(examples) < high:
            examples = core.widest_shattered(seed, runner.share(0.7))
            note = "From a set that gets every labeling, and a bound on the count of any set."
            if most > binomial_sum(core.n, len(examples)):
                forced = min(_forced_by_count(core, seed.child(1), runner.share(0.3)), high)
            if forced > len(examples):
                note += " With 95% confidence the count forces the value, by Sauer's lemma."
    return VCDimension(
        value=max(len(examples), forced),
        low=len(examples),
        high=high,
        kind="exact" if len(examples) == high else "certified",
        note=note,
        timed_out=runner.timed_out,
        examples=np.sort(examples).astype(np.int64),
        most_labelings=min(most, binomial_sum(core.n, high)),
    )


def _forced_by_count(core: Core, seed: Seed, runner: Runner) -> int:
    """The least dimension that allows so many labelings as the count's lower limit."""
    with runner.until_deadline():
        if (count := core.estimate(0.5, 0.95, seed, runner.quiet())).kind != "heuristic":
            sizes = range(min(core.n, count.low.bit_length()))
            return bisect_left(sizes, count.low, key=partial(binomial_sum, core.n))
    return 0


def largest_shattered(table: np.ndarray, runner: Runner) -> tuple[np.ndarray, int]:
    """The largest shattered set of columns found, and a limit on the size of any."""
    matrix, columns = reduced_table(table)
    best = np.fromiter(halving_columns(matrix), np.int64)
    high = min(len(matrix).bit_length() - 1, len(columns))
    searches: dict[int, PatternSearch] = {}
    with runner.track("Searching for shattered sets", None) as advance:
        while len(best) < high and runner.allows(2 * STEP_WORK):
            searches = {
                size: searches.get(size) or PatternSearch(matrix, size, 2**size - 1, 2**size)
                for size in (len(best) + 1, high)
            }
            for size, search in searches.items():
                search.advance()
                if search.columns is not None:
                    best = search.columns
                elif search.finished:
                    high = min(high, size - 1)
            advance(1)
    return columns[best], high
