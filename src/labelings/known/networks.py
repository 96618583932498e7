"""Known labels for a network of any width and depth."""

import math
from functools import cached_property
from typing import Protocol, cast

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.fitting.budgets import net_costs
from labelings.known.agreeing import EXACT_WORK, Agreeing, Cheapest
from labelings.known.supersets import EmptySuperset, Superset, WholeModel
from labelings.networks.batches import NetworkBatch
from labelings.networks.estimates import bounds_from_free_rows, has_many_free_rows
from labelings.networks.fitting.best_fit import GRACE, best_network, quick_work
from labelings.networks.fitting.restarts import FitSearch
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.samplers.fitted import CoinFits
from labelings.networks.samplers.row_by_row import KnownRows
from labelings.networks.samplers.sequential import RowByRow
from labelings.networks.shape import Shape
from labelings.networks.slice_chain.annealing import annealed_bounds
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.sampling.known import Known, median_cost
from labelings.work import AFFORDABLE, HOPELESS, QUICK, Work

_SIZE = 10_000  # of a search that the user did not ask for
_USUAL_DRAWS = 1000
_MULTIPLIERS, _LOG2_RANGE = 5, 4.0  # how many are tried, and how far from 1 they go
_QUIET = Runner(1, progress=False)


class NetworkModel(WholeModel, Protocol):
    shape: Shape


