"""Time this version beside an earlier one, in one run, through the public interface alone.

    LABELINGS_EARLIER=PYTHON [LABELINGS_DATA=FOLDER] python benchmarks/releases.py [jobs]
        [first_runs] [nine]

LABELINGS_EARLIER is the Python of an environment that has the earlier version. The two take turns,
so that a drift in the machine's speed hits both. LABELINGS_JOBS, a pattern, picks some jobs.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from harness import IRIS, main, public_data, timed
from sklearn import datasets

import labelings as lb
from labelings import families

ONE = {"workers": 1}
SEEDED = {"workers": 1, "rng": 0}
PYTHONS = sys.executable, os.environ.get("LABELINGS_EARLIER")


@cache
def data(name):
    return getattr(datasets, f"load_{name}")().data


@cache
def gaussian(n, d):
    return np.random.default_rng(0).standard_normal((n, d))


def noisy(n, d):
    """Labels by a plane, with a tenth of them flipped."""
    return gaussian(n, d), (gaussian(n, d).sum(axis=1) > 0) ^ (np.arange(n) % 10 == 0)


@cache
def labelled(name):
    table = public_data(name, label=-1)
    return table.X, table.y == max(table.y)


def random_class(hypotheses, examples):
    return lb.FiniteClass(np.random.default_rng(0).integers(0, 2, (hypotheses, examples)))


def draw(model, size, method="auto", **options):
    return model.sample(size, method=method, **options, **SEEDED)


def listed(model):
    return sum(len(batch) for batch in model.enumerate(**ONE))


def fit(X, y):
    return lb.Neuron(X).best_fit(y, time_limit=None, **ONE)


def near(X, y, max_errors):
    return lb.Neuron(X).given(y, max_errors=max_errors)


def part_known(model, known):
    rows = np.random.default_rng(known).permutation(150)[:known]
    return model.given(datasets.load_iris().target[rows] == 0, rows=rows)


Neuron, Network, cube = lb.Neuron, lb.Network, families.cube_points
JOBS = {
    "draw, Gaussian 1000 × 10": lambda: draw(Neuron(gaussian(1000, 10)), 100_000),
    "draw, Gaussian 10000 × 50": lambda: draw(Neuron(gaussian(10_000, 50)), 1000),
    "draw, Gaussian 100000 × 10": lambda: draw(Neuron(gaussian(100_000, 10)), 1000),
    "draw, iris": lambda: draw(Neuron(data("iris")), 200_000),
    "draw, breast cancer": lambda: draw(Neuron(data("breast_cancer")), 10_000),
    "draw, digits": lambda: draw(Neuron(data("digits")), 300),
    "draw, 7-bit cube": lambda: draw(families.cube(7), 30_000),
    "weights, iris": lambda: draw(Neuron(data("iris")), 2000).weights,
    "faces, 1000 × 5": lambda: Neuron(gaussian(1000, 5)).faces(gaussian(1000, 5)[:, 0] > 0),
    "chain, 200 × 5": lambda: draw(Neuron(gaussian(200, 5)), 1000, "chain"),
    "lazy-walk, 200 × 5": lambda: draw(Neuron(gaussian(200, 5)), 8, "lazy-walk", steps=10_000),
    "walk, 200 × 5": lambda: draw(Neuron(gaussian(200, 5)), 8, "walk", steps=500),
    "recursive, 200 × 5": lambda: draw(Neuron(gaussian(200, 5)), 1000, "recursive"),
    "gaussian, 200 × 5": lambda: draw(Neuron(gaussian(200, 5)), 100_000, "gaussian"),
    "count, iris": lambda: Neuron(data("iris")).count(**ONE),
    "count, Gaussian 55 × 5": lambda: Neuron(gaussian(55, 5)).count(**ONE),
    "count, 8-bit cube": lambda: families.cube(8).count(**ONE),
    "count, resonance 8": lambda: families.resonance(8).count(**ONE),
    "count, E8": lambda: families.type_e(8).count(**ONE),
    "estimate, wine": lambda: Neuron(data("wine")).estimate_count(**SEEDED),
    "estimate, resonance 10": lambda: families.resonance(10).estimate_count(**SEEDED),
    "list, resonance 6": lambda: listed(families.resonance(6)),
    "list, Gaussian 60 × 4": lambda: listed(Neuron(gaussian(60, 4))),
    "network, iris [2]": lambda: draw(Network(data("iris"), [2]), 1000, "exact"),
    "network, iris [3]": lambda: draw(Network(data("iris"), [3]), 20, "exact"),
    "network, 5-bit cube [2]": lambda: draw(Network(cube(5), [2]), 100, "exact"),
    "network, 1000 × 4 [2]": lambda: draw(Network(gaussian(1000, 4), [2]), 500, "exact"),
    "network, 100 × 7 [2]": lambda: draw(Network(gaussian(100, 7), [2]), 100, "exact"),
    "network chain, 30 × 2 [3]": lambda: draw(Network(gaussian(30, 2), [3]), 100, "chain"),
    "network layerwise, iris [8]": lambda: draw(Network(data("iris"), [8]), 300, "layerwise"),
    "network gaussian, iris [8]": lambda: draw(Network(data("iris"), [8]), 20_000, "gaussian"),
    "network fitted, iris [24]": lambda: draw(Network(data("iris"), [24]), 20, "fitted"),
    "network count, 14 × 2 [2]": lambda: Network(gaussian(14, 2), [2]).count(**ONE),
    "network estimate, iris [2]": lambda: Network(data("iris"), [2]).estimate_count(**SEEDED),
    "fit, Haberman": lambda: fit(*labelled("haberman.data")),
    "fit, 1000 × 4": lambda: fit(*noisy(1000, 4)),
    "fit, 300 × 5": lambda: fit(*noisy(300, 5)),
    "fit, 5000 × 3": lambda: fit(*noisy(5000, 3)),
    "given, Haberman: list": lambda: listed(near(*labelled("haberman.data"), 72)),
    "given, Haberman: rows": lambda: near(*labelled("haberman.data"), 72).ambiguous_rows(**ONE),
    "given, 300 × 3: rows": lambda: near(*noisy(300, 3), 34).ambiguous_rows(**ONE),
    # With default steps, one doubling more or less in the tuning would hide all else.
    "given, iris: chain": lambda: [
        draw(part_known(Neuron(data("iris")), known), 200, "chain", steps=80)
        for known in range(5, 45, 5)
    ],
    "given, 150 × 10: chain": lambda: draw(
        part_known(Neuron(data("breast_cancer")[:150, :10]), 8), 50, "chain", steps=50
    ),
    "given, iris: exact": lambda: draw(part_known(Neuron(data("iris")), 5), 10_000),
    "given, iris [2]": lambda: draw(part_known(Network(data("iris"), [2]), 3), 100),
    "mixing, random 32 × 32": lambda: lb.mixing_complexity(random_class(32, 32), **SEEDED),
    "mixing, iris": lambda: lb.mixing_complexity(Neuron(data("iris")), size=2000, **SEEDED),
    "VC, random 200 × 60": lambda: lb.vc_dimension(random_class(200, 60), **SEEDED),
    "growth, random 100 × 20": lambda: lb.growth_curve(random_class(100, 20), **SEEDED),
    "Rademacher, 1000 × 20": lambda: lb.rademacher_complexity(random_class(1000, 20), **SEEDED),
}


def serve():
    """Run each job that standard input names, and print its CPU seconds."""
    warnings.simplefilter("ignore")
    for name in sys.stdin:
        started = time.process_time()
        JOBS[name.rstrip("\n")]()
        print(time.process_time() - started, flush=True)


def server(python):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    line = [python, "-X", "utf8", "-c", "import releases; releases.serve()"]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(line, cwd=Path(__file__).parent, env=one_thread, **streams)


def jobs():
    """The least CPU seconds of several runs, with the set-up. The target is at most 1.1 times."""

    def seconds(process, name):
        print(name, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    has_data = public_data("haberman.data") is not None
    with server(PYTHONS[0]) as own, server(PYTHONS[1]) as earlier:
        for name in filter(re.compile(os.environ.get("LABELINGS_JOBS", "")).search, JOBS):
            if has_data or "Haberman" not in name:
                runs = []
                while len(runs) < 3 or (np.sum(runs[1:]) < 2 and len(runs) < 20):
                    runs.append([seconds(own, name), seconds(earlier, name)])
                now, before = np.min(runs, axis=0)
                yield name, f"{now / before:.2f} of the earlier time", now, now <= 1.1 * before


def first_runs():
    """The README's command, and a network's first draws, with nothing yet compiled."""

    def seconds(python, options):
        line = [python, "-m", "labelings", "sample", IRIS, "--label", "species", *options]
        with tempfile.TemporaryDirectory() as folder:
            empty = os.environ | {"NUMBA_CACHE_DIR": folder}
            return timed(subprocess.run, line, env=empty, check=True, capture_output=True)[1]

    for options, target in (["--size", "100000"], 1), (["--hidden", "2", "--size", "1000"], 0.5):
        now, before = (seconds(python, options) for python in PYTHONS)
        figures = f"{now / before:.2f} of the earlier {before:.3g} s (target {target})"
        yield " ".join(options), figures, now, now <= target * before


NINE = """
import sys, time, labelings as lb
lb.families.resonance(7).count()
started = time.perf_counter()
getattr(lb.families, sys.argv[1])(9).count(workers=int(sys.argv[2]))
print(time.perf_counter() - started)
"""


def nine():
    """Counts in dimension 9. Two separate runs at once show what the machine's cores can give."""

    def seconds(python, family, workers, copies=1):
        line = [python, "-c", NINE, family, str(workers)]
        runs = [subprocess.Popen(line, stdout=subprocess.PIPE) for _ in range(copies)]
        return math.fsum(float(run.communicate()[0]) for run in runs) / copies

    own, earlier = PYTHONS
    for family in ("cube", "resonance"):
        settings = (earlier, family, 1), (own, family, 1), (own, family, 2), (own, family, 1, 2)
        runs = [[seconds(*setting) for setting in settings] for _ in range(2)]
        before, one, two, together = np.min(runs, axis=0)
        yield f"{family} 9", f"{before / one:.2f} × as fast (target 2)", one, before >= 2 * one
        figures = f"{one / two:.2f} × one (target 1.8); separate runs give {2 * one / together:.2f}"
        yield f"{family} 9, two workers", figures, two, one >= 1.8 * two


if __name__ == "__main__":
    if not PYTHONS[1]:
        sys.exit(__doc__)
    main(__doc__, jobs, first_runs, nine)
