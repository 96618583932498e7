"""A Markov chain on a corner for each first-layer neuron, and on weights for the later layers.

A first-layer neuron gives its corner's labeling, or the negative. A *flaw* is a member of its set
at which it does not decide the output, or an unsure row at which it does. A state weighs

    prior · exp(−β · flaws − γ · the known rows to mend),

and under the prior the sets and their sides are uniform, and the weights are as in `later_layers`.
But for the flaws, a simple labeling would be met through all the states that differ only where it
does not matter. Even so it has more states than a complex one. To ask the same of later neurons
was measured to slow a deep chain tenfold, and to make its labelings simpler still.

Each move leaves that law as it is, but for rounding in its chances; `annealing` rests on that. The
moves are slice sampling (Neal, 2003): draw a level below the present weight, and offer points of a
circle through the present state until one is above it, each refusal cutting off the arc beyond.

- For a set, empty a uniform one of its `r − 1` places. Each row that might fill it, on either side,
  has a point on the circle of the neurons through the other members. So has each empty place.
- For a later neuron, the circle is an ellipse through a draw from its prior (Murray, Adams and
  MacKay, 2010).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.corners import (
    ORDER,
    PLUS,
    SIGN,
    SURE,
    Corners,
    add_member,
    build,
    copy_corner,
    label_rows,
    must_stop,
    orient,
    spend,
    spent,
    write_set,
)
from labelings.compiled import inlined, inlined_before_typing, kernel, not_inlined
from labelings.compiled.bitsets import WORD, bit_of, lowest_bit, set_bit
from labelings.compiled.lanes import bit_count
from labelings.compiled.random import random_below, random_unit
from labelings.compiled.references import by_reference
from labelings.exact.bases import coefficient
from labelings.networks.costs import Costs, rows_to_mend
from labelings.networks.slice_chain.later_layers import (
    NO_NEURON,
    LaterLayers,
    draw_from_prior,
    factorise,
    log_prior,
    output_at,
    quantised,
)

CORNERS = 3
_EMPTIED, _OFFER = np.int64(1), np.int64(2)
_NEURON, _ROW, _MUST_DECIDE = range(3)
# A point's number holds its side, its position on that half of the circle, and its row.
_SIDE_BIT, _ROW_BITS = 61, 26
_CIRCLE = 2 ** (_SIDE_BIT + 1) - 1


class State(NamedTuple):
    sets: np.ndarray  # [first-layer neuron, member], rising and ending in -1s
    flags: np.ndarray  # each corner's basis, in the order of its terms
    labels: np.ndarray  # [first-layer neuron, word]; and last, the set of all rows
    unsure: np.ndarray
    weights: np.ndarray


class Scratch(NamedTuple):
    """The first five are sets of rows."""

    outputs: np.ndarray  # the network's labels
    decisive: np.ndarray  # where the moving neuron decides them
    offered: np.ndarray  # that neuron's labels
    offered_unsure: np.ndarray
    offered_outputs: np.ndarray
    kept: np.ndarray  # its set with one place emptied
    points: np.ndarray
    checks: np.ndarray  # [possible flaw, _NEURON, _ROW or _MUST_DECIDE]
    prices: np.ndarray  # [some, (row, the flaws of other neurons that the label 1 there adds)]
    ellipse: np.ndarray  # [a later neuron's weights, or a draw from its prior]


class Slicer(NamedTuple):
    """All that a sweep works on."""

    corners: Corners
    later: LaterLayers
    state: State
    costs: Costs
    scratch: Scratch
    random: np.ndarray
    pass_operations: int  # for `output_at`
    turns: int  # of each later neuron in a sweep


@kernel
def keep_independent(corners: Corners, proposed: np.ndarray, state: State, filled: int) -> int:
    """Give the next neurons those sets that have a corner. Return how many neurons have one."""
    corners, state = by_reference(corners), by_reference(state)
    for i in range(len(proposed)):
        if filled == len(state.sets) or must_stop(corners):
            break
        if build(corners, _OFFER, proposed[i]):
            label_rows(corners, _OFFER)
            _adopt_offer(corners, state, filled, corners.signs[_OFFER, PLUS])
            filled += 1
    return filled


@kernel
def sweep(
    slicer: Slicer, schedule: np.ndarray, visits: int, most_operations: int, counts: np.ndarray
) -> int:
    """Sweep at each (β, γ) of the schedule, until so many sweeps have ended with no row to mend.

    `counts` gets the flaws and the rows to mend, at first and after each sweep. Return the sweeps.
    """
    slicer = by_reference(slicer)
    width = len(slicer.state.sets)
    end, done = spent(slicer.corners) + most_operations, 0
    for j in range(width):
        _copy_inputs(slicer, j)
    while True:
        for row in range(slicer.later.rows):
            set_bit(slicer.scratch.outputs, row, _output(slicer, row, NO_NEURON))
        counts[done, 0] = _flaws(slicer, _list_checks(slicer, NO_NEURON), math.inf)
        counts[done, 1] = rows_to_mend(slicer.costs, slicer.scratch.outputs)
        visits -= done > 0 and counts[done, 1] == 0
        if done == len(schedule) or visits == 0:
            return done
        beta, gamma = schedule[done, 0], schedule[done, 1]
        for j in range(width):
            priced = _price_rows(slicer, j)
            factorise(slicer.later, slicer.state.labels, j)
            spend(slicer.corners, width * _prior_operations(slicer) // 2)
            for _ in range(len(slicer.corners.axes) - 1):
                if spent(slicer.corners) >= end or must_stop(slicer.corners):
                    return done
                _move_set(slicer, j, priced, beta, gamma)
            _copy_inputs(slicer, j)
        _move_later_weights(slicer, beta, gamma)
        done += 1


# The flaws.


@inlined
def _output(slicer: Slicer, row: int, flipped: int) -> bool:
    spend(slicer.corners, slicer.pass_operations)
    return output_at(slicer.later, row, flipped)


@not_inlined
def _list_checks(slicer: Slicer, skipped: int) -> int:
    """List the members and the unsure rows of all neurons but one. Return their number."""
    state, checks, count = slicer.state, slicer.scratch.checks, 0
    for j in range(len(state.sets)):
        for place in range(0 if j == skipped else state.sets.shape[1]):
            count = _add_check(checks, count, j, state.sets[j, place], True)
        for w in range(0 if j == skipped else state.unsure.shape[1]):
            rows = state.unsure[j, w]
            while rows:
                count = _add_check(checks, count, j, w * WORD + lowest_bit(rows), False)
                rows &= rows - uint64(1)
    spend(slicer.corners, 2 * count + state.unsure.size)
    return count


@inlined
def _add_check(checks: np.ndarray, count: int, neuron: int, row: int, must_decide: bool) -> int:
    """A row of -1 is an empty place, and adds none."""
    checks[count, _NEURON], checks[count, _ROW] = neuron, row
    checks[count, _MUST_DECIDE] = must_decide
    return count + (row >= 0)


@not_inlined
def _flaws(slicer: Slicer, checks: int, ceiling: float) -> int:
    """Counting stops past the ceiling."""
    flaws, listed = 0, slicer.scratch.checks
    for k in range(checks):
        neuron, row = listed[k, _NEURON], listed[k, _ROW]
        decides = _output(slicer, row, neuron) != _output(slicer, row, NO_NEURON)
        flaws += decides != listed[k, _MUST_DECIDE]
        if flaws > ceiling or must_stop(slicer.corners):
            break
    return flaws


@inlined
def _slack(slicer: Slicer) -> float:
    """How far a slice's level is below the present weight, on a logarithmic scale."""
    return -math.log(1.0 - random_unit(slicer.random))


