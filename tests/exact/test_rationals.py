"""Reading the user's numbers."""

import datetime
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import labelings as lb
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix


@pytest.mark.parametrize("text", ["1e999999999", "-1e-999999999", "7e32768", "1e-10001"])
def test_huge_exponents_are_refused(text):
    with pytest.raises(lb.TooLarge, match="row 1, column 0"):
        lb.Neuron([[1], [Decimal(text)]])


def test_exponents_far_past_the_range_of_floats_are_exact():
    entries = [[Decimal("1e10000")], [Decimal("-3e-10000")], [Decimal("0e999999999")]]
    expected = [[10**10000], [Fraction(-3, 10**10000)], [0]]
    assert rational_matrix(entries).fractions().tolist() == expected
    assert lb.Neuron(entries).rank == 2


@pytest.mark.parametrize("tens", [-1, 633, 10**12])
def test_stored_powers_of_ten_must_be_those_of_floats(tens):
    arrays = rational_matrix(np.array([[5e-324], [1e308]])).to_arrays()
    assert RationalMatrix.from_arrays(arrays).tens.max() == 632
    with pytest.raises(ValueError, match="one matrix"):
        RationalMatrix.from_arrays(arrays | {"tens": np.array([[0], [tens]])})


WRONG = [
    *(None, 3, 1.5, "text", b"bytes", object(), len, int, np.ndarray, pd.DataFrame, {1: 2}, {1}),
    *(range(10**30), iter([[1]]), slice(1), np.zeros((2, 2, 2)), np.array(3), pd.Series([1])),
    *([[1], [2, 3]], [[1], 2], [[[1], 2]], [[1, [2, 3]]], [{1: 2}], [{1}], ["ab", "cd"], [[None]]),
    *([np.array(1), np.array(2)], [np.zeros((2, 2)), np.zeros((2, 3))], [range(10**12)]),
    *([[1j]], [["1"]], [[b"1"]], [[len]], [[datetime.date(2020, 1, 1)]], [[pd.NA]], [[np.inf]]),
    *([[Decimal("sNaN")]], [[Decimal("-Infinity")]], [[(10**5000,), 1]], [[{10**5000}]]),
    *(np.zeros((1, 1), dtype) for dtype in ("M8[s]", "m8[s]", "V4", "i4,i4", complex)),
    np.ma.masked_all((1, 1), "U1"),
    pd.DataFrame({"a": [[1, 2]]}),
    pl.DataFrame({"a": [[1, 2]]}),
    pl.DataFrame({"a": [{"b": 1, "c": 2}]}),
    pl.DataFrame({"a": [[1, 2]]}, schema={"a": pl.Array(pl.Int64, 2)}),
    SimpleNamespace(shape="wide"),
    SimpleNamespace(shape=None),
    SimpleNamespace(toarray=3),
    SimpleNamespace(columns=1, dtypes=2),
]


@pytest.mark.parametrize("data", WRONG, ids=range(len(WRONG)))
def test_anything_but_a_matrix_of_numbers_gets_the_products_own_error(data):
    with pytest.raises((lb.InputError, lb.TooLarge), match=r"^X "):
        rational_matrix(data)
