"""A chamber for each NBC set, by its corner: an exchange of one member moves it along a line.

Take the side of row 0 on which that row is 1, and keep each row `e` at a margin εᵉ from its
hyperplane. A chamber's *corner* is then its point at which the greedy basis is greatest, in
lexicographic order. The rows whose margins are met there are an NBC set, and each such set is the
corner of one chamber. To read the chamber from the set:

1. Complete the set to a basis with rows of the greedy basis, the *fillers*.
2. Order the basis: the fillers from last to first, each turned to +1; then the members from first
   to last, each turned against the earliest greedy row that has a coefficient in its slot.
3. A row has the sign of its first non-zero coefficient in that order, times that slot's turn. If
   this is the slot of a later member, the row is *unsure*, and the set was not NBC.

A sign is written ±2 if the first slot gave it, so that the corner's ray alone decides the row. It
is ±1 if a later slot gave it, and 0 for an unsure row.
"""

from typing import NamedTuple

import flint
import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.vectors import dot
from labelings.exact.tableau import UNKNOWN, Rows, Tableau, bound_errors, empty_tableau, hold, sign
from labelings.parallel import stop_if_asked

NBC, NOT_NBC, DEPENDENT, IN_DOUBT = range(4)
ON_RAY = 2


class Reader(NamedTuple):
    tableau: Tableau
    order: np.ndarray  # the slots, as in step 2
    turns: np.ndarray  # for each place in that order
    settled: np.ndarray  # [row, slot]: the coefficients' signs, if big integers had to find them
    is_settled: np.ndarray  # of one entry


class Corner(NamedTuple):
    members: np.ndarray  # rising, then -1s
    signs: np.ndarray  # times the side of row 0


def empty_reader(rows: Rows) -> Reader:
    n, rank = len(rows.unit), len(rows.greedy_basis)
    order, turns = np.zeros((2, rank), np.int64)
    return Reader(
        empty_tableau(rows), order, turns, np.empty((n, rank), np.int8), np.zeros(1, bool)
    )


def settle(geometry: Geometry, reader: Reader) -> None:
    """After `IN_DOUBT`, find the signs with big integers, for the next reading of the same set."""
    _tabulate(geometry.rows, reader)
    is_unknown = reader.settled == UNKNOWN
    rows, slots = np.flatnonzero(is_unknown.any(axis=1)), np.flatnonzero(is_unknown.any(axis=0))
    picks = flint.fmpz_mat(np.eye(geometry.rank, dtype=int)[:, slots].tolist())
    duals = geometry.integer_rows(reader.tableau.holder).solve(picks).numer_denom()[0]
    signs = [(x > 0) - (x < 0) for x in (geometry.integer_rows(rows) * duals).entries()]
    reader.settled[np.ix_(rows, slots)] = np.reshape(signs, (len(rows), len(slots)))
    reader.is_settled[0] = True


def corner_at(geometry: Geometry, reader: Reader, members: list[int], side: int) -> Corner | None:
    """The corner of any set, with its unsure rows. None if it is dependent, with row 0."""
    padded = np.array(sorted(members) + [-1] * (geometry.rank - len(members)), np.int32)
    signs = np.empty(geometry.n, np.int8)
    while (status := read_corner(geometry.rows, reader, padded, side, False, signs)) == IN_DOUBT:
        settle(geometry, reader)
    return None if status == DEPENDENT else Corner(padded, signs)


def corner_of(geometry: Geometry, signs: np.ndarray) -> Corner:
    """A chamber's corner, by the dual simplex method.

    Invariant: the set is the corner of its own members' signs. A row that is not yet right joins,
    and the one set among them that gets them all right follows it. The corner only falls.
    """
    reader, side = empty_reader(geometry.rows), int(signs[0])
    corner = corner_at(geometry, reader, [], side)
    while corner is not None and len(wrong := np.flatnonzero(corner.signs * signs <= 0)):
        stop_if_asked()
        rows = [*corner.members[corner.members >= 0].tolist(), int(wrong[0])]
        subsets = ([e for e in rows if e != out] for out in (-1, *rows[:-1]))
        tried = (corner_at(geometry, reader, s, side) for s in subsets if len(s) < geometry.rank)
        corner = next(c for c in tried if c and (c.signs[rows] * signs[rows] > 0).all())
    assert corner is not None
    return corner


