"""What a neuron and an arrangement share: their members are the chambers of one geometry."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from labelings.arrangement.count.estimates import (
    classical_bounds,
    estimate_chambers,
    exact_estimate,
)
from labelings.arrangement.count.whitney import count_chambers, count_if_below
from labelings.arrangement.feasibility import Feasibility, can_give, find_conflict, program_work
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.arrangement.points import exact_point, points_inside
from labelings.arrangement.samplers.table import CHAMBER_SAMPLERS
from labelings.arrangement.samplers.uniform import batch_of
from labelings.combinatorics import binomial_sum, cover_bound
from labelings.errors import PrecisionError
from labelings.exact.signs import as_fractions
from labelings.fitting.search import least_loss
from labelings.known.agreeing import Agreeing
from labelings.known.chambers.agreeing import AgreeingChambers
from labelings.known.conditions import Conditions
from labelings.models.core import BaseCore
from labelings.models.draws import Draws
from labelings.models.fits import Fit, Realization, Target
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Guarantee, Interval
from labelings.sampling.sampler import LISTED, Batch, Sampler
from labelings.work import Work

_CHECKS_PER_TASK = 32


class ChamberDraws(Draws):
    """Draws that find a point in each chamber when asked."""

    _core: "ChamberCore"

    @cached_property
    def _chamber_labels(self) -> np.ndarray:
        return self._core.geometry_packed(self.packed)

    @cached_property
    def _points(self) -> np.ndarray:
        """With NaN for a chamber in which no floats were found."""
        flags, hints = self._batch.flags, self._batch.weights
        return points_inside(self._core.geometry, self._chamber_labels, flags, hints)

    def _float_points(self, what: str, remedy: str) -> np.ndarray:
        missing = np.flatnonzero(np.isnan(self._points).any(axis=1))
        if len(missing):
            raise PrecisionError.for_draws(missing, len(self), what, remedy)
        return self._points

    def _exact_point(self, i: int) -> list[Fraction]:
        one, geometry = self._one(i), self._core.geometry
        if np.isnan(one._points).any():
            return exact_point(geometry, geometry.unpack(one._chamber_labels[0]))
        return list(as_fractions(one._points[0]))

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        return {"points": self._points} if weights or self._batch.weights is not None else {}

    @staticmethod
    def _restored(packed: np.ndarray, guarantee: Guarantee, stored: dict[str, np.ndarray]) -> Batch:
        return Batch(packed, guarantee, weights=stored.get("points"))

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"points": self._core.geometry.matrix.shape[1:]}


class ChamberCore(BaseCore):
    """The chambers in which some of the geometry's given rows are fixed to the label 1.

    The hyperplane at infinity is such a row, and so is the axis of a weight with a sign.

    Attributes:
        own_rows: The others, which are the model's `n` rows.
        fixed_rows: A mask of the fixed ones.
        fixed_signs: For each distinct row, the sign that those give it, or 0.
        is_flipped: A mask of the zero rows that the model labels 0. The geometry labels them 1.
    """

    geometry: Geometry
    has_chambers = True

    def __init__(self, geometry: Geometry, n: int, *, zero_label: bool = True) -> None:
        self.geometry, self.rank = geometry, geometry.rank - geometry.affine
        self.n = self.bits_per_draw = n
        self.own_rows = slice(int(geometry.affine), geometry.affine + n)
        self.fixed_rows = ~self.on_geometry_rows(np.ones(n, bool))
        self.fixed_signs = np.zeros(geometry.n, np.int8)
        self.fixed_signs[geometry.row_of[self.fixed_rows]] = geometry.orientation[self.fixed_rows]
        is_zero = geometry.row_of < 0
        self.is_flipped = is_zero & (not zero_label)
        self.is_mirrored = not (self.fixed_rows.any() or is_zero.any())
        self.weights_work = program_work(geometry.n, geometry.rank)
        self._has_same_labels = not (self.fixed_rows.any() or self.is_flipped.any())

    # Between the model's rows and the geometry's given rows.

    def on_geometry_rows(self, values: np.ndarray) -> np.ndarray:
        """From values along the last axis. The fixed rows get 0."""
        padded = np.zeros((*values.shape[:-1], self.geometry.n_given), values.dtype)
        padded[..., self.own_rows] = values
        return padded

    def geometry_labels(self, labels: np.ndarray) -> np.ndarray:
        """What the model's bool labels, along the last axis, ask of the geometry's rows."""
        if self._has_same_labels:
            return labels
        return self.on_geometry_rows(labels) ^ (self.fixed_rows | self.is_flipped)

    def geometry_packed(self, packed: np.ndarray) -> np.ndarray:
        """The same for packed labelings."""
        if self._has_same_labels:
            return packed
        labels = np.unpackbits(packed, axis=1, count=self.n).view(bool)
        return np.packbits(self.geometry_labels(labels), axis=1)

    def own_labels(self, packed: np.ndarray) -> np.ndarray:
        if self.geometry.affine:
            packed = np.packbits(np.unpackbits(packed, axis=1)[:, self.own_rows], axis=1)
        if not self._has_same_labels:
            is_kept = np.packbits(~self.is_flipped[self.own_rows])
            packed = packed[:, : len(is_kept)] & is_kept
        return np.ascontiguousarray(packed)

    def batch_of(self, labels: np.ndarray) -> Batch:
        """One of the model's labelings, as a sampler would give it."""
        return Batch(np.packbits(self.geometry_labels(labels))[None], LISTED)

    def witness(self, labels: np.ndarray) -> Draws:
        return self.draws_of(self.batch_of(labels))

    # The verbs.

    @property
    def samplers(self) -> Sequence[Sampler]:
        return [sampler(self.geometry) for sampler in CHAMBER_SAMPLERS]

    def agreeing(self, conditions: Conditions) -> Agreeing:
        return (AgreeingChambers if self.geometry.n else Agreeing)(self, conditions)

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        warn_of_near_ties(self.geometry)
        return count_chambers(self.geometry, limit, runner, checkpoint)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        warn_of_near_ties(self.geometry)
        return estimate_chambers(self.geometry, rtol, confidence, seed, runner)

    def count_or_estimate(
        self, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval:
        if (count := self.quick_count(runner)) is None:
            return estimate_chambers(self.geometry, rtol, confidence, seed, runner)
        return exact_estimate(self.geometry, count)

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        return count_if_below(self.geometry, size, runner)

    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        warn_of_near_ties(self.geometry)
        return (batch_of(chambers, LISTED) for chambers in list_chambers(self.geometry, runner))

    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        if (conflict := self.conflict(labels)) is not None:
            return self.realization_type(realizable=False, conflict=conflict)
        return self.realization_type(realizable=True, _witness=self.witness(labels))

    def conflict(self, labels: np.ndarray) -> np.ndarray | None:
        """A minimal set of rows whose labels nothing gives, or None."""
        programs, labels = Feasibility(self.geometry), self.geometry_labels(labels)
        if (rows := find_conflict(programs, labels)) is None:
            return None
        rows = rows[~self.fixed_rows[rows]]
        if self.fixed_rows.any():  # with the help of the fixed rows, fewer may conflict
            asked = self.fixed_rows.astype(np.int8)
            asked[rows] = np.where(labels[rows], 1, -1)
            for row in rows:
                asked[row] *= can_give(programs, asked * (np.arange(len(asked)) != row))
            rows = rows[asked[rows] != 0]
        return rows - self.own_rows.start

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        labels, costs = self.geometry_labels(target.labels), self.on_geometry_rows(target.costs)
        fitted, bound = least_loss(self.geometry, labels, costs, runner, fixed=self.fixed_rows)
        return self.fit_of(target, self.draws_of(Batch(np.packbits(fitted)[None], LISTED)), bound)

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray:
        tasks = np.array_split(self.geometry_labels(labels), 1 + len(labels) // _CHECKS_PER_TASK)
        parts = runner.tracked("Checking", len(labels), _conflicting, self.geometry, tasks)
        return np.concatenate(list(parts))

    # Limits.

    def most_labelings(self, size: int) -> int:
        size = min(size, self.geometry.n - self.geometry.affine)
        return (binomial_sum if self.geometry.affine else cover_bound)(size, self.rank)

    def classical_bounds(self) -> tuple[int, int]:
        return classical_bounds(self.geometry)

    def shattered_rows(self) -> np.ndarray:
        """Exactly the sets of independent rows are shattered."""
        geometry = self.geometry
        return np.sort(geometry.source[geometry.greedy_basis[geometry.affine :]]) - geometry.affine

    def most_shattered(self) -> int:
        return self.rank


def _conflicting(geometry: Geometry, labels: np.ndarray) -> np.ndarray:
    programs, found = Feasibility(geometry), np.empty(len(labels), bool)
    for i, row in enumerate(labels):
        stop_if_asked()
        found[i] = find_conflict(programs, row) is not None
    return found
