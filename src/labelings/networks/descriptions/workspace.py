"""One thread's arrays for the kernels on descriptions, and the Python side of each."""

import math
import random

import numpy as np

from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.corners import empty_corners
from labelings.arrangement.proposals import Proposals
from labelings.compiled.bitsets import from_words, words_for
from labelings.compiled.callbacks import operations_in
from labelings.compiled.lanes import padded
from labelings.compiled.random import random_state
from labelings.networks.batches import NetworkBatch, batch_of
from labelings.networks.costs import Costs
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.chain import SPARE_CORNERS, Walker, run_chain
from labelings.networks.descriptions.irredundant import Outputs, keep_irredundant, label_sets
from labelings.networks.descriptions.search import UNLIMITED, Task, empty_search, search_each
from labelings.networks.descriptions.tails import Tails, tails_of
from labelings.networks.shape import Shape
from labelings.results import Guarantee
from labelings.work import Work

_HIGHEST_RANK = 100
_ROWS_PER_WEIGHT = 64  # a path that branches on more is given up as open
_PATH_BYTES = 2**28
_WORD_BITS = 62


def can_describe(shape: Shape) -> bool:
    """Whether the kernels on descriptions apply to this network."""
    return 1 < shape.geometry.rank <= _HIGHEST_RANK and tails_of(shape.widths) is not None


def proposal_count(shape: Shape) -> int:
    """The pairs of a tail, of either sign, and a multiset of sets."""
    width, sets = shape.widths[0], Proposals.of(shape.geometry).total
    return 2 * len(_tails(shape).arrays.truth_tables) * math.comb(sets + width - 1, width)


def _tails(shape: Shape) -> Tails:
    tails = tails_of(shape.widths)
    assert tails is not None
    return tails


