"""Branch and bound for a description of a labeling: any, or one with lesser keys than a rival's.

A node holds a corner for each neuron, at first empty. If their sure signs force every label, it is
a description. Otherwise take a row where they do not. Any description meets one of the implicants
of that row's label, so each child demands one and raises its corners to meet it. Keys only rise on
the way down, so a node whose sorted keys are not below the rival's has nothing to offer.

One tail of each class is tried. The problem is NP-hard, so all the classes get a little work before
any gets more, and a search that uses up its budget is left open.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.corners import (
    EMPTY,
    PLUS,
    SURE,
    Corners,
    build,
    compare_keys,
    copy_corner,
    demand,
    label_rows,
    labelled_sign,
    must_stop,
    spend,
    spent,
    sure_sign,
    write_set,
)
from labelings.compiled import inlined, kernel, not_inlined
from labelings.compiled.bitsets import bit_of, set_bit
from labelings.compiled.random import random_below
from labelings.compiled.references import by_reference
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.tails import TailArrays
from labelings.networks.listing import WIDEST

NOT_FOUND, FOUND, OPEN = range(3)
UNLIMITED = 2**60
_FIRST_OPERATIONS, _GROWTH = 100_000, 8  # for each class in the first round, and in each further
_ALL_FORCED = -1


class Task(NamedTuple):
    """Labelings to describe. Without rivals, what is found is written to `descriptions`."""

    descriptions: Descriptions
    has_rivals: bool  # whether each description is the one to beat
    first_classes: np.ndarray  # for each, the class to try first
    cared: np.ndarray  # the set of rows whose labels count
    budget: int  # in operations, for each


class Goal(NamedTuple):
    """One labeling of a task."""

    labels: np.ndarray
    cared: np.ndarray
    limit: int  # the scores of a description's corners must add up to less; see `_score`


class Path(NamedTuple):
    """The nodes from the root to the present one. The first index is the depth."""

    corners: np.ndarray  # [depth, neuron]
    scores: np.ndarray  # [depth, neuron]
    twins: np.ndarray  # the pairs of neurons that can still swap, as in `TailArrays`
    row: np.ndarray  # that the node branches on
    tried: np.ndarray  # how many implicants
    demands: np.ndarray  # [depth, neuron]: the latest of them
    has_child: np.ndarray


class Search(NamedTuple):
    """One thread's arrays. `Workspace` says how the corners are numbered."""

    corners: Corners
    tails: TailArrays
    path: Path
    order: np.ndarray  # the rows, in the order in which they are tried
    unforced: np.ndarray  # a set of rows
    branched: (
        np.ndarray
    )  # the rows that the search has branched on, and so that `NOT_FOUND` rests on
    is_finished: np.ndarray  # for each class
    random: np.ndarray


def empty_search(corners: Corners, tails: TailArrays, depth: int, random: np.ndarray) -> Search:
    at, scores, demands = np.zeros((3, depth, len(tails.halves)), np.int64)
    twins, row, tried = np.zeros((3, depth), np.int64)
    path = Path(at, scores, twins, row, tried, demands, np.zeros(depth, bool))
    unforced, branched = np.zeros((2, len(corners.everything)), np.uint64)
    order, is_finished = np.arange(len(corners.axis_of)), np.zeros(len(tails.classes), bool)
    return Search(corners, tails, path, order, unforced, branched, is_finished, random)


@kernel
def search_each(search: Search, task: Task, verdicts: np.ndarray) -> None:
    """Give each labeling the verdict `FOUND`, `NOT_FOUND` or `OPEN`."""
    search, descriptions = by_reference(search), task.descriptions
    label_rows(search.corners, np.int64(EMPTY))
    for i in range(len(verdicts)):
        if must_stop(search.corners):
            return
        _start(search)
        limit = _load_rival(search, descriptions.sets[i]) if task.has_rivals else UNLIMITED
        goal = by_reference(Goal(descriptions.labels[i], task.cared, limit))
        verdicts[i], tail_class, depth = _try_all_tails(
            search, goal, task.first_classes[i], task.budget
        )
        if verdicts[i] == FOUND and not task.has_rivals:
            descriptions.tables[i] = search.tails.classes[tail_class]
            for j in range(_width(search)):
                write_set(search.corners, search.path.corners[depth, j], descriptions.sets[i, j])


