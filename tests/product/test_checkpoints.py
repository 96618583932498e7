"""Checkpoints with arrays, and the memory of a count."""

import itertools
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import labelings as lb
from labelings.arrangement.count.symmetry.orbits import OrbitCount
from labelings.cli import app
from labelings.files.checkpoints import Checkpoint
from labelings.parallel import progress

STORED = Path(__file__).parent / "stored" / "resonance-7-3.checkpoint"
KILLED = """
import os, signal, sys
import labelings as lb
from labelings.arrangement.count.symmetry.orbits import OrbitCount
from labelings.files import checkpoints

def write(path, job, state, write=checkpoints._write, saves=[]):
    saves.append(1)
    if len(saves) == 4 and sys.argv[2] == "saving":
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    write(path, job, state)
    if len(saves) == 4:
        os.kill(os.getpid(), signal.SIGKILL)

checkpoints._write, checkpoints.Checkpoint.is_due = write, True
lb.families.resonance(8).count(checkpoint=sys.argv[1], memory=1e5)
"""


def test_a_count_that_is_killed_three_times_and_once_in_a_save_is_right(tmp_path):
    path, states = tmp_path / "count", set()
    for moment in ("counting", "counting", "saving"):
        assert subprocess.run([sys.executable, "-c", KILLED, path, moment]).returncode == -9
        states.add(path.read_bytes())
    assert (len(states), len(list(tmp_path.iterdir()))) == (3, 2)
    assert lb.families.resonance(8).count(checkpoint=path) == 419_172_756_930  # OEIS A034997
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data + b"0",
        lambda data: data[:-9] + b"\xff" + data[-8:],
    ],
)
def test_a_damaged_array_is_refused_and_left(tmp_path, damage):
    (path := tmp_path / "count").write_bytes(data := damage(STORED.read_bytes()))
    with pytest.raises(lb.InputError, match="damaged"):
        lb.families.resonance(7).count(checkpoint=path)
    assert path.read_bytes() == data


def test_arrays_are_saved_and_read_with_no_second_copy(tmp_path, monkeypatch):
    monkeypatch.setattr("labelings.files.checkpoints._BLOCK_BYTES", 2**16)
    array = np.arange(2**21, dtype=np.int32).reshape(-1, 4)
    tracemalloc.start()
    with Checkpoint(tmp_path / "state", lambda: "job", [{"few": array[:0], "many": array}]):
        pass
    (state,) = Checkpoint(tmp_path / "state", lambda: "job", [None]).state
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 10
    assert state["few"][:].shape == (0, 4)
    assert np.array_equal(state["many"][5:9], array[5:9])


MODELS = lb.Neuron([[0], [1]]), lb.Arrangement([[1]]), lb.Network([[0]], [2]), lb.FiniteClass([[1]])


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_memory_is_checked_at_once(model):
    assert model.count(memory=1e6) == model.count()
    with pytest.raises(lb.TooLarge, match="this machine has"):
        model.count(memory=1e18)
    for bad in (8, -1, "8GB", float("nan"), True):
        with pytest.raises(lb.InputError, match="such as 8e9"):
            model.count(memory=bad)


def test_the_command_refuses_too_much_memory_and_does_not_estimate():
    with pytest.raises(lb.TooLarge, match="this machine has"):
        CliRunner().invoke(app, ["count", "-", "--memory", "1e18"], catch_exceptions=False)


def test_progress_names_the_rank_and_the_time_left(monkeypatch):
    seen, call = [], progress.Stage.__call__

    def watched(stage, amount):
        call(stage, amount)
        seen.append((stage.description, stage.time_left))

    monkeypatch.setattr(progress.Stage, "__call__", watched)
    lb.families.resonance(8).count(workers=1)
    assert any(name == "Counting, rank 5 of 5" and "left" in left for name, left in seen)


def test_one_high_guess_of_the_work_left_is_forgotten(monkeypatch):
    totals, guesses = [], itertools.chain([1e6], itertools.repeat(0))
    monkeypatch.setattr(OrbitCount, "work_left", property(lambda _: next(guesses)))
    monkeypatch.setattr(progress.Stage, "__call__", lambda stage, _: totals.append(stage.total))
    lb.families.resonance(8).count(workers=1)
    assert totals[-1] < 1e6 <= max(filter(None, totals))


def test_the_time_left_ignores_what_an_earlier_run_did(monkeypatch):
    stage = progress.Stage("Counting", 1000, started=0)
    monkeypatch.setattr(progress.time, "monotonic", itertools.repeat(60).__next__)
    stage.skip(500)
    assert stage.time_left == ""
    stage(100)
    assert stage.time_left == "about 4 min left"
