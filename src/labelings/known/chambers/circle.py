"""The chain's proposals: floats guess the weight of every corner on one circle.

Take the corner of some kept rows. The duals of its two greatest terms span a circle. One more row
makes a corner whose *ray*, its greatest term, is where that row crosses the circle. The kept rows'
own ray is at the end of the half that is swept. Both sides of row 0 share the crossings.

Nothing here is proved, or needs to be. The chain is exact because the guesses are a function of
the kept rows alone, which is why each circle is computed afresh, from their basis in its order.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.corners import NO_ROW, ORDER, Corners, vacant_places
from labelings.compiled import inlined
from labelings.compiled.lanes import aligned_zeros
from labelings.compiled.vectors import add_multiple, dot, set_multiple
from labelings.exact.tableau import Rows, invert
from labelings.known.chambers.penalty import Weighting, energy_of, rows_over

_NOISE = 1e-9
_OFF_CENTRE = 0.37  # keeps the buckets' edges away from the round places where rows tie
_CROWDED = 48  # rows in a bucket, past which their order within it is ignored
_NEGLIGIBLE_ENERGY = 9.0
_RISING, _FALLING = 0, 1
_MIDDLE, _END = 0, 1  # of the half circle


class Circle(NamedTuple):
    unit: np.ndarray  # the rows, of length 1
    basis: np.ndarray  # from the greatest term to the least, and so with the kept rows last
    inverse: np.ndarray  # its duals
    axes: np.ndarray  # orthonormal: [_MIDDLE or _END]
    places: np.ndarray  # of each row's crossing, from -1 to 1
    slopes: np.ndarray  # each row's product with `axes[_END]`
    heads: np.ndarray  # each bucket's first row, or -1; a last bucket holds the parallel rows
    following: np.ndarray  # the next row in the same bucket
    sizes: np.ndarray
    costs: np.ndarray  # [_RISING or _FALLING, bucket]: the costs that are met after, or before
    costly: np.ndarray  # the places in `basis` of the kept rows that have a cost, then -1
    choices: np.ndarray  # twice the entering row, plus 1 for the negative side
    weights: np.ndarray
    listed: np.ndarray  # of one entry: the number of choices


def empty_circle(rows: Rows) -> Circle:
    (n, width), rank = rows.unit.shape, len(rows.greedy_basis)
    buckets = n // 2 + 3
    return Circle(
        rows.unit,
        np.zeros(rank, np.int64),
        aligned_zeros((rank + 1, width)),
        aligned_zeros((2, width)),
        np.zeros(n),
        np.zeros(n),
        np.zeros(buckets, np.int64),
        np.zeros(n, np.int64),
        np.zeros(buckets, np.int64),
        np.zeros((2, buckets), np.int64),
        np.zeros(rank, np.int64),
        np.zeros(2 * n, np.int64),
        np.zeros(2 * n),
        np.zeros(1, np.int64),
    )


@inlined
def guess_weights(circle: Circle, weighting: Weighting, corners: Corners, c: int) -> None:
    """List the choices that seem to have weight, for a set that has a vacant place."""
    for place in range(len(circle.basis)):
        circle.basis[place] = corners.bases.holder[c, corners.slots[c, ORDER, place]]
    invert(circle.unit, circle.basis, circle.inverse)
    vacancies = vacant_places(corners, c)
    _set_axes(circle, vacancies)
    at_stake = _list_costly_members(circle, weighting, vacancies + 1)
    costs_at_start = _fill_buckets(circle, weighting)
    circle.listed[0] = 0
    for negative in range(weighting.sides):
        cost = _sweep(circle, weighting, negative, costs_at_start[negative], at_stake)
        _weigh_the_end(circle, weighting, negative, cost, vacancies)


@inlined
def _set_axes(circle: Circle, vacancies: int) -> None:
    """The terms of the vacant places are negative. The next, that of row 0, is positive."""
    axes, inverse, end, middle = circle.axes, circle.inverse, 0, 1
    set_multiple(axes, _END, -1.0 / np.sqrt(dot(inverse, end, inverse, end)), inverse, end)
    set_multiple(axes, _MIDDLE, 1.0 if vacancies == 1 else -1.0, inverse, middle)
    add_multiple(axes, _MIDDLE, -dot(axes, _MIDDLE, axes, _END), axes, _END)
    set_multiple(axes, _MIDDLE, 1.0 / np.sqrt(dot(axes, _MIDDLE, axes, _MIDDLE)), axes, _MIDDLE)


@inlined
def _list_costly_members(circle: Circle, weighting: Weighting, first_member: int) -> int:
    """Return the sum of their costs."""
    count = total = 0
    for place in range(first_member, len(circle.basis)):
        cost = abs(weighting.signed_costs[circle.basis[place]])
        if cost:
            circle.costly[count] = place
            count, total = count + 1, total + cost
    circle.costly[count] = -1
    return total


@inlined
def _fill_buckets(circle: Circle, weighting: Weighting) -> tuple[int, int]:
    """Sort the rows by crossing, roughly. Return each side's cost before the first crossing."""
    parallel = len(circle.heads) - 1
    for bucket in range(parallel + 1):
        circle.heads[bucket] = -1
        circle.sizes[bucket] = circle.costs[_RISING, bucket] = circle.costs[_FALLING, bucket] = 0
    positive = negative = 0
    for e in range(len(circle.places)):
        x, y = dot(circle.unit, e, circle.axes, _MIDDLE), dot(circle.unit, e, circle.axes, _END)
        if not _NOISE < abs(x) + abs(y) < 2.0:  # the row holds the circle, or floats have failed
            continue
        bucket, at_start = parallel, x
        if abs(y) > _NOISE:
            place = -x / (y + np.copysign(x, y))
            bucket, at_start = int((place + 1.0) * 0.5 * (parallel - 1) + _OFF_CENTRE), -y
            circle.places[e], circle.slopes[e] = place, y
        cost, is_met = abs(weighting.signed_costs[e]), weighting.signed_costs[e] * at_start > 0.0
        positive, negative = positive + cost * (not is_met), negative + cost * is_met
        circle.costs[np.int64(is_met), bucket] += cost
        if e != NO_ROW:
            circle.following[e], circle.heads[bucket] = circle.heads[bucket], e
            circle.sizes[bucket] += 1
    return positive, negative


