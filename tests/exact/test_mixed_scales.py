"""Draws, counts, lists, `realize` and fits on tables that mix scales, against exact answers."""

import mixed_scales
import numpy as np
import pytest
import slow

import labelings as lb

pytestmark = pytest.mark.filterwarnings("ignore::labelings.errors.LabelingsWarning")


def test_an_outlying_row_times_its_own_cofactors_stays_exact():
    outlier = [1268264758, 6557679761, 8836798356, 1465613382]
    rows = [[0, 1, 0, 0], [0] * 4, [0, 0, 2, 2], outlier, [2, 2, 1, 1], [0, 1, 2, 2], [1, 1, 0, 2]]
    truth = slow.chambers(slow.with_ones(rows))
    assert len(truth) == 106
    assert slow.chi_square(lb.Neuron(rows).sample(50_000, rng=0).labels, truth) > slow.LEVEL


@pytest.mark.parametrize("bits", range(18, 50, 3))
def test_draws_cover_just_the_labelings_of_a_table_with_an_outlying_row(bits):
    """With at most 114 labelings, 3000 draws miss one with a chance below 10⁻⁹."""
    rng = np.random.default_rng(bits)
    for _ in range(12):
        X = rng.integers(0, 3, (7, 4))
        X[rng.integers(7)] = rng.integers(2**bits, size=4)
        drawn = mixed_scales.codes_of(lb.Neuron(X).sample(3000, rng=rng, workers=1).labels)
        assert np.array_equal(np.unique(drawn), mixed_scales.labelings_of(slow.with_ones(X)))


def test_circuits_give_the_labelings_that_elimination_gives():
    for seed in range(30):
        rows = slow.exact(mixed_scales.table(seed)[0][:6])
        by_elimination = np.sort(mixed_scales.codes_of(list(slow.chambers(rows))))
        assert np.array_equal(mixed_scales.labelings_of(rows), by_elimination)


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_every_result_is_right_on_tables_that_mix_scales(first):
    found = {seed: mixed_scales.mismatches(seed) for seed in range(first, first + 50)}
    assert not {seed: names for seed, names in found.items() if names}
