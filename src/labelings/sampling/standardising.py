"""Weights on standardised columns, as weights on the raw ones."""

from dataclasses import dataclass

import numpy as np

from labelings.results import Guarantee

GAUSSIAN = Guarantee(
    kind="biased",
    method="gaussian",
    statement="The draws come from standard normal weights, which favour a few simple labelings.",
)
SCALED_GAUSSIAN = Guarantee(
    kind="biased",
    method="scaled-gaussian",
    statement="The draws come from standard normal weights on standardised columns, which favour "
    "labelings of wide margin.",
)


@dataclass(frozen=True, eq=False)
class Standardisation:
    """Each column less `centres`, times `factors`.

    Only a constant column, such as a bias's, can carry the shift. Without one, the columns are
    scaled to a mean square of 1 and not centred. Any other constant column gets no weight.
    """

    centres: np.ndarray
    factors: np.ndarray
    bias: int | None

    @classmethod
    def of(cls, floats: np.ndarray) -> "Standardisation":
        top, bottom = (np.nan_to_num(end(floats, axis=0)) for end in (np.max, np.min))
        constant = np.flatnonzero((top == bottom) & (top != 0))
        bias = int(constant[-1]) if len(constant) else None
        centres, factors = np.zeros((2, floats.shape[1]))
        for j, size in enumerate(np.maximum(top, -bottom)):
            if size > 1e-300 and (bias is None or top[j] > bottom[j]):
                column = np.nan_to_num(floats[:, j]) / size  # so that no square overflows
                centre = 0.0 if bias is None else column.mean()
                spread = max(size * np.sqrt(np.mean((column - centre) ** 2)), 1e-300)
                centres[j], factors[j] = centre * size, 1 / spread
        if bias is not None:
            factors[bias] = np.sign(top[bias]) / max(abs(top[bias]), 1e-300)
        return cls(centres, factors, bias)

    def on_raw_columns(self, weights: np.ndarray) -> np.ndarray:
        raw = weights * self.factors
        if self.bias is not None:
            raw[..., self.bias] -= np.vecdot(raw, self.centres) * self.factors[self.bias]
        return np.nan_to_num(raw)