# Moving a first-layer neuron. The other neurons' flaws are a sum over its labels.


@not_inlined
def _copy_inputs(slicer: Slicer, j: int) -> None:
    labels, inputs = slicer.state.labels[j], slicer.later.inputs
    for row in range(slicer.later.rows):
        inputs[row, j] = 2.0 * bit_of(labels, row) - 1.0


@not_inlined
def _price_rows(slicer: Slicer, j: int) -> int:
    """Fill `decisive` and `prices`, and return how many of those there are."""
    scratch, inputs, priced = slicer.scratch, slicer.later.inputs, 0
    for row in range(slicer.later.rows):
        set_bit(scratch.decisive, row, _output(slicer, row, j) ^ bit_of(scratch.outputs, row))
    for k in range(_list_checks(slicer, j)):
        if must_stop(slicer.corners):
            break
        neuron, row = scratch.checks[k, _NEURON], scratch.checks[k, _ROW]
        decides = _output(slicer, row, neuron) ^ bit_of(scratch.outputs, row)
        inputs[row, j] = -inputs[row, j]
        other_output = bit_of(scratch.outputs, row) ^ bit_of(scratch.decisive, row)
        would_decide = _output(slicer, row, neuron) ^ other_output
        inputs[row, j] = -inputs[row, j]
        if decides != would_decide:
            rise = 1 if decides == scratch.checks[k, _MUST_DECIDE] else -1
            scratch.prices[priced, 0] = row
            scratch.prices[priced, 1] = rise if inputs[row, j] < 0.0 else -rise
            priced += 1
    return priced


