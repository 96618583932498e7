"""The active bijection on bit sets, for listing when the rows are small integers.

The tree gives NBC sets in an order in which neighbours share all but their last members. So one
pivot usually turns a tableau that is already at hand into the next set's. The signs of a whole
tableau fit in a few words, and each rule of `bijection` then applies to 64 rows at once.

Sets of rows have the layout of `compiled.bitsets`. Their words are signed, so that -1 is all rows.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.decode.bijection import insert_by_priority, sort_slots
from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.bitsets import WORD, bit_of, lowest_bit, packed_place, words_for
from labelings.compiled.lanes import WIDTH, above, aligned_zeros, load, padded, store
from labelings.exact.residues import cross
from labelings.exact.tableau import FREE
from labelings.work import OPERATION, Work

_MOST_BYTES = 2**24
_NO_ROW = 2**62


class _Tableaux(NamedTuple):
    """At depth k, the tableau after k rows have entered.

    Its entries are minors of the rows and unit vectors, so below 2⁴⁹, and no sum of them is formed.
    """

    entries: np.ndarray  # [depth, slot, row]: the coefficients, times the determinant
    determinants: np.ndarray  # positive
    holders: np.ndarray  # [depth, slot]
    entered: np.ndarray  # the row that led to each depth from the one before


class _RowSets(NamedTuple):
    """One bit for each distinct row."""

    positive: np.ndarray  # [slot, word]: the rows with a positive coefficient there
    nonzero: np.ndarray
    linked: np.ndarray  # [slot, word]: the rows outside the basis that take their sign from it
    chamber: np.ndarray  # the rows with the sign +1; a last word of ones serves zero rows


class _Slots(NamedTuple):
    part: np.ndarray
    flip: np.ndarray  # -1, which is all ones, if the slot's row has the sign -1; else 0
    by_row: np.ndarray
    by_priority: np.ndarray


def bit_parallel_work(geometry: Geometry) -> Work:
    """For one set."""
    rank, rows = geometry.rank, padded(geometry.n, WORD)
    if geometry.uses_residues or not 0 < 8 * rank**2 * rows <= _MOST_BYTES:
        return np.inf
    return (20 + rank * rows * (1 / 5 + rank / 64) + geometry.n_given / 3) * OPERATION


def decode_in_order(geometry: Geometry, subsets: np.ndarray) -> Chambers:
    """The chambers, positive on row 0, of sets that are known to be NBC."""
    rank, words = geometry.rank, words_for(geometry.n)
    tableaux = _Tableaux(
        aligned_zeros((rank + 1, rank, words * WORD)),
        np.ones(rank + 1),
        np.full((rank + 1, rank), FREE),
        np.full(rank + 1, FREE),
    )
    tableaux.entries[0, :, : geometry.n] = geometry.columns[0, :, : geometry.n]
    positive, nonzero, linked = np.zeros((3, rank, words), np.int64)
    sets = _RowSets(positive, nonzero, linked, np.full(words + 1, -1))
    places = np.zeros(padded(geometry.n_given), np.uint32)
    distinct = np.where(geometry.row_of < 0, words * WORD, geometry.row_of)
    places[packed_place(np.arange(geometry.n_given))] = distinct
    packed = np.empty((len(subsets), len(places) // 8), np.uint8)
    flags, slots = np.empty_like(subsets), _Slots(*np.zeros((4, rank), np.int64))
    _decode(tableaux, sets, slots, geometry.greedy_basis, places, subsets, packed, flags)
    # Row 0 is positive, so the bits that pad the last byte are ones until now.
    packed ^= ~np.packbits(geometry.orientation > 0)
    return Chambers(packed, flags)


@kernel
def _decode(
    tableaux: _Tableaux,
    sets: _RowSets,
    slots: _Slots,
    greedy_basis: np.ndarray,
    places: np.ndarray,
    subsets: np.ndarray,
    packed: np.ndarray,
    flags: np.ndarray,
) -> None:
    holder = tableaux.holders[len(greedy_basis)]
    for i in range(len(subsets)):
        _load_basis(tableaux, subsets[i], greedy_basis)
        _read_signs(tableaux.entries[len(greedy_basis)], sets)
        _sign_rows(sets, slots, holder, subsets[i])
        for k in range(len(greedy_basis)):
            flags[i, k] = holder[slots.by_priority[k]]
        for byte in range(packed.shape[1]):
            bits = 0
            for bit in range(8):
                bits |= bit_of(sets.chamber, places[np.uint64(8 * byte + bit)]) << bit
            packed[i, byte] = bits


@inlined
def _load_basis(tableaux: _Tableaux, subset: np.ndarray, greedy_basis: np.ndarray) -> None:
    """Enter row 0, the members, and the earliest rows that raise the rank, reusing what is held."""
    next_greedy = 1
    for depth in range(len(greedy_basis)):
        e = subset[depth - 1] if depth else 0
        while e < 0:
            if _free_slot_for(tableaux, depth, greedy_basis[next_greedy]) >= 0:
                e = greedy_basis[next_greedy]
            next_greedy += 1
        if tableaux.entered[depth] != e:
            _pivot(tableaux, depth, e, _free_slot_for(tableaux, depth, e))
            tableaux.entered[depth], tableaux.entered[depth + 1] = e, FREE


@inlined
def _free_slot_for(tableaux: _Tableaux, depth: int, e: int) -> int:
    found = -1
    for slot in range(tableaux.holders.shape[1]):
        is_open = (tableaux.holders[depth, slot] == FREE) & (tableaux.entries[depth, slot, e] != 0)
        found = slot if is_open else found
    return found


@inlined
def _pivot(tableaux: _Tableaux, depth: int, e: int, slot: int) -> None:
    """One step of Bareiss's elimination, signed so that the determinant stays positive."""
    entries, reciprocal = tableaux.entries, 1.0 / tableaux.determinants[depth]
    side = np.sign(entries[depth, slot, e])
    pivot = tableaux.determinants[depth + 1] = side * entries[depth, slot, e]
    for other in range(entries.shape[1]):
        tableaux.holders[depth + 1, other] = tableaux.holders[depth, other]
        factor = side * entries[depth, other, e]
        for f in range(0, entries.shape[2], WIDTH):
            own, entering = load(entries, (depth, other, f)), load(entries, (depth, slot, f))
            own = cross(pivot, own, factor, entering, 0.0, reciprocal)
            store(entries, (depth + 1, other, f), own)
    for f in range(0, entries.shape[2], WIDTH):
        store(entries, (depth + 1, slot, f), load(entries, (depth, slot, f)) * side)
    tableaux.holders[depth + 1, slot] = e


