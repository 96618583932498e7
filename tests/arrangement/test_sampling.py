"""The laws of the independent samplers, and the weights of their draws."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import slow
from hypothesis import given
from sklearn import datasets

import labelings as lb

GRID = list(itertools.product(range(3), range(4)))
CUBE = lb.families.cube_points(4)


def gives_its_labels(X, draws):
    return np.array_equal((np.asarray(X) @ draws.weights.T + draws.bias >= 0).T, draws.labels)


@pytest.fixture(scope="module")
def cube_labelings():
    """Weights from -3 to 3 are known to give every threshold function of four bits."""
    weights = np.array(list(itertools.product(range(-3, 4), repeat=4)))
    return {x for bias in range(-9, 9) for x in slow.as_tuples(weights @ CUBE.T + bias >= 0)}


def test_exact_draws_are_uniform_on_the_cube_and_gaussian_ones_are_not(cube_labelings):
    assert len(cube_labelings) == 1882
    exact, usual = (lb.Neuron(CUBE).sample(60_000, method=m, rng=0) for m in ("auto", "gaussian"))
    assert (exact.guarantee.kind, usual.guarantee.kind) == ("exact", "biased")
    assert slow.chi_square(exact.labels, cube_labelings) > slow.LEVEL
    assert slow.chi_square(usual.labels, cube_labelings) < 1e-100


@pytest.mark.parametrize("kind", ["small", "decimals", "large"])
def test_exact_draws_are_uniform_on_a_grid_and_gaussian_ones_are_not(kind):
    neuron, everything = lb.Neuron(slow.disguised(GRID, kind)), slow.chambers(slow.with_ones(GRID))
    assert slow.chi_square(neuron.sample(8000, rng=0).labels, everything) > slow.LEVEL
    usual = neuron.sample(8000, method="gaussian", rng=0)
    assert slow.chi_square(usual.labels, everything) < 1e-100


def test_exact_draws_are_uniform_in_general_position():
    X = np.random.default_rng(0).standard_normal((10, 2))
    draws = lb.Neuron(X).sample(20_000, rng=0)
    assert slow.chi_square(draws.labels, slow.chambers(slow.with_ones(X))) > slow.LEVEL


def test_regions_of_an_affine_arrangement_are_uniform():
    normals = [[1, -1, 0], [1, 0, -1], [0, 1, -1]] * 2
    offsets = [0, 0, 0, 1, 1, 1]
    drawn = lb.Arrangement(normals, offsets).sample(5000, rng=0)
    assert slow.chi_square(drawn.labels, slow.regions(normals, offsets)) > slow.LEVEL
    assert np.array_equal(np.sign(drawn.points @ np.transpose(normals) - offsets), drawn.signs)


@pytest.mark.parametrize("kind", ["small", "large", "huge"])
def test_theorem_2_recursive_draws_follow_algorithm_1_and_meet_its_floor(kind):
    rows = [
        [1, 0, 0],
        [0, 1, 0],
        [1, 1, 0],
        [-2, -2, 0],
        [0, 0, 0],
        [0, 0, 1],
        [1, 1, 1],
        [1, 2, 3],
    ]
    law = slow.recursive_law(slow.exact(rows))
    draws = lb.Neuron(slow.disguised(rows, kind), bias=False).sample(
        6000, method="recursive", rng=0
    )
    assert law.keys() == slow.chambers(slow.exact(rows))
    assert slow.chi_square(draws.labels, law) > slow.LEVEL
    assert draws.guarantee.kind == "floor"
    assert draws.guarantee.log10_floor == pytest.approx(-math.log10(2**3 * math.comb(6, 3)))


@given(slow.tied_rows(6, 3))
def test_theorem_2_the_floor_holds_for_any_rank_and_ties(rows):
    draws = lb.Neuron(rows, bias=False).sample(3000, method="recursive", rng=0)
    law = slow.recursive_law(slow.exact(rows))
    assert math.log10(min(law.values())) >= draws.guarantee.log10_floor - 1e-12
    assert set(slow.as_tuples(draws.labels)) == law.keys()


def test_in_general_position_recursive_draws_are_proportional_to_rays():
    X = np.random.default_rng(0).integers(-999, 1000, (7, 3))
    rays = Counter()
    for a, b in itertools.combinations(range(7), 2):
        for side, *orthant in itertools.product((1, -1), repeat=3):
            values = side * X @ np.cross(X[a], X[b])
            values[[a, b]] = orthant
            rays[tuple((values > 0).tolist())] += 1
    labels = lb.Neuron(X, bias=False).sample(30_000, method="recursive", rng=0).labels
    assert slow.chi_square(labels, rays) > slow.LEVEL
    assert slow.chi_square(labels, set(rays)) < 1e-100


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_real_data_gets_exact_draws_whose_weights_give_their_labels(name):
    X = getattr(datasets, f"load_{name}")().data
    draws = lb.Neuron(X).sample(200, rng=0)
    assert draws.guarantee.kind == "exact"
    assert gives_its_labels(X, draws)
    assert np.array_equal(draws.predict(X), draws.labels)
    assert np.array_equal(draws.packed, np.packbits(draws.labels, axis=1))


def test_recursive_draws_in_fifty_dimensions_have_weights():
    X = np.random.default_rng(0).standard_normal((200, 50))
    assert gives_its_labels(X, lb.Neuron(X).sample(20, method="recursive", rng=0))


@given(slow.tied_rows(), slow.disguises)
def test_exact_weights_give_the_labels(rows, kind):
    X = slow.disguised(rows, kind)
    draws = lb.Neuron(X).sample(4, rng=0)
    for i, labels in enumerate(draws.labels.tolist()):
        weights, bias = draws.exact_weights(i)
        assert [slow.dot(row, weights) + bias >= 0 for row in slow.exact(X)] == labels


RNG = np.random.default_rng(0)
ORDINARY = {
    "one row": ([[1.5, 2.0]], 2),
    "no columns": (np.empty((3, 0)), 2),
    "all zero": (np.zeros((4, 2)), 2),
    "repeats": ([[1, 2], [1, 2], [3, 4], [1, 2]], 4),
    "constant and dependent columns": ([[x, 7, 2 * x] for x in range(5)], 10),
    "decimals": ([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], 6),
    "float32 decimals": (np.float32([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]]), 6),
    "wide": (RNG.standard_normal((6, 40)), 64),
    "scales": (RNG.standard_normal((8, 3)) * [1e-6, 1, 1e6], slow.cover(8, 4)),
    "extreme scales": (RNG.standard_normal((8, 2)) * [1e-150, 1e150], slow.cover(8, 3)),
    "far from the origin": (RNG.integers(-999, 999, (8, 2)) + 10**9, slow.cover(8, 3)),
    "bools": (np.eye(3, dtype=bool), 8),
    "column-major": (np.asfortranarray(RNG.standard_normal((7, 2))), slow.cover(7, 3)),
}


@pytest.mark.parametrize(("X", "count"), ORDINARY.values(), ids=ORDINARY)
@pytest.mark.parametrize("method", ["exact", "recursive"])
def test_awkward_data_is_ordinary_input(X, count, method):
    neuron = lb.Neuron(X)
    draws = neuron.sample(4000, method=method, rng=0)
    assert neuron.count() == len(np.unique(draws.packed, axis=0)) == count
    assert gives_its_labels(X, draws)


def test_fractions_are_exact():
    assert lb.Neuron([[Fraction(k, 3), Fraction(k, 7)] for k in range(1, 4)]).count() == 6


@pytest.mark.parametrize("method", ["exact", "recursive", "gaussian", "chain", "walk", "lazy-walk"])
def test_without_a_bias_a_zero_row_is_always_one(method):
    draws = lb.Neuron([[0, 0], [1, 0], [-2, 0]], bias=False).sample(400, method=method, rng=0)
    assert set(slow.as_tuples(draws.labels)) == {(True, True, False), (True, False, True)}
    assert not draws.bias.any()
    nothing = lb.Neuron(np.zeros((2, 3)), bias=False).sample(5, method=method, rng=0)
    assert nothing.labels.all()
    assert nothing.weights.shape == (5, 3)


@pytest.mark.parametrize("method", ["exact", "recursive", "gaussian", "chain"])
def test_one_seed_gives_one_result_whatever_the_workers(method):
    neuron, size = lb.Neuron(datasets.load_iris().data), 2000 if method == "chain" else 30_000
    one, three, other = (
        neuron.sample(size, method=method, rng=seed, workers=workers).packed
        for seed, workers in ((0, 1), (0, 3), (1, 3))
    )
    assert np.array_equal(one, three)
    assert not np.array_equal(one, other)


def test_distinct_draws_are_a_uniform_sample_without_replacement():
    neuron, everything = lb.Neuron([[0], [1], [2]]), slow.chambers(slow.with_ones([[0], [1], [2]]))
    pairs = [neuron.sample(2, distinct=True, rng=seed).labels.ravel() for seed in range(600)]
    law = {a + b for a, b in itertools.permutations(everything, 2)}
    assert slow.chi_square(pairs, law) > slow.LEVEL


def test_distinct_draws_can_exhaust_the_class_but_not_exceed_it(cube_labelings):
    neuron = lb.Neuron(CUBE)
    draws = neuron.sample(1882, distinct=True, rng=0)
    assert set(slow.as_tuples(draws.labels)) == cube_labelings
    assert gives_its_labels(CUBE, draws)
    with pytest.raises(lb.InputError, match="only 1,882"):
        neuron.sample(1883, distinct=True)


def test_a_method_that_stops_finding_new_draws_says_so():
    with pytest.raises(lb.TooLarge, match="stopped turning up"):
        lb.Neuron(np.arange(30)[:, None] + 10**9).sample(
            60, method="gaussian", distinct=True, rng=0
        )


def test_hopeless_acceptance_is_refused():
    with pytest.raises(lb.TooLarge, match="Use method 'chain'"):
        lb.families.braid(30).sample(10, method="exact")


def test_standardised_data_warns_and_never_gets_wrong_weights():
    X = datasets.load_iris().data[:60, :2]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    with pytest.warns(lb.LabelingsWarning, match="raw values"):
        draws = lb.Neuron(X).sample(300, rng=0)
    with pytest.raises(lb.PrecisionError, match="exact_weights"):
        _ = draws.weights
    for i in range(0, 300, 10):
        weights, bias = draws.exact_weights(i)
        assert [slow.dot(x, weights) + bias >= 0 for x in slow.exact(X)] == draws.labels[i].tolist()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.nan]], "NaN in row 1, column 1"),
        ([[-np.inf, 2]], "infinity in row 0, column 0"),
        ([], "no rows"),
        (np.empty((0, 3)), "no rows"),
        ([[1, 2], [3]], "row 1 has 1 values"),
        ([[1, "a"]], "text 'a' in row 0, column 1"),
        ([[1, None]], "None in row 0, column 1"),
        ([[1j]], "real number"),
        ([1, 2, 3], "reshape"),
    ],
)
def test_bad_data_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        lb.Neuron(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": -1}, "size must be"),
        ({"size": 2.5}, "size must be"),
        ({"size": 10**12}, "GiB"),
        ({"size": 1, "method": "uniform"}, "method must be one of"),
        ({"size": 1, "method": "exact", "steps": 5}, "steps is only for"),
        ({"size": 1, "workers": 0}, "workers must be"),
        ({"size": 1, "rng": "seed"}, "rng must be"),
        ({"size": 1, "executor": 4}, "executor must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        lb.Neuron(GRID).sample(**options)


def test_data_past_the_limits_is_refused_before_any_work():
    with pytest.raises(lb.TooLarge, match="cells"):
        lb.Neuron(np.broadcast_to(1.0, (10**6, 10**3)))
    with pytest.raises(lb.TooLarge, match="2,500 or fewer"):
        lb.Neuron(np.eye(2600, dtype=bool))


def test_no_draws_are_still_draws():
    draws = lb.Neuron(GRID).sample(0)
    assert (draws.labels.shape, draws.weights.shape) == ((0, 12), (0, 2))
