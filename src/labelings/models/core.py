"""A model as the rest of the package sees it.

A public `Model` checks a user's arguments and hands them to its `Core`, which does the work. The
capacity measures, the audit, the plots, the report and the command ask a core for what they need,
and never which model it is.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.bool_tables import row_keys
from labelings.checks import amount, one_of
from labelings.combinatorics import binomial_sum
from labelings.errors import InputError, TooLarge, warn
from labelings.exact.rationals import RationalMatrix
from labelings.intervals import exactly
from labelings.models.distinct import without_repeats
from labelings.models.draws import Draws, join
from labelings.models.fits import Fit, Realization, plain_limit, plain_number
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.known import Known
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import QUICK, Work

Layer = tuple[np.ndarray, np.ndarray]  # weights `(in, out)` and biases `(out,)`


@dataclass(frozen=True, eq=False)
class Target:
    """Labels to fit. A wrong row costs `costs * unit`, with `costs` in Python integers."""

    labels: np.ndarray
    costs: np.ndarray
    unit: Fraction = Fraction(1)

    @classmethod
    def unweighted(cls, labels: np.ndarray) -> "Target":
        return cls(labels, np.ones(len(labels), object))

    def cost_of(self, fitted: np.ndarray) -> int:
        return int(self.costs[fitted != self.labels].sum())

    def outcome(self, fitted: np.ndarray, lower_bound: int | None = None) -> dict[str, Any]:
        """The fields of a `Fit`. With no `lower_bound`, `fitted` is proved to be the best."""
        cost = self.cost_of(fitted)
        least = cost if lower_bound is None else lower_bound
        return {
            "errors": plain_number(cost, self.unit),
            "lower_bound": plain_limit(least, cost, self.unit),
            "labels": fitted,
        }


class Core(ABC):
    """A set of labelings of `n` rows.

    Attributes:
        stored_name: What a file of draws calls it.
        format_version: That of such a file.
        samplers: Its table of samplers, strongest promise first.
        subject: What those samplers take.
        columns: The names of a data frame's features.
        hypotheses: Its table, repeats included, if it was given as one.
        chambers: The arrangement among whose chambers its labelings are, if there is one.
    """

    stored_name: ClassVar[str]
    format_version: ClassVar[int] = 2
    samplers: ClassVar[list[type[Sampler]]]
    draws_type: type[Draws]
    n: int
    subject: Any
    columns: Sequence[str] = ()
    hypotheses: np.ndarray | None = None
    chambers: Geometry | None = None

    # What each model supplies.

    @abstractmethod
    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        """The number of labelings. Raises `TooLarge` at once if that takes over the `limit`."""

    @abstractmethod
    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """The number of labelings, as an interval of integers."""

    @abstractmethod
    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        """Every labeling once. The `limit` is on what comes before the first batch."""

    @abstractmethod
    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        """`size` and `seed` serve a random search, if one is needed."""

    @abstractmethod
    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        """The best that is found while the runner allows."""

    @abstractmethod
    def restricted(self, rows: np.ndarray) -> "Core":
        """The labelings of these rows or, where they are out of reach, some of them."""

    @abstractmethod
    def most_labelings(self, size: int) -> int:
        """A proved limit on the labelings of any `size` of the rows."""

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays from which the class method `from_arrays` makes the same core again."""

    # What a model may know better.

    @property
    def points(self) -> RationalMatrix | None:
        """The data, if the rows are points that weights act on."""
        return None

    @property
    def is_mirrored(self) -> bool:
        """Whether the complement of every labeling is known to be one too."""
        return False

    @property
    def bits_per_draw(self) -> int:
        return self.n

    @property
    def weights_work(self) -> Work:
        """For finding and checking the weights of one fit, which waits until they are asked for."""
        return 0.0

    def shattered_rows(self) -> np.ndarray:
        """Rows that are known, with no search, to get every labeling."""
        return np.empty(0, np.int64)

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        """The same, with such search as the runner allows."""
        return self.shattered_rows()

    def most_shattered(self) -> int:
        """One less than the first size at which `most_labelings` falls short of them all."""
        low, high = len(self.shattered_rows()), self.n
        while low < high:  # every subset of a shattered set is shattered, so any such size will do
            middle = (low + high + 1) // 2 if high < 4 * low + 8 else 2 * low + 4
            is_short = self.most_labelings(middle) < 2**middle
            low, high = (low, middle - 1) if is_short else (middle, high)
        return high

    def fewest_labelings(self) -> int:
        """A proved lower limit on the count, with no search."""
        return 2 ** len(self.shattered_rows())

    def classical_bounds(self) -> tuple[int, int] | None:
        """Cover's and Sauer's bounds, where the rank gives them."""
        return None

    def named_bounds(self, vc_dimension: int | None) -> dict[str, int]:
        """Upper bounds on the count, by name, given any limit on the VC dimension."""
        return {} if vc_dimension is None else {"Sauer's bound": binomial_sum(self.n, vc_dimension)}

    def quick_count(self, runner: Runner, work: Work = QUICK) -> int | None:
        """The count if so much work finds it, whatever earlier calls have found."""
        with suppress(TooLarge):
            return self.count(work, runner)
        return None

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        """`listing` if it starts soon, whatever earlier calls have found."""
        return self.listing(QUICK, runner)

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        """The count, if it is known to be less than `size`."""
        count = self.quick_count(runner) if size > self.fewest_labelings() else None
        return count if count is not None and count < size else None

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray | None:
        """For each of some labelings, whether the model cannot give it; None if undecided."""
        if (listing := self.quick_listing(runner)) is None:
            return None
        keys, is_outside = row_keys(np.packbits(labels, axis=1)), np.ones(len(labels), bool)
        for batch in listing:
            is_outside &= ~np.isin(keys, row_keys(batch.packed))
        return is_outside

    def chain_given(self, known: Known) -> MarkovChain | None:
        """A Markov chain on the labelings that `known` admits, whose batches `draws_of` takes.

        Its `start` raises `TooLarge` if it finds none of them. A state is that of its last
        draw, and serves the chain for any other `max_errors` that admits this draw.
        """
        return None

    def second_opinion(self, size: int, runner: Runner) -> tuple[str, int] | None:
        """A method that errs otherwise than the one `"auto"` takes, and its draws for a mean."""
        return None

    def on_features(self, features: list[int]) -> "Core":
        """The same architecture on some of the columns of `points`."""
        raise InputError("This model has no features.")

    def layers_of(self, draws: Any, i: int, *, exact: bool) -> list[Layer]:
        """The weights of one draw, as floats or as fractions."""
        raise InputError("This model has no weights that act on points.")

    def fit_layers(self, fit: Any, *, exact: bool) -> list[Layer]:
        return self.layers_of(fit._witness, 0, exact=exact)

    def labels_of_gates(self, gates: Any) -> np.ndarray:
        """The labelings that a user's gates give."""
        raise InputError("gates can be audited for a Neuron only.")

    def draws_of(self, batch: Batch) -> Draws:
        return self.draws_type(self, batch)

    # What follows for every model.

    def known_count(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """The count if that is quick, and otherwise an estimate."""
        count = self.quick_count(runner)
        return self.estimate(rtol, confidence, seed, runner) if count is None else exactly(count)

    def best_estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """What `estimate_count` gives. Override it if `estimate` does not try a quick count."""
        return self.estimate(rtol, confidence, seed, runner)

    def count_bounds(self) -> Interval:
        """What is proved of the count with no search."""
        low, high = self.fewest_labelings(), self.most_labelings(self.n)
        if low == high:
            return exactly(low)
        note = "Only proved limits are known."
        return Bounds(value=math.isqrt(low * high), low=low, high=high, kind="certified", note=note)

    def sampler(self, method: str, size: int, runner: Runner) -> Sampler:
        """The sampler that `method` names, or that `"auto"` takes for so many draws."""
        by_name = {sampler.name: sampler for sampler in self.samplers}
        one_of("method", method, ("auto", *by_name))
        if method != "auto":
            return by_name[method](self.subject)
        with runner.track("Choosing a method"):
            offered = (sampler(self.subject) for sampler in self.samplers)
            chosen = next(sampler for sampler in offered if sampler.is_auto_choice(size, runner))
            if warning := chosen.fallback_warning():
                warn(warning)
        return chosen

    def stream(
        self,
        size: int,
        method: str,
        seed: Seed,
        runner: Runner,
        *,
        distinct: bool = False,
        steps: int | None = None,
    ) -> Iterator[Draws]:
        """The draws of `sample`, in one or more batches of bounded size."""
        size = amount("size", size)
        steps = None if steps is None else amount("steps", steps, least=1)
        sampler = self.sampler(method, size, runner)
        chains = [other.name for other in self.samplers if other.takes_steps]
        if steps is not None and not (sampler.takes_steps or (method == "auto" and chains)):
            raise InputError(
                f"steps is only for Markov chains. This model has {', '.join(chains) or 'none'}."
            )

        def draw(amount: int, seed: Seed) -> Iterator[Draws]:
            self.warn_about_data(sampler)
            yield from map(self.draws_of, sampler.batches(amount, steps, seed, runner))

        if size == 0:
            return iter([join(draw(1, seed), 1)[:0]])
        if distinct and (count := self.count_if_below(size, runner)) is not None:
            raise InputError(f"Cannot draw {size:,} distinct labelings: there are only {count:,}.")
        batches = without_repeats(draw, size, seed) if distinct else draw(size, seed)
        return runner.following("Drawing", size, batches)

    def sample(self, size: int, method: str, seed: Seed, runner: Runner, **options: Any) -> Draws:
        with runner.track("Drawing"):
            return join(self.stream(size, method, seed, runner, **options), size)

    def warn_about_data(self, sampler: Sampler) -> None:  # noqa: B027
        """Warn if the data is likely not what the user meant, in a way that this sampler meets."""
