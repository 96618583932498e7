"""Measure the samplers of networks: their speed, their distance from uniform, and their counts.

python benchmarks/networks.py [exact] [distances] [counts] [methods] [rows] [bias] [curves]
                              [listed] [fitted] [fits] [known]

The parts from `methods` on give CPU seconds with one worker.

To time the method "balanced" of version 0.1.0 beside `exact`, name the `src` folder of a checkout
of it in LABELINGS_EARLIER.
"""

import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings

import numpy as np
from harness import main, public_data, timed, warm
from scipy.spatial import KDTree
from sklearn import datasets

import labelings as lb
from labelings.models.core import Target
from labelings.models.model import core_of
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.slice_chain.chain import SliceChain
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
    lb.Network(points(40, 2), [6]).best_fit(np.arange(40) % 2, size=10, rng=0)
    for method in ("sequential", "chain"):
        on_one_core(lb.Network(gaussian(20, 2), [6]).sample, 8, method=method)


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
        bare = Ensemble(DescriptionChain.of(core_of(network).shape), Seed(0), Runner())
        packed = np.concatenate([batch.packed for batch in bare.batches(size, 2, 0)])
        found["no search"] = excess(packed, count)[1]
        met = max(found["balanced"], found["chain"]) <= 0.05 and found["no search"] <= 0.45
        figures = ", ".join(f"{method} {own:.3f}" for method, own in found.items())
        yield f"{name}, [{width}]: {count:,}", figures, seconds, met


def listed():
    """Distances from uniform, less the noise of as many uniform draws, of the wide samplers."""
    grid = list(itertools.product(range(3), repeat=2))
    for name, X, hidden in (
        ("10 × 2", points(10, 2), [2]),
        ("10 × 2", points(10, 2), [3]),
        ("grid 3", grid, [2]),
        ("grid 3", grid, [2, 2]),
    ):
        network = lb.Network(X, hidden)
        table = {row.tobytes() for batch in network.enumerate() for row in batch.packed}
        size = DRAWS_PER_LABELING * len(table)
        draws, seconds, _ = on_one_core(network.sample, size, method="sequential")
        chains = Ensemble(SliceChain.of(core_of(network).shape), Seed(0), Runner(1))
        sliced = np.concatenate([batch.packed for batch in chains.batches(size, 8, 0)])
        found = [excess(packed, len(table))[0] for packed in (draws.packed, sliced)]
        figures = f"sequential {found[0]:.3f}, the chain on weights {found[1]:.3f}"
        is_inside = all(row.tobytes() in table for row in (*draws.packed, *sliced))
        yield f"{name}, {hidden}: {len(table):,}", figures, seconds, is_inside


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


def on_one_core(work, *arguments, **options):
    """The result, the CPU seconds, and the warnings."""
    with warnings.catch_warnings(record=True, action="always") as seen:
        started = time.process_time()
        result = work(*arguments, **{"rng": 0, "workers": 1, "progress": False} | options)
        return result, time.process_time() - started, [str(each.message) for each in seen]


def described(draws, warned):
    law = draws.guarantee
    figures = law.method + " with its search" * ("search on a budget then" in law.statement)
    figures += f", distance {law.distance:.3f}" if law.distance else ""
    figures += f", ess {law.ess:.0f}, R-hat {law.r_hat:.3f}" if law.ess else ""
    figures += "; the other was too slow" * any("too slow" in text for text in warned)
    return figures + "; warns that it is too short" * any("too short" in text for text in warned)


def methods():
    """What `auto` takes for 100 draws, with its pilots."""
    widths = [[width] for width in (2, 4, 6, 8, 12, 16, 32, 64)]
    for name, X in (
        ("iris", IRIS),
        ("wine", WINE),
        ("7-bit cube", cube(7)),
        ("Gaussian 1000 × 4", gaussian(1000, 4)),
    ):
        for hidden in [*widths, [4, 4], [8, 4], [16, 16, 16]]:
            draws, seconds, warned = on_one_core(lb.Network(X, hidden).sample, 100)
            met = seconds <= 240 and draws.guarantee.method != "layerwise"
            met &= np.array_equal(draws[:10].predict(X), draws.labels[:10])
            yield f"{name}, {hidden}", described(draws, warned), seconds, met


def rows():
    """100 draws as the rows grow, and the peak of what Python and NumPy allocate in ten more."""
    for n in (1000, 10_000):
        draws, seconds, warned = on_one_core(lb.Network(gaussian(n, 4), [8]).sample, 100)
        tracemalloc.start()
        on_one_core(lb.Network(gaussian(n, 4), [8]).sample, 10, steps=1)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        figures = f"{described(draws, warned)}; {megabytes:.1f} MB"
        yield f"Gaussian {n} × 4, [8]", figures, seconds, None


def unlike_neighbours(X, labels):
    """For each draw, the share of unlike labels between a distinct row and its 3 nearest."""
    distinct, first = np.unique(X, axis=0, return_index=True)
    whitened = np.linalg.svd(distinct - distinct.mean(axis=0), full_matrices=False)[0]
    nearest, labels = KDTree(whitened).query(whitened, 4)[1][:, 1:], labels[:, first]
    return (labels[:, :, None] != labels[:, nearest]).mean(axis=(1, 2))


def with_error(values, digits):
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1) / len(values) ** 0.5:.{digits}f}"