@inlined
def _sweep(circle: Circle, weighting: Weighting, negative: int, cost: int, at_stake: int) -> int:
    """Weigh the crossings in each bucket that may be cheap. Return the cost after the last."""
    side, farthest = 1 - 2 * negative, _NEGLIGIBLE_ENERGY / weighting.stiffness
    for bucket in range(len(circle.heads) - 1):
        cost -= circle.costs[negative, bucket]
        e = circle.heads[bucket] if rows_over(weighting, cost) < farthest else -1
        while e >= 0:
            more, share = _within_bucket(circle, weighting, bucket, e, side)
            whole = on_ray = cost + more
            may_be_over = on_ray + at_stake + abs(weighting.signed_costs[e]) > weighting.most
            if may_be_over and rows_over(weighting, on_ray) < farthest:
                whole += _through_corner(circle, weighting, e, side)
            _offer(circle, 2 * e + negative, share, energy_of(weighting, on_ray, whole))
            e = circle.following[e]
        cost += circle.costs[1 - negative, bucket]
    return cost


@inlined
def _within_bucket(
    circle: Circle, weighting: Weighting, bucket: int, e: int, side: int
) -> tuple[int, float]:
    """The cost of the bucket's other rows where `e` crosses, and a guess that `e` keeps it NBC.

    Of the rows that cross together, the earliest is the likeliest to.
    """
    cost, tied, earliest = 0, 0, e
    f = circle.heads[bucket] if circle.sizes[bucket] <= _CROWDED else -1
    while f >= 0:
        gap = circle.places[e] - circle.places[f]
        if abs(gap) <= _NOISE:
            tied, earliest = tied + 1, min(earliest, f)
        elif side * weighting.signed_costs[f] * circle.slopes[f] * gap < 0.0:
            cost += abs(weighting.signed_costs[f])
        f = circle.following[f]
    return cost, 1.0 if e == earliest else 1.0 / tied


@inlined
def _through_corner(circle: Circle, weighting: Weighting, e: int, side: int) -> int:
    """The cost of the members themselves, once `e` has joined them."""
    slope = side * circle.slopes[e]
    cost, k = abs(weighting.signed_costs[e]) * (weighting.signed_costs[e] * slope > 0.0), 0
    while circle.costly[k] >= 0:
        place, k = circle.costly[k], k + 1
        own = weighting.signed_costs[circle.basis[place]]
        cost += abs(own) * (own * slope * dot(circle.unit, e, circle.inverse, place) < -_NOISE)
    return cost


@inlined
def _weigh_the_end(
    circle: Circle, weighting: Weighting, negative: int, cost: int, vacancies: int
) -> None:
    """The kept rows alone, and with a parallel row if more than one place is vacant."""
    energy = energy_of(weighting, cost, cost)
    _offer(circle, 2 * NO_ROW + negative, float(vacancies), energy)
    e = circle.heads[-1] if vacancies > 1 else -1
    while e >= 0:
        _offer(circle, 2 * e + negative, 1.0, energy)
        e = circle.following[e]


@inlined
def _offer(circle: Circle, choice: int, share: float, energy: float) -> None:
    if energy < _NEGLIGIBLE_ENERGY:
        k = circle.listed[0]
        circle.choices[k], circle.weights[k] = choice, share * np.exp(-energy) if energy else share
        circle.listed[0] = k + 1
