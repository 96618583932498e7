"""The least 0-1 loss of a neuron, against the best of all its labelings."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import labelings as lb
from labelings.arrangement import points
from labelings.arrangement.geometry import Geometry
from labelings.exact.conversion import rational_matrix
from labelings.fitting import schedule
from labelings.fitting.boxes.forced import forced_signs
from labelings.fitting.boxes.proof import split_boxes
from labelings.fitting.budgets import net_costs
from labelings.fitting.problem import Problem
from labelings.parallel import Runner
from labelings.parallel.deadline import Deadline

seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(slow.tied_rows(9, 3), slow.disguises, st.booleans(), seeds)
def test_small_tied_cases_match_brute_force(rows, kind, bias, rng):
    X, y = slow.disguised(rows, kind), rng.random(len(rows)) < 0.5
    costs = rng.choice([0, 0.1, 0.2, 0.3, 1, 7], len(rows))
    everything = slow.chambers(slow.with_ones(rows) if bias else slow.exact(rows))
    least = min(sum(map(Fraction, map(str, costs[y != labels]))) for labels in everything)
    fit = lb.Neuron(X, bias=bias).best_fit(y, sample_weight=costs)
    assert fit.errors == fit.lower_bound == float(least)
    weights, offset = fit.exact_weights()
    assert [slow.dot(x, weights) + offset >= 0 for x in slow.exact(X)] == fit.labels.tolist()
    assert costs[fit.labels != y].sum() == pytest.approx(fit.errors)


def fit_by(proof, X, y, **options):
    """The fit of one kind of proof, with no guesses. Where boxes decline, branching steps in."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "sweep_work", lambda n, rank: -1 if proof == "sweep" else np.inf)
        patch.setattr(schedule, "_HEAD_START", -np.inf if proof == "boxes" else np.inf)
        patch.setattr(schedule, "_IDLE_TURNS", 0 if proof == "cuts" else np.inf)
        patch.setattr(schedule, "guesses", lambda problem: iter(()))
        return lb.Neuron(X).best_fit(y, time_limit=None, **options)


def noisy_labels(rows, rng):
    return ((rows - rows.mean(axis=0)) @ rng.normal(size=rows.shape[1]) > 0) ^ (
        rng.random(len(rows)) < 0.25
    )


@pytest.mark.parametrize("proof", ["sweep", "branch", "cuts", "boxes"])
@settings(max_examples=40)
@given(st.integers(1, 4), st.sampled_from([2, 4, 50]), slow.disguises, seeds)
def test_each_proof_alone_matches_the_best_listed_labeling(proof, d, values, kind, rng):
    # Where floats settle nothing, the sweep examines every ray with big integers.
    most = 50 if proof in ("sweep", "boxes") and kind in ("small", "decimals") else 14
    rows = rng.integers(values, size=(rng.integers(10, most), d))
    y = noisy_labels(rows, rng)
    least = min((batch.labels != y).sum(axis=1).min() for batch in lb.Neuron(rows).enumerate())
    fit = fit_by(proof, slow.disguised(rows.tolist(), kind), y)
    assert fit.errors == fit.lower_bound == (fit.labels != y).sum() == least


