"""Proved limits on what a network shatters, for when its labelings cannot be listed."""

from typing import Any

import numpy as np

from labelings.capacity.access import draws_in_time, first_neuron, most_labelings
from labelings.capacity.traces import essential, halving_columns
from labelings.combinatorics import cover_bound
from labelings.errors import TooLarge
from labelings.parallel import Runner, Seed
from labelings.parallel.deadline import Deadline

_DRAWS = 4096
_WORK_PER_COUNT = 1e7
_MOST_REJECTED = 200


def some_labelings(network: Any, seed: Seed, deadline: Deadline, runner: Runner) -> np.ndarray:
    """Labelings that the network can give. Their law does not matter to a lower bound."""
    return draws_in_time(network, _DRAWS, "layerwise", seed, deadline, 0.6, runner).labels


def shattered_set(network: Any, seed: Seed, deadline: Deadline, runner: Runner) -> np.ndarray:
    """The larger of a set that slabs shatter, and one that some draws shatter."""
    rows = _shattered_by_slabs(network, seed.child(0), deadline.share(0.5))
    if 2 ** (len(rows) + 1) > _DRAWS or deadline.passed:
        return rows
    matrix, columns = essential(some_labelings(network, seed.child(1), deadline, runner))
    return max(rows, columns[list(halving_columns(matrix))], key=len)


def _shattered_by_slabs(network: Any, seed: Seed, deadline: Deadline) -> np.ndarray:
    """Independent rows, and as many more in general position as slabs can serve.

    A network can copy one neuron, which shatters independent rows. In general position, two hidden
    neurons can also enclose any `rank − 1` points, and no others, in a thin slab. The output then
    names the rarer label's points, so `k` slabs shatter `2k(rank − 1) + 1` points.
    """
    neuron = first_neuron(network)
    rows = neuron._independent_rows()
    slabs = network.hidden[0] // 2
    others = np.setdiff1d(np.arange(network.n_examples), rows)
    most, rejected = 2 * slabs * (neuron.rank - 1) + 1, 0
    for row in seed.generator().permutation(others):
        if len(rows) >= most or rejected == _MOST_REJECTED or deadline.passed:
            break
        larger = np.append(rows, row)
        try:
            count = neuron._restrict(larger).count(max_work=_WORK_PER_COUNT, workers=1)
        except TooLarge:
            break
        # Only points in general position meet Cover's bound.
        if count == cover_bound(len(larger), neuron.rank):
            rows = larger
        else:
            rejected += 1
    return rows


def dimension_bound(network: Any) -> int:
    """One less than the first size at which the growth bound falls short of every labeling."""
    sizes = range(1, network.n_examples + 1)
    short = (
        size
        for size, most in zip(sizes, most_labelings(network, sizes), strict=True)
        if most < 2**size
    )
    return next(short, network.n_examples + 1) - 1
