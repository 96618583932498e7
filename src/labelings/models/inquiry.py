"""Questions about the labelings that agree with known labels. Each builds on those before it.

An inquiry lasts for one call of a verb, so that no result depends on earlier calls.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from labelings.models.core import Target
from labelings.models.draws import Draws
from labelings.parallel import Runner, stop_if_asked
from labelings.work import QUICK, Work

Step = Callable[[], object]
RowSearch = Callable[[int, Work, Runner], None]

_MEMBERS_KEPT = 32


@dataclass(eq=False)
class Best:
    """The cheapest labeling so far for a target, its cost, and a proved bound on that of any."""

    target: Target
    labels: np.ndarray
    cost: int
    bound: int = 0

    def offer(self, labels: np.ndarray) -> None:
        """Take the cheapest of some labelings, if it is cheaper."""
        target = self.target
        costs = target.costs.astype(float) if target.costs.sum() < 2**53 else target.costs
        found = labels[((labels != target.labels) @ costs).argmin()]
        if (cost := target.cost_of(found)) < self.cost:
            self.labels, self.cost = found.copy(), cost


class Inquiry:
    """By the lists and the searches that any `GivenCore` offers.

    Attributes:
        seen: [label, row]: whether a labeling that agrees was seen to give it.
        is_settled: The rows that are proved to have one label.
        members: Some of the labelings that were seen.
    """

    def __init__(self, core: Any) -> None:
        self.core, self.seen = core, np.zeros((2, core.n), bool)
        self.is_settled = core.conditions.pins != 0
        self.members = deque[np.ndarray](maxlen=_MEMBERS_KEPT)

    @property
    def is_ambiguous(self) -> np.ndarray:
        return self.seen[0] & self.seen[1]

    @property
    def is_open(self) -> np.ndarray:
        return ~(self.is_ambiguous | self.is_settled)

    def note(self, labels: np.ndarray) -> None:
        """Take in one or more labelings that agree, as the rows of an array."""
        self.seen |= [~labels.all(axis=0), labels.any(axis=0)]
        self.members.append(labels[-1].copy())

    def decide_rows(self, limit: Work, runner: Runner) -> None:
        """Leave no row open, or else raise `TooLarge`. If no labeling agrees, it may say so."""
        _take(self._steps_to_decide(limit, runner), until=lambda: not self.is_open.any())

    def cheapest(self, target: Target, runner: Runner) -> Best:
        """The best that is found before the deadline. A labeling must have been noted."""
        best = Best(target, self.members[0], target.cost_of(self.members[0]))
        best.offer(np.array(self.members))
        best.bound = int(target.costs[self.is_settled & (best.labels != target.labels)].sum())
        with runner.until_deadline():
            _take(self._steps_to_minimise(best, runner), until=lambda: best.bound >= best.cost)
        self.note(best.labels[None])
        return best

    # Steps to take in turn, until one has given the answer.

    def _steps_to_decide(self, limit: Work, runner: Runner) -> Iterator[Step]:
        yield partial(self._read, self.core.quick_blocks(runner))
        yield partial(self._meet_a_member, runner)
        yield from self._searches(limit, runner)

    def _steps_to_minimise(self, best: Best, runner: Runner) -> Iterator[Step]:
        yield partial(self._read, self.core.whole_blocks(math.inf, runner, "A list"), best)

    def _searches(self, limit: Work, runner: Runner) -> Iterator[Step]:
        """Seek each row's other label, briefly and then at length, unless a list is quicker."""
        patience = min(limit / 8, self.core.pool(limit, runner).list_work)
        for each in (min(QUICK / 2, patience), patience):
            yield partial(self._try_each_row, self._search_row, each, patience, runner)
        job = f"A search could not tell if row {self.is_open.argmax()} is ambiguous, and a list"
        yield partial(self._read, self.core.whole_blocks(limit, runner, job))

    def _meet_a_member(self, runner: Runner) -> None:
        if not self.members:
            self.note(self.core.member(runner)[None])

    def _read(self, whole_list: Iterator[Draws] | None, best: Best | None = None) -> None:
        if whole_list is None:
            return
        for draws in whole_list:
            self.note(draws.labels)
            if best is not None:
                best.offer(draws.labels)
            stop_if_asked()
        self.is_settled = ~self.is_ambiguous
        if best is not None:
            best.bound = best.cost

    def _try_each_row(self, search: RowSearch, each: Work, patience: Work, runner: Runner) -> None:
        """Give `each` to every open row. Failures use up `patience`, and proofs add to it."""
        rows = np.flatnonzero(self.is_open)
        with runner.track("Deciding rows", len(rows)) as advance:
            for row in rows.tolist():
                if self._is_still_open(row):
                    search(row, each, runner.quiet())
                    if self.is_settled[row] and each < patience:
                        patience += each / 2
                if self._is_still_open(row) and (patience := patience - each) <= 0:
                    return
                advance(1)

    def _is_still_open(self, row: int) -> bool:
        return not (self.is_settled[row] or self.seen[:, row].all())

    def _search_row(self, row: int, work: Work, runner: Runner) -> None:
        conditions = self.core.conditions
        pins = conditions.pins.copy()
        pins[row] = -1 if self.seen[1, row] else 1
        signed_costs, most = conditions.relaxed(pins)
        labels, least = self.core.search(signed_costs, most, work, runner)
        if conditions.admits(np.packbits(labels)):
            self.note(labels[None])
        if least > most:
            self._settle(row)

    def _settle(self, row: int) -> None:
        self.is_settled[row] = True


def _take(steps: Iterator[Step], until: Callable[[], bool]) -> None:
    """Even to plan a step may take long, so the next is asked for only if it is needed."""
    while not until():
        stop_if_asked()
        if (step := next(steps, None)) is None:
            return
        step()
