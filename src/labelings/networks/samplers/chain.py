"""Markov chains, for where too few independent proposals are irredundant.

The limit of the chain on descriptions gives a labeling a chance in proportion to its irredundant
ones. A search on a budget then passes over most of those that are not least. That chain needs a
list of the tails, so wider and deeper networks have that of `slice_chain`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labelings.errors import TooLarge
from labelings.networks.batches import NetworkBatch
from labelings.networks.costs import Costs
from labelings.networks.descriptions import Descriptions
from labelings.networks.descriptions.chain import DEPENDENT
from labelings.networks.descriptions.search import FOUND, OPEN
from labelings.networks.descriptions.workspace import Workspace, can_describe, joined
from labelings.networks.samplers.trials import SEARCH_BUDGET
from labelings.networks.shape import Shape
from labelings.networks.slice_chain.chain import STEPS_WORK, SliceChain
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.ensemble import Ensemble, run_work
from labelings.sampling.known import Known
from labelings.sampling.sampler import Sampler
from labelings.work import AFFORDABLE, PILOT, Work

_COOLING_STAGES, _SWEEPS_PER_STAGE = 12, 12
_PILOT_VISITS, _FEWEST_VISITS = 256, 8
_STAGE_WORK: Work = 0.03
_PILOT_WORK: Work = PILOT / 2
_STUCK_WORK: Work = AFFORDABLE / 6
_SEARCH_WORK: Work = AFFORDABLE / 3  # for all the draws together
_LEAST_BUDGET: Work = 1e-3  # for one of them
_START_TRIES = 200


def inverse_temperature(shape: Shape) -> float:
    """The chain's β. With more members, each must be less apt to be redundant."""
    return max(3.0, 1 + math.log(shape.widths[0] * (shape.geometry.rank - 1)))


