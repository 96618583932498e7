"""Many bases of the data's rows at once, with cheap exchanges and exact signs.

Each slot of a basis holds a row and a *dual*, a vector on which that row is positive and the others
vanish. A row's *coefficient* in the slot is its product with the dual.

With small integers the duals are cofactors, and all is exact. Otherwise they are floats, and each
carries a bound ρ on its residual. Write ε for `product_error`, u for the unit of rounding, and W
for the float duals. When a row with the computed coefficients α enters slot p,

    w_p ← w_p / α_p,       ρ_p ← ρ_p / |α_p| + κ ‖w_p‖,
    w_j ← w_j − α_j w_p,   ρ_j ← ρ_j + |α_j| ρ_p + κ (‖w_j‖ before + ‖w_j‖ after),

where κ = 2ε + 8u√r covers the error of α and the roundings. As in `exact.tableau`, if ‖ρ‖ ≤ 1/4
then a coefficient in slot s is off by at most 2 ‖W‖ ρ_s + ε ‖w_s‖, its *tolerance*. Once the bounds
have grown, the duals are computed afresh. Within its tolerance, a value is tested for zero by
residues, and failing that the callback signs it.
"""

from typing import Any, NamedTuple

import numpy as np

from labelings.compiled import inlined, inlined_before_typing, kernel, not_inlined
from labelings.compiled.callbacks import OPERATIONS, ask
from labelings.compiled.lanes import WIDTH, aligned_zeros, fill, fma, load, store, total
from labelings.compiled.vectors import clear, dot, set_multiple
from labelings.exact.conditioning import ROUNDING
from labelings.exact.residues import cross, reduced, times
from labelings.exact.tableau import (
    Rows,
    empty_tableau,
    hold,
    invert,
    product_error,
)

LENGTH, RESIDUAL, TOLERANCE, _ENTERING = range(4)
TOP, BOTTOM, SLOT, OTHER_SLOT, FLIP = range(5)
COEFFICIENT, CROSS = np.arange(1, 3)
_STALE = 1e-6  # a tolerance, over its dual's length, that calls for fresh duals


class Residues(NamedTuple):
    """What tells zero from non-zero where floats cannot."""

    rows: np.ndarray  # [ring, row, padded column]
    moduli: np.ndarray
    loaded: np.ndarray  # two bases, which the callback reads as well
    duals: np.ndarray  # [those two, ring, slot, padded column], each times some factor
    details: np.ndarray  # of a question


class Bases(NamedTuple):
    entries: np.ndarray  # [row, padded column]: small integers, or rows of length 1
    error: float  # ε, or 0 for small integers
    duals: np.ndarray  # [basis, slot, padded column], with one spare slot
    holder: np.ndarray  # [basis, slot]
    bounds: np.ndarray  # [basis, LENGTH and so on, slot]
    determinants: np.ndarray  # of small integers
    shared_state: np.ndarray
    residues: Residues


def empty_bases(rows: Rows, count: int, callback: Any) -> Bases:
    """Room for `count` bases. The first holds the geometry's greedy basis."""
    rank = len(rows.greedy_basis)
    entries, error = (rows.unit, product_error(rows)) if rows.moduli[0] else (rows.exact[0], 0.0)
    exact_duals = aligned_zeros((2, len(rows.moduli), rank, entries.shape[1]))
    residues = Residues(rows.exact, rows.moduli, callback.bases, exact_duals, callback.details)
    duals, holder = (
        aligned_zeros((count, rank + 1, entries.shape[1])),
        np.zeros((count, rank), np.int64),
    )
    room = np.zeros((count, 4, rank)), np.ones(count)
    bases = Bases(entries, error, duals, holder, *room, callback.shared_state, residues)
    holder[0] = rows.greedy_basis
    if error:
        refresh(entries, error, holder[0], duals[0], bases.bounds[0])
    else:
        hold(rows, tableau := empty_tableau(rows), holder[0].astype(np.int32), False)
        duals[0, :rank] = tableau.duals[0, np.argsort(tableau.holder)]
        bases.determinants[0] = tableau.determinant[0]
    return bases


@inlined
def coefficient(bases: Bases, b: int, e: int, slot: int) -> float:
    """Exact for small integers, and otherwise within the slot's tolerance."""
    sums = fill(0.0)
    for k in range(0, bases.entries.shape[1], WIDTH):
        sums = fma(load(bases.entries, (e, k)), load(bases.duals, (b, slot, k)), sums)
    return total(sums)


@inlined
def coefficient_sign(bases: Bases, b: int, e: int, slot: int) -> int:
    value = coefficient(bases, b, e, slot)
    if abs(value) > bases.bounds[b, TOLERANCE, slot]:
        return 1 if value > 0.0 else -1
    return 0 if bases.error == 0.0 else settle_sign(bases, b, e, slot)


