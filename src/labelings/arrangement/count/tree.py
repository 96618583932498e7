"""The tree of NBC sets without row 0.

A node holds ordered rows, no two parallel. Its child `i`, for each `i >= 1`, holds the rows before
row `i`, projected along it, with only the earliest of each direction kept. The rows picked on the
way to a node are an NBC set, and each such set has one node.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import fits_in_memory
from labelings.combinatorics import binomial_sum
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import aligned_zeros
from labelings.exact.projection import (
    Scratch,
    directions_around,
    group_parallel,
    is_small_in_space,
    keep_first,
    project,
    scratch_for,
)


class Branch(NamedTuple):
    """Children `start` to `stop - 1` of the node at `path`, with all below them.

    The branch that starts at 1 also has the node itself.
    """

    path: tuple[int, ...]
    start: int
    stop: int
    most_nodes: int


class Stack(NamedTuple):
    """The nodes from the root to the present one, by depth."""

    columns: np.ndarray
    moduli: np.ndarray
    divisors: np.ndarray
    names: np.ndarray  # the root's number for each row
    picked: np.ndarray
    cursor: np.ndarray
    stop: np.ndarray


def branches(geometry: Geometry, most_nodes: int) -> Iterator[Branch]:
    """Split the tree, lazily, into branches that have about `most_nodes` nodes or fewer."""
    stack, scratch = stack_for(geometry)

    def split(path: tuple[int, ...], count: int) -> Iterator[Branch]:
        start, nodes = 1, 1
        for i in range(1, count):
            below = binomial_sum(i - 1, geometry.rank - len(path) - 2)
            if nodes + below > most_nodes:
                if nodes:
                    yield Branch(path, start, i, nodes)
                start, nodes = i, 0
            if below > most_nodes:
                yield from split((*path, i), _descend(stack, scratch, len(path), i, True))
                start = i + 1
            else:
                nodes += below
        if nodes:
            yield Branch(path, start, count, nodes)

    whole = binomial_sum(max(geometry.n - 1, 0), geometry.rank - 1)
    if whole <= most_nodes:
        return iter([Branch((), 1, geometry.n, whole)])
    return split((), geometry.n)


def count_by_size(geometry: Geometry, branch: Branch) -> list[int]:
    """How many of the branch's sets have each size."""
    return _visit(geometry, branch, np.empty((0, geometry.rank), np.int32)).tolist()


def subsets_of(geometry: Geometry, branch: Branch) -> np.ndarray:
    """The branch's sets, each a row with -1 after the members."""
    subsets = np.empty((branch.most_nodes, geometry.rank), np.int32)
    return subsets[: _visit(geometry, branch, subsets).sum()]


def _visit(geometry: Geometry, branch: Branch, subsets: np.ndarray) -> np.ndarray:
    counts = np.zeros(max(geometry.rank, 1), np.int64)
    path = np.array(branch.path, np.int64)
    _walk(*stack_for(geometry), path, branch.start, branch.stop, counts, subsets)
    return counts


def stack_for(geometry: Geometry) -> tuple[Stack, Scratch]:
    depths, root = max(geometry.rank - 1, 1), geometry.columns
    fits_in_memory(
        "An exhaustive search of this data", depths * root.nbytes, "Sample or estimate instead."
    )
    columns = aligned_zeros((depths, *root.shape))
    names = np.zeros((depths, root.shape[2]), np.int32)
    columns[0], names[0] = root, np.arange(root.shape[2])
    counters = np.zeros((3, depths + 1), np.int64)
    return Stack(columns, geometry.moduli, np.ones(depths), names, *counters), scratch_for(root)


@kernel
def _descend(stack: Stack, scratch: Scratch, depth: int, i: int, keep: bool) -> int:
    """The number of rows in child `i` of the node at `depth`. With `keep`, push that child.

    Kernels pass a constant `keep` as `np.bool_`, or Numba would compile this once more for it.
    """
    dimension, child = stack.columns.shape[2] - depth, stack.columns[depth + 1]
    stack.divisors[depth + 1] = project(
        stack.columns[depth],
        stack.moduli,
        dimension,
        i,
        i,
        stack.divisors[depth],
        scratch.along,
        child,
    )
    count = group_parallel(child, stack.moduli, dimension - 1, i, scratch)
    if keep:
        keep_first(child, dimension - 1, i, scratch.first)
        for e in range(count):
            stack.names[depth + 1, e] = stack.names[depth, scratch.first[e]]
    return count


@kernel
def _walk(
    stack: Stack,
    scratch: Scratch,
    path: np.ndarray,
    start: int,
    stop: int,
    counts: np.ndarray,
    subsets: np.ndarray,
) -> None:
    """Count a branch's nodes by depth, and write their sets if `subsets` has room."""
    rank, listing, top = stack.columns.shape[2], len(subsets) > 0, len(path)
    for depth in range(top):
        stack.picked[depth] = stack.names[depth, path[depth]]
        _descend(stack, scratch, depth, path[depth], np.bool_(True))
    written = _record(stack, top, counts, subsets, 0) if start == 1 else 0
    depth = top
    stack.cursor[top], stack.stop[top] = start, stop
    while depth >= top:
        i = stack.cursor[depth]
        if i >= stack.stop[depth]:
            depth -= 1
            continue
        stack.cursor[depth] += 1
        stack.picked[depth] = stack.names[depth, i]
        written = _record(stack, depth + 1, counts, subsets, written)
        if i == 1 or rank - depth == 2:
            continue  # the child has one row, and so no children
        count = _descend(stack, scratch, depth, i, listing or rank - depth > 3)
        if listing or rank - depth > 4:
            depth += 1
            stack.cursor[depth], stack.stop[depth] = 1, count
            continue
        # The last two levels need only counts of distinct directions.
        counts[depth + 2] += count - 1
        if rank - depth == 4:
            counts[depth + 3] += _leaves_below(stack, scratch, depth + 1, count)


@inlined
def _leaves_below(stack: Stack, scratch: Scratch, depth: int, count: int) -> int:
    """The grandchildren of a node of dimension 3."""
    columns, divisor, leaves = stack.columns[depth], stack.divisors[depth], 0
    is_small = is_small_in_space(columns, stack.moduli, count)
    for i in range(2, count):
        directions = directions_around(columns, i, divisor, scratch.keys) if is_small else -1
        if directions < 0:
            directions = _descend(stack, scratch, depth, i, np.bool_(False))
        leaves += directions - 1
    return leaves


@inlined
def _record(stack: Stack, size: int, counts: np.ndarray, subsets: np.ndarray, written: int) -> int:
    counts[size] += 1
    for k in range(subsets.shape[1] if len(subsets) else 0):
        subsets[written, k] = stack.picked[k] if k < size else -1
    return written + 1
