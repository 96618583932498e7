"""Several Markov chains side by side: choosing their steps, running them, judging the result.

With default steps, fewer than about 400 draws are spread over a run that is long enough to judge
the chains by.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic, Protocol

import numpy as np

from labelings.errors import warn
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.diagnostics import diagnose
from labelings.sampling.sampler import Batch, Drawn, concatenated
from labelings.work import AFFORDABLE, SLICE, Work

CHAINS = 8
PILOT_DRAWS = 50  # for each chain
_WATCHED_DRAWS = 20_000  # for each chain
_STATISTICS = 12
_LABELS_PER_TASK = 2**21


class MarkovChain(Protocol[Drawn]):
    """One Markov chain. Its state is passed in and out, so that any worker can go on with it."""

    @property
    def promise(self) -> Guarantee:
        """With a statement that the diagnostics can finish."""

    @property
    def labels_per_draw(self) -> int:
        """Those of hidden neurons included."""

    @property
    def fewest_steps(self) -> int:
        """Between two draws, for them to be of any use."""

    @property
    def warm_up_steps(self) -> int:
        """To leave a start that is far from typical."""

    @property
    def step_work(self) -> Work:
        """That of one step."""

    @property
    def has_choice(self) -> bool:
        """Whether what `signs` gives can vary at all."""

    def start(self, rng: np.random.Generator) -> Any: ...

    def run(
        self, state: Any, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[Any, Drawn]:
        """The new state, and a draw after every `steps` steps."""

    def signs(self, packed: np.ndarray) -> np.ndarray:
        """±1 for each draw and row, less any fresh coin, which would hide slow mixing."""


def run_work(chain: MarkovChain, size: int, steps: int, *, confined: int = 0) -> Work:
    """The forecast for `size` draws so many steps apart. A few need as long a run as a pilot's.

    If known labels have `confined` so many weights, mixing slows as about the square of that.
    Tuning then takes more steps, as far as they are affordable.
    """
    pilot = CHAINS * PILOT_DRAWS
    work = (CHAINS * chain.warm_up_steps + (max(size, pilot) + pilot / 2) * steps) * chain.step_work
    return max(work, min(confined**2 / 12 * work, AFFORDABLE / 3))


class Ensemble(Generic[Drawn]):
    """`CHAINS` copies of a chain.

    Attributes:
        probe: What runs while no draws are kept: the chain, less any costly filter on its draws.
        traces: The statistics that judge a run, in parts `[chain, time, statistic]`.
    """

    def __init__(
        self,
        chain: MarkovChain[Drawn],
        seed: Seed,
        runner: Runner,
        probe: MarkovChain[Drawn] | None = None,
    ) -> None:
        self.chain, self.seed, self.runner, self.rounds = chain, seed, runner, 0
        self.step_work = chain.step_work  # if that takes a pilot, it runs once, and here
        self.states = list(runner.map(_start_one, chain, map(seed.child(0).child, range(CHAINS))))
        self.directions: np.ndarray | None = None
        self.probe = probe or chain
        self.traces: list[np.ndarray] = []

    def batches(self, size: int, steps: int | None, work: Work) -> Iterator[Drawn]:
        """`size` draws. Default steps may take about so much work, or the runner's."""
        each = math.ceil(size / CHAINS)
        if self.chain.warm_up_steps:
            list(self._run(self.probe, 1, self.chain.warm_up_steps))
        # With too few draws to judge the chains by, further ones are watched between them.
        between = round(PILOT_DRAWS / each) if steps is None and each < PILOT_DRAWS else 0
        if steps is None:
            steps = self._default_steps(each, min(work, self.runner.work))
        last, drawn = None, 0  # The last batch waits for the diagnostics.
        for parts in self._watched_run(each, between, steps):
            if drawn < size:
                if last is not None:
                    yield last
                last = concatenated(parts, size - drawn)
            drawn += CHAINS * len(parts[0])
        assert last is not None
        promise = replace(self.chain.promise, steps=steps * (between + 1))
        yield replace(last, guarantee=self._judged(promise, size, max(between, 1)))

    def _default_steps(self, each: int, work: Work) -> int:
        affordable = int(work / (CHAINS * max(each, PILOT_DRAWS) * self.step_work))
        fewest = 4 * self.chain.fewest_steps if self.chain.warm_up_steps else 1
        return max(min(self._steps_to_forget(work / 4), affordable), fewest)

    def _watched_run(self, draws: int, between: int, steps: int) -> Iterator[list[Drawn]]:
        """`_run`, which adds to the `traces`: from the draws, or from so many `between` them."""
        self.traces = []
        if between:
            for _ in range(draws):
                self.traces.extend(map(self._watch, self._run(self.probe, between, steps)))
                yield from self._run(self.chain, 1, steps)
            return
        watched = 0
        for parts in self._run(self.chain, draws, steps):
            if watched < _WATCHED_DRAWS:
                self.traces.append(self._watch(parts))
                watched += len(parts[0])
            yield parts

    def _run(self, chain: MarkovChain, draws: int, steps: int) -> Iterator[list[Drawn]]:
        """`draws` from each chain, in rounds of bounded time and memory."""
        by_time = 5 * SLICE / (steps * self.step_work)
        most = math.ceil(
            min(by_time, max(_LABELS_PER_TASK // max(self.chain.labels_per_draw, 1), 1))
        )
        for done in range(0, draws, most):
            self.rounds += 1
            amount, seed = min(most, draws - done), self.seed.child(self.rounds)
            tasks = [(state, amount, steps, seed.child(k)) for k, state in enumerate(self.states)]
            results = list(self.runner.map(_run_one, chain, tasks))
            self.states = [state for state, _ in results]
            yield [batch for _, batch in results]

    def _watch(self, parts: Sequence[Batch]) -> np.ndarray:
        """The watched statistics: the sum of the signs, and random weighted sums."""
        signs = np.stack([self.chain.signs(part.packed) for part in parts])
        if self.directions is None:
            rng = self.seed.child(0).generator()
            self.directions = rng.standard_normal((signs.shape[-1], _STATISTICS))
            self.directions[:, 0] = 1
        return signs @ self.directions

    def _steps_to_forget(self, work: Work) -> int:
        """Four times the steps at which a pilot's draws are nearly uncorrelated, or a limit."""
        steps = self.chain.fewest_steps
        with self.runner.track("Tuning the chains, steps") as advance:
            while CHAINS * PILOT_DRAWS * steps * self.step_work <= work:
                traces = []
                for parts in self._run(self.probe, PILOT_DRAWS, steps):
                    traces.append(self._watch(parts))
                    advance(CHAINS * len(parts[0]) * steps)
                ess, _ = diagnose(np.concatenate(traces, axis=1))
                if not ess < 0.4 * CHAINS * PILOT_DRAWS:
                    break
                steps *= 2 if ess > 0.1 * CHAINS * PILOT_DRAWS else 4
        return 4 * steps

    def _judged(self, promise: Guarantee, size: int, spacing: int) -> Guarantee:
        """The draws are at least `spacing` times as far apart as the traces' entries."""
        traces = np.concatenate(self.traces, axis=1)
        ess, r_hat = diagnose(traces) if self.chain.has_choice else (CHAINS * traces.shape[1], 1.0)
        # Correlations fall with the lag, so every t-th has at most 1/t of their sum.
        correlations = CHAINS * traces.shape[1] / ess - 1
        ess = size / (1 + correlations / spacing)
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


def _start_one(chain: MarkovChain, seed: Seed) -> Any:
    return chain.start(seed.generator())


def _run_one(chain: MarkovChain, task: tuple[Any, int, int, Seed]) -> tuple[Any, Any]:
    state, draws, steps, seed = task
    return chain.run(state, draws, steps, seed.generator())
