"""The least and the greatest value of a linear function of the labels."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.checks import one_for_each_row
from labelings.exact.conversion import rational_matrix
from labelings.models.core import Core, Target
from labelings.parallel import Runner, Seed
from labelings.results import Interval


def extremes(
    core: Core, coefficients: Any, size: int, seed: Seed, runner: Runner
) -> tuple[Interval, Interval]:
    """Each is a best fit to the ideal labels, with the coefficients' sizes as costs."""
    values = one_for_each_row("coefficients", coefficients, core.n)
    column = rational_matrix(values[:, None], "coefficients")
    whole, unit, ends = column.integers()[:, 0], column.units[0], []
    for side, part in ((-1, 0.5), (1, 1.0)):
        own = Runner(**runner.options, time_limit=runner.deadline.share(part))
        target = Target(side * whole > 0, np.abs(whole))
        fit, ideal = core.best_fit(target, size, seed, own), whole[target.labels].sum()
        found, limit = ((ideal - side * cost) * unit for cost in (fit.errors, fit.lower_bound))
        ends.append(own.marked(between(found, limit)))
    return ends[0], ends[1]


def between(found: Fraction, limit: Fraction) -> Interval:
    """From a value that is attained, and a proved limit on one side of it."""
    value = plain(found)
    if found == limit:
        return Interval(value=value, low=value, high=value, kind="exact")
    low, high = plain(min(found, limit), -1), plain(max(found, limit), 1)
    return Interval(value=value, low=low, high=high, kind="certified")


def plain(x: Fraction, side: int = 0) -> int | float | Fraction:
    """An int if whole, or else a float if one is near: the nearest, or the next towards `side`."""
    if x.denominator == 1:
        return int(x)
    if not 1e-300 < abs(x) < 1e300:
        return x
    is_inward = side * (Fraction(str(float(x))) - x) < 0
    return math.nextafter(float(x), side * math.inf) if is_inward else float(x)
