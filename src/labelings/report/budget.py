"""One time limit, shared among steps that may not watch the clock themselves."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from numba.core.compiler_lock import global_compiler_lock

from labelings.errors import PrecisionError, TooLarge
from labelings.parallel.deadline import Deadline

T = TypeVar("T")

# A step is asked to stop at its allowance, and is stopped at a multiple of it plus some seconds.
_PATIENCE, _GRACE_SECONDS = 1.3, 1.0
_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class OutOfReach:
    """What stands in for a result that could not be had."""

    reason: str


class _Overrun(BaseException):
    """Like Ctrl-C, it must pass through any `except Exception`."""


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
                with _stopped_at(Deadline.after(_PATIENCE * allowance + _GRACE_SECONDS)):
                    return way(allowance)
            except _Overrun:
                reason = "It did not finish in its share of the time limit. Raise --time-limit."
            except (TooLarge, PrecisionError) as error:
                reason = str(error)
            except MemoryError:
                reason = "It ran out of memory."
        return OutOfReach(reason)


@contextmanager
def _stopped_at(deadline: Deadline) -> Iterator[None]:
    """Interrupt the block as Ctrl-C would, if this is the main thread and its timer is free."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    armed = True

    def check(number: int, frame: Any) -> None:
        # Numba holds its lock while it loads a cached kernel, which must not be left half done.
        if armed and deadline.passed and not global_compiler_lock.is_locked():
            # Leave the block time to clean up, but try again in case a finaliser swallows this.
            signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS, _TICK_SECONDS)
            raise _Overrun

    previous = signal.signal(signal.SIGALRM, check)
    try:
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        yield
    finally:
        armed = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
