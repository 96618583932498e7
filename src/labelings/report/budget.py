"""One time limit, shared among steps that may not watch the clock themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from labelings.errors import PrecisionError, TooLarge
from labelings.parallel import OutOfTime, Runner
from labelings.parallel.deadline import Deadline

T = TypeVar("T")

# A step is asked to stop at its allowance, and is stopped at a multiple of it plus some seconds.
_PATIENCE, _GRACE_SECONDS = 1.3, 1.0


@dataclass(frozen=True)
class OutOfReach:
    """What stands in for a result that could not be had."""

    reason: str


class Budget:
    """Seconds to spend. What one step leaves goes to the later ones."""

    def __init__(self, time_limit: float | None) -> None:
        self.deadline = Deadline.after(time_limit)

    def spend(self, part: float, *ways: Callable[[float], T]) -> T | OutOfReach:
        """The result of the first way that works. Each is passed this part of the seconds left."""
        reason = ""
        for way in ways:
            allowance = part * self.deadline.left
            try:
                with Runner(time_limit=_PATIENCE * allowance + _GRACE_SECONDS).enforced():
                    return way(allowance)
            except OutOfTime:
                reason = "It did not finish in its share of the time limit. Raise --time-limit."
            except (TooLarge, PrecisionError) as error:
                reason = str(error)
            except MemoryError:
                reason = "It ran out of memory."
        return OutOfReach(reason)
