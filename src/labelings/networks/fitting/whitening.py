"""Rows spread evenly over a sphere, for methods that hold a network as float weights.

Mixing the columns, or scaling a row by a positive number, changes no labeling. But it decides how
well a search over weights does, since data as it comes is a thin cone with outliers. No promise
rests on these floats: `Whitened.draws_of` works out exactly what the weights give.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import nearest_float
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.networks.batches import NetworkBatch, batch_of
from labelings.networks.shape import Shape
from labelings.networks.weights import forward
from labelings.parallel import interruptibly, stop_if_asked
from labelings.sampling.gaussian import Standardisation
from labelings.work import OPERATION, PILOT

_MOST_PASSES, _EVEN_ENOUGH = 30, 1.02
_MOST_STRETCH = 100  # Where most rows lie in a subspace, the passes would never stop stretching.
_THINNEST = 1e-9  # of a direction that is kept. Float weights could not use a thinner one.
_LEAST_SPREAD, _RANGE = 1e-6, 1e150  # of a column that floats can centre


@dataclass(frozen=True, eq=False)
class Whitened:
    """The distinct rows of a network's data, with the ways back to its columns.

    Attributes:
        rows: Of shape `(n, D)`, each of length √D. D is the rank, less any very thin direction.
        points: The same rows exactly, with any column that floats cannot centre `shifted`.
        standard: From `points` to standardised columns.
        mixing: From those to positive multiples of `rows`.
    """

    rows: np.ndarray
    points: RationalMatrix
    shifted: Standardisation
    standard: Standardisation
    mixing: np.ndarray

    @classmethod
    def of(cls, shape: Shape) -> "Whitened":
        geometry = shape.geometry
        if "whitened" not in geometry.memo:
            work = geometry.matrix.floats.size * (200 + geometry.rank) * OPERATION
            geometry.memo["whitened"] = interruptibly(work, cls._made, geometry)
        return geometry.memo["whitened"]

    @classmethod
    def _made(cls, geometry: Geometry) -> "Whitened":
        points, shifted = _within_floats(geometry.matrix.take(geometry.source))
        floats = np.clip(points.floats, -(_RANGE**2), _RANGE**2)
        centres, spreads = _centres_and_spreads(floats)
        factors = 1 / np.where(spreads, spreads, np.inf)  # a constant column gets no weight
        with np.errstate(over="ignore"):
            scaled = np.clip((floats - centres) * factors, -_RANGE, _RANGE)
        rows, mixing = _spread_evenly(_unit(scaled), geometry.rank)
        standard = Standardisation(centres, factors, len(centres) - 1)
        return cls(rows * np.sqrt(rows.shape[1]), points, shifted, standard, mixing)

    def draws_of(self, shape: Shape, layers: list[np.ndarray]) -> NetworkBatch:
        """The draws that float weights make, in exact arithmetic.

        Each layer is `[draw, neuron, input]`. The first acts on `rows`. The others act on outputs
        of ±1, with the bias last. A sum within rounding of 0 may not get the sign that floats gave
        it, so a caller that needs certain labels must compare them.
        """
        first, *later = (np.array(layer, float) for layer in layers)
        for layer in later:  # an output of ±1 is twice one of 0 or 1, less 1
            layer[..., -1] -= layer[..., :-1].sum(axis=-1)
            layer[..., :-1] *= 2
        with np.errstate(all="ignore"):
            # Unlike a matrix product, this rounds each draw the same way in any batch.
            first = self.standard.on_raw_columns(np.vecdot(first[:, :, None], self.mixing))
            raw = self.shifted.on_raw_columns(first)
        outputs = np.concatenate(forward(self.points, [first, *later]), axis=1)
        flat = [layer.reshape(len(layer), np.prod(layer.shape[1:])) for layer in (raw, *later)]
        return batch_of(shape, outputs, weights=np.concatenate(flat, axis=1))


def _centres_and_spreads(floats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Medians, and the medians of the distances from them that are not 0. The ones stay as is."""
    middle = len(floats) // 2
    centres = np.partition(floats, middle, axis=0)[middle]
    centres[-1] = 0
    stop_if_asked()
    distances = np.sort(abs(floats - centres), axis=0)
    places = len(floats) - 1 - np.count_nonzero(distances, axis=0) // 2
    return centres, distances[places, np.arange(len(centres))]


def _within_floats(points: RationalMatrix) -> tuple[RationalMatrix, Standardisation]:
    """Standardise exactly each column that has a huge offset, or a scale near the floats' ends."""
    d = points.shape[1]
    shifted = Standardisation(np.zeros(d), np.ones(d), d - 1)
    centres, spreads = _centres_and_spreads(np.clip(points.floats, -(_RANGE**2), _RANGE**2))
    is_safe = (spreads > _LEAST_SPREAD * abs(centres) + 1 / _RANGE) & (spreads < _RANGE)
    parts: list[RationalMatrix] = []
    done = 0
    for j in np.flatnonzero(~is_safe).tolist():
        stop_if_asked()
        integers = points.columns(slice(j, j + 1)).integers()
        (centre, _), (spread, _) = _centres_and_spreads(np.hstack([integers, integers]))
        if spread:
            column = rational_matrix((integers - centre) * Fraction(1, spread))
            parts, done = [*parts, points.columns(slice(done, j)), column], j + 1
            shifted.centres[j] = nearest_float(centre * points.units[j])
            shifted.factors[j] = nearest_float(1 / (spread * points.units[j]))
    if parts:
        points = RationalMatrix.side_by_side([*parts, points.columns(slice(done, d))])
    return points, shifted


def _spread_evenly(rows: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Whiten and normalise in turn, which tends to Forster's radial isotropic position."""
    work = rows.size * (10 + min(rows.shape)) * OPERATION
    _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
    kept = min(rank, int((lengths > _THINNEST * lengths[0]).sum()))
    mixing = axes[:kept].T / lengths[:kept]
    rows, stretch = _unit(rows @ mixing), np.eye(kept)
    for _ in range(min(_MOST_PASSES, int(PILOT / 4 / work))):
        stop_if_asked()
        moments, axes = np.linalg.eigh(rows.T @ rows)
        if moments[-1] < _EVEN_ENOUGH * moments[0] or np.linalg.cond(stretch) > _MOST_STRETCH:
            break
        whitening = axes / np.sqrt(moments / moments[-1])
        rows, stretch = _unit(rows @ whitening), stretch @ whitening
    return rows, mixing @ stretch


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
