"""Draws made a row at a time, and the choice between them and the chain."""

import math
from dataclasses import replace

import numpy as np
import pytest
import slow

import labelings as lb
from labelings.models.drawing import choose_sampler
from labelings.models.model import core_of
from labelings.networks.costs import Costs
from labelings.networks.samplers.chain import DescriptionChain, NetworkChainSampler
from labelings.networks.samplers.sequential import RowByRow
from labelings.parallel import Runner, Seed

GRID = [[i, j] for i in range(3) for j in range(3)]


def curve(n, d):
    return np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(1, d + 1)) / n)


def unpiloted(X, hidden, free_share=0.5, work=0.01):
    network = lb.Network(X, hidden)
    shape = core_of(network).shape
    shape.memo["sequence"] = RowByRow(shape, None, free_share, work)
    return network


@pytest.mark.parametrize(("X", "hidden"), [(GRID * 2, [2]), (GRID, [2, 2]), (curve(9, 1), [3])])
def test_draws_are_in_the_list_and_cover_it(X, hidden):
    network = unpiloted(X, hidden)
    draws, listed = network.sample(400, method="sequential", rng=0), set(slow.listed(network))
    seen = set(slow.as_tuples(draws.labels))
    assert seen <= listed
    assert len(seen) > 0.85 * len(listed) * -math.expm1(-400 / len(listed))
    assert (draws.guarantee.kind, draws.guarantee.distance) == ("approximate", None)
    assert "too complex" in str(draws.guarantee)


def test_labels_change_along_a_curve_as_often_as_uniform_ones_do():
    labels = unpiloted(curve(50, 2), [6]).sample(20, method="sequential", rng=0).labels
    counts = np.array([math.comb(49, changes) for changes in range(13)])
    changes = (labels[:, 1:] != labels[:, :-1]).sum(axis=1)
    assert changes.max() <= 12
    assert changes.mean() == pytest.approx(counts @ np.arange(13) / counts.sum(), rel=0.06)


def test_free_rows_give_a_lower_limit_that_keeps_its_risk():
    network = unpiloted(GRID, [2])
    sequence, runner = RowByRow.of(core_of(network).shape), Runner(1)
    limits = np.array([sequence.least_count(3, 0.3, Seed(k), runner) for k in range(60)])
    assert (limits > network.count()).mean() <= 0.3
    assert np.median(limits) > network.count() / 3


@pytest.mark.parametrize(
    ("free_share", "sequential", "chain", "taken", "warning"),
    [
        (0.7, 1, 1, "sequential", None),
        (0.3, 1, 1, "chain", None),
        (0.7, 2, 1, "chain", "'sequential' would likely be nearer"),
        (0.3, 1, math.inf, "sequential", "'chain' would likely be nearer"),
        (0.3, 3, 4, "sequential", "'chain' would likely be nearer"),
        (0.7, 7, 7, "layerwise", "No stronger method"),
    ],
)
def test_auto_takes_the_better_that_it_can_afford(
    monkeypatch, recwarn, free_share, sequential, chain, taken, warning
):
    monkeypatch.setattr(NetworkChainSampler, "work", lambda self, size, runner: size * chain)
    network = unpiloted(curve(300, 2), [8], free_share, sequential)
    assert choose_sampler(core_of(network), "auto", 100, Runner()).name == taken
    assert [warning in str(each.message) for each in recwarn] == [True] * bool(warning)


def test_a_chain_that_can_afford_its_search_comes_first():
    core = core_of(unpiloted(curve(40, 2), [3], free_share=0.9))
    chain, sequential = core.samplers[4], core.samplers[3]
    no_labels = Costs.of_signed(np.zeros(40, int), 0)
    for search_work, is_first in ((0.01, True), (math.inf, False)):
        core.shape.memo["chain"] = replace(
            DescriptionChain(core.shape, no_labels), visit_work=1e-4, search_work=search_work
        )
        assert (
            chain.is_auto_choice(100, Runner())
            == is_first
            != sequential.is_auto_choice(100, Runner())
        )


def test_a_mean_spans_both_methods():
    network = unpiloted(curve(40, 1), [10], free_share=0.7)

    def changes(labels):
        return (labels[:, 1:] != labels[:, :-1]).sum(axis=1)

    found = network.expect(changes, size=24, rng=0)
    alone = network.expect(changes, size=24, method="sequential", rng=0)
    assert (found.kind, found.value) == ("heuristic", alone.value)
    assert found.low < alone.low <= alone.high <= found.high
    assert "by method 'chain'" in found.note
