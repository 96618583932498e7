"""Models with known labels, against filtering the whole list."""

import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import labelings as lb
from labelings.known.agreeing import Agreeing
from labelings.known.estimates import by_splitting
from labelings.models.model import core_of
from labelings.parallel import Runner, Seed

pytestmark = pytest.mark.filterwarnings("ignore::labelings.LabelingsWarning")
IRIS, SPECIES = load_iris(return_X_y=True)
VIRGINICA, EVERY_FIFTH = SPECIES == 2, np.arange(0, 150, 5)
MAKERS = {
    "neuron": lambda rows, rng: lb.Neuron(rows),
    "no bias": lambda rows, rng: lb.Neuron(rows, bias=False),
    "central": lambda rows, rng: lb.Arrangement(rows),
    "affine": lambda rows, rng: lb.Arrangement(rows, rng.integers(-1, 2, len(rows))),
    "network": lambda rows, rng: lb.Network([row[:2] for row in rows[:6]], [2]),
    "finite": lambda rows, rng: lb.FiniteClass(rng.integers(0, 2, (30, len(rows)))),
}


def case(name, rows, seed):
    """A model after one to three calls of `given`, and the labelings that agree with them."""
    rng = np.random.default_rng(seed)
    model = MAKERS[name](rows, rng)
    table, n = np.array(slow.listed(model)), model.n_examples
    near = table[rng.integers(len(table))]
    for _ in range(rng.choice([1, 1, 2, 3])):
        known, most = rng.permutation(n)[: rng.integers(n + 1)], int(rng.choice([0, 0, 1, 2]))
        y = near[known] ^ (rng.random(len(known)) < 0.2)
        model = model.given(y, rows=known, max_errors=most)
        table = table[(table[:, known] != y).sum(axis=1) <= most]
    return model, table


def ambiguous(table):
    return np.flatnonzero(table.any(axis=0) & ~table.all(axis=0)).tolist()


cases = given(slow.tied_rows(9), slow.disguises, st.integers(0, 2**32))


@pytest.mark.parametrize("name", MAKERS)
@settings(max_examples=40)
@cases
def test_counts_lists_and_ambiguous_rows_agree_with_filtering(name, rows, kind, seed):
    known, table = case(name, slow.disguised(rows, kind), seed)
    assert sorted(slow.listed(known)) == sorted(slow.as_tuples(table))
    assert known.count() == known.estimate_count(rng=0).value == len(table)
    assert known.ambiguous_rows().tolist() == ambiguous(table)
    if len(table):
        draws = known.sample(30 * len(table), rng=seed)
        assert len(table) == 1 or slow.chi_square(draws.labels, slow.as_tuples(table)) > 1e-6
    else:
        with pytest.raises(lb.InputError, match="No labeling agrees"):
            known.sample(1)


@pytest.mark.parametrize("name", ["neuron", "no bias", "affine"])
@settings(max_examples=40)
@cases
def test_branching_lists_the_same(name, rows, kind, seed):
    known, table = case(name, slow.disguised(rows, kind), seed)
    core_of(known).agreeing.superset(0, Runner()).branches = True
    assert sorted(slow.listed(known)) == sorted(slow.as_tuples(table))


@pytest.mark.parametrize("name", ["neuron", "no bias", "affine", "network"])
@settings(max_examples=30)
@cases
def test_searches_find_the_same_ambiguous_rows_and_fits(name, rows, kind, seed):
    known, table = case(name, slow.disguised(rows, kind), seed)
    core_of(known).agreeing.quick_list = lambda runner: None
    assert known.ambiguous_rows().tolist() == ambiguous(table)
    if len(table):
        y, weights = np.random.default_rng(seed).integers(0, [[2], [4]], (2, known.n_examples))
        fit = known.best_fit(y, sample_weight=weights / 2)
        assert fit.errors == fit.lower_bound == ((table != y) @ weights).min() / 2
        assert tuple(fit.labels) in slow.as_tuples(table)


@pytest.mark.parametrize("name", MAKERS)
def test_rejection_is_uniform_and_its_estimate_covers(name, monkeypatch):
    monkeypatch.setattr(Agreeing, "quick_count", lambda *_: None)
    rng = np.random.default_rng(1)
    model = MAKERS[name](rng.integers(-1, 3, (8, 3)).tolist(), rng)
    table = np.array(slow.listed(model))
    known = model.given(table[3, :4], rows=range(4), max_errors=1)
    table = table[(table[:, :4] != table[3, :4]).sum(axis=1) <= 1]
    core_of(known).agreeing.superset(0, Runner()).list_work = math.inf
    monkeypatch.setattr(Agreeing, "superset", lambda self, *_: next(iter(self._supersets.values())))
    draws, count = known.sample(5000, rng=0), known.estimate_count(confidence=1 - 1e-4, rng=0)
    assert draws.guarantee.kind == "exact"
    assert slow.chi_square(draws.labels, slow.as_tuples(table)) > slow.LEVEL
    assert count.kind == "statistical"
    assert 0.9 * len(table) - 1 <= count.low <= len(table) <= count.high <= 1.1 * len(table) + 1


@pytest.mark.parametrize(
    ("rows", "max_errors", "count", "rows_ambiguous"),
    [
        (slice(None), 0, 0, 0),
        (slice(None), 1, 2, 2),
        (slice(None), 5, 676, 37),
        (slice(None), 10, 14_687, 69),
        (EVERY_FIFTH, 0, 10_312, 53),
        (EVERY_FIFTH, 1, 47_606, 80),
    ],
)
def test_iris(rows, max_errors, count, rows_ambiguous):
    rows = np.arange(150)[rows]
    known = lb.Neuron(IRIS).given(SPECIES[rows], rows=rows, max_errors=max_errors, positive=2)
    assert (known.count(), len(known.ambiguous_rows())) == (count, rows_ambiguous)


