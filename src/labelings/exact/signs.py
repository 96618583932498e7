"""The signs that float weights give to exact rows."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from labelings.exact.rationals import RationalMatrix
from labelings.parallel import row_blocks, stop_if_asked

_BLOCK_ENTRIES = 2**16


def nonnegative(matrix: RationalMatrix, weights: np.ndarray) -> np.ndarray:
    """Exactly whether `row · w >= 0`, for each `w` in `weights` and each row."""
    result = np.empty((len(weights), matrix.shape[0]), bool)
    for block, rows, values, errors in _products(matrix.floats, weights):
        result[block, rows] = values >= 0
        doubtful = ~(np.abs(values) > errors) & matrix.nonzero_rows[rows]
        for i in np.flatnonzero(doubtful.any(axis=1)):
            ties, exact = rows.start + np.flatnonzero(doubtful[i]), as_fractions(weights[block][i])
            result[block.start + i, ties] = matrix.fractions(ties) @ exact >= 0
    return result


def surely_give(matrix: RationalMatrix, weights: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """For each of `weights`, whether it gives its packed labels beyond doubt.

    That is: exactly, and also when summed in any order in the precision of `weights`.
    """
    sure = np.isfinite(weights).all(axis=1)
    for floats in [matrix.floats] if matrix.binary is None else [matrix.floats, matrix.binary]:
        for block, rows, values, errors in _products(floats, weights):
            bits = np.unpackbits(packed[block, rows.start // 8 : (rows.stop + 7) // 8], axis=1)
            values *= 2 * bits.view(np.int8)[:, rows.start % 8 :][:, : values.shape[1]] - 1
            sure[block] &= ((values > errors) | ~matrix.nonzero_rows[rows]).all(axis=1)
    return sure


def as_fractions(floats: np.ndarray) -> np.ndarray:
    return np.array([Fraction(str(x)) for x in floats], dtype=object)


def _products(
    floats: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[slice, slice, np.ndarray, np.ndarray]]:
    """For blocks of weights and of rows: their products in float64, and the errors of those.

    An error bounds the distance from the exact product, plus that of any other sum in the precision
    of `weights`. Relative to the sum of the terms' sizes, this sum and the other each err by d
    roundings, the entries by 3 and by 1 more if narrowed, and a weight's decimal by 1. Underflow
    loses less than `tiny` in any factor or term. What could overflow gets an infinite error.
    """
    d, limits = floats.shape[1], np.finfo(weights.dtype if weights.dtype.kind == "f" else float)
    relative = (d + 4) * 1.01 * (float(limits.eps) + np.finfo(float).eps) / 2
    floor, largest = float(limits.tiny) / relative, float(limits.max)
    weights = weights.astype(float, copy=False)
    for rows in row_blocks(*floats.shape):
        entries = np.abs(floats[rows]) + floor
        entries[entries > largest] = np.inf
        size = max(_BLOCK_ENTRIES // len(entries), 16)
        for start in range(0, len(weights), size):
            if start:
                stop_if_asked()
            block = slice(start, start + size)
            with np.errstate(all="ignore"):
                errors = (np.abs(weights[block]) + floor) @ entries.T
                if not errors.max() < largest / 2:
                    errors[~(errors < largest / 2)] = np.inf
                errors *= relative
                errors += d * float(limits.tiny)
                values = weights[block] @ floats[rows].T
            yield block, rows, values, errors
