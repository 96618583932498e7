"""Choosing among guessing, branching and sweeping, and turning their result into labels."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, tee

import numpy as np

from labelings.arrangement.coordinates import ray_signs
from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import extend_labels
from labelings.fitting.branch import branch_and_bound
from labelings.fitting.guesses import improve_by_guessing
from labelings.fitting.problem import Problem
from labelings.fitting.sweep import pieces, promising_rays, sweep_seconds
from labelings.parallel import OutOfTime, Runner
from labelings.parallel.deadline import Deadline

_SET_UP_PROGRAMS = 20  # about the cost of preparing a new geometry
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
    (net, lost), deadline = net_pulls(geometry, labels, costs), runner.deadline
    matters = np.flatnonzero(net)
    problem, given = _problem_on(geometry, matters, net, int(np.abs(net).sum()) + 1, deadline)
    problem.offer(np.zeros(len(given), bool))
    with suppress(OutOfTime):
        _solve(problem, rounds, runner)
    fitted = extend_labels(geometry.matrix, given[problem.right], problem.wanted[problem.right] > 0)
    return fitted, lost + min(problem.bound, problem.limit)


def _problem_on(
    geometry: Geometry, rows: np.ndarray, pulls: np.ndarray, limit: int, deadline: Deadline
) -> tuple[Problem, np.ndarray]:
    """The problem on some distinct rows, and the given row of `geometry` behind each of its own."""
    part = Geometry(geometry.matrix.take(geometry.source[rows]), reorder=False)
    costs = np.abs(pulls[rows])
    costs = costs.astype(np.int64) if costs.sum() < 2**62 else costs
    wanted = np.sign(pulls[rows]).astype(np.int8)
    return Problem(Feasibility(part), wanted, costs, limit, deadline), geometry.source[rows]


def _solve(problem: Problem, most_rounds: int | None, runner: Runner) -> None:
    """Guess and branch by turns. Sweep once they have taken a share of what the sweep would."""
    if problem.solved:
        return
    n, rank = problem.geometry.n, problem.geometry.rank
    guesses, proof = improve_by_guessing(problem), branch_and_bound(problem)
    sweep = sweep_seconds(n, rank)
    will_sweep = (
        most_rounds is None
        and rank > 1
        and sweep <= min(4 * problem.deadline.allowance, _LONGEST_SWEEP_SECONDS)
    )
    round_seconds = 2e-3 + n * (2e-6 + rank**2 * 2e-9)
    programs = max(int(4 * round_seconds / _program_seconds(problem)), 8)
    rounds = 0
    with runner.track("Searching, rounds", None) as advance:
        while not problem.solved and not (will_sweep and rounds * 5 * round_seconds > sweep / 4):
            if rounds == most_rounds:
                return
            next(guesses)
            _run(proof, programs if most_rounds is None else _SET_UP_PROGRAMS)
            rounds += 1
            advance(1)
    if not problem.solved:
        _sweep(problem, runner)


def _program_seconds(problem: Problem) -> float:
    n, rank = problem.geometry.n, problem.geometry.rank
    return 2e-5 + 3e-9 * rank * (n * (1 + rank / 8) + 3 * rank**2)


def _run(steps: Iterator[None], most: int) -> None:
    deque(islice(steps, most), maxlen=0)


def _sweep(problem: Problem, runner: Runner) -> None:
    """Solve the problem by examining, exactly, each ray that the filter lets through."""
    geometry = problem.geometry
    shift = max(int(problem.costs.sum()).bit_length() - 52, 0)
    rounded = (problem.costs >> shift).astype(float)
    shared = geometry, problem.wanted, rounded, float(geometry.n if shift else 0)
    planned, timed = tee(pieces(geometry.n, geometry.rank))
    tasks = ((piece, float(-(-problem.limit >> shift))) for piece, _ in planned)
    with runner.track("Proving", sweep_seconds(geometry.n, geometry.rank)) as advance:
        for rays, (_, seconds) in zip(
            runner.map(promising_rays, shared, tasks), timed, strict=False
        ):
            for bound, *basis in rays.astype(np.int64).tolist():
                if bound << shift < problem.limit:
                    _examine(problem, basis)
            if problem.solved:
                break
            problem.check_time()
            advance(seconds)
    problem.bound = problem.limit


def _examine(problem: Problem, basis: list[int]) -> None:
    """A ray costs its errors, plus the least cost of the rows that contain it."""
    problem.check_time()
    agreement = ray_signs(problem.geometry, problem.programs.tableau, basis) * problem.wanted
    cost, side = min((int(problem.costs[agreement == -side].sum()), side) for side in (1, -1))
    if cost >= problem.limit:
        return
    on_ray = np.flatnonzero(agreement == 0)
    wanted = np.where(agreement == 0, problem.wanted, 0).astype(np.int8)
    inner = Problem(problem.programs, wanted, problem.costs, problem.limit - cost, problem.deadline)
    right = agreement == side
    _run(branch_and_bound(inner), _SET_UP_PROGRAMS)
    if inner.right is not None:
        problem.offer(right | inner.right)
    if not inner.solved:
        pulls = problem.costs * problem.wanted
        inner = _problem_on(problem.geometry, on_ray, pulls, inner.limit, problem.deadline)[0]
        _sweep(inner, Runner(1, progress=False))
        if inner.right is not None:
            right[on_ray] = inner.right
            problem.offer(right)
