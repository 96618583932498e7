"""The last resort for feasibility: the dual simplex method in big integers."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import flint
import numpy as np

from labelings.exact.algebraic.linear_algebra import FieldMatrix
from labelings.exact.rationals import RationalMatrix
from labelings.parallel import stop_if_asked

_PRIME = 2**61 - 1


def point_or_conflict(
    matrix: RationalMatrix, signs: np.ndarray, most_rank: int
) -> tuple[dict[int, int], list[int] | None]:
    """Weights, by column, that give the signs to the rows without units; or else a conflict."""
    integers = matrix.exact_rows() * signs[:, None].astype(object)
    columns = _pivots(matrix.exact_type(integers.tolist()), most_rank)
    rows = matrix.exact_type(integers[:, columns].tolist())
    solution, conflict = _dual_simplex(rows, _pivots(rows.transpose(), len(columns)))
    return {} if solution is None else dict(zip(columns, solution, strict=True)), conflict


def _dual_simplex(rows: Any, basis: Sequence[int]) -> tuple[list[Any] | None, list[int] | None]:
    """Rational `w` with `rows · w > 0`, or else a circuit of rows that a positive mix cancels.

    `rows` is a FLINT integer matrix, for which `w` is whole, or a `FieldMatrix`. It has full column
    rank, and `basis` lists independent rows. The program has the constraints `row · w >= 1`, and as
    its objective the sum of the first basis.
    """
    basis, table, rank = list(basis), rows.tolist(), rows.ncols()
    ones = flint.fmpz_mat(rank, 1, [1] * rank)
    multipliers = [flint.fmpq(1)] * rank
    for turn in count():
        stop_if_asked()
        square = type(rows)([table[b] for b in basis])
        point, _ = square.solve(ones).numer_denom()
        margins = (rows * point).entries()
        violated = [e for e, margin in enumerate(margins) if margin <= 0]
        if not violated:
            break
        # Bland's rule, the least index, cannot cycle; the worst row is quicker while it lasts.
        e = min(violated, key=margins.__getitem__) if turn < 20 * rank else violated[0]
        mix = square.transpose().solve(type(rows)([table[e]]).transpose()).entries()
        candidates = [(multipliers[k] / mix[k], basis[k], k) for k in range(rank) if mix[k] > 0]
        if not candidates:
            return None, [e, *(basis[k] for k in range(rank) if mix[k] < 0)]
        length, _, leaving = min(candidates)
        multipliers = [m - length * c for m, c in zip(multipliers, mix, strict=True)]
        basis[leaving], multipliers[leaving] = e, length
    if isinstance(rows, FieldMatrix):
        return rows.rational_point(point.entries()), None
    return [int(x) for x in point.entries()], None


def _pivots(matrix: Any, most_rank: int) -> list[int]:
    """Early independent columns that span the rest.

    Columns that are independent modulo a prime are independent, and far quicker to find.
    """
    if isinstance(matrix, FieldMatrix):
        return matrix.pivots()
    reduced, rank = flint.nmod_mat(matrix, _PRIME).rref()
    if rank < most_rank:
        reduced, _, rank = matrix.rref()
    pivots = [-1]
    for i in range(rank):
        pivots.append(next(j for j in range(pivots[-1] + 1, reduced.ncols()) if reduced[i, j] != 0))
    return pivots[1:]
