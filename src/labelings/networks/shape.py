"""A network's architecture on its data, and what follows from the architecture alone."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.recursive import log10_floor
from labelings.combinatorics import binomial_sum


@dataclass(frozen=True, eq=False)
class Shape:
    """`geometry` is that of a first-layer neuron, and `widths` ends with the output's 1."""

    geometry: Geometry
    widths: tuple[int, ...]

    @property
    def n(self) -> int:
        return self.geometry.n_given

    @cached_property
    def fans(self) -> list[tuple[int, int]]:
        """Each layer's numbers of inputs and of neurons."""
        return list(pairwise((self.geometry.matrix.shape[1] - 1, *self.widths)))

    @cached_property
    def neurons(self) -> list[slice]:
        """Each layer's place among the activations."""
        return [slice(a, b) for a, b in pairwise(accumulate(self.widths, initial=0))]

    @property
    def n_parameters(self) -> int:
        return sum((inputs + 1) * width for inputs, width in self.fans)

    def split(self, parameters: np.ndarray) -> list[np.ndarray]:
        """Views of flat parameters: `[draw, neuron, input]` for each layer, the bias last."""
        ends = list(accumulate((inputs + 1) * width for inputs, width in self.fans))
        parts = np.split(parameters, ends[:-1], axis=1)
        shapes = [(len(parameters), width, inputs + 1) for inputs, width in self.fans]
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        return np.unpackbits(packed, axis=-1, count=self.n).view(bool)

    @property
    def log10_growth_bound(self) -> float:
        """`(e n k / W)^W` for k neurons and W < n parameters, and otherwise `2^n`."""
        w, k = self.n_parameters, sum(self.widths)
        return w * math.log10(math.e * self.n * k / w) if w < self.n else self.n * math.log10(2)

    @property
    def log10_floor(self) -> float:
        """Theorem 6's floor. It needs W < n; otherwise Theorem 2's floors are multiplied."""
        if self.n_parameters < self.n:
            return -self.log10_growth_bound - self.n_parameters * math.log10(2)
        return self.log10_product_of_floors

    @property
    def log10_product_of_floors(self) -> float:
        floor = self.widths[0] * log10_floor(self.geometry.n, self.geometry.rank)
        for rows, (inputs, width) in zip(self._most_patterns(), self.fans[1:], strict=True):
            floor += width * min(log10_floor(rows, r) for r in range(min(inputs + 1, rows) + 1))
        return floor

    def most_labelings(self, first_layer: int) -> int:
        """An upper bound, given one on a first-layer neuron's labelings.

        Negating a hidden neuron, or reordering a layer, changes nothing that the next can give.
        """
        choices = [first_layer // 2] + [
            binomial_sum(rows - 1, inputs)
            for rows, (inputs, _) in zip(self._most_patterns(), self.fans[1:], strict=True)
        ]
        most = 2
        for half, width in zip(choices, self.widths, strict=True):
            most = min(most * math.comb(half + width - 1, width), 2**self.geometry.n)
        return most

    def _most_patterns(self) -> list[int]:
        """For each layer after the first, how many distinct inputs it can meet."""
        limits = (2 ** min(width, 64) for width in self.widths[:-1])
        return list(accumulate(limits, min, initial=self.geometry.n))[1:]
