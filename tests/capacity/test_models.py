"""The capacity of neurons, listed or not."""

import math

import numpy as np
import pytest
from capacity import slow_capacity as slow
from scipy.stats import binom
from sklearn.datasets import load_breast_cancer, load_iris

import labelings as lb
from labelings.capacity import access as models
from labelings.capacity.from_draws import chernoff_limit
from labelings.families import finite as named
from labelings.models.fits import Fit
from labelings.models.neuron import NeuronCore

CUBE_MIXING = math.sqrt(4 * 1882 * 16 * 63 / 118336)


@pytest.fixture
def unlisted(monkeypatch):
    """Treat every neuron and network as too large to list."""
    monkeypatch.setattr(models, "_MOST_LISTED", 0)


def table_of(model):
    return np.concatenate([batch.labels for batch in model.enumerate()])


def test_a_small_neuron_is_listed():
    neuron = lb.Neuron(slow.cube(4))
    result = lb.mixing_complexity(neuron, rng=0)
    assert result.exact
    assert result.value == pytest.approx(CUBE_MIXING) == pytest.approx(8.008, abs=5e-4)
    assert slow.witnessed_d_squared(table_of(neuron), result) == result.d_squared


def test_draws_cover_the_cube_narrowly():
    neuron, d = lb.Neuron(slow.cube(4)), math.sqrt(118336 / 63) / 2
    results = [lb.mixing_complexity(neuron, size=2000, rng=seed) for seed in range(20)]
    assert sum(result.low <= CUBE_MIXING <= result.high for result in results) >= 19
    assert sum(result.d_low <= d <= result.d_high for result in results) >= 19
    assert max(result.high / result.low for result in results) <= 1.35
    assert {(x.kind, x.confidence, len(x.hypotheses)) for x in results} == {
        ("statistical", 0.95, 0)
    }


@pytest.mark.parametrize(
    "model",
    [
        named.intervals(9),
        lb.FiniteClass(slow.cube(6)),
        lb.Neuron([[0, 0]] * 5 + [[1, 0], [0, 1], [1, 1], [1, -2]], bias=False),
    ],
)
def test_few_draws_cover_laws_with_no_symmetry_assumed(model):
    truth = lb.mixing_complexity(model, rng=0).value
    results = [lb.mixing_complexity(model, size=60, confidence=0.8, rng=seed) for seed in range(40)]
    assert sum(result.low <= truth <= result.high for result in results) >= 32
    with pytest.raises(lb.InputError, match="density"):
        lb.mixing_complexity(model, size=60, baseline="density")


@pytest.mark.parametrize("rate", [0.01, 0.2, 0.5, 0.97])
def test_chernoff_limits_miss_no_more_than_their_risk(rate):
    chances = binom.pmf(np.arange(41), 40, rate)
    for toward, sign in ((0, -1), (1, 1)):
        limits = np.array([chernoff_limit(k / 40, 40, 0.1, toward=toward) for k in range(41)])
        assert chances[sign * (rate - limits) > 0].sum() <= 0.1
    assert chernoff_limit(0, 40, 0.1, toward=1) == pytest.approx(1 - 0.1 ** (1 / 40))


@pytest.mark.parametrize("data", [load_iris, load_breast_cancer])
def test_real_data_gets_an_interval(data):
    neuron = lb.Neuron(data().data)
    result = lb.mixing_complexity(neuron, size=400, time_limit=2, rng=0)
    assert result.kind == "statistical"
    assert 2 <= result.low <= result.value <= result.high < result.yardstick().value
    assert "the class itself" in result.note


def test_the_default_draws_when_it_cannot_list(unlisted):
    result = lb.mixing_complexity(lb.Neuron(slow.cube(4)), confidence=0.999, rng=0)
    assert result.draws > 1
    assert result.low <= CUBE_MIXING <= result.high


def test_biased_draws_speak_only_of_their_law():
    result = lb.mixing_complexity(lb.Neuron(slow.cube(3)), method="gaussian", size=500, rng=0)
    assert "not of the class" in result.note
    assert result.d_low is None
    with pytest.raises(lb.InputError, match="uniform draws"):
        result.vc_bound()


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_a_neuron_on_tied_points_matches_brute_force(seed, bias, unlisted):
    neuron = lb.Neuron(np.random.default_rng(seed).integers(-1, 2, (7, seed % 3 + 1)), bias=bias)
    table = table_of(neuron)
    vc, curve = lb.vc_dimension(neuron), lb.growth_curve(neuron, rng=0)
    assert vc.low == vc.high == slow.vc_dimension(table)
    assert slow.patterns(table, vc.examples) == 2**vc.low
    assert curve.low[-1] == curve.high[-1] == len(table) <= vc.most_labelings
    for size, low, high, rows in zip(
        curve.sizes, curve.low, curve.high, curve.examples, strict=True
    ):
        assert low <= slow.patterns(table, rows) <= slow.growth(table, size) <= high


def test_growth_in_general_position_is_covers():
    curve = lb.growth_curve(lb.Neuron(np.vander(np.arange(60), 5)), sizes=[3, 10, 60], rng=0)
    assert curve.kind == "exact"
    assert curve.low == [2 * sum(math.comb(k - 1, i) for i in range(5)) for k in (3, 10, 60)]


def test_rademacher_complexity_by_fitting(monkeypatch):
    neuron = lb.Neuron(np.random.default_rng(0).integers(0, 5, (11, 2)))
    truth = slow.rademacher(table_of(neuron))
    assert lb.rademacher_complexity(neuron).value == pytest.approx(float(truth))
    monkeypatch.setattr(models, "_MOST_LISTED", 0)
    proved = lb.rademacher_complexity(neuron, size=100, time_limit=None, rng=0)
    assert proved.low <= truth <= proved.high < proved.low + 0.17

    def half_proved(self, target, *options):
        errors = (table_of(neuron) != target.labels).sum(axis=1).min()
        return Fit(errors=errors, lower_bound=errors // 2, labels=target.labels)

    monkeypatch.setattr(NeuronCore, "best_fit", half_proved)
    unproved = lb.rademacher_complexity(neuron, size=100, time_limit=None, rng=0)
    assert unproved.low == proved.low
    assert unproved.high > proved.high + 0.1
    assert "not proved" in unproved.note


def test_shells_from_draws_cover(unlisted):
    neuron, y = lb.Neuron(slow.cube(3)), np.arange(8) < 4
    truth = np.bincount((table_of(neuron) != y).sum(axis=1)) / 104
    shells = lb.shell_decomposition(neuron, y, confidence=0.9999, rng=0)
    assert shells.kind == "statistical"
    assert ((shells.low <= truth) & (truth <= shells.high) & (shells.high < truth + 0.05)).all()
    with pytest.raises(lb.InputError, match="small shells"):
        shells.sufficient_examples()