@settings(max_examples=40)
@given(st.integers(1, 3), st.sampled_from([1, 9, 10**25]), st.sampled_from([0, 1e-15, 1e-9]), seeds)
def test_boxes_agree_with_the_sweep_on_ties_and_near_ties(d, heaviest, jitter, rng):
    n = rng.integers(10, 25 if jitter else 150)
    rows = rng.integers(rng.choice([2, 3, 6, 40], d), size=(n, d))
    X, y = rows + jitter * rng.integers(-1, 2, rows.shape), noisy_labels(rows, rng)
    costs = np.array([1 + heaviest * int(k) // 4 for k in rng.integers(4, size=n)], object)
    boxes, swept = (fit_by(proof, X, y, sample_weight=costs) for proof in ("boxes", "sweep"))
    assert boxes.errors == boxes.lower_bound == costs[boxes.labels != y].sum() == swept.errors


def noisy(n, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)).round(3)
    return X, X.sum(axis=1) / np.sqrt(d) + 0.5 * rng.standard_normal(n) > 0


def test_a_table_too_large_to_sweep_has_one_proved_fit_for_any_workers():
    X, y = noisy(5000, 4)
    with ThreadPoolExecutor(2) as executor:
        fits = [
            lb.Neuron(X).best_fit(y, time_limit=None, **options)
            for options in ({"workers": 1}, {"workers": 3}, {"executor": executor})
        ]
    for fit in fits:
        assert fit.errors == fit.lower_bound == ((X @ fit.weights + fit.bias >= 0) != y).sum()
        assert np.array_equal(fit.labels, fits[0].labels)


def test_boxes_raise_the_bound_step_by_step_to_the_known_optimum():
    X, y = noisy(1000, 4)
    geometry = Geometry(rational_matrix(X).with_ones(), reorder=False)
    problem = Problem.on(geometry, np.arange(1000), np.where(y, 1, -1), 200)
    bounds = [problem.bound for _ in split_boxes(problem, Runner(1), schedule.solve)]
    assert bounds == sorted(bounds)
    assert len(set(bounds)) > 3
    assert bounds[-1] == problem.limit == 133


@given(st.integers(1, 3), st.sampled_from([3, 6, 1000]), st.integers(0, 3), seeds)
def test_forced_signs_hold_in_every_cheap_labeling(d, values, excess, rng):
    rows = rng.integers(values, size=(30, d))
    y, costs = noisy_labels(rows, rng), rng.integers(3, size=30)
    every = np.array(slow.listed(lb.Neuron(rows)))
    losses, geometry = (every != y) @ costs, Geometry(rational_matrix(rows).with_ones())
    signed_costs, lost = net_costs(geometry, y, costs.astype(object))
    signs = forced_signs(geometry, signed_costs, losses.min() + excess - lost, 1e6)
    cheap = every[losses <= losses.min() + excess][:, geometry.source]
    assert (cheap == (signs > 0))[:, signs != 0].all()


def test_forced_signs_leave_little_but_the_ambiguous_rows():
    X, y = load_iris(return_X_y=True)
    geometry = Geometry(rational_matrix(X).with_ones())
    signed_costs, _ = net_costs(geometry, y == 2, np.ones(150, object))
    assert 37 <= (forced_signs(geometry, signed_costs, 5)[geometry.row_of] == 0).sum() <= 45


def test_forced_signs_see_past_many_rows_through_one_point():
    rng = np.random.default_rng(0)
    X = rng.integers(-20, 21, (120, 3))
    X[30:, 2] = 0
    y = X[:, 0] + 7 * rng.normal(size=120) > 0
    neuron, geometry = lb.Neuron(X), Geometry(rational_matrix(X).with_ones())
    every = np.concatenate([batch.labels for batch in neuron.enumerate()])
    errors = (every != y).sum(axis=1)
    signed_costs, lost = net_costs(geometry, y, np.ones(120, object))
    cheap = every[errors <= errors.min() + 3][:, geometry.source]
    signs = forced_signs(geometry, signed_costs, errors.min() + 3 - lost)
    assert (cheap == (signs > 0))[:, signs != 0].all()
    assert (signs == 0).sum() <= (cheap != cheap[0]).any(axis=0).sum() + 10


def test_versicolor_against_virginica():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    fit = lb.Neuron(X).best_fit(y, positive=2)
    assert fit.errors == fit.lower_bound == ((X @ fit.weights + fit.bias >= 0) != (y == 2)).sum()
    assert str(fit) == "Errors: 1, proved to be the fewest."


def test_costs_too_far_apart_for_floats():
    fit = lb.Neuron([[0], [1], [2], [3]]).best_fit(
        [1, 0, 1, 0], sample_weight=[10**30, 10**30 + 1, 10**30 + 2, 1]
    )
    assert fit.errors == fit.lower_bound == 10**30 + 1


@pytest.mark.parametrize("time_limit", [0, 0.2])
def test_out_of_time_it_gives_a_true_fit_and_a_valid_bound(time_limit):
    rng = np.random.default_rng(0)
    X, flipped = rng.standard_normal((400, 12)), rng.random(400) < 0.2
    y = (X[:, 0] > 0) ^ flipped
    fit = lb.Neuron(X).best_fit(y, time_limit=time_limit)
    assert fit.errors == ((X @ fit.weights + fit.bias >= 0) != y).sum()
    assert fit.lower_bound < min(fit.errors, flipped.sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1]}, "negative in row 1"),
        ({"sample_weight": [1, np.nan]}, "NaN in row 1"),
        ({"sample_weight": [1]}, "shape"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lb.InputError, match=message):
        lb.Neuron([[0], [1]]).best_fit([0, 1], **options)


@pytest.mark.parametrize("checks", [0, 3, 30, 300, 1000])
def test_stopped_at_any_check_it_gives_a_true_fit_and_a_valid_bound(checks, monkeypatch):
    X, y = noisy(1000, 4)
    neuron, made = lb.Neuron(X), count()
    monkeypatch.setattr(Deadline, "passed", property(lambda _: next(made) >= checks))
    fit = neuron.best_fit(y, workers=1)
    monkeypatch.undo()
    assert fit.lower_bound <= 133 <= fit.errors == ((X @ fit.weights + fit.bias >= 0) != y).sum()
    assert next(made) <= checks + 1


def test_the_best_point_gives_the_labels_with_no_further_program(monkeypatch):
    X, y = noisy(300, 3)
    monkeypatch.setattr(points, "_search", None)
    fit = lb.Neuron(X).best_fit(y)
    assert fit.errors == fit.lower_bound
