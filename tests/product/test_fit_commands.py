"""The commands `fit` and `multiplicity`, and `--signs`."""

import csv
import itertools
import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import labelings as lb
from labelings.cli import app

RULE = "a,b,c,d,y\n" + "".join(
    f"{a},{b},{c},{d},{'yes' if 2 * a + b + c >= 2 else 'no'}\n"
    for a, b, c, d in itertools.product([0, 1], repeat=4)
)
LINE = "x,site,y\n0,=A1,0\n1,=A1,0\n2,=A1,\n3,b,1\n4,b,1\n9,b,\n"
CUBE = "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in itertools.product([0, 1], repeat=3))


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, table):
        Path("t.csv").write_text(table)
        verb, *flags = shlex.split(line)
        app([verb, "t.csv", *flags], standalone_mode=False)
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in flags else printed

    return command


def test_fit_prints_a_score_card(run):
    card = "Score card: predict yes where the total is 2 or more.\n  2 × a\n  1 × b\n  1 × c\n"
    assert card + "  and no points for 1 other feature" in run("fit --label y --positive yes", RULE)
    facts = run("fit --label y --positive yes --json", RULE)
    assert (facts["exact_weights"], facts["exact_bias"]) == ([2, 1, 1, 0], -2)
    assert (facts["timed_out"], facts["signs"]) == (False, None)
    assert run("fit --label y --positive yes --time-limit 0 --json", RULE)["timed_out"]


def test_fit_with_few_features(run):
    facts = run("fit --label y --positive yes --max-features 1 --json", RULE)
    assert (facts["errors"], facts["proved"], facts["exact_weights"]) == (2, True, [1, 0, 0, 0])
    assert facts["weights"][1:] == [0, 0, 0]
    assert "predicts yes for every row" in run(
        "fit --label y --positive yes --max-features 0", RULE
    )


@pytest.mark.parametrize(
    ("option", "signs"),
    [
        ("+", [1, 1, 1]),
        ("-1,1,-1", [-1, 1, -1]),
        ("'c=-, a=+' --signs b=1", [1, 1, -1]),
    ],
)
def test_signs_in_each_spelling(option, signs, run):
    facts = run(f"count --signs {option} --json", CUBE)
    assert (facts["count"], facts["signs"]) == (20, signs)


def test_each_verb_takes_signs(run):
    labelled = "--label y --positive no --signs + --json"
    assert run(f"fit {labelled}", RULE)["errors"] == 6
    assert run(f"count --given {labelled}", RULE)["count"] == 0
    assert run(f"separation {labelled}", RULE)["kind"] == "overlap"
    assert run(f"multiplicity {labelled}", RULE)["fit"]["errors"] == 6
    assert run("capacity --signs + --json", CUBE)["vc_dimension"]["value"] == 3
    assert run("audit --signs + --size 200 --method exact --json", CUBE)["count"]["value"] == 20
    run("sample --signs - --output some.npz", CUBE)
    assert (lb.load("some.npz").weights <= 0).all()
    run("enumerate --signs + --weights --output all.csv", CUBE)
    table = np.loadtxt("all.csv", delimiter=",", skiprows=1)
    assert table.shape == (20, 8 + 4)
    assert (table[:, 8:11] >= 0).all()


def test_multiplicity_counts_unlabelled_rows_and_groups(run):
    line = "multiplicity --label y --groups site --drop site --tolerance 0.25"
    facts = run(f"{line} --output rows.csv --json", LINE)
    assert (facts["known_rows"], facts["fit"]["errors"], facts["max_errors"]) == (4, 0, 1)
    assert (facts["ambiguous_rows"], facts["open_rows"]) == ([1, 2, 3], [])
    assert facts["discrepancy"] == {"value": 2, "low": 2, "high": 2, "kind": "exact"}
    rates = {group: (rate["low"], rate["high"]) for group, rate in facts["rates"].items()}
    assert rates == {"site==A1": (0, pytest.approx(2 / 3)), "site=b": (pytest.approx(2 / 3), 1)}
    assert facts["errors_without"]["x"]["value"] == 2
    with open("rows.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == ["0", "0", "", "1", "1", ""]
    assert [row["status"] for row in rows] == ["stable", *["ambiguous"] * 3, "stable", "stable"]
    assert rows[5] == {
        "row": "5",
        "label": "",
        "prediction": "1",
        "status": "stable",
        "group": "site=b",
    }
    assert "site=b" in run(line, LINE)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("fit --plot p.PNG", b"\x89PNG"),
        ("fit --plot p.pdf", b"%PDF"),
        ("multiplicity --plot p.svg", b"<?xml"),
    ],
)
def test_plots_are_written(line, start, run):
    run(f"{line} --label y --positive yes", RULE)
    assert Path(line.split()[-1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("multiplicity --label y --tolerance -0.1", "a share from 0 to under 1"),
        ("multiplicity --label y --tolerance 1", "0.01 for 1%"),
        ("multiplicity --label y --tolerance 5", "0.01 for 1%"),
        ("multiplicity --label y --groups sex", "no column 'sex' for groups"),
        ("multiplicity --label y --output rows.csv --plot p.png", "--positive"),
        ("multiplicity", "--label"),
        ("multiplicity --label y --output t.csv", "would replace the input"),
        ("multiplicity --label y --output rows.txt", "must end in .csv"),
        ("fit --label y --plot p.jpg", "must end in .png or .pdf or .svg"),
        ("fit --label y --plot nowhere/p.png", "Cannot write"),
        ("fit --label y --hidden 2 --max-features 1", "for one neuron"),
        ("count --label y --hidden 2 --signs +", "for one neuron"),
        ("count --label y --signs 1", "each of the 2 features: a, b"),
        ("count --label y --signs a=+,-", "must name each column"),
        ("count --label y --signs z=+", "'z', which is not a column"),
        ("count --label y --signs a=up", "'up' in place of a sign"),
        ("count --label y --signs a=+,a=-", "two different signs"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(line, message, run):
    with pytest.raises(lb.InputError, match=message):
        run(line, "a,b,y\n0,1,0\n1,0,1\n2,2,2\n")
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
