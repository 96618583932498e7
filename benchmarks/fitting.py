"""Prove the fewest errors, beside a big-M integer program in HiGHS; find separation; stop in time.

    LABELINGS_DATA=FOLDER python benchmarks/fitting.py [optima] [boxes] [separation] [stopping]

docs/performance.md says where the files come from.
"""

import os
import signal
from pathlib import Path

import numpy as np
from harness import main, public_data, timed, warm
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import load_iris

import labelings as lb

PEER_SECONDS, LARGEST_WEIGHT = 60, 1000


def big_m(X, y):
    """Its errors, and whether it finished. It bounds the weights, so it proves nothing."""
    rows = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    signed, (n, d) = rows * np.where(y, 1, -1)[:, None], rows.shape
    slack = sparse.diags_array(1 + LARGEST_WEIGHT * np.abs(rows).sum(axis=1))
    is_error = np.repeat([0, 1], [d, n])
    found = milp(
        is_error,
        integrality=is_error,
        bounds=Bounds(-LARGEST_WEIGHT * (1 - is_error), np.where(is_error, 1, LARGEST_WEIGHT)),
        constraints=LinearConstraint(sparse.hstack([sparse.csr_array(signed), slack]), lb=1),
        options={"time_limit": PEER_SECONDS},
    )
    errors = None if found.x is None else int(((rows @ found.x[:d] >= 0) != y).sum())
    return errors, found.success


def cases():
    """Each has the known optimum, and any speed-up that it must reach."""
    X, y = load_iris(return_X_y=True)
    yield "iris, versicolor or virginica", X[50:], y[50:] == 2, 1, None
    for name, optimum, target in (
        ("voicepath_data.csv", 19, 50),
        ("haberman.data", 66, 50),
        ("transfusion.data", 151, None),
        ("caesarian.csv.arff", 18, None),
        ("Cryotherapy.csv", 4, None),
    ):
        if table := public_data(name):
            yield name, table.X, table.y == max(table.y), optimum, target


def compared(X, y, repeats=3):
    """The errors if they are proved and real, the seconds, the speed-up, and a line of figures."""
    fit, seconds = warm(lambda: lb.Neuron(X).best_fit(y, time_limit=None, workers=1), repeats)
    (errors, finished), peer_seconds = timed(big_m, X, y)
    ratio = peer_seconds / seconds
    figures = (
        f"{X.shape[0]} × {X.shape[1]}, {fit.errors} errors; HiGHS {errors} in "
        f"{peer_seconds:.3g} s{'' if finished else ', unfinished'}: {ratio:.3g} × as fast"
    )
    made = ((X @ fit.weights + fit.bias >= 0) != y).sum()
    return fit.errors if fit.errors == fit.lower_bound == made else None, seconds, ratio, figures


def optima():
    for name, X, y, optimum, target in cases():
        errors, seconds, ratio, figures = compared(X, y)
        is_fast = seconds <= 2 and (ratio >= target if target else ratio > 1 or seconds < 0.5)
        yield name, figures, seconds, is_fast and errors == optimum


def noisy(n, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)).round(3)
    return X, X.sum(axis=1) / np.sqrt(d) + 0.5 * rng.standard_normal(n) > 0


def large_cases():
    """Each has the known optimum, and the seconds allowed."""
    path = Path(os.environ.get("LABELINGS_DATA", "data"), "Horowitz93.txt.gz")
    if path.exists():
        table = np.loadtxt(path, skiprows=1)
        yield "Horowitz", table[:, 1:5], table[:, 6] > 0, 77, 3
    else:
        print(f"Skipped {path.name}: put it in the folder that LABELINGS_DATA names.")
    yield "noisy", *noisy(1000, 4), 133, 3
    yield "noisy", *noisy(500, 5), 56, 3
    yield "noisy", *noisy(10_000, 4), 1409, 15
    yield "noisy", *noisy(1000, 6), 144, 120
    yield "noisy", *noisy(300, 7), 38, 120


def boxes():
    for name, X, y, optimum, allowed in large_cases():
        errors, seconds, _, figures = compared(X, y, repeats=1)
        yield name, figures, seconds, seconds < allowed and errors == optimum


def separated_tables():
    """Tables of 10,000 × 50 with five one-hot columns, and the rows that are separated."""
    rng = np.random.default_rng(0)
    level = rng.choice(6, 10_000, p=[0.5, 0.3, 0.15, 0.04, 0.008, 0.002])
    X = np.column_stack([rng.standard_normal((10_000, 45)), level[:, None] == np.arange(1, 6)])
    score = X @ rng.standard_normal(50)
    y = score + 3 * rng.logistic(size=10_000) > np.where(level == 5, score, 0)
    rare = np.select([level == 4, level == 5], [True, False], y)
    yield "overlap", X, y, np.zeros(10_000, bool)
    yield "two rare levels", X, rare, level >= 4
    yield "one mixed level", X, np.where(level == 0, y, level % 2 == 0), level > 0
    yield "complete", X, score > 0, np.ones(10_000, bool)


def separation():
    for name, X, y, separated in separated_tables():
        found, seconds = warm(lambda X=X, y=y: lb.Neuron(X).separation(y), repeats=1)
        is_right = np.array_equal(found.rows, np.flatnonzero(separated))
        figures = f"{found.kind}, {len(found.rows):,} rows, {len(found.columns)} columns"
        yield f"separation, {name}", figures, seconds, is_right and seconds < 10


def lateness(work, after):
    """The seconds from a Ctrl-C, pressed `after` so many, until the work has stopped."""

    def interrupted():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, after)
        try:
            while True:
                work()
        except KeyboardInterrupt:
            pass

    return timed(interrupted)[1] - after


def stopping():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((3000, 1000)), rng.random(3000) < 0.5
    small = lb.Neuron(X[:200, :8])
    _ = small.best_fit(y[:200], time_limit=1).weights, small.realize(y[:200])
    neuron, separable = lb.Neuron(X), X[:, 0] > 0
    fit, seconds = timed(neuron.best_fit, y, time_limit=2)
    yield "time_limit=2, 3000 × 1000", str(fit), seconds, seconds < 3.2
    _, seconds = timed(lambda: fit.weights)
    yield "its weights", "", seconds, None
    for name, work in {
        "best_fit": lambda: neuron.best_fit(y),
        "realize": lambda: neuron.realize(y),
        "weights": lambda: neuron.realize(separable).weights,
        "faces": lambda: neuron.faces(separable),
        "separation": lambda: neuron.separation(y),
    }.items():
        seconds = max(lateness(work, after) for after in (0.5, 4))
        yield f"Ctrl-C in {name}", "", seconds, seconds < 1


if __name__ == "__main__":
    main(__doc__, optima, boxes, separation, stopping)
