"""The chambers that hold random normal points."""

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.uniform import chunk_size
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative
from labelings.parallel import Runner
from labelings.sampling.gaussian import Gaussian, ScaledGaussian
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, Work


class ChamberGaussian(Gaussian[Geometry, Batch]):
    @property
    def matrix(self) -> RationalMatrix:
        return self.subject.matrix

    def work(self, size: int, runner: Runner) -> Work:
        n, d = self.matrix.shape
        return size * (n * (10 + d / 10) + 10 * d + 1) * OPERATION

    def draws_per_task(self, size: int, runner: Runner) -> int:
        return chunk_size(self.subject, size, self.work(1, runner))

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        points = self._points(rng.standard_normal((size, self.matrix.shape[1])))
        packed = np.packbits(nonnegative(self.matrix, points), axis=1)
        return Batch(packed, self.guarantee, weights=points)

    def _points(self, normal: np.ndarray) -> np.ndarray:
        if not self.subject.affine:
            return self.on_raw_columns(normal)
        normal[:, -1] = 1.0
        points = self.on_raw_columns(normal)
        with np.errstate(all="ignore"):
            return np.nan_to_num(points / points[:, -1:])


class ScaledChamberGaussian(ChamberGaussian, ScaledGaussian[Geometry, Batch]):
    pass
