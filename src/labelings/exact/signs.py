"""The signs that float weights give to exact rows."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from labelings.exact.rationals import RationalMatrix

_BLOCK_ENTRIES = 2**16


def nonnegative(matrix: RationalMatrix, weights: np.ndarray) -> np.ndarray:
    """Exactly whether `row · w >= 0`, for each `w` in `weights` and each row."""
    result = np.empty((len(weights), matrix.shape[0]), bool)
    for block in _blocks(*result.shape):
        values, errors = _products(matrix.floats, weights[block], np.dtype(float))
        result[block] = values >= 0
        doubtful = ~(np.abs(values) > errors) & matrix.nonzero_rows
        for i in np.flatnonzero(doubtful.any(axis=1)):
            rows, exact = np.flatnonzero(doubtful[i]), as_fractions(weights[block][i])
            result[block.start + i, rows] = matrix.fractions(rows) @ exact >= 0
    return result


def surely_give(matrix: RationalMatrix, weights: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """For each of `weights`, whether it gives its packed labels beyond doubt.

    That is: exactly, and also when summed in any order in the precision of `weights`.
    """
    n, sure = matrix.shape[0], np.ones(len(weights), bool)
    readings = [matrix.floats] if matrix.binary is None else [matrix.floats, matrix.binary]
    for block in _blocks(len(weights), n):
        labels = np.unpackbits(packed[block], axis=1, count=n).view(np.int8)
        for floats in readings:
            values, errors = _products(floats, weights[block].astype(float), weights.dtype)
            values *= 2 * labels - 1
            sure[block] &= ((values > errors) | ~matrix.nonzero_rows).all(axis=1)
    return sure & np.isfinite(weights).all(axis=1)


def as_fractions(floats: np.ndarray) -> np.ndarray:
    return np.array([Fraction(str(x)) for x in floats], dtype=object)


def _products(
    floats: np.ndarray, weights: np.ndarray, precision: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """The products, and how far they can be from the exact ones or from another float sum.

    Relative to the sum of the terms' sizes, this sum and the other each err by d roundings, the
    entries by 3, and a weight's decimal by 1. Underflow loses less than `tiny` in any factor or
    term. A sum that could overflow gets an infinite error.
    """
    d, limits = floats.shape[1], np.finfo(precision)
    relative = (d + 4) * 1.01 * (float(limits.eps) + np.finfo(float).eps) / 2
    floor = float(limits.tiny) / relative
    with np.errstate(all="ignore"):
        sizes = (np.abs(weights) + floor) @ (np.abs(floats) + floor).T
        if not sizes.max(initial=0) < limits.max / 2:
            sizes[~(sizes < limits.max / 2)] = np.inf
        sizes *= relative
        sizes += d * float(limits.tiny)
        return weights @ floats.T, sizes


def _blocks(count: int, n: int) -> Iterator[slice]:
    size = max(_BLOCK_ENTRIES // max(n, 1), 16)
    return (slice(start, start + size) for start in range(0, count, size))
