"""What the measures take from a model: its table if that is small, and otherwise draws."""

from dataclasses import replace

import numpy as np

from labelings.models.core import Core
from labelings.models.drawing import chain_names, choose_sampler, stream
from labelings.models.draws import Draws, join
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.work import AFFORDABLE

_MOST_LISTED = 2**17
_MOST_LISTED_ENTRIES = 2**24
_FEWEST_DRAWS, _USEFUL_DRAWS = 16, 200
_MOST_CHAIN_DRAWS = 2000
GRACE_SECONDS = 0.3  # so that even with no time at all, a small class gets an answer


def listed(core: Core, runner: Runner) -> np.ndarray | None:
    """The model as a table, in the order of `enumerate`, unless that is large or slow to make."""
    with runner.until_deadline(grace=GRACE_SECONDS):
        return _listed(core, runner) if core.hypotheses is None else core.hypotheses
    return None


def _listed(core: Core, runner: Runner) -> np.ndarray | None:
    most = min(_MOST_LISTED, _MOST_LISTED_ENTRIES // max(core.n, 1))
    if core.fewest_labelings() > most or (listing := core.quick_listing(runner.quiet())) is None:
        return None
    batches: list[np.ndarray] = []
    total = 0
    for batch in listing:
        if (total := total + len(batch)) > most:
            return None
        batches.append(batch.labels)
    return np.concatenate(batches)


def draws_in_time(
    core: Core, wanted: int, method: str, seed: Seed, runner: Runner, *, all_of_them: bool = False
) -> Draws | None:
    """`wanted` draws, or as many as the runner's work affords. None if the deadline allows none.

    If the deadline cuts them short, slow draws are the likelier to be missing. Their guarantee then
    says so, and an interval from them is only a heuristic.
    """
    batches: list[Draws] = []
    with runner.until_deadline(grace=GRACE_SECONDS):
        size = wanted
        if not all_of_them:
            method, size = _affordable(core, wanted, method, runner)
        for batch in stream(core, size, method, seed, runner):
            batches.append(batch)
        return join(batches, size)
    size = sum(map(len, batches))
    if size < 2 or batches[-1].guarantee.method in chain_names(core):  # judged only at their end
        return None
    draws = join(batches, size)
    draws.guarantee = _cut_short(draws.guarantee)
    return draws


def _cut_short(law: Guarantee) -> Guarantee:
    return replace(
        law,
        kind="approximate" if law.kind == "exact" else law.kind,
        distance=None,
        statement=f"A time limit cut short a run of method {law.method!r}, which may favour the "
        "labelings that are quick to draw.",
    )


def _affordable(core: Core, wanted: int, method: str, runner: Runner) -> tuple[str, int]:
    sampler = choose_sampler(core, method, min(wanted, _USEFUL_DRAWS), runner)
    size, fewest = wanted, _FEWEST_DRAWS
    if sampler.takes_steps:  # fewer would need as long a run
        size, fewest = min(wanted, _MOST_CHAIN_DRAWS), _USEFUL_DRAWS
    while size > fewest and sampler.work(size, runner) > min(runner.work, 5 * AFFORDABLE):
        size = max(size * 3 // 4, fewest)
    return sampler.name, size
