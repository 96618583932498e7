"""Branch and bound for a description of a labeling: any, or one with lesser keys than a rival's.

A node holds a corner for each neuron, at first empty. If their sure signs force every label, it is
a description. Otherwise take a row where they do not. Any description meets one of the implicants
of that row's label, so each child demands one and restores its corners. Keys only rise on the way
down, so a node whose sorted keys are not below the rival's has nothing to offer.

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
from labelings.compiled import inlined, inlined_before_typing, kernel, not_inlined
from labelings.compiled.bitsets import bit_of, set_bit
from labelings.compiled.random import random_below
from labelings.compiled.references import by_reference
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.tails import Tables
from labelings.networks.listing import WIDEST

NONE, FOUND, OPEN = range(3)
UNLIMITED = 2**60
_ROW, _TRIED, _NAMED, _POSITIVE, _TWINS, _HAD_CHILD = range(6)
_FIRST_OPERATIONS, _GROWTH = 100_000, 8


class Path(NamedTuple):
    """The nodes from the root to the present one, by depth."""

    at: np.ndarray  # [depth, neuron]: its corner
    standing: np.ndarray  # [depth, neuron]: see `_standing`
    branch: np.ndarray  # [depth, _ROW and so on]
    first_corner: int  # those from here on are the search's own
    rivals: np.ndarray  # the rival's corners, by falling key
    order: np.ndarray  # the rows, in the order in which they are tried
    unforced: np.ndarray  # [label, word]
    branched: np.ndarray  # the rows that the search has branched on
    finished: np.ndarray  # for each class


def empty_path(tables: Tables, n: int, depth: int, rivals: np.ndarray, first_corner: int) -> Path:
    at, standing = np.zeros((2, depth, len(rivals)), np.int64)
    rows, order = np.zeros((3, -(-n // 64)), np.uint64), np.arange(n)
    branch, finished = np.zeros((depth, 6), np.int64), np.zeros(len(tables.classes), bool)
    return Path(at, standing, branch, first_corner, rivals, order, rows[:2], rows[2], finished)


@kernel
def search_each(
    corners: Corners,
    tables: Tables,
    path: Path,
    given: Descriptions,
    cared: np.ndarray,
    own_classes: np.ndarray,
    budget: int,
    state: np.ndarray,
    verdicts: np.ndarray,
) -> None:
    """Search for a description of each of `given.labels`, on the rows in `cared`.

    With `own_classes`, each given description is the rival. Otherwise any description will do, and
    is written to `given`. After `NONE`, `path.branched` holds the rows that the proof rests on.
    """
    corners, tables, path = by_reference(corners), by_reference(tables), by_reference(path)
    label_rows(corners, np.int64(EMPTY))
    for i in range(len(verdicts)):
        if must_stop(corners):
            return
        _shuffle(path.order, state)
        spend(corners, 3 * len(path.order))
        limit, first = UNLIMITED, 0
        if len(own_classes):
            limit, first = _meet_rival(corners, path, given.sets[i]), own_classes[i]
        verdicts[i], kind, depth = _search(
            corners, tables, path, given.labels[i], cared, limit, first, budget
        )
        if verdicts[i] == FOUND and not len(own_classes):
            given.tables[i] = tables.classes[kind]
            for j in range(len(path.rivals)):
                write_set(corners, path.at[depth, j], given.sets[i, j])


@inlined_before_typing
def _meet_rival(corners: Corners, path: Path, sets: np.ndarray) -> int:
    """Build the rival's corners, try their rows first, and return their summed standing."""
    for j in range(len(sets)):
        build(corners, path.rivals[j], sets[j])
    for k in range(sets.shape[1]):
        for j in range(len(sets)):
            _move_to_front(path.order, max(sets[j, k], 0))
    limit = 0
    for j in range(len(sets)):
        limit += _standing(corners, path, path.rivals[j])
    return limit


@not_inlined
def _standing(corners: Corners, path: Path, c: int) -> int:
    """A power of 8 that rises with the corner's place among the rival's keys.

    So one list of keys, sorted, is below the rival's just when its standings have a lesser sum.
    """
    for j in range(len(path.rivals)):
        gap = compare_keys(corners, c, path.rivals[j])
        if gap >= 0:
            return 1 << 3 * (2 * (len(path.rivals) - j) - 1 + gap)
    return 1


