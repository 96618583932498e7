"""Several chains side by side: choosing their steps, running them, and judging the result."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.chain import Chain
from labelings.arrangement.samplers.walks import Walk
from labelings.errors import warn
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.diagnostics import diagnose

CHAINS = 8
_PILOT_DRAWS = 50  # for each chain
_WATCHED_DRAWS = 20_000  # for each chain
_STATISTICS = 12
# The modelled time on one core that default steps may take, for the pilot and for the draws.
_WALK_SECONDS, _CHAIN_SECONDS = 10, 200

_PROMISES = {
    "chain": Guarantee(
        kind="asymptotic",
        method="chain",
        statement="The draws come from a Markov chain on NBC sets that is uniform in the limit",
    ),
    "lazy-walk": Guarantee(
        kind="asymptotic",
        method="lazy-walk",
        statement="The draws come from a lazy walk on chambers that is uniform in the limit",
    ),
    "walk": Guarantee(
        kind="biased",
        method="walk",
        statement="The draws come from a walk that in the limit favours chambers by their faces",
    ),
}


def mover_for(geometry: Geometry, method: str) -> Chain | Walk:
    return Chain(geometry) if method == "chain" else Walk(geometry, lazy=method == "lazy-walk")


class _Ensemble:
    def __init__(self, geometry: Geometry, method: str, seed: Seed, runner: Runner) -> None:
        self.geometry, self.seed, self.runner = geometry, seed, runner
        self.mover = mover_for(geometry, method)
        rng = seed.child(0).generator()
        self.states = [self.mover.start(rng) for _ in range(CHAINS)]
        self.rounds = 0
        self.directions = rng.standard_normal((geometry.n, _STATISTICS))
        self.directions[:, 0] = 1

    def run(self, draws: int, steps: int) -> Iterator[list[Chambers]]:
        """`draws` from each chain, in rounds of bounded time and memory."""
        most = min(0.25 / (steps * self.mover.step_seconds), self.geometry.chambers_within(2**21))
        for done in range(0, draws, math.ceil(most)):
            self.rounds += 1
            amount, seed = min(math.ceil(most), draws - done), self.seed.child(self.rounds)
            tasks = [(state, amount, steps, seed.child(k)) for k, state in enumerate(self.states)]
            results = list(self.runner.map(_run_one, self.mover, tasks))
            self.states = [state for state, _ in results]
            yield [chambers for _, chambers in results]

    def watch(self, parts: list[Chambers]) -> np.ndarray:
        """The watched statistics: the sum of the signs, and random weighted sums."""
        signs = np.stack([self.geometry.unpack(part.packed) for part in parts])
        if isinstance(self.mover, Chain):
            signs = signs * signs[:, :, :1]  # its fresh coin for the side would hide slow mixing
        return signs @ self.directions

    def steps_to_forget(self, seconds: float) -> int:
        """Four times the steps at which a pilot's draws are nearly uncorrelated, or a limit."""
        steps = self.mover.fewest_steps
        with self.runner.track("Tuning the chains, steps", None) as advance:
            while CHAINS * _PILOT_DRAWS * steps * self.mover.step_seconds <= seconds:
                traces = []
                for parts in self.run(_PILOT_DRAWS, steps):
                    traces.append(self.watch(parts))
                    advance(CHAINS * len(parts[0]) * steps)
                ess, _ = diagnose(np.concatenate(traces, axis=1))
                if not ess < 0.4 * CHAINS * _PILOT_DRAWS:
                    break
                steps *= 2 if ess > 0.1 * CHAINS * _PILOT_DRAWS else 4
        return 4 * steps


def _run_one(mover: Any, task: tuple[np.ndarray, int, int, Seed]) -> tuple[np.ndarray, Chambers]:
    state, draws, steps, seed = task
    return mover.run(state, draws, steps, seed.generator())


def markov_chambers(
    geometry: Geometry, method: str, size: int, steps: int | None, seed: Seed, runner: Runner
) -> Iterator[tuple[Chambers, Guarantee]]:
    """Batches of draws. The last one's guarantee has the diagnostics."""
    ensemble, each = _Ensemble(geometry, method, seed, runner), math.ceil(size / CHAINS)
    if steps is None:
        each, mover = max(each, _PILOT_DRAWS), ensemble.mover
        seconds = _CHAIN_SECONDS if method == "chain" else _WALK_SECONDS
        affordable = int(seconds / (CHAINS * each * mover.step_seconds))
        fewest = 4 * mover.fewest_steps if method == "chain" else 1
        steps = max(min(ensemble.steps_to_forget(seconds / 4), affordable), fewest)
    if method == "chain":
        # It starts from the empty set, far from a typical one.
        list(ensemble.run(1, 8 * ensemble.mover.fewest_steps))
    promise = replace(_PROMISES[method], steps=steps)
    traces, drawn = [], 0
    held: list[Chambers] = []
    for parts in ensemble.run(each, steps):
        if drawn < _WATCHED_DRAWS * CHAINS:
            traces.append(ensemble.watch(parts))
        if drawn < size:
            yield from ((chambers, promise) for chambers in held)
            held = [Chambers.joined(parts, size - drawn)]
        drawn += CHAINS * len(parts[0])
    has_choice = geometry.n > (1 if method == "chain" else geometry.affine)
    yield held[0], _judged(promise, np.concatenate(traces, axis=1), size, has_choice)


def _judged(promise: Guarantee, traces: np.ndarray, size: int, has_choice: bool) -> Guarantee:
    ess, r_hat = diagnose(traces) if has_choice else (CHAINS * traces.shape[1], 1.0)
    ess *= size / (CHAINS * traces.shape[1])
    found = f"effective sample size {ess:,.0f} of {size:,}, R-hat {r_hat:.3f}"
    if math.isnan(ess):
        found = "too few or too alike to check"
    if not (r_hat <= 1.1 and ess >= min(size / 4, 100)):
        warn(
            f"The chains of method {promise.method!r} are too short to trust ({found}, with "
            f"steps={promise.steps:,}). Raise steps or size, or use a stronger method."
        )
    statement = f"{promise.statement} ({promise.steps:,} steps apart; {found})."
    return replace(promise, statement=statement, ess=ess, r_hat=r_hat)
