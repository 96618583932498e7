"""Whether a network gives some labels, by the search for a description; and bounds from that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labelings.compiled.bitsets import from_words, to_words
from labelings.networks.batches import NetworkBatch, network_batch
from labelings.networks.descriptions.search import FOUND, OPEN
from labelings.networks.descriptions.workspace import Workspace, can_describe
from labelings.networks.shape import Shape
from labelings.parallel import Runner
from labelings.sampling.sampler import LISTED
from labelings.work import Work

_NARROWER = (4, 3, 2)
_SHRINKING_FACTOR = 4
_LEAST_SHRINKING_WORK: Work = 1e-3


@dataclass(frozen=True, eq=False)
class Decision:
    """A draw that gives the labels, or distinct rows whose labels conflict, or neither."""

    draw: NetworkBatch | None = None
    conflict: np.ndarray | None = None

    @property
    def is_open(self) -> bool:
        return self.draw is None and self.conflict is None


class Decider:
    """The search on a network or, if that has none, on a narrower one, which can only say yes.

    All its searches together count against the runner's budget, and end when that does.
    """

    def __init__(
        self, shape: Shape, searched: Shape, rng: np.random.Generator, runner: Runner
    ) -> None:
        self.shape, self.is_whole = shape, searched is shape
        self.workspace, self.runner = Workspace(searched, rng), runner

    @classmethod
    def of(cls, shape: Shape, rng: np.random.Generator, runner: Runner) -> "Decider | None":
        narrower = (Shape(shape.geometry, (k, 1)) for k in _NARROWER if k <= shape.widths[0])
        searched = shape if can_describe(shape) else next(filter(can_describe, narrower), None)
        return None if searched is None else cls(shape, searched, rng, runner)

    def decide(self, labels: np.ndarray, cared: np.ndarray, budget: Work) -> Decision:
        """About the `cared` ones among the distinct rows."""
        workspace, branched, is_open = self.workspace, np.zeros(len(labels), bool), False
        # The search gives row 0 the label 1, so it is the labels or their negative that it meets.
        for negated in [not labels[0]] if cared[0] else [False, True]:
            before, left = workspace.work_spent, self.runner.budget.limit - self.runner.budget.spent
            if not self.runner.allows():
                return Decision()
            words = to_words(labels ^ negated)[None]
            found, (verdict,) = workspace.describe(words, min(budget, left), to_words(cared))
            self.runner.allows(workspace.work_spent - before)
            if verdict == FOUND:
                found.tables[:] ^= workspace.tails.everything * negated
                return Decision(draw=self._widened(workspace.batch(found, LISTED)))
            branched |= from_words(workspace.search.branched, workspace.n)
            is_open |= verdict == OPEN
        branched[0] = cared[0]
        return Decision(conflict=None if is_open or not self.is_whole else np.flatnonzero(branched))

    def smaller_conflicts(
        self, labels: np.ndarray, conflict: np.ndarray, work: Work
    ) -> Iterator[np.ndarray]:
        """Ever fewer rows that conflict, by searches like one that took so much `work`."""
        cared = np.isin(np.arange(len(labels)), conflict)
        for row in conflict[::-1]:
            if cared[row]:
                cared[row] = False
                budget = max(_SHRINKING_FACTOR * work, _LEAST_SHRINKING_WORK)
                if (smaller := self.decide(labels, cared, budget).conflict) is None:
                    cared[row] = True
                else:
                    cared = np.isin(np.arange(len(labels)), smaller)
                    yield smaller

    def packed_conflicts(
        self, signed_costs: np.ndarray, budget: Work
    ) -> Iterator[tuple[int, NetworkBatch | None]]:
        """Charge conflicts to their rows while there are any, which raises a bound on the cost.

        Yields each charge, and at last perhaps a draw that gets the other rows right.
        """
        labels, unspent = signed_costs > 0, np.abs(signed_costs)
        while True:
            before = self.workspace.work_spent
            decision = self.decide(labels, unspent > 0, budget)
            if decision.conflict is None:
                yield 0, decision.draw
                return
            work = self.workspace.work_spent - before
            smaller = self.smaller_conflicts(labels, decision.conflict, work)
            *_, conflict = decision.conflict, *smaller
            charge = unspent[conflict].min()
            unspent[conflict] -= charge
            yield int(charge), None

    def _widened(self, draw: NetworkBatch) -> NetworkBatch:
        """Further neurons repeat those of the narrower network."""
        if self.is_whole:
            return draw
        first, width = np.arange(self.shape.widths[0]) % self.workspace.width, self.workspace.width
        neurons = np.append(first, np.full(sum(self.shape.widths[1:]), width))
        flags = None if draw.flags is None else draw.flags[:, first]
        return network_batch(draw.activations[:, neurons], flags=flags)


def gives_every_labeling(shape: Shape, rng: np.random.Generator, budget: Work) -> tuple[bool, Work]:
    """Whether that is proved, by a search for each with this budget, and the work done."""
    workspace, n = Workspace(shape, rng), shape.geometry.n
    numbers, start = 2 * rng.permutation(2 ** (n - 1)).astype(np.uint64) + np.uint64(1), 0
    while start < len(numbers):
        some = numbers[start : 2 * start + 8, None].copy()
        if (workspace.describe(some, budget)[1] != FOUND).any():
            return False, workspace.work_spent
        start += len(some)
    return True, workspace.work_spent
