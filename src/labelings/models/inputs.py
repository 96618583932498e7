"""Checks of what users give to models: points, signs, weights, groups and known labels."""

import math
from collections.abc import Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np

from labelings.checks import (
    binary_labels,
    distinct_labels,
    is_missing,
    nearest_float,
    one_for_each_row,
    real_or_nan,
    row_subset,
    shown,
)
from labelings.errors import InputError
from labelings.exact.algebraic.matrices import matrix_of, side_by_side
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.sampling.known import Known


class OnPoints(Protocol):
    """A core whose weights act on points."""

    columns: Sequence[str]

    @property
    def points(self) -> RationalMatrix: ...


def points_of(X: Any) -> RationalMatrix:
    points = matrix_of(X)
    if points.shape[0] == 0:
        raise InputError("X has no rows.")
    return points


def require_rational(points: RationalMatrix, what: str) -> RationalMatrix:
    if not points.is_rational:
        raise InputError(f"{what} needs rational data, but X has irrational entries.")
    return points


def feature_columns(points: RationalMatrix, features: list[int]) -> RationalMatrix:
    columns = [points.columns(slice(j, j + 1)) for j in features]
    return side_by_side(columns or [points.columns(slice(0))])


def column_names(X: Any) -> list[str]:
    """A data frame's names; none if they are mere positions."""
    names = list(getattr(X, "columns", ())) if hasattr(X, "dtypes") else []
    return names if all(isinstance(name, str) for name in names) else []


def checked_signs(signs: Any, n_features: int, columns: Sequence[str]) -> np.ndarray:
    """1, -1 or 0 for each column, from a list of them, or a dict by name or position."""
    if signs is None:
        return np.zeros(n_features, np.int8)
    if hasattr(signs, "items"):
        pairs = [(_position(key, n_features, columns), sign) for key, sign in signs.items()]
    else:
        pairs = list(enumerate(one_for_each_row("signs", signs, n_features, "columns").tolist()))
    found: dict[int, int] = {}
    for j, sign in pairs:
        name = repr(columns[j]) if len(columns) else j
        if isinstance(sign, bool | np.bool_) or real_or_nan(sign) not in (1, -1, 0):
            raise InputError(
                f"The sign of column {name} is {shown(sign)}. Give 1 for a weight of 0 or more, "
                "-1 for one of 0 or less, or 0 for a free one."
            )
        if found.setdefault(j, int(sign)) != sign:
            raise InputError(f"signs gives column {name} two different signs. Keep one.")
    return np.array([found.get(j, 0) for j in range(n_features)], np.int8)


def _position(key: Any, n_features: int, columns: Sequence[str]) -> int:
    if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < n_features:
        return int(key)
    if len(places := [j for j, name in enumerate(columns) if name == key]) == 1:
        return places[0]
    if places:
        raise InputError(f"Several columns are called {key!r}. Give the signs by position.")
    known = f"X has no names, so give positions from 0 to {n_features - 1}, or pass a data frame"
    if len(columns):
        known = f"The columns are {', '.join(map(repr, columns[:30]))}{', ...' * (n_features > 30)}"
    raise InputError(f"signs names {shown(key)}, which is not a column. {known}.")


def new_points(X: Any, core: OnPoints) -> RationalMatrix:
    """New points to predict on, with a last column of ones."""
    data = core.points
    points = matrix_of(X, among_formulas=not data.is_rational)
    if points.shape[1] != data.shape[1]:
        raise InputError(f"X has {points.shape[1]} columns, but the model has {data.shape[1]}.")
    for i, (new, own) in enumerate(zip(column_names(X), core.columns, strict=False)):
        if new != own:
            raise InputError(
                f"Column {i} of X is {new!r}, but the model's is {own!r}. Put the columns in the "
                "model's order, or pass an array to match them by position."
            )
    return points.with_ones()


def checked_weights(sample_weight: Any, n: int) -> tuple[np.ndarray, Fraction]:
    """Python integers `costs` and a `unit` with `sample_weight == costs * unit`, exactly."""
    if sample_weight is None:
        return np.ones(n, dtype=object), Fraction(1)
    values = one_for_each_row("sample_weight", sample_weight, n)
    if values.dtype.kind == "U":  # one fraction as text has made text of the rest
        values = np.array(sample_weight, object)
    column = rational_matrix(values[:, None], "sample_weight")
    costs = column.integers()[:, 0]
    if (costs < 0).any():
        raise InputError(f"sample_weight is negative in row {np.argmax(costs < 0)}.")
    common = int(np.gcd.reduce(costs)) or 1
    unit = common * column.units[0]
    if unit.denominator > 1 and math.isinf(nearest_float(costs.sum() * column.units[0])):
        raise InputError("sample_weight adds up to more than a float can hold. Scale it down.")
    return costs // common, unit


def numbered_groups(groups: Any, n: int) -> np.ndarray:
    """Each row's group, numbered in order of appearance."""
    names, numbers = one_for_each_row("groups", groups, n).tolist(), dict[Any, int]()
    for row, name in enumerate(names):
        if not isinstance(name, Hashable) or is_missing(name):
            raise InputError(
                f"groups must name a group for each row, but row {row} has {shown(name)}."
            )
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])


def known_labels(
    n: int, y: Any, rows: Any, sample_weight: Any, positive: Any
) -> tuple[np.ndarray, np.ndarray, Known]:
    """The labelled rows among `n`, their labels, and the condition that none of them is wrong."""
    rows, signed_costs = row_subset("rows", rows, n), np.zeros(n, object)
    if isinstance(y, np.ma.MaskedArray) and y.shape == rows.shape:
        is_known = np.broadcast_to(~y.recordmask, y.shape)
        if sample_weight is not None:
            sample_weight = one_for_each_row("sample_weight", sample_weight, len(rows))[is_known]
        y, rows = y.data[is_known], rows[is_known]
    try:
        distinct_labels(one_for_each_row("y", y, len(rows)).tolist())
    except InputError as error:
        raise InputError(f"{error} Pass just the known labels, and their rows=.") from None
    labels = binary_labels(y, len(rows), positive)
    costs, unit = checked_weights(sample_weight if len(rows) else None, len(rows))
    signed_costs[rows] = np.where(labels, costs, -costs)
    return rows, labels, Known(signed_costs, 0, unit)


def exact_amount(name: str, value: Any, meaning: str, *, most: float = math.inf) -> Fraction:
    """A finite number from 0 to `most`. A float stands for the decimal that it prints as."""
    number: Any = value if isinstance(value, Real | Decimal) else math.nan
    if isinstance(value, bool) or number != number or not 0 <= number <= most or number == math.inf:
        limits = "a finite number, 0 or more" if most == math.inf else f"a number from 0 to {most}"
        raise InputError(f"{name} is {meaning}. It must be {limits}, not {shown(value)}.")
    return Fraction(rational_matrix([[value]], name).fractions()[0, 0])
