"""A point inside each of many chambers, in floats that provably give the chamber's labels.

The searches here have no error bounds of their own. What they find is a candidate, until
`exact.signs` has checked it against the given rows.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from labelings.arrangement.decode.decoder import general_work
from labelings.arrangement.feasibility import Feasibility, program_work
from labelings.arrangement.geometry import Geometry
from labelings.checks import nearest_float
from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import aligned_zeros
from labelings.compiled.vectors import add_multiple, dot
from labelings.errors import InputError
from labelings.exact.margin import FEASIBLE, ActiveSet, empty_solver, search
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative, surely_give
from labelings.exact.tableau import invert
from labelings.parallel import Runner, interruptibly, row_blocks, stop_if_asked
from labelings.work import OPERATION, SLICE

_SMALL_PROGRAM = 20_000


def points_inside(
    geometry: Geometry,
    packed: np.ndarray,
    flags: np.ndarray | None = None,
    hints: np.ndarray | None = None,
    runner: Runner | None = None,
) -> np.ndarray:
    """A float64 point for each chamber, or NaN where none was found. An affine one ends in 1.

    The candidates, cheapest first, are `hints`, a point built from the flag, the point of greatest
    margin, and for small programs an exact point, rounded.
    """
    runner = runner or Runner()
    geometry.rows  # noqa: B018 (built once here, not once in each worker)
    chunk = int(max(1, min(SLICE / 25 / general_work(geometry), 4096)))
    tasks = (
        [None if a is None else a[start : start + chunk] for a in (packed, flags, hints)]
        for start in range(0, len(packed), chunk)
    )
    parts = runner.tracked("Finding weights", len(packed), _points_for_chunk, geometry, tasks)
    return np.concatenate([np.empty((0, geometry.matrix.shape[1])), *parts])


def _points_for_chunk(geometry: Geometry, task: list) -> np.ndarray:
    packed, flags, hints = task
    signs = geometry.unpack(packed)
    finders: list[Callable[[np.ndarray], np.ndarray]] = []
    if hints is not None:
        finders.append(lambda which: hints[which])
    if flags is not None:
        finders.append(lambda which: _from_flags(geometry, signs[which], flags[which]))
    finders.append(lambda which: widest_points(geometry, signs[which]))
    if geometry.n * geometry.rank**2 <= _SMALL_PROGRAM:
        finders.append(lambda which: _rounded_exact_points(geometry, signs[which]))
    points = np.full((len(packed), geometry.matrix.shape[1]), np.nan)
    missing = np.arange(len(packed))
    for find in finders:
        found = find(missing)
        if geometry.affine:
            with np.errstate(all="ignore"):
                found = found / found[:, -1:]
        good = surely_give(geometry.matrix, found, packed[missing])
        points[missing[good]], missing = found[good], missing[~good]
        if not len(missing):
            break
    return points


def float32_points(
    geometry: Geometry, packed: np.ndarray, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """A float32 point of wide margin for each chamber, and whether it surely gives its labels."""
    geometry.rows  # noqa: B018 (built once here, not once in each worker)
    tasks = (packed[i : i + 16] for i in range(0, len(packed), 16))
    parts = runner.tracked("Finding gates", len(packed), _float32_chunk, geometry, tasks)
    points = np.concatenate([np.empty((0, geometry.matrix.shape[1]), np.float32), *parts])
    return points, surely_give(geometry.matrix, points, packed)


def _float32_chunk(geometry: Geometry, packed: np.ndarray) -> np.ndarray:
    # Rounding acts on the given columns, so the margin that matters is measured in them.
    points = widest_points(geometry, geometry.unpack(packed), raw=True)
    return np.nan_to_num(_unit_length(points).astype(np.float32))


def labels_at(matrix: RationalMatrix, point: np.ndarray) -> np.ndarray:
    """The labels of a chamber that holds or touches a point of floats or of fractions.

    A row on which the point vanishes takes the sign of a far smaller step along each axis.
    """
    if point.dtype == object:
        values = matrix.fractions() @ point
        positive, negative = values > 0, values < 0
    elif point.any():
        negative, positive = ~nonnegative(matrix, np.vstack([point, -point]))
    else:
        negative, positive = np.zeros((2, matrix.shape[0]), bool)
    ties = np.flatnonzero(~positive & ~negative)
    for block in row_blocks(len(ties), matrix.shape[1]):
        signs = matrix.signs(ties[block])
        padded = np.column_stack([signs, np.ones(len(signs), np.int64)])
        positive[ties[block]] = padded[np.arange(len(signs)), (padded != 0).argmax(axis=1)] > 0
    return positive


def extend_signs(
    matrix: RationalMatrix,
    rows: np.ndarray,
    part: Geometry,
    signs: np.ndarray,
    hint: np.ndarray | None,
) -> np.ndarray:
    """The labels of a chamber of `matrix` that gives `rows` these feasible signs, where 0 is free.

    Those rows are the distinct rows of `part`. With a `hint` that has the signs, in the axes of its
    unit rows, no program need be solved.
    """

    def candidates() -> Iterator[np.ndarray]:
        if hint is not None:
            yield part.conditioning.to_original(hint[None])[0]
        yield widest_points(part, signs[None])[0]

    for point in candidates():
        if np.isfinite(point).all():
            labels = labels_at(matrix, point)
            if (labels[rows] == (signs > 0))[signs != 0].all():
                return labels
    return labels_at(matrix, np.array(_exact_direction(part, signs), object))


def exact_point(geometry: Geometry, signs: np.ndarray) -> list[Fraction]:
    point = _exact_direction(geometry, signs)
    scale = point[-1] if geometry.affine else max(map(abs, point), default=1) or 1
    return [x / scale for x in point]


def _exact_direction(geometry: Geometry, signs: np.ndarray) -> list[Fraction]:
    programs = Feasibility(geometry)
    _search(geometry.rows.unit, programs.solver, signs, 1e-13)
    point, _ = programs.solve_exactly(signs)
    if point is None:
        raise InputError("No weights give these labels on this data.")
    return point


def _search(unit: np.ndarray, solver: ActiveSet, signs: np.ndarray, noise: float) -> int:
    stop_if_asked()
    work = program_work(len(unit), len(solver.axes))
    return interruptibly(work, search, unit, solver, signs, -1, noise)


def _rounded_exact_points(geometry: Geometry, signs: np.ndarray) -> np.ndarray:
    points = [[nearest_float(x) for x in exact_point(geometry, s)] for s in signs]
    return np.reshape(points, (len(signs), geometry.matrix.shape[1]))


def widest_points(geometry: Geometry, signs: np.ndarray, *, raw: bool = False) -> np.ndarray:
    """Unverified points of greatest margin: after whitening, or if `raw` after scaling alone."""
    matrix, rows, conditioning = geometry.matrix, geometry.rows, geometry.conditioning
    unit = rows.unit
    if raw and geometry.rank == matrix.shape[1]:
        conditioning = type(conditioning)(conditioning.scales, np.eye(geometry.rank))
        unit = conditioning.unit_rows(matrix.floats[geometry.source])[0]
    if matrix.binary is not None:
        nonzero = np.flatnonzero(geometry.row_of >= 0)
        unit = np.vstack([unit, conditioning.unit_rows(matrix.binary[nonzero])[0]])
        repeated = signs[:, geometry.row_of[nonzero]] * geometry.orientation[nonzero]
        signs = np.ascontiguousarray(np.hstack([signs, repeated]))
    solver, points = empty_solver(rows), np.full((len(signs), unit.shape[1]), np.nan)
    for i in range(len(signs)):
        if _search(unit, solver, signs[i], 1e-15) == FEASIBLE:
            points[i] = solver.point[0]
    return conditioning.to_original(_unit_length(points))


def _unit_length(points: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        return points / np.where(lengths == 0, 1, lengths)


class _FlagScratch(NamedTuple):
    """A flag's dual vectors, and the rows that each *decides*: it is the first that moves them."""

    duals: np.ndarray
    order: np.ndarray  # the rows that dual k decides are `order[starts[k] : starts[k + 1]]`
    starts: np.ndarray
    slopes: np.ndarray  # how far each row of `order` moves


