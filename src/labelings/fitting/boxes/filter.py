"""A filter over boxes of weights: which might hold a cheap point?

The faces of the cube [−1, 1]ʳ meet every direction. On a box within a face, each signed row's value
lies in an interval, so the row is surely right, surely wrong or *unsettled*. A box whose surely
wrong rows reach the cutoff is dropped. Any other is halved across its widest side, and passes only
its unsettled rows down. Rows that share a point never settle around it, so a box in which none has
settled for a while is *stuck*, and is left to exact methods.

A box is an array of three rows: its centre; its half-widths, which are powers of two or 0; and, in
the first place of the third, the number of halvings since a row last settled.

Invariant: each interval contains the exact row's values on the box. It is widened at the start by
`margin`, which covers the row's own error and every rounding on the way down.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.compiled import inlined, kernel
from labelings.exact.conditioning import ROUNDING
from labelings.fitting.problem import Problem
from labelings.work import OPERATION, Work

HIGHEST_RANK = 14  # above it, boxes drop too little to be worth a try
_HALVINGS = 36  # of each side, at most
_FINEST = 2.0**-_HALVINGS
ROW_VISIT: Work = 2 * OPERATION
_BOX_VISITS = 25  # the fixed work on a box, in visits to rows
_SPARE_ROWS = 2**20
_MOST_STUCK = 64


class BoxRows(NamedTuple):
    columns: np.ndarray  # [axis, row]: the signed unit rows
    costs: np.ndarray  # see CoarseCosts
    lost: int
    margin: float


class Explored(NamedTuple):
    """What became of some boxes. Outside `stuck` and `left`, no point costs less than `cutoff`."""

    cutoff: int
    best: np.ndarray  # the cheapest centre below the limit, or zeros
    stuck: np.ndarray
    left: np.ndarray
    visits: int


class _Path(NamedTuple):
    """The boxes from a starting box down to the present one, by depth."""

    boxes: np.ndarray
    wrong: np.ndarray  # the cost of the surely wrong rows
    axis: np.ndarray  # the widest side
    halves: np.ndarray  # [depth, upper]: `wrong` of each half, or _DONE
    start: np.ndarray  # the unsettled rows are those from `start[depth]` to `start[depth + 1]`
    names: np.ndarray  # of those rows
    low: np.ndarray  # the ends of their intervals
    high: np.ndarray


class _Output(NamedTuple):
    best: np.ndarray
    boxes: np.ndarray  # [_STUCK or _LEFT, box]
    tally: np.ndarray  # the numbers of those two, the visits, the cutoff and the limit


_CENTRE, _HALF_WIDTH, _STALLED = range(3)
_STUCK, _LEFT, _VISITS, _CUTOFF, _LIMIT = range(5)
_DONE = 2**62


def box_rows(problem: Problem) -> BoxRows:
    """The margin: a point is at most √r long, so a row's own error gives `slack` √r.

    No value passes √r either, and steps are exact products. So an end of an interval takes at most
    2r + 1 roundings of that size at the start, and one in each of the `_HALVINGS` (r − 1) halvings.
    """
    rank, costs = problem.geometry.rank, problem.coarse_costs()
    error = problem.geometry.rows.slack + (_HALVINGS + 2) * rank * ROUNDING
    columns = np.ascontiguousarray(problem.signed_rows().T)
    return BoxRows(columns, costs.values, costs.lost, 1.01 * np.sqrt(rank) * error)


def covers_all_weights(rows: BoxRows) -> bool:
    """Whether the rows surely kept their rank in these axes, and have errors that boxes can bear.

    The margin bounds each row's error, so the least singular value moves by at most √n margins.
    Its square is an eigenvalue of the Gram matrix, whose trace is n and whose rounding is far less
    than the room left here.
    """
    n, least = rows.columns.shape[1], np.linalg.eigvalsh(rows.columns @ rows.columns.T)[0]
    return bool(rows.margin < 1e-7 and least > n * (1e-10 + 4 * n * ROUNDING))


def cube_faces(rank: int) -> np.ndarray:
    centres = np.vstack([np.eye(rank), -np.eye(rank)])
    return np.stack([centres, 1 - np.abs(centres), np.zeros_like(centres)], axis=1)


def halves(boxes: np.ndarray) -> np.ndarray:
    """Both halves of each box, across its widest side."""
    widths = boxes[:, _HALF_WIDTH]
    move = widths / 2 * (np.arange(widths.shape[1]) == widths.argmax(axis=1)[:, None])
    return np.vstack([boxes + np.stack([s * move, -move, 0 * move], axis=1) for s in (-1, 1)])


def is_finest(box: np.ndarray) -> bool:
    return bool(box[_HALF_WIDTH].max() <= _FINEST)


def unstuck(box: np.ndarray) -> np.ndarray:
    """A stuck box, made ready to be split further."""
    return box * [[1], [1], [0]]


def verdicts(rows: BoxRows, boxes: np.ndarray) -> np.ndarray:
    """For a box or several, and each row: 1 if surely right, -1 if surely wrong, or else 0."""
    values = boxes[..., _CENTRE, :] @ rows.columns
    radii = boxes[..., _HALF_WIDTH, :] @ np.abs(rows.columns) + rows.margin
    return (values > radii).view(np.int8) - (values < -radii).view(np.int8)


def explore(rows: BoxRows, task: tuple[np.ndarray, int, int, int]) -> Explored:
    """Search boxes for points below a cutoff, until about so many visits to rows have been made.

    The task also has a limit, no less than the cutoff: a centre that costs less is worth noting.
    """
    (boxes, cutoff, limit, most_visits), (rank, n) = task, rows.columns.shape
    path = _empty_path(rank, 2 * n + min(4 * rank * n, _SPARE_ROWS))
    found = np.empty((2, _MOST_STUCK + 2 * len(path.boxes) + len(boxes), 3, rank))
    output = _Output(np.zeros(rank), found, np.array([0, 0, 0, cutoff, limit]))
    _explore(rows, boxes, most_visits, path, output)
    stuck, left, visits, cutoff, _ = output.tally.tolist()
    return Explored(cutoff, output.best, found[0, :stuck].copy(), found[1, :left].copy(), visits)


def _empty_path(rank: int, room: int) -> _Path:
    depths = _HALVINGS * rank + 2
    return _Path(
        np.empty((depths, 3, rank)),
        np.zeros(depths, np.int64),
        np.zeros(depths, np.int64),
        np.zeros((depths, 2), np.int64),
        np.zeros(depths + 1, np.uint64),
        np.empty(room, np.uint32),
        np.empty(room),
        np.empty(room),
    )


@kernel
def _explore(
    rows: BoxRows, boxes: np.ndarray, most_visits: int, path: _Path, output: _Output
) -> None:
    """Go depth first, into the half with fewer sure errors first. To stop, leave the open halves.

    A half for whose rows the path has no room is left too, to be a starting box later.
    """
    for box in boxes:
        if _must_stop(output, most_visits):
            _set_aside(output, _LEFT, box)
            continue
        _start_from(rows, box, path, output)
        depth = 0 if _visit(rows, path, 0, output) else -1
        while depth >= 0:
            upper = np.int64(path.halves[depth, 1] < path.halves[depth, 0])
            wrong, path.halves[depth, upper] = path.halves[depth, upper], _DONE
            if wrong >= output.tally[_CUTOFF]:
                depth -= 1
                continue
            _halve(path, depth, upper)
            if _must_stop(output, most_visits) or not _has_room(path, depth):
                _set_aside(output, _LEFT, path.boxes[depth + 1])
                continue
            path.wrong[depth + 1] = wrong
            _pass_rows_down(rows, path, depth, upper)
            depth += _visit(rows, path, depth + 1, output)


@inlined
def _must_stop(output: _Output, most_visits: int) -> bool:
    tally = output.tally
    return tally[_VISITS] >= most_visits or max(tally[_STUCK], tally[_LEFT]) >= _MOST_STUCK


@inlined
def _has_room(path: _Path, depth: int) -> bool:
    stop = path.start[depth + 1]
    return stop + (stop - path.start[depth]) <= len(path.names)


@inlined
def _set_aside(output: _Output, kind: int, box: np.ndarray) -> None:
    _copy(box, output.boxes[kind, output.tally[kind]])
    output.tally[kind] += 1


@inlined
def _copy(box: np.ndarray, out: np.ndarray) -> None:
    for j in range(box.shape[1]):
        for part in range(3):
            out[part, j] = box[part, j]


@inlined
def _start_from(rows: BoxRows, box: np.ndarray, path: _Path, output: _Output) -> None:
    """Put a box at depth 0, with intervals made afresh for all rows."""
    (rank, n), low, high = rows.columns.shape, path.low, path.high
    for e in range(n):
        low[e], high[e] = -rows.margin, rows.margin
    for j in range(rank):
        centre, half_width = box[_CENTRE, j], box[_HALF_WIDTH, j]
        for e in range(n):
            value, radius = centre * rows.columns[j, e], half_width * abs(rows.columns[j, e])
            low[e] += value - radius
            high[e] += value + radius
    kept, wrong = uint64(0), 0
    for e in range(n):
        wrong += rows.costs[e] * (high[e] < 0.0)
        kept = _keep_if_unsettled(path, kept, e, low[e], high[e])
    _copy(box, path.boxes[0])
    path.wrong[0], path.start[1] = wrong, kept
    output.tally[_VISITS] += n * (1 + rank // 8)


@inlined
def _keep_if_unsettled(path: _Path, place: int, e: int, low: float, high: float) -> int:
    """Write the row in any case, which needs no branch, and return the next free place."""
    path.names[place], path.low[place], path.high[place] = e, low, high
    return place + uint64((low <= 0.0) & (high >= 0.0))


@inlined
def _visit(rows: BoxRows, path: _Path, depth: int, output: _Output) -> bool:
    """Try a box's centre and bound its halves. Return whether they are to be searched."""
    box, axis = path.boxes[depth], 0
    for j in range(box.shape[1]):
        axis = j if box[_HALF_WIDTH, j] > box[_HALF_WIDTH, axis] else axis
    lower, upper, doubtful = _costs_of_halves(rows, path, depth, axis)
    wrong, tally = path.wrong[depth], output.tally
    tally[_VISITS] += np.int64(path.start[depth + 1] - path.start[depth]) + _BOX_VISITS
    if wrong + doubtful + rows.lost < tally[_LIMIT]:
        tally[_LIMIT] = wrong + doubtful + rows.lost
        tally[_CUTOFF] = min(tally[_CUTOFF], tally[_LIMIT])
        for j in range(box.shape[1]):
            output.best[j] = box[_CENTRE, j]
    if wrong + min(lower, upper) >= tally[_CUTOFF]:
        return False
    if box[_STALLED, 0] >= box.shape[1] - 1 or box[_HALF_WIDTH, axis] <= _FINEST:
        _set_aside(output, _STUCK, box)
        return False
    path.axis[depth] = axis
    path.halves[depth, 0], path.halves[depth, 1] = wrong + lower, wrong + upper
    return True


