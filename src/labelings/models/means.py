"""The mean of a statistic over draws, with the strongest interval that its type or bounds allow."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from labelings.checks import as_array, proportion, real_or_nan, shown
from labelings.errors import InputError
from labelings.intervals import chance, share_of_width, under_uniform, widened
from labelings.models.core import Core
from labelings.models.drawing import stream
from labelings.models.draws import Draws
from labelings.networks.samplers.choice import second_opinion
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee, Interval, IntervalKind

_BLOCK_ENTRIES = 2**22


class _Moments:
    """Running sums of the values less the first one, so that a large mean does not cancel.

    The sums are in units of `2**exponent`, a power above every value so far. So no square
    overflows, and one that underflows is too small to matter beside the largest value's rounding.
    """

    def __init__(self) -> None:
        self.count, self.are_bools = 0, True
        self.origin: Any = None
        self.largest: Any = 0.0
        self.total: Any = 0.0
        self.squares: Any = 0.0

    @property
    def exponent(self) -> Any:
        return np.frexp(self.largest)[1]

    def add(self, values: np.ndarray) -> None:
        if values.dtype == bool and self.are_bools:  # with `largest` still 0, the unit is 1
            hits = np.count_nonzero(values, axis=0)
            self.origin, self.total, self.squares = 0.0, self.total + hits, self.squares + hits
        else:
            values, before = values.astype(float, copy=False), self.exponent
            if self.origin is None:
                self.origin = values[0].copy()
            elif self.are_bools:
                self.largest = 1.0
            self.are_bools, self.largest = False, np.maximum(self.largest, abs(values).max(axis=0))
            exponent = self.exponent
            values = np.ldexp(values, -exponent) - np.ldexp(self.origin, -exponent)
            self.total = np.ldexp(self.total, before - exponent) + values.sum(axis=0)
            self.squares = np.ldexp(self.squares, 2 * (before - exponent)) + (values**2).sum(axis=0)
        self.count += len(values)

    @property
    def mean(self) -> Any:
        scaled = np.ldexp(self.origin, -self.exponent) + self.total / self.count
        return np.ldexp(scaled, self.exponent)

    def deviations(self, number: float) -> Any:
        """So many standard deviations."""
        variance = np.maximum(self.squares - self.total**2 / self.count, 0) / (self.count - 1)
        return np.ldexp(number * np.sqrt(variance), self.exponent)


def expected(
    core: Core,
    statistic: Callable[[np.ndarray], Any],
    size: int,
    confidence: float,
    bounds: tuple[float, float] | None,
    method: str,
    steps: int | None,
    seed: Seed,
    runner: Runner,
) -> Interval:
    """`Model.expect`. Where `"auto"` has an unknown bias, the limits span a second method's."""
    confidence, bounds = proportion("confidence", confidence), _checked_bounds(bounds)
    if not callable(statistic):
        raise InputError(f"statistic must be a function of the labels, not {shown(statistic)}.")
    of_uniform = isinstance(method, str) and method == "auto"
    batches = stream(core, size, method, seed, runner, steps=steps)
    mean = _mean_of(statistic, batches, confidence, bounds, of_uniform)
    if not of_uniform or (second := second_opinion(core.samplers, size, runner)) is None:
        return mean
    name, fewer = second
    steps = steps if name == "chain" else None
    batches = stream(core, fewer, name, seed.child(2**32), runner, steps=steps)
    other = _mean_of(statistic, batches, confidence, bounds, of_uniform)
    limits = np.minimum(mean.low, other.low), np.maximum(mean.high, other.high)
    low, high = (x if np.ndim(x) else float(x) for x in limits)
    note = f"{mean.note} The interval also spans that of another method. {other.note}"
    return replace(mean, low=low, high=high, kind="heuristic", note=note)


