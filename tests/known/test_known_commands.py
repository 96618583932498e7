import json

import numpy as np
import pytest

import labelings as lb
from labelings.cli import app

LINE = "x,y\n0,no\n1,\n2,?\n3,\n4,yes\n"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, table=LINE):
        (tmp_path / "t.csv").write_text(table)
        verb, *flags = line.split()
        app([verb, "t.csv", "--label", "y", *flags, "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return command


def test_count_sample_and_enumerate_take_known_labels(run):
    assert run("count --given --positive yes")["count"] == 4
    assert run("count --given --positive yes --max-errors 1 --missing drop")["count"] == 6
    assert run("count --given --positive yes --hidden 2")["count"] == 4
    assert run("enumerate --given --positive no --weights --output all.csv")["count"] == 4
    assert run("sample --given --positive yes --output some.npz")["known_rows"] == 2
    draws = lb.load("some.npz")
    assert np.array_equal(draws.predict([[0], [4]]), [[False, True]] * 1000)


def test_nothing_agrees(run):
    table = "x,y\n0,0\n1,1\n2,0\n"
    assert run("count --given", table)["count"] == run("enumerate --given", table)["count"] == 0
    with pytest.raises(lb.InputError, match="fewest errors possible are 1"):
        run("predict", table + "3,\n")
    with pytest.raises(lb.InputError, match="none to save"):
        run("enumerate --given --output none.npz", table)


def test_predict_from_a_list_and_from_draws(run, monkeypatch):
    found = run("predict --positive yes")
    assert (found["rows_predicted"], found["kind"]) == ([1, 2, 3], "exact")
    assert found["share_of_ones"] == [0.25, 0.5, 0.75]
    monkeypatch.setattr("labelings.models.given.GivenCore.quick_listing", lambda *_: None)
    found = run("predict --positive yes --seed 0 --confidence 0.9999")
    assert found["kind"] == "statistical"
    assert np.all(np.less(found["low"], [0.25, 0.5, 0.75]))
    assert np.all(np.greater(found["high"], [0.25, 0.5, 0.75]))


@pytest.mark.parametrize(
    ("line", "table", "message"),
    [
        ("count --max-errors 1", LINE, "need --given"),
        ("count --given --input hyperplanes", LINE, "need points"),
        ("predict", LINE, "--positive"),
        ("predict", "x,y\n0,0\n1,1\n", "Every row has a label"),
    ],
)
def test_bad_options(run, line, table, message):
    with pytest.raises(lb.InputError, match=message):
        run(line, table)


@pytest.mark.parametrize("verb", ["sample", "enumerate"])
def test_weights_that_csv_cannot_hold_are_refused_before_any_work(run, monkeypatch, verb):
    monkeypatch.setattr("labelings.cli.streams.connected", None)
    with pytest.raises(lb.InputError, match="one neuron only"):
        run(f"{verb} --hidden 2 --weights --output all.csv")
