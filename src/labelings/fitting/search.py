"""Choosing among guessing, branching and sweeping, and turning their result into labels."""

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import extend_signs, labels_at
from labelings.fitting.branch import BRIEF_PROGRAMS, branch_and_bound, run_for
from labelings.fitting.guesses import guess_seconds, guesses
from labelings.fitting.problem import Problem
from labelings.fitting.rays import sweep_seconds
from labelings.fitting.sweep import sweep
from labelings.parallel import Runner

_LONGEST_SWEEP_SECONDS = 1e5


def net_pulls(geometry: Geometry, labels: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, int]:
    """How much each distinct row gains by the sign +1, and the cost that no signs can avoid.

    Parallel rows share one sign, so the lesser of their two demands is lost in any case.
    """
    net, is_zero = np.zeros(geometry.n + 1, object), geometry.row_of < 0
    np.add.at(net, geometry.row_of, np.where(labels, costs, -costs) * geometry.orientation)
    lost = (costs[~is_zero].sum() - np.abs(net[:-1]).sum()) // 2
    return net[:-1], lost + costs[is_zero & ~labels].sum()


def least_loss(
    geometry: Geometry,
    labels: np.ndarray,
    costs: np.ndarray,
    runner: Runner,
    *,
    rounds: int | None = None,
) -> tuple[np.ndarray, int]:
    """The best labeling found by the runner's deadline, and a lower bound on the cost of any.

    With `rounds`, it settles for that many rounds of guessing and branching.
    """
    net, lost = net_pulls(geometry, labels, costs)
    matters, problem = np.flatnonzero(net), None
    if len(matters):
        with runner.until_deadline():
            problem = Problem.on(geometry, matters, net[matters], int(np.abs(net).sum()) + 1)
            _solve(problem, rounds, runner)
    bound = lost + (min(problem.bound, problem.limit) if problem else 0)
    if problem is None or problem.right is None:
        return labels_at(geometry.matrix, np.zeros(geometry.matrix.shape[1])), bound
    rows, signs = geometry.source[matters], problem.wanted * problem.right
    return extend_signs(geometry.matrix, rows, problem.geometry, signs, problem.point), bound


def _solve(problem: Problem, most_rounds: int | None, runner: Runner) -> None:
    """Guess and branch by turns. Sweep once they have taken a share of what the sweep would."""
    n, rank = problem.geometry.n, problem.geometry.rank
    guessing, proof = guesses(problem), branch_and_bound(problem)
    seconds = sweep_seconds(n, rank)
    will_sweep = (
        most_rounds is None
        and rank > 1
        and seconds <= min(4 * runner.deadline.allowance, _LONGEST_SWEEP_SECONDS)
    )
    programs = max(int(4 * guess_seconds(n, rank) / problem.programs.seconds), 8)
    rounds = 0
    with runner.track("Searching, rounds", None) as advance:
        while not problem.solved and not (will_sweep and problem.work > seconds / 4):
            if rounds == most_rounds:
                return
            next(guessing)
            run_for(proof, programs if most_rounds is None else BRIEF_PROGRAMS)
            rounds += 1
            advance(1)
    if not problem.solved:
        sweep(problem, runner)
