"""Independent, exactly uniform labelings of a network: from a list, or by trials."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from labelings.arrangement.samplers.uniform import ExactChamberSampler
from labelings.errors import TooLarge
from labelings.networks.batches import NetworkBatch, network_batch
from labelings.networks.constructions import Staircase, copies_of
from labelings.networks.listing import LISTING_WORK, quick_catalogue
from labelings.networks.samplers.limits import is_affordable, is_hopeless
from labelings.networks.samplers.listed import listed_draws
from labelings.networks.samplers.trials import NetworkTrials
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.sampling.sampler import EXACT, Batch, Sampler
from labelings.work import OPERATION, Work


class _Plan(NamedTuple):
    work: Work
    is_a_guess: bool  # the pilot left a search open, so it may take far longer
    draw: Callable[[Seed], Iterator[NetworkBatch]]


class ExactNetworkSampler(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def work(self, size: int, runner: Runner) -> Work:
        work, is_a_guess, _ = self._plan(size, runner)
        return math.inf if is_a_guess else work

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return is_affordable(self.work(size, runner), size)

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        work, is_a_guess, draw = self._plan(size, runner)
        catalogue = None
        if is_a_guess or not is_affordable(work, size):
            catalogue = quick_catalogue(self.subject, runner, LISTING_WORK)
        if catalogue is None and is_hopeless(work, size):
            # Only what would otherwise be refused may use a list that an earlier call has made.
            catalogue = self.subject.memo.get("catalogue")
            if catalogue is None:
                raise TooLarge(
                    "Exact draws are out of reach for this network: it cannot be listed, and "
                    "rejection would take too long. Use method 'auto'."
                )
        return (
            draw(seed) if catalogue is None else listed_draws(self.subject, catalogue, size, seed)
        )

    def _plan(self, size: int, runner: Runner) -> _Plan:
        shape = self.subject
        copying = size * (150 + sum(shape.widths) * shape.n_given) * OPERATION
        if Staircase(shape).gives_everything:
            return _Plan(copying, False, partial(listed_draws, shape, None, size))
        if shape.widths[0] == 1:
            neuron = ExactChamberSampler(shape.geometry)
            return _Plan(
                neuron.work(size, runner) + copying,
                False,
                lambda seed: map(self._repeated, neuron.batches(size, None, seed, runner)),
            )
        if (catalogue := quick_catalogue(shape, runner)) is not None:
            return _Plan(copying, False, partial(listed_draws, shape, catalogue, size))
        trials = NetworkTrials.exact(shape)
        return _Plan(
            trials.work_for(size),
            trials.unproved_share > 0,
            partial(trials.draws, size, EXACT, runner=runner),
        )

    def _repeated(self, batch: Batch) -> NetworkBatch:
        """After a first layer of one neuron, the others can only repeat it."""
        flags = None if batch.flags is None else batch.flags[:, None]
        return network_batch(copies_of(batch.packed, self.subject), EXACT, flags=flags)
