"""What the measures take from a model: its table if that is small, and otherwise draws."""

import math
import time

import numpy as np

from labelings.models.core import Core
from labelings.models.draws import Draws
from labelings.parallel import Runner, Seed

_MOST_LISTED = 2**17
_MOST_LISTED_ENTRIES = 2**24
_FEWEST_DRAWS, _USEFUL_DRAWS = 16, 200
_MOST_CHAIN_DRAWS = 2000
_MOST_SECONDS = 600  # modelled, for when there is no time limit


def listed(core: Core, runner: Runner) -> np.ndarray | None:
    """The model as a table, in the order of `enumerate`, unless that is large or slow to make."""
    if core.hypotheses is not None:
        return core.hypotheses
    most = min(_MOST_LISTED, _MOST_LISTED_ENTRIES // max(core.n, 1))
    if core.fewest_labelings() > most or (listing := core.quick_listing(runner.quiet())) is None:
        return None
    batches: list[np.ndarray] = []
    total = 0
    for batch in listing:
        total += len(batch)
        if total > most or (batches and runner.deadline.passed):
            return None
        batches.append(batch.labels)
    return np.concatenate(batches)


def draws_in_time(core: Core, wanted: int, method: str, seed: Seed, runner: Runner) -> Draws:
    """`wanted` draws, or as many as fit in the time left.

    Trial draws set the number and are thrown away, so the number cannot depend on those returned.
    """
    sampler = core.sampler(method, min(wanted, _USEFUL_DRAWS), runner)
    if sampler.takes_steps:  # each trial would pay for tuning the chains
        affordable = runner.deadline.allowance / sampler.seconds(1, runner)
        size = int(min(wanted, _MOST_CHAIN_DRAWS, max(affordable, _USEFUL_DRAWS)))
        return core.sample(size, sampler.name, seed.child(0), runner)
    if (seconds := sampler.seconds(wanted, runner)) > _MOST_SECONDS:
        wanted = min(wanted, max(int(wanted * _MOST_SECONDS / seconds), _USEFUL_DRAWS))
    core.sample(1, sampler.name, seed.child(1), runner.quiet())  # compiles and sets up
    size, trial = wanted, _FEWEST_DRAWS
    while math.isfinite(runner.deadline.left) and trial < wanted:
        started = time.perf_counter()
        core.sample(trial, sampler.name, seed.child(trial), runner.quiet())
        took = time.perf_counter() - started
        size = min(wanted, max(int(trial * runner.deadline.left / took), trial))
        if size == wanted or size < 16 * trial:
            break
        trial *= 4
    return core.sample(size, sampler.name, seed.child(0), runner)
