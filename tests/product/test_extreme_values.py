"""Numbers that a conversion to float64 would change, or that it cannot hold."""

import math
from fractions import Fraction

import numpy as np
import pytest

import labelings as lb
from labelings.models.core import Target

TWINS = [[0], [0], [1]]


@pytest.mark.parametrize("large", [2**53, 2**63, 10**30])
@pytest.mark.parametrize("small", [1, 0.5])
def test_a_list_of_weights_is_not_rounded(large, small):
    for extra in (0, 1):
        weights = [large + extra, large + 1 - extra, small]
        fit = lb.Neuron(TWINS).best_fit([0, 1, 1], sample_weight=weights)
        assert (fit.labels.tolist(), fit.errors) == ([not extra, not extra, True], large)


def test_large_labels_stay_distinct():
    y, neuron = [2**53, 2**53 + 1, 0.5], lb.Neuron([[0], [1], [2]])
    assert neuron.realize(y, positive=2**53).realizable
    assert not neuron.realize(y, positive=2**53 + 1).realizable
    assert neuron.realize(list(np.array([1e30, 0, 0])), positive=1e30).realizable


def test_nan_in_a_list_of_text_labels_is_missing():
    with pytest.raises(lb.InputError, match="row 1 is missing"):
        lb.Neuron(TWINS).best_fit(["a", math.nan, "b"], positive="a")
    assert lb.Neuron(TWINS).best_fit(["a", "nan", "b"], positive="a").errors == 1


@pytest.mark.parametrize("short", [np.float16, np.float32])
def test_a_short_float_in_a_list_keeps_its_own_decimal(short):
    assert lb.Neuron([[short(0.1)], [0.1]]).count() == 2
    assert lb.Neuron([np.array([0.1], short), np.array([0.1])]).count() == 2
    assert lb.Arrangement([[1], [1]], [short(0.1), 0.1]).count() == 2


def test_totals_of_weights_beyond_the_range_of_floats():
    neuron = lb.Neuron(TWINS)
    assert neuron.best_fit([0, 1, 1], sample_weight=[10**400] * 3).errors == 10**400
    assert neuron.best_fit([0, 1, 1], sample_weight=[Fraction(1, 10**400)] * 3).errors > 0
    with pytest.raises(lb.InputError, match="adds up to more than a float"):
        neuron.best_fit([0, 1, 1], sample_weight=[1e308, 1e308, 0.5])


@pytest.mark.parametrize("cost", [2**70, 2**70 + 1, 2**70 + 2])
def test_rounding_does_not_make_a_fit_look_proved(cost):
    target = Target(np.array([True]), np.array([cost], object), Fraction(1, 3))
    outcome = target.outcome(np.array([False]), cost - 1)
    assert outcome["lower_bound"] < outcome["errors"]


def test_options_beyond_the_range_of_floats():
    neuron, huge = lb.Neuron(TWINS), 10**400
    assert neuron.count(max_work=huge) == 4
    assert neuron.best_fit([0, 1, 1], time_limit=huge).errors == 1
    with pytest.raises(lb.InputError, match="between 0 and 1"):
        neuron.estimate_count(confidence=huge)
    with pytest.raises(lb.TooLarge, match="size"):
        neuron.sample(huge)
