"""The shell decomposition: a class's hypotheses, grouped by their errors on a target."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelings.bool_tables import row_slices
from labelings.capacity.access import check_class, draws_in_time, listed
from labelings.checks import binary_labels, proportion, whole_number
from labelings.errors import InputError
from labelings.parallel import Rng, Runner, Seed
from labelings.parallel.deadline import Deadline
from labelings.results import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Shells(Interval):
    """`value[e]` is the share of hypotheses with `e` errors, between `low[e]` and `high[e]`.

    Attributes:
        counts: The hypotheses with each number of errors; from draws, the draws.
    """

    counts: np.ndarray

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
        filled, largest = np.flatnonzero(self.counts), int(self.counts.argmax())
        return (
            f"Errors run from {filled[0]:,} to {filled[-1]:,}. The largest shell, at {largest:,}, "
            f"holds {self.value[largest]:.1%} ({self.kind}). {self.note}"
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
    """
    from scipy.special import betaincinv

    check_class(model)
    target = binary_labels(y, model.n_examples, positive)
    size, risk = whole_number("size", size, least=1), 1 - proportion("confidence", confidence)
    deadline, seed = Deadline.after(time_limit), Seed.of(rng)
    runner = Runner(workers, executor, progress)
    if table := listed(model, deadline.share(0.3), runner):
        counts = _shell_sizes(table._packed, target)
        shares, note = counts / counts.sum(), f"Over all {table.n_hypotheses:,} hypotheses."
        return Shells(value=shares, low=shares, high=shares, kind="exact", note=note, counts=counts)
    draws = draws_in_time(model, size, "auto", seed, deadline, 0.9, runner)
    counts, size = _shell_sizes(draws.packed, target), len(draws)
    return Shells(
        value=counts / size,
        low=np.where(counts > 0, betaincinv(counts, size - counts + 1, risk / 2), 0),
        high=np.where(counts < size, betaincinv(counts + 1, size - counts, 1 - risk / 2), 1),
        kind="statistical" if draws.guarantee.steps is None else "heuristic",
        confidence=confidence,
        note=f"Under the law of {size:,} draws. {draws.guarantee}",
        counts=counts,
    )


def _shell_sizes(packed: np.ndarray, target: np.ndarray) -> np.ndarray:
    bits = np.packbits(target)
    errors = [np.bitwise_count(packed[rows] ^ bits).sum(axis=1) for rows in row_slices(packed)]
    return np.bincount(np.concatenate(errors).astype(np.int64), minlength=len(target) + 1)
