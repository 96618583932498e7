"""One time limit, shared among steps that may not watch the clock themselves."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from numba.core import event

from labelings.checks import seconds
from labelings.errors import PrecisionError, TooLarge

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


class _Compiling(event.Listener):
    """Adds up the time for which any thread waits for Numba."""

    def __init__(self) -> None:
        self.depth, self.since, self.seconds = 0, 0.0, 0.0
        self._lock = threading.Lock()

    def on_start(self, _: Any) -> None:
        with self._lock:
            self.depth += 1
            if self.depth == 1:
                self.since = time.monotonic()

    def on_end(self, _: Any) -> None:
        with self._lock:
            if self.depth == 1:
                self.seconds += time.monotonic() - self.since
            self.depth = max(self.depth - 1, 0)


class Budget:
    """Seconds to spend. Compiling is free, so that a first run gives as good a page as any."""

    def __init__(self, time_limit: float | None) -> None:
        self.left = seconds("time_limit", time_limit)

    def spend(self, part: float, *ways: Callable[[float], T]) -> T | OutOfReach:
        """The result of the first way that works. Each is passed this part of the seconds left."""
        reason = ""
        for way in ways:
            allowance = part * self.left
            try:
                result, compiling = self._run(way, allowance)
                if compiling > max(allowance / 2, _GRACE_SECONDS):
                    result, _ = self._run(way, allowance)  # its own clock ran during the wait
                return result
            except _Overrun:
                reason = "It did not finish in its share of the time limit. Raise --time-limit."
            except (TooLarge, PrecisionError) as error:
                reason = str(error)
            except MemoryError:
                reason = "It ran out of memory."
        return OutOfReach(reason)

    def _run(self, way: Callable[[float], T], allowance: float) -> tuple[T, float]:
        compiling, started = _Compiling(), time.monotonic()

        def used() -> float:
            return time.monotonic() - started - compiling.seconds

        def is_overdue() -> bool:
            return not compiling.depth and used() > _PATIENCE * allowance + _GRACE_SECONDS

        try:
            with event.install_listener("numba:compiler_lock", compiling), _stopped(is_overdue):
                return way(allowance), compiling.seconds
        finally:
            if math.isfinite(self.left):
                self.left = max(self.left - used(), 0.0)


@contextmanager
def _stopped(is_overdue: Callable[[], bool]) -> Iterator[None]:
    """Interrupt the block as Ctrl-C would, if this is the main thread and its timer is free."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    armed = True

    def check(number: int, frame: Any) -> None:
        if armed and is_overdue():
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
