"""The chambers that agree with known labels. Each condition becomes a budget on distinct rows."""

from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.fitting.budgets import ErrorBudget, at_infinity
from labelings.known.agreeing import Agreeing
from labelings.known.chambers.chain import CornerChain
from labelings.known.chambers.cuts import Cuts, run_for
from labelings.known.chambers.narrowing import narrow
from labelings.known.chambers.search import cheap_chamber, draw_of
from labelings.known.chambers.superset import ChamberSuperset
from labelings.known.conditions import SEARCH_WORK
from labelings.known.supersets import EmptySuperset, Superset, WholeModel
from labelings.parallel import Runner
from labelings.results import Guarantee
from labelings.sampling.known import Known
from labelings.sampling.sampler import Batch
from labelings.work import QUICK, Work


class ChamberModel(WholeModel, Protocol):
    """`models.chambers.ChamberCore` describes these members."""

    geometry: Geometry
    own_rows: slice
    fixed_signs: np.ndarray

    def on_geometry_rows(self, values: np.ndarray) -> np.ndarray: ...

    def geometry_labels(self, labels: np.ndarray) -> np.ndarray: ...


class AgreeingChambers(Agreeing):
    model: ChamberModel

    @cached_property
    def budgets(self) -> list[ErrorBudget]:
        return [self.budget(k.signed_costs, k.max_errors) for k in self.conditions.binding]

    def budget(self, signed_costs: np.ndarray, most: int) -> ErrorBudget:
        """From costs on the model's own rows."""
        costs = self.model.on_geometry_rows(np.abs(signed_costs))
        wanted = self.model.geometry_labels(signed_costs > 0)
        return ErrorBudget.of(self.model.geometry, np.where(wanted, costs, -costs), most)

    def new_cuts(self) -> Cuts:
        return Cuts(self.model.geometry, self.model.fixed_signs, self.budgets)

    def new_superset(self, work: Work, runner: Runner) -> Superset:
        geometry = self.model.geometry
        warn_of_near_ties(geometry)
        if (cone := narrow(geometry, self.model.fixed_signs, self.budgets, work, runner)) is None:
            return EmptySuperset()
        return ChamberSuperset(geometry, cone, self.budgets, work, runner)

    def search(
        self, known: Known, work: Work, runner: Runner, *, cheapest: bool = False
    ) -> tuple[Batch, int]:
        geometry, fixed = self.model.geometry, self.model.fixed_signs
        budget = self.budget(known.signed_costs, known.max_errors)
        signs, bound = cheap_chamber(geometry, budget, work, runner, fixed=fixed, cheapest=cheapest)
        return draw_of(geometry, signs), bound + budget.lost

    def chain_for(self, known: Known) -> CornerChain | None:
        """The chain keeps to one side of infinity. Other fixed signs cost too much to break."""
        if (geometry := self.model.geometry).rank < 2:
            return None
        fixed = self.model.fixed_signs - at_infinity(geometry)
        budget = self.budget(known.signed_costs, known.max_errors).after(fixed)
        unaffordable = fixed.astype(np.int64) * (max(budget.most, 0) + 1)
        budget = replace(budget, signed_costs=budget.signed_costs + unaffordable)
        statement = (
            "The draws come from a Markov chain that in the limit is uniform over the labelings "
            f"that {self.which}"
        )
        promise = Guarantee(kind="asymptotic", method="chain", statement=statement)
        return CornerChain(geometry, budget, promise)

    def _find_member(self, runner: Runner) -> Batch:
        if len(self.conditions.loose) < 2 or not (cuts := self.new_cuts()).are_usable:
            return super()._find_member(runner)
        found: list[Batch] = []

        def meet(signs: np.ndarray, point: np.ndarray | None) -> None:
            if not found and cuts.surely_agree(signs):
                found.append(cuts.completed(signs, point))

        steps = cuts.for_any(meet).search(self.model.fixed_signs)
        has_ended = run_for(steps, SEARCH_WORK if cuts.go_first else QUICK, lambda: bool(found))
        if has_ended and not found:
            raise self.nothing_agrees(runner)
        return found[0] if found else super()._find_member(runner)
