"""The user's arrays, frames and lists: checked, and turned into a `RationalMatrix`."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import flint
import numpy as np

from labelings.checks import convertible, faithful_array, refuse_masked
from labelings.errors import InputError, TooLarge, within_memory
from labelings.exact.rationals import (
    LARGE_CELLS,
    FloatMatrix,
    RationalMatrix,
    from_floats,
    from_fractions,
    from_integers,
)
from labelings.files.formulas import is_formula, is_fraction
from labelings.parallel import row_blocks, stop_if_asked

MAX_CELLS = 100_000_000
_MOST_EXPONENT = 10_000  # of a Decimal, whose every digit becomes part of an integer
_TEXT_ADVICE = " labelings.read turns categories into numbers with one_hot=True."

_SHAPE_ADVICE = {
    0: " For a file, or the Table read from it, pass labelings.read(path).X.",
    1: " For one column, pass np.reshape({0}, (-1, 1)), and for one row, [{0}].",
}


def rational_matrix(data: Any, name: str = "X") -> RationalMatrix:
    """Read an array, a data frame, or nested lists of int, float, Fraction or Decimal."""
    if isinstance(data, RationalMatrix):
        return data
    with within_memory():
        parts = parts_of(data, name)
        arrays = [array for array, _ in parts]
        if sum(a.size for a in arrays) > LARGE_CELLS and all(map(_fits_float64, arrays)):
            return FloatMatrix.copy_of(arrays)
        read = []
        for array, columns in parts:
            read.append(_from_array(array, name, columns))
            if len(parts) > 1:
                stop_if_asked()
        return read[0] if len(read) == 1 else RationalMatrix.side_by_side(read)


def parts_of(data: Any, name: str) -> list[tuple[np.ndarray, Sequence[Any]]]:
    """Arrays to put side by side, each with the names of its columns."""
    try:
        if math.prod(getattr(data, "shape", ())) > MAX_CELLS:
            raise TooLarge(f"{name} has shape {data.shape}, over the limit of {MAX_CELLS:,} cells.")
        if hasattr(data, "columns") and hasattr(data, "dtypes") and data.shape[1]:
            # Column by column, since each has its own type and precision.
            series = [s for _, s in data.items()] if hasattr(data, "items") else list(data)
            return [(_column_of(s), [repr(s.name)]) for s in series]
        array = _as_array(data, name)
        return [(array, range(array.shape[1]))]
    except (InputError, TooLarge):
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a matrix of numbers, but this {type(data).__name__} is not: {error}"
        ) from error


def _column_of(series: Any) -> np.ndarray:
    column = convertible(series)
    column = np.asarray(series.to_numpy()) if column is series else column
    if column.ndim != 1:
        raise ValueError(f"column {series.name!r} has several values in each row.")
    return column[:, None]


def _fits_float64(array: np.ndarray) -> bool:
    """Whether every entry is the shortest decimal of a float64."""
    if array.dtype != np.float64 and array.dtype.kind not in "biu":
        return False
    limit = math.inf if array.dtype.kind == "f" else 2**53
    blocks = (array[block] for block in row_blocks(*array.shape))
    return all(-limit < block.min().item() and block.max().item() < limit for block in blocks)


def _as_array(data: Any, name: str) -> np.ndarray:
    if isinstance(data, range):  # NumPy would write out even a huge one.
        raise InputError(f"{name} must be a matrix with one row for each point, not a range.")
    if hasattr(data, "toarray"):
        data = data.toarray()
    if isinstance(data, flint.fmpz_mat | flint.fmpq_mat):
        data = data.tolist()
    if isinstance(data, list | tuple):
        lengths = [len(row) if hasattr(row, "__len__") else None for row in data]
        if sum(length or 0 for length in lengths) > MAX_CELLS:
            raise TooLarge(f"{name} is over the limit of {MAX_CELLS:,} cells.")
        for i, length in enumerate(lengths):
            if length != lengths[0]:
                raise InputError(
                    f"{name} is ragged: row {i} has {length or 'no list of'} values, "
                    f"but row 0 has {lengths[0] or 'no list of them'}."
                )
    refuse_masked(name, data)
    array = faithful_array(data)
    if array.dtype.kind in "US" and isinstance(data, list | tuple):  # as it is if one entry is text
        array = np.array(data, dtype=object)
    if array.shape == (0,):
        return np.empty((0, 0))
    if array.ndim != 2:
        raise InputError(
            f"{name} must be a matrix with one row for each point, not of shape {array.shape}."
            + _SHAPE_ADVICE.get(array.ndim, "").format(name)
        )
    return array


def _from_array(array: np.ndarray, name: str, columns: Sequence[Any]) -> RationalMatrix:
    def refuse(row: int, column: int) -> InputError:
        value = array[row, column]
        if is_symbolic(value):
            return InputError(
                f"{name} has a formula in row {row}, column {columns[column]}, but must be "
                "rational here. Only Neuron and Arrangement take algebraic numbers as their data."
            )
        shown = f"the text {str(value)!r}" if isinstance(value, str) else _short_text(value)
        return InputError(
            f"{name} has {'NaN' if shown == 'nan' else shown.replace('inf', 'infinity')} in row "
            f"{row}, column {columns[column]}. Every entry must be a finite real number."
            + (_TEXT_ADVICE if isinstance(value, str) else "")
        )

    kind = array.dtype.kind
    if kind in "bi" or (kind == "u" and array.max(initial=0) < 2**63):
        return from_integers(np.array(array, np.int64, order="C"))
    if kind == "f" and array.itemsize <= 8:
        if not np.isfinite(array).all():
            raise refuse(*np.argwhere(~np.isfinite(array))[0])
        return from_floats(array)
    exact = np.empty(array.shape, object)
    for (row, column), value in np.ndenumerate(array):
        if column == 0 and row % 64 == 63:
            stop_if_asked()
        if isinstance(value, Decimal) and value and abs(value.adjusted()) > _MOST_EXPONENT:
            raise TooLarge(
                f"{name} has a number near 1e{value.adjusted()} in row {row}, column "
                f"{columns[column]}. Exponents may reach ±{_MOST_EXPONENT:,}. Rescale the column."
            )
        if (fraction := as_fraction(value)) is None:
            raise refuse(row, column)
        exact[row, column] = fraction
    return from_fractions(exact)


def is_symbolic(value: Any) -> bool:
    """Whether an entry is for `exact.algebraic`: a formula, or a number that prints as one."""
    if isinstance(value, str):
        return is_formula(value)
    module = type(value).__module__
    return module.startswith(("sympy.", "labelings.exact.")) and not isinstance(value, Rational)


def _short_text(value: Any) -> str:
    is_container = isinstance(value, list | tuple | set | dict | np.ndarray)
    return f"a whole {type(value).__name__}" if is_container else str(value)


def as_fraction(value: Any) -> Fraction | None:
    if isinstance(value, np.timedelta64):
        return None
    if isinstance(value, np.bool_ | np.integer):
        return Fraction(int(value))
    if isinstance(value, str) and is_fraction(value):
        return Fraction(value.replace("−", "-").replace(" ", ""))
    if isinstance(value, Rational | flint.fmpz | flint.fmpq):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating | Decimal):
        decimal = Decimal(str(value) if value else 0)  # A zero may have any exponent.
        return Fraction(decimal) if decimal.is_finite() else None
    return None
