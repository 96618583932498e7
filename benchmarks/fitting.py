"""Prove fits and multiplicity beside an earlier release and a big-M program in HiGHS; and more.

    LABELINGS_DATA=FOLDER [LABELINGS_EARLIER=PYTHON] python benchmarks/fitting.py [PART...]

The parts are optima, boxes, tables, near_best, few_features, heart, methods, separation and
stopping. LABELINGS_EARLIER is the Python of an environment that has the earlier release. The peers
stop after LABELINGS_PEER_SECONDS, 60 by default. docs/performance.md says where the files are from.
"""

import json
import math
import os
import pickle
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import main, public_data, timed, warm
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import load_breast_cancer, load_iris

import labelings as lb

PEER_SECONDS, LARGEST_WEIGHT = float(os.environ.get("LABELINGS_PEER_SECONDS", 60)), 1000


def cpu_timed(job, *arguments):
    """The result and the CPU seconds. A short job is timed as the best of several runs."""
    times = []
    while len(times) < 9 and sum(times) < 1:
        started = time.process_time()
        result = job(*arguments)
        times.append(time.process_time() - started)
    return result, min(times)


# Jobs that every release can do. Each returns plain data.


def fit_job(X, y, time_limit):
    fit = lb.Neuron(X).best_fit(y, time_limit=time_limit, workers=1)
    return fit.lower_bound, fit.errors


def ambiguity_job(X, y, max_errors):
    return len(lb.Neuron(X).given(y, max_errors=max_errors).ambiguous_rows(workers=1))


def loop_job(X, y, size):
    choices = combinations(range(X.shape[1]), size)
    return min(fit_job(X[:, choice], y, None)[1] for choice in choices)


def warm_up():
    """Load the kernels of every proof, for small integers and for residues."""
    for X, y in (noisy(300, 3), noisy(30, 4), noisy(80, 9)):
        for data in (X, np.sign(X).astype(int)):
            fewest = fit_job(data, y, 5)[1]
            if data.shape[1] < 5:
                ambiguity_job(data, y, fewest + 1)


def serve_one_job():
    """What the earlier release runs. Jobs with no time limit are stopped by CPU time."""
    name, arguments = pickle.load(sys.stdin.buffer)
    warm_up()
    signal.signal(signal.SIGPROF, lambda *_: sys.exit(print("[null, Infinity]")))
    signal.setitimer(signal.ITIMER_PROF, 0 if name == "fit_job" else PEER_SECONDS)
    print(json.dumps(cpu_timed(globals()[name], *arguments)))


def earlier(job, *arguments):
    """The earlier release's CPU seconds, infinite if it is unfinished or absent, and a phrase."""
    if not (python := os.environ.get("LABELINGS_EARLIER")):
        return math.inf, ""
    command = [python, "-c", "import fitting; fitting.serve_one_job()"]
    task = {"input": pickle.dumps((job.__name__, arguments)), "cwd": Path(__file__).parent}
    output = subprocess.run(command, **task, check=True, stdout=subprocess.PIPE).stdout
    result, seconds = json.loads(output)
    if result is None:
        return seconds, f"; earlier: unfinished at {PEER_SECONDS:g} s"
    if job is fit_job and result[0] < result[1]:
        return math.inf, f"; earlier: {result[0]} to {result[1]} at {seconds:.3g} s"
    return seconds, f"; earlier: {seconds:.3g} s"


class BigM:
    """The usual integer program, on distinct rows. It bounds the weights, so it proves nothing."""

    def __init__(self, X, y):
        distinct, self.row_of = np.unique(X, axis=0, return_inverse=True)
        spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        self.rows = np.column_stack([(distinct - X.mean(axis=0)) / spread, np.ones(len(distinct))])
        self.y, self.gains = y, self.gains_of(y)

    def gains_of(self, labels):
        return np.bincount(self.row_of, np.where(labels, 1, -1))

    def fit(self, target, max_errors=None):
        """The labels of its weights, and whether it finished. A variable is 1 for the label 1."""
        (n, d), gains = self.rows.shape, self.gains_of(target)
        big = 1 + LARGEST_WEIGHT * np.abs(self.rows).sum(axis=1)
        sums = sparse.hstack([sparse.csr_array(self.rows), sparse.diags_array(-big - 1)])
        if max_errors is None:  # only the side that a row wants need be enforced
            limits = np.where(gains > 0, -big, -np.inf), np.where(gains < 0, -1, np.inf)
            constraints = [LinearConstraint(sums, *limits)]
        else:
            budget = LinearConstraint(np.append(np.zeros(d), self.gains), self.y.sum() - max_errors)
            constraints = [LinearConstraint(sums, -big, -1), budget]
        is_label = np.repeat([0, 1], [d, n])
        found = milp(
            np.append(np.zeros(d), -gains),
            integrality=is_label,
            bounds=Bounds(-LARGEST_WEIGHT * (1 - is_label), np.where(is_label, 1, LARGEST_WEIGHT)),
            constraints=constraints,
            options={"time_limit": PEER_SECONDS},
        )
        labels = None if found.x is None else (self.rows @ found.x[:d] >= 0)[self.row_of]
        return labels, found.success


