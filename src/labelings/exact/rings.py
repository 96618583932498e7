"""The arithmetic in which kernels hold a matrix: its integers if they are small, or else residues.

Kernels hold one copy of the matrix in each *ring*: the integers, or those modulo a prime.

*Integers.* Kernels form two kinds of number from the rows, and both must be exact:

- Minors, of the rows together with unit vectors. They are the entries of a projection, of a dual
  and of a whole tableau. `cross` finds them if they are below 2⁴⁹.
- Partial sums of a row times a dual, which must be below 2⁵³. The dual holds the cofactors of a
  basis that may include that very row, so such a sum can be far larger than any minor.

*Residues.* A value that is non-zero in some ring is non-zero. A value that kernels test for zero
is one minor times powers of at most 2·rank earlier pivots, which are non-zero minors. So a *false
zero* needs every prime to divide one of those 2·rank + 1 minors. The primes are independent and
come from the operating system's randomness, so no input can aim at them.

*Algebraic numbers.* A root of the field's minimal polynomial modulo a prime maps them to residues,
and keeps sums and products. The same argument then holds with `AlgebraicMatrix.column_bits`. Each
prime is the first with such a root among a limited number of independent ones, which multiplies
its chance of dividing a minor by that number at most.
"""

import math
import secrets
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import flint
import numpy as np

from labelings.compiled import kernel
from labelings.compiled.lanes import aligned_zeros, padded
from labelings.errors import TooLarge
from labelings.exact.algebraic.matrices import AlgebraicMatrix
from labelings.exact.decimals import powers_of_ten, shortest_decimal
from labelings.exact.rationals import FloatMatrix, RationalMatrix
from labelings.exact.residues import residue_of
from labelings.parallel import row_blocks

CHANCE_OF_FALSE_ZERO = 1e-18  # in one test

_MINOR_BITS, _SUM_BITS, _PRIME_BITS = 49, 53, 49
_SPARE_BITS = 0.01  # far more than the rounding of the bounds themselves
_PRIMES_IN_RANGE = 1.6e13  # a lower bound
_TRIES_PER_DEGREE = 50  # by Chebotarev's theorem, one prime in `degree` or more has a root
_EXACT_TENS = np.array([float(10**k) for k in range(23)])


class FloatRows(NamedTuple):
    """What `derive_row` needs to find a row's residues from its floats."""

    floats: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    least: np.ndarray  # see FloatMatrix
    binary_powers: np.ndarray  # see decimals.powers_of_ten
    powers: np.ndarray  # [ring, k]: the residue of 10**k
    derived: np.ndarray  # of one entry: the row that was derived last


