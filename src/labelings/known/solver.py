"""The ambiguous rows of the labelings that agree, and the cheapest of them for any costs.

Each answer builds on those before it. A solver lasts for one call of a verb, so that no result
depends on earlier calls.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from labelings.known.agreeing import Agreeing, Cheapest
from labelings.parallel import Runner, stop_if_asked
from labelings.sampling.sampler import Batch
from labelings.work import QUICK, Work

RowSearch = Callable[[int, Work, Runner], None]

_MEMBERS_KEPT = 32


class Solver:
    """It uses the lists and the search that every `Agreeing` has.

    A row is *ambiguous* once both its labels are seen, *settled* once it is proved to have only
    one, and *open* until then.

    Attributes:
        seen: [label, row]: whether a labeling that agrees was seen to give it.
        members: The last few of those labelings.
    """

    def __init__(self, agreeing: Agreeing) -> None:
        self.agreeing, self.seen = agreeing, np.zeros((2, agreeing.n), bool)
        self.is_settled = agreeing.conditions.forced != 0
        self.members = deque[Batch](maxlen=_MEMBERS_KEPT)

    @property
    def is_ambiguous(self) -> np.ndarray:
        return self.seen[0] & self.seen[1]

    @property
    def is_open(self) -> np.ndarray:
        return ~(self.is_ambiguous | self.is_settled)

    def note(self, batch: Batch) -> None:
        """Take in one or more labelings that agree."""
        labels = self.agreeing.labels(batch)
        self.seen |= [~labels.all(axis=0), labels.any(axis=0)]
        self.members.append(batch.take([-1]))

    def decide_rows(self, limit: Work, runner: Runner) -> None:
        """Leave no row open, or else raise `TooLarge`. It may also raise `NothingAgrees`."""
        _follow(self._deciding(limit, runner), until=lambda: not self.is_open.any())

    def cheapest(self, signed_costs: np.ndarray, runner: Runner) -> Cheapest:
        """The best that is found before the deadline. A labeling must have been noted."""
        best = Cheapest(self.agreeing, signed_costs)
        for member in self.members:
            best.offer(member)
        is_wrong = self.agreeing.labels(best.draw)[0] != best.wanted
        best.bound = int(best.costs[self.is_settled & is_wrong].sum())
        with runner.until_deadline():
            _follow(self._minimising(best, runner), until=lambda: best.is_proved)
        self.note(best.draw)
        return best

    # Plans. Each pauses after a step, and is dropped once the answer is known.

    def _deciding(self, limit: Work, runner: Runner) -> Iterator[None]:
        self._read(self.agreeing.quick_list(runner))
        yield
        self._note_a_member(runner)
        yield
        yield from self._searching_rows(limit, runner)

    def _searching_rows(self, limit: Work, runner: Runner) -> Iterator[None]:
        """Seek each row's other label, briefly and then at length, unless a list is quicker."""
        patience = min(limit / 8, self.agreeing.superset(limit, runner).list_work)
        for each in (min(QUICK / 2, patience), patience):
            self._try_each_row(self._search_row, each, patience, runner)
            yield
        job = f"A search could not tell if row {self.is_open.argmax()} is ambiguous, and a list"
        self._read(self._any_list(limit, runner, job))

    def _minimising(self, best: Cheapest, runner: Runner) -> Iterator[None]:
        self._read(self._any_list(math.inf, runner, "A list"), best)
        yield

    # Steps.

    def _note_a_member(self, runner: Runner) -> None:
        if not self.members:
            self.note(self.agreeing.member(runner))

    def _any_list(self, limit: Work, runner: Runner, job: str) -> Iterator[Batch]:
        return self.agreeing.quick_list(runner) or self.agreeing.whole_list(limit, runner, job)

    def _read(self, whole_list: Iterator[Batch] | None, best: Cheapest | None = None) -> None:
        """A whole list answers every question."""
        if whole_list is None:
            return
        for batch in whole_list:
            self.note(batch)
            if best is not None:
                best.offer(batch)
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

    def _search_row(self, row: int, work: Work, runner: Runner) -> None:
        conditions = self.agreeing.conditions
        signs = conditions.forced.copy()
        signs[row] = self._unseen_sign(row)
        relaxed = conditions.relaxed(signs)
        draw, fewest = self.agreeing.search(relaxed, work, runner)
        if self.agreeing.agrees(draw).all():
            self.note(draw)
        if fewest > relaxed.max_errors:
            self._settle(row)

    def _is_still_open(self, row: int) -> bool:
        return not (self.is_settled[row] or self.seen[:, row].all())

    def _unseen_sign(self, row: int) -> int:
        return -1 if self.seen[1, row] else 1

    def _settle(self, row: int) -> None:
        self.is_settled[row] = True


def _follow(plan: Iterator[None], until: Callable[[], bool]) -> None:
    if not until():
        stop_if_asked()
        for _ in plan:
            if until():
                return
            stop_if_asked()
