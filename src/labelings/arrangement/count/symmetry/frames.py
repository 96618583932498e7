"""Lengths and coordinates for the rows in which symmetries are rotations or reflections.

A linear map that permutes some vectors, up to sign, keeps the sum of their outer products. Once
that sum is the identity, the map keeps inner products (Bremner, Dutour Sikirić and Schürmann).
But rows have no lengths of their own, so those must first be chosen in a way that the map respects.
"""

import math
from collections.abc import Iterator

import numpy as np

from labelings.arrangement.count.symmetry.exact_rows import ExactRows
from labelings.parallel import stop_if_asked

_SETTLED = 1e-11
_PATIENCE = 12  # Tyler's iteration has this many steps to halve its error
_DAMPING = 0.9
_WIDEST_LOG = 300.0


def frames(rows: ExactRows) -> Iterator[np.ndarray]:
    """Candidates, each with orthonormal columns. They only ever propose symmetries.

    Tyler's lengths are unique, so every symmetry respects them. They do not exist if a subspace
    holds more than its share of the rows, and then two likely guesses stand in.
    """
    levelled = _whitened(rows.signs, _levelled(rows.logs, rows.signs != 0))
    if (isotropic := _with_equal_lengths(levelled)) is not None:
        yield isotropic
    else:
        yield _whitened(rows.signs, rows.logs - rows.common_factors()[:, None])
        yield levelled


def _levelled(logs: np.ndarray, support: np.ndarray) -> np.ndarray:
    """What least squares leaves of the logs, given a term for each row and each column."""
    shares = support / support.sum(axis=1, keepdims=True)
    centred = (logs - (logs * shares).sum(axis=1, keepdims=True)) * support
    laplacian = np.diag(support.sum(axis=0)) - shares.T @ support
    by_column = np.linalg.lstsq(laplacian, centred.sum(axis=0), rcond=1e-10)[0]
    return centred - by_column + (shares @ by_column)[:, None]


def _whitened(signs: np.ndarray, logs: np.ndarray) -> np.ndarray:
    logs = np.where(signs != 0, logs, -np.inf)
    return np.linalg.qr(signs * np.exp(np.maximum(logs - logs.max(axis=0), -_WIDEST_LOG)))[0]


def _with_equal_lengths(frame: np.ndarray) -> np.ndarray | None:
    """Tyler's iteration: rescale the rows and whiten them, until all have one length.

    A squared length is below 1 and answers to a rescaling as a chance does to a change of odds.
    Stepping by odds keeps the pace when there are few more rows than columns.
    """
    n, rank = frame.shape
    errors = [math.inf] * _PATIENCE
    while True:
        stop_if_asked()
        squares = np.einsum("ij,ij->i", frame, frame)
        if not 1e-200 < squares.min() <= squares.max() < 1 - 1e-13:
            return None
        excess = np.log(squares / (1 - squares) * ((n - rank) / rank))
        errors.append(np.abs(excess).max())
        if errors[-1] < _SETTLED:
            return frame
        if errors[-1] > errors[-1 - _PATIENCE] / 2:
            return None
        frame = frame * np.exp(excess.clip(-8, 8) * (-_DAMPING / 2))[:, None]
        frame = frame @ np.linalg.inv(np.linalg.cholesky(frame.T @ frame)).T
