"""`expect` and the ready-made statistics, against means over a brute-force list."""

import itertools

import numpy as np
import pytest
import slow
from scipy import stats

import labelings as lb
from labelings.statistics import agreement, number_of_ones, same_label

GRID = list(itertools.product(range(3), range(3)))
EVERYTHING = np.array(sorted(slow.chambers(slow.with_ones(GRID))))


def ones(labels):
    return labels.sum(axis=1)


@pytest.mark.parametrize(
    ("statistic", "truth"),
    [
        (same_label([0, 4, 5]), np.mean([y[0] == y[4] == y[5] for y in EVERYTHING])),
        (agreement, np.mean([np.equal.outer(y, y) for y in EVERYTHING], axis=0)),
        (number_of_ones, np.bincount(ones(EVERYTHING)) / len(EVERYTHING)),
    ],
    ids=["same_label", "agreement", "number_of_ones"],
)
def test_ready_made_statistics(statistic, truth):
    found = lb.Neuron(GRID).expect(statistic, confidence=0.99999, rng=0)
    assert found.kind == "statistical"
    assert np.shape(found.value) == np.shape(truth)
    assert np.all((found.low <= truth) & (truth <= found.high) & (found.high - found.low < 0.05))


def test_a_bool_statistic_gets_the_binomial_interval():
    found = lb.Neuron(GRID).expect(lambda labels: labels[:, 0], size=50, rng=0)
    limits = stats.binomtest(round(50 * found.value), 50).proportion_ci(0.95)
    assert (found.low, found.high) == pytest.approx(tuple(limits))


@pytest.mark.parametrize(("bounds", "kind"), [(None, "heuristic"), ((0, 9), "statistical")])
def test_other_statistics_need_bounds_for_a_proved_interval(bounds, kind):
    found = lb.Neuron(GRID).expect(ones, bounds=bounds, confidence=0.9999, rng=0)
    assert found.kind == kind
    assert 4.2 < found.low <= 4.5 <= found.high < 4.8


@pytest.mark.parametrize(
    ("statistic", "options", "message"),
    [
        (np.sum, {}, "must give numbers of shape"),
        (lambda labels: ones(labels) * np.nan, {}, "NaN"),
        (ones, {"bounds": (0, 1)}, "outside bounds"),
        (ones, {"confidence": 95}, "between 0 and 1"),
        (same_label([0, 9]), {}, "no row 9"),
    ],
)
def test_bad_statistics_are_named(statistic, options, message):
    with pytest.raises(lb.InputError, match=message):
        lb.Neuron(GRID).expect(statistic, rng=0, **options)
