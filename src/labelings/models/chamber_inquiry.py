"""An inquiry into chambers, whose questions share one pool of conflicts.

Branch and cut goes first where the rank is high, and a list where it is low. Neither has a good
forecast, so each gets a limited turn before the other gets a longer one.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.points import extend_signs
from labelings.fitting.budgets import ErrorBudget
from labelings.fitting.cuts.conflicts import Conflicts
from labelings.fitting.cuts.proof import BranchAndCut, can_use_cuts
from labelings.fitting.problem import Problem
from labelings.fitting.search import LOW_RANK, USUAL_RANK_FOR_BOXES
from labelings.known.budgets import cheapest_signs
from labelings.known.chamber_pool import ChamberPool
from labelings.known.corners import corner_of
from labelings.known.pools import PATIENCE
from labelings.models.given_samplers import EXACT_WORK
from labelings.models.inquiry import Best, Inquiry, Step
from labelings.parallel import Runner, stop_if_asked
from labelings.work import HOPELESS, QUICK, SLICE, Work


class ChamberInquiry(Inquiry):
    """For a `GivenChambers`."""

    def __init__(self, core: Any) -> None:
        super().__init__(core)
        self.base, self.geometry, self.budgets = core.base, core.base.geometry, core.budgets
        self.row_of = self.geometry.row_of[self.base.own_rows]
        self.orientation = self.geometry.orientation[self.base.own_rows]
        self.is_settled = self._with_parallels(self.is_settled)[self.row_of]
        self.can_cut = can_use_cuts(self.geometry)
        self.cuts_first = self.can_cut and self.geometry.rank > LOW_RANK
        # The length of a turn of cuts, from little at a low rank to 1 where boxes give out.
        self.favour = min(max(self.geometry.rank + 1 - LOW_RANK, 1) / 6, 1) ** 2

    def seek_a_member(self, work: Work) -> bool:
        """Note a labeling that meets every condition, if one is found. False if there is none."""
        steps = self._search_within_budgets().search(self.base.fixed_signs)
        has_ended = _go_on(steps, work, until=lambda: bool(self.members))
        return bool(self.members) or not has_ended

    # Which rows are ambiguous.

    def _steps_to_decide(self, limit: Work, runner: Runner) -> Iterator[Step]:
        loose = self.core.conditions.loose
        if not (loose and self.cuts_first):
            yield partial(self._read, self.core.quick_blocks(runner))
        yield partial(self._meet_a_member, runner)
        if loose and self.can_cut:
            quick, search = min(QUICK, limit / 8), self._search_within_budgets()
            cut_rows = partial(self._cut_rows, search, limit / 8, runner)
            yield partial(cut_rows, self.favour * quick / 4)
            yield partial(self._wander, quick)
            yield partial(self._read, self.core.quick_blocks(runner))
            if self.geometry.rank > USUAL_RANK_FOR_BOXES or len(loose) > 1:
                yield partial(cut_rows, limit / 16)
        yield partial(self._read_the_cone, limit, runner)
        yield from self._searches(limit, runner)

    def _read_the_cone(self, limit: Work, runner: Runner) -> None:
        """If no budget is left to spend, every row that crosses the cone has both labels."""
        if isinstance(pool := self.core.pool(limit, runner), ChamberPool):
            self.is_settled |= self._on_own_rows(pool.cone.signs) != 0
            self.seen |= ~self.is_settled & (pool.cone.is_tight and not pool.budgets)

    def _search_within_budgets(self) -> BranchAndCut:
        """The first budget is the cost, which makes the programs easier than a constraint does."""
        first, *others = sorted(
            self.budgets, key=lambda budget: -np.count_nonzero(budget.signed_costs)
        )
        return BranchAndCut(self._problem(first), self._conflicts, self._meet, others)

    def _cut_rows(self, search: BranchAndCut, most: Work, runner: Runner, each: Work) -> None:
        """Give `each` to every open row, and then more, as long as that decides most of them."""
        before = math.inf
        while each <= most and 0 < 2 * (left := self.is_open.sum()) <= before:
            self._try_each_row(partial(self._cut_row, search), each, 4 * each, runner)
            before, each = left, 4 * each

    def _cut_row(self, search: BranchAndCut, row: int, work: Work, runner: Runner) -> None:
        fixed, e = self._settled_signs(), self.row_of[row]
        fixed[e] = self.orientation[row] * (-1 if self.seen[1, row] else 1)
        has_ended = _go_on(search.search(fixed), work, until=lambda: not self._is_still_open(row))
        if has_ended and self._is_still_open(row):
            self._settle(row)

    def _wander(self, work: Work) -> None:
        """The chain meets many labelings for little work, where proofs are out of reach."""
        if (chain := self.core.chain) is None:
            return
        rng, steps = np.random.default_rng(0), chain.fewest_steps
        corner = corner_of(self.geometry, self._signs_of(self.members[-1]))
        draws = math.ceil(SLICE / (steps * chain.step_work))
        last_news = 0
        for turn in range(int(work / (draws * steps * chain.step_work))):
            open_rows = self.is_open.sum()
            corner, batch = chain.run(corner, draws, steps, rng)
            met = self.core.draws_of(batch)
            if (is_admitted := self.core.conditions.admits(met.packed)).any():
                self.note(met.labels[is_admitted])
            last_news = turn if self.is_open.sum() < open_rows else last_news
            if not self.is_open.any() or turn > 1.5 * last_news + 2:
                return

    def _settle(self, row: int) -> None:
        self.is_settled |= self.row_of == self.row_of[row]

    # The least cost.

    def _steps_to_minimise(self, best: Best, runner: Runner) -> Iterator[Step]:
        cut_for, loose = partial(_go_on, self._cuts_for(best)), self.core.conditions.loose
        if loose and self.cuts_first:
            yield partial(cut_for, 2 * self.favour * QUICK)
        yield partial(self._read, self.core.quick_blocks(runner), best)
        if loose:
            yield partial(cut_for, self.favour * QUICK)
        work = min(runner.work / 8, EXACT_WORK) if loose else 0.7 * runner.work
        yield partial(self._fit_the_base, best, runner.limited_to(work))
        list_work = self.core.pool(EXACT_WORK, runner).list_work
        if list_work < min(PATIENCE * runner.work, 30 * HOPELESS):
            yield partial(cut_for, self.favour * min(list_work, runner.work) / 2)
            yield from super()._steps_to_minimise(best, runner)
        yield partial(cut_for, math.inf)

    def _fit_the_base(self, best: Best, runner: Runner) -> None:
        """Of the conditions, heed only the rows that are settled. Boxes can serve that search."""
        goal = self._goal(best)
        signs, bound = cheapest_signs(
            self.geometry, goal.signed_costs, self._settled_signs(), runner
        )
        best.bound, labels = max(best.bound, goal.lost + bound), self.core.labels_of(signs)
        if self.core.conditions.admits(np.packbits(labels)):
            best.offer(labels[None])

    def _cuts_for(self, best: Best) -> Iterator[Work]:
        """Branch and cut, which goes on from where it paused. It yields the work of each step."""
        if not self.can_cut:
            return
        goal = self._goal(best)
        problem = self._problem(goal)

        def meet(signs: np.ndarray, point: np.ndarray | None) -> None:
            is_better = goal.worst_cost_of(signs) < problem.limit
            if self._meet(signs, point, is_wanted=is_better):
                best.offer(self.members[-1][None])
                problem.limit = best.cost - goal.lost

        search = BranchAndCut(problem, self._conflicts, meet, self.budgets)
        for work in search.search(self._settled_signs()):
            best.bound = max(best.bound, goal.lost + min(problem.bound, problem.limit))
            yield work
            problem.limit = best.cost - goal.lost
        best.bound = best.cost

    # Between labels of the model's rows, and signs of the geometry's distinct rows.

    @cached_property
    def _conflicts(self) -> Conflicts:
        return Conflicts(Feasibility(self.geometry))

    def _goal(self, best: Best) -> ErrorBudget:
        costs = best.target.costs
        return self.base.budget(np.where(best.target.labels, costs, -costs), best.cost - 1)

    def _problem(self, budget: ErrorBudget) -> Problem:
        # A deadline may have abandoned the last programs midway.
        programs = self._conflicts.programs = Feasibility(self.geometry)
        wanted = np.sign(budget.signed_costs).astype(np.int8)
        return Problem(programs, wanted, np.abs(budget.signed_costs), budget.most + 1)

    def _meet(self, signs: np.ndarray, point: np.ndarray | None, is_wanted: bool = False) -> bool:
        """Note a chamber with these signs, if it surely agrees, and is wanted or has news."""
        geometry, fixed, own = self.geometry, self.base.fixed_signs, self._on_own_rows(signs)
        is_over = any(budget.worst_cost_of(signs) > budget.most for budget in self.budgets)
        if is_over or (signs != fixed)[fixed != 0].any():
            return False
        if self.members and not (is_wanted or (np.array([own < 0, own > 0]) & ~self.seen).any()):
            return False
        labels = extend_signs(geometry.matrix, geometry.source, geometry, signs, point)
        self.note(self.core.labels_of(np.where(labels[geometry.source], 1, -1))[None])
        return True

    def _on_own_rows(self, signs: np.ndarray) -> np.ndarray:
        return np.append(signs, 0)[self.row_of] * self.orientation

    def _signs_of(self, labels: np.ndarray) -> np.ndarray:
        return self.geometry.unpack(np.packbits(self.base.cone_labels(labels)))

    def _settled_signs(self) -> np.ndarray:
        return self._signs_of(self.members[-1]) * self._with_parallels(self.is_settled)[:-1]

    def _with_parallels(self, rows: np.ndarray) -> np.ndarray:
        """The distinct rows that are fixed or among these, and a last True for zero rows."""
        is_fixed = np.append(self.base.fixed_signs != 0, True)
        is_fixed[self.row_of[rows]] = True
        return is_fixed


def _go_on(steps: Iterator[Work], work: Work, until: Callable[[], bool] = lambda: False) -> bool:
    """Take steps until they have done so much work, or are not needed. True if they ran out."""
    for done in steps:
        stop_if_asked()
        if (work := work - done) <= 0 or until():
            return False
    return True
