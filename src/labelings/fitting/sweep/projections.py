"""Float copies of the rows that follow the sweep's exact projections, with a bound on their error.

Invariant: at each depth there are orthonormal axes in which every float row is within η of its
exact projected row. Float rows are at most 1 long, but for rounding, and exact rows 1 + η. A bound
that is infinite or NaN makes every comparison fail, so that no row counts as sure.

After `rank - 2` projections the rows lie in a plane, where each is orthogonal to two rays.
"""

from typing import Any, NamedTuple

import numpy as np

from labelings.compiled import inlined
from labelings.compiled.lanes import (
    WIDTH,
    aligned_zeros,
    fill,
    fma,
    load,
    magnitude,
    padded,
    store,
    total,
    where_above,
    with_sign_of,
)
from labelings.exact.conditioning import ROUNDING


class FloatProjections(NamedTuple):
    rows: np.ndarray  # [depth, axis, row], each times its wanted sign
    errors: np.ndarray  # η at each depth
    costs: np.ndarray  # one padded row
    mirror: np.ndarray  # the normal of the latest reflection
    places: np.ndarray  # each row's bucket, and 1 if it points upward
    bucket_costs: np.ndarray  # [bucket, points upward]
    bucket_bounds: np.ndarray


def float_projections(signed: np.ndarray, slack: float, costs: np.ndarray) -> FloatProjections:
    """Start from unit rows that are within `slack` of the exact ones."""
    n, rank = signed.shape
    buckets = n // 4 + 12
    floats = FloatProjections(
        aligned_zeros((rank - 1, rank, padded(n))),
        np.full(rank, slack),
        aligned_zeros((1, padded(n))),
        np.zeros(rank),
        aligned_zeros((2, padded(n))),
        np.zeros((buckets, 2)),
        np.zeros(buckets),
    )
    floats.rows[0, :, :n], floats.costs[0, :n] = signed.T, costs
    return floats


@inlined
def project_along(floats: FloatProjections, depth: int, e: int, n: int) -> None:
    """Fill the next depth: reflect row `e` onto the last axis, and drop that axis."""
    rows, mirror, last = floats.rows, floats.mirror, floats.rows.shape[1] - depth - 1
    length, error = _set_mirror(floats, depth, e, last), floats.errors[depth]
    scale = -1.0 / (length * mirror[last]) if abs(length) > error else 0.0
    for f in range(0, n, WIDTH):
        amount = fill(0.0)
        for j in range(last + 1):
            amount = fma(load(rows, (depth, j, f)), mirror[j], amount)
        amount = amount * scale
        for j in range(last):
            store(rows, (depth + 1, j, f), fma(amount, mirror[j], load(rows, (depth, j, f))))
    floats.errors[depth + 1] = _error_after(error, abs(length), last + 1)


@inlined
def _set_mirror(floats: FloatProjections, depth: int, e: int, last: int) -> float:
    """Householder's vector for row `e`. Return the row's length, signed as its last entry."""
    mirror, squares = floats.mirror, 0.0
    for j in range(last + 1):
        mirror[j] = floats.rows[depth, j, e]
        squares += mirror[j] ** 2
    length = with_sign_of(np.sqrt(squares), mirror[last])
    mirror[last] += length
    return length


@inlined
def _error_after(error: float, length: float, entries: int) -> float:
    """η after projecting along a float row of length ℓ, with m entries.

    That row is within an angle (π/2) η / ℓ of its exact row, and turning the exact axes by as much
    aligns the two. If ℓ ≤ η, the result passes the lengths of a float and an exact row together.

    In roundings, ℓ is off by m/2 + 1, the mirror's last entry by m/2 + 2, the scale by m + 5, and
    the amount by 5m/2 + 8. It multiplies a vector at most 2 long, and the last sum adds 1.
    """
    turn = 1.62 * error / length if length > error else 2.1
    return error + turn * (1.0 + error) + (6 * entries + 22) * ROUNDING


@inlined
def surely_wrong(floats: FloatProjections, depth: int, e: int, n: int) -> tuple[float, int]:
    """The lesser cost of the two rays orthogonal to row `e`, and how many rows may lie on them.

    A row's side is its determinant with row `e`. That is off by η for one factor, by η (1 + η) for
    the other, and by the rounding of one product.
    """
    rows, error = floats.rows, floats.errors[depth]
    x, y = rows[depth, 0, e], rows[depth, 1, e]
    tolerance = error * (2.1 + error) + 2 * ROUNDING
    left, right, sure = fill(0.0), fill(0.0), fill(0.0)
    for f in range(0, n, WIDTH):
        side = fma(load(rows, (depth, 1, f)), x, load(rows, (depth, 0, f)) * -y)
        costs = load(floats.costs, (0, f))
        left += where_above(side, tolerance, costs)
        right += where_above(-tolerance, side, costs)
        sure += where_above(magnitude(side), tolerance, 1.0)
    return min(total(left), total(right)), n - int(total(sure))


@inlined
def sort_into_buckets(floats: FloatProjections, depth: int, n: int) -> None:
    """Prepare `bucket_bound`, in one pass over the rows of the plane."""
    _place_rows(floats, depth, n)
    costs = floats.bucket_costs
    for b in range(len(costs)):
        costs[b, 0] = costs[b, 1] = 0.0
    for f in range(n):
        costs[_bucket_of(floats, f), np.uint32(floats.places[1, f])] += floats.costs[0, f]
    _bound_buckets(costs, floats.bucket_bounds)


@inlined
def bucket_bound(floats: FloatProjections, e: int) -> float:
    """A lower bound on the cost of both rays orthogonal to row `e`."""
    return floats.bucket_bounds[_bucket_of(floats, e)]


@inlined
def _bucket_of(floats: FloatProjections, e: int) -> Any:
    return np.uint32(floats.places[0, e])


@inlined
def _place_rows(floats: FloatProjections, depth: int, n: int) -> None:
    """Give each row a bucket from 1 to `size`, by the angle of its line.

    An upward row has the place x / (|x| + |y|), which its error moves by at most 2η / (|x| + |y|).
    If that could reach half a bucket, the row goes to bucket 0, which bounds nothing. So rows two
    buckets apart are surely in order, around the ends as well.
    """
    rows, size = floats.rows, len(floats.bucket_bounds) - 2
    shortest = 2.5 * size * floats.errors[depth]
    for f in range(0, n, WIDTH):
        x, y = load(rows, (depth, 0, f)), load(rows, (depth, 1, f))
        upward, length = with_sign_of(1.0, y), magnitude(x) + magnitude(y)
        place = fma(x * upward / length, 0.499999 * size, 1.0 + 0.5 * size)
        store(floats.places, (0, f), where_above(length, shortest, place))
        store(floats.places, (1, f), where_above(upward, 0.0, 1.0))


@inlined
def _bound_buckets(costs: np.ndarray, bounds: np.ndarray) -> None:
    """One ray errs on the downward rows before its bucket and the upward rows after it.

    The other errs on the rest. Neighbouring buckets are left out, and the first and the last, which
    neighbour each other, keep the bound 0.
    """
    size, one, other = len(bounds) - 2, 0.0, 0.0
    for b in range(4, size + 1):
        one, other = one + costs[b, 1], other + costs[b, 0]
    for b in range(2, size):
        bounds[b] = min(one, other)
        one += costs[b - 1, 0] - costs[b + 2, 1]
        other += costs[b - 1, 1] - costs[b + 2, 0]
