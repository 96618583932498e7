"""A filter over all the rays of an arrangement: which might border a cheap chamber?

A ray lies on `rank - 1` independent rows, and is named by the earliest such *basis*. The walk picks
the members of a basis in rising order. After each pick it projects the rows along it, exactly, and
keeps the earliest of each direction. Their `FloatProjections` follow, and count only the rows that
are surely wrong. The last member is found in a plane, where one pass rules out most rays at once.

Invariant: the node at depth k holds the rows that are independent of the k picks, no two parallel.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelings.arrangement.count.tree import Stack, stack_for
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.exact.projection import Scratch, group_parallel, keep_first, project
from labelings.fitting.problem import CoarseCosts
from labelings.fitting.sweep.projections import (
    FloatProjections,
    bucket_bound,
    float_projections,
    project_along,
    sort_into_buckets,
    surely_wrong,
)
from labelings.parallel import interruptibly
from labelings.work import OPERATION, SLICE, Work, work_of

_PIECE: Work = 0.4 * SLICE
_FEW_CANDIDATES = 12  # so few are quicker to try than to sort


class Piece(NamedTuple):
    """The rays whose basis starts with `prefix` and then a row from `start` to `stop - 1`."""

    prefix: np.ndarray
    start: int
    stop: int
    work: Work


class _Found(NamedTuple):
    rays: np.ndarray  # for each, a lower bound on its cost and then its basis
    number: np.ndarray  # of one entry; it goes on counting when `rays` is full
    cutoff: np.ndarray  # of one entry: only a cheaper ray is of interest
    lost: float  # see CoarseCosts


def sweep_work(n: int, rank: int) -> Work:
    return work_of(math.comb(n, max(rank - 2, 0)), _plane_work(n))


def _plane_work(n: int) -> Work:
    return (3 * n + 60) * OPERATION


def pieces(n: int, rank: int, prefix: tuple[int, ...] = ()) -> Iterator[Piece]:
    """All rays, in pieces of bounded work."""
    later, picks = rank - 3 - len(prefix), np.array(prefix, np.int64)
    start, work = prefix[-1] + 1 if prefix else 0, 0.0
    for e in range(start, n if later >= 0 else 0):
        own = math.comb(n - 1 - e, later) * _plane_work(n)
        if own > _PIECE and later > 0:
            yield from pieces(n, rank, (*prefix, e))
            start = e + 1
        elif (work := work + own) > _PIECE:
            yield Piece(picks, start, e + 1, work)
            start, work = e + 1, 0.0
    yield Piece(picks, start, n, work)


def promising_rays(
    shared: tuple[Geometry, np.ndarray, CoarseCosts], task: tuple[Piece, int]
) -> tuple[np.ndarray, float]:
    """The piece's rays that may cost less than a limit, cheapest first, and its work.

    `shared` has the signed unit rows. Each ray comes as a bound on its coarse cost, then its basis.
    """
    (geometry, signed, costs), (piece, limit) = shared, task
    floats = float_projections(signed, geometry.rows.slack, costs.values)
    stack, scratch = stack_for(geometry)
    # Where ties defeat the buckets, each row of a plane needs a pass of its own.
    longest = max(piece.work, _plane_work(geometry.n)) * geometry.n / 20
    room = 256
    while True:
        rays, cutoff = np.empty((room, geometry.rank), np.int64), float(costs.cutoff(limit))
        found = _Found(rays, np.zeros(1, np.int64), np.array([cutoff]), float(costs.lost))
        interruptibly(longest, _walk, stack, scratch, floats, geometry.n, piece, found)
        if (count := found.number[0]) <= room:
            return rays[np.argsort(rays[:count, 0], kind="stable")], piece.work
        room = count


@kernel
def _walk(
    stack: Stack, scratch: Scratch, floats: FloatProjections, n: int, piece: Piece, found: _Found
) -> None:
    """Visit the piece's planes. `stack.stop` holds the number of rows at each depth."""
    planar, depth = _planar_depth(found), 0
    stack.cursor[0], stack.stop[0] = 0, n
    if planar == 0:
        _search_plane(stack, scratch, floats, n, -1, found)
        return
    while depth >= 0:
        i = stack.cursor[depth]
        if stack.stop[depth] - i <= planar - depth:  # too few rows are left to finish a basis
            depth -= 1
            continue
        stack.cursor[depth] += 1
        e = stack.picked[depth] = stack.names[depth, i]
        if not _belongs(piece, depth, e):
            continue
        project_along(floats, depth, e, n)
        if depth + 1 == planar:
            _search_plane(stack, scratch, floats, n, i, found)
        else:
            _descend(stack, scratch, depth, i)
            depth += 1


