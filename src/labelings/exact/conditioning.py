"""Rows as well-conditioned floats, with a bound on their error.

Signs of linear forms do not change when a row is scaled by a positive number or the columns are
mixed, so float filters may work in whatever coordinates suit them.
"""

from dataclasses import dataclass

import numpy as np

from labelings.compiled import kernel
from labelings.compiled.lanes import aligned_zeros, padded
from labelings.compiled.vectors import add_multiple, clear, dot, padded_rows, set_multiple
from labelings.parallel import interruptibly, row_blocks
from labelings.work import OPERATION

ROUNDING = 2.0**-53
_SAMPLE_ROWS = 2048
# Scaling may lose 2⁻¹⁰⁷⁴ to underflow. Over the first, that is below one rounding of the second.
_LEAST_LARGEST, _UNDERFLOW = 1e-280, 1e-27


@dataclass(frozen=True, eq=False)
class Conditioning:
    """A map from `d` columns to `rank` columns, under which the rows are spread evenly."""

    scales: np.ndarray  # a power of two for each column
    mixing: np.ndarray

    @classmethod
    def for_rows(cls, floats: np.ndarray, spanning: np.ndarray) -> "Conditioning":
        """Fit the map to a sample of the rows that includes `spanning`, a basis of them all."""
        if not len(spanning):
            return cls(np.ones(floats.shape[1]), np.empty((floats.shape[1], 0)))
        stride = max(1, len(floats) // max(_SAMPLE_ROWS, 4 * len(spanning)))
        rows, d = np.union1d(spanning, np.arange(0, len(floats), stride)), floats.shape[1]
        work = len(rows) * d * (100 + min(len(rows), d)) * OPERATION
        return interruptibly(work, cls._fitted, floats[rows], len(spanning))

    @classmethod
    def _fitted(cls, sample: np.ndarray, rank: int) -> "Conditioning":
        sample = np.nan_to_num(sample)
        # The median of the non-zero sizes, so that an outlier does not flatten its column.
        sizes = np.sort(np.abs(sample), axis=0)
        middle = len(sizes) - 1 - np.count_nonzero(sizes, axis=0) // 2
        powers = np.frexp(sizes[middle, np.arange(sizes.shape[1])])[1]
        scales = np.ldexp(1.0, -np.clip(powers, -1000, 1000))
        with np.errstate(over="ignore"):
            sample = np.nan_to_num(sample * scales)
        sample /= np.abs(sample).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        _, lengths, axes = np.linalg.svd(sample, full_matrices=False)
        mixing = axes[:rank].T / np.maximum(lengths[:rank], 1e-14)
        # Rotating back keeps the map near the diagonal, where it cancels least.
        return cls(scales, mixing @ axes if rank == sample.shape[1] else mixing)

    def unit_rows(
        self, floats: np.ndarray, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """The mapped `rows` of `floats`, or all, at length 1 and padded; and the `slack`.

        Each is within `slack` of a positive multiple of the exact image of the exact row, provided
        that `floats` is within three roundings of it. That holds for any map, however poor.
        """
        rows = np.arange(len(floats)) if rows is None else rows
        (d, rank), mixing = self.mixing.shape, padded_rows(self.mixing)
        unit = aligned_zeros((len(rows), padded(max(rank, 1))))
        lengths, cancellation = np.linalg.norm(mixing, axis=1), 1.0
        for block in row_blocks(len(rows), d * (1 + rank / 100)):
            given = np.ascontiguousarray(floats[rows[block]])
            worst = _map_rows(given, self.scales, mixing, lengths, unit[block])
            cancellation = max(cancellation, worst)
        # Of the terms: 3 roundings in an entry, 1 in its scaling and d in the sum. Of the result:
        # 2 in the normalisation.
        return unit, 1.01 * ROUNDING * ((d + 4) * cancellation + 2)

    def to_original(self, points: np.ndarray) -> np.ndarray:
        """Points that give the original rows the signs that `points` give the mapped ones."""
        mapped = points[:, : self.mixing.shape[1]]
        with np.errstate(all="ignore"):
            # Unlike a matrix product, this rounds each point the same way in any batch.
            return np.vecdot(mapped[:, None], self.mixing) * self.scales


@kernel
def _map_rows(
    floats: np.ndarray, scales: np.ndarray, mixing: np.ndarray, lengths: np.ndarray, out: np.ndarray
) -> float:
    """Return the greatest ratio of the summed lengths of a row's terms to its image's length."""
    worst = 1.0
    for e in range(len(floats)):
        largest, terms = 0.0, 0.0
        for j in range(len(scales)):
            largest = max(largest, abs(floats[e, j] * scales[j]))
        for j in range(len(scales)):
            entry = floats[e, j] * scales[j] / largest
            add_multiple(out, e, entry, mixing, j)
            terms += (abs(entry) + _UNDERFLOW) * lengths[j]
        length = np.sqrt(dot(out, e, out, e))
        # Within these limits, what underflow loses in the sum is far below one rounding.
        if largest > _LEAST_LARGEST and 1e-100 < length < 1e100:
            set_multiple(out, e, 1.0 / length, out, e)
            worst = max(worst, terms / length)
        else:
            clear(out, e)
            worst = np.inf
    return worst
