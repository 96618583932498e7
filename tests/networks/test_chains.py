"""A network's two Markov chains, against lists and against the laws that they state."""

import itertools
from functools import cache

import numpy as np
import pytest
import slow
from numba import njit

import labelings as lb
from labelings.compiled.bitsets import from_words, to_words
from labelings.models.model import core_of
from labelings.networks.costs import Costs, rows_to_mend
from labelings.networks.samplers.chain import DescriptionChain, best_chain
from labelings.networks.slice_chain.chain import SliceChain, Sweeper, sweep_work
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble
from labelings.sampling.known import Known

GRID = np.array(list(itertools.product(range(3), repeat=2)))
POINTS = np.random.default_rng(5).integers(-9, 10, (10, 2))


def shape_of(X, hidden):
    return core_of(lb.Network(X, hidden)).shape


def labels_by(chain, network, size, steps):
    batches = Ensemble(chain, Seed(0), Runner(1)).batches(size, steps, 0)
    return np.concatenate([core_of(network).draws_of(batch).labels for batch in batches])


def draws_by_slices(network, size, steps=3):
    chain, rng = SliceChain.of(core_of(network).shape), np.random.default_rng(0)
    state = Sweeper(chain.shape, rng).state
    return core_of(network).draws_of(chain.run(state, size, steps, rng)[1])


@cache
def listed_points():
    return np.array(slow.listed(lb.Network(POINTS, [2])))


def with_repeats(copies, errors):
    """Seven known rows, each so many times, and the labelings that are admitted."""
    signs = np.array([-1, 1, -1, -1, 1, -1, -1, 0, 0, 0])
    rows = np.repeat(np.arange(len(signs)), np.where(signs, copies, 1))
    known, table = Known(signs[rows], errors * copies), listed_points()[:, rows]
    return lb.Network(POINTS[rows], [2]), known, table[known.admits(np.packbits(table, axis=1))]


@pytest.mark.parametrize("errors", [0, 1])
@pytest.mark.parametrize("copies", [1, 5, 100])
def test_the_description_chain_is_uniform_however_often_known_rows_repeat(copies, errors):
    network, known, table = with_repeats(copies, errors)
    chain = DescriptionChain.of(core_of(network).shape, known).for_draws(100)
    labels = labels_by(chain, network, 1000, 24)
    assert slow.chi_square(labels, set(slow.as_tuples(table))) > slow.LEVEL


@pytest.mark.parametrize("errors", [0, 1])
@pytest.mark.parametrize("copies", [1, 5, 100])
def test_the_slice_chain_meets_just_the_admitted_labelings_however_rows_repeat(copies, errors):
    network, known, table = with_repeats(copies, errors)
    labels = labels_by(SliceChain.of(core_of(network).shape, known), network, 1600, 6)
    assert set(slow.as_tuples(labels)) == set(slow.as_tuples(table))
    # On so few rows its bias is at its worst, but copies must add nothing to it.
    distinct = core_of(network).geometry.source
    assert np.sqrt(np.mean((labels.mean(axis=0) - table.mean(axis=0))[distinct] ** 2)) < 0.1


@njit
def penalty(costs, labels):
    return rows_to_mend(costs, labels)


@pytest.mark.parametrize("seed", range(20))
def test_the_penalty_is_the_fewest_distinct_rows_to_put_right(seed):
    rng = np.random.default_rng(seed)
    geometry = shape_of(np.repeat(np.arange(6), 3)[:, None], [2]).geometry
    signed_costs = rng.integers(-2, 3, 18) * 10 ** rng.integers(0, 1 + seed % 9, 18)
    known = Known(signed_costs, int(np.abs(signed_costs).sum() * rng.random() / 2))
    table = np.array(list(itertools.product([False, True], repeat=6)))
    admitted = table[known.admits(np.packbits(table[:, geometry.row_of], axis=1))]
    costs = Costs.of(geometry, known)
    assert (costs.allowed < 0) == (len(admitted) == 0)
    for labels in table if len(admitted) else []:
        fewest = (admitted != labels).sum(axis=1).min()
        assert penalty(costs, to_words(labels)) == fewest


def slow_outputs(shape, state, flipped=None):
    values = 2 * from_words(state.labels[:-1], shape.geometry.n) - 1
    for before, neurons in itertools.pairwise(shape.neurons):
        values = values * np.where(np.arange(before.start, before.stop) == flipped, -1, 1)[:, None]
        weights = state.weights[neurons, : len(values) + 1]
        values = np.where(weights[:, :-1] @ values + weights[:, -1:] >= 0, 1, -1)
    return values[0] > 0


def slow_flaws(shape, state):
    outputs = slow_outputs(shape, state)
    decides = np.array([slow_outputs(shape, state, j) for j in range(len(state.sets))]) != outputs
    members = [(j, row) for j, rows in enumerate(state.sets) for row in rows if row >= 0]
    unsure = from_words(state.unsure, shape.geometry.n) & decides
    return sum(not decides[j, row] for j, row in members) + unsure.sum()


