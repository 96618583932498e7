"""Rejection sampling: independent trials, of which the first so many *hits* are the draws.

If every labeling has the same chance in a trial, the hits are exactly uniform. The share of the
trials that hit, times the number of outcomes of a trial, then estimates the count.

A pilot on a fixed seed measures that share. It only sizes the tasks and forecasts the work, so a
poor pilot costs time, and never biases a draw.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic, NamedTuple

import numpy as np

from labelings.intervals import with_distance
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Drawn, task_size
from labelings.work import OPERATION, SLICE, Work


@dataclass(frozen=True, eq=False)
class Outcome(Generic[Drawn]):
    """What some trials gave.

    Attributes:
        places: The trials that hit, in rising order.
        draws: One for each of those. It may be None if there are none.
        unproved: The places of any hits that were kept because their test ran out of budget.
    """

    trials: int
    places: np.ndarray
    draws: Drawn | None
    unproved: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))


class Tally(NamedTuple):
    """The hits so far, the trials up to the last of them, and how many hits are unproved."""

    hits: int
    trials: int
    unproved: int


class Pilot(NamedTuple):
    hits: int
    trials: int
    work: Work


def run_pilot(
    attempt: Callable[[int], tuple[int, Work]],
    *,
    hits: int,
    work: Work,
    first: int,
    most_at_once: float = math.inf,
    fewest_trials: int = 0,
) -> Pilot:
    """Double the trials from `first` until there are so many hits, or so much work is spent.

    `attempt(trials)` gives the hits and the work of so many.
    """
    done = Pilot(0, 0, 0.0)
    while (done.hits < hits or done.trials < fewest_trials) and done.work < work:
        stop_if_asked()
        in_a_slice = math.ceil(SLICE * done.trials / max(done.work, OPERATION))
        trials = int(min(max(min(done.trials, in_a_slice), first), most_at_once))
        found, spent = attempt(trials)
        done = Pilot(done.hits + found, done.trials + trials, done.work + spent)
    return done


def first_hits(
    run: Callable[[int, Seed], Iterable[Outcome[Drawn]]], rate: float, size: int, seed: Seed
) -> Iterator[tuple[Drawn, Tally]]:
    """The first `size` hits, in batches. `run(trials, seed)` makes up to so many trials.

    Each round has as many trials as should give the hits still missing, at this `rate`.
    """
    hits = trials = unproved = 0
    for round_ in itertools.count():
        for outcome in run(max(round((size - hits) / rate), 1), seed.child(round_)):
            places = outcome.places[: size - hits]
            if len(places) and outcome.draws is not None:
                hits += len(places)
                unproved += int(np.count_nonzero(outcome.unproved <= places[-1]))
                tally = Tally(hits, trials + int(places[-1]) + 1, unproved)
                yield outcome.draws.take(slice(len(places))), tally
            if hits == size:
                return
            trials += outcome.trials


def final_tally(batches: Iterable[tuple[Drawn, Tally]], hits: int, runner: Runner) -> Tally:
    """Run through so many `first_hits`, and keep only their numbers."""
    with runner.track("Estimating", hits) as advance:
        for batch, tally in batches:  # noqa: B007 (the last tally is the result)
            advance(len(batch))
    return tally


class Trials(ABC, Generic[Drawn]):
    """A kind of trial that any worker can make, with what a pilot found.

    Attributes:
        rate: Hits for each trial.
        work: For each hit, with the trials that miss. It is infinite if the pilot had no hit.
    """

    rate: float
    work: Work

    @abstractmethod
    def outcome(self, trials: int, rng: np.random.Generator) -> Outcome[Drawn]: ...

    def trials_per_task(self, trials: int) -> int:
        """What follows the last hit in its task is wasted, so tasks are short."""
        return task_size(trials, self.work * self.rate, SLICE)

    def distance(self, tally: Tally) -> float | None:
        """A limit on the hits' distance from uniform, unless they are exactly uniform."""
        return None

    def work_for(self, hits: float) -> Work:
        return max(hits, 1) * self.work

    def draws(self, size: int, promise: Guarantee, seed: Seed, runner: Runner) -> Iterator[Drawn]:
        """The last batch's guarantee has the distance, if there is one."""
        for batch, tally in self._first_hits(size, seed, runner):
            distance = self.distance(tally) if tally.hits == size else None
            law = promise if distance is None else with_distance(promise, distance)
            yield replace(batch, guarantee=law)

    def tally(self, hits: int, seed: Seed, runner: Runner) -> Tally:
        """What it takes to get so many hits."""
        return final_tally(self._first_hits(hits, seed, runner), hits, runner)

    def _first_hits(self, size: int, seed: Seed, runner: Runner) -> Iterator[tuple[Drawn, Tally]]:
        return first_hits(partial(self._run, runner), self.rate, size, seed)

    def _run(self, runner: Runner, trials: int, seed: Seed) -> Iterator[Outcome[Drawn]]:
        return runner.map(_outcome, self, seeded_chunks(trials, self.trials_per_task(trials), seed))


def _outcome(source: Trials[Drawn], task: tuple[int, Seed]) -> Outcome[Drawn]:
    trials, seed = task
    return source.outcome(trials, seed.generator())
