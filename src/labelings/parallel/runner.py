"""The Runner: where one call's work runs, until when, and whether it shows progress."""

import copy
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from labelings.checks import memory_limit, shown, true_or_false, whole_number
from labelings.errors import InputError, within_memory
from labelings.parallel.deadline import Deadline
from labelings.parallel.progress import Stage, track
from labelings.parallel.stopping import (
    OutOfTime,
    Watch,
    enforcing,
    present_watch,
    result_of,
    stop_if_asked,
)
from labelings.work import Budget, Work

Task = TypeVar("Task")
Result = TypeVar("Result")


class Runner:
    """The `workers=`, `executor=`, `progress=`, `time_limit=` and `memory=` of one call.

    A search may ask what the runner `allows`, or leave the clock to `until_deadline`.

    Attributes:
        work: What to plan on: the time limit, or a stage's share of it.
        budget: What a stage has counted. A whole call has no limit but its deadline.
    """

    def __init__(
        self,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
        time_limit: float | Deadline | None = None,
        memory: float | None = None,
    ) -> None:
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(
                "executor must be a Dask client or a concurrent.futures executor, "
                f"not {shown(executor)}."
            )
        if workers is None:
            workers = sum(executor.nthreads().values()) if _is_dask(executor) else 0
            workers = workers or _available_cores()
        self.workers = whole_number("workers", workers, least=1)
        self.executor = executor
        self.progress = None if progress is None else true_or_false("progress", progress)
        self.memory = memory_limit(memory)
        self.deadline = Deadline.after(time_limit)
        self.work: Work = self.deadline.allowance
        self.budget, self._is_remote = Budget(), executor is not None

    @property
    def options(self) -> dict[str, Any]:
        """The same workers, for a call to a public verb."""
        return {"workers": self.workers, "executor": self.executor, "progress": self.progress}

    def quiet(self) -> "Runner":
        """For a part of a job that shows its own progress."""
        return self._with(progress=False)

    def serial(self) -> "Runner":
        """For a part of a job that is itself a task. It can travel to another machine."""
        return self._with(workers=1, executor=None, progress=False)

    def share(self, part: float) -> "Runner":
        """For a stage that may do this part of the work, whatever the clock says meanwhile."""
        work = part * self.work
        return self._with(work=work, budget=Budget(work, self.budget))

    def limited_to(self, work: Work) -> "Runner":
        """For a job with a budget of its own. Each task on a worker needs one."""
        return self._with(work=work, budget=Budget(work))

    def for_part_of_time(self, part: float) -> "Runner":
        """For one of several results, each of which says if its part of the time ran out."""
        return Runner(**self.options, time_limit=self.deadline.share(part))

    def untimed(self) -> "Runner":
        """For a result that is kept. An enforced deadline may abandon it, but never shapes it."""
        return Runner(**self.options)

    def allows(self, work: Work = 0) -> bool:
        """Count this work, and say whether there is both budget and time for more."""
        return self.budget.spend(work) and not self.deadline.passed

    @property
    def timed_out(self) -> bool:
        """Whether the clock may have shaped the result. Other processes cannot report that."""
        return self.deadline.has_cut_in or (self._is_remote and self.deadline.passed)

    def marked(self, result: Result) -> Result:
        """An interval, a fit or the like, with its field `timed_out` set."""
        return replace(result, timed_out=True) if self.timed_out else result  # type: ignore[type-var]

    def enforced(self) -> AbstractContextManager[None]:
        """A block in which any long loop raises `OutOfTime` once the deadline has passed."""
        return enforcing(self.deadline)

    @contextmanager
    def until_deadline(self, *, grace: float = 0) -> Iterator[None]:
        """A block that is left, wherever it has got to, once the deadline has passed."""
        try:
            with enforcing(self.deadline.later(grace)):
                yield
        except OutOfTime:
            self.deadline.has_cut_in = True

    @contextmanager
    def track(self, description: str, total: float | None = None) -> Iterator[Stage]:
        """A stage of long work: it shows progress, and lack of memory becomes `TooLarge`."""
        with within_memory(), track(description, total, self.progress) as stage:
            yield stage

    def following(
        self, description: str, total: float | None, batches: Iterable[Any]
    ) -> Iterator[Any]:
        """The batches, with their lengths as the progress."""
        with self.track(description, total) as advance:
            for batch in batches:
                advance(len(batch))
                advance.waiting = True
                yield batch
                advance.waiting = False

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
            for task in tasks:
                stop_if_asked()
                yield function(shared, task)
            return
        pending: deque[Any] = deque()
        with self._submitter(function, shared) as submit:
            try:
                for task in tasks:
                    pending.append(submit(task))
                    if len(pending) > 2 * self.workers:
                        yield result_of(pending.popleft())
                while pending:
                    yield result_of(pending.popleft())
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
        return self.following(description, total, self.map(function, shared, tasks))

    def _with(self, **changes: Any) -> "Runner":
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    @contextmanager
    def _submitter(self, function: Callable[..., Any], shared: Any) -> Iterator[Callable[..., Any]]:
        if self.executor is not None:
            # Events cannot travel, so there a task that has started heeds only the deadline.
            watched = partial(Watch(present_watch().deadline).run, function)
            if _is_dask(self.executor):
                # Unlike scattered data, a task's result is made again if its worker dies.
                remote = self.executor.submit(partial(_identity, shared), pure=False)
                yield partial(self.executor.submit, watched, remote, pure=False)
            else:
                yield partial(self.executor.submit, watched, shared)
            return
        abandoned, pool = threading.Event(), ThreadPoolExecutor(self.workers)
        try:
            yield partial(pool.submit, present_watch().also(abandoned).run, function, shared)
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)


def _identity(value: Any) -> Any:
    return value


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "scatter") and hasattr(executor, "nthreads")


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
