"""The rows in *levels*: an order of their orbits, which every symmetry therefore keeps."""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.count.symmetry.search import orbit_labels
from labelings.compiled.lanes import aligned_zeros


class Levels(NamedTuple):
    columns: np.ndarray  # the rows as in `Geometry`, but level by level, from the highest
    ends: np.ndarray  # where each level ends
    numbers: np.ndarray  # for each number in a flat's basis, that of the same row in this order

    @classmethod
    def of(cls, columns: np.ndarray, generators: np.ndarray) -> "Levels":
        """The smaller an orbit, the higher its level, so that few rows are above most flats."""
        orbits = orbit_labels(generators)
        order = np.lexsort((orbits, np.bincount(orbits)[orbits]))
        ends = 1 + np.flatnonzero(np.diff(orbits[order], append=-1))
        ordered = aligned_zeros(columns.shape)
        ordered[:, :, : len(order)] = columns[:, :, order]
        return cls(ordered, ends, np.append(0, 1 + np.argsort(order)).astype(np.uint16))

    @classmethod
    def single(cls, columns: np.ndarray, n: int) -> "Levels":
        """One level that holds all the rows."""
        return cls(columns, np.array([n]), np.arange(n + 1, dtype=np.uint16))
