"""Sharing the work on one problem among the methods.

Guesses lower the limit, while conflicts and boxes of weights each raise the bound. They take turns,
and one of the two leads, with most of the work: boxes if the rank suits them and the gap is wide,
and otherwise whichever last raised the bound. The sweep's work is known in advance, so it takes
over once they have spent a share of that.

Each method is far ahead on some input. `benchmarks/fitting.py methods` names one for each.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from labelings.fitting.boxes.filter import HIGHEST_RANK
from labelings.fitting.boxes.proof import split_boxes
from labelings.fitting.branch import branch_and_bound
from labelings.fitting.cuts.proof import branch_and_cut, can_use_cuts
from labelings.fitting.guesses import guesses
from labelings.fitting.problem import Problem
from labelings.fitting.sweep.filter import sweep_work
from labelings.fitting.sweep.proof import sweep
from labelings.parallel import Runner
from labelings.work import HOPELESS, Work

LOW_RANK = 5  # up to it, conflicts seldom beat boxes
USUAL_RANK_FOR_BOXES = 9  # above it they seldom beat conflicts

_ENDED = object()
_PROGRAMS_IN_A_TURN, _IDLE_TURNS = 8, 16
_NARROW_GAP = 6  # errors from the bound to the limit; each one doubles the work on conflicts
_STALL = 40  # times the work that it took to reach the present bound
_HEAD_START: Work = 0.004  # of conflicts, which settle the easiest problems


@dataclass(eq=False)
class _Method:
    """Steps, and their share of the work when they lead the proof, and when they do not."""

    steps: Iterator[object]
    leading_share: float
    share: float
    due: float = 0.0  # the work done, over the share; the least goes next


def solve(problem: Problem, runner: Runner) -> Iterator[None]:
    """Solve a problem in which every row matters, pausing often."""
    rank, head_start = problem.geometry.rank, _head_start(problem)
    guessing = _Method(guesses(problem), 8, 8, _HEAD_START if problem.expects_none else 0.0)
    conflicts = _Method(_on_conflicts(problem), 32, 2)
    boxes = _Method(split_boxes(problem, runner, solve), 64, 0.5, head_start / 32)
    methods = [guessing, conflicts, boxes] if 1 < rank <= HIGHEST_RANK else [guessing, conflicts]
    narrow_gap = _NARROW_GAP * problem.typical_cost if rank > LOW_RANK else 0
    sweeping, leader, raised_at = _affordable_sweep(problem, runner), conflicts, 0.0
    while not problem.solved:
        is_near = problem.limit - problem.bound <= narrow_gap
        if problem.work > sweeping / (2 if is_near else 4):
            yield from sweep(problem, runner)
            return
        method, bound, work = min(methods, key=lambda each: each.due), problem.bound, problem.work
        if next(method.steps, _ENDED) is _ENDED:
            methods.remove(method)
        if problem.bound > bound:
            leader, raised_at = method, problem.work
        is_far = not is_near and problem.work > head_start
        if is_far and rank <= USUAL_RANK_FOR_BOXES and boxes in methods:
            leader = boxes
        # Ties can stall boxes that began well, so conflicts then get their full share too.
        leads = method is leader or (method is conflicts and problem.work > _STALL * raised_at)
        method.due += (problem.work - work) / (method.leading_share if leads else method.share)
        yield


def _affordable_sweep(problem: Problem, runner: Runner) -> Work:
    """The sweep's work; or infinity, if it does not apply or has no chance of ending in time."""
    n, rank = problem.geometry.n, problem.geometry.rank
    work = sweep_work(n, rank)
    return work if rank > 1 and work <= min(4 * runner.work, 30 * HOPELESS) else math.inf


def _head_start(problem: Problem) -> Work:
    """How long to try conflicts before boxes. More dimensions favour them, and so do few rows."""
    n, rank = problem.geometry.n, problem.geometry.rank
    if rank <= LOW_RANK:
        return _HEAD_START / (16 if problem.expects_none else 1)
    return _HEAD_START * 4 ** min(rank - LOW_RANK + (n <= 20 * rank), 4)


def _on_conflicts(problem: Problem) -> Iterator[None]:
    """Branch while that raises the bound briskly, and then use cuts, unless their size forbids.

    A small program takes little longer than choosing the next method, so a turn has several.
    """
    programs, idle_turns = branch_and_bound(problem), 0
    while idle_turns < _IDLE_TURNS or not can_use_cuts(problem.geometry):
        bound = problem.bound
        if not list(islice(programs, _PROGRAMS_IN_A_TURN)):
            return
        idle_turns = 0 if problem.bound > bound else idle_turns + 1
        yield
    yield from branch_and_cut(problem)
