"""The labelings that agree with known labels: finding one, and listing or counting them all.

Batches are as the model's own samplers make them, with whatever gives their weights.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelings.arrangement.count.whitney import too_much_work
from labelings.bool_tables import nearest_row
from labelings.errors import InputError, TooLarge
from labelings.intervals import plain_number
from labelings.known.conditions import SEARCH_WORK, Conditions
from labelings.known.supersets import PATIENCE, Superset, WholeModel, WholeSuperset
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.known import Known
from labelings.sampling.sampler import Batch
from labelings.work import AFFORDABLE, HOPELESS, QUICK, SLICE, Work

EXACT_WORK: Work = AFFORDABLE / 4  # the chain is good, so it takes over early
_GRACE = 0.6  # seconds past a deadline, for a first labeling
_BLOCK_LABELS = 2**22


class NothingAgrees(InputError):
    """It is proved that no labeling agrees with the known labels."""


class ExactPlan(NamedTuple):
    """The quickest way to exact draws: by a list, or else by rejection."""

    superset: Superset
    lists: bool
    work: Work


class Agreeing:
    """Those labelings of a model that meet some conditions.

    This class goes through the model's whole list. Its subclasses search instead. What they keep
    rests on counted work and fixed seeds, so no answer depends on earlier calls.

    Attributes:
        which: Ends "the labelings that", in messages.
    """

    def __init__(
        self, model: WholeModel, conditions: Conditions, which: str = "agree with the known labels"
    ) -> None:
        self.model, self.conditions, self.which, self.n = model, conditions, which, model.n
        self._supersets: dict[Work, Superset] = {}
        self._member: Batch | None = None

    def labels(self, batch: Batch) -> np.ndarray:
        packed = self.model.own_labels(batch.packed)
        return np.unpackbits(packed, axis=1, count=self.n).view(bool)

    def agrees(self, batch: Batch) -> np.ndarray:
        return self.conditions.admits(self.model.own_labels(batch.packed))

    def in_blocks(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """The same draws, in batches whose labels are quick to unpack."""
        block = max(_BLOCK_LABELS // max(self.n, 1), 1)
        for batch in batches:
            for start in range(0, len(batch), block):
                stop_if_asked()
                yield batch.take(slice(start, start + block))

    # What a kind of model may do better.

    def new_superset(self, work: Work, runner: Runner) -> Superset:
        """As small a one as about so much work finds."""
        return WholeSuperset(self.model, self.conditions, work, runner)

    def search(
        self, known: Known, work: Work, runner: Runner, *, cheapest: bool = False
    ) -> tuple[Batch, int]:
        """Any labeling of the model with few errors on `known`, and a bound on the fewest.

        Unless the `cheapest` is wanted, it may stop once it knows if `known` admits a labeling.
        Callers keep the result, so a deadline may abandon the search, but not cut it short.
        """
        best = Cheapest(self, known.signed_costs)
        for batch in self.in_blocks(self.model.listed_batches(math.inf, runner)):
            best.offer(batch)
        return best.draw, best.cost

    def chain_for(self, known: Known) -> MarkovChain | None:
        """A Markov chain on the model's labelings that `known` admits.

        Its `start` raises `TooLarge` if it finds none of them. A state is that of its last
        draw, and serves the chain for any other `max_errors` that admits this draw.
        """
        return None

    def most_labelings(self, size: int) -> int:
        """Of any `size` rows, by the conditions."""
        return self.conditions.most_labelings(size)

    def narrower(
        self, proved: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval:
        """Limits on the count within the `proved` ones, for when there is no estimate."""
        return proved

    # Drawing.

    @property
    def has_other_methods(self) -> bool:
        """Whether there are draws to fall back on, where exact ones are out of reach."""
        return self.chain is not None

    @cached_property
    def chain(self) -> MarkovChain | None:
        """A chain follows one condition, whose costs must fit in a kernel's integers."""
        return self.chain_for(self.conditions.strictest.coarse)

    @property
    def filters_chain(self) -> bool:
        """Whether the chain may visit labelings that do not agree, which must be left out."""
        strictest = self.conditions.strictest
        return len(self.conditions.binding) > 1 or strictest.coarse is not strictest

    def superset(self, work: Work, runner: Runner) -> Superset:
        """The quick one, unless more work is allowed, is needed, and might find a smaller one."""
        quick = self._kept_superset(QUICK, runner)
        if work <= QUICK or quick.is_final or quick.list_work <= QUICK:
            return quick
        return self._kept_superset(work, runner)

    def _kept_superset(self, work: Work, runner: Runner) -> Superset:
        if work not in self._supersets:
            self._supersets[work] = self.new_superset(work, runner)
        return self._supersets[work]

    def exact_plan(self, size: int, runner: Runner) -> ExactPlan:
        """A smaller superset is sought only if the quick one makes the draws slow."""
        for work in (QUICK, EXACT_WORK):
            superset = self.superset(work, runner)
            plan = ExactPlan(superset, True, superset.list_work)
            if plan.work > SLICE:
                rejection = ExactPlan(superset, False, superset.rejection_work(size, runner))
                plan = min(plan, rejection, key=lambda each: each.work)
            if plan.work <= 2 * QUICK:
                break
        return plan

    # Listing and counting.

    def quick_list(self, runner: Runner) -> Iterator[Batch] | None:
        """All of them, if that is quick."""
        superset = self.superset(QUICK, runner)
        kept = superset.kept(runner) if superset.list_work <= QUICK else None
        return None if kept is None else self.in_blocks(iter(kept))

    def whole_list(self, limit: Work, runner: Runner, job: str) -> Iterator[Batch]:
        """All of them. If that would take over the `limit`, `TooLarge` names the `job`."""
        if (superset := self.superset(limit, runner)).list_work > limit:
            raise too_much_work(job, superset.list_work, limit)
        return self.quick_list(runner) or self.in_blocks(superset.listing(PATIENCE * limit, runner))

    def lazy_list(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        """All of them, for a reader who may stop early. The `limit` is on the first batch."""
        superset = self.superset(limit, runner)
        if superset.list_work > QUICK and limit < math.inf:
            if self.is_empty(runner):
                return iter([])
            if superset.list_work > 30 * HOPELESS and not superset.starts_soon:
                raise TooLarge(
                    "Listing the labelings that agree needs a list of all this model's labelings, "
                    "which is out of reach. Use sample() or estimate_count()."
                )
        return superset.listing(math.inf, runner)

    def count(self, limit: Work, runner: Runner) -> int:
        if not self.conditions.binding:
            return self.model.count(limit, runner)
        return sum(map(len, self.whole_list(limit, runner, "Counting exactly")))

    def quick_count(self, runner: Runner, work: Work = QUICK) -> int | None:
        with suppress(TooLarge):
            return self.count(work, runner)
        return None

    # Finding one labeling, or a proof that there is none.

    def member(self, runner: Runner) -> Batch:
        """One labeling that agrees. Raises `NothingAgrees`, or `TooLarge` if it cannot tell."""
        if self._member is None:
            self._member = self._find_member(runner)
        return self._member

    def member_in_time(self, runner: Runner) -> Batch:
        with runner.until_deadline(grace=_GRACE):
            return self.member(runner.untimed())
        raise TooLarge(
            "The time limit came before any labeling was found that agrees with the known labels. "
            "Raise time_limit (--time-limit), or allow more errors."
        )

    def is_empty(self, runner: Runner) -> bool:
        try:
            self.member(runner)
        except NothingAgrees:
            return True
        return False

    def _find_member(self, runner: Runner) -> Batch:
        """A search heeds only one loose condition. If it fails, a list or a draw may not."""
        relaxed = self.conditions.relaxed(self.conditions.forced)
        draw, fewest = self.search(relaxed, SEARCH_WORK, runner)
        if self.agrees(draw).all():
            return draw
        if fewest > relaxed.max_errors:
            raise self.nothing_agrees(runner)
        superset, lists, work = self.exact_plan(1, runner)
        if work > EXACT_WORK:
            raise TooLarge(
                "Whether any labeling agrees with the known labels could not be decided in "
                f"reasonable work. {self._fewest_errors(runner)}"
            )
        if not lists:
            batch, _ = next(superset.by_rejection(1, Seed(0), runner))
            return batch
        for batch in superset.listing(PATIENCE * EXACT_WORK, runner):
            return batch.take([0])
        raise self.nothing_agrees(runner)

    def nothing_agrees(self, runner: Runner) -> NothingAgrees:
        advice = self._fewest_errors(runner)
        return NothingAgrees(f"No labeling agrees with the known labels. {advice}")

    def _fewest_errors(self, runner: Runner) -> str:
        """A sentence on the first condition that no labeling was found to meet."""
        for known in self.conditions.binding:
            draw, bound = self.search(known, 2 * QUICK, runner, cheapest=True)
            errors = int(known.errors(self.model.own_labels(draw.packed))[0])
            if errors <= known.max_errors:
                continue
            costs = bound, errors, known.max_errors
            low, high, most = (plain_number(cost, known.unit) for cost in costs)
            fewest = f"{high:,}" if bound == errors else f"from {low:,} to {high:,}"
            hint = " They differ only in later digits: allow a bit more." if high == most else ""
            return (
                f"The fewest errors possible are {fewest}, and max_errors (--max-errors) "
                f"{'is' if known.unit == 1 else 'allows'} {most:,}.{hint}"
            )
        return "Each call of given can be met on its own."


class Cheapest:
    """The state of a search for the labeling that pays the least of some signed costs.

    Attributes:
        draw: The cheapest that has been offered, with its `cost`.
        bound: A proved limit below which no cost goes.
        starts: The runs of a random search so far.
    """

    draw: Batch

    def __init__(self, agreeing: Agreeing, signed_costs: np.ndarray) -> None:
        self.agreeing, self.signed_costs = agreeing, signed_costs
        self.wanted, self.costs = signed_costs > 0, np.abs(signed_costs)
        self.cost, self.bound, self.starts = int(self.costs.sum()) + 1, 0, 0

    @property
    def is_proved(self) -> bool:
        return self.bound >= self.cost

    def offer(self, batch: Batch) -> None:
        labels = self.agreeing.labels(batch)
        i = nearest_row(labels, self.wanted, self.costs)
        if (cost := int(self.costs[labels[i] != self.wanted].sum())) < self.cost:
            self.draw, self.cost = batch.take([i]), cost