def bias():
    """Unlike neighbours by each method, with standard errors, against exact draws."""
    for name, X, width in (
        ("iris", IRIS, 2),
        ("iris", IRIS, 3),
        ("Gaussian 1000 × 4", gaussian(1000, 4), 2),
    ):
        network, shares, seconds = lb.Network(X, [width]), {}, 0
        for method, size in (
            ("exact", 400),
            ("chain", 400),
            ("sequential", 200),
            ("layerwise", 400),
        ):
            draws, took, _ = on_one_core(network.sample, size, method=method)
            shares[method], seconds = unlike_neighbours(X, draws.labels), seconds + took
        off = {method: abs(own.mean() - shares["exact"].mean()) for method, own in shares.items()}
        figures = ", ".join(f"{method} {with_error(own, 3)}" for method, own in shares.items())
        met = off["chain"] <= 0.015 and off["sequential"] <= 0.03
        yield f"{name}, [{width}]", figures, seconds, met


def curves():
    """On a curve of degree d, k neurons give just the labelings with k d changes or fewer."""
    for n, d, width, tolerance in (
        (150, 4, 8, 0.04),
        (150, 4, 16, 0.07),
        (400, 2, 10, 0.04),
        (1000, 1, 32, 0.04),
    ):
        counts = [math.comb(n - 1, changes) for changes in range(width * d + 1)]
        truth = sum(changes * count for changes, count in enumerate(counts)) / sum(counts)
        X = np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(1, d + 1)) / n)
        draws, seconds, warned = on_one_core(lb.Network(X, [width]).sample, 100)
        changes = np.diff(draws.labels).sum(axis=1)
        figures = f"{with_error(changes, 2)} changes, of {truth:.2f}"
        met = abs(changes.mean() / truth - 1) <= tolerance
        yield f"curve {n} × {d}, [{width}]", f"{figures}; {described(draws, warned)}", seconds, met


def fitted():
    """200 fitted coin flips, with the pilot. All but the first two widths suit a decision list."""
    for name, X, width, target in (
        ("iris", IRIS, 12, 0.05),
        ("Gaussian 1000 × 4", gaussian(1000, 4), 64, 0.5),
        ("iris", IRIS, 18, math.inf),
        ("iris", IRIS, 24, math.inf),
        ("wine", WINE, 6, math.inf),
        ("breast cancer", CANCER, 8, math.inf),
        ("7-bit cube", cube(7), 20, math.inf),
        ("Gaussian 1000 × 4", gaussian(1000, 4), 128, math.inf),
    ):
        draws, seconds, _ = on_one_core(lb.Network(X, [width]).sample, 200, method="fitted")
        distance, each = draws.guarantee.distance, seconds / 200
        figures = f"{1e3 * each:.3g} ms a draw, distance {distance:.3f}"
        yield f"{name}, [{width}]", figures, seconds, distance <= 0.05 and each <= target


def fits():
    """The errors for three seeds, in 2 s of counted work or less; and parity."""
    for file, positive, targets in (
        ("haberman.data", [2], (60, 50, 35)),
        ("winequality-red.csv", [6, 7, 8], (340, 265, 180)),
    ):
        if (table := public_data(file)) is None:
            continue
        y = Target.unweighted(np.isin(np.asarray(table.y, int), positive))
        for width, target in zip((2, 4, 8), targets, strict=True):
            errors, seconds = [], 0
            for seed in range(3):
                # A budget stands in for time_limit=2, so that other jobs cannot change the result.
                core, started = core_of(lb.Network(table.X, [width])), time.process_time()
                errors.append(
                    core.best_fit(y, 10_000, Seed(seed), Runner(1).limited_to(1.8)).errors
                )
                seconds = max(seconds, time.process_time() - started)
            yield f"{file}, [{width}]", f"errors {errors}", seconds, max(errors) <= target
    for bits in (6, 7, 8):
        odd = (np.asarray(cube(bits)) > 0).sum(axis=1) % 2
        found, seconds, _ = on_one_core(lb.Network(cube(bits), [bits]).realize, odd)
        yield f"parity of {bits} bits, [{bits}]", found, seconds, found.realizable and seconds <= 5


def known():
    """100 draws given labels; and the votes of 5,000 draws against those of a list."""
    rng = np.random.default_rng(0)
    coins, species = rng.random(128) < 0.5, datasets.load_iris().target == 1
    for name, X, hidden, y, size in (
        ("7-bit cube", cube(7), [40], coins, 64),
        ("7-bit cube", cube(7), [40, 40], coins, 64),
        ("iris", IRIS, [8], species, 30),
    ):
        some = rng.permutation(len(y))[:size]
        given = lb.Network(X, hidden).given(y[some], rows=some)
        draws, seconds, warned = on_one_core(given.sample, 100)
        met = seconds <= 60 and (draws.predict(X)[:, some] == y[some]).all()
        yield f"{name}, {hidden}, given {size}", described(draws, warned), seconds, met
    network = lb.Network(points(20, 2), [2])
    y = network.sample(1, rng=0).labels[0]
    for size, max_errors in ((6, 0), (10, 1)):
        given = network.given(y[:size], rows=range(size), max_errors=max_errors)
        votes = np.vstack([batch.labels for batch in given.enumerate()]).mean(axis=0)
        for method in ("sequential", "chain"):
            draws, seconds, _ = on_one_core(given.sample, 5000, method=method)
            error = np.sqrt(np.mean((draws.labels.mean(axis=0) - votes) ** 2))
            name = f"20 × 2, [2], given {size} less {max_errors}"
            yield name, f"{method}: votes off by {error:.3f}", seconds, error <= 0.06


if __name__ == "__main__":
    parts = exact, distances, counts, methods, rows, bias, curves, listed
    main(__doc__, *parts, fitted, fits, known, prepare=prepare)
