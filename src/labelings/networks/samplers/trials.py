"""Independent trials in which every labeling of a network has one and the same chance.

`LEAST` proposes descriptions, and keeps the least ones. `COINS` flips a coin for each row, and
keeps the labelings that have a description, which serves when most do. Either way, the share of the
trials that are kept, times the number of outcomes, is the number of labelings.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from labelings.compiled.bitsets import to_words
from labelings.errors import TooLarge
from labelings.networks.batches import NetworkBatch, block_size
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.search import FOUND, NONE, OPEN
from labelings.networks.descriptions.workspace import (
    Workspace,
    can_describe,
    joined,
    proposal_count,
)
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Guarantee
from labelings.work import OPERATION, PILOT, SLICE, Work

SEARCH_BUDGET: Work = 0.03  # for one search, where searches have a budget
_PILOT_WORK: Work = 0.6 * PILOT
_PILOT_CANDIDATES, _TASK_BYTES = 48, 2**23
_OPEN_SEARCH_FACTOR = 8  # a guess at how much more a search needs that the pilot left open
_RAREST_COINS = 1000


class Route(ABC):
    name: ClassVar[str]
    keeps: ClassVar[int]  # the verdict that keeps a candidate

    @abstractmethod
    def outcomes(self, shape: Shape) -> int:
        """How many equally likely outcomes a trial has."""

    @abstractmethod
    def candidates(self, workspace: Workspace, trials: int) -> tuple[Descriptions, np.ndarray]:
        """What passes the cheap tests in so many trials, and in which trials."""

    @abstractmethod
    def judge(
        self, workspace: Workspace, found: Descriptions, budget: Work
    ) -> tuple[Descriptions, np.ndarray]:
        """The candidates' descriptions, and the search's verdicts."""

    def is_worth_a_pilot(self, shape: Shape) -> bool:
        return can_describe(shape)


class _Least(Route):
    name, keeps = "proposed networks", NONE

    def outcomes(self, shape: Shape) -> int:
        return proposal_count(shape)

    def candidates(self, workspace: Workspace, trials: int) -> tuple[Descriptions, np.ndarray]:
        passed = workspace.irredundant(proposed := workspace.propose(trials))
        return proposed.take(passed), passed

    def judge(
        self, workspace: Workspace, found: Descriptions, budget: Work
    ) -> tuple[Descriptions, np.ndarray]:
        return found, workspace.seek_lesser(found, budget)


class _Coins(Route):
    name, keeps = "random labelings", FOUND

    def outcomes(self, shape: Shape) -> int:
        return 2**shape.geometry.n

    def candidates(self, workspace: Workspace, trials: int) -> tuple[Descriptions, np.ndarray]:
        found = workspace.allocate(trials)
        labels = workspace.rng.random((trials, workspace.n)) < 0.5
        labels[:, 0] = True
        found.labels[:] = to_words(labels)
        return found, np.arange(trials)

    def judge(
        self, workspace: Workspace, found: Descriptions, budget: Work
    ) -> tuple[Descriptions, np.ndarray]:
        return workspace.describe(found.labels, budget)

    def is_worth_a_pilot(self, shape: Shape) -> bool:
        return may_be_common(shape) and can_describe(shape)


LEAST, COINS = _Least(), _Coins()


def may_be_common(shape: Shape) -> bool:
    """Whether the bound on the count leaves random labels any fair chance to be a labeling."""
    return _RAREST_COINS * shape.most_labelings(shape.n) >= 2**shape.geometry.n


@dataclass(frozen=True, eq=False)
class NetworkTrials:
    """A route on a network, with what a pilot on a fixed seed found. Open searches keep a draw.

    Attributes:
        budget: For each search; infinite for exact draws.
        candidate_rate: Candidates for each trial.
        kept_rate: Draws for each candidate.
        open_rate: The share of the draws whose search was left open.
        work: For each draw.
    """

    shape: Shape
    route: Route
    budget: Work
    candidate_rate: float = 0.0
    kept_rate: float = 0.0
    open_rate: float = 0.0
    work: Work = math.inf

    @classmethod
    def of(cls, shape: Shape, route: Route, budget: Work) -> "NetworkTrials":
        if (key := f"{route.name} within {budget}") not in shape.memo:
            worthwhile = route.is_worth_a_pilot(shape)
            shape.memo[key] = (
                _pilot(shape, route, budget) if worthwhile else cls(shape, route, budget)
            )
        return shape.memo[key]

    @classmethod
    def exact(cls, shape: Shape) -> "NetworkTrials":
        """By the quicker route."""
        routes = (cls.of(shape, route, math.inf) for route in (LEAST, COINS))
        return min(routes, key=lambda trials: trials.work)

    def work_for(self, draws: int) -> Work:
        return max(draws, 1) * self.work

    def draws(
        self, size: int, guarantee: Guarantee, seed: Seed, runner: Runner
    ) -> Iterator[tuple[NetworkBatch, int]]:
        """Batches, each with the number of its draws whose search was left open."""
        chunk = math.ceil(min(SLICE / self.work, block_size(self.shape)))
        return runner.map(_draw, (self, guarantee), seeded_chunks(size, chunk, seed))

    def until(self, hits: int, seed: Seed, runner: Runner) -> tuple[int, int]:
        """The trials that give so many draws, and how many of those were left open."""
        amount = self.trials_for(min(SLICE / self.work, hits / 4) / self.kept_rate)
        tasks = ((amount, seed.child(index)) for index in itertools.count())
        trials = left_open = 0
        with runner.track("Estimating", hits) as advance:
            for kept, is_open in runner.map(_try, self, tasks):
                left_open += int(is_open[:hits].sum())
                if len(kept) >= hits:
                    break
                hits, trials = hits - len(kept), trials + amount
                advance(len(kept))
        return trials + int(kept[hits - 1]) + 1, left_open

    def trials_for(self, candidates: float) -> int:
        return min(math.ceil(candidates / self.candidate_rate), _most_trials(self.shape))

    def keep(
        self, workspace: Workspace, found: Descriptions
    ) -> tuple[Descriptions, np.ndarray, np.ndarray]:
        """The draws among some candidates, their places, and whether each was left open."""
        found, verdicts = self.route.judge(workspace, found, self.budget)
        if self.budget == math.inf and (verdicts == OPEN).any():
            raise TooLarge("A search went deeper than memory allows. Use method 'balanced'.")
        kept = np.flatnonzero((verdicts == self.route.keeps) | (verdicts == OPEN))
        return found.take(kept), kept, verdicts[kept] == OPEN


def _most_trials(shape: Shape) -> int:
    geometry = shape.geometry
    return max(_TASK_BYTES // (8 * shape.widths[0] * geometry.rank + geometry.n // 8), 1)


def _draw(
    shared: tuple[NetworkTrials, Guarantee], task: tuple[int, Seed]
) -> tuple[NetworkBatch, int]:
    (trials, guarantee), (missing, seed) = shared, task
    workspace, parts, left_open = Workspace(trials.shape, seed.generator()), [], 0
    waiting = workspace.allocate(0)
    while missing:
        stop_if_asked()
        if not len(waiting.tables):
            waiting, _ = trials.route.candidates(
                workspace, trials.trials_for(missing / trials.kept_rate)
            )
        kept, _, is_open = trials.keep(workspace, waiting.take(slice(missing)))
        waiting, missing = waiting.take(slice(missing, None)), missing - len(is_open)
        parts.append(kept)
        left_open += int(is_open.sum())
    return workspace.batch(workspace.with_random_signs(joined(parts)), guarantee), left_open


def _try(trials: NetworkTrials, task: tuple[int, Seed]) -> tuple[np.ndarray, np.ndarray]:
    workspace = Workspace(trials.shape, task[1].generator())
    found, places = trials.route.candidates(workspace, task[0])
    _, kept, is_open = trials.keep(workspace, found)
    return places[kept], is_open


def _first_candidates(shape: Shape, route: Route) -> tuple[Descriptions, int, float]:
    """Some candidates, and the trials and the work that they took."""
    if (key := f"candidates from {route.name}") not in shape.memo:
        workspace, parts, trials, found = Workspace(shape, np.random.default_rng(0)), [], 0, 0
        while found < _PILOT_CANDIDATES and workspace.work < _PILOT_WORK:
            stop_if_asked()
            by_work = math.ceil(SLICE * trials / max(workspace.work, OPERATION))
            amount = min(max(min(trials, by_work), _PILOT_CANDIDATES), _most_trials(shape))
            parts.append(route.candidates(workspace, amount)[0])
            trials, found = trials + amount, found + len(parts[-1].tables)
        shape.memo[key] = joined(parts), trials, workspace.work
    return shape.memo[key]


def _pilot(shape: Shape, route: Route, budget: Work) -> NetworkTrials:
    found, trials, proposing = _first_candidates(shape, route)
    workspace, verdicts = Workspace(shape, np.random.default_rng(1)), []
    for i in range(len(found.tables)):
        if workspace.work < _PILOT_WORK:
            verdicts.append(route.judge(workspace, found.take([i]), min(budget, _PILOT_WORK))[1][0])
    left_open = verdicts.count(OPEN)
    if not (kept := verdicts.count(route.keeps) + left_open):
        return NetworkTrials(shape, route, budget)
    unfinished = left_open * _OPEN_SEARCH_FACTOR * _PILOT_WORK if budget == math.inf else 0
    candidates, searches = len(found.tables), len(verdicts)
    work = (proposing / candidates + (workspace.work + unfinished) / searches) * searches / kept
    work += sum(shape.widths) * shape.n * OPERATION
    return NetworkTrials(
        shape, route, budget, candidates / trials, kept / searches, left_open / kept, work
    )
