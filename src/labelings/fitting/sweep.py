"""A filter over all the rays of an arrangement: which might border a cheap chamber?

Every chamber has a ray on its boundary, and agrees with the ray on the rows that miss it. A ray is
named by the earliest basis of the rows that contain it. Exact projection picks those bases, while
floats follow with an error bound, and count only the rows that are surely wrong. The last member is
found in the plane, where sorting the rows into buckets by angle rules out most rays at once.

Error bound. Suppose that each float row, of length at most 1, is within η of its exact row in some
orthonormal axes. The picked row, of float length ℓ, is then within an angle (π/2) η / ℓ of its own,
and turning the exact axes by that much moves no row by more than 1.6 η / ℓ (1 + η). The reflection
that drops the picked row adds (6m + 22) roundings, for m entries.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelings.arrangement.count.tree import Stack, stack_for
from labelings.arrangement.geometry import Geometry
from labelings.compiled import kernel, step
from labelings.compiled.lanes import (
    WIDTH,
    aligned_zeros,
    fill,
    fma,
    load,
    magnitude,
    store,
    total,
    where_above,
    with_sign_of,
)
from labelings.exact.conditioning import ROUNDING
from labelings.exact.projection import Scratch, group_parallel, keep_first, project

_TASK_SECONDS = 0.02
_FEW_CANDIDATES = 12


class Piece(NamedTuple):
    """The rays whose basis starts with `prefix` and then a row from `start` to `stop - 1`."""

    prefix: tuple[int, ...]
    start: int
    stop: int


class _Floats(NamedTuple):
    rows: np.ndarray  # [depth, column, row], each times its wanted sign
    errors: np.ndarray  # η at each depth
    costs: np.ndarray  # one padded row
    places: np.ndarray  # each row's place around the half circle, and its side
    buckets: np.ndarray
    mirror: np.ndarray
    cutoff: np.ndarray  # of one entry


def sweep_seconds(n: int, rank: int) -> float:
    return min(math.comb(n, max(rank - 2, 0)) * (3 * n + 60), 10**200) / 1e9


def pieces(n: int, rank: int, prefix: tuple[int, ...] = ()) -> Iterator[tuple[Piece, float]]:
    """All rays in pieces of bounded work, each with its modelled seconds."""
    later = rank - 3 - len(prefix)
    start, seconds = prefix[-1] + 1 if prefix else 0, 0.0
    for e in range(start, n if later >= 0 else 0):
        own = math.comb(n - 1 - e, later) * (3 * n + 60) / 1e9
        if own > _TASK_SECONDS and later > 0:
            yield from pieces(n, rank, (*prefix, e))
            start = e + 1
        elif (seconds := seconds + own) > _TASK_SECONDS:
            yield Piece(prefix, start, e + 1), seconds
            start, seconds = e + 1, 0.0
    yield Piece(prefix, start, n), seconds


def promising_rays(
    shared: tuple[Geometry, np.ndarray, np.ndarray, float], task: tuple[Piece, float]
) -> np.ndarray:
    """The piece's rays whose bound is below a cutoff: rows of the bound, then the basis.

    `shared` has the geometry, wanted signs, whole costs below 2⁵³ in all, and how much of a sum of
    costs was lost in rounding them down.
    """
    (geometry, wanted, costs, lost), (piece, cutoff) = shared, task
    (_, rank, width), n = geometry.columns.shape, geometry.n
    floats = _Floats(
        aligned_zeros((rank - 1, rank, width)),
        np.full(rank, geometry.rows.slack + 4 * ROUNDING),
        aligned_zeros((1, width)),
        aligned_zeros((2, width)),
        np.zeros((n // 4 + 12, 2)),
        np.zeros(rank),
        np.zeros(1),
    )
    floats.rows[0, :, :n], floats.costs[0, :n] = geometry.rows.unit[:, :rank].T * wanted, costs
    stack, scratch = stack_for(geometry)
    prefix, found = np.array(piece.prefix, np.int64), np.empty((256, rank))
    while True:
        floats.cutoff[0] = cutoff
        count = _sweep(stack, scratch, floats, n, prefix, piece.start, piece.stop, lost, found)
        if count <= len(found):
            return found[:count][np.argsort(found[:count, 0], kind="stable")]
        found = np.empty((count, rank))


@kernel
def _sweep(
    stack: Stack,
    scratch: Scratch,
    floats: _Floats,
    n: int,
    prefix: np.ndarray,
    start: int,
    stop: int,
    lost: float,
    found: np.ndarray,
) -> int:
    """Visit the piece's rising bases. `stack.stop` holds the number of rows at each depth."""
    planar, depth, count = found.shape[1] - 2, 0, 0
    stack.cursor[0], stack.stop[0] = 0, n
    if planar == 0:
        return _sweep_plane(stack, scratch, floats, n, -1, lost, found, count)
    while depth >= 0:
        i = stack.cursor[depth]
        if i == stack.stop[depth]:
            depth -= 1
            continue
        stack.cursor[depth] += 1
        e = stack.picked[depth] = stack.names[depth, i]
        if (depth < len(prefix) and e != prefix[depth]) or (
            depth == len(prefix) and not start <= e < stop
        ):
            continue
        if stack.stop[depth] - i <= planar - depth:
            continue  # too few later rows to finish a basis
        _reflect_away(floats, depth, e, n)
        if depth + 1 == planar:
            count = _sweep_plane(stack, scratch, floats, n, i, lost, found, count)
        else:
            _push(stack, scratch, depth, i)
            depth += 1
    return count


