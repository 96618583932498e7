"""Many bases of the rows at once, with cheap exchanges and signs that are always exact.

Slots and duals are as in `exact.tableau`. A row's *coefficient* in a slot is its product with the
slot's dual. With small integers the duals are cofactors, and that product is exact. Otherwise the
duals are floats, and a sign is sought in three steps:

1. from floats, if the value is beyond its slot's tolerance;
2. from residues, which tell whether it is zero;
3. from big integers, by a call back to Python.

Numba compiles the two cases apart, so small integers never wait for the code of those steps.
"""

from typing import NamedTuple

import flint
import numpy as np

from labelings.compiled import inlined, inlined_by_type, not_inlined
from labelings.compiled.callbacks import OPERATIONS, ask
from labelings.compiled.lanes import WIDTH, aligned_zeros, fill, fma, load, store, total
from labelings.compiled.vectors import set_multiple
from labelings.exact.conditioning import ROUNDING
from labelings.exact.residues import cross
from labelings.exact.tableau import (
    LENGTH,
    RESIDUAL,
    Rows,
    Tableau,
    eliminate_integers,
    empty_tableau,
    enter,
    free_slot_for,
    invert,
    involves,
    measure_residuals,
    product,
    product_error,
    reset,
    set_tolerances,
)

COEFFICIENT, CROSS = np.arange(1, 3)  # the questions for Python
_STALE = 1e-6  # a tolerance, over its dual's length, that calls for fresh duals

Dual = tuple[int, int]  # a basis, and one of its slots


class Question(NamedTuple):
    """What `COEFFICIENT` and `CROSS` are about. The first reads one dual and one row."""

    bases: np.ndarray  # [dual, slot]
    slots: np.ndarray  # [dual]
    rows: np.ndarray
    flip: np.ndarray  # of one entry


class Floats(NamedTuple):
    """What float duals need beside them."""

    rows: Rows
    error: float  # see `product_error`
    norms: np.ndarray  # [basis, LENGTH or RESIDUAL, slot]
    tolerances: np.ndarray  # [basis, slot]
    question: Question
    residues: Tableau  # of the question's first basis
    other_residues: Tableau


class Bases(NamedTuple):
    entries: np.ndarray  # [row, padded column]: small integers, or rows of length 1
    duals: np.ndarray  # [basis, slot, padded column], with one spare slot
    holder: np.ndarray  # [basis, slot]
    determinants: np.ndarray  # of small integers
    products: np.ndarray  # for each slot, the coefficient of the row that is entering
    shared_state: np.ndarray
    floats: Floats | None  # None for small integers


def empty_bases(rows: Rows, count: int, shared_state: np.ndarray, question: Question) -> Bases:
    """Space for `count` bases. The first is the greedy basis."""
    rank, width = len(rows.greedy_basis), rows.unit.shape[1]
    duals, holder = aligned_zeros((count, rank + 1, width)), np.zeros((count, rank), np.int64)
    holder[0] = rows.greedy_basis
    bases = Bases(rows.exact[0], duals, holder, np.ones(count), np.zeros(rank), shared_state, None)
    if not rows.moduli[0]:
        basis = flint.fmpz_mat(bases.entries[holder[0], :rank].astype(np.int64).T.tolist())
        determinant = abs(basis.det())
        cofactors = (basis.inv() * determinant).numer_denom()[0]
        duals[0, :rank, :rank] = [[int(x) for x in row] for row in cofactors.tolist()]
        bases.determinants[0] = int(determinant)
        return bases
    error = product_error(rows)
    norms, tolerances = np.zeros((count, 2, rank)), np.zeros((count, rank))
    invert(rows.unit, holder[0], duals[0])
    measure_residuals(rows.unit, holder[0], duals[0], error, norms[0])
    set_tolerances(norms[0], error, tolerances[0])
    own = Floats(rows, error, norms, tolerances, question, empty_tableau(rows), empty_tableau(rows))
    return bases._replace(entries=rows.unit, floats=own)


# Signs.


@inlined
def coefficient(bases: Bases, b: int, e: int, slot: int) -> float:
    """Row `e`'s coefficient in a slot of basis `b`, to within the slot's tolerance."""
    sums = fill(0.0)
    for k in range(0, bases.entries.shape[1], WIDTH):
        sums = fma(load(bases.entries, (e, k)), load(bases.duals, (b, slot, k)), sums)
    return total(sums)


