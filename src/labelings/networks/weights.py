"""From activations to weights, and from weights to activations."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import exact_point, points_inside
from labelings.exact.conditioning import ROUNDING
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import as_fractions, nonnegative
from labelings.networks.batches import NetworkBatch
from labelings.networks.shape import Shape
from labelings.parallel import Runner, stop_if_asked

_WIDEST_SHARED = 4


def codes_of(outputs: np.ndarray) -> np.ndarray:
    """Each row's pattern as a number, from `[..., neuron, row]`. Neuron 0 is the highest bit."""
    codes = np.zeros((*outputs.shape[:-2], outputs.shape[-1]), np.int32)
    for j in range(outputs.shape[-2]):
        codes = 2 * codes + outputs[..., j, :]
    return codes


def binary_geometry(patterns: np.ndarray) -> Geometry:
    """The geometry of a neuron with a bias on rows of bools."""
    return Geometry(rational_matrix(patterns).with_ones(), reorder=False)


def input_groups(outputs: np.ndarray) -> Iterator[tuple[np.ndarray, Geometry, np.ndarray]]:
    """Group draws by the set of patterns that a layer's `outputs[draw, neuron, row]` form.

    Yields the draws, the geometry of a neuron that reads those patterns, and for each of the draws
    and each row, its given row in that geometry.
    """
    _, width, n = outputs.shape
    if width > _WIDEST_SHARED:
        for i, patterns in enumerate(outputs):
            stop_if_asked()
            yield np.array([i]), binary_geometry(patterns.T), np.arange(n)[None]
        return
    codes = codes_of(outputs)
    present = np.bitwise_or.reduce(1 << codes, axis=1)
    order = np.argsort(present, kind="stable")
    for draws in np.split(order, np.flatnonzero(np.diff(present[order])) + 1):
        geometry, place = _subcube(width, int(present[draws[0]]))
        yield draws, geometry, place[codes[draws]]


@lru_cache(maxsize=4096)
def _subcube(width: int, present: int) -> tuple[Geometry, np.ndarray]:
    is_present = (present >> np.arange(2**width)) & 1
    patterns = (np.flatnonzero(is_present)[:, None] >> np.arange(width)[::-1]) & 1
    return binary_geometry(patterns), np.cumsum(is_present) - 1


def find_parameters(shape: Shape, batch: NetworkBatch) -> np.ndarray:
    """Flat parameters that surely give the activations; NaN for a neuron with none in floats."""
    activations, flags, candidates = batch.activations, batch.flags, batch.weights
    count, serial = len(activations), Runner(1, progress=False)
    parameters = np.empty((count, shape.n_parameters))
    layers = shape.split(parameters)
    hints: list = [None] * len(layers) if candidates is None else shape.split(candidates)

    def flat(array: np.ndarray | None, draws: np.ndarray | slice) -> np.ndarray | None:
        return None if array is None else array[draws].reshape(-1, array.shape[-1])

    first = activations[:, shape.neurons[0]].reshape(-1, activations.shape[-1])
    every = slice(None)
    found = points_inside(shape.geometry, first, flat(flags, every), flat(hints[0], every), serial)
    layers[0][:] = found.reshape(layers[0].shape)
    for j in range(1, len(layers)):
        inputs, outputs = (shape.unpack(activations[:, shape.neurons[k]]) for k in (j - 1, j))
        for draws, geometry, rows in input_groups(inputs):
            labels = np.zeros((len(draws), shape.widths[j], geometry.n_given), bool)
            np.put_along_axis(labels, rows[:, None], outputs[draws], axis=2)
            packed = np.packbits(labels.reshape(-1, geometry.n_given), axis=1)
            found = points_inside(geometry, packed, None, flat(hints[j], draws), serial)
            layers[j][draws] = found.reshape(len(draws), shape.widths[j], -1)
    return parameters


def exact_layers(shape: Shape, activations: np.ndarray, floats: np.ndarray) -> list[np.ndarray]:
    """One draw's layers as fractions: its floats, and an exact point for any neuron without."""
    layers = []
    for j, layer in enumerate(shape.split(floats[None])):
        geometry = shape.geometry
        if j and np.isnan(layer).any():
            geometry = binary_geometry(shape.unpack(activations[shape.neurons[j - 1]]).T)
        neurons: list[list[Fraction]] = [
            exact_point(geometry, geometry.unpack(packed))
            if np.isnan(w).any()
            else list(as_fractions(w))
            for w, packed in zip(layer[0], activations[shape.neurons[j]], strict=True)
        ]
        layers.append(np.array(neurons, dtype=object))
    return layers


def forward(points: RationalMatrix, layers: list[np.ndarray]) -> list[np.ndarray]:
    """Each layer's exact `outputs[draw, neuron, row]`, on points whose last column is ones."""
    count, width, d = layers[0].shape
    outputs = [nonnegative(points, layers[0].reshape(-1, d)).reshape(count, width, points.shape[0])]
    for layer in layers[1:]:
        outputs.append(apply_layer(layer, outputs[-1]))
    return outputs


def apply_layer(layer: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The exact outputs of a later layer, whose `inputs[draw, neuron, row]` are bools."""
    # Of the weights' summed sizes: a rounding for each term, and one for the weights' decimals. A
    # subnormal weight is within `tiny` of its decimal. If the sum overflows, so does the bound.
    with np.errstate(all="ignore"):
        values = layer[:, :, :-1] @ inputs.astype(float) + layer[:, :, -1:]
        sizes = 2 * np.abs(layer).sum(axis=2, keepdims=True)
        errors = (layer.shape[2] + 2) * (ROUNDING / 2 * sizes + np.finfo(float).tiny)
    outputs = values >= 0
    for i in np.flatnonzero(((np.abs(values) <= errors) | (sizes == np.inf)).any(axis=(1, 2))):
        outputs[i] = nonnegative(rational_matrix(inputs[i].T).with_ones(), layer[i])
    return outputs
