"""Learners whose state is their weights, in single precision."""

import math

import numpy as np
from scipy.special import expit

from labelings.checks import real_or_nan, shown, whole_number
from labelings.errors import InputError
from labelings.learners.base import (
    Learner,
    checked_examples,
    checked_rng,
    checked_state,
    checked_step,
)

_SINGLE = np.dtype("<f4")
_LARGEST = float(np.finfo(np.float32).max)


def _state_of(weights: np.ndarray) -> int:
    if not np.abs(weights).max() < _LARGEST:
        raise InputError("The weights overflowed. Scale the features down, or lower the rate.")
    return int.from_bytes(weights.astype(_SINGLE).tobytes(), "little")


def _weights_of(state: int, bits: int) -> np.ndarray:
    return np.frombuffer(state.to_bytes(bits // 8, "little"), _SINGLE).astype(float)


class Perceptron(Learner):
    """Rosenblatt's rule with a bias: add each misclassified example. It takes 32 bits a weight.

    Example:
        >>> learner = lb.learners.Perceptron(2)
        >>> state = learner.update(0, [1, 0], False)
        >>> learner.predict(state, [[1, 0], [-2, 0]]).tolist()
        [False, True]
    """

    bits: int

    def __init__(self, features: int) -> None:
        self.features = whole_number("features", features, least=1)
        self.bits = 32 * (self.features + 1)

    def update(self, state: int, x: np.ndarray, label: bool) -> int:
        state, x, label = checked_step(self, state, x, label)
        weights = _weights_of(state, self.bits)
        if (x @ weights[:-1] + weights[-1] >= 0) == label:
            return state
        sign = 1 if label else -1
        weights[:-1] += sign * x
        weights[-1] += sign
        return _state_of(weights)

    def predict(self, state: int, X: np.ndarray) -> np.ndarray:
        state, X = checked_state(self, state), checked_examples(self, X)
        weights = _weights_of(state, self.bits)
        return X @ weights[:-1] + weights[-1] >= 0


class SGDNetwork(Learner):
    """One hidden layer of ReLUs, with a gradient step on the logistic loss for each example.

    It takes 32 bits for each of its `hidden · (features + 2) + 1` weights.

    Args:
        features: The length of an example.
        hidden: The number of hidden units.
        rate: The fixed step size, which suits features of about unit size.

    Example:
        >>> lb.learners.SGDNetwork(3, hidden=4).bits
        672
    """

    bits: int
    features: int

    def __init__(self, features: int, *, hidden: int = 16, rate: float = 0.05) -> None:
        self.features = whole_number("features", features, least=1)
        self._hidden = whole_number("hidden", hidden, least=1)
        if not 0 < real_or_nan(rate) < math.inf:
            raise InputError(f"rate must be a positive number, not {shown(rate)}.")
        self._rate: float = float(rate)
        self.bits = 32 * (self._hidden * (self.features + 2) + 1)

    def _layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views of the hidden weights, the hidden biases and the output weights."""
        table = weights[:-1].reshape(-1, self._hidden)
        return table[:-2], table[-2], table[-1]

    def start(self, rng: np.random.Generator) -> int:
        rng, weights = checked_rng(rng), np.zeros(self.bits // 32)
        inner, biases, outer = self._layers(weights)
        inner += rng.normal(0, math.sqrt(2 / self.features), inner.shape)
        biases -= inner.sum(axis=0) / 2  # each unit starts by halving the unit cube
        outer += rng.normal(0, math.sqrt(1 / self._hidden), outer.shape)
        return _state_of(weights)

    def update(self, state: int, x: np.ndarray, label: bool) -> int:
        state, x, label = checked_step(self, state, x, label)
        weights = _weights_of(state, self.bits)
        inner, biases, outer = self._layers(weights)
        activity = np.maximum(x @ inner + biases, 0)
        step = self._rate * (label - expit(activity @ outer + weights[-1]))
        hidden_step = step * outer * (activity > 0)
        inner += x[:, None] * hidden_step
        biases += hidden_step
        outer += step * activity
        weights[-1] += step
        return _state_of(weights)

    def predict(self, state: int, X: np.ndarray) -> np.ndarray:
        state, X = checked_state(self, state), checked_examples(self, X)
        weights = _weights_of(state, self.bits)
        inner, biases, outer = self._layers(weights)
        return np.maximum(X @ inner + biases, 0) @ outer + weights[-1] >= 0
