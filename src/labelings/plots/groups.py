"""The rows of a data set, grouped by their labels."""

from typing import Any

import numpy as np

from labelings.checks import one_for_each_row

MOST_GROUPS = 10


def groups_of(y: Any, n: int) -> tuple[np.ndarray, list[Any]]:
    """Each row's group and each group's label, in sorted order where the labels have one.

    With no labels, or too many to tell apart in a figure, there is one group and no name.
    """
    if y is None:
        return np.zeros(n, int), []
    values = one_for_each_row("y", y, n)
    names, group = np.unique(
        values.astype(str) if values.dtype == object else values, return_inverse=True
    )
    return (group, names.tolist()) if len(names) <= MOST_GROUPS else groups_of(None, n)
