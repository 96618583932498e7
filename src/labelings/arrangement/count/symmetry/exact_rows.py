"""All that the search for symmetries asks of the exact rows."""

import math
from fractions import Fraction

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.work import STEP, Work


class ExactRows:
    """The rows as combinations of the greedy basis, which no change of coordinates alters.

    Attributes:
        signs, logs: The sign of each coefficient, and the log of its size (0 where it is zero).
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.rows = geometry, geometry.integer_rows(np.arange(geometry.n))
        self.coefficients = self._in_basis(geometry.greedy_basis)
        self.signs = np.sign(self.coefficients).astype(float)
        self.logs = _logs(np.abs(self.coefficients))

    def common_factors(self) -> np.ndarray:
        """For each row, the log of the greatest common divisor of its given integers."""
        return _logs(np.gcd.reduce(self.geometry.matrix.integers(self.geometry.source), axis=1))

    def is_symmetry(self, permutation: np.ndarray) -> bool:
        """Whether a linear map takes each row `e` to a multiple of row `permutation[e]`.

        Such a map multiplies each basis row's image by a factor. So the moved rows, in the moved
        basis, must have the same coefficients but for a factor on each column and each row.
        """
        try:
            moved = self._in_basis(permutation[self.geometry.greedy_basis])[permutation]
        except ZeroDivisionError:
            return False
        support = self.signs != 0
        if ((moved != 0) != support).any():
            return False
        factors = _column_factors(self.coefficients, moved, support)
        rows, columns = np.nonzero(support)
        tops, bottoms = np.array([x.as_integer_ratio() for x in factors], object)[columns].T
        before, after = self.coefficients[support] * tops, moved[support] * bottoms
        leading = np.searchsorted(rows, rows)
        return bool((before * after[leading] == after * before[leading]).all())

    def _in_basis(self, basis: np.ndarray) -> np.ndarray:
        """The coefficients, times one number that makes them whole."""
        inverse = self.geometry.integer_rows(basis).inv().numer_denom()[0]
        entries = list(map(int, (self.rows * inverse).entries()))
        return np.array(entries, object).reshape(-1, len(basis))


def exact_work(geometry: Geometry) -> Work:
    """For making `ExactRows`, or for one call of `is_symmetry`."""
    n, rank, words = geometry.n, geometry.rank, 1.0
    if geometry.uses_residues:
        words += geometry.matrix.column_bits()[geometry.kept_columns].sum() / 64
    return (2e4 + n * rank * (60 + (10 + rank) * words)) * STEP


def _logs(sizes: np.ndarray) -> np.ndarray:
    return np.reshape([math.log(x or 1) for x in sizes.flat], sizes.shape)


def _column_factors(before: np.ndarray, after: np.ndarray, support: np.ndarray) -> list[Fraction]:
    """The only factors that can work: a row that has two columns fixes their ratio."""
    factors: dict[int, Fraction] = {}
    for root in range(support.shape[1]):
        reached = [] if root in factors else [root]
        factors.setdefault(root, Fraction(1))
        for j in reached:
            linking = support & support[:, j, None]
            for k in set(np.flatnonzero(linking.any(axis=0)).tolist()) - factors.keys():
                e = linking[:, k].argmax()
                ratio = Fraction(after[e, k] * before[e, j], before[e, k] * after[e, j])
                factors[k] = factors[j] * ratio
                reached.append(k)
    return [factors[j] for j in range(support.shape[1])]
