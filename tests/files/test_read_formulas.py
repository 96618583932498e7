"""Cells such as `sqrt(2)` reach the models as text."""

from decimal import Decimal
from fractions import Fraction

import pytest

import labelings as lb


def read(tmp_path, text, **options):
    (path := tmp_path / "cells.csv").write_text(text, "utf-8")
    return lb.read(path, **options)


@pytest.mark.parametrize("header", ["", "x,y,z\n"])
def test_formulas_and_the_fractions_beside_them_are_features(tmp_path, header):
    table = read(tmp_path, header + "(1+sqrt(5))/2,1,0\ncos(pi/7),-1/2,0.25\n3,2^(1/3),1\n")
    assert table.X.tolist() == [
        ["(1+sqrt(5))/2", 1, 0],
        ["cos(pi/7)", Fraction(-1, 2), Decimal("0.25")],
        [3, "2^(1/3)", 1],
    ]


def test_formulas_stay_text_as_labels_and_categories(tmp_path):
    text = "a,b,c\n1,sqrt(2),sqrt(3)\n2,sqrt(4),1\n3,sqrt(2),1\n"
    for one_hot in (True, ["b"]):
        table = read(tmp_path, text, label="c", one_hot=one_hot)
        assert table.columns == ["a", "b=sqrt(2)", "b=sqrt(4)"]
        assert table.y.tolist() == ["sqrt(3)", "1", "1"]


@pytest.mark.parametrize("cells", ["2024-05-01,sqrt(2)", "sqrt(y),1"])
def test_other_text_is_refused(tmp_path, cells):
    with pytest.raises(lb.InputError, match="not a number"):
        read(tmp_path, f"a,b\n1,2\n{cells}\n3,4\n")


@pytest.mark.parametrize("cell", ["sqrt5", "(1+√5)/2", "Sqrt[5]"])
def test_a_root_in_another_notation_is_told_ours(tmp_path, cell):
    with pytest.raises(lb.InputError, match=r"as in sqrt\(5\)"):
        read(tmp_path, f"a,b\n1,2\n{cell},1\n3,4\n")


def test_rows_with_gaps_are_dropped_beside_formulas(tmp_path):
    with pytest.warns(lb.LabelingsWarning, match="Dropped 1"):
        table = read(tmp_path, "a,b\nsqrt(2),1\n,2\n3,4\n", missing="drop")
    assert table.X.tolist() == [["sqrt(2)", 1], [3, 4]]
