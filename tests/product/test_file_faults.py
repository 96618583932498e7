"""Damaged files, full disks and read-only files get an error that names the file."""

import errno
import io
import re
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

import labelings as lb
from labelings.cli import app
from labelings.cli.experiments import write_experiment
from labelings.files.atomic import replacing

X = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.fixture
def saved(tmp_path):
    lb.FiniteClass(X).sample(5, rng=0).save(tmp_path / "draws.npz")
    return tmp_path / "draws.npz"


def test_a_flipped_bit_in_the_directory_is_refused_or_harmless(saved):
    data, draws = saved.read_bytes(), lb.load(saved)
    start, rng, refused = data.index(b"PK\x01\x02"), np.random.default_rng(0), 0
    # Every bit of the first entry and of the end record, and one in each byte between.
    for place in range(start, len(data)):
        for bit in [rng.integers(8)] if start + 46 <= place < len(data) - 22 else range(8):
            saved.write_bytes(data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :])
            try:
                loaded = lb.load(saved)
            except lb.InputError as error:
                refused += f"{saved} is not a file of draws" in str(error)
                continue
            assert np.array_equal(loaded.labels, draws.labels)
            assert np.array_equal(loaded.hypotheses, draws.hypotheses)
    assert refused > 300


def test_a_flipped_bit_in_a_shape_does_not_lose_draws(saved):
    draws = lb.Neuron(np.arange(400)[:, None]).sample(3000, rng=0)
    lb.models.draws.save(saved, [draws], weights=False)
    saved.write_bytes(saved.read_bytes().replace(b"(3000,", b"(2000,"))
    with pytest.raises(lb.InputError, match="damaged"):
        lb.load(saved)


@pytest.mark.parametrize(
    ("dtype", "shape"), [("|u1", (10**15, 1)), ("<f8", (10**30,)), ("<U0", (10**15,))]
)
def test_a_huge_declared_array_is_damage(saved, dtype, shape):
    header = io.BytesIO()
    layout = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, layout)
    with zipfile.ZipFile(saved, "a") as zipped:
        zipped.writestr("huge.npy", header.getvalue())
    with pytest.raises(lb.InputError, match=r"draws\.npz .* damaged"):
        lb.load(saved)


def test_a_file_that_numpy_compressed_again_opens(saved):
    labels = lb.load(saved).labels
    with np.load(saved) as file:
        arrays = dict(file)
    np.savez_compressed(saved, **arrays)
    assert np.array_equal(lb.load(saved).labels, labels)


def sample_to(path):
    app(["sample", str(path.with_name("in.csv")), "--output", str(path)], standalone_mode=False)


WRITERS = {
    "draws.npz": lambda path: lb.Neuron(X).sample(5, rng=0).save(path),
    "out.npz": sample_to,
    "out.csv": sample_to,
    "count.json": lambda path: lb.Neuron(X).count(checkpoint=path),
    "table.csv": lambda path: write_experiment(path.parent, "table", [{"a": "b" * 99}], id),
    "plot.png": lambda path: write_experiment(path.parent, "plot", [{"a": 1}], id),
}


@pytest.fixture(params=WRITERS)
def written(request, tmp_path):
    """A file that is there already, and a call that would replace it."""
    (tmp_path / "in.csv").write_text("a\n1\n2\n")
    path, write = tmp_path / request.param, WRITERS[request.param]
    write(path)
    return path, lambda: write(path)


def contents(folder):
    return {path.name: (path.stat().st_ino, path.read_bytes()) for path in folder.iterdir()}


@contextmanager
def full_disk():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.usefixtures("capsys")  # keeps the command's output in memory
def test_a_full_disk_names_the_file_and_loses_nothing(written, tmp_path):
    (path, write), before = written, contents(tmp_path)
    with pytest.raises(lb.InputError, match=re.escape(f"write {path}: ")) as caught, full_disk():
        write()
    assert isinstance(caught.value, OSError)
    assert caught.value.errno == errno.EFBIG
    assert contents(tmp_path) == before


def test_a_read_only_file_is_not_replaced(written, tmp_path):
    (path, write), before = written, contents(tmp_path)
    path.chmod(0o444)
    with pytest.raises(lb.InputError, match=re.escape(f"{path}: it is read-only")):
        write()
    assert contents(tmp_path) == before


def test_another_error_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(ConnectionResetError), replacing(tmp_path / "out.csv"):
        raise ConnectionResetError(errno.ECONNRESET, "The scheduler is gone")
