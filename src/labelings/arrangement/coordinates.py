"""Whole columns of a tableau."""

import numpy as np

from labelings.arrangement.big_integers import coefficient_signs
from labelings.arrangement.decode.decoder import general_work
from labelings.arrangement.geometry import Geometry
from labelings.compiled import kernel
from labelings.exact.tableau import UNKNOWN, Rows, Tableau, empty_tableau, hold, product, sign
from labelings.parallel import interruptibly


def greedy_coordinates(geometry: Geometry) -> tuple[np.ndarray, float]:
    """The rows in the greedy basis, as columns for `exact.projection`; and its next divisor.

    The columns are in reverse, so the rows before member `k` are zero outside the last `k`. Integer
    entries are minors of full rank, and stay so under projection, as `exact.rings` requires.
    """
    rows = geometry.rows
    tableau = empty_tableau(rows)
    work = general_work(geometry)
    interruptibly(work, hold, rows, tableau, np.empty(0, np.int32), True)
    columns = np.zeros_like(geometry.columns)
    interruptibly(work * geometry.rank, _fill, rows, tableau, np.argsort(-tableau.holder), columns)
    return columns, tableau.determinant[0]


def ray_signs(geometry: Geometry, tableau: Tableau, basis: list[int]) -> np.ndarray:
    """Each row's sign on one of the two rays that `rank - 1` independent rows contain."""
    signs = np.empty(geometry.n, np.int8)
    work = general_work(geometry)
    interruptibly(work, hold, geometry.rows, tableau, np.array(basis, np.int32), True)
    slot = next(s for s, e in enumerate(tableau.holder.tolist()) if e not in basis)
    _fill_signs(geometry.rows, tableau, slot, signs)
    if len(unknown := np.flatnonzero(signs == UNKNOWN)):
        slots = np.full(len(unknown), slot)
        signs[unknown] = coefficient_signs(geometry, tableau.holder, unknown, slots)
    return signs


@kernel
def _fill_signs(rows: Rows, tableau: Tableau, slot: int, signs: np.ndarray) -> None:
    for e in range(len(signs)):
        signs[e] = sign(rows, tableau, e, slot)


@kernel
def _fill(rows: Rows, tableau: Tableau, slots: np.ndarray, columns: np.ndarray) -> None:
    for ring in range(len(columns)):
        for e in range(len(rows.unit)):
            for j in range(len(slots)):
                columns[ring, j, e] = product(rows, tableau, ring, e, slots[j])
