"""The shell decomposition: a class's hypotheses, grouped by their errors on a target."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.bool_tables import row_slices
from labelings.capacity.access import draws_in_time, listed
from labelings.checks import amount, binary_labels, proportion
from labelings.errors import InputError
from labelings.intervals import chance, exactly, joint_promise, under_uniform
from labelings.models.model import core_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Bounds, Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Shells(Interval):
    """`value[e]` is the share of hypotheses with `e` errors, between `low[e]` and `high[e]`.

    Attributes:
        counts: The hypotheses with each number of errors. From draws these are `sizes.value`, or
            None if the model's count has bounds but no estimate.
        sizes: The same with limits. Both are None if the draws are far from uniform, or if the
            time limit leaves no count.
        tallies: The draws with each number of errors, or None if the class was listed.
    """

    counts: Any
    sizes: Interval | None = None
    tallies: np.ndarray | None = None

    def sufficient_examples(self, *, epsilon: float = 0.25, delta: float = 0.25) -> int:
        """A number of uniform examples that rules out every hypothesis with error over `epsilon`.

        One with `e` errors survives `m` examples with chance `(1 − e/n)ᵐ`. The result is the least
        `m` for which these chances add up to `delta` at most.
        """
        epsilon, delta = proportion("epsilon", epsilon), proportion("delta", delta)
        if self.kind != "exact":
            raise InputError("This needs every shell's size, and draws miss the small shells.")
        rates = np.arange(len(self.counts)) / (len(self.counts) - 1)
        bad = (rates > epsilon) & (self.counts > 0)
        if not bad.any():
            return 0
        bad &= rates < 1  # a hypothesis that is always wrong falls to the first example
        sizes, slopes = np.log(self.counts[bad]), np.log1p(-rates[bad])
        enough = math.ceil(math.log(self.counts.sum() / delta) / epsilon)

        def suffices(m: int) -> bool:
            return not bad.any() or np.logaddexp.reduce(sizes + m * slopes) <= math.log(delta)

        return bisect_left(range(enough), True, lo=1, key=suffices)

    def __str__(self) -> str:
        if self.tallies is not None and not self.tallies.any():
            return self.note
        errors = "Errors" if self.tallies is None else "Among the draws, errors"
        filled, largest = np.flatnonzero(self.value), int(self.value.argmax())
        return (
            f"{errors} run from {filled[0]:,} to {filled[-1]:,}. The largest shell, at "
            f"{largest:,}, holds {self.value[largest]:.1%} ({self._promise}). {self.note}"
        )


def shell_decomposition(
    model: Any,
    y: Any,
    *,
    positive: Any = None,
    size: int = 10_000,
    confidence: float = 0.95,
    time_limit: float | None = 30,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Shells:
    """The share of a class's hypotheses with each number of errors on the target `y`.

    It is exact for a class that can be listed. Otherwise it comes from up to `size` draws, with a
    Clopper-Pearson interval for each shell on its own.

    Example:
        >>> lb.shell_decomposition(lb.families.thresholds(3), [1, 0, 0]).counts.tolist()
        [1, 2, 1, 0]
    """
    core = core_of(model)
    target = binary_labels(y, core.n, positive)
    size, confidence = amount("size", size, least=1), proportion("confidence", confidence)
    runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
    with runner.track("Measuring the shells"):
        if (table := listed(core, runner)) is not None:
            counts: Any = _shell_sizes(np.packbits(table, axis=1), target)
            shares = exactly(counts / counts.sum(), f"Over all {len(table):,} hypotheses.")
            return Shells(**vars(shares), counts=counts, sizes=exactly(counts))
        if (draws := draws_in_time(core, size, "auto", seed.child(0), runner.share(0.4))) is None:
            return runner.marked(_unknown_shells(core.n))
        tallies, law = _shell_sizes(draws.packed, target), draws.guarantee
        independent = law.steps is None and not runner.timed_out

        def shares_at(level: float) -> Interval:
            shares = chance(tallies, len(draws), level, independent=independent)
            return under_uniform(shares, law, (0, 1))

        sizes, level = None, (1 + confidence) / 2
        if law.kind not in ("floor", "biased"):
            with runner.until_deadline():
                count = core.count_or_estimate(0.1, level, seed.child(1), runner.share(0.3))
                sizes = _times(shares_at(confidence if count.confidence is None else level), count)
        note = f"From {len(draws):,} draws by method {law.method!r}. {law}"
        shares = replace(shares_at(confidence), note=note, timed_out=runner.timed_out)
        counts = None if sizes is None or isinstance(sizes, Bounds) else sizes.value
        return Shells(**vars(shares), counts=counts, sizes=sizes, tallies=tallies)


def _unknown_shells(n: int) -> Shells:
    return Shells(
        value=np.full(n + 1, 1 / (n + 1)),
        low=np.zeros(n + 1),
        high=np.ones(n + 1),
        kind="certified",
        note="No draws fitted in the time limit, so each share is only known to be from 0 to 1.",
        counts=None,
        tallies=np.zeros(n + 1, np.int64),
    )


def _times(shares: Interval, count: Interval) -> Interval:
    """Whole numbers of hypotheses, rounded outward."""
    ends: dict[str, Any] = {}
    for name, rounded in (("value", round), ("low", math.floor), ("high", math.ceil)):
        whole = getattr(count, name)
        sizes = [rounded(Fraction(share) * whole) for share in getattr(shares, name)]
        ends[name] = np.array(sizes, np.int64 if count.high < 2**62 else object)
    result = Bounds if isinstance(count, Bounds) else Interval
    return result(**ends, **joint_promise(shares, count))


def _shell_sizes(packed: np.ndarray, target: np.ndarray) -> np.ndarray:
    bits = np.packbits(target)
    errors = [np.bitwise_count(packed[rows] ^ bits).sum(axis=1) for rows in row_slices(packed)]
    return np.bincount(np.concatenate(errors).astype(np.int64), minlength=len(target) + 1)
