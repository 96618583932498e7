"""The results of `realize` and `best_fit`, and the costs that a fit minimises."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from labelings.checks import nearest_float, one_for_each_row
from labelings.errors import InputError
from labelings.exact.conversion import rational_matrix
from labelings.results import Displayed, show_number

_CUT_SHORT = " The time limit cut the search short."


@dataclass(frozen=True, kw_only=True, eq=False)
class Realization(Displayed):
    """Whether a class can give a labeling.

    Attributes:
        realizable: True or False when proved, and None when undecided.
        conflict: If not realizable, rows whose labels no member of the class gets all right.
        timed_out: Whether the time limit cut the search short. If not, the seed fixes the result.
    """

    realizable: bool | None
    conflict: np.ndarray | None = None
    timed_out: bool = False

    def __str__(self) -> str:
        if self.realizable is None:
            found = "Undecided: the search found neither weights nor a proof that there are none."
        elif self.realizable:
            found = "Realizable."
        else:
            found = f"Not realizable: the labels of rows {show_number(self.conflict)} conflict."
        return found + _CUT_SHORT * self.timed_out


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit(Displayed):
    """The best labeling found for given labels.

    Attributes:
        errors: Its number of wrong rows, or their total `sample_weight`.
        lower_bound: A proved limit below which no member of the class goes.
        labels: The labeling, one bool for each row.
        timed_out: Whether the time limit cut the search short. If not, the seed fixes the result.
    """

    errors: int | float
    lower_bound: int | float
    labels: np.ndarray
    timed_out: bool = False

    def _with_outcome(self, outcome: dict[str, Any]) -> Self:
        """The same weights as the answer to another problem, with no claim from this one."""
        return replace(self, **outcome)

    def __str__(self) -> str:
        found = f"Errors: {self.errors:,}. The fewest possible is at least {self.lower_bound:,}."
        if self.lower_bound == self.errors:
            found = f"Errors: {self.errors:,}, proved to be the fewest."
        return found + _CUT_SHORT * self.timed_out


def checked_weights(sample_weight: Any, n: int) -> tuple[np.ndarray, Fraction]:
    """Python integers `costs` and a `unit` with `sample_weight == costs * unit`, exactly."""
    if sample_weight is None:
        return np.ones(n, dtype=object), Fraction(1)
    values = one_for_each_row("sample_weight", sample_weight, n)
    if values.dtype.kind == "U":  # one fraction as text has made text of the rest
        values = np.array(sample_weight, object)
    column = rational_matrix(values[:, None], "sample_weight")
    costs = column.integers()[:, 0]
    if (costs < 0).any():
        raise InputError(f"sample_weight is negative in row {np.argmax(costs < 0)}.")
    common = int(np.gcd.reduce(costs)) or 1
    unit = common * column.units[0]
    if unit.denominator > 1 and math.isinf(nearest_float(costs.sum() * column.units[0])):
        raise InputError("sample_weight adds up to more than a float can hold. Scale it down.")
    return costs // common, unit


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
