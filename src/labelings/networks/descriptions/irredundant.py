"""The quick tests that a least description passes.

A description is *irredundant* if each neuron decides the output at each row of its own set. A least
one is, for otherwise that demand could go and the key would fall. This test reads only a few rows.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.corners import (
    ORDER,
    PLUS,
    SURE,
    Corners,
    build,
    compare_keys,
    label_rows,
    must_stop,
    spend,
    sure_sign,
    write_set,
)
from labelings.compiled import inlined, kernel, not_inlined
from labelings.compiled.lanes import bit_count
from labelings.compiled.references import by_reference
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.tails import (
    TailArrays,
    as_kept,
    with_input_negated,
    with_inputs_in_order,
)


class Outputs(NamedTuple):
    """What some labelled corners allow."""

    at: np.ndarray  # each neuron's corner
    cells: np.ndarray  # [code, word]: the rows where the sure signs allow that code
    possible: np.ndarray  # [output, word]: the rows where the tail may then give that output
    order: np.ndarray  # the neurons, by falling key
    codes: np.ndarray  # [neuron, member]: see `_build_if_irredundant`


@not_inlined
def fill_cells(corners: Corners, outputs: Outputs) -> None:
    cells = outputs.cells
    for w in range(cells.shape[1]):
        cells[0, w] = corners.everything[w]
        for j in range(len(outputs.at)):
            c = outputs.at[j]
            plus, unsure = corners.signs[c, PLUS, w], ~corners.signs[c, SURE, w]
            for code in range((1 << j) - 1, -1, -1):
                cells[2 * code + 1, w] = cells[code, w] & (plus | unsure)
                cells[2 * code, w] = cells[code, w] & (~plus | unsure)
    spend(corners, 2 * cells.size)


@not_inlined
def unforced_rows(outputs: Outputs, table: int) -> int:
    """Fill `possible` from the cells, and count the rows where both outputs are."""
    count = 0
    for w in range(outputs.cells.shape[1]):
        outputs.possible[0, w] = outputs.possible[1, w] = uint64(0)
        for code in range(len(outputs.cells)):
            outputs.possible[table >> code & 1, w] |= outputs.cells[code, w]
        count += int(bit_count(outputs.possible[0, w] & outputs.possible[1, w]))
    return count


@inlined
def decisive_codes(tails: TailArrays, table: int, j: int) -> int:
    """The codes at which neuron `j` decides the output."""
    return table ^ with_input_negated(tails, table, j)


@inlined
def record_if_least_table(
    corners: Corners, tails: TailArrays, outputs: Outputs, table: int, out: Descriptions, place: int
) -> bool:
    """Write a description with its corners sorted, unless a lesser table would serve with them.

    `possible` must be that of `table`. The written table keeps its sign.
    """
    at, order, kept = outputs.at, outputs.order, as_kept(tails, table)
    _sort_by_falling_key(corners, at, order)
    used = 0  # the codes that some row may have; a table is free on the others
    for code in range(len(outputs.cells)):
        for w in range(outputs.cells.shape[1]):
            used |= (1 if outputs.cells[code, w] else 0) << code
    used, own = with_inputs_in_order(tails, used, order), with_inputs_in_order(tails, kept, order)
    least = 0
    while (tails.truth_tables[least] ^ own) & used:
        least += 1
    spend(corners, 50 + least // 2 + 3 * len(at) * len(outputs.cells))
    out.tables[place] = own ^ kept ^ table  # the last two restore the sign
    for i in range(len(at)):
        write_set(corners, at[order[i]], out.sets[place, i])
    for w in range(outputs.cells.shape[1]):
        out.labels[place, w] = outputs.possible[1 if kept == table else 0, w]
    return tails.truth_tables[least] == own


@inlined
def _sort_by_falling_key(corners: Corners, at: np.ndarray, order: np.ndarray) -> None:
    for j in range(len(at)):
        i = j
        while i > 0 and compare_keys(corners, at[order[i - 1]], at[j]) < 0:
            order[i] = order[i - 1]
            i -= 1
        order[i] = j


@kernel
def keep_irredundant(
    corners: Corners,
    tails: TailArrays,
    outputs: Outputs,
    proposed: Descriptions,
    passed: np.ndarray,
) -> None:
    """Mark the proposals that are irredundant descriptions with the least table.

    Those get their corners sorted and their `labels` filled in, in place.
    """
    corners, tails, outputs = by_reference(corners), by_reference(tails), by_reference(outputs)
    for i in range(len(passed)):
        spend(corners, 40 * len(outputs.at))
        table = proposed.tables[i]
        if must_stop(corners):
            return
        if _build_if_irredundant(corners, tails, outputs, table, proposed.sets[i]):
            for j in range(len(outputs.at)):
                label_rows(corners, outputs.at[j])
            fill_cells(corners, outputs)
            if unforced_rows(outputs, table) == 0:
                passed[i] = record_if_least_table(corners, tails, outputs, table, proposed, i)


@inlined
def _build_if_irredundant(
    corners: Corners, tails: TailArrays, outputs: Outputs, table: int, sets: np.ndarray
) -> bool:
    """`codes` holds, for each member, the codes still possible there at which its neuron decides.

    Each corner narrows those of the other neurons, so most proposals fail before the last is built.
    """
    at, codes = outputs.at, outputs.codes
    for j in range(len(at)):
        decisive = decisive_codes(tails, table, j)
        if decisive == 0 and sets[j, 0] >= 0:
            return False
        for k in range(sets.shape[1]):
            codes[j, k] = decisive
    for j in range(len(at)):
        if not build(corners, at[j], sets[j]):
            return False
        for other in range(len(at)):
            if other == j:
                continue
            for k in range(sets.shape[1]):
                if sets[other, k] < 0:
                    break
                sign = sure_sign(corners, at[j], np.int64(sets[other, k]))
                codes[other, k] &= tails.halves[j, sign + 1]
                if codes[other, k] == 0:
                    return False
    return True


@kernel
def label_sets(corners: Corners, sets: np.ndarray, labels: np.ndarray, flags: np.ndarray) -> None:
    """For each set, its corner's labeling, and its basis in the order of the terms."""
    corners, c = by_reference(corners), len(corners.slots) - 1  # any but `EMPTY` would do
    for i in range(len(sets)):
        if must_stop(corners):
            return
        build(corners, c, sets[i])
        label_rows(corners, c)
        for w in range(labels.shape[1]):
            labels[i, w] = corners.signs[c, PLUS, w]
        for place in range(flags.shape[1]):
            flags[i, place] = corners.bases.holder[c, corners.slots[c, ORDER, place]]
