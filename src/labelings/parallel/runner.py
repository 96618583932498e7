"""An ordered, lazy map over chunks of work."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from labelings.checks import whole_number
from labelings.errors import InputError
from labelings.parallel.progress import Advance, track

Task = TypeVar("Task")
Result = TypeVar("Result")

_this_thread = threading.local()


def stop_if_cancelled() -> None:
    """Call between kernels in a long chunk, so that it ends once nobody waits for it."""
    cancelled = getattr(_this_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


class Runner:
    """The `workers=`, `executor=` and `progress=` of one call."""

    def __init__(
        self, workers: int | None = None, executor: Any = None, progress: bool | None = None
    ) -> None:
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(
                f"executor must be a Dask client or a concurrent.futures executor: {executor!r}."
            )
        if workers is None:
            workers = sum(executor.nthreads().values()) if _is_dask(executor) else 0
            workers = workers or _available_cores()
        self.workers = whole_number("workers", workers, least=1)
        self.executor = executor
        self.progress = progress

    @property
    def options(self) -> dict[str, Any]:
        """The same, for a call to a public verb."""
        return {"workers": self.workers, "executor": self.executor, "progress": self.progress}

    def quiet(self) -> "Runner":
        """The same workers, for a part of a job that shows its own progress."""
        return Runner(self.workers, self.executor, progress=False)

    def track(self, description: str, total: float | None) -> AbstractContextManager[Advance]:
        return track(description, total, self.progress)

    def map(
        self, function: Callable[[Any, Task], Result], shared: Any, tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield `function(shared, task)` for each task in order, working a few tasks ahead.

        All three must be picklable. `tasks` may be endless: closing the iterator ends the work.
        """
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        tasks = chain(first, tasks)
        if self.executor is None and (self.workers == 1 or len(first) < 2):
            yield from (function(shared, task) for task in tasks)
            return
        pending: deque[Any] = deque()
        with self._submitter(function, shared) as submit:
            try:
                for task in tasks:
                    pending.append(submit(task))
                    if len(pending) > 2 * self.workers:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                for future in pending:
                    future.cancel()

    def tracked(
        self,
        description: str,
        total: float | None,
        function: Callable[[Any, Task], Any],
        shared: Any,
        tasks: Iterable[Task],
    ) -> Iterator[Any]:
        """`map`, with the results' lengths as its progress."""
        with self.track(description, total) as advance:
            for result in self.map(function, shared, tasks):
                advance(len(result))
                yield result

    @contextmanager
    def _submitter(self, function: Callable[..., Any], shared: Any) -> Iterator[Callable[..., Any]]:
        if _is_dask(self.executor):
            # Unlike scattered data, a task's result is made again if its worker dies.
            remote = self.executor.submit(partial(_identity, shared), pure=False)
            yield partial(self.executor.submit, function, remote, pure=False)
        elif self.executor is not None:
            yield partial(self.executor.submit, function, shared)
        else:
            cancelled = threading.Event()
            pool = ThreadPoolExecutor(self.workers, initializer=_watch, initargs=(cancelled,))
            try:
                yield partial(pool.submit, function, shared)
            finally:
                cancelled.set()
                pool.shutdown(wait=False, cancel_futures=True)


def _watch(cancelled: threading.Event) -> None:
    _this_thread.cancelled = cancelled


def _identity(value: Any) -> Any:
    return value


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "scatter") and hasattr(executor, "nthreads")


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
