"""What a neuron's verbs return."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.checks import fits_in_memory
from labelings.errors import InputError
from labelings.exact.signs import nonnegative
from labelings.models.chambers import ChamberDraws
from labelings.models.fits import Fit, Realization
from labelings.models.inputs import new_points
from labelings.results import Displayed, Guarantee, plural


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
        point = self._exact_point(i)
        return (point[:-1], point[-1]) if self._core.has_bias else (point, Fraction(0))

    def predict(self, X: Any) -> np.ndarray:
        """The labels, of shape `(k, len(X))`, that each draw's weights give new points."""
        points = new_points(X, self._core)
        fits_in_memory("The predictions", len(self) * points.shape[0], "Take a slice of the draws.")
        return nonnegative(points, np.column_stack([self.weights, self.bias]))

    @property
    def _parameters(self) -> np.ndarray:
        return self._float_points("weights", ".exact_weights(i)")


class _OneNeuron:
    _witness: Any

    @property
    def weights(self) -> np.ndarray | None:
        """Shape `(d,)`: `X @ weights + bias >= 0` gives the labels. None if nothing does."""
        return None if self._witness is None else self._witness.weights[0]

    @property
    def bias(self) -> float | None:
        return None if self._witness is None else float(self._witness.bias[0])

    def exact_weights(self, i: int = 0) -> tuple[list[Fraction], Fraction] | None:
        """The weights and bias as fractions. They exist even where floats do not."""
        return None if self._witness is None else self._witness.exact_weights(i)


@dataclass(frozen=True, kw_only=True, eq=False)
class NeuronRealization(_OneNeuron, Realization):
    _witness: NeuronDraws | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class NeuronFit(_OneNeuron, Fit):
    _witness: NeuronDraws = field(repr=False)

    def predict(self, X: Any) -> np.ndarray:
        """The labels that the weights give new points."""
        return self._witness.predict(X)[0]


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
