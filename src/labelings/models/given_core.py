"""The work behind a model with known labels, by what any core offers.

Its draws, fits and realizations are those of the model that it came from, weights and all.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from labelings.arrangement.count.whitney import too_much_work
from labelings.errors import InputError, TooLarge
from labelings.exact.rationals import RationalMatrix
from labelings.intervals import chance, exactly, hits_needed
from labelings.known.budgets import SEARCH_WORK
from labelings.known.pools import PATIENCE, Pool, share_of
from labelings.models.conditions import Conditions
from labelings.models.core import Core, Layer, Target
from labelings.models.draws import Draws
from labelings.models.finite_core import FiniteCore
from labelings.models.fits import Fit, Realization, plain_number
from labelings.models.given_adapters import ErrorLevels, WholePool
from labelings.models.given_samplers import (
    EXACT_WORK,
    ApproximateChainSampler,
    ExactGivenSampler,
    GivenChainSampler,
)
from labelings.models.inquiry import Inquiry
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.multilevel import share_by_splitting
from labelings.sampling.sampler import LISTED, Batch, Sampler
from labelings.work import HOPELESS, QUICK, SLICE, Work

_STARTS = 2000  # of a network's search
_GRACE = 0.6  # seconds past a deadline, for a first labeling
_WITNESSES, _BLOCK_LABELS = 1000, 2**22
_LISTED = replace(
    LISTED, statement="The batches hold every labeling that agrees with the known labels, once."
)


class NothingAgrees(InputError):
    """It is proved that no labeling agrees with the known labels."""


class Route(NamedTuple):
    """The quickest way to exact draws."""

    pool: Pool
    lists: bool  # or else rejects
    work: Work


class GivenCore(Core):
    def __init__(self, base: Core, conditions: Conditions) -> None:
        self.base, self.conditions, self.subject = base, conditions, self
        self.n, self.draws_type, self.columns = base.n, base.draws_type, base.columns
        self._pools: dict[Work, Pool] = {}
        self._member: np.ndarray | None = None

    # What a kind of model may do better.

    def new_pool(self, work: Work, runner: Runner) -> Pool:
        return WholePool(self.base, self.conditions, work, runner)

    def search(
        self,
        signed_costs: np.ndarray,
        most: int,
        work: Work,
        runner: Runner,
        cheapest: bool = False,
    ) -> tuple[np.ndarray, int]:
        """A labeling of the base that costs little, and a bound on the least of any.

        Unless the `cheapest` is wanted, it may stop once it knows if one resists `most` or less.
        """
        untimed = Runner(**runner.options).limited_to(work)
        target = Target(signed_costs > 0, np.abs(signed_costs).astype(object))
        fit = self.base.best_fit(target, _STARTS, Seed(0), untimed)
        stop_if_asked()  # Callers keep the result, so it must not be one that was cut short.
        return fit.labels, int(fit.lower_bound)

    def inquiry(self) -> Inquiry:
        return Inquiry(self)

    def fit_giving(self, labels: np.ndarray, size: int, seed: Seed) -> Fit:
        """The base's kind of result, for labels that it can give."""
        return self.base.best_fit(Target.unweighted(labels), size, seed, Runner(1, progress=False))

    # The ways to an answer.

    @cached_property
    def chain(self) -> MarkovChain | None:
        return self.base.chain_given(self.conditions.strictest.coarse)

    @property
    def is_sifted(self) -> bool:
        """Whether the chain may visit labelings that are not admitted."""
        strictest = self.conditions.strictest
        return len(self.conditions.binding) > 1 or strictest.coarse is not strictest

    @cached_property
    def samplers(self) -> list[type[Sampler]]:  # type: ignore[override]
        if self.chain is None:
            return [ExactGivenSampler]
        return [
            ExactGivenSampler,
            GivenChainSampler
            if self.chain.promise.kind == GivenChainSampler.kind
            else ApproximateChainSampler,
        ]

    def pool(self, work: Work, runner: Runner) -> Pool:
        """The quick pool, unless more work is allowed, is needed, and might find a better one."""
        if QUICK not in self._pools:
            self._pools[QUICK] = self.new_pool(QUICK, runner)
        quick = self._pools[QUICK]
        if work <= QUICK or quick.is_final or quick.list_work <= QUICK:
            return quick
        if work not in self._pools:
            self._pools[work] = self.new_pool(work, runner)
        return self._pools[work]

    def exact_route(self, size: int, runner: Runner) -> Route:
        for work in (QUICK, EXACT_WORK):
            pool = self.pool(work, runner)
            route = Route(pool, True, pool.list_work)
            if route.work > SLICE:
                rejecting = Route(pool, False, pool.rejection_work(size, runner))
                route = min(route, rejecting, key=lambda each: each.work)
            if route.work <= 2 * QUICK:
                break
        return route

    def quick_list(self, runner: Runner) -> list[Batch] | None:
        pool = self.pool(QUICK, runner)
        return pool.kept(runner) if pool.list_work <= QUICK else None

    def member(self, runner: Runner) -> np.ndarray:
        """The labels of one labeling that agrees. `NothingAgrees` if there is proved to be none."""
        if self._member is None:
            self._member = self._find_member(runner)
        return self._member

    def member_in_time(self, runner: Runner) -> np.ndarray:
        with runner.until_deadline(grace=_GRACE):
            return self.member(Runner(**runner.options))
        raise TooLarge(
            "The time limit came before any labeling was found that agrees with the known labels. "
            "Raise time_limit (--time-limit), or allow more errors."
        )

    def _find_member(self, runner: Runner) -> np.ndarray:
        signed_costs, most = self.conditions.relaxed(self.conditions.pins)
        labels, least = self.search(signed_costs, most, SEARCH_WORK, runner)
        if self._admits(labels):
            return labels
        if least > most:
            raise self.nothing_agrees(runner)
        pool, lists, work = self.exact_route(1, runner)
        if work > EXACT_WORK:
            raise TooLarge(
                "Whether any labeling agrees with the known labels could not be decided in "
                f"reasonable work. {self._fewest_errors(runner)}"
            )
        drawn = (batch for batch, _ in pool.by_rejection(1, Seed(0), runner))
        for batch in pool.listing(PATIENCE * EXACT_WORK, runner) if lists else drawn:
            return self.draws_of(batch)[0].labels[0]
        raise self.nothing_agrees(runner)

    def nothing_agrees(self, runner: Runner) -> NothingAgrees:
        return NothingAgrees(
            f"No labeling agrees with the known labels. {self._fewest_errors(runner)}"
        )

    def _fewest_errors(self, runner: Runner) -> str:
        for known in self.conditions.binding:
            most = known.max_errors
            labels, least = self.search(known.signed_costs, most, 2 * QUICK, runner, cheapest=True)
            if (found := int(known.errors(np.packbits(labels)))) > most:
                low, high, allowed = (plain_number(x, known.unit) for x in (least, found, most))
                hint = " They differ only in later digits: allow a bit more." * (high == allowed)
                fewest = f"{high:,}" if least == found else f"from {low:,} to {high:,}"
                return (
                    f"The fewest errors possible are {fewest}, and max_errors (--max-errors) "
                    f"{'is' if known.unit == 1 else 'allows'} {allowed:,}.{hint}"
                )
        return "Each call of given can be met on its own."

    def agrees(self, batch: Batch) -> np.ndarray:
        return self.conditions.admits(self.draws_of(batch).packed)

    def _admits(self, labels: np.ndarray) -> bool:
        return bool(self.conditions.admits(np.packbits(labels)))

    # The verbs.

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        if checkpoint is not None:
            raise InputError("A count with known labels keeps no checkpoint.")
        if not self.conditions.binding:
            return self.base.count(limit, runner)
        return sum(map(len, self._whole_list(limit, runner, "Counting exactly")))

    def _whole_list(self, limit: Work, runner: Runner, job: str) -> Iterator[Batch]:
        if (pool := self.pool(limit, runner)).list_work > limit:
            raise too_much_work(job, pool.list_work, limit)
        if (kept := self.quick_list(runner)) is not None:
            return iter(kept)
        return pool.listing(PATIENCE * limit, runner)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        if not self.conditions.binding:
            return self.base.known_count(rtol, confidence, seed, runner)
        if (count := self.quick_count(runner)) is not None:
            return exactly(count)
        pool, lists, work = self.exact_route(2 * hits_needed(rtol, confidence), runner)
        if not lists and (work <= EXACT_WORK or pool.rate(runner) > 0.01):
            return pool.estimate(rtol, confidence, seed, runner)
        if lists and (count := self.quick_count(runner, EXACT_WORK)) is not None:
            return exactly(count)
        try:
            self.member(runner)
        except NothingAgrees:
            return exactly(0)
        if (hits := 4 * EXACT_WORK / pool.rejection_work(4, runner)) > 200:
            return pool.estimate(max(rtol, 4 / math.sqrt(hits)), confidence, seed, runner)
        return self._by_splitting(rtol, confidence, seed, runner) or self.count_bounds()

    def _by_splitting(
        self, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval | None:
        if self.chain is None:
            return None
        levels, factors = ErrorLevels(self.base, self.conditions.strictest.coarse), 2
        factors += self.is_sifted
        count = self.base.known_count(
            rtol / 4, 1 - (1 - confidence) / factors, seed.child(1), runner
        )
        level = 1 - (1 - confidence) / (factors - (count.confidence is None))
        if (share := share_by_splitting(levels, 0.7 * rtol, level, seed.child(0), runner)) is None:
            return None
        if self.is_sifted:
            one = GivenCore(self.base, Conditions((levels.known,)))
            draws = one.sample(_WITNESSES, GivenChainSampler.name, seed.child(2), runner)
            size, kept = draws.guarantee.ess or 0.0, self.conditions.admits(draws.packed).mean()
            if not size * kept >= 1:
                return None
            count = share_of(count, chance(size * kept, size, level, independent=False), "")
        note = "By multilevel splitting, with a Markov chain; the interval is only asymptotic."
        return share_of(count, share, note)

    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        pool = self.pool(limit, runner)
        if pool.list_work > QUICK and limit < math.inf:
            try:
                self.member(runner)
            except NothingAgrees:
                return iter([])
            self.check_listable(pool)
        batches = pool.listing(math.inf, runner)
        return (self.draws_of(replace(batch, guarantee=_LISTED)) for batch in batches)

    def check_listable(self, pool: Pool) -> None:
        if pool.list_work > 30 * HOPELESS:
            raise TooLarge(
                "Listing the labelings that agree needs a list of all this model's labelings, "
                "which is out of reach. Use sample() or estimate_count()."
            )

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        self.member(runner)
        return self.quick_blocks(runner)

    def quick_blocks(self, runner: Runner) -> Iterator[Draws] | None:
        kept = self.quick_list(runner)
        return None if kept is None else self._in_blocks(iter(kept))

    def whole_blocks(self, limit: Work, runner: Runner, job: str) -> Iterator[Draws]:
        return self.quick_blocks(runner) or self._in_blocks(self._whole_list(limit, runner, job))

    def _in_blocks(self, batches: Iterator[Batch]) -> Iterator[Draws]:
        block = max(_BLOCK_LABELS // max(self.n, 1), 1)
        for batch in batches:
            for start in range(0, len(batch), block):
                yield self.draws_of(batch.take(slice(start, start + block)))

    def ambiguous_rows(self, limit: Work, runner: Runner) -> np.ndarray:
        inquiry = self.inquiry()
        with suppress(NothingAgrees):
            inquiry.decide_rows(limit, runner)
        return np.flatnonzero(inquiry.is_ambiguous)

    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        for known in self.conditions.each:
            wrong = np.flatnonzero(np.where(labels, known.signs < 0, known.signs > 0))
            if known.costs[wrong].sum() > known.max_errors:
                wrong = wrong[np.argsort(-known.costs[wrong], kind="stable")]
                affordable = (np.cumsum(known.costs[wrong]) <= known.max_errors).sum()
                # Any model decides constant labels at once, which gives its kind of result.
                kind = type(self.base.realize(np.ones(self.n, bool), size, seed, runner))
                return kind(realizable=False, conflict=np.sort(wrong[: affordable + 1]))
        return self.base.realize(labels, size, seed, runner)

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        inquiry = self.inquiry()
        inquiry.note(self.member_in_time(runner)[None])
        best = inquiry.cheapest(target, runner)
        fit = self.fit_giving(best.labels, size, seed)
        return fit._with_outcome(target.outcome(best.labels, best.bound))

    # What the measures ask.

    @cached_property
    def hypotheses(self) -> np.ndarray | None:  # type: ignore[override]
        if (table := self.base.hypotheses) is None:
            return None
        self.member(Runner())
        return table[self.conditions.admits(np.packbits(table, axis=1))]

    @cached_property
    def _witnesses(self) -> np.ndarray:
        """Some of the labelings, packed: all, if they are quick to list."""
        runner = Runner(progress=False)
        if kept := self.quick_list(runner):
            return self.draws_of(kept[0]).packed
        if ExactGivenSampler(self).work(_WITNESSES, runner) <= EXACT_WORK:
            return self.sample(_WITNESSES, ExactGivenSampler.name, Seed(0), runner).packed
        packed = np.packbits(self.member(runner))[None]
        if (chain := self.chain) is not None:
            rng = np.random.default_rng(0)
            batch = chain.run(chain.start(rng), _WITNESSES, chain.fewest_steps, rng)[1]
            packed = np.vstack([packed, self.draws_of(batch).packed])
        return packed[self.conditions.admits(packed)]

    def restricted(self, rows: np.ndarray) -> Core:
        packed = self._witnesses[: 2**28 // max(len(rows), 1)]
        return FiniteCore(packed[:, rows // 8] & (128 >> rows % 8).astype(np.uint8) > 0)

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        """Greedily, among some of the labelings."""
        chosen: list[int] = []
        with runner.until_deadline():
            packed = self._witnesses[:: 1 + len(self._witnesses) // (16 * _WITNESSES)]
            table, cells = np.unpackbits(packed, axis=1, count=self.n), np.zeros(len(packed), int)
            for row in np.argsort(np.abs(table.mean(axis=0) - 0.5), kind="stable"):
                if np.bincount(finer := 2 * cells + table[:, row], None, 2 << len(chosen)).all():
                    chosen, cells = [*chosen, row], finer
        return np.array(chosen, np.int64)

    def most_labelings(self, size: int) -> int:
        self.member(Runner())
        return min(self.base.most_labelings(size), self.conditions.most_labelings(size))

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray | None:
        if (outside := self.base.outside(labels, runner)) is None:
            return None
        return outside | ~self.conditions.admits(np.packbits(labels, axis=1))

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        self.member(runner)
        return super().count_if_below(size, runner)

    # What is the base's.

    @property
    def points(self) -> RationalMatrix | None:
        return self.base.points

    @property
    def bits_per_draw(self) -> int:
        return self.base.bits_per_draw

    def draws_of(self, batch: Batch) -> Draws:
        return self.base.draws_of(batch)

    def layers_of(self, draws: Any, i: int, *, exact: bool) -> list[Layer]:
        return self.base.layers_of(draws, i, exact=exact)

    def labels_of_gates(self, gates: Any) -> np.ndarray:
        return self.base.labels_of_gates(gates)

    def warn_about_data(self, sampler: Sampler) -> None:
        self.base.warn_about_data(sampler)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.base.to_arrays()
