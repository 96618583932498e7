"""Whether some vector gives rows their wanted signs: a search in floats, and its proof.

The search is Goldfarb and Idnani's dual method for the shortest `w` with `sign · row · w >= 1`,
which is the direction of greatest margin. It ends with such a `w`, or with a row whose negative is
a non-negative mix of the active rows. Neither answer counts until it is proved.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import aligned_zeros
from labelings.compiled.vectors import add_multiple, clear, dot, rotate
from labelings.exact.tableau import UNKNOWN, Rows, Tableau, hold, product_error, sign

FEASIBLE, INFEASIBLE, UNDECIDED = 1, -1, 0

_ENOUGH_MARGIN = 0.9
_NEGLIGIBLE = 1e-11


class ActiveSet(NamedTuple):
    point: np.ndarray  # one padded row
    axes: np.ndarray  # orthonormal; the first ones span the active rows
    triangle: np.ndarray  # [active row, axis]: the active rows in those axes
    active: np.ndarray  # the active rows, then -1
    multipliers: np.ndarray
    entering: np.ndarray  # the entering row in the axes
    mix: np.ndarray  # its part within the active rows' span, as a mix of them
    conflict: np.ndarray  # the entering row, then the others of a proved conflict, then -1


def empty_solver(rows: Rows) -> ActiveSet:
    rank, width = len(rows.greedy_basis), rows.unit.shape[1]
    point, axes = aligned_zeros((1, width)), aligned_zeros((rank, width))
    active, conflict = np.full((2, rank + 2), -1, np.int32)
    multipliers, entering, mix = np.zeros((3, rank + 1))
    return ActiveSet(
        point, axes, np.zeros((rank, rank)), active, multipliers, entering, mix, conflict
    )


@kernel
def decide(rows: Rows, tableau: Tableau, solver: ActiveSet, signs: np.ndarray, first: int) -> int:
    """Prove `FEASIBLE`, with `solver.point`, or `INFEASIBLE`, with `solver.conflict`; or give up.

    Rows of sign 0 are ignored. The search starts from row `first`, unless that is -1.
    """
    verdict = search(rows.unit, solver, signs, first, max(_NEGLIGIBLE / 100, 10 * rows.slack))
    if verdict == FEASIBLE:
        # Every computed product is above `_ENOUGH_MARGIN`.
        error = product_error(rows) * np.sqrt(dot(solver.point, 0, solver.point, 0))
        return FEASIBLE if error < _ENOUGH_MARGIN else UNDECIDED
    if verdict == INFEASIBLE and prove_conflict(rows, tableau, solver, signs):
        return INFEASIBLE
    return UNDECIDED


@kernel
def search(unit: np.ndarray, solver: ActiveSet, signs: np.ndarray, first: int, noise: float) -> int:
    """The unproved verdict. A row within `noise` of the active rows' span counts as inside it."""
    clear(solver.point, 0)
    for k in range(len(solver.axes)):
        clear(solver.axes, k)
        solver.axes[k, k] = 1.0
    solver.active[0] = -1
    return resume(unit, solver, signs, first, noise)[0]


@inlined
def resume(
    unit: np.ndarray, solver: ActiveSet, signs: np.ndarray, first: int, noise: float
) -> tuple[int, int]:
    """Go on from a feasible search, once more rows have signs. Also count the passes over them."""
    count, most = 0, 100 * len(solver.axes) + 100
    while solver.active[count] >= 0:
        count += 1
    e = first if first >= 0 else _most_violated(unit, solver, signs)
    for passes in range(most):
        if e < 0:
            is_finite = np.isfinite(dot(solver.point, 0, solver.point, 0))
            return FEASIBLE if is_finite else UNDECIDED, passes
        count = _bring_in(unit, solver, e, float(signs[e]), count, noise)
        if count < 0:
            solver.conflict[0] = e
            return INFEASIBLE, passes + 1
        e = _most_violated(unit, solver, signs)
    return UNDECIDED, most


@inlined
def _most_violated(unit: np.ndarray, solver: ActiveSet, signs: np.ndarray) -> int:
    worst, least = -1, _ENOUGH_MARGIN
    for e in range(len(signs)):
        margin = signs[e] * dot(unit, e, solver.point, 0)
        if margin <= least and signs[e] != 0:
            worst, least = e, margin
    return worst


