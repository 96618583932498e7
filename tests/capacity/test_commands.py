import csv
import json

import numpy as np
import pytest
from capacity import slow_capacity as slow
from matplotlib.image import imread
from typer.testing import CliRunner

import labelings as lb
from labelings.cli import app
from labelings.cli.experiments import write_experiment
from labelings.families import finite as named


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_capacity_of_a_class(tmp_path):
    path = tmp_path / "parities.csv"
    np.savetxt(path, named.parities(4).matrix, "%d", ",")
    facts = json.loads(run("capacity", path, "--input", "class", "--seed", 0, "--json"))
    assert facts["mixing_complexity"]["value"] == pytest.approx(8)
    assert facts["mixing_complexity"]["exact"]
    assert facts["vc_dimension"]["high"] == 3
    assert facts["growth_curve"]["low"][:5] == [2, 4, 8, 15, 15]
    assert facts["sufficient_partition"]["size"] == 16
    assert facts["memory_exponents"]["kind"] == "asymptotic"
    assert "Mixing complexity  8 (exact)" in run("capacity", path, "--input", "class")


def test_capacity_of_a_neuron_with_labels(tmp_path):
    path, cube = tmp_path / "cube.csv", slow.cube(3)
    rows = np.column_stack([cube, cube.sum(axis=1) % 2])
    np.savetxt(path, rows, "%d", ",", header="a,b,c,odd", comments="")
    facts = json.loads(run("capacity", path, "--label", "odd", "--json"))
    assert 4 * facts["mixing_complexity"]["d_low"] ** 2 == pytest.approx(1352 / 19)
    table = slow.threshold_functions(3)
    assert facts["rademacher_complexity"]["value"] == float(slow.rademacher(table))
    errors = (table != rows[:, -1]).sum(axis=1)
    assert facts["shells"]["counts"] == np.bincount(errors, minlength=9).tolist()


def test_bad_input_exits_with_a_message(command, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("0,1\n0.5,1\n")
    finished = command("capacity", path, "--input", "class")
    assert finished.returncode == 2
    assert "row 1, column 0 holds 0.5" in finished.stderr
    assert "Traceback" not in finished.stderr


def test_the_memory_experiment(tmp_path):
    options = ["--bits", 6, "--trials", 7, "--max-examples", 400, "--seed", 0]
    facts = json.loads(
        run("experiment", "memory", "--output", tmp_path / "new", *options, "--json")
    )
    rows = {(x["class"], x["hypotheses"], x["learner"]): x for x in read_table(facts["table"])}
    assert len(rows) == len(facts["rows"]) == 2 * (4 + 6)
    guessing, solving = (rows["parities", "63", name] for name in ("guessing", "elimination"))
    assert int(guessing["memory_bits"]) < int(solving["memory_bits"])
    assert int(guessing["examples"]) > int(solving["examples"])
    assert float(solving["confidence"]) == pytest.approx(1 - 2 / 2**7, abs=1e-4)
    assert rows["parities", "63", "perceptron"]["examples"] == ""
    assert imread(facts["plot"]).std() > 0


def test_the_corruption_experiment(tmp_path):
    options = ["--levels", 2, "--images", 200, "--trials", 2, "--epochs", 150, "--time-limit", 0.5]
    run("experiment", "corruption", "--output", tmp_path, *options, "--seed", 0)
    clean, labels, _, pixels = read_table(tmp_path / "corruption.csv")
    assert float(labels["mixing_high"]) > 2 * float(clean["mixing_high"])
    assert pixels["mixing_high"] == clean["mixing_high"]
    for spoilt in (labels, pixels):
        assert float(spoilt["train_error"]) < 0.1
        assert float(spoilt["test_error"]) > 0.35 > 2 * float(clean["test_error"])
    assert imread(tmp_path / "corruption.png").std() > 0


def test_output_keeps_text_inert_and_survives_a_failed_plot(tmp_path):
    table, _ = write_experiment(tmp_path, "trial", [{"name": "=1+1", "x": -2}], lambda ax: None)
    assert read_table(table) == [{"name": "'=1+1", "x": "-2"}]
    with pytest.raises(ValueError, match="Unknown symbol"):
        write_experiment(tmp_path, "trial", [{"x": 3}], lambda ax: ax.set_title(r"$\nosuch$"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["trial.csv", "trial.png"]
    assert read_table(table)[0]["x"] == "-2"
    with pytest.raises(lb.InputError, match="Cannot make the folder"):
        run("experiment", "memory", "--output", table / "below")
