"""Matrices of real algebraic numbers, and the one way in for a matrix of either kind."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import flint
import numpy as np

from labelings.errors import InputError, TooLarge
from labelings.exact.algebraic.expressions import Expression, Refused, parse
from labelings.exact.algebraic.fields import (
    Algebraic,
    Field,
    approximate,
    field_of,
    polynomial_of,
    sign_of,
)
from labelings.exact.algebraic.linear_algebra import FieldMatrix
from labelings.exact.algebraic.towers import Tower
from labelings.exact.conversion import as_fraction, is_symbolic, parts_of, rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.files.formulas import is_formula, is_fraction
from labelings.parallel import stop_if_asked
from labelings.results import to_figures

MAX_ALGEBRAIC_CELLS = 1_000_000
_MOST_DIGITS = 4000  # of a rational entry, which is stored as a formula too
_RATIONAL = re.compile(r"[-+−]?[0-9.]+(?:[eE][-+]?[0-9]+| ?/ ?[0-9]+)?")
_ADVICE = (
    "A formula may have numbers, + - * / ^, sqrt, cbrt, CRootOf, and cos, sin or tan of a rational "
    "multiple of pi."
)


class AlgebraicMatrix(RationalMatrix):
    """Entry `i, j` is `values[codes[i, j]]`, and all values lie in one field.

    It has floats, signs and exact rows as a rational matrix does. What needs its digits is refused.
    """

    is_rational, exact_type = False, FieldMatrix

    def __init__(self, values: np.ndarray, codes: np.ndarray) -> None:
        used, places = np.unique(codes, return_inverse=True)
        self.values, self.codes = values[used], places.reshape(codes.shape)
        self.units, self.binary = (Fraction(1),) * codes.shape[1], None
        self.floats = self._for_each(float, float)[self.codes]

    @property
    def field(self) -> Field:
        return field_of(self.values[0])

    def digits(self, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        raise InputError("This needs rational data, and some entries are irrational.")

    def signs(self, rows: Any) -> np.ndarray:
        return self._signs[self.codes[rows]]

    def with_ones(self) -> RationalMatrix:
        one = np.array([Algebraic(self.field, [1])])
        ones = np.full(self.shape[0], len(self.values))
        return AlgebraicMatrix(np.append(self.values, one), np.column_stack([self.codes, ones]))

    def take(self, rows: Any) -> RationalMatrix:
        return self._part(self.codes[rows])

    def columns(self, which: slice) -> RationalMatrix:
        return self._part(self.codes[:, which])

    def negated(self) -> RationalMatrix:
        return AlgebraicMatrix(-self.values, self.codes)

    def below_last_axis(self) -> RationalMatrix:
        bits = np.array([Algebraic(self.field, [0]), Algebraic(self.field, [1])])
        axis = np.eye(1, self.shape[1], self.shape[1] - 1, dtype=int)
        return AlgebraicMatrix(np.append(bits, self.values), np.vstack([axis, self.codes + 2]))

    def exact_rows(self, rows: Any = slice(None)) -> np.ndarray:
        return self.values[self.codes[rows]]

    def fractions(self, rows: Any = slice(None)) -> np.ndarray:
        return self.exact_rows(rows)

    def row_text(self, row: Any) -> str:
        return ";".join(map(str, self.exact_rows(row)))

    def plain(self) -> np.ndarray:
        return self._for_each(_simplest, object)[self.codes]

    def column_bits(self) -> np.ndarray:
        """Bounds that give Hadamard's formula a bound on the integer behind each minor.

        Without the common denominator, a minor is an integer polynomial m in the generator. If it
        vanishes at a root of the minimal polynomial f modulo a prime, that prime divides the
        resultant of f and m. In the norm that sums the coefficients' sizes, the resultant is at
        most |f|^deg(m) |m|^deg(f), and |m| is at most rank! times its columns' largest norms.
        """
        sizes = np.array([math.log2(_norm(p) or 1) for p in self._whole_coefficients])
        shared = math.log2(_norm(self.field.modulus.numer().coeffs()) * min(self.shape))
        return self.field.degree * (sizes[self.codes].max(axis=0) + shared) * (1 + 1e-9)

    def residues(self, prime: int, root: int) -> np.ndarray:
        """For each of `values` without the common denominator, its image at that root."""
        images = (flint.nmod_poly(p, prime)(root) for p in self._whole_coefficients)
        return np.array(list(map(int, images)), float)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"formulas": np.array(list(map(str, self.values)), "U"), "codes": self.codes}

    @cached_property
    def _signs(self) -> np.ndarray:
        return self._for_each(sign_of, np.int64)

    @cached_property
    def _whole_coefficients(self) -> list[list[Any]]:
        polynomials = list(map(polynomial_of, self.values))
        common = math.lcm(*(int(p.denom()) for p in polynomials))
        return [(p * common).numer().coeffs() for p in polynomials]

    def _for_each(self, function: Callable[[Algebraic], Any], dtype: Any) -> np.ndarray:
        results = np.empty(len(self.values), dtype)
        for k, value in enumerate(self.values):
            stop_if_asked()
            results[k] = function(value)
        return results

    def _part(self, codes: np.ndarray) -> RationalMatrix:
        return AlgebraicMatrix(self.values, codes) if codes.size else rational_matrix(codes)


def matrix_of(data: Any, name: str = "X", *, among_formulas: bool = False) -> RationalMatrix:
    """As `rational_matrix`, but entries may be formulas, or real algebraic numbers of SymPy.

    Text that is a decimal, or looks like a date, is taken only among formulas. A decimal may also
    stand among fractions.
    """
    try:
        return rational_matrix(data, name)
    except InputError:
        parts = parts_of(data, name)
        mixed = [array for array, _ in parts if array.dtype.kind in "OUT"]
        entries = (x for array in mixed for x in array.flat)
        ratios = {x for array in mixed for x in array.flat if isinstance(x, str) and "/" in x}
        has_fractions = bool(ratios) and all(map(is_fraction, ratios))
        if not (among_formulas or has_fractions or any(map(is_symbolic, entries))):
            raise
    # Unlike astype, this keeps each float32, which stands for its own shortest decimal.
    cells = np.hstack([np.fromiter(array.flat, object).reshape(array.shape) for array, _ in parts])
    return _from_cells(cells, name, [column for _, columns in parts for column in columns])


def side_by_side(parts: Sequence[RationalMatrix]) -> RationalMatrix:
    if all(part.is_rational for part in parts):
        return RationalMatrix.side_by_side(parts)
    own = [part for part in parts if isinstance(part, AlgebraicMatrix)]
    if len(own) < len(parts) or len({part.field for part in own}) > 1:
        return matrix_of(np.hstack([part.plain().astype(object) for part in parts]))
    starts = np.cumsum([0, *(len(part.values) for part in own)])
    codes = np.hstack([part.codes + starts[k] for k, part in enumerate(own)])
    return AlgebraicMatrix(np.concatenate([part.values for part in own]), codes)


def matrix_from_arrays(arrays: Any) -> RationalMatrix:
    """The inverse of either kind's `to_arrays`."""
    if "formulas" not in arrays:
        return RationalMatrix.from_arrays(arrays)
    formulas, codes = arrays["formulas"], arrays["codes"]
    in_range = codes.dtype.kind == "i" and 0 <= codes.min() <= codes.max() < formulas.size
    if not (in_range and (formulas.ndim, codes.ndim) == (1, 2)):
        raise ValueError("the arrays do not describe one matrix")
    return matrix_of(formulas.astype(object)[codes], "The stored data", among_formulas=True)


