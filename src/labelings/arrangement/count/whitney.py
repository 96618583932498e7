"""Exact counts: the Whitney numbers, part by part, from the tree of NBC sets or by orbits."""

import hashlib
import math
from collections import defaultdict
from decimal import ROUND_CEILING
from itertools import islice
from typing import Any

import numpy as np

from labelings.arrangement.coordinates import greedy_coordinates
from labelings.arrangement.count.plans import Method, node_work, plan_for
from labelings.arrangement.count.symmetry.orbits import OrbitCount
from labelings.arrangement.count.tree import branches, count_by_size
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.errors import TooLarge
from labelings.files.atomic import PathLike
from labelings.files.checkpoints import Checkpoint
from labelings.parallel import Runner
from labelings.parallel.progress import Stage
from labelings.results import show_number
from labelings.work import AFFORDABLE, Work, in_steps

MAX_WORK = 2e10  # the public default, in steps

# A checkpoint counts finished branches, so a change here or in the order of the rows needs a new
# checkpoint format.
_BRANCH_NODES = 2**22
_OVERRUN = 3  # the work of a count by orbits is a rough estimate, so it is also watched


def count_chambers(
    geometry: Geometry,
    limit: Work,
    runner: Runner,
    checkpoint: PathLike | None = None,
    *,
    method: Method = "auto",
) -> int:
    """Only by the tree, which listing walks, does the `limit` also bound the count."""
    return sum(whitney_numbers(geometry, limit, runner, checkpoint, method=method))


def whitney_numbers(
    geometry: Geometry,
    limit: Work,
    runner: Runner,
    checkpoint: PathLike | None = None,
    *,
    method: Method = "auto",
) -> list[int]:
    """The number of NBC sets of each size; for an affine arrangement, of those without row 0."""
    if geometry.rank == 0:
        return [1]
    is_small = Proposals.of(geometry).total <= _BRANCH_NODES and method != "orbits"
    loose, parts = (0, [geometry]) if is_small else _direct_summands(geometry)
    fresh = [{"branches": 0, "counts": [0] * part.rank} for part in parts]
    saved = Checkpoint(checkpoint, lambda: _fingerprint(geometry), fresh)
    plans = [
        plan_for(part, _method_begun(state) or method, limit, runner)
        for part, state in zip(parts, saved.state, strict=True)
    ]
    work = sum(plan.work for plan in plans)
    if in_steps(work) > in_steps(limit):
        raise too_much_work("Counting exactly", work, limit, all(plan.is_whole for plan in plans))
    # Each summand has a factor 1 + t for its own first row; a loose row has nothing else.
    factors = loose + len(parts) - geometry.affine
    numbers = np.array([math.comb(factors, k) for k in range(factors + 1)], dtype=object)
    with saved, runner.track("Counting", work) as stage:
        for k, (part, plan) in enumerate(zip(parts, plans, strict=True)):
            if plan.orbits is None:
                counts = _walk_tree(part, saved, k, stage, runner)
            else:
                counts = _climb_orbits(part, plan.orbits, saved, k, limit, stage, runner)
            numbers = np.convolve(numbers, np.array(counts, dtype=object))
    return numbers.tolist()


def count_if_below(geometry: Geometry, size: int, runner: Runner) -> int | None:
    """The number of chambers if it is less than `size`. Counts only if that is plausible."""
    if size <= geometry.signs_per_set * Proposals.of(geometry).fewest:
        return None
    try:
        count = count_chambers(geometry, min(2 * node_work(geometry) * size, AFFORDABLE), runner)
    except TooLarge:
        return None
    return count if count < size else None


def too_much_work(job: str, work: Work, limit: Work, is_whole: bool = True) -> TooLarge:
    """The refusal of an exact answer, in terms of the public `max_work`."""
    steps = in_steps(work)
    figure = show_number(steps, digits=6, rounding=ROUND_CEILING)
    amount = f"{'about' if is_whole else 'at least'} {figure}"
    return _refusal(job, f"{amount if steps < math.inf else 'far too many'} steps", limit)


def _refusal(job: str, steps: str, limit: Work) -> TooLarge:
    return TooLarge(
        f"{job} would take {steps}, over max_work={in_steps(limit):.3g}; one core does some 10⁸ a "
        "second. Use estimate_count(), or pass max_work=None."
    )


def _method_begun(state: dict[str, Any]) -> Method | None:
    return "orbits" if "flats" in state else "tree" if state["branches"] else None


def _direct_summands(geometry: Geometry) -> tuple[int, list[Geometry]]:
    """How many rows are independent of all others, and the remaining connected parts.

    Two rows are in one part if a chain of circuits joins them; one basis's circuits suffice.
    """
    if geometry.n == geometry.rank:
        return geometry.n, []
    involved = (greedy_coordinates(geometry)[0][:, :, : geometry.n] != 0).any(axis=0)
    part_of_slot = np.arange(geometry.rank)
    for slot in range(geometry.rank):
        joined = part_of_slot[involved[:, involved[slot]].any(axis=1)]
        part_of_slot[np.isin(part_of_slot, joined)] = joined.min()
    if not part_of_slot.any():
        return 0, [geometry]
    members = defaultdict(list)
    for given, slot in zip(geometry.source, involved.argmax(axis=0), strict=True):
        members[part_of_slot[slot]].append(given)
    parts = [Geometry(geometry.matrix.take(rows)) for rows in members.values() if len(rows) > 1]
    return len(members) - len(parts), parts


def _walk_tree(
    part: Geometry, saved: Checkpoint, k: int, stage: Stage, runner: Runner
) -> list[int]:
    """Count part `k`, from where the checkpoint left it."""
    done, totals = saved.state[k]["branches"], saved.state[k]["counts"]
    stage.skip(sum(totals) * node_work(part))
    left = islice(branches(part, _BRANCH_NODES), done, None)
    for counts in runner.map(count_by_size, part, left):
        done, totals = done + 1, [a + b for a, b in zip(totals, counts, strict=True)]
        saved.state[k] = {"branches": done, "counts": totals}
        saved.save_if_due()
        stage(sum(counts) * node_work(part))
    return totals


def _climb_orbits(
    part: Geometry,
    orbits: OrbitCount,
    saved: Checkpoint,
    k: int,
    limit: Work,
    stage: Stage,
    runner: Runner,
) -> list[int]:
    """The same by orbits."""
    if "flats" in saved.state[k]:
        orbits = OrbitCount.resumed(part, saved.state[k], orbits.group, runner.memory)
    stage.skip(orbits.work)
    forecast = stage.total or 0
    for done in orbits.run(runner):
        if saved.is_due or not orbits.tables:
            saved.state[k] = orbits.state()
            saved.save_if_due()
        if orbits.tables and orbits.work > _OVERRUN * limit:
            done_so_far = f"{in_steps(orbits.work):.3g} at least"
            raise _refusal("Counting exactly", f"more steps than predicted, {done_so_far}", limit)
        if orbits.tables:
            stage.description = f"Counting, rank {orbits.rank} of {orbits.tasks.last_rank}"
            stage.total = max(forecast, stage.done + done + orbits.work_left)
        stage(done)
    return orbits.counts()


def _fingerprint(geometry: Geometry) -> str:
    """A digest of the distinct rows in their order, which fixes the tree."""
    digest = hashlib.sha256()
    for given in geometry.source:
        digest.update(geometry.matrix.row_text(given).encode() + b";")
    return digest.hexdigest()
