"""The map from NBC sets to chambers, and each route that computes it."""

import itertools

import numpy as np
import pytest
import slow
from hypothesis import assume, given
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_digits, load_iris

import labelings as lb
from labelings.arrangement.count.tree import branches, subsets_of
from labelings.arrangement.decode.bit_parallel import decode_in_order
from labelings.arrangement.decode.decoder import Decoder
from labelings.arrangement.decode.sieve import Sieve
from labelings.arrangement.proposals import Proposals
from labelings.arrangement.samplers.uniform import ChamberTrials


def padded(subsets, rank):
    return np.array([[*s, *[-1] * (rank - len(s))] for s in subsets], np.int32)


def members(subsets):
    return [frozenset(row[row >= 0].tolist()) for row in subsets]


def candidates(geometry):
    return [s for s in slow.subsets(range(1, geometry.n)) if len(s) < geometry.rank]


def nbc_sets(rows, geometry):
    distinct = slow.exact(rows[i] for i in geometry.source)
    return [s for s in candidates(geometry) if slow.is_nbc(distinct, s)]


@given(slow.tied_rows(), slow.disguises)
def test_nbc_sets_map_one_to_one_onto_the_labelings(rows, kind):
    geometry = lb.Neuron(slow.disguised(rows, kind), bias=False)._core.geometry
    assume(geometry.rank)
    tried, found = candidates(geometry), []
    for side in (1, -1):
        sides = np.full(len(tried), side, np.int8)
        chambers, accepted = Decoder.of(geometry).decode(padded(tried, geometry.rank), sides)
        assert [tried[i] for i in accepted] == nbc_sets(rows, geometry)
        found += slow.as_tuples(np.unpackbits(chambers.packed, axis=1, count=len(rows)) > 0)
    assert sorted(found) == sorted(slow.chambers(slow.exact(rows)))


@given(slow.tied_rows(), slow.disguises)
def test_the_tree_holds_each_nbc_set_once_however_it_is_split(rows, kind):
    geometry = lb.Neuron(slow.disguised(rows, kind), bias=False)._core.geometry
    assume(geometry.rank)
    expected = sorted(map(list, nbc_sets(rows, geometry)))
    for most_nodes in (2, 7, 1000):
        parts = [subsets_of(geometry, branch) for branch in branches(geometry, most_nodes)]
        assert sorted(map(sorted, members(np.concatenate(parts)))) == expected


@pytest.mark.parametrize("word_bits", [62, 2])
def test_proposals_are_uniform_on_a_family_that_holds_every_nbc_set(word_bits):
    """Two-bit words tie with the thresholds all the time, which tests the exact tie-break."""
    rows = lb.families.cube_points(4)[1:12].tolist()
    geometry = lb.Neuron(rows, bias=False)._core.geometry
    ranks = [slow.rank([rows[i] for i in geometry.source[: e + 1]]) for e in range(geometry.n)]
    family = [s for s in candidates(geometry) if all(k + 1 < ranks[e] for k, e in enumerate(s))]
    proposals = Proposals(geometry, word_bits)
    drawn = members(proposals.draw(20_000, np.random.default_rng(0)))
    assert set(nbc_sets(rows, geometry)) < set(family)
    assert (proposals.total, set(drawn)) == (len(family), set(map(frozenset, family)))
    assert stats.chisquare([drawn.count(frozenset(s)) for s in family]).pvalue > slow.LEVEL


@pytest.mark.parametrize(
    "X",
    [
        np.random.default_rng(0).standard_normal((70, 6)),
        np.random.default_rng(0).standard_normal((33, 1)),
        np.random.default_rng(0).standard_normal((20, 17)),
        np.random.default_rng(0).integers(-9, 10, (100, 3)),
        load_iris().data,
        load_breast_cancer().data,
    ],
    ids=["normal", "line", "wide", "tied", "iris", "cancer"],
)
@pytest.mark.parametrize("highest_in_lanes", [0, 96], ids=["by BLAS", "in lanes"])
def test_the_float_routes_agree_with_the_general_one(X, highest_in_lanes, monkeypatch):
    monkeypatch.setattr(
        "labelings.arrangement.decode.decoder._HIGHEST_RANK_IN_LANES", highest_in_lanes
    )
    geometry, rng = lb.Neuron(X)._core.geometry, np.random.default_rng(1)
    subsets, sides = Proposals.of(geometry).draw(500, rng), rng.choice(np.int8([-1, 1]), 500)
    results = []
    for tries_generic in (True, False):
        decoder = Decoder(geometry)
        decoder.tries_generic = tries_generic
        chambers, accepted = decoder.decode(subsets, sides)
        results.append((chambers.packed.tolist(), accepted.tolist()))
    assert results[0] == results[1]