@inlined
def _costs_of_halves(rows: BoxRows, path: _Path, depth: int, axis: int) -> tuple[int, int, int]:
    """The cost of the unsettled rows that are surely wrong in the lower half, and in the upper.

    Third, the cost of those that are not surely right at the centre.
    """
    column, width = rows.columns[axis], path.boxes[depth, _HALF_WIDTH, axis]
    lower = upper = doubtful = 0
    for k in range(path.start[depth], path.start[depth + 1]):
        e = path.names[k]
        shift, cost = width * column[e], rows.costs[e]
        lower += cost * (path.high[k] < shift)
        upper += cost * (path.high[k] < -shift)
        doubtful += cost * (path.low[k] + path.high[k] <= 4.0 * rows.margin)
    return lower, upper, doubtful


@inlined
def _halve(path: _Path, depth: int, upper: int) -> None:
    half, axis = path.boxes[depth + 1], path.axis[depth]
    _copy(path.boxes[depth], half)
    half[_HALF_WIDTH, axis] /= 2
    half[_CENTRE, axis] += (2 * upper - 1) * half[_HALF_WIDTH, axis]


@inlined
def _pass_rows_down(rows: BoxRows, path: _Path, depth: int, upper: int) -> None:
    """Narrow the intervals to a half. Each loses one end: the low if the half favours its row."""
    axis, start, stop = path.axis[depth], path.start[depth], path.start[depth + 1]
    move = (2 * upper - 1) * path.boxes[depth, _HALF_WIDTH, axis]
    column, kept = rows.columns[axis], stop
    for k in range(start, stop):
        e = path.names[k]
        shift = move * column[e]
        low, high = path.low[k] + max(shift, 0.0), path.high[k] + min(shift, 0.0)
        kept = _keep_if_unsettled(path, kept, e, low, high)
    path.start[depth + 2] = kept
    half = path.boxes[depth + 1]
    half[_STALLED, 0] = half[_STALLED, 0] + 1 if kept - stop == stop - start else 0
