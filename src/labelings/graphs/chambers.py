"""The three graphs that Wu and Santhanam study, for a small neuron or arrangement."""

import math
from collections import defaultdict
from itertools import combinations, pairwise
from typing import Any, cast

import numpy as np
from scipy import sparse

from labelings.arrangement.coordinates import ray_signs
from labelings.bool_tables import row_keys
from labelings.checks import true_or_false
from labelings.errors import InputError, TooLarge
from labelings.exact.tableau import empty_tableau, hold
from labelings.models.chambers import ChamberCore
from labelings.models.model import core_of
from labelings.parallel import Runner

_MOST_SIGNS = 2**25  # chambers times hyperplanes
_MOST_BASES = 200_000


def chamber_graph(model: Any, *, progress: bool | None = None) -> sparse.csr_array:
    """One vertex for each chamber, in the order of `model.enumerate()`, and an edge for each face.

    Args:
        model: A `Neuron` or an `Arrangement`.

    Example:
        >>> lb.graphs.chamber_graph(lb.families.braid(4)).shape
        (24, 24)
    """
    core, runner = _chambers_of(model), Runner(progress=progress)
    geometry = core.geometry
    most = _MOST_SIGNS // max(geometry.n, geometry.n_given // 8, 1)
    if core.count_if_below(most + 1, runner) is None:
        raise TooLarge(f"On {geometry.n:,} hyperplanes a graph may have {most:,} chambers at most.")
    packed = np.concatenate(
        [core.geometry_packed(d.packed) for d in core.listing(math.inf, runner)]
    )
    order = np.argsort(row_keys(packed))
    keys, edges = row_keys(packed[order]), [np.empty((0, 2), int)]
    with runner.track("Finding faces", geometry.n) as advance:
        for e in range(geometry.affine, geometry.n):
            given = geometry.source[e]
            above = order[packed[order, given // 8] & (128 >> given % 8) > 0]
            across = row_keys(packed[above] ^ np.packbits(geometry.row_of == e))
            place = np.searchsorted(keys, across) % len(keys)
            edges.append(np.column_stack([above, order[place]])[keys[place] == across])
            advance(1)
    return _adjacency(np.concatenate(edges), len(packed))


def lazy_chamber_graph(
    model: Any, *, loops: bool = False, progress: bool | None = None
) -> sparse.csr_array:
    """The chamber graph, with dummy leaves that raise each chamber's degree to 4n.

    Here n counts the distinct hyperplanes. The chambers come first, as in `chamber_graph`. A walk
    is uniform only on those: to map a dummy to its chamber would be biased.

    Args:
        loops: Raise each degree to n with a weighted loop instead. That is the graph on which
            `method="lazy-walk"` runs.

    Example:
        >>> graph = lb.graphs.lazy_chamber_graph(lb.families.braid(3), loops=True)
        >>> lb.graphs.degrees(graph).tolist()
        [3, 3, 3, 3, 3, 3]
    """
    loops = true_or_false("loops", loops)
    graph, core = chamber_graph(model, progress=progress), _chambers_of(model)
    n, size, faces = np.count_nonzero(core.fixed_signs == 0), graph.shape[0], graph.sum(axis=1)
    if loops:
        return sparse.csr_array(graph + sparse.diags_array(n - faces, dtype=graph.dtype))
    owners = np.repeat(np.arange(size, dtype=np.int32), 4 * n - faces)
    if len(owners) > _MOST_SIGNS:
        raise TooLarge(f"This graph would have {len(owners):,} dummy vertices. Pass loops=True.")
    leaves = np.column_stack([owners, size + np.arange(len(owners), dtype=np.int32)])
    edges = np.vstack([np.column_stack(sparse.triu(graph).nonzero()), leaves])
    return _adjacency(edges, size + len(owners))


def vertex_graph(arrangement: Any, *, progress: bool | None = None) -> sparse.csr_array:
    """The points where hyperplanes of an affine arrangement meet, joined by its line segments.

    Vertices are ordered by their sign vectors, and are relative to the span of the normals.

    Example:
        >>> triangle = lb.Arrangement([[1, 0], [0, 1], [1, 1]], offsets=[0, 0, 1])
        >>> lb.graphs.vertex_graph(triangle).toarray().tolist()
        [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    """
    geometry = _chambers_of(arrangement).geometry
    if not geometry.affine or geometry.rank < 2:
        raise InputError(
            "A vertex graph needs an Arrangement with offsets, and a normal that is not zero."
        )
    bases = math.comb(geometry.n - 1, geometry.rank - 1)
    if bases > min(_MOST_BASES, _MOST_SIGNS // geometry.n):
        raise TooLarge(f"There are up to {bases:,} vertices, too many for a graph.")
    lines, tableau = defaultdict(set), empty_tableau(geometry.rows)
    with Runner(progress=progress).track("Finding vertices", bases) as advance:
        for basis in combinations(range(1, geometry.n), geometry.rank - 1):
            # With the hyperplane at infinity among them, independence means one finite point.
            if hold(geometry.rows, tableau, np.array([0, *basis], np.int32), False):
                signs = ray_signs(geometry, tableau, list(basis))
                for line in combinations(basis, len(basis) - 1):
                    lines[line].add((signs * signs[0]).tobytes())
            advance(1)
    number = {vertex: k for k, vertex in enumerate(sorted(set().union(*lines.values())))}
    edges = {
        tuple(sorted((number[u], number[v])))
        for vertices in lines.values()
        for u, v in pairwise(_along_their_line(list(vertices)))
    }
    return _adjacency(np.array(list(edges), int).reshape(-1, 2), len(number))


def _along_their_line(vertices: list[bytes]) -> list[bytes]:
    """Along a line each sign only rises or only falls, so distances between sign vectors add."""
    signs = np.frombuffer(b"".join(vertices), np.int8).reshape(len(vertices), -1)
    end = signs[np.abs(signs - signs[0]).sum(axis=1).argmax()]
    return [vertices[k] for k in np.argsort(np.abs(signs - end).sum(axis=1))]


def _chambers_of(model: Any) -> ChamberCore:
    if not (core := core_of(model)).has_chambers:
        raise InputError(f"Expected a Neuron or an Arrangement, not {type(model).__name__}.")
    return cast(ChamberCore, core)


def _adjacency(edges: np.ndarray, size: int) -> sparse.csr_array:
    edges = edges.astype(np.int32)  # the graph routines of SciPy 1.13 take no wider indices
    one_way = sparse.coo_array((np.ones(len(edges), np.int32), tuple(edges.T)), shape=(size, size))
    return sparse.csr_array(one_way + one_way.T)
