"""The work behind one threshold neuron, and what its verbs return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.whole_points import whole_point
from labelings.checks import fits_in_memory
from labelings.exact.algebraic.matrices import matrix_from_arrays
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative
from labelings.fitting.few_features import least_loss_with_few
from labelings.models.chambers import ChamberCore, ChamberDraws
from labelings.models.fits import Fit, Realization, Target
from labelings.models.inputs import feature_columns, new_points
from labelings.parallel import Runner, Seed
from labelings.results import plural
from labelings.sampling.sampler import Batch


class NeuronDraws(ChamberDraws):
    """Labelings of a neuron. Weights are found, and checked, when first asked for."""

    _core: "NeuronCore"

    @property
    def weights(self) -> np.ndarray:
        """Shape `(k, d)`: `X @ weights[i] + bias[i] >= 0` is `labels[i]`.

        Raises `PrecisionError` rather than return weights that might not give their labels.
        """
        return self._parameters[:, : self._core.n_features]

    @property
    def bias(self) -> np.ndarray:
        """Shape `(k,)`; zeros for a neuron without a bias."""
        return self._parameters[:, -1] if self._core.has_bias else np.zeros(len(self))

    def exact_weights(self, i: int) -> tuple[list[Fraction], Fraction]:
        """The weights and bias of draw `i` as fractions. They exist even where floats do not."""
        return self._split(self._exact_point(i))

    def predict(self, X: Any) -> np.ndarray:
        """The labels, of shape `(k, len(X))`, that each draw's weights give new points."""
        points = new_points(X, self._core)
        fits_in_memory("The predictions", len(self) * points.shape[0], "Take a slice of the draws.")
        return nonnegative(points, np.column_stack([self.weights, self.bias]))

    @property
    def _parameters(self) -> np.ndarray:
        return self._float_points("weights", ".exact_weights(i)")

    def _short_point(self, i: int) -> list[Fraction]:
        one, core = self._one(i), self._core
        arrays = core.data.matrix, one.labels[0], one._points[0]
        point = whole_point(*arrays, has_bias=core.has_bias, signs=core.signs)
        return self._exact_point(i) if point is None else point

    @cached_property
    def _short_rule(self) -> tuple[list[Fraction], Fraction]:
        """The weights and bias of the first draw, as small whole numbers where the data allow."""
        return self._split(self._short_point(0))

    @cached_property
    def _short_floats(self) -> np.ndarray:
        """The same rule, so that a fit predicts as its score card does."""
        self.weights  # noqa: B018 (raises if no floats give the labels)
        weights, bias = self._short_rule
        return np.array([*weights, bias], float)

    def _split(self, point: list[Fraction]) -> tuple[list[Fraction], Fraction]:
        return (point[:-1], point[-1]) if self._core.has_bias else (point, Fraction(0))


class DrawsOnFeatures(NeuronDraws):
    """The draws of a neuron on some features, with the weight 0 for all the others."""

    def __init__(self, core: "NeuronCore", part: NeuronDraws, features: list[int]) -> None:
        super().__init__(core, Batch(part.packed, part.guarantee))
        self._part, self._features = part, features

    @property
    def _parameters(self) -> np.ndarray:
        return self._padded(self._part._parameters, 0.0)

    def _exact_point(self, i: int) -> list[Fraction]:
        return self._padded(np.array(self._part._exact_point(i), object), Fraction(0)).tolist()

    def _short_point(self, i: int) -> list[Fraction]:
        return self._padded(np.array(self._part._short_point(i), object), Fraction(0)).tolist()

    def _take(self, which: Any) -> "DrawsOnFeatures":
        return DrawsOnFeatures(self._core, self._part._take(which), self._features)

    def _padded(self, points: np.ndarray, zero: Any) -> np.ndarray:
        core = self._core
        padded = np.full((*points.shape[:-1], core.n_features + core.has_bias), zero)
        padded[..., self._features + [-1] * core.has_bias] = points
        return padded


class _OneNeuron:
    _witness: NeuronDraws | None

    @property
    def weights(self) -> np.ndarray | None:
        """Shape `(d,)`: `X @ weights + bias >= 0` gives the labels. None if nothing does."""
        return None if self._witness is None else self._witness._short_floats[:-1].copy()

    @property
    def bias(self) -> float | None:
        return None if self._witness is None else float(self._witness._short_floats[-1])

    def exact_weights(self, i: int = 0) -> tuple[list[Fraction], Fraction] | None:
        """The weights and the bias as fractions: small whole numbers where the data allow.

        They exist even where floats do not.
        """
        if self._witness is None:
            return None
        self._witness._one(i)  # there is no other
        weights, bias = self._witness._short_rule
        return list(weights), bias


class NeuronRealization(_OneNeuron, Realization):
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class NeuronFit(_OneNeuron, Fit):
    _witness: NeuronDraws = field(repr=False)

    def predict(self, X: Any) -> np.ndarray:
        """The labels that the weights give new points."""
        witness = self._witness
        return nonnegative(new_points(X, witness._core), witness._short_floats[None])[0]


class NeuronCore(ChamberCore):
    """Its geometry's rows are the points, with a last column of ones for any bias."""

    stored_name = "Neuron"
    draws_type, realization_type, fit_type = NeuronDraws, NeuronRealization, NeuronFit

    def __init__(self, points: RationalMatrix, has_bias: bool) -> None:
        super().__init__(Geometry(points.with_ones() if has_bias else points), points.shape[0])
        self.n_features, self.has_bias = points.shape[1], has_bias
        self.signs = np.zeros(self.n_features, np.int8)
        self.data = self.geometry  # that of the model's own rows alone

    @property
    def points(self) -> RationalMatrix:
        return self.data.matrix.columns(slice(self.n_features))

    def best_fit(
        self, target: Target, size: int, seed: Seed, runner: Runner, max_features: int | None = None
    ) -> Fit:
        if max_features is None:
            return super().best_fit(target, size, seed, runner)
        fitted, bound, features = least_loss_with_few(
            self.geometry,
            self.geometry_labels(target.labels),
            self.on_geometry_rows(target.costs),
            runner,
            n_features=self.n_features,
            max_features=max_features,
            fixed=self.fixed_rows,
        )
        part = cast(NeuronDraws, self.on_features(features).witness(fitted[self.own_rows]))
        fit = self.fit_of(target, DrawsOnFeatures(self, part, features), bound)
        return replace(fit, _conditions=f" with at most {plural(max_features, 'feature')}")

    @property
    def conditions_in_words(self) -> str:
        """What limits the weights, to follow a noun in a sentence."""
        return " through the origin" * (not self.has_bias) + " with these signs" * any(self.signs)

    def restricted(self, rows: np.ndarray) -> "NeuronCore":
        points = self.geometry.matrix.take(rows).columns(slice(self.n_features))
        return NeuronCore(points, self.has_bias)

    def on_features(self, features: list[int]) -> "NeuronCore":
        return NeuronCore(feature_columns(self.geometry.matrix, features), self.has_bias)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.points.to_arrays(), "bias": np.array(self.has_bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "NeuronCore":
        return cls(matrix_from_arrays(arrays), bool(arrays["bias"]))
