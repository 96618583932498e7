"""Proved upper bounds on `d²`.

A block's excess is `xᵀAy` for unit vectors `x, y ≥ 0`. On vectors without negative entries, a
quadratic form can only grow when entries of its matrix grow. So `d ≤ λmax(B)` for every symmetric
`B ≥ [[0, A], [Aᵀ, 0]]`, and `d² ≤ λmax(B)` for every symmetric `B ≥ AᵀA`. A descent looks for a
good `B`, in single precision, and a Cholesky factorisation then proves its bound. The last
digits of the bound can depend on the BLAS library.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from labelings.bool_tables import row_slices
from labelings.capacity.blocks.table import MergedTable, exact_floats
from labelings.exact import eigenvalues
from labelings.parallel import Runner, Seed
from labelings.work import OPERATION, SLICE, Work

_ROUNDING = 2.0**-53
_LARGEST_BIPARTITE = 3072
_LARGEST_GRAM = 8192
_LARGEST_DENSE = 96
_MOST_STEPS = 2000
_STALL_STEPS, _LEAST_GAIN = 100, 5e-4
_FILTER_DEGREE = 3
_MOMENTUM = 0.9
_FIRST_SOFTNESS, _LAST_SOFTNESS, _DECAY = 0.03, 0.001, 0.975


def trivial_bound(side: MergedTable) -> Fraction:
    """The sum of the squares of the centred entries."""
    ones = int(side.row_counts(np.ones(side.ones.shape[1], bool)) @ side.row_weights)
    return ones * (1 - side.baseline) ** 2 + (side.entries - ones) * side.baseline**2


def gram_matrix(side: MergedTable, runner: Runner) -> np.ndarray | None:
    """For each two columns, the exact weight of the rows with a one in both. None if too dear."""
    n = side.ones.shape[1]
    work = side.ones.size * (2 + n / 25) * OPERATION
    if n > _LARGEST_GRAM or (work > SLICE and not runner.allows(work)):
        return None
    both = np.zeros((n, n))
    weights = exact_floats(side.row_weights)
    for rows in row_slices(side.ones):
        ones = side.ones[rows].astype(weights.dtype)
        both += ones.T @ (ones * weights[rows, None])
        if runner.deadline.passed and rows.stop < len(side.ones):
            return None
    return both


def row_sum_bound(side: MergedTable, both: np.ndarray) -> Fraction:
    """Gershgorin's bound for the positive part of `AᵀA`. At baseline ½ it is free of rounding."""
    products, error = _centred_products(side, both)
    if error:
        products += error
    most = Fraction((np.maximum(products, 0, out=products) @ side.column_weights).max())
    return most * (1 + Fraction(2 * (len(both) + 2) * _ROUNDING)) if error else most


def _centred_products(side: MergedTable, both: np.ndarray) -> tuple[np.ndarray, float]:
    """The inner products of the columns less the baseline, and a bound on each one's error."""
    p, height = float(side.baseline), float(side.row_weights.sum())
    shares = p * both.diagonal()
    products = both - shares
    products -= (shares - p * p * height)[:, None]
    exact = side.baseline == Fraction(1, 2) and side.entries < 2**50
    return products, 0.0 if exact else 32 * _ROUNDING * height


def relaxed_bound(
    sides: Sequence[MergedTable],
    both: np.ndarray | None,
    enough: Fraction,
    seed: Seed,
    runner: Runner,
) -> Fraction:
    """A bound on `d²` that falls until it stalls, reaches `enough`, or the runner allows no more.

    One side alone stands for a matrix that mirrors itself.
    """
    side, mirrored = sides[0], len(sides) == 1
    m, n = side.ones.shape
    if runner.deadline.passed:
        return trivial_bound(side)
    if n > _LARGEST_GRAM:
        return _bound_in_halves(sides, seed, runner)
    if both is None:
        return trivial_bound(side)
    # Mirrored rows put half of |Ay|² on each sign, which is all that the larger form would gain.
    gram_share = Fraction(1, 2) if mirrored else Fraction(1)
    if mirrored or m + n > _LARGEST_BIPARTITE or runner.work < 8 * _proof_work(m + n):
        lower, goal = _gram_form(side, both), float(enough / gram_share)
        bound = _least_eigenvalue_bound([lower], goal, seed, runner)
        return trivial_bound(side) if bound is None else Fraction(bound) * gram_share
    lowers = [_bipartite_form(one) for one in sides]
    bound = _least_eigenvalue_bound(lowers, math.sqrt(enough), seed, runner)
    return trivial_bound(side) if bound is None else Fraction(bound) ** 2