class AgreeingNetworks(Agreeing):
    """The labelings of a network that agree with known labels."""

    model: NetworkModel
    has_other_methods = True

    def search(
        self, known: Known, work: Work, runner: Runner, *, cheapest: bool = False
    ) -> tuple[NetworkBatch, int]:
        search = self._fit_search(known.signed_costs, None if cheapest else known.max_errors)
        best_network(search, _SIZE, Seed(0), runner.untimed().limited_to(work))
        stop_if_asked()
        return search.best, search.bound

    def new_superset(self, work: Work, runner: Runner) -> Superset:
        """The whole network, unless a quick proof shows that nothing agrees."""
        forced, lost = self._on_distinct_rows(self.conditions.forced)
        for known in self.conditions.binding:  # equal rows alone may cost too much
            ones = np.where(forced, forced, self._on_distinct_rows(known.signed_costs)[0]) > 0
            if lost or not known.admits(np.packbits(ones[self.model.shape.geometry.row_of])):
                return EmptySuperset()
        whole = super().new_superset(work, runner)
        if whole.list_work <= work:
            return whole
        relaxed = self.conditions.relaxed(self.conditions.forced)
        _, fewest = self.search(relaxed, QUICK / 2, runner)
        return EmptySuperset() if fewest > relaxed.max_errors else whole

    def chain_for(self, known: Known) -> DescriptionChain | None:
        chain = DescriptionChain.of(self.model.shape, known)
        return None if chain is None else chain.for_draws(_USUAL_DRAWS)

    def most_labelings(self, size: int) -> int:
        """As for any model, but equal rows count once."""
        most, n = super().most_labelings(size), self.model.shape.geometry.n
        for known in self.conditions.binding:
            labelled = int(np.count_nonzero(self._on_distinct_rows(known.signed_costs)[0]))
            most = min(most, 2 ** (n - labelled) * binomial_sum(labelled, known.most_wrong_rows))
        return most

    def narrower(
        self, proved: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval:
        """With a statistical lower limit, by annealing or from the rows that draws leave free."""
        if proved.kind == "exact":
            return proved
        options = proved, rtol, confidence, seed, runner
        if not (self.filters_chain or has_many_free_rows(self.sequence, runner)):
            return annealed_bounds(self.model.shape, *options, self.conditions.strictest) or proved
        if 2 * self.sequence.work > AFFORDABLE:
            return proved
        return bounds_from_free_rows(self.sequence, *options) or proved

    def _fit_search(self, signed_costs: np.ndarray, most: int | None = None) -> FitSearch:
        return FitSearch(self.model.shape, signed_costs > 0, abs(signed_costs).astype(object), most)

    def _on_distinct_rows(self, signed_costs: np.ndarray) -> tuple[np.ndarray, int]:
        """Their net costs, and what is lost in any case where equal rows want different labels."""
        geometry = self.model.shape.geometry
        return net_costs(geometry, signed_costs > 0, abs(signed_costs).astype(object))

    # What the samplers ask. Each is a pilot on a fixed seed.

    @cached_property
    def unsettled(self) -> list[Known]:
        """The conditions that a labeling can fail even if it has the forced labels."""
        forced, binding = self.conditions.forced, self.conditions.binding
        return [k for k in binding if k.costs[forced * k.signs <= 0].sum() > k.max_errors]

    @cached_property
    def fits(self) -> CoinFits:
        self.member(_QUIET)
        if self.unsettled:
            return CoinFits(self.model.shape, 0.0, math.inf)
        forced = np.sign(self._on_distinct_rows(self.conditions.forced)[0])
        return CoinFits.piloted(self.model.shape, forced.astype(np.int8))

    @cached_property
    def sequence(self) -> RowByRow:
        shape, member = self.model.shape, cast(NetworkBatch, self.member(_QUIET))
        guide = self.conditions.relaxed(self.conditions.forced)
        return RowByRow.piloted(shape, KnownRows(shape, self.conditions.binding, guide, member))

    @cached_property
    def slice_chain(self) -> SliceChain | None:
        """For where there is no `chain`. It is too biased for the splitting that uses those."""
        return SliceChain.of(self.model.shape, self.conditions.strictest.coarse)

    # The best fit to other labels.

    def cheapest(self, signed_costs: np.ndarray, size: int, seed: Seed, runner: Runner) -> Cheapest:
        """From a list if there is one, and otherwise by fits to both sets of labels at once."""
        best = Cheapest(self, signed_costs)
        best.offer(self.member_in_time(runner))
        best.bound = int(self._on_distinct_rows(signed_costs)[1])
        with runner.until_deadline(grace=GRACE):
            self._read_a_list(best, quick_work(runner), quick_work(runner), runner)
        with runner.until_deadline():
            self._read_a_list(best, min(EXACT_WORK, runner.work / 3), runner.work / 3, runner)
        if not best.is_proved:
            self._fit_with_multipliers(best, size, seed, runner)
        return best

    def _read_a_list(self, best: Cheapest, making: Work, reading: Work, runner: Runner) -> None:
        """If so much work makes the list, and so much goes through it."""
        if best.is_proved or self.model.quick_count(runner, making) is None:
            return
        if (superset := self.superset(making, runner)).list_work < min(reading, HOPELESS):
            for batch in self.in_blocks(superset.listing(math.inf, runner)):
                best.offer(batch)
            best.bound = best.cost

    def _fit_with_multipliers(self, best: Cheapest, size: int, seed: Seed, runner: Runner) -> None:
        """Lagrange's method: fit `a × target + b × known`, and bisect for the least b that agrees.

        Whatever a and b are, a labeling that agrees pays at most `allowed` of `known`. So a bound
        for the sum gives one for the target. A forced row outweighs all the others.
        """
        target, forced = best.signed_costs, self.conditions.forced.astype(object)
        known = sum(
            (k.signed_costs.astype(object) for k in self.unsettled), np.zeros(self.n, object)
        )
        allowed, tries = (
            sum(k.max_errors for k in self.unsettled),
            _MULTIPLIERS if self.unsettled else 1,
        )
        typical_target, typical_known = (median_cost(abs(c[c != 0])) for c in (target, known))
        low, high = -_LOG2_RANGE, _LOG2_RANGE
        for attempt in range(tries):
            middle = (low + high) / 2
            a = 16 * typical_known
            b = int(16 * 2**middle) * typical_target if attempt else 0
            terms = [a * target, b * known]
            terms.append(forced * (np.abs(terms).sum() + 1))
            search = self._fit_search(total := np.sum(terms, axis=0))
            best_network(search, size // tries, seed.child(attempt), runner.share(1 / tries))
            cancelled = (np.abs(terms).sum() - abs(total).sum()) // 2
            best.bound = max(best.bound, -((b * allowed - cancelled - search.bound) // a))
            best.starts += search.starts
            if agrees := self.agrees(search.best).all():
                best.offer(search.best)
            if attempt:
                low, high = (low, middle) if agrees else (middle, high)
            if best.is_proved or not runner.allows():
                return
