"""The last resort for a sign: a coefficient that is not zero, yet too small for floats.

A kernel that can go on without such signs leaves them `UNKNOWN`, and `coefficient_signs` finds them
all together afterwards. One whose next step depends on the sign asks an `ExactCallback` at once.
Both solve for the dual in big integers.
"""

import math
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import flint
import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import nearest_float
from labelings.compiled.callbacks import MAY_I_GO_ON, Callback
from labelings.exact.bases import COEFFICIENT, Question
from labelings.exact.inverses import ProvedInverse
from labelings.parallel import interruptibly, row_blocks, stop_if_asked
from labelings.work import OPERATION

_LEAST_REFINED_RANK = 100  # at rank 1000, solving takes a minute and cannot be stopped
_KEPT_DUALS, _KEPT_ROWS = 32, 4096
_MOST_REFINEMENTS = 12
_RANGE = 1e100  # Within it and its inverse, underflow and overflow do not matter.


class ExactCallback(Callback):
    """Answers the questions of `exact.bases`, for one thread, and stops its kernel when asked."""

    def __init__(self, geometry: Geometry) -> None:
        bases, (slots, rows) = np.full((2, geometry.rank), -1), np.zeros((2, 2), np.int64)
        self.question = Question(bases, slots, rows, np.ones(1, np.int64))
        # One dual often meets many rows in turn, and one row many duals.
        self._dual = lru_cache(_KEPT_DUALS)(partial(_duals, geometry))
        self._row = lru_cache(_KEPT_ROWS)(lambda e: geometry.integer_rows([e]))
        super().__init__()

    def answer(self, question: int) -> int:
        stop_if_asked()
        if question == MAY_I_GO_ON:
            return 0
        value = self._coefficient(0, 0)
        if question != COEFFICIENT:
            value *= self._coefficient(1, 1)
            value -= int(self.question.flip[0]) * self._coefficient(1, 0) * self._coefficient(0, 1)
        return int(value > 0) - int(value < 0)

    def _coefficient(self, dual: int, row: int) -> Any:
        bases, slots, rows, _ = self.question
        return (self._row(rows[row]) * self._dual(tuple(bases[dual].tolist()), slots[dual]))[0, 0]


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
    values = geometry.integer_rows(rows) * _duals(geometry, basis, *wanted)
    return np.array([1 if values[k, wanted.index(s)] > 0 else -1 for k, s in enumerate(slots)])


def _duals(geometry: Geometry, basis: Any, *slots: int) -> Any:
    """The duals of some slots, as columns of integers, all times one positive number."""
    picks = flint.fmpz_mat([[int(slot == s) for s in slots] for slot in range(len(basis))])
    return geometry.integer_rows(list(basis)).solve(picks).numer_denom()[0]


@np.errstate(all="ignore")
def signs_by_refining(
    geometry: Geometry, basis: np.ndarray, rows: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """Refine a float dual against exact residuals. A sign that this does not prove is 0.

    Scale every row as `Conditioning.unit_rows` does, and let row `a` have coefficients c in the
    basis b. For any point w, a·w = c_s (b_s·w) + Σ c_t (b_t·w), summed over t ≠ s. If b_s·w > 0 and
    |a·w| exceeds ‖c‖ times the length of those other products, then c_s has the sign of a·w. As in
    `exact.inverses`, a float inverse W whose residual is at most 1/4 shows that ‖c‖ ≤ 4/3 ‖W‖.
    Taking 2 for 4/3 covers the scales, which are known to within twice the rows' slack.
    """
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