def test_splitting_comes_near_the_count(monkeypatch):
    monkeypatch.setattr("labelings.sampling.multilevel.AFFORDABLE", 9)
    known = lb.Neuron(IRIS).given(VIRGINICA[EVERY_FIFTH], rows=EVERY_FIFTH)
    found = by_splitting(core_of(known).agreeing, 0.9, 1 - slow.LEVEL, Seed(0), Runner())
    assert found.kind == "heuristic"
    assert 10_312 / 10 < found.low <= 10_312 <= found.high < 10 * 10_312


def test_if_nothing_agrees_the_fewest_errors_are_named():
    known = lb.Neuron(IRIS).given(SPECIES == 1, max_errors=3)
    fewest = lb.Neuron(IRIS).best_fit(SPECIES == 1).errors
    assert (known.count(), list(known.enumerate())) == (0, [])
    for verb in (
        lambda: known.sample(5),
        lambda: known.sample(5, method="chain"),
        lambda: known.best_fit(VIRGINICA),
        lambda: lb.vc_dimension(known),
        lambda: lb.rademacher_complexity(known),
        lambda: lb.mixing_complexity(known),
        lambda: lb.audit(known),
    ):
        with pytest.raises(lb.InputError, match=f"fewest errors possible are {fewest}, and max"):
            verb()


def test_what_cannot_be_decided_is_too_large(monkeypatch):
    for name in ("agreeing.SEARCH_WORK", "agreeing.QUICK", "chambers.narrowing.SEARCH_WORK"):
        monkeypatch.setattr(f"labelings.known.{name}", 0.01)
    rng = np.random.default_rng(0)
    known = lb.Neuron(rng.normal(size=(200, 16))).given(rng.random(200) < 0.5, max_errors=30)
    with pytest.raises(lb.TooLarge, match=r"could not be decided.* from \d+ to \d+"):
        known.sample(10)
    for verb in (known.count, known.ambiguous_rows):
        with pytest.raises(lb.TooLarge):
            verb(max_work=1e8)


@pytest.fixture(scope="module")
def wide():
    """Far too many labelings to list."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 12)).round(2)
    return X, X @ rng.normal(size=12) > 0


def test_a_few_labelings_of_wide_data_are_listed(wide):
    (X, y), neuron = wide, lb.Neuron(wide[0])
    near = np.array(slow.listed(neuron.given(y, max_errors=1)))
    assert np.flatnonzero((near != y).any(axis=0)).tolist() == neuron.faces(y).tolist()
    assert len(near) == 1 + len(neuron.faces(y))
    assert neuron.given(y, max_errors=1).ambiguous_rows().tolist() == neuron.faces(y).tolist()
    assert np.array_equal(neuron.given(y).sample(2).predict(X), [y, y])


def test_auto_takes_the_chain_and_says_so(wide):
    (X, y), rows = wide, np.arange(40)
    known = lb.Neuron(X).given(y[rows], rows=rows)
    with pytest.warns(lb.LabelingsWarning, match="use method 'chain'"):
        draws = known.sample(200, steps=200, rng=0)
    assert (draws.guarantee.kind, draws.guarantee.r_hat < 1.1) == ("asymptotic", True)
    assert (draws.labels[:, rows] == y[rows]).all()
    assert np.array_equal(draws.predict(X), draws.labels)
    assert set(ambiguous(draws.labels)) <= set(known.ambiguous_rows()) <= set(range(40, 120))
    with pytest.raises(lb.TooLarge, match="Use method 'auto'"):
        known.sample(5, method="exact")
    with pytest.raises(lb.TooLarge, match="estimate_count"):
        known.count()


def test_other_processes_give_the_same_draws():
    known = lb.Neuron(IRIS[::4, :2]).given(VIRGINICA[::4], max_errors=12)
    twice = known.given([0], rows=[0])
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for model in (known, twice.given([1, 1], rows=[30, 35], max_errors=1)):
            options = {"method": "chain", "steps": 5, "rng": 0}
            there = model.sample(50, executor=pool, **options)
            assert np.array_equal(there.packed, model.sample(50, **options).packed)


def test_the_audit_accepts_a_given_model():
    known = lb.Neuron(IRIS).given(VIRGINICA, max_errors=3)
    found = lb.audit(known, size=1500, rng=0)
    assert set(found) == {"exact", "chain"}
    assert min(finding.p_value for finding in found.values()) > slow.LEVEL
    assert lb.audit(known, lb.Neuron(IRIS).sample(20, rng=0), rng=0)["yours"].unrealizable == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [0, 1]}, "each of 3 rows"),
        ({"y": [0, 1], "rows": [0, 0]}, "more than once"),
        ({"y": [0], "rows": [3]}, "indices run from 0 to 2"),
        ({"y": [0, 1, None]}, "missing"),
        ({"y": [0, 1, 1], "max_errors": -1}, "max_errors"),
        ({"y": list("abb")}, "positive="),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(lb.InputError, match=message):
        lb.Neuron([[0], [1], [2]]).given(**options)


@pytest.mark.parametrize("y", [[0, 1], [0, np.nan, 1]])
def test_partial_labels_point_to_rows(y):
    with pytest.raises(lb.InputError, match="their rows="):
        lb.Neuron([[0], [1], [2]]).given(y)
