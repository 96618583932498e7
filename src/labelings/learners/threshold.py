"""Moshkovitz and Tishby's learner of thresholds on a line."""

from bisect import bisect_left
from typing import Any

import numpy as np

from labelings.errors import InputError
from labelings.learners.base import (
    Learner,
    checked_examples,
    checked_state,
    checked_step,
    example_rows,
)


class ThresholdLearner(Learner):
    """Keep the least and greatest thresholds still possible, and predict with the middle one.

    Threshold `k` gives 1 to the `k` lowest of the `n` points, so the state takes
    `2⌈log₂(n + 1)⌉` bits. An example outside the interval changes nothing.

    Args:
        points: The domain: numbers on a line.

    Example:
        >>> learner = lb.learners.ThresholdLearner([1, 2, 3])
        >>> state = learner.update(learner.start(np.random.default_rng()), [2], True)
        >>> learner.predict(state, [1, 2, 3]).tolist()
        [True, True, False]
    """

    features = 1

    def __init__(self, points: Any) -> None:
        rows = example_rows(points, "points")
        if rows.shape[1] != 1:
            raise InputError(f"points must be numbers on a line, not rows of {rows.shape[1]}.")
        self._points = np.unique(rows).tolist()
        self._width = len(self._points).bit_length()
        self.bits = 2 * self._width

    def start(self, rng: np.random.Generator) -> int:
        return len(self._points)

    def update(self, state: int, x: np.ndarray, label: bool) -> int:
        state, x, label = checked_step(self, state, x, label)
        lower, upper = divmod(state, 1 << self._width)
        place = bisect_left(self._points, x[0])
        if place == len(self._points) or self._points[place] != x[0]:
            raise InputError(f"The example {x[0]} is not among the learner's points.")
        if lower <= place < upper:
            lower, upper = (place + 1, upper) if label else (lower, place)
        return lower << self._width | upper

    def predict(self, state: int, X: np.ndarray) -> np.ndarray:
        state, X = checked_state(self, state), checked_examples(self, X)
        ones = sum(divmod(state, 1 << self._width)) // 2
        if ones > len(self._points):
            raise InputError("The state is not one that this learner can reach.")
        return np.ravel(X) <= (self._points[ones - 1] if ones else -np.inf)
