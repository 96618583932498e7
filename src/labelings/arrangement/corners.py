"""Corners: one canonical weight vector for each set of demands on a neuron.

Only neurons `u` that give row 0 the label 1 have corners, since the others are their negatives.
Scale `u` so that row 0 has the value 1. Its coordinates `u_1 … u_{r−1}` are its values on the
*axes*, the other rows of the greedy basis. A *demand* gives a row `e` a sign, with the margin
`ε^e`, and each `u_i` is at least `−M_i`, for symbols `ε ≪ 1 ≪ M_1 ≪ M_2 ≪ …`. The *corner* of some
demands is the lexicographically least `u` that meets them, and that `u` is its *key*. More demands
never lower the key.

A corner is named by its *set*, the rows whose demands are tight. With row 0 and the earliest axes
that raise the rank, they are a basis, and `u` has one term for each of its places, or *slots*:

    −M_i for axis i,    1 for row 0,    ±ε^e for a row e of the set.

Numbering these terms −i, 0 and e sorts them from greatest to least. A row takes its sign from the
first term in which it has a coefficient. That sign is *sure* unless the term is below the row's own
margin, for then the row meets a demand for neither sign.

For example, let rows 0, 1 and 2 be those points of a line, so that row 2 has the value 2u_1 − 1.

    set {}     u_1 = −M_1          signs + − −
    set {1}    u_1 = ε             signs + + −
    set {2}    u_1 = (1 + ε²) / 2  signs + + +

The sets whose signs are all sure are the NBC sets (see `proposals`), and each is the corner of its
own chamber. Unlike the map in `decode`, this one changes little when one member does, as chains
need. `exact.bases` keeps the bases, and gives the signs of the coefficients.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, not_inlined
from labelings.compiled.bitsets import WORD, bit_of, lowest_bit, set_bit, to_words, words_for
from labelings.compiled.callbacks import OPERATIONS, is_stopped
from labelings.compiled.lanes import above, aligned_zeros, filler, fma, loader, padded
from labelings.compiled.random import random_below
from labelings.exact.bases import (
    Bases,
    Dual,
    coefficient_sign,
    copy_basis,
    cross_sign,
    empty_bases,
    exchange,
    small_sign,
    tolerance,
)

EMPTY = 0  # the corner of no demands
TERM, SIGN, ORDER, _AXIS_SLOT = range(4)
PLUS, SURE, BY_FIRST_TERM = range(3)
NO_ROW = 0  # as a member; row 0 is never one
_NO_SLOT: Any = np.int64(-1)
_HALF_WORD = WORD // 2
_load_half, _fill_half = loader(_HALF_WORD), filler(np.float64, _HALF_WORD)


class Corners(NamedTuple):
    """Space for many corners, each known by its number `c`.

    `slots[c, TERM]` and `slots[c, SIGN]` give each slot's term. `slots[c, ORDER]` lists the slots
    from the greatest term to the least, and `slots[c, _AXIS_SLOT]` says which holds each axis.
    """

    bases: Bases
    slots: np.ndarray
    signs: np.ndarray  # [corner, PLUS and so on, word]: sets of rows, as `label_rows` leaves them
    axes: np.ndarray  # row 0, then the axes
    axis_of: np.ndarray  # each row's place among those, or -1
    columns: np.ndarray  # the rows transposed, so that lanes run across them
    everything: np.ndarray  # the set of all rows
    unsigned: np.ndarray  # the rows that `label_rows` has yet to sign


def empty_corners(geometry: Geometry, count: int, callback: ExactCallback) -> Corners:
    """`EMPTY` still needs `label_rows`."""
    n, rank = geometry.n, geometry.rank
    bases = empty_bases(geometry.rows, count, callback.shared_state, callback.question)
    if "corner columns" not in geometry.memo:
        columns = aligned_zeros((rank, padded(n, WORD)))
        columns[:, :n] = bases.entries[:n, :rank].T
        geometry.memo["corner columns"] = columns
    places, axis_of = np.arange(rank), np.full(n, -1)
    axis_of[geometry.greedy_basis] = places
    slots = np.zeros((count, 4, rank), np.int64)
    slots[EMPTY] = -places, np.where(places, -1, 1), places[::-1], places
    signs, everything = np.zeros((count, 3, words_for(n)), np.uint64), to_words(np.ones(n, bool))
    shared = geometry.greedy_basis, axis_of, geometry.memo["corner columns"]
    return Corners(bases, slots, signs, *shared, everything, everything.copy())


@inlined
def spend(corners: Corners, operations: int) -> None:
    corners.bases.shared_state[OPERATIONS] += operations


@inlined
def spent(corners: Corners) -> int:
    """The operations that all kernels on these corners have counted."""
    return corners.bases.shared_state[OPERATIONS]


@inlined
def must_stop(corners: Corners) -> bool:
    """Every loop that could be long asks this."""
    return is_stopped(corners.bases.shared_state)


@not_inlined
def copy_corner(corners: Corners, source: int, target: int) -> None:
    """All but the `signs`."""
    copy_basis(corners.bases, corners.bases.floats, source, target)
    for field in range(4):
        for slot in range(len(corners.axes)):
            corners.slots[target, field, slot] = corners.slots[source, field, slot]


@not_inlined
def build(corners: Corners, c: int, members: np.ndarray) -> bool:
    """The corner of a set, which ends at a -1. False if it is dependent together with row 0."""
    copy_corner(corners, np.int64(EMPTY), c)
    for k in range(len(members)):
        if members[k] < 0:
            break
        if not add_member(corners, c, np.int64(members[k])):
            return False
    orient(corners, c)
    return True


@not_inlined
def add_member(corners: Corners, c: int, e: int) -> bool:
    """Row `e` replaces the last axis that it can, if any. The corner then needs `orient`."""
    for slot in corners.slots[c, ORDER]:
        if corners.slots[c, TERM, slot] >= 0:
            break
        if _row_sign(corners, c, e, slot) != 0:
            _enter(corners, c, e, slot, e, np.int64(1))
            return True
    return False


@inlined
def vacate_a_place(corners: Corners, c: int, random: np.ndarray) -> int:
    """See the set as `r − 1` places, some vacant, and vacate a uniform one.

    Return the row that leaves, or `NO_ROW`. The corner then needs `orient`.
    """
    last = len(corners.axes) - 1
    slot = corners.slots[c, ORDER, last - random_below(random, last)]
    leaving = max(corners.slots[c, TERM, slot], NO_ROW)
    if leaving != NO_ROW:
        i, _ = _first_entry(corners, c, slot)
        _enter(corners, c, corners.axes[i], slot, -i, np.int64(-1))
    return leaving


@inlined
def vacant_places(corners: Corners, c: int) -> int:
    count = 0
    while _term_at(corners, c, count) < 0:
        count += 1
    return count


@inlined
def orient(corners: Corners, c: int) -> None:
    """Give each member the sign whose margin raises the key."""
    for slot in range(len(corners.axes)):
        if corners.slots[c, TERM, slot] > 0:
            corners.slots[c, SIGN, slot] = _first_entry(corners, c, slot)[1]


@not_inlined
def _first_entry(corners: Corners, c: int, slot: int) -> tuple[int, int]:
    """The first coordinate in which a slot's dual is not zero, and its sign there."""
    i, sign = 0, 0
    while sign == 0 and i + 1 < len(corners.axes):
        i += 1
        sign = _entry_sign(corners, c, i, slot)
    return i, sign