def _from_cells(cells: np.ndarray, name: str, columns: Sequence[Any]) -> RationalMatrix:
    if cells.size > MAX_ALGEBRAIC_CELLS:
        raise TooLarge(
            f"{name} has {cells.size:,} cells. With algebraic numbers the limit is "
            f"{MAX_ALGEBRAIC_CELLS:,}."
        )
    # Each pass goes through the distinct cells, so that a refusal can name the first at fault.
    tower, code_of, codes = Tower(), dict[Any, int](), np.empty(cells.shape, np.int64)
    trees: list[Expression] = []
    firsts, values = [], []
    try:
        for place, cell in np.ndenumerate(cells):
            stop_if_asked()
            if (key := _formula_or_fraction(cell)) not in code_of:
                code_of[key] = len(trees)
                trees.append(key if isinstance(key, Fraction) else parse(key))
                firsts.append(place)
                tower.admit(trees[-1])
            codes[place] = code_of[key]
        for key, tree, place in zip(code_of, trees, firsts, strict=True):  # noqa: B007
            text = None if isinstance(key, Fraction) else key
            values.append(Algebraic(tower.field, tower.value(tree), text))
    except Refused as reason:
        shown = _formula_of(cells[place])
        raise InputError(
            f"In row {place[0]}, column {columns[place[1]]} of {name}, "
            f"{shown if len(shown) < 60 else shown[:57] + '...'!r} {reason}. {_ADVICE}"
        ) from None
    simplest = np.array(list(map(_simplest, values)), object)
    if not any(isinstance(x, Algebraic) for x in simplest):
        return rational_matrix(simplest[codes], name)
    return AlgebraicMatrix(np.array(values, object), codes)


