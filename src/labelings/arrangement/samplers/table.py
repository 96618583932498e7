"""One entry to all the samplers of chambers."""

from collections.abc import Iterator

from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.gaussian import GAUSSIAN, gaussian_chambers, gaussian_seconds
from labelings.arrangement.samplers.markov import markov_chambers, mover_for
from labelings.arrangement.samplers.recursive import (
    recursive_chambers,
    recursive_guarantee,
    recursive_seconds,
)
from labelings.arrangement.samplers.uniform import EXACT, UniformSampler, uniform_chambers
from labelings.errors import warn
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee

METHODS = ("exact", "chain", "lazy-walk", "walk", "recursive", "gaussian")

_AFFORDABLE_SECONDS = 120


def choose_method(geometry: Geometry, size: int) -> str:
    sampler = UniformSampler.of(geometry)
    if sampler.is_affordable(size, _AFFORDABLE_SECONDS):
        return "exact"
    warn(
        f"The exact sampler accepted {sampler.hits} of {sampler.trials:,} proposals on this input, "
        "so these draws use method 'chain', which is uniform only in the limit."
    )
    return "chain"


def modelled_seconds(geometry: Geometry, method: str, size: int) -> float:
    """The time of `size` draws on one core; for a Markov chain, at the fewest useful steps."""
    if method == "exact":
        return UniformSampler.of(geometry).seconds_for(size)
    if method == "gaussian":
        return size * gaussian_seconds(geometry)
    if method == "recursive":
        return size * recursive_seconds(geometry)
    mover = mover_for(geometry, method)
    return size * mover.fewest_steps * mover.step_seconds * (4 if method == "chain" else 1)


def draw_chambers(
    geometry: Geometry, method: str, size: int, steps: int | None, seed: Seed, runner: Runner
) -> Iterator[tuple[Chambers, Guarantee]]:
    if method == "exact":
        return ((c, EXACT) for c in uniform_chambers(geometry, size, seed, runner))
    if method == "gaussian":
        return ((c, GAUSSIAN) for c in gaussian_chambers(geometry, size, seed, runner))
    if method == "recursive":
        guarantee = recursive_guarantee(geometry)
        return ((c, guarantee) for c in recursive_chambers(geometry, size, seed, runner))
    return markov_chambers(geometry, method, size, steps, seed, runner)
