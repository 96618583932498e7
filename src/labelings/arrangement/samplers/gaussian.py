"""The chambers that hold standard normal points: the usual practice, kept for comparison."""

from collections.abc import Iterator

import numpy as np

from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.uniform import chunk_size
from labelings.exact.signs import nonnegative
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import Guarantee

GAUSSIAN = Guarantee(
    kind="biased",
    method="gaussian",
    statement="The draws come from standard normal weights, which favour a few simple labelings.",
)


def gaussian_seconds(geometry: Geometry) -> float:
    """The modelled time of one draw."""
    n, d = geometry.matrix.shape
    return (n * (10 + d / 10) + 10 * d + 1) / 1e9


def gaussian_chambers(
    geometry: Geometry, size: int, seed: Seed, runner: Runner
) -> Iterator[Chambers]:
    chunk = chunk_size(geometry, size, gaussian_seconds(geometry))
    return runner.map(_draw, geometry, seeded_chunks(size, chunk, seed))


def _draw(geometry: Geometry, task: tuple[int, Seed]) -> Chambers:
    points = task[1].generator().standard_normal((task[0], geometry.matrix.shape[1]))
    if geometry.affine:
        points[:, -1] = 1.0
    return Chambers(np.packbits(nonnegative(geometry.matrix, points), axis=1), points=points)
