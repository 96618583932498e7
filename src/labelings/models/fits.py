"""Labels to fit, and the results of `realize` and `best_fit`."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.intervals import plain_limit, plain_number
from labelings.models.draws import Draws
from labelings.results import Displayed, show_number

_CUT_SHORT = " The time limit cut the search short."


@dataclass(frozen=True, eq=False)
class Target:
    """Labels to fit. A wrong row costs `costs * unit`, with `costs` in Python integers."""

    labels: np.ndarray
    costs: np.ndarray
    unit: Fraction = Fraction(1)

    @classmethod
    def unweighted(cls, labels: np.ndarray) -> "Target":
        return cls(labels, np.ones(len(labels), object))

    @property
    def signed_costs(self) -> np.ndarray:
        return np.where(self.labels, self.costs, -self.costs)

    def cost_of(self, fitted: np.ndarray) -> int:
        return int(self.costs[fitted != self.labels].sum())

    def outcome(self, fitted: np.ndarray, bound: int) -> dict[str, Any]:
        """The fields of a `Fit`, in the user's unit."""
        cost = self.cost_of(fitted)
        errors, lower_bound = plain_number(cost, self.unit), plain_limit(bound, cost, self.unit)
        return {"errors": errors, "lower_bound": lower_bound, "labels": fitted}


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
    _witness: Draws | None = field(default=None, repr=False)  # one draw, with its weights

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
    _witness: Draws | None = field(default=None, repr=False)  # one draw, with its weights
    _conditions: str = field(default="", repr=False)  # on the fits that the bound is for

    def __str__(self) -> str:
        least = f"The fewest possible{self._conditions} is at least {self.lower_bound:,}."
        found = f"Errors: {self.errors:,}. {least}"
        if self.lower_bound == self.errors:
            found = f"Errors: {self.errors:,}, proved to be the fewest{self._conditions}."
        return found + _CUT_SHORT * self.timed_out


def conditions_of(fit: Fit) -> str:
    """Words such as " with at most 3 features", if its bound is for only some fits."""
    return fit._conditions
