"""All the labelings of a small network, each with one choice of neurons that gives it.

The layers after the first compute some function of the first layer's outputs: a labeling, by the
*tail* network, of the Boolean cube. So a labeling is a set of first-layer labelings with a tail
labeling. Order, repeats and negation among the first are all absorbed by the tail.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import uint64

from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.arrangement.proposals import Proposals
from labelings.checks import MAX_RESULT_BYTES
from labelings.compiled import inlined, kernel
from labelings.compiled.bitsets import WORD, from_words, to_words, words_for
from labelings.errors import TooLarge
from labelings.exact.tableau import product_error
from labelings.networks.shape import Shape
from labelings.networks.weights import binary_geometry, codes_of
from labelings.parallel import Runner
from labelings.results import show_number
from labelings.work import QUICK, STEP, Work, in_steps

MAX_WORK = 2e9  # the public default, in steps
LISTING_WORK: Work = MAX_WORK * STEP
WIDEST = 5
_LISTING_COST = 50  # of a first-layer labeling, over that of counting it
_TASK_WORDS = 2**19
_MOST_MET = 2**15  # labelings that are worth seeking by random weights
_DEEPEST = 300  # each layer takes frames of Python's stack


class Catalogue(Protocol):
    """A network's labelings of its distinct rows that give row 0 the label 1."""

    @property
    def words(self) -> np.ndarray: ...

    def activations(self, which: np.ndarray) -> np.ndarray:
        """Bools `[labeling, neuron, distinct row]` for the labelings at these places."""


@dataclass(frozen=True, eq=False)
class _OneNeuron:
    words: np.ndarray
    n: int

    def activations(self, which: np.ndarray) -> np.ndarray:
        return from_words(self.words[which], self.n)[:, None]


@dataclass(frozen=True, eq=False)
class _Layered:
    words: np.ndarray
    origins: np.ndarray  # the first-layer labelings, then the tail's
    first: np.ndarray
    tail: "Tail"
    shape: Shape

    def activations(self, which: np.ndarray) -> np.ndarray:
        origins = self.origins[which]
        first = from_words(self.first[origins[:, :-1]], self.shape.geometry.n)
        activations = self.tail.after(first, origins[:, -1], self.shape.widths[0])
        activations[:, -1] ^= ~activations[:, -1, :1]
        return activations


@dataclass(frozen=True, eq=False)
class Tail:
    """The labelings of the cube by the layers after the first, up to negation."""

    catalogue: Catalogue
    tables: np.ndarray  # bit `code` of each is its label on that vertex of the cube

    def after(self, first: np.ndarray, which: np.ndarray, width: int) -> np.ndarray:
        """All activations, from the first layer's. That is filled out to `width` with repeats."""
        later = np.take_along_axis(self.catalogue.activations(which), codes_of(first)[:, None], 2)
        return np.concatenate([first[:, np.arange(width) % first.shape[1]], later], axis=1)


@cache
def tail_of(inputs: int, widths: tuple[int, ...], limit: Work) -> Tail:
    shape = Shape(binary_geometry(_cube(inputs)), widths)
    catalogue = build_catalogue(shape, limit, Runner(1, progress=False))
    return Tail(catalogue, from_words(catalogue.words, 2**inputs) @ (1 << np.arange(2**inputs)))


def threshold_tail(inputs: int) -> Tail:
    """The tail that is one neuron with a few inputs, without waiting for any kernel to compile.

    By Muroga, Toda and Takasu (1961), a threshold function of k bits has whole weights no larger
    than (k + 1)^((k + 1) / 2) / 2^k. This tries them all, with every threshold.
    """
    largest = math.isqrt((inputs + 1) ** (inputs + 1)) >> inputs
    sums = np.array(list(product(range(-largest, largest + 1), repeat=inputs))) @ _cube(inputs).T
    labels = sums[:, None, :] >= sums[:, :, None]
    words = np.unique(to_words(labels == labels[:, :, :1]))
    return Tail(_OneNeuron(words[:, None], 2**inputs), words.astype(np.int64))


def _cube(inputs: int) -> np.ndarray:
    return (np.arange(2**inputs)[:, None] >> np.arange(inputs)[::-1]) & 1


def catalogue_of(shape: Shape, limit: Work, runner: Runner) -> Catalogue:
    """The catalogue, which is kept: once it is made, no `limit` refuses it."""
    if "catalogue" not in shape.memo:
        shape.memo["catalogue"] = build_catalogue(shape, limit, runner)
    return shape.memo["catalogue"]


def quick_catalogue(shape: Shape, runner: Runner, work: Work = QUICK) -> Catalogue | None:
    """The catalogue if so much work makes it, whatever earlier calls have made."""
    if (key := f"lists within {work}") not in shape.memo:
        try:
            shape.memo.setdefault("catalogue", build_catalogue(shape, work, runner))
            shape.memo[key] = True
        except TooLarge:
            shape.memo[key] = False
    return shape.memo["catalogue"] if shape.memo[key] else None


