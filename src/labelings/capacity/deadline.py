"""A time limit that the stages of a search share."""

import math
import time
from dataclasses import dataclass
from typing import Any

from labelings.checks import seconds


@dataclass(frozen=True)
class Deadline:
    """A moment on the wall clock, which unlike a monotonic one means the same on a remote worker.

    Attributes:
        moment: When to stop.
        allowance: The seconds first granted. Plans rest on this, so that they ignore the clock.
    """

    moment: float
    allowance: float

    @classmethod
    def after(cls, time_limit: Any) -> "Deadline":
        allowance = seconds("time_limit", time_limit)
        return cls(time.time() + allowance, allowance)

    @property
    def left(self) -> float:
        return max(self.moment - time.time(), 0.0)

    @property
    def passed(self) -> bool:
        return time.time() >= self.moment

    @property
    def time_limit(self) -> float | None:
        """What is left, as a `time_limit=` option."""
        return self.left if math.isfinite(self.moment) else None

    def share(self, part: float) -> "Deadline":
        """The deadline for a stage that may take this part of the time left."""
        return Deadline(time.time() + part * self.left, part * self.allowance)
