"""Branch and cut, and what is built on it, against filtered lists."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import labelings as lb
from labelings.arrangement.feasibility import Feasibility
from labelings.fitting.budgets import ErrorBudget, net_costs
from labelings.fitting.cuts.conflicts import Conflicts, literals_of
from labelings.fitting.cuts.peeling import peel
from labelings.fitting.cuts.proof import branch_and_cut
from labelings.fitting.cuts.relaxation import Relaxation, proved_bound
from labelings.fitting.problem import Problem
from labelings.fitting.search import least_loss
from labelings.known.agreeing import Agreeing
from labelings.models.model import core_of
from labelings.parallel import Runner

pytestmark = pytest.mark.filterwarnings("ignore::labelings.errors.LabelingsWarning")
SEEDS = range(12)


def table(rng, n=11, d=3):
    """With ties, repeated and zero rows; at times with mixed scales."""
    X = rng.integers(-1, 3, (n, d)).astype(object)
    X[0], X[1], X[2] = 0, X[3], -2 * X[4]
    if rng.random() < 0.4:
        X[5:] = X[5:] * 10 ** rng.integers(0, 25, (n - 5, d)).astype(object) + X[:-5]
    return X


def weights(rng, n):
    """None, small, like a class's, of any digits, or of mixed scales. Some are 0."""
    kinds = [
        np.ones(n, int),
        rng.integers(0, 4, n),
        rng.choice([1 / 3, 5 / 7], n),
        rng.random(n),
        rng.integers(0, 3, n) * 10 ** rng.choice([0, 9, 30, 400], n).astype(object),
    ]
    return kinds[rng.integers(len(kinds))]


def exact(values):
    return np.array([Fraction(str(value)) for value in values])


def model_of(rng, X):
    kind = rng.integers(4)
    return lb.Arrangement(X[:, 1:], X[:, 0]) if kind == 3 else lb.Neuron(X, bias=bool(kind))


def listed(model):
    return np.vstack([batch.labels for batch in model.enumerate()])


def losses(members, y, w):
    return (members != y).astype(int).astype(object) @ exact(w)


def is_close(value, truth):
    return value == truth or value == float(truth)


@pytest.fixture
def by_cuts_alone(monkeypatch):
    """Small tables would otherwise be listed."""
    monkeypatch.setattr("labelings.known.chambers.cuts.LOW_RANK", -99)
    monkeypatch.setattr("labelings.known.solver.Solver._any_list", None)


@pytest.mark.parametrize("seed", SEEDS)
def test_cuts_find_the_least_cost_and_never_overstate_it(seed):
    rng = np.random.default_rng(seed)
    neuron = lb.Neuron(table(rng, 14), bias=seed % 3 > 0)
    y, w = rng.random(14) < 0.5, exact(weights(rng, 14))
    costs = np.array([int(x) for x in w * math.lcm(*(x.denominator for x in w))], object)
    geometry = core_of(neuron).geometry
    net, lost = net_costs(geometry, y, costs)
    rows, least = np.flatnonzero(net), losses(listed(neuron), y, costs).min() - lost
    problem = Problem.on(geometry, rows, net[rows], np.abs(net).sum() + 1)
    for _ in branch_and_cut(problem):
        assert problem.bound <= least <= problem.limit
    assert problem.bound == least == problem.cost_of(problem.right)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ["cuts", "searches", "auto"])
