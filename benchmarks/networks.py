"""Measure how near uniform the samplers of networks are, and how long they take.

python benchmarks/networks.py [distances] [times]
"""

import numpy as np
from harness import main, timed
from sklearn.datasets import load_iris

import labelings as lb

DRAWS_PER_LABELING = 100


def distances():
    """The observed total variation. Noise only raises its mean, so the target is no easier."""
    for n, d, hidden in ((10, 2, [2]), (20, 2, [2]), (14, 3, [2]), (10, 2, [3])):
        network = lb.Network(np.random.default_rng(0).integers(-1000, 1001, (n, d)), hidden)
        count = network.count()
        found, seconds = timed(lb.audit, network, size=DRAWS_PER_LABELING * count, rng=0)
        figures = ", ".join(f"{name} {own.total_variation:.3f}" for name, own in found.items())
        met = found["balanced"].total_variation <= 0.3
        yield f"{n} × {d}, {hidden}: {count:,}", figures, seconds, met


def times():
    """1000 draws on all cores, with the set-up. The target is a minute."""
    iris = load_iris().data
    for name, X, hidden, method in (
        ("iris", iris, [2], "balanced"),
        ("3 iris features", iris[:, :3], [3], "balanced"),
        ("7-bit cube", lb.families.cube_points(7), [40, 40], "layerwise"),
    ):
        _ = lb.Network(X[:12], hidden).sample(2, method=method, rng=0).layers
        draws, seconds = timed(lb.Network(X, hidden).sample, 1000, method=method, rng=0)
        _, more = timed(getattr, draws, "layers")
        yield (
            f"{method}, {name}, {hidden}",
            f"{more:.2g} s more for weights",
            seconds,
            seconds <= 60,
        )


if __name__ == "__main__":
    main(__doc__, distances, times)