@dataclass(frozen=True, eq=False)
class RingMatrix:
    """A matrix in each of its rings. It holds none of their entries, and makes them when asked."""

    matrix: RationalMatrix
    moduli: np.ndarray
    common: np.ndarray | None = None  # for integers, the factor taken out of each column
    images: np.ndarray | None = None  # [ring, code]: the residues of algebraic numbers

    @classmethod
    def of(cls, matrix: RationalMatrix) -> "RingMatrix":
        bits = matrix.column_bits()
        if isinstance(matrix, AlgebraicMatrix):
            polynomial = tuple(map(int, matrix.field.modulus.numer().coeffs()))
            tries = _TRIES_PER_DEGREE * matrix.field.degree
            count = primes_needed(min(matrix.shape), bits, tries)
            pairs = [_prime_with_root(polynomial, tries, i) for i in range(count)]
            images = np.array([matrix.residues(*pair) for pair in pairs])
            return cls(matrix, np.array([prime for prime, _ in pairs], float), None, images)
        if bits.max() <= _SUM_BITS and (common := _factors_if_small(matrix)) is not None:
            return cls(matrix, np.zeros(1), common)
        count = primes_needed(min(matrix.shape), bits)
        return cls(matrix, np.array([random_prime(i) for i in range(count)], float))

    def by_column(self, rows: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        """Part of the matrix, indexed by ring, column and padded row."""
        out = empty_columns(len(self.moduli), self._width(columns), len(rows))
        self._fill(rows, columns, out.transpose(0, 2, 1))
        return out

    def by_row(self, rows: np.ndarray, columns: Any) -> np.ndarray:
        """Part of the matrix, indexed by ring, row and padded column."""
        width = self._width(columns)
        out = aligned_zeros((len(self.moduli), len(rows), padded(max(width, 1))))
        self._fill(rows, columns, out[:, :, :width])
        return out

    @property
    def can_derive_rows(self) -> bool:
        return isinstance(self.matrix, FloatMatrix) and self.common is None

    def float_rows(self, rows: np.ndarray, columns: list[int]) -> FloatRows:
        matrix = self.matrix
        assert isinstance(matrix, FloatMatrix)
        tables = matrix.least, powers_of_ten(), self._powers
        return FloatRows(matrix.contiguous, rows, np.array(columns), *tables, np.full(1, -1))

    @cached_property
    def _powers(self) -> np.ndarray:
        tens = range(self.matrix.most_tens + 1)
        return np.array([[pow(10, k, int(prime)) for k in tens] for prime in self.moduli], float)

    def _width(self, columns: Any) -> int:
        return len(np.arange(self.matrix.shape[1])[columns])

    def _fill(self, rows: np.ndarray, columns: Any, out: np.ndarray) -> None:
        if out.shape[2] == self.matrix.shape[1]:
            columns = slice(None)
        for block in row_blocks(len(rows), self.matrix.shape[1]):
            if self.images is not None:
                assert isinstance(self.matrix, AlgebraicMatrix)
                out[:, block] = self.images[:, self.matrix.codes[rows[block]][:, columns]]
                continue
            if self.common is not None:
                out[0, block] = (_as_floats(self.matrix, rows[block]) / self.common)[:, columns]
                continue
            mantissa, tens = self.matrix.digits(rows[block])
            residues = np.empty(mantissa.shape)
            for ring, prime in enumerate(self.moduli):
                wide = mantissa.dtype == object
                words = (mantissa % int(prime)).astype(np.int64) if wide else mantissa
                _residues(words.ravel(), tens.ravel(), self._powers[ring], prime, residues.ravel())
                out[ring, block] = residues[:, columns]


def empty_columns(rings: int, d: int, n: int) -> np.ndarray:
    return aligned_zeros((rings, d, padded(max(n, 1))))


@cache
def random_prime(index: int) -> int:
    """This process's prime number `index`, uniform among those of 50 bits."""
    return _fresh_prime()


@lru_cache(maxsize=256)
def _prime_with_root(polynomial: tuple[int, ...], tries: int, index: int) -> tuple[int, int]:
    """This process's prime number `index` for a field, and a root of the polynomial modulo it."""
    for _ in range(tries):
        prime = _fresh_prime()
        if roots := flint.nmod_poly(list(polynomial), prime).roots():
            return prime, int(roots[0][0])
    raise TooLarge(f"None of {tries:,} primes suits the field of these algebraic numbers.")


def _fresh_prime() -> int:
    while not flint.fmpz(
        candidate := 2**_PRIME_BITS + secrets.randbits(_PRIME_BITS) | 1
    ).is_prime():
        pass
    return candidate


def minor_bits(rank: int, column_bits: np.ndarray) -> float:
    """log₂ of Hadamard's bound on a minor, taken over its columns."""
    return np.sort(column_bits)[-rank:].sum() + rank * math.log2(rank) / 2


def primes_needed(rank: int, column_bits: np.ndarray, tries: int = 1) -> int:
    """Enough primes for `CHANCE_OF_FALSE_ZERO`. A minor of b bits has at most b / 49 of them."""
    factors = tries * (2 * rank + 1) * max(minor_bits(rank, column_bits) / _PRIME_BITS, 1)
    if factors > _PRIMES_IN_RANGE / 100:
        raise TooLarge("The entries have too many digits for exact arithmetic at this rank.")
    return math.ceil(math.log(CHANCE_OF_FALSE_ZERO) / math.log(factors / _PRIMES_IN_RANGE))


def _as_floats(matrix: RationalMatrix, rows: Any) -> np.ndarray:
    """The integers: exactly where they are below 2⁵³, and as 2⁵³ or more elsewhere."""
    mantissa, tens = matrix.digits(rows)
    values = mantissa.astype(float)
    return values * _EXACT_TENS.take(tens, mode="clip") if tens.any() else values


def _factors_if_small(matrix: RationalMatrix) -> np.ndarray | None:
    """Each column's common factor, if without those all minors and partial sums are small.

    Hadamard bounds a minor by the product of its rows' lengths. By Cauchy and Schwarz a partial sum
    has the same bound, with the longest row counted twice. Both also hold with the columns divided
    by any scales, times those scales, so the columns' own sizes are tried too. Lengths and scales
    count as at least 1, which covers the smaller minors.
    """
    (n, d), k = matrix.shape, min(matrix.shape)
    sizes, common = np.ones(d), np.zeros(d, np.int64)
    for block in row_blocks(n, d):
        values = _as_floats(matrix, block)
        sizes = np.maximum(sizes, np.abs(values).max(axis=0))
        if sizes.max() >= 2**_SUM_BITS:
            return None
        common = np.gcd(common, np.gcd.reduce(values.astype(np.int64), axis=0))
    common = np.maximum(common, 1)
    squares = np.empty((2, n))
    for block in row_blocks(n, d):
        squares[:, block] = np.array([common, sizes]) ** -2.0 @ _as_floats(matrix, block).T ** 2
    lengths = np.log2(np.maximum(np.sort(squares)[:, n - k :], 1.0)) / 2
    minors = lengths.sum(axis=1) + np.array([0, np.log2(np.sort(sizes / common)[d - k :]).sum()])
    sums = minors + lengths[:, -1] - lengths[:, 0]
    is_small = minors.min() < _MINOR_BITS - _SPARE_BITS and sums.min() < _SUM_BITS - _SPARE_BITS
    return common if is_small else None


@kernel
def _residues(
    mantissa: np.ndarray, tens: np.ndarray, powers: np.ndarray, prime: float, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = residue_of(mantissa[i], powers[np.uint32(tens[i])], prime)


@kernel
def derive_row(given: FloatRows, moduli: np.ndarray, e: int, out: np.ndarray) -> None:
    """Write row `e` of each ring to `out[ring, 0]`."""
    for k in range(len(given.columns)):
        j = given.columns[k]
        value = given.floats[given.rows[e], j]
        mantissa, exponent = shortest_decimal(value, 53, -1074, given.binary_powers)
        for ring in range(len(moduli)):
            power = given.powers[ring, exponent - given.least[j]]
            out[ring, 0, k] = residue_of(mantissa, power, moduli[ring])
    given.derived[0] = e
