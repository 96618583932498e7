"""Operations on the rows of matrices whose width is padded with zeros to whole lanes."""

import numpy as np

from labelings.compiled import inlined
from labelings.compiled.lanes import WIDTH, aligned_zeros, fill, fma, load, padded, store, total


def padded_rows(matrix: np.ndarray) -> np.ndarray:
    result = aligned_zeros((*matrix.shape[:-1], padded(max(matrix.shape[-1], 1))))
    result[..., : matrix.shape[-1]] = matrix
    return result


@inlined
def dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """`a[i] · b[j]`."""
    sums = fill(0.0)
    for k in range(0, a.shape[1], WIDTH):
        sums = fma(load(a, (i, k)), load(b, (j, k)), sums)
    return total(sums)


@inlined
def add_multiple(a: np.ndarray, i: int, factor: float, b: np.ndarray, j: int) -> None:
    """`a[i] += factor * b[j]`."""
    for k in range(0, a.shape[1], WIDTH):
        store(a, (i, k), fma(load(b, (j, k)), factor, load(a, (i, k))))


@inlined
def set_multiple(a: np.ndarray, i: int, factor: float, b: np.ndarray, j: int) -> None:
    """`a[i] = factor * b[j]`."""
    for k in range(0, a.shape[1], WIDTH):
        store(a, (i, k), load(b, (j, k)) * factor)


@inlined
def clear(a: np.ndarray, i: int) -> None:
    for k in range(0, a.shape[1], WIDTH):
        store(a, (i, k), fill(0.0))


@inlined
def rotate(a: np.ndarray, i: int, j: int, cosine: float, sine: float) -> None:
    """Apply a plane rotation to rows `i` and `j`."""
    for k in range(0, a.shape[1], WIDTH):
        x, y = load(a, (i, k)), load(a, (j, k))
        store(a, (i, k), fma(x, cosine, y * sine))
        store(a, (j, k), fma(y, cosine, x * -sine))
