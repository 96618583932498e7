"""The user's numbers, checked and held exactly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any

import numpy as np

from labelings.errors import InputError, TooLarge
from labelings.exact.decimals import shortest_decimals

MAX_CELLS = 100_000_000
_TEXT_ADVICE = " labelings.read turns categories into numbers with one_hot=True."

_SHAPE_ADVICE = {
    0: " For a file, or the Table read from it, pass labelings.read(path).X.",
    1: " For one column, pass np.reshape({0}, (-1, 1)), and for one row, [{0}].",
}


@dataclass(frozen=True, eq=False)
class RationalMatrix:
    """Entry `i, j` is `mantissa[i, j] * 10**tens[i, j] * units[j]`.

    Leaving out `units` scales each column by a positive number, which gives integers with the same
    labelings. Those integers are only ever built for the rows that need them.

    Attributes:
        mantissa: int64, or Python integers where that is too narrow.
        tens: int16, never negative.
        units: One positive fraction for each column.
        floats: Each entry as a float64, within three roundings unless it is out of range.
        binary: The entries as NumPy would compute with them, where that differs from `floats`:
            a float32 stands for its shortest decimal, but is widened bit for bit.
    """

    mantissa: np.ndarray
    tens: np.ndarray
    units: tuple[Fraction, ...]
    floats: np.ndarray
    binary: np.ndarray | None = None

    @classmethod
    def of(cls, data: Any, name: str = "X") -> "RationalMatrix":
        """Read an array, a data frame, or nested lists of int, float, Fraction or Decimal."""
        if isinstance(data, cls):
            return data
        if math.prod(getattr(data, "shape", ())) > MAX_CELLS:
            raise TooLarge(f"{name} has shape {data.shape}, over the limit of {MAX_CELLS:,} cells.")
        if hasattr(data, "columns") and hasattr(data, "dtypes") and data.shape[1]:
            # Column by column, since each has its own type and precision.
            series = [s for _, s in data.items()] if hasattr(data, "items") else list(data)
            parts = [_from_array(_column_of(s), name, [repr(s.name)]) for s in series]
            return cls.side_by_side(parts)
        array = _as_array(data, name)
        return _from_array(array, name, range(array.shape[1]))

    @classmethod
    def side_by_side(cls, parts: Sequence["RationalMatrix"]) -> "RationalMatrix":
        widened = [p.floats if p.binary is None else p.binary for p in parts]
        return cls(
            np.hstack([p.mantissa for p in parts]),
            np.hstack([p.tens for p in parts]),
            tuple(unit for p in parts for unit in p.units),
            np.hstack([p.floats for p in parts]),
            np.hstack(widened) if any(p.binary is not None for p in parts) else None,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.mantissa.shape[0], self.mantissa.shape[1]

    def with_ones(self) -> "RationalMatrix":
        """The same with a last column of ones."""
        ones = np.ones((self.shape[0], 1), np.int64)
        return self.side_by_side([self, _from_integers(ones)])

    def take(self, rows: Any) -> "RationalMatrix":
        return self._changed(lambda array: array[rows], self.units)

    def columns(self, which: slice) -> "RationalMatrix":
        return self._changed(lambda array: np.ascontiguousarray(array[:, which]), self.units[which])

    def negated(self) -> "RationalMatrix":
        mantissa = self.mantissa
        if mantissa.min(initial=0) == -(2**63):  # the one int64 with no negative
            mantissa = mantissa.astype(object)
        binary = None if self.binary is None else -self.binary
        return RationalMatrix(-mantissa, self.tens, self.units, -self.floats, binary)

    def _changed(self, change: Callable[..., Any], units: tuple[Fraction, ...]) -> "RationalMatrix":
        mantissa, tens, floats = map(change, (self.mantissa, self.tens, self.floats))
        binary = None if self.binary is None else change(self.binary)
        return RationalMatrix(mantissa, tens, units, floats, binary)

    def integers(self, rows: Any = slice(None)) -> np.ndarray:
        """Rows without `units`, as Python integers."""
        return self.mantissa[rows].astype(object) * 10 ** self.tens[rows].astype(object)

    def fractions(self, rows: Any = slice(None)) -> np.ndarray:
        return self.integers(rows) * np.array(self.units, dtype=object)

    @cached_property
    def nonzero_rows(self) -> np.ndarray:
        return np.asarray(self.mantissa.any(axis=1), dtype=bool)

    @cached_property
    def floats_are_faithful(self) -> bool:
        """Whether no entry is too large or too small for `floats` to keep its relative error."""
        sizes = np.abs(self.floats)
        in_range = (sizes >= np.finfo(float).tiny) & (sizes < np.inf)
        return np.count_nonzero(in_range) == np.count_nonzero(self.mantissa)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Arrays that need no pickling. Integers of any size are written in hexadecimal."""
        wide = self.mantissa.dtype == object
        return {
            "mantissa": np.vectorize(hex, "U")(self.mantissa) if wide else self.mantissa,
            "tens": self.tens,
            "units": np.array([[hex(u.numerator), hex(u.denominator)] for u in self.units], "U"),
            "floats": self.floats,
            **({} if self.binary is None else {"binary": self.binary}),
        }

    @classmethod
    def from_arrays(cls, arrays: Any) -> "RationalMatrix":
        mantissa = arrays["mantissa"]
        if mantissa.dtype.kind == "U":
            mantissa = np.vectorize(lambda text: int(text, 16), "O")(mantissa)
        units = tuple(Fraction(int(top, 16), int(bottom, 16)) for top, bottom in arrays["units"])
        tens, floats, binary = arrays["tens"], arrays["floats"], arrays.get("binary")
        shapes = {array.shape for array in (mantissa, tens, floats, binary) if array is not None}
        if shapes != {(len(mantissa), len(units))} or tens.min(initial=0) < 0:
            raise ValueError("the arrays do not describe one matrix")
        return cls(mantissa, tens, units, floats, binary)


