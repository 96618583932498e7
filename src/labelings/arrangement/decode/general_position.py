"""The active bijection where no tie gets in the way: one ray and one row of coefficients.

Let the basis hold rows 0 to m, the *leader*, but not m + 1, the *follower*. Suppose that the
leader's coefficient is non-zero in every row outside the basis, and that the follower's is non-zero
for every later basis row. Then rows 0 to m are the roots, every row outside the basis links to the
leader, and every later basis row links to the follower.

A subset that meets those conditions is *generic*. Floats prove the conditions and the signs
together. A draw for which they do not stays pending for `bijection`, which would have given the
same chamber.

Sets of given rows have the layout of `compiled.bitsets`, with row `i` at `packed_place(i)`. A
*panel* is the 32 rows of half a word, which one vector of float32 holds.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.decode.bijection import ACCEPTED, PENDING, Job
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
from labelings.compiled import inlined, kernel
from labelings.compiled.bitsets import WORD, lowest_bit, packed_place, set_bit, words_for
from labelings.compiled.lanes import above, aligned_zeros, filler, fma, loader, magnitude, padded
from labelings.compiled.vectors import dot
from labelings.exact.inverses import ProvedInverse
from labelings.exact.tableau import Rows, product_error
from labelings.parallel import interruptibly
from labelings.work import OPERATION

PANEL = WORD // 2
BATCH = 64  # draws to a pass over the data
_SINGLE_ROUNDING = 2.0**-24
load_panel, fill_panel = loader(PANEL), filler(np.float32, PANEL)


class Panels(NamedTuple):
    """The given rows in float32, and the distinct rows that they come from."""

    entries: np.ndarray  # [panel, column, place]
    live: np.ndarray  # for each panel, the bits of non-zero rows
    zero: np.ndarray  # and those of zero rows
    unit: np.ndarray
    error: float  # see product_error
    source: np.ndarray
    row_of: np.ndarray
    orientation: np.ndarray


class Rays(NamedTuple):
    rays: np.ndarray
    errors: np.ndarray
    short_rays: np.ndarray  # in float32, with the error as a last entry
    flag_signs: np.ndarray
    later: np.ndarray  # how many basis rows come after the leader
    doubts: np.ndarray  # the bits that float32 left open
    panel_doubts: np.ndarray  # the same memory, by panels
    marks: np.ndarray


def panels_of(geometry: Geometry, rows: Rows) -> Panels:
    count = padded(geometry.n_given, PANEL) // PANEL
    entries = aligned_zeros((count, geometry.rank, PANEL), np.float32)
    given = geometry.row_of, geometry.orientation
    interruptibly(5 * entries.size * OPERATION, _fill_panels, rows.unit, *given, entries)
    bits = np.zeros((2, count * PANEL), bool)
    bits[:, : geometry.n_given] = geometry.row_of >= 0, geometry.row_of < 0
    live, zero = np.packbits(bits, axis=1).view(np.uint32)
    return Panels(entries, live, zero, rows.unit, product_error(rows), geometry.source, *given)


def empty_batch(geometry: Geometry) -> Rays:
    n, rank, width = geometry.n, geometry.rank, padded(geometry.rank)
    doubts = np.zeros((BATCH, words_for(geometry.n_given)), np.uint64)
    return Rays(
        aligned_zeros((BATCH, width)),
        np.zeros(BATCH),
        np.zeros((BATCH, rank + 1), np.float32),
        np.zeros((BATCH, rank), np.int8),
        np.zeros(BATCH, np.int64),
        doubts,
        doubts.view(np.uint32),
        np.zeros(n + 1, bool),
    )


@kernel
def _fill_panels(
    unit: np.ndarray, row_of: np.ndarray, orientation: np.ndarray, entries: np.ndarray
) -> None:
    for i in range(len(row_of)):
        if row_of[i] >= 0:
            for j in range(entries.shape[1]):
                entries[i // PANEL, j, packed_place(i) % PANEL] = (
                    orientation[i] * unit[row_of[i], j]
                )


@kernel
def decode_generic(
    panels: Panels, systems: Systems, batch: Rays, job: Job, words: np.ndarray, halves: np.ndarray
) -> None:
    """Accept the subsets that are generic. `words` and `halves` are views of `job.packed`."""
    subsets, sides, status, _, flags = job
    for start in range(0, len(subsets), BATCH):
        size = min(BATCH, len(subsets) - start)
        for first in range(0, size, DRAWS):
            for k in range(first, min(first + DRAWS, size)):
                i = start + k
                follower = _complete(subsets[i], sides[i], batch, k, flags[i])
                _gather(panels.unit, flags[i], follower, systems.given, k - first)
            sound = solve(systems, panels.error)
            for k in range(first, min(first + DRAWS, size)):
                proved = (sound >> (k - first)) & 1 and _read_lane(systems, k - first, batch, k)
                status[start + k] = ACCEPTED if proved else PENDING
        _label_in_float32(panels, batch, size, halves, start)
        for k in range(size):
            i = start + k
            if status[i] == ACCEPTED and not _settle(panels, batch, k, flags[i], words[i]):
                status[i] = PENDING


def generic_signs(
    geometry: Geometry, subset: np.ndarray, side: int, batch: Rays, flag: np.ndarray
) -> np.ndarray | None:
    """The same for one subset of high rank, by BLAS. None unless it is proved to be generic."""
    rows, follower = geometry.lazy_rows(), _complete(subset, side, batch, 0, flag)
    if (inverse := ProvedInverse.of(rows, flag)) is None:
        return None
    # The leader has slot 0, and the later basis rows have the next ones.
    unit, flag_signs, later = rows.unit[:, : geometry.rank], batch.flag_signs[0], batch.later[0]
    coefficients, errors = inverse.coefficients_of(unit[follower])
    on_ray, error = inverse.coefficients_in(0, unit)
    on_ray[flag] = np.inf
    if not ((np.abs(coefficients) > errors)[: later + 1].all() and (np.abs(on_ray) > error).all()):
        return None
    signs = flag_signs[0] * np.sign(on_ray).astype(np.int8)
    flag_signs[1 : later + 1] = -signs[follower] * np.sign(coefficients[1 : later + 1])
    signs[flag] = flag_signs
    return signs


@kernel
def _complete(subset: np.ndarray, side: int, batch: Rays, k: int, flag: np.ndarray) -> int:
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


@inlined
def _gather(
    unit: np.ndarray, flag: np.ndarray, follower: int, given: np.ndarray, lane: int
) -> None:
    rank = len(flag)
    for j in range(rank + 1):
        e = np.uint32(flag[j + 1] if j < rank - 1 else flag[0] if j < rank else follower)
        for i in range(rank):
            given[j, i, np.uint32(lane)] = unit[e, i]


@inlined
def _read_lane(systems: Systems, lane: int, batch: Rays, k: int) -> bool:
    """Take the ray, and the signs of the later basis rows. False if one of those is not proved."""
    rank, vectors = systems.given.shape[1], systems.vectors
    leader_sign, error = batch.flag_signs[k, 0], systems.errors[COEFFICIENT_ERROR, lane]
    for i in range(rank):
        batch.rays[k, i] = batch.short_rays[k, i] = leader_sign * vectors[RAY, i, lane]
    batch.errors[k] = systems.errors[RAY_ERROR, lane]
    # Both vectors have length 1. Narrowing each costs a rounding, and their sum `rank` more. The
    # factor covers higher orders, underflow, and the narrowing of the bound itself.
    batch.short_rays[k, rank] = 1.01 * (batch.errors[k] + (rank + 2) * _SINGLE_ROUNDING)
    proved = abs(vectors[COEFFICIENTS, rank - 1, lane]) > error
    follower_sign = leader_sign * (2 * (vectors[COEFFICIENTS, rank - 1, lane] > 0.0) - 1)
    for j in range(batch.later[k]):
        coefficient = vectors[COEFFICIENTS, j, lane]
        proved &= abs(coefficient) > error
        batch.flag_signs[k, j + 1] = follower_sign * (2 * (coefficient < 0.0) - 1)
    return proved


@inlined
def _label_in_float32(
    panels: Panels, batch: Rays, size: int, halves: np.ndarray, start: int
) -> None:
    """Multiply every row by every ray, four rays at a time so that the sums stay in registers."""
    rays, rank = batch.short_rays, panels.entries.shape[1]
    for panel in range(len(panels.live)):
        live, zero = panels.live[panel], panels.zero[panel]
        for k in range(0, size, 4):
            a = b = c = d = fill_panel(0.0)
            for j in range(rank):
                entries = load_panel(panels.entries, (panel, j, 0))
                a, b = fma(entries, rays[k, j], a), fma(entries, rays[k + 1, j], b)
                c, d = fma(entries, rays[k + 2, j], c), fma(entries, rays[k + 3, j], d)
            for ray, values in ((k, a), (k + 1, b), (k + 2, c), (k + 3, d)):
                place = np.uint64(ray)
                halves[np.uint64(start + ray), panel] = above(values, 0.0) | zero
                sure = above(magnitude(values), rays[place, rank])
                batch.panel_doubts[place, panel] = live & ~sure


@inlined
def _settle(panels: Panels, batch: Rays, k: int, flag: np.ndarray, words: np.ndarray) -> bool:
    """Label the basis rows, and in float64 those that float32 left open. False if any stays so."""
    doubts = batch.doubts[k]
    for j in range(len(flag)):
        place = packed_place(panels.source[flag[j]])
        set_bit(words, place, batch.flag_signs[k, j] > 0)
        set_bit(doubts, place, False)
    any_doubt = np.uint64(0)
    for word in range(len(doubts)):
        any_doubt |= doubts[word]
    if not any_doubt:
        return True
    for word in range(len(doubts)):
        while doubts[word]:
            place = word * WORD + lowest_bit(doubts[word])
            i = packed_place(place)
            sign = _sign_in_float64(panels.unit, batch, k, flag, panels.row_of[i])
            if sign == 0:
                return False
            set_bit(words, place, sign == panels.orientation[i])
            doubts[word] &= doubts[word] - np.uint64(1)
    return True


@inlined
def _sign_in_float64(unit: np.ndarray, batch: Rays, k: int, flag: np.ndarray, e: int) -> int:
    for j in range(len(flag)):
        if flag[j] == e:
            return batch.flag_signs[k, j]
    value = dot(unit, e, batch.rays, k)
    return 1 if value > batch.errors[k] else -1 if value < -batch.errors[k] else 0
