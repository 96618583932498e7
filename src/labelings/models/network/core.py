"""The work behind a `Network`'s verbs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.feasibility import program_work, wanted_signs
from labelings.arrangement.geometry import MAX_RANK, Geometry
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.checks import whole_number
from labelings.compiled.bitsets import to_words
from labelings.errors import InputError, TooLarge
from labelings.exact.rationals import RationalMatrix
from labelings.intervals import exactly, joint_promise
from labelings.known.conditions import Conditions
from labelings.known.networks import AgreeingNetworks
from labelings.models.core import BaseCore
from labelings.models.draws import Draws
from labelings.models.fits import Fit, Realization, Target
from labelings.models.inputs import feature_columns
from labelings.models.network.results import NetworkDraws, NetworkFit, NetworkRealization
from labelings.networks.constructions import Staircase
from labelings.networks.descriptions.search import FOUND, OPEN
from labelings.networks.descriptions.workspace import Workspace, can_describe
from labelings.networks.estimates import estimate_labelings
from labelings.networks.fitting.best_fit import best_network, decide_labels
from labelings.networks.fitting.restarts import FitSearch
from labelings.networks.listing import catalogue_of, quick_catalogue
from labelings.networks.samplers.listed import every_labeling
from labelings.networks.samplers.table import NETWORK_SAMPLERS
from labelings.networks.samplers.trials import SEARCH_BUDGET
from labelings.networks.shape import Shape
from labelings.networks.shattering import shattered_by_search, shattered_by_slabs
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import OPERATION, QUICK, Work

_NEURON_SEED = 2**32
_MOST_LAYERS = 500


class NetworkCore(BaseCore):
    stored_name = "Network"
    draws_type, realization_type, fit_type = NetworkDraws, NetworkRealization, NetworkFit
    geometry: Geometry
    is_mirrored = True

    def __init__(self, points: RationalMatrix, hidden: list[int]) -> None:
        (self.n, self.n_features), self.hidden = points.shape, hidden
        self.geometry = Geometry(points.with_ones())
        self.shape = Shape(self.geometry, (*hidden, 1))
        self.staircase = Staircase(self.shape)
        self.bits_per_draw = self.n * sum(self.shape.widths)
        checking = 4 * self.n * self.shape.n_parameters * OPERATION
        self.weights_work = program_work(self.geometry.n, self.geometry.rank) + checking

    @property
    def points(self) -> RationalMatrix:
        return self.geometry.matrix.columns(slice(self.n_features))

    @property
    def samplers(self) -> Sequence[Sampler]:
        return [sampler(self.shape) for sampler in NETWORK_SAMPLERS]

    def agreeing(self, conditions: Conditions) -> AgreeingNetworks:
        return AgreeingNetworks(self, conditions)

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        if checkpoint is not None:
            raise InputError("A checkpoint is for a neuron or for hyperplanes.")
        warn_of_near_ties(self.geometry)
        if self.staircase.gives_everything:
            return 2**self.geometry.n
        if self.hidden[0] == 1:
            return count_chambers(self.geometry, limit, runner)
        return 2 * len(catalogue_of(self.shape, limit, runner).words)

    def quick_count(self, runner: Runner, work: Work = QUICK) -> int | None:
        needs_list = self.hidden[0] > 1 and not self.staircase.gives_everything
        if needs_list and quick_catalogue(self.shape, runner, work) is None:
            return None
        return super().quick_count(runner, work)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        if (count := self.quick_count(runner)) is not None:
            return exactly(count)
        if self.hidden[0] > 1:
            found = estimate_labelings(
                self.shape, self.count_bounds(), rtol, confidence, seed, runner
            )
            if found is not None:
                return found
        try:
            one = exactly(count_chambers(self.geometry, QUICK, runner))
        except TooLarge:
            one = estimate_chambers(
                self.geometry, rtol, confidence, seed.child(_NEURON_SEED), runner
            )
        if self.hidden[0] == 1:
            return one
        low = max(one.low, self.fewest_labelings())
        high = max(self.shape.most_labelings(self.n, one.high), low)
        note = "Only these bounds are known, from the count of one first-layer neuron."
        return Bounds(
            value=math.isqrt(low * high), low=low, high=high, note=note, **joint_promise(one)
        )

    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        warn_of_near_ties(self.geometry)
        gives_all = self.staircase.gives_everything
        catalogue = None if gives_all else catalogue_of(self.shape, limit, runner)
        return every_labeling(self.shape, catalogue)

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        if self.staircase.gives_everything or quick_catalogue(self.shape, runner) is not None:
            return self.listing(math.inf, runner)
        return None

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray | None:
        if self.staircase.gives_everything:
            return (labels != labels[:, self.geometry.source[self.geometry.row_of]]).any(axis=1)
        if (listed := super().outside(labels, runner)) is not None or not can_describe(self.shape):
            return listed
        distinct = labels[:, self.geometry.source]
        words = to_words(distinct == distinct[:, :1])

        def verdicts_on(part: np.ndarray) -> np.ndarray:
            return Workspace(self.shape, np.random.default_rng(0)).describe(part, SEARCH_BUDGET)[1]

        # If the first is left open, the others would take long, and likely tell no more.
        if verdicts_on(words[:1])[0] == OPEN or ((verdicts := verdicts_on(words)) == OPEN).any():
            return None
        splits_equal_rows = (labels != distinct[:, self.geometry.row_of]).any(axis=1)
        return splits_equal_rows | (verdicts != FOUND)

    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        signs, conflict = wanted_signs(self.geometry, labels)
        if conflict is not None:
            return NetworkRealization(realizable=False, conflict=conflict)
        decision = decide_labels(self.shape, signs > 0, size, seed, runner)
        if decision.draw is not None:
            return NetworkRealization(
                realizable=True, _witness=cast(NetworkDraws, self.draws_of(decision.draw))
            )
        if decision.conflict is None:
            return NetworkRealization(realizable=None, confidence=0.0)
        conflict = np.sort(self.geometry.source[decision.conflict])
        return NetworkRealization(realizable=False, conflict=conflict)

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        search = FitSearch(self.shape, target.labels, target.costs)
        best_network(search, size, seed, runner)
        return self.fit_of(target, self.draws_of(search.best), search.bound, search.starts)

    def fit_of(self, target: Target, witness: Draws, bound: int, starts: int = 0) -> Fit:
        fit = cast(NetworkFit, super().fit_of(target, witness, bound))
        return replace(fit, draws=starts, confidence=float(fit.errors == fit.lower_bound))

    def restricted(self, rows: np.ndarray) -> "NetworkCore":
        points = self.geometry.matrix.take(rows).columns(slice(self.n_features))
        return NetworkCore(points, self.hidden)

    def on_features(self, features: list[int]) -> "NetworkCore":
        return NetworkCore(feature_columns(self.geometry.matrix, features), self.hidden)

    def most_labelings(self, size: int) -> int:
        return self.shape.most_labelings(size)

    def fewest_labelings(self) -> int:
        return max(self.staircase.count, super().fewest_labelings())

    def shattered_rows(self) -> np.ndarray:
        return self.geometry.source[self.staircase.shattered]

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        best = self.staircase.shattered
        with runner.until_deadline():
            for rows in shattered_by_slabs(self.shape, seed, runner):
                best = max(best, rows, key=len)
            for rows in shattered_by_search(self.shape, best, seed.child(0), runner):
                best = rows
        return self.geometry.source[best]

    def named_bounds(self, vc_dimension: int | None) -> dict[str, int]:
        bounds = {"Cover's, over all neurons": self.most_labelings(self.n)}
        return bounds | super().named_bounds(vc_dimension)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.points.to_arrays(), "hidden": np.array(self.hidden)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "NetworkCore":
        return cls(RationalMatrix.from_arrays(arrays), checked_widths(arrays["hidden"].tolist()))


def checked_widths(hidden: Any) -> list[int]:
    is_list = isinstance(hidden, Sequence) and not isinstance(hidden, str | bytes)
    if not (is_list or np.ndim(hidden) == 1) or not len(hidden):
        raise InputError(f"hidden must list one or more widths, such as [3, 2], not {hidden!r}.")
    if len(hidden) > _MOST_LAYERS:
        raise TooLarge(f"A network may have {_MOST_LAYERS} hidden layers, not {len(hidden):,}.")
    widths = [whole_number("A hidden layer's width", width, least=1) for width in hidden]
    if max(widths) >= MAX_RANK:
        raise TooLarge(f"A hidden layer must have fewer than {MAX_RANK:,} neurons.")
    return widths
