"""Making intervals: rounding outward, limits for a chance, and promises built from others."""

import math
from dataclasses import replace
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import Any, get_args

import numpy as np

from labelings.checks import nearest_float
from labelings.results import DISTANCE_RISK, Guarantee, Interval, IntervalKind, show_number

_STRONGEST_FIRST = get_args(IntervalKind)


def rounded_down(x: float) -> float:
    """A float below the non-negative number that `x` holds to within a few roundings."""
    return x * (1 - 2.0**-50)


def rounded_up(x: float) -> float:
    return x * (1 + 2.0**-50)


def share_of_width(share: float, bounds: tuple[float, float]) -> float:
    """At least `share` times the distance between the bounds, which itself may overflow."""
    exact = Fraction(share) * (Fraction(bounds[1]) - Fraction(bounds[0]))
    return math.nextafter(nearest_float(exact), math.inf)


def widened(low: Any, high: Any, margin: Any, bounds: tuple[float, float]) -> tuple[Any, Any]:
    """Limits moved apart by at least `margin`, however they round, but not past the bounds."""
    with np.errstate(over="ignore"):
        low = np.maximum(np.nextafter(low - margin, -np.inf), bounds[0])
        high = np.minimum(np.nextafter(high + margin, np.inf), bounds[1])
    return (low, high) if np.ndim(low) else (float(low), float(high))


def exactly(value: Any, note: str = "") -> Interval:
    return Interval(value=value, low=value, high=value, kind="exact", note=note)


def between(found: Fraction, limit: Fraction) -> Interval:
    """From a value that is attained, and a proved limit on one side of it."""
    if found == limit:
        return exactly(plain(found))
    low, high = plain(min(found, limit), -1), plain(max(found, limit), 1)
    return Interval(value=plain(found), low=low, high=high, kind="certified")


def plain(x: Fraction, side: int = 0) -> int | float | Fraction:
    """An int if whole, or else a float if one is near: the nearest, or the next towards `side`."""
    if x.denominator == 1:
        return int(x)
    if not 1e-300 < abs(x) < 1e300:
        return x
    is_inward = side * (Fraction(str(float(x))) - x) < 0
    return math.nextafter(float(x), side * math.inf) if is_inward else float(x)


def plain_number(cost: int, unit: Fraction) -> int | float:
    """A total cost in the user's terms: an int when whole, and 0 only when it is."""
    value = int(cost) * unit
    return int(value) if value.denominator == 1 else max(float(value), math.ulp(0))


def plain_limit(least: int, cost: int, unit: Fraction) -> int | float:
    """A lower limit on `cost` in the user's terms, rounded down unless it is `cost` itself."""
    limit, errors = plain_number(least, unit), plain_number(cost, unit)
    if least == cost:
        return limit
    if isinstance(limit, float) and Fraction(str(limit)) > int(least) * unit:
        limit = math.nextafter(limit, 0)
    return limit if limit < errors else math.nextafter(errors, -math.inf)


def joint_promise(*parts: Interval, meets: bool = False) -> dict[str, Any]:
    """The `kind` and `confidence` of limits that hold whenever those of all the `parts` do.

    The kind is the weakest of theirs, and their risks add up. Proved limits are exact if one
    `meets` the other, and otherwise certified.
    """
    kind = max((part.kind for part in parts), key=_STRONGEST_FIRST.index, default="exact")
    if kind in ("exact", "certified"):
        return {"kind": "exact" if meets else "certified", "confidence": None}
    risks = {id(part): 1 - part.confidence for part in parts if part.confidence is not None}
    confidence = max(round(1 - sum(risks.values()), 14), 0.0) if risks else None
    return {"kind": kind, "confidence": confidence}


def built_from(*parts: Interval, value: Any, low: Any, high: Any, note: str = "") -> Interval:
    promise = joint_promise(*parts, meets=bool(np.all(low == high)))
    return Interval(value=value, low=low, high=high, note=note, **promise)