@inlined
def _try_all_tails(search: Search, goal: Goal, first: int, budget: int) -> tuple[int, int, int]:
    """The verdict and, for `FOUND`, the tail's class and the node's depth."""
    corners, classes = search.corners, len(search.is_finished)
    end, unfinished = spent(corners) + budget, classes
    allowance = min(_FIRST_OPERATIONS, budget // (4 * classes) + 1)
    # No allowance finishes a path that is too deep, so the rounds end even without a budget.
    while unfinished and spent(corners) < end and allowance < UNLIMITED // classes:
        if must_stop(corners):
            break
        for turn in range(classes):
            # The class `first`, and then the others in order.
            tail_class = first if turn == 0 else turn - 1 if turn <= first else turn
            if search.is_finished[tail_class] or spent(corners) >= end:
                continue
            is_rivals_own = turn == 0 and goal.limit < UNLIMITED
            share = allowance * (1 + classes) if is_rivals_own else allowance
            verdict, depth = _try_tail(search, goal, tail_class, min(end, spent(corners) + share))
            if verdict == FOUND:
                return FOUND, tail_class, depth
            if verdict == NOT_FOUND:
                search.is_finished[tail_class] = True
                unfinished -= 1
        allowance = min(allowance, UNLIMITED // _GROWTH) * _GROWTH
    return OPEN if unfinished else NOT_FOUND, 0, 0


@inlined
def _try_tail(search: Search, goal: Goal, tail_class: int, stop: int) -> tuple[int, int]:
    """Search depth first, until the operations reach `stop`. Return the verdict and the depth."""
    corners, path = search.corners, search.path
    if not _make_root(search, goal, tail_class):
        return NOT_FOUND, 0
    depth, is_new = 0, True
    while depth >= 0:
        if is_new:
            e = _unforced_row(search, goal, tail_class, depth)
            if e == _ALL_FORCED:
                return FOUND, depth
            path.row[depth], path.tried[depth], path.has_child[depth] = e, 0, False
            set_bit(search.branched, e, True)
        if spent(corners) >= stop or depth + 1 == len(path.row) or must_stop(corners):
            return OPEN, 0
        if _next_implicant(search, goal, tail_class, depth):
            is_new = _twins_are_in_order(search, depth) and _make_child(search, goal, depth)
            if is_new:
                path.has_child[depth] = True
                depth += 1
        else:
            if not path.has_child[depth]:  # Its row is likely to end other branches as quickly.
                _move_to_front(search.order, path.row[depth])
            depth, is_new = depth - 1, False
    return NOT_FOUND, 0


# The nodes.


@inlined
def _make_root(search: Search, goal: Goal, tail_class: int) -> bool:
    """False if even empty corners are not below the rival's."""
    score = _score(search, np.int64(EMPTY)) if goal.limit < UNLIMITED else 0
    for j in range(_width(search)):
        search.path.corners[0, j], search.path.scores[0, j] = EMPTY, score
    search.path.twins[0] = search.tails.twins[tail_class]
    return _width(search) * score < goal.limit


@inlined
def _next_implicant(search: Search, goal: Goal, tail_class: int, depth: int) -> bool:
    """Make it the node's demands. False if all have been tried."""
    path, label = search.path, bit_of(goal.labels, search.path.row[depth])
    if path.tried[depth] == search.tails.counts[tail_class, label]:
        return False
    for j in range(_width(search)):
        path.demands[depth, j] = search.tails.implicants[tail_class, label, path.tried[depth], j]
    path.tried[depth] += 1
    return True


@inlined
def _twins_are_in_order(search: Search, depth: int) -> bool:
    """Neurons with equal roles and equal demands so far can swap, so one order of them will do."""
    demands, twins = search.path.demands[depth], search.path.twins[depth]
    for i in range(len(demands)):
        for j in range(i + 1, len(demands)):
            pair = 1 << (WIDEST * i + j)
            if twins & pair and demands[i] != demands[j]:
                if demands[i] < demands[j]:
                    return False
                twins ^= pair
    search.path.twins[depth + 1] = twins
    return True


@inlined
def _make_child(search: Search, goal: Goal, depth: int) -> bool:
    """Meet the node's demands. False if no corners do, or none below the rival's."""
    corners, path, width, total = search.corners, search.path, _width(search), 0
    parent, child = path.corners[depth], path.corners[depth + 1]
    for j in range(width):
        child[j], path.scores[depth + 1, j] = parent[j], path.scores[depth, j]
        total += path.scores[depth, j]
    for j in range(width):
        wanted = path.demands[depth, j]
        if not wanted or labelled_sign(corners, parent[j], path.row[depth]) == wanted:
            continue
        child[j] = 1 + (depth + 1) * width + j
        copy_corner(corners, parent[j], child[j])
        if not _raise_corner(search, child[j], j, depth):
            return False
        if goal.limit < UNLIMITED:
            path.scores[depth + 1, j] = _score(search, child[j])
            total += path.scores[depth + 1, j] - path.scores[depth, j]
            if total >= goal.limit:
                return False
    for j in range(width):
        if child[j] != parent[j]:
            label_rows(corners, child[j])
    return True


@inlined
def _raise_corner(search: Search, c: int, j: int, depth: int) -> bool:
    """Go round neuron `j`'s demands, from the newest, until corner `c` meets all in a row."""
    corners, level, met = search.corners, depth, 0
    while met <= depth:
        wanted, e = search.path.demands[level, j], search.path.row[level]
        if wanted and sure_sign(corners, c, e) != wanted:
            if must_stop(corners) or not demand(corners, c, e, wanted):
                return False
            met = 0
        level = level - 1 if level else depth
        met += 1
    return True


# The row to branch on.


@inlined
def _unforced_row(search: Search, goal: Goal, tail_class: int, depth: int) -> int:
    """The first row whose label is not forced, of the label with fewer implicants if any."""
    counts, unforced = search.tails.counts[tail_class], search.unforced
    spend(search.corners, 150 + 8 * len(unforced) * _width(search))
    for w in range(len(unforced)):
        unforced[w] = uint64(0)
    simpler, some = np.int64(counts[1] < counts[0]), uint64(0)
    for label in (simpler, 1 - simpler):
        if some and counts[0] != counts[1]:
            break
        for w in range(len(unforced)):
            rows = goal.cared[w] & (goal.labels[w] if label else ~goal.labels[w])
            unforced[w] |= rows & ~_forced_rows(search, tail_class, depth, label, w)
            some |= unforced[w]
    if some:
        for e in search.order:
            if bit_of(unforced, e):
                return e
    return _ALL_FORCED


@inlined
def _forced_rows(search: Search, tail_class: int, depth: int, label: int, w: int) -> Any:
    """The rows of one word at which the sure signs meet an implicant of `label`."""
    # Read these first: Numba 0.60 fails to vectorise a loop that reads a field in a branch.
    at, signs = search.path.corners[depth], search.corners.signs
    implicants, forced = search.tails.implicants[tail_class, label], uint64(0)
    for k in range(search.tails.counts[tail_class, label]):
        meets = ~uint64(0)
        for j in range(len(at)):
            if implicants[k, j]:
                plus = signs[at[j], PLUS, w]
                meets &= signs[at[j], SURE, w] & (plus if implicants[k, j] > 0 else ~plus)
        forced |= meets
    return forced


@not_inlined
def _move_to_front(order: np.ndarray, e: int) -> None:
    moving, place = e, 0
    while order[place] != e:
        order[place], moving = moving, order[place]
        place += 1
    order[place] = moving


# The start, and the rival.


@inlined
def _start(search: Search) -> None:
    """Forget the last labeling, and shuffle the rows."""
    for tail_class in range(len(search.is_finished)):
        search.is_finished[tail_class] = False
    for w in range(len(search.branched)):
        search.branched[w] = uint64(0)
    for place in range(len(search.order)):
        other = random_below(search.random, place + 1)
        search.order[place] = search.order[other]
        search.order[other] = place
    spend(search.corners, 3 * len(search.order))


@inlined
def _load_rival(search: Search, sets: np.ndarray) -> int:
    """Build the rival's corners, try their rows first, and return the sum of their scores."""
    for j in range(len(sets)):
        build(search.corners, 1 + j, sets[j])
    for k in range(sets.shape[1]):
        for j in range(len(sets)):
            _move_to_front(search.order, max(sets[j, k], 0))
    total = 0
    for j in range(len(sets)):
        total += _score(search, 1 + j)
    return total


@not_inlined
def _score(search: Search, c: int) -> int:
    """A power of 8 that rises with the corner's place among the rival's keys.

    So one list of keys, sorted, is below the rival's just when its scores have a lesser sum. That
    needs fewer than 8 neurons, which `WIDEST` ensures.
    """
    for j in range(_width(search)):
        gap = compare_keys(search.corners, c, 1 + j)
        if gap >= 0:
            return 1 << 3 * (2 * (_width(search) - j) - 1 + gap)
    return 1


@inlined
def _width(search: Search) -> int:
    return len(search.tails.halves)
