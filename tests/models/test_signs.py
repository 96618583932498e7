"""A neuron with signs, against the list of all labelings, filtered by exact elimination."""

import itertools
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, nnls

import labelings as lb
from labelings.models.model import core_of
from labelings.parallel import Runner, Seed

STORED = Path(__file__).parents[1] / "product" / "stored"
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
TIED = [[0, 0, 1], [1, 1, 0], [2, 2, 1], [0, 1, 0], [2, 0, 0], [1, 1, 0], [3, 1, 2], [0, 0, 0]]


class Case(NamedTuple):
    X: list
    signs: list
    bias: bool
    rng: np.random.Generator

    @property
    def neuron(self):
        return lb.Neuron(self.X, bias=self.bias, signs=self.signs)

    @property
    def rows(self):
        return slow.with_ones(self.X) if self.bias else slow.exact(self.X)

    def allows(self, labels, rows=None):
        rows = range(len(self.X)) if rows is None else rows
        axes = np.eye(len(self.signs), len(self.rows[0]), dtype=int) * np.c_[self.signs]
        chosen = [self.rows[i] for i in rows] + slow.exact(axes.tolist())
        return slow.feasible(chosen, [labels[i] for i in rows] + [True] * len(axes))

    def table(self):
        return np.array(sorted(filter(self.allows, slow.chambers(self.rows))))

    def on(self, columns):
        X, signs = [[row[j] for j in columns] for row in self.X], [self.signs[j] for j in columns]
        return self._replace(X=X or [[]] * len(self.X), signs=signs)

    def check_weights(self, weights, bias, labels):
        assert all(w * sign >= 0 for w, sign in zip(weights, self.signs, strict=True))
        assert self.bias or bias == 0
        point = [Fraction(str(w)) for w in weights]
        sums = [slow.dot(row, point) + Fraction(str(bias)) for row in slow.exact(self.X)]
        assert [total >= 0 for total in sums] == list(labels)


@st.composite
def cases(draw):
    X = slow.disguised(draw(slow.tied_rows(7, 3)), draw(st.sampled_from(["small", "decimals"])))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    signs = rng.integers(-1, 2, len(X[0]))
    signs[rng.integers(len(signs))] = rng.choice([-1, 1])
    return Case(X, signs.tolist(), draw(st.booleans()), rng)


some = settings(max_examples=12)


@some
@given(cases())
def test_lists_counts_and_draws(case):
    neuron, truth = case.neuron, slow.as_tuples(case.table())
    assert sorted(slow.listed(neuron)) == truth
    assert neuron.count() == neuron.estimate_count(rng=0).value == len(truth)
    assert (neuron.n_examples, neuron.rank) == (len(case.X), slow.rank(case.rows))
    draws = neuron.sample(len(truth), distinct=True, rng=0)
    assert sorted(slow.as_tuples(draws.labels)) == truth
    assert np.array_equal(draws.packed, np.packbits(draws.labels, axis=1))
    for weights, bias, labels in zip(draws.weights, draws.bias, draws.labels, strict=True):
        case.check_weights(weights, bias, labels)
    with pytest.raises(lb.InputError, match="there are only"):
        neuron.sample(len(truth) + 1, distinct=True)


@pytest.mark.parametrize("bias", [True, False])
def test_zero_weights_and_zero_sums_add_no_labeling(bias):
    X, found = np.array(TIED), set()
    for *weights, offset in itertools.product(range(4), range(-3, 1), range(-3, 4), range(-4, 5)):
        sums = X @ weights + offset * bias
        if bias or (sums != 0)[X.any(axis=1)].all():
            found.add(tuple(sums >= 0))
    assert len(found) > 3
    assert found <= set(slow.listed(lb.Neuron(X, bias=bias, signs=[1, -1, 0])))


@some
@given(cases())
def test_realize_names_weights_or_a_minimal_conflict(case):
    neuron, truth = case.neuron, slow.as_tuples(case.table())
    for y in [*(case.rng.random((4, len(case.X))) < 0.5), truth[-1]]:
        found = neuron.realize(y)
        assert found.realizable == (tuple(y) in truth)
        if found.realizable:
            case.check_weights(*found.exact_weights(), y)
            continue
        rows = found.conflict.tolist()
        assert not case.allows(y, rows)
        assert all(case.allows(y, set(rows) - {row}) for row in rows)


