"""Labelings by their number, for a network that can be listed or that gives every labeling."""

from collections.abc import Iterator

import numpy as np

from labelings.networks.batches import NetworkBatch, batch_of, block_size
from labelings.networks.constructions import Staircase
from labelings.networks.listing import Catalogue
from labelings.networks.shape import Shape
from labelings.parallel import Seed, seeded_chunks
from labelings.sampling.sampler import EXACT, LISTED


def every_labeling(shape: Shape, catalogue: Catalogue | None) -> Iterator[NetworkBatch]:
    """Those of the catalogue or, with none, all that there are of the distinct rows."""
    n, block, staircase = shape.geometry.n, block_size(shape), Staircase(shape)
    total = 2**n if catalogue is None else 2 * len(catalogue.words)
    for start in range(0, total, block):
        numbers = np.arange(start, min(start + block, total))
        if catalogue is None:
            yield batch_of(shape, staircase.every(numbers[:, None] >> np.arange(n) & 1 > 0), LISTED)
        else:
            yield batch_of(shape, _numbered(catalogue, numbers), LISTED)


def listed_draws(
    shape: Shape, catalogue: Catalogue | None, size: int, seed: Seed
) -> Iterator[NetworkBatch]:
    staircase = Staircase(shape)
    for amount, child in seeded_chunks(size, block_size(shape), seed):
        rng = child.generator()
        if catalogue is None:
            activations = staircase.every(rng.random((amount, shape.geometry.n)) < 0.5)
        else:
            activations = _numbered(catalogue, rng.integers(2 * len(catalogue.words), size=amount))
        yield batch_of(shape, activations, EXACT)


def _numbered(catalogue: Catalogue, numbers: np.ndarray) -> np.ndarray:
    """Labeling `2 i` is the catalogue's number `i`, and `2 i + 1` is its negative."""
    activations = catalogue.activations(numbers >> 1)
    activations[:, -1] ^= (numbers & 1 > 0)[:, None]
    return activations
