"""Choosing among the methods by counted work, and turning their result into labels.

Guesses lower the limit, while conflicts and boxes of weights each raise the bound. They take turns,
and one of the two leads, with most of the work: boxes if the rank suits them and the gap is wide,
and otherwise whichever last raised the bound. The sweep's work is known in advance, so it takes
over once they have spent a share of that.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import extend_signs, labels_at
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.boxes.filter import HIGHEST_RANK
from labelings.fitting.boxes.proof import split_boxes
from labelings.fitting.branch import BRIEF_PROGRAMS, branch_and_bound
from labelings.fitting.budgets import net_costs
from labelings.fitting.cuts.proof import branch_and_cut, can_use_cuts
from labelings.fitting.guesses import guesses
from labelings.fitting.problem import Problem
from labelings.fitting.sweep.filter import sweep_work
from labelings.fitting.sweep.proof import sweep
from labelings.parallel import Runner, stop_if_asked
from labelings.work import HOPELESS, Work

Until = Callable[[int, int, Work], bool]

_ENDED = object()
_PROGRAMS_IN_A_TURN, _IDLE_TURNS = 8, 16
LOW_RANK = 5  # up to it, conflicts seldom beat boxes
USUAL_RANK_FOR_BOXES = 9  # above it they seldom beat conflicts
_NARROW_GAP = 6  # errors from the bound to the limit; each one doubles the work on conflicts
_STALL = 40  # times the work that it took to reach the present bound
_HEAD_START: Work = 0.004  # of conflicts, which settle the easiest problems


@dataclass(eq=False)
class _Method:
    """Steps, and their share of the work when they lead the proof, and when they do not."""

    steps: Iterator[object]
    leading_share: float
    share: float
    due: float = 0.0  # the work done, over the share


def least_loss(
    geometry: Geometry,
    labels: np.ndarray,
    costs: np.ndarray,
    runner: Runner,
    *,
    fixed: np.ndarray | None = None,
    rounds: int | None = None,
    until: Until | None = None,
) -> tuple[np.ndarray, int]:
    """The best labeling found while the runner allows, and a lower bound on the cost of any.

    Only labelings count that get the `fixed` rows right, and there must be one. With `rounds`, it
    settles for that many rounds of guessing and branching. It also ends once `until` holds of the
    lower bound, the best cost so far and the work spent.
    """
    fixed = np.zeros(len(labels), bool) if fixed is None else fixed
    costs, limit = with_fixed_rows(costs, fixed)
    fitted, bound = loss_below(geometry, labels, costs, limit, runner, rounds=rounds, until=until)
    return any_labeling(geometry.matrix, labels, fixed) if fitted is None else fitted, bound


def with_fixed_rows(costs: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, int]:
    """Costs, and a limit that a labeling stays below just if it gets the fixed rows right."""
    limit = int(costs[~fixed].sum()) + 1
    return np.where(fixed, np.array(limit, object), costs), limit


def any_labeling(matrix: RationalMatrix, labels: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """One that gets the fixed rows right, with no search."""
    fitted = labels_at(matrix, np.zeros(matrix.shape[1]))
    if (fitted == labels)[fixed].all():
        return fitted
    part = Geometry(matrix.take(np.flatnonzero(fixed)), reorder=False)
    rows = np.flatnonzero(fixed)[part.source]
    return extend_signs(matrix, rows, part, np.where(labels[rows], 1, -1).astype(np.int8), None)


def loss_below(
    geometry: Geometry,
    labels: np.ndarray,
    costs: np.ndarray,
    limit: int,
    runner: Runner,
    *,
    rounds: int | None = None,
    until: Until | None = None,
    is_unlikely: bool = False,
) -> tuple[np.ndarray | None, int]:
    """As `least_loss`, but only for costs below a limit. The labeling is None if none was found."""
    net, lost = net_costs(geometry, labels, costs)
    matters, problem = np.flatnonzero(net), None
    if lost >= limit:
        return None, limit
    if not len(matters):
        return labels_at(geometry.matrix, np.zeros(geometry.matrix.shape[1])), lost
    with runner.until_deadline():
        limit = int(min(limit - lost, np.abs(net).sum() + 1))
        problem = Problem.on(geometry, matters, net[matters], limit)
        problem.is_unlikely = is_unlikely
        steps = _solve(problem, runner) if rounds is None else _try(problem, rounds)
        _follow(problem, steps if until is None else _cut(problem, steps, lost, until), runner)
    bound = lost + (min(problem.bound, problem.limit) if problem else 0)
    if problem is None or problem.right is None:
        return None, bound
    rows, signs = geometry.source[matters], problem.wanted * problem.right
    return extend_signs(geometry.matrix, rows, problem.geometry, signs, problem.point), bound


def _follow(problem: Problem, steps: Iterator[None], runner: Runner) -> None:
    with runner.track("Lower bound, as a share of the best fit") as stage:
        counted = 0.0
        for _ in steps:
            stage.total, stage.done = 1.0, problem.bound / max(problem.limit, 1)
            stop_if_asked()
            if not runner.allows(problem.work - counted):
                return
            counted = problem.work


def _cut(problem: Problem, steps: Iterator[None], lost: int, until: Until) -> Iterator[None]:
    return takewhile(
        lambda _: not until(lost + problem.bound, lost + problem.limit, problem.work), steps
    )


def _try(problem: Problem, rounds: int) -> Iterator[None]:
    proof = branch_and_bound(problem)
    for _ in islice(guesses(problem), rounds):
        yield from islice(proof, BRIEF_PROGRAMS)
        if problem.solved:
            return


def _solve(problem: Problem, runner: Runner) -> Iterator[None]:
    """Solve a problem in which every row matters, pausing often."""
    rank, head_start = problem.geometry.rank, _head_start(problem)
    sweeping = sweep_work(problem.geometry.n, rank)
    will_sweep = rank > 1 and sweeping <= min(4 * runner.work, 30 * HOPELESS)
    guessing = _Method(guesses(problem), 8, 8, _HEAD_START if problem.is_unlikely else 0.0)
    leader = conflicts = _Method(_on_conflicts(problem), 32, 2)
    boxes = _Method(split_boxes(problem, runner, _solve), 64, 0.5, head_start / 32)
    methods = [guessing, conflicts] + [boxes] * (1 < rank <= HIGHEST_RANK)
    narrow_gap, raised_at = _NARROW_GAP * problem.typical_cost * (rank > LOW_RANK), 0.0
    while not problem.solved:
        is_near = problem.limit - problem.bound <= narrow_gap
        if will_sweep and problem.work > sweeping / (2 if is_near else 4):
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


def _head_start(problem: Problem) -> Work:
    """How long to try conflicts before boxes. More dimensions favour them, and so do few rows."""
    n, rank = problem.geometry.n, problem.geometry.rank
    if rank <= LOW_RANK:
        return _HEAD_START / (16 if problem.is_unlikely else 1)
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
