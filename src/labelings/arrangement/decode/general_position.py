"""The active bijection where no tie gets in the way: one ray and one row of coefficients.

Let the basis hold rows 0 to m, the *leader*, but not m + 1, the *follower*. Suppose that the
leader's coefficient is non-zero in every row outside the basis, and that the follower's is non-zero
for every later basis row. Then rows 0 to m are the roots, every row outside the basis links to the
leader, and every later basis row links to the follower.

Floats prove those conditions and the signs together. A draw for which they do not stays pending
for `bijection`, which would have given the same chamber.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.decode.bijection import ACCEPTED, PENDING
from labelings.arrangement.decode.rays import (
    COEFFICIENT_ERROR,
    COEFFICIENTS,
    DRAWS,
    RAY,
    RAY_ERROR,
    Systems,
    solve,
)
from labelings.arrangement.geometry import Geometry
from labelings.compiled import kernel, step
from labelings.compiled.lanes import above, aligned_zeros, filler, fma, loader, magnitude, padded
from labelings.compiled.vectors import dot
from labelings.exact.tableau import Rows, product_error

PANEL = 32  # given rows to a word of labels
BATCH = 64  # draws to a pass over the data
_SINGLE_ROUNDING = 2.0**-24
load_panel, fill_panel = loader(PANEL), filler(np.float32, PANEL)


class Panels(NamedTuple):
    """The given rows in float32. Row `i` has place `i ^ 7`, as in the bits of `np.packbits`."""

    entries: np.ndarray  # [word, column, place]
    live: np.ndarray  # the bits of non-zero rows
    zero: np.ndarray  # the bits of zero rows
    source: np.ndarray
    row_of: np.ndarray
    orientation: np.ndarray


class Batch(NamedTuple):
    rays: np.ndarray
    errors: np.ndarray
    short_rays: np.ndarray  # in float32, with the error as a last entry
    flag_signs: np.ndarray
    later: np.ndarray  # how many basis rows come after the leader
    doubts: np.ndarray  # the bits that float32 left open
    marks: np.ndarray


def panels_of(geometry: Geometry) -> Panels:
    words = padded(geometry.n_given, PANEL) // PANEL
    entries = aligned_zeros((words, geometry.rank, PANEL), np.float32)
    _fill_panels(geometry.rows.unit, geometry.row_of, geometry.orientation, entries)
    bits = np.zeros((2, words * PANEL), bool)
    bits[:, : geometry.n_given] = geometry.row_of >= 0, geometry.row_of < 0
    live, zero = np.packbits(bits, axis=1).view(np.uint32)
    return Panels(entries, live, zero, geometry.source, geometry.row_of, geometry.orientation)


def empty_batch(rows: Rows, panels: Panels) -> Batch:
    (n, width), rank = rows.unit.shape, len(rows.raisers)
    return Batch(
        aligned_zeros((BATCH, width)),
        np.zeros(BATCH),
        np.zeros((BATCH, rank + 1), np.float32),
        np.zeros((BATCH, rank), np.int8),
        np.zeros(BATCH, np.int64),
        np.empty((BATCH, len(panels.live)), np.uint32),
        np.zeros(n + 1, bool),
    )


@kernel
def _fill_panels(
    unit: np.ndarray, row_of: np.ndarray, orientation: np.ndarray, entries: np.ndarray
) -> None:
    for i in range(len(row_of)):
        if row_of[i] >= 0:
            for j in range(entries.shape[1]):
                entries[i // PANEL, j, (i % PANEL) ^ 7] = orientation[i] * unit[row_of[i], j]


@kernel
def decode_generic(
    rows: Rows,
    panels: Panels,
    systems: Systems,
    batch: Batch,
    subsets: np.ndarray,
    sides: np.ndarray,
    status: np.ndarray,
    words: np.ndarray,
    flags: np.ndarray,
) -> None:
    """Accept the subsets that are generic. `words` needs its rows padded to a multiple of 4."""
    for start in range(0, len(subsets), BATCH):
        size = min(BATCH, len(subsets) - start)
        for first in range(0, size, DRAWS):
            for k in range(first, min(first + DRAWS, size)):
                i = start + k
                follower = _complete(subsets[i], sides[i], batch, k, flags[i])
                _gather(rows.unit, flags[i], follower, systems.given, k - first)
            sound = solve(systems, product_error(rows))
            for k in range(first, min(first + DRAWS, size)):
                proved = (sound >> (k - first)) & 1 and _read_lane(systems, k - first, batch, k)
                status[start + k] = ACCEPTED if proved else PENDING
        _label_in_float32(panels, batch, size, words, start)
        for k in range(size):
            i = start + k
            if status[i] == ACCEPTED and not _settle(rows, panels, batch, k, flags[i], words[i]):
                status[i] = PENDING


@step
def _complete(subset: np.ndarray, side: int, batch: Batch, k: int, flag: np.ndarray) -> int:
    """Fill the flag and the roots' signs, and return the follower."""
    rank, marks, size = len(flag), batch.marks, 0
    while subset[size] >= 0:
        marks[subset[size]] = True
        size += 1
    follower, missing = 0, rank - size
    while missing > 0 or marks[follower]:
        missing -= not marks[follower]
        follower += 1
    for root in range(follower):
        place = 0 if root == follower - 1 else rank - 1 - root
        flag[place], batch.flag_signs[k, place] = root, -side if marks[root] else side
    later = 0
    for j in range(size):
        marks[subset[j]] = False
        if subset[j] > follower:
            later += 1
            flag[later] = subset[j]
    batch.later[k] = later
    return follower


