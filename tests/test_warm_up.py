"""`labelings compile` leaves nothing for a later call to compile.

This file sorts last, so that the other tests have compiled the kernels by the time that it runs.
"""

import ast
import json
import os
import signal
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from conftest import ROOT
from numba import config
from numba.extending import is_jitted

import labelings as lb
from labelings import compiled
from labelings.cli import app, warm_up

PACKAGE = Path(lb.__file__).parent
pytestmark = pytest.mark.skipif(config.DISABLE_JIT, reason="There are no kernels.")

# Python calls these only in a long count, or to read a checkpoint of 0.2.0. Other kernels call them
# with the same types, which puts them in the cache.
COMPILED_BY_A_CALLER = ("tree._descend", "quotient.write_basis")

COMPILE_THEN_USE = """
import json, warnings
import numpy as np
import labelings as lb
from labelings.cli import app
from labelings.cli.compile import used_kernels

def signatures():
    return [(f"{k.__module__}.{k.__name__}", str(s)) for k in used_kernels() for s in k.signatures]

app(["compile", "--json"], standalone_mode=False)
print(json.dumps(signatures()))

warnings.simplefilter("ignore")
iris = lb.read("examples/iris.csv", label="species")
X, y = iris.X[::10, :3], iris.y[::10] == "versicolor"
read_only = X * np.pi
read_only.flags.writeable = False
roots = [[a, f"{b}*sqrt(2)"] for a, b in (10 * X[:, :2]).astype(int).tolist()]
for data in (X, np.asfortranarray(X, np.float32), read_only, X > X.mean(axis=0), X[:, :1], roots):
    for neuron in (lb.Neuron(data), lb.Neuron(data, signs=[1] * len(data[0]))):
        neuron.count(), neuron.sample(5, rng=0).exact_weights(0), list(neuron.enumerate())
        fit = neuron.best_fit(y, sample_weight=1 + X[:, 0], rng=0)
        neuron.given(fit.labels, max_errors=1).ambiguous_rows()
for method in ("walk", "recursive", "gaussian"):
    lb.Neuron(X).sample(2, method=method, rng=0).weights
lb.Neuron(X).separation(y), lb.Neuron(X).multiplicity(y, rng=0), lb.vc_dimension(lb.Neuron(X))
for hidden in ([2], [3, 2]):
    network = lb.Network(X[:8, :2], hidden=hidden)
    network.sample(5, rng=0).layers, network.best_fit(y[:8], rng=0), network.realize(y[:8])
for data in (X[:, :2], read_only[:, :2]):  # small integers have kernels of their own
    network = lb.Network(data, hidden=[2])
    network.sample(2, method="balanced", rng=0).layers
    for model in (network, lb.Neuron(data).given([1], rows=[0])):
        model.sample(2, method="chain", steps=2, rng=0)
lb.graphs.vertex_graph(lb.families.shi(3)), lb.families.type_h(3).count()
print(json.dumps(signatures()))
"""


def doubled(x):
    return 2 * x


def names_used_by_python(node):
    """The names, and pairs such as `module.name`, outside the functions that Numba compiles."""
    decorators = [ast.unparse(one) for one in getattr(node, "decorator_list", [])]
    if any(hasattr(compiled, name) for name in decorators):
        return
    if isinstance(node, ast.Name):
        yield node.id, None
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        yield node.value.id, node.attr
    for child in ast.iter_child_nodes(node):
        yield from names_used_by_python(child)


def kernels_that_python_calls():
    """Any other kernel is compiled into its callers, and is never looked up by itself."""
    found = set()
    for path in PACKAGE.rglob("[a-z]*.py"):
        module = import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
        for name, attribute in names_used_by_python(ast.parse(path.read_text("utf-8"))):
            value = vars(module).get(name)
            if attribute and isinstance(value, ModuleType):
                value = vars(value).get(attribute)
            if is_jitted(value):
                found.add(f"{value.__module__}.{value.__name__}")
    return found


@pytest.fixture(scope="module")
def printed():
    """In a new process, which has loaded nothing. It shares the suite's cache, and so its cost."""
    line = [sys.executable, "-c", COMPILE_THEN_USE]
    done = subprocess.run(line, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


def test_it_reaches_every_kernel(printed):
    """If this fails, add a call to `cli/warm_up.py` that reaches the kernel."""
    called = kernels_that_python_calls()
    missed = called - {name for name, _ in printed[1]}
    assert len(called) > 30
    assert not {name for name in missed if not name.endswith(COMPILED_BY_A_CALLER)}


def test_other_data_and_verbs_need_no_other_types(printed):
    _, compiled_ahead, used = printed
    assert not [entry for entry in used if entry not in compiled_ahead]


def test_it_says_where_the_cache_is(printed):
    assert any(Path(printed[0]["cache"]).rglob("*.nbc"))


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(warm_up, "doubled", compiled.kernel(doubled), raising=False)
    monkeypatch.setattr(warm_up, "STEPS", {"one": lambda: warm_up.doubled(1)})
    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._save_data", full)
    with pytest.raises(lb.InputError, match=f"{tmp_path}.*NUMBA_CACHE_DIR"):
        app(["compile"], standalone_mode=False)


def test_ctrl_c_stops_the_compiler(tmp_path):
    line, empty = [sys.executable, "-m", "labelings", "compile"], {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(line, env=os.environ | empty, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr.readline().startswith("Compiling 1 of ")
        time.sleep(0.5)  # into the compiler
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=20)[1].endswith("Interrupted.\n")
    assert run.returncode == 130
