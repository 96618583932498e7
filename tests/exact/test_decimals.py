from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from labelings.exact.decimals import shortest_decimals


def assert_as_printed(values):
    values = values[np.isfinite(values)]
    for value, mantissa, exponent in zip(values, *shortest_decimals(values), strict=True):
        assert int(mantissa) * Fraction(10) ** int(exponent) == Decimal(str(value)), value


def test_every_float16():
    assert_as_printed(np.arange(2**16, dtype=np.uint16).view(np.float16))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_bit_patterns_and_ordinary_numbers(dtype):
    rng = np.random.default_rng(0)
    assert_as_printed(np.frombuffer(rng.bytes(80_000), dtype))
    assert_as_printed(rng.normal(size=5000).astype(dtype))
    assert_as_printed((rng.normal(size=5000) * 100).round(3).astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_powers_and_their_neighbours(dtype):
    layout = np.finfo(dtype)
    twos = np.ldexp(dtype(1), np.arange(layout.minexp - layout.nmant, layout.maxexp))
    reach = int(np.log10(layout.max))
    tens = np.array([f"1e{k}" for k in range(-reach, reach + 1)], dtype)
    for values in (twos, tens, layout.smallest_subnormal * np.arange(200, dtype=dtype)):
        for near in (values, np.nextafter(values, dtype(0)), np.nextafter(values, dtype(np.inf))):
            assert_as_printed(near)
