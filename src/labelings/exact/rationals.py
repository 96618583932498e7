"""A matrix of rational numbers, held exactly. `exact.conversion` makes one from the user's data."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import flint
import numpy as np

from labelings.checks import nearest_float
from labelings.exact.decimals import shortest_decimals
from labelings.parallel import interruptibly, row_blocks
from labelings.work import OPERATION

LARGE_CELLS = 2**23  # past this, what can be derived from the floats is not held
_MOST_TENS = 308 + 324  # between the last digits of two floats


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
        exact_type: The class that does linear algebra on `exact_rows`.
    """

    is_rational: ClassVar[bool] = True
    exact_type: ClassVar[Any] = flint.fmpz_mat

    def __init__(
        self,
        mantissa: np.ndarray,
        tens: np.ndarray,
        units: tuple[Fraction, ...],
        floats: np.ndarray,
        binary: np.ndarray | None = None,
    ) -> None:
        self._digits = mantissa, tens
        self.units, self.floats, self.binary = units, floats, binary

    @staticmethod
    def side_by_side(parts: Sequence["RationalMatrix"]) -> "RationalMatrix":
        widened = [p.floats if p.binary is None else p.binary for p in parts]
        mantissas, tens = zip(*(p.digits() for p in parts), strict=True)
        return RationalMatrix(
            np.hstack(mantissas),
            np.hstack(tens),
            tuple(unit for p in parts for unit in p.units),
            np.hstack([p.floats for p in parts]),
            np.hstack(widened) if any(p.binary is not None for p in parts) else None,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.floats.shape[0], self.floats.shape[1]

    def digits(self, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """`mantissa[rows]` and `tens[rows]`, at a cost that depends on those rows alone."""
        return self._digits[0][rows], self._digits[1][rows]

    @property
    def mantissa(self) -> np.ndarray:
        return self.digits()[0]

    @property
    def tens(self) -> np.ndarray:
        return self.digits()[1]

    @property
    def most_tens(self) -> int:
        """An upper bound on `tens`."""
        return int(self.tens.max(initial=0))

    def signs(self, rows: Any) -> np.ndarray:
        return np.sign(self._digits[0][rows])

    def with_ones(self) -> "RationalMatrix":
        """The same with a last column of ones."""
        ones = np.ones((self.shape[0], 1), np.int64)
        return self.side_by_side([self, from_integers(ones)])

    def take(self, rows: Any) -> "RationalMatrix":
        return self._changed(lambda array: array[rows], self.units)

    def columns(self, which: slice) -> "RationalMatrix":
        return self._changed(lambda array: np.ascontiguousarray(array[:, which]), self.units[which])

    def negated(self) -> "RationalMatrix":
        mantissa, tens = self.digits()
        if mantissa.min(initial=0) == -(2**63):  # the one int64 with no negative
            mantissa = mantissa.astype(object)
        binary = None if self.binary is None else -self.binary
        return RationalMatrix(-mantissa, tens, self.units, -self.floats, binary)

    def below_last_axis(self) -> "RationalMatrix":
        """The same after a first row that is a positive multiple of `(0, ..., 0, 1)`.

        Its floats are that unit vector, whatever the multiple.
        """
        axis = np.eye(1, self.shape[1], self.shape[1] - 1, dtype=np.int16)
        matrix = self._changed(
            lambda array: np.vstack([axis.astype(array.dtype), array]), self.units
        )
        matrix.tens[0] = 0
        return matrix

    def _changed(self, change: Callable[..., Any], units: tuple[Fraction, ...]) -> "RationalMatrix":
        mantissa, tens, floats = map(change, (self.mantissa, self.tens, self.floats))
        binary = None if self.binary is None else change(self.binary)
        return RationalMatrix(mantissa, tens, units, floats, binary)

    def integers(self, rows: Any = slice(None)) -> np.ndarray:
        """Rows without `units`, as Python integers."""
        mantissa, tens = self.digits(rows)
        return mantissa.astype(object) * 10 ** tens.astype(object)

    def exact_rows(self, rows: Any = slice(None)) -> np.ndarray:
        """Rows without `units`, as entries for `exact_type`."""
        return self.integers(rows)

    def row_text(self, row: Any) -> str:
        """Text that fixes the row without `units`, for a digest."""
        return ",".join(map(hex, self.integers(row)))

    def plain(self) -> np.ndarray:
        """The entries in the simplest new array that stands for them: int64, float64 or objects."""
        if set(self.units) <= {1} and np.abs(self.floats).max(initial=0) < 2**53:
            return self.floats.astype(np.int64)
        if self.floats_are_faithful and all(
            np.array_equal(from_floats(self.floats[block]).fractions(), self.fractions(block))
            for block in row_blocks(self.shape[0], 20 * self.shape[1])
        ):
            return self.floats.copy()
        return self.fractions()

    def fractions(self, rows: Any = slice(None)) -> np.ndarray:
        return self.integers(rows) * np.array(self.units, dtype=object)

    def column_bits(self) -> np.ndarray:
        """For each column, log₂ of a number that is 1 or more and bounds the column's integers."""
        sizes = np.full(self.shape[1], np.finfo(float).tiny)  # above all that underflowed
        for block in row_blocks(*self.shape):
            sizes = np.maximum(sizes, np.abs(self.floats[block]).max(axis=0))
        bits = np.log2(sizes) - [
            math.log2(u.numerator) - math.log2(u.denominator) for u in self.units
        ]
        for j in np.flatnonzero(sizes == np.inf):
            bits[j] = math.log2(np.abs(self.columns(slice(j, j + 1)).integers()).max())
        return np.maximum(bits, 0) * (1 + 1e-9) + 1e-9  # for the rounding of floats and logarithms

    @cached_property
    def nonzero_rows(self) -> np.ndarray:
        nonzero = np.empty(self.shape[0], bool)
        for block in row_blocks(*self.shape):
            nonzero[block] = self.signs(block).any(axis=1)
        return nonzero

    @cached_property
    def floats_are_faithful(self) -> bool:
        """Whether no entry is too large or too small for `floats` to keep its relative error."""
        for block in row_blocks(*self.shape):
            sizes = np.abs(self.floats[block])
            in_range = (sizes >= np.finfo(float).tiny) & (sizes < np.inf)
            if np.count_nonzero(in_range) != np.count_nonzero(self.signs(block)):
                return False
        return True

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Arrays that need no pickling. Integers of any size are written in hexadecimal."""
        mantissa, tens = self.digits()
        return {
            "mantissa": np.vectorize(hex, "U")(mantissa) if mantissa.dtype == object else mantissa,
            "tens": tens,
            "units": np.array([[hex(u.numerator), hex(u.denominator)] for u in self.units], "U"),
            "floats": self.floats,
            **({} if self.binary is None else {"binary": self.binary}),
        }

    @staticmethod
    def from_arrays(arrays: Any) -> "RationalMatrix":
        mantissa = arrays["mantissa"]
        if mantissa.dtype.kind == "U":
            mantissa = np.vectorize(lambda text: int(text, 16), "O")(mantissa)
        units = tuple(Fraction(int(top, 16), int(bottom, 16)) for top, bottom in arrays["units"])
        tens, floats, binary = arrays["tens"], arrays["floats"], arrays.get("binary")
        shapes = {array.shape for array in (mantissa, tens, floats, binary) if array is not None}
        in_range = tens.min(initial=0) >= 0 and tens.max(initial=0) <= _MOST_TENS
        if shapes != {(len(mantissa), len(units))} or not in_range or min(units, default=1) <= 0:
            raise ValueError("the arrays do not describe one matrix")
        return RationalMatrix(mantissa, tens, units, floats, binary)


class FloatMatrix(RationalMatrix):
    """A large matrix of float64, which holds only the floats and derives digits when asked.

    Attributes:
        least: For each column, the power of ten that is its unit.
    """

    def __init__(
        self, floats: np.ndarray, least: np.ndarray, widened: np.ndarray | None = None
    ) -> None:
        self.floats, self.binary, self.least, self._widened = floats, None, least, widened
        self.units = _units(least)

    @staticmethod
    def copy_of(parts: Sequence[np.ndarray]) -> "FloatMatrix":
        """The parts side by side. A spare column of ones lets `with_ones` share the memory."""
        widened = np.empty((len(parts[0]), sum(part.shape[1] for part in parts) + 1))
        least = np.zeros(widened.shape[1], np.int16)
        for block in row_blocks(*widened.shape):
            widened[block, :-1], widened[block, -1] = np.hstack([p[block] for p in parts]), 1
            least = np.minimum(least, shortest_decimals(widened[block])[1].min(axis=0))
        return FloatMatrix(widened[:, :-1], least[:-1], widened)

    def digits(self, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        floats = self.floats[rows]
        mantissa, exponent = interruptibly(30 * floats.size * OPERATION, shortest_decimals, floats)
        return mantissa, exponent - self.least

    @property
    def most_tens(self) -> int:
        return _MOST_TENS

    def signs(self, rows: Any) -> np.ndarray:
        return np.sign(self.floats[rows])

    @cached_property
    def contiguous(self) -> np.ndarray:
        """`floats` in C order, for kernels. There may be a further column."""
        return np.ascontiguousarray(self.floats) if self._widened is None else self._widened

    def with_ones(self) -> RationalMatrix:
        widened = self._widened
        if widened is None:
            widened = np.column_stack([self.floats, np.ones(self.shape[0])])
        return FloatMatrix(widened, np.append(self.least, np.int16(0)))

    def take(self, rows: Any) -> RationalMatrix:
        floats = self.floats[rows]
        if floats.size > LARGE_CELLS:
            return FloatMatrix(floats, self.least)
        return RationalMatrix(*self.digits(rows), self.units, np.ascontiguousarray(floats))

    def columns(self, which: slice) -> RationalMatrix:
        return FloatMatrix(self.floats[:, which], self.least[which]).take(slice(None))


def from_integers(array: np.ndarray) -> RationalMatrix:
    units = (Fraction(1),) * array.shape[1]
    return RationalMatrix(array, np.zeros(array.shape, np.int16), units, array.astype(float))


def _units(least: np.ndarray) -> tuple[Fraction, ...]:
    return tuple(Fraction(1, 10**-k) for k in least.tolist())


def from_floats(array: np.ndarray) -> RationalMatrix:
    mantissa, exponent = interruptibly(30 * array.size * OPERATION, shortest_decimals, array)
    least = exponent.min(axis=0, initial=0)
    units = _units(least)
    wide = np.array(array, np.float64, order="C")
    if array.itemsize == 8:
        return RationalMatrix(mantissa, exponent - least, units, wide)
    powers = np.array([float(10**k) for k in range(64)])[np.abs(exponent)]
    floats = np.where(exponent < 0, mantissa / powers, mantissa * powers)
    binary = None if np.array_equal(floats, wide) else wide
    return RationalMatrix(mantissa, exponent - least, units, floats, binary)


def from_fractions(array: np.ndarray) -> RationalMatrix:
    common = [math.lcm(*(x.denominator for x in column)) for column in array.T]
    mantissa = np.vectorize(int, "O")(array * np.array(common, dtype=object))
    if np.abs(mantissa).max(initial=0) < 2**63:
        mantissa = mantissa.astype(np.int64)
    units = tuple(Fraction(1, k) for k in common)
    floats = np.vectorize(nearest_float, "d")(array)
    return RationalMatrix(mantissa, np.zeros(array.shape, np.int16), units, floats)
