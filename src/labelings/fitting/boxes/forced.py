"""The rows that have one sign in all chambers within some cost, as far as boxes can tell.

All boxes are halved together, level by level. A box is kept only while it may hold a cheap point
that gives some row a sign which no cheap centre has given it yet.
"""

from collections.abc import Callable

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.bool_tables import row_keys
from labelings.fitting.boxes.filter import (
    HIGHEST_RANK,
    BoxRows,
    box_rows,
    covers_all_weights,
    cube_faces,
    halves,
    is_finest,
    verdicts,
)
from labelings.fitting.problem import Problem
from labelings.fitting.schedule import solve
from labelings.parallel import Runner, stop_if_asked
from labelings.work import OPERATION, Work

_BLOCK_VISITS = 2**16  # so that a block's arrays stay in the cache
_BOX_VISITS = 100  # the fixed work and memory of a box, in visits to rows
VISIT_WORK: Work = 10 * OPERATION
_POINT_WORK: Work = 0.02  # the most for one degenerate point
_POINT_ROWS = 5  # the fewest rows through such a point, for each dimension


def forced_signs(
    geometry: Geometry,
    signed_costs: np.ndarray,
    most: int,
    most_visits: float = 1e8,
    until: Callable[[int, float], bool] = lambda free, visits: False,
) -> np.ndarray:
    """For each distinct row, the sign that it has in every chamber that costs at most `most`.

    A chamber pays the `signed_costs` that it goes against, as `net_costs` gives them.
    Each ±1 is proved. A 0 says nothing: it may mean that the visits to rows ran out, or that
    `until` held of the number of 0s and the visits so far.
    """
    unknown = np.zeros(geometry.n, np.int8)
    if not 1 < geometry.rank <= HIGHEST_RANK:
        return unknown
    problem = Problem.on(geometry, np.arange(geometry.n), signed_costs, most + 1)
    problem.wanted[problem.wanted == 0] = 1
    rows, cutoff = box_rows(problem), problem.coarse_costs().cutoff(most + 1)
    if not covers_all_weights(rows):
        return unknown
    # [right or wrong, row]: what cheap centres do, and what any cheap point may do.
    seen, possible = np.zeros((2, geometry.n), bool), np.ones((2, geometry.n), bool)
    boxes, size = cube_faces(geometry.rank), max(_BLOCK_VISITS // geometry.n, 1)
    degenerate, visits = _DegeneratePoints(problem), 0.0
    while len(boxes) and not is_finest(boxes[0]):
        if until(int(possible.all(axis=0).sum()), visits + degenerate.visits):
            break
        visits += len(boxes) * (geometry.n + _BOX_VISITS)
        if visits + degenerate.visits > most_visits:
            break
        degenerate.next_level(most_visits - visits)
        unseen, kept = np.zeros_like(seen), []
        for block in np.split(boxes, range(size, len(boxes), size)):
            stop_if_asked()
            block, allowed = _cheap_boxes(rows, block, cutoff, seen, degenerate)
            allowed &= ~seen
            unseen |= allowed.any(axis=0)
            kept.append(block[allowed.any(axis=(1, 2))])
        possible, boxes = seen | unseen, halves(np.concatenate(kept))
    return problem.wanted * (possible[0].view(np.int8) - possible[1].view(np.int8))


class _DegeneratePoints:
    """Many rows through one point never settle around it, but they have a least cost of their own.

    Such a point shows as a large set of rows that stays unsettled while every side is halved.

    Attributes:
        ages: For each such set at this level, the number of levels for which it has lasted.
        visits: The work spent on their least costs, in visits to rows.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.shift = problem, problem.coarse_costs().shift
        self.ages, self.earlier_ages = dict[bytes, int](), dict[bytes, int]()
        self.least: dict[bytes, int] = {}
        self.visits = self.most_visits = 0.0

    def next_level(self, most_visits: float) -> None:
        self.ages, self.earlier_ages, self.most_visits = {}, self.ages, most_visits

    def bounds(self, unsettled: np.ndarray) -> np.ndarray:
        """For each box's unsettled rows, a coarse cost that they are sure to incur."""
        found, rank = np.zeros(len(unsettled)), self.problem.geometry.rank
        sets = np.packbits(unsettled, axis=1)
        large = np.flatnonzero(np.bitwise_count(sets).sum(axis=1) >= _POINT_ROWS * rank)
        for k, key in zip(large.tolist(), row_keys(sets[large]).tolist(), strict=True):
            age = self.ages[key] = self.earlier_ages.get(key, 0) + 1
            if age >= rank and key not in self.least and self.visits < self.most_visits:
                self.least[key] = self._least_cost(unsettled[k]) >> self.shift
            if key in self.least:
                found[k] = self.least[key]
        return found

    def _least_cost(self, rows: np.ndarray) -> int:
        """A lower bound, from a search of limited work."""
        costs = self.problem.costs * rows
        if not costs.any():
            return 0
        inner = self.problem.restricted(costs > 0, int(costs.sum()) + 1)
        for _ in solve(inner, Runner(1, progress=False)):
            stop_if_asked()
            if inner.bound >= self.problem.limit or inner.work > _POINT_WORK:
                break
        self.visits += (inner.work + _POINT_WORK / 10) / VISIT_WORK
        return min(inner.bound, inner.limit)


def _cheap_boxes(
    rows: BoxRows, boxes: np.ndarray, cutoff: int, seen: np.ndarray, degenerate: _DegeneratePoints
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes that may hold a cheap point, and whether each row may be right there, or wrong.

    What their cheap centres do is added to `seen`. That needs no proof, since it only widens.
    """
    verdict, costs = verdicts(rows, boxes), rows.costs.astype(float)
    room = cutoff - (verdict < 0) @ costs
    kept = np.flatnonzero(room > 0)
    kept = kept[room[kept] > degenerate.bounds(verdict[kept] == 0)]
    boxes, verdict, room = boxes[kept], verdict[kept], room[kept]
    is_wrong = boxes[:, 0] @ rows.columns <= 0
    is_wrong = is_wrong[is_wrong @ costs < cutoff]
    seen |= [(~is_wrong).any(axis=0), is_wrong.any(axis=0)]
    may_be_wrong = (verdict < 0) | ((verdict == 0) & (costs < room[:, None]))
    return boxes, np.stack([verdict >= 0, may_be_wrong], axis=1)
