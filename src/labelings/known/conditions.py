"""All that is known of the labels, after one or more calls of `given`."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.sampling.known import Known
from labelings.work import AFFORDABLE, Work

SEARCH_WORK: Work = AFFORDABLE / 6  # for one labeling that meets them


@dataclass(frozen=True, eq=False)
class Conditions:
    """Conditions that must all hold, in the order given."""

    each: tuple[Known, ...]

    @cached_property
    def binding(self) -> list[Known]:
        """Those that some labeling fails. Those that allow no errors are joined, if they agree."""
        found = [k for k in self.each if k.max_errors < k.total]
        strict = [k for k in found if not k.most_wrong_rows]
        if len(strict) < 2 or any((k.signs * self.forced < 0).any() for k in strict):
            return found
        return [Known(self.forced, 0), *(k for k in found if k.most_wrong_rows)]

    @cached_property
    def loose(self) -> list[Known]:
        """The binding ones that allow an error."""
        return [known for known in self.binding if known.most_wrong_rows]

    @cached_property
    def forced(self) -> np.ndarray:
        """The signs of the rows that may not be wrong, and otherwise 0."""
        forced = np.zeros_like(self.each[0].signs)
        for known in self.each:
            forced = np.where((forced == 0) & (known.costs > known.max_errors), known.signs, forced)
        return forced

    @cached_property
    def strictest(self) -> Known:
        return min(self.binding or self.each, key=_freedom)

    def admits(self, packed: np.ndarray) -> np.ndarray:
        return np.all([known.admits(packed) for known in self.each], axis=0)

    def conflict(self, labels: np.ndarray) -> np.ndarray | None:
        """As few rows as suffice for `labels` to fail a condition. None if they meet them all."""
        for known in self.each:
            wrong = np.flatnonzero(np.where(labels, known.signs < 0, known.signs > 0))
            wrong = wrong[np.argsort(-known.costs[wrong], kind="stable")]
            affordable = (np.cumsum(known.costs[wrong]) <= known.max_errors).sum()
            if affordable < len(wrong):
                return np.sort(wrong[: affordable + 1])
        return None

    def most_labelings(self, size: int) -> int:
        return min(_most_labelings(known, size) for known in self.each)

    def relaxed(self, signs: np.ndarray) -> Known:
        """One condition, which a labeling meets if it meets them all and has these partial signs.

        It holds the signs and the strictest loose condition, and leaves out any others.
        """
        if not self.loose:
            return Known(signs, 0)
        known = min(self.loose, key=_freedom)
        unaffordable = signs.astype(object) * (known.max_errors + 1)
        spent = int(known.costs[signs * known.signs < 0].sum())
        return Known(np.where(signs, unaffordable, known.signed_costs), known.max_errors - spent)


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