def big_m(X, y, target, max_errors=None):
    """Its CPU seconds, and a phrase with its weights' true errors, or their discrepancy."""
    (labels, finished), seconds = cpu_timed(BigM(X, y).fit, target, max_errors)
    found = "nothing"
    if labels is not None and max_errors is None:
        found = (labels != y).sum()
    elif labels is not None:
        found = f"{(labels == target).sum()} with {(labels != y).sum()} errors"
    return seconds, f"; HiGHS: {found} in {seconds:.3g} s{'' if finished else ', unfinished'}"


def compared(name, X, y, optimum, allowed, speed_up=0, earlier_limit=None):
    """It must prove the optimum in time, beat HiGHS so many times, and keep up with the release."""
    limits, seconds = cpu_timed(fit_job, X, y, None)
    before, of_earlier = earlier(fit_job, X, y, earlier_limit)
    peer, of_peer = big_m(X, y, y)
    is_fast = seconds <= min(allowed, 1.2 * before) and speed_up * seconds <= peer
    figures = f"{X.shape[0]} × {X.shape[1]}, {limits[1]} errors{of_earlier}{of_peer}"
    return name, figures, seconds, is_fast and limits == (optimum, optimum)


def labelled(name, **options):
    table = public_data(name, **options)
    return table and (table.X, table.y == max(table.y))


def optima():
    X, y = load_iris(return_X_y=True)
    yield compared("iris, versicolor or virginica", X[50:], y[50:] == 2, 1, 2)
    for name, optimum, speed_up in (
        ("voicepath_data.csv", 19, 50),
        ("haberman.data", 66, 50),
        ("transfusion.data", 151, 1),
        ("caesarian.csv.arff", 18, 1),
        ("Cryotherapy.csv", 4, 1),
    ):
        if data := labelled(name):
            yield compared(name, *data, optimum, 2, speed_up)


def noisy(n, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)).round(3)
    return X, X.sum(axis=1) / np.sqrt(d) + 0.5 * rng.standard_normal(n) > 0


def horowitz():
    path = Path(os.environ.get("LABELINGS_DATA", "data"), "Horowitz93.txt.gz")
    if not path.exists():
        print(f"Skipped {path.name}: put it in the folder that LABELINGS_DATA names.")
        return None
    table = np.loadtxt(path, skiprows=1)
    return table[:, 1:5], table[:, 6] > 0


def boxes():
    if data := horowitz():
        yield compared("Horowitz", *data, 77, 3)
    yield compared("noisy", *noisy(1000, 4), 133, 3)
    yield compared("noisy", *noisy(500, 5), 56, 3)
    yield compared("noisy", *noisy(10_000, 4), 1409, 15)
    yield compared("noisy", *noisy(1000, 6), 144, 120)
    yield compared("noisy", *noisy(300, 7), 38, 120)


def tables():
    for name, options, optimum, allowed in (
        ("compas_arrest.csv.gz", {"label": 0}, 1985, 5),
        ("mammo.csv.gz", {"label": 0}, 176, 5),
        ("breastcancer.csv.gz", {"label": 0}, 11, 10),
        ("tic-tac-toe.data", {"one_hot": True}, 12, 5),
    ):
        if data := labelled(name, **options):
            yield compared(name, *data, optimum, allowed, earlier_limit=PEER_SECONDS)
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(300, 6))
    yield compared("three values", X, X.sum(axis=1) + rng.standard_normal(300) > 6, 29, 5)


def caesarian_one_hot():
    if data := labelled("caesarian.csv.arff"):
        X, y = data
        return np.column_stack([X[:, [0, 1, 4]], *(X[:, [j]] == range(3) for j in (2, 3))]), y


def disagreement(X, y, max_errors):
    """The baseline, the number of ambiguous rows and the discrepancy, by separate calls."""
    neuron = lb.Neuron(X)
    baseline, near = neuron.best_fit(y, workers=1).labels, neuron.given(y, max_errors=max_errors)
    furthest = near.best_fit(~baseline, time_limit=None, workers=1)
    return baseline, len(near.ambiguous_rows(workers=1)), len(y) - furthest.errors


def near_best():
    for name, data, max_errors, expected, allowed in (
        ("mammo", labelled("mammo.csv.gz", label=0), 185, 248, 5),
        ("caesarian, one-hot", caesarian_one_hot(), 15, 16, 5),
        ("COMPAS", labelled("compas_arrest.csv.gz", label=0), 2046, 4125, 90),
    ):
        if not data:
            continue
        (baseline, rows, discrepancy), seconds = cpu_timed(disagreement, *data, max_errors)
        peers = (
            earlier(ambiguity_job, *data, max_errors)[1] + big_m(*data, ~baseline, max_errors)[1]
        )
        figures = f"{max_errors} errors: {rows} ambiguous, discrepancy {discrepancy}{peers}"
        yield name, figures, seconds, rows == expected and seconds <= allowed
        share = (max_errors - (baseline != data[1]).sum() + 0.5) / len(baseline)
        options = {"tolerance": share, "time_limit": None, "workers": 1}
        found, seconds = cpu_timed(lambda X, y: lb.Neuron(X).multiplicity(y, **options), *data)  # noqa: B023
        is_same = (len(found.ambiguous_rows), found.discrepancy.high) == (rows, discrepancy)
        yield "  multiplicity", "also without each column", seconds, is_same and seconds <= allowed


