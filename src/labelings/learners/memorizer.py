"""The learner with no limit on its memory."""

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
from labelings.models.finite import FiniteClass
from labelings.models.model import core_of


class Memorizer(Learner):
    """Store every example, and predict with the first hypothesis of least training error.

    Args:
        hypotheses: The class to choose from.
        X: The features of its examples, one distinct row for each of its columns.

    Example:
        >>> learner = lb.learners.Memorizer(lb.families.thresholds(3), [10, 20, 30])
        >>> state = learner.update(learner.start(np.random.default_rng()), [20], True)
        >>> learner.predict(state, [10, 20, 30]).tolist()
        [True, True, False]
    """

    bits = None

    def __init__(self, hypotheses: FiniteClass, X: Any) -> None:
        self._rows = example_rows(X)
        self._column_of = {row.tobytes(): column for column, row in enumerate(self._rows)}
        if core_of(hypotheses).hypotheses is None:
            raise InputError(f"hypotheses must be a FiniteClass, not {type(hypotheses).__name__}.")
        if not len(self._rows) == len(self._column_of) == hypotheses.n_examples:
            raise InputError(f"X must have {hypotheses.n_examples} rows, all distinct.")
        self.features = self._rows.shape[1]
        self._matrix = hypotheses.matrix
        self._record_bits = (2 * hypotheses.n_examples - 1).bit_length()

    def start(self, rng: np.random.Generator) -> int:
        return 1  # marks where the records begin

    def update(self, state: int, x: np.ndarray, label: bool) -> int:
        state, x, label = checked_step(self, state, x, label)
        return state << self._record_bits | self._column(x) << 1 | int(label)

    def predict(self, state: int, X: np.ndarray) -> np.ndarray:
        state, X = checked_state(self, state), checked_examples(self, X)
        length = state.bit_length() - 1
        if not state or length % self._record_bits:
            raise InputError("The state is not one that this learner can reach.")
        digits = np.frombuffer(f"{state:b}".encode(), np.uint8)[1:] - ord("0")
        places = 1 << np.arange(self._record_bits)[::-1]
        records = digits.reshape(length // self._record_bits, self._record_bits) @ places
        records, copies = np.unique(records, return_counts=True)
        if (records >> 1 >= len(self._rows)).any():
            raise InputError("The state holds an example that this learner does not have.")
        errors = (self._matrix[:, records >> 1] != (records & 1).astype(bool)) @ copies
        same = np.array_equal(X, self._rows)
        columns = slice(None) if same else [self._column(x) for x in example_rows(X)]
        return self._matrix[errors.argmin()][columns]

    def _column(self, x: np.ndarray) -> int:
        column = self._column_of.get((x + 0.0).tobytes())
        if column is None:
            raise InputError(f"The example {x} is not among the rows of the learner's X.")
        return column
