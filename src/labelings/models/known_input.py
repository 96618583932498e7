"""Checks of the arguments that give known labels."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from labelings.checks import binary_labels, distinct_labels, one_for_each_row, row_subset, shown
from labelings.errors import InputError
from labelings.exact.conversion import rational_matrix
from labelings.models.fits import checked_weights
from labelings.sampling.known import Known


def known_labels(
    n: int, y: Any, rows: Any, sample_weight: Any, positive: Any
) -> tuple[np.ndarray, np.ndarray, Known]:
    """The labelled rows among `n`, their labels, and the condition that none of them is wrong."""
    rows, signed_costs = row_subset("rows", rows, n), np.zeros(n, object)
    if isinstance(y, np.ma.MaskedArray) and y.shape == rows.shape:
        is_known = np.broadcast_to(~y.recordmask, y.shape)
        if sample_weight is not None:
            sample_weight = one_for_each_row("sample_weight", sample_weight, len(rows))[is_known]
        y, rows = y.data[is_known], rows[is_known]
    try:
        distinct_labels(one_for_each_row("y", y, len(rows)).tolist())
    except InputError as error:
        raise InputError(f"{error} Pass just the known labels, and their rows=.") from None
    labels = binary_labels(y, len(rows), positive)
    costs, unit = checked_weights(sample_weight if len(rows) else None, len(rows))
    signed_costs[rows] = np.where(labels, costs, -costs)
    return rows, labels, Known(signed_costs, 0, unit)


def exact_amount(name: str, value: Any, meaning: str, *, most: float = math.inf) -> Fraction:
    """A finite number from 0 to `most`. A float stands for the decimal that it prints as."""
    number: Any = value if isinstance(value, Real | Decimal) else math.nan
    if isinstance(value, bool) or number != number or not 0 <= number <= most or number == math.inf:
        limits = "a finite number, 0 or more" if most == math.inf else f"a number from 0 to {most}"
        raise InputError(f"{name} is {meaning}. It must be {limits}, not {shown(value)}.")
    return Fraction(rational_matrix([[value]], name).fractions()[0, 0])
