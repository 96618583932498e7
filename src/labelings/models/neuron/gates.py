"""Activation patterns with float32 weights, as gates for convex ReLU training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelings.arrangement.points import float32_points
from labelings.errors import InputError, warn
from labelings.exact.conversion import rational_matrix
from labelings.exact.signs import nonnegative
from labelings.models.core import Core
from labelings.models.given import base_of
from labelings.models.neuron.core import NeuronCore, NeuronDraws
from labelings.parallel import Runner
from labelings.results import Displayed, Guarantee, plural


@dataclass(frozen=True, kw_only=True, eq=False)
class Gates(Displayed):
    """Distinct activation patterns, as gates for convex ReLU training.

    Gates without a bias convert to their `matrix`, so `X @ gates` and `np.asarray(gates)` work.

    Attributes:
        matrix: float32, of shape `(d, m)`.
        bias: float32, of shape `(m,)`; zeros for a neuron without a bias.
        patterns: bool, of shape `(n, m)`: `X @ matrix + bias >= 0`, in float32 or wider.
        unsafe: The gates for which float32 is not sure to give the pattern. They are kept in
            place, since redrawing them would bias the sample.
        guarantee: The law of the patterns.
    """

    matrix: np.ndarray
    bias: np.ndarray
    patterns: np.ndarray
    unsafe: np.ndarray
    guarantee: Guarantee

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.bias.any():
            raise InputError(
                "These gates have biases, which a matrix alone would lose. Use "
                "X @ gates.matrix + gates.bias, or draw them from Neuron(X, bias=False)."
            )
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def __str__(self) -> str:
        held = f"all but {len(self.unsafe):,}" if len(self.unsafe) else "all"
        return f"{plural(len(self.bias), 'gate')}; float32 holds {held}. {self.guarantee}"


def gates_of(draws: NeuronDraws, runner: Runner) -> Gates:
    core = draws._core
    points, safe = float32_points(core.geometry, draws._chamber_labels, runner)
    weights, unsafe = points[:, : core.n_features], np.flatnonzero(~safe)
    weights[weights * core.signs < 0] = 0  # as rounding may leave an unsafe gate
    if len(unsafe):
        warn(
            f"Float32 is not sure to give the patterns of {len(unsafe):,} of {len(draws):,} gates. "
            "They are listed in .unsafe, and were not redrawn."
        )
    return Gates(
        matrix=np.ascontiguousarray(weights.T),
        bias=points[:, -1].copy() if core.has_bias else np.zeros(len(draws), np.float32),
        patterns=draws.labels.T,
        unsafe=unsafe,
        guarantee=draws.guarantee,
    )


def labels_of_gates(core: Core, gates: Any) -> np.ndarray:
    """The labelings that a user's gates give."""
    if not isinstance(neuron := base_of(core), NeuronCore):
        raise InputError("gates can be audited for a Neuron only.")
    n_weights = neuron.n_features + neuron.has_bias
    if isinstance(gates, Gates):
        gates = np.vstack([gates.matrix, gates.bias])[:n_weights]
    weights = rational_matrix(gates, "gates").floats
    if len(weights) == n_weights:
        return nonnegative(neuron.data.matrix, weights.T)
    if len(weights) != neuron.n_features:
        more = ", or one more for the biases" if neuron.has_bias else ""
        raise InputError(
            f"gates must have one row for each of {neuron.n_features} features{more}, and one "
            f"column for each gate, not shape {weights.shape}."
        )
    warn(
        "The gates have no last row of biases, so those are taken as 0. To compare them with "
        "a neuron that has none, use bias=False (--no-bias)."
    )
    return nonnegative(neuron.points, weights.T)