def test_questions_with_any_conditions_agree_with_filtering(seed, method, request, monkeypatch):
    rng = np.random.default_rng(seed)
    known = model = model_of(rng, table(rng))
    members = listed(model)
    for _ in range(1 + seed % 3):
        rows = np.flatnonzero(rng.random(11) < 0.8)
        y, w = rng.random(len(rows)) < 0.5, weights(rng, len(rows))
        errors = losses(members[:, rows], y, w)
        most = np.sort(errors)[len(errors) // 5]  # which some labeling attains exactly
        known = known.given(y, rows=rows, max_errors=most, sample_weight=w)
        members = members[errors <= most]
    if method == "cuts" and core_of(known).conditions.loose:
        request.getfixturevalue("by_cuts_alone")
    elif method == "searches":  # what is left when neither cuts nor a quick list succeed
        monkeypatch.setattr(Agreeing, "quick_list", lambda *_: None)
        for module in ("labelings.known.chambers.solver", "labelings.known.chambers.agreeing"):
            monkeypatch.setattr(f"{module}.run_for", lambda *_, **__: False)
        monkeypatch.setattr("labelings.known.chambers.solver.QUICK", 0.06 * (seed % 4 == 0))
    else:
        assert known.count() == len(members)
    is_ambiguous = members.any(axis=0) & ~members.all(axis=0)
    assert known.ambiguous_rows().tolist() == np.flatnonzero(is_ambiguous).tolist()
    c = weights(rng, 11) * rng.choice([-1, 1], 11)
    values = members.astype(int).astype(object) @ exact(c)
    for found, truth in zip(known.extremes(c), (values.min(), values.max()), strict=True):
        assert found.kind == "exact"
        assert is_close(found.value, truth)
    y = rng.random(11) < 0.5
    fit = known.best_fit(y)
    assert fit.errors == fit.lower_bound == (members != y).sum(axis=1).min()
    assert (members == fit.labels).all(axis=1).any()


def test_conditions_that_clash_only_together_are_refuted_by_cuts(by_cuts_alone):
    neuron = lb.Neuron(lb.families.cube_points(6))
    y = np.arange(64) >= 32
    known = neuron.given(y, max_errors=20).given(~y, max_errors=43)
    with pytest.raises(lb.InputError, match="No labeling agrees"):
        known.best_fit(y)
    assert neuron.given(y, max_errors=20).given(~y, max_errors=44).best_fit(y).errors == 20


def test_ties_between_long_weights_do_not_multiply_the_search():
    """Parity on 14 separate squares has 4¹⁴ best fits. Floats cannot prove any of them."""
    X = np.kron(np.eye(14, dtype=int), [[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])
    geometry = core_of(lb.Neuron(X, bias=False)).geometry
    costs = np.repeat([3**50 + k for k in range(14)], 4)
    net = net_costs(geometry, np.tile([False, True, True, False], 14), costs)[0]
    problem = Problem.on(geometry, np.arange(56), net, costs.sum())
    assert sum(1 for _ in zip(range(200), branch_and_cut(problem), strict=False)) < 200
    assert problem.bound == problem.limit == costs.sum() // 4


def test_peeling_proposes_conflicts_and_ends_with_a_fit():
    rng = np.random.default_rng(0)
    signed = rng.standard_normal((40, 3))
    geometry = core_of(lb.Neuron(signed, bias=False)).geometry
    found = peel(signed, 0.01 * rng.random(40), 1 + rng.random(40))
    assert len(found.conflicts) >= (signed @ found.point <= 0).sum() > 0
    for rows in found.conflicts:
        signs = np.isin(geometry.source, rows).astype(np.int8)
        assert len(Feasibility(geometry).conflict(signs)) == 4


@pytest.mark.parametrize("seed", range(6))
def test_false_conflicts_and_wrong_multipliers_are_never_believed(seed):
    rng = np.random.default_rng(seed)
    neuron = lb.Neuron(table(rng), bias=seed % 2 > 0)
    geometry = core_of(neuron).geometry
    chambers, n = geometry.unpack(np.packbits(listed(neuron), axis=1)), geometry.n
    conflicts, proposed = Conflicts(Feasibility(geometry)), 0
    for signs in rng.choice([-1, 1], (20, n)).astype(np.int8):
        proposals = rng.integers(-1, n, (30, conflicts.width))
        proposals = -np.sort(-proposals, axis=1)
        proposed += len(conflicts.proved(proposals, signs)) < len(proposals)
    cuts = conflicts.kept[: conflicts.count]
    assert proposed == 20
    assert len(cuts)
    for chamber in chambers:
        own = np.append(literals_of(np.arange(n), chamber), -1)
        assert not np.isin(cuts, own).all(axis=1).any()

    signed_costs, budget = rng.integers(-5, 6, n), ErrorBudget(rng.integers(-3, 4, n), 6)
    for _ in range(50):
        fixed = chambers[rng.integers(len(chambers))] * (rng.random(n) < 0.3)
        used = cuts[rng.integers(len(cuts), size=3)]
        proof = proved_bound(
            signed_costs, [budget], used, fixed, rng.integers(-3, 9, 5).astype(object)
        )
        for chamber in chambers[(chambers * fixed >= 0).all(axis=1)]:
            if budget.cost_of(chamber) <= budget.most:
                least = proof.least + proof.penalties[chamber != proof.preferred].sum()
                assert proof.scale * ErrorBudget(signed_costs, 0).cost_of(chamber) >= least


@pytest.mark.parametrize("seed", range(4))
def test_a_solver_that_lies_costs_only_time(seed, monkeypatch):
    rng, solve = np.random.default_rng(seed), Relaxation.solve

    def lie(self, fixed, room):
        yield from solve(self, fixed, room)
        self.duals = rng.choice([-1, 0, 0.5, 7, np.nan, np.inf], len(self.duals))
        self.is_ray, self.excess = rng.random() < 0.3, rng.normal()
        self.x = rng.random(len(fixed)).round(seed % 2) if rng.random() < 0.7 else None

    monkeypatch.setattr(Relaxation, "solve", lie)
    neuron, y = lb.Neuron(table(rng, 10, 2)), rng.random(10) < 0.5
    geometry = core_of(neuron).geometry
    net, lost = net_costs(geometry, y, np.ones(10, object))
    problem = Problem.on(geometry, np.flatnonzero(net), net[net != 0], 11)
    list(branch_and_cut(problem))
    assert problem.bound + lost == (listed(neuron) != y).sum(axis=1).min()


@pytest.mark.parametrize("time_limit", [0, None])
def test_fixed_rows_are_obeyed_even_with_no_time(time_limit):
    X, y = np.arange(6)[:, None], np.array([1, 0, 1, 1, 1, 1], bool)
    geometry, runner = core_of(lb.Neuron(X)).geometry, Runner(1, time_limit=time_limit)
    fitted, bound = least_loss(geometry, y, np.ones(6, object), runner, fixed=np.arange(6) < 2)
    assert fitted.tolist() == [True] + [False] * 5
    assert bound == 4 or (time_limit == 0 and bound < 4)


@pytest.mark.parametrize(("seed", "bias"), list(product(SEEDS[::2], [True, False])))
def test_few_features_agree_with_a_list_for_every_choice(seed, bias):
    rng = np.random.default_rng(seed)
    X, y, costs = table(rng, 10, 4), rng.random(10) < 0.6, rng.integers(0, 4, 10).astype(object)
    least = costs[~y].sum()
    for most in range(4):
        for choice in combinations(range(4), most):
            members = listed(lb.Neuron(X[:, choice] if most else 0 * X, bias=bias))
            least = min(least, losses(members, y, costs).min())
        for time_limit in (0, None):
            fit = lb.Neuron(X, bias=bias).best_fit(
                y, sample_weight=costs, max_features=most, time_limit=time_limit
            )
            slopes, offset = fit.exact_weights()
            assert np.count_nonzero(slopes) <= most
            assert (
                fit.lower_bound
                <= least
                <= fit.errors
                == costs[(X @ slopes + offset >= 0) != y].sum()
            )
        assert fit.lower_bound == fit.errors
