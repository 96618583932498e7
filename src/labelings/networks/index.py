"""A tree over a neuron's labelings that counts those with given labels on given rows.

Each node splits its labelings by one row's label, and knows the AND and the OR of them all. So a
count skips a node that cannot match, and takes whole one that must.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.compiled import kernel, step
from labelings.compiled.random import random_below, random_state
from labelings.parallel import Runner

_LEAF = 24
_ROWS_PER_CALL = 2**25
START, STOP, LEFT = range(3)  # the right child follows the left; a leaf has LEFT = 0


class Index(NamedTuple):
    words: np.ndarray
    nodes: np.ndarray
    summaries: np.ndarray  # [node, AND or OR, word]


def build_index(words: np.ndarray, runner: Runner) -> Index:
    """Reorders `words`, which must be distinct."""
    nodes = np.zeros((len(words) // 4 + 16, 3), np.int32)
    nodes[0, STOP] = len(words)
    pending = np.zeros(stack_depth(words), np.int32)
    sizes, state = np.array([1, 1]), random_state(np.random.default_rng(0))
    with runner.track("Indexing", len(words)) as advance:
        while sizes[1]:
            advance(_split(words, nodes, pending, sizes, state))
    index = Index(
        words, nodes[: sizes[0]].copy(), np.empty((sizes[0], 2, words.shape[1]), np.uint64)
    )
    _summarise(index)
    return index


def stack_depth(words: np.ndarray) -> int:
    """No path splits twice on one row."""
    return 64 * words.shape[1] + 2


@kernel
def _split(
    words: np.ndarray, nodes: np.ndarray, pending: np.ndarray, sizes: np.ndarray, state: np.ndarray
) -> int:
    """Split pending nodes for a while. `sizes` counts the nodes and the pending ones."""
    moved, finished = 0, 0
    while sizes[1] and moved < _ROWS_PER_CALL:
        sizes[1] -= 1
        node = pending[sizes[1]]
        start, stop = nodes[node, START], nodes[node, STOP]
        if stop - start <= _LEAF or sizes[0] + 2 > len(nodes):
            finished += stop - start
            continue
        middle, left = _partition(words, start, stop, state), sizes[0]
        nodes[node, LEFT] = left
        nodes[left, START], nodes[left, STOP] = start, middle
        nodes[left + 1, START], nodes[left + 1, STOP] = middle, stop
        pending[sizes[1]], pending[sizes[1] + 1] = left + 1, left
        sizes[0], sizes[1], moved = left + 2, sizes[1] + 2, moved + stop - start
    return finished


@step
def _partition(words: np.ndarray, start: int, stop: int, state: np.ndarray) -> int:
    """Split on a row where two random labelings differ, which favours even splits."""
    a = start + random_below(state, stop - start)
    b = start + (a - start + 1 + random_below(state, stop - start - 1)) % (stop - start)
    place = random_below(state, 64 * words.shape[1])
    while not ((words[a, place >> 6] ^ words[b, place >> 6]) >> uint64(place & 63)) & uint64(1):
        place = (place + 1) % (64 * words.shape[1])
    word, shift, middle = uint64(place >> 6), uint64(place & 63), uint64(start)
    for i in range(uint64(start), uint64(stop)):
        goes_left = (words[i, word] >> shift) & uint64(1)
        for w in range(words.shape[1]):
            words[i, w], words[middle, w] = words[middle, w], words[i, w]
        middle += goes_left
    return np.int64(middle)  # type: ignore[return-value]


@kernel
def _summarise(index: Index) -> None:
    summaries = index.summaries
    for node in range(len(index.nodes) - 1, -1, -1):
        left = index.nodes[node, LEFT]
        for w in range(index.words.shape[1]):
            if left:
                always = summaries[left, 0, w] & summaries[left + 1, 0, w]
                ever = summaries[left, 1, w] | summaries[left + 1, 1, w]
            else:
                always, ever = ~uint64(0), uint64(0)
                for i in range(index.nodes[node, START], index.nodes[node, STOP]):
                    always, ever = always & index.words[i, w], ever | index.words[i, w]
            summaries[node, 0, w], summaries[node, 1, w] = always, ever


@kernel
def count_matches(
    index: Index, ones: np.ndarray, zeros: np.ndarray, limit: float, pending: np.ndarray
) -> int:
    """How many labelings are 1 on the rows `ones` and 0 on `zeros`. It may stop past `limit`."""
    count, waiting = 0, 1
    pending[0] = 0
    while waiting and count <= limit:
        waiting -= 1
        node = np.uint32(pending[waiting])
        impossible = open_rows = uint64(0)
        for w in range(len(ones)):
            always, ever = index.summaries[node, 0, w], index.summaries[node, 1, w]
            impossible |= (ones[w] & ~ever) | (zeros[w] & always)
            open_rows |= (ones[w] | zeros[w]) & (always ^ ever)
        if impossible:
            continue
        start, stop, left = (
            index.nodes[node, START],
            index.nodes[node, STOP],
            index.nodes[node, LEFT],
        )
        if not open_rows:
            count += stop - start
        elif left:
            pending[waiting], pending[waiting + 1] = left + 1, left
            waiting += 2
        else:
            for i in range(np.uint32(start), np.uint32(stop)):
                wrong = uint64(0)
                for w in range(len(ones)):
                    wrong |= (ones[w] & ~index.words[i, w]) | (zeros[w] & index.words[i, w])
                count += wrong == 0
    return count