@pytest.mark.parametrize("hidden", [[2], [3, 2], [2, 3, 2]], ids=str)
def test_sweeps_keep_the_stated_law(hidden):
    """Draws of the prior, weighted in plain NumPy, against one long run. The grid has ties."""
    shape, rng, beta, gamma = shape_of(GRID, hidden), np.random.default_rng(0), 0.3, 0.4
    signed_costs = np.array([1, -1, 1, 0, 0, 1, 0, -1, 1])
    costs = Costs.of_signed(signed_costs, 1)

    def figures(state):
        wrong = np.count_nonzero(
            np.where(slow_outputs(shape, state), -signed_costs, signed_costs) > 0
        )
        second = state.weights[hidden[0], : hidden[0] + 1]
        sums = second @ (2 * from_words(state.labels, len(GRID)) - 1)
        sizes = (state.sets >= 0).sum(), np.log(sums @ sums), np.log(second @ second)
        return slow_flaws(shape, state), max(wrong - 1, 0), *sizes

    prior = np.array([figures(Sweeper(shape, rng).state) for _ in range(800)])
    weights = np.exp(-prior[:, :2] @ [beta, gamma])
    weights /= weights.sum()
    sweeper, visited = Sweeper(shape, rng), []
    for _ in range(800):
        counts = sweeper.sweep(np.tile([beta, gamma], (8, 1)), costs)
        visited.append(figures(sweeper.state))
        assert tuple(counts[-1]) == visited[-1][:2]
    mean = weights @ prior
    error = np.sqrt(weights**2 @ (prior - mean) ** 2 + np.var(visited, axis=0) / len(visited))
    assert (np.abs(np.mean(visited, axis=0) - mean) < 4.5 * error).all()


@pytest.mark.parametrize("hidden", [[1], [2], [2, 2]], ids=str)
@pytest.mark.parametrize("kind", ["small", "decimals", "large", "huge"])
def test_the_slice_chain_draws_only_listed_labelings(kind, hidden):
    rows = [*GRID.tolist(), [1, 1], [5, 5]]
    draws = draws_by_slices(lb.Network(slow.disguised(rows, kind), hidden), 40)
    assert set(slow.as_tuples(draws.labels)) <= set(slow.listed(lb.Network(rows, hidden)))


@pytest.mark.parametrize(
    "X",
    [
        lb.families.cube_points(4),
        np.vstack([POINTS, [1e9, -1e9], [1e-9, 0]]),
        np.column_stack([POINTS, POINTS.sum(axis=1), np.ones(10)]),
        np.zeros((3, 2)),
    ],
    ids=["ties", "outliers", "dependent columns", "one distinct row"],
)
@pytest.mark.parametrize("hidden", [[7], [6, 9, 2]], ids=str)
def test_the_weights_of_the_slice_chain_give_its_labels(X, hidden):
    draws = draws_by_slices(lb.Network(X, hidden), 12)
    assert np.array_equal(draws.predict(X), draws.labels)


def test_a_wide_network_on_a_line_changes_label_about_as_often_as_a_uniform_one():
    """Its labelings are those with 8 changes or fewer, and 7.83 on average. The chain errs low."""
    network = lb.Network(np.arange(60)[:, None], [8])
    draws = network.sample(200, method="chain", steps=8, rng=0)
    assert 0.92 * 7.83 < np.diff(draws.labels).sum(axis=1).mean() < 7.83
    assert "favour simple labelings" in str(draws.guarantee)
    assert draws.guarantee.distance is None
    again = network.sample(200, method="chain", steps=8, rng=0, workers=1)
    assert np.array_equal(again.labels, draws.labels)


def test_the_chain_on_descriptions_is_kept_where_it_exists():
    assert isinstance(best_chain(shape_of(GRID, [2])), DescriptionChain)
    assert isinstance(best_chain(shape_of(GRID, [6])), SliceChain)


def test_labels_that_no_network_gives_are_refused(monkeypatch):
    monkeypatch.setattr("labelings.networks.slice_chain.chain._START_WORK", 0.1)
    shape = shape_of(np.arange(20)[:, None], [6])
    chain = SliceChain.of(shape, Known(np.tile([1, -1], 10), 0))
    assert chain.work_for(1) == np.inf
    with pytest.raises(lb.TooLarge, match="found no labeling that agrees"):
        chain.start(np.random.default_rng(0))
    assert SliceChain.of(shape_of([[0], [0], [1]], [6]), Known(np.array([1, -1, 0]), 0)) is None


def test_a_network_too_large_for_a_sweep_has_no_chain():
    network = lb.Network(np.random.default_rng(0).standard_normal((500, 3)), [300, 300])
    assert sweep_work(core_of(network).shape) == np.inf
    with pytest.raises(lb.TooLarge, match="too long"):
        network.sample(1, method="chain")