def _bound_in_halves(sides: Sequence[MergedTable], seed: Seed, runner: Runner) -> Fraction:
    """`d²` is subadditive over sets of columns, which keeps memory bounded on a huge matrix."""
    middle, total = sides[0].ones.shape[1] // 2, Fraction(0)
    for half in (slice(middle), slice(middle, None)):
        halves = [
            replace(side, ones=side.ones[:, half], column_weights=side.column_weights[half])
            for side in sides
        ]
        share = runner.share(0.5)
        both = gram_matrix(halves[0], share)
        total += relaxed_bound(halves, both, Fraction(0), seed, share)
    return total


def _gram_form(side: MergedTable, both: np.ndarray) -> np.ndarray:
    products, error = _centred_products(side, both)
    roots = np.sqrt(side.column_weights)
    products += error
    products *= roots
    products *= roots[:, None]
    return _rounded_up(products)


def _bipartite_form(side: MergedTable) -> np.ndarray:
    m, n = side.ones.shape
    lower = np.zeros((m + n, m + n), np.float32)
    lower[:m, m:] = _rounded_up(side.centred())
    lower[m:, :m] = lower[:m, m:].T
    return lower


def _rounded_up(values: np.ndarray) -> np.ndarray:
    """Single floats above the numbers that `values` holds to within a few double roundings."""
    singles = values.astype(np.float32)
    return singles + np.abs(singles) * np.float32(2.0**-22)


def _least_eigenvalue_bound(
    lowers: list[np.ndarray], enough: float, seed: Seed, runner: Runner
) -> float | None:
    """Descend above each of the `lowers`, where the bound is worst. None if time is short."""
    size, deadline = len(lowers[0]), runner.deadline
    proof = len(lowers) * _proof_work(size)
    if proof > runner.work or deadline.is_within(proof):
        return None
    descents = [_Descent(lower, seed.child(i).generator()) for i, lower in enumerate(lowers)]
    with runner.track("Narrowing the bound", None) as advance:
        while runner.allows(_descent_work(size)) and not deadline.is_within(proof):
            worst = max(descents, key=lambda descent: descent.top)
            if worst.stalled or worst.top <= enough:
                break
            worst.advance()
            advance(1)
    return max(proved_top(descent.best, descent.rng) for descent in descents)


def _proof_work(size: int) -> Work:
    return (2e6 + size**2 * (60 + size / 60)) * OPERATION


def _descent_work(size: int) -> Work:
    """For one step."""
    return (300_000 + size**2 * 25) * OPERATION


