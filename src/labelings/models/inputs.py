"""Points as the rows that a neuron's weights and bias act on."""

from typing import Any

from labelings.errors import InputError
from labelings.exact.algebraic import matrix_of, side_by_side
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
    return side_by_side([points.columns(slice(j, j + 1)) for j in features])


def column_names(X: Any) -> list[str]:
    """A data frame's names; none if they are mere positions."""
    names = list(getattr(X, "columns", ())) if hasattr(X, "dtypes") else []
    return names if all(isinstance(name, str) for name in names) else []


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
