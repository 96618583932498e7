"""The number of labelings that agree, by the strongest method that is in reach."""

import math
from dataclasses import dataclass, replace

import numpy as np

from labelings.intervals import chance, exactly, hits_needed
from labelings.known.agreeing import EXACT_WORK, Agreeing
from labelings.known.conditions import Conditions
from labelings.known.samplers import GivenChainSampler
from labelings.known.supersets import share_of
from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.known import Known
from labelings.sampling.multilevel import share_by_splitting
from labelings.sampling.sampler import Batch, concatenated

_FEWEST_HITS = 200  # for an estimate by rejection that is less precise than was asked
_CHAIN_DRAWS = 1000


def estimate_agreeing(
    agreeing: Agreeing, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval | None:
    """By a list, by rejection, or by splitting. None if all are out of reach."""
    if not agreeing.conditions.binding:
        return agreeing.model.count_or_estimate(rtol, confidence, seed, runner)
    if (count := agreeing.quick_count(runner)) is not None:
        return exactly(count)
    superset, lists, work = agreeing.exact_plan(2 * hits_needed(rtol, confidence), runner)
    if not lists and (work <= EXACT_WORK or superset.rate(runner) > 0.01):
        return superset.estimate(rtol, confidence, seed, runner)
    if lists and (count := agreeing.quick_count(runner, EXACT_WORK)) is not None:
        return exactly(count)
    if agreeing.is_empty(runner):
        return exactly(0)
    if (hits := 4 * EXACT_WORK / superset.rejection_work(4, runner)) > _FEWEST_HITS:
        return superset.estimate(max(rtol, 4 / math.sqrt(hits)), confidence, seed, runner)
    return by_splitting(agreeing, rtol, confidence, seed, runner) if agreeing.chain else None


def by_splitting(
    agreeing: Agreeing, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval | None:
    """The model's count, times the share that meets the chain's condition.

    Any other conditions are a third factor. Those that are not exact divide the risk among them.
    """
    levels = ErrorLevels(agreeing, known := agreeing.conditions.strictest.coarse)
    factors, risk = 2 + agreeing.filters_chain, 1 - confidence
    count = agreeing.model.count_or_estimate(rtol / 4, 1 - risk / factors, seed.child(1), runner)
    level = 1 - risk / (factors - (count.confidence is None))
    if (share := share_by_splitting(levels, 0.7 * rtol, level, seed.child(0), runner)) is None:
        return None
    if agreeing.filters_chain:
        chain = GivenChainSampler(type(agreeing)(agreeing.model, Conditions((known,))))
        draws = concatenated(list(chain.batches(_CHAIN_DRAWS, None, seed.child(2), runner)))
        size, kept = draws.guarantee.ess or 0.0, agreeing.agrees(draws).mean()
        if not size * kept >= 1:
            return None
        count = share_of(count, chance(size * kept, size, level, independent=False), "")
    note = "By multilevel splitting, with a Markov chain; the interval is only asymptotic."
    return share_of(count, share, note)


@dataclass(frozen=True, eq=False)
class ErrorLevels:
    """One condition, with each number of errors from its own up."""

    agreeing: Agreeing
    known: Known

    @property
    def top(self) -> int:
        return self.known.total

    @property
    def bottom(self) -> int:
        return self.known.max_errors

    def chain_at(self, level: int) -> MarkovChain | None:
        return self.agreeing.chain_for(replace(self.known, max_errors=level))

    def levels_of(self, batch: Batch) -> np.ndarray:
        return self.known.errors(self.agreeing.model.own_labels(batch.packed))
