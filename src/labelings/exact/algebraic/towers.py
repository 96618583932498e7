"""The values of formulas, all in one field that grows by one root at a time.

To add a root y of g to Q(θ), work in the ring Q(θ)[y] / g(y), which needs no factoring of g. Take
γ = θ + cy and the characteristic polynomial χ of multiplying by γ. One irreducible factor of χ
vanishes at the real γ, and is its minimal polynomial. For all but a few c that factor is simple.
Then for a linear form ℓ on the ring, let N_b(z) be the polynomial part of χ(z) Σ ℓ(bγᵏ) / zᵏ⁺¹.
Every b of the ring has b N_1(γ) = N_b(γ), which writes y and θ as polynomials in γ. This is
Rouillier's rational univariate representation. Where that ring would be large, g is first
replaced by a factor.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import count, product
from typing import Any

import flint
import numpy as np

from labelings.exact.algebraic.expressions import (
    MAX_BITS,
    MAX_DEGREE,
    Cosine,
    Expression,
    Power,
    Product,
    Radical,
    RealRoot,
    Refused,
    Sum,
    bits_of,
    rational,
    text_of,
)
from labelings.exact.algebraic.fields import (
    RATIONALS,
    Algebraic,
    Field,
    Terms,
    ball_of,
    ball_of_sum,
    refined,
    sign_of,
    value_at,
)
from labelings.parallel import stop_if_asked

_LARGEST_RING, _RING_BITS, _RING_SIZE = 256, 2**16, 2**38
_RELATION_BITS = 2**9, 2**11, 2**13
_TOO_HIGH = f"needs a field of degree over {MAX_DEGREE}, with the entries before it"
_TOO_LONG = "needs numbers with too many digits"
_X = flint.fmpq_poly([0, 1])


class Tower:
    """A field, and the roots that it holds so far. A value is out of date once the field grows."""

    def __init__(self) -> None:
        self.field = RATIONALS
        self._roots: dict[Any, Any] = {}  # the key q stands for 2 cos(2π / q)

    def admit(self, tree: Expression) -> None:
        """Grow the field until it holds every root in `tree`."""
        stop_if_asked()
        match tree:
            case Sum(parts) | Product(parts):
                for part in parts:
                    self.admit(part)
            case Power(base, _):
                self.admit(base)
            case Radical(base, _) if tree not in self._roots:
                self.admit(base)
                self._admit_radical(tree)
            case Cosine(turns) if self._multiple_of(turns.denominator) is None:
                self._admit_cosine(math.lcm(turns.denominator, 2))
            case RealRoot(coefficients, place) if tree not in self._roots:
                if place >= len(_real_roots(coefficients)):
                    raise Refused("has a CRootOf that is not one of the real roots")
                enclose = partial(_root_ball, coefficients, place)
                self._adjoin(tree, coefficients, enclose, text_of(tree))

    def value(self, tree: Expression) -> Any:
        """An admitted `tree`, as a polynomial in the field's generator."""
        stop_if_asked()
        match tree:
            case Fraction():
                return flint.fmpq_poly([rational(tree)])
            case str():
                raise Refused(f"has {tree} where it does not give an algebraic number")
            case Sum(parts) | Product(parts):
                value = self.value(parts[0])
                for other in map(self.value, parts[1:]):
                    value = self._reduced(value + other if isinstance(tree, Sum) else value * other)
                return value
            case Power(base, exponent):
                return self._power(self.value(base), exponent)
            case Cosine(turns):
                q = self._multiple_of(turns.denominator)
                chebyshev = flint.fmpq_poly(flint.fmpz_poly.chebyshev_t(int(turns * q)))
                return _composed(chebyshev, self._roots[q] / 2, self.field.modulus)
        return self._roots[tree]

    def _reduced(self, value: Any) -> Any:
        value %= self.field.modulus
        if bits_of(value) * value.length() > MAX_BITS:
            raise Refused(_TOO_LONG)
        return value

    def _power(self, base: Any, exponent: int) -> Any:
        if exponent < 0:
            if base.degree() < 0:
                raise Refused("divides by zero")
            base = self._reduced(base.xgcd(self.field.modulus)[1])
        value = flint.fmpq_poly([1])
        for bit in f"{abs(exponent):b}":
            value = self._reduced(value * value * (base if bit == "1" else 1))
        return value

    def _multiple_of(self, q: int) -> Any:
        return next((k for k in self._roots if isinstance(k, int) and k % q == 0), None)

    def _admit_radical(self, tree: Radical) -> None:
        value, index = self.value(tree.base), tree.index
        base = Algebraic(self.field, value)
        if sign_of(base) < 0:
            raise Refused("takes a root of a negative number")
        if index > MAX_DEGREE:
            raise Refused(f"takes a root of index over {MAX_DEGREE}")
        if not base:
            self._roots[tree] = value
            return
        equation = [-value, *[0] * (index - 1), 1]
        self._adjoin(tree, equation, partial(_radical_ball, base, index), text_of(tree))

    def _admit_cosine(self, q: int) -> None:
        # The degree is φ(q) / 2, and φ(q) is at least √(q / 2).
        if q > 8 * MAX_DEGREE**2 or flint.fmpz(q).euler_phi() > 2 * MAX_DEGREE:
            raise Refused(_TOO_HIGH)
        equation = flint.fmpz_poly.cos_minpoly(q).coeffs()
        self._adjoin(q, equation, partial(_cosine_ball, q), f"2*cos(pi/{q // 2})")

    def _adjoin(self, key: Any, equation: Any, enclose: Callable[[], Any], text: str) -> None:
        """Add the root of `equation` that `enclose` gives. The coefficients lie in the field."""
        field, lead = self.field, flint.fmpq(equation[-1])
        lower = [flint.fmpq_poly(c) / lead for c in equation[:-1]]
        if len(lower) * field.degree > 2 * MAX_DEGREE:
            lower = _small_factor(field, lower, enclose) or lower
        if len(lower) * field.degree > _LARGEST_RING:
            raise Refused(_TOO_HIGH)
        if len(lower) == 1:
            self._roots[key] = -lower[0]
            return
        by_generator, by_root = _multiplications(field, lower)
        for c in count(1):
            terms = (*field.terms, (c, enclose))
            if found := _represent(by_generator + c * by_root, field.degree, terms):
                modulus, root = found
                break
        generator = (_X - c * root) % modulus
        if modulus.degree() == field.degree:
            self._roots[key] = self._reduced(_in_powers_of(generator, root, modulus))
            return
        text = f"{c}*" * (c > 1) + text + f" + {field.text}" * (field.degree > 1)
        self.field = Field(modulus.coeffs(), terms, text)
        moved = {k: _composed(value, generator, modulus) for k, value in self._roots.items()}
        self._roots = {k: self._reduced(value) for k, value in (moved | {key: root}).items()}


