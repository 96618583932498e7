"""The ensemble of chains, on a toy chain whose correlations are known."""

import numpy as np
import pytest

from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.ensemble import Ensemble
from labelings.sampling.sampler import Batch

RHO = 0.6


class Sticky:
    """Each step keeps each of 64 bits with chance RHO, and otherwise flips a coin for it."""

    promise = Guarantee(kind="asymptotic", method="chain", statement="A toy")
    labels_per_draw, fewest_steps, warm_up_steps, step_work, has_choice = 64, 1, 0, 1e-6, True

    def start(self, rng):
        return rng.random(64) < 0.5

    def run(self, state, draws, steps, rng):
        drawn = []
        for _ in range(draws):
            state = np.where(rng.random(64) < RHO**steps, state, self.start(rng))
            drawn.append(state)
        return state, Batch(np.packbits(drawn, axis=1), self.promise)

    def signs(self, packed):
        return 2.0 * np.unpackbits(packed, axis=1) - 1


@pytest.mark.filterwarnings("ignore:The chains of method")
@pytest.mark.parametrize("size", [1, 20, 100, 250, 392, 400, 2000])
def test_the_effective_size_is_not_overstated_and_few_draws_are_spread_out(size):
    batches = list(Ensemble(Sticky(), Seed(0), Runner()).batches(size, None, work=0))
    law = batches[-1].guarantee
    assert sum(map(len, batches)) == size
    assert (law.steps > 1) == (size < 400)
    true = size * (1 - RHO**law.steps) / (1 + RHO**law.steps)
    assert 0.3 * true <= law.ess <= 1.1 * true
