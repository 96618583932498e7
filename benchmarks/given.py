"""Known labels: lists beside filtering, the chain's effective draws, and the uniform vote.

    LABELINGS_DATA=FOLDER python benchmarks/given.py [lists] [chain] [vote]

docs/performance.md says where haberman.data comes from. Times are CPU seconds on one core.
"""

import time
import warnings

import numpy as np
from harness import main, public_data
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import labelings as lb

HABERMAN = {65: (0, 0), 66: (4, 5), 69: (215, 30), 75: (12_086, 135)}
SPLITS, BINS = 40, 10


def spent(work, repeats=1):
    """The result, and the least CPU time."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return result, min(times)


def by_filtering(X, y, max_errors):
    wanted, kept = np.packbits(y), set()
    for batch in lb.Neuron(X).enumerate(workers=1):
        errors = np.bitwise_count(batch.packed ^ wanted).sum(axis=1)
        kept.update(map(bytes, batch.packed[errors <= max_errors]))
    return kept


def by_given(X, y, max_errors):
    batches = lb.Neuron(X).given(y, max_errors=max_errors).enumerate(workers=1)
    return {bytes(row) for batch in batches for row in batch.packed}


def lists():
    if (table := public_data("haberman.data")) is None:
        return
    X, y = table.X, table.y == 2
    for max_errors, known in HABERMAN.items():
        found, seconds = spent(lambda k=max_errors: by_given(X, y, k), 4)
        filtered, slow = spent(lambda k=max_errors: by_filtering(X, y, k), 2)
        rows = len(lb.Neuron(X).given(y, max_errors=max_errors).ambiguous_rows(workers=1))
        figures = f"{len(found):,}, {rows} ambiguous rows; {slow / seconds:.3g} × filtering's speed"
        is_fast = max_errors != 69 or slow >= 10 * seconds
        is_right = found == filtered and (len(found), rows) == known
        yield f"Haberman, {max_errors} errors", figures, seconds, is_fast and is_right


def chain():
    X, y = load_breast_cancer(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:100]
    known = lb.Neuron(X).given(y[rows], rows=rows)
    draws, seconds = spent(lambda: known.sample(400, rng=0, workers=1))
    law, agree = draws.guarantee, (draws.labels[:, rows] == y[rows]).all()
    figures = f"{law.ess:.0f} effective of 400, R-hat {law.r_hat:.3f}, {law.steps} steps apart"
    yield "Breast cancer, 100 known", figures, seconds, agree and law.ess >= 100 and seconds < 60


def vote_of(X, y, train, rng):
    """The share of ones among the labelings with the fewest errors on the known rows."""
    neuron = lb.Neuron(X)
    fewest = lb.Neuron(X[train]).best_fit(y[train], workers=1, time_limit=None).errors
    known = neuron.given(y[train], rows=train, max_errors=fewest)
    draws = known.sample(400, method="chain", steps=neuron.rank**2 // 2, rng=rng, workers=1)
    return draws.labels.mean(axis=0), draws.guarantee.ess


def scores(labels, chances, truth):
    """The error, Brier's score, and the expected calibration error in bins of equal width."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    calibration = np.abs(np.bincount(bins, chances - truth)).sum() / len(truth)
    return np.mean(labels != truth), np.mean((chances - truth) ** 2), calibration


def compare(X, y, size):
    """[split, method, score], and the chains' effective sizes."""
    found, sizes, scaled = [], [], StandardScaler().fit_transform(X)
    splits = StratifiedShuffleSplit(SPLITS, train_size=size, random_state=0).split(X, y)
    for seed, (train, test) in enumerate(splits):
        shares, ess = vote_of(X, y, train, seed)
        data, new, truth = (scaled[train], y[train]), scaled[test], y[test]
        logistic, svm = LogisticRegression().fit(*data), SVC(kernel="linear").fit(*data)
        platt = CalibratedClassifierCV(SVC(kernel="linear"), cv=3, ensemble=False).fit(*data)
        sizes.append(ess)
        found.append(
            [
                scores(shares[test] > 0.5, shares[test], truth),
                scores(logistic.predict(new), logistic.predict_proba(new)[:, 1], truth),
                scores(svm.predict(new), platt.predict_proba(new)[:, 1], truth),
            ]
        )
    return np.array(found), sizes


def in_percent(values):
    return f"{100 * values.mean():.1f} ± {100 * values.std(ddof=1) / np.sqrt(len(values)):.1f}"


def vote():
    """The splits share one data set, so the standard errors cover only the choice of known rows.

    On so few rows, the calibration error is above 0 even for true chances.
    """
    iris, wine, cancer = (f(return_X_y=True) for f in (load_iris, load_wine, load_breast_cancer))
    cases = {
        "iris": (iris[0], iris[1] == 2),
        "wine": (wine[0], wine[1] == 1),
        "breast cancer": (cancer[0][:, :10], cancer[1] == 0),
    }
    for name, (X, y) in cases.items():
        for size in (10, 30, 100):
            (found, sizes), seconds = spent(lambda X=X, y=y, size=size: compare(X, y, size))
            figures = f"median effective size {np.nanmedian(sizes):.0f}; vote | logistic | SVM"
            for k, score in enumerate(("error", "Brier", "calibration")):
                cells = " | ".join(in_percent(found[:, method, k]) for method in range(3))
                gaps = " | ".join(in_percent(found[:, 0, k] - found[:, m, k]) for m in (1, 2))
                figures += f"\n    {score:<12}{cells}; the vote less each: {gaps}"
            yield f"{name}, {size} known", figures, seconds, None


def compile_kernels():
    warnings.simplefilter("ignore", lb.LabelingsWarning)
    X = np.random.default_rng(0).normal(size=(12, 3))
    known = lb.Neuron(X).given(X[:, 0] > 0, max_errors=2)
    known.sample(8, method="chain", steps=2), known.sample(8), lb.Neuron(X).sample(8)


if __name__ == "__main__":
    main(__doc__, lists, chain, vote, prepare=compile_kernels)
