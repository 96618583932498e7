"""Points as the rows that a neuron's weights and bias act on."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from labelings.checks import one_for_each_row, real_or_nan, shown
from labelings.errors import InputError
from labelings.exact.algebraic.matrices import matrix_of, side_by_side
from labelings.exact.rationals import RationalMatrix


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


def new_points(X: Any, core: Any) -> RationalMatrix:
    """New points to predict on, with a last column of ones."""
    points = matrix_of(X, among_formulas=not core.points.is_rational)
    if points.shape[1] != core.n_features:
        raise InputError(f"X has {points.shape[1]} columns, but the model has {core.n_features}.")
    for i, (new, own) in enumerate(zip(column_names(X), core.columns, strict=False)):
        if new != own:
            raise InputError(
                f"Column {i} of X is {new!r}, but the model's is {own!r}. Put the columns in the "
                "model's order, or pass an array to match them by position."
            )
    return points.with_ones()