@inlined
def _entry_sign(corners: Corners, c: int, i: int, slot: int) -> int:
    if corners.slots[c, _AXIS_SLOT, i] >= 0:
        return 1 if corners.slots[c, _AXIS_SLOT, i] == slot else 0
    return _row_sign(corners, c, corners.axes[i], slot)


@inlined
def _row_sign(corners: Corners, c: int, e: int, slot: int) -> int:
    """The sign of row `e`'s coefficient in a slot."""
    if e < _first_involved(corners, c, slot):
        return 0
    return coefficient_sign(corners.bases, c, e, slot)


@inlined
def _first_involved(corners: Corners, c: int, slot: int) -> int:
    """The rows before an axis lie in the span of the earlier axes, and so of the other slots."""
    return corners.axes[max(-corners.slots[c, TERM, slot], 0)]


@not_inlined
def _enter(corners: Corners, c: int, e: int, slot: int, term: int, sign: int) -> None:
    slots, leaving = corners.slots, corners.axis_of[corners.bases.holder[c, slot]]
    if leaving >= 0:
        slots[c, _AXIS_SLOT, leaving] = -1
    if corners.axis_of[e] >= 0:
        slots[c, _AXIS_SLOT, corners.axis_of[e]] = slot
    exchange(corners.bases, corners.bases.floats, c, e, slot)
    slots[c, TERM, slot], slots[c, SIGN, slot] = term, sign
    place, last = 0, len(corners.axes) - 1
    while slots[c, ORDER, place] != slot:
        place += 1
    while place < last and slots[c, TERM, slots[c, ORDER, place + 1]] < term:
        slots[c, ORDER, place] = slots[c, ORDER, place + 1]
        place += 1
    while place > 0 and slots[c, TERM, slots[c, ORDER, place - 1]] > term:
        slots[c, ORDER, place] = slots[c, ORDER, place - 1]
        place -= 1
    slots[c, ORDER, place] = slot