@inlined
def _bring_in(
    unit: np.ndarray, solver: ActiveSet, e: int, wanted: float, count: int, noise: float
) -> int:
    """Move until row `e` has margin 1, dropping active rows whose multipliers reach 0.

    Returns the new number of active rows, or -1 if no move can help.
    """
    rank, multiplier = len(solver.axes), 0.0
    while True:
        outside = _express(unit, solver, e, wanted, count)
        leaving, partial = _first_to_leave(solver, count)
        can_move = outside > noise * noise
        if not can_move and leaving < 0:
            return -1
        full = (1.0 - wanted * dot(unit, e, solver.point, 0)) / outside if can_move else np.inf
        length = min(full, partial)
        for k in range(count, rank if can_move else 0):
            add_multiple(solver.point, 0, length * solver.entering[k], solver.axes, k)
        for k in range(count):
            solver.multipliers[k] -= length * solver.mix[k]
        multiplier += length
        if can_move and (leaving < 0 or full <= partial):
            _activate(solver, e, multiplier, count)
            return count + 1
        _drop(solver, leaving, count)
        count -= 1


@inlined
def _express(unit: np.ndarray, solver: ActiveSet, e: int, wanted: float, count: int) -> float:
    """Fill `entering` and `mix`; return the squared length of the part outside the span."""
    outside = 0.0
    for k in range(len(solver.axes)):
        solver.entering[k] = wanted * dot(unit, e, solver.axes, k)
        solver.mix[k] = solver.entering[k]
        outside += solver.entering[k] ** 2 if k >= count else 0.0
    for k in range(count - 1, -1, -1):
        solver.mix[k] /= solver.triangle[k, k]
        for j in range(k):
            solver.mix[j] -= solver.mix[k] * solver.triangle[k, j]
    return outside


@inlined
def _first_to_leave(solver: ActiveSet, count: int) -> tuple[int, float]:
    largest, leaving, length = 0.0, -1, np.inf
    for k in range(count):
        largest = max(largest, abs(solver.mix[k]))
    for k in range(count):
        mix = solver.mix[k]
        if mix > _NEGLIGIBLE * largest and solver.multipliers[k] < length * mix:
            leaving, length = k, solver.multipliers[k] / mix
    return leaving, length


@inlined
def _activate(solver: ActiveSet, e: int, multiplier: float, count: int) -> None:
    entering = solver.entering
    for k in range(len(solver.axes) - 1, count, -1):
        length = np.sqrt(entering[k - 1] ** 2 + entering[k] ** 2)
        if length > 0.0:
            rotate(solver.axes, k - 1, k, entering[k - 1] / length, entering[k] / length)
            entering[k - 1] = length
    for k in range(count + 1):
        solver.triangle[count, k] = entering[k]
    solver.active[count], solver.active[count + 1] = e, -1
    solver.multipliers[count] = multiplier


@inlined
def _drop(solver: ActiveSet, leaving: int, count: int) -> None:
    triangle = solver.triangle
    for k in range(leaving, count - 1):
        a, b = triangle[k + 1, k], triangle[k + 1, k + 1]
        length = np.sqrt(a * a + b * b)
        cosine, sine = a / length, b / length
        rotate(solver.axes, k, k + 1, cosine, sine)
        for row in range(k + 1, count):
            x, y = triangle[row, k], triangle[row, k + 1]
            triangle[row, k], triangle[row, k + 1] = cosine * x + sine * y, cosine * y - sine * x
        for j in range(k + 1):
            triangle[k, j] = triangle[k + 1, j]
        solver.active[k], solver.multipliers[k] = solver.active[k + 1], solver.multipliers[k + 1]
    solver.active[count - 1] = -1


@inlined
def prove_conflict(rows: Rows, tableau: Tableau, solver: ActiveSet, signs: np.ndarray) -> bool:
    """Check that every row that the entering one involves opposes it."""
    e, size = solver.conflict[0], 1
    if not hold(rows, tableau, solver.active, True):
        return False
    for slot in range(len(tableau.holder)):
        coefficient, member = sign(rows, tableau, e, slot), tableau.holder[slot]
        if coefficient != 0:
            if coefficient == UNKNOWN or coefficient * signs[member] * signs[e] >= 0:
                return False
            solver.conflict[size] = member
            size += 1
    solver.conflict[size] = -1
    return True
