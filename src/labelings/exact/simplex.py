"""The last resort for feasibility: the dual simplex method in big integers."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import flint

from labelings.exact.algebraic.linear_algebra import FieldMatrix
from labelings.parallel import stop_if_asked


def solve_exactly(rows: Any, basis: Sequence[int]) -> tuple[list[Any] | None, list[int] | None]:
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