@inlined
def _planar_depth(found: _Found) -> int:
    return found.rays.shape[1] - 2


@inlined
def _belongs(piece: Piece, depth: int, e: int) -> bool:
    if depth < len(piece.prefix):
        return e == piece.prefix[depth]
    return depth > len(piece.prefix) or piece.start <= e < piece.stop


@kernel
def _descend(stack: Stack, scratch: Scratch, depth: int, i: int) -> None:
    """Project all rows along the one in place `i`, merge parallel ones, and go on after it."""
    dimension, count = stack.columns.shape[2] - depth, stack.stop[depth]
    parent, child, divisor = stack.columns[depth], stack.columns[depth + 1], stack.divisors[depth]
    divisor = project(parent, stack.moduli, dimension, count, i, divisor, scratch.along, child)
    # The picked row has become zero. As a copy of another, it is merged away.
    twin = 0 if i else 1
    for ring in range(len(child)):
        for j in range(dimension - 1):
            child[ring, j, i] = child[ring, j, twin]
    distinct = group_parallel(child, stack.moduli, dimension - 1, count, scratch)
    keep_first(child, dimension - 1, count, scratch.first)
    earlier = 0
    for k in range(distinct):
        place = twin if scratch.first[k] == i else scratch.first[k]
        stack.names[depth + 1, k] = stack.names[depth, place]
        earlier += place < i
    stack.divisors[depth + 1] = divisor
    stack.cursor[depth + 1], stack.stop[depth + 1] = earlier, distinct


@kernel
def _search_plane(
    stack: Stack, scratch: Scratch, floats: FloatProjections, n: int, i: int, found: _Found
) -> None:
    """Try each row after place `i` of the node above as the basis's last member.

    The exact projection onto the plane is put off until a tie calls for it.
    """
    depth = _planar_depth(found)
    above, is_projected = max(depth - 1, 0), depth == 0
    has_buckets = stack.stop[above] - i > _FEW_CANDIDATES
    if has_buckets:
        sort_into_buckets(floats, depth, n)
    for k in range(i + 1, stack.stop[above]):
        e = stack.names[above, k]
        if has_buckets and bucket_bound(floats, e) >= found.cutoff[0]:
            continue
        bound, unsure = surely_wrong(floats, depth, e, n)
        if bound >= found.cutoff[0]:
            continue
        if unsure == depth + 1:
            # Only the basis lies on the ray, and it can take any signs: the bound is attained.
            found.cutoff[0] = min(found.cutoff[0], bound + found.lost)
        else:
            if not is_projected:
                _descend(stack, scratch, above, i)
                is_projected = True
            if not _is_earliest_of_its_direction(stack, depth, e):
                continue
        _record(found, bound, stack.picked, e)


@inlined
def _is_earliest_of_its_direction(stack: Stack, depth: int, e: int) -> bool:
    is_kept = False
    for k in range(stack.stop[depth]):
        is_kept |= stack.names[depth, k] == e
    return is_kept


@inlined
def _record(found: _Found, bound: float, picked: np.ndarray, last: int) -> None:
    k, depth = found.number[0], _planar_depth(found)
    found.number[0] += 1
    if k < len(found.rays):
        found.rays[k, 0], found.rays[k, depth + 1] = bound, last
        for j in range(depth):
            found.rays[k, j + 1] = picked[j]