@dataclass(frozen=True, eq=False)
class DescriptionChain:
    """A `MarkovChain` on descriptions. A step is a *visit*: a sweep that ends with no penalty.

    Attributes:
        budget: For the search on each draw, or 0 for none.
        visit_work: What a visit took in a pilot on a fixed seed.
        search_work: The same for all the searches behind one draw, at the full budget.
        kept_rate: The share of the visits that the search kept.
    """

    shape: Shape
    costs: Costs
    budget: Work = 0.0
    visit_work: Work = math.inf
    search_work: Work = math.inf
    kept_rate: float = 1.0
    has_choice, fewest_steps, warm_up_steps = True, 1, 32

    @classmethod
    def of(cls, shape: Shape, known: Known | None = None) -> "DescriptionChain | None":
        """None where there is no chain, or its pilot made too few visits."""
        if not can_describe(shape) or (costs := Costs.of(shape.geometry, known)).allowed < 0:
            return None
        if known is not None:
            return _piloted(cls(shape, costs))
        if "chain" not in shape.memo:
            shape.memo["chain"] = _piloted(cls(shape, costs))
        return shape.memo["chain"]

    def for_draws(self, size: int) -> "DescriptionChain":
        """With as much of the search as so many draws can afford, unless it decides nothing."""
        if self.search_work == math.inf:
            return self
        allowed = max(_SEARCH_WORK / max(size, 1), _LEAST_BUDGET)
        budget = SEARCH_BUDGET if self.search_work <= allowed else allowed * self.kept_rate
        return replace(self, budget=budget)

    def work_for(self, size: int) -> Work:
        searching = min(self.search_work, self.for_draws(size).budget / self.kept_rate)
        rank = self.shape.geometry.rank
        confined = rank * self.shape.widths[0] if len(self.costs.rows) else 0
        return run_work(self, size, 4 * rank, confined=confined) + size * searching

    @property
    def promise(self) -> Guarantee:
        search = "and a search on a budget corrects" if self.budget else "with no search to correct"
        return Guarantee(
            kind="approximate",
            method="chain",
            statement=f"The draws come from a Markov chain, {search} for the labelings that it "
            "can meet in more than one way",
            log10_growth_bound=self.shape.log10_growth_bound,
        )

    @property
    def labels_per_draw(self) -> int:
        return self.shape.n_given * sum(self.shape.widths)

    @property
    def step_work(self) -> Work:
        return self.visit_work

    def signs(self, packed: np.ndarray) -> np.ndarray:
        signs = self.shape.geometry.unpack(packed)
        return signs if len(self.costs.rows) else signs * signs[:, :1]

    def start(self, rng: np.random.Generator) -> Descriptions:
        """An independent proposal, cooled from where the penalty hardly matters."""
        workspace = Workspace(self.shape, rng)
        state = _independent_proposal(workspace)
        for beta in np.linspace(0.5, inverse_temperature(self.shape), _COOLING_STAGES):
            workspace.run_chain(state, beta, self.costs, sweeps=_SWEEPS_PER_STAGE, work=_STAGE_WORK)
        return state

    def run(
        self, state: Descriptions, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[Descriptions, NetworkBatch]:
        workspace, state, parts = Workspace(self.shape, rng), state.take([0]), []
        while draws:
            work = _STUCK_WORK + 100 * steps * self.visit_work
            _, found = workspace.run_chain(
                state,
                inverse_temperature(self.shape),
                self.costs,
                work=work,
                records=draws,
                visits_apart=steps,
            )
            if not len(found.tables):
                raise TooLarge("The chain has stopped finding new networks. Use another method.")
            if self.budget:
                found = found.take(workspace.seek_lesser(found, self.budget) != FOUND)
            parts.append(found)
            draws -= len(found.tables)
        found = joined(parts)
        found = found if len(self.costs.rows) else workspace.with_random_signs(found)
        return state, workspace.batch(found, self.promise)


def _independent_proposal(workspace: Workspace) -> Descriptions:
    """Or, where such sets are too rare, empty ones."""
    for _ in range(_START_TRIES):
        stop_if_asked()
        if workspace.run_chain(state := workspace.propose(1), 1.0, sweeps=0)[0] != DEPENDENT:
            return state
    state.sets[:] = -1
    return state


def _piloted(chain: DescriptionChain) -> DescriptionChain | None:
    rng = np.random.default_rng(0)
    state, workspace = chain.start(rng), Workspace(chain.shape, rng)
    _, found = workspace.run_chain(
        state,
        inverse_temperature(chain.shape),
        chain.costs,
        work=_PILOT_WORK,
        records=_PILOT_VISITS,
    )
    if (visits := len(found.tables)) < _FEWEST_VISITS:
        return None
    chain = replace(chain, visit_work=workspace.work_spent / visits)
    workspace, verdicts = Workspace(chain.shape, rng), []
    for i in rng.permutation(visits):
        if workspace.work_spent < _PILOT_WORK:
            verdicts.append(workspace.seek_lesser(found.take([i]), SEARCH_BUDGET)[0])
    if verdicts.count(OPEN) == len(verdicts):
        return chain
    kept = max(len(verdicts) - verdicts.count(FOUND), 1)
    return replace(chain, search_work=workspace.work_spent / kept, kept_rate=kept / len(verdicts))


def best_chain(shape: Shape) -> DescriptionChain | SliceChain | None:
    """The chain on descriptions where there is one: it is quicker, and with its search uniform."""
    return DescriptionChain.of(shape) or SliceChain.of(shape)


class NetworkChainSampler(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "chain", "approximate", "a Markov chain, at any width and depth"
    takes_steps = True

    def work(self, size: int, runner: Runner) -> Work:
        if isinstance(chain := best_chain(self.subject), SliceChain):
            return chain.work_for(size, _for_steps(runner))
        return math.inf if chain is None else chain.work_for(size)

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        if (chain := best_chain(self.subject)) is None:
            raise TooLarge("A step of 'chain' would take too long on this network. Use 'auto'.")
        if isinstance(chain, SliceChain):
            return Ensemble(chain, seed, runner).batches(size, steps, _for_steps(runner))
        work = max(STEPS_WORK, 4 * chain.work_for(size) if size > 1000 else 0)
        return Ensemble(chain.for_draws(size), seed, runner, probe=chain).batches(size, steps, work)


def _for_steps(runner: Runner) -> Work:
    """The rest is for the starts and the tuning."""
    return min(STEPS_WORK, runner.work / 2)
