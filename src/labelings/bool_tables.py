"""Bool matrices: checking one, grouping its equal rows, and visiting it in bounded memory."""

import math
from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np

from labelings.checks import convertible, fits_in_memory, refuse_masked, shown
from labelings.errors import InputError

_ENTRIES_AT_ONCE = 2**21


def check_shape(*shape: int) -> None:
    entries = min(math.prod(shape), 2**1000)
    fits_in_memory("The class's table", entries, "Use fewer hypotheses or examples.")


def binary_matrix(table: Any, name: str = "class") -> np.ndarray:
    """A new bool array from a table of bool, 0/1 or ±1 entries."""
    check_shape(*getattr(table, "shape", ()))
    refuse_masked(f"The {name}", table)
    try:
        values = np.asarray(table.toarray() if hasattr(table, "toarray") else convertible(table))
    except ValueError as error:
        raise InputError(f"The rows of the {name} must all have the same length.") from error
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"The {name} must be a table with at least one row and one column, not of shape "
            f"{values.shape}."
        )
    if values.dtype == bool:
        return values.copy()
    numbers = values if values.dtype.kind in "iuf" else np.vectorize(_number, "O")(values)
    ones, zeros, negatives = (numbers == value for value in (1, 0, -1))
    bad = ~(ones | (zeros if zeros.any() else negatives))
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        found = "-1, beside zeros" if negatives[row, column] else shown(values.item(row, column))
        raise InputError(
            f"The entries of the {name} must be bool, 0/1 or ±1, but row {row}, column {column} "
            f"holds {found}."
        )
    return ones


def _number(cell: Any) -> Any:
    return cell if isinstance(cell, Number | np.bool_) else math.nan


def row_keys(packed: np.ndarray) -> np.ndarray:
    """Each row of bytes as one value that sorts and compares."""
    if not packed.shape[1]:
        return np.zeros(len(packed), "V1")
    return np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()


def group_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group of equal rows, in order, and each row's group."""
    keys = row_keys(np.packbits(matrix, axis=1))
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[group]


def nearest_row(matrix: np.ndarray, wanted: np.ndarray, costs: np.ndarray) -> int:
    """The first row whose differences from `wanted` cost the least. The costs are integers."""
    costs = costs.astype(float) if costs.sum() < 2**53 else costs
    totals = [(matrix[rows] != wanted) @ costs for rows in row_slices(matrix)]
    return int(np.concatenate(totals).argmin())


def row_slices(matrix: np.ndarray) -> Iterator[slice]:
    """Slices of rows, each small enough to turn into floats."""
    height = max(_ENTRIES_AT_ONCE // max(matrix.shape[1], 1), 1)
    return (slice(start, start + height) for start in range(0, len(matrix), height))
