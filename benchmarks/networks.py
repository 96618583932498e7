"""Measure the samplers of networks: their speed, their distance from uniform, and their counts.

python benchmarks/networks.py [exact] [distances] [wide] [counts] [reach]

To time the method "balanced" of version 0.1.0 beside `exact`, name the `src` folder of a checkout
of it in LABELINGS_EARLIER.
"""

import itertools
import math
import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
from harness import main, public_data, timed, warm
from sklearn import datasets

import labelings as lb
from labelings.models.model import core_of
from labelings.networks.samplers.chain import PinnedChain
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble

DRAWS_PER_LABELING = 10
IRIS, WINE, CANCER = (
    load().data for load in (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer)
)
cube = lb.families.cube_points
EARLIER = """
import sys, time, numpy, labelings as lb
X, width = numpy.load(sys.argv[1]), int(sys.argv[2])
lb.Network(X[:9, :2], [2]).sample(2, method="balanced")
started = time.perf_counter()
try:
    lb.Network(X, [width]).sample(int(sys.argv[3]), method="balanced", rng=0, workers=1)
    print(time.perf_counter() - started)
except lb.TooLarge:
    print("nan")
"""


def gaussian(n, d):
    return np.random.default_rng(0).standard_normal((n, d))


def points(n, d):
    return np.random.default_rng(0).integers(-1000, 1001, (n, d))


def prepare():
    for X in (points(40, 2), gaussian(40, 2)):
        for method in ("exact", "chain"):
            _ = lb.Network(X, [3]).sample(8, method=method, rng=0).layers
    lb.Network(points(12, 2), [8]).sample(2, method="fitted", rng=0)


def earlier(X, width, size):
    if "LABELINGS_EARLIER" not in os.environ:
        return ""
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, X)
        line = [sys.executable, "-c", EARLIER, file.name, str(width), str(size)]
        path = {"PYTHONPATH": os.environ["LABELINGS_EARLIER"]}
        seconds = float(subprocess.check_output(line, env=os.environ | path))
    took = "refuses" if math.isnan(seconds) else f"{1e3 * seconds / size:.3g} ms, with its set-up"
    return f"; 0.1.0's balanced {took}"


def exact():
    """Milliseconds for each draw on one core, after the pilot, beside Gaussian weights."""
    for name, X, width, size, target in (
        ("iris", IRIS, 2, 1000, 2),
        ("iris", IRIS, 3, 100, 200),
        ("5-bit cube", cube(5), 2, 300, 15),
        ("Gaussian 1000 × 4", gaussian(1000, 4), 2, 1000, 10),
        ("Gaussian 100 × 7", gaussian(100, 7), 2, 300, 15),
        ("diabetes", datasets.load_diabetes(scaled=False).data, 2, 100, 150),
    ):
        network = lb.Network(X, [width])
        draws, first = timed(network.sample, size, rng=1, workers=1)
        _, seconds = timed(network.sample, size, method="exact", rng=0, workers=1)
        _, usual = warm(lambda: network.sample(2000, method="gaussian", rng=0, workers=1))  # noqa: B023
        each = 1e3 * seconds / size
        figures = f"{each:.3g} ms a draw, {seconds / size / (usual / 2000):,.0f} times Gaussian "
        figures += f"weights; first call {first:.2g} s{earlier(X, width, size)}"
        yield (
            f"{name}, [{width}]",
            figures,
            seconds,
            each <= target and draws.guarantee.kind == "exact",
        )


def excess(packed, count):
    """The observed total variation, less its mean for uniform draws, and then itself."""
    tallies = np.unique(packed, axis=0, return_counts=True)[1]
    uniform = np.random.default_rng(0).multinomial(len(packed), np.full(count, 1 / count))
    found, noise = (1 - np.minimum(t / len(packed), 1 / count).sum() for t in (tallies, uniform))
    return found - noise, found


