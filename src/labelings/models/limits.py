"""What is proved, with no search, of how many labelings a model has and which rows it shatters."""

import math
from abc import ABC, abstractmethod

import numpy as np

from labelings.combinatorics import binomial_sum
from labelings.intervals import exactly
from labelings.results import Bounds, Interval


class Limits(ABC):
    """For a set of labelings of `n` rows. A model overrides what it knows better."""

    n: int

    @abstractmethod
    def most_labelings(self, size: int) -> int:
        """A limit on the labelings of any `size` of the rows."""

    def fewest_labelings(self) -> int:
        return 2 ** len(self.shattered_rows())

    def count_bounds(self) -> Interval:
        low, high = self.fewest_labelings(), self.most_labelings(self.n)
        if low == high:
            return exactly(low)
        note = "Only proved limits are known."
        return Bounds(value=math.isqrt(low * high), low=low, high=high, kind="certified", note=note)

    def classical_bounds(self) -> tuple[int, int] | None:
        """Cover's and Sauer's bounds on the count, where the rank gives them."""
        return None

    def named_bounds(self, vc_dimension: int | None) -> dict[str, int]:
        """Upper bounds on the count, by name, given any limit on the VC dimension."""
        if classical := self.classical_bounds():
            return dict(zip(("Cover's bound", "Sauer's bound"), classical, strict=True))
        return {} if vc_dimension is None else {"Sauer's bound": binomial_sum(self.n, vc_dimension)}

    def shattered_rows(self) -> np.ndarray:
        """Rows that get every labeling."""
        return np.empty(0, np.int64)

    def most_shattered(self) -> int:
        """One less than the first size at which `most_labelings` falls short of them all."""
        low, high = len(self.shattered_rows()), self.n
        while low < high:  # every subset of a shattered set is shattered, so any such size will do
            middle = (low + high + 1) // 2 if high < 4 * low + 8 else 2 * low + 4
            is_short = self.most_labelings(middle) < 2**middle
            low, high = (low, middle - 1) if is_short else (middle, high)
        return high