@some
@given(cases())
def test_best_fits_with_any_number_of_features_and_any_time(case):
    n, d = np.shape(case.X)
    neuron, y, costs = case.neuron, case.rng.random(n) < 0.5, case.rng.integers(0, 4, n)
    least = {c: ((case.on(c).table() != y) @ costs).min() for c in slow.subsets(range(d))}
    for k in (None, int(case.rng.integers(d + 1))):
        # With no bias, fewer columns make more zero rows, and so may do better.
        fewest = min(
            x for c, x in least.items() if (len(c) == d if k in (None, d) else len(c) <= k)
        )
        for time_limit in (None, 0):
            fit = neuron.best_fit(y, sample_weight=costs, max_features=k, time_limit=time_limit)
            assert fit.lower_bound <= fewest <= fit.errors == (fit.labels != y) @ costs
            assert time_limit == 0 or fit.lower_bound == fit.errors
            assert np.array_equal(fit.predict(case.X), fit.labels)
            for weights, bias in (fit.exact_weights(), (fit.weights, fit.bias)):
                case.check_weights(weights, bias, fit.labels)
                assert np.count_nonzero(weights) <= (d if k is None else k)


@some
@given(cases())
def test_known_labels_and_extremes(case):
    n, table, neuron = len(case.X), case.table(), case.neuron
    y, costs, c = case.rng.random(n) < 0.5, case.rng.integers(1, 4, n), case.rng.integers(-5, 6, n)
    errors = (table != y) @ costs
    assert [end.value for end in neuron.extremes(c)] == [min(table @ c), max(table @ c)]
    for most in {errors.min() - 1, errors.min(), errors.min() + 2, costs.sum()} - {-1}:
        near, own = neuron.given(y, sample_weight=costs, max_errors=most), table[errors <= most]
        assert sorted(slow.listed(near)) == slow.as_tuples(own)
        assert near.count() == len(own)
        if len(own):
            assert near.ambiguous_rows().tolist() == np.flatnonzero((own != own[0]).any(0)).tolist()
            assert [end.value for end in near.extremes(c)] == [min(own @ c), max(own @ c)]
            fit = near.best_fit(~y)
            assert fit.errors == fit.lower_bound == (own == y).sum(axis=1).min()
            case.check_weights(*fit.exact_weights(), fit.labels)


