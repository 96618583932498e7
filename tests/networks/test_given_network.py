"""Known labels for networks of any width, checked on some that can be listed."""

import math

import numpy as np
import pytest
import slow
from sklearn.datasets import load_iris

import labelings as lb
from labelings.known.networks import AgreeingNetworks
from labelings.models.drawing import choose_sampler
from labelings.models.model import core_of
from labelings.networks.fitting.fitter import Fitter
from labelings.parallel import Runner, Seed
from labelings.work import HOPELESS

POINTS = np.random.default_rng(0).integers(-1000, 1001, (60, 2))
NOISE = np.random.default_rng(1).random(60) < 0.5


def small(known, max_errors):
    network = lb.Network(POINTS[:16], [2])
    y = network.sample(1, rng=1).labels[0, :known]
    given = network.given(y, rows=range(known), max_errors=max_errors)
    return given, np.array(slow.listed(given))


@pytest.mark.parametrize(("known", "max_errors"), [(6, 0), (9, 1), (16, 2)])
def test_sequential_votes_are_near_those_of_the_list(known, max_errors):
    given, table = small(known, max_errors)
    labels = given.sample(300, method="sequential", rng=0).labels
    assert set(slow.as_tuples(labels)) <= set(slow.as_tuples(table))
    assert np.sqrt(np.mean((labels.mean(axis=0) - table.mean(axis=0)) ** 2)) < 0.08


@pytest.mark.parametrize("hidden", [[3], [3, 2, 1, 2]])
def test_a_draw_starts_from_a_member_if_the_fitter_finds_none(monkeypatch, hidden):
    monkeypatch.setattr(Fitter, "fit", lambda *_: False)
    network = lb.Network(POINTS[:20], hidden)
    y = network.sample(1, method="layerwise", rng=0).labels[0]
    given = network.given(y[:9], rows=range(9)).given(y[9:15], rows=range(9, 15), max_errors=1)
    wrong = given.sample(12, method="sequential", rng=0).labels != y
    assert wrong[:, :9].sum() == 0
    assert wrong[:, 9:15].sum(axis=1).max() == 1


@pytest.mark.parametrize("hidden", [[40], [40, 40]])
def test_a_wide_network_is_fitted_to_coins_on_the_other_rows(hidden):
    X = np.asarray(lb.families.cube_points(7))
    given = lb.Network(X, hidden).given(NOISE, rows=range(60))
    draws = given.sample(80, rng=0)
    assert (draws.guarantee.method, draws.guarantee.distance < 0.05) == ("fitted", True)
    assert (draws.predict(X)[:, :60] == NOISE).all()
    assert draws.labels[:, 60:].mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("width", [6, 13])
def test_limits_on_the_count_hold_at_any_width(width):
    X = np.arange(32)[:, None].repeat(2, axis=0)
    given = lb.Network(X, [width]).given([0, 1], rows=[0, 63])
    found = given.estimate_count(rtol=0.5, confidence=0.999, rng=0)
    count = sum(math.comb(31, changes) for changes in range(1, width + 1, 2))
    assert count / 30 < found.low <= count <= found.high == 2**30
    assert found.kind == "statistical"


@pytest.mark.parametrize("hidden", [[2], [8], [8, 8]])
def test_equal_rows_with_opposite_labels_leave_nothing(hidden):
    network = lb.Network(np.tile(np.random.default_rng(0).random((200, 4)), (2, 1)), hidden)
    for given in (
        network.given([0, 1], rows=[3, 203]),
        network.given([0], rows=[3]).given([1], rows=[203]),
        network.given([0, 1, 0, 1], rows=[3, 203, 4, 204], max_errors=1),
    ):
        assert (given.count(), given.estimate_count().high, [*given.enumerate()]) == (0, 0, [])
    with pytest.raises(lb.InputError, match="fewest errors possible are 2"):
        given.sample(1)


@pytest.mark.parametrize("max_errors", [0, 2])
def test_a_best_fit_keeps_its_weights(max_errors):
    given = lb.Network(POINTS, [7]).given(~NOISE[:10], rows=range(10), max_errors=max_errors)
    fit = given.best_fit(NOISE, size=150, rng=0)
    assert np.array_equal(fit.predict(POINTS), fit.labels)
    assert (fit.labels[:10] == NOISE[:10]).sum() <= max_errors
    assert 6 <= fit.lower_bound <= fit.errors == (fit.labels != NOISE).sum() <= 17


@pytest.mark.parametrize(("known", "max_errors"), [(6, 0), (9, 1), (16, 2)])
def test_a_fit_without_the_list_has_true_limits(monkeypatch, known, max_errors):
    given, table = small(known, max_errors)
    costs = np.arange(16) % 4
    least = ((table != NOISE[:16]) @ costs).min()
    proved = given.best_fit(NOISE[:16], sample_weight=costs)
    assert proved.errors == proved.lower_bound == least
    monkeypatch.setattr(AgreeingNetworks, "_read_a_list", lambda *_: None)
    fit = given.best_fit(NOISE[:16], sample_weight=costs, rng=0)
    assert least - 3 <= fit.lower_bound <= least <= fit.errors <= least + 3
    assert tuple(fit.labels) in set(slow.as_tuples(table))


def test_few_free_rows_send_auto_to_the_chain():
    X = np.arange(120)[:, None]
    given = lb.Network(X, [7]).given([0, 1, 0], rows=[0, 50, 100])
    with pytest.warns(lb.LabelingsWarning, match="'chain'"):
        sampler = choose_sampler(core_of(given), "auto", 16, Runner())
    batch = next(iter(sampler.batches(400, 4, Seed(0), Runner(1))))
    assert (core_of(given).draws_of(batch).predict(X)[:, [0, 50, 100]] == [0, 1, 0]).all()


def test_auto_does_not_reject_from_more_exact_draws_than_the_network_can_give():
    """Half of the trials agree, but each takes milliseconds."""
    core = core_of(lb.Network(load_iris().data, [3]).given([1], rows=[0]))
    exact = core.samplers[0]
    assert exact.is_auto_choice(10, Runner())
    assert HOPELESS < exact.work(10**7, Runner()) < math.inf
    assert not exact.is_auto_choice(10**7, Runner())
