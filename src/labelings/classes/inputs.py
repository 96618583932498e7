"""Points as the rows that a neuron's weights and bias act on."""

from typing import Any

from labelings.errors import InputError
from labelings.exact.rationals import RationalMatrix


def points_of(X: Any) -> RationalMatrix:
    points = RationalMatrix.of(X)
    if points.shape[0] == 0:
        raise InputError("X has no rows.")
    return points


def new_points(X: Any, n_features: int) -> RationalMatrix:
    """New points to predict on, with a last column of ones."""
    points = RationalMatrix.of(X)
    if points.shape[1] != n_features:
        raise InputError(f"X has {points.shape[1]} columns, but the model has {n_features}.")
    return points.with_ones()