@inlined_by_type
def tolerance(floats: Floats | None, b: int, slot: int) -> float:
    if floats is None:
        return 0.0
    return floats.tolerances[b, slot]


@inlined
def coefficient_sign(bases: Bases, b: int, e: int, slot: int) -> int:
    value = coefficient(bases, b, e, slot)
    if abs(value) > tolerance(bases.floats, b, slot):
        return 1 if value > 0.0 else -1
    return small_sign(bases, bases.floats, e, (b, slot))


@inlined_by_type
def small_sign(bases: Bases, floats: Floats | None, e: int, dual: Dual) -> int:
    """The sign of a coefficient that is within its tolerance."""
    if floats is None:
        return 0
    return _sign_without_floats(bases, floats, e, dual)


@not_inlined
def cross_sign(bases: Bases, dual: Dual, other: Dual, rows: tuple[int, int], flip: int) -> int:
    """The sign of `x y' − flip x' y`, where the rows have x, y on `dual` and x', y' on `other`."""
    x, y = _coefficients(bases, dual, rows)
    other_x, other_y = _coefficients(bases, other, rows)
    other_x *= flip
    left, right = x * other_y, other_x * y
    if bases.floats is None:
        # Rounding keeps the order of two products, and where it merges them their rests decide.
        gap = left - right if left != right else fma(x, other_y, -left) - fma(other_x, y, -right)
        return 1 if gap > 0.0 else -1 if gap < 0.0 else 0
    own = tolerance(bases.floats, dual[0], dual[1])
    others = tolerance(bases.floats, other[0], other[1])
    error = (abs(x) + abs(y) + 2 * own) * others + (abs(other_x) + abs(other_y)) * own
    if abs(left - right) > 1.01 * error + 4 * ROUNDING * (abs(left) + abs(right)):
        return 1 if left > right else -1
    return _cross_without_floats(bases, bases.floats, (dual, other), rows, flip)


@inlined
def _coefficients(bases: Bases, dual: Dual, rows: tuple[int, int]) -> tuple[float, float]:
    b, slot = dual
    return coefficient(bases, b, rows[0], slot), coefficient(bases, b, rows[1], slot)


@not_inlined
def _sign_without_floats(bases: Bases, floats: Floats, e: int, dual: Dual) -> int:
    b, slot = dual
    own_slot = _slot_of(bases.holder[b], e)
    if own_slot >= 0:
        return 1 if own_slot == slot else 0
    slot_in_residues = _load_residues(bases, floats, floats.residues, np.int64(0), dual)
    if not involves(floats.rows, floats.residues, e, slot_in_residues):
        return 0
    floats.question.rows[0] = e
    return ask(bases.shared_state, COEFFICIENT)


@inlined_by_type
def _cross_without_floats(
    bases: Bases, floats: Floats | None, duals: tuple[Dual, Dual], rows: tuple[int, int], flip: int
) -> int:
    if floats is None:
        return 0
    own, others, question = floats.residues, floats.other_residues, floats.question
    slot = _load_residues(bases, floats, own, np.int64(0), duals[0])
    other_slot = _load_residues(bases, floats, others, np.int64(1), duals[1])
    for ring, prime in enumerate(floats.rows.moduli):
        x = product(floats.rows, own, ring, rows[0], slot)
        y = product(floats.rows, own, ring, rows[1], slot)
        other_x = product(floats.rows, others, ring, rows[0], other_slot)
        other_y = product(floats.rows, others, ring, rows[1], other_slot)
        if cross(x, other_y, flip * other_x, y, prime, 1.0 / prime) != 0.0:
            question.rows[0], question.rows[1], question.flip[0] = rows[0], rows[1], flip
            return ask(bases.shared_state, CROSS)
    return 0