def build_catalogue(shape: Shape, limit: Work, runner: Runner) -> Catalogue:
    """Raises `TooLarge` before the work if it is predicted to pass the `limit` or the memory.

    Any `limit` that is enough gives the same catalogue, in the same order.
    """
    geometry = shape.geometry
    words = words_for(geometry.n)
    if len(shape.widths) > _DEEPEST:
        raise _refusal(f"It has more than {_DEEPEST} layers")
    if geometry.rank <= WORD and _has_too_many_pairs(shape, limit):
        raise _refusal(f"That takes more than {show_number(in_steps(limit), digits=6)} steps")
    try:
        walk = min(limit / _LISTING_COST, QUICK)
        if geometry.rank > 64:  # It has 2^rank labelings or more, which spares the set-up.
            raise TooLarge
        half = count_chambers(geometry, walk, runner, method="tree") // 2
    except TooLarge:
        raise _refusal("One of its first-layer neurons alone has too many labelings") from None
    if len(shape.widths) == 1:
        return _OneNeuron(_half_of_the_chambers(geometry, 2 * half, runner), geometry.n)
    widest, everything, first = min(shape.widths[0], half), 2 ** (geometry.n - 1), None
    narrowest = widest if _may_need_every_neuron(geometry) else 1
    for width in range(narrowest, widest + 1):
        if width > WIDEST:
            raise _refusal(f"Its first layer has more than {WIDEST} neurons")
        tail = tail_of(width, shape.widths[1:], limit)
        candidates = math.comb(half, width) * len(tail.tables)
        if candidates * words > in_steps(limit):
            raise _refusal(f"That takes {show_number(candidates * words, digits=6)} steps or more")
        if min(candidates, everything) * (16 * words + 8 * width + 24) > MAX_RESULT_BYTES:
            raise _refusal(f"There may be {show_number(2 * min(candidates, everything), digits=6)}")
        if first is None:
            first = _half_of_the_chambers(geometry, 2 * half, runner)
        found = _combine(first, width, tail.tables, geometry.n, runner)
        if len(found[0]) == everything:
            break
    return _Layered(*found, first, tail, shape)  # type: ignore[arg-type]


def _has_too_many_pairs(shape: Shape, limit: Work) -> bool:
    """Whether random weights meet so many labelings that trying their pairs would pass the limit.

    That refuses most data at once, with no count of a neuron's labelings and no kernel for one.
    """
    geometry = shape.geometry
    if shape.widths[0] == 1 or not _may_need_every_neuron(geometry):
        return False
    each = words_for(geometry.n) * len(threshold_tail(2).tables)
    most = WIDEST + math.sqrt(2 * in_steps(limit) / each)
    if most > min(_MOST_MET, Proposals.of(geometry).total):
        return False
    rows, rng = geometry.lazy_rows(), np.random.default_rng(0)
    some = rows.unit[rng.permutation(geometry.n)[:WORD], : geometry.rank]
    weights = rng.uniform(-1, 1, (4 * int(most), geometry.rank)) / math.sqrt(geometry.rank)
    values = weights @ some.T
    labels = values[np.abs(values).min(axis=1) > product_error(rows)] > 0
    return len(np.unique(to_words(labels == labels[:, :1]))) > most


def _may_need_every_neuron(geometry: Geometry) -> bool:
    """If not, a narrower network may give every labeling, which settles the matter at less cost."""
    return geometry.n > math.log2(in_steps(QUICK)) + 1


