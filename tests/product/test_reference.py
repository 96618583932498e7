"""The API reference is up to date, and the examples in the docstrings print what they show."""

import doctest
import importlib
import inspect
import shutil
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
import surface
from conftest import ROOT

import labelings as lb

WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


def test_the_reference_matches_the_docstrings(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs" / "reference.py", tmp_path / "new"], check=True)
    is_fresh = (tmp_path / "new").read_bytes() == (ROOT / "docs" / "reference.md").read_bytes()
    assert is_fresh, "Run python docs/reference.py."


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    names = {"lb": lb, "np": np}
    outcome = doctest.testmod(importlib.import_module(module), globs=names, verbose=False)
    plt.close("all")
    assert outcome.attempted
    assert not outcome.failed


def test_each_public_class_function_and_verb_has_an_example():
    things = dict(surface.public_objects())
    for model in (lb.Neuron, lb.Arrangement, lb.FiniteClass):  # a network has the same verbs
        verbs = inspect.getmembers(model, inspect.isfunction)
        things |= {f"{model.__name__}.{name}": verb for name, verb in verbs if name[0] != "_"}
    assert not [
        name
        for name, thing in things.items()
        if ">>> " not in (inspect.getdoc(thing) or "")
        and not (inspect.isclass(thing) and issubclass(thing, Exception))
    ]
