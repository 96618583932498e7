"""Any core, as the pool and the levels that the methods for known labels run on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labelings.known.pools import Pool
from labelings.models.conditions import Conditions
from labelings.models.core import Core
from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.known import Known
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, Work


class WholePool(Pool):
    """All of a model's labelings."""

    is_final = False

    def __init__(self, base: Core, conditions: Conditions, work: Work, runner: Runner) -> None:
        self.base, self.conditions = base, conditions
        self.sampler = next((s(base.subject) for s in base.samplers if s.kind == "exact"), None)
        self.trial_work = (30 + base.bits_per_draw) * OPERATION
        count = base.quick_count(runner, min(work, 1e22))
        self.list_work = math.inf if count is None else min(count, 10**99) * self.trial_work

    def listing(self, most_work: Work, runner: Runner) -> Iterator[Batch]:
        batches = (d._batch for d in self.base.listing(math.inf, runner))
        admitted = (batch.take(self.conditions.admits(batch.packed)) for batch in batches)
        return filter(len, admitted)

    def sift(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        places = np.flatnonzero(self.conditions.admits(self.base.draws_of(batch).packed))
        return batch.take(places), places

    def size(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        return self.base.known_count(rtol, confidence, seed, runner)


@dataclass(frozen=True, eq=False)
class ErrorLevels:
    """One condition, with each number of errors from its own up."""

    base: Core
    known: Known

    @property
    def top(self) -> int:
        return self.known.total

    @property
    def bottom(self) -> int:
        return self.known.max_errors

    def chain_at(self, level: int) -> MarkovChain | None:
        return self.base.chain_given(replace(self.known, max_errors=level))

    def levels_of(self, batch: Batch) -> np.ndarray:
        return self.known.errors(self.base.draws_of(batch).packed)
