"""Tails: the functions of the first layer's outputs that the later layers can give.

A *code* is the first layer's outputs at one row, as the bits of a number; neuron 0 is the highest.
A tail is held as its truth *table*: an integer whose bit `code` is its output there. A set of codes
is a mask of the same kind. Tails are closed under negating or permuting inputs and under negating
the output, so only those that give the top code 1 are kept.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined
from labelings.errors import TooLarge
from labelings.networks.listing import WIDEST, Tail, tail_of, threshold_tail
from labelings.networks.weights import codes_of
from labelings.work import QUICK

_MOST_TABLES = 100_000


class TailArrays(NamedTuple):
    """The tails as kernels read them. A *class* holds those that differ by permuting inputs.

    An *implicant* is a minimal set of signs that forces an output. A neuron that it leaves free
    has the sign 0.
    """

    truth_tables: np.ndarray  # rising
    halves: np.ndarray  # [neuron, sign + 1]: the codes that a sign allows; all of them for 0
    class_of: np.ndarray
    classes: np.ndarray  # one table of each, the simplest first
    implicants: np.ndarray  # [class, output, implicant, neuron]
    counts: np.ndarray  # [class, output]: how many implicants there are
    twins: np.ndarray  # for each class, bit `WIDEST * i + j` if swapping inputs i < j keeps it


@dataclass(frozen=True, eq=False)
class Tails:
    arrays: TailArrays
    listed: Tail
    places: np.ndarray  # of each table among the listed ones

    @property
    def everything(self) -> int:
        return int(self.arrays.halves[0, 1])

    def number_of(self, tables: np.ndarray) -> np.ndarray:
        """The place of each table, or of its negative, among those that are kept."""
        return np.searchsorted(
            self.arrays.truth_tables, np.maximum(tables, tables ^ self.everything)
        )

    def activations(self, first: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """All neurons' outputs, from those of the first layer and any tail or its negative."""
        activations = self.listed.after(first, self.places[self.number_of(tables)], first.shape[1])
        activations[:, -1] = tables[:, None] >> codes_of(first) & 1
        return activations


@cache
def tails_of(widths: tuple[int, ...]) -> Tails | None:
    """None if the first layer is too wide, or the later ones cannot be listed."""
    width = widths[0]
    if width > WIDEST:
        return None
    try:
        is_tiny = len(widths) == 2 and width < WIDEST
        listed = threshold_tail(width) if is_tiny else tail_of(width, widths[1:], QUICK)
    except TooLarge:
        return None
    if len(listed.tables) > _MOST_TABLES:
        return None
    codes, everything = np.arange(2**width), 2 ** (2**width) - 1
    ones = np.array([((codes >> (width - 1 - j) & 1) << codes).sum() for j in range(width)])
    halves = np.column_stack([everything ^ ones, np.full(width, everything), ones])
    tables = np.maximum(listed.tables, listed.tables ^ everything)
    places = np.argsort(tables)
    return Tails(_with_classes(tables[places], halves), listed, places)


def _with_classes(tables: np.ndarray, halves: np.ndarray) -> TailArrays:
    pairs, least = list(combinations(range(len(halves)), 2)), np.arange(len(tables))
    swaps = [np.searchsorted(tables, _swapped(tables, halves, i, j)) for i, j in pairs]
    for swap in swaps * len(halves):  # any permutation is a product of so few swaps
        least = np.minimum(least, least[swap])
    firsts, class_of = np.unique(least, return_inverse=True)
    implicants, counts = _implicants(tables[firsts], halves)
    order = np.argsort(counts.sum(axis=1), kind="stable")
    classes, twins = tables[firsts[order]], np.zeros(len(order), np.int64)
    for i, j in pairs:
        twins |= (_swapped(classes, halves, i, j) == classes) << (WIDEST * i + j)
    class_of = np.argsort(order)[class_of]
    return TailArrays(tables, halves, class_of, classes, implicants[order], counts[order], twins)


def _swapped(tables: np.ndarray, halves: np.ndarray, i: int, j: int) -> np.ndarray:
    low, high = halves[i, 0] & halves[j, 2], halves[i, 2] & halves[j, 0]
    shift = (1 << (len(halves) - 1 - i)) - (1 << (len(halves) - 1 - j))
    return tables & ~(low | high) | (tables & low) << shift | (tables & high) >> shift


def _implicants(tables: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width, neurons = len(halves), np.arange(len(halves))
    signs = np.array(sorted(product((-1, 0, 1), repeat=width), key=np.count_nonzero))
    outputs = np.column_stack([halves[0, 1] ^ tables, tables])[:, :, None]

    def forces(signs: np.ndarray) -> np.ndarray:
        allowed = np.bitwise_and.reduce(halves[neurons, signs + 1], axis=1)
        return (allowed & ~outputs) == 0

    minimal = forces(signs)
    for j in neurons:
        minimal &= (signs[:, j] == 0) | ~forces(signs * (neurons != j))
    counts = minimal.sum(axis=2)
    minimal_first = np.argsort(~minimal, axis=2, kind="stable")[:, :, : counts.max()]
    return signs.astype(np.int8)[minimal_first], counts


@inlined
def with_input_negated(tails: TailArrays, table: int, j: int) -> int:
    shift = 1 << (len(tails.halves) - 1 - j)
    return (table & tails.halves[j, 0]) << shift | (table & tails.halves[j, 2]) >> shift


@inlined
def with_inputs_in_order(tails: TailArrays, table: int, order: np.ndarray) -> int:
    """The tail whose input `i` does what this one's input `order[i]` does."""
    width, result = len(tails.halves), 0
    for code in range(1 << width):
        source = 0
        for i in range(width):
            source |= (code >> (width - 1 - i) & 1) << (width - 1 - order[i])
        result |= (table >> source & 1) << code
    return result


@inlined
def as_kept(tails: TailArrays, table: int) -> int:
    """The table or its negative, whichever gives the top code 1."""
    return max(table, table ^ tails.halves[0, 1])


@inlined
def is_tail(tails: TailArrays, table: int) -> bool:
    kept, low, high = as_kept(tails, table), 0, len(tails.truth_tables) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if tails.truth_tables[middle] < kept else (low, middle)
    return tails.truth_tables[low] == kept