def _half_of_the_chambers(geometry: Geometry, count: int, runner: Runner) -> np.ndarray:
    """Of a neuron's `count` labelings of its distinct rows, those that give row 0 the label 1."""
    distinct = Geometry(geometry.matrix.take(geometry.source), reorder=False)
    words, filled = np.zeros((count // 2, words_for(geometry.n)), np.uint64), 0
    for chambers in list_chambers(distinct, runner, negatives=False):
        stop = filled + len(chambers)
        words[filled:stop] = to_words(np.unpackbits(chambers.packed, axis=1, count=geometry.n))
        filled = stop
    return words


def _refusal(cause: str) -> TooLarge:
    return TooLarge(
        f"This network's labelings cannot be listed or counted. {cause}. Use estimate_count() or "
        "sample(), which need no list."
    )


class _Set(NamedTuple):
    """A hash set of labelings that keeps their order and origins."""

    words: np.ndarray
    origins: np.ndarray
    slots: np.ndarray

    @classmethod
    def empty(cls, size: int, words: int, width: int) -> "_Set":
        # One spare row holds the labeling that is being looked up.
        slots = np.zeros(1 << (2 * size).bit_length(), np.int32)
        return cls(
            np.empty((size + 1, words), np.uint64), np.empty((size + 1, width + 1), np.int32), slots
        )


def _combine(
    first: np.ndarray, width: int, tables: np.ndarray, n: int, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    choices, everything = math.comb(len(first), width), 2 ** (n - 1)
    step = max(_TASK_WORDS // len(tables) // first.shape[1], 1)
    whole = _Set.empty(min(choices * len(tables), everything), first.shape[1], width)
    tasks = (range(start, min(start + step, choices)) for start in range(0, choices, step))
    count = 0
    with runner.track("Listing the network", math.ceil(choices / step)) as advance:
        for part in runner.map(_combine_some, (first, width, tables, n), tasks):
            count = _merge(whole, count, *part)
            advance(1)
            if count == everything:
                break
    return whole.words[:count].copy(), whole.origins[:count].copy()


def _combine_some(shared: Any, ranks: range) -> tuple[np.ndarray, np.ndarray]:
    first, width, tables, n = shared
    words = first.shape[1]
    found = _Set.empty(min(len(ranks) * len(tables), 2 ** (n - 1)), words, width)
    cells = np.empty((2**width, words), np.uint64)
    chosen = np.array(list(_combination(ranks.start, width)))
    count = _try_all(first, chosen, len(ranks), tables, to_words(np.ones(n, bool)), cells, found)
    return found.words[:count], found.origins[:count]


def _combination(rank: int, width: int) -> Iterator[int]:
    """The falling combination at this place in colexicographic order."""
    for k in range(width, 0, -1):
        top = max(int((rank * math.factorial(k)) ** (1 / k)) - 1, k - 1)
        while math.comb(top + 1, k) <= rank:
            top += 1
        rank -= math.comb(top, k)
        yield top


@kernel
def _try_all(
    first: np.ndarray,
    chosen: np.ndarray,
    combinations: int,
    tables: np.ndarray,
    everything: np.ndarray,
    cells: np.ndarray,
    found: _Set,
) -> int:
    """Try every tail on so many combinations, from `chosen` on. Return how many were found."""
    width, count = len(chosen), 0
    for _ in range(combinations):
        _fill_cells(first, chosen, everything, cells)
        for t in range(len(tables)):
            # Row 0 is on the last vertex, since every first-layer neuron gives it 1.
            table = tables[t] if tables[t] >> (len(cells) - 1) else ~tables[t]
            for w in range(len(everything)):
                rows = uint64(0)
                for code in range(len(cells)):
                    rows |= cells[code, w] & uint64(-((table >> code) & 1))
                found.words[count, w] = rows
            if _is_new(found, count):
                for j in range(width):
                    found.origins[count, j] = chosen[j]
                found.origins[count, width] = t
                count += 1
        _next_combination(chosen)
    return count


@inlined
def _fill_cells(
    first: np.ndarray, chosen: np.ndarray, everything: np.ndarray, cells: np.ndarray
) -> None:
    """`cells[code]` becomes the rows on which the chosen neurons' outputs spell `code`."""
    for w in range(len(everything)):
        cells[0, w] = everything[w]
        for j in range(len(chosen)):
            ones = first[chosen[j], w]
            for code in range((1 << j) - 1, -1, -1):
                cells[2 * code + 1, w] = cells[code, w] & ones
                cells[2 * code, w] = cells[code, w] & ~ones


@inlined
def _next_combination(chosen: np.ndarray) -> None:
    j = len(chosen) - 1
    while j > 0 and chosen[j] + 1 == chosen[j - 1]:
        chosen[j] = len(chosen) - 1 - j
        j -= 1
    chosen[j] += 1


@kernel
def _merge(whole: _Set, count: int, words: np.ndarray, origins: np.ndarray) -> int:
    for i in range(len(words)):
        for w in range(words.shape[1]):
            whole.words[count, w] = words[i, w]
        for j in range(origins.shape[1]):
            whole.origins[count, j] = origins[i, j]
        count += _is_new(whole, count)
    return count


@inlined
def _is_new(found: _Set, place: int) -> bool:
    """Look up the labeling at `place`, and enter it if it is not there yet."""
    words, code = found.words, uint64(0)
    for w in range(words.shape[1]):
        code = (code ^ words[place, w]) * uint64(0x9E3779B97F4A7C15)
        code = (code ^ (code >> uint64(32))) * uint64(0xD6E8FEB86659FD93)
    last = uint64(len(found.slots) - 1)
    slot = (code >> uint64(32)) & last
    while found.slots[slot]:
        difference = uint64(0)
        for w in range(words.shape[1]):
            difference |= words[found.slots[slot] - 1, w] ^ words[place, w]
        if not difference:
            return False
        slot = (slot + uint64(1)) & last
    found.slots[slot] = place + 1
    return True
