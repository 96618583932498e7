"""Signs of the coefficients that express each row in a basis of rows.

A tableau has one slot for each dimension. `duals[ring, s]` is a vector on which the row in slot
`s` is positive and the rows in all other slots vanish. So a row's coefficient in slot `s` has the
sign of its product with that vector. A free slot holds a stand-in that is not part of the basis:
a unit vector, or a row that has left it. Either way the duals are cofactors of distinct rows and
unit vectors, so the bounds of `exact.rings` hold. For residues they also ask that at most 2·rank
rows enter between two calls of `reset`.

With small integers the products are exact. With residues they tell only zero from non-zero, and
the sign comes from floats if their error bound allows. If not, it is `UNKNOWN`, for big integers.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined, inlined_by_type, kernel
from labelings.compiled.lanes import WIDTH, aligned_zeros, fill, fma, load, store, total
from labelings.compiled.vectors import add_multiple, clear, dot, set_multiple
from labelings.exact.conditioning import ROUNDING
from labelings.exact.residues import cross, reduced, times
from labelings.exact.rings import FloatRows, derive_row

FREE = -1
UNKNOWN = 2
LENGTH, RESIDUAL = range(2)


class Rows(NamedTuple):
    """Pairwise non-parallel rows that span their space.

    With `floats`, `exact` is space for one row, derived when it is needed. Each thread then needs
    its own. Numba compiles this variant apart, so the usual one pays nothing for it.
    """

    exact: np.ndarray  # [ring, row, padded column]
    moduli: np.ndarray
    unit: np.ndarray  # [row, padded column]: see Conditioning.unit_rows
    slack: float
    greedy_basis: np.ndarray  # the rows that raise the rank of those before them
    floats: FloatRows | None = None


class Tableau(NamedTuple):
    duals: np.ndarray
    holder: np.ndarray  # the row in each slot
    determinant: np.ndarray  # of one entry
    products: np.ndarray  # [ring, slot], for the row that is entering
    inverse: np.ndarray  # the duals in floats
    norms: np.ndarray  # [LENGTH or RESIDUAL, slot]: see `measure_residuals`
    tolerance: np.ndarray  # for each slot, the error of a product with its float dual


def empty_tableau(rows: Rows) -> Tableau:
    (rings, _, width), rank = rows.exact.shape, len(rows.greedy_basis)
    return Tableau(
        aligned_zeros((rings, rank, width)),
        np.full(rank, FREE),
        np.ones(1),
        np.zeros((rings, rank)),
        aligned_zeros((rank + 1, width)),
        np.zeros((2, rank)),
        np.zeros(rank),
    )


@inlined
def reset(tableau: Tableau) -> None:
    """Free every slot."""
    for ring in range(len(tableau.duals)):
        for slot in range(len(tableau.holder)):
            clear(tableau.duals[ring], slot)
            tableau.duals[ring, slot, slot] = 1.0
    for slot in range(len(tableau.holder)):
        tableau.holder[slot] = FREE
    tableau.determinant[0] = 1.0


@inlined_by_type
def _place_of(e: int, exact: np.ndarray, moduli: np.ndarray, floats: FloatRows | None) -> int:
    """Where `exact` has row `e`."""
    if floats is None:
        return e
    if floats.derived[0] != e:
        derive_row(floats, moduli, e, exact)
    return 0


@inlined
def product(rows: Rows, tableau: Tableau, ring: int, e: int, slot: int) -> float:
    """Row `e` times a dual. Row `e` may be held, and `exact.rings` bounds the sums even then.

    With residues, each lane's sum is reduced to about p / 2, so their total is below 2⁵³.
    """
    modulus, sums = rows.moduli[ring], fill(0.0)
    place = _place_of(e, rows.exact, rows.moduli, rows.floats)
    if modulus == 0.0:
        for k in range(0, rows.exact.shape[2], WIDTH):
            sums = fma(load(rows.exact, (0, place, k)), load(tableau.duals, (0, slot, k)), sums)
        return total(sums)
    reciprocal = 1.0 / modulus
    for k in range(0, rows.exact.shape[2], WIDTH):
        entries, dual = load(rows.exact, (ring, place, k)), load(tableau.duals, (ring, slot, k))
        sums = reduced(sums + times(entries, dual, modulus, reciprocal), modulus, reciprocal)
    return reduced(total(sums), modulus, reciprocal)


@inlined
def involves(rows: Rows, tableau: Tableau, e: int, slot: int) -> bool:
    """Whether row `e` has a non-zero coefficient in `slot`."""
    for ring in range(len(rows.moduli)):  # noqa: SIM110
        if product(rows, tableau, ring, e, slot) != 0.0:
            return True
    return False


@inlined
def free_slot_for(rows: Rows, tableau: Tableau, e: int) -> int:
    """A free slot that row `e` can enter, or -1 if the rows that are held span it."""
    for slot in range(len(tableau.holder)):
        if tableau.holder[slot] == FREE and involves(rows, tableau, e, slot):
            return slot
    return -1


@inlined
def enter(rows: Rows, tableau: Tableau, e: int, slot: int) -> None:
    """Put row `e` in a slot that it involves, and make it vanish on the other duals."""
    for ring in range(len(rows.moduli)):
        for other in range(len(tableau.holder)):
            tableau.products[ring, other] = product(rows, tableau, ring, e, other)
    if rows.moduli[0] == 0.0:
        duals, products, before = tableau.duals[0], tableau.products[0], tableau.determinant[0]
        tableau.determinant[0] = eliminate_integers(duals, products, slot, before)
    else:
        _eliminate_residues(tableau.duals, tableau.products, slot, rows.moduli)
    tableau.holder[slot] = e


@inlined
def eliminate_integers(
    duals: np.ndarray, products: np.ndarray, slot: int, determinant: float
) -> float:
    """One step of Bareiss's elimination, for a row with these products. Return the determinant.

    The duals stay the cofactors of the basis, signed so that its determinant is positive.
    """
    pivot, side, reciprocal = abs(products[slot]), np.sign(products[slot]), 1.0 / determinant
    for k in range(0, duals.shape[1], WIDTH):
        entering = load(duals, (slot, k)) * side
        for other in range(len(products)):
            if products[other] != 0.0 or pivot != determinant:
                own = load(duals, (other, k))
                own = cross(pivot, own, products[other], entering, 0.0, reciprocal)
                store(duals, (other, k), own)
        store(duals, (slot, k), entering)
    return pivot


@inlined
def _eliminate_residues(
    duals: np.ndarray, products: np.ndarray, slot: int, moduli: np.ndarray
) -> None:
    """The same with no division. Each dual stays the image of one integer vector in all rings."""
    for ring in range(len(moduli)):
        modulus, pivot, reciprocal = moduli[ring], products[ring, slot], 1.0 / moduli[ring]
        for other in range(duals.shape[1]):
            if other == slot or _zero(products, other):
                continue
            for k in range(0, duals.shape[2], WIDTH):
                own, entering = load(duals, (ring, other, k)), load(duals, (ring, slot, k))
                own = cross(pivot, own, products[ring, other], entering, modulus, reciprocal)
                store(duals, (ring, other, k), own)


@inlined
def _zero(products: np.ndarray, slot: int) -> bool:
    for ring in range(len(products)):  # noqa: SIM110
        if products[ring, slot] != 0.0:
            return False
    return True


@inlined
def hold(rows: Rows, tableau: Tableau, chosen: np.ndarray, complete: bool) -> bool:
    """Load the rows in `chosen`, up to its first negative entry. False if they are dependent.

    With `complete`, fill the other slots with the earliest rows that raise the rank, and prepare
    for `sign`. Only a row that raises the rank of the whole sequence can be among those.
    """
    # A constant argument would make Numba compile the kernel once more.
    return _hold(rows, tableau, chosen, np.bool_(complete))


@kernel
def _hold(rows: Rows, tableau: Tableau, chosen: np.ndarray, complete: np.bool_) -> bool:
    reset(tableau)
    rank, size = len(tableau.holder), 0
    while size < len(chosen) and chosen[size] >= 0:
        size += 1
    held = 0
    for turn in range(size + rank * complete):
        e = chosen[turn] if turn < size else rows.greedy_basis[turn - size]
        slot = free_slot_for(rows, tableau, e)
        if slot >= 0:
            enter(rows, tableau, e, slot)
            held += 1
        elif turn < size:
            return False
        if held == rank and turn + 1 >= size:
            break
    if complete and rows.moduli[0] != 0.0:
        invert(rows.unit, tableau.holder, tableau.inverse)
        bound_errors(rows, tableau)
    return True


@inlined
def sign(rows: Rows, tableau: Tableau, e: int, slot: int) -> int:
    """The sign of row `e`'s coefficient in `slot`, or `UNKNOWN` for a non-zero one."""
    if rows.moduli[0] == 0.0:
        value = product(rows, tableau, 0, e, slot)
        return np.int64(value > 0.0) - np.int64(value < 0.0)  # type: ignore[return-value]
    value = dot(rows.unit, e, tableau.inverse, slot)
    if abs(value) > tableau.tolerance[slot]:
        return 2 * (value > 0.0) - 1
    return UNKNOWN if involves(rows, tableau, e, slot) else 0


