"""A model as the rest of the package sees it.

The capacity measures, the audit, the plots, the report and the command ask a `Core` for what they
need, and never which model it is.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.bool_tables import row_keys
from labelings.errors import InputError, TooLarge
from labelings.exact.rationals import RationalMatrix
from labelings.known.agreeing import Agreeing
from labelings.known.conditions import Conditions
from labelings.models.draws import Draws
from labelings.models.fits import Fit, Realization, Target
from labelings.models.limits import Limits
from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import QUICK, Work


class Core(Limits):
    """A set of labelings of `n` rows. What is "quick" never depends on what earlier calls found.

    Attributes:
        columns: The names of a data frame's features.
        geometry: The hyperplanes that its rows are, if they are any.
        has_chambers: Whether it is a neuron or an arrangement, with no known labels.
        is_mirrored: Whether the complement of every labeling is known to be one too.
        bits_per_draw: The labels that one draw holds, those of hidden neurons included.
        weights_work: For the weights of one fit, which wait until they are asked for.
    """

    columns: Sequence[str] = ()
    geometry: Geometry | None = None
    has_chambers = False
    is_mirrored = False
    bits_per_draw: int
    weights_work: Work = 0.0

    @property
    def points(self) -> RationalMatrix | None:
        """The data, if the rows are points that weights act on."""
        return None

    @property
    def hypotheses(self) -> np.ndarray | None:
        """Its table, repeats included, if it was given as one."""
        return None

    # Counting.

    @abstractmethod
    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        """The number of labelings. Raises `TooLarge` at once if that takes over the `limit`."""

    @abstractmethod
    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """The number of labelings, as an interval of integers."""

    def count_or_estimate(
        self, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval:
        """The same, but exact if that is quick. Override it if `estimate` does not try."""
        return self.estimate(rtol, confidence, seed, runner)

    def quick_count(self, runner: Runner, work: Work = QUICK) -> int | None:
        """The count, if so much work finds it."""
        with suppress(TooLarge):
            return self.count(work, runner)
        return None

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        """The count, if it is known to be less than `size`."""
        count = self.quick_count(runner) if size > self.fewest_labelings() else None
        return count if count is not None and count < size else None

    # Listing.

    @abstractmethod
    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        """Every labeling once. The `limit` is on what comes before the first batch."""

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        """`listing`, if it starts soon."""
        return self.listing(QUICK, runner)

    # Fitting.

    @abstractmethod
    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        """`size` and `seed` serve a random search, if one is needed."""

    @abstractmethod
    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        """The best that is found while the runner allows."""

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray | None:
        """For each of some labelings, whether the model cannot give it; None if undecided."""
        if (listing := self.quick_listing(runner)) is None:
            return None
        keys, is_outside = row_keys(np.packbits(labels, axis=1)), np.ones(len(labels), bool)
        for batch in listing:
            is_outside &= ~np.isin(keys, row_keys(batch.packed))
        return is_outside

    # Parts of the data.

    @abstractmethod
    def restricted(self, rows: np.ndarray) -> "Core":
        """The labelings of these rows or, where they are out of reach, some of them."""

    def on_features(self, features: list[int]) -> "Core":
        """The same architecture on some of the columns of `points`."""
        raise InputError("This model has no features.")

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        """`shattered_rows`, with such search as the runner allows."""
        return self.shattered_rows()

    # What `drawing` needs.

    @property
    @abstractmethod
    def samplers(self) -> Sequence[Sampler]:
        """Its methods of drawing, strongest promise first."""

    @abstractmethod
    def draws_of(self, batch: Batch) -> Draws:
        """What a user gets, from what one of those samplers made."""


class BaseCore(Core):
    """The core of a model with no known labels. Draws and fits belong to one, and store it.

    Attributes:
        stored_name: What a file of draws calls it.
        format_version: That of such a file: the earliest that can hold it.
    """

    stored_name: ClassVar[str]
    format_version: ClassVar[int] = 2
    draws_type: ClassVar[type[Draws]]
    realization_type: ClassVar[type[Realization]]
    fit_type: ClassVar[type[Fit]]

    @abstractmethod
    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        """`listing`, in batches like its samplers'."""

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "BaseCore": ...

    def agreeing(self, conditions: Conditions) -> Agreeing:
        """Its labelings that meet the conditions."""
        return Agreeing(self, conditions)

    def own_labels(self, packed: np.ndarray) -> np.ndarray:
        """The packed labels of the model's rows, from those of a batch, which may have more."""
        return packed

    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        return map(self.draws_of, self.listed_batches(limit, runner))

    def draws_of(self, batch: Batch) -> Draws:
        return self.draws_type(self, replace(batch, packed=self.own_labels(batch.packed)))

    def fit_of(self, target: Target, witness: Draws, bound: int, starts: int = 0) -> Fit:
        """From one draw, a bound on the cost of any, and the `starts` of a random search."""
        outcome = target.outcome(witness.labels[0].copy(), bound)
        return self.fit_type(**outcome, _witness=witness)