@kernel
def _push(stack: Stack, scratch: Scratch, depth: int, i: int) -> None:
    """Project all rows along row `i`, merge parallel ones, and set the cursor past `i`."""
    dimension, count = stack.columns.shape[2] - depth, stack.stop[depth]
    parent, child, divisor = stack.columns[depth], stack.columns[depth + 1], stack.divisors[depth]
    divisor = project(parent, stack.moduli, dimension, count, i, divisor, scratch.along, child)
    # Row i is now zero. As a copy of an earlier row it is merged away; row 0 has none to copy.
    for layer in range(len(child)):
        for j in range(dimension - 1):
            child[layer, j, i] = child[layer, j, 0 if i else 1]
    distinct = group_parallel(child, stack.moduli, dimension - 1, count, scratch)
    keep_first(child, dimension - 1, count, scratch.first)
    earlier = 0
    for k in range(distinct):
        place = scratch.first[k] if k or i else 1
        stack.names[depth + 1, k] = stack.names[depth, place]
        earlier += place < i
    stack.divisors[depth + 1] = divisor
    stack.cursor[depth + 1], stack.stop[depth + 1] = earlier, distinct


@step
def _reflect_away(floats: _Floats, depth: int, e: int, n: int) -> None:
    """Reflect row `e` onto the last axis, and drop that axis."""
    rows, mirror, last = floats.rows, floats.mirror, floats.rows.shape[1] - depth - 1
    squares = 0.0
    for j in range(last + 1):
        mirror[j] = rows[depth, j, e]
        squares += mirror[j] ** 2
    length, error = with_sign_of(np.sqrt(squares), mirror[last]), floats.errors[depth]
    mirror[last] += length
    scale = -1.0 / (length * mirror[last]) if abs(length) > error else 0.0
    turn = 1.6 * error / max(abs(length), error) * (1.0 + error)
    floats.errors[depth + 1] = error + 1.01 * turn + (6 * last + 28) * ROUNDING
    for f in range(0, n, WIDTH):
        amount = fill(0.0)
        for j in range(last + 1):
            amount = fma(load(rows, (depth, j, f)), mirror[j], amount)
        amount = amount * scale
        for j in range(last):
            store(rows, (depth + 1, j, f), fma(amount, mirror[j], load(rows, (depth, j, f))))


