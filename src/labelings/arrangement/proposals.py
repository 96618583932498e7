"""Uniform draws from a family of subsets that contains every NBC set without row 0.

A set of rows is NBC (has no broken circuit) if no row lies in the span of the members after it.
Such a set stays independent when row 0 joins it, so it has fewer than rank(i) members up to row i.
That condition alone defines the family. Rows of equal rank(i) form a block.
"""

import math
import random
from functools import cached_property
from itertools import accumulate

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.combinatorics import binomials
from labelings.compiled import kernel
from labelings.compiled.random import random_below, random_state, random_word

_BRANCHLESS_STEPS = 4  # of a search, taken with no branch to mispredict


class Proposals:
    """The family for one arrangement.

    Attributes:
        total: The number of subsets in it.
        fewest: A lower bound on how many are NBC: those with at most one member in each block.
    """

    def __init__(self, geometry: Geometry, word_bits: int = 62) -> None:
        self.n, self.rank, self.word_bits = geometry.n, geometry.rank, word_bits
        bounds = [*geometry.greedy_basis.tolist(), self.n]
        self.fewest = math.prod(1 + bounds[k + 1] - bounds[k] for k in range(1, self.rank))
        # While the rows are independent no cap can bind, so those blocks join the next.
        self.caps = [k for k in range(1, self.rank) if bounds[k + 1] > k + 1 or k == self.rank - 1]
        self.edges = np.array([1, *(bounds[k + 1] for k in self.caps)])
        self.binomials = [
            binomials(int(length), cap)
            for length, cap in zip(np.diff(self.edges), self.caps, strict=True)
        ]
        # ways[b][used]: how many ways there are to go on from block b with `used` members so far.
        self.ways: list[list[int]] = [[]] * len(self.caps) + [[1] * max(self.rank, 1)]
        for b in reversed(range(len(self.caps))):
            most_used = self.caps[b - 1] if b else 0
            self.ways[b] = [sum(self._ways_by_size(b, used)) for used in range(most_used + 1)]
        self.total = self.ways[0][0]

    @classmethod
    def of(cls, geometry: Geometry) -> "Proposals":
        if "proposals" not in geometry.memo:
            geometry.memo["proposals"] = cls(geometry)
        return geometry.memo["proposals"]

    def draw(self, amount: int, rng: np.random.Generator) -> np.ndarray:
        """`amount` subsets, each a row of `rank` entries with -1 after the members."""
        words, state = np.empty((amount, len(self.caps)), np.int64), random_state(rng)
        _fill_words(state, self.word_bits, words.reshape(-1))
        sizes = np.empty_like(words)
        start = 0
        while (tied := _block_sizes(words, *self._thresholds, start, sizes)) >= 0:
            sizes[tied] = self._exact_sizes(words[tied], random.Random(rng.bytes(16)))
            start = tied + 1
        subsets = np.full((amount, self.rank), -1, np.int32)
        _choose_members(sizes, self.edges, state, np.zeros(self.n, bool), subsets)
        return subsets

    def _ways_by_size(self, b: int, used: int) -> list[int]:
        """The ways to go on for each size of the subset of block `b`, the largest size first."""
        choices = self.binomials[b][: self.caps[b] - used + 1]
        return [c * self.ways[b + 1][used + size] for size, c in enumerate(choices)][::-1]

    @cached_property
    def _thresholds(self) -> tuple[np.ndarray, np.ndarray]:
        """The cumulative chances of the sizes, rounded down to words, and where each list lies."""
        flat: list[int] = []
        spans = np.zeros((len(self.caps), max(self.rank, 1), 2), np.int64)
        for b in range(len(self.caps)):
            for used, total in enumerate(self.ways[b]):
                start = len(flat)
                sums = accumulate(self._ways_by_size(b, used))
                flat += [(partial << self.word_bits) // total for partial in sums]
                spans[b, used] = start, len(flat)
                flat += flat[-1:] * _BRANCHLESS_STEPS  # no word is above these
        return np.array(flat, np.int64), spans

    def _exact_sizes(self, words: np.ndarray, more: random.Random) -> list[int]:
        """The sizes when a word equals a rounded threshold, so that further digits must decide."""
        sizes: list[int] = []
        for b, word in enumerate(words.tolist()):
            total = self.ways[b][sum(sizes)]
            uniform = (word * total + more.randrange(total)) >> self.word_bits
            sizes.append(
                sum(uniform < s for s in accumulate(self._ways_by_size(b, sum(sizes)))) - 1
            )
        return sizes


@kernel
def _fill_words(state: np.ndarray, bits: int, words: np.ndarray) -> None:
    for k in range(len(words)):
        words[k] = random_word(state) >> np.uint64(64 - bits)


@kernel
def _block_sizes(
    words: np.ndarray, thresholds: np.ndarray, spans: np.ndarray, start: int, sizes: np.ndarray
) -> int:
    """Fill `sizes` from row `start`, and return the first row that a word leaves open, or -1."""
    for i in range(start, len(words)):
        used = 0
        for b in range(words.shape[1]):
            place = first = spans[b, np.uint64(used), 0]
            for ahead in range(_BRANCHLESS_STEPS):
                place += words[i, b] > thresholds[np.uint64(first + ahead)]
            while words[i, b] > thresholds[np.uint64(place)]:
                place += 1
            if words[i, b] == thresholds[np.uint64(place)]:
                return i
            sizes[i, b] = spans[b, np.uint64(used), 1] - 1 - place
            used += sizes[i, b]
    return -1


@kernel
def _choose_members(
    sizes: np.ndarray, edges: np.ndarray, state: np.ndarray, taken: np.ndarray, subsets: np.ndarray
) -> None:
    """Floyd's algorithm within each block. `sizes` is left holding its running sums.

    One loop takes the members of all blocks, since a loop for each would be mispredicted.
    """
    for i in range(len(sizes) if sizes.shape[1] else 0):
        used = 0
        for b in range(sizes.shape[1]):
            subsets[i, np.uint64(used)] = b  # marks the block's start, unless it has no member
            used += sizes[i, b]
            sizes[i, b] = used
        subsets[i, used], b = -1, 0
        for k in range(used):
            b = max(b, subsets[i, k])
            first = edges[np.uint64(b)]
            last = edges[np.uint64(b + 1)] - sizes[i, np.uint64(b)] + k
            e = first + random_below(state, last - first + 1)
            e = last if taken[np.uint64(e)] else e
            taken[np.uint64(e)] = True
            subsets[i, k] = e
        for k in range(used):
            taken[np.uint32(subsets[i, k])] = False
