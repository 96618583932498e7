"""A heuristic: points with few errors, to start a proof from and to fall back on."""

from collections.abc import Iterator

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import labels_at
from labelings.exact.signs import surely_give
from labelings.fitting.budgets import net_costs
from labelings.fitting.problem import Problem
from labelings.parallel import Runner, interruptibly, stop_if_asked
from labelings.work import OPERATION, Work

_TEMPERATURES = (1.0, 0.3, 0.1, 0.03)
_NEWTON_STEPS = 3
_LINE_SEARCHES = 12
_ROUNDS_IN_FLOATS = 40


def guess_work(n: int, rank: int) -> Work:
    return (2e6 + n * (2000 + 2 * rank**2)) * OPERATION


def guesses(problem: Problem) -> Iterator[np.ndarray]:
    """Offer ever more points, and yield each round's last. The fixed seed makes fits repeat."""
    signed, rng = problem.signed_rows(), np.random.default_rng(0)
    weights = (problem.costs / problem.costs.max()).astype(float)
    best, best_loss = None, np.inf
    while True:
        if best is None:
            point = _annealed(problem, signed, weights)
        elif rng.random() < 0.2:
            point = _annealed(problem, signed, weights * rng.exponential(size=len(weights)))
        else:
            point = _unit(best + rng.normal(size=len(best)) * 10 ** rng.uniform(-3, -1))
        for _ in range(_LINE_SEARCHES):
            margins = signed @ point
            problem.offer_point(point, margins)
            direction = _along_boundary(signed, margins, rng)
            point = _unit(point + _best_step(margins, signed @ direction, weights) * direction)
            stop_if_asked()
        loss = weights[~problem.offer_point(point, signed @ point)].sum()
        if loss <= best_loss:
            best, best_loss = point, loss
        problem.work += guess_work(*signed.shape)
        yield point


def fit_in_floats(
    geometry: Geometry, labels: np.ndarray, costs: np.ndarray, runner: Runner
) -> np.ndarray:
    """For when floats cannot hold the best fit: the cheapest guess that they can hold, if any."""
    matrix, net = geometry.matrix, net_costs(geometry, labels, costs)[0]

    def merit(point: np.ndarray) -> tuple[bool, int]:
        given = labels_at(matrix, point)
        is_sure = surely_give(matrix, point[None], np.packbits(given)[None])[0]
        return not is_sure, costs[given != labels].sum()

    # With a bias, the last axis gives the two constant labelings.
    last_axis = np.eye(1, matrix.shape[1], matrix.shape[1] - 1)[0]
    best = min(last_axis, -last_axis, key=merit)
    least, matters = merit(best), np.flatnonzero(net)
    if not len(matters):
        return best
    with runner.until_deadline():
        problem = Problem.on(geometry, matters, net[matters], int(np.abs(net).sum()) + 1)
        for _, guess in zip(range(_ROUNDS_IN_FLOATS), guesses(problem), strict=False):
            point = problem.geometry.conditioning.to_original(guess[None])[0]
            if np.isfinite(point).all() and (own := merit(point)) < least:
                best, least = point, own
    return best


def _unit(vector: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if 0 < length < np.inf else np.eye(1, len(vector))[0]


def _annealed(problem: Problem, signed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Logistic regression that forgets far errors, made sharper and sharper."""
    point, (n, rank) = _unit(weights @ signed), signed.shape
    work = n * rank * (5 + rank / 10) * OPERATION
    for temperature in np.repeat(_TEMPERATURES, _NEWTON_STEPS) / np.sqrt(rank):
        margins = signed @ point
        problem.offer_point(point, margins)
        stop_if_asked()
        step = interruptibly(work, _newton_step, signed, weights, margins / temperature)
        point = _unit(point + temperature * step)
    return point


def _newton_step(signed: np.ndarray, weights: np.ndarray, logits: np.ndarray) -> np.ndarray:
    wrong, rank = (1 - np.tanh(logits / 2)) / 2, signed.shape[1]
    heeded = weights * np.minimum(1, 10 * (1 - wrong))
    curvature = (signed.T * (heeded * wrong * (1 - wrong))) @ signed
    curvature += (1e-3 * np.trace(curvature) / rank + 1e-12) * np.eye(rank)
    return np.linalg.solve(curvature, heeded * wrong @ signed)


def _along_boundary(
    signed: np.ndarray, margins: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A random direction that leaves the margins of some of the nearest rows as they are."""
    rank = signed.shape[1]
    direction, held = rng.normal(size=rank), int(rng.integers(max(rank - 1, 1)))
    nearest = np.argpartition(np.abs(margins) * rng.uniform(0.3, 1, len(margins)), held)[:held]
    axes = interruptibly(3e-10 * rank * held**2, np.linalg.qr, signed[nearest].T)[0]
    return direction - axes @ (direction @ axes)


def _best_step(margins: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> float:
    """The step along a line with the least weight of wrong rows."""
    moving = np.flatnonzero(np.abs(slopes) > 1e-9)
    crossings = -margins[moving] / slopes[moving]
    order = np.argsort(crossings)
    crossings = np.concatenate([[-1e6], np.clip(crossings[order], -1e6, 1e6), [1e6]])
    losses = np.cumsum(np.append(0, -(np.sign(slopes) * weights)[moving[order]]))
    k = np.where(np.diff(crossings) > 1e-9, losses, np.inf).argmin()
    return float(np.tan((np.arctan(crossings[k]) + np.arctan(crossings[k + 1])) / 2))
