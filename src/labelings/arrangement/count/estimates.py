"""The number of chambers, with an interval."""

from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction

from labelings.arrangement.count.descents import estimate_by_descents
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.arrangement.samplers.uniform import ChamberTrials
from labelings.checks import proportion
from labelings.combinatorics import binomial_sum, cover_bound
from labelings.intervals import chance_at_last_hit, exactly, hits_needed
from labelings.parallel import Runner, Seed
from labelings.results import Interval, IntervalKind, show_number
from labelings.sampling.counts import as_count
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
    return _with_bounds(geometry, exactly(count))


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
    trials, hits = ChamberTrials.of(geometry), 0 if rough else hits_needed(rtol, confidence)
    kind: IntervalKind = "heuristic"
    if rough and trials.rate:
        value = low = high = most * Fraction(trials.pilot.hits, trials.pilot.trials)
        note = "From a pilot run."
    elif trials.is_affordable(hits, AFFORDABLE / 4):
        tried = trials.tally(hits, seed, runner).trials
        rate = chance_at_last_hit(hits, tried, confidence)
        value, low, high = (most * Fraction(p) for p in (rate.value, rate.low, rate.high))
        kind, note = "statistical", f"From the exact sampler's {hits:,} hits in {tried:,} trials."
    else:
        nodes = estimate_by_descents(geometry, rtol, confidence, seed, runner, rough)
        value, low, high = (sides * x for x in nodes)
        note = "From random descents of the counting tree; the interval is only asymptotic."
    found = Interval(value=value, low=low, high=high, kind=kind, confidence=confidence, note=note)
    return _with_bounds(geometry, as_count(found, fewest, most))


def _with_bounds(geometry: Geometry, count: Interval) -> CountEstimate:
    cover, sauer = classical_bounds(geometry)
    return CountEstimate(**vars(count), cover_bound=cover, sauer_bound=sauer)
