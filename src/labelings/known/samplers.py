"""The samplers of a model with known labels, strongest promise first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from labelings.errors import TooLarge
from labelings.known.agreeing import EXACT_WORK, Agreeing
from labelings.known.networks import AgreeingNetworks
from labelings.known.supersets import Superset
from labelings.networks.batches import NetworkBatch
from labelings.networks.samplers.chain import DescriptionChain
from labelings.networks.samplers.choice import ChainOrSequential, NetworkSampler
from labelings.networks.samplers.fitted import CoinFits, Fitted
from labelings.networks.samplers.sequential import RowByRow, Sequential
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble, MarkovChain, run_work
from labelings.sampling.sampler import EXACT, Batch, Sampler, concatenated
from labelings.work import AFFORDABLE, HOPELESS, OPERATION, Work

_STEPS_OF_A_DRAW: Work = 0.004  # by default
_BATCH_BYTES = 2**22
_MOST_MISSES = 5000
_COMMON = 0.01  # past this share of the trials, rejection is worth more work


class ExactGivenSampler(Sampler[Agreeing, Batch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform, by list or rejection"

    def work(self, size: int, runner: Runner) -> Work:
        _, _, work = self.subject.exact_plan(size, runner)
        return work + size * self.subject.n / 8 * OPERATION

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        superset, lists, work = self.subject.exact_plan(size, runner)
        if not self.subject.has_other_methods:
            return True
        if lists:
            return work <= EXACT_WORK and superset.kept(runner) is not None
        return work <= EXACT_WORK or _rejects_few(superset, size, runner)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        superset, lists, work = self.subject.exact_plan(size, runner)
        which = f"labelings that {self.subject.which}"
        statement = f"The draws are independent, and exactly uniform over the {which}."
        law = replace(EXACT, statement=statement)
        if lists and work <= HOPELESS and (kept := superset.kept(runner)) is not None:
            if not kept:
                raise self.subject.nothing_agrees(runner)
            return _from_list(replace(kept[0], guarantee=law), size, seed)
        if superset.rate(runner) > _COMMON or superset.rejection_work(size, runner) <= HOPELESS:
            return (replace(b, guarantee=law) for b, _ in superset.by_rejection(size, seed, runner))
        self.subject.member(runner)
        remedy = "Use method 'auto'." if self.subject.has_other_methods else "Allow more errors."
        raise TooLarge(
            f"The {which} are too rare to draw by rejection, and cannot be listed in reasonable "
            f"work. {remedy}"
        )


def _rejects_few(superset: Superset, size: int, runner: Runner) -> bool:
    """Whether trials that agree are common, and enough of them are within reach."""
    if (rate := superset.rate(runner)) <= _COMMON:
        return False
    is_bearable = superset.rejection_work(size, runner) <= 5 * AFFORDABLE
    return is_bearable or superset.sampler.is_auto_choice(math.ceil(size / rate), runner)


def _from_list(whole: Batch, size: int, seed: Seed) -> Iterator[Batch]:
    rng, block = seed.generator(), max(_BATCH_BYTES // (whole.packed.shape[1] + 8), 1)
    for start in range(0, size, block):
        yield whole.take(rng.integers(len(whole), size=min(block, size - start)))


class GivenChainSampler(Sampler[Agreeing, Batch]):
    name, kind = "chain", "asymptotic"
    summary = "a Markov chain, for when exact draws are out of reach"
    takes_steps = True

    def work(self, size: int, runner: Runner) -> Work:
        if (chain := self.subject.chain) is None:
            return math.inf
        return run_work(chain, size, 4 * chain.fewest_steps, confined=chain.fewest_steps // 2)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        self.subject.member(runner)
        return True

    def fallback_warning(self) -> str:
        return _not_exact(self.subject, self.name)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        self.subject.member(runner)
        chain = _checked(self.subject.chain, self.work(size, runner), self.subject)
        return Ensemble(chain, seed, runner).batches(size, steps, _work_for_steps(size))


def _not_exact(agreeing: Agreeing, method: str) -> str:
    return (
        f"The labelings that {agreeing.which} are too many to list and too rare for rejection, so "
        f"these draws use method {method!r}, and are not exactly uniform."
    )


def _checked(chain: MarkovChain | None, work: Work, agreeing: Agreeing) -> MarkovChain:
    """The chain, made to give only labelings that agree."""
    if chain is None or work == math.inf:
        raise TooLarge("The chain finds no labeling that agrees, or is too slow. Use 'auto'.")
    return _Filtered(chain, agreeing) if agreeing.filters_chain else chain


def _work_for_steps(size: int) -> Work:
    return EXACT_WORK + _STEPS_OF_A_DRAW * size


class _Filtered:
    """A chain for one condition, watched only while it meets the others too."""

    def __init__(self, chain: MarkovChain, agreeing: Agreeing) -> None:
        self.chain, self.agreeing = chain, agreeing
        self.start, self.signs, self.step_work = chain.start, chain.signs, chain.step_work
        self.promise, self.has_choice = chain.promise, chain.has_choice
        self.labels_per_draw = chain.labels_per_draw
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


class _GivenNetworkSampler(NetworkSampler):
    """A network's own method, with its pilots taken from `agreeing`."""

    def __init__(self, agreeing: AgreeingNetworks) -> None:
        super().__init__(agreeing.model.shape)
        self.agreeing = agreeing


