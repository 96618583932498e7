"""The limits on conductance, against rational arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import labelings as lb
from labelings.exact.eigenvalues import eigenvalue_bound
from labelings.graphs.spectra import _proved_gap


def is_positive_definite(matrix):
    rest = np.array(matrix, object) * Fraction(1)
    while len(rest) and rest[0, 0] > 0:
        rest = rest[1:, 1:] - np.outer(rest[1:, 0], rest[0, 1:]) / rest[0, 0]
    return not len(rest)


def gap_exceeds(graph, gap):
    """Whether `xᵀLx > gap · xᵀDx` for each `x` of mean zero under the degrees."""
    weights = graph.astype(object).sum(axis=1)
    variance = np.diag(weights) - np.outer(weights, weights) * Fraction(1, weights.sum())
    form = np.diag(weights) - graph.astype(object) - Fraction(gap) * variance
    return is_positive_definite(form[1:, 1:])  # both forms ignore a constant added to x


def mixed_graph(rng, size, bits):
    """Connected, with loops, and weights of every size up to 2^bits."""
    weights = rng.integers(1, 2 ** rng.integers(1, bits + 1, (size, size)), endpoint=True)
    upper = np.triu(weights * ((rng.random((size, size)) < 0.3) | np.eye(size, k=1, dtype=bool)))
    return upper + upper.T


@pytest.mark.parametrize("seed", range(40))
def test_the_bound_exceeds_every_eigenvalue(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((8, 8)) * 10.0 ** rng.integers(-3, 4, 8)
    matrix += matrix.T
    estimate = np.linalg.eigvalsh(matrix)[-1]
    # From just below, the first factorisation that finishes is the one most likely to mislead.
    start = estimate - seed % 4 * np.spacing(estimate)
    top = eigenvalue_bound(matrix, start, lift=np.spacing(estimate) / 64)
    exact = np.vectorize(Fraction)(matrix)
    assert is_positive_definite(Fraction(top) * np.eye(8, dtype=object) - exact)
    assert top - estimate < 1e-12 * np.abs(matrix).max()


@pytest.mark.parametrize("bits", [1, 10, 54])
@pytest.mark.parametrize("error", [0, 1e-14, 1e-9, 0.5])
def test_the_proved_gap_holds_whatever_the_estimate(bits, error):
    rng = np.random.default_rng(bits)
    for size in range(2, 12):
        graph = mixed_graph(rng, size, bits)
        estimate = lb.graphs.spectral_gap(graph)
        proved = _proved_gap(sparse.csr_array(graph), estimate + error)
        assert gap_exceeds(graph, proved)
        assert not gap_exceeds(graph, proved + 4 * error + 1e-11)


def test_a_certified_limit_does_not_trust_the_eigensolver(monkeypatch):
    ring = np.roll(np.eye(30, dtype=int), 1, axis=1)
    ring += ring.T
    monkeypatch.setattr("labelings.graphs.spectra._slowest_mode", lambda _: (0.5, np.arange(30)))
    found = lb.graphs.conductance(ring)
    assert (found.kind, found.high) == ("certified", Fraction(1, 15))
    assert gap_exceeds(ring, 2 * found.low)


@pytest.mark.parametrize("seed", range(30))
def test_exact_conductance_with_large_weights(seed):
    rng = np.random.default_rng(seed)
    noise = np.triu(rng.integers(0, 4, (7, 7)))
    graph = mixed_graph(rng, 7, 54) if seed % 2 else 2**55 + noise + noise.T
    whole = graph.astype(object)
    sets = (list(chosen) for k in range(1, 7) for chosen in combinations(range(7), k))
    least = min(
        1 - Fraction(whole[inside][:, inside].sum(), whole[inside].sum())
        for inside in sets
        if 2 * whole[inside].sum() <= whole.sum()
    )
    found = lb.graphs.conductance(graph)
    assert (found.kind, found.value) == ("exact", least)


@pytest.mark.parametrize("weight", [2**62, 1e300])
def test_weights_that_would_overflow_are_refused(weight):
    with pytest.raises(lb.TooLarge, match="2\\^62"):
        lb.graphs.conductance(np.full((3, 3), weight))
