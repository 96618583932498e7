"""How fast a walk on a connected graph mixes: its spectral gap, conductance and distance by step.

A graph is a symmetric matrix of whole numbers, sparse or dense. A loop adds its weight to a degree.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import eigsh

from labelings.checks import amount, as_array, fits_in_memory, real_or_nan, shown, whole_number
from labelings.errors import InputError, TooLarge
from labelings.exact.eigenvalues import eigenvalue_bound
from labelings.parallel import Runner
from labelings.results import Interval

_MOST_SEARCHED, _MOST_DENSE = 26, 3000
_BLOCK_ENTRIES = 2**20
_MOST_VOLUME = 2**62  # so that int64 holds the weight of any set of edges
_ROUNDING = 2.0**-53


@dataclass(frozen=True, kw_only=True)
class Conductance(Interval):
    """`cut` lists a set of vertices whose conductance is `high`, a `Fraction`."""

    cut: np.ndarray


def degrees(graph: Any) -> np.ndarray:
    """Each vertex's degree. A walk's limit is proportional to these.

    Example:
        >>> hexagon = lb.graphs.chamber_graph(lb.families.braid(3))
        >>> lb.graphs.degrees(hexagon).tolist()
        [2, 2, 2, 2, 2, 2]
    """
    return _checked(graph, fewest=0).sum(axis=1)


def diameter(graph: Any, *, progress: bool | None = None) -> int:
    """The greatest distance, in edges, between two vertices.

    Example:
        >>> lb.graphs.diameter(lb.graphs.chamber_graph(lb.families.braid(4)))
        6
    """
    graph = _checked(graph, fewest=1)
    size, longest = graph.shape[0], 0
    block = max(_BLOCK_ENTRIES // size, 1)
    with Runner(progress=progress).track("Measuring distances", size) as advance:
        for start in range(0, size, block):
            sources = np.arange(start, min(start + block, size))
            distances = csgraph.dijkstra(graph, indices=sources, unweighted=True)
            longest = max(longest, int(distances.max()))
            advance(len(sources))
    return longest


def spectral_gap(graph: Any) -> float:
    """1 − λ₂ for the walk that always moves. One that stays put half the time has half this gap.

    Example:
        >>> hexagon = lb.graphs.chamber_graph(lb.families.braid(3))
        >>> round(lb.graphs.spectral_gap(hexagon), 9)
        0.5
    """
    return _slowest_mode(_checked(graph))[0]


def conductance(graph: Any) -> Conductance:
    """The least share of a set's edges that leave it, over sets of at most half the volume.

    It is exact up to 26 vertices. Past that, the limits are Cheeger's bound, which is half the
    spectral gap, and the best cut along the second eigenvector. Both are proved up to 3,000
    vertices; on a larger graph the lower one is a heuristic.

    Example:
        >>> hexagon = lb.graphs.chamber_graph(lb.families.braid(3))
        >>> lb.graphs.conductance(hexagon).value
        Fraction(1, 3)
    """
    graph = _checked(graph)
    size = graph.shape[0]
    if size <= _MOST_SEARCHED:
        best, cut = _conductance_of(graph, _best_cut(graph.toarray()))
        return Conductance(value=best, low=best, high=best, kind="exact", cut=cut)
    gap, mode = _slowest_mode(graph)
    best, cut = _conductance_of(graph, _sweep_cut(graph, mode))
    if size <= _MOST_DENSE:
        low = _proved_gap(graph, gap) / 2
        return Conductance(value=best, low=low, high=best, kind="certified", cut=cut)
    low = min(max(gap / 2, 0.0), float(best))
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

    Example:
        >>> hexagon = lb.graphs.chamber_graph(lb.families.braid(3))
        >>> lb.graphs.distance_by_step(hexagon, 2).round(3).tolist()
        [0.833, 0.5, 0.375]
    """
    graph, steps = _checked(graph), amount("steps", steps)
    size, weights = graph.shape[0], graph.sum(axis=1)
    if not 0 <= real_or_nan(stay) < 1:
        raise InputError(f"stay must be at least 0 and below 1, not {shown(stay)}.")
    fits_in_memory("The distances", 8 * steps, "Take fewer steps.")
    if start is None:
        fits_in_memory("Following every start", 32 * size**2, "Pass start=.")
    elif whole_number("start", start) >= size:
        raise InputError(f"There is no vertex {shown(start)}: the graph has {size:,}.")
    stay = float(stay)
    move = (1 - stay) * graph @ sparse.diags_array(1 / weights) + stay * sparse.eye_array(size)
    laws = np.eye(size) if start is None else np.eye(size, 1, -start)
    excess, distances = laws - (weights / weights.sum())[:, None], np.empty(steps + 1)
    with Runner(progress=progress).track("Stepping", steps) as advance:
        for now in range(steps + 1):
            distances[now], excess = np.abs(excess).sum(axis=0).max() / 2, move @ excess
            advance(1)
    return distances


