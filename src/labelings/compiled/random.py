"""Random numbers inside kernels: Doty-Humphrey's SFC64, on a state that NumPy seeded."""

from typing import Any

import numpy as np
from numba import uint64

from labelings.compiled import inlined
from labelings.compiled.lanes import high_product


def random_state(rng: np.random.Generator) -> np.ndarray:
    """Four words that the functions below advance in place."""
    return np.random.SFC64(rng.integers(2**63, size=4)).state["state"]["state"]


@inlined
def random_word(state: np.ndarray) -> Any:
    a, b, c, counter = state[0], state[1], state[2], state[3]
    word = a + b + counter
    state[0] = b ^ (b >> uint64(11))
    state[1] = c + (c << uint64(3))
    state[2] = ((c << uint64(24)) | (c >> uint64(40))) + word
    state[3] = counter + uint64(1)
    return word


@inlined
def random_below(state: np.ndarray, bound: int) -> Any:
    """An exactly uniform integer in `range(bound)`, by Lemire's multiply-and-reject."""
    span = uint64(bound)
    while True:
        word = random_word(state)
        low = word * span
        if low >= span or low >= (uint64(0) - span) % span:
            return np.int64(high_product(word, span))


@inlined
def random_unit(state: np.ndarray) -> float:
    """A uniform float in [0, 1)."""
    return (random_word(state) >> uint64(11)) * 2.0**-53
