"""A proof by splitting boxes of weights: quick for many rows and a low rank.

Each pass searches all boxes for a cost below a target, and so raises the lower bound to it. Targets
rise so that each pass takes several times as long as the last. The boxes go out in waves whose
tasks depend only on earlier waves, so the fit is the same for any number of workers.
"""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelings.fitting.boxes.filter import (
    ROW_VISIT,
    BoxRows,
    box_rows,
    covers_all_weights,
    cube_faces,
    explore,
    is_finest,
    unstuck,
    verdicts,
)
from labelings.fitting.branch import BRIEF_PROGRAMS, branch_and_bound
from labelings.fitting.problem import Problem
from labelings.parallel import Runner
from labelings.work import SLICE, Work

Solve = Callable[[Problem, Runner], Iterator[None]]

_GROWTH = 6  # of the work, from one pass to the next
_WAVE_TASKS = 64
_WAVE_BOXES = 1024
_TASK_WORK = SLICE / 125, 0.8 * SLICE  # the least, which dwarfs a task's set-up, and the most
_STUCK_BOX: Work = 1e-5
_SET_UP: Work = 1e-3
_MEMO_BYTES = 2**26


def split_boxes(problem: Problem, runner: Runner, solve: Solve) -> Iterator[None]:
    """Raise `problem.bound`, pausing often. It ends at once if floats cannot hold the rows.

    Every row must matter. `solve` takes the problems of lower rank that ties give rise to.
    """
    rows = box_rows(problem)
    if not covers_all_weights(rows):
        return
    boxes, passes = _BoxPasses(problem, rows, runner, solve), list[tuple[int, Work]]()
    while not problem.solved:
        boxes.target, before = max(_next_target(passes, problem), problem.bound + 1), boxes.work
        yield from boxes.run_pass()
        problem.bound = max(problem.bound, boxes.cutoff)
        passes.append((boxes.cutoff, boxes.work - before))
        yield


