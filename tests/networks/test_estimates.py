"""The annealed lower limit on a network's count, against lists and curves."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import slow

import labelings as lb
from labelings.models.model import core_of
from labelings.networks.samplers.fitted import CoinFits
from labelings.networks.slice_chain import annealing
from labelings.networks.slice_chain import chain as slice_chain
from labelings.networks.slice_chain.annealing import annealed_bounds, log_lower_limit, log_weight
from labelings.networks.slice_chain.chain import SliceChain, Sweeper
from labelings.parallel import Runner, Seed
from labelings.sampling.known import Known

GRID = list(itertools.product(range(3), repeat=2))
POINTS = np.random.default_rng(0).integers(-1000, 1001, (9, 2)) / 7


def curve(n, d):
    return np.arange(n)[:, None] ** np.arange(1, d + 1)


def count_on_curve(n, d, width):
    """A neuron changes sign d times at most, and any such changes can be had."""
    return 2 * sum(math.comb(n - 1, changes) for changes in range(width * d + 1))


def logs_of_runs(chain, runs, sweeps):
    rng = np.random.default_rng(0)
    return np.array([log_weight(chain, sweeps, rng) for _ in range(runs)])


def risk_taken(chain, count, sweeps):
    """How often a limit that may fail one time in five is too high."""
    pairs = logs_of_runs(chain, 100, sweeps).reshape(-1, 2)
    return np.mean([log_lower_limit(pair, 0.2) > math.log(count) for pair in pairs])


@pytest.mark.parametrize(
    ("X", "hidden", "known"),
    [
        (POINTS, [2], None),
        ([*GRID, (1, 1)], [2], None),
        (lb.families.cube_points(3), [2], None),
        (GRID, [2, 2], None),
        (GRID, [2], Known(np.array([1, 0, 0, 0, 1, 0, 0, -1, 0]), 0)),
        (GRID, [2], Known(np.array([1, -1, 1, 0, 1, 0, 0, -1, 0]), 1)),
    ],
    ids=["general position", "grid", "cube", "deep", "known", "errors allowed"],
)
def test_the_limit_covers_the_count_of_a_list(X, hidden, known):
    network, rng = lb.Network(X, hidden), np.random.default_rng(1)
    chain, table = SliceChain.of(core_of(network).shape, known), slow.listed(network)
    count = known.admits(np.packbits(table, axis=1)).sum() if known else len(table)
    assert risk_taken(chain, count, 40) <= 0.2
    # A long run's Z is near one over its labeling's chance, so the mean of ln Z is the entropy.
    draws = chain.run(chain.start(rng), 1500, 2, rng)[1].packed
    shares = np.unique(draws, axis=0, return_counts=True)[1] / len(draws)
    entropy = -shares @ np.log(shares) + len(shares) / (2 * len(draws))
    logs = logs_of_runs(chain, 30, 600)
    logs = logs[logs > -np.inf]
    error = logs.std() / math.sqrt(len(logs))
    assert error < 0.4
    assert entropy - 1 - 4 * error < logs.mean() < entropy + 4 * error


@pytest.mark.parametrize("sweeps", [4, 100])
@pytest.mark.parametrize(("n", "d", "width"), [(20, 1, 6), (16, 2, 3)])
def test_the_limit_covers_the_count_on_a_curve_however_short_the_runs(n, d, width, sweeps):
    chain = SliceChain.of(core_of(lb.Network(curve(n, d), [width])).shape)
    assert risk_taken(chain, count_on_curve(n, d, width), sweeps) <= 0.2


@pytest.mark.parametrize("chance", [0.01, 0.1, 0.5, 1])
@pytest.mark.parametrize("runs", [2, 8])
def test_the_limit_covers_the_mean_of_weights_that_are_all_or_nothing(runs, chance):
    risk = sum(
        math.comb(runs, hits) * chance**hits * (1 - chance) ** (runs - hits)
        for hits in range(runs + 1)
        if log_lower_limit(np.where(np.arange(runs) < hits, -math.log(chance), -np.inf), 0.05) > 0
    )
    assert risk <= 0.05


@pytest.mark.parametrize("hidden", [[6], [6, 3]], ids=str)
def test_a_wide_network_gets_a_lower_limit_above_the_proved_one(hidden):
    network, count = lb.Network(curve(90, 2), hidden), count_on_curve(90, 2, 6)
    found = network.estimate_count(rtol=0.9, confidence=1 - slow.LEVEL, rng=0)
    assert found.kind == "statistical"
    assert str(found).startswith("between")
    assert core_of(network).count_bounds().low < found.low <= count <= found.high
    assert found.low <= found.value <= found.high


def test_an_estimate_plans_on_the_work_that_it_is_given(monkeypatch):
    core, spent = core_of(lb.Network(curve(90, 1), [6])), []

    def counted(sweeper, *arguments):
        before, result = sweeper.callback.work, leg(sweeper, *arguments)
        spent.append(sweeper.callback.work - before)
        return result

    leg = annealing._anneal
    monkeypatch.setattr(annealing, "_anneal", counted)
    assert core.estimate(0.01, 0.95, Seed(0), Runner(1).limited_to(0.2)).kind == "statistical"
    assert 0.1 < sum(spent) < 0.4
    assert core.estimate(0.01, 0.95, Seed(0), Runner(1).limited_to(1e-4)).kind == "certified"


def test_a_run_with_no_exact_start_counts_for_nothing(monkeypatch):
    monkeypatch.setattr(slice_chain, "_PROPOSING_WORK", 0)
    core = core_of(lb.Network(curve(40, 1), [6]))
    assert not Sweeper(core.shape, np.random.default_rng(0)).is_from_prior
    found = annealed_bounds(core.shape, core.count_bounds(), 0.9, 0.95, Seed(0), Runner(1))
    assert found.low == core.count_bounds().low


def test_where_most_rows_are_free_they_give_the_limit(monkeypatch):
    monkeypatch.setattr(CoinFits, "of", lambda shape: CoinFits(shape, 0.0, math.inf))
    network, count = lb.Network(curve(50, 2), [10]), count_on_curve(50, 2, 10)
    found = network.estimate_count(rtol=0.9, confidence=1 - slow.LEVEL, rng=0)
    assert "free rows" in found.note
    assert (
        max(count / 2**10, core_of(network).count_bounds().low) < found.low <= count <= found.high
    )


def test_dear_later_layers_are_left_out():
    core, count = core_of(lb.Network(curve(90, 1), [6, 400, 400])), count_on_curve(90, 1, 6)
    found = annealed_bounds(
        core.shape, replace(core.count_bounds(), low=1), 0.9, 0.999, Seed(0), Runner(1)
    )
    assert count / 2**16 < found.low <= count
