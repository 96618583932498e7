"""The one way to stop work.

Every long loop calls `stop_if_asked`, itself or by reporting progress to its `Runner`. That raises
once the enforced deadline has passed, or once nobody waits for the result, as after Ctrl-C. A
single call that can last long goes through `interruptibly`.
"""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from labelings.parallel.deadline import Deadline
from labelings.work import SLICE, Work

Result = TypeVar("Result")

POLL_SECONDS = 0.05
_BLOCK_CELLS = 2**17


class OutOfTime(Exception):
    """The enforced deadline has passed. Whoever enforced it catches this."""


@dataclass(frozen=True)
class Watch:
    """What stops the present work: a deadline, or any of some events."""

    deadline: Deadline = field(default_factory=lambda: Deadline(math.inf, math.inf))
    abandoned: tuple[threading.Event, ...] = ()

    def also(self, abandoned: threading.Event) -> "Watch":
        return replace(self, abandoned=(*self.abandoned, abandoned))

    def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function under this watch, on whichever thread or machine has it."""
        with _watching(self):
            stop_if_asked()
            return function(*arguments)


_UNWATCHED = Watch()
_WATCH = ContextVar("watch", default=_UNWATCHED)


def present_watch() -> Watch:
    return _WATCH.get()


def stop_if_asked() -> None:
    watch = _WATCH.get()
    if any(event.is_set() for event in watch.abandoned):
        raise CancelledError
    if watch.deadline.passed:
        raise OutOfTime


def row_blocks(rows: int, cells_each: float) -> Iterator[slice]:
    """Slices for a pass over a matrix, which bound its memory and the time between stops."""
    size = max(int(_BLOCK_CELLS / max(cells_each, 1)), 1)
    for start in range(0, rows, size):
        if start:
            stop_if_asked()
        yield slice(start, min(start + size, rows))


@contextmanager
def enforcing(deadline: Deadline) -> Iterator[None]:
    """Make `stop_if_asked` raise `OutOfTime` in this block, past this or an earlier deadline."""
    watch = _WATCH.get()
    earliest = min(watch.deadline, deadline, key=lambda each: each.moment)
    with _watching(replace(watch, deadline=earliest)):
        yield


def interruptibly(work: Work, function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a kernel, or BLAS, that does so much work and cannot stop midway.

    A long call runs on a thread of its own, so that the caller can stop waiting. The call then
    finishes unheeded, so whatever it writes to must not be used again.
    """
    if work < 2 * SLICE:
        return function(*arguments)
    abandoned, future = threading.Event(), Future[Result]()
    watch = present_watch().also(abandoned)

    def call() -> None:
        try:
            future.set_result(watch.run(function, *arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    try:
        return result_of(future)
    finally:
        abandoned.set()


def result_of(future: Any) -> Any:
    """Wait for a future, unless asked to stop."""
    # Dask's `result(timeout=)` can lose a result that arrives just as the time runs out.
    woken = threading.Event()
    future.add_done_callback(lambda _: woken.set())
    while not future.done():
        stop_if_asked()
        woken.wait(POLL_SECONDS)
        woken.clear()  # Dask also calls back for a task that it has lost and will run again.
    return future.result()


@contextmanager
def _watching(watch: Watch) -> Iterator[None]:
    token = _WATCH.set(watch)
    try:
        yield
    finally:
        _WATCH.reset(token)