def distances():
    """The target for the chain with no search is on the observed distance, noise and all."""
    grid = list(itertools.product(range(4), repeat=2))
    cases = [(f"{n} × {d}", points(n, d), k) for n, d, k in ((10, 2, 2), (20, 2, 2), (14, 3, 2))]
    cases += [(f"{n} × 2", points(n, 2), 3) for n in (10, 16)]
    for name, X, width in [*cases, ("grid 4", grid, 3), ("4-bit cube", cube(4), 2)]:
        network, found, seconds = lb.Network(X, [width]), {}, 0
        count = network.count(max_work=None)
        size = max(DRAWS_PER_LABELING * count, 50_000)
        for method in ("balanced", "chain", "layerwise"):
            draws, took = timed(network.sample, size, method=method, rng=0)
            found[method], seconds = excess(draws.packed, count)[0], seconds + took
        bare = Ensemble(PinnedChain.of(core_of(network).shape), Seed(0), Runner())
        packed = np.concatenate([batch.packed for batch in bare.batches(size, 2, 0)])
        found["no search"] = excess(packed, count)[1]
        met = max(found["balanced"], found["chain"]) <= 0.05 and found["no search"] <= 0.45
        figures = ", ".join(f"{method} {own:.3f}" for method, own in found.items())
        yield f"{name}, [{width}]: {count:,}", figures, seconds, met


def wide():
    """What `auto` gives, on all cores and with the set-up."""
    for name, X, width in (("iris", IRIS, 5), ("wine", WINE, 4), ("breast cancer", CANCER, 2)):
        draws, seconds = timed(lb.Network(X, [width]).sample, 200, rng=0)
        law = draws.guarantee
        met = law.method == "chain" and seconds < 60 and law.r_hat < 1.1 and law.ess >= 100
        yield f"{name}, [{width}], 200 draws", law, seconds, met
    for name, X, width in (
        ("iris", IRIS, 24),
        ("wine", WINE, 10),
        ("breast cancer", CANCER, 16),
        ("5-bit cube", cube(5), 8),
        ("7-bit cube", cube(7), 20),
    ):
        draws, seconds = timed(lb.Network(X, [width]).sample, 1000, rng=0)
        law = draws.guarantee
        figures = f"{law.method}, distance {law.distance:.4f}"
        yield f"{name}, [{width}], 1000 draws", figures, seconds, law.distance <= 0.05


def counts():
    """Default estimates. The references with a margin were estimated by another program."""
    cases = [("iris", IRIS, 2.73e13, 0.011), ("5-bit cube", cube(5), 74_986_552, 0)]
    cases.append(("Gaussian 100 × 7", gaussian(100, 7), 1.081e18, 0.007))
    if (haberman := public_data("haberman.data")) is not None:
        cases.append(("Haberman", haberman.X, 1.510e12, 0.009))
    for name, X, known, margin in cases:
        network = lb.Network(X, [2])
        found, seconds = timed(network.estimate_count, rng=0)
        covers = found.low <= known * (1 + margin) and known * (1 - margin) <= found.high
        method = network.sample(1000, rng=0).guarantee.method
        figures = f"{found.low / known:.3f} to {found.high / known:.3f} of it; auto takes {method}"
        yield f"{name}, [2]", figures, seconds, covers and seconds < 60 and method == "exact"


def reach():
    """The method that `auto` takes for 1000 draws, by width."""
    for name, X in (
        ("iris", IRIS),
        ("wine", WINE),
        ("breast cancer", CANCER),
        ("5-bit cube", cube(5)),
        ("Gaussian 1000 × 4", gaussian(1000, 4)),
    ):
        chosen, seconds = {}, 0
        for width in (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 18, 20, 64, 128, 160):
            with warnings.catch_warnings(action="ignore"):
                sampler, took = timed(
                    core_of(lb.Network(X, [width])).sampler, "auto", 1000, Runner()
                )
            is_partial = sampler.name == "fitted" and sampler.excuse()
            method = "fitted, with a warning" if is_partial else sampler.name
            chosen.setdefault(method, []).append(width)
            seconds += took
            if method == "fitted":
                break
        yield name, chosen, seconds, None


if __name__ == "__main__":
    main(__doc__, exact, distances, wide, counts, reach, prepare=prepare)
