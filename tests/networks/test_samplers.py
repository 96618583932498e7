"""The samplers, estimates and searches that need no list, against the list."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import slow
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

import labelings as lb
from labelings.models.given import GivenCore
from labelings.models.model import core_of
from labelings.networks import estimates
from labelings.networks.descriptions.search import NOT_FOUND
from labelings.networks.descriptions.workspace import Workspace
from labelings.networks.samplers import trials
from labelings.networks.samplers.balanced import Balanced
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.samplers.fitted import CoinFits
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble
from labelings.sampling.known import Known
from labelings.sampling.sampler import EXACT

cube = lb.families.cube_points


def grid(side):
    return list(itertools.product(range(side), repeat=2))


def points(n, d):
    return np.random.default_rng(0).integers(-1000, 1001, (n, d))


def distance(labels, count):
    shares = np.unique(labels, axis=0, return_counts=True)[1] / len(labels)
    return 1 - np.minimum(shares, 1 / count).sum()


@pytest.fixture
def unlisted(monkeypatch):
    """No network can be listed, unless a test asks for its list by name."""
    for module in ("models.network.core", "networks.samplers.exact", "networks.fitting.best_fit"):
        monkeypatch.setattr(f"labelings.{module}.quick_catalogue", lambda *_: None)


CASES = [(grid(3), [2]), (points(9, 2) / 7, [2, 2]), ([[x] for x in range(8)], [3])]


@pytest.mark.parametrize("route", [trials.LEAST, trials.COINS], ids=["least", "coins"])
@pytest.mark.parametrize(("X", "hidden"), CASES, ids=len)
def test_exact_draws_are_uniform_by_either_route(X, hidden, route):
    network = lb.Network(X, hidden)
    core = core_of(network)
    batches = trials.NetworkTrials.of(core.shape, route, np.inf).draws(
        12_000, EXACT, Seed(0), Runner()
    )
    labels = np.concatenate([core.draws_of(batch).labels for batch in batches])
    assert slow.chi_square(labels, set(slow.listed(network))) > slow.LEVEL


@pytest.mark.usefixtures("unlisted")
def test_without_the_search_the_same_test_fails(monkeypatch):
    def p_value():
        network = lb.Network(points(20, 2)[:12], [2])
        return slow.chi_square(network.sample(12_000, rng=0).labels, set(slow.listed(network)))

    monkeypatch.setattr(trials.COINS, "is_worth_a_pilot", lambda _: False)
    assert p_value() > slow.LEVEL
    monkeypatch.setattr(
        Workspace, "seek_lesser", lambda _, found, budget: np.full(len(found.tables), NOT_FOUND)
    )
    assert p_value() < 1e-30


@pytest.mark.parametrize("method", ["balanced", "chain"])
@pytest.mark.parametrize(("X", "hidden"), CASES, ids=len)
def test_with_the_search_the_approximate_methods_look_uniform(X, hidden, method):
    network = lb.Network(X, hidden)
    draws = network.sample(12_000, method=method, rng=0)
    assert slow.chi_square(draws.labels, set(slow.listed(network))) > slow.LEVEL
    if method == "chain":
        assert "a search on a budget" in str(draws.guarantee)
    else:
        assert 0 < draws.guarantee.distance < 0.001


@pytest.mark.parametrize("budget", [1e-6, 5e-6, 1e-5])
def test_the_stated_distance_holds_when_searches_are_left_open(budget, monkeypatch):
    monkeypatch.setattr(Balanced, "budget", budget)
    network = lb.Network(points(10, 2), [2])
    draws = network.sample(30_000, method="balanced", rng=0)
    assert draws.guarantee.distance > 0.01
    # The mean observed distance exceeds the true one by no more than this.
    noise = np.sqrt(network.count() / len(draws)) / 2
    assert distance(draws.packed, network.count()) - noise <= draws.guarantee.distance


def chain_labels(core, chain, size):
    batches = Ensemble(chain, Seed(0), Runner()).batches(size, 6, 0)
    return np.concatenate([core.draws_of(batch).labels for batch in batches])


def test_with_no_search_the_chain_weighs_a_labeling_by_its_irredundant_descriptions():
    core = core_of(lb.Network([[0, 0], [0, 1], [1, 0], [1, 1], [2, 2], [0, 2]], [2]))
    chain, workspace = (
        DescriptionChain.of(core.shape),
        Workspace(core.shape, np.random.default_rng(0)),
    )
    proposed = workspace.propose(100_000)
    found = proposed.take(workspace.filter_and_label(proposed))
    keys = np.column_stack([found.tables, found.sets.reshape(len(found.tables), -1)])
    found = found.take(np.unique(keys, axis=0, return_index=True)[1])
    labels = core.draws_of(workspace.batch(found, EXACT)).labels
    rows, weights = np.unique(np.vstack([labels, ~labels]), axis=0, return_counts=True)
    law = dict(zip(slow.as_tuples(rows), weights, strict=True))
    assert "no search" in str(chain.promise)
    assert slow.chi_square(chain_labels(core, chain, 12_000), law) > slow.LEVEL


def test_the_chain_keeps_to_known_labels():
    network = lb.Network([*grid(3), (1, 1)], [2])
    core, known = core_of(network), Known(np.array([1, -1, 1, 0, 1, 0, 0, 0, -1, -1], np.int8), 2)
    table = np.array(slow.listed(network))
    expected = set(slow.as_tuples(table[known.admits(np.packbits(table, axis=1))]))
    assert (
        slow.chi_square(chain_labels(core, GivenCore(core, known).agreeing.chain, 6000), expected)
        > slow.LEVEL
    )


@pytest.mark.parametrize(("X", "width"), [(grid(3), 3), (points(10, 2), 3), (points(10, 2), 4)])
def test_fitted_draws_are_within_their_distance(X, width):
    network = lb.Network(X, [width])
    draws, count = network.sample(3000, method="fitted", rng=0), network.count()
    assert np.array_equal(draws[:200].predict(X), draws.labels[:200])
    assert 1 - count / 2 ** len(X) <= draws.guarantee.distance
    assert distance(draws.packed, count) - np.sqrt(count / 3000) / 2 <= draws.guarantee.distance


@pytest.mark.usefixtures("unlisted")
@pytest.mark.parametrize(
    ("X", "hidden", "count"),
    [
        (cube(3), [2], 254),
        (cube(3), [3], 256),
        (cube(4), [2], 41_614),
        (cube(4), [3], 65_534),
        (cube(5), [2], 74_986_552),
        (grid(3), [2], 320),
        (grid(3), [3], 508),
        (grid(4), [3], 25_634),
        (grid(4), [2, 2], 4644),
    ],
    ids=lambda value: str(value)[:9],
)
def test_intervals_cover_the_known_counts(X, hidden, count):
    found = lb.Network(X, hidden).estimate_count(rtol=0.2, confidence=1 - slow.LEVEL, rng=0)
    assert found.kind == "statistical"
    assert 0.6 * count < found.low <= count <= found.high < 1.5 * count


def test_a_budget_widens_the_interval():
    shape, level = core_of(lb.Network(points(20, 2), [2])).shape, 1 - slow.LEVEL
    hasty = replace(trials.NetworkTrials.of(shape, trials.LEAST, trials.SEARCH_BUDGET), budget=1e-5)
    found = estimates._from_trials(hasty, 0.09, level, Seed(0), Runner())
    assert "open" in found.note
    assert found.low <= 13_686 <= found.high


@settings(max_examples=40)
@given(slow.tied_rows(10, 2), st.sampled_from([[2], [3], [2, 2]]), st.integers(0, 2**32))
def test_decisions_and_bounds_on_a_fit_agree_with_the_list(X, hidden, seed):
    rng, table = np.random.default_rng(seed), np.array(slow.listed(lb.Network(X, hidden)))
    y, costs = rng.random(len(X)) < 0.5, rng.integers(0, 5, len(X))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("labelings.networks.fitting.best_fit.quick_catalogue", lambda *_: None)
        network = lb.Network(X, hidden)
        found, fit = (
            network.realize(y, rng=0),
            network.best_fit(y, sample_weight=costs, size=0, rng=0),
        )
    assert found.realizable == (table == y).all(axis=1).any()
    assert found.realizable or (table != y)[:, found.conflict].any(axis=1).all()
    assert (
        fit.lower_bound <= ((table != y) @ costs).min() <= fit.errors == (fit.labels != y) @ costs
    )
    assert np.array_equal(fit.predict(X), fit.labels)


def test_realize_decides_on_real_data():
    iris = lb.read(ROOT / "examples" / "iris.csv", label="species")
    network = lb.Network(iris.X, [2])
    y = network.sample(1, rng=0).labels[0]
    found = network.realize(y)
    (first, bias), (second, last) = found.layers
    assert np.array_equal((iris.X @ first + bias >= 0) @ second[:, 0] + last >= 0, y)
    noise = np.random.default_rng(0).random(150) < 0.5
    noise[142] = noise[101]  # these rows are equal
    rows = network.realize(noise).conflict
    assert 2 < len(rows) < 20
    assert (
        not (np.array(slow.listed(lb.Network(iris.X[rows], [2]))) == noise[rows]).all(axis=1).any()
    )


@pytest.mark.usefixtures("unlisted")
@pytest.mark.parametrize(("X", "hidden"), [(grid(4), [2]), (points(11, 2), [3])], ids=len)
def test_capacity_from_draws_and_fits_covers_that_of_the_list(X, hidden):
    network, y = lb.Network(X, hidden), np.arange(len(X)) % 2
    table, options = lb.FiniteClass(slow.listed(network)), {"confidence": 1 - slow.LEVEL, "rng": 0}
    for measure in (
        lambda model: lb.vc_dimension(model, rng=0),
        lambda model: lb.growth_curve(model, sizes=[6, 9, len(X)], **options),
        lambda model: lb.rademacher_complexity(model, time_limit=2, **options),
        lambda model: lb.shell_decomposition(model, y, size=2000, **options),
        lambda model: lb.mixing_complexity(model, time_limit=3, **options),
    ):
        found, true = measure(network), measure(table)
        assert true.kind == "exact"
        assert np.all((found.low <= np.array(true.value)) & (np.array(true.value) <= found.high))


def test_balanced_serves_narrow_networks_whose_proposals_are_never_kept(monkeypatch):
    assert lb.Network([[1, 2]] * 3, [2]).sample(20, method="balanced").guarantee.kind == "exact"
    # The choice of method is at stake here, and the chain's pilot would take most of the time.
    monkeypatch.setattr(DescriptionChain, "of", lambda *_: None)
    with pytest.warns(lb.LabelingsWarning, match="'balanced' is out of reach"):
        draws = lb.Network(points(30, 2), [5]).sample(20, method="balanced", rng=0)
    assert (len(draws), draws.guarantee.kind) == (20, "approximate")


@pytest.mark.parametrize("offset", [0, 10**7, 10**10, 10**17])
def test_a_column_far_from_zero_is_still_fitted(offset):
    X = np.random.default_rng(0).integers(-9, 9, (30, 2)) + np.array([offset, 0])
    assert CoinFits.of(core_of(lb.Network(X, [20])).shape).nearly_all