def _next_target(passes: list[tuple[int, Work]], problem: Problem) -> int:
    """Take the work to grow exponentially with the target, as it did over the last two passes."""
    if problem.expects_none:
        return problem.limit
    if len(passes) < 2:
        return problem.bound + len(passes) * (problem.limit - problem.bound) // 8
    (earlier, earlier_work), (last, work) = passes[-2:]
    strides = math.log(_GROWTH) / math.log(max(work / earlier_work, _GROWTH**0.5))
    rise = (last - earlier) * round(100 * strides) // 100
    # A pass to the limit is dear while that is loose, and the passes before it tighten it.
    if 5 * (gap := problem.limit - last) > problem.limit:
        return last + min(rise, 3 * gap // 4)
    return problem.limit if 2 * gap <= 3 * rise else last + rise


class _LeastCost(NamedTuple):
    """What is known of the least cost of some rows, with no regard to the others."""

    bound: int
    right: np.ndarray | None  # a solution that attains the bound
    limit: int  # the search looked below this


@dataclass(eq=False)
class _BoxPasses:
    """What the passes share. `work` is that of boxes least, and `known` is by set of rows."""

    problem: Problem
    rows: BoxRows
    runner: Runner
    solve: Solve
    target: int = 0
    work: Work = 0.0
    known: dict[bytes, _LeastCost] = field(default_factory=dict)

    @property
    def cutoff(self) -> int:
        return min(self.target, self.problem.limit)

    def run_pass(self) -> Iterator[None]:
        """Show that nothing costs less than `cutoff`. The newest boxes go first, so few wait."""
        waiting = list(cube_faces(len(self.rows.columns)))
        while waiting:
            wave = waiting[-_WAVE_BOXES:]
            del waiting[-_WAVE_BOXES:]
            stuck = self._explore(np.array(wave), waiting)
            yield
            for box in stuck:
                if not (yield from self._settle(box)):
                    waiting.append(unstuck(box))

    def _explore(self, wave: np.ndarray, waiting: list[np.ndarray]) -> list[np.ndarray]:
        """Add to `waiting` the boxes that are left, and return those that are stuck."""
        problem, costs, stuck = self.problem, self.problem.coarse_costs(), list[np.ndarray]()
        work = np.clip(self.work / (4 * _WAVE_TASKS), *_TASK_WORK)
        limits = costs.cutoff(self.cutoff), costs.cutoff(problem.limit), int(work / ROW_VISIT)
        tasks = [(wave[k::_WAVE_TASKS].copy(), *limits) for k in range(len(wave[:_WAVE_TASKS]))]
        # Tasks this short are done sooner than they are handed out.
        runner = self.runner.serial() if work < 1e-3 else self.runner
        for found in runner.map(explore, self.rows, tasks):
            if found.best.any():
                problem.offer_point(found.best, found.best @ self.rows.columns)
            self.target = min(self.target, found.cutoff << costs.shift)
            waiting.extend(found.left)
            stuck.extend(found.stuck)
            self._charge(found.visits * ROW_VISIT + 3e-5)
        return stuck

    def _settle(self, box: np.ndarray) -> Generator[None, None, bool]:
        """Whether exact methods have dealt with all that is below the cutoff in a stuck box."""
        problem, verdict = self.problem, verdicts(self.rows, box)
        right, unsettled = verdict > 0, verdict == 0
        wrong = problem.cost_of(verdict >= 0)
        self._charge(_STUCK_BOX + self.rows.columns.size * ROW_VISIT)
        yield
        if wrong >= self.cutoff:
            return True
        least = yield from self._least_cost(unsettled, self.cutoff - wrong)
        if least.right is not None and wrong + least.bound < self.cutoff:
            # If the unsettled rows share a point of the box, any signs of theirs occur near it.
            self._charge(problem.programs.work)
            if problem.programs.conflict(problem.wanted * (right | least.right)) is None:
                problem.offer(right | least.right, problem.programs.point)
        if wrong + least.bound >= self.cutoff:
            return True
        around = problem.masked(verdict >= 0, self.cutoff - wrong)
        most = None if is_finest(box) else BRIEF_PROGRAMS
        yield from self._charged(around, islice(branch_and_bound(around, right), most))
        if around.right is not None:
            problem.offer(around.right, around.point)
        return around.solved

    def _least_cost(self, rows: np.ndarray, limit: int) -> Generator[None, None, _LeastCost]:
        """Search some rows for a cost below a limit: to the end, if their rank is lower."""
        key, problem = np.packbits(rows).tobytes(), self.problem
        known = self.known.get(key)
        if known and (known.right is not None or max(known.limit, known.bound) >= limit):
            return known
        inner, places = problem.masked(rows, limit), np.ones(len(rows), bool)
        yield from self._charged(inner, islice(branch_and_bound(inner), BRIEF_PROGRAMS))
        if not inner.solved:
            self._charge(_SET_UP)
            lower = problem.restricted(rows, limit)
            if lower.geometry.rank < problem.geometry.rank:
                inner, places, lower.bound = lower, rows, inner.bound
                yield from self._charged(inner, self.solve(inner, self.runner.quiet()))
        right = None
        if inner.solved and inner.right is not None:
            right = np.zeros(len(rows), bool)
            right[places] = inner.right
        if len(self.known) * (2 * len(rows) + 400) > _MEMO_BYTES:
            self.known.clear()
        self.known[key] = _LeastCost(min(inner.bound, inner.limit), right, limit)
        return self.known[key]

    def _charged(self, inner: Problem, steps: Iterator[None]) -> Iterator[None]:
        """The steps of another problem, whose work counts as this one's."""
        counted = 0.0
        for _ in steps:
            self._charge(inner.work - counted)
            counted = inner.work
            yield
        self._charge(inner.work - counted)

    def _charge(self, work: Work) -> None:
        self.work += work
        self.problem.work += work
