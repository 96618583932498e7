"""Multiplicity, extremes and weighted conditions, through the verbs that users call."""

import math
from fractions import Fraction

import numpy as np
import pytest

import labelings as lb

pytestmark = pytest.mark.filterwarnings("ignore::labelings.errors.LabelingsWarning")
LINE = lb.Neuron([[0], [1], [2], [3]])


def listed(model):
    return np.vstack([batch.labels for batch in model.enumerate()])


@pytest.mark.parametrize("seed", range(8))
def test_multiplicity_agrees_with_filtering_with_or_without_time(seed):
    rng, bias, d = np.random.default_rng(seed), seed % 2 == 0, 3 if seed < 4 else 6
    X = rng.integers(-1, 2, (13, d)) * 10 ** rng.choice([0, 0, 0, 12], (13, d))
    X[0], X[1] = 0, X[2]
    rows, groups = rng.permutation(13)[:10], rng.choice(["a", "b", "c"], 13)
    y, w = rng.random(10) < 0.5, rng.random(10) if seed % 4 > 1 else None
    costs = np.array([Fraction(str(x)) for x in (np.ones(10) if w is None else w)])
    neuron = lb.Neuron(X, bias=bias)
    members = listed(neuron)
    errors = (members[:, rows] != y) @ costs
    others = (listed(lb.Neuron(np.delete(X, j, 1), bias=bias)) for j in range(d))
    without = [float(((own[:, rows] != y) @ costs).min()) for own in others]
    for time_limit in (None, 0):
        found = neuron.multiplicity(
            y, time_limit=time_limit, tolerance=0.15, rows=rows, groups=groups, sample_weight=w
        )
        baseline, slack = found.fit.labels, Fraction(15, 100) * costs.sum()
        most = (baseline[rows] != y) @ costs + (math.floor(slack) if w is None else slack)
        assert found.max_errors == pytest.approx(float(most))
        near = members[errors <= most]
        ambiguous = set(np.flatnonzero((near != baseline).any(axis=0)))
        assert set(found.ambiguous_rows) <= ambiguous <= {*found.ambiguous_rows, *found.open_rows}
        truths = [(near != baseline).sum(axis=1).max(), *without]
        for figure, truth in zip([found.discrepancy, *found.errors_without.values()], truths):  # noqa: B905
            assert figure.low <= truth <= figure.high
            assert figure.kind == "exact" or time_limit == 0
        for group, rate in found.rates.items():
            shares = near[:, groups == group].mean(axis=1)
            assert rate.low <= shares.min() <= shares.max() <= rate.high
            assert rate.note or (rate.low, rate.high) == (shares.min(), shares.max())
            assert rate.value == baseline[groups == group].mean()
        assert found.timed_out == (time_limit == 0) == ("time limit" in str(found))
        if time_limit is None:
            assert found.fit.errors == found.fit.lower_bound == float(errors.min())
            assert not len(found.open_rows)
            assert not any(rate.note for rate in found.rates.values())


def test_the_summary_explains_itself():
    neuron = lb.Neuron([[0, 1], [1, 0], [2, 0], [3, 1], [1.5, 0]])
    found = neuron.multiplicity([0, 0, 1, 1], rows=range(4), groups=list("aabbb"), tolerance=0)
    assert str(found).splitlines()[:6] == [
        "Best fit: 0 errors (0.0%) on 4 labelled rows. No linear classifier does better.",
        "Competing fits: all with at most 0 errors (0.0%).",
        "",
        "Ambiguity: some competing fit changes the prediction for 1 of 5 rows (20.0%).",
        "  Among the rows with no label: 1 of 1 row (100.0%).",
        "Discrepancy: the most that one competing fit changes is 1 of 5 rows (20.0%).",
    ]
    assert found.summary(["age", "sex"]).endswith("column:\n  age  2\n  sex  0")


def test_masked_labels_and_their_weights_are_left_out():
    y = np.ma.array([0, 1, 0, 1], mask=[0, 1, 1, 0])
    found = LINE.multiplicity(y, sample_weight=[1, 50, 50, 3], tolerance=0.25)
    assert (found.max_errors, found.labelled_rows.tolist()) == (1, [0, 3])
    assert found.ambiguous_rows.tolist() == [0, 1, 2]