def _small_factor(field: Field, lower: list[Any], enclose: Callable[[], Any]) -> list[Any]:
    """A factor of g that has the root y, of a degree k that keeps the field within its limit.

    Lattice reduction guesses how yᵏ depends on the θⁱ yʲ with j < k. Division proves the guess.
    The list is empty if none is found.
    """
    m = field.degree
    for bits, k in product(_RELATION_BITS, range(1, MAX_DEGREE // m + 1)):
        stop_if_asked()

        def powers(k: int = k) -> list[Any]:
            theta, y = field.ball(), enclose()
            return [theta**i * y**j for j in range(k) for i in range(m)] + [y**k]

        *relation, lead = _near_relation(powers, bits)
        if lead:
            factor = [flint.fmpq_poly(relation[j * m : j * m + m], lead) for j in range(k)]
            if _holds_root(field, lower, factor, enclose):
                return factor
    return []


def _near_relation(numbers: Callable[[], list[Any]], bits: int) -> list[Any]:
    """Small integers that combine the numbers to nearly 0, as far as so many bits can tell."""
    balls = refined(numbers, lambda found: all(x.rad() * 2**bits < 1 for x in found))
    middles = (map(int, x.mid().man_exp()) for x in balls)
    scaled = [int(mantissa * Fraction(2) ** (power + bits)) for mantissa, power in middles]
    lattice = np.column_stack([np.eye(len(scaled), dtype=object), np.array(scaled, object)])
    return flint.fmpz_mat(lattice.tolist()).lll().tolist()[0][:-1]


def _holds_root(
    field: Field, lower: list[Any], factor: list[Any], enclose: Callable[[], Any]
) -> bool:
    """Whether `factor` divides g, and has y as a root. Both are monic, and y is a simple root."""
    k, rest = len(factor), [*lower, flint.fmpq_poly([1])]
    for top in reversed(range(k, len(rest))):  # leaves the remainder, and above it the quotient
        for j, coefficient in enumerate(factor, top - k):
            rest[j] = (rest[j] - rest[top] * coefficient) % field.modulus
    if any(coefficient != 0 for coefficient in rest[:k]):
        return False

    def vanishing() -> list[bool]:
        theta, y = field.ball(), enclose()
        parts = [*factor, flint.fmpq_poly([1])], rest[k:]
        values: Any = (sum(value_at(c, theta) * y**j for j, c in enumerate(p)) for p in parts)
        return [value.contains(0) for value in values]

    return refined(vanishing, lambda found: not all(found))[0]


def _multiplications(field: Field, lower: list[Any]) -> tuple[Any, Any]:
    """The matrices of multiplying by θ and by y. Row `j * degree + i` is the image of θⁱ yʲ."""
    m, n = field.degree, len(lower)

    def times(value: Any) -> np.ndarray:
        return np.array(_coordinates([value * _X**i for i in range(m)], field.modulus), object)

    by_generator = np.kron(np.eye(n, dtype=object), times(_X))
    by_root = np.eye(m * n, k=m, dtype=object)
    by_root[-m:] = np.hstack([times(-c) for c in lower])
    return flint.fmpq_mat(by_generator.tolist()), flint.fmpq_mat(by_root.tolist())


def _represent(by_sum: Any, root_row: int, terms: Terms) -> tuple[Any, Any] | None:
    """The minimal polynomial of γ, and y as a polynomial in γ; None if γ does not determine y.

    ℓ takes the last coordinate. By Euler's formula, N_1(γ) is then not zero where g has no
    repeated root.
    """
    size, (whole, divisor) = by_sum.nrows(), by_sum.numer_denom()
    bits = max(x.bit_length() for x in [divisor, *whole.entries()])
    if size * bits > _RING_BITS or size**4 * bits > _RING_SIZE:
        raise Refused(_TOO_LONG if size <= 2 * MAX_DEGREE else _TOO_HIGH)
    characteristic = by_sum.charpoly()
    factors = characteristic.factor()[1]

    def vanishing() -> list[Any]:
        ball = ball_of_sum(terms)
        return [pair for pair in factors if value_at(pair[0], ball).contains(0)]

    ((modulus, repeats),) = refined(vanishing, lambda left: len(left) == 1)
    if modulus.degree() > MAX_DEGREE:
        raise Refused(_TOO_HIGH)
    if repeats > 1:
        return None
    form, series = flint.fmpq_mat(size, 1, [0] * (size - 1) + [1]), []
    for _ in range(size):
        stop_if_asked()
        series.append((form[0, 0], form[root_row, 0]))
        form = by_sum * form
    of_one, of_root = (
        characteristic * flint.fmpq_poly(list(sums)) // _X**size % modulus
        for sums in zip(*reversed(series), strict=True)
    )
    return modulus, of_root * of_one.xgcd(modulus)[1] % modulus


def _coordinates(values: list[Any], modulus: Any) -> list[list[Any]]:
    return [[rest[i] for i in range(modulus.degree())] for rest in (v % modulus for v in values)]


def _composed(outer: Any, inner: Any, modulus: Any) -> Any:
    value = flint.fmpq_poly([])
    for coefficient in reversed(outer.coeffs()):
        value = (value * inner + coefficient) % modulus
    return value


def _in_powers_of(generator: Any, value: Any, modulus: Any) -> Any:
    powers = [flint.fmpq_poly([1])]
    while len(powers) < modulus.degree():
        powers.append(powers[-1] * generator % modulus)
    basis, target = (flint.fmpq_mat(_coordinates(v, modulus)) for v in (powers, [value]))
    return flint.fmpq_poly(basis.transpose().solve(target.transpose()).entries())


def _radical_ball(base: Algebraic, index: int) -> Any:
    return ball_of(base).root(index)


def _cosine_ball(q: int) -> Any:
    return 2 * flint.arb.cos_pi_fmpq(flint.fmpq(2, q))


def _real_roots(coefficients: tuple[int, ...]) -> list[Any]:
    """Arb isolates them in rising order, with imaginary parts that are exactly zero."""
    roots = flint.fmpz_poly(list(coefficients)).complex_roots()
    return [root.real for root, _ in roots if root.imag.is_zero()]


def _root_ball(coefficients: tuple[int, ...], place: int) -> Any:
    return _real_roots(coefficients)[place]
