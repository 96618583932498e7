"""How fast a walk on a connected graph mixes: its spectral gap, conductance and distance by step.

A graph is a symmetric matrix of whole numbers, sparse or dense. A loop adds its weight to a degree.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import eigsh

from labelings.checks import fits_in_memory, whole_number
from labelings.errors import InputError
from labelings.parallel.progress import track
from labelings.results import Interval

_MOST_SEARCHED, _MOST_DENSE = 26, 3000
_BLOCK_ENTRIES = 2**20


@dataclass(frozen=True, kw_only=True)
class Conductance(Interval):
    """`cut` lists a set of vertices whose conductance is `high`, a `Fraction`."""

    cut: np.ndarray


def degrees(graph: Any) -> np.ndarray:
    """Each vertex's degree. A walk's limit is proportional to these."""
    return _checked(graph, fewest=0).sum(axis=1)


def diameter(graph: Any, *, progress: bool | None = None) -> int:
    """The greatest distance, in edges, between two vertices."""
    graph = _checked(graph, fewest=1)
    size, longest = graph.shape[0], 0
    block = max(_BLOCK_ENTRIES // size, 1)
    with track("Measuring distances", size, progress) as advance:
        for start in range(0, size, block):
            sources = np.arange(start, min(start + block, size))
            distances = csgraph.dijkstra(graph, indices=sources, unweighted=True)
            longest = max(longest, int(distances.max()))
            advance(len(sources))
    return longest


def spectral_gap(graph: Any) -> float:
    """1 − λ₂ for the walk that always moves. One that stays put half the time has half this gap."""
    return _slowest_mode(_checked(graph))[0]


def conductance(graph: Any) -> Conductance:
    """The least share of a set's edges that leave it, over sets of at most half the volume.

    It is exact up to 26 vertices. Past that, the limits are Cheeger's bound, which is half the
    spectral gap, and the best cut along the second eigenvector.
    """
    graph = _checked(graph)
    size = graph.shape[0]
    if size <= _MOST_SEARCHED:
        best, cut = _conductance_of(graph, _best_cut(graph.toarray().astype(float)))
        return Conductance(value=best, low=best, high=best, kind="exact", cut=cut)
    gap, mode = _slowest_mode(graph)
    best, cut = _conductance_of(graph, _sweep_cut(graph, mode))
    # A dense solver's eigenvalues are right to a few roundings for each row.
    low = max(gap / 2 - 10 * size * np.finfo(float).eps, 0.0)
    if size <= _MOST_DENSE:
        return Conductance(value=best, low=low, high=best, kind="certified", cut=cut)
    note = "The lower limit rests on Lanczos's method, which is not proved to find λ₂."
    return Conductance(value=best, low=low, high=best, kind="heuristic", cut=cut, note=note)


def distance_by_step(
    graph: Any,
    steps: int,
    *,
    start: int | None = None,
    stay: float = 0.5,
    progress: bool | None = None,
) -> np.ndarray:
    """A walk's total variation from its limit after 0, 1, ..., `steps` steps, with no sampling.

    Args:
        start: The first vertex; by default, whichever is worst at each step.
        stay: The chance to stay put. At 0 a walk on a chamber graph, which is bipartite, never
            settles.
    """
    graph, steps = _checked(graph), whole_number("steps", steps)
    size, weights = graph.shape[0], graph.sum(axis=1)
    if not 0 <= stay < 1:
        raise InputError(f"stay must be at least 0 and below 1, not {stay!r}.")
    if start is None:
        fits_in_memory("Following every start", 32 * size**2, "Pass start=.")
    elif whole_number("start", start) >= size:
        raise InputError(f"There is no vertex {start}: the graph has {size:,}.")
    move = (1 - stay) * graph @ sparse.diags_array(1 / weights) + stay * sparse.eye_array(size)
    laws = np.eye(size) if start is None else np.eye(size, 1, -start)
    excess, distances = laws - (weights / weights.sum())[:, None], np.empty(steps + 1)
    with track("Stepping", steps, progress) as advance:
        for now in range(steps + 1):
            distances[now], excess = np.abs(excess).sum(axis=0).max() / 2, move @ excess
            advance(1)
    return distances


def _checked(graph: Any, fewest: int = 2) -> sparse.csr_array:
    """Unless `fewest` is 0, the graph must be connected and have that many vertices."""
    if np.ndim(graph) != 2:
        raise InputError("Expected an adjacency matrix, such as chamber_graph(model) gives.")
    graph = sparse.csr_array(graph, copy=True)
    graph.eliminate_zeros()
    is_whole = ((graph.data > 0) & (graph.data % 1 == 0)).all()
    if graph.shape[0] != graph.shape[1] or not is_whole or (graph != graph.T).nnz:
        raise InputError("A graph must be a symmetric matrix of whole numbers, 0 or more.")
    if fewest and (graph.shape[0] < fewest or csgraph.connected_components(graph)[0] > 1):
        raise InputError(f"This needs a connected graph with {fewest} or more vertices.")
    return graph.astype(np.int64)


def _slowest_mode(graph: sparse.csr_array) -> tuple[float, np.ndarray]:
    """The spectral gap, and the walk's second eigenvector."""
    size, scale = graph.shape[0], sparse.diags_array(graph.sum(axis=1) ** -0.5)
    symmetric = scale @ graph @ scale
    if size <= _MOST_DENSE:
        values, vectors = linalg.eigh(symmetric.toarray(), subset_by_index=[size - 2, size - 1])
    else:
        first = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(symmetric, k=2, which="LA", v0=first, ncv=40, tol=1e-10)
    return float(1 - values.min()), scale @ vectors[:, values.argmin()]


