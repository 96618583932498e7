"""Compare uniform draws with random weights: as labelings, as gates, and as a first layer.

python benchmarks/random_weights.py [bias] [gates] [starts]

Random weights are standard normal on standardised columns, unless they are called raw.
"""

import time
import warnings

import numpy as np
from harness import IRIS, main, timed
from sklearn.datasets import load_breast_cancer

import labelings as lb

X, y = load_breast_cancer(return_X_y=True)
Z = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
SPLITS, TRAINING_ROWS = 20, 400


def bias():
    """The distance from uniform where labelings are few, and else the share of constant ones."""
    sepals, methods = lb.read(IRIS, label="species").X[:, :2], ("exact", "scaled-gaussian")
    for name, model in (
        ("iris, sepals", lb.Neuron(sepals)),
        ("4-bit cube", lb.Neuron(lb.families.cube_points(4))),
        ("3-bit cube, [2]", lb.Network(lb.families.cube_points(3), [2])),
    ):
        size = 100 * model.count()
        for method in (*methods, "gaussian"):
            drawn, seconds = timed(model.sample, size, method=method, rng=0)
            found = lb.audit(model, drawn, methods=[], rng=1)["yours"]
            figures = f"{method}: total variation {found.total_variation:.3f} in {size:,} draws"
            yield name, figures, seconds, None
    for name, model in (
        ("7-bit cube", lb.Neuron(lb.families.cube_points(7))),
        ("breast cancer", lb.Neuron(X)),
        ("iris", lb.Neuron(lb.read(IRIS, label="species").X)),
        ("iris, [2]", lb.Network(lb.read(IRIS, label="species").X, [2])),
    ):
        for method in (*methods, "gaussian"):
            drawn, seconds = timed(model.sample, 10_000, method=method, rng=0)
            constant = np.sum(drawn.labels.all(axis=1) | ~drawn.labels.any(axis=1))
            yield name, f"{method}: {constant:,} of {len(drawn):,} are constant", seconds, None


def gates():
    """A gated ReLU model with 50 gates, fitted to breast cancer by ridge regression."""

    def uniform(train, rng):
        with warnings.catch_warnings(action="ignore"):  # about gates.unsafe
            drawn = lb.Neuron(X[train]).gates(50, rng=rng)
        return X @ drawn.matrix + drawn.bias >= 0

    def gaussian(train, rng):
        return Z @ rng.standard_normal((Z.shape[1], 50)) >= 0

    def ridge(patterns, train, test, penalty=1.0):
        patterns = patterns.astype(float)
        kernel = (Z @ Z.T) * (patterns @ patterns.T) / patterns.shape[1]
        kernel, signs = kernel[:, train], 2.0 * y - 1
        dual = np.linalg.solve(kernel[train] + penalty * np.eye(len(train)), signs[train])
        return penalty * dual @ signs[train], np.mean(kernel[test] @ dual * signs[test] < 0)

    yield from over_splits(ridge, uniform, gaussian)


def starts():
    """16 ReLUs, whose inputs start with variance 1, after 200 steps of gradient descent."""

    def uniform(train, rng):
        drawn = lb.Neuron(X[train]).sample(16, rng=rng)
        w, b = drawn.weights, drawn.bias
        return np.column_stack([w * X.std(axis=0), b + w @ X.mean(axis=0)]).T  # to act on Z

    def gaussian(train, rng):
        return rng.standard_normal((Z.shape[1], 16))

    def descent(first, train, test, rate=0.5):
        first, second = first / (Z[train] @ first).std(axis=0), np.tile([0.1, -0.1], 8)
        for _ in range(200):
            hidden = np.maximum(Z[train] @ first, 0)
            pull = rate * (y[train] - 1 / (1 + np.exp(-hidden @ second))) / len(train)
            first += Z[train].T @ (np.outer(pull, second) * (hidden > 0))
            second += pull @ hidden
        margins = (2 * y - 1) * (np.maximum(Z @ first, 0) @ second)
        return np.logaddexp(0, -margins[train]).mean(), np.mean(margins[test] < 0)

    yield from over_splits(descent, uniform, gaussian)


def over_splits(fit, *sources):
    """Each source's training loss and test error on the same splits: mean ± standard error."""
    started, results = time.perf_counter(), []
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        train, test = np.split(rng.permutation(len(X)), [TRAINING_ROWS])
        results.append([fit(source(train, rng), train, test) for source in sources])
    means, spreads = np.mean(results, axis=0), np.std(results, axis=0, ddof=1) / np.sqrt(SPLITS)
    for source, mean, spread in zip(sources, means, spreads, strict=True):
        figures = f"training loss {mean[0]:.3g} ± {spread[0]:.1g}"
        figures += f", test error {mean[1]:.1%} ± {100 * spread[1]:.1f}"
        yield f"{fit.__name__}, {source.__name__}", figures, time.perf_counter() - started, None


if __name__ == "__main__":
    main(__doc__, bias, gates, starts)