@inlined_before_typing
def _search(
    corners: Corners,
    tables: Tables,
    path: Path,
    labels: np.ndarray,
    cared: np.ndarray,
    limit: int,
    first: int,
    budget: int,
) -> tuple[int, int, int]:
    """The verdict and, for `FOUND`, the class and the depth. Class `first` gets most work."""
    classes = len(tables.classes)
    end, allowance, left = (
        spent(corners) + budget,
        min(_FIRST_OPERATIONS, budget // (4 * classes) + 1),
        classes,
    )
    for kind in range(classes):
        path.finished[kind] = False
    for w in range(len(cared)):
        path.branched[w] = uint64(0)
    while (
        left
        and spent(corners) < end
        and allowance < UNLIMITED // classes
        and not must_stop(corners)
    ):
        for turn in range(classes):
            kind = first if turn == 0 else turn - (turn <= first)
            if not path.finished[kind] and spent(corners) < end:
                share = allowance * (1 + (turn == 0 and limit < UNLIMITED) * classes)
                stop = min(end, spent(corners) + share)
                verdict, depth = _explore(corners, tables, path, kind, labels, cared, limit, stop)
                if verdict == FOUND:
                    return FOUND, kind, depth
                path.finished[kind] = verdict == NONE
                left -= verdict == NONE
        allowance = min(allowance, UNLIMITED // _GROWTH) * _GROWTH
    return OPEN if left else NONE, 0, 0


@inlined_before_typing
def _explore(
    corners: Corners,
    tables: Tables,
    path: Path,
    kind: int,
    labels: np.ndarray,
    cared: np.ndarray,
    limit: int,
    stop: int,
) -> tuple[int, int]:
    """Search one class, depth first, until the work reaches `stop`."""
    branch, width = path.branch, len(path.rivals)
    least = _standing(corners, path, np.int64(EMPTY)) if limit < UNLIMITED else 0
    for j in range(width):
        path.at[0, j], path.standing[0, j] = EMPTY, least
    branch[0, _TWINS] = tables.twins[kind]
    depth, is_new = 0 if width * least < limit else -1, True
    while depth >= 0:
        if is_new:
            e = _unforced_row(corners, tables, path, kind, depth, labels, cared)
            if e < 0:
                return FOUND, depth
            branch[depth, _ROW], branch[depth, _TRIED], branch[depth, _HAD_CHILD] = e, 0, 0
            set_bit(path.branched, e, True)
        if spent(corners) >= stop or depth + 1 == len(branch) or must_stop(corners):
            return OPEN, 0
        e, tried = branch[depth, _ROW], branch[depth, _TRIED]
        label = bit_of(labels, e)
        if tried == tables.counts[kind, label]:
            if not branch[depth, _HAD_CHILD]:
                _move_to_front(path.order, e)  # it is likely to end other branches as quickly
            depth, is_new = depth - 1, False
            continue
        branch[depth, _TRIED] += 1
        branch[depth, _NAMED] = tables.implicants[kind, label, tried, 0]
        branch[depth, _POSITIVE] = tables.implicants[kind, label, tried, 1]
        is_new = _is_first_of_twins(branch, depth, width) and _descend(corners, path, depth, limit)
        branch[depth, _HAD_CHILD] |= is_new
        depth += is_new
    return NONE, 0


@inlined
def _unforced_row(
    corners: Corners,
    tables: Tables,
    path: Path,
    kind: int,
    depth: int,
    labels: np.ndarray,
    cared: np.ndarray,
) -> int:
    """The first row whose label is not forced, of the label with fewer implicants if any; or -1."""
    unforced, fewest, some = path.unforced, UNLIMITED, uint64(0)
    for label in range(2):
        own = uint64(0)
        for w in range(len(labels)):
            rows = cared[w] & (labels[w] if label else ~labels[w])
            unforced[label, w] = rows & ~_forced(corners, tables, path, kind, depth, label, w)
            own |= unforced[label, w]
        count = tables.counts[kind, label] if own else UNLIMITED
        for w in range(len(labels) if label else 0):
            unforced[0, w] = unforced[0, w] if fewest <= count else uint64(0)
            unforced[0, w] |= unforced[1, w] if count <= fewest else uint64(0)
        fewest, some = min(fewest, count), some | own
    spend(corners, 150 + len(labels) * len(path.rivals) * 8)
    for place in range(len(path.order) if some else 0):
        if bit_of(unforced[0], path.order[place]):
            return path.order[place]
    return -1


@inlined
def _forced(
    corners: Corners, tables: Tables, path: Path, kind: int, depth: int, label: int, w: int
) -> Any:
    """The rows of one word at which the sure signs meet an implicant of `label`."""
    # Read these first: Numba 0.60 fails to vectorise a loop that reads a field in a branch.
    at, signs, forced = path.at, corners.signs, uint64(0)
    for k in range(tables.counts[kind, label]):
        meets = ~uint64(0)
        for j in range(len(path.rivals)):
            if tables.implicants[kind, label, k, 0] >> j & 1:
                c, is_plus = at[depth, j], tables.implicants[kind, label, k, 1] >> j & 1
                plus = signs[c, PLUS, w]
                meets &= signs[c, SURE, w] & (plus if is_plus else ~plus)
        forced |= meets
    return forced


@inlined
def _wanted(branch: np.ndarray, depth: int, j: int) -> int:
    """The sign that the branch at `depth` demands of neuron `j`, or 0."""
    return (branch[depth, _NAMED] >> j & 1) * (2 * (branch[depth, _POSITIVE] >> j & 1) - 1)


@inlined
def _is_first_of_twins(branch: np.ndarray, depth: int, width: int) -> bool:
    """Neurons with equal roles and equal demands so far can swap, so one order of them will do."""
    twins = branch[depth, _TWINS]
    for i in range(width if twins else 0):
        for j in range(i + 1, width):
            if twins >> (WIDEST * i + j) & 1 and _wanted(branch, depth, i) != _wanted(
                branch, depth, j
            ):
                if _wanted(branch, depth, i) < _wanted(branch, depth, j):
                    return False
                twins ^= 1 << (WIDEST * i + j)
    branch[depth + 1, _TWINS] = twins
    return True


@inlined_before_typing
def _descend(corners: Corners, path: Path, depth: int, limit: int) -> bool:
    """Make the child for the branch at `depth`. False if infeasible or not below `limit`."""
    at, width, total = path.at, len(path.rivals), 0
    for j in range(width):
        at[depth + 1, j], path.standing[depth + 1, j] = at[depth, j], path.standing[depth, j]
        total += path.standing[depth, j]
    for j in range(width):
        wanted = _wanted(path.branch, depth, j)
        if wanted and labelled_sign(corners, at[depth, j], path.branch[depth, _ROW]) != wanted:
            c = at[depth + 1, j] = path.first_corner + depth * width + j
            copy_corner(corners, at[depth, j], c)
            if not _restore(corners, path.branch, depth, j, c):
                return False
            if limit < UNLIMITED:
                path.standing[depth + 1, j] = _standing(corners, path, c)
                total += path.standing[depth + 1, j] - path.standing[depth, j]
                if total >= limit:
                    return False
    for j in range(width):
        if at[depth + 1, j] != at[depth, j]:
            label_rows(corners, at[depth + 1, j])
    return True


@inlined_before_typing
def _restore(corners: Corners, branch: np.ndarray, depth: int, j: int, c: int) -> bool:
    """Raise corner `c` until it meets all of neuron `j`'s demands, starting with the newest."""
    level, met = depth, 0
    while met <= depth:
        wanted, e = _wanted(branch, level, j), branch[level, _ROW]
        if wanted and sure_sign(corners, c, e) != wanted:
            if must_stop(corners) or not demand(corners, c, e, wanted):
                return False
            met = 0
        level, met = level - 1 if level else depth, met + 1
    return True


@inlined
def _shuffle(order: np.ndarray, state: np.ndarray) -> None:
    for place in range(len(order)):
        other = random_below(state, place + 1)
        order[place] = order[other]
        order[other] = place


@not_inlined
def _move_to_front(order: np.ndarray, e: int) -> None:
    moving, place = e, 0
    while order[place] != e:
        order[place], moving = moving, order[place]
        place += 1
    order[place] = moving