@not_inlined
def cross_sign(
    bases: Bases, b: int, slot: int, other: int, other_slot: int, top: int, bottom: int, flip: int
) -> int:
    """The sign of `t d' − flip t' d`, for the coefficients t and d of two rows in two slots."""
    t, d = coefficient(bases, b, top, slot), coefficient(bases, b, bottom, slot)
    other_t = flip * coefficient(bases, other, top, other_slot)
    other_d = coefficient(bases, other, bottom, other_slot)
    left, right = t * other_d, other_t * d
    if bases.error == 0.0:
        # Rounding keeps the order of two products, and where it merges them their rests decide.
        gap = left - right if left != right else fma(t, other_d, -left) - fma(other_t, d, -right)
        return 1 if gap > 0.0 else -1 if gap < 0.0 else 0
    own, others = bases.bounds[b, TOLERANCE, slot], bases.bounds[other, TOLERANCE, other_slot]
    error = (abs(t) + abs(d) + 2 * own) * others + (abs(other_t) + abs(other_d)) * own
    if abs(left - right) > 1.01 * error + 4 * ROUNDING * (abs(left) + abs(right)):
        return 1 if left > right else -1
    details = bases.residues.details
    details[TOP], details[BOTTOM], details[SLOT], details[OTHER_SLOT], details[FLIP] = (
        top,
        bottom,
        slot,
        other_slot,
        flip,
    )
    return _settle_cross(bases, b, other)


@inlined_before_typing
def copy_basis(bases: Bases, source: int, target: int) -> None:
    for slot in range(bases.holder.shape[1]):
        bases.holder[target, slot] = bases.holder[source, slot]
        for k in range(0, bases.entries.shape[1], WIDTH):
            store(bases.duals, (target, slot, k), load(bases.duals, (source, slot, k)))
        if bases.error != 0.0:
            for bound in range(_ENTERING):
                bases.bounds[target, bound, slot] = bases.bounds[source, bound, slot]
    bases.determinants[target] = bases.determinants[source]


