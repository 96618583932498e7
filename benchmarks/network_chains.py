"""Measure the chain for wide networks, and the lower limits on their counts. Seconds are CPU.

python benchmarks/network_chains.py [bias] [curves] [votes] [rows] [limits] [coverage]
"""

import itertools
import math
import time
import tracemalloc
from dataclasses import replace

import numpy as np
from harness import main
from scipy.spatial import KDTree
from sklearn.datasets import load_iris

import labelings as lb
from labelings.models.model import core_of
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.slice_chain.annealing import annealed_bounds
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble
from labelings.sampling.known import Known

IRIS = load_iris().data
GRID = list(itertools.product(range(4), repeat=2))


def gaussian(n, d):
    return np.random.default_rng(0).standard_normal((n, d))


def curve(n, d):
    """With k neurons, its labelings are those that change k·d times or fewer along it."""
    return np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(1, d + 1)) / n)


def labelings_by_changes(n, most):
    return [2 * math.comb(n - 1, changes) for changes in range(most + 1)]


def cpu(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def labels_by(chain, network, size, steps):
    batches = Ensemble(chain, Seed(0), Runner(1, progress=False)).batches(size, steps, math.inf)
    return np.concatenate([core_of(network).draws_of(batch).labels for batch in batches])


def by_slices(network, size, steps, known=None):
    return labels_by(SliceChain.of(core_of(network).shape, known), network, size, steps)


def roughness(X, labels):
    """The share of each distinct row's 3 nearest neighbours, once whitened, with another label."""
    distinct, rows = np.unique(X, axis=0, return_index=True)
    white = np.linalg.svd(distinct - distinct.mean(axis=0), full_matrices=False)[0]
    neighbours = rows[KDTree(white).query(white, 4)[1][:, 1:]]
    return (labels[:, rows, None] != labels[:, neighbours]).mean()


def prepare():
    network = lb.Network(gaussian(40, 2), [2])
    for method in ("exact", "chain"):
        network.sample(8, method=method, rng=0)
    by_slices(network, 400, 4)


def bias():
    """Both chains against exact draws. On these networks, "chain" is the one on descriptions."""
    for name, X, hidden, size in (
        ("iris", IRIS, [2], 1000),
        ("iris", IRIS, [3], 300),
        ("iris", IRIS, [2, 2], 1000),
        ("Gaussian 1000 × 4", gaussian(1000, 4), [2], 1000),
    ):
        network = lb.Network(X, hidden)
        exact = roughness(X, network.sample(size, method="exact", rng=0, workers=1).labels)
        described = roughness(
            X, labels_by(DescriptionChain.of(core_of(network).shape), network, 1000, 20)
        )
        labels, seconds = cpu(by_slices, network, 1000, 6)
        sliced = roughness(X, labels)
        figures = f"exact {exact:.3f}, slices {sliced:.3f}, descriptions, no search {described:.3f}"
        yield f"{name}, {hidden}", figures, seconds, abs(sliced - exact) <= 0.015


def curves():
    for n, d, width in ((150, 4, 8), (150, 4, 16), (400, 2, 10), (1000, 1, 32)):
        counts = labelings_by_changes(n, width * d)
        truth = sum(changes * count for changes, count in enumerate(counts)) / sum(counts)
        network = lb.Network(curve(n, d), [width])
        draws, seconds = cpu(network.sample, 100, method="chain", steps=4, rng=0, workers=1)
        mean = np.diff(draws.labels).sum(axis=1).mean()
        figures = f"{mean:.2f} changes, and truly {truth:.2f}: {mean / truth - 1:+.1%}"
        yield f"curve {n} × {d}, [{width}]", figures, seconds, None


def votes():
    """Given half the rows of a listed labeling: the root mean square error of the others' votes."""
    cube, rng = lb.families.cube_points(4), np.random.default_rng(0)
    for name, X, width in (
        ("grid", GRID, 3),
        ("4-bit cube", cube, 2),
        ("30 × 2", gaussian(30, 2), 2),
    ):
        network = lb.Network(X, [width])
        table = np.concatenate([draws.labels for draws in network.enumerate(workers=1)])
        signed_costs = np.where(rng.choice(table), 1, -1) * (rng.permutation(len(X)) < len(X) // 2)
        for errors in (0, 2):
            known = Known(signed_costs, errors)
            truth = table[known.admits(np.packbits(table, axis=1))].mean(axis=0)
            rows = np.flatnonzero(signed_costs)
            given = network.given(signed_costs[rows] > 0, rows=rows, max_errors=errors)
            draws, seconds = cpu(given.sample, 5000, method="chain", rng=0, workers=1)
            named, sliced = (
                np.sqrt(np.mean((labels.mean(axis=0) - truth)[signed_costs == 0] ** 2))
                for labels in (draws.labels, by_slices(network, 5000, 4, known))
            )
            figures = f'"chain" {named:.3f}; by slices, which it does not take here, {sliced:.3f}'
            yield f"{name}, [{width}], {errors} errors", figures, seconds, named <= 0.06


def rows():
    for n in (1000, 10_000):
        chain, rng = (
            SliceChain.of(core_of(lb.Network(gaussian(n, 4), [8])).shape),
            np.random.default_rng(0),
        )
        tracemalloc.start()
        _, seconds = cpu(chain.start, rng)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        forecast = chain.pilot.sweeps * chain.step_work
        yield f"a start, {n:,} × 4, [8]", f"forecast {forecast:.2f} s; {peak:.1f} MB", seconds, None


def limits():
    for name, X, width, target in (
        ("iris", IRIS, 4, 72),
        ("iris", IRIS, 6, 95),
        ("iris", IRIS, 8, 115),
        ("Gaussian 1000 × 4", gaussian(1000, 4), 8, 210),
    ):
        found, seconds = cpu(lb.Network(X, [width]).estimate_count, rng=0, workers=1)
        low, high = math.log2(found.low), math.log2(found.high)
        figures = f"log₂ from {low:.1f} to {high:.1f}. {found.note.split(',')[0]}"
        yield f"{name}, [{width}]", figures, seconds, low >= target and seconds <= 120


def coverage():
    """Annealed 95% limits with 0.1 s of work each: how many are too high, and the mean gap."""
    cases = [("grid", GRID, [3], 25_634), ("grid", GRID, [2, 2], 4644)]
    cases += [("4-bit cube", lb.families.cube_points(4), [2], 41_614)]
    for n, d, width in ((40, 1, 8), (40, 2, 6)):
        count = sum(labelings_by_changes(n, width * d))
        cases.append((f"curve {n} × {d}", curve(n, d), [width], count))
    for name, X, hidden, count in cases:
        core, started = core_of(lb.Network(X, hidden)), time.process_time()
        runner = Runner(1, progress=False).limited_to(0.1)
        bounds = replace(core.count_bounds(), low=1)  # On a line, the proved limit is the count.
        found = [annealed_bounds(core.shape, bounds, 0.5, 0.95, Seed(k), runner) for k in range(40)]
        gaps = np.log2([count / each.low for each in found])
        figures = f"{(gaps < 0).sum()} of {len(gaps)} too high; {gaps.mean():.1f} bits under"
        yield f"{name}, {hidden}", figures, time.process_time() - started, (gaps < 0).mean() <= 0.05


if __name__ == "__main__":
    main(__doc__, bias, curves, votes, rows, limits, coverage, prepare=prepare)
