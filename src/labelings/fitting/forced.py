"""The rows that have one sign in all chambers within some cost, as far as boxes can tell."""

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.fitting.boxes import (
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
from labelings.parallel import stop_if_asked

_BLOCK_VISITS = 2**18
_BOX_VISITS = 100  # the fixed work and memory of a box, in visits to rows


def forced_signs(
    geometry: Geometry, pulls: np.ndarray, most: int, most_visits: float = 1e8
) -> np.ndarray:
    """For each distinct row, the sign that it has in every chamber that costs at most `most`.

    A chamber costs the `pulls` that it goes against, as `net_pulls` gives them; a pull may be 0.
    Each ±1 is proved. A 0 says nothing: it may mean that the visits to rows ran out.
    """
    unknown = np.zeros(geometry.n, np.int8)
    if not 1 < geometry.rank <= HIGHEST_RANK:
        return unknown
    problem = Problem.on(geometry, np.arange(geometry.n), pulls, most + 1)
    problem.wanted[problem.wanted == 0] = 1
    rows, cutoff = box_rows(problem), problem.coarse_costs().cutoff(most + 1)
    if not covers_all_weights(rows):
        return unknown
    # [right or wrong, row]: what cheap centres do, and what any cheap point may do.
    seen, possible = np.zeros((2, geometry.n), bool), np.ones((2, geometry.n), bool)
    boxes, size = cube_faces(geometry.rank), max(_BLOCK_VISITS // geometry.n, 1)
    while len(boxes) and not is_finest(boxes[0]):
        if (most_visits := most_visits - len(boxes) * (geometry.n + _BOX_VISITS)) < 0:
            break
        unseen, kept = np.zeros_like(seen), []
        for block in np.split(boxes, range(size, len(boxes), size)):
            stop_if_asked()
            block, allowed = _cheap_boxes(rows, block, cutoff, seen)
            allowed &= ~seen
            unseen |= allowed.any(axis=0)
            kept.append(block[allowed.any(axis=(1, 2))])
        possible, boxes = seen | unseen, halves(np.concatenate(kept))
    return problem.wanted * (possible[0].view(np.int8) - possible[1].view(np.int8))


def _cheap_boxes(
    rows: BoxRows, boxes: np.ndarray, cutoff: int, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes that may hold a cheap point, and whether each row may be right there, or wrong.

    What their cheap centres do is added to `seen`. That needs no proof, since it only widens.
    """
    verdict = verdicts(rows, boxes)
    room = cutoff - (verdict < 0) @ rows.costs
    boxes, verdict, room = boxes[room > 0], verdict[room > 0], room[room > 0]
    is_wrong = boxes[:, 0] @ rows.columns <= 0
    is_wrong = is_wrong[is_wrong @ rows.costs < cutoff]
    seen |= [(~is_wrong).any(axis=0), is_wrong.any(axis=0)]
    may_be_wrong = (verdict < 0) | ((verdict == 0) & (rows.costs < room[:, None]))
    return boxes, np.stack([verdict >= 0, may_be_wrong], axis=1)
