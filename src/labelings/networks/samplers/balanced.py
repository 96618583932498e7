"""The trials of the exact sampler, with a budget for each search.

A proposal whose search is left open is kept. Every least description is kept too, so the law is
within the open share of uniform, and the run measures that share.
"""

from collections.abc import Iterator
from dataclasses import replace

from labelings.errors import TooLarge, warn
from labelings.networks.batches import NetworkBatch
from labelings.networks.listing import WIDEST
from labelings.networks.samplers.choice import AutoChain, AutoSequential
from labelings.networks.samplers.exact import ExactNetworkSampler
from labelings.networks.samplers.fitted import CoinFits, Fitted
from labelings.networks.samplers.limits import is_affordable, is_hopeless
from labelings.networks.samplers.trials import LEAST, SEARCH_BUDGET, NetworkTrials
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.sampler import Sampler
from labelings.work import Work

_BALANCED = Guarantee(
    kind="approximate",
    method="balanced",
    statement="The draws are independent, and uniform but for searches that ran out of budget.",
)
_MOST_UNPROVED = 0.5  # Past it the distance says little, and the chain has this law at less cost.


class Balanced(Sampler[Shape, NetworkBatch]):
    name, kind = "balanced", "approximate"
    summary = "independent, at a measured distance from uniform"
    budget = SEARCH_BUDGET

    def work(self, size: int, runner: Runner) -> Work:
        return self._trials().work_for(size)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        if not is_affordable(self.work(size, runner), size):
            return False
        fits = CoinFits.of(self.subject)
        most = 1 - fits.rate if fits.nearly_all else _MOST_UNPROVED
        return self._trials().unproved_share <= most

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        if is_hopeless(self.work(size, runner), size):
            return self._substitute(size, runner).batches(size, None, seed, runner)
        promise = replace(_BALANCED, log10_growth_bound=self.subject.log10_growth_bound)
        return self._trials().draws(size, promise, seed, runner)

    def _substitute(self, size: int, runner: Runner) -> Sampler[Shape, NetworkBatch]:
        """The method serves every narrow network, also where its own trials are out of reach."""
        if self.subject.widths[0] <= WIDEST:
            methods = ExactNetworkSampler, Fitted, AutoChain, AutoSequential
            for sampler in (method(self.subject) for method in methods):
                if sampler.is_auto_choice(size, runner):
                    if sampler.kind != "exact":
                        warn(f"'balanced' is out of reach, so these draws use {sampler.name!r}.")
                    return sampler
        raise TooLarge(
            f"'balanced' needs a first layer of {WIDEST} neurons or fewer, later layers that can "
            "be listed, and few features. Use method 'auto'."
        )

    def _trials(self) -> NetworkTrials:
        return NetworkTrials.of(self.subject, LEAST, self.budget)
