"""The interface of a learner."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from labelings.errors import InputError


class Learner(ABC):
    """A machine whose whole memory is one integer, its *state*, in `range(2**bits)`.

    The object holds the fixed rules, and must not change as it learns. `learn` checks the size of
    the state after every example.

    Attributes:
        bits: The size of the state, or None for a learner with no limit.
        features: The length of an example, or None if any will do.
    """

    bits: int | None
    features: int | None = None

    def start(self, rng: np.random.Generator) -> int:
        """The state before the first example."""
        return 0

    @abstractmethod
    def update(self, state: int, x: np.ndarray, label: bool) -> int:
        """The state after seeing the features `x` with their label."""

    @abstractmethod
    def predict(self, state: int, X: np.ndarray) -> np.ndarray:
        """The hypothesis of a state: one bool for each row of `X`."""


def example_rows(X: Any, name: str = "X") -> np.ndarray:
    """Examples as read-only rows of finite floats. A flat list is one feature."""
    try:
        rows = np.array(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of numbers: {error}.") from error
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"{name} must have one row for each example, not shape {rows.shape}.")
    if not np.isfinite(rows).all():
        row = np.argwhere(~np.isfinite(rows))[0, 0]
        raise InputError(f"Row {row} of {name} holds a missing or infinite value.")
    rows += 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
    rows.flags.writeable = False
    return rows
