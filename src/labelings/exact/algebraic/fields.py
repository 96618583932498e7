"""Real number fields Q(θ), and exact arithmetic and comparison in them.

A number is a rational polynomial in θ, reduced by θ's minimal polynomial, so it is zero just when
that remainder is. The sign of any other comes from Arb's intervals, at rising precision.
"""

import numbers
import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from labelings.checks import nearest_float
from labelings.errors import InputError
from labelings.exact.algebraic.expressions import rational
from labelings.exact.conversion import as_fraction
from labelings.parallel import stop_if_asked

# Whole multiples of numbers, each given by a function that encloses it at Arb's present precision.
Terms = tuple[tuple[int, Callable[[], Any]], ...]

_ARB = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Arb's precision is one setting for the whole process."""
    with _ARB:
        before, flint.ctx.prec = flint.ctx.prec, bits
        try:
            yield
        finally:
            flint.ctx.prec = before


def refined(compute: Callable[[], Any], is_enough: Callable[[Any], bool]) -> Any:
    """What `compute` gives at the first precision that is enough."""
    bits = 128
    while True:
        with precision(bits):
            if is_enough(result := compute()):
                return result
        stop_if_asked()
        bits *= 2


def value_at(polynomial: Any, x: Any) -> Any:
    value = flint.arb(0)
    for coefficient in reversed(polynomial.coeffs()):
        value = value * x + coefficient
    return value


def ball_of_sum(terms: Terms) -> Any:
    return sum((c * enclose() for c, enclose in terms), flint.arb(0))


class Field:
    """Q(θ), where θ is a root of the irreducible polynomial with these coefficients.

    Attributes:
        terms: Their sum is θ.
        text: θ as a formula.
    """

    def __init__(self, coefficients: list[Any], terms: Terms, text: str) -> None:
        self.modulus, self.terms, self.text = flint.fmpq_poly(coefficients), terms, text
        self.degree: int = self.modulus.degree()
        self._balls: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (self.modulus.coeffs(), self.terms, self.text)

    def ball(self) -> Any:
        if (bits := flint.ctx.prec) not in self._balls:
            self._balls[bits] = ball_of_sum(self.terms)
        return self._balls[bits]


RATIONALS = Field([0, 1], (), "0")


def _arithmetic(exact: Callable[..., Any], rounded: Callable[..., Any]) -> tuple[Any, Any]:
    """An operator and its reflection. Beside a float, the result is a float."""

    def apply(own: "Algebraic", other: Any, order: int) -> Any:
        if isinstance(other, float):
            return rounded(*(float(own), other)[::order])
        if (polynomial := own._polynomial_of(other)) is None:
            return NotImplemented
        operands = (own._polynomial, polynomial)[::order]
        return Algebraic(own._field, exact(*operands, own._field.modulus))

    return (lambda own, other: apply(own, other, 1)), (lambda own, other: apply(own, other, -1))


def _quotient(top: Any, bottom: Any, modulus: Any) -> Any:
    if bottom.degree() < 0:
        raise ZeroDivisionError("division by zero")
    return top * bottom.xgcd(modulus)[1] % modulus


def _comparison(relation: Callable[[Any, Any], bool]) -> Any:
    def compare(own: "Algebraic", other: Any) -> Any:
        if isinstance(other, float | np.floating | Decimal):
            if (exact := as_fraction(other)) is None:  # infinite or NaN
                return relation(0, other)
            other = exact
        if (polynomial := own._polynomial_of(other)) is None:
            return NotImplemented
        return relation(sign_of(Algebraic(own._field, own._polynomial - polynomial)), 0)

    return compare


class Algebraic:
    """A real algebraic number: `float` rounds it, and `str` gives a formula for it.

    `+ - * /`, whole powers and comparisons are exact, with integers, fractions and numbers of the
    same field. In a comparison, a float stands for its shortest decimal, as it does in data.
    """

    __slots__ = ("_field", "_polynomial", "_text")

    def __init__(self, field: Field, polynomial: Any, text: str | None = None) -> None:
        self._field, self._polynomial, self._text = field, flint.fmpq_poly(polynomial), text

    def __reduce__(self) -> tuple[Any, ...]:
        return Algebraic, (self._field, self._polynomial.coeffs(), self._text)

    __add__, __radd__ = _arithmetic(lambda a, b, _: a + b, operator.add)
    __sub__, __rsub__ = _arithmetic(lambda a, b, _: a - b, operator.sub)
    __mul__, __rmul__ = _arithmetic(lambda a, b, modulus: a * b % modulus, operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(_quotient, operator.truediv)
    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__ = map(_comparison, (operator.gt, operator.ge))

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, float):
            return float(self) ** exponent
        if not isinstance(exponent, numbers.Integral):
            return NotImplemented
        power: Any = Algebraic(self._field, [1])
        for bit in f"{abs(int(exponent)):b}":
            power = power * power * (self if bit == "1" else 1)
        return 1 / power if int(exponent) < 0 else power

    def __neg__(self) -> "Algebraic":
        return Algebraic(self._field, -self._polynomial, self._text and f"-({self._text})")

    def __abs__(self) -> "Algebraic":
        return -self if sign_of(self) < 0 else self

    def __bool__(self) -> bool:
        return bool(self._polynomial.degree() >= 0)

    def __hash__(self) -> int:
        return hash(approximate(self, 64))

    def __float__(self) -> float:
        return nearest_float(approximate(self, 64))

    def __repr__(self) -> str:
        if self._text is not None:
            return self._text
        terms = enumerate(self._polynomial.coeffs())
        powers = (f"{c}" + f"*({self._field.text})^{k}" * (k > 0) for k, c in terms if c != 0)
        return " + ".join(powers) or "0"

    def _polynomial_of(self, other: Any) -> Any:
        if isinstance(other, Algebraic):
            if other._field.text != self._field.text:
                raise InputError(
                    "These algebraic numbers come from different models. Use float(x), or "
                    "sympy.sympify(str(x))."
                )
            return other._polynomial
        if isinstance(other, numbers.Rational):
            return flint.fmpq_poly([rational(other)])
        return flint.fmpq_poly([other]) if isinstance(other, flint.fmpz | flint.fmpq) else None


def field_of(x: Algebraic) -> Field:
    return x._field


def polynomial_of(x: Algebraic) -> Any:
    return x._polynomial


def ball_of(x: Algebraic) -> Any:
    """An interval around `x`, at Arb's present precision."""
    return value_at(x._polynomial, x._field.ball())


def sign_of(x: Algebraic) -> int:
    if not x:
        return 0
    return 1 if refined(lambda: ball_of(x), lambda ball: ball > 0 or ball < 0) > 0 else -1


def approximate(x: Algebraic, bits: int) -> Fraction:
    """`x` itself if it is rational, and otherwise a fraction with so many right leading bits."""
    if x._polynomial.degree() <= 0:
        return Fraction(int(x._polynomial[0].p), int(x._polynomial[0].q))
    ball = refined(lambda: ball_of(x), lambda b: b.is_finite() and b.rel_accuracy_bits() >= bits)
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