class Workspace:
    """For a network that `can_describe`. All its random choices come from `rng`.

    Each kernel builds the corners that it needs afresh, so all use the same ones. Corner 0 is
    `EMPTY`, and corner `1 + j` is neuron j of the description in hand. The search has `width` more
    for each depth, and the chain takes its spare ones from those.
    """

    def __init__(self, shape: Shape, rng: np.random.Generator) -> None:
        geometry, width = shape.geometry, shape.widths[0]
        self.shape, self.rng, self.random = shape, rng, random_state(rng)
        self.n, self.rank, self.width = geometry.n, geometry.rank, width
        self.words, self.tails = words_for(self.n), _tails(shape)
        self.callback = ExactCallback(geometry)
        node_bytes = width * (8 * (self.rank + 7) * padded(self.rank) + 24 * self.words)
        depth = min(self.n, _ROWS_PER_WEIGHT * width * self.rank, _PATH_BYTES // node_bytes) + 2
        self.corners = empty_corners(geometry, 1 + (1 + depth) * width, self.callback)
        self.search = empty_search(self.corners, self.tails.arrays, depth, self.random)

    @property
    def work_spent(self) -> Work:
        return self.callback.work

    def allocate(self, count: int) -> Descriptions:
        sets = np.full((count, self.width, self.rank), -1, np.int32)
        return Descriptions(
            np.zeros(count, np.int64), sets, np.zeros((count, self.words), np.uint64)
        )

    def propose(self, count: int) -> Descriptions:
        """Uniform kept tails, each with a uniform multiset of sets, by Pólya's urn."""
        family, rng, proposed = Proposals.of(self.shape.geometry), self.rng, self.allocate(count)
        proposed.tables[:] = rng.choice(self.tails.arrays.truth_tables, count)
        proposed.sets[:] = family.draw(count * self.width, rng).reshape(proposed.sets.shape)
        for j in range(1, self.width):
            copies = np.flatnonzero(self._coins(j, family.total + j, count))
            proposed.sets[copies, j] = proposed.sets[copies, rng.integers(j, size=len(copies))]
        return proposed

    def filter_and_label(self, proposed: Descriptions) -> np.ndarray:
        """Which proposals pass the quick test. Those are sorted and labelled, in place."""
        passed = np.zeros(len(proposed.tables), bool)
        with self.callback.answering():
            keep_irredundant(self.corners, self.tails.arrays, self._outputs(), proposed, passed)
        return np.flatnonzero(passed)

    def seek_lesser(self, rivals: Descriptions, budget: Work) -> np.ndarray:
        """For each, the verdict of a search for a description with lesser keys."""
        classes = self.tails.arrays.class_of[self.tails.number_of(rivals.tables)]
        return self._verdicts(
            Task(rivals, True, classes, self.corners.everything, operations_in(budget))
        )

    def describe(
        self, labels: np.ndarray, budget: Work, cared: np.ndarray | None = None
    ) -> tuple[Descriptions, np.ndarray]:
        """For labelings, as words, in which row 0 is 1: a description of each, and the verdicts."""
        found = self.allocate(len(labels))
        found.labels[:] = labels
        cared = self.corners.everything if cared is None else cared
        classes = np.zeros(len(labels), np.int64)
        return found, self._verdicts(Task(found, False, classes, cared, operations_in(budget)))

    def run_chain(
        self,
        state: Descriptions,
        inverse_temperature: float,
        costs: Costs | None = None,
        *,
        sweeps: int = UNLIMITED,
        work: Work = math.inf,
        records: int = 0,
        visits_apart: int = 1,
    ) -> tuple[int, Descriptions]:
        """Move one description in place. Return its penalty, and what was recorded."""
        costs = costs or Costs.of(self.shape.geometry)
        spare = 1 + self.width + np.arange(SPARE_CORNERS)
        arrays = self.corners, self.tails.arrays, self._outputs(), costs, spare, self.random
        walker, out = Walker(*arrays, inverse_temperature), self.allocate(records)
        with self.callback.answering():
            most = operations_in(work)
            penalty, count = run_chain(walker, state, sweeps, most, visits_apart, out)
        return penalty, out.take(slice(count))

    def with_random_signs(self, found: Descriptions) -> Descriptions:
        flips = self.tails.everything * self.rng.integers(2, size=len(found.tables))
        return found._replace(tables=found.tables ^ flips)

    def batch(self, found: Descriptions, guarantee: Guarantee) -> NetworkBatch:
        count, sets = len(found.tables), found.sets.reshape(-1, self.rank)
        labels, flags = np.empty((len(sets), self.words), np.uint64), np.empty_like(sets)
        with self.callback.answering():
            label_sets(self.corners, sets, labels, flags)
        first = from_words(labels, self.n).reshape(count, self.width, self.n)
        outputs = self.tails.activations(first, found.tables)
        return batch_of(self.shape, outputs, guarantee, flags=flags.reshape(found.sets.shape))

    def _outputs(self) -> Outputs:
        neurons = np.arange(self.width)
        cells, possible = np.split(np.zeros((2**self.width + 2, self.words), np.uint64), [-2])
        codes = np.zeros((self.width, self.rank), np.int64)
        return Outputs(1 + neurons, cells, possible, neurons, codes)

    def _verdicts(self, task: Task) -> np.ndarray:
        verdicts = np.zeros(len(task.first_classes), np.int64)
        with self.callback.answering():
            search_each(self.search, task, verdicts)
        return verdicts

    def _coins(self, heads: int, sides: int, count: int) -> np.ndarray:
        """Each True with exactly the chance `heads / sides`, for integers of any size."""
        threshold, rest = divmod(heads << _WORD_BITS, sides)
        words = self.rng.integers(2**_WORD_BITS, size=count)
        coins = words < threshold
        for i in np.flatnonzero(words == threshold):
            coins[i] = random.Random(self.rng.bytes(16)).randrange(sides) < rest
        return coins


def joined(parts: list[Descriptions]) -> Descriptions:
    return Descriptions(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
