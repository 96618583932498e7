"""The samplers of a model with known labels, strongest promise first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from labelings.errors import TooLarge
from labelings.known.agreeing import EXACT_WORK, Agreeing
from labelings.known.networks import AgreeingNetworks
from labelings.networks.batches import NetworkBatch
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.samplers.choice import Rival
from labelings.networks.samplers.fitted import CoinFits, Fitted
from labelings.networks.samplers.sequential import RowByRow, Sequential
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble, MarkovChain, run_work
from labelings.sampling.sampler import EXACT, Batch, Sampler, concatenated
from labelings.work import HOPELESS, OPERATION, Work

_STEPS_OF_A_DRAW: Work = 0.004  # by default
_BATCH_BYTES = 2**22
_MOST_MISSES = 5000


class ExactGivenSampler(Sampler[Agreeing, Batch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform, by list or rejection"

    def work(self, size: int, runner: Runner) -> Work:
        _, _, work = self.subject.exact_route(size, runner)
        return work + size * self.subject.n / 8 * OPERATION

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        superset, lists, work = self.subject.exact_route(size, runner)
        if not self.subject.has_other_methods or (not lists and superset.rate(runner) > 0.01):
            return True
        return work <= EXACT_WORK and (not lists or superset.kept(runner) is not None)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        superset, lists, work = self.subject.exact_route(size, runner)
        which = f"labelings that {self.subject.which}"
        statement = f"The draws are independent, and exactly uniform over the {which}."
        law = replace(EXACT, statement=statement)
        if lists and work <= HOPELESS and (kept := superset.kept(runner)) is not None:
            if not kept:
                raise self.subject.nothing_agrees(runner)
            return _from_list(replace(kept[0], guarantee=law), size, seed)
        if superset.rate(runner) > 0.01 or superset.rejection_work(size, runner) <= HOPELESS:
            return (replace(b, guarantee=law) for b, _ in superset.by_rejection(size, seed, runner))
        self.subject.member(runner)
        remedy = "Use method 'auto'." if self.subject.has_other_methods else "Allow more errors."
        raise TooLarge(
            f"The {which} are too rare to draw by rejection, and cannot be listed in reasonable "
            f"work. {remedy}"
        )


def _from_list(whole: Batch, size: int, seed: Seed) -> Iterator[Batch]:
    rng, block = seed.generator(), max(_BATCH_BYTES // (whole.packed.shape[1] + 8), 1)
    for start in range(0, size, block):
        yield whole.take(rng.integers(len(whole), size=min(block, size - start)))


class GivenChainSampler(Sampler[Agreeing, Any]):
    name, kind = "chain", "asymptotic"
    summary = "a Markov chain, for when exact draws are out of reach"
    takes_steps = True

    def chain_for(self, size: int) -> Any:
        return self.subject.chain

    def probe(self) -> MarkovChain | None:
        """A cheaper chain for the `Ensemble` to tune by, if there is one."""
        return None

    def work(self, size: int, runner: Runner) -> Work:
        chain = self.chain_for(size)
        return run_work(chain, size, 4 * chain.fewest_steps, confined=chain.fewest_steps // 2)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        self.subject.member(runner)
        return True

    def fallback_warning(self) -> str:
        return (
            f"The labelings that {self.subject.which} are too many to list and too rare for "
            "rejection, so these draws use method 'chain', and are not exactly uniform."
        )

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Any]:
        self.subject.member(runner)
        if self.work(size, runner) == math.inf:
            raise TooLarge("The chain finds no labeling that agrees, or is too slow. Use 'auto'.")
        chain = self.chain_for(size)
        chain = _Filtered(chain, self.subject) if self.subject.filters_chain else chain
        work = EXACT_WORK + _STEPS_OF_A_DRAW * size
        return Ensemble(chain, seed, runner, self.probe()).batches(size, steps, work)


class _Filtered:
    """A chain for one condition, watched only while it meets the others too."""

    def __init__(self, chain: MarkovChain, agreeing: Agreeing) -> None:
        self.chain, self.agreeing = chain, agreeing
        self.start, self.signs, self.step_work = chain.start, chain.signs, chain.step_work
        self.promise, self.labels, self.has_choice = chain.promise, chain.labels, chain.has_choice
        self.fewest_steps, self.warm_up_steps = chain.fewest_steps, chain.warm_up_steps

    def run(
        self, state: Any, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[Any, Batch]:
        parts, misses = [], 0
        while draws:
            state, batch = self.chain.run(state, draws, steps, rng)
            parts.append(batch.take(self.agreeing.agrees(batch)))
            draws, misses = draws - len(parts[-1]), 0 if len(parts[-1]) else misses + len(batch)
            if misses > _MOST_MISSES:
                raise TooLarge(
                    "A chain follows one call of given, and it hardly ever meets the others. Put "
                    "all the known labels in one call."
                )
        return state, concatenated(parts)


class _Fitted(Fitted):
    subject: Any

    @property
    def fits(self) -> CoinFits:
        return self.subject.fits

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        self.subject.member(runner)
        if self.subject.loose:
            raise TooLarge("'fitted' serves only known labels with no errors allowed. Use 'auto'.")
        return super().batches(size, steps, seed, runner)


class _Rival(Rival):
    def pair(self) -> tuple[Sampler[Any, NetworkBatch], Sequential]:
        return _Chain(self.subject), _Sequential(self.subject)

    def description_chain(self) -> DescriptionChain | None:
        return self.subject.chain

    def last_resort(self, quicker: Sampler[Any, NetworkBatch]) -> Sampler[Any, NetworkBatch]:
        return super().last_resort(quicker) or quicker

    def fallback_warning(self) -> str:
        return (
            "The labelings that agree are too many to list and too rare for rejection, so these "
            f"draws use method {self.name!r}, and are not exactly uniform. "
            f"{super().fallback_warning() or ''}"
        ).strip()


class _Chain(_Rival, GivenChainSampler):
    kind = "approximate"
    subject: AgreeingNetworks

    def chain_for(self, size: int) -> DescriptionChain | SliceChain | None:
        chain = self.description_chain()
        return chain.for_draws(size) if chain else self.subject.slice_chain

    def work(self, size: int, runner: Runner) -> Work:
        return chain.work_for(size) if (chain := self.chain_for(size)) else math.inf

    def probe(self) -> DescriptionChain | None:
        return (chain := self.description_chain()) and replace(chain, budget=0.0)


class _Sequential(_Rival, Sequential):
    @property
    def sequence(self) -> RowByRow:
        return self.subject.sequence


GIVEN_SAMPLERS = ExactGivenSampler, GivenChainSampler
GIVEN_NETWORK_SAMPLERS: list[type[Sampler]] = [ExactGivenSampler, _Fitted, _Sequential, _Chain]


def samplers_of(agreeing: Agreeing) -> list[Sampler]:
    if isinstance(agreeing, AgreeingNetworks):
        return [sampler(agreeing) for sampler in GIVEN_NETWORK_SAMPLERS]
    if agreeing.chain is None:
        return [ExactGivenSampler(agreeing)]
    return [sampler(agreeing) for sampler in GIVEN_SAMPLERS]
