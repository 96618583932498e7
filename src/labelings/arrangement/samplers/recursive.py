"""Wu and Santhanam's Algorithm 1, for any rank and any ties.

It picks a hyperplane, draws a chamber of the arrangement within it, and steps off to a random
side. The steps shrink below any float, so here they are infinitely small: a row takes its sign from
the innermost step that moves it off zero.
"""

import math
from collections.abc import Iterator

import numpy as np

from labelings.arrangement.decode.decoder import Chambers, general_work
from labelings.arrangement.decode.sign_forest import (
    Links,
    empty_links,
    make_root,
    settle_unknown,
    write_labels,
)
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.uniform import batch_of, chunk_size
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import padded
from labelings.compiled.random import random_below, random_state
from labelings.exact.projection import Scratch, group_parallel, keep_first, project, scratch_for
from labelings.exact.tableau import Rows, Tableau, empty_tableau, hold, sign
from labelings.parallel import Runner, Seed, interruptibly, seeded_chunks, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import OPERATION, SLICE, Work


def log10_floor(n: int, rank: int) -> float:
    """Theorem 2: each chamber has probability at least 1 / (2^rank · C(n, rank))."""
    return -math.log10(2**rank * math.comb(n, rank))


def recursive_guarantee(geometry: Geometry) -> Guarantee:
    floor = log10_floor(geometry.n, geometry.rank) + geometry.affine * math.log10(2)
    statement = (
        "The draws are independent but not uniform: each possible one has probability at least "
        f"10^{math.floor(floor * 100) / 100}."
    )
    return Guarantee(kind="floor", method="recursive", statement=statement, log10_floor=floor)


def recursive_work(geometry: Geometry) -> Work:
    """For one draw."""
    entries = len(geometry.moduli) * geometry.rank * padded(max(geometry.n, 1))
    projections = entries * geometry.rank / 3 + 8 * geometry.n * geometry.rank
    return projections * OPERATION + general_work(geometry)


class Recursive(Sampler[Geometry, Batch]):
    name, kind, summary = "recursive", "floor", "independent, with a floor under each one's chance"

    def work(self, size: int, runner: Runner) -> Work:
        return size * recursive_work(self.subject)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        geometry, guarantee = self.subject, recursive_guarantee(self.subject)
        geometry.rows  # noqa: B018 (built once here, not once in each worker)
        tasks = seeded_chunks(size, chunk_size(geometry, size, recursive_work(geometry)), seed)
        return (batch_of(part, guarantee) for part in runner.map(_draw_chunk, geometry, tasks))


def _draw_chunk(geometry: Geometry, task: tuple[int, Seed]) -> Chambers:
    return draw_recursively(geometry, task[0], task[1].generator())


def draw_recursively(geometry: Geometry, size: int, rng: np.random.Generator) -> Chambers:
    work, parts = recursive_work(geometry), []
    stride = math.ceil(SLICE / work)
    for start in range(0, size, stride):
        stop_if_asked()
        parts.append(interruptibly(work, _draw_some, geometry, min(stride, size - start), rng))
    return Chambers.joined(parts)


def _draw_some(geometry: Geometry, size: int, rng: np.random.Generator) -> Chambers:
    rows, columns, state = geometry.rows, geometry.columns, random_state(rng)
    flags = np.empty((size, geometry.rank), np.int32)
    if geometry.n == geometry.rank:
        flags[:] = np.arange(geometry.rank)
    else:
        names = np.empty(geometry.n, np.int32)
        arrays = np.empty_like(columns), scratch_for(columns), names
        _pick_flags(columns, geometry.moduli, *arrays, state, flags)
    packed = np.empty((size, (geometry.n_given + 7) // 8), np.uint8)
    tableau, links, slots = (
        empty_tableau(rows),
        empty_links(geometry),
        np.empty_like(rows.greedy_basis),
    )
    i, near_ties = -1, 0
    while (i := _step_off(rows, tableau, links, slots, flags, i + 1, state, packed)) >= 0:
        settle_unknown(geometry, links, flags[i])
        write_labels(links, 1, packed[i])
        near_ties += 1
    if geometry.affine:
        packed[packed[:, 0] < 128] ^= np.packbits(geometry.row_of >= 0)
    return Chambers(packed, flags, near_ties)


@kernel
def _pick_flags(
    root: np.ndarray,
    moduli: np.ndarray,
    columns: np.ndarray,
    scratch: Scratch,
    names: np.ndarray,
    state: np.ndarray,
    flags: np.ndarray,
) -> None:
    """Steps 2 to 6: pick one of the distinct hyperplanes, and intersect the others with it."""
    rank = flags.shape[1]
    for i in range(len(flags)):
        count, divisor = len(names), 1.0
        for e in range(count):
            names[e] = e
        for dimension in range(rank, 0, -1):
            picked = random_below(state, count)
            flags[i, dimension - 1] = names[picked]
            if dimension == 1:
                break
            source = root if dimension == rank else columns
            divisor = project(
                source, moduli, dimension, count, picked, divisor, scratch.along, columns
            )
            # The picked row is now zero; the last one takes its place.
            count -= 1
            names[picked] = names[count]
            for ring in range(len(moduli)):
                for j in range(dimension - 1):
                    columns[ring, j, picked] = columns[ring, j, count]
            distinct = group_parallel(columns, moduli, dimension - 1, count, scratch)
            keep_first(columns, dimension - 1, count, scratch.first)
            count = distinct
            for e in range(count):
                names[e] = names[scratch.first[e]]


@kernel
def _step_off(
    rows: Rows,
    tableau: Tableau,
    links: Links,
    slots: np.ndarray,
    flags: np.ndarray,
    start: int,
    state: np.ndarray,
    packed: np.ndarray,
) -> int:
    """Steps 1 and 8, from draw `start` on. Stop at one with an unknown link, or give -1."""
    for i in range(start, len(flags)):
        if len(links.anchor) > len(slots):
            hold(rows, tableau, flags[i], True)
            _link_to_flag(rows, tableau, links, flags[i], slots)
        for k in range(len(slots)):
            make_root(links, flags[i, k], 2 * random_below(state, 2) - 1)
        if not write_labels(links, 1, packed[i]):
            return i
    return -1


@inlined
def _link_to_flag(
    rows: Rows, tableau: Tableau, links: Links, flag: np.ndarray, slots: np.ndarray
) -> None:
    for k in range(len(flag)):
        for slot in range(len(flag)):
            if tableau.holder[slot] == flag[k]:
                slots[k] = slot
    for e in range(len(links.anchor)):
        for k in range(len(flag)):
            coefficient = sign(rows, tableau, e, slots[k])
            if coefficient != 0:
                links.anchor[e], links.factor[e] = flag[k], coefficient
                break
