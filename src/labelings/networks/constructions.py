"""Labelings that a network can give by construction, with no search."""

from functools import cached_property

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.networks.shape import Shape


class Staircase:
    """Labelings that change at most as often, along the sorted points, as the first layer is wide.

    Each change gets a neuron that is 1 from there on, which is a threshold along the direction
    (1, ε, ε², ...). An alternating sum of those gives the labels, and later layers copy them.
    """

    def __init__(self, shape: Shape) -> None:
        self.shape, self.n = shape, shape.geometry.n

    @property
    def count(self) -> int:
        return 2 * binomial_sum(self.n - 1, self.shape.widths[0])

    @property
    def shattered(self) -> np.ndarray:
        """Distinct rows that get every labeling: independent ones, or one more than the width."""
        geometry = self.shape.geometry
        return max(geometry.greedy_basis, np.arange(min(self.shape.widths[0] + 1, self.n)), key=len)

    @property
    def gives_everything(self) -> bool:
        return self.shape.widths[0] >= self.n - 1 or self.shape.geometry.rank == self.n

    def activations(self, labels: np.ndarray) -> np.ndarray | None:
        """Bools `[labeling, neuron, distinct row]`, or None if some labeling changes too often."""
        activations = copies_of(labels, self.shape)
        if self.shape.geometry.rank == self.n:
            return activations
        changes = np.diff(labels[:, self._order], axis=1, prepend=labels[:, self._order[:1]])
        if changes.sum(axis=1).max() > self.shape.widths[0]:
            return None
        step = np.cumsum(changes, axis=1)[:, np.argsort(self._order)]
        activations[:, self.shape.neurons[0]] = (
            step[:, None] > np.arange(self.shape.widths[0])[:, None]
        )
        return activations

    def every(self, labels: np.ndarray) -> np.ndarray:
        """The same for a network that `gives_everything`."""
        activations = self.activations(labels)
        assert activations is not None
        return activations

    @cached_property
    def _order(self) -> np.ndarray:
        points = self.shape.geometry.matrix.integers(self.shape.geometry.source).tolist()
        return np.array(sorted(range(self.n), key=points.__getitem__))


def copies_of(labels: np.ndarray, shape: Shape) -> np.ndarray:
    """Activations in which every neuron repeats labels that one neuron can give."""
    return np.repeat(labels[:, None], sum(shape.widths), axis=1)
