"""The linear algebra of a draw in general position, for 16 draws at once, with error bounds.

Each lane holds a basis whose last member is the *leader*, and one more row, the *follower*. A
Householder factorisation, which needs no pivoting and so suits vector lanes, gives the ray that is
orthogonal to all members but the leader, and the follower's coefficients in the basis.

Error bounds. Write u for the unit of rounding, ε for `product_error`, M for the exact basis as
columns, and R for the computed triangle. One reflection of a vector of m entries errs by at most
(6m + 22)u of its length, so M = QR + Δ with Q orthogonal and ‖Δ‖ ≤ √r (r(6r + 22)u + ε). Putting
absolute values in R, negative off the diagonal, and solving against ones gives z with
‖R⁻¹‖ ≤ ‖z‖. If ‖z‖ ‖Δ‖ ≤ 1/4 then M is invertible and ‖M⁻¹‖ ≤ 4/3 ‖z‖. Any computed solution
is within ‖M⁻¹‖ times its exact residual of the true one. The code takes 2‖z‖ for ‖M⁻¹‖, which
covers rows of length up to 1 + ε and the rounding of the bounds themselves.

The ray's product with each member is computed to within ε, hence the √r ε in its residual. The
coefficients' residual is computed to within ε times 1 plus the sum of their sizes.
"""

from typing import Any, NamedTuple

import numpy as np

from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import (
    above,
    aligned_zeros,
    filler,
    fma,
    loader,
    magnitude,
    root,
    store,
    with_sign_of,
)
from labelings.exact.conditioning import ROUNDING

DRAWS = 16
load, fill = loader(DRAWS), filler(np.float64, DRAWS)

RAY, COEFFICIENTS, _DIAGONAL, _SCALE, _GROWTH = range(5)
RAY_ERROR, COEFFICIENT_ERROR = range(2)


class Systems(NamedTuple):
    given: np.ndarray  # [column, entry, lane]: the basis, then the follower
    factored: np.ndarray  # R above the diagonal, and the reflectors on and below it
    vectors: np.ndarray  # [RAY and so on, entry, lane]
    errors: np.ndarray  # [RAY_ERROR or COEFFICIENT_ERROR, lane]


def empty_systems(rank: int) -> Systems:
    matrix = (rank + 1, rank, DRAWS)
    return Systems(*map(aligned_zeros, (matrix, matrix, (5, rank, DRAWS), (2, DRAWS))))


@kernel
def solve(systems: Systems, product_error: float) -> int:
    """Fill the unit rays, positive on the leaders, the coefficients, and the errors of both.

    A ray's error covers its product with any unit row. Returns a bit for each lane whose bounds
    hold.
    """
    rank = systems.given.shape[1]
    _factor(systems)
    growth = _inverse_bound(systems)
    perturbation = np.sqrt(rank) * (rank * (6 * rank + 22) * ROUNDING + product_error)
    sound = above(fill(0.25), growth * perturbation)

    residual, on_leader = _ray(systems)
    ray_error = 2.0 * growth * (residual + np.sqrt(rank) * product_error) + product_error
    store(systems.errors, (RAY_ERROR, 0), ray_error)

    residual, size = _coefficients(systems)
    error = 2.0 * growth * (residual + (size + 1.0) * product_error)
    store(systems.errors, (COEFFICIENT_ERROR, 0), error)
    return sound & above(on_leader, ray_error)


@inlined
def _product(a: np.ndarray, j: int, b: np.ndarray, k: int, start: int) -> Any:
    value = fill(0.0)
    for i in range(start, a.shape[1]):
        value = fma(load(a, (j, i, 0)), load(b, (k, i, 0)), value)
    return value


@inlined
def _reflect(systems: Systems, k: int, target: np.ndarray, j: int) -> None:
    """Apply reflector `k` to `target[j]`."""
    factored = systems.factored
    amount = _product(factored, k, target, j, k) * load(systems.vectors, (_SCALE, k, 0))
    for i in range(k, factored.shape[1]):
        store(target, (j, i, 0), fma(load(factored, (k, i, 0)), amount, load(target, (j, i, 0))))


@inlined
def _factor(systems: Systems) -> None:
    factored, rank = systems.factored, systems.given.shape[1]
    for j in range(rank + 1):
        for i in range(rank):
            store(factored, (j, i, 0), load(systems.given, (j, i, 0)))
        for k in range(j):
            _reflect(systems, k, factored, j)
        if j < rank:
            head = load(factored, (j, j, 0))
            length = with_sign_of(root(_product(factored, j, factored, j, j)), head)
            store(factored, (j, j, 0), head + length)
            store(systems.vectors, (_DIAGONAL, j, 0), length * -1.0)
            store(systems.vectors, (_SCALE, j, 0), -1.0 / (length * (head + length)))


@inlined
def _inverse_bound(systems: Systems) -> Any:
    vectors, rank = systems.vectors, systems.given.shape[1]
    for i in range(rank - 1, -1, -1):
        value = fill(1.0)
        for j in range(rank - 1, i, -1):
            entry = magnitude(load(systems.factored, (j, i, 0)))
            value = fma(entry, load(vectors, (_GROWTH, j, 0)), value)
        store(vectors, (_GROWTH, i, 0), value / magnitude(load(vectors, (_DIAGONAL, i, 0))))
    return root(_product(vectors, _GROWTH, vectors, _GROWTH, 0))


@inlined
def _ray(systems: Systems) -> tuple[Any, Any]:
    """Take the last column of Q. Return its residual's length and its product with the leader."""
    vectors, rank = systems.vectors, systems.given.shape[1]
    for i in range(rank - 1):
        store(vectors, (RAY, i, 0), fill(0.0))
    toward_leader = with_sign_of(fill(1.0), load(vectors, (_DIAGONAL, rank - 1, 0)))
    store(vectors, (RAY, rank - 1, 0), toward_leader)
    for k in range(rank - 1, -1, -1):
        _reflect(systems, k, vectors, RAY)
    squares = fill(0.0)
    for j in range(rank - 1):
        value = _product(systems.given, j, vectors, RAY, 0)
        squares = fma(value, value, squares)
    return root(squares), _product(systems.given, rank - 1, vectors, RAY, 0)


@inlined
def _coefficients(systems: Systems) -> tuple[Any, Any]:
    """Substitute back. Return the residual's length and the sum of the coefficients' sizes."""
    vectors, rank = systems.vectors, systems.given.shape[1]
    size, squares = fill(0.0), fill(0.0)
    for i in range(rank - 1, -1, -1):
        value = _remainder(systems.factored, vectors, i, i + 1) / load(vectors, (_DIAGONAL, i, 0))
        store(vectors, (COEFFICIENTS, i, 0), value)
        size += magnitude(value)
    for i in range(rank):
        value = _remainder(systems.given, vectors, i, 0)
        squares = fma(value, value, squares)
    return root(squares), size


@inlined
def _remainder(matrix: np.ndarray, vectors: np.ndarray, i: int, start: int) -> Any:
    """Entry `i` of the last column, less the columns from `start` on times their coefficients."""
    rank, value = matrix.shape[1], fill(0.0)
    for j in range(rank - 1, start - 1, -1):
        value = fma(load(matrix, (j, i, 0)), load(vectors, (COEFFICIENTS, j, 0)), value)
    return load(matrix, (rank, i, 0)) - value