def test_a_tolerance_is_the_decimal_that_it_prints_as():
    found = lb.Neuron(np.arange(100)[:, None] % [2, 5]).multiplicity([0] * 100, tolerance=0.29)
    assert found.max_errors == 29


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: LINE.multiplicity(y, tolerance=-0.1), "such as 0.01 for 1%"),
        (lambda y: LINE.multiplicity(y, tolerance=5), "from 0 to 1, not 5"),
        (lambda y: LINE.multiplicity(y, tolerance=math.nan), "tolerance"),
        (lambda y: LINE.multiplicity(y, groups=[1, 2]), "groups must hold a value for each of 4"),
        (lambda y: LINE.multiplicity(y, groups=[1, None, 2, 2]), "row 1 has None"),
        (lambda y: LINE.multiplicity([0, 1, 2, 2]), "positive="),
        (lambda y: LINE.multiplicity([], rows=[]), "No row has a label"),
        (lambda y: LINE.given(y, max_errors=1.5), "whole number"),
        (lambda y: LINE.given(y, max_errors=-0.5, sample_weight=y), "0 or more, not -0.5"),
        (lambda y: LINE.given(y, sample_weight=[1, -1, 1, 1]), "negative in row 1"),
        (lambda y: LINE.given(y[:2], rows=[0, 1], sample_weight=y), "each of 2 rows"),
        (lambda y: LINE.extremes([1, 2]), "coefficients must hold a value for each of 4"),
        (lambda y: LINE.extremes([1, 2, math.nan, 0]), "coefficients"),
        (
            lambda y: LINE.given([0, 1, 0, 1], max_errors=0.2, sample_weight=[0.25] * 4).extremes(
                y
            ),
            "fewest errors possible are 0.25",
        ),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(lb.InputError, match=message):
        call([0, 0, 1, 1])


@pytest.mark.parametrize("kind", ["finite", "network", "zeros"])
def test_extremes_and_weights_on_the_other_models(kind):
    rng = np.random.default_rng(0)
    model = {
        "finite": lambda: lb.FiniteClass(rng.random((40, 7)) < 0.5),
        "network": lambda: lb.Network(np.arange(7)[:, None], hidden=[2]),
        "zeros": lambda: lb.Neuron(np.zeros((7, 2)), bias=False),
    }[kind]()
    members, c, y = listed(model), rng.integers(-9, 9, 7) / 4, np.arange(7) % 2 == 0
    w = np.array([1, 2, 0, 3, 1, 4, 2]) / 2
    known = model.given(y, max_errors=4.7, sample_weight=w)
    for own, kept in ((model, members), (known, members[(members != y) @ w <= 4.7])):
        assert own.count() == len(kept)
        ends = [(end.low, end.high) for end in own.extremes(c)]
        assert ends == [((kept @ c).min(),) * 2, ((kept @ c).max(),) * 2]


def test_a_chain_with_long_weights_keeps_to_the_exact_allowance():
    """The kernel's coarse costs cannot see the last row's."""
    neuron, y = lb.Neuron(np.arange(5)[:, None]), [0, 1, 0, 1, 0]
    known = neuron.given(y, max_errors=2, sample_weight=[1, 1, 1, 1, 1e-30])
    drawn = known.sample(300, method="chain", steps=20, rng=0).labels
    assert {*map(bytes, drawn)} == {*map(bytes, listed(known))}
    assert known.count() < neuron.given(y[:4], rows=range(4), max_errors=2).count()


def test_a_weighted_conflict_has_no_row_to_spare():
    known = LINE.given([0, 0, 0, 0], max_errors=2.5, sample_weight=[1, 1, 2, 0.25])
    assert known.realize([1, 1, 1, 1]).conflict.tolist() == [0, 2]


def test_a_fit_with_known_labels_does_not_wait_for_a_first_labeling():
    rng = np.random.default_rng(0)
    neuron, y = lb.Neuron(rng.standard_normal((300, 12))), rng.random(300) < 0.5
    with pytest.raises(lb.TooLarge, match="Raise time_limit"):
        neuron.given(y, max_errors=60).best_fit(y, time_limit=0)


def test_the_summary_marks_redundant_columns_and_counts_ambiguous_rows_by_group():
    X = [[x, x % 2, 1 - x % 2] for x in range(6)]
    found = lb.Neuron(X).multiplicity([0, 0, 0, 1, 1, 1], tolerance=0.2, groups=list("aaaabb"))
    assert [own.value for own in found.errors_without.values()] == [2, 0, 0]
    assert [bool(own.note) for own in found.errors_without.values()] == [False, True, True]
    assert str(found).count("the others determine it") == 2
    in_a = np.count_nonzero(found.ambiguous_rows < 4)
    assert f"{in_a} of 4\n" in str(found)
    assert f"{len(found.ambiguous_rows) - in_a} of 2\n" in str(found)


def test_results_name_what_limits_their_weights():
    X, y = [[1, 0], [2, 1], [3, 0], [4, 1]], [0, 0, 1, 1]
    assert "regression with these signs has" in str(lb.Neuron(X, signs=[-1, -1]).separation(y))
    fit = lb.Neuron(X).best_fit(y, max_features=1)
    assert str(fit) == "Errors: 0, proved to be the fewest with at most 1 feature."
    assert lb.plots.best_fit(fit, y).get_title().endswith("with at most 1 feature")