def product(*factors: Interval) -> tuple[Fraction, Fraction, Fraction]:
    """The value and the limits of a product of positive factors."""
    columns = zip(*((factor.value, factor.low, factor.high) for factor in factors), strict=True)
    value, low, high = (math.prod(map(Fraction, column), start=Fraction(1)) for column in columns)
    return value, low, high


def _quantile_error(trials: Any) -> Any:
    """Ten times the relative error measured in SciPy's quantiles, which peaks at 2³¹ trials."""
    return 2.0**-40 + np.minimum(trials * 1.0, 2.0**32) * 2.0**-53


def least_chance(hits: Any, trials: Any, risk: float) -> Any:
    """Clopper and Pearson's lower limit, which is too high with chance `risk` at most."""
    from scipy.special import betaincinv

    limit = betaincinv(np.maximum(hits, 1e-9), trials - hits + 1, risk)
    return np.where(hits > 0, limit * (1 - _quantile_error(trials)), 0.0)


def greatest_chance(hits: Any, trials: Any, risk: float) -> Any:
    """Their upper limit."""
    from scipy.special import betainccinv

    misses = trials - hits
    limit = betainccinv(hits + 1, np.maximum(misses, 1e-9), risk)
    return np.where(misses > 0, np.minimum(limit * (1 + _quantile_error(trials)), 1), 1.0)


def chance(hits: Any, trials: float, confidence: float, *, independent: bool = True) -> Interval:
    """The chance of a hit, or an array of them, from a number of trials that was fixed."""
    tail = (1 - confidence) / 2
    limits = hits / trials, least_chance(hits, trials, tail), greatest_chance(hits, trials, tail)
    value, low, high = (x if np.ndim(x) else float(x) for x in limits)
    kind: IntervalKind = "statistical" if independent else "heuristic"
    return Interval(value=value, low=low, high=high, kind=kind, confidence=confidence)


def chance_at_last_hit(hits: int, trials: int, confidence: float) -> Interval:
    """The same when it is the hits that were fixed, so that the last trial is one."""
    tail, value = (1 - confidence) / 2, hits / trials
    low, high = least_chance(hits, trials, tail), greatest_chance(hits - 1, trials - 1, tail)
    low, high = min(float(low), value), max(float(high), value)
    return Interval(value=value, low=low, high=high, kind="statistical", confidence=confidence)


def hits_needed(rtol: float, confidence: float) -> int:
    """Enough for `chance_at_last_hit` to be within `rtol`, even as the chance tends to 0."""
    from scipy.special import gammaincinv

    tails, hits = [(1 - confidence) / 2, (1 + confidence) / 2], 4
    while np.abs(gammaincinv(hits, tails) / hits - 1).max() > 0.98 * rtol:
        hits += 1 + hits // 50
    return hits


def with_distance(law: Guarantee, distance: Any) -> Guarantee:
    """The same promise, with a limit on its distance from uniform that a run has measured."""
    shown = show_number(float(distance), figures=2, rounding=ROUND_CEILING)
    statement = (
        f"{law} With {1 - DISTANCE_RISK:.0%} confidence their law is within total variation "
        f"{shown} of uniform."
    )
    return replace(law, statement=statement, distance=float(distance))


def distance_from_uniform(law: Guarantee) -> Interval:
    """A law's total variation from uniform. Where none is stated, 0 is only a heuristic."""
    if law.kind == "exact":
        return exactly(0.0)
    if law.distance is None:
        return Interval(value=0.0, low=0.0, high=0.0, kind="heuristic")
    return Interval(
        value=0.0, low=0.0, high=law.distance, kind="statistical", confidence=1 - DISTANCE_RISK
    )


def under_uniform(mean: Interval, law: Guarantee, bounds: tuple[float, float]) -> Interval:
    """From limits on a mean under `law` to limits on the mean under the uniform law."""
    distance, low, high = distance_from_uniform(law), mean.low, mean.high
    if distance.high and np.isfinite(bounds).all():  # unbounded, it is a heuristic
        low, high = widened(low, high, share_of_width(distance.high, bounds), bounds)
    return built_from(mean, distance, value=mean.value, low=low, high=high, note=mean.note)
