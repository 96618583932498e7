"""Rows as well-conditioned floats, with a bound on their error.

Signs of linear forms do not change when a row is scaled by a positive number or the columns are
mixed, so float filters may work in whatever coordinates suit them.
"""

from dataclasses import dataclass

import numpy as np

from labelings.compiled import kernel
from labelings.compiled.lanes import aligned_zeros, padded
from labelings.compiled.vectors import add_multiple, clear, dot, padded_rows, set_multiple

ROUNDING = 2.0**-53
_SAMPLE_ROWS = 2048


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
        sample = np.nan_to_num(floats[np.union1d(spanning, np.arange(0, len(floats), stride))])
        # The median of the non-zero sizes, so that an outlier does not flatten its column.
        sizes = np.sort(np.abs(sample), axis=0)
        middle = len(sizes) - 1 - np.count_nonzero(sizes, axis=0) // 2
        powers = np.frexp(sizes[middle, np.arange(sizes.shape[1])])[1]
        scales = np.ldexp(1.0, -np.clip(powers, -1000, 1000))
        with np.errstate(over="ignore"):
            sample = np.nan_to_num(sample * scales)
        sample /= np.abs(sample).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        rank = len(spanning)
        _, lengths, axes = np.linalg.svd(sample, full_matrices=False)
        mixing = axes[:rank].T / np.maximum(lengths[:rank], 1e-14)
        # Rotating back keeps the map near the diagonal, where it cancels least.
        return cls(scales, mixing @ axes if rank == floats.shape[1] else mixing)

    def unit_rows(self, floats: np.ndarray) -> tuple[np.ndarray, float]:
        """The mapped rows at length 1, padded, and the `slack`.

        Each is within `slack` of a positive multiple of the exact image of the exact row, provided
        that `floats` is within three roundings of it.
        """
        mixing = padded_rows(self.mixing)
        unit = aligned_zeros((len(floats), padded(max(self.mixing.shape[1], 1))))
        lengths = np.linalg.norm(mixing, axis=1)
        cancellation = _map_rows(floats, self.scales, mixing, lengths, unit)
        # 3 roundings in an entry, 1 in its scaling, d in the sum, and 2 in the normalisation.
        return unit, 1.01 * ROUNDING * ((floats.shape[1] + 4) * cancellation + 2)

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
            terms += abs(entry) * lengths[j]
        length = np.sqrt(dot(out, e, out, e))
        # Within these limits, what underflow loses is far below one rounding.
        if largest > 1e-280 and 1e-100 < length < 1e100:
            set_multiple(out, e, 1.0 / length, out, e)
            worst = max(worst, terms / length)
        else:
            clear(out, e)
            worst = np.inf
    return worst
