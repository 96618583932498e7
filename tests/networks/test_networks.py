"""Networks, against the labelings that trying every neuron gives."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import labelings as lb
from labelings.models.drawing import choose_sampler
from labelings.models.model import core_of
from labelings.parallel import Runner, Seed

SQUARE, XOR = lb.families.cube_points(2), [0, 1, 1, 0]
LINE = [[0], [1], [2], [2], [3], [4]]
architectures = st.sampled_from([[1], [2], [3], [2, 2], [1, 2], [2, 1]])


def points(n, d):
    return np.random.default_rng(0).integers(-1000, 1001, (n, d))


def run(layers, X):
    for weights, bias in layers:
        X = np.asarray(X) @ weights + bias >= 0
    return X[:, 0].tolist()


def outputs(draws, X):
    return [run([(w[i], b[i]) for w, b in draws.layers], X) for i in range(len(draws))]


@pytest.mark.parametrize(
    ("X", "hidden", "count"),
    [
        (SQUARE, [2], 16),
        (lb.families.cube_points(3), [2], 254),
        (lb.families.cube_points(3), [3], 256),
        (lb.families.cube_points(4), [2], 41614),
        (points(10, 2), [2], 570),
        (points(20, 2), [2], 13686),
        (points(14, 3), [2], 11820),
        (points(10, 2), [3], 1006),
    ],
)
def test_known_counts(X, hidden, count):
    assert lb.Network(X, hidden=hidden).count() == count


@settings(max_examples=25)
@given(slow.tied_rows(6, 2), architectures)
def test_the_list_matches_brute_force_and_has_weights(X, hidden):
    network, expected = lb.Network(X, hidden=hidden), slow.network_labelings(X, hidden)
    assert sorted(slow.listed(network)) == sorted(expected)
    assert network.count() == len(expected)
    for batch in network.enumerate():
        assert outputs(batch, X) == batch.labels.tolist()


def test_exact_draws_are_uniform():
    draws = lb.Network(LINE, hidden=[2]).sample(5000, rng=0)
    assert draws.guarantee.kind == "exact"
    assert slow.chi_square(draws.labels, slow.network_labelings(LINE, [2])) > slow.LEVEL


def layerwise_law(X, hidden):
    law = {tuple(slow.exact(X)): 1}
    for width in (*hidden, 1):
        following = Counter()
        for inputs, chance in law.items():
            neuron = slow.recursive_law(slow.with_ones(inputs))
            for layer in itertools.product(neuron, repeat=width):
                rows = tuple(tuple(map(int, row)) for row in zip(*layer, strict=True))
                following[rows] += chance * math.prod(neuron[labels] for labels in layer)
        law = following
    return {tuple(bool(label) for (label,) in rows): chance for rows, chance in law.items()}


@pytest.mark.parametrize(
    ("X", "hidden"), [(SQUARE, [2]), (LINE, [2, 1]), ([[x] for x in range(8)], [2])], ids=len
)
def test_theorem_6_layerwise_draws_follow_the_procedure_and_meet_its_floor(X, hidden):
    law = layerwise_law(X, hidden)
    draws = lb.Network(X, hidden=hidden).sample(40_000, method="layerwise", rng=0)
    assert law.keys() == slow.network_labelings(X, hidden)
    assert slow.chi_square(draws.labels, law) > slow.LEVEL
    assert draws.guarantee.kind == "floor"
    assert math.log10(min(law.values())) >= draws.guarantee.log10_floor
    assert math.log10(len(law)) <= draws.guarantee.log10_growth_bound + 1e-12
    if len(X) == 8:
        assert draws.guarantee.log10_floor == pytest.approx(7 * math.log10(7 / (2 * math.e * 24)))


@pytest.mark.parametrize(
    ("method", "hidden"),
    [
        ("layerwise", [6, 5, 3]),
        ("gaussian", [6, 5, 3]),
        ("balanced", [2]),
        ("balanced", [2, 2]),
        ("exact", [3]),
        ("chain", [4]),
        ("fitted", [20, 3, 2]),
        ("fitted", [9, 3, 2]),
        ("sequential", [3, 2, 1, 2]),
    ],
)
def test_every_draw_has_weights_for_all_layers(method, hidden, small_chunks):
    X, new = load_iris().data[::3, :2], load_iris().data[1::3, :2] + 0.0123
    network = lb.Network(X, hidden=hidden)
    draws = network.sample(16, method=method, rng=0, workers=1)
    shapes = [((16, a, b), (16, b)) for a, b in itertools.pairwise([2, *hidden, 1])]
    assert [(weights.shape, bias.shape) for weights, bias in draws.layers] == shapes
    assert outputs(draws, X) == draws.labels.tolist()
    assert outputs(draws, new) == draws.predict(new).tolist()
    assert run(draws.exact_weights(3), np.array(slow.exact(X))) == draws.labels[3].tolist()
    assert np.array_equal(draws.packed, network.sample(16, method=method, rng=0, workers=3).packed)


def test_auto_weakens_its_promise_as_the_network_grows():
    X = points(120, 2)
    chosen = [
        choose_sampler(core_of(lb.Network(X, [k])), "auto", 20_000, Runner()).name
        for k in (1, 2, 5, 60)
    ]
    assert chosen == ["exact", "exact", "chain", "fitted"]
    between = lb.Network(X, hidden=[8, 4])
    for refused in (between.count, between.enumerate):
        with pytest.raises(lb.TooLarge, match="estimate_count"):
            refused()
    for method in ("exact", "balanced", "fitted"):
        with pytest.raises(lb.TooLarge):
            between.sample(1, method=method)


def test_where_there_are_only_bounds_no_estimate_is_shown():
    X = points(120, 2)
    found = core_of(lb.Network(X, hidden=[8])).estimate(0.1, 0.95, Seed(0), Runner().limited_to(0))
    assert str(found).startswith("between")
    assert found.kind == "certified"
    assert lb.Neuron(X).count() <= found.low < found.high <= 2**120


def test_xor_needs_a_hidden_layer():
    assert lb.Neuron(SQUARE).realize(XOR).conflict.tolist() == [0, 1, 2, 3]
    assert lb.Network(SQUARE, hidden=[1]).realize(XOR).realizable is False
    found = lb.Network(SQUARE, hidden=[2]).realize(XOR)
    assert found.realizable
    assert run(found.layers, SQUARE) == XOR


@settings(max_examples=25)
@given(slow.tied_rows(7, 2), architectures.filter(lambda h: h != [3]), st.integers(0, 2**32))
def test_small_fits_and_conflicts_match_brute_force(X, hidden, seed):
    rng, everything = np.random.default_rng(seed), np.array([*slow.network_labelings(X, hidden)])
    y, costs = rng.random(len(X)) < 0.5, rng.integers(1, 5, len(X))
    network, wrong = lb.Network(X, hidden=hidden), everything != y
    fit, found = network.best_fit(y, sample_weight=costs), network.realize(y)
    assert fit.errors == fit.lower_bound == (wrong @ costs).min()
    assert fit.errors == (run(fit.layers, X) != y) @ costs
    assert found.realizable == (fit.errors == 0)
    assert found.realizable or wrong[:, found.conflict].any(axis=1).all()


def test_a_large_network_is_searched_and_claims_little():
    X = np.random.default_rng(0).standard_normal((150, 2))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    network = lb.Network(X, hidden=[4])
    fit = network.best_fit(y, size=100, rng=0)
    assert fit.errors == (run(fit.layers, X) != y).sum() < lb.Neuron(X).best_fit(y).errors / 2
    noise = lb.Network(X, hidden=[7]).realize(np.arange(150) % 2, size=10, rng=0)
    assert (noise.realizable, noise.layers, noise.confidence) == (None, None, 0)
    rough = network.best_fit(np.arange(150) % 2, size=10, rng=0)
    assert rough.confidence == 0
    assert "e-" not in f"{rough} {rough!r}"


def test_the_capacity_of_a_small_network_is_that_of_its_table():
    X = [[x] for x in range(7)]
    network, table = lb.Network(X, hidden=[2]), lb.FiniteClass([*slow.network_labelings(X, [2])])
    for measure in (lb.mixing_complexity, lb.vc_dimension, lb.rademacher_complexity):
        assert measure(network, rng=0).kind == "exact"
        assert measure(network, rng=0).value == pytest.approx(measure(table, rng=0).value)
    assert lb.growth_curve(network).low == lb.growth_curve(table).low


def test_the_capacity_of_a_large_network_names_its_law():
    network, options = lb.Network(points(60, 3), hidden=[6]), {"time_limit": 1, "rng": 0}
    mixing = lb.mixing_complexity(network, method="layerwise", size=200, **options)
    assert mixing.kind == "statistical"
    assert "layerwise" in mixing.note
    vc = lb.vc_dimension(network, **options)
    assert 4 <= vc.low == len(vc.examples) < vc.high <= 60
    rademacher = lb.rademacher_complexity(network, **options)
    assert 0 < rademacher.value < rademacher.high <= 1
    assert "not proved" in rademacher.note


@pytest.mark.parametrize("hidden", [[], 3, [0], [2.5], [[2]]])
def test_bad_architectures_are_named(hidden):
    with pytest.raises(lb.InputError, match="hidden"):
        lb.Network(SQUARE, hidden=hidden)
