"""Labelled examples that arrive one at a time."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from labelings.checks import amount, binary_labels, fits_in_memory
from labelings.learners.base import example_rows
from labelings.parallel import Rng, Seed

_DRAWN_AT_ONCE = 256


class Stream:
    """An endless supply of `(x, label)` pairs, drawn uniformly from the rows of `X`.

    Every pass over a stream gives the same pairs, so that learners can be compared on it.

    Args:
        X: The domain, one row for each example.
        y: The target's label for each row.
        repeat: Draw this many examples once, then cycle through them. By default each is fresh.
        positive: The label that means 1, unless labels are bool, 0/1 or ±1.
        rng: A seed or a NumPy generator.

    Attributes:
        training_rows: With `repeat`, the rows of the fixed set; else None.

    Example:
        >>> stream = lb.learners.Stream([[0], [1], [2]], [0, 0, 1], rng=0)
        >>> x, label = next(iter(stream))
        >>> label == bool(x[0] == 2)
        True
    """

    def __init__(
        self, X: Any, y: Any, *, repeat: int | None = None, positive: Any = None, rng: Rng = None
    ) -> None:
        self.X = example_rows(X)
        self.y = binary_labels(y, len(self.X), positive)
        self._seed = Seed.of(rng)
        self.training_rows: np.ndarray | None = None
        if repeat is not None:
            size = amount("repeat", repeat, least=1)
            fits_in_memory("The fixed set", 48 * size, "Give a smaller repeat.")
            self.training_rows = self._seed.generator().integers(len(self.X), size=size)

    def __iter__(self) -> Iterator[tuple[np.ndarray, bool]]:
        labels = self.y.tolist()
        rows = self._fresh() if self.training_rows is None else cycle(self.training_rows.tolist())
        return ((self.X[row], labels[row]) for row in rows)

    def _fresh(self) -> Iterator[int]:
        rng = self._seed.generator()
        while True:
            yield from rng.integers(len(self.X), size=_DRAWN_AT_ONCE).tolist()
