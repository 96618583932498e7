"""All that any release let a user name is still there. Additions pass."""

import ast
import dataclasses
import pickle
import tomllib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import surface

import labelings as lb

PINNED = defaultdict(lambda: defaultdict(set))
for path in (Path(__file__).parent / "stored").glob("surface-*.toml"):
    for title, entries in tomllib.loads(path.read_text()).items():
        for places, items in entries:
            for place in places:
                PINNED[title][place].update(items)


def parameters(signature):
    """The names that can go by position, and the default of each that can go by name."""
    found = ast.parse(f"def {signature}: ...").body[0].args
    ordered = [argument.arg for argument in found.posonlyargs + found.args]
    defaults = [None] * (len(ordered) - len(found.defaults)) + found.defaults + found.kw_defaults
    names = ordered + [argument.arg for argument in found.kwonlyargs]
    named = {name: d and ast.unparse(d) for name, d in zip(names, defaults, strict=True)}
    return ordered, dict(list(named.items())[len(found.posonlyargs) :])


def keeps(new, old):
    """Whether every use of the item `old` means the same with `new`."""
    if "(" not in old or new.partition("(")[:2] != old.partition("(")[:2]:
        return old in (new, new.replace("VALUE...", "VALUE"))  # a flag may become repeatable
    (old_order, old_named), (new_order, new_named) = parameters(old), parameters(new)
    return (
        new_order[: len(old_order)] == old_order
        and all(name in new_named and d in (None, new_named[name]) for name, d in old_named.items())
        and all(d is not None for name, d in new_named.items() if name not in old_named)
    )


def lost(released, today):
    today = dict(today)
    return [place for place in released if place not in today] + [
        f"{place}: {old}"
        for place, items in released.items()
        for old in items
        if place in today and not any(keeps(new, old) for new in today[place])
    ]


def test_functions_classes_and_methods_keep_their_arguments():
    assert not lost(PINNED["calls"], surface.calls())


def test_results_keep_their_members(tmp_path):
    assert not lost(PINNED["results"], surface.result_members(tmp_path))


def test_verbs_keep_their_flags():
    assert not lost(PINNED["flags"], surface.flags())


@pytest.mark.parametrize("run", sorted(p for p in PINNED["json"] if p.endswith(")")))
def test_verbs_keep_their_json_keys(run, tmp_path):
    released = {place: keys for place, keys in PINNED["json"].items() if place.startswith(run)}
    assert not lost(released, surface.json_keys(run, tmp_path))


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        ("f(a, b=1, *, c=2)", True),
        ("f(a, b=1, d=0, *, e=0, c=2)", True),
        ("f(a=0, b=1, c=2)", True),
        ("g(a, b=1, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f(a, b=1, **options)", False),
        ("f(a, b=1, *, c=3)", False),
        ("f(a, b, *, c=2)", False),
        ("f(a, *, b=1, c=2)", False),
        ("f(a, /, b=1, *, c=2)", False),
        ("f(a, d=0, b=1, *, c=2)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f", False),
    ],
)
def test_only_additions_pass(new, is_kept):
    assert (not lost({"place": ["f(a, b=1, *, c=2)"]}, {"place": [new]})) == is_kept


def test_what_the_releases_held_as_fields_stays_so():
    """Programs turn results into dictionaries, and send them between processes."""
    table = lb.FiniteClass(np.random.default_rng(0).random((2000, 40)) < 0.5)
    for result in (table.best_fit(table.matrix[7]), table.realize(table.matrix[7])):
        assert dataclasses.asdict(result)["hypothesis"] == 7
        assert len(pickle.dumps(result)) < 2000
    network, y = lb.Network([[0, 0], [0, 1], [1, 0], [1, 1]], [2]), [0, 1, 1, 0]
    for result in (network.best_fit(y, rng=0), network.realize(y, rng=0)):
        assert vars(result)["confidence"] == 1
