"""The layers after the first as weights: their output on one row, and their Gaussian prior.

Outputs are ±1 here. Let H hold the first layer's outputs and a column of ones, and G = HᵀH + I.
Each neuron of the second layer is Normal(0, G⁻¹), which in effect whitens its inputs: however alike
the first layer's neurons are, it can still tell them apart. Deeper weights are standard normal.

Weights are multiples of `QUANTUM`, so every sum of them is exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from labelings.compiled import inlined, not_inlined
from labelings.compiled.lanes import aligned_zeros, bit_count, padded
from labelings.compiled.random import random_unit
from labelings.compiled.vectors import clear, dot
from labelings.networks.shape import Shape

QUANTUM = 2.0**-36
NO_NEURON = np.int64(-1)


class LaterLayers(NamedTuple):
    """Neurons are numbered through all the layers. Each one's bias follows its other weights."""

    rows: int
    starts: np.ndarray  # each layer's first neuron, and then their number
    weights: np.ndarray  # [neuron, padded input]; the first layer's are not used
    inputs: np.ndarray  # [row, padded input] for the second layer; then room for each later one's
    factor: np.ndarray  # Cholesky's, of G
    overlaps: np.ndarray  # room for a row of G


def later_layers(shape: Shape, weights: np.ndarray) -> LaterLayers:
    n, widths = shape.geometry.n, shape.widths
    inputs = aligned_zeros((n + len(widths) - 1, weights.shape[1]))
    inputs[:n, widths[0]] = inputs[n + np.arange(len(widths) - 1), widths[1:]] = 1.0
    factor = aligned_zeros((widths[0] + 1, padded(widths[0] + 1)))
    return LaterLayers(n, np.cumsum([0, *widths]), weights, inputs, factor, np.zeros(len(factor)))


@not_inlined
def output_at(later: LaterLayers, row: int, flipped: int) -> bool:
    """The network's label for a row, if the output of one first-layer neuron were `flipped`."""
    starts, inputs, weights, source, total = later.starts, later.inputs, later.weights, row, 0.0
    for layer in range(1, len(starts) - 1):
        target = later.rows + layer - 1
        for neuron in range(starts[layer], starts[layer + 1]):
            total = dot(inputs, source, weights, neuron)
            if layer == 1 and flipped != NO_NEURON:
                total -= 2.0 * inputs[row, flipped] * weights[neuron, flipped]
            inputs[target, neuron - starts[layer]] = 1.0 if total >= 0.0 else -1.0
        source = target
    return total >= 0.0


@not_inlined
def factorise(later: LaterLayers, columns: np.ndarray, last: int) -> None:
    """Factor G, from H's `columns` as sets of rows, taken in a cycle that ends at `last`."""
    for place in range(len(columns)):
        _factor_row(later, columns, last, place, columns[(last + 1 + place) % len(columns)])


@not_inlined
def _factor_row(
    later: LaterLayers, columns: np.ndarray, last: int, place: int, labels: np.ndarray
) -> None:
    factor, other = later.factor, last
    clear(factor, place)
    for before in range(place):
        other = other + 1 if other + 1 < len(columns) else 0
        differing: Any = 0
        for w in range(len(labels)):
            differing += np.int64(bit_count(labels[w] ^ columns[other, w]))
        later.overlaps[other] = later.rows - 2 * differing
        explained = dot(factor, place, factor, before)
        factor[place, before] = (later.overlaps[other] - explained) / factor[before, before]
    factor[place, place] = math.sqrt(later.rows + 1 - dot(factor, place, factor, place))


@not_inlined
def log_prior(later: LaterLayers, columns: np.ndarray, j: int, labels: np.ndarray) -> float:
    """The second layer's log density, up to a constant, if neuron `j` gave these labels.

    That is the sum of ½ ln det G − ½ wᵀGw over its neurons. G must be factored with `j` last.
    """
    place, total = len(columns) - 1, 0.0
    _factor_row(later, columns, j, place, labels)
    later.overlaps[j] = 0.0
    for neuron in range(later.starts[1], later.starts[2]):
        for other in range(len(columns)):
            total -= later.weights[neuron, j] * later.overlaps[other] * later.weights[neuron, other]
    return total + (later.starts[2] - later.starts[1]) * math.log(later.factor[place, place])


@not_inlined
def draw_from_prior(later: LaterLayers, layer: int, random: np.ndarray, out: np.ndarray) -> None:
    """Weights for a neuron of this layer. G must be factored with the ones last."""
    size = later.starts[layer] - later.starts[layer - 1] + 1
    for a in range(size, len(out)):
        out[a] = 0.0
    for a in range(size - 1, -1, -1):
        radius = math.sqrt(-2.0 * math.log(1.0 - random_unit(random)))
        out[a] = radius * math.cos(2.0 * math.pi * random_unit(random))
        if layer == 1:
            for b in range(a + 1, size):
                out[a] -= later.factor[b, a] * out[b]
            out[a] /= later.factor[a, a]


@inlined
def quantised(weight: float) -> float:
    return np.rint(weight / QUANTUM) * QUANTUM
