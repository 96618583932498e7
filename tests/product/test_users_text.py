"""Users' names and values are shown plainly, and neither a spreadsheet nor a terminal runs them."""

import csv
import io
import re
import warnings

import numpy as np
import pytest
from typer.testing import CliRunner

import labelings as lb
from labelings.cli import app
from labelings.cli.experiments import write_experiment
from labelings.errors import warn

FORMULAS = ["d;=5+5;", "d\t@SUM(1)", "a;+1;-2", 'd;"=5+5"', "d; =5", "d\n=5", "d\r=5", "=5"]
CODES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\x08"


def formulas_in(text):
    rows = (row for mark in ",;\t" for row in csv.reader(io.StringIO(text, None), delimiter=mark))
    return [cell for row in rows for cell in row if re.match(r'[ "]*[-=+@]', cell)]


def run(folder, names, verb, *options):
    with (folder / "data.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[*names, "y"], *([*[k] * len(names), k // 2] for k in range(4))]
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    line = [verb, str(folder / "data.csv"), "--label", "y", "--separator", ",", *options]
    return CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize("name", FORMULAS)
def test_no_separator_makes_a_formula_of_a_column_name(name, tmp_path):
    text = run(tmp_path, [name], "enumerate", "--weights").stdout
    assert not formulas_in(text.partition("bias\n")[0])
    assert len(next(csv.reader(io.StringIO(text)))) == 6


def test_nor_of_a_cell_in_the_table_of_an_experiment(tmp_path):
    table, _ = write_experiment(tmp_path, "t", [{"name": name} for name in FORMULAS], id)
    assert not formulas_in(table.read_text())


def test_a_harmless_name_is_kept(tmp_path):
    text = run(tmp_path, ["a-b;c=d", "größe"], "enumerate", "--weights").stdout
    assert "weight_a-b;c=d,weight_größe,bias" in text


def test_a_listing_sends_no_escape_code_to_the_terminal(tmp_path):
    text = run(tmp_path, [f"a{CODES}b"], "enumerate", "--weights").output
    assert text.count(r"a\x1b]0;title\x07") == 2  # in the header, and in the summary
    assert text.replace("\n", "").isprintable()


def test_nor_does_an_error_or_a_warning(tmp_path):
    with pytest.raises(lb.InputError) as caught:
        lb.read(tmp_path / f"a{CODES}.csv")
    with warnings.catch_warnings(record=True, action="always") as said:
        warn(f"Column a{CODES} is odd.")
    for text in (str(caught.value), str(said[0].message)):
        assert r"a\x1b]0;title\x07" in text
        assert text.isprintable()


def neuron():
    return lb.Neuron([[0], [1]])


REFUSALS = {
    "class": lambda x: lb.FiniteClass([[x, 1]]),
    "label": lambda x: neuron().best_fit([x, 1]),
    "positive": lambda x: neuron().best_fit([0, 1], positive=x),
    "size": lambda x: neuron().sample(x),
    "method": lambda x: neuron().sample(1, method=x),
    "distinct": lambda x: neuron().sample(1, distinct=x),
    "confidence": lambda x: neuron().estimate_count(confidence=x),
    "time_limit": lambda x: neuron().best_fit([0, 1], time_limit=x),
    "max_work": lambda x: neuron().count(max_work=x),
    "bounds": lambda x: neuron().expect(np.sum, bounds=(x, x)),
    "draw": lambda x: neuron().sample(1).exact_weights(x),
    "edge": lambda x: lb.families.graphic([(x, x)]),
    "corruption": lambda x: lb.families.groupings([0, 1], corruption=x),
    "stay": lambda x: lb.graphs.distance_by_step(np.ones((2, 2)), 1, stay=x),
    "path": lb.load,
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refused_value_is_shown_plainly(name):
    with pytest.raises(lb.InputError, match="thousands of digits"):
        REFUSALS[name](-(10**5000))
    with pytest.raises(lb.InputError, match=r"(?<!int64\()-7"):
        REFUSALS[name](np.int64(-7))
