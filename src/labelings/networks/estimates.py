"""The number of a network's labelings, with the strongest interval that is affordable."""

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
from labelings.networks.slice_chain.annealing import ESTIMATING, annealed_bounds
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval, plural
from labelings.work import QUICK, Work

_FEWEST_HITS, _FEWEST_FITS = 30, 4
_MOST_OPEN = 0.9
_MANY_FREE = 2 / 3  # From this share on, free rows were measured to beat annealing.


def estimate_labelings(
    shape: Shape, bounds: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval | None:
    """An interval within the proved `bounds`, or None if there is nothing to add to them.

    Pilots on fixed seeds choose the method, so the choice cannot bias its interval.
    """
    work, hits, fits = (
        min(ESTIMATING, runner.work),
        hits_needed(rtol, confidence),
        CoinFits.of(shape),
    )
    can_fit = _FEWEST_FITS * fits.work <= work
    if can_fit and fits.share == 1:
        found = _from_fits(fits, work, rtol, confidence, seed, runner)
    elif (exact := NetworkTrials.exact(shape)).work_for(hits) <= work and not exact.open_rate:
        found = _from_trials(exact, hits, confidence, seed, runner)
    elif can_fit and fits.nearly_all:
        found = _from_fits(fits, work, rtol, confidence, seed, runner)
    elif trials := _for_a_wider_interval(shape, exact, work):
        hits = min(hits, int(work / 2 / trials.work_for(1)))
        found = _from_trials(trials, hits, confidence, seed, runner)
    elif can_fit:
        found = _from_fits(fits, work, rtol, confidence, seed, runner)
    else:
        bounds = _with_one_neuron(shape, bounds, min(QUICK, work / 4), runner)
        if work > QUICK and has_many_free_rows(sequence := RowByRow.of(shape), runner):
            return bounds_from_free_rows(sequence, bounds, rtol, confidence, seed, runner)
        return annealed_bounds(shape, bounds, rtol, confidence, seed, runner)
    ends = round(found.value), math.floor(found.low), math.ceil(found.high)
    value, low, high = (min(max(end, bounds.low), bounds.high) for end in ends)
    return replace(found, value=value, low=low, high=high)


def _for_a_wider_interval(shape: Shape, exact: NetworkTrials, work: Work) -> NetworkTrials | None:
    for trials in [exact] * (not exact.open_rate) + [NetworkTrials.of(shape, LEAST, SEARCH_BUDGET)]:
        if trials.work_for(2 * _FEWEST_HITS) <= work and trials.open_rate < _MOST_OPEN:
            return trials
    return None


def _with_one_neuron(shape: Shape, bounds: Interval, work: Work, runner: Runner) -> Interval:
    """On tied rows, a neuron's own count makes the bounds tighter than Cover's does."""
    with suppress(TooLarge):
        one = count_chambers(shape.geometry, work, runner)
        return replace(bounds, low=max(bounds.low, one), high=shape.most_labelings(shape.n, one))
    return bounds


def _from_trials(
    trials: NetworkTrials, hits: int, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    """With a budget, the count lies between what the proved draws and all the kept ones give."""
    tried, left_open = trials.until(hits, seed, runner)
    outcomes, is_exact = trials.route.outcomes(trials.shape), trials.budget == math.inf
    kept = chance_at_last_hit(hits, tried, confidence if is_exact else (1 + confidence) / 2)
    proved = 1.0 if is_exact else float(least_chance(hits - left_open, hits, (1 - confidence) / 2))
    value, low, high = (outcomes * Fraction(p) for p in (kept.value, kept.low * proved, kept.high))
    note = f"From {hits:,} hits among {tried:,} {trials.route.name}."
    if left_open:
        note += f" The search left {left_open:,} of the hits open, so the value errs high."
    return Interval(
        value=value, low=low, high=high, kind="statistical", confidence=confidence, note=note
    )


def _from_fits(
    fits: CoinFits, work: Work, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Interval:
    """A flip that is not fitted may still be a labeling, so the upper limit is all of them."""
    wanted = math.ceil(2 * math.log(1 - confidence) / math.log1p(-rtol))
    hits, tries = max(min(wanted, int(work / 2 / fits.work)), _FEWEST_FITS), 0
    with runner.track("Fitting coin flips", hits) as advance:
        for batch, own in fits.draws(hits, seed, runner):
            tries += own
            advance(len(batch))
    everything, share = 2**fits.shape.geometry.n, float(least_chance(hits, tries, 1 - confidence))
    return (Interval if fits.nearly_all else Bounds)(
        value=Fraction(everything * hits, tries),
        low=everything * Fraction(share),
        high=everything,
        kind="statistical",
        confidence=confidence,
        note=f"The network was fitted to {hits:,} of {tries:,} coin flips.",
    )


def has_many_free_rows(sequence: RowByRow, runner: Runner) -> bool:
    return sequence.free_share >= _MANY_FREE and 2 * sequence.work <= min(ESTIMATING, runner.work)


def bounds_from_free_rows(
    sequence: RowByRow, bounds: Interval, rtol: float, confidence: float, seed: Seed, runner: Runner
) -> Bounds:
    """More runs only take less off for the risk, so they stop once that is within `rtol`."""
    wanted = -math.log(1 - confidence) / math.log1p(rtol)
    runs = math.ceil(min(wanted, min(ESTIMATING, runner.work) / (4 * sequence.work)))
    low = min(
        max(sequence.least_count(runs, 1 - confidence, seed, runner), bounds.low), bounds.high
    )
    note = (
        f"The lower limit is from the free rows of {plural(runs, 'labeling')}, and the upper one "
        "is proved. The value is only their geometric mean."
    )
    value, high = math.isqrt(low * bounds.high), bounds.high
    return Bounds(
        value=value, low=low, high=high, kind="statistical", confidence=confidence, note=note
    )