class _Descent:
    """Projected gradient descent, with momentum, on a soft maximum of the top eigenvalues."""

    def __init__(self, lower: np.ndarray, rng: np.random.Generator) -> None:
        self.lower, self.rng = lower, rng
        self.matrix, self.ahead = lower.copy(), lower.copy()
        self.top, self.best = math.inf, lower
        self.tops: list[float] = []
        self.cut = 0.0  # the least eigenvalue that the basis follows
        size = len(lower)
        self.basis = rng.standard_normal((size, min(24 + size // 12, 160)), np.float32)
        self.lowest = rng.standard_normal(size, np.float32)

    @property
    def steps(self) -> int:
        return len(self.tops)

    @property
    def stalled(self) -> bool:
        earlier = self.tops[-_STALL_STEPS] if self.steps >= _STALL_STEPS else math.inf
        return self.top > earlier * (1 - _LEAST_GAIN) or self.steps == _MOST_STEPS

    def advance(self) -> None:
        for _ in range(1 if self.steps else 3):
            values = self._track_eigenvectors()
        latest = float(values[-1])
        if latest < self.top:
            self.top, self.best = latest, self.matrix.copy()
        softness = max(self.top, 1e-6) * max(_FIRST_SOFTNESS * _DECAY**self.steps, _LAST_SOFTNESS)
        # The gradient is Σ pᵢvᵢvᵢᵀ, and its local Lipschitz constant is max(p) / softness.
        # The projection can throw an eigenvalue far above the best top; it is pulled right back.
        over = values - self.top
        step_sizes = softness * np.exp(np.minimum(over, 0) / softness) + np.maximum(over, 0)
        active = step_sizes > 1e-4 * softness
        vectors = self.basis[:, active]
        self.ahead -= (vectors * step_sizes[active]) @ vectors.T
        moved = np.maximum(self.ahead, self.lower, out=self.ahead)
        # In place, the next look-ahead point: moved + momentum · (moved − matrix).
        self.matrix -= moved
        self.matrix *= -_MOMENTUM
        self.matrix += moved
        self.matrix, self.ahead = moved, self.matrix
        self.tops.append(self.top)

    def _track_eigenvectors(self) -> np.ndarray:
        """Move the basis toward the top eigenvectors of the look-ahead point."""
        from scipy import linalg

        matrix = self.ahead
        if len(matrix) <= _LARGEST_DENSE:
            values, self.basis = np.linalg.eigh(matrix)
            return values
        ends, vectors = _ritz_pairs(matrix, self.lowest, 6 if self.steps else 12)
        self.lowest = vectors[:, 0]
        bottom = float(ends[0] - 0.05 * (ends[-1] - ends[0]))
        cut = max(self.cut, bottom + 0.1 * float(ends[-1] - ends[0]), bottom + 1e-6)
        filtered = _chebyshev(matrix, self.basis, bottom, cut)
        basis = linalg.qr(filtered, mode="economic", check_finite=False)[0]
        values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        self.basis, self.cut = basis @ rotation, float(values[0])
        return values


def _chebyshev(matrix: np.ndarray, block: np.ndarray, low: float, high: float) -> np.ndarray:
    """Apply the polynomial that is small on `[low, high]` and grows fastest above it."""
    middle, radius = (high + low) / 2, (high - low) / 2
    before, now = block, (matrix @ block - middle * block) / radius
    for _ in range(_FILTER_DEGREE - 1):
        before, now = now, (matrix @ now - middle * now) * (2 / radius) - before
    return now


def _ritz_pairs(matrix: np.ndarray, start: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Lanczos's approximations to the eigenpairs, which are best at both ends of the spectrum."""
    basis, images = [start / np.linalg.norm(start)], []
    while True:
        images.append(matrix @ basis[-1])
        spanned, fresh = np.array(basis), images[-1]
        for _ in range(2):
            fresh = fresh - spanned.T @ (spanned @ fresh)
        length = np.linalg.norm(fresh)
        if len(basis) == steps or length <= 1e-5 * np.linalg.norm(images[-1]):
            values, rotation = np.linalg.eigh(spanned @ np.array(images).T)
            return values, spanned.T @ rotation
        basis.append(fresh / length)


def proved_top(matrix: np.ndarray, rng: np.random.Generator) -> float:
    """`eigenvalues.eigenvalue_bound`, starting from a few steps of Lanczos's method."""
    n = len(matrix)
    values = _ritz_pairs(matrix, rng.standard_normal(n, np.float32), min(n, 64))[0]
    lift = 2e-4 * max(float(np.abs(values).max()), 1e-20)
    return eigenvalues.eigenvalue_bound(matrix, float(values[-1]), lift=lift)
