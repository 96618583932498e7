"""A heuristic for a share that is too small to meet by chance: multilevel splitting.

Chains start among all labelings. The errors allowed fall level by level, and chains that are
still admitted are copied to replace the rest. The share is the product of those that each level
keeps. Independent runs give the interval, which cannot see a bias that they all have.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.counts import exp_as_fraction
from labelings.sampling.ensemble import MarkovChain
from labelings.sampling.sampler import Batch
from labelings.work import AFFORDABLE, Work

_RUNS, _CHAINS, _STARTS, _RECORDS = 8, 8, 2, 8
_KEPT_SHARE = 0.3
_PATIENCE = 30  # rounds at one level
_CALL_WORK: Work = 2e-4


class Levels(Protocol):
    """Chains for each number of errors from `top`, which admits everything, down to `bottom`."""

    @property
    def top(self) -> int: ...

    @property
    def bottom(self) -> int: ...

    def chain_at(self, level: int) -> MarkovChain | None: ...

    def levels_of(self, batch: Batch) -> np.ndarray:
        """The least level that admits each of a chain's draws."""


@dataclass(frozen=True)
class _Run:
    log_share: float  # NaN if the chains never reached the bottom
    work: Work  # infinite if a level has no chain, so that more effort is not tried


def share_by_splitting(
    levels: Levels, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval | None:
    """The share of labelings at the bottom, within `rtol` if affordable. None if none was met."""
    effort, spent, attempt, affordable = 1.0, 0.0, 0, min(AFFORDABLE / 3, runner.work)
    with runner.track("Splitting") as advance:
        while True:
            tasks = [(effort, seed.child(attempt).child(k)) for k in range(_RUNS)]
            runs = []
            for run in runner.map(_split, levels, tasks):
                runs.append(run)
                advance(1)
            centre, margin = _log_limits(np.array([run.log_share for run in runs]), confidence)
            work = sum(run.work for run in runs)
            spent, attempt = spent + work, attempt + 1
            wanted = 16 if math.isnan(margin) else 1.5 * (margin / math.log1p(rtol)) ** 2
            growth = min(max(wanted, 2), 64, max(affordable - spent, 0) / work)
            if wanted <= 1.5 or growth < 2:
                break
            effort *= growth
    if math.isnan(margin):
        return None
    value, low, high = (exp_as_fraction(min(centre + shift, 0.0)) for shift in (0, -margin, margin))
    return Interval(value=value, low=low, high=high, kind="heuristic", confidence=confidence)


def _log_limits(logs: np.ndarray, confidence: float) -> tuple[float, float]:
    """Cox's interval for the mean of a log-normal law: its logarithm, and a margin."""
    from scipy.special import stdtrit

    runs, variance = len(logs), logs.var(ddof=1)
    error = np.sqrt(variance / runs + variance**2 / (2 * runs - 2))
    return logs.mean() + variance / 2, stdtrit(runs - 1, (1 + confidence) / 2) * error


def _split(levels: Levels, task: tuple[float, Seed]) -> _Run:
    """One run. More `effort` buys both more records and more steps between them."""
    effort, seed = task
    rng, level = seed.generator(), levels.top
    if (chain := levels.chain_at(level)) is None:
        return _Run(math.nan, math.inf)
    steps = math.ceil(chain.fewest_steps / 2 * effort**0.3)
    records, warm_up = math.ceil(_RECORDS * effort**0.7), max(chain.warm_up_steps, 1)
    states = [chain.run(chain.start(rng), 1, warm_up, rng)[0] for _ in range(_STARTS)]
    log_share, work = 0.0, _STARTS * warm_up * chain.step_work
    while level > levels.bottom:
        if (chain := levels.chain_at(level)) is None:
            return _Run(math.nan, math.inf)
        states = [states[k % len(states)] for k in rng.permutation(max(_CHAINS, len(states)))]
        seen: list[np.ndarray] = []  # the level of each record, for each call of the chain
        for _ in range(_PATIENCE):
            reached = []
            for k, state in enumerate(states):
                states[k], batch = chain.run(state, records, steps, rng)
                seen.append(levels.levels_of(batch))
                reached.append(seen[-1][-1])
            work += len(states) * (records * steps * chain.step_work + _CALL_WORK)
            lower = int(np.clip(np.quantile(seen, _KEPT_SHARE), levels.bottom, level - 1))
            if kept := [state for state, own in zip(states, reached, strict=True) if own <= lower]:
                break
        else:
            return _Run(math.nan, work)
        log_share += math.log(np.mean(np.array(seen) <= lower))
        states, level = [kept[k] for k in rng.permutation(len(kept))], lower
    return _Run(log_share, work)
