"""From the text of a formula to a tree. Nothing in the text is ever run.

    sum     = product {("+" | "-") product}
    product = signed {("*" | "/") signed}
    signed  = {"+" | "-"} atom [("^" | "**") signed]
    atom    = decimal | name | name "(" sum ["," sum] ")" | "(" sum ")"

Exponents must be rational, and angles rational multiples of pi. Length, depth and the sizes of all
numbers on the way are limited, so no text takes long.
"""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import flint

MAX_DEGREE = 32
MAX_BITS = 2**18  # in all the coefficients of one number
_LONGEST, _DEEPEST, _POLYNOMIAL_BITS = 10_000, 40, 64
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?|[A-Za-z]+|\*\*|\S")
_ROOTS = {"sqrt": 2, "cbrt": 3}
_RATIOS = {
    "cos": (1, 0),
    "sin": (0, 1),
    "tan": (-1, 1),
    "cot": (1, -1),
    "sec": (-1, 0),
    "csc": (0, -1),
}  # the powers of the cosine and of the sine


class Refused(ValueError):
    """Why a formula has no value here, as a clause that can follow its text."""


@dataclass(frozen=True)
class Sum:
    terms: tuple["Expression", ...]


@dataclass(frozen=True)
class Product:
    factors: tuple["Expression", ...]


@dataclass(frozen=True)
class Power:
    base: "Expression"
    exponent: int


@dataclass(frozen=True)
class Radical:
    base: "Expression"
    index: int


@dataclass(frozen=True)
class Cosine:
    turns: Fraction  # the angle, over 2π


@dataclass(frozen=True)
class RealRoot:
    coefficients: tuple[int, ...]  # of an irreducible polynomial, the constant first
    place: int  # among its real roots, the least first


# A string is "pi" or "x", which have a meaning only in an angle or a polynomial.
Expression = Fraction | str | Sum | Product | Power | Radical | Cosine | RealRoot

_MINUS = Fraction(-1)
_GOLDEN_RATIO = Product((Fraction(1, 2), Sum((Fraction(1), Radical(Fraction(5), 2)))))


def parse(text: str) -> Expression:
    if len(text) > _LONGEST:
        raise Refused(f"is longer than {_LONGEST:,} characters")
    parser = _Parser(["", *reversed(_TOKEN.findall(text.replace("−", "-")))])
    tree = parser.sum(0)
    parser.expect("")
    return tree


def text_of(tree: Expression) -> str:
    """A formula with the value of `tree`, which may stand as a factor."""
    match tree:
        case Sum(terms):
            return f"({'+'.join(map(text_of, terms))})"
        case Product(factors):
            return "*".join(map(text_of, factors))
        case Power(base, exponent):
            return f"({text_of(base)})^({exponent})"
        case Radical(base, index):
            return f"sqrt({text_of(base)})" if index == 2 else f"({text_of(base)})^(1/{index})"
        case Cosine(turns):
            return f"cos({2 * turns}*pi)"
        case RealRoot(coefficients, place):
            polynomial = "".join(f"{c:+}*x^{k}" for k, c in enumerate(coefficients) if c)
            return f"CRootOf({polynomial}, {place})"
    return str(rational(tree) if isinstance(tree, Fraction) else tree)


def bits_of(polynomial: Any) -> int:
    return max(polynomial.numer().height_bits(), polynomial.denom().bit_length())


def rational(x: Any) -> Any:
    return flint.fmpq(int(x.numerator), int(x.denominator))


