"""Linear algebra on algebraic numbers, with the methods of FLINT's integer matrices."""

from typing import Any

import numpy as np

from labelings.exact.algebraic.fields import approximate
from labelings.parallel import stop_if_asked


class FieldMatrix:
    def __init__(self, *given: Any) -> None:
        """From a list of rows, or from the height, the width and a flat list."""
        *shape, entries = given
        self._array = np.array(entries, object).reshape(shape or (len(entries), -1))

    def __getitem__(self, place: tuple[int, int]) -> Any:
        return self._array[place]

    def __mul__(self, other: Any) -> "FieldMatrix":
        right, rows = np.array(other.tolist(), object), []
        for row in self._array:
            stop_if_asked()
            rows.append(row @ right)
        return FieldMatrix(rows)

    def ncols(self) -> int:
        return self._array.shape[1]

    def tolist(self) -> list[list[Any]]:
        return self._array.tolist()

    def entries(self) -> list[Any]:
        return self._array.ravel().tolist()

    def transpose(self) -> "FieldMatrix":
        return FieldMatrix(self._array.T)

    def numer_denom(self) -> tuple["FieldMatrix", int]:
        """A field needs no denominators."""
        return self, 1

    def solve(self, right: Any) -> "FieldMatrix":
        size = len(self._array)
        reduced, pivots = _reduce(np.hstack([self._array, np.array(right.tolist(), object)]), size)
        if len(pivots) < size:
            raise ZeroDivisionError("singular matrix")
        return FieldMatrix(reduced[:, size:])

    def pivots(self) -> list[int]:
        """The earliest independent columns that span the rest."""
        return _reduce(self._array.copy(), self.ncols())[1]

    def rational_point(self, point: list[Any]) -> list[Any]:
        """Fractions on which every row is positive, given a point on which every row is."""
        bits = 64
        while True:
            near = [approximate(x, bits) for x in point]
            if all(x > 0 for x in (self * FieldMatrix([near]).transpose()).entries()):
                return near
            bits *= 2


def _reduce(work: np.ndarray, columns: int) -> tuple[np.ndarray, list[int]]:
    """Gauss-Jordan elimination on the first `columns`, in place."""
    pivots: list[int] = []
    for j in range(columns):
        k = len(pivots)
        if (i := next((i for i in range(k, len(work)) if work[i, j]), None)) is None:
            continue
        work[[k, i]] = work[[i, k]]
        work[k, j:] *= 1 / work[k, j]
        for i in range(len(work)):
            stop_if_asked()
            if i != k and work[i, j]:
                work[i, j:] -= work[k, j:] * work[i, j]
        pivots.append(j)
    return work, pivots