def _mean_of(
    statistic: Callable[[np.ndarray], Any],
    batches: Iterable[Draws],
    confidence: float,
    bounds: tuple[float, float] | None,
    of_uniform: bool,
) -> Interval:
    """Limits on the mean under the draws' own law or, if `of_uniform`, under the uniform one."""
    moments, block, shape = _Moments(), 4, None
    for batch in batches:
        start = 0
        while start < len(batch):
            labels = batch[start : start + block].labels
            values = _checked(statistic(labels), len(labels), bounds)
            if (shape := values.shape[1:] if shape is None else shape) != values.shape[1:]:
                raise InputError("The statistic must give every labeling a value of one shape.")
            moments.add(values)
            start += len(labels)
            block = max(_BLOCK_ENTRIES // max(values[0].size, labels.shape[1], 1), 1)
    law = batch.guarantee
    note = f"The mean of {moments.count:,} draws by method {law.method!r}. {law}"
    mean = replace(_interval(moments, law, confidence, bounds), note=note)
    ends = (0, 1) if moments.are_bools else bounds or (-np.inf, np.inf)
    return under_uniform(mean, law, ends) if of_uniform else mean


def _interval(
    moments: _Moments, law: Guarantee, confidence: float, bounds: tuple[float, float] | None
) -> Interval:
    from scipy.special import stdtrit

    mean, independent = moments.mean, law.ess is None
    size = moments.count if law.ess is None else max(2, np.nan_to_num(law.ess))
    if moments.are_bools:
        hits = moments.total if independent else mean * size
        return chance(hits, size, confidence, independent=independent)
    kind: IntervalKind = "statistical" if independent and bounds else "heuristic"
    with np.errstate(over="ignore"):
        if bounds:
            margin = _bernstein_margin(moments, bounds, size, confidence)
        else:
            margin = moments.deviations(stdtrit(size - 1, (1 + confidence) / 2) / math.sqrt(size))
            # Values that never varied say nothing of how far the unseen ones lie.
            margin = np.where(moments.squares > 0, margin, np.inf)
    low, high = widened(mean, mean, margin, bounds or (-np.inf, np.inf))
    value = mean if np.ndim(mean) else float(mean)
    return Interval(value=value, low=low, high=high, kind=kind, confidence=confidence)


def _bernstein_margin(
    moments: _Moments, bounds: tuple[float, float], size: float, confidence: float
) -> Any:
    """Maurer and Pontil's empirical Bernstein bound, for both sides, and all that rounding adds.

    With n values in a width w, and u = 2⁻⁵³, the sums move the mean by 2nuw at most. They move the
    variance by 8nuw² at most, and so its term by less than 2⁻²¹w. Turning the values into floats
    and rounding their mean each cost half a unit in the last place, as does scaling back.
    """
    log = math.log(4 / (1 - confidence))
    widths = 7 * log / (3 * (size - 1)) + moments.count * 2.0**-52 + 2.0**-21
    last_places = math.ulp(max(map(abs, bounds))) + math.ulp(0)
    spread = moments.deviations(math.sqrt(2 * log / size))
    return spread + share_of_width(widths, bounds) + last_places


def _checked_bounds(bounds: Any) -> tuple[float, float] | None:
    """Floats that enclose the bounds."""
    if bounds is None:
        return None
    given = bounds if np.iterable(bounds) else []
    ends: list[Any] = [x.item() if isinstance(x, np.number) else x for x in given]
    sizes = [float(x) if isinstance(x, Decimal) else real_or_nan(x) for x in ends]
    if not (len(ends) == 2 and np.isfinite(sizes).all() and ends[0] < ends[1]):
        raise InputError(f"bounds must be two finite numbers in rising order, not {shown(bounds)}.")
    low, high = sizes
    return (
        math.nextafter(low, -sys.float_info.max) if low > ends[0] else low,
        math.nextafter(high, sys.float_info.max) if high < ends[1] else high,
    )


def _checked(result: Any, count: int, bounds: tuple[float, float] | None) -> np.ndarray:
    values = as_array("The statistic's result", result)
    if values.shape[:1] != (count,) or values.dtype.kind not in "biuf":
        raise InputError(
            f"For {count} labelings the statistic must give numbers of shape ({count}, ...), but "
            f"it gave {values.dtype} of shape {values.shape}."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("The statistic gave NaN or infinity.")
    if bounds is None:
        return values
    with np.errstate(over="ignore"):  # a short float is compared at its own precision
        if ((values < bounds[0]) | (values > bounds[1])).any():
            raise InputError(f"The statistic gave a value outside bounds={shown(bounds)}.")
    return values if values.dtype == bool else values.astype(float).clip(*bounds)
