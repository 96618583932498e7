"""The least 0-1 loss of a neuron, against the best of all its labelings."""

from fractions import Fraction

import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import labelings as lb
from labelings.fitting import search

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


@pytest.mark.parametrize("seconds", [0, np.inf], ids=["sweep", "branch"])
@settings(max_examples=40)
@given(st.integers(1, 4), st.sampled_from([2, 4, 50]), slow.disguises, seeds)
def test_each_proof_alone_matches_the_best_listed_labeling(seconds, d, values, kind, rng):
    # Where floats settle nothing, the sweep examines every ray with big integers.
    most = 50 if seconds == 0 and kind in ("small", "decimals") else 14
    rows = rng.integers(values, size=(rng.integers(10, most), d))
    y = (rows @ rng.normal(size=d) > 0) ^ (rng.random(len(rows)) < 0.3)
    least = min((batch.labels != y).sum(axis=1).min() for batch in lb.Neuron(rows).enumerate())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "sweep_seconds", lambda n, rank: seconds)
        patch.setattr(search, "guesses", lambda problem: iter(int, 1))
        fit = lb.Neuron(slow.disguised(rows.tolist(), kind)).best_fit(y, time_limit=None)
    assert fit.errors == fit.lower_bound == (fit.labels != y).sum() == least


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
