"""Independent, exactly uniform labelings of a network: from a list, or by trials."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from labelings.arrangement.samplers import uniform
from labelings.errors import TooLarge
from labelings.networks.constructions import Staircase
from labelings.networks.listing import MAX_WORK, quick_catalogue
from labelings.networks.samplers.listed import carrying, listed_draws
from labelings.networks.shape import Shape
from labelings.networks.trials import Trials
from labelings.parallel import Runner, Seed
from labelings.sampling.sampler import EXACT, Batch, Sampler

# Modelled, on one core.
_AFFORDABLE_SECONDS, _HOPELESS_SECONDS, _CHEAP_DRAW_SECONDS = 120, 3600, 0.005


def is_affordable(seconds: float, size: int) -> bool:
    """Whether `"auto"` may take draws that need so long: they are quick in all, or one by one."""
    return seconds <= max(_AFFORDABLE_SECONDS, size * _CHEAP_DRAW_SECONDS)


def is_hopeless(seconds: float, size: int) -> bool:
    return seconds > _HOPELESS_SECONDS and not is_affordable(seconds, size)


class _Plan(NamedTuple):
    seconds: float
    is_a_guess: bool  # the pilot left a search open, so it may take far longer
    draw: Callable[[Seed], Iterator[Batch]]


class Exact(Sampler[Shape]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def seconds(self, size: int, runner: Runner) -> float:
        seconds, is_a_guess, _ = self._plan(size, runner)
        return math.inf if is_a_guess else seconds

    def suits(self, size: int, runner: Runner) -> bool:
        return is_affordable(self.seconds(size, runner), size)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        seconds, is_a_guess, draw = self._plan(size, runner)
        catalogue = None
        if is_a_guess or not is_affordable(seconds, size):
            catalogue = quick_catalogue(self.subject, runner, MAX_WORK)
        if catalogue is None and is_hopeless(seconds, size):
            # Only what would otherwise be refused may use a list that an earlier call has made.
            catalogue = self.subject.memo.get("catalogue")
            if catalogue is None:
                raise TooLarge(
                    "Exact draws are out of reach for this network: it cannot be listed, and its "
                    "least descriptions are too rare or too slow to prove. Use method 'auto'."
                )
        return (
            draw(seed) if catalogue is None else listed_draws(self.subject, catalogue, size, seed)
        )

    def _plan(self, size: int, runner: Runner) -> _Plan:
        shape = self.subject
        copying = size * sum(shape.widths) * shape.n / 1e9
        if Staircase(shape).gives_everything:
            return _Plan(copying, False, partial(listed_draws, shape, None, size))
        if shape.widths[0] == 1:
            neuron = uniform.Exact(shape.geometry)
            return _Plan(
                neuron.seconds(size, runner) + copying,
                False,
                lambda seed: map(self._repeated, neuron.batches(size, None, seed, runner)),
            )
        if (catalogue := quick_catalogue(shape, runner)) is not None:
            return _Plan(copying, False, partial(listed_draws, shape, catalogue, size))
        trials = Trials.exact(shape)
        return _Plan(
            trials.seconds(size),
            trials.open_rate > 0,
            lambda seed: (batch for batch, _ in trials.draws(size, EXACT, seed, runner)),
        )

    def _repeated(self, batch: Batch) -> Batch:
        """After a first layer of one neuron, the others can only repeat it."""
        activations = np.repeat(batch.packed[:, None], sum(self.subject.widths), axis=1)
        return carrying(
            {"activations": activations, "flags": batch.carried["flags"][:, None]}, EXACT
        )
