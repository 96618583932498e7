"""A Markov chain on a tail and one set for each first-layer neuron.

A state's *penalty* counts the members at which their neuron does not decide the output, the rows
whose output is not forced, and the known rows that must be put right (see `costs`). Its weight is
`exp(−β · penalty)`, times `m!` for each set that occurs `m` times. So the states of penalty 0 are
uniform among the irredundant descriptions, and the others keep the chain connected.

- To move a neuron, see its set as `r − 1` places, some vacant, and vacate a uniform one. Each of a
  few Metropolis steps then offers a uniform row for it, or with one chance for each vacant place
  none. Some offers also negate the neuron's input to the tail.
- To move the tail, offer one that differs at one code, its negative, or a uniform one.

Each offer is as likely as its reverse. A *visit* is a sweep of such moves that ends at penalty 0
with the least table. Every so many visits the state is recorded, which keeps the limit uniform.
"""

import math
from typing import NamedTuple

import numpy as np

from labelings.arrangement.corners import (
    TERM,
    Corners,
    add_member,
    build,
    copy_corner,
    label_rows,
    labelled_sign,
    must_stop,
    orient,
    same_set,
    spend,
    spent,
    sure_sign,
    vacant_places,
    vacate_a_place,
    write_set,
)
from labelings.compiled import inlined, kernel, not_inlined
from labelings.compiled.random import random_below, random_unit
from labelings.compiled.references import by_reference
from labelings.networks.costs import Costs, rows_to_mend
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.irredundant import (
    Outputs,
    decisive_codes,
    fill_cells,
    record_if_least_table,
    unforced_rows,
)
from labelings.networks.descriptions.tails import TailArrays, is_tail, with_input_negated

DEPENDENT = -1  # in place of a penalty, if some set has no corner
SPARE_CORNERS = 2
_OFFERS = 8
_NO_CORNER = np.int64(-1)


class Walker(NamedTuple):
    corners: Corners
    tails: TailArrays
    outputs: Outputs
    costs: Costs
    spare: np.ndarray  # the corners of an emptied set and of an offer
    random: np.ndarray
    inverse_temperature: float  # β


@kernel
def run_chain(
    walker: Walker,
    state: Descriptions,
    sweeps: int,
    most_operations: int,
    visits_apart: int,
    out: Descriptions,
) -> tuple[int, int]:
    """Sweep so often, or until `out` is full. Return the penalty, and how many were recorded."""
    walker = by_reference(walker)
    corners, outputs = walker.corners, walker.outputs
    width, recorded, visits, end = len(outputs.at), 0, 0, spent(corners) + most_operations
    table, penalty = state.tables[0], _load(walker, state.tables[0], state.sets[0])
    if penalty == DEPENDENT:
        return penalty, 0
    for _ in range(sweeps):
        if spent(corners) >= end or must_stop(corners) or 0 < len(out.tables) == recorded:
            break
        for turn in range(width * (len(corners.axes) - 1)):
            table, penalty = _move_neuron(walker, turn % width, table, penalty)
        fill_cells(corners, outputs)
        for _ in range(len(outputs.cells)):
            table, penalty = _move_tail(walker, table, penalty)
        if penalty == 0 and len(out.tables):
            unforced_rows(outputs, table)
            if record_if_least_table(corners, walker.tails, outputs, table, out, recorded):
                visits += 1
                recorded += visits % visits_apart == 0
    state.tables[0] = table
    for j in range(width):
        write_set(corners, outputs.at[j], state.sets[0, j])
    return penalty, recorded


@inlined
def _load(walker: Walker, table: int, sets: np.ndarray) -> int:
    corners, at = walker.corners, walker.outputs.at
    for j in range(len(at)):
        if not build(corners, at[j], sets[j]):
            return DEPENDENT
        label_rows(corners, at[j])
    fill_cells(corners, walker.outputs)
    return _redundant_members(walker, table, _NO_CORNER, math.inf) + _row_penalty(walker, table)