def few_job(X, y, size):
    fit = lb.Neuron(X).best_fit(y, max_features=size, time_limit=None, workers=1)
    return fit.errors if fit.errors == fit.lower_bound else None


def few_features():
    for name, data, optimum, allowed in (
        ("heart, 3 features", labelled("heart_scale", label=None), 38, 8),
        ("breast cancer, 3 features", load_breast_cancer(return_X_y=True), 12, 90),
    ):
        if data:
            errors, seconds = cpu_timed(few_job, *data, 3)
            figures = f"{errors} errors{earlier(loop_job, *data, 3)[1]}"
            yield name, figures, seconds, errors == optimum and seconds <= allowed


def heart():
    """It is not proved within the minute."""
    if data := labelled("heart_scale", label=None):
        (low, high), seconds = cpu_timed(fit_job, *data, 60)
        peers = earlier(fit_job, *data, PEER_SECONDS)[1] + big_m(*data, data[1])[1]
        yield "heart", f"{low} to {high} errors{peers}", seconds, None


def powers():
    """Random labels on t, t², t³ and t⁴, whose rows are too near to dependent for boxes."""
    return np.arange(60)[:, None] ** np.arange(1, 5), np.random.default_rng(0).random(60) < 0.5


def finds_no_least_cost(self, rows, limit):
    from labelings.fitting.boxes.proof import _LeastCost  # not in the earlier release

    yield
    return _LeastCost(0, None, limit)


def methods():
    """Each method stays because, on some input, it is at least 3 times as quick as the rest."""
    haberman, compas = labelled("haberman.data"), labelled("compas_arrest.csv.gz", label=0)
    game = labelled("tic-tac-toe.data", one_hot=True)
    furthest = partial(disagreement, max_errors=2046)
    fit, ambiguity = partial(fit_job, time_limit=None), partial(ambiguity_job, max_errors=69)
    least_cost = "boxes.proof._BoxPasses._least_cost"
    for name, job, data, switch, off in (
        ("branching: Haberman", fit, haberman, "schedule._IDLE_TURNS", 0),
        ("cuts: tic-tac-toe", fit, game, "schedule._IDLE_TURNS", math.inf),
        ("  old conflicts: COMPAS at 1%", furthest, compas, "cuts.proof._RECALLED", 0),
        ("boxes: noisy 1000 × 4", fit, noisy(1000, 4), "schedule.HIGHEST_RANK", 0),
        ("  ties in a box: Horowitz", fit, horowitz(), least_cost, finds_no_least_cost),
        ("sweep: powers", fit, powers(), "schedule.sweep_work", lambda *_: math.inf),
        ("forced signs: Haberman, 69", ambiguity, haberman, "boxes.forced.HIGHEST_RANK", 0),
        ("  degenerate points: the same", ambiguity, haberman, "boxes.forced._POINT_ROWS", 1e9),
    ):
        if data:
            seconds = cpu_timed(job, *data)[1]
            with patch(f"labelings.fitting.{switch}", off):
                ratio = cpu_seconds_up_to(max(5 * seconds, 1), job, *data) / seconds
            figures = "unfinished" if ratio == math.inf else f"{ratio:.3g} times as long"
            yield name, f"without it: {figures}", seconds, ratio >= 3
    yield from heuristics()


def heuristics():
    """These stay because they give a better fit where there is no time for a proof."""
    cancer = load_breast_cancer(return_X_y=True)
    greedy = "few_features._BestChoice.choose_greedily"
    for name, (X, y), most, switch, off in (
        ("guesses: noisy 2000 × 20", noisy(2000, 20), None, "schedule.guesses", lambda _: iter(())),
        ("greedy columns: breast cancer, 6", cancer, 6, greedy, lambda best, _: best.search(())),
    ):
        job = partial(lb.Neuron(X).best_fit, y, max_features=most, time_limit=2, workers=1)
        fit, seconds = cpu_timed(job)
        with patch(f"labelings.fitting.{switch}", off):
            without = job().errors
        yield name, f"{fit.errors} errors; without it: {without}", seconds, fit.errors < without


def cpu_seconds_up_to(most, job, *arguments):
    """Infinite if the job had to be stopped."""
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, most)
    started = time.process_time()
    try:
        job(*arguments)
    except KeyboardInterrupt:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - started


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
    parts = optima, boxes, tables, near_best, few_features, heart, methods, separation, stopping
    main(__doc__, *parts, prepare=warm_up)
