"""Branch and cut on conflicts: the least cost of a chamber, within any budgets.

It suits tied data of any rank, whose conflicts are small. The method follows Pfetsch's for the
maximum feasible subsystem (2008). A node fixes some signs. Its `Relaxation` gives each other row a
fraction, `peel` proposes conflicts that those fractions ignore, and the program is solved again
with them. Then a row takes each sign in turn.

Floats only steer. A node is dropped by a `proved_bound` on proved conflicts or, once it has fixed
every row that matters, by one exact program.
"""

import heapq
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.fitting.budgets import ErrorBudget, tightened
from labelings.fitting.cuts.conflicts import Conflicts
from labelings.fitting.cuts.peeling import peel
from labelings.fitting.cuts.relaxation import Bound, Relaxation
from labelings.fitting.problem import Problem
from labelings.work import Work

Listener = Callable[[np.ndarray, np.ndarray | None], object]

_ROOT_ROUNDS, _ROUNDS, _MOST_ROUNDS = 8, 3, 50  # of cuts at one node
_STALL = 0.002  # a rise of the root's cost, as a share of its room
_RECALLED = 50  # old conflicts in one round
_LIGHT = 0.95  # a conflict cuts a solution off if it weighs less than 1
_NEARLY_WHOLE = 1e-6
_WAITING_BYTES = 2**27


def can_use_cuts(geometry: Geometry) -> bool:
    """Whether each step is short enough to be of use, and to heed a deadline."""
    return 0 < geometry.rank <= 200 and geometry.n <= 50_000


class _Node(NamedTuple):
    bound: int  # proved
    excess: float  # of its parent's program, which breaks ties
    age: int  # 0 for the root and then negative, so that the newest is first
    fixed: np.ndarray


