"""Corners, descriptions and the search, against brute force."""

import itertools
from collections import Counter
from fractions import Fraction

import flint
import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st

import labelings as lb
from labelings.arrangement.big_integers import ExactCallback
from labelings.compiled import kernel
from labelings.compiled.bitsets import to_words
from labelings.exact import bases
from labelings.models.model import core_of
from labelings.networks.descriptions.search import FOUND, NOT_FOUND
from labelings.networks.descriptions.workspace import Workspace, can_describe
from labelings.sampling.sampler import EXACT

architectures = st.sampled_from([[1], [2], [2], [3], [2, 2], [2, 1], [3, 2]])


def workspace_for(X, hidden):
    network = lb.Network(X, hidden)
    shape = core_of(network).shape
    return network, Workspace(shape, np.random.default_rng(0)) if can_describe(shape) else None


def every_proposal(workspace):
    """Each kept tail with each multiset of sets of fewer than `rank` rows."""
    sets = [
        [*members, *[-1] * (workspace.rank - size)]
        for size in range(workspace.rank)
        for members in itertools.combinations(range(1, workspace.n), size)
    ]
    multisets = np.array(list(itertools.combinations_with_replacement(sets, workspace.width)))
    tables = workspace.tails.arrays.truth_tables
    proposed = workspace.allocate(len(multisets) * len(tables))
    proposed.tables[:] = np.repeat(tables, len(multisets))
    proposed.sets[:] = np.tile(multisets, (len(tables), 1, 1))
    return proposed


def labelings_of(network, workspace, found):
    draws = core_of(network).draws_of(workspace.batch(found, EXACT))
    return slow.as_tuples(np.vstack([draws.labels, ~draws.labels]))


@settings(max_examples=80)
@given(slow.tied_rows(7, 3), architectures, slow.disguises)
def test_each_labeling_is_accepted_from_exactly_one_proposal(rows, hidden, kind):
    rows = rows[: 5 if hidden[0] == 3 and (kind == "huge" or len(rows[0]) == 3) else 7]
    network, workspace = workspace_for(slow.disguised(rows, kind), hidden)
    if workspace:
        proposed = every_proposal(workspace)
        passed = proposed.take(workspace.filter_and_label(proposed))
        least = passed.take(workspace.seek_lesser(passed, np.inf) == NOT_FOUND)
        expected = slow.listed(lb.Network(rows, hidden))
        assert Counter(labelings_of(network, workspace, least)) == Counter(expected)


@pytest.mark.parametrize(
    ("X", "hidden", "count"),
    [
        (lb.families.cube_points(3), [2], 254),
        (lb.families.cube_points(3), [3], 256),
        (list(itertools.product(range(3), repeat=2)), [2], 320),
        (list(itertools.product(range(3), repeat=2)), [3], 508),
        (list(itertools.product(range(4), repeat=2)), [2, 2], 4644),
        (np.random.default_rng(0).integers(-1000, 1001, (20, 2)) / 7, [2], 13686),
    ],
)
def test_the_least_descriptions_number_the_known_counts(X, hidden, count):
    network, workspace = workspace_for(X, hidden)
    proposed = every_proposal(workspace)
    passed = proposed.take(workspace.filter_and_label(proposed))
    found = labelings_of(
        network, workspace, passed.take(workspace.seek_lesser(passed, np.inf) == NOT_FOUND)
    )
    assert len(found) == len(set(found)) == count


@settings(max_examples=60)
@given(slow.tied_rows(9, 3), architectures, slow.disguises)
def test_the_search_decides_every_dichotomy_as_the_list_does(rows, hidden, kind):
    rows = rows[: 6 if kind == "huge" else 9]
    network, workspace = workspace_for(slow.disguised(rows, kind), hidden)
    if workspace:
        labels = (
            2 * np.arange(2 ** (workspace.n - 1))[:, None] + 1 >> np.arange(workspace.n) & 1 > 0
        )
        found, verdicts = workspace.describe(to_words(labels), np.inf)
        described = labelings_of(network, workspace, found.take(verdicts == FOUND))
        assert set(verdicts) <= {FOUND, NOT_FOUND}
        assert sorted(described) == sorted(slow.listed(lb.Network(rows, hidden)))
        asked = labels[verdicts == FOUND][:, workspace.shape.geometry.row_of]
        assert described[: len(asked)] == slow.as_tuples(asked)


@pytest.mark.parametrize("hidden", [[4], [5], [4, 2]])
def test_wide_first_layers_on_a_line_give_labelings_with_few_changes(hidden):
    _, workspace = workspace_for([[x] for x in range(9)], hidden)
    labels = 2 * np.arange(256)[:, None] + 1 >> np.arange(9) & 1 > 0
    changes = np.diff(labels[:, np.argsort(workspace.shape.geometry.source)], axis=1).sum(axis=1)
    assert np.array_equal(
        workspace.describe(to_words(labels), np.inf)[1] == FOUND, changes <= hidden[0]
    )


def test_proposals_are_uniform_multisets():
    _, workspace = workspace_for([[0], [1], [2]], [3])
    sets = np.sort(workspace.propose(5000).sets[:, :, 0], axis=1)
    multisets = set(itertools.combinations_with_replacement([-1, 1, 2], 3))
    assert slow.chi_square(sets, multisets) > slow.LEVEL


@kernel
def _exchange(space, e, slot):
    bases.exchange(space, space.floats, 0, e, slot)


@pytest.mark.parametrize("spread", [0, 4, 9])
def test_a_coefficient_is_within_its_tolerance_after_any_exchanges(spread):
    rng = np.random.default_rng(spread)
    X = rng.standard_normal((12, 4)) * 10.0 ** rng.integers(-spread, spread + 1, (12, 1))
    X[5] = X[4] + 10.0**-spread * rng.standard_normal(4)
    geometry = core_of(lb.Neuron(X)).geometry
    callback = ExactCallback(geometry)
    space = bases.empty_bases(geometry.rows, 1, callback.shared_state, callback.question)
    exact = flint.fmpq_mat(geometry.integer_rows(np.arange(12)))
    # Each float row stands for a positive multiple of its exact row. Ratios do not depend on which.
    for _ in range(40):
        e = rng.choice(np.setdiff1d(np.arange(12), space.holder[0]))
        _exchange(space, e, rng.integers(5))
        basis = flint.fmpq_mat(geometry.integer_rows(space.holder[0]))
        true = np.array(
            [[Fraction(int(x.p), int(x.q)) for x in row] for row in (exact * basis.inv()).tolist()]
        )
        values, tolerance = space.entries @ space.duals[0, :5].T, space.floats.tolerances[0]
        sure = np.abs(values) > tolerance
        assert np.array_equal(np.sign(values[sure]), np.sign(true[sure]).astype(float))
        assert not (np.abs(values[space.holder[0]] - np.eye(5)) > tolerance).any()