@inlined
def demand(corners: Corners, c: int, e: int, sign: int) -> bool:
    """One step of the dual simplex method, toward a demand that is not met. False if none can.

    Among the slots whose loosening would help, that which raises the key least gives way.
    """
    best = _NO_SLOT
    for slot in range(len(corners.axes)):
        helps = sign * _facing(corners, c, slot) * _row_sign(corners, c, e, slot) > 0
        if helps and (best < 0 or _rises_less(corners, c, slot, best, e, sign)):
            best = slot
    spend(corners, 8 * len(corners.axes))
    if best >= 0:
        _enter(corners, c, e, best, e, sign)
    return best >= 0


@inlined
def _facing(corners: Corners, c: int, slot: int) -> int:
    """The sign with which a dual raises the key; 0 for row 0's, which cannot move."""
    term = corners.slots[c, TERM, slot]
    return corners.slots[c, SIGN, slot] if term > 0 else 1 if term < 0 else 0


@inlined
def _rises_less(corners: Corners, c: int, slot: int, other: int, e: int, sign: int) -> bool:
    """Compare two duals lexicographically, each divided by row `e`'s coefficient in it."""
    facing, other_facing = _facing(corners, c, slot), _facing(corners, c, other)
    for i in range(1, len(corners.axes)):
        own = facing * _entry_sign(corners, c, i, slot)
        gap = own - other_facing * _entry_sign(corners, c, i, other)
        if gap == 0 and own != 0 and corners.axes[i] != e:
            gap = cross_sign(
                corners.bases, (c, slot), (c, other), (corners.axes[i], e), np.int64(1)
            )
            gap *= sign * facing * other_facing
        if gap != 0:
            return gap < 0
    return False


@inlined
def same_set(corners: Corners, c: int, other: int) -> bool:
    for place in range(len(corners.axes) - 1, -1, -1):
        if _term_at(corners, c, place) != _term_at(corners, other, place):
            return False
    return True


@inlined
def _term_at(corners: Corners, c: int, place: int) -> int:
    """Past the last place, a term below all others."""
    if place == len(corners.axes):
        return len(corners.axis_of)
    return corners.slots[c, TERM, corners.slots[c, ORDER, place]]


@not_inlined
def compare_keys(corners: Corners, c: int, other: int) -> int:
    """-1, 0 or 1, by the first coordinate that differs and within it by the greatest term."""
    spend(corners, 25)
    if same_set(corners, c, other):
        return 0
    rank = len(corners.axes)
    for i in range(1, rank):
        place = other_place = 0
        while place < rank or other_place < rank:
            term, other_term = _term_at(corners, c, place), _term_at(corners, other, other_place)
            slot = corners.slots[c, ORDER, place] if term <= other_term else -1
            other_slot = corners.slots[other, ORDER, other_place] if other_term <= term else -1
            gap = _compare_terms(corners, (c, slot), (other, other_slot), i)
            if gap != 0:
                return 1 if gap > 0 else -1
            place, other_place = place + (slot >= 0), other_place + (other_slot >= 0)
    return 0


@inlined
def _compare_terms(corners: Corners, dual: Dual, other_dual: Dual, i: int) -> int:
    """One term of coordinate `i` in two corners. A slot of -1 says that a corner lacks the term."""
    (c, slot), (other, other_slot) = dual, other_dual
    own = others = 0
    if slot >= 0:
        own = corners.slots[c, SIGN, slot] * _entry_sign(corners, c, i, slot)
    if other_slot >= 0:
        others = corners.slots[other, SIGN, other_slot] * _entry_sign(corners, other, i, other_slot)
    if own != others or own == 0 or corners.axes[i] == corners.bases.holder[c, slot]:
        return own - others
    sign, row = corners.slots[c, SIGN, slot], corners.bases.holder[c, slot]
    flip = sign * corners.slots[other, SIGN, other_slot]
    return sign * cross_sign(corners.bases, dual, other_dual, (corners.axes[i], row), flip)


