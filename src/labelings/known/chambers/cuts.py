"""Branch and cut within error budgets: the one search that heeds several of them at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import extend_signs
from labelings.fitting.budgets import ErrorBudget
from labelings.fitting.cuts.conflicts import Conflicts
from labelings.fitting.cuts.proof import BranchAndCut, can_use_cuts
from labelings.fitting.problem import Problem
from labelings.fitting.schedule import LOW_RANK
from labelings.known.chambers.search import draw_of
from labelings.parallel import stop_if_asked
from labelings.sampling.sampler import Batch
from labelings.work import Work

Meet = Callable[[np.ndarray, np.ndarray | None], None]  # as `BranchAndCut` calls it


class Cuts:
    """Searches among the chambers that have the `fixed` signs. They share the conflicts found.

    Attributes:
        go_first: Whether the rank is so high that they are likely to beat a list.
        turn: The length of their turns, from little at a low rank to 1 where boxes give out.
    """

    def __init__(
        self, geometry: Geometry, fixed: np.ndarray, budgets: Sequence[ErrorBudget]
    ) -> None:
        self.geometry, self.fixed, self.budgets = geometry, fixed, budgets
        self.are_usable = can_use_cuts(geometry)
        self.go_first = self.are_usable and geometry.rank > LOW_RANK
        self.turn = min(max(geometry.rank + 1 - LOW_RANK, 1) / 6, 1) ** 2

    def for_any(self, meet: Meet) -> BranchAndCut:
        """The widest budget is the cost, which makes the programs easier than a constraint does."""
        first, *others = sorted(self.budgets, key=lambda b: -np.count_nonzero(b.signed_costs))
        return BranchAndCut(self.problem(first), self._conflicts, meet, others)

    def for_cheapest(self, problem: Problem, meet: Meet) -> BranchAndCut:
        return BranchAndCut(problem, self._conflicts, meet, self.budgets)

    def problem(self, budget: ErrorBudget) -> Problem:
        # A deadline may have abandoned the last programs midway.
        programs = self._conflicts.programs = Feasibility(self.geometry)
        wanted = np.sign(budget.signed_costs).astype(np.int8)
        return Problem(programs, wanted, np.abs(budget.signed_costs), budget.most + 1)

    def surely_agree(self, signs: np.ndarray) -> bool:
        """Whether every chamber with these partial signs does."""
        is_within = all(budget.worst_cost_of(signs) <= budget.most for budget in self.budgets)
        return is_within and bool((signs == self.fixed)[self.fixed != 0].all())

    def completed(self, signs: np.ndarray, point: np.ndarray | None) -> Batch:
        """A chamber with these partial signs."""
        geometry = self.geometry
        labels = extend_signs(geometry.matrix, geometry.source, geometry, signs, point)
        return draw_of(geometry, np.where(labels[geometry.source], 1, -1))

    @cached_property
    def _conflicts(self) -> Conflicts:
        return Conflicts(Feasibility(self.geometry))


def run_for(steps: Iterator[Work], work: Work, until: Callable[[], bool] = lambda: False) -> bool:
    """Take steps until they have done so much work, or are not needed. True if they ran out."""
    for done in steps:
        stop_if_asked()
        if (work := work - done) <= 0 or until():
            return False
    return True