def _conductance_of(graph: sparse.csr_array, inside: np.ndarray) -> tuple[Fraction, np.ndarray]:
    """The conductance and the vertices of whichever side of a cut has less volume."""
    weights = graph.sum(axis=1)
    if 2 * weights[inside].sum() > weights.sum():
        inside = ~inside
    leaving = (graph @ ~inside)[inside].sum()
    return Fraction(int(leaving), int(weights[inside].sum())), np.flatnonzero(inside)


def _sweep_cut(graph: sparse.csr_array, mode: np.ndarray) -> np.ndarray:
    order = np.argsort(mode)
    ordered = graph[order][:, order]
    # A vertex that joins the prefix cuts its edges to later ones, and mends those to earlier ones.
    leaving = np.cumsum(sparse.triu(ordered, 1).sum(axis=1) - sparse.tril(ordered, -1).sum(axis=1))
    volumes = np.cumsum(ordered.sum(axis=1))
    shares = leaving[:-1] / np.minimum(volumes, volumes[-1] - volumes)[:-1]
    return np.argsort(order) <= shares.argmin()


def _best_cut(graph: np.ndarray) -> np.ndarray:
    """Try each set without the last vertex, as a subset of one half plus a subset of the other."""
    size, weights = len(graph), graph.sum(axis=1)
    half, bits = size // 2, np.arange(size)
    firsts = (np.arange(2**half)[:, None] >> bits & 1).astype(float)
    seconds = (np.arange(0, 2 ** (size - 1), 2**half)[:, None] >> bits & 1).astype(float)
    laplacian = np.diag(weights) - graph
    pulls = firsts @ laplacian
    first_cuts, first_volumes = (pulls * firsts).sum(axis=1), firsts @ weights
    least, best = np.inf, firsts[0]
    for second in seconds:
        leaving = first_cuts + 2 * (pulls @ second) + second @ laplacian @ second
        volumes = first_volumes + second @ weights
        smaller = np.minimum(volumes, weights.sum() - volumes)
        shares = np.divide(leaving, smaller, out=np.full(len(firsts), np.inf), where=smaller > 0)
        if shares.min() < least:
            least, best = shares.min(), firsts[shares.argmin()] + second
    return best > 0
