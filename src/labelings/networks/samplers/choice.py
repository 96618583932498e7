"""Choosing between the chain and the sequential sampler, neither of which has a known distance.

The chain errs towards simple labelings, the more so as more rows are free. The sequential sampler
errs most where few are. On every network whose truth is known, they change places near one half.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from labelings.networks.batches import NetworkBatch
from labelings.networks.samplers.chain import DescriptionChain, NetworkChainSampler
from labelings.networks.samplers.limits import is_affordable, is_bearable
from labelings.networks.samplers.sequential import Sequential
from labelings.networks.samplers.trials import SEARCH_BUDGET
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.sampling.sampler import Sampler
from labelings.work import AFFORDABLE

_FEWEST_FOR_A_MEAN = 100

NetworkSampler = Sampler[Shape, NetworkBatch]


class ChainOrSequential(NetworkSampler):
    """What `"auto"` asks of either. A subclass names this before the sampler among its bases.

    Attributes:
        passed_over: The better one, if `is_auto_choice` took this one because that is too slow.
    """

    passed_over: str | None = None

    def pair(self) -> tuple[NetworkSampler, Sequential]:
        return NetworkChainSampler(self.subject), Sequential(self.subject)

    def description_chain(self) -> DescriptionChain | None:
        return DescriptionChain.of(self.subject)

    def last_resort(self, quicker: NetworkSampler) -> NetworkSampler | None:
        """If both are too slow. The chain on descriptions refuses no number of draws."""
        chain, _ = self.pair()
        return chain if self.description_chain() else None

    def ranked(self, size: int) -> list[NetworkSampler]:
        """The better first. A chain that can afford its search is uniform, and has no rival."""
        (chain, sequential), described = self.pair(), self.description_chain()
        if described and described.for_draws(size).budget == SEARCH_BUDGET:
            return [chain]
        return [sequential, chain] if sequential.sequence.free_share >= 0.5 else [chain, sequential]

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        ranked = self.ranked(size)
        taken = self._best_in_reach(ranked, size, runner)
        if taken is None or taken.name != self.name:
            return False
        self.passed_over = None if taken.name == ranked[0].name else ranked[0].name
        return True

    def _best_in_reach(
        self, ranked: list[NetworkSampler], size: int, runner: Runner
    ) -> NetworkSampler | None:
        for sampler in ranked:
            work = sampler.work(size, runner)
            if work <= runner.work and is_affordable(work, size):
                return sampler
        quicker = min(ranked, key=lambda sampler: sampler.work(size, runner))
        if is_bearable(quicker.work(size, runner), size):
            return quicker
        return self.last_resort(quicker)

    def fallback_warning(self) -> str | None:
        return self.passed_over and (
            f"Method {self.passed_over!r} would likely be nearer to uniform, but is too slow for "
            f"so many draws, so they use {self.name!r}."
        )

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        return self.with_warning(super().batches(size, steps, seed, runner))  # type: ignore[safe-super]

    def with_warning(self, batches: Iterator[NetworkBatch]) -> Iterator[NetworkBatch]:
        """Saved draws keep their guarantee, so it too says if the better one was passed over."""
        if not self.passed_over:
            return batches
        note = ChainOrSequential.fallback_warning(self)
        return (
            replace(b, guarantee=replace(b.guarantee, statement=f"{b.guarantee} {note}"))
            for b in batches
        )


def second_opinion(
    samplers: Sequence[Sampler], size: int, runner: Runner
) -> tuple[str, int] | None:
    """If `"auto"` takes one of the two: the other, and as many of the draws as that can afford."""
    taken = next(sampler for sampler in samplers if sampler.is_auto_choice(size, runner))
    if not isinstance(taken, ChainOrSequential):
        return None
    other = next((sampler for sampler in taken.ranked(size) if sampler.name != taken.name), None)
    fewer = size
    while other is not None and fewer >= min(size, _FEWEST_FOR_A_MEAN):
        if other.work(fewer, runner) <= AFFORDABLE:
            return other.name, fewer
        fewer = fewer * 4 // 5
    return None


class AutoChain(ChainOrSequential, NetworkChainSampler):
    pass


class AutoSequential(ChainOrSequential, Sequential):
    pass