@inlined_before_typing
def _move_set(slicer: Slicer, j: int, priced: int, beta: float, gamma: float) -> None:
    corners, state, scratch, random = slicer.corners, slicer.state, slicer.scratch, slicer.random
    leaving, places = _empty_a_place(slicer, j)
    side = (1 - bit_of(state.labels[j], 0)) << _SIDE_BIT  # a corner gives row 0 the label 1
    present, count = _point_of(slicer, leaving) | side, _list_points(slicer, leaving, places, beta)
    # Two levels, so that the prior, which costs more, is seldom computed.
    for w in range(len(scratch.offered)):
        scratch.offered[w] = state.labels[j, w]
        scratch.offered_unsure[w] = state.unsure[j, w]
    ceiling = _offer_energy(slicer, j, priced, beta, gamma) + _slack(slicer)
    floor = _offer_prior(slicer, j) - _slack(slicer)
    ahead = behind = 0  # the ends of the arc, as distances onward from the present point
    point = scratch.points[random_below(random, count)]
    while point != present:
        if (
            _label_offer(slicer, point)
            and _offer_energy(slicer, j, priced, beta, gamma) <= ceiling
            and _offer_prior(slicer, j) >= floor
        ):
            _adopt_offer(corners, state, j, scratch.offered)
            for w in range(len(scratch.outputs)):
                scratch.outputs[w] = scratch.offered_outputs[w]
            return
        distance = (point - present) & _CIRCLE
        if ahead == 0:
            ahead = behind = distance
        elif distance < ahead:
            ahead = distance
        else:
            behind = distance
        spend(corners, count)
        count = _keep_arc(scratch.points, count, present, ahead, behind)
        point = scratch.points[random_below(random, count)]


@inlined_before_typing
def _empty_a_place(slicer: Slicer, j: int) -> tuple[Any, int]:
    """Return the row that leaves, and how many places are then empty. Those count as rows n, ….

    The corner is built afresh, so that not even its rounding errors depend on which row left.
    """
    members, kept, size = slicer.state.sets[j], slicer.scratch.kept, 0
    place = random_below(slicer.random, len(members) - 1)
    for k in range(len(members) - 1):
        kept[k] = members[k + (k >= place)]
        size += kept[k] >= 0
    build(slicer.corners, _EMPTIED, kept)
    leaving = np.int64(members[place]) if members[place] >= 0 else slicer.later.rows + place - size
    return leaving, len(members) - 1 - size