@kernel
def _sweep_plane(
    stack: Stack,
    scratch: Scratch,
    floats: _Floats,
    n: int,
    i: int,
    lost: float,
    found: np.ndarray,
    count: int,
) -> int:
    """Try each row after place `i` of the node above as the basis's last member."""
    depth = found.shape[1] - 2
    above, pushed = max(depth - 1, 0), depth == 0
    bucketed = stack.stop[above] - i > _FEW_CANDIDATES
    if bucketed:
        _bound_buckets(floats, depth, n)
    for k in range(i + 1, stack.stop[above]):
        e = stack.names[above, k]
        if bucketed and floats.buckets[np.uint32(floats.places[0, e]), 0] >= floats.cutoff[0]:
            continue
        bound, unsure = _surely_wrong(floats, depth, e, n)
        if bound >= floats.cutoff[0]:
            continue
        if unsure == depth + 1:
            # Only the basis lies on the ray, and it can take any signs: the bound is attained.
            floats.cutoff[0] = min(floats.cutoff[0], bound + lost)
        elif depth > 0:
            if not pushed:
                _push(stack, scratch, above, i)
                pushed = True
            if not _is_named(stack, depth, e):
                continue
        if count < len(found):
            found[count, 0], found[count, depth + 1] = bound, e
            for j in range(depth):
                found[count, j + 1] = stack.picked[j]
        count += 1
    return count


@step
def _is_named(stack: Stack, depth: int, e: int) -> bool:
    named = False
    for k in range(stack.stop[depth]):
        named |= stack.names[depth, k] == e
    return named


@step
def _surely_wrong(floats: _Floats, depth: int, e: int, n: int) -> tuple[float, int]:
    """The lesser cost of the two rays orthogonal to row `e`, and how many rows may lie on them."""
    rows, error = floats.rows, floats.errors[depth]
    x, y, tolerance = rows[depth, 0, e], rows[depth, 1, e], error * (2.1 + error)
    left, right, sure = fill(0.0), fill(0.0), fill(0.0)
    for f in range(0, n, WIDTH):
        turn = fma(load(rows, (depth, 1, f)), x, load(rows, (depth, 0, f)) * -y)
        costs = load(floats.costs, (0, f))
        left += where_above(turn, tolerance, costs)
        right += where_above(-tolerance, turn, costs)
        sure += where_above(magnitude(turn), tolerance, 1.0)
    return min(total(left), total(right)), n - int(total(sure))


@step
def _bound_buckets(floats: _Floats, depth: int, n: int) -> None:
    """Put in `buckets[b, 0]` a lower bound on the cost of both rays of any row in bucket `b`.

    A row on the upper half circle has the place x / (|x| + |y|), which its error moves by at most
    2η / (|x| + |y|). If that could pass half a bucket, it goes to bucket 0, which bounds nothing.
    So rows two buckets apart are surely in order, around the ends as well.
    """
    rows, buckets, size = floats.rows, floats.buckets, len(floats.buckets) - 2
    shortest = 2.5 * size * floats.errors[depth]
    for f in range(0, n, WIDTH):
        x, y = load(rows, (depth, 0, f)), load(rows, (depth, 1, f))
        side, length = with_sign_of(1.0, y), magnitude(x) + magnitude(y)
        place = fma(x * side / length, 0.499999 * size, 1.0 + 0.5 * size)
        store(floats.places, (0, f), where_above(length, shortest, place))
        store(floats.places, (1, f), where_above(side, 0.0, 1.0))
    for b in range(len(buckets)):
        buckets[b, 0] = buckets[b, 1] = 0.0
    for f in range(n):
        buckets[np.uint32(floats.places[0, f]), np.uint32(floats.places[1, f])] += floats.costs[
            0, f
        ]
    # One ray errs on side 0 before its bucket and side 1 after it; the other on the reverse.
    one = other = 0.0
    for b in range(1, size + 1):
        one, other = one + buckets[b, 1], other + buckets[b, 0]
    one, other = one - buckets[1, 1], other - buckets[1, 0]
    previous_low = previous_high = buckets[0, 0] = 0.0
    for b in range(1, size + 1):
        one, other = one - buckets[b + 1, 1], other - buckets[b + 1, 0]
        low, high = buckets[b, 0], buckets[b, 1]
        buckets[b, 0] = min(one, other) if 1 < b < size else 0.0
        one, other = one + previous_low, other + previous_high
        previous_low, previous_high = low, high
