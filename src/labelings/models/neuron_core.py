"""The work behind one threshold neuron."""

from typing import Any

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.errors import InputError, warn
from labelings.exact.algebraic.matrices import matrix_from_arrays
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative
from labelings.fitting.few_features import least_loss_with_few
from labelings.fitting.search import least_loss
from labelings.models.chambers import ChamberCore
from labelings.models.core import Layer, Target
from labelings.models.inputs import feature_columns
from labelings.models.neuron_results import (
    DrawsOnFeatures,
    Gates,
    NeuronDraws,
    NeuronFit,
    NeuronRealization,
)
from labelings.parallel import Runner, Seed


class NeuronCore(ChamberCore):
    stored_name, draws_type = "Neuron", NeuronDraws

    def __init__(self, points: RationalMatrix, has_bias: bool) -> None:
        self.n_features, self.has_bias = points.shape[1], has_bias
        self.signs = np.zeros(self.n_features, np.int8)
        if has_bias:
            points = points.with_ones()
        super().__init__(Geometry(points))

    @property
    def data(self) -> Geometry:
        """The geometry of the model's own rows alone."""
        return self.geometry

    @property
    def points(self) -> RationalMatrix:
        return self.data.matrix.columns(slice(self.n_features))

    def realize(
        self, labels: np.ndarray, size: int, seed: Seed, runner: Runner
    ) -> NeuronRealization:
        if (conflict := self.conflict(labels)) is not None:
            return NeuronRealization(realizable=False, conflict=conflict)
        return NeuronRealization(realizable=True, _witness=self.witness(labels))

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> NeuronFit:
        fitted, lower_bound = least_loss(*self._loss(target), runner, fixed=self.fixed_rows)
        fitted = fitted[self.own_rows]
        return NeuronFit(**target.outcome(fitted, lower_bound), _witness=self.witness(fitted))

    def best_fit_with_few(self, target: Target, max_features: Any, runner: Runner) -> NeuronFit:
        fitted, lower_bound, features = least_loss_with_few(
            *self._loss(target),
            runner,
            n_features=self.n_features,
            max_features=max_features,
            fixed=self.fixed_rows,
        )
        fitted = fitted[self.own_rows]
        witness = DrawsOnFeatures(self, self.on_features(features).witness(fitted), features)
        return NeuronFit(**target.outcome(fitted, lower_bound), _witness=witness)

    def _loss(self, target: Target) -> tuple[Geometry, np.ndarray, np.ndarray]:
        return self.geometry, self.cone_labels(target.labels), self.on_given_rows(target.costs)

    def restricted(self, rows: np.ndarray) -> "NeuronCore":
        points = self.geometry.matrix.take(rows).columns(slice(self.n_features))
        return NeuronCore(points, self.has_bias)

    def on_features(self, features: list[int]) -> "NeuronCore":
        return NeuronCore(feature_columns(self.geometry.matrix, features), self.has_bias)

    def layers_of(self, draws: NeuronDraws, i: int, *, exact: bool) -> list[Layer]:
        weights, bias = draws.exact_weights(i) if exact else (draws.weights[i], draws.bias[i])
        return [(np.array(weights)[:, None], np.array([bias]))]

    def labels_of_gates(self, gates: Any) -> np.ndarray:
        if isinstance(gates, Gates):
            gates = np.vstack([gates.matrix, gates.bias])[: self.n_features + self.has_bias]
        weights = rational_matrix(gates, "gates").floats
        if len(weights) == self.n_features + self.has_bias:
            return nonnegative(self.data.matrix, weights.T)
        if len(weights) != self.n_features:
            more = ", or one more for the biases" if self.has_bias else ""
            raise InputError(
                f"gates must have one row for each of {self.n_features} features{more}, and one "
                f"column for each gate, not shape {weights.shape}."
            )
        warn(
            "The gates have no last row of biases, so those are taken as 0. To compare them with "
            "a neuron that has none, use bias=False (--no-bias)."
        )
        return nonnegative(self.points, weights.T)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.points.to_arrays(), "bias": np.array(self.has_bias)}

    @classmethod
    def from_arrays(cls, arrays: Any) -> "NeuronCore":
        return cls(matrix_from_arrays(arrays), bool(arrays["bias"]))
