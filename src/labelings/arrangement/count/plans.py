"""Choosing between the tree and the count by orbits, by counted work. A step is about 10 ns."""

from dataclasses import dataclass
from typing import Literal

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
_SEARCH_SHARE, _PREDICTION_SHARE = 0.03, 0.1  # of the tree's time, which they may waste
_MOST_FRUITLESS = 10**8
_LEAST_PLANNING, _MOST_PLANNING = 10**8, 10**11
_BEYOND_FLOATS = 10**300


@dataclass(frozen=True)
class Plan:
    """The predicted steps for one connected part: by the tree, or else by `orbits`."""

    steps: int
    orbits: OrbitCount | None = None


def steps_per_node(geometry: Geometry) -> int:
    return 2 * (_RESIDUE_COST if geometry.uses_residues else 1)


def plan_for(part: Geometry, method: Method, max_work: float | None, runner: Runner) -> Plan:
    # A small max_work does not cut planning short, so a refusal names the work of the best method.
    planning = _MOST_PLANNING if max_work is None else max_work
    planning = min(max(planning, _LEAST_PLANNING), _MOST_PLANNING)
    if method == "orbits" and part.rank >= 3:
        group = find_group(part, Allowance(planning, _MOST_FRUITLESS))
        orbits = OrbitCount(part, chain_of(group)[0])
        return Plan(int(min(orbits.predict(planning, runner), _BEYOND_FLOATS)), orbits)
    symmetric = _by_orbits(part, planning, runner) if method == "auto" else None
    if symmetric and symmetric.steps <= _tree_time(part, _fewest_nodes(part, symmetric)):
        return symmetric
    nodes = _predicted_nodes(part, max_work, runner)
    if symmetric and symmetric.steps <= _tree_time(part, nodes):
        return symmetric
    return Plan(nodes * steps_per_node(part))


def _by_orbits(part: Geometry, planning: float, runner: Runner) -> Plan | None:
    """None if the tree is too quick to be worth a search, or the search finds too little."""
    tree = _tree_time(part, Proposals.of(part).total)
    fruitless = min(_SEARCH_SHARE * tree, planning / 10, _MOST_FRUITLESS)
    if part.rank < 4 or part.n > MOST_ROWS or screening_steps(part) > fruitless:
        return None
    group = find_group(part, Allowance(min(planning, tree), fruitless))
    if not len(group.generators):
        return None
    chain, order = chain_of(group)
    if order < _LEAST_ORDER:
        return None
    orbits = OrbitCount(part, chain)
    steps = orbits.predict(min(planning, _PREDICTION_SHARE * tree), runner)
    return Plan(int(steps), orbits) if steps < tree else None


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
