"""The operations in `lanes`, in plain Python. They give the same bits as the compiled forms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


class Lanes(np.ndarray):
    """A value, like a number: `+=` makes a new one, and a scalar operand takes the lanes' type."""

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **_: Any) -> Any:
        return ufunc(*_in_common_type(*operands)).view(Lanes)


def _in_common_type(*operands: Any) -> list[np.ndarray]:
    dtype = next((x.dtype for x in operands if isinstance(x, Lanes)), np.float64)
    return [np.asarray(x, dtype) for x in operands]


def loader(count: int) -> Callable[..., Any]:
    """`load(array, index)`: `count` neighbours along the last axis of a C array."""
    return lambda array, index: _neighbours(array, index, count).copy().view(Lanes)


def store(array: np.ndarray, index: tuple[int, ...], lanes: Lanes) -> None:
    _neighbours(array, index, len(lanes))[:] = lanes


def _neighbours(array: np.ndarray, index: tuple[int, ...], count: int) -> np.ndarray:
    """The compiled forms check nothing. Here it is an error to pass the end of the axis."""
    return array[index[:-1]][int(index[-1]) : int(index[-1]) + count].reshape(count)


def filler(dtype: Any, count: int) -> Callable[..., Any]:
    """`fill(x)`: `count` copies of `x`."""
    return lambda x: np.full(count, x, dtype).view(Lanes)


magnitude, nearest_integer, root, with_sign_of = np.fabs, np.rint, np.sqrt, np.copysign


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` with one rounding."""
    operands = np.broadcast(*_in_common_type(a, b, c))
    dtype = _in_common_type(a, b, c)[0].dtype
    values = np.array([_fused(float(x), float(y), float(z), dtype) for x, y, z in operands], dtype)
    return values.view(Lanes) if operands.ndim else values[0]


def _fused(a: float, b: float, c: float, dtype: np.dtype) -> float:
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    (p, q), (r, s), (t, v) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
    top, bottom = p * r * v + t * q * s, q * s * v
    if dtype == np.float32 and (spare := top.bit_length() - 52) > 0:
        # Cut to an odd number that float64 holds, so that only the narrowing rounds.
        top = (top >> spare | bool(top % (1 << spare))) << spare
    try:
        return top / bottom
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def nonzero_or(x: Lanes, other: Any) -> Any:
    """`x` in the lanes where it is not zero, and `other` in the rest."""
    own, other = _in_common_type(x, other)
    return np.where(own == 0, other, own).view(Lanes)


def where_above(a: Any, b: Any, value: Any) -> Any:
    """`value` in the lanes where `a > b`, and zero in the rest."""
    a, b, value = _in_common_type(a, b, value)
    return np.where(a > b, value, 0).view(Lanes)


def above(a: Any, b: Any) -> np.int64:
    """An integer whose bit `i` says that `a > b` in lane `i`."""
    return _as_bits(np.greater(*_in_common_type(a, b)))


def equal(a: Any, b: Any) -> np.int64:
    """An integer whose bit `i` says that `a == b` in lane `i`."""
    return _as_bits(np.equal(*_in_common_type(a, b)))


def _as_bits(truths: np.ndarray) -> np.int64:
    return np.int64(sum(1 << lane for lane, true in enumerate(truths.tolist()) if true))


def total(x: Lanes) -> Any:
    """The sum of the lanes, in pairs."""
    values = np.asarray(x)
    while (half := len(values) // 2) > 0:
        values = values[:half] + values[half:]
    return values[0]


def bit_count(word: Any) -> Any:
    """The number of ones in a word, in the word's own type."""
    return type(word)((int(word) % 256 ** np.asarray(word).itemsize).bit_count())


def high_product(a: Any, b: Any) -> np.uint64:
    """The upper 64 bits of the product of two unsigned words."""
    return np.uint64(int(a) * int(b) >> 64)
