"""The sweep: a proof by examining every ray. Its work depends on the size, and not on the errors.

Every chamber has a ray on its boundary, and agrees with the ray on the rows that miss it. So a ray
costs its errors, plus the least cost of the rows that contain it, which is a problem of lower rank.
"""

from collections.abc import Iterator

from labelings.arrangement.coordinates import ray_signs
from labelings.fitting.branch import branch_briefly
from labelings.fitting.problem import Problem
from labelings.fitting.sweep.filter import pieces, promising_rays, sweep_work
from labelings.parallel import Runner, stop_if_asked


def sweep(problem: Problem, runner: Runner) -> Iterator[None]:
    """Solve a problem of rank 2 or more in which every row matters, pausing often."""
    geometry, costs = problem.geometry, problem.coarse_costs()
    shared = geometry, problem.signed_rows(), costs
    tasks = ((piece, problem.limit) for piece in pieces(geometry.n, geometry.rank))
    with runner.track("Proving", sweep_work(geometry.n, geometry.rank)) as advance:
        for rays, work in runner.map(promising_rays, shared, tasks):
            for bound, *basis in rays.tolist():
                if bound < costs.cutoff(problem.limit):
                    yield from _examine(problem, basis, runner)
            problem.work += work
            if problem.solved:
                break
            advance(work)
            yield
    problem.bound = problem.limit


def _examine(problem: Problem, basis: list[int], runner: Runner) -> Iterator[None]:
    """Offer the best chamber at the cheaper of the two rays that lie on these rows."""
    stop_if_asked()
    agreement = ray_signs(problem.geometry, problem.programs.tableau, basis) * problem.wanted
    cost, side = min((int(problem.costs[agreement == -side].sum()), side) for side in (1, -1))
    if cost >= problem.limit:
        return
    right, on_ray = agreement == side, agreement == 0
    inner = problem.masked(on_ray, problem.limit - cost)
    branch_briefly(inner)
    if inner.right is not None:
        problem.offer(right | inner.right)
    if not inner.solved:
        inner = problem.restricted(on_ray, inner.limit)
        yield from sweep(inner, runner.serial())
        if inner.right is not None:
            right[on_ray] = inner.right
            problem.offer(right)
