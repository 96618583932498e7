"""Choosing between the tree and the count by orbits, by counted work."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelings.arrangement.coordinates import greedy_coordinates
from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.symmetry.forecast import predict
from labelings.arrangement.count.symmetry.orbits import OrbitCount
from labelings.arrangement.count.symmetry.search import (
    MOST_ROWS,
    Allowance,
    find_group,
    screening_work,
)
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.parallel import Runner, Seed
from labelings.work import PILOT, SLICE, STEP, Work, in_steps, work_of

Method = Literal["auto", "tree", "orbits"]

_FEW_NODES = 2**22
_RESIDUE_COST = 4
_LEAST_ORDER = 4
_SEARCH_SHARE, _PREDICTION_SHARE = 0.007, 0.1  # of the tree's work, which they may waste


@dataclass(frozen=True)
class Plan:
    """The predicted work for one connected part: by the tree, or else by `orbits`.

    If not `is_whole`, the prediction was cut short, and the count would take more.
    """

    work: Work
    orbits: OrbitCount | None = None
    is_whole: bool = True


def node_work(geometry: Geometry) -> Work:
    return 2 * (_RESIDUE_COST if geometry.uses_residues else 1) * STEP


def plan_for(part: Geometry, method: Method, limit: Work, runner: Runner) -> Plan:
    # A small limit does not cut planning short, so a refusal names the work of the best method.
    ceiling = max(limit, PILOT)
    if not part.matrix.is_rational:  # symmetries are verified in integers
        method = "tree"
    if method == "orbits" and part.rank >= 3:
        group = find_group(part, Allowance(ceiling, PILOT))
        return _predicted(OrbitCount(part, group), ceiling, ceiling, runner)
    symmetric = _by_orbits(part, ceiling, runner) if method == "auto" else None
    if symmetric and symmetric.work <= _tree_work(part, _fewest_nodes(part, symmetric)):
        return symmetric
    nodes = _predicted_nodes(part, limit, runner)
    if symmetric and symmetric.work <= _tree_work(part, nodes):
        return symmetric
    return Plan(work_of(nodes, node_work(part)))


def _by_orbits(part: Geometry, ceiling: Work, runner: Runner) -> Plan | None:
    """None if the tree is too quick to be worth a search, or the search finds too little."""
    tree = _tree_work(part, Proposals.of(part).total)
    fruitless = min(_SEARCH_SHARE * tree, max(ceiling / 1000, SLICE), PILOT)
    if part.rank < 4 or part.n > MOST_ROWS or screening_work(part) > fruitless:
        return None
    if tree > ceiling * part.n**3 and _looks_generic(part):
        return None
    group = find_group(part, Allowance(min(ceiling, tree), fruitless))
    if not len(group.generators):
        return None
    if (orbits := OrbitCount(part, group)).order < _LEAST_ORDER:
        return None
    most_spent = min(ceiling, _PREDICTION_SHARE * tree)
    plan = _predicted(orbits, most_spent, ceiling, runner)
    return plan if plan.work < tree and (plan.is_whole or plan.work >= ceiling) else None


def _predicted(orbits: OrbitCount, most_spent: Work, ceiling: Work, runner: Runner) -> Plan:
    work, is_whole = predict(orbits, most_spent, ceiling, runner)
    return Plan(work, orbits, is_whole)


def _looks_generic(part: Geometry) -> bool:
    """Whether almost no row lies in a hyperplane of the greedy basis, though rows are many.

    The groups of order beyond n³ that are met in practice put many there, so a refusal need not
    wait for a search. A wrong guess forgoes a count, and never changes one.
    """
    others = part.n - part.rank
    involved = int(np.count_nonzero(greedy_coordinates(part)[0][0, :, : part.n])) - part.rank
    return others > part.rank and involved > 0.99 * others * part.rank


def _tree_work(part: Geometry, nodes: int) -> Work:
    """A leaf costs far less than other nodes, and most are leaves if the rank is low."""
    each = 0.1 + 22 * (part.rank / part.n) ** 1.4
    return work_of(nodes, each * node_work(part))


def _fewest_nodes(part: Geometry, symmetric: Plan) -> int:
    """A lower limit that needs no pilot run of the sampler."""
    assert symmetric.orbits is not None
    whole_ranks = symmetric.orbits.counts()[: min(symmetric.orbits.tables) + 1]
    return max(Proposals.of(part).fewest, sum(whole_ranks))


def _predicted_nodes(part: Geometry, limit: Work, runner: Runner) -> int:
    most = Proposals.of(part).total
    if most <= _FEW_NODES and in_steps(most * node_work(part)) <= in_steps(limit):
        return most
    estimate = estimate_chambers(part, 0.5, 0.95, Seed(0), runner.quiet(), rough=True)
    return estimate.value // part.signs_per_set
