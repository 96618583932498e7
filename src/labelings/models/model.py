"""The verbs that every hypothesis class shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from labelings.checks import one_of, whole_number
from labelings.errors import InputError
from labelings.models.distinct import without_repeats
from labelings.models.draws import Draws, join
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval

D = TypeVar("D", bound=Draws)

WALKS = ("chain", "lazy-walk", "walk")


class HypothesisClass(ABC, Generic[D]):
    """A set of labelings of `n_examples` rows."""

    n_examples: int
    _methods: ClassVar[tuple[str, ...]]
    _draws_type: type[D]
    _columns: Sequence[str] = ()  # the names of a data frame's features

    def sample(
        self,
        size: int,
        *,
        method: str = "auto",
        distinct: bool = False,
        steps: int | None = None,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> D:
        """Draw labelings at random.

        Args:
            size: How many.
            method: `"auto"` takes the strongest promise that is affordable. The result's
                `guarantee` names the method and its promise.
            distinct: Draw without replacement.
            steps: For the Markov chains, the steps between two draws.
            rng: A seed or a NumPy generator. It fixes the result, whatever the workers.
            workers: The number of threads; all cores by default.
            executor: A Dask client or a `concurrent.futures` executor, in place of threads.
            progress: Show progress on long work; by default, in a terminal or notebook.
        """
        runner = Runner(workers, executor, progress)
        return join(self._stream(size, method, distinct, steps, Seed.of(rng), runner), size)

    def expect(
        self,
        statistic: Callable[[np.ndarray], Any],
        *,
        size: int = 10_000,
        confidence: float = 0.95,
        bounds: tuple[float, float] | None = None,
        method: str = "auto",
        steps: int | None = None,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Interval:
        """Estimate the mean of a statistic over the labelings, from `size` draws.

        Args:
            statistic: Maps bool labels of shape `(k, n)` to values of shape `(k, ...)`.
            size: The number of draws.
            confidence: The level of the interval, for each entry on its own.
            bounds: The least and greatest values that the statistic can take. With them, or for
                a 0/1 statistic, the interval is valid at any size; otherwise it rests on the
                central limit theorem and is marked heuristic.
            method: As for `sample`. The result's `note` says which law the mean is over.
            steps: As for `sample`.
        """
        from labelings.models.means import estimate_mean

        size = whole_number("size", size, least=2)
        runner = Runner(workers, executor, progress)
        batches = self._stream(size, method, False, steps, Seed.of(rng), runner)
        return estimate_mean(statistic, batches, confidence, bounds)

    def _stream(
        self, size: int, method: str, distinct: bool, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[D]:
        """The draws of `sample`, in one or more batches of bounded size."""
        size = whole_number("size", size)
        one_of("method", method, ("auto", *self._methods))
        if steps is not None:
            steps = whole_number("steps", steps, least=1)
            if method not in ("auto", *WALKS) or "chain" not in self._methods:
                raise InputError(f"steps is only for the methods {', '.join(WALKS)}.")
        if method == "auto":
            method = self._choose_method(size, runner)

        def draw(amount: int, seed: Seed) -> Iterator[D]:
            return self._batches(max(amount, 1), method, steps, seed, runner)

        if size == 0:
            yield next(draw(1, seed))[:0]
            return
        if distinct and (count := self._count_if_below(size, runner)) is not None:
            raise InputError(f"Cannot draw {size:,} distinct labelings: there are only {count:,}.")
        with runner.track("Drawing", size) as advance:
            for batch in without_repeats(draw, size, seed) if distinct else draw(size, seed):
                advance(len(batch))
                yield batch

    def _choose_method(self, size: int, runner: Runner) -> str:
        """The method that `"auto"` stands for."""
        return "exact"

    @abstractmethod
    def _batches(
        self, size: int, method: str, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[D]:
        """`size` draws with replacement. The last batch's guarantee speaks for them all."""

    @abstractmethod
    def _count_if_below(self, size: int, runner: Runner) -> int | None:
        """The number of labelings, if it is known to be less than `size`."""

    @abstractmethod
    def _to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays from which the class method `_from_arrays` makes the same class again."""
