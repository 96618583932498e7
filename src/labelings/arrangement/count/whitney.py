"""Exact counts: the Whitney numbers, from the tree of NBC sets."""

import hashlib
import math
from collections import defaultdict
from itertools import islice

import numpy as np

from labelings.arrangement.coordinates import greedy_coordinates
from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.tree import branches, count_by_size
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.checks import work_limit
from labelings.errors import TooLarge
from labelings.files.atomic import PathLike
from labelings.files.checkpoints import Checkpoint
from labelings.parallel import Runner, Seed
from labelings.results import show_number

MAX_WORK = 2e10

# A checkpoint counts finished branches, so a change here or in the order of the rows needs a new
# checkpoint format.
_BRANCH_NODES = 2**22
_RESIDUE_COST = 4


def count_chambers(
    geometry: Geometry, max_work: float | None, runner: Runner, checkpoint: PathLike | None = None
) -> int:
    return sum(whitney_numbers(geometry, max_work, runner, checkpoint))


def whitney_numbers(
    geometry: Geometry, max_work: float | None, runner: Runner, checkpoint: PathLike | None = None
) -> list[int]:
    """The number of NBC sets of each size; for an affine arrangement, of those without row 0."""
    max_work = work_limit(max_work)
    if geometry.rank == 0:
        return [1]
    is_small = Proposals.of(geometry).total <= _BRANCH_NODES
    loose, parts = (0, [geometry]) if is_small else _direct_summands(geometry)
    nodes = [_predicted_nodes(part, max_work, runner) for part in parts]
    work = sum(2 * size * _cost(part) for size, part in zip(nodes, parts, strict=True))
    if max_work is not None and work > max_work:
        raise TooLarge(
            f"Counting exactly would take about {show_number(work, digits=6)} steps, over "
            f"max_work={max_work:.3g}; one core does some 10⁸ a second. Use estimate_count(), or "
            "pass max_work=None."
        )
    # Each summand has a factor 1 + t for its own first row; a loose row has nothing else.
    factors = loose + len(parts) - geometry.affine
    numbers = np.array([math.comb(factors, k) for k in range(factors + 1)], dtype=object)
    for counts in _count_trees(geometry, parts, sum(nodes), runner, checkpoint):
        numbers = np.convolve(numbers, np.array(counts, dtype=object))
    return numbers.tolist()


def count_if_below(geometry: Geometry, size: int, runner: Runner) -> int | None:
    """The number of chambers if it is less than `size`. Counts only if that is plausible."""
    if size <= geometry.signs_per_set * Proposals.of(geometry).fewest:
        return None
    try:
        count = count_chambers(geometry, min(4 * _cost(geometry) * size, MAX_WORK), runner)
    except TooLarge:
        return None
    return count if count < size else None


def _cost(geometry: Geometry) -> int:
    return _RESIDUE_COST if geometry.uses_residues else 1


def _predicted_nodes(part: Geometry, max_work: float | None, runner: Runner) -> int:
    most = Proposals.of(part).total
    if most <= _BRANCH_NODES and (max_work is None or 2 * most * _cost(part) <= max_work):
        return most
    estimate = estimate_chambers(part, 0.5, 0.95, Seed(0), runner.quiet(), rough=True)
    return estimate.value // part.signs_per_set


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


def _count_trees(
    whole: Geometry, parts: list[Geometry], nodes: int, runner: Runner, path: PathLike | None
) -> list[list[int]]:
    """For each part, the number of its NBC sets without its first row, by size."""
    fresh = [{"branches": 0, "counts": [0] * part.rank} for part in parts]
    with (
        Checkpoint(path, lambda: _fingerprint(whole), fresh) as checkpoint,
        runner.track("Counting", nodes) as advance,
    ):
        for k, part in enumerate(parts):
            done, totals = checkpoint.state[k]["branches"], checkpoint.state[k]["counts"]
            advance(sum(totals))
            left = islice(branches(part, _BRANCH_NODES), done, None)
            for counts in runner.map(count_by_size, part, left):
                done, totals = done + 1, [a + b for a, b in zip(totals, counts, strict=True)]
                checkpoint.state[k] = {"branches": done, "counts": totals}
                checkpoint.save_if_due()
                advance(sum(counts))
    return [state["counts"] for state in checkpoint.state]


def _fingerprint(geometry: Geometry) -> str:
    """A digest of the distinct rows in their order, which fixes the tree."""
    digest = hashlib.sha256()
    for given in geometry.source:
        digest.update(",".join(map(hex, geometry.matrix.integers(given))).encode() + b";")
    return digest.hexdigest()
