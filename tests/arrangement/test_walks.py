"""The Markov chains: their limits, their diagnostics, and the hardest inputs."""

import itertools

import numpy as np
import pytest
import slow
from scipy import signal, stats

import labelings as lb
from labelings.sampling.diagnostics import diagnose

ROWS = [[1, 0, 0], [0, 1, 0], [1, 1, 0], [-2, -2, 0], [0, 0, 0], [0, 0, 1], [1, 1, 1], [1, 2, 3]]
UNIFORM = slow.chambers(slow.exact(ROWS))
BY_DEGREE = {y: len({slow.line(ROWS[e]) for e in slow.faces(slow.exact(ROWS), y)}) for y in UNIFORM}


@pytest.mark.parametrize("kind", ["small", "large"])
@pytest.mark.parametrize(
    ("method", "promise", "law", "other"),
    [
        ("walk", "biased", BY_DEGREE, UNIFORM),
        ("lazy-walk", "asymptotic", UNIFORM, BY_DEGREE),
        ("chain", "asymptotic", UNIFORM, BY_DEGREE),
    ],
    ids=["walk", "lazy-walk", "chain"],
)
def test_algorithm_2_and_the_chain_reach_their_limits(method, promise, law, other, kind):
    draws = lb.Neuron(slow.disguised(ROWS, kind), bias=False).sample(6000, method=method, rng=0)
    assert slow.chi_square(draws.labels, law) > slow.LEVEL
    assert slow.chi_square(draws.labels, other) < 1e-6
    assert draws.guarantee.kind == promise
    assert draws.guarantee.ess > 3000
    assert draws.guarantee.r_hat < 1.02


def test_a_walk_falls_back_on_big_integers():
    neuron = lb.Neuron(slow.disguised(ROWS, "huge"), bias=False)
    draws = neuron.sample(600, method="lazy-walk", steps=20, rng=0)
    assert set(slow.as_tuples(draws.labels)) == UNIFORM


@pytest.mark.parametrize("method", ["lazy-walk", "chain"])
def test_chains_are_uniform_on_affine_regions(method):
    normals, offsets = [[1, 0], [1, 0], [0, 1], [1, 1], [1, -1]], [0, 1, 0, 1, 0]
    drawn = lb.Arrangement(normals, offsets).sample(4000, method=method, rng=0)
    assert slow.chi_square(drawn.labels, slow.regions(normals, offsets)) > slow.LEVEL


@pytest.mark.parametrize("method", ["walk", "lazy-walk", "chain"])
def test_short_chains_warn(method):
    with pytest.warns(lb.LabelingsWarning, match="too short"):
        lb.families.cube(6).sample(400, method=method, steps=1, rng=0)


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_the_effective_size_of_an_autoregression(rho):
    noise = np.random.default_rng(0).standard_normal((8, 20_000, 1))
    traces = signal.lfilter([1], [1, -rho], noise, axis=1)
    ess, r_hat = diagnose(traces)
    assert ess == pytest.approx(noise.size * (1 - rho) / (1 + rho), rel=0.15)
    assert r_hat < 1.01
    traces[0] += 5 * traces.std()
    assert diagnose(traces)[1] > 1.5


def test_auto_draws_uniform_permutations_from_a_shuffled_braid():
    k, size = 30, 1000
    pairs = np.random.default_rng(0).permutation(list(itertools.combinations(range(k), 2)))
    normals = np.eye(k, dtype=int)[pairs[:, 0]] - np.eye(k, dtype=int)[pairs[:, 1]]
    with pytest.warns(lb.LabelingsWarning, match="use method 'chain'"):
        drawn = lb.Arrangement(normals).sample(size, rng=0)
    assert drawn.guarantee.kind == "asymptotic"
    ranks = drawn.points.argsort(axis=1).argsort(axis=1)
    assert np.array_equal(ranks[:, pairs[:, 0]] > ranks[:, pairs[:, 1]], drawn.labels)

    mahonian = np.ones(1)
    for j in range(1, k + 1):
        mahonian = np.convolve(mahonian, np.ones(j) / j)
    edges = np.searchsorted(mahonian.cumsum(), np.arange(10) / 10)
    inversions = np.bincount(drawn.labels.sum(axis=1), minlength=len(mahonian))
    seen, expected = (np.add.reduceat(x, edges) for x in (inversions, size * mahonian))
    assert stats.chisquare(seen, expected).pvalue > slow.LEVEL

    fixed = np.bincount(np.minimum((ranks == np.arange(k)).sum(axis=1), 4))
    poisson = [*stats.poisson.pmf(range(4), 1), stats.poisson.sf(3, 1)]
    assert stats.chisquare(fixed, size * np.array(poisson)).pvalue > slow.LEVEL
    places = np.array([np.bincount(column, minlength=k) for column in ranks.T])
    statistic = stats.chisquare(places.ravel()).statistic * (k - 1) / k
    assert stats.chi2.sf(statistic, (k - 1) ** 2) > slow.LEVEL
