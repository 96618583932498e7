"""Draws of a network, as its samplers and searches hand them over."""

import math
from dataclasses import dataclass

import numpy as np

from labelings.networks.shape import Shape
from labelings.results import Guarantee
from labelings.sampling.sampler import LISTED, Batch


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkBatch(Batch):
    """Its `flags` are `[draw, first-layer neuron]`, and `Shape.split` reads its `weights`.

    Attributes:
        activations: Packed labels `[draw, neuron]`, layer by layer, with the output neuron last.
    """

    activations: np.ndarray


def network_batch(
    activations: np.ndarray,
    guarantee: Guarantee = LISTED,
    *,
    flags: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> NetworkBatch:
    """The default guarantee is for a draw that only witnesses its labels, such as a fit."""
    labels = activations[:, -1].copy()
    return NetworkBatch(labels, guarantee, activations=activations, flags=flags, weights=weights)


def batch_of(
    shape: Shape,
    outputs: np.ndarray,
    guarantee: Guarantee = LISTED,
    *,
    flags: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> NetworkBatch:
    """The same, from bools `[draw, neuron, distinct row]`."""
    activations = np.packbits(np.take(outputs, shape.geometry.row_of, axis=2), axis=2)
    return network_batch(activations, guarantee, flags=flags, weights=weights)


def block_size(shape: Shape) -> int:
    """The most draws for one batch."""
    return math.ceil(2**22 / (sum(shape.widths) * shape.n_given))