def _from_flags(geometry: Geometry, signs: np.ndarray, flags: np.ndarray) -> np.ndarray:
    unit, n, rank = geometry.rows.unit, geometry.n, geometry.rank
    points, duals = (aligned_zeros((k, unit.shape[1])) for k in (len(signs), rank + 1))
    scratch = _FlagScratch(duals, np.empty(n, np.int32), np.empty(rank + 1, np.int64), np.empty(n))
    noise = max(1e-12, 100 * geometry.rows.slack)
    work = len(signs) * rank**2 * (n / 8 + rank) * OPERATION
    interruptibly(work, _build_points, unit, signs, flags, noise, scratch, points)
    return geometry.conditioning.to_original(_unit_length(points))


@kernel
def _build_points(
    unit: np.ndarray,
    signs: np.ndarray,
    flags: np.ndarray,
    noise: float,
    scratch: _FlagScratch,
    points: np.ndarray,
) -> None:
    """Add up each flag's dual vectors from the last to the first.

    Each is scaled to twice what the rows that it decides need. It leaves those of later ones alone.
    """
    rank, (duals, order, starts, slopes) = flags.shape[1], scratch
    for i in range(len(flags)):
        same_flag = i > 0
        for k in range(rank):
            same_flag = same_flag and flags[i, k] == flags[i - 1, k]
        if not same_flag:
            invert(unit, flags[i], duals)
        _sort_by_dual(unit, signs[i], flags[i], noise, scratch)
        for k in range(rank - 1, -1, -1):
            scale = 1.0
            for place in range(starts[k], starts[k + 1]):
                e = order[place]
                scale = max(scale, -2.0 * signs[i, e] * dot(unit, e, points, i) / slopes[place])
            add_multiple(points, i, scale * signs[i, flags[i, k]], duals, k)


@inlined
def _sort_by_dual(
    unit: np.ndarray, signs: np.ndarray, flag: np.ndarray, noise: float, scratch: _FlagScratch
) -> None:
    duals, order, starts, slopes = scratch
    for e in range(len(order)):
        order[e] = e
    decided = starts[0] = 0
    for k in range(len(flag)):
        least = noise * np.sqrt(dot(duals, k, duals, k))
        for place in range(decided, len(order)):
            e = order[place]
            slope = signs[e] * signs[flag[k]] * dot(unit, e, duals, k)
            if slope > least:
                order[place], order[decided], slopes[decided] = order[decided], e, slope
                decided += 1
        starts[k + 1] = decided