@inlined
def _read_signs(entries: np.ndarray, sets: _RowSets) -> None:
    for slot in range(len(entries)):
        for w in range(sets.positive.shape[1]):
            positive = negative = 0
            for bit in range(0, WORD, WIDTH):
                values = load(entries, (slot, w * WORD + bit))
                positive |= above(values, 0.0) << bit
                negative |= above(0.0, values) << bit
            sets.positive[slot, w], sets.nonzero[slot, w] = positive, positive | negative
            sets.linked[slot, w] = sets.chamber[w] = 0


@inlined
def _sign_rows(sets: _RowSets, slots: _Slots, holder: np.ndarray, subset: np.ndarray) -> None:
    """Take each basis row in order, and then the rows outside the basis that follow it."""
    sort_slots(holder, slots.by_row)
    for met in range(len(holder)):
        slot = slots.by_row[met]
        b, anchor = holder[slot], _anchor_of_basis_row(sets, slots, met, slot)
        if anchor == _NO_ROW:
            slots.part[slot], slots.flip[slot] = b, 0
            for k in range(len(subset)):
                slots.flip[slot] -= subset[k] == b
        else:
            f = anchor & 0xFFFFFFFF
            slots.part[slot] = anchor >> 32
            slots.flip[slot] = (bit_of(sets.chamber, f) ^ bit_of(sets.positive[slot], f)) - 1
        sets.chamber[np.uint64(b) // np.uint64(WORD)] |= (~slots.flip[slot] & 1) << (b & (WORD - 1))
        insert_by_priority(slots.part, slots.by_priority, met, slot)
        end = sets.positive.shape[1] * WORD
        stop = holder[slots.by_row[met + 1]] if met + 1 < len(holder) else end
        _sign_outside_rows(sets, slots, met + 1, b + 1, stop)


@inlined
def _anchor_of_basis_row(sets: _RowSets, slots: _Slots, met: int, slot: int) -> int:
    """The earliest linked row of the least part that involves `slot`, as `part << 32 | row`."""
    least = _NO_ROW
    for w in range(sets.linked.shape[1]):
        for k in range(met):
            other = np.uint64(slots.by_row[k])
            rows = sets.linked[other, w] & sets.nonzero[slot, w]
            key = slots.part[other] << 32 | w * WORD + lowest_bit(rows)
            least = min(least, key if rows else _NO_ROW)
    return least


@inlined
def _sign_outside_rows(sets: _RowSets, slots: _Slots, met: int, start: int, stop: int) -> None:
    """Each row from `start` to `stop - 1` follows the first slot, by priority, that it involves."""
    for w in range(sets.linked.shape[1]):
        left = _rows_below(stop - w * WORD) & ~_rows_below(start - w * WORD)
        for k in range(met):
            slot = np.uint64(slots.by_priority[k])
            rows = left & sets.nonzero[slot, w]
            sets.linked[slot, w] |= rows
            sets.chamber[w] |= rows & (sets.positive[slot, w] ^ slots.flip[slot])
            left ^= rows


@inlined
def _rows_below(count: int) -> int:
    return -1 if count >= WORD else (1 << max(count, 0)) - 1
