"""What a user can name: calls, members of results, flags and JSON keys, found by running them.

To pin a release, run this file with that release installed, and keep what it prints in
`product/stored`. Each function here yields places, and the items found at each.
"""

import contextlib
import inspect
import io
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from typer.main import get_command

import labelings as lb
from labelings.cli import app

MODULES = [lb, lb.estimators, lb.families, lb.graphs, lb.learners, lb.plots, lb.statistics]
X, Y = [[0, 0], [0, 1], [1, 0], [1, 1], [2, 3]], [0, 1, 1, 0, 1]
PROTOCOLS = ["__array__", "__float__", "__getitem__", "__int__", "__iter__", "__len__"]
# These hand their `**options` on, so a caller can name the other method's.
FORWARDED = {"characteristic_polynomial": "whitney_numbers", "zonotope_vertices": "enumerate"}


def public_objects():
    for module in MODULES:
        for name in module.__all__:
            yield f"{module.__name__}.{name}".removeprefix("labelings."), getattr(module, name)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "labelings"


def spelled(name, function, owner=None):
    """A signature without annotations or `self`."""
    found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    if function.__name__ in FORWARDED and found[-1].kind is inspect.Parameter.VAR_KEYWORD:
        found[-1:] = list(
            inspect.signature(getattr(owner, FORWARDED[function.__name__])).parameters.values()
        )[1:]
    return f"{name}{inspect.Signature([p.replace(annotation=p.empty) for p in found])}"


def calls():
    for name, thing in public_objects():
        if not inspect.isclass(thing):
            yield name, [spelled("call", thing)]
        elif issubclass(thing, Exception):
            yield name, [f"is {base.__name__}" for base in thing.__mro__[1:-3]]
        else:
            # The constructor of Draws is documented as internal.
            yield name, [] if thing is lb.Draws else [spelled("call", thing)]
            for method, function in inspect.getmembers(thing, inspect.isfunction):
                if not method.startswith("_") and is_ours(function):
                    yield f"{name}.{method}", [spelled("call", function, thing)]


def models():
    return {
        "neuron": lb.Neuron(X),
        "network": lb.Network(X, [2]),
        "planes": lb.Arrangement(X[1:], [1, 2, 0, 1]),
        "finite": lb.families.thresholds(5),
    }


def results(folder):
    """One result of each kind, under the name of the call that gives it."""
    made = models()
    neuron, _, planes, finite = made.values()
    for name, model in made.items():
        yield name, model
        yield f"{name}.sample", (draws := model.sample(4, rng=0))
        draws.save(folder / "draws.npz")
        yield f"load({name})", lb.load(folder / "draws.npz")
        yield f"{name}.enumerate", next(iter(model.enumerate()))
        yield f"{name}.expect", model.expect(lb.statistics.same_label([0, 1]), size=20, rng=0)
        if model is not finite:
            yield f"{name}.estimate_count", model.estimate_count(rng=0)
        if model is not planes:
            yield f"{name}.realize", model.realize([1] * 5)
            yield f"{name}.best_fit", model.best_fit(Y)
            yield f"shell_decomposition({name})", lb.shell_decomposition(model, Y, rng=0)
    for name in ("neuron", "finite"):
        for measure in (
            "growth_curve",
            "mixing_complexity",
            "rademacher_complexity",
            "vc_dimension",
        ):
            yield f"{measure}({name})", getattr(lb, measure)(made[name], rng=0)
    yield "vc_dimension.sample_bounds", lb.vc_dimension(finite, rng=0).sample_bounds()
    mixing = lb.mixing_complexity(lb.families.parities(2), rng=0)
    yield "mixing_complexity.yardstick", mixing.yardstick(rng=0)
    yield "mixing_complexity.memory_exponents", mixing.memory_exponents()
    yield "mixing_complexity.perturbation_bound", mixing.perturbation_bound(1)
    yield "neuron.gates", neuron.gates(3, rng=0)
    yield "neuron.faces", neuron.faces([1] * 5)
    yield "neuron.separable_share", neuron.separable_share(rng=0)
    yield "finite.exceptional_vertices", finite.exceptional_vertices(examples=[0, 1])
    yield "finite.sufficient_partition", finite.sufficient_partition()
    yield "audit", lb.audit(neuron, methods=["exact"], size=200, rng=0)
    yield "read", lb.read(write_tables(folder) / "points.csv", label="y")
    yield "graphs.conductance", lb.graphs.conductance(lb.graphs.chamber_graph(planes))
    yield "stream", (stream := lb.learners.Stream(X, Y, rng=0))
    yield "perceptron", (learner := lb.learners.Perceptron(2))
    yield "learners.learn", lb.learners.learn(learner, stream, max_examples=3)
    yield "classifier", lb.estimators.ThresholdClassifier().fit(X, Y)


