"""Proved limits on eigenvalues, from a Cholesky factorisation in floats."""

import math

import numpy as np

_ROUNDING = 2.0**-53


def eigenvalue_bound(matrix: np.ndarray, estimate: float, *, lift: float) -> float:
    """A number proved to exceed every eigenvalue of the symmetric matrix with this upper triangle.

    The first number tried is `estimate + lift`, and the positive `lift` grows until one is proved.

    If Cholesky's algorithm finishes on `C = λI − B`, of order `n`, then `C + E` is positive
    semidefinite for some `E` with `|E|₂ ≤ γ / (1 − γ) · trace C`. Here `γ ≈ (n + 1)u`, with the
    unit roundoff `u`. Forming the diagonal adds at most `u · trace C`. The margin covers both.
    """
    from scipy import linalg

    n = len(matrix)
    while True:
        guess = estimate + lift
        shifted = np.negative(matrix, dtype=np.float64)
        shifted[np.diag_indices(n)] += guess
        margin = 4 * (n + 2) * _ROUNDING * float(shifted.trace())
        try:
            linalg.cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            lift *= 4
        else:
            return math.nextafter(guess + margin, math.inf)