class _GivenFitted(_GivenNetworkSampler, Fitted):
    @property
    def fits(self) -> CoinFits:
        return self.agreeing.fits

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        self.agreeing.member(runner)
        if self.agreeing.unsettled:
            raise TooLarge("'fitted' serves only known labels with no errors allowed. Use 'auto'.")
        return super().batches(size, steps, seed, runner)


class _GivenChoice(_GivenNetworkSampler, ChainOrSequential):
    def pair(self) -> tuple[NetworkSampler, Sequential]:
        return _GivenChain(self.agreeing), _GivenSequential(self.agreeing)

    def description_chain(self) -> DescriptionChain | None:
        return cast(DescriptionChain | None, self.agreeing.chain)

    def last_resort(self, quicker: NetworkSampler) -> NetworkSampler:
        return super().last_resort(quicker) or quicker

    def fallback_warning(self) -> str:
        return f"{_not_exact(self.agreeing, self.name)} {super().fallback_warning() or ''}".strip()


class _GivenSequential(_GivenChoice, Sequential):
    @property
    def sequence(self) -> RowByRow:
        return self.agreeing.sequence


class _GivenChain(_GivenChoice):
    name, kind, summary = "chain", "approximate", GivenChainSampler.summary
    takes_steps = True

    def work(self, size: int, runner: Runner) -> Work:
        return chain.work_for(size) if (chain := self._chain(size)) else math.inf

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        self.agreeing.member(runner)
        chain = _checked(self._chain(size), self.work(size, runner), self.agreeing)
        described = self.description_chain()
        ensemble = Ensemble(chain, seed, runner, described and replace(described, budget=0.0))
        return self.with_warning(ensemble.batches(size, steps, _work_for_steps(size)))

    def _chain(self, size: int) -> DescriptionChain | SliceChain | None:
        chain = self.description_chain()
        return chain.for_draws(size) if chain else self.agreeing.slice_chain


GIVEN_SAMPLERS = ExactGivenSampler, GivenChainSampler
GIVEN_NETWORK_SAMPLERS = ExactGivenSampler, _GivenFitted, _GivenSequential, _GivenChain


def samplers_of(agreeing: Agreeing) -> list[Sampler]:
    if isinstance(agreeing, AgreeingNetworks):
        return [sampler(agreeing) for sampler in GIVEN_NETWORK_SAMPLERS]
    if agreeing.chain is None:
        return [ExactGivenSampler(agreeing)]
    return [sampler(agreeing) for sampler in GIVEN_SAMPLERS]
