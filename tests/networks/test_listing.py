"""The two shortcuts that spare a list its kernels, against the list."""

import numpy as np
import pytest

import labelings as lb
from labelings.models.model import core_of
from labelings.networks import listing
from labelings.work import QUICK, STEP


@pytest.mark.parametrize(("inputs", "count"), [(1, 4), (2, 14), (3, 104), (4, 1882)])
def test_small_weights_give_every_threshold_function(inputs, count):
    tables = listing.threshold_tail(inputs).tables.tolist()
    assert 2 * len(tables) == count
    assert tables == sorted(listing.tail_of(inputs, (1,), QUICK).tables.tolist())


@pytest.mark.parametrize("shape", [(30, 1), (30, 2), (100, 2), (40, 3)])
def test_random_weights_refuse_only_what_the_count_would(shape):
    X = np.random.default_rng(0).integers(-20, 21, shape)
    network = core_of(lb.Network(X, [2])).shape
    half = lb.Neuron(X).count() // 2
    work = 7 * half * (half - 1) // 2 * -(-network.geometry.n // 64) * STEP
    assert not listing._has_too_many_pairs(network, work)
    assert listing._has_too_many_pairs(network, work / 50) == (network.geometry.n > 28)
