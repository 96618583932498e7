"""Integers as kernels compute with them: exactly, in float64.

A ring is named by its modulus. Modulus 0 means the integers themselves, and any other is a prime
between 2⁴⁹ and 2⁵⁰. A residue may have either sign, and is always smaller than its prime in size,
so it is 0 just when the prime divides the integer.
`exact.rings` chooses the rings for a matrix. Below, u is 2⁻⁵³, the unit of rounding.
"""

from typing import Any

from labelings.compiled import inlined
from labelings.compiled.lanes import fma, nearest_integer


@inlined
def reduced(x: Any, modulus: float, reciprocal: float) -> Any:
    """A residue of a whole float `x` up to p² in size, for the modulus p.

    The quotient is off by at most 1/2 + 2u |x| / p, so the remainder is a whole number of at most
    p / 2 + 2u |x|, which a float holds exactly.
    """
    return fma(nearest_integer(x * reciprocal), -modulus, x)


@inlined
def times(a: Any, b: Any, modulus: float, reciprocal: float) -> Any:
    """A residue of `a * b`. If `a` and `b` are smaller than the modulus p in size, so is it.

    `a * b` is exactly `high + low`. As up ≤ 1/8, `|low|` is at most p / 8, and `high` is reduced to
    at most 3p / 4.
    """
    high = a * b
    low = fma(a, b, high * -1.0)
    return reduced(high, modulus, reciprocal) + low


@inlined
def cross(a: Any, x: Any, b: Any, y: Any, modulus: float, reciprocal: float) -> Any:
    """`a x - b y`: as a residue, or for modulus 0 as an integer, times `reciprocal`.

    In the second case the result must be an integer below 2⁴⁹, as it is in Bareiss's elimination.
    Kahan's form of the difference errs by 2 units of rounding and the scaling by 2 more, which is
    1/4 at most, so the nearest integer is right. A larger result keeps its relative error of 4u,
    so it is still 0 only if it should be.
    """
    if modulus == 0.0:
        minus = b * y * -1.0
        return nearest_integer((fma(a, x, minus) - fma(b, y, minus)) * reciprocal)
    difference = times(a, x, modulus, reciprocal) - times(b, y, modulus, reciprocal)
    return reduced(difference, modulus, reciprocal)


@inlined
def reciprocal_for(modulus: float, divisor: float) -> float:
    """The last argument of `cross`. Residues need no division to stay small."""
    return 1.0 / (divisor if modulus == 0.0 else modulus)


@inlined
def residue_of(mantissa: int, power: float, prime: float) -> float:
    """A residue of any int64 times `power`, which is itself a residue."""
    high, low = float(mantissa >> 32) * 2.0**32, float(mantissa & 0xFFFFFFFF)
    return times(reduced(high, prime, 1.0 / prime) + low, power, prime, 1.0 / prime)
