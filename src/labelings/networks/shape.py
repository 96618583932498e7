"""A network's architecture on its data, and what follows from the architecture alone."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.recursive import log10_floor
from labelings.combinatorics import cover_bound


@dataclass(frozen=True, eq=False)
class Shape:
    """`geometry` is that of a first-layer neuron, and `widths` ends with the output's 1."""

    geometry: Geometry
    widths: tuple[int, ...]
    memo: dict[str, Any] = field(default_factory=dict)  # what other modules derive from it

    @property
    def n_given(self) -> int:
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

    @property
    def chunk(self) -> int:
        """How many draws to work on at once, for bounded memory."""
        return math.ceil(2**21 / (sum(self.widths) * self.n_given + self.n_parameters))

    def split(self, parameters: np.ndarray) -> list[np.ndarray]:
        """Views of flat parameters: `[draw, neuron, input]` for each layer, the bias last."""
        ends = list(accumulate((inputs + 1) * width for inputs, width in self.fans))
        parts = np.split(parameters, ends[:-1], axis=1)
        shapes = [(len(parameters), width, inputs + 1) for inputs, width in self.fans]
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        return np.unpackbits(packed, axis=-1, count=self.n_given).view(bool)

    @property
    def log10_growth_bound(self) -> float:
        return math.log10(self.most_labelings(self.n_given))

    @property
    def log10_floor(self) -> float:
        """Theorem 6's `(2 e n k / W)^-W`, for k neurons and W < n parameters.

        With more parameters, Theorem 2's floors are multiplied.
        """
        w, k = self.n_parameters, sum(self.widths)
        if w < self.n_given:
            return -w * math.log10(2 * math.e * self.n_given * k / w)
        return self.log10_product_of_floors

    @property
    def log10_product_of_floors(self) -> float:
        floor = self.widths[0] * log10_floor(self.geometry.n, self.geometry.rank)
        for rows, (inputs, width) in zip(
            self._most_patterns(self.geometry.n), self.fans[1:], strict=True
        ):
            floor += width * min(log10_floor(rows, r) for r in range(min(inputs + 1, rows) + 1))
        return floor

    def most_labelings(self, size: int, first_layer: int | None = None) -> int:
        """An upper bound for any `size` rows, given any on a first-layer neuron's labelings.

        Negating a hidden neuron, or reordering a layer, changes nothing that the next can give.
        So each layer chooses a multiset from half of what Cover's bound allows its neurons.
        """
        size = min(size, self.geometry.n)
        first_layer = first_layer or cover_bound(size, self.geometry.rank)
        if self.widths[0] == 1:
            return first_layer
        later = zip(self._most_patterns(size), self.fans[1:], strict=True)
        choices = chain([first_layer], (cover_bound(rows, fan[0] + 1) for rows, fan in later))
        most = 2
        for labelings, width in zip(choices, self.widths, strict=True):
            for k in range(width):
                most = most * (labelings // 2 + k) // (k + 1)
                if most.bit_length() > size:
                    return 2**size
        return most

    def _most_patterns(self, rows: int) -> list[int]:
        """For each layer after the first, how many distinct inputs it can meet."""
        limits = (2 ** min(width, 64) for width in self.widths[:-1])
        return list(accumulate(limits, min, initial=rows))[1:]
