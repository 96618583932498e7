"""Small whole weights that give some labels, for people to read.

A linear program finds the weights of least total size that leave a margin of 1. Ever greater
multiples of them are rounded, until one still gives the labels. Floats only propose, and
`exact.signs` checks. The result is small, but is not proved to be the smallest.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import surely_give
from labelings.parallel import interruptibly, stop_if_asked
from labelings.work import OPERATION, QUICK

# The greatest weight runs through the small numbers, and then grows by 2% at a time.
_SIZES = np.unique([*range(1024), *np.rint(np.geomspace(1024, 2**50, 1400))])
_BLOCKS = 32  # of sizes, tried in turn
_FEW_ROWS, _MOST_ROUNDS = 400, 30
_MOST_CHECKS = 8


def whole_point(
    matrix: RationalMatrix,
    labels: np.ndarray,
    hint: np.ndarray,
    *,
    has_bias: bool = False,
    signs: np.ndarray | None = None,
) -> list[Fraction] | None:
    """Whole `w` for which `matrix @ w >= 0` is `labels`, or None if floats find none.

    The sum on a row that is not zero is 0 only if there is a bias, and all the columns with a
    weight are whole. So floats give the same labels.

    Args:
        hint: Float weights that give the labels, or NaN.
        has_bias: Whether the last column is of ones.
        signs: For each other column, the sign that its weight must have unless it is 0, or else 0.
    """
    d, used = matrix.shape[1] - has_bias, matrix.nonzero_rows
    signs = np.zeros(d, np.int8) if signs is None else signs
    with np.errstate(all="ignore"):
        directions = [*_lightest(matrix.floats[used, :d], labels[used], has_bias, signs), hint[:d]]
        directions = [np.where(direction * signs < 0, 0, direction) for direction in directions]
    found = (rounded_along(direction, matrix, labels, has_bias) for direction in directions)
    return min(filter(None, found), key=lambda point: sum(map(abs, point)), default=None)


@np.errstate(all="ignore")
def rounded_along(
    direction: np.ndarray, matrix: RationalMatrix, labels: np.ndarray, has_bias: bool = False
) -> list[Fraction] | None:
    """A small multiple of a direction, rounded to whole weights that give the labels; or None."""
    X, used = matrix.floats[:, : len(direction)], matrix.nonzero_rows
    is_whole = np.array([matrix.is_rational and unit == 1 for unit in matrix.units], bool)
    roundings = _roundings(X[used], labels[used], direction, has_bias, is_whole)
    for point, lift in islice(roundings, _MOST_CHECKS):
        if surely_give(matrix, (point + lift)[None], np.packbits(labels)[None])[0]:
            return [Fraction(int(x)) for x in point]
    return None


def _lightest(
    X: np.ndarray, labels: np.ndarray, has_bias: bool, signs: np.ndarray
) -> Iterator[np.ndarray]:
    """Weights of least total size: as they are, and in units of each column's spread.

    The first are the smallest as a rule. But they lean on a column of large numbers, whose weight
    is then so slight that the others must be huge for it to be whole.
    """
    from scipy.optimize import linprog

    X = X - X.min(axis=0) if has_bias and len(X) else X
    spreads = np.abs(X).max(axis=0, initial=0)
    spreads[spreads == 0] = 1
    rows = np.column_stack([X / spreads, np.ones(len(X)) * has_bias])
    rows *= np.where(labels, 1, -1)[:, None]
    if not X.size or not np.isfinite(rows).all():
        return
    # Each weight is its positive part less its negative part. The bias is last, and costs nothing.
    allowed = np.concatenate([signs >= 0, [True], signs <= 0, [True]])
    bounds = [(0, None if is_allowed else 0) for is_allowed in allowed]
    working, spent = np.arange(0, len(X), 1 + len(X) // _FEW_ROWS), 0.0
    raw = np.maximum(spreads.min() / spreads, 1e-6)
    for costs in [raw] if raw.min() == 1 else [raw, np.ones(len(raw))]:
        for _ in range(_MOST_ROUNDS):
            work = len(working) * rows.shape[1] * (2000 + 20 * rows.shape[1]) * OPERATION
            if (spent := spent + work) > QUICK:
                return
            part = np.unique(rows[working], axis=0)
            program = np.tile([*costs, 0], 2), np.hstack([-part, part]), -np.ones(len(part))
            solved = interruptibly(work, linprog, *program, None, None, bounds)
            if not solved.success:
                break
            point = np.subtract(*solved.x.reshape(2, -1))
            margins = rows @ point
            nearest = np.argsort(margins, kind="stable")[:_FEW_ROWS]
            if not len(short := np.setdiff1d(nearest[margins[nearest] < 0.999], working)):
                yield point[:-1] / spreads
                break
            working = np.append(working, short)


def _roundings(
    X: np.ndarray, labels: np.ndarray, direction: np.ndarray, has_bias: bool, is_whole: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Whole points near multiples of `direction` that seem to give the labels, smallest first.

    Each comes with what to add so that no sum is 0: half of the bias's unit, if all sums are whole.
    """
    direction = np.nan_to_num(direction / np.abs(direction).max(initial=0))
    # A few rows rule out nearly all: those of each label that lie nearest to the other.
    order = np.argsort(X @ direction, kind="stable")
    rows = np.append(order[labels[order]][:_FEW_ROWS], order[~labels[order]][-_FEW_ROWS:])
    for sizes in np.array_split(_SIZES, _BLOCKS):
        weights = np.rint(sizes[:, None] * direction)
        lifts = 0.5 * (has_bias & ~weights[:, ~is_whole[: X.shape[1]]].any(axis=1))
        seems_right = ~np.isnan(_biases(X[rows], labels[rows], weights, lifts, has_bias))
        for k in np.flatnonzero(seems_right):
            stop_if_asked()
            if not np.isnan(bias := _biases(X, labels, weights[[k]], lifts[[k]], has_bias)[0]):
                point = np.append(weights[k], [bias] * has_bias)
                yield point, lifts[k] * (np.arange(len(point)) == len(point) - 1)


def _biases(
    X: np.ndarray, labels: np.ndarray, weights: np.ndarray, lifts: np.ndarray, has_bias: bool
) -> np.ndarray:
    """For each of `weights`, the whole bias nearest 0 that seems to give the labels, or NaN."""
    sums = weights @ X.T + lifts[:, None]
    noise = np.abs(weights) @ np.abs(X).T * (2 * X.shape[1] + 12) * np.finfo(float).eps
    least = np.floor(np.max(noise - sums, axis=1, where=labels, initial=-np.inf)) + 1
    most = np.ceil(np.min(-noise - sums, axis=1, where=~labels, initial=np.inf)) - 1
    biases = np.clip(0, least, most) * has_bias
    return np.where((least <= biases) & (biases <= most), biases, np.nan)
