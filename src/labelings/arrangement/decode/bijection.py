"""The active bijection of Gioan and Las Vergnas, from NBC sets to chambers, for any arrangement.

Complete the set to a basis with the earliest rows possible, and write T[e, b] for the coefficient
of basis row b in row e. Going through the rows in order, each gets a *part*, named by the row that
founds it, and a *link*: an earlier row whose sign fixes its own. A *root* has no link.

- A basis row b looks at the earlier rows f outside the basis with T[f, b] ≠ 0. If there is none,
  it is a root, negative if it is in the set, and founds a part. Otherwise it joins the least of
  their parts, and takes minus the sign of the earliest such f, times the sign of T[f, b].
- Any other row e looks at the earlier basis rows b with T[e, b] ≠ 0. If there is none, the set
  was not NBC. Otherwise it joins the greatest of their parts, and takes the sign of the earliest
  such b, times the sign of T[e, b].

The basis sorted by falling part, then by rising row, is the chamber's *flag*: each row has the
sign that the first flag row with a non-zero coefficient gives it.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.decode.sign_forest import Links, make_root, write_labels
from labelings.compiled import inlined, inlined_by_type, kernel
from labelings.exact.patterns import Pattern, match, prove, sign_by_pattern
from labelings.exact.tableau import Rows, Tableau, hold, sign

PENDING, ACCEPTED, REJECTED = 0, 1, 2


class Job(NamedTuple):
    """Subsets to decode, and their results. Each route settles some that are `PENDING`."""

    subsets: np.ndarray
    sides: np.ndarray
    status: np.ndarray
    packed: np.ndarray  # the labels, in whole words, for a multiple of 4 subsets
    flags: np.ndarray


class Parts(NamedTuple):
    of_row: np.ndarray  # the part of each row outside the basis; n for a basis row
    of_slot: np.ndarray
    by_row: np.ndarray  # the slots, sorted by the row that they hold
    by_priority: np.ndarray  # the slots met so far, in the flag's order
    pattern: Pattern | None  # if it stands in for the tableau's exact duals


def empty_parts(n: int, rank: int, pattern: Pattern | None = None) -> Parts:
    of_slot, by_row, by_priority = np.zeros((3, rank), np.int64)
    return Parts(np.zeros(n, np.int32), of_slot, by_row, by_priority, pattern)


@kernel
def decode_pending(
    rows: Rows, tableau: Tableau, parts: Parts, links: Links, job: Job, start: int
) -> int:
    """Settle each pending subset from `start` on. Stop at one with an unknown link, or give -1."""
    n, rank = len(links.anchor), len(rows.greedy_basis)
    for i in range(start, len(job.subsets)):
        if job.status[i] != PENDING:
            continue
        subset = job.subsets[i]
        if n == rank:
            _link_independent_rows(subset, links, job.flags[i])
        elif hold(rows, tableau, subset, True) and _link(rows, tableau, parts, subset, links):
            _write_flag(tableau.holder, parts.by_priority, job.flags[i])
        else:
            job.status[i] = REJECTED
            continue
        job.status[i] = ACCEPTED
        if not write_labels(links, np.int64(job.sides[i]), job.packed[i]):
            return i
    return -1


@kernel
def decode_sparse(
    rows: Rows, tableau: Tableau, pattern: Pattern, parts: Parts, links: Links, job: Job
) -> None:
    """Settle the pending subsets for which `pattern`, which `parts` holds too, proves each zero."""
    for i in range(len(job.subsets)):
        if job.status[i] != PENDING:
            continue
        if not match(rows, tableau, pattern, job.subsets[i]):
            job.status[i] = REJECTED
        elif prove(rows, tableau, pattern):
            # A rejection rests on zeros alone, and each of those is proved.
            if not _link(rows, tableau, parts, job.subsets[i], links):
                job.status[i] = REJECTED
            elif not pattern.doubted[0]:
                job.status[i] = ACCEPTED
                write_labels(links, np.int64(job.sides[i]), job.packed[i])
                _write_flag(tableau.holder, parts.by_priority, job.flags[i])


@inlined
def _write_flag(holder: np.ndarray, by_priority: np.ndarray, flag: np.ndarray) -> None:
    for k in range(len(flag)):
        flag[k] = holder[by_priority[k]]


@inlined_by_type
def _sign(rows: Rows, tableau: Tableau, pattern: Pattern | None, e: int, slot: int) -> int:
    if pattern is None:
        return sign(rows, tableau, e, slot)
    return sign_by_pattern(rows, tableau, pattern, e, slot)


@inlined
def _link_independent_rows(subset: np.ndarray, links: Links, flag: np.ndarray) -> None:
    for e in range(len(flag)):
        make_root(links, e, 1)
        flag[e] = len(flag) - 1 - e
    for k in range(len(subset)):
        if subset[k] >= 0:
            make_root(links, subset[k], -1)


@inlined
def _link(rows: Rows, tableau: Tableau, parts: Parts, subset: np.ndarray, links: Links) -> bool:
    """Link every row, or return False if the subset is not NBC."""
    n, holder = len(links.anchor), tableau.holder
    sort_slots(holder, parts.by_row)
    e, lowest = 0, n
    for met in range(len(holder) + 1):
        next_basis_row = holder[parts.by_row[met]] if met < len(holder) else n
        while e < next_basis_row:
            if not _link_outside_row(rows, tableau, parts, links, e, met):
                return False
            lowest = min(lowest, parts.of_row[e])
            e += 1
        if e < n:
            slot = parts.by_row[met]
            _link_basis_row(rows, tableau, parts, links, slot, lowest)
            if parts.of_slot[slot] == e:
                make_root(links, e, -1 if _contains(subset, e) else 1)
            insert_by_priority(parts.of_slot, parts.by_priority, met, slot)
            e += 1
    return True


@inlined
def _link_outside_row(
    rows: Rows, tableau: Tableau, parts: Parts, links: Links, e: int, met: int
) -> bool:
    for k in range(met):
        slot = parts.by_priority[k]
        coefficient = _sign(rows, tableau, parts.pattern, e, slot)
        if coefficient != 0:
            parts.of_row[e] = parts.of_slot[slot]
            links.anchor[e], links.factor[e] = tableau.holder[slot], coefficient
            return True
    return False


@inlined
def _link_basis_row(
    rows: Rows, tableau: Tableau, parts: Parts, links: Links, slot: int, lowest: int
) -> None:
    """Link to the earliest row of the least part. No row so far has a part below `lowest`."""
    b = tableau.holder[slot]
    least = b
    parts.of_row[b] = len(links.anchor)
    if lowest < b:
        # The greedy basis spans each prefix, so the first non-zero entry is a member's.
        k = 0
        while (
            rows.greedy_basis[k] < b
            and _sign(rows, tableau, parts.pattern, rows.greedy_basis[k], slot) == 0
        ):
            k += 1
        for f in range(rows.greedy_basis[k], b):
            coefficient = (
                _sign(rows, tableau, parts.pattern, f, slot) if parts.of_row[f] < least else 0
            )
            if coefficient != 0:
                least = parts.of_row[f]
                links.anchor[b], links.factor[b] = f, -coefficient
                if least == lowest:
                    break
    parts.of_slot[slot] = least


@inlined
def sort_slots(holder: np.ndarray, by_row: np.ndarray) -> None:
    for slot in range(len(holder)):
        earlier = 0
        for other in range(len(holder)):
            earlier += holder[other] < holder[slot]
        by_row[earlier] = slot


@inlined
def insert_by_priority(part: np.ndarray, by_priority: np.ndarray, met: int, slot: int) -> None:
    k = met
    while k > 0 and part[by_priority[k - 1]] < part[slot]:
        by_priority[k] = by_priority[k - 1]
        k -= 1
    by_priority[k] = slot


@inlined
def _contains(subset: np.ndarray, e: int) -> bool:
    found = False
    for k in range(len(subset)):
        found |= subset[k] == e
    return found