@step
def _gather(
    unit: np.ndarray, flag: np.ndarray, follower: int, given: np.ndarray, lane: int
) -> None:
    rank = len(flag)
    for j in range(rank + 1):
        e = np.uint32(flag[j + 1] if j < rank - 1 else flag[0] if j < rank else follower)
        for i in range(rank):
            given[j, i, np.uint32(lane)] = unit[e, i]


@step
def _read_lane(systems: Systems, lane: int, batch: Batch, k: int) -> bool:
    """Take the ray, and the signs of the later basis rows. False if one of those is not proved."""
    rank, vectors = systems.given.shape[1], systems.vectors
    leader_sign, error = batch.flag_signs[k, 0], systems.errors[COEFFICIENT_ERROR, lane]
    for i in range(rank):
        batch.rays[k, i] = batch.short_rays[k, i] = leader_sign * vectors[RAY, i, lane]
    batch.errors[k] = systems.errors[RAY_ERROR, lane]
    # Rounding both vectors and the bound to float32, and a sum of `rank` terms.
    batch.short_rays[k, rank] = 1.01 * (batch.errors[k] + (rank + 2) * _SINGLE_ROUNDING)
    proved = abs(vectors[COEFFICIENTS, rank - 1, lane]) > error
    follower_sign = leader_sign * (2 * (vectors[COEFFICIENTS, rank - 1, lane] > 0.0) - 1)
    for j in range(batch.later[k]):
        coefficient = vectors[COEFFICIENTS, j, lane]
        proved &= abs(coefficient) > error
        batch.flag_signs[k, j + 1] = follower_sign * (2 * (coefficient < 0.0) - 1)
    return proved


@step
def _label_in_float32(
    panels: Panels, batch: Batch, size: int, words: np.ndarray, start: int
) -> None:
    """Multiply every row by every ray, four rays at a time so that the sums stay in registers."""
    rays, rank = batch.short_rays, panels.entries.shape[1]
    for word in range(len(panels.live)):
        live, zero = panels.live[word], panels.zero[word]
        for k in range(0, size, 4):
            a = b = c = d = fill_panel(0.0)
            for j in range(rank):
                entries = load_panel(panels.entries, (word, j, 0))
                a, b = fma(entries, rays[k, j], a), fma(entries, rays[k + 1, j], b)
                c, d = fma(entries, rays[k + 2, j], c), fma(entries, rays[k + 3, j], d)
            for ray, values in ((k, a), (k + 1, b), (k + 2, c), (k + 3, d)):
                place = np.uint64(ray)
                words[np.uint64(start + ray), word] = above(values, 0.0) | zero
                batch.doubts[place, word] = live & ~above(magnitude(values), rays[place, rank])


@step
def _settle(
    rows: Rows, panels: Panels, batch: Batch, k: int, flag: np.ndarray, words: np.ndarray
) -> bool:
    """Label the basis rows, and in float64 those that float32 left open. False if any stays so."""
    doubts = batch.doubts[k]
    for j in range(len(flag)):
        place = panels.source[flag[j]] ^ 7
        _set_bit(words, place, batch.flag_signs[k, j] > 0)
        _set_bit(doubts, place, False)
    any_doubt = np.uint32(0)
    for word in range(len(doubts)):
        any_doubt |= doubts[word]
    for word in range(len(doubts) if any_doubt else 0):
        for bit in range(PANEL if doubts[word] else 0):
            if (doubts[word] >> bit) & 1:
                place = word * PANEL + bit
                sign = _sign_in_float64(rows, batch, k, flag, panels.row_of[place ^ 7])
                if sign == 0:
                    return False
                _set_bit(words, place, sign == panels.orientation[place ^ 7])
    return True


@step
def _sign_in_float64(rows: Rows, batch: Batch, k: int, flag: np.ndarray, e: int) -> int:
    for j in range(len(flag)):
        if flag[j] == e:
            return batch.flag_signs[k, j]
    value = dot(rows.unit, e, batch.rays, k)
    return 1 if value > batch.errors[k] else -1 if value < -batch.errors[k] else 0


@step
def _set_bit(words: np.ndarray, place: int, value: bool) -> None:
    word, bit = np.uint64(place >> 5), place & 31
    words[word] = (words[word] & ~(1 << bit)) | (value << bit)
