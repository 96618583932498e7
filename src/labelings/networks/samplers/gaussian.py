"""Networks with random normal weights."""

import numpy as np

from labelings.exact.rationals import RationalMatrix
from labelings.networks.batches import NetworkBatch, network_batch
from labelings.networks.shape import Shape
from labelings.networks.weights import forward
from labelings.parallel import Runner
from labelings.sampling.gaussian import Gaussian, ScaledGaussian
from labelings.work import OPERATION, Work


class NetworkGaussian(Gaussian[Shape, NetworkBatch]):
    @property
    def matrix(self) -> RationalMatrix:
        return self.subject.geometry.matrix

    def work(self, size: int, runner: Runner) -> Work:
        shape = self.subject
        return size * shape.n_given * (10 * sum(shape.widths) + shape.n_parameters / 10) * OPERATION

    def draws_per_task(self, size: int, runner: Runner) -> int:
        return self.subject.chunk

    def draw(self, size: int, rng: np.random.Generator) -> NetworkBatch:
        weights = rng.standard_normal((size, self.subject.n_parameters))
        layers = self.subject.split(weights)
        layers[0][:] = self.on_raw_columns(layers[0])
        activations = np.packbits(np.concatenate(forward(self.matrix, layers), axis=1), axis=2)
        return network_batch(activations, self.guarantee, weights=weights)


class ScaledNetworkGaussian(NetworkGaussian, ScaledGaussian[Shape, NetworkBatch]):
    pass