def members(place, result):
    """The members of a result, and of the results inside it. No internal class is named."""
    if hasattr(result, "_fields"):
        yield place, result._fields
    elif isinstance(result, dict | list | tuple) and not is_ours(type(result)):
        for inner in list(result.values() if isinstance(result, dict) else result)[:1]:
            yield from members(f"{place}[]", inner)
    elif is_ours(type(result)):
        classes = [(name, kind) for name, kind in public_objects() if inspect.isclass(kind)]
        items = [f"is {name}" for name, kind in classes if isinstance(result, kind)]
        items += [name for name in PROTOCOLS if hasattr(result, name)]
        inside = []
        for name in (name for name in dir(result) if not name.startswith("_")):
            if not inspect.isfunction(method := getattr(type(result), name, None)):
                items.append(name)
                inside += members(f"{place}.{name}", getattr(result, name))
            elif is_ours(method) and type(result) not in dict(classes).values():
                items.append(spelled(name, method))
        yield place, items
        yield from inside


def verbs(command=None, name="labelings"):
    command = command or get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from verbs(inner, f"{name} {word}")


def flags():
    for name, command in verbs():
        items = []
        for p in command.params:
            value = "" if getattr(p, "is_flag", False) else " VALUE" + "..." * p.multiple
            default = "" if p.default is None or p.default is False else f"={p.default}"
            items += [f"{flag}{value}{default}" for flag in p.opts] + p.secondary_opts
        yield name, items


def write_tables(folder):
    options = {"fmt": "%d", "delimiter": ",", "comments": ""}
    np.savetxt(folder / "points.csv", np.column_stack([X, Y]), header="a,b,y", **options)
    np.savetxt(folder / "class.csv", np.tri(6, 5, -1), **options)
    return folder


SOURCES = {
    "neuron": "points.csv --label y",
    "network": "points.csv --label y --hidden 2",
    "planes": "points.csv --label y --input hyperplanes",
    "class": "class.csv --input class",
}
# Time limits are out of reach, so that the keys do not depend on the machine's speed.
VERBS = {
    "sample --size 3 --seed 0": "neuron network planes class",
    "count": "neuron network planes class",
    "enumerate": "neuron",
    "fit --time-limit 900 --seed 0": "neuron network",
    "capacity --time-limit 900 --seed 0": "neuron network class",
    "audit --size 200 --seed 0": "neuron network",
    "report --time-limit 900 --seed 0": "neuron network class",
}
RUNS = {
    f"{verb.split()[0]}({name})": f"{verb} {SOURCES[name]}"
    for verb, names in VERBS.items()
    for name in names.split()
} | {
    "count(estimate)": f"count {SOURCES['neuron']} --estimate --seed 0",
    "experiment(conductance)": "experiment conductance --max-dimension 2 --max-chambers 32 "
    "--seed 0",
    "experiment(memory)": "experiment memory --bits 4 --trials 1 --max-examples 20 --seed 0",
    "experiment(corruption)": "experiment corruption --levels 2 --images 20 --trials 2 --epochs 1 "
    "--time-limit 0 --seed 0",
}


def json_keys(run, folder):
    with contextlib.chdir(write_tables(folder)), contextlib.redirect_stdout(io.StringIO()) as out:
        app([*RUNS[run].split(), "--json"], standalone_mode=False)
    found = defaultdict(dict)
    for place, keys in _objects(run, json.loads(out.getvalue())):
        found[place] |= dict.fromkeys(keys)
    return found.items()


def _objects(place, value):
    if isinstance(value, list):
        for item in value:
            yield from _objects(f"{place}[]", item)
    elif isinstance(value, dict):
        yield place, value
        for key, item in value.items():
            yield from _objects(f"{place}.{key}", item)


def result_members(folder):
    return [line for place, result in results(folder) for line in members(place, result)]


def as_toml(title, section):
    """Places with the same items share an entry."""
    groups = defaultdict(list)
    for place, items in section:
        groups[tuple(items)].append(place)
    entries = (
        f"  [{_wrapped(places)},\n   {_wrapped(items)}],\n" for items, places in groups.items()
    )
    return f"{title} = [\n{''.join(entries)}]"


def _wrapped(words):
    lines = [""]
    for word in map(json.dumps, words):
        if lines[-1] and len(lines[-1] + word) > 92:
            lines.append("")
        lines[-1] += f"{word}, "
    return "[" + "\n    ".join(map(str.rstrip, lines)).removesuffix(",") + "]"


if __name__ == "__main__":
    print(
        f"# labelings {lb.__version__}, from tests/surface.py. An entry is [places, their items]."
    )
    with tempfile.TemporaryDirectory() as scratch:
        print(as_toml("calls", calls()))
        print(as_toml("results", result_members(Path(scratch))))
        print(as_toml("flags", flags()))
        print(as_toml("json", [found for run in RUNS for found in json_keys(run, Path(scratch))]))
