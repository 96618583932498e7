"""The sampling paper's graphs and what it claims of them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import slow
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import labelings as lb
from labelings import graphs
from labelings.studies.conductance import EPSILON, bottleneck, general_position, step_bound

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def slow_conductance(graph):
    graph = graph.toarray()
    weights, shares = graph.sum(axis=1), []
    for inside in map(list, slow.subsets(range(len(graph)))):
        volume = int(weights[inside].sum())
        if 0 < 2 * volume <= weights.sum():
            shares.append(Fraction(volume - int(graph[np.ix_(inside, inside)].sum()), volume))
    return min(shares)


@given(slow.tied_rows(7), slow.disguises)
def test_neighbours_differ_on_one_hyperplane(rows, kind):
    neuron = lb.Neuron(slow.disguised(rows, kind), bias=False)
    labels, lines = slow.listed(neuron), list(map(slow.line, rows))
    crossed = [
        [len({line for line, x, y in zip(lines, a, b, strict=True) if x != y}) for b in labels]
        for a in labels
    ]
    graph = graphs.chamber_graph(neuron)
    assert np.array_equal(graph.toarray(), np.equal(crossed, 1))
    assert np.array_equal(csgraph.shortest_path(graph), crossed)
    assert graphs.diameter(graph) == np.max(crossed)


@given(st.integers(1, 8), st.integers(1, 4), seeds)
def test_proposition_3_with_the_rank_for_d(n, d, rng):
    assume(d > 1 or n == 1)
    graph = graphs.chamber_graph(lb.Arrangement(rng.standard_normal((n, d))))
    assert min(n, d) <= graphs.degrees(graph).min() <= graphs.degrees(graph).max() <= n
    assert graphs.diameter(graph) == n


def test_proposition_3_fails_as_printed_for_fewer_planes_than_dimensions():
    assert set(graphs.degrees(graphs.chamber_graph(lb.Arrangement(np.eye(2, 3))))) == {2}


@given(st.integers(1, 5), st.booleans(), seeds)
def test_theorem_4_and_exact_conductance(n, affine, rng):
    planes = general_position(n, 2, rng) if affine else lb.Arrangement(rng.normal(size=(n, 2)))
    graph = graphs.chamber_graph(planes)
    found = graphs.conductance(graph)
    assert found.kind == "exact"
    assert found.value >= Fraction(1, 2 * n)
    assert graphs.spectral_gap(graph) / 2 - 1e-12 <= found.value
    if graph.shape[0] <= 11:
        assert found.value == slow_conductance(graph)


@pytest.mark.parametrize("n", [8, 15, 30])
def test_theorem_4_is_not_refuted_by_the_best_cut_of_a_larger_graph(n):
    graph = graphs.chamber_graph(general_position(n, 2, np.random.default_rng(n)))
    found, dense = graphs.conductance(graph), graph.toarray()
    leaving = np.delete(dense[found.cut], found.cut, axis=1).sum()
    assert found.kind == "certified"
    assert found.low <= found.high == Fraction(int(leaving), int(dense[found.cut].sum()))
    assert 1 / (2 * n) <= found.high <= math.sqrt(2 * graphs.spectral_gap(graph))


@given(st.integers(2, 5), st.integers(2, 3), seeds)
def test_lemma_1(n, d, rng):
    planes = general_position(n, d, rng)
    plain, lazy = graphs.chamber_graph(planes), graphs.lazy_chamber_graph(planes)
    size = plain.shape[0]
    assert np.array_equal(lazy[:size, :size].toarray(), plain.toarray())
    assert (set(graphs.degrees(lazy)[:size]), set(graphs.degrees(lazy)[size:])) == ({4 * n}, {1})
    assume(size <= 16)
    assert graphs.conductance(lazy).low >= graphs.conductance(plain).value / (8 * n**2)


def test_walks_that_always_move_never_settle():
    planes = general_position(4, 2, np.random.default_rng(0))
    for graph in (graphs.chamber_graph(planes), graphs.lazy_chamber_graph(planes)):
        assert graphs.distance_by_step(graph, 2000, start=0, stay=0)[-1] == pytest.approx(0.5)
        assert graphs.distance_by_step(graph, 2000, start=0)[-1] < 1e-4


def test_a_cycle_has_the_textbook_gap_and_distances():
    graph = graphs.chamber_graph(lb.Arrangement([[1, k] for k in range(6)]))
    assert graphs.spectral_gap(graph) == pytest.approx(1 - math.cos(math.pi / 6))
    assert graphs.conductance(graph).value == Fraction(1, 6)
    move = np.eye(12) / 2 + graph.toarray() / 4
    expected = [np.abs(np.linalg.matrix_power(move, t)[0] - 1 / 12).sum() / 2 for t in range(9)]
    assert graphs.distance_by_step(graph, 8) == pytest.approx(expected)


def test_the_gap_of_a_large_graph():
    graph = graphs.chamber_graph(lb.Arrangement(np.eye(12)))
    assert graphs.spectral_gap(graph) == pytest.approx(2 / 12)
    assert graphs.conductance(graph).kind == "heuristic"


@given(st.integers(2, 7), st.integers(2, 3), seeds)
def test_theorem_5_with_its_logarithm_the_right_way_up(n, d, rng):
    graph = graphs.lazy_chamber_graph(general_position(n, d, rng), loops=True)
    assert set(graphs.degrees(graph)) == {n}
    steps = step_bound(graphs.spectral_gap(graph), graph.shape[0])
    distances = graphs.distance_by_step(graph, steps)
    # As printed, the logarithm is negative and allows no step at all, which is too few.
    assert distances[0] > EPSILON >= distances[-1]


@pytest.mark.parametrize(("lines", "d"), [(5, 3), (12, 3), (4, 4)])
def test_remark_1_the_bottleneck(lines, d):
    planes = bottleneck(lines, d)
    above = np.array([labels[0] for labels in slow.listed(planes)])
    assert above.sum() == (lines + 1) ** (d - 1)
    assert graphs.chamber_graph(planes)[above][:, ~above].sum() == 2 ** (d - 1)


@given(st.integers(1, 4), st.integers(0, 4), seeds)
def test_the_vertex_graph_has_the_appendixs_counts(d, more, rng):
    n = d + more
    graph = graphs.vertex_graph(general_position(n, d, rng))
    assert graph.shape[0] == math.comb(n, d)
    assert graph.sum() == 2 * (n - d) * math.comb(n, d - 1)
    # As printed, "at least d" fails for n = d, where there is one vertex and no edge.
    assert min(more, 1) * d <= graphs.degrees(graph).min() <= graphs.degrees(graph).max() <= 2 * d


def test_the_vertex_graph_of_a_grid_with_a_diagonal():
    normals, offsets = [[1, 0]] * 3 + [[0, 1]] * 3 + [[1, -1]], [0, 1, 2, 0, 1, 2, 0]
    degrees = graphs.degrees(graphs.vertex_graph(lb.Arrangement(normals, offsets)))
    assert sorted(degrees) == [2, 2, 3, 3, 3, 3, 3, 3, 6]


@given(st.integers(2, 4), st.integers(0, 4), st.integers(0, 4), seeds)
def test_proposition_4_a_hyperplane_cuts_many_chambers(d, more, through, rng):
    """The new hyperplane passes through up to d vertices, which is as special as it can be."""
    n = d + more
    rows = rng.integers(-(10**6), 10**6, (n, d + 1)).tolist()
    vertices = [null_vector(chosen, rng) for chosen in itertools.combinations(rows, d)]
    met = [vertices[i] for i in rng.permutation(len(vertices))[: min(through, d)]]
    plane = null_vector(met, rng, d + 1)
    assume(any(plane[:-1]) and all(slow.rank([plane, row]) == 2 for row in rows))
    before, after = (
        lb.Arrangement([row[:-1] for row in part], [-row[-1] for row in part]).count()
        for part in (rows, [*rows, plane])
    )
    assert after - before >= math.comb(n - 1, d - 1) / n


def null_vector(rows, rng, width=None):
    """A random vector orthogonal to the rows."""
    basis = slow.exact(np.eye(width or len(rows[0]), dtype=int))
    for row in rows:
        if pivot := next((v for v in basis if slow.dot(row, v)), None):
            shares = [slow.dot(row, v) / slow.dot(row, pivot) for v in basis]
            basis = [
                np.subtract(v, np.multiply(pivot, s)).tolist()
                for v, s in zip(basis, shares, strict=True)
            ]
    mix = rng.integers(1, 10**6, len(basis)).tolist()
    return [slow.dot(column, mix) for column in zip(*basis, strict=True)]


def test_bad_graphs_are_named():
    with pytest.raises(lb.TooLarge, match="chambers at most"):
        graphs.chamber_graph(lb.families.cube(7))
    with pytest.raises(lb.InputError, match="with offsets"):
        graphs.vertex_graph(lb.families.braid(3))
    with pytest.raises(lb.InputError, match="connected"):
        graphs.spectral_gap(np.eye(2))
    with pytest.raises(lb.InputError, match="symmetric"):
        graphs.degrees([[0, 1], [0, 0]])
