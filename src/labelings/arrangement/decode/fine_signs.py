"""The signs of coefficients that are not zero, yet too small for floats.

Solving in big integers always works, but at rank 1000 it takes a minute and cannot be stopped. So
at high rank a float solution is first refined against exact residuals.

Scale every row as `Conditioning.unit_rows` does, and let row `a` have coefficients c in the basis
b. For any point w, a·w = c_s (b_s·w) + Σ c_t (b_t·w), summed over t ≠ s. If b_s·w > 0 and |a·w|
exceeds ‖c‖ times the length of those other products, then c_s has the sign of a·w. As in
`exact.inverses`, a float inverse W whose residual is at most 1/4 shows that ‖c‖ ≤ 4/3 ‖W‖. Taking 2
for 4/3 covers the scales, which are known to within twice the rows' slack.
"""

import math
from fractions import Fraction

import flint
import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import nearest_float
from labelings.exact.inverses import ProvedInverse
from labelings.parallel import interruptibly, row_blocks, stop_if_asked
from labelings.work import OPERATION

_LEAST_REFINED_RANK = 100
_MOST_REFINEMENTS = 12
_RANGE = 1e100  # Within it and its inverse, underflow and overflow do not matter.


def coefficient_signs(
    geometry: Geometry, basis: np.ndarray, rows: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """For each of `rows`, ±1: the sign of its non-zero coefficient of `basis[slot]`."""
    if geometry.rank >= _LEAST_REFINED_RANK and geometry.matrix.is_rational:
        signs = signs_by_refining(geometry, basis, rows, slots)
        if signs.all():
            return signs
    return signs_by_solving(geometry, basis, rows, slots)


def signs_by_solving(
    geometry: Geometry, basis: np.ndarray, rows: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    wanted = list(set(slots.tolist()))
    picks = flint.fmpz_mat([[int(slot == s) for s in wanted] for slot in range(len(basis))])
    duals = geometry.integer_rows(basis).solve(picks).numer_denom()[0]
    values = geometry.integer_rows(rows) * duals
    return np.array([1 if values[k, wanted.index(s)] > 0 else -1 for k, s in enumerate(slots)])


@np.errstate(all="ignore")
def signs_by_refining(
    geometry: Geometry, basis: np.ndarray, rows: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """The signs that can be proved in this way, and 0 for the rest."""
    rank, signs = len(basis), np.zeros(len(rows), np.int64)
    proved = interruptibly(rank**3 / 2 * OPERATION, ProvedInverse.of, geometry.lazy_rows(), basis)
    scaled = None if proved is None else _scaled_rows(geometry, np.append(basis, rows))
    if proved is None or scaled is None:
        return signs
    (integers, scales), inverse = scaled, proved.columns
    units, reach = np.array(geometry.matrix.units, object), 2 * np.linalg.norm(inverse)
    for slot in np.unique(slots):
        own = np.flatnonzero(slots == slot)
        used = np.append(np.arange(rank), rank + own)
        point, change = 0 * units, inverse[:, slot]
        for _ in range(_MOST_REFINEMENTS):
            stop_if_asked()
            move = geometry.conditioning.to_original(change[None])[0]
            if not np.isfinite(move).all():
                break
            point = point + np.array([Fraction(x) for x in move]) * units
            values = _exact_products(integers[used], scales[used], point)
            others = np.where(np.arange(rank) == slot, 0, values[:rank])
            least = max(reach * np.linalg.norm(others), 1 / _RANGE)
            if values[slot] > 0 and (np.abs(values[rank:]) > least).all():
                signs[own] = np.sign(values[rank:])
                break
            change = -(inverse @ others)
    return signs


def _scaled_rows(geometry: Geometry, distinct: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows' integers, and the fractions that scale the rows' exact images to about length 1."""
    matrix, conditioning, given = geometry.matrix, geometry.conditioning, geometry.source[distinct]
    integers, scales = np.empty((len(given), matrix.shape[1]), object), np.empty(len(given), object)
    for block in row_blocks(*integers.shape):
        integers[block], floats = matrix.integers(given[block]), matrix.floats[given[block]]
        lengths = np.linalg.norm(floats * conditioning.scales @ conditioning.mixing, axis=1)
        if not ((lengths > 1 / _RANGE) & (lengths < _RANGE)).all():
            return None
        # The floats of a cone's first row give only its direction.
        for k, j in enumerate(np.abs(floats).argmax(axis=1)):
            exact = integers[block.start + k, j] * matrix.units[j]
            scales[block.start + k] = Fraction(floats[k, j]) / exact / Fraction(lengths[k])
    return integers, scales


def _exact_products(integers: np.ndarray, scales: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Each scaled row times the point, rounded once."""
    common = math.lcm(*(x.denominator for x in point))
    whole = np.array([int(x * common) for x in point], object)
    products = np.concatenate([integers[block] @ whole for block in row_blocks(*integers.shape)])
    return np.array([nearest_float(x) for x in products * scales / common])
