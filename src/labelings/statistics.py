"""Ready-made statistics for `expect`. Each maps labels of shape `(k, n)` to 0/1 values."""

from collections.abc import Callable, Iterable

import numpy as np

from labelings.checks import fits_in_memory, whole_number
from labelings.errors import InputError

__all__ = ["agreement", "number_of_ones", "same_label"]


def same_label(rows: Iterable[int]) -> Callable[[np.ndarray], np.ndarray]:
    """The statistic whose mean is the chance that all of `rows` get one label."""
    chosen = [whole_number("A row", row) for row in rows]
    if not chosen:
        raise InputError("rows must name at least one row.")

    def statistic(labels: np.ndarray) -> np.ndarray:
        if max(chosen) >= labels.shape[1]:
            raise InputError(f"There is no row {max(chosen)}: the data has {labels.shape[1]} rows.")
        return (labels[:, chosen] == labels[:, chosen[:1]]).all(axis=1)

    return statistic


def agreement(labels: np.ndarray) -> np.ndarray:
    """Its mean is the `n × n` matrix of the chances that two rows get the same label."""
    fits_in_memory("The agreement matrix", 64 * labels.shape[1] ** 2, "Use fewer rows.")
    return labels[:, :, None] == labels[:, None, :]


def number_of_ones(labels: np.ndarray) -> np.ndarray:
    """Its mean is the distribution of the number of ones, from 0 to `n`."""
    return labels.sum(axis=1)[:, None] == np.arange(labels.shape[1] + 1)
