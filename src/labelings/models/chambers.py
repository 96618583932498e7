"""What a neuron and an arrangement share: their members are the chambers of one geometry."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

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
from labelings.known.budgets import ErrorBudget
from labelings.known.chain import CornerChain
from labelings.models.core import Core
from labelings.models.draws import Draws
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Guarantee, Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.known import Known
from labelings.sampling.sampler import LISTED, Batch, Sampler
from labelings.work import Work

_CHECKS_PER_TASK = 32


class ChamberDraws(Draws):
    """Draws that find a point in each chamber when asked."""

    @cached_property
    def _chamber_labels(self) -> np.ndarray:
        """The packed labels of the geometry's given rows."""
        return self._core.cone_packed(self.packed)

    @cached_property
    def _points(self) -> np.ndarray:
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


class ChamberCore(Core):
    """Rows are the geometry's given rows, unless `own_labels` and `cone_labels` say otherwise."""

    samplers = CHAMBER_SAMPLERS

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = self.subject = self.chambers = geometry
        self.n, self.rank = geometry.n_given - geometry.affine, geometry.rank - geometry.affine

    @property
    def own_rows(self) -> slice:
        """The geometry's given rows that are the model's."""
        return slice(int(self.geometry.affine), self.geometry.affine + self.n)

    @cached_property
    def fixed_rows(self) -> np.ndarray:
        """A mask of the others. They always have the label 1, and are never shown."""
        is_fixed = np.ones(self.geometry.n_given, bool)
        is_fixed[self.own_rows] = False
        return is_fixed

    @cached_property
    def fixed_signs(self) -> np.ndarray:
        """For each distinct row, the sign that those give it, or 0."""
        signs = np.zeros(self.geometry.n, np.int8)
        signs[self.geometry.row_of[self.fixed_rows]] = self.geometry.orientation[self.fixed_rows]
        return signs

    def on_given_rows(self, values: np.ndarray) -> np.ndarray:
        """A value for each of the model's rows, with 0 for the fixed rows."""
        padded = np.zeros(self.geometry.n_given, values.dtype)
        padded[self.own_rows] = values
        return padded

    def own_labels(self, packed: np.ndarray) -> np.ndarray:
        """The inverse of `cone_packed`."""
        return np.ascontiguousarray(packed)

    def cone_packed(self, packed: np.ndarray) -> np.ndarray:
        """`cone_labels`, for packed labelings."""
        if not self.cone_labels(np.zeros(self.n, bool)).any():
            return packed
        labels = np.unpackbits(packed, axis=1, count=self.n).view(bool)
        return np.packbits(self.cone_labels(labels), axis=1)

    def cone_labels(self, labels: np.ndarray) -> np.ndarray:
        """What bool labels, along the last axis, ask of the geometry's given rows."""
        return labels

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        warn_of_near_ties(self.geometry)
        return count_chambers(self.geometry, limit, runner, checkpoint)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        warn_of_near_ties(self.geometry)
        return estimate_chambers(self.geometry, rtol, confidence, seed, runner)

    def best_estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        if (count := self.quick_count(runner)) is None:
            return estimate_chambers(self.geometry, rtol, confidence, seed, runner)
        return exact_estimate(self.geometry, count)

    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        warn_of_near_ties(self.geometry)
        return (self.draws_of(batch_of(c, LISTED)) for c in list_chambers(self.geometry, runner))

    def conflict(self, labels: np.ndarray) -> np.ndarray | None:
        """A minimal set of rows whose labels nothing gives, or None."""
        programs, labels = Feasibility(self.geometry), self.cone_labels(labels)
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

    def budget(self, signed_costs: np.ndarray, most: int) -> ErrorBudget:
        """From how much each row wants the label 1, or if negative the label 0."""
        costs = self.on_given_rows(np.abs(signed_costs))
        return ErrorBudget.of(
            self.geometry, np.where(self.cone_labels(signed_costs > 0), costs, -costs), most
        )

    def chain_budget(self, known: Known) -> ErrorBudget:
        return self.budget(known.signed_costs, known.max_errors)

    def chain_given(self, known: Known) -> MarkovChain | None:
        if self.geometry.rank < 2:
            return None
        return CornerChain(self.geometry, self.chain_budget(known))

    def witness(self, labels: np.ndarray) -> Any:
        return self.draws_type(self, Batch(np.packbits(labels)[None], LISTED))

    def most_labelings(self, size: int) -> int:
        size = min(size, self.geometry.n - self.geometry.affine)
        return (binomial_sum if self.geometry.affine else cover_bound)(size, self.rank)

    @property
    def is_mirrored(self) -> bool:
        return not self.fixed_rows.any() and bool((self.geometry.row_of >= 0).all())

    @property
    def weights_work(self) -> Work:
        return program_work(self.geometry.n, self.geometry.rank)

    def shattered_rows(self) -> np.ndarray:
        """Exactly the sets of independent rows are shattered."""
        geometry = self.geometry
        return np.sort(geometry.source[geometry.greedy_basis[geometry.affine :]]) - geometry.affine

    def most_shattered(self) -> int:
        return self.rank

    def classical_bounds(self) -> tuple[int, int]:
        return classical_bounds(self.geometry)

    def named_bounds(self, vc_dimension: int | None) -> dict[str, int]:
        return dict(zip(("Cover's bound", "Sauer's bound"), self.classical_bounds(), strict=True))

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        return count_if_below(self.geometry, size, runner)

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray:
        tasks = np.array_split(self.cone_labels(labels), 1 + len(labels) // _CHECKS_PER_TASK)
        parts = runner.tracked("Checking", len(labels), _conflicting, self.geometry, tasks)
        return np.concatenate(list(parts))

    def draws_of(self, batch: Batch) -> Draws:
        return super().draws_of(replace(batch, packed=self.own_labels(batch.packed)))

    def warn_about_data(self, sampler: Sampler) -> None:
        if sampler.sees_near_ties:
            warn_of_near_ties(self.geometry)


def _conflicting(geometry: Geometry, labels: np.ndarray) -> np.ndarray:
    programs, found = Feasibility(geometry), np.empty(len(labels), bool)
    for i, row in enumerate(labels):
        stop_if_asked()
        found[i] = find_conflict(programs, row) is not None
    return found
