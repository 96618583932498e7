"""Known labels for a network of any width and depth."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.errors import TooLarge
from labelings.fitting.search import net_costs
from labelings.known.pools import EmptyPool, Pool
from labelings.models.core import Target
from labelings.models.given_core import GivenCore
from labelings.models.given_samplers import (
    EXACT_WORK,
    GIVEN_NETWORK_SAMPLERS,
)
from labelings.models.network_core import NetworkCore
from labelings.models.network_results import NetworkFit
from labelings.networks.batches import NetworkBatch
from labelings.networks.estimates import bounds_from_free_rows, has_many_free_rows
from labelings.networks.fitting.best_fit import GRACE, best_network, quick_work
from labelings.networks.fitting.restarts import FitSearch
from labelings.networks.samplers.choice import second_opinion
from labelings.networks.samplers.fitted import CoinFits
from labelings.networks.samplers.row_by_row import KnownRows
from labelings.networks.samplers.sequential import RowByRow
from labelings.networks.slice_chain.annealing import annealed_bounds
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.sampling.known import Known
from labelings.work import AFFORDABLE, HOPELESS, QUICK, Work

_SIZE = 10_000  # of a search that the user did not ask for
_BALANCES, _WIDEST_BALANCE = 5, 4.0  # how many are tried, and the log₂ of the most uneven
_QUIET = Runner(1, progress=False)


class GivenNetwork(GivenCore):
    base: NetworkCore
    samplers = GIVEN_NETWORK_SAMPLERS
    _found: NetworkBatch  # by the last search
    _member_draw: NetworkBatch

    # What the samplers ask. Each is a pilot on a fixed seed.

    @cached_property
    def loose(self) -> list[Known]:
        """The conditions that say more than their pinned rows do."""
        pins, binding = self.conditions.pins, self.conditions.binding
        return [k for k in binding if k.costs[pins * k.signs <= 0].sum() > k.max_errors]

    @cached_property
    def fits(self) -> CoinFits:
        shape = self.base.shape
        self.member(_QUIET)
        if self.loose:
            return CoinFits(shape, 0.0, math.inf)
        return CoinFits.piloted(
            shape, np.sign(self._merged(self.conditions.pins)[0]).astype(np.int8)
        )

    @cached_property
    def sequence(self) -> RowByRow:
        self.member(_QUIET)
        shape, guide = self.base.shape, Known(*self.conditions.relaxed(self.conditions.pins))
        known = KnownRows(shape, self.conditions.binding, guide, self._member_draw)
        return RowByRow.piloted(shape, known)

    @cached_property
    def slice_chain(self) -> SliceChain | None:
        """For where there is no `chain`. It is too biased for the splitting that uses those."""
        return SliceChain.of(self.base.shape, self.conditions.strictest.coarse)

    # Finding one labeling, or a proof that there is none.

    def search(
        self,
        signed_costs: np.ndarray,
        most: int,
        work: Work,
        runner: Runner,
        cheapest: bool = False,
    ) -> tuple[np.ndarray, int]:
        search = self._searched(signed_costs, None if cheapest else most, work, runner)
        self._found = search.best
        return self._labels_of(search.best), search.bound

    def _searched(
        self, signed_costs: np.ndarray, most: int | None, work: Work, runner: Runner
    ) -> FitSearch:
        search = FitSearch(
            self.base.shape, signed_costs > 0, abs(signed_costs).astype(object), most
        )
        best_network(search, _SIZE, Seed(0), Runner(**runner.options).limited_to(work))
        stop_if_asked()  # Callers keep the result, so it must not be one that was cut short.
        return search

    def new_pool(self, work: Work, runner: Runner) -> Pool:
        pins, lost = self._merged(self.conditions.pins)
        for known in self.conditions.binding:  # equal rows alone may cost too much
            ones = np.where(pins, pins, self._merged(known.signed_costs)[0]) > 0
            if lost or not known.admits(np.packbits(ones[self.base.geometry.row_of])):
                return EmptyPool()
        pool = super().new_pool(work, runner)
        signed_costs, most = self.conditions.relaxed(self.conditions.pins)
        if (
            pool.list_work > work
            and self._searched(signed_costs, most, QUICK / 2, runner).bound > most
        ):
            return EmptyPool()
        return pool

    def _find_member(self, runner: Runner) -> np.ndarray:
        labels = super()._find_member(runner)
        if not np.array_equal(labels, self._labels_of(self._found)):  # it is from a list or a draw
            found = self.base.realize(labels, _SIZE, Seed(0), Runner(**runner.options))
            stop_if_asked()
            if found._witness is None:
                raise TooLarge("The search found no weights that give the known labels.")
            self._found = found._witness._batch
        self._member_draw = self._found
        return labels

    def _labels_of(self, draw: NetworkBatch) -> np.ndarray:
        return self.base.shape.unpack(draw.packed[0])

    def _merged(self, signed_costs: np.ndarray) -> tuple[np.ndarray, int]:
        return net_costs(self.base.geometry, signed_costs > 0, abs(signed_costs).astype(object))

    # The verbs.

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> NetworkFit:
        """From a list if there is one, and otherwise by fits to both sets of labels at once."""
        self.member_in_time(runner)
        best = FitSearch(self.base.shape, target.labels, target.costs, start=self._member_draw)
        with runner.until_deadline(grace=GRACE):
            self._scan_a_list(best, quick_work(runner), quick_work(runner), runner)
        with runner.until_deadline():
            self._scan_a_list(best, min(EXACT_WORK, runner.work / 3), runner.work / 3, runner)
        if not best.is_done:
            self._balance(best, size, seed, runner)
        return self.base.fit_of(best.best, target, best.bound, best.starts)

    def _scan_a_list(self, best: FitSearch, work: Work, scanning: Work, runner: Runner) -> None:
        """If so much `work` makes the list, and so much goes through it."""
        if best.is_done or self.base.quick_count(runner, work) is None:
            return
        if (pool := self.pool(max(work, QUICK), runner)).list_work < min(scanning, HOPELESS):
            costs = best.costs.astype(float) if best.costs.sum() < 2**53 else best.costs
            for draws in self._in_blocks(pool.listing(math.inf, runner)):
                stop_if_asked()
                cheapest: Any = draws._one(((draws.labels != best.labels) @ costs).argmin())
                best.offer(cheapest._batch)
            best.bound = best.cost

    def _balance(self, best: FitSearch, size: int, seed: Seed, runner: Runner) -> None:
        """Lagrange's method: fit `a × target + b × known`, and bisect for the least b that agrees.

        Whatever a and b are, a labeling that agrees resists `known` by `allowed` at most. So a
        bound for the sum is one for the target too. A pinned row outweighs all the others.
        """
        target, pins = np.where(best.labels, best.costs, -best.costs), self.conditions.pins
        known = sum((k.signed_costs.astype(object) for k in self.loose), np.zeros(self.n, object))
        allowed, parts = sum(k.max_errors for k in self.loose), _BALANCES if self.loose else 1
        typical = [Known(signed_costs, 0).typical_cost for signed_costs in (target, known)]
        low, high = -_WIDEST_BALANCE, _WIDEST_BALANCE
        for part in range(parts):
            middle = (low + high) / 2 if part else low
            a, b = 16 * typical[1], int(16 * 2**middle) * typical[0] * (part > 0)
            terms = [a * target, b * known]
            terms.append(pins.astype(object) * (sum(abs(term).sum() for term in terms) + 1))
            signed_costs = np.sum(terms, axis=0)
            search = FitSearch(self.base.shape, signed_costs > 0, abs(signed_costs))
            best_network(search, size // parts, seed.child(part), runner.share(1 / parts))
            cancelled = (sum(abs(term).sum() for term in terms) - abs(signed_costs).sum()) // 2
            best.bound = max(best.bound, -((b * allowed - cancelled - search.bound) // a))
            best.starts += search.starts
            if self._admits(self._labels_of(search.best)):
                best.offer(search.best)
                high = middle if part else high
            elif part:
                low = middle
            if best.is_done or not runner.allows():
                return

    def second_opinion(self, size: int, runner: Runner) -> tuple[str, int] | None:
        return second_opinion(self.samplers, self, size, runner)

    def most_labelings(self, size: int) -> int:
        """As for any model, but equal rows count once."""
        most, n = super().most_labelings(size), self.base.geometry.n
        for known in self.conditions.binding:
            m = int(np.count_nonzero(self._merged(known.signed_costs)[0]))
            most = min(most, 2 ** (n - m) * binomial_sum(m, known.most_wrong_rows))
        return most

    def _by_splitting(
        self, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval | None:
        if found := super()._by_splitting(rtol, confidence, seed, runner):
            return found
        known, shape = self.conditions.strictest, self.base.shape
        if (proved := self.count_bounds()).kind == "exact":
            return None
        options = proved, rtol, confidence, seed.child(3), runner
        if not (self.is_sifted or has_many_free_rows(self.sequence, runner)):
            return annealed_bounds(shape, *options, known)
        is_in_reach = 2 * self.sequence.work <= AFFORDABLE
        return bounds_from_free_rows(self.sequence, *options) if is_in_reach else None
