"""The chain of `moves` as a `MarkovChain`: its start, its pilot and its draws."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.corners import empty_corners
from labelings.arrangement.proposals import Proposals
from labelings.compiled.bitsets import from_words, words_for
from labelings.compiled.callbacks import operations_in
from labelings.compiled.lanes import padded
from labelings.compiled.random import random_state
from labelings.compiled.vectors import padded_rows
from labelings.errors import TooLarge
from labelings.networks.batches import NetworkBatch, batch_of
from labelings.networks.costs import Costs
from labelings.networks.shape import Shape
from labelings.networks.slice_chain.later_layers import QUANTUM, later_layers
from labelings.networks.slice_chain.moves import (
    CORNERS,
    Scratch,
    Slicer,
    State,
    keep_independent,
    sweep,
)
from labelings.networks.weights import apply_layer
from labelings.parallel import stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.ensemble import CHAINS, PILOT_DRAWS
from labelings.sampling.known import Known
from labelings.work import AFFORDABLE, OPERATION, PILOT, Work

STEPS_WORK: Work = AFFORDABLE / 3  # for all the draws together, unless the user sets `steps`
_USUAL_STEPS = 24  # between two draws, with the tuning
_COOLING_SWEEPS, _FEWEST_SWEEPS, _PILOT_SWEEPS = 400, 40, 200
_START_WORK: Work = AFFORDABLE / 24  # for each chain
_PROPOSING_WORK: Work = PILOT / 4
_PATIENCE = 400  # sweeps with no visit, after which a chain goes back to its last draw
_USUAL_VISITS = 0.1  # the share of the sweeps that γ is raised to reach
_START_TRIES = 3


def final_beta(shape: Shape) -> float:
    """All the rows that would be flaws together weigh as much as one that would not."""
    return math.log(shape.geometry.n)


def cooling(sweeps: int, beta: float, gamma: float) -> np.ndarray:
    """A schedule that rises from 0, slowly at first, where the counts vary most."""
    return np.outer((np.arange(1, sweeps + 1) / sweeps) ** 2, [beta, gamma])


class Sweeper:
    """Runs sweeps in one thread, from a copy of a state or from a draw of the prior.

    Attributes:
        is_from_prior: False if sets that have a corner were too rare, so that some start empty.
    """

    def __init__(self, shape: Shape, rng: np.random.Generator, state: State | None = None) -> None:
        geometry, self.shape, self.callback = shape.geometry, shape, ExactCallback(shape.geometry)
        self.corners, self.is_from_prior = empty_corners(geometry, CORNERS, self.callback), False
        self.state = self._from_prior(rng) if state is None else copied(state)
        self.later, self.random = later_layers(shape, self.state.weights), random_state(rng)
        checks = shape.widths[0] * (geometry.n + geometry.rank)
        rows = np.zeros((5, words_for(geometry.n)), np.uint64)
        self.scratch = Scratch(
            **dict(zip(Scratch._fields, rows, strict=False)),
            kept=np.full(geometry.rank, -1, np.int32),
            points=np.zeros(2 * (geometry.n + geometry.rank), np.int64),
            checks=np.zeros((checks, 3), np.int64),
            prices=np.zeros((checks, 2), np.int64),
            ellipse=np.zeros((2, self.state.weights.shape[1])),
        )

    def sweep(
        self, schedule: np.ndarray, costs: Costs, *, visits: int = -1, work: Work = math.inf
    ) -> np.ndarray:
        """The flaws and the rows to mend, at first and after each sweep that was finished."""
        widths, counts = self.shape.widths, np.zeros((len(schedule) + 1, 2), np.int64)
        turns = max(widths[0] // (2 * sum(widths[1:])), 1)
        parts = self.corners, self.later, self.state, costs, self.scratch, self.random
        slicer = Slicer(*parts, _pass_operations(self.shape), turns)
        with self.callback.answering():
            return counts[: 1 + sweep(slicer, schedule, visits, operations_in(work), counts)]

    def _from_prior(self, rng: np.random.Generator) -> State:
        geometry, widths, fans = self.shape.geometry, self.shape.widths, self.shape.fans
        width, words = widths[0], words_for(geometry.n)
        state = State(
            sets=np.zeros((width, geometry.rank), np.int32),
            flags=np.zeros((width, geometry.rank), np.int32),
            labels=np.tile(self.corners.everything, (width + 1, 1)),
            unsure=np.zeros((width, words), np.uint64),
            weights=padded_rows(np.zeros((sum(widths), max(widths) + 1))),
        )
        self._draw_sets(state, rng)
        state.labels[:width][rng.random(width) < 0.5] ^= self.corners.everything
        for neurons, (inputs, size) in zip(self.shape.neurons[1:], fans[1:], strict=True):
            state.weights[neurons, : inputs + 1] = rng.standard_normal((size, inputs + 1))
        columns = 2.0 * from_words(state.labels, geometry.n) - 1
        factor = np.linalg.cholesky(columns @ columns.T + np.eye(width + 1))
        second = state.weights[self.shape.neurons[1], : width + 1]
        second[:] = np.linalg.solve(factor.T, second.T).T
        state.weights[:] = np.rint(state.weights / QUANTUM) * QUANTUM
        return state

    def _draw_sets(self, state: State, rng: np.random.Generator) -> None:
        """By rejection: the proposals are uniform on a family that holds all sets with a corner."""
        family, width, filled = Proposals.of(self.shape.geometry), len(state.sets), 0
        while filled < width and self.callback.work < _PROPOSING_WORK:
            stop_if_asked()
            with self.callback.answering():
                filled = keep_independent(
                    self.corners, family.draw(width + 200, rng), state, filled
                )
        self.is_from_prior = filled == width
        with self.callback.answering():
            keep_independent(self.corners, np.full_like(state.sets, -1), state, filled)


def copied(state: State) -> State:
    return State(*(array.copy() for array in state))


def _pass_operations(shape: Shape) -> int:
    return 8 * len(shape.widths) + sum(shape.widths[1:]) * (2 + padded(max(shape.widths) + 1) // 12)


def sweep_work(shape: Shape) -> Work:
    """From a pilot on a fixed seed. It is infinite if one sweep is more than a pilot may do."""
    if "sweep work" not in shape.memo:
        n, rank, width, work = shape.geometry.n, shape.geometry.rank, shape.widths[0], math.inf
        passes = width * (n + 2 * rank * (width + 4 * sum(shape.widths[1:])))
        if (passes * _pass_operations(shape) + width * rank**4 / 4) * OPERATION < PILOT:
            sweeper, free = Sweeper(shape, np.random.default_rng(0)), Costs.of(shape.geometry)
            schedule, before, sweeps = np.array([[final_beta(shape), 0]]), sweeper.callback.work, 0
            while sweeps < _PILOT_SWEEPS and sweeper.callback.work - before < PILOT / 8:
                if len(sweeper.sweep(schedule, free, work=PILOT)) == 1:
                    break
                sweeps += 1
                work = (sweeper.callback.work - before) / sweeps
        shape.memo["sweep work"] = work
    return shape.memo["sweep work"]


class _Pilot(NamedTuple):
    sweeps: int  # of a start's cooling
    gamma: float
    step_work: Work
    admitted: State | None = None


@dataclass(frozen=True, eq=False)
class SliceChain:
    """One of its steps is a *visit*: a sweep that ends with no known row to mend."""

    shape: Shape
    costs: Costs
    fewest_steps, warm_up_steps = 1, 32

    @classmethod
    def of(cls, shape: Shape, known: Known | None = None) -> "SliceChain | None":
        """None where a sweep is out of reach, or no labeling can be admitted."""
        costs = Costs.of(shape.geometry, known)
        return cls(shape, costs) if costs.allowed >= 0 and sweep_work(shape) < math.inf else None

    @property
    def promise(self) -> Guarantee:
        return Guarantee(
            kind="approximate",
            method="chain",
            statement="The draws come from a Markov chain on the network's weights, which is not "
            "uniform: it is known to favour simple labelings",
            log10_growth_bound=self.shape.log10_growth_bound,
        )

    @property
    def labels_per_draw(self) -> int:
        return self.shape.n_given * sum(self.shape.widths) + 64 * self.shape.n_parameters

    @property
    def step_work(self) -> Work:
        """Infinite if the pilot met no labeling that is admitted."""
        return self.pilot.step_work

    @property
    def has_choice(self) -> bool:
        return self.shape.geometry.n > 1

    def work_for(self, size: int, for_steps: Work = STEPS_WORK) -> Work:
        """The forecast for an `Ensemble`, with its starts."""
        drawing = max(size, CHAINS * PILOT_DRAWS) * self.step_work
        starting = self.pilot.sweeps * sweep_work(self.shape) + self.warm_up_steps * self.step_work
        return CHAINS * starting + min(_USUAL_STEPS * drawing, max(for_steps, 4 * drawing))

    @cached_property
    def pilot(self) -> _Pilot:
        """With known labels, cool ever more slowly, and raise γ, until visits are common."""
        work, beta = sweep_work(self.shape), final_beta(self.shape)
        sweeps = min(max(int(_START_WORK / work), _FEWEST_SWEEPS), _COOLING_SWEEPS)
        if not len(self.costs.rows):
            return _Pilot(sweeps, 0.0, work)
        rng, left = np.random.default_rng(0), _START_WORK
        least = max(3.0, math.log(len(self.costs.rows)))
        sweeps = min(sweeps, math.ceil(left / 2 / work))
        while sweeps * work < left:
            sweeper = Sweeper(self.shape, rng)
            sweeper.sweep(cooling(sweeps, beta, least), self.costs, work=left)
            for gamma in (least + rise for rise in range(6)):
                schedule, spent = (
                    np.tile([beta, gamma], (1 + sweeps // 6, 1)),
                    sweeper.callback.work,
                )
                visits = sweeper.sweep(schedule, self.costs, work=left - spent)[1:, 1] == 0
                step_work = (sweeper.callback.work - spent) / max(int(visits.sum()), 1)
                if visits.sum() > _USUAL_VISITS * len(schedule) and self._visit(sweeper, gamma, 1):
                    return _Pilot(sweeps, gamma, step_work, sweeper.state)
            left, sweeps = left - sweeper.callback.work, 2 * sweeps
        return _Pilot(0, least, math.inf)

    def signs(self, packed: np.ndarray) -> np.ndarray:
        """With the commoner label as +1, their sum shows the imbalance, which is slow to change."""
        signs = self.shape.geometry.unpack(packed)
        commoner = np.where(signs.sum(axis=1, keepdims=True) < 0, -1, 1)
        return signs if len(self.costs.rows) else signs * commoner

    def start(self, rng: np.random.Generator) -> State:
        """A draw of the prior, cooled. If several such stay out of bounds, the pilot's state."""
        sweeps, gamma, step_work, admitted = self.pilot
        if step_work == math.inf:
            raise TooLarge(
                "The chain found no labeling that agrees with the known labels. Use method 'auto'."
            )
        for _ in range(_START_TRIES):
            sweeper = Sweeper(self.shape, rng)
            sweeper.sweep(cooling(sweeps, final_beta(self.shape), gamma), self.costs)
            if self._visit(sweeper, gamma, 1):
                return sweeper.state
        assert admitted is not None
        return admitted

    def run(
        self, state: State, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[State, NetworkBatch]:
        sweeper, states = Sweeper(self.shape, rng, state), []
        for _ in range(draws):
            if self._visit(sweeper, self.pilot.gamma, steps):
                state = copied(sweeper.state)
            else:  # a repeated draw shows in the diagnostics
                sweeper = Sweeper(self.shape, rng, state)
            states.append(state)
        return state, self._batch(State(*map(np.stack, zip(*states, strict=True))), rng)

    def _visit(self, sweeper: Sweeper, gamma: float, visits: int) -> bool:
        schedule = np.tile([final_beta(self.shape), gamma], (_PATIENCE, 1))
        while visits:
            found = np.count_nonzero(sweeper.sweep(schedule, self.costs, visits=visits)[1:, 1] == 0)
            if not found:
                return False
            visits -= int(found)
        return True

    def _batch(self, states: State, rng: np.random.Generator) -> NetworkBatch:
        shape, count = self.shape, len(states.sets)
        if not len(self.costs.rows):
            states.weights[:, -1] *= rng.choice([-1, 1], (count, 1))
        # The first layer's weights are found from its flags, when they are asked for.
        parameters = np.full((count, shape.n_parameters), np.nan)
        outputs = [from_words(states.labels, shape.geometry.n)[:, :-1]]
        for neurons, layer in zip(shape.neurons[1:], shape.split(parameters)[1:], strict=True):
            layer[:] = states.weights[:, neurons, : layer.shape[2]]
            # From inputs of ±1 to 0 or 1, and with no sum at exactly 0.
            layer[:, :, -1] += QUANTUM / 2 - layer[:, :, :-1].sum(axis=2)
            layer[:, :, :-1] *= 2
            outputs.append(apply_layer(layer, outputs[-1]))
        every = np.concatenate(outputs, axis=1)
        return batch_of(shape, every, self.promise, flags=states.flags, weights=parameters)
