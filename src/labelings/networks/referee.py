"""What a kernel on corners asks of Python: a sign that needs big integers, or leave to go on.

A kernel also counts its operations here. Budgets and the choice of a method
rest on that count, so they never depend on the clock.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import flint
import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, not_inlined
from labelings.compiled.callbacks import Callback, address_of, call_back
from labelings.parallel import stop_if_asked
from labelings.work import OPERATION, Work

# The entries of a `desk`, an int64 array that the kernel and its referee share.
OPERATIONS, _DUE, _HALTED, _ADDRESS, _ANSWER, _QUESTION, TOP, BOTTOM, SLOT, OTHER_SLOT, FLIP = (
    range(11)
)
GO_ON, COEFFICIENT, CROSS = np.arange(3)
_UNANSWERED = 2
_BETWEEN_CHECKS, _PER_ANSWER = 20_000_000, 200_000


def operations_in(work: Work) -> int:
    return round(min(work / OPERATION, 2**60))


@not_inlined
def ask(desk: np.ndarray, question: int) -> int:
    """Once the kernel is halted an answer may be wrong, and its results are thrown away."""
    desk[_QUESTION], desk[_ANSWER] = question, _UNANSWERED
    call_back(desk[_ADDRESS])
    desk[OPERATIONS] += _PER_ANSWER * (question != GO_ON)
    if desk[_ANSWER] == _UNANSWERED:
        desk[_HALTED] = desk[_ANSWER] = 1
    return desk[_ANSWER]


@inlined
def halted(desk: np.ndarray) -> bool:
    """Whether the kernel must return. Every loop that could be long asks this."""
    if desk[OPERATIONS] >= desk[_DUE] and not desk[_HALTED]:
        desk[_DUE] = desk[OPERATIONS] + _BETWEEN_CHECKS
        ask(desk, GO_ON)
    return desk[_HALTED] != 0


class Referee:
    """For one thread. The kernel writes the two bases that a question is about in `bases`."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.desk = np.zeros(FLIP + 1, np.int64)
        self.bases = np.full((2, geometry.rank), -1)
        self.desk[_DUE] = _BETWEEN_CHECKS

    @property
    def work(self) -> Work:
        """What has been spent so far."""
        return int(self.desk[OPERATIONS]) * OPERATION

    @contextmanager
    def attending(self) -> Iterator[None]:
        """Answer a kernel in this block, and afterwards raise whatever halted it."""
        errors: list[BaseException] = []

        # Unlike a function, a generator resumes inside its `try`, where a pending Ctrl-C is caught.
        def answers() -> Iterator[None]:
            while True:
                try:
                    yield
                    self.desk[_ANSWER] = self._answer()
                except GeneratorExit:
                    return
                except BaseException as error:
                    errors.append(error)

        next(answering := answers())
        callback = Callback(answering.__next__)
        self.desk[_ADDRESS] = address_of(callback)
        yield
        if self.desk[_HALTED] or errors:
            raise errors[0] if errors else KeyboardInterrupt

    def _answer(self) -> int:
        stop_if_asked()
        if self.desk[_QUESTION] == GO_ON:
            return 0
        top, bottom = self._coefficients(0, self.desk[SLOT])
        if self.desk[_QUESTION] == CROSS:
            other_top, other_bottom = self._coefficients(1, self.desk[OTHER_SLOT])
            top = top * other_bottom - int(self.desk[FLIP]) * other_top * bottom
        return int(top > 0) - int(top < 0)

    def _coefficients(self, which: int, slot: int) -> list[Any]:
        """Those of the rows `TOP` and `BOTTOM` in a slot, times one positive number."""
        pick = flint.fmpz_mat([[int(s == slot)] for s in range(self.geometry.rank)])
        dual = self.geometry.integer_rows(self.bases[which]).solve(pick).numer_denom()[0]
        return (self.geometry.integer_rows(self.desk[[TOP, BOTTOM]]) * dual).entries()
