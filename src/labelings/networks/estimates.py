"""The number of a network's labelings, by the best method that is affordable.

1. If trials hit often enough, the share that do gives an interval. The trials are those of the
   exact sampler, of `"balanced"`, or of `"fitted"`.
2. Otherwise there is a statistical lower limit, beside the proved upper one. It comes from the free
   rows of sequential draws where most rows are free, and else from annealing.

Pilots on fixed seeds choose the method, so the choice cannot bias its interval.
"""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from labelings.arrangement.count.whitney import count_chambers
from labelings.errors import TooLarge
from labelings.intervals import chance_at_last_hit, hits_needed, least_chance
from labelings.networks.samplers.fitted import CoinFits
from labelings.networks.samplers.sequential import RowByRow
from labelings.networks.samplers.trials import LEAST, SEARCH_BUDGET, NetworkTrials
from labelings.networks.shape import Shape
from labelings.networks.slice_chain.annealing import annealed_bounds, estimating_work
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval, plural
from labelings.sampling.counts import as_count
from labelings.work import QUICK, Work

_FEWEST_HITS, _FEWEST_FITS = 30, 4  # for an interval that says anything
_MOST_UNPROVED = 0.9
_MANY_FREE = 2 / 3  # From this share on, free rows were measured to beat annealing.


def estimate_labelings(
    shape: Shape, proved: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval | None:
    """An interval within the `proved` limits, or None if there is nothing to add to them."""
    trials = _best_trials(shape, hits_needed(rtol, confidence), estimating_work(runner))
    if trials is None:
        return _from_lower_limit(shape, proved, rtol, confidence, seed, runner)
    if isinstance(trials, CoinFits):
        found = _from_fits(trials, rtol, confidence, seed, runner)
    else:
        found = _from_trials(trials, rtol, confidence, seed, runner)
    return as_count(found, proved.low, proved.high)


def _best_trials(shape: Shape, hits: int, work: Work) -> CoinFits | NetworkTrials | None:
    """Those whose interval is likely to be narrowest. A pilot runs only once it is needed."""
    fits = CoinFits.of(shape)
    can_fit = fits.work_for(_FEWEST_FITS) <= work
    if can_fit and fits.rate == 1:
        return fits
    exact = NetworkTrials.exact(shape)
    exact_hits = 0 if exact.unproved_share else work / exact.work
    if exact_hits >= hits:
        return exact
    if can_fit and fits.nearly_all:
        return fits
    if exact_hits >= 2 * _FEWEST_HITS:
        return exact
    budgeted = NetworkTrials.of(shape, LEAST, SEARCH_BUDGET)
    if work / budgeted.work >= 2 * _FEWEST_HITS and budgeted.unproved_share < _MOST_UNPROVED:
        return budgeted
    return fits if can_fit else None


def _from_trials(
    trials: NetworkTrials, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    """The count is the outcomes of a trial, times the chance of a hit.

    With a budget, it lies between what the proved hits give and what all of them give. The two
    chances then share the risk.
    """
    hits, work = hits_needed(rtol, confidence), estimating_work(runner)
    if trials.work_for(hits) > work:
        hits = int(work / 2 / trials.work)
    _, tried, unproved = trials.tally(hits, seed, runner)
    if trials.is_exact:
        chance, proved_share = chance_at_last_hit(hits, tried, confidence), 1.0
    else:
        chance = chance_at_last_hit(hits, tried, (1 + confidence) / 2)
        proved_share = float(least_chance(hits - unproved, hits, (1 - confidence) / 2))
    note = f"From {hits:,} hits among {tried:,} {trials.route.name}."
    if unproved:
        note += f" The search left {unproved:,} of the hits open, so the value errs high."
    outcomes = trials.route.outcomes(trials.shape)
    return Interval(
        value=outcomes * Fraction(chance.value),
        low=outcomes * Fraction(chance.low * proved_share),
        high=outcomes * Fraction(chance.high),
        kind="statistical",
        confidence=confidence,
        note=note,
    )


def _from_fits(
    fits: CoinFits, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    """A flip that is not fitted may still be a labeling, so the upper limit is all of them."""
    wanted = math.ceil(2 * math.log(1 - confidence) / math.log1p(-rtol))
    affordable = int(estimating_work(runner) / 2 / fits.work)
    hits, tried, _ = fits.tally(max(min(wanted, affordable), _FEWEST_FITS), seed, runner)
    flips = 2**fits.shape.geometry.n
    return (Interval if fits.nearly_all else Bounds)(
        value=flips * Fraction(hits, tried),
        low=flips * Fraction(float(least_chance(hits, tried, 1 - confidence))),
        high=flips,
        kind="statistical",
        confidence=confidence,
        note=f"The network was fitted to {hits:,} of {tried:,} coin flips.",
    )


def _from_lower_limit(
    shape: Shape, proved: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Bounds | None:
    work = estimating_work(runner)
    with suppress(TooLarge):  # On tied rows, one neuron's count is well below Cover's bound.
        one = count_chambers(shape.geometry, min(QUICK, work / 4), runner)
        proved = replace(
            proved, low=max(proved.low, one), high=shape.most_labelings(shape.n_given, one)
        )
    if work > QUICK and has_many_free_rows(draws := RowByRow.of(shape), runner):
        return bounds_from_free_rows(draws, proved, rtol, confidence, seed, runner)
    return annealed_bounds(shape, proved, rtol, confidence, seed, runner)


def has_many_free_rows(draws: RowByRow, runner: Runner) -> bool:
    return draws.free_share >= _MANY_FREE and 2 * draws.work <= estimating_work(runner)


def bounds_from_free_rows(
    draws: RowByRow, proved: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Bounds:
    """More runs only take less off for the risk, so they stop once that is within `rtol`."""
    wanted = -math.log(1 - confidence) / math.log1p(rtol)
    runs = math.ceil(min(wanted, estimating_work(runner) / (4 * draws.work)))
    least = draws.least_count(runs, 1 - confidence, seed, runner)
    low, high = min(max(least, proved.low), proved.high), proved.high
    return Bounds(
        value=math.isqrt(low * high),
        low=low,
        high=high,
        kind="statistical",
        confidence=confidence,
        note=f"The lower limit is from the free rows of {plural(runs, 'labeling')}, and the upper "
        "one is proved. The value is only their geometric mean.",
    )