@kernel
def _tabulate(rows: Rows, reader: Reader) -> None:
    for e in range(len(reader.settled)):
        for slot in range(len(reader.order)):
            reader.settled[e, slot] = sign(rows, reader.tableau, e, slot)


@kernel
def read_corner(
    rows: Rows, reader: Reader, members: np.ndarray, side: int, hasty: bool, signs: np.ndarray
) -> int:
    """Fill `signs`, or if `hasty` only up to the first unsure row."""
    status = DEPENDENT
    if hold(rows, reader.tableau, members, True):
        fillers = _order_slots(reader, members)
        if fillers and reader.tableau.holder[reader.order[fillers - 1]] == 0:
            status = IN_DOUBT
            if _turn_slots(rows, reader, fillers):
                status = _sign_rows(rows, reader, fillers, side, hasty, signs)
    reader.is_settled[0] = False
    return status


@inlined
def _order_slots(reader: Reader, members: np.ndarray) -> int:
    """Return the number of fillers."""
    holder, rank = reader.tableau.holder, len(members)
    keys, fillers = reader.turns, 0
    for slot in range(rank):
        is_member = False
        for k in range(rank):
            is_member |= members[k] == holder[slot]
        keys[slot] = holder[slot] if is_member else -holder[slot]
        fillers += not is_member
    for slot in range(rank):
        earlier = 0
        for other in range(rank):
            earlier += keys[other] < keys[slot]
        reader.order[earlier] = slot
    return fillers


@inlined
def _coefficient(rows: Rows, reader: Reader, e: int, place: int) -> int:
    slot = reader.order[place]
    return reader.settled[e, slot] if reader.is_settled[0] else sign(rows, reader.tableau, e, slot)


@inlined
def _turn_slots(rows: Rows, reader: Reader, fillers: int) -> bool:
    for place in range(len(reader.order)):
        k, coefficient = 1, -1 if place < fillers else 0
        while coefficient == 0:
            k, coefficient = k + 1, _coefficient(rows, reader, rows.greedy_basis[k], place)
        if coefficient == UNKNOWN:
            return False
        reader.turns[place] = -coefficient
    return True


@inlined
def _sign_rows(
    rows: Rows, reader: Reader, fillers: int, side: int, hasty: bool, signs: np.ndarray
) -> int:
    status = NBC
    for e in range(len(signs)):
        place, coefficient = -1, 0
        while coefficient == 0:
            place += 1
            coefficient = _coefficient(rows, reader, e, place)
        if place >= fillers and reader.tableau.holder[reader.order[place]] > e:
            signs[e], status = 0, NOT_NBC
            if hasty:
                break
        elif coefficient == UNKNOWN:
            return IN_DOUBT
        else:
            signs[e] = side * coefficient * reader.turns[place] * (1 if place else ON_RAY)
    return status


@inlined
def read_untied_corner(
    rows: Rows, tableau: Tableau, first: int, last: int, side: int, signs: np.ndarray
) -> bool:
    """The same from floats alone, if they prove that no other row passes through the corner.

    The tableau has its holders and a float inverse. The slots from `first` to `last` hold fillers.
    """
    holder, inverse, tolerance = tableau.holder, tableau.inverse, tableau.tolerance
    for slot in range(first, last + 1):
        if holder[slot] != rows.greedy_basis[slot - first]:
            return False
    bound_errors(rows, tableau)
    sure = 0
    for e in range(len(signs)):
        value = dot(rows.unit, e, inverse, last)
        signs[e] = side * ON_RAY if value > 0.0 else -side * ON_RAY
        sure += abs(value) > tolerance[last]
    for slot in range(len(holder)):
        turn = 1.0
        if not first <= slot <= last:
            turn = -dot(rows.unit, rows.greedy_basis[last - first + 1], inverse, slot)
            if not abs(turn) > tolerance[slot]:
                return False
        if slot != last:
            signs[holder[slot]] = side if turn > 0.0 else -side
    return sure == len(signs) - len(holder) + 1
