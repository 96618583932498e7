"""Fitting a wide network by a decision list: a heuristic search, whose result is checked exactly.

Each unit cuts off as many of the remaining rows as it can, all of one label. The output weights
grow from the last unit to the first, so the first unit that fires has the last word.

With many rows, few features and a wide layer, this fits labels that the fitter cannot.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.vectors import dot, set_multiple
from labelings.exact.margin import FEASIBLE, ActiveSet, empty_solver, resume, search
from labelings.exact.tableau import product_error
from labelings.networks.batches import NetworkBatch, batch_of
from labelings.networks.shape import Shape
from labelings.parallel import interruptibly, stop_if_asked
from labelings.work import OPERATION, Work

_LEAST_PATIENCE = 12  # successive rows that a unit may fail to take before it stops trying
_NEARLY = 0.15
_LARGEST_WEIGHT = 2.0**40  # so that floats add the weights exactly
_NOISE, _JITTER = 1e-11, 0.25
_UNIT: Work = 1.8e-4


@dataclass(frozen=True, eq=False)
class DecisionList:
    """Its `outputs[unit, row]` and its `labels` are exact, for the geometry's distinct rows.

    Attributes:
        points: Each unit's weights, in the geometry's conditioned columns.
        weights: The output's weight for each unit, and then its bias.
        unsettled: The share of the rows that no unit took, unless they have one label.
        work: What the search took.
    """

    points: np.ndarray
    outputs: np.ndarray
    weights: np.ndarray
    unsettled: float
    work: Work

    @property
    def labels(self) -> np.ndarray:
        return self.weights[:-1] @ self.outputs + self.weights[-1] > 0

    def as_draw(self, shape: Shape) -> NetworkBatch:
        """One draw, in which spare units never fire and the later layers repeat the output."""
        geometry, units = shape.geometry, len(self.points)
        activations = np.zeros((1, sum(shape.widths), geometry.n), bool)
        activations[0, :units], activations[0, shape.widths[0] :] = self.outputs, self.labels
        parameters = np.zeros((1, shape.n_parameters))
        first, second, *later = (layer[0] for layer in shape.split(parameters))
        first[:units], first[units:, -1] = geometry.conditioning.to_original(self.points), -1
        second[:, :units], second[:, -1] = self.weights[:-1], self.weights[-1]
        for layer in later:
            layer[:, 0], layer[:, -1] = 2, -1
        return batch_of(shape, activations, weights=parameters)


def decision_lists(
    shape: Shape, signed_costs: np.ndarray, rng: np.random.Generator, most_work: Work = np.inf
) -> Iterator[DecisionList]:
    """A quick try, and then patient ones for as long as they come near to settling every row."""
    patience = _LEAST_PATIENCE
    while True:
        found = _one_list(shape.geometry, signed_costs, shape.widths[0], patience, rng, most_work)
        yield found
        if found.unsettled > _NEARLY:
            return
        patience, most_work = shape.geometry.n, most_work - found.work


def _one_list(
    geometry: Geometry,
    signed_costs: np.ndarray,
    width: int,
    patience: int,
    rng: np.random.Generator,
    most_work: Work,
) -> DecisionList:
    """A distinct row gains its signed cost by the label 1. Rows left over take their best."""
    rows, labels, left = geometry.rows, signed_costs > 0, np.flatnonzero(signed_costs)
    unit, error, solvers = rows.unit, product_error(rows), (empty_solver(rows), empty_solver(rows))
    noise = max(_NOISE, 4 * error)  # or rounding would seem to part tied rows
    points: list[np.ndarray] = []
    outputs, taken, work = [], [], 0.0
    while (
        len(points) < width and labels[left].any() and not labels[left].all() and work < most_work
    ):
        stop_if_asked()
        point, label, spent = _best_unit(unit[left], labels[left], solvers, patience, noise, rng)
        # A small random turn keeps the margins, and moves the other rows off the plane.
        turn = rng.standard_normal(len(point)) * (np.arange(len(point)) < geometry.rank)
        point = point + _JITTER * turn / np.linalg.norm(turn)
        work += spent + unit.size * OPERATION
        values = unit @ point
        own = left[values[left] > 0]
        is_sure = (np.abs(values) > error * np.linalg.norm(point)).all()
        if not (is_sure and len(own) and (labels[own] == label).all()):
            break
        points.append(point)
        outputs.append(values > 0)
        taken.append(own)
        left = left[values[left] < 0]
    fired = np.array(outputs, bool).reshape(len(points), geometry.n)
    weights = _output_weights(fired, taken, labels, signed_costs[left].sum() > 0)
    unsettled = len(left) / geometry.n if labels[left].any() and not labels[left].all() else 0.0
    return DecisionList(np.reshape(points, (-1, unit.shape[1])), fired, weights, unsettled, work)


def _output_weights(
    fired: np.ndarray, taken: list[np.ndarray], labels: np.ndarray, otherwise: bool
) -> np.ndarray:
    """Each unit gets the least weight that overrules the later ones on the rows that it took."""
    weights = np.append(np.zeros(len(fired)), 1.0 if otherwise else -1.0)
    sums = np.full(fired.shape[1], weights[-1])
    for j in reversed(range(len(fired))):
        sign = 1 if labels[taken[j][0]] else -1
        weights[j] = sign * np.clip(1 - (sign * sums[taken[j]]).min(), 0, _LARGEST_WEIGHT)
        sums += weights[j] * fired[j]
    return weights


def _best_unit(
    unit: np.ndarray,
    labels: np.ndarray,
    solvers: tuple[ActiveSet, ActiveSet],
    patience: int,
    noise: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, bool, float]:
    """The point that takes more rows, of one for each label; that label; and the work."""
    (n, width), found, passes = unit.shape, [], 0
    pass_work = (n * (2 + width / 6) + width**2) * OPERATION
    for label in (False, True):
        signs, values = np.where(labels == label, 0, -1).astype(np.int8), np.zeros(n)
        values[rng.choice(np.flatnonzero(labels == label))] = np.inf
        search(unit, solvers[0], signs, -1, noise)
        work = min(n, 8 * (patience + width)) * width * pass_work / 4
        passes += interruptibly(work, _take_rows, unit, *solvers, signs, values, patience, noise)
        found.append((int((signs > 0).sum()), label, solvers[0].point[0].copy()))
    _, label, point = max(found, key=lambda each: each[0])
    return point, label, passes * pass_work + _UNIT


@kernel
def _take_rows(
    unit: np.ndarray,
    solver: ActiveSet,
    saved: ActiveSet,
    signs: np.ndarray,
    values: np.ndarray,
    patience: int,
    noise: float,
) -> int:
    """Give +1 to each row of sign 0 that stays feasible, that of greatest value first.

    Values follow the point; a row that was tried has none. Returns the passes over the rows.
    """
    passes = failures = 0
    while failures < patience:
        e, best = -1, -np.inf
        for other in range(len(signs)):
            if signs[other] == 0 and values[other] > best:
                e, best = other, values[other]
        if e < 0:
            break
        signs[e] = 1
        if dot(unit, e, solver.point, 0) >= 1.0:
            continue
        _copy(solver, saved)
        verdict, spent = resume(unit, solver, signs, e, noise)
        passes, failures = passes + spent + 1, 0 if verdict == FEASIBLE else failures + 1
        if verdict != FEASIBLE:
            signs[e], values[e] = 0, -np.inf
            _copy(saved, solver)
        for other in range(len(signs) if verdict == FEASIBLE or best == np.inf else 0):
            if signs[other] == 0 and values[other] > -np.inf:
                values[other] = dot(unit, other, solver.point, 0)
    return passes


@inlined
def _copy(source: ActiveSet, target: ActiveSet) -> None:
    set_multiple(target.point, 0, 1.0, source.point, 0)
    for k in range(len(source.axes)):
        set_multiple(target.axes, k, 1.0, source.axes, k)
        target.multipliers[k] = source.multipliers[k]
        for j in range(k + 1):
            target.triangle[k, j] = source.triangle[k, j]
    for k in range(len(source.active)):
        target.active[k] = source.active[k]
