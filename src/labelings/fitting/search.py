"""From labels with costs to a `Problem` on the distinct rows, and from its solution to labels."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import extend_signs, labels_at
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.branch import BRIEF_PROGRAMS, branch_and_bound
from labelings.fitting.budgets import net_costs
from labelings.fitting.guesses import guesses
from labelings.fitting.problem import Problem
from labelings.fitting.schedule import solve
from labelings.parallel import Runner, stop_if_asked

Until = Callable[[int, int], bool]  # of the lower bound, and the best cost so far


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
    settles for that many rounds of guessing and branching. It also ends once `until` holds.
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
    expects_none: bool = False,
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
        problem.expects_none = expects_none
        steps = solve(problem, runner) if rounds is None else _guess_and_branch(problem, rounds)
        _run(problem, steps, runner, until, lost)
    bound = lost + (min(problem.bound, problem.limit) if problem else 0)
    if problem is None or problem.right is None:
        return None, bound
    rows, signs = geometry.source[matters], problem.wanted * problem.right
    return extend_signs(geometry.matrix, rows, problem.geometry, signs, problem.point), bound


def _run(
    problem: Problem, steps: Iterator[None], runner: Runner, until: Until | None, lost: int
) -> None:
    """Take the steps while the runner allows, and show how the bound nears the limit."""
    with runner.track("Proving the fit") as stage:
        counted = 0.0
        for _ in steps:
            if until and until(lost + problem.bound, lost + problem.limit):
                return
            stage.total, stage.done = 1.0, problem.bound / max(problem.limit, 1)
            stop_if_asked()
            if not runner.allows(problem.work - counted):
                return
            counted = problem.work


def _guess_and_branch(problem: Problem, rounds: int) -> Iterator[None]:
    proof = branch_and_bound(problem)
    for _ in islice(guesses(problem), rounds):
        yield from islice(proof, BRIEF_PROGRAMS)
        if problem.solved:
            return
