"""A time limit that the stages of a search share. Time spent compiling does not count."""

import math
import time
from dataclasses import dataclass
from typing import Any

from numba.core import event

from labelings.checks import seconds


class _Clock(event.Listener):
    """The wall clock, stopped while Numba compiles, so that a first run searches as long as any."""

    def __init__(self) -> None:
        self.depth, self.stopped_at, self.behind = 0, 0.0, 0.0

    def now(self) -> float:
        return (self.stopped_at if self.depth else time.time()) - self.behind

    # Both run under the compiler's lock.
    def on_start(self, _: Any) -> None:
        self.stopped_at = self.stopped_at if self.depth else time.time()
        self.depth += 1

    def on_end(self, _: Any) -> None:
        if self.depth == 1:
            self.behind += time.time() - self.stopped_at
        self.depth = max(self.depth - 1, 0)


_CLOCK = _Clock()
event.register("numba:compile", _CLOCK)


@dataclass(frozen=True)
class Deadline:
    """When to stop.

    Attributes:
        moment: The time on this process's clock.
        allowance: The seconds first granted. Plans rest on this, so that they ignore the clock.
    """

    moment: float
    allowance: float

    @classmethod
    def after(cls, time_limit: Any) -> "Deadline":
        allowance = seconds("time_limit", time_limit)
        return cls(_CLOCK.now() + allowance, allowance)

    @property
    def left(self) -> float:
        return max(self.moment - _CLOCK.now(), 0.0)

    @property
    def passed(self) -> bool:
        return _CLOCK.now() >= self.moment

    @property
    def time_limit(self) -> float | None:
        """What is left, as a `time_limit=` option."""
        return self.left if math.isfinite(self.moment) else None

    def share(self, part: float) -> "Deadline":
        """The deadline for a stage that may take this part of the time left."""
        return Deadline(_CLOCK.now() + part * self.left, part * self.allowance)

    def __reduce__(self) -> Any:
        """Travel to another process as a time on the wall clock."""
        return _arriving, (self.moment + _CLOCK.behind, self.allowance)


NEVER = Deadline(math.inf, math.inf)


def _arriving(wall_time: float, allowance: float) -> Deadline:
    return Deadline(wall_time - _CLOCK.behind, allowance)
