"""The number of chambers, with an interval."""

import itertools
import math
from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.arrangement.count.descents import estimate_by_descents
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.arrangement.samplers.uniform import ChamberTrials
from labelings.checks import proportion
from labelings.combinatorics import binomial_sum, cover_bound
from labelings.intervals import chance_at_last_hit, hits_needed
from labelings.parallel import Runner, Seed
from labelings.results import Interval, show_number
from labelings.work import AFFORDABLE


@dataclass(frozen=True, kw_only=True)
class CountEstimate(Interval):
    """An interval of integers for a count, beside the classical upper bounds.

    Attributes:
        cover_bound: The count for as many distinct rows of the same rank in general position.
        sauer_bound: Sauer's bound for those rows, with the rank as the VC dimension.
    """

    cover_bound: int
    sauer_bound: int

    def __str__(self) -> str:
        bounds = self.cover_bound, self.sauer_bound
        cover, sauer = (show_number(x, digits=6, rounding=ROUND_CEILING) for x in bounds)
        return f"{super().__str__()}. Cover's bound is {cover}, and Sauer's is {sauer}."


def classical_bounds(geometry: Geometry) -> tuple[int, int]:
    """Cover's and Sauer's bounds. The hyperplane at infinity is neither a row nor a dimension."""
    cover = cover_bound(geometry.n, geometry.rank) // (1 + geometry.affine)
    return cover, binomial_sum(geometry.n - geometry.affine, geometry.rank - geometry.affine)


def exact_estimate(geometry: Geometry, count: int) -> CountEstimate:
    cover, sauer = classical_bounds(geometry)
    return CountEstimate(
        value=count, low=count, high=count, kind="exact", cover_bound=cover, sauer_bound=sauer
    )


def estimate_chambers(
    geometry: Geometry,
    rtol: float,
    confidence: float,
    seed: Seed,
    runner: Runner,
    *,
    rough: bool = False,
) -> CountEstimate:
    """An interval within `rtol` of its value. A `rough` one takes whichever way is quickest."""
    rtol, confidence = proportion("rtol", rtol), proportion("confidence", confidence)
    proposals, sides = Proposals.of(geometry), geometry.signs_per_set
    fewest, most = sides * proposals.fewest, sides * proposals.total
    if fewest == most:
        return exact_estimate(geometry, most)
    sampler = ChamberTrials.of(geometry)
    hits = 0 if rough else hits_needed(rtol, confidence)
    kind: Any = "heuristic"
    if rough and sampler.hits:
        value = low = high = most * Fraction(sampler.hits, sampler.trials)
        note = "From a pilot run."
    elif sampler.is_affordable(hits, AFFORDABLE / 4):
        trials = _trials_until(hits, sampler, seed, runner)
        rate = chance_at_last_hit(hits, trials, confidence)
        value, low, high = (most * Fraction(p) for p in (rate.value, rate.low, rate.high))
        kind, note = "statistical", f"From the exact sampler's {hits:,} hits in {trials:,} trials."
    else:
        value, low, high = (
            sides * x for x in estimate_by_descents(geometry, rtol, confidence, seed, runner, rough)
        )
        note = "From random descents of the counting tree; the interval is only asymptotic."
    rounded = {"value": round(value), "low": math.floor(low), "high": math.ceil(high)}
    limits: dict[str, Any] = {name: min(max(x, fewest), most) for name, x in rounded.items()}
    cover, sauer = classical_bounds(geometry)
    return CountEstimate(
        **limits, kind=kind, confidence=confidence, note=note, cover_bound=cover, sauer_bound=sauer
    )


def _trials_until(hits: int, sampler: ChamberTrials, seed: Seed, runner: Runner) -> int:
    amount = min(sampler.decoder.batch_size, math.ceil(hits / sampler.rate / 2))
    tasks = ((amount, seed.child(index)) for index in itertools.count())
    trials = 0
    with runner.track("Estimating", hits) as advance:
        for accepted in runner.map(_accepted, sampler, tasks):
            if len(accepted) >= hits:
                break
            hits, trials = hits - len(accepted), trials + amount
            advance(len(accepted))
    return trials + int(accepted[hits - 1]) + 1


def _accepted(sampler: ChamberTrials, task: tuple[int, Seed]) -> np.ndarray:
    return sampler.attempt(task[0], task[1].generator())[1]
