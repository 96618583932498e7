"""The decorators, and running without the JIT or without a folder for its cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from numba.core.errors import NumbaError

import labelings as lb
from labelings.compiled import inlined, kernel, lanes, plain_lanes

JOBS = """
import warnings
import numpy as np
import labelings as lb
from labelings.models.model import core_of
from labelings.networks.descriptions.workspace import Workspace
from labelings.sampling.sampler import EXACT

warnings.simplefilter("ignore", lb.LabelingsWarning)
warnings.simplefilter("error", RuntimeWarning)
one = {"workers": 1}
rng = np.random.default_rng(0)
tied, floats = rng.integers(-2, 3, (9, 3)), rng.standard_normal((6, 2))
floats[:3, 0] = 0.1
for X in tied, floats, rng.integers(-99, 99, (70, 1)):
    neuron, y = lb.Neuron(X), rng.random(len(X)) < 0.5
    print(neuron.count(**one), sorted(b.packed.tolist() for b in neuron.enumerate(**one)))
    for method in "exact", "recursive":
        draws = neuron.sample(5, method=method, rng=0, **one)
        print(draws.packed.tolist(), (draws.predict(X) == draws.labels).all())
    print(neuron.realize(y).realizable, neuron.best_fit(y, time_limit=None, **one).errors)
for method in "chain", "lazy-walk", "walk":
    print(lb.Neuron(tied[:4, :2]).sample(2, method=method, steps=1, rng=0, **one).packed.tolist())
network = lb.Network(tied[:7, :2], [2])
print(network.count(**one), network.sample(3, method="exact", rng=0, **one).packed.tolist())
for X in tied[:6, :2], floats:
    workspace = Workspace(core_of(lb.Network(X, [2])).shape, np.random.default_rng(0))
    found = workspace.propose(60)
    found = found.take(workspace.filter_and_label(found))
    verdicts = workspace.seek_lesser(found, np.inf)
    _, visited = workspace.run_chain(found.take([0]), 3.0, records=1)
    print(verdicts.tolist(), workspace.batch(visited, EXACT).packed.tolist())
"""


def run(code, **environment):
    line = [sys.executable, "-c", code]
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_plain_python_gives_the_results_of_compiled_code():
    assert run(JOBS, NUMBA_DISABLE_JIT="1") == run(JOBS)


def test_an_install_that_cannot_cache_works(tmp_path):
    """A file in place of each folder stops even root from writing there."""
    package = tmp_path / "labelings"
    shutil.copytree(Path(lb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    nowhere = str(package / "__pycache__" / "home")
    code = "import labelings as lb; print(lb.Neuron([[1], [2]]).rank, lb.__file__)"
    folders = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": ""}
    assert run(code, PYTHONPATH=str(tmp_path), **folders) == f"2 {package / '__init__.py'}\n"
    assert not list(tmp_path.rglob("*.nbi"))


@inlined
def _allocating_step():
    return np.zeros(3)[0]


def test_numba_still_lets_kernels_go_without_reference_counts():
    """Only the flag that turns them off makes allocation an error."""
    assert njit(lambda: np.zeros(3)[0])() == 0
    for function in (kernel(lambda: np.zeros(3)[0]), njit(lambda: _allocating_step())):
        with pytest.raises(NumbaError, match="zeros"):
            function()


def test_private_flags_are_in_one_place():
    package = Path(lb.__file__).parent
    texts = {path: path.read_text(encoding="utf-8") for path in package.rglob("*.py")}
    users = [path for path, text in texts.items() if "_nrt" in text or "njit" in text]
    assert users == [package / "compiled" / "__init__.py"]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_plain_fused_product_rounds_as_the_machine_does(dtype):
    load, store, fma = lanes.load, lanes.store, lanes.fma

    @njit
    def compiled(x, out):
        for k in range(0, len(out), 8):
            store(out, (k,), fma(load(x, (0, k)), load(x, (1, k)), load(x, (2, k))))

    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    scales = rng.choice([1, 1, 1, 1, 0, limits.tiny, limits.max / 9, np.inf], (3, 4000))
    x, out = (rng.standard_normal((3, 4000)) * scales).astype(dtype), np.empty(4000, dtype)
    with np.errstate(all="ignore"):
        x[2, ::2] = -x[0, ::2] * x[1, ::2]
        # In float32 this is just off a tie, which rounding twice would take for one.
        x[:, 1] = 1 + 2.0**-12, 1 + 2.0**-12, 2.0**-80
        plain = plain_lanes.fma(*x.view(plain_lanes.Lanes))
    compiled(x, out)
    assert np.array_equal(np.asarray(plain), out, equal_nan=True)
