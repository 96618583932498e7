"""Cached kernels: an upgrade replaces them, and a cache that fails costs only time."""

import ast
import errno
import os
import shutil
import subprocess
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest
from conftest import ROOT
from hatchling.builders.wheel import WheelBuilder
from numba.core import caching

import labelings as lb
from labelings.compiled import kernel

PACKAGE = Path(lb.__file__).parent
PROBE = """
import numpy as np
from labelings.compiled import kernel
from labelings.compiled.random import random_unit

@kernel
def probe(state):
    return random_unit(state)

print(probe(np.zeros(4, np.uint64)), sum(probe.stats.cache_hits.values()))
"""


def test_an_upgrade_that_changes_only_a_helper_replaces_the_kernel(tmp_path):
    project, source = tmp_path / "project", tmp_path / "project" / "src" / "labelings"
    shutil.copytree(PACKAGE, source, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    (source / "probe.py").write_text(PROBE)
    venv.create(tmp_path / "env")
    folders = sysconfig.get_paths("venv", dict.fromkeys(["base", "platbase"], tmp_path / "env"))
    python = Path(folders["scripts"], "python")
    Path(folders["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    environment = {
        k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "PYTHONPATH")
    }

    def run(*line):
        done = subprocess.run([python, *line], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    def install():
        (wheel,) = WheelBuilder(str(project)).build(directory=str(tmp_path), versions=["standard"])
        run("-m", "pip", "install", "--upgrade", "--no-deps", "--no-index", "--no-compile", wheel)

    install()
    assert [run("-m", "labelings.probe") for _ in range(2)] == [["0.0", "0"], ["0.0", "1"]]
    for path, old, new in (
        (source / "compiled" / "random.py", "* 2.0**-53", "* 2.0**-53 + 7"),
        (project / "pyproject.toml", f'"{lb.__version__}"', '"99"'),
    ):
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    install()
    assert run("-m", "labelings.probe") == ["7.0", "0"]
    assert len(list(Path(folders["purelib"]).rglob("probe*.nbc"))) == 1


def test_the_stamp_follows_the_imports_that_the_parser_sees():
    from labelings.compiled import cache

    for path in PACKAGE.rglob("*.py"):
        expected = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import) and path.parent.name != "cli":
                assert not any(alias.name.startswith("labelings") for alias in node.names), path
            if isinstance(node, ast.ImportFrom):
                assert not node.level, path
                module = PACKAGE.parent.joinpath(*node.module.split("."))
                inner = (module / f"{alias.name}.py" for alias in node.names)
                expected |= {module.with_suffix(".py"), module / "__init__.py", *inner}
        found = cache._Source(path).imports
        assert set(filter(Path.exists, expected)) <= found, path
        assert all(map(Path.exists, found)), path


def doubled(x):
    return 2 * x


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("failing", ["_save_index", "_save_data"])
def test_a_full_disk_costs_only_time(folder, monkeypatch, failing):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, failing, full)
        assert kernel(doubled)(2) == 4
    assert not list(folder.rglob("*.nbc"))
    assert kernel(doubled)(3) == 6


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(folder, suffix):
    kernel(doubled)(1)
    (path,) = folder.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert kernel(doubled)(2) == 4
    again = kernel(doubled)
    assert again(3) == 6
    assert again.stats.cache_hits


@pytest.mark.parametrize("has_own_folder", [True, False])
def test_a_cache_serves_a_user_who_cannot_write_to_it(folder, monkeypatch, has_own_folder):
    kernel(doubled)(1)
    temporary_file = tempfile.TemporaryFile

    def refusing(dir):  # how Numba tests a folder; the superuser would pass any mode
        if not has_own_folder or Path(dir).is_relative_to(folder):
            raise PermissionError(errno.EACCES, "Permission denied")
        return temporary_file(dir=dir)

    monkeypatch.setattr(tempfile, "TemporaryFile", refusing)
    again = kernel(doubled)
    assert not Path(again.stats.cache_path).is_relative_to(folder)
    assert again(3) == 6
    assert again.stats.cache_hits
