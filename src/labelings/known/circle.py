"""The chain's proposals: floats guess the weight of every corner on one circle.

Complete some kept rows to a basis from the greedy basis. The duals of the last two fillers
span a circle, which holds the ray of each corner that one more row makes: where that row crosses
it. The kept rows' own corner is at the last dual. Both sides of row 0 share the crossings.

Nothing here is proved, or needs to be. The chain is exact because the guesses are a function of
the kept rows alone, which is why each circle is computed afresh, from those rows in rising order.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import aligned_zeros
from labelings.compiled.vectors import add_multiple, clear, dot, set_multiple
from labelings.exact.tableau import Rows, Tableau
from labelings.known.penalty import Weighting, energy_of, rows_over

NO_ROW = 0  # as an entering row; row 0 itself never enters
_NOISE = 1e-9
_OFF_CENTRE = 0.37  # keeps the buckets' edges away from the round places where rows tie
_CROWDED = 48
_NEGLIGIBLE_ENERGY = 9.0
_RISING, _FALLING = 0, 1
_CHART, _ALONG = 0, 1


class Circle(NamedTuple):
    axes: np.ndarray  # orthonormal: [_CHART or _ALONG]
    products: np.ndarray  # of one row with each dual
    places: np.ndarray  # of each row's crossing, from -1 to 1
    slopes: np.ndarray  # each row's product with `axes[_ALONG]`
    heads: np.ndarray  # each bucket's first row, or -1; a last bucket holds the parallel rows
    following: np.ndarray  # the next row in the same bucket
    sizes: np.ndarray
    costs: np.ndarray  # [_RISING or _FALLING, bucket]: the costs that are met after, or before
    costly: np.ndarray  # the slots of the kept rows that have a cost, then -1
    choices: np.ndarray  # twice the entering row, plus 1 for the negative side
    weights: np.ndarray
    listed: np.ndarray  # of one entry: the number of choices


def empty_circle(rows: Rows) -> Circle:
    (n, width), rank = rows.unit.shape, len(rows.greedy_basis)
    buckets = n // 2 + 3
    return Circle(
        aligned_zeros((2, width)),
        np.zeros(rank),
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


@kernel
def guess_weights(
    rows: Rows, weighting: Weighting, tableau: Tableau, circle: Circle, kept: np.ndarray, size: int
) -> None:
    """List the choices that seem to have weight. The tableau gets the basis and its inverse."""
    _complete_basis(rows, tableau, circle.products, kept, size)
    _set_axes(tableau, circle.axes)
    for_positive, for_negative = _fill_buckets(rows, weighting, circle)
    costly, at_stake = 0, 0
    for slot in range(size):
        circle.costly[costly] = slot
        costly += weighting.signed_costs[kept[slot]] != 0
        at_stake += abs(weighting.signed_costs[kept[slot]])
    circle.costly[costly], circle.listed[0] = -1, 0
    for negative in range(weighting.sides):
        cost = for_negative if negative else for_positive
        cost = _sweep(rows, weighting, tableau, circle, negative, cost, at_stake)
        _weigh_the_end(weighting, circle, negative, cost, len(kept) - 1 - size)


@inlined
def enter_in_floats(inverse: np.ndarray, products: np.ndarray, slot: int) -> None:
    """Update a float inverse for a row that has these products with its duals."""
    set_multiple(inverse, slot, 1.0 / products[slot], inverse, slot)
    for other in range(len(products)):
        if other != slot:
            add_multiple(inverse, other, -products[other], inverse, slot)


@inlined
def _complete_basis(
    rows: Rows, tableau: Tableau, products: np.ndarray, kept: np.ndarray, size: int
) -> None:
    inverse, rank, filled = tableau.inverse, len(kept), 0
    for slot in range(rank):
        clear(inverse, slot)
        inverse[slot, slot] = 1.0
    for turn in range(size + rank):
        e = kept[turn] if turn < size else rows.greedy_basis[turn - size]
        for slot in range(rank):
            products[slot] = dot(rows.unit, e, inverse, slot)
        best = filled
        for slot in range(filled + 1, rank):
            best = slot if abs(products[slot]) > abs(products[best]) else best
        can_be_spared = size <= turn < size + filled
        if can_be_spared and abs(products[best]) < _NOISE:
            continue
        set_multiple(inverse, rank, 1.0, inverse, best)
        set_multiple(inverse, best, 1.0, inverse, filled)
        set_multiple(inverse, filled, 1.0, inverse, rank)
        products[best], products[filled] = products[filled], products[best]
        enter_in_floats(inverse, products, filled)
        tableau.holder[filled] = e
        filled += 1
        if filled == rank:
            return


@inlined
def _set_axes(tableau: Tableau, axes: np.ndarray) -> None:
    inverse, last = tableau.inverse, len(tableau.holder) - 1
    set_multiple(axes, _ALONG, 1.0 / np.sqrt(dot(inverse, last, inverse, last)), inverse, last)
    set_multiple(axes, _CHART, 1.0, inverse, last - 1)
    add_multiple(axes, _CHART, -dot(axes, _CHART, axes, _ALONG), axes, _ALONG)
    set_multiple(axes, _CHART, 1.0 / np.sqrt(dot(axes, _CHART, axes, _CHART)), axes, _CHART)


@inlined
def _fill_buckets(rows: Rows, weighting: Weighting, circle: Circle) -> tuple[int, int]:
    """Sort the rows by crossing, roughly. Return each side's cost before the first crossing."""
    parallel = len(circle.heads) - 1
    for bucket in range(parallel + 1):
        circle.heads[bucket] = -1
        circle.sizes[bucket] = circle.costs[_RISING, bucket] = circle.costs[_FALLING, bucket] = 0
    positive = negative = 0
    for e in range(len(circle.places)):
        x, y = dot(rows.unit, e, circle.axes, _CHART), dot(rows.unit, e, circle.axes, _ALONG)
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
def _sweep(
    rows: Rows,
    weighting: Weighting,
    tableau: Tableau,
    circle: Circle,
    negative: int,
    cost: int,
    at_stake: int,
) -> int:
    """Weigh the crossings in each bucket that may be cheap. Return the cost after the last."""
    side, farthest = 1 - 2 * negative, _NEGLIGIBLE_ENERGY / weighting.stiffness
    for bucket in range(len(circle.heads) - 1):
        cost -= circle.costs[negative, bucket]
        e = circle.heads[bucket] if rows_over(weighting, cost) < farthest else -1
        while e >= 0:
            more, share = _within_bucket(weighting, circle, bucket, e, side)
            whole = on_ray = cost + more
            may_be_over = on_ray + at_stake + abs(weighting.signed_costs[e]) > weighting.most
            if may_be_over and rows_over(weighting, on_ray) < farthest:
                whole += _through_corner(rows, weighting, tableau, circle, e, side)
            _offer(circle, 2 * e + negative, share, energy_of(weighting, on_ray, whole))
            e = circle.following[e]
        cost += circle.costs[1 - negative, bucket]
    return cost


@inlined
def _within_bucket(
    weighting: Weighting, circle: Circle, bucket: int, e: int, side: int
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
def _through_corner(
    rows: Rows, weighting: Weighting, tableau: Tableau, circle: Circle, e: int, side: int
) -> int:
    """The cost of the members themselves, once `e` has taken the last filler's slot."""
    slope = side * circle.slopes[e]
    cost, k = abs(weighting.signed_costs[e]) * (weighting.signed_costs[e] * slope > 0.0), 0
    while circle.costly[k] >= 0:
        slot, k = circle.costly[k], k + 1
        own = weighting.signed_costs[tableau.holder[slot]]
        cost += abs(own) * (own * slope * dot(rows.unit, e, tableau.inverse, slot) < -_NOISE)
    return cost


@inlined
def _weigh_the_end(
    weighting: Weighting, circle: Circle, negative: int, cost: int, vacancies: int
) -> None:
    """The kept rows alone, and with a parallel row if there is room for more than one."""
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
