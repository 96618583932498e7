"""The separable share of the dichotomies of groups."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import slow
from hypothesis import given
from hypothesis import strategies as st

import labelings as lb


def by_listing(neuron, groups, balanced):
    labelings, names = set(slow.listed(neuron)), sorted(set(groups))
    wanted = [
        tuple(labels[names.index(group)] for group in groups)
        for labels in product([False, True], repeat=len(names))
        if not balanced or sum(labels) == len(names) // 2
    ]
    return Fraction(sum(labels in labelings for labels in wanted), len(wanted))


@given(slow.tied_rows(), st.booleans(), st.booleans(), st.integers(0, 99))
def test_the_share_is_that_of_the_list(rows, bias, balanced, seed):
    neuron = lb.Neuron(rows, bias=bias)
    groups = np.random.default_rng(seed).choice(list("abcde"), len(rows)).tolist()
    share = neuron.separable_share(groups=groups, balanced=balanced)
    assert (share.kind, share.value) == ("exact", by_listing(neuron, groups, balanced))


@pytest.mark.parametrize("balanced", [False, True])
def test_random_dichotomies_cover_it(balanced, monkeypatch):
    monkeypatch.setattr("labelings.models.neuron.dichotomies._Tests.count", lambda *_: None)
    rng, groups = np.random.default_rng(0), np.arange(14) // 2
    neuron = lb.Neuron(5 * rng.integers(-3, 4, (7, 4))[groups] + rng.integers(2, size=(14, 4)))
    options = {"balanced": balanced, "size": 2000, "confidence": 1 - slow.LEVEL}
    share = neuron.separable_share(groups=groups, rng=0, **options)
    assert share.kind == "statistical"
    assert 0 < share.low < by_listing(neuron, groups.tolist(), balanced) < share.high < 1


@pytest.mark.parametrize("groups", [[0, 1], [0, None, 1], [0, np.nan, 1], [[0], [1], [1]]])
def test_bad_groups(groups):
    with pytest.raises(lb.InputError, match="groups"):
        lb.Neuron([[0], [1], [2]]).separable_share(groups=groups)
