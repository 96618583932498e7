"""The samplers that are right in the limit: the chain on NBC sets, and Wu and Santhanam's walks."""

from abc import abstractmethod
from collections.abc import Iterator

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.chain import NbcChain
from labelings.arrangement.samplers.uniform import ChamberTrials
from labelings.arrangement.samplers.walks import Walk
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble, MarkovChain, run_work
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import AFFORDABLE, QUICK, Work


class _ChainSampler(Sampler[Geometry, Batch]):
    takes_steps = True
    allowed_work: Work = 5 * QUICK  # for the default steps

    @abstractmethod
    def chain(self) -> MarkovChain: ...

    def work(self, size: int, runner: Runner) -> Work:
        chain = self.chain()
        return run_work(chain, size, chain.fewest_steps * (4 if chain.warm_up_steps else 1))

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        self.subject.rows  # noqa: B018 (built once here, not once in each worker)
        return Ensemble(self.chain(), seed, runner).batches(size, steps, self.allowed_work)


class NbcChainSampler(_ChainSampler):
    name, kind, summary = "chain", "asymptotic", "a Markov chain that is uniform in the limit"
    allowed_work = AFFORDABLE

    def chain(self) -> MarkovChain:
        return NbcChain(self.subject)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return True

    def fallback_warning(self) -> str:
        return (
            f"{ChamberTrials.of(self.subject).pilot_summary}, so these draws use method 'chain', "
            "which is uniform only in the limit."
        )


class LazyWalkSampler(_ChainSampler):
    name, kind, summary = "lazy-walk", "asymptotic", "a slow walk that is uniform in the limit"

    def chain(self) -> MarkovChain:
        return Walk(self.subject, lazy=True)


class WalkSampler(_ChainSampler):
    name, kind, summary = "walk", "biased", "a walk that favours chambers with many faces"

    def chain(self) -> MarkovChain:
        return Walk(self.subject, lazy=False)
