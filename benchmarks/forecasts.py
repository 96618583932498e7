"""Set forecasts of work beside the measured CPU time, for every method that "auto" can take.

python benchmarks/forecasts.py [draws] [networks] [known] [counts]

The target is agreement within a factor of 5. Pilots and compiling are done before the timing.
"""

import math
import time
import warnings

import numpy as np
from harness import IRIS, main

import labelings as lb
from labelings.arrangement.count.plans import plan_for
from labelings.arrangement.count.whitney import count_chambers
from labelings.models.drawing import choose_sampler, sample
from labelings.models.model import core_of
from labelings.parallel import Runner, Seed

FACTOR = 5
ENOUGH = 1.0  # modelled seconds, to which the number of draws is raised


def gaussian(n, d):
    return np.random.default_rng(0).standard_normal((n, d)).round(4)


def iris():
    return lb.read(IRIS, label="species")


def row(name, forecast, job):
    started = time.process_time()
    job()
    seconds = time.process_time() - started
    figures = f"forecast {forecast:.3g} s; measured / forecast = {seconds / forecast:.2f}"
    return name, figures, seconds, 1 / FACTOR <= seconds / forecast <= FACTOR


def drawn(name, model, method):
    core, runner, size = core_of(model), Runner(1), 1
    sampler = choose_sampler(core, method, size, runner)
    while sampler.work(size, runner) < ENOUGH and size * core.bits_per_draw < 2**31:
        size *= 2
    sample(core, 1, method, Seed(1), runner, steps=1 if sampler.takes_steps else None)
    forecast = sampler.work(size, runner)
    return row(f"{name}, {method}", forecast, lambda: sample(core, size, method, Seed(0), runner))


def draws():
    table = np.random.default_rng(0).random((1000, 200)) < 0.5
    shuffled = np.random.default_rng(0).permutation(np.array(lb.families.braid(30).normals))
    yield drawn("iris", lb.Neuron(iris().X), "exact")
    yield drawn("1000 × 10", lb.Neuron(gaussian(1000, 10)), "exact")
    yield drawn("1000 × 100", lb.Neuron(gaussian(1000, 100)), "exact")
    yield drawn("7-bit cube", lb.Neuron(lb.families.cube_points(7)), "exact")
    yield drawn("table", lb.FiniteClass(table), "exact")
    yield drawn("braid 30", lb.Arrangement(shuffled), "chain")
    yield drawn("iris", lb.Neuron(iris().X), "chain")


def networks():
    X = iris().X
    for hidden, methods in (
        ([2], ["exact", "balanced"]),
        ([3], ["exact", "balanced"]),
        ([5], ["chain"]),
        ([8], ["sequential", "chain", "layerwise"]),
        ([12], ["fitted"]),
        ([32], ["fitted"]),
    ):
        for method in methods:
            yield drawn(f"iris {hidden}", lb.Network(X, hidden), method)
    yield drawn("listed, 10 × 2 [2]", lb.Network(gaussian(10, 2), [2]), "exact")
    yield drawn("2000 × 20 [64, 64]", lb.Network(gaussian(2000, 20), [64, 64]), "layerwise")


def known():
    table, wide = iris(), gaussian(200, 12)
    y, rows = table.y == "virginica", np.arange(0, 150, 30)
    yield drawn("iris given all", lb.Neuron(table.X).given(y, max_errors=5), "exact")
    yield drawn("iris given 5", lb.Neuron(table.X).given(y[rows], rows=rows), "exact")
    yield drawn("iris given 5", lb.Neuron(table.X).given(y[rows], rows=rows), "chain")
    yield drawn("iris [2] given 5", lb.Network(table.X, [2]).given(y[rows], rows=rows), "exact")
    yield drawn("iris [2] given 5", lb.Network(table.X, [2]).given(y[rows], rows=rows), "chain")
    for hidden, method in ([8], "sequential"), ([8], "chain"), ([16], "fitted"):
        given = lb.Network(table.X, hidden).given(y[rows], rows=rows)
        yield drawn(f"iris {hidden} given 5", given, method)
    given = lb.Neuron(wide).given(wide[:100, 0] > 0, rows=range(100))
    yield drawn("200 × 12 given 100", given, "chain")


def counts():
    for name, X, method in (
        ("iris", iris().X, "tree"),
        ("60 × 6", gaussian(60, 6).round(1), "tree"),
        ("8-bit cube", lb.families.cube_points(8), "orbits"),
    ):
        geometry, runner = core_of(lb.Neuron(X)).geometry, Runner(1)

        def count(geometry=geometry, method=method, runner=runner):
            count_chambers(geometry, math.inf, runner, method=method)

        count()
        yield row(f"{name}, {method}", plan_for(geometry, method, math.inf, runner).work, count)


if __name__ == "__main__":
    warnings.simplefilter("ignore", lb.LabelingsWarning)
    main(__doc__, draws, networks, known, counts)
