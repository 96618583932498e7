"""One entry to all the samplers of chambers."""

from collections.abc import Iterator

from labelings.arrangement.decoder import Chambers
from labelings.arrangement.gaussian import GAUSSIAN, gaussian_chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.markov.ensemble import markov_chambers
from labelings.arrangement.recursive import recursive_chambers, recursive_guarantee
from labelings.arrangement.uniform import EXACT, UniformSampler, uniform_chambers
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
