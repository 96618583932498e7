"""A tableau in floats alone, for sparse rows, whose zeros follow from where their entries are zero.

Rows can be independent only if each can be matched to a column of its own in which it is not zero.
Give a basis's rows the slots of their columns, and let slot t *use* the columns where its row is
not zero. If the basis is independent, dual s is zero in each column that does not reach s through a
chain of uses: the rows of those slots use only each other's columns, and vanish on the dual. So a
row that is zero in all columns that reach s has no coefficient there.

Floats prove the independence, and the signs that are not zero. Any other sign is a *doubt*.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined
from labelings.compiled.bitsets import WORD, bit_of, lowest_bit, set_bit
from labelings.compiled.vectors import dot
from labelings.exact.tableau import FREE, UNKNOWN, Rows, Tableau, bound_errors, invert


class Pattern(NamedTuple):
    """Sets of columns, and room for one basis."""

    of_row: np.ndarray  # where each row is not zero
    of_dual: np.ndarray  # where each dual may not be zero
    free: np.ndarray  # the columns not yet matched
    seen: np.ndarray
    queue: np.ndarray
    source: np.ndarray  # for each column seen, the slot whose row could move there, or FREE
    doubted: np.ndarray  # of one entry


def empty_pattern(of_row: np.ndarray, rank: int) -> Pattern:
    words = of_row.shape[1]
    free, seen = np.zeros((2, words), np.uint64)
    queue, source = np.zeros((2, rank), np.int64)
    of_dual = np.zeros((rank, words), np.uint64)
    return Pattern(of_row, of_dual, free, seen, queue, source, np.zeros(1, bool))


@inlined
def match(rows: Rows, tableau: Tableau, pattern: Pattern, chosen: np.ndarray) -> bool:
    """Fill the slots with `chosen`, row 0 and the first of the greedy basis that match.

    False if `chosen` and row 0 cannot be, so that they are dependent.
    """
    rank, size = len(tableau.holder), 0
    for slot in range(rank):
        tableau.holder[slot] = FREE
        set_bit(pattern.free, slot, True)
    while chosen[size] >= 0:
        size += 1
    held = 0
    for turn in range(size + rank):
        e = chosen[turn] if turn < size else rows.greedy_basis[turn - size]
        if not (turn >= size and _holds(tableau, e)) and _augment(tableau.holder, pattern, e):
            held += 1
        elif turn <= size:
            return False
        if held == rank:
            break
    return True


@inlined
def prove(rows: Rows, tableau: Tableau, pattern: Pattern) -> bool:
    """Prepare for `sign_by_pattern`. False unless floats prove the matched rows independent."""
    invert(rows.unit, tableau.holder, tableau.inverse)
    bound_errors(rows, tableau)
    rank, reaching = len(tableau.holder), pattern.of_dual
    for s in range(rank):
        for t in range(rank):
            set_bit(reaching[s], t, bit_of(pattern.of_row[tableau.holder[t]], s))
    for t in range(rank):  # Warshall's closure
        for s in range(rank):
            through = np.uint64(0) - np.uint64(bit_of(reaching[s], t))
            for w in range(reaching.shape[1]):
                reaching[s, w] |= reaching[t, w] & through
    pattern.doubted[0] = False
    return tableau.tolerance[0] < np.inf


@inlined
def sign_by_pattern(rows: Rows, tableau: Tableau, pattern: Pattern, e: int, slot: int) -> int:
    """As `tableau.sign`, but `UNKNOWN` may be zero too, and sets `doubted`."""
    shared = np.uint64(0)
    for w in range(pattern.of_row.shape[1]):
        shared |= pattern.of_row[e, w] & pattern.of_dual[slot, w]
    if not shared:
        return 0
    value = dot(rows.unit, e, tableau.inverse, slot)
    if abs(value) > tableau.tolerance[slot]:
        return 2 * (value > 0.0) - 1
    if tableau.holder[slot] != e and _holds(tableau, e):
        return 0
    pattern.doubted[0] = True
    return UNKNOWN


@inlined
def _holds(tableau: Tableau, e: int) -> bool:
    found = False
    for slot in range(len(tableau.holder)):
        found |= tableau.holder[slot] == e
    return found


@inlined
def _augment(holder: np.ndarray, pattern: Pattern, e: int) -> bool:
    """Search breadth first for moves of held rows that free a column for row `e`, and make them."""
    for w in range(len(pattern.seen)):
        pattern.seen[w] = 0
    queued = 0
    for head in range(-1, len(holder)):
        if head == queued:
            break
        slot = FREE if head < 0 else pattern.queue[head]
        row = e if head < 0 else holder[slot]
        for w in range(len(pattern.free)):
            unmatched = pattern.of_row[row, w] & pattern.free[w]
            if unmatched != 0:
                _move(holder, pattern, e, slot, w * WORD + lowest_bit(unmatched))
                return True
        queued = _queue_columns(pattern, row, slot, queued)
    return False


@inlined
def _queue_columns(pattern: Pattern, row: int, slot: int, queued: int) -> int:
    """Queue the columns not yet seen to which the `row` in `slot` could move."""
    for w in range(len(pattern.seen)):
        while (pattern.of_row[row, w] & ~pattern.seen[w]) != 0:
            column = w * WORD + lowest_bit(pattern.of_row[row, w] & ~pattern.seen[w])
            set_bit(pattern.seen, column, True)
            pattern.queue[queued], pattern.source[column] = column, slot
            queued += 1
    return queued


@inlined
def _move(holder: np.ndarray, pattern: Pattern, e: int, slot: int, column: int) -> None:
    """Move the row in `slot` to a free column, and each row before it into the place left open."""
    set_bit(pattern.free, column, False)
    while slot != FREE:
        holder[column] = holder[slot]
        column = slot
        slot = pattern.source[column]
    holder[column] = e
