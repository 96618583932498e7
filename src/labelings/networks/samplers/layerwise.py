"""Drawing a network one layer at a time, by Wu and Santhanam's procedure."""

import math
from collections.abc import Iterator

import numpy as np

from labelings.arrangement.samplers.recursive import draw_recursively, recursive_work
from labelings.networks.batches import NetworkBatch, network_batch
from labelings.networks.shape import Shape
from labelings.networks.weights import input_groups
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import Guarantee
from labelings.sampling.sampler import Sampler
from labelings.work import OPERATION, SLICE, Work


def layerwise_guarantee(shape: Shape) -> Guarantee:
    floor, growth = shape.log10_floor, shape.log10_growth_bound
    statement = (
        "The draws are independent but can be far from uniform: each labeling has probability at "
        f"least 10^{math.floor(floor * 10) / 10}, and there are at most "
        f"10^{math.ceil(growth * 10) / 10} of them."
    )
    return Guarantee(
        kind="floor",
        method="layerwise",
        statement=statement,
        log10_floor=floor,
        log10_growth_bound=growth,
    )


class Layerwise(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "layerwise", "floor", "independent, but can be far from uniform"

    def work(self, size: int, runner: Runner) -> Work:
        return size * _work_each(self.subject)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return True

    def fallback_warning(self) -> str:
        return (
            "No stronger method is in reach for so many draws of this network, so they use "
            f"'layerwise'. {layerwise_guarantee(self.subject)}"
        )

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        shape = self.subject
        shape.geometry.rows  # noqa: B018 (built once here, not once in each worker)
        chunk = min(math.ceil(2 * SLICE / _work_each(shape)), shape.chunk)
        return runner.map(_layerwise_chunk, shape, seeded_chunks(size, chunk, seed))


def _work_each(shape: Shape) -> Work:
    first = (
        shape.widths[0] * recursive_work(shape.geometry)
        + sum(shape.widths) * shape.n_given * 10 * OPERATION
    )
    return first + sum(
        1e-3
        + width
        * inputs**2
        * (inputs + min(shape.n_given, 2 ** min(inputs, 40)) / 8)
        * 5
        * OPERATION
        for inputs, width in shape.fans[1:]
        if inputs > 3
    )


def _layerwise_chunk(shape: Shape, task: tuple[int, Seed]) -> NetworkBatch:
    """Section IV-C: each neuron by Algorithm 1, on the outputs of the layer before."""
    size, rng = task[0], task[1].generator()
    first = draw_recursively(shape.geometry, size * shape.widths[0], rng)
    layers = [first.packed.reshape(size, shape.widths[0], -1)]
    for width in shape.widths[1:]:
        outputs = np.empty((size, width, shape.n_given), bool)
        for draws, geometry, rows in input_groups(shape.unpack(layers[-1])):
            packed = draw_recursively(geometry, len(draws) * width, rng).packed
            labels = np.unpackbits(packed, axis=1).reshape(len(draws), width, -1)
            outputs[draws] = np.take_along_axis(labels, rows[:, None], axis=2)
        layers.append(np.packbits(outputs, axis=2))
    flags = np.reshape(first.flags, (size, shape.widths[0], -1))  # type: ignore[arg-type]
    return network_batch(np.concatenate(layers, axis=1), layerwise_guarantee(shape), flags=flags)
