"""What the measures need from a class: its table if that is small, and else draws and limits."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from labelings.combinatorics import cover_bound
from labelings.errors import InputError, TooLarge
from labelings.models.draws import Draws
from labelings.models.finite import FiniteClass
from labelings.models.model import HypothesisClass
from labelings.models.network import Network
from labelings.models.neuron import Neuron
from labelings.parallel import Runner, Seed
from labelings.parallel.deadline import Deadline

_MOST_LISTED = 2**17
_MOST_LISTED_ENTRIES = 2**24
_MOST_NETWORK_WORK = 2e8
_FEWEST_DRAWS = 16


def check_class(model: Any) -> None:
    if not isinstance(model, HypothesisClass):
        raise InputError(
            f"Expected a Neuron, a Network or a FiniteClass, not {type(model).__name__}. "
            "Wrap data in Neuron(X), or a table of hypotheses in FiniteClass(matrix)."
        )


def listed(model: Any, deadline: Deadline, runner: Runner) -> FiniteClass | None:
    """The class as a table, in the order of `enumerate`, unless that is large or slow to make."""
    check_class(model)
    if isinstance(model, FiniteClass):
        return model
    most = min(_MOST_LISTED, _MOST_LISTED_ENTRIES // model.n_examples)
    if isinstance(model, Neuron) and 2**model.rank > most:
        return None
    limit = {"max_work": _MOST_NETWORK_WORK} if isinstance(model, Network) else {}
    batches: list[np.ndarray] = []
    total = 0
    try:
        for batch in model.enumerate(**limit, **runner.quiet().options):
            total += len(batch)
            if total > most or (batches and deadline.passed):
                return None
            batches.append(batch.labels)
    except TooLarge:
        return None
    return FiniteClass(np.concatenate(batches))


def draws_in_time(
    model: Any,
    wanted: int,
    method: str,
    seed: Seed,
    deadline: Deadline,
    part: float,
    runner: Runner,
) -> Draws:
    """`wanted` draws, or as many as fit in this part of the time left.

    Trial draws set the number and are thrown away, so the number cannot depend on those returned.
    """

    def draw(size: int, seed: Seed, runner: Runner) -> Draws:
        return model.sample(size, method=method, rng=seed.generator(), **runner.options)

    draw(1, seed.child(1), runner.quiet())  # keeps compiling and setting up out of the trials
    size, trial, deadline = wanted, _FEWEST_DRAWS, deadline.share(part)
    while math.isfinite(deadline.left) and trial < wanted:
        started = time.perf_counter()
        draw(trial, seed.child(trial), runner.quiet())
        took = time.perf_counter() - started
        size = min(wanted, max(int(trial * deadline.left / took), trial))
        if size == wanted or size < 16 * trial:
            break
        trial *= 4
    return draw(size, seed.child(0), runner)


def first_neuron(network: Any) -> Neuron:
    """A neuron of the network's first layer, on its own."""
    return Neuron(network._points)


def most_labelings(model: Any, sizes: Iterable[int]) -> Iterator[int]:
    """For each size, a proved limit on the labelings of any so many of the class's examples."""
    if isinstance(model, FiniteClass):
        return (min(model.count(), 2**size) for size in sizes)
    if isinstance(model, Neuron):
        return (cover_bound(size, model.rank) for size in sizes)
    rank = first_neuron(model).rank
    return (_network_bound(model, rank, size) for size in sizes)


def _network_bound(network: Any, rank: int, size: int) -> int:
    """The product of Cover's bounds over the neurons. Past the first layer, inputs are bits."""
    bound, points = 1, size
    for width in (*network.hidden, 1):
        bound = min(bound * cover_bound(points, rank) ** min(width, size), 2**size)
        points, rank = min(points, 2 ** min(width, size)), width + 1
    return bound
