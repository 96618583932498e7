"""Integer matrices as kernels compute with them: exactly, in float64.

If Hadamard's bound keeps every minor below 2⁴⁹, one layer holds the integers themselves and its
modulus is 0. Otherwise each layer holds their residues modulo a prime between 2⁴⁹ and 2⁵⁰. The
primes come from the operating system's randomness, so no input can aim at them. A value that is
non-zero in some layer is non-zero; the chance that a non-zero one vanishes in all is below 1e-15.
"""

import math
import secrets
from functools import cache
from typing import Any

import flint
import numpy as np

from labelings.compiled import kernel, step
from labelings.compiled.lanes import WIDTH, aligned_zeros, fma, nearest_integer, padded
from labelings.exact.rationals import RationalMatrix

_BITS = 49
_PRIMES_IN_RANGE = 1.6e13
_CHANCE_OF_FALSE_ZERO = 1e-15


@step
def reduced(x: Any, modulus: float, reciprocal: float) -> Any:
    """The residue of an integer below 2⁵³, at most about half the modulus in size."""
    return fma(nearest_integer(x * reciprocal), -modulus, x)


@step
def times(a: Any, b: Any, modulus: float, reciprocal: float) -> Any:
    """A residue of `a * b`. If `a` and `b` are smaller than the modulus p in size, so is it.

    `a * b` is exactly `high + low` with `|low| <= p / 8`, and the quotient is off by at most 3/4.
    """
    high = a * b
    low = fma(a, b, high * -1.0)
    return reduced(high, modulus, reciprocal) + low


@step
def cross(a: Any, x: Any, b: Any, y: Any, modulus: float, reciprocal: float) -> Any:
    """`a x - b y`: as a residue, or for modulus 0 as an integer, times `reciprocal`.

    In the second case the result must be an integer below 2⁴⁹, as it is in Bareiss's elimination.
    Kahan's form of the difference errs by 2 units of rounding and the scaling by 2 more, which is
    1/4 at most, so the nearest integer is right.
    """
    if modulus == 0.0:
        minus = b * y * -1.0
        return nearest_integer((fma(a, x, minus) - fma(b, y, minus)) * reciprocal)
    difference = times(a, x, modulus, reciprocal) - times(b, y, modulus, reciprocal)
    return reduced(difference, modulus, reciprocal)


@step
def reciprocal_for(modulus: float, divisor: float) -> float:
    """The last argument of `cross`. Residues need no division to stay small."""
    return 1.0 / (divisor if modulus == 0.0 else modulus)


def layered_columns(matrix: RationalMatrix) -> tuple[np.ndarray, np.ndarray]:
    """The integers of `matrix`, indexed by layer, column and padded row, and the moduli."""
    n, d = matrix.shape
    largest = max(int(matrix.mantissa.max(initial=0)), -int(matrix.mantissa.min(initial=0)))
    most_tens = int(matrix.tens.max(initial=0))
    small = _small_integers(matrix) if largest < 2**53 and most_tens < 23 else None
    if small is not None:
        columns = empty_columns(1, d, n)
        columns[0, :, :n] = small.T
        return columns, np.zeros(1)
    bits = max(largest.bit_length(), 1) + most_tens * math.log2(10)
    primes = [random_prime(i) for i in range(_primes_needed(min(n, d), bits))]
    columns = empty_columns(len(primes), d, n)
    for layer, prime in zip(columns, primes, strict=True):
        mantissa = matrix.mantissa
        if mantissa.dtype == object:
            mantissa = (mantissa % prime).astype(np.int64)
        powers = np.array([pow(10, k, prime) for k in range(most_tens + 1)], float)
        _fill_residues(mantissa, matrix.tens, powers, prime, layer)
    return columns, np.array(primes, float)


def empty_columns(layers: int, d: int, n: int) -> np.ndarray:
    return aligned_zeros((layers, d, padded(max(n, 1), WIDTH)))


@cache
def random_prime(index: int) -> int:
    """This process's prime number `index`, uniform among those of 50 bits."""
    while not flint.fmpz(candidate := 2**_BITS + secrets.randbits(_BITS) | 1).is_prime():
        pass
    return candidate


def _primes_needed(rank: int, entry_bits: float) -> int:
    # A test goes wrong only if each prime divides the tested minor or one of at most 2·rank pivots
    # before it, and a minor of b bits has at most b / 49 prime factors of this size.
    minor_bits = rank * (entry_bits + math.log2(rank) / 2)
    chance = (2 * rank + 1) * max(minor_bits / _BITS, 1) / _PRIMES_IN_RANGE
    return math.ceil(math.log(_CHANCE_OF_FALSE_ZERO) / math.log(chance))


def _small_integers(matrix: RationalMatrix) -> np.ndarray | None:
    """The integers, each column over its common factor, if their minors are small enough."""
    values = matrix.mantissa.astype(float)
    if matrix.tens.any():
        values *= np.array([float(10**k) for k in range(23)])[matrix.tens]
    sizes = np.abs(values).max(axis=0, initial=1.0)
    if sizes.max(initial=0) >= 2**53:
        return None
    common = np.maximum(np.gcd.reduce(values.astype(np.int64), axis=0), 1)
    values /= common
    minors, sums = np.minimum(
        _hadamard_bits(values, np.ones_like(sizes)), _hadamard_bits(values, sizes / common)
    )
    return values if minors < _BITS - 0.01 and sums < 53 - 0.01 else None


def _hadamard_bits(values: np.ndarray, scales: np.ndarray) -> tuple[float, float]:
    """log₂ of bounds on the minors, and on the partial sums of a row times a vector of cofactors.

    The first is Hadamard's, taken with the columns divided by `scales >= 1`. The second follows by
    Cauchy and Schwarz. The row may be one of those in the cofactors, so the longest counts twice.
    """
    k = min(values.shape)
    scaled = values / scales
    squares = np.maximum(np.einsum("ij,ij->i", scaled, scaled), 1.0)
    longest = np.log2(np.sort(squares)[len(squares) - k :]) / 2
    minors = longest.sum() + np.log2(np.sort(scales)[len(scales) - k :]).sum()
    return minors, minors + longest[-1] - longest[0]


@kernel
def _fill_residues(
    mantissa: np.ndarray, tens: np.ndarray, powers: np.ndarray, prime: int, out: np.ndarray
) -> None:
    modulus = float(prime)
    for i in range(mantissa.shape[0]):
        for j in range(mantissa.shape[1]):
            residue = float(mantissa[i, j] % prime)
            out[j, i] = times(residue, powers[tens[i, j]], modulus, 1.0 / modulus)
