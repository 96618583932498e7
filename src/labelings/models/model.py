"""The verbs that every model has."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast

import numpy as np

from labelings.arrangement.count.whitney import MAX_WORK
from labelings.checks import (
    amount,
    binary_labels,
    file_path,
    one_for_each_row,
    proportion,
    shown,
    true_or_false,
    whole_number,
    work_limit,
)
from labelings.errors import InputError
from labelings.exact.conversion import rational_matrix
from labelings.files.atomic import PathLike
from labelings.intervals import between
from labelings.models.core import Core
from labelings.models.drawing import sample
from labelings.models.draws import Draws, Origin
from labelings.models.fits import Fit, Realization, Target
from labelings.models.given import GivenCore
from labelings.models.inputs import checked_weights, exact_amount, known_labels
from labelings.models.means import expected
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval

D = TypeVar("D", bound=Draws)
R = TypeVar("R", bound=Realization)
F = TypeVar("F", bound=Fit)


class Model(Generic[D, R, F]):
    """A set of labelings of `n_examples` rows, with its types of draws, realizations and fits."""

    _core: Core

    @property
    def n_examples(self) -> int:
        """The number of rows that get a label."""
        return self._core.n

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
            rng: A seed or a NumPy generator. It fixes the labels, whatever the workers.
            workers: The number of threads; all cores by default.
            executor: A Dask client or a `concurrent.futures` executor, in place of threads.
            progress: Show progress on long work; by default, in a terminal or notebook.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> draws = neuron.sample(100, rng=0)
            >>> draws.labels.shape, draws.guarantee.kind
            ((100, 4), 'exact')
        """
        runner, distinct = Runner(workers, executor, progress), true_or_false("distinct", distinct)
        seed = Seed.of(rng)
        draws = sample(self._core, size, method, seed, runner, distinct=distinct, steps=steps)
        return cast(D, draws)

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
            bounds: The least and greatest values that the statistic can take. With them, or if the
                statistic gives bools, the interval is valid at any size; otherwise it rests on the
                central limit theorem and is marked heuristic.
            method: As for `sample`. With `"auto"` the mean is over the uniform law, and the
                interval allows for the draws' distance from it. Where that is unknown for a
                network, it spans those of `"chain"` and `"sequential"`, if both are affordable.
                With any other method the mean is over that method's own law.
            steps: As for `sample`.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> both = neuron.expect(lb.statistics.same_label([0, 1]), size=1000, rng=0)
            >>> both.kind, both.confidence
            ('statistical', 0.95)
        """
        size = amount("size", size, least=2)
        runner, seed = Runner(workers, executor, progress), Seed.of(rng)
        with runner.track("Averaging"):
            options = size, confidence, bounds, method, steps
            return expected(self._core, statistic, *options, seed, runner)

    def count(
        self,
        *,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        memory: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of labelings.

        Args:
            max_work: Raise `TooLarge` at once if more steps than this are predicted; None lifts
                the limit. One core does some 10⁸ steps a second.
            checkpoint: A file that keeps the progress. The same call resumes from it.
            memory: The bytes that a count by symmetry may fill with tables; 256 MiB by default.
                With too few it is as exact, but slower.

        Example:
            >>> lb.Neuron(lb.families.cube_points(4)).count()
            1882
        """
        path = None if checkpoint is None else file_path("checkpoint", checkpoint)
        runner = Runner(workers, executor, progress, memory=memory)
        with runner.track("Counting"):
            return self._core.count(work_limit(max_work), runner, path)

    def estimate_count(
        self,
        *,
        rtol: float = 0.05,
        confidence: float = 0.95,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Interval:
        """The exact count if that is quick. Otherwise an interval of integers, within `rtol` of it
        where that is affordable. The result's `kind` and `note` say what it rests on.

        Example:
            >>> count = lb.Neuron(lb.families.cube_points(4)).estimate_count(rtol=0.1, rng=0)
            >>> count.low <= count.value <= count.high
            True
        """
        rtol, confidence = proportion("rtol", rtol), proportion("confidence", confidence)
        runner = Runner(workers, executor, progress)
        with runner.track("Estimating"):
            count = self._core.count_or_estimate(rtol, confidence, Seed.of(rng), runner)
            self._check_precision(count, rtol)
            return count

    def _check_precision(self, count: Interval, rtol: float) -> None:
        """A model may warn of an estimate that is wider than was asked."""

    def enumerate(
        self, *, workers: int | None = None, executor: Any = None, progress: bool | None = None
    ) -> Iterator[D]:
        """Every labeling once, in lazy batches of bounded size.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> sum(len(batch) for batch in neuron.enumerate())
            14
        """
        runner = Runner(workers, executor, progress)
        return cast(Iterator[D], self._core.listing(work_limit(MAX_WORK), runner))

    def realize(
        self,
        y: Any,
        *,
        positive: Any = None,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> R:
        """A member of the class that gives `y`, or rows that prove that there is none.

        Args:
            y: One label for each row.
            positive: The label, or labels, that mean 1, unless `y` is bool, 0/1 or ±1.
            size: For a network, the work of its fitter: about a millisecond each, or more on
                large data.
            time_limit: For a network, the seconds after which it is left undecided. The other
                models always decide.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> neuron.realize([0, 0, 0, 1]).realizable
            True
            >>> neuron.realize([0, 1, 1, 0]).conflict.tolist()
            [0, 1, 2, 3]
        """
        labels, size = binary_labels(y, self.n_examples, positive), whole_number("size", size)
        runner = Runner(workers, executor, progress, time_limit)
        with runner.track("Deciding"):
            return cast(R, runner.marked(self._core.realize(labels, size, Seed.of(rng), runner)))

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> F:
        """The labeling with the fewest errors on `y`, or the least total `sample_weight` of errors.

        When `time_limit` seconds have passed, it returns the best fit so far and a lower bound.
        The other options are as for `realize`.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> fit = neuron.best_fit([0, 1, 1, 0])
            >>> fit.errors, fit.lower_bound
            (1, 1)
        """
        runner = Runner(workers, executor, progress, time_limit)
        return self._best_fit(self._core.best_fit, y, positive, sample_weight, size, rng, runner)

    def _best_fit(
        self,
        search: Callable[[Target, int, Seed, Runner], Fit],
        y: Any,
        positive: Any,
        sample_weight: Any,
        size: int,
        rng: Rng,
        runner: Runner,
    ) -> F:
        size, labels = whole_number("size", size), binary_labels(y, self.n_examples, positive)
        target = Target(labels, *checked_weights(sample_weight, self.n_examples))
        with runner.track("Fitting"):
            return cast(F, runner.marked(search(target, size, Seed.of(rng), runner)))

    def extremes(
        self,
        coefficients: Any,
        *,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> tuple[Interval, Interval]:
        """The least and the greatest of `coefficients @ labels`, where each label is 0 or 1.

        Each is exact, or else certified: a labeling attains its `value`, and the true extreme lies
        within its limits. The options are as for `best_fit`.

        Example:
            >>> neuron = lb.Neuron([[0], [1], [2]])
            >>> least, greatest = neuron.extremes([1, -3, 1])
            >>> least.value, greatest.value
            (-2, 1)
        """
        runner, size = Runner(workers, executor, progress, time_limit), whole_number("size", size)
        values = one_for_each_row("coefficients", coefficients, self.n_examples)
        column, seed = rational_matrix(values[:, None], "coefficients"), Seed.of(rng)
        whole, unit = column.integers()[:, 0], column.units[0]

        def extreme(side: int, stage: Runner) -> Interval:
            """A best fit to the ideal labels, with the coefficients' sizes as costs."""
            target = Target(side * whole > 0, np.abs(whole))
            fit, ideal = self._core.best_fit(target, size, seed, stage), whole[target.labels].sum()
            found, limit = ((ideal - side * cost) * unit for cost in (fit.errors, fit.lower_bound))
            return stage.marked(between(found, limit))

        with runner.track("Finding the extremes"):
            return extreme(-1, runner.for_part_of_time(0.5)), extreme(1, runner.for_part_of_time(1))

    def given(
        self,
        y: Any,
        *,
        rows: Any = None,
        max_errors: float = 0,
        positive: Any = None,
        sample_weight: Any = None,
    ) -> "Given[D, R, F]":
        """The labelings of all the rows that agree with known labels, as a model.

        For a training set this is the version space. With `max_errors` a little above the fewest
        possible, it is the Rashomon set.

        Args:
            y: One label for each of `rows`. In a masked array, the masked ones are unknown.
            rows: Indices or a mask; by default, all the rows.
            max_errors: How many of those rows may get the other label. With `sample_weight`, their
                greatest total weight, which need not be whole.
            positive: As for `realize`.
            sample_weight: One weight for each of `rows`. They are added exactly.

        Example:
            >>> known = lb.Neuron([[0], [1], [2], [3]]).given([0, 1], rows=[0, 3])
            >>> known.count(), known.ambiguous_rows().tolist()
            (3, [1, 2])
        """
        rows, _, known = known_labels(self.n_examples, y, rows, sample_weight, positive)
        if sample_weight is None:
            max_errors = most = min(whole_number("max_errors", max_errors), len(rows))
        else:
            allowed = exact_amount("max_errors", max_errors, "the greatest weight of the errors")
            most = min(allowed // known.unit, known.total)
        condition = f"{len(rows)} labels with max_errors={shown(max_errors)}"
        return Given(self, GivenCore(self._core, replace(known, max_errors=most)), condition)


class Given(Model[D, R, F]):
    """The labelings of a model that agree with known labels. `Model.given` makes one.

    It has the verbs that all models share. Its methods of drawing are `"exact"`, from a list or by
    rejection, and `"chain"`, for a neuron or an arrangement of rank 2 or more and for a network. A
    network also has `"fitted"` and `"sequential"`.

    If no labeling agrees, the count is 0, and a verb that needs one raises `InputError`
    with what is known of the fewest errors.
    """

    _core: GivenCore

    def __init__(self, model: Model[D, R, F], core: GivenCore, condition: str) -> None:
        self._core, self._description = core, f"{repr(model).strip('<>')}, given {condition}"

    def ambiguous_rows(
        self,
        *,
        max_work: float | None = MAX_WORK,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> np.ndarray:
        """The sorted rows to which these labelings do not all give one label.

        The answer is exact. If `max_work`, as for `count`, does not suffice, it raises `TooLarge`.

        Example:
            >>> neuron = lb.Neuron([[0], [1], [2], [3]])
            >>> neuron.given([0, 0, 1, 1], max_errors=1).ambiguous_rows().tolist()
            [1, 2]
        """
        runner = Runner(workers, executor, progress)
        with runner.track("Finding ambiguous rows"):
            return self._core.ambiguous_rows(work_limit(max_work), runner)

    def __repr__(self) -> str:
        return f"<{self._description}>"


def core_of(model: Any) -> Core:
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a Neuron, a Network, an Arrangement or a FiniteClass, not "
            f"{type(model).__name__}. Wrap data in Neuron(X), or a table of hypotheses in "
            "FiniteClass(matrix)."
        )
    return model._core


def core_behind(draws: Any) -> Origin:
    if not isinstance(draws, Draws):
        raise InputError(f"Expected the draws that sample returns, not {type(draws).__name__}.")
    return draws._core
