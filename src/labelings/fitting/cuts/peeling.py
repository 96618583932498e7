"""A heuristic that proposes conflicts: find a light one, set one of its rows aside, and go on.

Signed rows conflict if some mix λ ≥ 0 of them is zero. With a weight z for each row, the lightest
mix minimises Σ zλ under Σ λ = 1 (Gleeson and Ryan, 1990). The simplex method runs here on the dual
program: raise a height t, over weights w, while `row · w + z ≥ t` for every row. Setting a row
aside keeps (w, t) feasible, so each further conflict takes only a few pivots. Once t can rise for
ever, the direction in which it does so gets all the remaining rows right.

Nothing here is proved. `conflicts` checks what is proposed.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined, kernel
from labelings.parallel import interruptibly
from labelings.work import OPERATION, SLICE, Work

_FREE = -1
_NOISE = 1e-9
_FOUND, _PIVOTS, _HAS_FIT = range(3)


class Peeled(NamedTuple):
    conflicts: np.ndarray  # the rows of each that weighs less than 1, then -1
    point: np.ndarray | None  # gets right the rows that were not set aside
    work: Work


class _Simplex(NamedTuple):
    columns: np.ndarray  # [axis, row]: the signed rows, and -1 on a last axis, the height's
    slacks: np.ndarray  # infinite for a row that is set aside
    holder: np.ndarray  # the row without slack in each slot, or _FREE
    duals: np.ndarray  # [slot, axis]: the move that gives slack to this slot's row alone
    slopes: np.ndarray  # of the slacks, along the present move
    move: np.ndarray
    tally: np.ndarray


def peel(signed: np.ndarray, weights: np.ndarray, priorities: np.ndarray) -> Peeled:
    """Each conflict loses its row of highest priority. One of priority 0 is never set aside."""
    n, rank = signed.shape
    columns = np.full((rank + 1, n), -1.0)
    columns[:rank] = signed.T
    simplex = _Simplex(
        columns,
        weights.copy(),
        np.full(rank + 1, _FREE),
        np.eye(rank + 1),
        np.empty(n),
        np.zeros(rank + 1),
        np.zeros(3, np.int64),
    )
    pivot_work = (200 + (n / 3 + 3 * rank) * (rank + 8)) * OPERATION
    most = int(max(min(SLICE / pivot_work, 30 * n), 20 * (rank + 1)))
    found = np.empty((min(n, most), rank + 1), np.int32)
    interruptibly(most * pivot_work, _peel, simplex, weights, priorities, most, found)
    count, pivots, has_fit = simplex.tally.tolist()
    return Peeled(
        found[:count], simplex.move[:rank] if has_fit else None, pivots * pivot_work + 3e-4
    )


@kernel
def _peel(
    simplex: _Simplex, weights: np.ndarray, priorities: np.ndarray, most: int, found: np.ndarray
) -> None:
    tally = simplex.tally
    while tally[_PIVOTS] < most and tally[_FOUND] < len(found):
        tally[_PIVOTS] += 1
        slot = _steepest_slot(simplex)
        if slot >= 0:
            entering = _advance(simplex, slot)
            if entering < 0:
                tally[_HAS_FIT] = 1
                return
            _exchange(simplex, entering, slot)
            continue
        weight, slot = _read_conflict(simplex, weights, priorities, found[tally[_FOUND]])
        tally[_FOUND] += weight < 1.0
        if slot < 0:
            return
        simplex.slacks[simplex.holder[slot]], simplex.holder[slot] = np.inf, _FREE


@inlined
def _steepest_slot(simplex: _Simplex) -> int:
    """The slot whose move raises the height most steeply, or -1. A free one can go both ways."""
    best, steepest = -1, _NOISE**2
    for slot in range(len(simplex.holder)):
        rise, squares = simplex.duals[slot, -1], 0.0
        if rise > 0.0 or simplex.holder[slot] == _FREE:
            for j in range(len(simplex.move)):
                squares += simplex.duals[slot, j] ** 2
            if rise * rise > steepest * squares:
                best, steepest = slot, rise * rise / squares
    return best


@inlined
def _advance(simplex: _Simplex, slot: int) -> int:
    """Move until a row loses its slack, and return that row; or -1 if none ever does."""
    slopes, slacks, move, size = simplex.slopes, simplex.slacks, simplex.move, 0.0
    for e in range(len(slopes)):
        slopes[e] = 0.0
    for j in range(len(move)):
        move[j] = entry = simplex.duals[slot, j] * np.sign(simplex.duals[slot, -1])
        size = max(size, abs(entry))
        column = simplex.columns[j]
        for e in range(len(slopes)):
            slopes[e] += entry * column[e]
    entering, length = -1, 1e200
    for e in range(len(slopes)):
        if slacks[e] < -length * slopes[e] and slopes[e] < -_NOISE * size:
            entering, length = e, -slacks[e] / slopes[e]
    for e in range(len(slopes)):
        slacks[e] = max(slacks[e] + length * slopes[e], 0.0)
    return entering


@inlined
def _exchange(simplex: _Simplex, entering: int, slot: int) -> None:
    duals = simplex.duals
    pivot = _product(simplex, entering, slot)
    for j in range(len(duals)):
        duals[slot, j] /= pivot
    for other in range(len(duals)):
        if other != slot:
            factor = _product(simplex, entering, other)
            for j in range(len(duals)):
                duals[other, j] -= factor * duals[slot, j]
    simplex.holder[slot] = entering


@inlined
def _product(simplex: _Simplex, e: int, slot: int) -> float:
    total = 0.0
    for j in range(len(simplex.move)):
        total += simplex.columns[j, e] * simplex.duals[slot, j]
    return total


@inlined
def _read_conflict(
    simplex: _Simplex, weights: np.ndarray, priorities: np.ndarray, out: np.ndarray
) -> tuple[float, int]:
    """At the greatest height, λ is minus each slot's rise. Return its rows' weight, and a slot."""
    size, weight, leaving, highest = 0, 0.0, -1, 0.0
    for slot in range(len(out)):
        out[slot], e = -1, simplex.holder[slot]
        if e != _FREE and simplex.duals[slot, -1] < -_NOISE:
            out[size], size, weight = e, size + 1, weight + weights[e]
            if priorities[e] > highest:
                leaving, highest = slot, priorities[e]
    return weight, leaving
