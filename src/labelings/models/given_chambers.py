"""Known labels for a neuron or an arrangement, which never need a list of all their chambers."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.fitting.budgets import ErrorBudget
from labelings.known.budgets import SEARCH_WORK, cheap_chamber
from labelings.known.chamber_pool import ChamberPool
from labelings.known.narrowing import narrow
from labelings.known.pools import EmptyPool, Pool
from labelings.models.chamber_inquiry import ChamberInquiry
from labelings.models.chambers import ChamberCore
from labelings.models.conditions import Conditions
from labelings.models.core import Core, Target
from labelings.models.fits import Fit
from labelings.models.given_core import GivenCore
from labelings.models.given_network import GivenNetwork
from labelings.models.network_core import NetworkCore
from labelings.parallel import Runner, Seed
from labelings.sampling.known import Known
from labelings.work import QUICK, Work


class GivenChambers(GivenCore):
    base: ChamberCore

    @cached_property
    def budgets(self) -> list[ErrorBudget]:
        return [self.base.budget(k.signed_costs, k.max_errors) for k in self.conditions.binding]

    def new_pool(self, work: Work, runner: Runner) -> Pool:
        geometry = self.base.geometry
        warn_of_near_ties(geometry)
        cone = narrow(geometry, self.base.fixed_signs, self.budgets, work, runner)
        return ChamberPool(geometry, cone, self.budgets, work, runner) if cone else EmptyPool()

    def search(
        self,
        signed_costs: np.ndarray,
        most: int,
        work: Work,
        runner: Runner,
        cheapest: bool = False,
    ) -> tuple[np.ndarray, int]:
        geometry, fixed = self.base.geometry, self.base.fixed_signs
        budget = self.base.budget(signed_costs, most)
        signs, least = cheap_chamber(geometry, budget, work, runner, fixed=fixed, cheapest=cheapest)
        return self.labels_of(signs), least + budget.lost

    def labels_of(self, signs: np.ndarray) -> np.ndarray:
        packed = self.base.own_labels(self.base.geometry.pack(signs))
        return np.unpackbits(packed, count=self.n).view(bool)

    def inquiry(self) -> ChamberInquiry:
        return ChamberInquiry(self)

    def fit_giving(self, labels: np.ndarray, size: int, seed: Seed) -> Fit:
        """With nothing at stake there is no search. Weights are found when they are asked for."""
        fit: Any = self.base.best_fit(
            Target(labels, np.zeros(self.n, object)), size, seed, Runner()
        )
        return replace(fit, _witness=self.base.witness(labels))

    def _find_member(self, runner: Runner) -> np.ndarray:
        """Only branch and cut heeds more than one condition that allows errors."""
        if len(self.conditions.loose) > 1 and (inquiry := self.inquiry()).can_cut:
            if not inquiry.seek_a_member(SEARCH_WORK if inquiry.cuts_first else QUICK):
                raise self.nothing_agrees(runner)
            if inquiry.members:
                return inquiry.members[0]
        return super()._find_member(runner)

    def check_listable(self, pool: Pool) -> None:
        """Branching gives the first batches soon, however many follow."""


def given_core(core: Core, known: Known) -> GivenCore:
    """The core of the labelings of `core` that `known` admits."""
    earlier: tuple[Known, ...] = ()
    if isinstance(core, GivenCore):
        earlier, core = core.conditions.each, core.base
    if isinstance(core, NetworkCore):
        return GivenNetwork(core, Conditions((*earlier, known)))
    has_chambers = isinstance(core, ChamberCore) and core.geometry.n > 0
    return (GivenChambers if has_chambers else GivenCore)(core, Conditions((*earlier, known)))
