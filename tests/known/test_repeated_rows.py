"""A chain given labels must cross a known row however many copies it has."""

import numpy as np
import pytest
import slow

import labelings as lb
from labelings.known.estimates import ErrorLevels
from labelings.models.given import GivenCore
from labelings.models.model import core_of
from labelings.parallel import Runner, Seed
from labelings.sampling.known import Known
from labelings.sampling.multilevel import share_by_splitting

POINTS = [(2, 0), (2, 2), (1, 1), (2, 1), (0, 2)]


def test_the_chain_reaches_a_labeling_that_lies_behind_repeated_rows():
    known = lb.Neuron(POINTS + [(0, 2)] * 40 + [(2, 2)] * 40).given([1] * 80, rows=range(5, 85))
    agreeing = set(slow.listed(known))
    assert len(agreeing) == 5
    draws = known.sample(2000, method="chain", rng=172)
    assert set(slow.as_tuples(draws.labels)) == agreeing
    assert slow.chi_square(draws.labels, agreeing) > slow.LEVEL


def repeated(kind, seed, copies):
    """A model on tied rows, whose first three are repeated. Those and two more have labels."""
    rng = np.random.default_rng(seed)
    grid = rng.permutation([(x, y) for x in range(3) for y in range(3)])[:7]
    rows = np.repeat(np.arange(7), [copies] * 3 + [1] * 4)
    X = grid[rows]
    model = lb.Neuron(X) if kind == "neuron" else lb.Arrangement(X - 0.5, rows % 3)
    listed = slow.listed(model)
    signs = np.where(listed[rng.integers(len(listed))], 1, -1) * (rows < 5)
    return model, signs.astype(np.int8), listed


@pytest.mark.parametrize("kind", ["neuron", "affine"])
@pytest.mark.parametrize("copies", [1, 5, 100])
@pytest.mark.parametrize(("heavy", "light"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_the_chain_is_uniform_however_often_rows_repeat(kind, copies, heavy, light):
    for seed in range(3):
        model, signs, listed = repeated(kind, seed, copies)
        known, rng = Known(signs, heavy * copies + light), np.random.default_rng(seed)
        agreeing = {labels for labels in listed if known.admits(np.packbits(labels))}
        chain = GivenCore(core_of(model), known).agreeing.chain
        labels = core_of(model).draws_of(chain.run(chain.start(rng), 500, 150, rng)[1]).labels
        assert set(slow.as_tuples(labels)) == agreeing
        assert len(agreeing) == 1 or slow.chi_square(labels, agreeing) > slow.LEVEL


@pytest.mark.parametrize("copies", [1, 100])
def test_splitting_finds_the_share_however_often_rows_repeat(copies):
    model = lb.Neuron(POINTS + [(0, 2), (2, 2)] * copies)
    known = Known(np.array([0] * 5 + [1] * 2 * copies, np.int8), 0)
    levels = ErrorLevels(GivenCore(core_of(model), known).agreeing, known)
    share = share_by_splitting(levels, 0.2, 1 - slow.LEVEL, Seed(0), Runner(1).limited_to(1))
    assert share.low <= 5 / model.count() <= share.high < 2 * share.low
