"""Which rows some weights get strictly right, while they get no row strictly wrong.

Call such weights *separating*. A conflict is a set of rows, each times its label's sign, that a
positive mix cancels, so separating weights vanish on all of it. The search confines the weights to
the null space of the conflicts found so far, and looks again among the rows that are not zero
there. Each round lowers the rank. When no conflict is left, one point gets all those rows right.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np

from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import exact_point, widest_points
from labelings.arrangement.whole_points import rounded_along
from labelings.checks import nearest_float
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import surely_give
from labelings.parallel import Runner, row_blocks
from labelings.parallel.process import killably
from labelings.work import OPERATION


class Separated(NamedTuple):
    rows: np.ndarray
    point: list[Fraction]  # positive on `rows`, after their signs, and zero on the others
    floats: np.ndarray | None  # `point`, rounded, if that is sure to get `rows` right
    columns: np.ndarray  # those whose weight all rows determine, and the other rows do not


def find_separated(geometry: Geometry, labels: np.ndarray, runner: Runner) -> Separated:
    with runner.track("Looking for separation", geometry.rank) as advance:
        return _find_separated(geometry, labels, advance)


def _find_separated(
    geometry: Geometry, labels: np.ndarray, advance: Callable[[int], None]
) -> Separated:
    matrix, (n, d) = geometry.matrix, geometry.matrix.shape
    rows, part, tied = np.arange(n), geometry, np.empty(0, np.int64)
    axes = np.eye(d, dtype=int).astype(object)  # of the null space, for the integer rows
    while len(found := _conflicting_rows(part, labels[rows])):
        tied, rank = _basis_of(matrix, np.concatenate([tied, rows[found]])), part.rank
        if len(tied) == geometry.rank:
            return _no_rows(d)
        rows, axes = rows[part.row_of >= 0], _null_space(matrix.take(tied))
        part = Geometry(_within(matrix, rows, axes), reorder=False)
        advance(rank - part.rank)
    if not part.n:
        return _no_rows(d)
    mix = _simple_point(part, labels[rows] | (part.row_of < 0))
    mix = [x * unit for x, unit in zip(mix, part.matrix.units, strict=True)]
    point = _tidy(_mixed(axes, mix, matrix.units))
    rows, floats = rows[part.row_of >= 0], np.array([nearest_float(x) for x in point])
    is_sure = surely_give(matrix.take(rows), floats[None], np.packbits(labels[rows])[None])[0]
    columns = np.flatnonzero((axes != 0).any(axis=1) & determined_columns(geometry))
    return Separated(rows, point, floats if is_sure else None, columns)


def _no_rows(d: int) -> Separated:
    return Separated(np.empty(0, np.int64), [Fraction(0)] * d, np.zeros(d), np.empty(0, np.int64))


def _basis_of(matrix: RationalMatrix, rows: np.ndarray) -> np.ndarray:
    geometry = Geometry(matrix.take(rows), reorder=False)
    return rows[geometry.source[geometry.greedy_basis]]


def _conflicting_rows(geometry: Geometry, labels: np.ndarray) -> np.ndarray:
    """The given rows of some conflicts, or none if there is no conflict. Zero rows do not count.

    A new round costs far more than a program, so it goes on until they could span the space.
    """
    asked = np.where(labels, 1, -1).astype(np.int8) * geometry.orientation
    signs, nonzero = asked[geometry.source], np.flatnonzero(geometry.row_of >= 0)
    distinct = geometry.row_of[nonzero]
    found = np.unique(distinct[asked[nonzero] != signs[distinct]])
    programs = Feasibility(geometry) if geometry.n else None
    while programs and len(found) <= geometry.rank:
        signs[found] = 0
        if (conflict := programs.conflict(signs)) is None:
            break
        found = np.concatenate([found, conflict])
    return geometry.source[found]


def _null_space(matrix: RationalMatrix) -> np.ndarray:
    """Columns of coprime integers that span the vectors on which the integer rows vanish."""
    n, d = matrix.shape
    return killably(10 * n**3 * (d - n + 10) * OPERATION, _null_space_here, matrix)


def _null_space_here(matrix: RationalMatrix) -> np.ndarray:
    vectors, nullity = flint.fmpz_mat(matrix.integers().tolist()).nullspace()
    axes = _as_integers(vectors)[:, :nullity]
    return axes // np.gcd.reduce(axes, axis=0)


def _as_integers(matrix: flint.fmpz_mat) -> np.ndarray:
    return np.array(list(map(int, matrix.entries())), object).reshape(-1, matrix.ncols())


def _within(matrix: RationalMatrix, rows: np.ndarray, axes: np.ndarray) -> RationalMatrix:
    """The rows' products with the axes, each scaled to give weights of at most 1."""
    units = tuple(1 / abs(axis / matrix.units).max() for axis in axes.T)
    tops, bottoms = np.array([unit.as_integer_ratio() for unit in units], object).T
    mixing, shape = flint.fmpz_mat(axes.tolist()), (len(rows), axes.shape[1])
    products, floats = np.empty(shape, object), np.empty(shape)
    for block in row_blocks(len(rows), axes.size / 10):
        integers = flint.fmpz_mat(matrix.integers(rows[block]).tolist())
        products[block] = _as_integers(integers * mixing)
        floats[block] = np.vectorize(_quotient, "d")(products[block] * tops, bottoms)
    if np.abs(products).max() < 2**63:
        products = products.astype(np.int64)
    return RationalMatrix(products, np.zeros(shape, np.int16), units, floats)


def _quotient(top: int, bottom: int) -> float:
    """Like `nearest_float`, but with no common divisor to look for."""
    try:
        return top / bottom
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def _simple_point(geometry: Geometry, labels: np.ndarray) -> list[Fraction]:
    """A point that gives these feasible labels, in small whole numbers if rounding finds one."""
    signs = wanted_signs(geometry, labels)[0]
    widest = widest_points(geometry, signs[None])
    if (whole := rounded_along(widest[0], geometry.matrix, labels)) is not None:
        return whole
    if surely_give(geometry.matrix, widest, np.packbits(labels)[None])[0]:
        return [Fraction(x) for x in widest[0]]
    return exact_point(geometry, signs)


def _mixed(axes: np.ndarray, mix: list[Fraction], units: tuple[Fraction, ...]) -> list[Fraction]:
    """A positive multiple of `axes @ mix`, as weights for the given columns."""
    return [x / unit for x, unit in zip(axes @ _coprime(mix), units, strict=True)]


def _coprime(point: list[Fraction]) -> np.ndarray:
    common = math.lcm(*(x.denominator for x in point))
    integers = np.array([x.numerator * (common // x.denominator) for x in point], object)
    return integers // math.gcd(*integers)


def _tidy(point: list[Fraction]) -> list[Fraction]:
    """The same direction: in whole numbers if floats hold them, or else with entries up to 1."""
    integers = _coprime(point)
    largest = np.abs(integers).max()
    return [Fraction(x, 1 if largest <= 2**53 else largest) for x in integers]


def determined_columns(geometry: Geometry) -> np.ndarray:
    """For each column, whether the rows' values determine its weight."""
    if geometry.rank == geometry.matrix.shape[1]:
        return np.ones(geometry.rank, bool)
    basis = geometry.matrix.take(geometry.source[geometry.greedy_basis])
    return ~(_null_space(basis) != 0).any(axis=1)
