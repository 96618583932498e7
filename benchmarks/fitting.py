"""Prove the fewest errors on public data, beside a big-M integer program in HiGHS.

    LABELINGS_DATA=FOLDER python benchmarks/fitting.py

docs/performance.md says where the files come from.
"""

import numpy as np
from harness import main, public_data, timed, warm
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import load_iris

import labelings as lb

PEER_SECONDS, LARGEST_WEIGHT = 60, 1000


def big_m(X, y):
    """Its errors, and whether it finished. It bounds the weights, so it proves nothing."""
    rows = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    signed, (n, d) = rows * np.where(y, 1, -1)[:, None], rows.shape
    slack = np.diag(1 + LARGEST_WEIGHT * np.abs(rows).sum(axis=1))
    is_error = np.repeat([0, 1], [d, n])
    found = milp(
        is_error,
        integrality=is_error,
        bounds=Bounds(-LARGEST_WEIGHT * (1 - is_error), np.where(is_error, 1, LARGEST_WEIGHT)),
        constraints=LinearConstraint(np.hstack([signed, slack]), lb=1),
        options={"time_limit": PEER_SECONDS},
    )
    return int(((rows @ found.x[:d] >= 0) != y).sum()), found.success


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


def optima():
    for name, X, y, optimum, target in cases():
        fit, seconds = warm(lambda X=X, y=y: lb.Neuron(X).best_fit(y, workers=1))
        (errors, finished), peer_seconds = timed(big_m, X, y)
        ratio = peer_seconds / seconds
        figures = (
            f"{X.shape[0]} × {X.shape[1]}, {fit.errors} errors; HiGHS {errors} in "
            f"{peer_seconds:.3g} s{'' if finished else ', unfinished'}: {ratio:.3g} × as fast"
        )
        made = ((X @ fit.weights + fit.bias >= 0) != y).sum()
        is_fast = seconds <= 2 and (ratio >= target if target else ratio > 1 or seconds < 0.5)
        yield name, figures, seconds, is_fast and fit.errors == fit.lower_bound == made == optimum


if __name__ == "__main__":
    main(__doc__, optima)
