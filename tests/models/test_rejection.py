"""Rejection sampling, on trials whose hits say which trials they were."""

import numpy as np
import pytest
import slow
from scipy.stats import binomtest

from labelings.parallel import Runner, Seed
from labelings.sampling.rejection import Outcome, Trials, first_hits, run_pilot
from labelings.sampling.sampler import EXACT, Batch
from labelings.work import SLICE


class Bytes(Trials):
    """A trial is a random byte. It hits if that is below 32, and is unproved below 8."""

    work = 1e-3

    def __init__(self, pilot_rate):
        self.rate = pilot_rate

    def outcome(self, trials, rng):
        values = rng.integers(256, size=trials, dtype=np.uint8)
        places = np.flatnonzero(values < 32)
        draws = Batch(values[places, None], EXACT) if len(places) else None
        return Outcome(trials, places, draws, np.flatnonzero(values < 8))


@pytest.mark.parametrize("rate", [0.001, 1 / 7, 1])
@pytest.mark.parametrize("size", [1, 2, 50])
def test_the_tally_counts_up_to_the_last_hit_whatever_the_pilot_found(rate, size):
    made = 0

    def run(trials, seed):
        """Every seventh trial hits, and every other hit is unproved."""
        nonlocal made
        for start in range(0, trials, 10):
            numbers = made + 1 + np.arange(min(10, trials - start))
            made, places = numbers[-1], np.flatnonzero(numbers % 7 == 0)
            unproved = np.flatnonzero(numbers % 14 == 0)
            yield Outcome(len(numbers), places, Batch(numbers[places], EXACT), unproved)

    batches, tallies = zip(*first_hits(run, rate, size, Seed(0)), strict=True)
    assert np.concatenate([b.packed for b in batches]).tolist() == list(range(7, 7 * size + 1, 7))
    assert tallies[-1] == (size, 7 * size, size // 2)
    assert made < 7 * size + 10


@pytest.mark.parametrize("pilot_rate", [0.01, 0.125, 0.9])
def test_a_poor_pilot_biases_nothing_and_workers_change_nothing(pilot_rate):
    trials = Bytes(pilot_rate)
    alone, shared = (
        np.concatenate([b.packed for b in trials.draws(3000, EXACT, Seed(0), Runner(workers))])
        for workers in (1, 3)
    )
    assert np.array_equal(alone, shared)
    labels = np.unpackbits(alone, axis=1).astype(bool)
    every = np.unpackbits(np.arange(32, dtype=np.uint8)[:, None], axis=1).astype(bool)
    assert slow.chi_square(labels, set(slow.as_tuples(every))) > slow.LEVEL
    tally = trials.tally(3000, Seed(0), Runner(1))
    assert tally.unproved == (alone < 8).sum()
    assert binomtest(3000, tally.trials, 1 / 8).pvalue > slow.LEVEL


def test_a_pilot_ends_at_its_hits_or_within_a_slice_of_its_work():
    options = {"hits": 16, "work": 1, "first": 4}
    assert run_pilot(lambda trials: (trials // 4, 0), **options)[:2] == (16, 64)
    assert run_pilot(lambda trials: (trials, 0), **options, fewest_trials=500).trials == 512
    assert 1 <= run_pilot(lambda trials: (0, trials * 1e-4), **options).work <= 1 + 1.01 * SLICE