@not_inlined
def sure_sign(corners: Corners, c: int, e: int) -> int:
    """Row `e`'s sign, or 0 if it is unsure."""
    for place in range(len(corners.axes)):
        slot = corners.slots[c, ORDER, place]
        if corners.slots[c, TERM, slot] > e:
            break
        spend(corners, 4 + len(corners.axes) // 4)
        sign = _row_sign(corners, c, e, slot)
        if sign != 0:
            return sign * corners.slots[c, SIGN, slot]
    return 0


@inlined
def labelled_sign(corners: Corners, c: int, e: int) -> int:
    """The same, after `label_rows`."""
    return bit_of(corners.signs[c, SURE], e) * (2 * bit_of(corners.signs[c, PLUS], e) - 1)


@not_inlined
def label_rows(corners: Corners, c: int) -> None:
    """Fill `signs`. An unsure row gets the sign that it has, so `PLUS` is a neuron's labeling."""
    signs, unsigned, holder = corners.signs[c], corners.unsigned, corners.bases.holder[c]
    for w in range(len(unsigned)):
        signs[PLUS, w] = signs[BY_FIRST_TERM, w] = uint64(0)
        signs[SURE, w] = unsigned[w] = corners.everything[w]
    for slot in range(len(holder)):
        set_bit(unsigned, holder[slot], False)
        set_bit(signs[PLUS], holder[slot], corners.slots[c, SIGN, slot] > 0)
    set_bit(signs[BY_FIRST_TERM], holder[corners.slots[c, ORDER, 0]], True)
    for place in range(len(holder)):
        slot, left = corners.slots[c, ORDER, place], uint64(0)
        for w in range(len(unsigned)):
            if unsigned[w]:
                positive, negative = _signs_in_word(corners, c, slot, w)
                signed = positive | negative
                earlier = _rows_below(corners.slots[c, TERM, slot] - w * WORD)
                signs[PLUS, w] |= positive if corners.slots[c, SIGN, slot] > 0 else negative
                signs[SURE, w] &= ~(signed & earlier)
                if place == 0:
                    signs[BY_FIRST_TERM, w] |= signed
                unsigned[w] &= ~signed
                left |= unsigned[w]
        if not left:
            break


@inlined
def _signs_in_word(corners: Corners, c: int, slot: int, w: int) -> tuple[Any, Any]:
    """The unsigned rows of one word whose coefficient in `slot` is positive, and negative."""
    bases = corners.bases
    rows = corners.unsigned[w] & ~_rows_below(_first_involved(corners, c, slot) - w * WORD)
    error, positive, negative = tolerance(bases.floats, c, slot), uint64(0), uint64(0)
    for start in range(0, WORD, _HALF_WORD):
        if rows >> uint64(start):
            values = _fill_half(0.0)
            for j in range(len(corners.axes)):
                entries = _load_half(corners.columns, (j, w * WORD + start))
                values = fma(entries, bases.duals[c, slot, j], values)
            positive |= uint64(above(values, error)) << uint64(start)
            negative |= uint64(above(-error, values)) << uint64(start)
    spend(corners, 8 + 2 * len(corners.axes))
    doubts = uint64(0) if bases.floats is None else rows & ~(positive | negative)
    while doubts:
        bit = uint64(1) << uint64(lowest_bit(doubts))
        sign = small_sign(bases, bases.floats, w * WORD + lowest_bit(doubts), (c, slot))
        positive |= bit if sign > 0 else uint64(0)
        negative |= bit if sign < 0 else uint64(0)
        doubts ^= bit
    return positive & rows, negative & rows


@inlined
def _rows_below(count: int) -> Any:
    return ~uint64(0) if count >= WORD else (uint64(1) << uint64(max(count, 0))) - uint64(1)


@not_inlined
def write_set(corners: Corners, c: int, members: np.ndarray) -> None:
    """The members in rising order, then -1s."""
    size = 0
    for place in range(len(members)):
        members[place] = -1
        if _term_at(corners, c, place) > 0:
            members[size] = _term_at(corners, c, place)
            size += 1