def test_wide_draws_stay_in_floats_and_have_weights(monkeypatch):
    monkeypatch.setattr(Decoder, "_decode_any", None)
    X = np.random.default_rng(0).standard_normal((300, 170))
    draws = lb.Neuron(X).sample(6, rng=0)
    assert np.array_equal(draws.weights @ X.T + draws.bias[:, None] >= 0, draws.labels)


@pytest.mark.parametrize(
    "model",
    [
        lb.families.cube(4),
        lb.families.shi(5),
        lb.families.resonance(5),
        lb.Neuron(np.random.default_rng(0).integers(-4, 5, (200, 3)), bias=False),
    ],
    ids=repr,
)
def test_the_bit_mask_route_agrees_with_the_general_one(model):
    geometry = model._core.geometry
    for branch in itertools.islice(branches(geometry, 3000), 5):
        subsets = subsets_of(geometry, branch)
        general, _ = Decoder.of(geometry).decode(subsets, np.ones(len(subsets), np.int8))
        assert np.array_equal(decode_in_order(geometry, subsets).packed, general.packed)


def decoded(decoder, subsets):
    sides = np.random.default_rng(0).choice(np.int8([-1, 1]), len(subsets))
    chambers, accepted = decoder.decode(subsets, sides)
    return chambers.packed.tolist(), chambers.flags.tolist(), accepted.tolist()


def general_decoder(geometry, *, tries_sparse=False):
    decoder = Decoder(geometry)
    decoder.tries_generic, decoder.tries_sparse = False, tries_sparse
    return decoder


@given(slow.tied_rows())
def test_the_sieve_and_the_sparse_route_accept_just_the_nbc_sets(rows):
    geometry = lb.Neuron(rows, bias=False)._core.geometry
    assume(geometry.rank)
    tried = candidates(geometry)
    subsets = padded(tried, geometry.rank)
    expected = decoded(general_decoder(geometry), subsets)
    assert [tried[i] for i in expected[2]] == nbc_sets(rows, geometry)
    assert decoded(Sieve(geometry, 1.0), subsets) == expected
    if geometry.n > geometry.rank:
        assert decoded(general_decoder(geometry, tries_sparse=True), subsets) == expected


@pytest.mark.parametrize(
    "model",
    [
        lb.families.cube(7),
        lb.families.shi(9),
        lb.Neuron(np.random.default_rng(0).choice([-20, 0, 0, 1, 21], (97, 7)), bias=False),
    ],
    ids=repr,
)
def test_the_sieve_agrees_with_the_general_route_on_many_rows(model):
    geometry = model._core.geometry
    assert not geometry.uses_residues
    subsets = Proposals.of(geometry).draw(5003, np.random.default_rng(1))
    expected = decoded(general_decoder(geometry), subsets)
    assert 0 < len(expected[2]) < len(subsets)
    assert decoded(Sieve(geometry, 1.0), subsets) == expected


@pytest.mark.parametrize(("width", "share"), [(12, 0.2), (70, 0.05)])
def test_the_sparse_route_leaves_other_ties_and_near_ties_to_the_general_one(width, share):
    rng = np.random.default_rng(0)
    X = rng.choice([1, 2, 1 + 2.0**-52, 7.3], (2 * width, width), p=[0.2, 0.2, 0.02, 0.58])
    X *= rng.random(X.shape) < share
    geometry = lb.Neuron(np.vstack([X, X[:1] + X[1:2]]))._core.geometry
    subsets = Proposals.of(geometry).draw(300, rng)
    expected = decoded(general_decoder(geometry), subsets)
    assert 0 < len(expected[2]) < len(subsets)
    assert decoded(general_decoder(geometry, tries_sparse=True), subsets) == expected


def test_each_kind_of_data_takes_its_own_route():
    def route(X):
        decoder = ChamberTrials.of(lb.Neuron(X)._core.geometry).decoder
        return (
            "sieve" if isinstance(decoder, Sieve) else (decoder.tries_generic, decoder.tries_sparse)
        )

    assert route(lb.families.cube_points(7)) == "sieve"
    assert route(load_digits().data) == (False, True)
    assert route(load_iris().data) == (True, False)
