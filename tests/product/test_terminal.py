"""No summary sends a control code from the user's file to the terminal."""

import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import labelings as lb
from labelings.cli import app
from labelings.cli.options import verb
from labelings.cli.output import show


@pytest.mark.parametrize("name", ["count", "sample", "fit", "separation"])
def test_codes_in_a_name_are_spelled_out(name, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a\x1b]0;title\x07\x1b[2J\x9b31m\u202eb,y\n0,0\n1,0\n2,1\n", encoding="utf-8")
    text = CliRunner().invoke(app, [name, str(path), "--label", "y"], catch_exceptions=False).output
    assert r"a\x1b]0;title\x07\x1b[2J\x9b31m\u202eb" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("option", ["rng", "executor"])
def test_a_refused_value_is_shown_plainly(option):
    for value, text in (np.int64(-7), "not -7"), (-(10**5000), "thousands of digits"):
        with pytest.raises(lb.InputError, match=text):
            lb.Neuron([[0]]).sample(1, **{option: value})


def test_a_command_prints_long_integers_and_leaves_pythons_limit_as_it_was():
    before, counter = sys.get_int_max_str_digits(), typer.Typer()
    counter.command()(verb(lambda: show(True, {"count": 10**5000}, [])))
    assert CliRunner().invoke(counter).stdout.count("0") == 5000
    assert sys.get_int_max_str_digits() == before > 0
