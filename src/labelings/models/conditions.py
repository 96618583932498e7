"""All that is known of the labels, after one or more calls of `given`."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.sampling.known import Known, narrowed


@dataclass(frozen=True, eq=False)
class Conditions:
    """Conditions that must all hold, in the order given."""

    each: tuple[Known, ...]

    @cached_property
    def binding(self) -> list[Known]:
        """Those that some labeling fails. Those that allow no errors are joined, if they agree."""
        found = [k for k in self.each if k.max_errors < k.total]
        strict = [k for k in found if not k.most_wrong_rows]
        if len(strict) < 2 or any((k.signs * self.pins < 0).any() for k in strict):
            return found
        return [Known(self.pins, 0), *(k for k in found if k.most_wrong_rows)]

    @cached_property
    def loose(self) -> list[Known]:
        """The binding ones that allow an error."""
        return [known for known in self.binding if known.most_wrong_rows]

    @cached_property
    def pins(self) -> np.ndarray:
        """The signs of the rows that may not be wrong, and otherwise 0."""
        pins = np.zeros_like(self.each[0].signs)
        for known in self.each:
            pins = np.where((pins == 0) & (known.costs > known.max_errors), known.signs, pins)
        return pins

    @cached_property
    def strictest(self) -> Known:
        return min(self.binding or self.each, key=_freedom)

    def admits(self, packed: np.ndarray) -> np.ndarray:
        return np.all([known.admits(packed) for known in self.each], axis=0)

    def most_labelings(self, size: int) -> int:
        return min(_most_labelings(known, size) for known in self.each)

    def relaxed(self, pins: np.ndarray) -> tuple[np.ndarray, int]:
        """Signed costs, and the most that a labeling pays if it is admitted and has these `pins`.

        They hold the pins and one condition that allows errors, and leave out any others.
        """
        if not self.loose:
            return pins.astype(np.int64), 0
        known = min(self.loose, key=_freedom)
        signed_costs = np.where(
            pins == 0, known.signed_costs, pins.astype(object) * (known.max_errors + 1)
        )
        return narrowed(signed_costs), known.max_errors - int(
            known.costs[pins * known.signs < 0].sum()
        )


def _freedom(known: Known) -> float:
    """Roughly the logarithm of `_most_labelings` of all the rows, which is slow for many."""
    rows = np.count_nonzero(known.signs)
    wrong = min(known.most_wrong_rows, rows / 2)
    choices = math.lgamma(rows + 1) - math.lgamma(wrong + 1) - math.lgamma(rows - wrong + 1)
    return choices + (len(known.signs) - rows) * math.log(2)


def _most_labelings(known: Known, size: int) -> int:
    """Of any `size` rows, by the condition alone."""
    unknown = min(size, int((known.signs == 0).sum()))
    return 2**unknown * binomial_sum(size - unknown, known.most_wrong_rows)
