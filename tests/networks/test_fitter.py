"""The fitter, and the promises of the search that it serves."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

import labelings as lb
from labelings.models.core import Target
from labelings.models.model import core_of
from labelings.networks.fitting import rounds as fitting_rounds
from labelings.networks.fitting.fitter import FEWEST_ERRORS, Fitter
from labelings.parallel import Runner, Seed, deadline

NORMAL = np.random.default_rng(0).standard_normal((300, 3)).round(4)
NOISE = np.random.default_rng(1).random(300) < 0.5


def fitter_on_noise(hidden):
    shape = core_of(lb.Network(NORMAL[:70], hidden)).shape
    fitter, rng = Fitter(shape, shape.widths, np.random.default_rng(0)), np.random.default_rng(2)
    signed_costs = rng.choice([-3, -1, 1, 2], 70)
    fitter.set_target(np.arange(70), signed_costs)
    fitter.start()
    return fitter, signed_costs


def slow_sums(fitter, weights):
    inputs, first, sums = fitter.whitened.rows, 0, []
    for width in fitter.widths:
        sums.append(inputs @ weights[first : first + width, : inputs.shape[1]].T)
        inputs, first = np.column_stack([np.sign(sums[-1]), np.ones(len(inputs))]), first + width
    return np.hstack(sums).T


@pytest.mark.parametrize("hidden", [[3], [17], [4, 3], [3, 2, 4]])
@pytest.mark.parametrize(("descents", "sweeps"), [(60, 0), (0, 60)])
def test_the_kernel_keeps_true_books_and_makes_progress(hidden, descents, sweeps):
    fitter, signed_costs = fitter_on_noise(hidden)
    at_first = abs(signed_costs) @ (slow_sums(fitter, fitter.net.weights)[-1] * signed_costs < 0)
    sum(fitter.run(FEWEST_ERRORS, descents, sweeps))
    if sweeps:  # these update the sums one neuron at a time
        hidden_sums = slow_sums(fitter, fitter.net.weights)[:-1]
        assert np.allclose(fitter.net.sums[:-1, :70], hidden_sums, atol=1e-4)
    margins = slow_sums(fitter, fitter.net.kept)[-1] * np.sign(signed_costs)
    assert (
        fitter.least_cost
        == abs(signed_costs) @ (margins < fitting_rounds.LEAST_MARGIN)
        < 0.8 * at_first
    )
    labels = fitter.shape.unpack(fitter.draw().packed[0])
    assert np.array_equal(labels[fitter.shape.geometry.source], margins * signed_costs > 0)


@pytest.mark.parametrize("hidden", [[6], [7], [8], [6, 3, 2]])
def test_parity_is_found(hidden):
    X = np.asarray(lb.families.cube_points(hidden[0]))
    y = (X > 0).sum(axis=1) % 2 == 1
    outputs = X
    for weights, bias in lb.Network(X, hidden).realize(y, rng=0).exact_weights():
        outputs = (outputs @ weights + bias >= 0).astype(int)
    assert np.array_equal(outputs[:, 0], y)


def test_wider_networks_fit_better_and_size_buys_starts():
    fits = [lb.Network(NORMAL, [k]).best_fit(NOISE, size=60, rng=0) for k in (6, 12)]
    assert fits[1].errors < fits[0].errors < 85
    assert np.array_equal(fits[1].predict(NORMAL), fits[1].labels)
    longer = lb.Network(NORMAL, [6]).best_fit(NOISE, size=200, time_limit=None, rng=0)
    assert 0 < fits[0].draws < longer.draws
    assert (longer.confidence, longer.timed_out) == (0, False)


def test_weights_of_any_scale_guide_the_fit():
    weights = [10**40] * 25 + [1] * 275
    fit = lb.Network(NORMAL, [6]).best_fit(NOISE, sample_weight=weights, size=60, rng=0)
    assert fit.errors == (fit.labels != NOISE).sum() < 115


def test_a_pause_changes_no_fit(monkeypatch):
    network, options = lb.Network(NORMAL, [6]), {"size": 40, "time_limit": 20, "rng": 0}
    steady = network.best_fit(NOISE, **options)
    times = iter([0.0])
    monkeypatch.setattr(deadline._CLOCK, "now", lambda: next(times, 12.0))
    paused = lb.Network(NORMAL, [6]).best_fit(NOISE, **options)
    assert not paused.timed_out
    assert np.array_equal(paused.labels, steady.labels)


@pytest.mark.parametrize("hidden", [[3], [7, 3]])
def test_a_budget_ends_every_stage(hidden):
    core, runner = core_of(lb.Network(NORMAL, hidden)), Runner().limited_to(0.05)
    fit = core.best_fit(Target.unweighted(NOISE), 10**9, Seed(0), runner)
    assert fit.draws
    assert 0.05 <= runner.budget.spent < 0.1
    runner = Runner().limited_to(0.05)
    assert not core.realize(NOISE, 10**9, Seed(0), runner).realizable
    assert runner.budget.spent < 0.1


def test_a_passed_deadline_starts_no_long_work(monkeypatch):
    network = lb.Network(np.random.default_rng(0).standard_normal((400, 100)).round(4), [3])
    times = iter([0.0])
    monkeypatch.setattr(deadline._CLOCK, "now", lambda: next(times, 5.0))
    fit = network.best_fit(np.arange(400) % 2, time_limit=1)
    assert (fit.timed_out, fit.errors) == (True, 200)
    assert "rows" not in vars(core_of(network).geometry)


def test_a_network_that_is_slow_to_list_still_gets_a_proved_fit(monkeypatch):
    monkeypatch.setattr("labelings.networks.fitting.best_fit.QUICK", 1e-4)
    y = NOISE[:120]
    fit = lb.Network(np.arange(120)[:, None], [2]).best_fit(y, size=10, time_limit=None)
    gains = np.append(0, np.cumsum(2 * y - 1))
    best_run = np.triu(gains - gains[:, None])
    assert fit.errors == fit.lower_bound
    assert fit.errors == min(y.sum() - best_run.max(), (~y).sum() + best_run.min())


def test_coin_flips_are_fitted_where_decision_lists_fail():
    draws = lb.Network(X := load_iris().data, [13]).sample(20, method="fitted", rng=0)
    assert draws.guarantee.distance < 0.25
    assert np.array_equal(draws.predict(X), draws.labels)
