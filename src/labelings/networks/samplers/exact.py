"""Independent, exactly uniform labelings of a network."""

import math
from collections.abc import Iterator

from labelings.networks.constructions import Staircase
from labelings.networks.listing import MAX_WORK, catalogue_of, quick_catalogue
from labelings.networks.samplers.listed import listed_draws
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.sampling.sampler import Batch, Sampler


class Exact(Sampler[Shape]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def seconds(self, size: int, runner: Runner) -> float:
        shape = self.subject
        return size * sum(shape.widths) * shape.n / 1e8 if self.suits(size, runner) else math.inf

    def suits(self, size: int, runner: Runner) -> bool:
        shape = self.subject
        return Staircase(shape).gives_everything or quick_catalogue(shape, runner) is not None

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        shape = self.subject
        if Staircase(shape).gives_everything:
            return listed_draws(shape, None, size, seed)
        return listed_draws(shape, catalogue_of(shape, MAX_WORK, runner), size, seed)