def _checked(graph: Any, fewest: int = 2) -> sparse.csr_array:
    """Unless `fewest` is 0, the graph must be connected and have that many vertices."""
    graph = graph if sparse.issparse(graph) else as_array("The graph", graph)
    try:
        is_matrix = graph.ndim == 2 and graph.dtype.kind in "biuf"
        graph = sparse.csr_array(graph, copy=True) if is_matrix else None
    except ValueError:
        graph = None
    if graph is None:
        raise InputError("Expected an adjacency matrix, such as chamber_graph(model) gives.")
    graph.eliminate_zeros()
    is_whole = np.isfinite(graph.data).all() and ((graph.data > 0) & (graph.data % 1 == 0)).all()
    if graph.shape[0] != graph.shape[1] or not is_whole or (graph != graph.T).nnz:
        raise InputError("A graph must be a symmetric matrix of whole numbers, 0 or more.")
    if max(graph.nnz, graph.shape[0]) >= 2**31:
        raise TooLarge("A graph must have fewer than 2^31 vertices and entries.")
    # The graph routines of SciPy 1.13 take no wider indices.
    graph.indices, graph.indptr = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    if graph.data.sum(dtype=float) > _MOST_VOLUME:
        raise TooLarge("A graph's degrees may add up to 2^62 at most. Scale its weights down.")
    if fewest and (graph.shape[0] < fewest or csgraph.connected_components(graph)[0] > 1):
        raise InputError(f"This needs a connected graph with {fewest} or more vertices.")
    return graph.astype(np.int64)


def _normalised(graph: sparse.csr_array) -> tuple[Any, Any]:
    """`S A S`, which has the walk's eigenvalues, and `S`, the diagonal of `1 / √degree`."""
    scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
    return scale @ graph @ scale, scale


def _proved_gap(graph: sparse.csr_array, estimate: float) -> float:
    """A number that the spectral gap is proved to reach, however poor the estimate.

    For any vector `v`, λ₂ of `M = S A S` is at most the top eigenvalue of `M − 2vvᵀ`, by
    interlacing; the two meet at the first eigenvector. An entry of that matrix is computed to
    within 10 roundings of the entry of `M + 2vvᵀ`, which is non-negative and has a norm near 3.
    So rounding moves no eigenvalue by more than 32 roundings.
    """
    weights = graph.sum(axis=1)
    first = np.sqrt(weights / weights.sum())
    deflated = _normalised(graph)[0].toarray() - np.outer(2 * first, first)
    top = eigenvalue_bound(deflated, 1 - estimate, lift=64 * len(first) * _ROUNDING)
    gap = 1 - Fraction(top) - 32 * Fraction(_ROUNDING)
    return max(math.nextafter(float(gap), -math.inf), 0.0)


def _slowest_mode(graph: sparse.csr_array) -> tuple[float, np.ndarray]:
    """The spectral gap, and the walk's second eigenvector."""
    size, (symmetric, scale) = graph.shape[0], _normalised(graph)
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
    """Try each set without the last vertex, as a subset of one half plus a subset of the other.

    Weights are summed in integers. A share in floats is within 3 roundings of its value, so floats
    only pick the sets that might be best, and fractions choose among them.
    """
    size, weights = len(graph), graph.sum(axis=1)
    half, bits = size // 2, np.arange(size)
    firsts = np.arange(2**half)[:, None] >> bits & 1
    seconds = np.arange(0, 2 ** (size - 1), 2**half)[:, None] >> bits & 1
    laplacian = np.diag(weights) - graph
    products = laplacian @ firsts.T
    first_cuts, first_volumes = (products * firsts.T).sum(axis=0), firsts @ weights
    least, best = Fraction(2), firsts[0]
    for second in seconds:
        leaving = first_cuts + 2 * products[second > 0].sum(axis=0) + second @ laplacian @ second
        volumes = first_volumes + second @ weights
        smaller = np.minimum(volumes, weights.sum() - volumes)
        shares = np.divide(leaving, smaller, out=np.full(len(firsts), np.inf), where=smaller > 0)
        near = np.flatnonzero(shares <= min(shares.min(), float(least)) * (1 + 16 * _ROUNDING))
        pairs = zip(leaving[near].tolist(), smaller[near].tolist(), strict=True)
        for pair, first in dict(zip(pairs, near.tolist(), strict=True)).items():
            if (share := Fraction(*pair)) < least:
                least, best = share, firsts[first] + second
    return best > 0