@inlined
def _move_neuron(walker: Walker, j: int, table: int, penalty: int) -> tuple[int, int]:
    corners, at, random = walker.corners, walker.outputs.at, walker.random
    rows, emptied, beta = len(corners.axis_of) - 1, walker.spare[0], walker.inverse_temperature
    copy_corner(corners, at[j], emptied)
    vacate_a_place(corners, emptied, random)
    vacancies = vacant_places(corners, emptied)
    for _ in range(_OFFERS):
        e, offer, present = 1 + random_below(random, rows + vacancies), walker.spare[1], at[j]
        offered = table if random_below(random, 4) else with_input_negated(walker.tails, table, j)
        ceiling = _ceiling(walker, penalty)
        # Most offers fail on the new member alone, whatever copies of the set may add.
        hopeless = ceiling + math.log(len(at)) / beta < 1
        if e <= rows and hopeless and _is_redundant(walker, offered, j, e, _NO_CORNER):
            continue
        copy_corner(corners, emptied, offer)
        if e <= rows and not add_member(corners, offer, e):
            continue
        odds = _copies(corners, at, j, offer) / _copies(corners, at, j, present)
        ceiling += math.log(odds) / beta
        orient(corners, offer)
        at[j] = offer
        new = _redundant_members(walker, offered, offer, ceiling)
        if new <= ceiling:
            label_rows(corners, offer)
            fill_cells(corners, walker.outputs)
            new += _row_penalty(walker, offered)
        if new <= ceiling:
            table, penalty, walker.spare[1] = offered, new, present
        else:
            at[j] = present
    return table, penalty


@inlined
def _move_tail(walker: Walker, table: int, penalty: int) -> tuple[int, int]:
    """The cells must be those of the present corners."""
    tails, random, kind = walker.tails, walker.random, random_below(walker.random, 8)
    offered = table ^ 1 << random_below(random, len(walker.outputs.cells))
    if kind < 2:
        offered = (
            tails.truth_tables[random_below(random, len(tails.truth_tables))] if kind else table
        )
        offered ^= tails.halves[0, 1] * random_below(random, 2)
    ceiling = _ceiling(walker, penalty)
    new = _redundant_members(walker, offered, _NO_CORNER, ceiling)
    if new > ceiling or not is_tail(tails, offered):
        return table, penalty
    new += _row_penalty(walker, offered)
    return (offered, new) if new <= ceiling else (table, penalty)


@inlined
def _ceiling(walker: Walker, penalty: int) -> float:
    """Metropolis's rule, as the greatest penalty that the next offer may have."""
    spend(walker.corners, 30)
    return penalty - math.log(1.0 - random_unit(walker.random)) / walker.inverse_temperature


@not_inlined
def _copies(corners: Corners, at: np.ndarray, j: int, c: int) -> int:
    """How often the set of corner `c` would occur if neuron `j` had it."""
    copies = 1
    for other in range(len(at)):
        copies += other != j and same_set(corners, at[other], c)
    return copies


@not_inlined
def _redundant_members(walker: Walker, table: int, unlabelled: int, ceiling: float) -> int:
    """The members at which their neuron does not decide. Counting stops past `ceiling`."""
    corners, at, count = walker.corners, walker.outputs.at, 0
    for j in range(len(at)):
        for slot in range(len(corners.axes)):
            e = corners.slots[at[j], TERM, slot]
            if e > 0 and _is_redundant(walker, table, j, e, unlabelled):
                count += 1
                if count > ceiling:
                    return count
    return count


@not_inlined
def _is_redundant(walker: Walker, table: int, j: int, e: int, unlabelled: int) -> bool:
    corners, at, codes = walker.corners, walker.outputs.at, decisive_codes(walker.tails, table, j)
    for other in range(len(at)):
        if other != j:
            c = at[other]
            sign = sure_sign(corners, c, e) if c == unlabelled else labelled_sign(corners, c, e)
            codes &= walker.tails.halves[other, sign + 1]
    spend(corners, 2 * len(at))
    return codes == 0


@not_inlined
def _row_penalty(walker: Walker, table: int) -> int:
    outputs, costs = walker.outputs, walker.costs
    spend(walker.corners, outputs.cells.size + len(costs.cheap_costs))
    return unforced_rows(outputs, table) + rows_to_mend(costs, outputs.possible[1])
