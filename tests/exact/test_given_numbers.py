"""A number means the same in whatever form it is given, and in whatever order."""

from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import polars as pl
import pytest
import sympy

import labelings as lb
from labelings.exact.algebraic.fields import approximate
from labelings.exact.algebraic.matrices import matrix_of

ROOT = sympy.sqrt(2)


def test_a_float_times_a_root_is_parallel_to_the_float():
    assert lb.Arrangement([[1 / 3, 1], [1 / 3 * ROOT, ROOT]]).count() == 2


def test_a_float_keeps_its_value_inside_an_expression():
    rng = np.random.default_rng(0)
    floats = (rng.standard_normal(40) * 10.0 ** rng.integers(-300, 300, 40)).tolist()
    for x in [*floats, 0.1, 0.1 + 0.2, 2.0**-44, 5e-324, 1.7976931348623157e308]:
        root, product, alone = matrix_of([[ROOT, x * ROOT, sympy.Float(x)]]).fractions()[0]
        assert product / root == alone == Fraction(repr(x))


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (sympy.Float("0.1", 50), "0.1"),
        (sympy.Float("0.12345678901234567890123"), "0.12345678901234567890123"),
        (sympy.Float("-1.5e-1000"), "-1.5e-1000"),
        *((sympy.Float(float(x), precision=24), str(x)) for x in np.float32([1 / 3, 2**-96, 0.1])),
    ],
)
def test_a_sympy_float_is_its_shortest_decimal_at_its_own_precision(given, meant):
    assert matrix_of([[given]]).fractions()[0, 0] == Fraction(meant)


def test_a_sympy_float_with_a_huge_exponent_is_refused():
    with pytest.raises(lb.InputError, match="row 0, column 0"):
        lb.Arrangement([[sympy.Float(2) ** 10**12 * ROOT]])


@pytest.mark.parametrize("kind", [float, np.float64, np.float32, Decimal])
def test_an_algebraic_number_is_compared_with_the_decimal_of_a_float(kind):
    a = lb.Arrangement([["sqrt(2)/10"]]).normals[0, 0]
    square, decimal = a * a, kind("0.02")
    assert (square == decimal, square <= decimal, square >= decimal) == (True, True, True)
    assert (square != decimal, square < decimal, square > decimal) == (False, False, False)
    assert kind("0.0199999") < square < kind("inf")
    assert square != kind("nan")


@pytest.mark.parametrize("text", ["2^-0.5", "2**-.5", "2^ - 0.5", "2^−0.5", "2^-(1/2)", "2^-5e-1"])
def test_a_negative_power_is_a_formula_on_its_own(text):
    assert lb.Arrangement([[text]]).normals[0, 0] ** 2 == Fraction(1, 2)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("cells", "degree"),
    [
        (["2^(1/17)", "4^(1/17)"], 17),
        (["cos(pi/32)", "cos(pi/64)"], 32),
        (["3^(1/31)", "9^(1/31)"], 31),
        (["2^(1/10)", "2^(1/30)"], 30),
        (["7^(1/16)", "(343*10^32)^(1/16)"], 16),
        (["cos(pi/40)", "cos(pi/60)"], 32),  # neither field holds the other
        (["CRootOf(x^19-x-1, 0)", "CRootOf(x^19-2*x^10+x-1, 0)"], 19),
    ],
)
def test_roots_that_share_a_small_field_are_taken_in_any_order(cells, degree, order):
    matrix = matrix_of([cells[::order]])
    assert matrix.field.degree == degree
    for text, value in zip(cells[::order], matrix.fractions()[0], strict=True):
        truth = Fraction(str(sympy.sympify(text).evalf(70)))
        assert abs(approximate(value, 220) - truth) < 1e-60


def test_a_root_that_nearly_lies_in_the_field_is_not_taken_for_one_that_does():
    with pytest.raises(lb.InputError, match="degree over 32"):
        matrix_of([["2^(1/17)", "(4+1e-300)^(1/17)"]])


@pytest.mark.parametrize("half", ["1/2", " 2 / 4", "+1/2", flint.fmpq(1, 2)], ids=str)
def test_a_fraction_is_taken_wherever_a_number_is(half):
    assert lb.Arrangement([[half, 1], [1, 2]]).count() == 2
    assert lb.Arrangement([[half, "1"], [flint.fmpz(1), "2/1"]]).count() == 2
    assert lb.Arrangement([[half, 1], ["sqrt(2)", "sqrt(8)"]]).count() == 2
    assert lb.Arrangement([[1], [2]], [half, 1]).count() == 2
    assert lb.Arrangement([[1], [1]], [0, 1]).faces([half]).tolist() == [0, 1]
    assert lb.Neuron([[0], [0]]).best_fit([0, 1], sample_weight=[half, 1]).errors == 0.5


def test_a_matrix_of_flint_is_taken():
    assert lb.Arrangement(flint.fmpq_mat([[1, 2], [2, 4]]) / 3).count() == 2


@pytest.mark.parametrize(
    "text", ["2024-05-01", "1/2/2024", "2024/05/01", "01/02", "5/2024", "2024/5", "10-5", "1/0"]
)
def test_a_date_is_refused_even_beside_a_fraction(text):
    for rows in ([[text], [1]], [["1/2"], [text]]):
        with pytest.raises(lb.InputError, match=text):
            lb.Neuron(rows)
    with pytest.raises(lb.InputError, match=text):
        lb.Arrangement([[1], [2]], [text, 1])


@pytest.mark.skipif(not hasattr(pl, "Int128"), reason="This Polars has no such type.")
def test_the_widest_integers_of_polars_keep_every_digit():
    def wide(*values):
        return pl.Series("a", values, dtype=pl.Int128)

    X = wide(10**30, 10**30 + 1, 10**30 + 2).to_frame()
    neuron = lb.Neuron(X.with_columns(b=pl.Series([0.5, 0.6, 0.7])))
    assert neuron.count() == 6
    fit = neuron.best_fit(wide(0, 1, 0), sample_weight=wide(10**30 + 1, 10**30, 10**30 + 1))
    assert fit.errors == 10**30
    assert neuron.given(wide(0, 1), rows=wide(0, 2)).count() == 2
    assert lb.Arrangement([[1], [1]], wide(10**30, 10**30 + 1)).count() == 3
    assert lb.FiniteClass(wide(0, 1).to_frame()).count() == 2
    assert lb.learners.Stream(wide(3, 4).to_frame(), [0, 1]).X.tolist() == [[3], [4]]
    with pytest.raises(lb.InputError, match="row 1, column 'a'"):
        lb.Neuron(wide(1, None).to_frame())
