"""What a neuron's verbs return."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.whole_points import whole_point
from labelings.checks import fits_in_memory
from labelings.errors import InputError
from labelings.exact.signs import nonnegative
from labelings.models.chambers import ChamberDraws
from labelings.models.fits import Fit, Realization
from labelings.models.inputs import new_points
from labelings.results import Displayed, Guarantee, plural
from labelings.sampling.sampler import Batch


class NeuronDraws(ChamberDraws):
    """Labelings of a neuron. Weights are found, and checked, when first asked for."""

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

    def _split(self, point: list[Fraction]) -> tuple[list[Fraction], Fraction]:
        return (point[:-1], point[-1]) if self._core.has_bias else (point, Fraction(0))


class DrawsOnFeatures(NeuronDraws):
    """The draws of a neuron on some features, with the weight 0 for all the others."""

    def __init__(self, core: Any, part: NeuronDraws, features: list[int]) -> None:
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
    _witness: Any

    @property
    def weights(self) -> np.ndarray | None:
        """Shape `(d,)`: `X @ weights + bias >= 0` gives the labels. None if nothing does."""
        return None if self._witness is None else self._floats[:-1].copy()

    @property
    def bias(self) -> float | None:
        return None if self._witness is None else float(self._floats[-1])

    def exact_weights(self, i: int = 0) -> tuple[list[Fraction], Fraction] | None:
        """The weights and the bias as fractions: small whole numbers where the data allow.

        They exist even where floats do not.
        """
        if self._witness is None:
            return None
        self._witness._one(i)  # there is no other
        return self._witness._split(list(self._short_point))

    @cached_property
    def _short_point(self) -> list[Fraction]:
        return self._witness._short_point(0)

    @cached_property
    def _floats(self) -> np.ndarray:
        """The same rule, so that it predicts as its score card does."""
        self._witness.weights  # noqa: B018 (raises if no floats give the labels)
        weights, bias = self._witness._split(self._short_point)
        return np.array([*weights, bias], float)


@dataclass(frozen=True, kw_only=True, eq=False)
class NeuronRealization(_OneNeuron, Realization):
    _witness: NeuronDraws | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class NeuronFit(_OneNeuron, Fit):
    _witness: NeuronDraws = field(repr=False)

    def predict(self, X: Any) -> np.ndarray:
        """The labels that the weights give new points."""
        return nonnegative(new_points(X, self._witness._core), self._floats[None])[0]


def readable_layers(fit: Any) -> tuple[Any, list[tuple[np.ndarray, np.ndarray]]]:
    """The core behind a neuron's or a network's fit, and the layers of its `exact_weights`."""
    if not hasattr(fit, "exact_weights"):
        raise InputError("This needs the fit of a Neuron or a Network.")
    layers = fit.exact_weights()
    if isinstance(fit, NeuronFit):
        layers = [(np.array(layers[0], object)[:, None], np.array([layers[1]]))]
    return fit._witness._core, layers


@dataclass(frozen=True, kw_only=True, eq=False)
class Gates(Displayed):
    """Distinct activation patterns, as gates for convex ReLU training.

    Gates without a bias convert to their `matrix`, so `X @ gates` and `np.asarray(gates)` work.

    Attributes:
        matrix: float32, of shape `(d, m)`.
        bias: float32, of shape `(m,)`; zeros for a neuron without a bias.
        patterns: bool, of shape `(n, m)`: `X @ matrix + bias >= 0`, in float32 or wider.
        unsafe: The gates for which float32 is not sure to give the pattern. They are kept in
            place, since redrawing them would bias the sample.
        guarantee: The law of the patterns.
    """

    matrix: np.ndarray
    bias: np.ndarray
    patterns: np.ndarray
    unsafe: np.ndarray
    guarantee: Guarantee

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.bias.any():
            raise InputError(
                "These gates have biases, which a matrix alone would lose. Use "
                "X @ gates.matrix + gates.bias, or draw them from Neuron(X, bias=False)."
            )
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def __str__(self) -> str:
        held = f"all but {len(self.unsafe):,}" if len(self.unsafe) else "all"
        return f"{plural(len(self.bias), 'gate')}; float32 holds {held}. {self.guarantee}"