class BranchAndCut:
    """Searches for the chambers that cost less than `problem.limit` and are within the `budgets`.

    Args:
        on_chamber: Is told of signs that a chamber is proved to have, where 0 is unknown, and
            perhaps of a point with them. They may break the budgets. If they are what is sought, it
            must lower the limit to their cost, or the search must be abandoned.
    """

    def __init__(
        self,
        problem: Problem,
        conflicts: Conflicts,
        on_chamber: Listener,
        budgets: Sequence[ErrorBudget] = (),
    ) -> None:
        self.problem, self.conflicts = problem, conflicts
        self.on_chamber, self.budgets = on_chamber, budgets
        self.signed_costs = problem.costs * problem.wanted
        self.step = math.gcd(*self.signed_costs.tolist()) or 1  # between two costs
        self.program = Relaxation(self.signed_costs, budgets, conflicts.width)
        every = [*(budget.signed_costs for budget in budgets), self.signed_costs]
        self.matters = np.any([costs != 0 for costs in every], axis=0)
        # The rest only steers. The first budget is the data, as a rule, and so is the best guide.
        self.scaled_costs = np.array([c / max(np.abs(c).max(), 1) for c in every], float)
        self.likely_signs, sizes = np.sign(every[0]).astype(np.int8), np.abs(self.scaled_costs[0])
        self.importance = sizes + 0.1 * sizes.mean() + 1e-100
        self.rng = np.random.default_rng(0)

    def search(self, fixed: np.ndarray) -> Iterator[Work]:
        """Raise `problem.bound`, among the chambers with some fixed signs. Yield the work done.

        The least bound goes first. While too many nodes wait, the search is depth first.
        """
        problem, ages = self.problem, count(0, -1)
        waiting, diving = [_Node(0, 0.0, next(ages), fixed)], list[_Node]()
        while waiting or diving:
            if not diving:
                problem.bound = max(problem.bound, min(waiting[0].bound, problem.limit))
            node = diving.pop() if diving else heapq.heappop(waiting)
            if node.bound >= problem.limit:
                continue
            bound, children = yield from self._expand(node)
            for signs in children:
                child = _Node(bound, self.program.excess, next(ages), signs)
                if len(waiting) * (len(signs) + 300) < _WAITING_BYTES:
                    heapq.heappush(waiting, child)
                else:
                    diving.append(child)
        problem.bound = max(problem.bound, problem.limit)

    def _expand(self, node: _Node) -> Generator[Work, None, tuple[int, list[np.ndarray]]]:
        """A bound for the node, and the signs of its children."""
        problem, program, fixed = self.problem, self.program, node.fixed
        x, is_root, last_excess = np.full(len(fixed), 0.5), not node.age, -math.inf
        program.drop_idle_cuts()
        for turn in range(_MOST_ROUNDS + 1):
            goal = self._goal()
            if (tighter := tightened(fixed, [*self.budgets, goal])) is None:
                return node.bound, []
            fixed = tighter
            for _ in program.solve(fixed, goal.most - goal.cost_of(fixed)):
                yield self._count_work()
            if program.x is None:
                break
            if is_root:  # which may last long, and whose bound is the whole search's
                problem.bound = max(problem.bound, self._least_cost(program.bound()))
            x, rise, last_excess = program.x, program.excess - last_excess, program.excess
            is_whole = np.abs(x - np.rint(x)).max() < _NEARLY_WHOLE
            rises = is_root and (turn < _ROOT_ROUNDS or rise > _STALL * program.room)
            if turn == _MOST_ROUNDS or not (is_whole or rises or turn < _ROUNDS):
                break
            if program.excess > 1e-4 or not len(cuts := self._cuts(x, fixed, is_whole)):
                break
            program.add(cuts)
            yield self._count_work()
        branches = self._branches(node.bound, x, fixed)
        yield self._count_work()
        return branches

    def _goal(self) -> ErrorBudget:
        """The limit, as a budget."""
        return ErrorBudget(self.signed_costs, (self.problem.limit - 1) // self.step * self.step)

    def _least_cost(self, proof: Bound) -> int:
        """The next possible cost up from a bound. Signs may be fixed that hold below the limit."""
        steps = -(-proof.least // (proof.scale * self.step)) if proof.scale else 0
        return min(steps * self.step, self.problem.limit)

    def _branches(
        self, bound: int, x: np.ndarray, fixed: np.ndarray
    ) -> tuple[int, list[np.ndarray]]:
        """Prove the program's bound, fix the rows that it forces, and choose one to branch on."""
        proof = self.program.bound()
        if (slack := proof.scale * self._goal().most - proof.least) < 0:
            return bound, []
        bound = max(bound, self._least_cost(proof))
        fixed = np.where(proof.penalties > slack, proof.preferred, fixed)
        if not (is_free := self.matters & (fixed == 0)).any():
            self._decide(fixed)
            return bound, []
        # If no row is fractional, floats have failed to tell two costs apart: take the dearest.
        costs = self.scaled_costs
        paid = np.where(costs > 0, costs * (1 - x), -costs * x).sum(axis=0)
        scores = np.minimum(x, 1 - x) * self.importance + _NEARLY_WHOLE * paid
        is_chosen = np.arange(len(x)) == np.where(is_free, scores, -np.inf).argmax()
        nearer = 1 if x[is_chosen][0] > 0.5 else -1
        return bound, [np.where(is_chosen, sign, fixed) for sign in (-nearer, nearer)]

    def _cuts(self, x: np.ndarray, fixed: np.ndarray, is_whole: bool) -> np.ndarray:
        """Conflicts that cut a solution off. A literal weighs its distance from the solution."""
        is_used = self.matters | (fixed != 0)
        weights = np.where(is_used[:, None], np.column_stack([x, 1 - x]), 1.0)
        recalled = self.conflicts.lightest(weights.ravel(), _LIGHT, _RECALLED)
        signs = nearest = np.where(x > 0.5, 1, -1).astype(np.int8) * is_used
        if self.rng.random() < 0.5:
            is_split = (np.minimum(x, 1 - x) > 1e-3) & (self.likely_signs != 0)
            signs = np.where(is_split, self.likely_signs, nearest)
        cuts = np.vstack(
            [recalled, self._new_conflicts(signs, np.where(signs > 0, 1 - x, x), fixed)]
        )
        return self._decide(nearest) if is_whole and not len(cuts) else cuts

    def _new_conflicts(
        self, signs: np.ndarray, weights: np.ndarray, fixed: np.ndarray
    ) -> np.ndarray:
        """New conflicts among these signs. What is left of the signs at the end is a chamber's."""
        programs, rows = self.conflicts.programs, np.flatnonzero(signs)
        noise = self.rng.random((2, len(rows)))
        # The rows to set aside are those that the solution doubts, and that cost little.
        priorities = (weights[rows] + 0.05 * noise[0]) / np.sqrt(self.importance[rows])
        found = peel(
            programs.rows.unit[rows, : programs.geometry.rank] * signs[rows, None],
            (np.maximum(weights[rows], 0) + 1e-3 * noise[1]) / _LIGHT,
            priorities * (fixed[rows] == 0),
        )
        self.conflicts.work += found.work
        if found.point is not None:
            programs.point = found.point
            self.on_chamber(programs.signs_at_point(), found.point)
        return self.conflicts.proved(np.append(rows, -1)[found.conflicts], signs)

    def _decide(self, signs: np.ndarray) -> np.ndarray:
        """One conflict among these signs; or none, and then they are a chamber's."""
        if not len(conflict := self.conflicts.among(signs)):
            self.on_chamber(signs, self.conflicts.programs.point)
        return conflict

    def _count_work(self) -> Work:
        work = self.program.work + self.conflicts.work
        self.program.work = self.conflicts.work = 0.0
        return work


def branch_and_cut(problem: Problem) -> Iterator[None]:
    """Solve a problem that has no budgets, pausing often."""

    def on_chamber(signs: np.ndarray, point: np.ndarray | None) -> None:
        problem.offer(signs * problem.wanted > 0, point)

    search = BranchAndCut(problem, Conflicts(problem.programs), on_chamber)
    for work in search.search(np.zeros_like(problem.wanted)):
        problem.work += work
        yield
