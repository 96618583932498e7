"""The shortest decimal that prints each float, in compiled code.

The method is Giulietti's Schubfach. The reals that round to `c · 2^q` form an interval; scaled by
the right power of ten, it holds at most one multiple of 10 and at least one integer.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import uint64

from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import high_product

_MOST_TENS = 325


def shortest_decimals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`mantissa` and `exponent` with `mantissa * 10**exponent` the decimal of each finite float."""
    layout = np.finfo(values.dtype)
    flat = np.require(values, np.float64, ["C", "W"]).ravel()
    mantissa, exponent = np.empty(flat.size, np.int64), np.empty(flat.size, np.int16)
    least_power = layout.minexp - layout.nmant
    _convert(flat, layout.nmant + 1, least_power, powers_of_ten(), mantissa, exponent)
    return mantissa.reshape(values.shape), exponent.reshape(values.shape)


@cache
def powers_of_ten() -> np.ndarray:
    """The leading 128 bits of each power of ten, rounded up, as two words."""
    table = []
    for k in range(-_MOST_TENS, _MOST_TENS + 1):
        top, bottom = (10**k, 1) if k >= 0 else (1, 10**-k)
        shift = 127 - math.floor(k * math.log2(10))
        top, bottom = (top << shift, bottom) if shift >= 0 else (top, bottom << -shift)
        table.append(divmod(-(-top // bottom), 2**64))
    return np.array(table, dtype=np.uint64)


@kernel
def _convert(
    values: np.ndarray,
    precision: int,
    least_power: int,
    powers: np.ndarray,
    mantissa: np.ndarray,
    exponent: np.ndarray,
) -> None:
    for i in range(len(values)):
        mantissa[i], exponent[i] = shortest_decimal(values[i], precision, least_power, powers)


@inlined
def shortest_decimal(
    value: float, precision: int, least_power: int, powers: np.ndarray
) -> tuple[Any, int]:
    """Digits and power of ten, for a type of `precision` bits whose least is `2**least_power`."""
    size = abs(value)
    digits: Any
    if size < 2.0**precision and size == np.floor(size):
        digits, tens = np.int64(size), 0
    else:
        q = max(math.frexp(size)[1] - precision, least_power)
        c = np.int64(math.ldexp(size, -q))
        lopsided = c == 1 << (precision - 1) and q > least_power
        digits, tens = _shortest(c, q, lopsided, powers)
        while digits % 10 == 0:
            digits, tens = digits // 10, tens + 1
    return digits if value > 0 else -digits, tens


@inlined
def _shortest(c: int, q: int, lopsided: bool, powers: np.ndarray) -> tuple[int, int]:
    """Digits and power of ten for `c · 2^q`; at a power of two the float below is twice as near."""
    tens = math.floor(q * math.log10(2.0) + (math.log10(0.75) if lopsided else 0.0))
    shift = q + math.floor(-tens * math.log2(10.0)) + 1
    row = _MOST_TENS - tens
    # In quarters. A tie rounds to an even c, so the interval's ends belong to it only then.
    low = _scaled(powers, row, (4 * c - 2 + lopsided) << shift) + (c & 1)
    high = _scaled(powers, row, (4 * c + 2) << shift) - (c & 1)
    value = _scaled(powers, row, 4 * c << shift)
    below = value >> 2
    round_ten = below // 10 * 10
    if below >= 10 and low <= 4 * round_ten:
        return round_ten, tens
    if below >= 10 and 4 * (round_ten + 10) <= high:
        return round_ten + 10, tens
    nearer_above = (value & 3) + (below & 1) > 2
    if 4 * below < low or (nearer_above and 4 * (below + 1) <= high):
        return below + 1, tens
    return below, tens


@inlined
def _scaled(powers: np.ndarray, row: int, x: int) -> np.int64:
    """`x` times the power, over 2^128, made odd if inexact so that comparisons stay right."""
    factor = uint64(x)
    carried = high_product(powers[row, 1], factor)
    fraction = powers[row, 0] * factor + carried
    whole = high_product(powers[row, 0], factor) + uint64(fraction < carried)
    return np.int64(whole | uint64(fraction > uint64(1)))
