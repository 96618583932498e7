"""The mean of a statistic over draws, with the strongest interval that its values allow."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtrit

from labelings.checks import proportion
from labelings.errors import InputError
from labelings.models.draws import Draws
from labelings.results import Interval, IntervalKind

_BLOCK_ENTRIES = 2**22


def binomial_interval(hits: Any, trials: float, confidence: float) -> tuple[Any, Any]:
    """Clopper and Pearson's limits for a chance."""
    tail, misses = (1 - confidence) / 2, trials - hits
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, tail), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1e-9), 1 - tail), 1.0)
    return low, high


class _Moments:
    """Running sums of the values less the first one, so that a large mean does not cancel."""

    def __init__(self) -> None:
        self.count, self.binary = 0, True
        self.origin: Any = None
        self.total: Any = 0.0
        self.squares: Any = 0.0

    def add(self, values: np.ndarray) -> None:
        if values.dtype == bool and self.binary:
            hits = np.count_nonzero(values, axis=0)
            self.origin, self.total, self.squares = 0.0, self.total + hits, self.squares + hits
        else:
            values = values.astype(float)
            self.binary &= bool(((values == 0) | (values == 1)).all())
            if self.origin is None:
                self.origin = 0.0 if self.binary else values[0].copy()
            values -= self.origin
            self.total = self.total + values.sum(axis=0)
            self.squares = self.squares + np.square(values).sum(axis=0)
        self.count += len(values)

    @property
    def mean(self) -> Any:
        return self.origin + self.total / self.count

    @property
    def variance(self) -> Any:
        return np.maximum(self.squares - self.total**2 / self.count, 0) / (self.count - 1)


def estimate_mean(
    statistic: Callable[[np.ndarray], Any],
    batches: Iterable[Draws],
    confidence: float,
    bounds: tuple[float, float] | None,
) -> Interval:
    confidence = proportion("confidence", confidence)
    if bounds is not None and not (
        np.shape(bounds) == (2,) and -np.inf < bounds[0] < bounds[1] < np.inf
    ):
        raise InputError(f"bounds must be two finite numbers in rising order, not {bounds!r}.")
    moments, block = _Moments(), 4
    for batch in batches:
        start = 0
        while start < len(batch):
            labels = batch[start : start + block].labels
            values = _checked(statistic(labels), len(labels), bounds)
            moments.add(values)
            start += len(labels)
            block = max(_BLOCK_ENTRIES // max(values[0].size, labels.shape[1], 1), 1)
    law, mean = batch.guarantee, moments.mean
    size = moments.count if law.ess is None else max(2, np.nan_to_num(law.ess))
    kind: IntervalKind = "statistical" if law.ess is None else "heuristic"
    if moments.binary and (bounds is None or tuple(bounds) == (0, 1)):
        low, high = binomial_interval(mean * size, size, confidence)
    elif bounds is not None:
        margin = _bernstein_margin(moments.variance, bounds[1] - bounds[0], size, confidence)
        low, high = np.maximum(mean - margin, bounds[0]), np.minimum(mean + margin, bounds[1])
    else:
        margin = stdtrit(size - 1, (1 + confidence) / 2) * np.sqrt(moments.variance / size)
        low, high, kind = mean - margin, mean + margin, "heuristic"
    note = f"The mean of {moments.count:,} draws by method {law.method!r}. {law}"
    value, low, high = (x if np.ndim(x) else float(x) for x in (mean, low, high))
    return Interval(value=value, low=low, high=high, kind=kind, confidence=confidence, note=note)


def _bernstein_margin(variance: Any, width: float, size: float, confidence: float) -> Any:
    """Maurer and Pontil's empirical Bernstein bound, for both sides."""
    log = math.log(4 / (1 - confidence))
    return np.sqrt(2 * variance * log / size) + 7 * width * log / (3 * (size - 1))


def _checked(result: Any, count: int, bounds: tuple[float, float] | None) -> np.ndarray:
    values = np.asarray(result)
    if values.shape[:1] != (count,) or values.dtype.kind not in "biuf":
        raise InputError(
            f"For {count} labelings the statistic must give numbers of shape ({count}, ...), but "
            f"it gave {values.dtype} of shape {values.shape}."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("The statistic gave NaN or infinity.")
    if bounds is not None and ((values < bounds[0]) | (values > bounds[1])).any():
        raise InputError(f"The statistic gave a value outside bounds={bounds!r}.")
    return values
