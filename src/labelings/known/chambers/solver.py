"""The solver for chambers.

Branch and cut goes first where the rank is high, and a list where it is low. Neither has a good
forecast, so each gets a limited turn before the other gets a longer one.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from labelings.fitting.budgets import ErrorBudget
from labelings.fitting.cuts.proof import BranchAndCut
from labelings.fitting.schedule import USUAL_RANK_FOR_BOXES
from labelings.known.agreeing import EXACT_WORK, Cheapest
from labelings.known.chambers.agreeing import AgreeingChambers
from labelings.known.chambers.chain import corner_of
from labelings.known.chambers.cuts import run_for
from labelings.known.chambers.search import cheapest_signs, draw_of
from labelings.known.chambers.superset import ChamberSuperset
from labelings.known.solver import Solver
from labelings.known.supersets import PATIENCE
from labelings.parallel import Runner
from labelings.work import HOPELESS, QUICK, SLICE, Work


class ChamberSolver(Solver):
    """Signs are those of the geometry's distinct rows. `row_of` finds them for the model's rows."""

    agreeing: AgreeingChambers

    def __init__(self, agreeing: AgreeingChambers) -> None:
        super().__init__(agreeing)
        self.geometry, own_rows = agreeing.model.geometry, agreeing.model.own_rows
        self.row_of = self.geometry.row_of[own_rows]
        self.orientation = self.geometry.orientation[own_rows]
        self.is_settled = self._settled_distinct_rows()[self.row_of]
        self.cuts, self.has_loose = agreeing.new_cuts(), bool(agreeing.conditions.loose)

    # Which rows are ambiguous.

    def _deciding(self, limit: Work, runner: Runner) -> Iterator[None]:
        agreeing = self.agreeing
        if not (self.has_loose and self.cuts.go_first):
            self._read(agreeing.quick_list(runner))
            yield
        self._note_a_member(runner)
        yield
        if self.has_loose and self.cuts.are_usable:
            quick, search = min(QUICK, limit / 8), self.cuts.for_any(self._note_if_new)
            self._cut_rows(search, self.cuts.turn * quick / 4, limit / 8, runner)
            yield
            self._run_the_chain(quick)
            yield
            self._read(agreeing.quick_list(runner))
            yield
            if self.geometry.rank > USUAL_RANK_FOR_BOXES or len(agreeing.conditions.loose) > 1:
                self._cut_rows(search, limit / 16, limit / 8, runner)
                yield
        self._read_the_cone(limit, runner)
        yield
        yield from self._searching_rows(limit, runner)

    def _cut_rows(self, search: BranchAndCut, each: Work, most: Work, runner: Runner) -> None:
        """Give `each` to every open row, and then more, as long as that decides most of them."""
        before = math.inf
        while each <= most and 0 < 2 * (left := self.is_open.sum()) <= before:
            self._try_each_row(partial(self._cut_row, search), each, 4 * each, runner)
            before, each = left, 4 * each

    def _cut_row(self, search: BranchAndCut, row: int, work: Work, runner: Runner) -> None:
        fixed = self._settled_signs()
        fixed[self.row_of[row]] = self.orientation[row] * self._unseen_sign(row)
        has_ended = run_for(search.search(fixed), work, until=lambda: not self._is_still_open(row))
        if has_ended and self._is_still_open(row):
            self._settle(row)

    def _note_if_new(self, signs: np.ndarray, point: np.ndarray | None) -> None:
        if self._are_new(signs) and self.cuts.surely_agree(signs):
            self.note(self.cuts.completed(signs, point))

    def _are_new(self, signs: np.ndarray) -> bool:
        """Whether partial signs give some row a label that it was not yet seen to have."""
        own = self._on_own_rows(signs)
        return bool((np.array([own < 0, own > 0]) & ~self.seen).any())

    def _run_the_chain(self, work: Work) -> None:
        """It meets many labelings for little work. It stops once they decide no more rows."""
        if (chain := self.agreeing.chain) is None:
            return
        rng, steps = np.random.default_rng(0), chain.fewest_steps
        state = corner_of(self.geometry, self._last_signs())
        draws = math.ceil(SLICE / (steps * chain.step_work))
        last_useful = 0
        for turn in range(int(work / (draws * steps * chain.step_work))):
            open_rows = self.is_open.sum()
            state, batch = chain.run(state, draws, steps, rng)
            if (agrees := self.agreeing.agrees(batch)).any():
                self.note(batch.take(agrees))
            last_useful = turn if self.is_open.sum() < open_rows else last_useful
            if not self.is_open.any() or turn > 1.5 * last_useful + 2:
                return

    def _read_the_cone(self, limit: Work, runner: Runner) -> None:
        """If no budget is left to spend, every row that crosses the cone has both labels."""
        if isinstance(superset := self.agreeing.superset(limit, runner), ChamberSuperset):
            self.is_settled |= self._on_own_rows(superset.cone.signs) != 0
            self.seen |= ~self.is_settled & (superset.cone.is_tight and not superset.budgets)

    def _settle(self, row: int) -> None:
        self.is_settled |= self.row_of == self.row_of[row]

    # The least cost.

    def _minimising(self, best: Cheapest, runner: Runner) -> Iterator[None]:
        cutting, turn = self._cutting(best), self.cuts.turn
        if self.has_loose and self.cuts.go_first:
            run_for(cutting, 2 * turn * QUICK)
            yield
        self._read(self.agreeing.quick_list(runner), best)
        yield
        if self.has_loose:
            run_for(cutting, turn * QUICK)
            yield
        work = min(runner.work / 8, EXACT_WORK) if self.has_loose else 0.7 * runner.work
        self._fit_without_budgets(best, runner.limited_to(work))
        yield
        list_work = self.agreeing.superset(EXACT_WORK, runner).list_work
        if list_work < min(PATIENCE * runner.work, 30 * HOPELESS):
            run_for(cutting, turn * min(list_work, runner.work) / 2)
            yield
            yield from super()._minimising(best, runner)
        run_for(cutting, math.inf)

    def _fit_without_budgets(self, best: Cheapest, runner: Runner) -> None:
        """Of the conditions, heed only the rows that are settled. Boxes can serve that search."""
        goal = self._budget_to_beat(best)
        signs, bound = cheapest_signs(self.geometry, goal, self._settled_signs(), runner)
        best.bound, draw = max(best.bound, goal.lost + bound), draw_of(self.geometry, signs)
        if self.agreeing.agrees(draw).all():
            best.offer(draw)

    def _cutting(self, best: Cheapest) -> Iterator[Work]:
        """Branch and cut, which goes on from where it paused. It yields the work of each step."""
        if not self.cuts.are_usable:
            return
        goal = self._budget_to_beat(best)
        problem = self.cuts.problem(goal)

        def meet(signs: np.ndarray, point: np.ndarray | None) -> None:
            is_wanted = goal.worst_cost_of(signs) < problem.limit or self._are_new(signs)
            if is_wanted and self.cuts.surely_agree(signs):
                self.note(draw := self.cuts.completed(signs, point))
                best.offer(draw)
                problem.limit = best.cost - goal.lost

        for work in self.cuts.for_cheapest(problem, meet).search(self._settled_signs()):
            best.bound = max(best.bound, goal.lost + min(problem.bound, problem.limit))
            yield work
            problem.limit = best.cost - goal.lost
        best.bound = best.cost

    def _budget_to_beat(self, best: Cheapest) -> ErrorBudget:
        return self.agreeing.budget(best.signed_costs, best.cost - 1)

    # Between the model's rows and the geometry's distinct rows.

    def _on_own_rows(self, signs: np.ndarray) -> np.ndarray:
        return np.append(signs, 0)[self.row_of] * self.orientation

    def _last_signs(self) -> np.ndarray:
        return self.geometry.unpack(self.members[-1].packed[0])

    def _settled_signs(self) -> np.ndarray:
        return self._last_signs() * self._settled_distinct_rows()[:-1]

    def _settled_distinct_rows(self) -> np.ndarray:
        """A mask, with a last True for the zero rows, whose `row_of` is -1."""
        is_settled = np.append(self.agreeing.model.fixed_signs != 0, True)
        is_settled[self.row_of[self.is_settled]] = True
        return is_settled
