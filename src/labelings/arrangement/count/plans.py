"""Choosing between the tree and the count by orbits, by counted work. A step is about 10 ns."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelings.arrangement.coordinates import greedy_coordinates
from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.symmetry.images import chain_of
from labelings.arrangement.count.symmetry.orbits import OrbitCount
from labelings.arrangement.count.symmetry.search import (
    MOST_ROWS,
    Allowance,
    find_group,
    screening_steps,
)
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.parallel import Runner, Seed

Method = Literal["auto", "tree", "orbits"]

_FEW_NODES = 2**22
_RESIDUE_COST = 4
_LEAST_ORDER = 4
_SEARCH_SHARE, _PREDICTION_SHARE = 0.007, 0.1  # of the tree's modelled time, which they may waste
_LEAST_FRUITLESS, _MOST_FRUITLESS = 5 * 10**6, 10**8
_LEAST_PLANNING = 10**8
_BEYOND_FLOATS = 10**280


@dataclass(frozen=True)
class Plan:
    """The predicted steps for one connected part: by the tree, or else by `orbits`.

    If not `is_whole`, the prediction was cut short, and the count would take more.
    """

    steps: int
    orbits: OrbitCount | None = None
    is_whole: bool = True


def steps_per_node(geometry: Geometry) -> int:
    return 2 * (_RESIDUE_COST if geometry.uses_residues else 1)


def plan_for(part: Geometry, method: Method, max_work: float | None, runner: Runner) -> Plan:
    # A small max_work does not cut planning short, so a refusal names the work of the best method.
    ceiling = math.inf if max_work is None else max(max_work, _LEAST_PLANNING)
    if not part.matrix.is_rational:  # symmetries are verified in integers
        method = "tree"
    if method == "orbits" and part.rank >= 3:
        group = find_group(part, Allowance(ceiling, _MOST_FRUITLESS))
        return _predicted(OrbitCount(part, chain_of(group)[0]), ceiling, ceiling, runner)
    symmetric = _by_orbits(part, ceiling, runner) if method == "auto" else None
    if symmetric and symmetric.steps <= _tree_time(part, _fewest_nodes(part, symmetric)):
        return symmetric
    nodes = _predicted_nodes(part, max_work, runner)
    if symmetric and symmetric.steps <= _tree_time(part, nodes):
        return symmetric
    return Plan(nodes * steps_per_node(part))


def _by_orbits(part: Geometry, ceiling: float, runner: Runner) -> Plan | None:
    """None if the tree is too quick to be worth a search, or the search finds too little."""
    tree = _tree_time(part, Proposals.of(part).total)
    fruitless = min(_SEARCH_SHARE * tree, max(ceiling / 1000, _LEAST_FRUITLESS), _MOST_FRUITLESS)
    if part.rank < 4 or part.n > MOST_ROWS or screening_steps(part) > fruitless:
        return None
    if tree > ceiling * part.n**3 and _looks_generic(part):
        return None
    group = find_group(part, Allowance(min(ceiling, tree), fruitless))
    if not len(group.generators):
        return None
    chain, order = chain_of(group)
    if order < _LEAST_ORDER:
        return None
    most_spent = min(ceiling, _PREDICTION_SHARE * tree)
    plan = _predicted(OrbitCount(part, chain), most_spent, ceiling, runner)
    return plan if plan.steps < tree and (plan.is_whole or plan.steps >= ceiling) else None


def _predicted(orbits: OrbitCount, most_spent: float, ceiling: float, runner: Runner) -> Plan:
    steps, is_whole = orbits.predict(most_spent, ceiling, runner)
    return Plan(math.ceil(steps), orbits, is_whole)


def _looks_generic(part: Geometry) -> bool:
    """Whether almost no row lies in a hyperplane that raisers span, though rows are many.

    The groups of order beyond n³ that are met in practice put many there, so a refusal need not
    wait for a search. A wrong guess forgoes a count, and never changes one.
    """
    others = part.n - part.rank
    involved = int(np.count_nonzero(greedy_coordinates(part)[0][0, :, : part.n])) - part.rank
    return others > part.rank and involved > 0.99 * others * part.rank


def _tree_time(part: Geometry, nodes: int) -> float:
    """In steps. A leaf costs far less than other nodes, and most are leaves if the rank is low."""
    each = 0.1 + 22 * (part.rank / part.n) ** 1.4
    return min(nodes, _BEYOND_FLOATS) * each * steps_per_node(part)


def _fewest_nodes(part: Geometry, symmetric: Plan) -> int:
    """A lower limit that needs no pilot run of the sampler."""
    assert symmetric.orbits is not None
    whole_ranks = symmetric.orbits.counts()[: min(symmetric.orbits.tables) + 1]
    return max(Proposals.of(part).fewest, sum(whole_ranks))


def _predicted_nodes(part: Geometry, max_work: float | None, runner: Runner) -> int:
    most = Proposals.of(part).total
    if most <= _FEW_NODES and (max_work is None or most * steps_per_node(part) <= max_work):
        return most
    estimate = estimate_chambers(part, 0.5, 0.95, Seed(0), runner.quiet(), rough=True)
    return estimate.value // part.signs_per_set
