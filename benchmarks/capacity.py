"""Time the capacity measures at their default settings, and check each figure against its target.

    python benchmarks/capacity.py [exact] [certified] [draws] [measures]

It exits with 1 if a target is missed. Compilation is done before the timing.
"""

import itertools
import math
import time
from fractions import Fraction

import numpy as np
from harness import main, timed
from sklearn.datasets import load_breast_cancer, load_digits, load_iris

import labelings as lb
from labelings import families

TIME_LIMIT = 30


def random_table(seed, hypotheses, examples):
    return lb.FiniteClass(np.random.default_rng(seed).integers(0, 2, (hypotheses, examples)))


def witness_holds(finite, result):
    block = finite.matrix[np.ix_(result.hypotheses, result.examples)]
    return Fraction((2 * int(block.sum()) - block.size) ** 2, 4 * block.size) == result.d_squared


def exact():
    cases = {f"random 40 × 40, seed {seed}": random_table(seed, 40, 40) for seed in range(5)}
    cases["random 1000 × 24"] = random_table(0, 1000, 24)
    cases["parities on 1024 points"] = families.parities(10)
    for name, finite in cases.items():
        result, seconds = timed(lb.mixing_complexity, finite, rng=0)
        met = result.exact and seconds <= TIME_LIMIT and witness_holds(finite, result)
        yield name, f"4d² = {4 * result.d_squared}, {result.kind}", seconds, met


def certified():
    """Each case has a target for `d_high / d_low`, and the best lower bound on `d` known before."""
    cases = [
        ("thresholds on 1024 points", families.thresholds(1024), 1.10, 274.5140),
        ("groupings of the digits", families.groupings(load_digits().target), 1.10, 153.0490),
        ("random 64 × 64", random_table(0, 64, 64), 1.15, 5.0057),
        ("random 256 × 256", random_table(0, 256, 256), 1.22, 9.7299),
        ("random 1024 × 1024", random_table(0, 1024, 1024), 1.35, 20.1238),
    ]
    for name, finite, target, known in cases:
        result, seconds = timed(lb.mixing_complexity, finite, rng=0)
        ratio = result.d_high / result.d_low
        spectral = np.linalg.norm(finite.matrix - 0.5, 2) / result.d_low
        figures = (
            f"d_low = {result.d_low:.4f} ({result.d_low / known:.2%} of {known}), "
            f"ratio {ratio:.3f} (target {target}, singular value {spectral:.2f})"
        )
        met = ratio <= target and result.d_low >= 0.99 * known and witness_holds(finite, result)
        yield name, figures, seconds, met and seconds <= TIME_LIMIT


def draws():
    cube = lb.Neuron(list(itertools.product((0, 1), repeat=4)))
    truth, started = lb.mixing_complexity(cube, rng=0).value, time.perf_counter()
    results = [lb.mixing_complexity(cube, size=2000, rng=seed) for seed in range(200)]
    covered = sum(result.low <= truth <= result.high for result in results)
    ratios = [result.high / result.low for result in results]
    yield (
        "4-bit cube, 2,000 draws",
        f"{covered} of 200 cover {truth:.3f}; high / low: median {np.median(ratios):.3f}, "
        f"worst {max(ratios):.3f} (target 1.35)",
        (time.perf_counter() - started) / len(results),
        covered >= 190 and max(ratios) <= 1.35,
    )
    for name, data in (("iris", load_iris), ("breast cancer", load_breast_cancer)):
        result, seconds = timed(lb.mixing_complexity, lb.Neuron(data().data), rng=0)
        figures = f"{result}, {result.draws:,} draws; random {result.yardstick().value:.1f}"
        met = result.kind == "statistical" and math.isfinite(result.high) and seconds <= TIME_LIMIT
        yield f"neuron on {name}", figures, seconds, met


def measures():
    """These have no targets."""
    iris = lb.Neuron(load_iris().data)
    for name, measure, model in (
        ("VC, intervals on 128 points", lb.vc_dimension, families.intervals(128)),
        ("VC, random 200 × 100", lb.vc_dimension, random_table(0, 200, 100)),
        ("VC, parities on 1024 points", lb.vc_dimension, families.parities(10)),
        ("growth, random 100 × 20", lb.growth_curve, random_table(0, 100, 20)),
        ("growth, neuron on iris", lb.growth_curve, iris),
        ("Rademacher, random 1000 × 22", lb.rademacher_complexity, random_table(0, 1000, 22)),
        ("Rademacher, neuron on iris", lb.rademacher_complexity, iris),
    ):
        result, seconds = timed(measure, model, rng=0)
        yield name, str(result), seconds, None


def compile_kernels():
    small = random_table(0, 30, 16)
    lb.mixing_complexity(small, time_limit=None)
    lb.growth_curve(small, time_limit=None)
    for data in (load_iris, load_breast_cancer):
        lb.mixing_complexity(lb.Neuron(data().data), size=50, time_limit=1)
    flowers = lb.Neuron(load_iris().data[:40])
    flowers.count()
    lb.rademacher_complexity(flowers, size=1, time_limit=None)


if __name__ == "__main__":
    main(__doc__, exact, certified, draws, measures, prepare=compile_kernels)
