"""Turning an estimate into a count, which may be far beyond the range of floats."""

import math
from dataclasses import replace
from fractions import Fraction

from labelings.results import Interval


def exp_as_fraction(log: float) -> Fraction:
    if log == -math.inf:
        return Fraction(0)
    twos, rest = divmod(log, math.log(2))
    return Fraction(math.exp(rest)) * Fraction(2) ** int(twos)


def as_count(found: Interval, fewest: int, most: int) -> Interval:
    """Rounded outward to whole numbers, and kept within proved limits."""
    ends = round(found.value), math.floor(found.low), math.ceil(found.high)
    value, low, high = (min(max(end, fewest), most) for end in ends)
    return replace(found, value=value, low=low, high=high)