@dataclass
class _Parser:
    left: list[str]  # the next token is last, and "" ends the text

    def take(self, *wanted: str) -> str | None:
        return self.left.pop() if self.left[-1] in wanted else None

    def expect(self, token: str) -> None:
        if self.take(token) is None:
            raise _unexpected(self.left[-1])

    def sum(self, depth: int) -> Expression:
        terms = [self.product(depth)]
        while self.left[-1] in ("+", "-"):
            terms.append(self.product(depth))
        return terms[0] if len(terms) == 1 else Sum(tuple(terms))

    def product(self, depth: int) -> Expression:
        factors = [self.signed(depth)]
        while operator := self.take("*", "/"):
            factor = self.signed(depth)
            factors.append(factor if operator == "*" else Power(factor, -1))
        return factors[0] if len(factors) == 1 else Product(tuple(factors))

    def signed(self, depth: int) -> Expression:
        if depth > _DEEPEST:
            raise Refused(f"is nested more than {_DEEPEST} deep")
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        value = self.atom(depth + 1)
        if self.take("^", "**"):
            top, bottom = _coefficient(self.signed(depth + 1), None).as_integer_ratio()
            value = Power(value if bottom == 1 else Radical(value, bottom), top)
        return Product((_MINUS, value)) if negative else value

    def atom(self, depth: int) -> Expression:
        token = self.left.pop()
        if token in ("pi", "x", "GoldenRatio"):
            return _GOLDEN_RATIO if token == "GoldenRatio" else token
        if token.isascii() and token.lstrip(".")[:1].isdigit():
            return Fraction(Decimal(token))
        if token in (*_ROOTS, *_RATIOS, "CRootOf"):
            self.expect("(")
        elif token != "(":
            raise _unexpected(token)
        value = self.sum(depth)
        if token in _ROOTS:
            value = Radical(value, _ROOTS[token])
        elif token in _RATIOS:
            turns = _coefficient(value, "pi") / 2
            waves = zip((turns, Fraction(1, 4) - turns), _RATIOS[token], strict=True)
            value = Product(tuple(Power(Cosine(angle % 1), k) for angle, k in waves if k))
        elif token == "CRootOf":
            self.expect(",")
            value = _real_root(_polynomial(value, "x").numer(), _coefficient(self.sum(depth), None))
        self.expect(")")
        return value


def _unexpected(token: str) -> Refused:
    return Refused(f"has an unexpected {token[:20]!r}" if token else "ends too soon")


def _coefficient(tree: Expression, symbol: str | None) -> Fraction:
    """The rational number `c` in `c * symbol`, or alone."""
    polynomial, power = _polynomial(tree, symbol), int(symbol is not None)
    if polynomial.degree() > power or (power and polynomial[0] != 0):
        raise _not_polynomial(symbol)
    return Fraction(int(polynomial[power].p), int(polynomial[power].q))


def _polynomial(tree: Expression, symbol: str | None) -> Any:
    def checked(value: Any, times: int = 1) -> Any:
        if value.degree() * times > MAX_DEGREE or bits_of(value) * times > MAX_BITS / MAX_DEGREE:
            raise Refused("has an exponent, angle or polynomial that is too large")
        return value

    match tree:
        case Fraction():
            return checked(flint.fmpq_poly([rational(tree)]))
        case str() if tree == symbol:
            return flint.fmpq_poly([0, 1])
        case Sum(parts) | Product(parts):
            value, *others = (_polynomial(part, symbol) for part in parts)
            for other in others:
                value = checked(value + other if isinstance(tree, Sum) else value * other)
            return value
        case Power(base, exponent):
            value = _polynomial(base, symbol)
            if exponent < 0 and value.degree() < 0:
                raise Refused("divides by zero")
            if exponent >= 0 or value.degree() == 0:
                value = checked(value, abs(exponent)) ** abs(exponent)
                return value if exponent >= 0 else flint.fmpq_poly([1 / value[0]])
    raise _not_polynomial(symbol)


def _not_polynomial(symbol: str | None) -> Refused:
    return Refused(
        {
            None: "has an exponent or index that is not rational",
            "pi": "has an angle that is not a rational multiple of pi",
            "x": "has a CRootOf that is not of a polynomial in x with rational coefficients",
        }[symbol]
    )


def _real_root(polynomial: Any, place: Fraction) -> RealRoot:
    if polynomial.height_bits() > _POLYNOMIAL_BITS:
        raise Refused(f"has a CRootOf with coefficients of over {_POLYNOMIAL_BITS} bits")
    if [count for _, count in polynomial.factor()[1]] != [1]:
        raise Refused("has a CRootOf whose polynomial is not irreducible")
    if place < 0 or place != math.floor(place):
        raise Refused("has a CRootOf whose index is not one of 0, 1, 2 and so on")
    return RealRoot(tuple(map(int, polynomial.coeffs())), int(place))
