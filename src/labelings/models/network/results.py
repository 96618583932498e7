"""What a network's verbs return."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from labelings.checks import fits_in_memory
from labelings.errors import PrecisionError
from labelings.models.draws import Draws, Origin
from labelings.models.fits import Fit, Realization
from labelings.models.inputs import OnPoints, new_points
from labelings.networks.batches import NetworkBatch
from labelings.networks.shape import Shape
from labelings.networks.weights import exact_layers, find_parameters, forward
from labelings.parallel import Runner
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch

Layers = list[tuple[np.ndarray, np.ndarray]]


class _NetworkOrigin(OnPoints, Origin, Protocol):
    shape: Shape


class NetworkDraws(Draws):
    """Labelings of a network. Weights are found, and checked, when first asked for."""

    _core: _NetworkOrigin
    _batch: NetworkBatch

    @property
    def layers(self) -> Layers:
        """For each layer, weights of shape `(k, in, out)` and biases of shape `(k, out)`.

        A layer maps its input `h` to `h @ weights[i] + bias[i] >= 0`, as 0 or 1. Raises
        `PrecisionError` rather than return weights that might not give their labels.
        """
        return [(layer[:, :, :-1].swapaxes(1, 2), layer[:, :, -1]) for layer in self._layers]

    def exact_weights(self, i: int) -> Layers:
        """The layers of draw `i`, as arrays of fractions. They exist even where floats do not."""
        one = self._one(i)
        layers = exact_layers(self._core.shape, one._batch.activations[0], one._parameters[0])
        return [(layer[:, :-1].T, layer[:, -1]) for layer in layers]

    def predict(self, X: Any) -> np.ndarray:
        """The labels, of shape `(k, len(X))`, that each draw's weights give new points."""
        points, layers = new_points(X, self._core), self._layers
        fits_in_memory("The predictions", len(self) * points.shape[0], "Take a slice of the draws.")
        labels = np.empty((len(self), points.shape[0]), bool)
        block = math.ceil(2**21 / (sum(self._core.shape.widths) * max(points.shape[0], 1)))
        for start in range(0, len(self), block):
            part = slice(start, start + block)
            labels[part] = forward(points, [layer[part] for layer in layers])[-1][:, 0]
        return labels

    @property
    def _layers(self) -> list[np.ndarray]:
        missing = np.flatnonzero(np.isnan(self._parameters).any(axis=1))
        if len(missing):
            raise PrecisionError.for_draws(missing, len(self), "weights", ".exact_weights(i)")
        return self._core.shape.split(self._parameters)

    @cached_property
    def _parameters(self) -> np.ndarray:
        shape, runner = self._core.shape, Runner()
        fits_in_memory("The weights", 16 * len(self) * shape.n_parameters, "Take a slice first.")
        block = math.ceil(2**19 / (shape.n_parameters * shape.n_given))
        tasks = (self._batch.take(slice(i, i + block)) for i in range(0, len(self), block))
        parts = runner.tracked("Finding weights", len(self), find_parameters, shape, tasks)
        return np.concatenate([np.empty((0, shape.n_parameters)), *parts])

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        stored = {"activations": self._batch.activations}
        if weights or self._batch.weights is not None:
            stored["parameters"] = self._parameters
        return stored

    @staticmethod
    def _restored(packed: np.ndarray, guarantee: Guarantee, stored: dict[str, np.ndarray]) -> Batch:
        activations, weights = stored["activations"], stored.get("parameters")
        return NetworkBatch(packed, guarantee, activations=activations, weights=weights)

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        shape = self._core.shape
        activations = sum(shape.widths), self.packed.shape[1]
        return {"activations": activations, "parameters": (shape.n_parameters,)}


class _OneNetwork:
    _witness: NetworkDraws | None

    @property
    def layers(self) -> Layers | None:
        """For each layer, weights `(in, out)` and biases `(out,)`. None if nothing was found."""
        if self._witness is None:
            return None
        return [(weights[0], bias[0]) for weights, bias in self._witness.layers]

    def exact_weights(self, i: int = 0) -> Layers | None:
        """The layers as arrays of fractions. They exist even where floats do not."""
        return None if self._witness is None else self._witness.exact_weights(i)


@dataclass(frozen=True, kw_only=True, eq=False)
class NetworkRealization(_OneNetwork, Realization):
    """`confidence` is 1 if the answer is proved, and 0 if it is undecided."""

    confidence: float = 1.0
    _witness: NetworkDraws | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class NetworkFit(_OneNetwork, Fit):
    """`confidence` is 1 for a proved fit, and otherwise 0. `draws` counts the fitter's starts."""

    confidence: float = 1.0
    draws: int = 0
    _witness: NetworkDraws = field(repr=False)

    def predict(self, X: Any) -> np.ndarray:
        """The labels that the weights give new points."""
        return self._witness.predict(X)[0]

    def __str__(self) -> str:
        return super().__str__() + " The search is a heuristic." * (self.errors != self.lower_bound)