@kernel
def invert(unit: np.ndarray, basis: np.ndarray, inverse: np.ndarray) -> None:
    """Gauss-Jordan with partial pivoting: `inverse[s] · unit[basis[t]]` becomes `s == t`."""
    rank = len(basis)
    for s in range(rank):
        clear(inverse, s)
        inverse[s, s] = 1.0
    for s in range(rank):
        best, pivot = s, 0.0
        for t in range(s, rank):
            value = dot(unit, basis[s], inverse, t)
            if abs(value) > abs(pivot):
                best, pivot = t, value
        set_multiple(inverse, rank, 1.0 / pivot, inverse, best)
        set_multiple(inverse, best, 1.0, inverse, s)
        set_multiple(inverse, s, 1.0, inverse, rank)
        for t in range(rank):
            if t != s:
                add_multiple(inverse, t, -dot(unit, basis[s], inverse, t), inverse, s)


@kernel
def product_error(rows: Rows) -> float:
    """The error of a unit row's float product with a vector, over that vector's length.

    The row is off by `slack`, and no term of the sum meets more than rank + 4 roundings. The factor
    covers higher orders, and lengths that exceed 1 by rounding.
    """
    return 1.01 * (rows.slack + (len(rows.greedy_basis) + 4) * ROUNDING)