@some
@given(cases())
def test_multiplicity(case):
    (n, d), table = np.shape(case.X), case.table()
    rows, groups = np.arange(max(n - 1, 1)), case.rng.integers(2, size=n)
    y = case.rng.random(len(rows)) < 0.5
    found = case.neuron.multiplicity(y, rows=rows, tolerance=0.25, groups=groups)
    errors = (table[:, rows] != y).sum(axis=1)
    near = table[errors <= errors.min() + len(rows) // 4]
    differs = near != found.fit.labels
    assert found.fit.errors == errors.min()
    assert "with these signs does better" in str(found)
    assert found.ambiguous_rows.tolist() == np.flatnonzero(differs.any(axis=0)).tolist()
    assert found.discrepancy.low == found.discrepancy.high == differs.sum(axis=1).max()
    for group, rate in found.rates.items():
        shares = near[:, groups == group].mean(axis=1)
        assert (rate.low, rate.high) == pytest.approx((shares.min(), shares.max()))
    for j in range(d):
        without = case.on([k for k in range(d) if k != j]).table()
        assert found.errors_without[j].value == (without[:, rows] != y).sum(axis=1).min()


@some
@given(cases())
def test_faces_graphs_shares_and_capacity(case):
    neuron, table, n = case.neuron, case.table(), len(case.X)
    truth, lines = slow.as_tuples(table), [slow.line(row) for row in case.rows]
    listed, graph = slow.listed(neuron), lb.graphs.chamber_graph(neuron).toarray()
    for (i, a), (j, b) in itertools.product(enumerate(listed), repeat=2):
        assert graph[i, j] == (len({lines[e] for e in range(n) if a[e] != b[e]}) == 1)
    neighbours = np.array(listed)[graph[0] > 0]
    assert (
        neuron.faces(listed[0]).tolist()
        == np.flatnonzero((neighbours != listed[0]).any(0)).tolist()
    )
    assert neuron.separable_share().value == Fraction(len(truth), 2**n)
    groups = np.arange(n) // 2
    splits = [np.array(s)[groups] for s in itertools.product([False, True], repeat=groups[-1] + 1)]
    hits = sum(tuple(split) in truth for split in splits)
    assert neuron.separable_share(groups=groups).value == Fraction(hits, len(splits))
    vc = lb.vc_dimension(lb.FiniteClass(table)).value
    assert lb.vc_dimension(neuron).value == vc <= core_of(neuron).most_shattered()
    rows = core_of(neuron).widest_shattered(Seed(0), Runner()).tolist()
    assert len(np.unique(table[:, rows], axis=0)) == 2 ** len(rows)
    assert all(len(np.unique(table[:, [*rows, e]], axis=0)) < 2 << len(rows) for e in range(n))


def test_a_share_in_many_dimensions_comes_from_random_dichotomies():
    X = np.random.default_rng(0).standard_normal((24, 20))
    neuron = lb.Neuron(X, bias=False, signs=[1] * 20)
    found = neuron.separable_share(size=300, confidence=1 - slow.LEVEL, rng=0)
    turned = np.random.default_rng(1).choice([-1, 1], (300, 24, 1)) * X
    share = np.mean([linprog(np.zeros(20), -rows, -np.ones(24)).success for rows in turned])
    assert found.kind == "statistical"
    assert found.low <= share <= found.high < 0.9


@some
@given(cases())
def test_separation_obeys_the_signs(case):
    n, y = len(case.X), case.rng.random(len(case.X)) < 0.7
    found = case.neuron.separation(y)
    weights, bias = found.exact_weights()
    margins = [
        (slow.dot(x, weights) + bias) * (2 * int(t) - 1)
        for x, t in zip(slow.exact(case.X), y, strict=True)
    ]
    assert min(margins) >= 0
    assert all(w * sign >= 0 for w, sign in zip(weights, case.signs, strict=True))
    assert found.rows.tolist() == [i for i in range(n) if margins[i] > 0]
    # A row cannot be separated just when its negative is a non-negative mix of rows and axes.
    rows = np.array(case.rows, float) * np.where(y, 1, -1)[:, None]
    rows /= np.maximum(np.abs(rows).max(axis=0), 1e-99)
    axes = np.eye(len(case.signs), rows.shape[1]) * np.c_[case.signs]
    gaps = [nnls(np.vstack([rows, axes]).T, -row)[1] for row in rows]
    assert found.rows.tolist() == np.flatnonzero(np.array(gaps) > 1e-7).tolist()


@pytest.mark.filterwarnings("ignore:The chains of method")
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("method", ["exact", "chain"])
def test_draws_are_uniform_also_with_known_labels(method, bias):
    case, y = Case(TIED, [1, -1, 0], bias, None), np.array([0, 1, 1, 1, 0, 1, 0, 1], bool)
    table, steps = case.table(), {"steps": 40} if method == "chain" else {}
    errors = (table != y).sum(axis=1)
    near = case.neuron.given(y, max_errors=errors.min() + 2)
    for model, own in ((case.neuron, table), (near, table[errors <= errors.min() + 2])):
        draws = model.sample(2000, method=method, **steps, rng=0)
        assert slow.chi_square(draws.labels, set(slow.as_tuples(own))) > slow.LEVEL
        assert ("known labels" in str(draws.guarantee)) == (model is near)


def test_random_weights_are_folded_normals():
    draws = lb.Neuron(TIED, signs=[1, -1, 0]).sample(4000, method="gaussian", rng=0)
    assert draws.weights.mean(axis=0) == pytest.approx([0.798, -0.798, 0], abs=0.06)


def test_gates_have_the_signs_and_their_patterns():
    gates = lb.Neuron(TIED, signs=[1, -1, 0]).gates(10, rng=0)
    assert (gates.matrix.T * [1, -1, 0] >= 0).all()
    assert np.array_equal(TIED @ gates.matrix + gates.bias >= 0, gates.patterns)


@pytest.mark.parametrize(("bits", "count"), [(4, 150), (5, 3287), (6, 244_158), (7, 66_291_591)])
def test_positive_threshold_functions(bits, count):
    """OEIS A002078."""
    assert lb.Neuron(lb.families.cube_points(bits), signs=[1] * bits).count() == count


def test_the_list_agrees_with_the_count_by_reflections():
    neuron = lb.Neuron(lb.families.cube_points(5), signs=[1] * 5)
    assert len(set(slow.listed(neuron))) == 3287


def test_an_estimate_covers_the_count(monkeypatch):
    neuron = lb.Neuron(np.random.default_rng(0).integers(0, 9, (40, 3)), signs=[1, 1, -1])
    count = len(slow.listed(neuron))
    monkeypatch.setattr("labelings.models.core.Core.quick_count", lambda *_: None)
    monkeypatch.setattr("labelings.known.agreeing.Agreeing.quick_count", lambda *_: None)
    monkeypatch.setattr("labelings.known.chambers.superset.QUICK", 0)
    found = neuron.estimate_count(confidence=1 - slow.LEVEL, rng=0)
    assert found.low <= count <= found.high <= found.cover_bound


@pytest.mark.parametrize(
    "X",
    [
        [["sqrt(2)", 0], ["sqrt(2)"] * 2, [0, "sqrt(2)"], ["sqrt(2)/2", "sqrt(2)/2"]],
        [[2 * 10**40, 0], [2 * 10**40, 1e-300], [0, 1e-300], [10**40, 5e-301]],
        np.float32([[0.2, 0], [0.2, 0.2], [0, 0.2], [0.1, 0.1]]),
        [[0, -(2**63)], [0, 0], [-2, 0], [-1, -(2**62)]],
    ],
    ids=["algebraic", "extreme", "float32", "least integer"],
)
def test_every_kind_of_number(X, tmp_path):
    """Each is a triangle, with a fourth point at the middle of one side."""
    truth = Case([[2, 0], [2, 2], [0, 2], [1, 1]], [1, 1], True, None).table()
    neuron = lb.Neuron(X, signs=[1, 1])
    assert sorted(slow.listed(neuron)) == slow.as_tuples(truth)
    neuron.sample(5, rng=0).save(tmp_path / "draws.npz")
    assert min(lb.load(tmp_path / "draws.npz").exact_weights(4)[0]) >= 0


def test_format_3_opens_with_its_signs(tmp_path):
    with np.load(STORED / "signs-3.npz") as file:
        arrays = dict(file)
    assert (arrays["format_version"], arrays["model_signs"].tolist()) == (3, [1, -1, 0])
    case = Case(TIED, [1, -1, 0], True, None)
    np.savez(tmp_path / "bare.npz", **{k: v for k, v in arrays.items() if k != "points"})
    for draws in map(lb.load, (STORED / "signs-3.npz", tmp_path / "bare.npz")):
        for i, labels in enumerate(draws.labels):
            case.check_weights(*draws.exact_weights(i), labels)
    for signs in ([1, -1], [1, -1, 2]):
        np.savez(tmp_path / "odd.npz", **{**arrays, "model_signs": signs})
        with pytest.raises(lb.InputError, match="damaged"):
            lb.load(tmp_path / "odd.npz")


@pytest.mark.parametrize(("signs", "version"), [([1, 0], 3), ([0, 0], 2)])
def test_only_signed_draws_are_closed_to_earlier_releases(signs, version, tmp_path):
    lb.Neuron(SQUARE, signs=signs).given([1], rows=[3]).sample(2).save(tmp_path / "draws.npz")
    with np.load(tmp_path / "draws.npz") as file:
        assert file["format_version"] == version


def test_signs_by_name_or_position():
    frame = pd.DataFrame(TIED, columns=["a", "b", "c"])
    for signs in ({"c": -1, "a": 1}, {0: 1, 2: -1}, pd.Series({"c": -1.0, "a": 1.0})):
        assert lb.Neuron(frame, signs=signs).signs.tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("names", "signs", "message"),
    [
        ("ab", [1], "each of 2 columns"),
        ("ab", 1, "each of 2 columns"),
        ("ab", [1, 2], "column 'b' is 2"),
        ("ab", [True, False], "column 'a' is True"),
        ("ab", {"a": "+"}, "Give 1 for"),
        ("ab", {"c": 1}, "'c', which is not a column. The columns are 'a', 'b'"),
        ("ab", {"a": 1, 0: -1}, "two different signs"),
        ("aa", {"a": 1}, "Several columns"),
        (range(2), {"a": 1}, "positions from 0 to 1"),
    ],
)
def test_bad_signs(names, signs, message):
    with pytest.raises(lb.InputError, match=message):
        lb.Neuron(pd.DataFrame(SQUARE, columns=list(names)), signs=signs)


@pytest.mark.filterwarnings("ignore:The chains of method")
@pytest.mark.parametrize("method", ["exact", "chain"])
def test_a_guarantee_speaks_of_signs_until_labels_are_given(method):
    neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [2, 1]], signs=[1, -1])
    assert "labelings that the signs allow" in str(neuron.sample(8, method=method).guarantee)
    known = neuron.given([1], rows=[2])
    assert "agree with the known labels" in str(known.sample(8, method=method).guarantee)
