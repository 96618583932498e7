"""Formulas and SymPy's numbers get their exact values, and anything else a clear refusal."""

import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import labelings as lb
from labelings.exact.algebraic.fields import approximate
from labelings.exact.algebraic.matrices import matrix_of

X = sympy.Symbol("t")
SQUARE_ROOTS = ["sqrt(2)", "sqrt(3)", "sqrt(5)", "sqrt(7)"]


@pytest.mark.parametrize(
    ("cells", "degree"),
    [
        (["(1+sqrt(5))/2", "cos(pi/5)", "GoldenRatio", "sin(pi/10)"], 2),
        (["cos(pi/7)", "-cos(3*pi/7)", "sec(2*pi/7)"], 3),
        (["2^(1/3)", "cbrt(4)", "2**(-2/3)", "1.5e-2", "-2^2*sqrt(4)"], 3),
        (["cos(pi/5)", "cos(pi/7)"], 6),
        ([*SQUARE_ROOTS, "sqrt(210)", "1/(sqrt(2)+sqrt(3)+sqrt(5)+sqrt(7))"], 16),
        (["cos(pi/17)", "sin(pi/17)", "tan(3*pi/17)", "sqrt(17)"], 16),
        (["sqrt(2+sqrt(2+sqrt(2+sqrt(2))))", "cos(pi/32)", "sqrt(2)"], 16),
        (["2^(1/16)", "8^(1/16)", "2^(1/8)"], 16),
        (["sqrt(1/3+sqrt(2/7+sqrt(5/11+sqrt(13))))", "sqrt(52)"], 16),
        ([*SQUARE_ROOTS, "sqrt(11)", "sqrt(22)"], 32),
        (["(sqrt(2)-1)^200", "sqrt(2)*10^-30"], 2),
        ([sympy.CRootOf(X**3 - 3 * X + 1, k) for k in range(3)], 3),
        ([sympy.CRootOf(3 * X**5 - X - 1, 0) + sympy.sqrt(2), sympy.Rational(1, 3)], 10),
        ([sympy.AlgebraicNumber(sympy.sqrt(2), [3, 1]), sympy.cot(sympy.pi / 8)], 2),
    ],
)
def test_values_agree_with_sympy_to_60_digits(cells, degree):
    matrix = matrix_of([cells])
    assert matrix.field.degree == degree
    values = pickle.loads(pickle.dumps(matrix)).fractions(0)
    for cell, value, nearest in zip(cells, values, matrix.floats[0], strict=True):
        true = sympy.sympify(cell, rational=True).evalf(70)
        assert abs(sympy.Rational(approximate(value, 220)) / true - 1) < 1e-60
        assert nearest == pytest.approx(float(true), rel=3e-16, abs=0)
    assert float(matrix_of([[str(values[0] * 3)]]).floats[0, 0]) == float(values[0] * 3)


@pytest.mark.parametrize(
    "zero",
    [
        "sqrt(2)+sqrt(3)-sqrt(5+2*sqrt(6))",
        "cos(pi/7)-cos(2*pi/7)+cos(3*pi/7)-1/2",
        "cbrt(sqrt(5)+2)-cbrt(sqrt(5)-2)-1",
        "tan(3*pi/11)+4*sin(2*pi/11)-sqrt(11)",
        "sqrt(sqrt(8)-2*sqrt(2))+sin(0)+cos(pi/2)",
    ],
)
def test_identities_are_exact(zero):
    matrix = matrix_of([[zero, f"{zero}+1e-90", f"{zero}-1e-90"]])
    assert matrix.fractions(0).tolist() == [0, Fraction(1, 10**90), Fraction(-1, 10**90)]
    assert matrix.is_rational


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("sqrt(-2)", "negative"),
        ("sqrt(1-sqrt(2))", "negative"),
        ("1/(sqrt(2)^2-2)", "divides by zero"),
        ("tan(pi/2)", "divides by zero"),
        ("cos(1)", "multiple of pi"),
        ("cos(pi*sqrt(2))", "multiple of pi"),
        ("sqrt(pi)", "algebraic"),
        ("2^sqrt(2)", "not rational"),
        ("cos(pi/1000003)", "degree over 32"),
        ("+".join(f"sqrt({p})" for p in (2, 3, 5, 7, 11, 13, 17, 19)), "degree over 32"),
        ("2^(1/1000)", "index over"),
        ("sqrt(2)^9^9^9", "too large"),
        ("sqrt(2)^999999999", "too many digits"),
        ("sqrt(1e999999999)", "unexpected"),
        ("sqrt(" * 500 + "2" + ")" * 500, "nested"),
        ("sqrt(2)" + "+1" * 6000, "longer"),
        ("sqrt(2", "ends too soon"),
        ("__import__('os').getcwd()", "unexpected"),
        ("2024-05-01", "not a number"),
        ("CRootOf(x^2+1, 0)", "real roots"),
        ("CRootOf(x^2-1, 0)", "irreducible"),
        (sympy.pi, "algebraic"),
        (sympy.I, "unexpected 'I'"),
        (sympy.log(2), "unexpected 'log'"),
        (sympy.Symbol("GoldenRatio"), "not a finite real"),
        (float("nan"), "not a finite real"),
        (Decimal("1e999999999"), "too many digits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_place_and_the_cause(cell, reason):
    with pytest.raises(lb.InputError, match=f"row 1, column 0 .*{reason}"):
        lb.Arrangement([["sqrt(2)", 1], [cell, 1]])


PIECES = [*"()+-*/^,.x 0129", "sqrt(", "cos(", "tan(", "pi", "CRootOf(", "1e99", "sqrt(2)"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gets_a_value_or_a_refusal(text):
    try:
        matrix = matrix_of([["sqrt(3)", text]])
    except lb.InputError:
        return
    assert not np.isnan(matrix.floats).any()