@inlined_before_typing
def exchange(bases: Bases, b: int, e: int, slot: int) -> None:
    """Put row `e` in a slot where its coefficient is not zero."""
    rank, width = bases.holder.shape[1], bases.entries.shape[1]
    for other in range(rank):
        bases.bounds[b, _ENTERING, other] = coefficient(bases, b, e, other)
    bases.holder[b, slot] = e
    bases.shared_state[OPERATIONS] += 30 + rank * (4 + width // 4)
    if bases.error == 0.0:
        _exchange_integers(bases, b, slot)
        return
    _exchange_floats(bases, b, slot)
    if not _set_tolerances(bases.bounds[b], bases.error):
        bases.shared_state[OPERATIONS] += rank**2 * (6 + width // 3)
        refresh(bases.entries, bases.error, bases.holder[b], bases.duals[b], bases.bounds[b])


@inlined_before_typing
def _exchange_integers(bases: Bases, b: int, slot: int) -> None:
    """One step of Bareiss's elimination, signed so that the determinant stays positive."""
    duals, reciprocal = bases.duals, 1.0 / bases.determinants[b]
    side = 1.0 if bases.bounds[b, _ENTERING, slot] > 0.0 else -1.0
    pivot = bases.determinants[b] = side * bases.bounds[b, _ENTERING, slot]
    for k in range(0, duals.shape[2], WIDTH):
        entering = load(duals, (b, slot, k)) * side
        for other in range(bases.holder.shape[1]):
            own, factor = load(duals, (b, other, k)), bases.bounds[b, _ENTERING, other]
            store(duals, (b, other, k), cross(pivot, own, factor, entering, 0.0, reciprocal))
        store(duals, (b, slot, k), entering)


@inlined_before_typing
def _exchange_floats(bases: Bases, b: int, slot: int) -> None:
    duals, bounds, rank = bases.duals[b], bases.bounds[b], bases.holder.shape[1]
    kappa, scale = 2 * bases.error + 8 * ROUNDING * np.sqrt(rank), 1.0 / bounds[_ENTERING, slot]
    set_multiple(duals, slot, scale, duals, slot)
    bounds[LENGTH, slot] *= abs(scale)
    bounds[RESIDUAL, slot] = bounds[RESIDUAL, slot] * abs(scale) + kappa * bounds[LENGTH, slot]
    for other in range(rank):
        if other != slot:
            factor, squares = bounds[_ENTERING, other], fill(0.0)
            for k in range(0, duals.shape[1], WIDTH):
                own = fma(load(duals, (slot, k)), -factor, load(duals, (other, k)))
                store(duals, (other, k), own)
                squares = fma(own, own, squares)
            length = np.sqrt(total(squares))
            bounds[RESIDUAL, other] += abs(factor) * bounds[RESIDUAL, slot]
            bounds[RESIDUAL, other] += kappa * (bounds[LENGTH, other] + length)
            bounds[LENGTH, other] = length


@not_inlined
def _set_tolerances(bounds: np.ndarray, error: float) -> bool:
    """Return whether they are all still small."""
    lengths = residuals = 0.0
    for slot in range(bounds.shape[1]):
        lengths += bounds[LENGTH, slot] ** 2
        residuals += bounds[RESIDUAL, slot] ** 2
    growth, small = 2.0 * np.sqrt(lengths) if residuals <= 1 / 16 else np.inf, True
    for slot in range(bounds.shape[1]):
        bounds[TOLERANCE, slot] = growth * bounds[RESIDUAL, slot] + error * bounds[LENGTH, slot]
        small &= bounds[TOLERANCE, slot] < _STALE * bounds[LENGTH, slot]
    return small


@kernel
def refresh(
    unit: np.ndarray, error: float, holder: np.ndarray, duals: np.ndarray, bounds: np.ndarray
) -> None:
    """Invert the basis, and measure the residuals."""
    rank = len(holder)
    invert(unit, holder, duals)
    for slot in range(rank):
        squares = 0.0
        for other in range(rank):
            squares += (dot(unit, holder[other], duals, slot) - (slot == other)) ** 2
        bounds[LENGTH, slot] = np.sqrt(dot(duals, slot, duals, slot))
        bounds[RESIDUAL, slot] = np.sqrt(squares) + np.sqrt(rank) * error * bounds[LENGTH, slot]
    _set_tolerances(bounds, error)


@not_inlined
def settle_sign(bases: Bases, b: int, e: int, slot: int) -> int:
    """The sign of a coefficient that floats leave open."""
    for other in range(bases.holder.shape[1]):
        if bases.holder[b, other] == e:
            return 1 if other == slot else 0
    residues, details = bases.residues, bases.residues.details
    details[TOP], details[BOTTOM], details[SLOT] = e, e, slot
    _load(bases, b, np.int64(0))
    for ring in range(len(residues.moduli)):
        if _residue(residues, np.int64(0), ring, e, slot) != 0.0:
            return ask(bases.shared_state, COEFFICIENT)
    return 0


@inlined_before_typing
def _settle_cross(bases: Bases, b: int, other: int) -> int:
    residues, details, first, second = (
        bases.residues,
        bases.residues.details,
        np.int64(0),
        np.int64(1),
    )
    _load(bases, b, first)
    _load(bases, other, second)
    differ = False
    for ring in range(len(residues.moduli)):
        t = _residue(residues, first, ring, details[TOP], details[SLOT])
        d = _residue(residues, first, ring, details[BOTTOM], details[SLOT])
        other_t = details[FLIP] * _residue(
            residues, second, ring, details[TOP], details[OTHER_SLOT]
        )
        other_d = _residue(residues, second, ring, details[BOTTOM], details[OTHER_SLOT])
        prime = residues.moduli[ring]
        differ |= cross(t, other_d, other_t, d, prime, 1.0 / prime) != 0.0
    return ask(bases.shared_state, CROSS) if differ else 0


@not_inlined
def _residue(residues: Residues, which: int, ring: int, e: int, slot: int) -> float:
    prime, sums = residues.moduli[ring], fill(0.0)
    for k in range(0, residues.rows.shape[2], WIDTH):
        entries, dual = (
            load(residues.rows, (ring, e, k)),
            load(residues.duals, (which, ring, slot, k)),
        )
        sums = reduced(sums + times(entries, dual, prime, 1.0 / prime), prime, 1.0 / prime)
    return reduced(total(sums), prime, 1.0 / prime)


@not_inlined
def _load(bases: Bases, b: int, which: int) -> None:
    """Invert a basis modulo each prime, by Gauss and Jordan, unless it is loaded already."""
    residues, rank, differs = bases.residues, bases.holder.shape[1], False
    for slot in range(rank):
        differs |= residues.loaded[which, slot] != bases.holder[b, slot]
        residues.loaded[which, slot] = bases.holder[b, slot]
    bases.shared_state[OPERATIONS] += (
        40 + 2 * rank + differs * len(residues.moduli) * rank**2 * (8 + rank // 2)
    )
    for ring in range(len(residues.moduli) if differs else 0):
        duals, prime = residues.duals[which, ring], residues.moduli[ring]
        for slot in range(rank):
            clear(duals, slot)
            duals[slot, slot] = 1.0
        for slot in range(rank):
            e, place = bases.holder[b, slot], slot
            while place + 1 < rank and _residue(residues, which, ring, e, place) == 0.0:
                place += 1
            pivot = _residue(residues, which, ring, e, place)
            for k in range(0, duals.shape[1], WIDTH):
                entering = load(duals, (place, k))
                store(duals, (place, k), load(duals, (slot, k)))
                store(duals, (slot, k), entering)
            for other in range(rank):
                factor = 0.0 if other == slot else _residue(residues, which, ring, e, other)
                for k in range(0, duals.shape[1] if factor != 0.0 else 0, WIDTH):
                    own, entering = load(duals, (other, k)), load(duals, (slot, k))
                    store(
                        duals, (other, k), cross(pivot, own, factor, entering, prime, 1.0 / prime)
                    )