@not_inlined
def _list_points(slicer: Slicer, leaving: int, places: int, beta: float) -> int:
    """A row that would be a flaw is listed with the chance exp(−β), in place of that weight."""
    scratch, rows, chance, count = slicer.scratch, slicer.later.rows, math.exp(-beta), 0
    for e in range(1, rows + places):
        is_sound = e >= rows or bit_of(scratch.decisive, e) == 1
        scratch.points[count] = e
        count += is_sound | (e == leaving) | (random_unit(slicer.random) < chance)
    for k in range(count):
        scratch.points[k] = _point_of(slicer, scratch.points[k])
        scratch.points[count + k] = scratch.points[k] | 1 << _SIDE_BIT
    spend(slicer.corners, 3 * rows + count * (8 + len(scratch.kept) // 4))
    return 2 * count


@inlined
def _point_of(slicer: Slicer, e: int) -> Any:
    """Where row `e` crosses the circle of the two greatest terms. Any fixed order is valid."""
    corners, position = slicer.corners, 0.0
    if e < slicer.later.rows:
        first, second = corners.slots[_EMPTIED, ORDER, 0], corners.slots[_EMPTIED, ORDER, 1]
        a = coefficient(corners.bases, _EMPTIED, e, first)
        b = coefficient(corners.bases, _EMPTIED, e, second) * corners.slots[_EMPTIED, SIGN, second]
        position = 1.0 - (b if a > 0.0 else -b) / (abs(a) + abs(b))
        position = position if a != 0.0 and 0.0 <= position < 2.0 else 0.0
    return np.int64(position * 2.0 ** (_SIDE_BIT - _ROW_BITS - 1)) << _ROW_BITS | e


@inlined
def _keep_arc(points: np.ndarray, count: int, present: int, ahead: int, behind: int) -> int:
    kept = 0
    for k in range(count):
        points[kept], distance = points[k], (points[k] - present) & _CIRCLE
        kept += (distance < ahead) | (distance > behind)
    return kept


@inlined_before_typing
def _label_offer(slicer: Slicer, point: int) -> bool:
    """Fill `offered` and `offered_unsure`. False if the point's row depends on the kept ones."""
    corners, scratch, e = slicer.corners, slicer.scratch, point & (1 << _ROW_BITS) - 1
    copy_corner(corners, _EMPTIED, _OFFER)
    if e < slicer.later.rows and not add_member(corners, _OFFER, e):
        return False
    orient(corners, _OFFER)
    label_rows(corners, _OFFER)
    for w in range(len(scratch.offered)):
        negated = corners.everything[w] if point >> _SIDE_BIT else uint64(0)
        scratch.offered[w] = corners.signs[_OFFER, PLUS, w] ^ negated
        scratch.offered_unsure[w] = corners.signs[_OFFER, SURE, w] ^ corners.everything[w]
    spend(corners, 220 + 2 * len(scratch.kept) ** 2)
    return True


@not_inlined
def _offer_energy(slicer: Slicer, j: int, priced: int, beta: float, gamma: float) -> float:
    """Up to a constant, and without the neuron's own members. It fills `offered_outputs`."""
    scratch = slicer.scratch
    flaws: Any = 0
    for k in range(priced):
        flaws += scratch.prices[k, 1] * bit_of(scratch.offered, scratch.prices[k, 0])
    for w in range(len(scratch.offered)):
        flaws += np.int64(bit_count(scratch.offered_unsure[w] & scratch.decisive[w]))
        changed = (scratch.offered[w] ^ slicer.state.labels[j, w]) & scratch.decisive[w]
        scratch.offered_outputs[w] = scratch.outputs[w] ^ changed
    spend(slicer.corners, 2 * (priced + len(slicer.costs.cheap_costs)))
    return beta * flaws + gamma * rows_to_mend(slicer.costs, scratch.offered_outputs)


@inlined
def _offer_prior(slicer: Slicer, j: int) -> float:
    spend(slicer.corners, _prior_operations(slicer))
    return log_prior(slicer.later, slicer.state.labels, j, slicer.scratch.offered)


@inlined
def _prior_operations(slicer: Slicer) -> int:
    width, words = slicer.state.labels.shape
    return width * (15 + words // 2 + width // 8 + slicer.later.starts[2] - width)


@not_inlined
def _adopt_offer(corners: Corners, state: State, j: int, labels: np.ndarray) -> None:
    write_set(corners, _OFFER, state.sets[j])
    for place in range(state.flags.shape[1]):
        state.flags[j, place] = corners.bases.holder[_OFFER, corners.slots[_OFFER, ORDER, place]]
    for w in range(len(labels)):
        state.labels[j, w] = labels[w]
        state.unsure[j, w] = corners.signs[_OFFER, SURE, w] ^ corners.everything[w]


# Moving the later layers.


@not_inlined
def _move_later_weights(slicer: Slicer, beta: float, gamma: float) -> None:
    later, checks = slicer.later, _list_checks(slicer, NO_NEURON)
    factorise(later, slicer.state.labels, np.int64(len(slicer.state.sets)))
    energy = _energy(slicer, checks, beta, gamma, math.inf)
    for layer in range(1, len(later.starts) - 1):
        for neuron in range(later.starts[layer], later.starts[layer + 1]):
            for _ in range(slicer.turns):
                draw_from_prior(later, layer, slicer.random, slicer.scratch.ellipse[1])
                energy = _move_on_ellipse(slicer, neuron, checks, beta, gamma, energy)


@inlined_before_typing
def _move_on_ellipse(
    slicer: Slicer, neuron: int, checks: int, beta: float, gamma: float, energy: float
) -> float:
    weights, ellipse, ceiling = (
        slicer.later.weights,
        slicer.scratch.ellipse,
        energy + _slack(slicer),
    )
    for a in range(weights.shape[1]):
        ellipse[0, a] = weights[neuron, a]
    angle = ahead = 2.0 * math.pi * random_unit(slicer.random)
    behind = ahead - 2.0 * math.pi
    while True:
        cosine, sine = math.cos(angle), math.sin(angle)
        for a in range(weights.shape[1]):
            weights[neuron, a] = quantised(cosine * ellipse[0, a] + sine * ellipse[1, a])
        energy = _energy(slicer, checks, beta, gamma, ceiling)
        if energy <= ceiling or must_stop(slicer.corners):
            return energy
        ahead, behind = (angle, behind) if angle > 0.0 else (ahead, angle)
        angle = behind + (ahead - behind) * random_unit(slicer.random)


@not_inlined
def _energy(slicer: Slicer, checks: int, beta: float, gamma: float, ceiling: float) -> float:
    """Or infinity, once it is sure to be past the ceiling."""
    costs, outputs, most = slicer.costs, slicer.scratch.offered_outputs, ceiling / beta + 1e-6
    flaws = _flaws(slicer, checks, most)
    if flaws > most:
        return math.inf
    wrong = 0  # of the dear rows, each of which must be mended
    for k in range(len(costs.rows)):
        row = costs.rows[k]
        set_bit(outputs, row, _output(slicer, row, NO_NEURON))
        wrong += bit_of(costs.dear, row) & (bit_of(outputs, row) ^ bit_of(costs.wanted, row))
        if beta * flaws + gamma * wrong > ceiling:
            return math.inf
    return beta * flaws + gamma * rows_to_mend(costs, outputs)
