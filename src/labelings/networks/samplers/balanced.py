"""Draws that are reweighted toward uniform, without listing the network's labelings.

Each first-layer neuron is drawn uniformly from its labelings, and the tail uniformly from its
labelings of the cube. A simple labeling has very many such descriptions. Let m_j count the
labelings of neuron j that leave the output as it is. Keeping a draw with chance 1 / ∏ m_j removes
most of that excess, and the kept draws are independent. Every m_j is exact.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numba import uint64

from labelings.arrangement.count.whitney import count_chambers
from labelings.compiled import kernel, step
from labelings.compiled.bitsets import from_words, to_words
from labelings.compiled.random import random_below, random_state, random_unit
from labelings.errors import TooLarge
from labelings.networks.bitsets import fill_cells, half_of_the_chambers
from labelings.networks.index import Index, build_index, count_matches, stack_depth
from labelings.networks.listing import MAX_WORK, WIDEST, Tail, tail_of
from labelings.networks.samplers.listed import batch_of
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch, Sampler

BALANCED = Guarantee(
    kind="approximate",
    method="balanced",
    statement="The draws are independent and reweighted toward uniform, but not exactly uniform.",
)

_MOST_WORDS = 8e7  # in the list of one neuron's labelings
_TRIALS_PER_CALL = 2000
_PILOT_HITS, _PILOT_TRIALS = 16, 400_000


@dataclass(frozen=True, eq=False)
class BalancedSampler:
    """The sampler for one network, with the share of trials that a pilot on a fixed seed kept."""

    shape: Shape
    index: Index
    tail: Tail
    rate: float = 0.0

    @classmethod
    def build(cls, shape: Shape, runner: Runner) -> "BalancedSampler":
        geometry = shape.geometry
        advice = "Use method 'layerwise'."
        if shape.widths[0] > WIDEST:
            raise TooLarge(f"'balanced' needs a first layer of {WIDEST} neurons or fewer. {advice}")
        try:
            tail = tail_of(shape.widths[0], shape.widths[1:], MAX_WORK)
            count = count_chambers(geometry, 8 * _MOST_WORDS, runner)
        except TooLarge:
            count = None
        if count is None or count / 2 * math.ceil(geometry.n / 64) > _MOST_WORDS:
            raise TooLarge(
                "'balanced' lists the labelings of one first-layer neuron and of the later layers, "
                f"and here those are too many. {advice}"
            )
        sampler = cls(
            shape, build_index(half_of_the_chambers(geometry, count, runner), runner), tail
        )
        hits, trials, state = 0, 0, random_state(np.random.default_rng(0))
        while hits < _PILOT_HITS and trials < _PILOT_TRIALS:
            hits, trials = hits + len(sampler._attempt(state)), trials + _TRIALS_PER_CALL
        return replace(sampler, rate=hits / trials)

    def trials_for(self, size: int) -> float:
        return size / self.rate if self.rate else math.inf

    def draws(self, size: int, seed: Seed, runner: Runner) -> Iterator[np.ndarray]:
        """Batches of bools `[draw, neuron, distinct row]`."""
        chunk = math.ceil(min(10 * _TRIALS_PER_CALL * self.rate, 2**20 / self.shape.n))
        return runner.map(BalancedSampler._draw, self, seeded_chunks(size, chunk, seed))

    def _draw(self, task: tuple[int, Seed]) -> np.ndarray:
        size, rng = task[0], task[1].generator()
        state, kept, missing = random_state(rng), [], size
        while missing > 0:
            stop_if_asked()
            kept.append(self._attempt(state))
            missing -= len(kept[-1])
        origins = np.concatenate(kept)[:size]
        first = from_words(self.index.words[origins[:, :-1]], self.shape.geometry.n)
        activations = self.tail.after(first, origins[:, -1], self.shape.widths[0])
        # The tail absorbs negations of the first layer, and the m_j ignore that of the output.
        activations[:, -1] ^= rng.random((size, 1)) < 0.5
        return activations

    def _attempt(self, state: np.ndarray) -> np.ndarray:
        width, words = self.shape.widths[0], self.index.words
        everything = to_words(np.ones(self.shape.geometry.n, bool))
        room = [np.empty((k, words.shape[1]), np.uint64) for k in (width, 2**width, 2)]
        pending = np.empty(stack_depth(words), np.int32)
        origins = np.empty((_TRIALS_PER_CALL, width + 1), np.int64)
        kept = _trials(self.index, self.tail.tables, everything, *room, pending, state, origins)
        return origins[:kept]


class Balanced(Sampler[Shape]):
    name, kind, summary = "balanced", "approximate", "independent and nearly uniform"

    def seconds(self, size: int, runner: Runner) -> float:
        try:
            return self._built(runner).trials_for(size) / 1e6
        except TooLarge:
            return math.inf

    def suits(self, size: int, runner: Runner) -> bool:
        seconds = self.seconds(size, runner)
        return seconds <= max(100, size / 1e3)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        shape, sampler = self.subject, self._built(runner)
        if self.seconds(size, runner) > max(1e4, size / 1e3):
            raise TooLarge(
                f"'balanced' kept a share {sampler.rate:.1g} of its trials on this network, too "
                f"few to finish {size:,} draws. Use method 'layerwise'."
            )
        guarantee = replace(BALANCED, log10_growth_bound=shape.log10_growth_bound)
        return (batch_of(shape, part, guarantee) for part in sampler.draws(size, seed, runner))

    def _built(self, runner: Runner) -> BalancedSampler:
        if "balanced" not in self.subject.memo:
            self.subject.memo["balanced"] = BalancedSampler.build(self.subject, runner)
        return self.subject.memo["balanced"]


@kernel
def _trials(
    index: Index,
    tables: np.ndarray,
    everything: np.ndarray,
    neurons: np.ndarray,
    cells: np.ndarray,
    pinned: np.ndarray,
    pending: np.ndarray,
    state: np.ndarray,
    origins: np.ndarray,
) -> int:
    width, kept = len(neurons), 0
    for _ in range(len(origins)):
        for j in range(width):
            origins[kept, j] = random_below(state, len(index.words))
            for w in range(len(everything)):
                neurons[j, w] = index.words[origins[kept, j], w]
        origins[kept, width] = random_below(state, len(tables))
        fill_cells(neurons, everything, cells)
        # Keep the draw if ∏ m_j <= 1 / u. Counting can stop as soon as that fails.
        allowance = 1.0 / (1.0 - random_unit(state))
        for j in range(width):
            _pin_rows(tables[origins[kept, width]], width - 1 - j, cells, pinned)
            ways = count_matches(index, pinned[1], pinned[0], allowance, pending)
            ways += count_matches(index, pinned[0], pinned[1], allowance - ways, pending)
            allowance /= ways
            if allowance < 1.0:
                break
        kept += allowance >= 1.0
    return kept


@step
def _pin_rows(table: int, bit: int, cells: np.ndarray, pinned: np.ndarray) -> None:
    """The rows where flipping one neuron changes the output, by that neuron's present label."""
    for w in range(cells.shape[1]):
        pinned[0, w] = pinned[1, w] = uint64(0)
        for code in range(len(cells)):
            if ((table >> code) ^ (table >> (code ^ (1 << bit)))) & 1:
                pinned[(code >> bit) & 1, w] |= cells[code, w]
