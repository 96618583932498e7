"""Exact answers from a superset of the labelings that agree, which can be listed or drawn from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Protocol

import numpy as np

from labelings.errors import TooLarge
from labelings.intervals import built_from, chance_at_last_hit, exactly, hits_needed, product
from labelings.known.conditions import Conditions
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval
from labelings.sampling.rejection import Outcome, Tally, final_tally, first_hits, run_pilot
from labelings.sampling.sampler import Batch, Sampler, concatenated
from labelings.work import AFFORDABLE, OPERATION, PILOT, QUICK, Work

_FIRST_TRIALS, _PILOT_HITS, _FEWEST_HITS = 64, 16, 4
_MOST_TRIALS = 2**22  # in one round
_MOST_KEPT_BYTES = 2**28
PATIENCE = 4  # the factor by which a list may overrun its limit of work


class WholeModel(Protocol):
    """A model before any label is known. `models.core.BaseCore` describes these members."""

    n: int

    @property
    def bits_per_draw(self) -> int: ...

    @property
    def samplers(self) -> Sequence[Sampler]: ...

    def own_labels(self, packed: np.ndarray) -> np.ndarray: ...

    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]: ...

    def count(self, limit: Work, runner: Runner) -> int: ...

    def quick_count(self, runner: Runner, work: Work) -> int | None: ...

    def count_or_estimate(
        self, rtol: float, confidence: float, seed: Seed, runner: Runner
    ) -> Interval: ...


class Superset(ABC):
    """What is cached here depends on the superset alone, so no answer depends on earlier calls.

    Attributes:
        list_work: That of `listing`; infinite if it is out of reach.
        sampler: For independent and exactly uniform draws from the whole superset.
        trial_work: To test one of them.
        starts_soon: Whether its first batch comes soon, however long the list.
        is_final: Whether more work would find no smaller one.
    """

    list_work: Work
    sampler: Sampler
    trial_work = 0.0
    starts_soon = is_final = True
    _rate: float | None = None
    _kept: list[Batch] | None = None
    _is_too_long = False

    @abstractmethod
    def listing(self, most_work: Work, runner: Runner) -> Iterator[Batch]:
        """The admitted labelings, in batches that are not empty.

        One whose `list_work` is a guess raises `TooLarge` once it has done `most_work`.
        """

    @abstractmethod
    def admitted(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        """The admitted ones among draws from the superset, and their places."""

    @abstractmethod
    def size(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """The number of labelings in the superset."""

    def kept(self, runner: Runner) -> list[Batch] | None:
        """The list, as one batch or none. None if it overruns its forecast or the memory."""
        if self._kept is None and not self._is_too_long:
            parts, held = [], 0
            with suppress(TooLarge):
                for batch in self.listing(PATIENCE * max(self.list_work, QUICK), runner):
                    parts.append(batch)
                    held += sum(a.nbytes for a in batch.arrays().values())
                    if held > _MOST_KEPT_BYTES:
                        break
                else:
                    self._kept = [concatenated(parts)] if parts else []
            self._is_too_long = self._kept is None
        return self._kept

    def rate(self, runner: Runner) -> float:
        """The share admitted in a pilot on a fixed seed, or 0 if those were too few."""
        if self._rate is None:
            self._rate = self._pilot_rate(runner.quiet())
        return self._rate

    def rejection_work(self, size: int, runner: Runner) -> Work:
        rate = self.rate(runner)
        return self._work_of(math.ceil(size / rate), runner) if rate else math.inf

    def by_rejection(self, size: int, seed: Seed, runner: Runner) -> Iterator[tuple[Batch, Tally]]:
        """The first `size` admitted draws, in batches."""
        return first_hits(partial(self._outcomes, runner), self.rate(runner), size, seed)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        """The size of the superset, times the share of it that is admitted."""
        size = self.size(0.4 * rtol, (1 + confidence) / 2, seed.child(0), runner)
        if size.confidence is not None:
            rtol, confidence = 0.55 * rtol, (1 + confidence) / 2
        hits = hits_needed(rtol, confidence)
        trials = final_tally(self.by_rejection(hits, seed.child(1), runner), hits, runner).trials
        note = f"From {hits:,} hits in {trials:,} exactly uniform trials."
        return share_of(size, chance_at_last_hit(hits, trials, confidence), note)

    def _work_of(self, trials: int, runner: Runner) -> Work:
        return self.sampler.work(trials, runner) + trials * self.trial_work

    def _pilot_rate(self, runner: Runner) -> float:
        set_up = self._work_of(1, runner)
        first_work = self._work_of(_FIRST_TRIALS, runner) - set_up
        if set_up > AFFORDABLE / 4 or first_work > PILOT:
            return 0.0
        seeds = map(Seed(0).child, count())

        def attempt(trials: int) -> tuple[int, Work]:
            hits = sum(len(found.places) for found in self._outcomes(runner, trials, next(seeds)))
            return hits, first_work * trials / _FIRST_TRIALS

        pilot = run_pilot(
            attempt,
            hits=_PILOT_HITS,
            work=0.75 * PILOT,
            first=_FIRST_TRIALS,
            most_at_once=_MOST_TRIALS,
        )
        return pilot.hits / pilot.trials if pilot.hits >= _FEWEST_HITS else 0.0

    def _outcomes(self, runner: Runner, trials: int, seed: Seed) -> Iterator[Outcome[Batch]]:
        for batch in self.sampler.batches(min(trials, _MOST_TRIALS), None, seed, runner):
            admitted, places = self.admitted(batch)
            yield Outcome(len(batch), places, admitted)


class WholeSuperset(Superset):
    """All of a model's labelings."""

    starts_soon = is_final = False

    def __init__(
        self, model: WholeModel, conditions: Conditions, work: Work, runner: Runner
    ) -> None:
        self.model, self.conditions = model, conditions
        self.sampler = next(each for each in model.samplers if each.kind == "exact")
        self.trial_work = (30 + model.bits_per_draw) * OPERATION
        total = model.quick_count(runner, min(work, 1e22))
        self.list_work = math.inf if total is None else min(total, 10**99) * self.trial_work

    def listing(self, most_work: Work, runner: Runner) -> Iterator[Batch]:
        batches = self.model.listed_batches(math.inf, runner)
        return filter(len, (self.admitted(batch)[0] for batch in batches))

    def admitted(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        places = np.flatnonzero(self.conditions.admits(self.model.own_labels(batch.packed)))
        return batch.take(places), places

    def size(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        return self.model.count_or_estimate(rtol, confidence, seed, runner)


class EmptySuperset(Superset):
    """For when it is proved that nothing agrees."""

    list_work, _rate = 0.0, 0.0

    def listing(self, most_work: Work, runner: Runner) -> Iterator[Batch]:
        return iter([])

    def admitted(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        return batch.take(slice(0)), np.empty(0, np.int64)

    def size(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        return exactly(0)


def share_of(whole: Interval, share: Interval, note: str) -> Interval:
    """A count, from a greater one and a positive share. Mere bounds stay mere bounds."""
    middle, least, most = product(whole, share)
    value, low, high = (max(x, 1) for x in (round(middle), math.floor(least), math.ceil(most)))
    found = built_from(whole, share, value=value, low=low, high=high, note=note)
    return Bounds(**vars(found)) if isinstance(whole, Bounds) else found