def _formula_or_fraction(cell: Any) -> str | Fraction:
    if isinstance(cell, str):
        # Text with a bracket goes on to the parser, which can say what is wrong with it.
        if is_formula(cell) or "(" in cell or _RATIONAL.fullmatch(cell.strip()):
            return str(cell)
        raise Refused("is not a number or a formula")
    if isinstance(cell, Decimal) and cell and abs(cell.adjusted()) > _MOST_DIGITS:
        raise Refused("has too many digits")
    if (fraction := as_fraction(cell)) is not None:
        if max(abs(fraction.numerator), fraction.denominator).bit_length() > 3.33 * _MOST_DIGITS:
            raise Refused("has too many digits")
        return fraction
    if is_symbolic(cell) and getattr(cell, "is_number", True):
        return _formula_of(cell)
    raise Refused("is not a finite real number")


def _formula_of(cell: Any) -> str:
    """SymPy prints its numbers in the language of `exact.algebraic.expressions`."""
    try:
        if isinstance(cell, Algebraic) or not hasattr(cell, "atoms"):
            return str(cell)
        return _sympy_formula(cell)
    except (ValueError, RecursionError):
        return "a number that is too long to print"


def _sympy_formula(number: Any) -> str:
    import sympy

    def in_x(root: Any) -> Any:
        return sympy.Symbol(f"CRootOf({root.poly.as_expr(sympy.Symbol('x'))}, {root.index})")

    plain = {x: x.as_expr() for x in number.atoms(sympy.AlgebraicNumber)}
    number = number.xreplace(plain)
    texts = {root: in_x(root) for root in number.atoms(sympy.CRootOf)}
    texts |= {x: sympy.Symbol(f"({_shortest_decimal(x)})") for x in number.atoms(sympy.Float)}
    return str(number.xreplace(texts))


def _shortest_decimal(x: Any) -> Decimal:
    """The decimal that a SymPy float stands for. SymPy itself prints too few digits to fix it."""
    import sympy

    if x._prec == 53 and sympy.Float(float(x)) == x:
        return Decimal(repr(float(x)))
    if max(x._prec, abs(sum(x._mpf_[2:]))) > 3.33 * _MOST_DIGITS:  # the sum is its binary exponent
        raise ValueError("too many digits")
    exact = sympy.Rational(x)

    def with_figures(k: int) -> list[Decimal]:
        near = (to_figures(exact, k, way) for way in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING))
        return [d for d in near if sympy.Float(str(d), precision=x._prec) == x]

    return with_figures(
        bisect_left(range(x._prec + 2), True, 1, key=lambda k: bool(with_figures(k)))
    )[0]


def _simplest(value: Algebraic) -> Any:
    if polynomial_of(value).degree() > 0:
        return value
    fraction = approximate(value, 0)
    return fraction.numerator if fraction.denominator == 1 else fraction


def _norm(coefficients: list[Any]) -> int:
    return sum(abs(int(c)) for c in coefficients)