@not_inlined
def _load_residues(bases: Bases, floats: Floats, tableau: Tableau, which: int, dual: Dual) -> int:
    """Make this the question's first or second dual. Return the slot that the tableau gives it."""
    (b, slot), question, rank = dual, floats.question, len(tableau.holder)
    is_new = False
    for k in range(rank):
        is_new |= question.bases[which, k] != bases.holder[b, k]
        question.bases[which, k] = bases.holder[b, k]
    question.slots[which] = slot
    bases.shared_state[OPERATIONS] += 40 + 2 * rank
    if is_new:
        reset(tableau)
        for e in bases.holder[b]:
            enter(floats.rows, tableau, e, free_slot_for(floats.rows, tableau, e))
        bases.shared_state[OPERATIONS] += len(floats.rows.moduli) * rank**2 * (8 + rank // 2)
    return _slot_of(tableau.holder, bases.holder[b, slot])


@inlined
def _slot_of(holder: np.ndarray, e: int) -> int:
    """Or -1, if row `e` is not in the basis."""
    for slot in range(len(holder)):
        if holder[slot] == e:
            return slot
    return -1


# Changes of basis.


@inlined_by_type
def copy_basis(bases: Bases, floats: Floats | None, source: int, target: int) -> None:
    bases.determinants[target] = bases.determinants[source]
    for slot in range(bases.holder.shape[1]):
        bases.holder[target, slot] = bases.holder[source, slot]
        for k in range(0, bases.entries.shape[1], WIDTH):
            store(bases.duals, (target, slot, k), load(bases.duals, (source, slot, k)))
        if floats is not None:
            floats.norms[target, LENGTH, slot] = floats.norms[source, LENGTH, slot]
            floats.norms[target, RESIDUAL, slot] = floats.norms[source, RESIDUAL, slot]
            floats.tolerances[target, slot] = floats.tolerances[source, slot]


@inlined_by_type
def exchange(bases: Bases, floats: Floats | None, b: int, e: int, slot: int) -> None:
    """Put row `e` in a slot where its coefficient is not zero."""
    duals, rank, width = bases.duals[b], len(bases.products), bases.entries.shape[1]
    for other in range(rank):
        bases.products[other] = coefficient(bases, b, e, other)
    bases.holder[b, slot] = e
    bases.shared_state[OPERATIONS] += 30 + rank * (4 + width // 4)
    if floats is None:
        before = bases.determinants[b]
        bases.determinants[b] = eliminate_integers(duals, bases.products, slot, before)
        return
    norms, tolerances = floats.norms[b], floats.tolerances[b]
    _eliminate_floats(duals, bases.products, slot, floats.error, norms)
    if not set_tolerances(norms, floats.error, tolerances) < _STALE:
        invert(bases.entries, bases.holder[b], duals)
        measure_residuals(bases.entries, bases.holder[b], duals, floats.error, norms)
        set_tolerances(norms, floats.error, tolerances)
        bases.shared_state[OPERATIONS] += rank**2 * (6 + width // 3)


@inlined
def _eliminate_floats(
    duals: np.ndarray, products: np.ndarray, slot: int, error: float, norms: np.ndarray
) -> None:
    """Update the duals w, and the bounds ρ on their residuals without measuring them.

    For a row with the computed coefficients α that enters slot p,

        w_p ← w_p / α_p,       ρ_p ← ρ_p / |α_p| + κ ‖w_p‖,
        w_j ← w_j − α_j w_p,   ρ_j ← ρ_j + |α_j| ρ_p + κ (‖w_j‖ before + ‖w_j‖ after).

    With ε for `error` and u for the unit of rounding, κ = 2ε + 8u√r covers α's error and the rest.
    """
    kappa, scale = 2 * error + 8 * ROUNDING * np.sqrt(len(products)), 1.0 / products[slot]
    set_multiple(duals, slot, scale, duals, slot)
    norms[LENGTH, slot] *= abs(scale)
    norms[RESIDUAL, slot] = norms[RESIDUAL, slot] * abs(scale) + kappa * norms[LENGTH, slot]
    for other in range(len(products)):
        if other != slot:
            factor, squares = products[other], fill(0.0)
            for k in range(0, duals.shape[1], WIDTH):
                own = fma(load(duals, (slot, k)), -factor, load(duals, (other, k)))
                store(duals, (other, k), own)
                squares = fma(own, own, squares)
            length = np.sqrt(total(squares))
            norms[RESIDUAL, other] += abs(factor) * norms[RESIDUAL, slot]
            norms[RESIDUAL, other] += kappa * (norms[LENGTH, other] + length)
            norms[LENGTH, other] = length
