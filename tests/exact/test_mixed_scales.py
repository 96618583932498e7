"""Draws, counts, lists, `realize` and fits on tables that mix scales, against exact answers."""

import slow

import labelings as lb


def test_an_outlying_row_times_its_own_cofactors_stays_exact():
    outlier = [1268264758, 6557679761, 8836798356, 1465613382]
    rows = [[0, 1, 0, 0], [0] * 4, [0, 0, 2, 2], outlier, [2, 2, 1, 1], [0, 1, 2, 2], [1, 1, 0, 2]]
    truth = slow.chambers(slow.with_ones(rows))
    assert len(truth) == 106
    assert slow.chi_square(lb.Neuron(rows).sample(50_000, rng=0).labels, truth) > slow.LEVEL
