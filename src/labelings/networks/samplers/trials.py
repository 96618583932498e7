"""Independent trials in which every labeling of a network has one and the same chance.

`LEAST` proposes descriptions, and keeps the least ones. `COINS` flips a coin for each row, and
keeps the labelings that have a description, which serves when most do. Either way, the share of the
trials that are kept, times the number of outcomes, is the number of labelings.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from labelings.compiled.bitsets import to_words
from labelings.errors import TooLarge
from labelings.intervals import greatest_chance
from labelings.networks.batches import NetworkBatch, block_size
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.search import FOUND, NOT_FOUND, OPEN
from labelings.networks.descriptions.workspace import (
    Workspace,
    can_describe,
    joined,
    proposal_count,
)
from labelings.networks.shape import Shape
from labelings.results import DISTANCE_RISK
from labelings.sampling.rejection import Outcome, Pilot, Tally, Trials, run_pilot
from labelings.sampling.sampler import EXACT
from labelings.work import OPERATION, PILOT, Work

SEARCH_BUDGET: Work = 0.03  # for one search, where searches have a budget
_PILOT_WORK: Work = 0.6 * PILOT
_PILOT_CANDIDATES, _TASK_BYTES = 48, 2**23
_OPEN_SEARCH_FACTOR = 8  # a guess at how much more a search needs that the pilot left open
_RAREST_COINS = 1000


class Route(ABC):
    name: ClassVar[str]
    accepting_verdict: ClassVar[int]  # the search's verdict on a candidate that is a hit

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
    """The search looks for a lesser description."""

    name, accepting_verdict = "proposed networks", NOT_FOUND

    def outcomes(self, shape: Shape) -> int:
        return proposal_count(shape)

    def candidates(self, workspace: Workspace, trials: int) -> tuple[Descriptions, np.ndarray]:
        passed = workspace.filter_and_label(proposed := workspace.propose(trials))
        return proposed.take(passed), passed

    def judge(
        self, workspace: Workspace, found: Descriptions, budget: Work
    ) -> tuple[Descriptions, np.ndarray]:
        return found, workspace.seek_lesser(found, budget)


class _Coins(Route):
    """The search looks for any description."""

    name, accepting_verdict = "random labelings", FOUND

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
    return _RAREST_COINS * shape.most_labelings(shape.n_given) >= 2**shape.geometry.n


@dataclass(eq=False)
class NetworkTrials(Trials[NetworkBatch]):
    """Trials by one route. A candidate whose search runs out of budget is kept, as unproved.

    Attributes:
        budget: For each search; infinite for exact draws.
        unproved_share: That of the pilot's hits.
    """

    shape: Shape
    route: Route
    budget: Work
    rate: float = 0.0
    work: Work = math.inf
    unproved_share: float = 0.0

    @classmethod
    def of(cls, shape: Shape, route: Route, budget: Work) -> "NetworkTrials":
        if (key := f"{route.name} within {budget}") not in shape.memo:
            trials = cls(shape, route, budget)
            shape.memo[key] = _piloted(trials) if route.is_worth_a_pilot(shape) else trials
        return shape.memo[key]

    @classmethod
    def exact(cls, shape: Shape) -> "NetworkTrials":
        """By the quicker route."""
        routes = (cls.of(shape, route, math.inf) for route in (LEAST, COINS))
        return min(routes, key=lambda trials: trials.work)

    @property
    def is_exact(self) -> bool:
        return self.budget == math.inf

    def outcome(self, trials: int, rng: np.random.Generator) -> Outcome[NetworkBatch]:
        workspace = Workspace(self.shape, rng)
        candidates, places = self.route.candidates(workspace, trials)
        found, verdicts = self.route.judge(workspace, candidates, self.budget)
        is_open = verdicts == OPEN
        if self.is_exact and is_open.any():
            raise TooLarge("An exact search went too deep. Use method 'balanced'.")
        is_kept = (verdicts == self.route.accepting_verdict) | is_open
        kept = workspace.with_random_signs(found.take(is_kept))
        draws = workspace.batch(kept, EXACT) if is_kept.any() else None
        return Outcome(trials, places[is_kept], draws, unproved=places[is_open])

    def trials_per_task(self, trials: int) -> int:
        by_memory = min(block_size(self.shape) / self.rate, _most_trials(self.shape))
        return min(super().trials_per_task(trials), math.ceil(by_memory))

    def distance(self, tally: Tally) -> float | None:
        """Every least description is kept, so only the unproved hits can be too many."""
        return None if self.is_exact else greatest_chance(tally.unproved, tally.hits, DISTANCE_RISK)


def _most_trials(shape: Shape) -> int:
    geometry = shape.geometry
    return max(_TASK_BYTES // (8 * shape.widths[0] * geometry.rank + geometry.n // 8), 1)


def _piloted(trials: NetworkTrials) -> NetworkTrials:
    """Find some candidates, and search on them one at a time while the pilot's work lasts."""
    shape, route = trials.shape, trials.route
    candidates, proposing = _first_candidates(shape, route)
    workspace, verdicts = Workspace(shape, np.random.default_rng(1)), list[int]()
    while len(verdicts) < proposing.hits and workspace.work_spent < _PILOT_WORK:
        candidate = candidates.take([len(verdicts)])
        verdicts.extend(route.judge(workspace, candidate, min(trials.budget, _PILOT_WORK))[1])
    searches, unproved = len(verdicts), verdicts.count(OPEN)
    if not (hits := verdicts.count(route.accepting_verdict) + unproved):
        return trials
    unfinished = unproved * _OPEN_SEARCH_FACTOR * _PILOT_WORK if trials.is_exact else 0
    work = proposing.work * searches / proposing.hits + workspace.work_spent + unfinished
    return replace(
        trials,
        rate=proposing.hits / proposing.trials * hits / searches,
        work=work / hits + sum(shape.widths) * shape.n_given * OPERATION,
        unproved_share=unproved / hits,
    )


def _first_candidates(shape: Shape, route: Route) -> tuple[Descriptions, Pilot]:
    """The pilots of every budget share them."""
    if (key := f"candidates from {route.name}") not in shape.memo:
        workspace, parts = Workspace(shape, np.random.default_rng(0)), []

        def attempt(trials: int) -> tuple[int, Work]:
            before = workspace.work_spent
            found, places = route.candidates(workspace, trials)
            parts.append(found)
            return len(places), workspace.work_spent - before

        wanted, most = _PILOT_CANDIDATES, _most_trials(shape)
        pilot = run_pilot(attempt, hits=wanted, work=_PILOT_WORK, first=wanted, most_at_once=most)
        shape.memo[key] = joined(parts), pilot
    return shape.memo[key]