def nearest_float(x: Fraction | int) -> float:
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def _column_of(series: Any) -> np.ndarray:
    return np.asarray(series.to_numpy())[:, None]


def _as_array(data: Any, name: str) -> np.ndarray:
    if hasattr(data, "toarray"):
        data = data.toarray()
    if np.ma.is_masked(data):
        data = data.astype(float).filled(np.nan)
    if isinstance(data, list | tuple):
        lengths = [len(row) if hasattr(row, "__len__") else None for row in data]
        for i, length in enumerate(lengths):
            if length != lengths[0]:
                raise InputError(
                    f"{name} is ragged: row {i} has {length or 'no list of'} values, "
                    f"but row 0 has {lengths[0] or 'no list of them'}."
                )
    array = np.asarray(data)
    # NumPy turns a list into text if one entry is, and rounds large integers that meet floats.
    coerced = array.dtype.kind in "US" or (array.dtype.kind == "f" and (abs(array) >= 2**53).any())
    if coerced and isinstance(data, list | tuple):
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
        shown = f"the text {str(value)!r}" if isinstance(value, str) else str(value)
        return InputError(
            f"{name} has {'NaN' if shown == 'nan' else shown.replace('inf', 'infinity')} in row "
            f"{row}, column {columns[column]}. Every entry must be a finite real number."
            + (_TEXT_ADVICE if isinstance(value, str) else "")
        )

    kind = array.dtype.kind
    if kind in "bi" or (kind == "u" and array.max(initial=0) < 2**63):
        return _from_integers(np.array(array, np.int64, order="C"))
    if kind == "f" and array.itemsize <= 8:
        if not np.isfinite(array).all():
            raise refuse(*np.argwhere(~np.isfinite(array))[0])
        return _from_floats(array)
    exact = np.empty(array.shape, object)
    for (row, column), value in np.ndenumerate(array):
        if (fraction := _as_fraction(value)) is None:
            raise refuse(row, column)
        exact[row, column] = fraction
    return _from_fractions(exact)


def _as_fraction(value: Any) -> Fraction | None:
    if isinstance(value, np.timedelta64):
        return None
    if isinstance(value, np.bool_ | np.integer):
        return Fraction(int(value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating | Decimal):
        decimal = Decimal(str(value))
        return Fraction(decimal) if decimal.is_finite() else None
    return None


def _from_integers(array: np.ndarray) -> RationalMatrix:
    units = (Fraction(1),) * array.shape[1]
    return RationalMatrix(array, np.zeros(array.shape, np.int16), units, array.astype(float))


def _from_floats(array: np.ndarray) -> RationalMatrix:
    mantissa, exponent = shortest_decimals(array)
    least = exponent.min(axis=0, initial=0)
    units = tuple(Fraction(10) ** int(k) for k in least)
    wide = np.array(array, np.float64, order="C")
    if array.itemsize == 8:
        return RationalMatrix(mantissa, exponent - least, units, wide)
    powers = np.array([float(10**k) for k in range(64)])[np.abs(exponent)]
    floats = np.where(exponent < 0, mantissa / powers, mantissa * powers)
    binary = None if np.array_equal(floats, wide) else wide
    return RationalMatrix(mantissa, exponent - least, units, floats, binary)


def _from_fractions(array: np.ndarray) -> RationalMatrix:
    common = [math.lcm(*(x.denominator for x in column)) for column in array.T]
    mantissa = np.vectorize(int, "O")(array * np.array(common, dtype=object))
    if np.abs(mantissa).max(initial=0) < 2**63:
        mantissa = mantissa.astype(np.int64)
    units = tuple(Fraction(1, k) for k in common)
    floats = np.vectorize(nearest_float, "d")(array)
    return RationalMatrix(mantissa, np.zeros(array.shape, np.int16), units, floats)