@inlined
def bound_errors(rows: Rows, tableau: Tableau) -> None:
    """Set `tolerance`, for the present float inverse."""
    error = product_error(rows)
    measure_residuals(rows.unit, tableau.holder, tableau.inverse, error, tableau.norms)
    set_tolerances(tableau.norms, error, tableau.tolerance)


@kernel
def measure_residuals(
    unit: np.ndarray, basis: np.ndarray, inverse: np.ndarray, error: float, norms: np.ndarray
) -> None:
    """For each slot s, find the length ‖W_s‖ of its float dual, and a bound on its residual ‖E_s‖.

    Here B is the exact basis, W the float inverse and E = BW − I. Each entry of column E_s is
    within ε‖W_s‖ of the computed one, where ε is the `error` from `product_error`.
    """
    rank = len(basis)
    for s in range(rank):
        squares = 0.0
        for t in range(rank):
            squares += (dot(unit, basis[t], inverse, s) - (s == t)) ** 2
        norms[LENGTH, s] = np.sqrt(dot(inverse, s, inverse, s))
        norms[RESIDUAL, s] = np.sqrt(squares) + np.sqrt(rank) * error * norms[LENGTH, s]


@kernel
def set_tolerances(norms: np.ndarray, error: float, tolerance: np.ndarray) -> float:
    """Bound the error of a product with each dual. Return the greatest, over its dual's length.

    If ‖E‖ ≤ 1/4 then ‖B⁻¹‖ ≤ 4/3 ‖W‖, and as W − B⁻¹ = B⁻¹E, column s of W is off by at most
    4/3 ‖W‖ ‖E_s‖. An exact row is at most 1 + ε long, and ε ≤ ‖E‖, so a product is off by at most
    5/3 ‖W‖ ‖E_s‖ + ε‖W_s‖. Writing 2 for 5/3 covers the rounding of the bound itself. Matrix norms
    are Frobenius norms.
    """
    lengths = residuals = greatest = 0.0
    for s in range(len(tolerance)):
        lengths += norms[LENGTH, s] ** 2
        residuals += norms[RESIDUAL, s] ** 2
    growth = 2.0 * np.sqrt(lengths) if residuals <= 1 / 16 else np.inf
    for s in range(len(tolerance)):
        tolerance[s] = growth * norms[RESIDUAL, s] + error * norms[LENGTH, s]
        greatest = max(greatest, tolerance[s] / norms[LENGTH, s])
    return greatest if growth < np.inf else np.inf
