"""Labels that are known for some rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Known:
    """A condition on labelings: at most `max_errors` of the known rows have another label.

    Attributes:
        signs: int8, for each of the model's rows: +1 for the label 1, -1 for 0, 0 if unknown.
    """

    signs: np.ndarray
    max_errors: int

    def errors(self, packed: np.ndarray) -> np.ndarray:
        """The wrong rows of each packed labeling."""
        wrong = (packed ^ np.packbits(self.signs > 0)) & np.packbits(self.signs != 0)
        return np.bitwise_count(wrong).sum(axis=-1, dtype=np.int64)

    def admits(self, packed: np.ndarray) -> np.ndarray:
        return self.errors(packed) <= self.max_errors
