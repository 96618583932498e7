"""VC dimension, growth, Rademacher complexity and shells of tables."""

import math
from fractions import Fraction

import numpy as np
import pytest
from capacity import slow_capacity as slow
from hypothesis import given

import labelings as lb
from labelings.capacity import patterns
from labelings.families import finite as named
from labelings.models.model import core_of


@given(slow.tables(rows=60, columns=8))
def test_vc_dimension_and_growth_match_brute_force(table):
    finite = lb.FiniteClass(table)
    vc, curve = lb.vc_dimension(finite), lb.growth_curve(finite)
    assert vc.low == vc.high == len(vc.examples) == slow.vc_dimension(table)
    assert slow.patterns(table, vc.examples) == 2**vc.low
    assert vc.kind == curve.kind == "exact"
    assert curve.sizes == list(range(1, table.shape[1] + 1))
    assert curve.low == curve.high == [slow.growth(table, size) for size in curve.sizes]
    assert [len(set(examples)) for examples in curve.examples] == curve.sizes
    assert [slow.patterns(table, examples) for examples in curve.examples] == curve.low


@given(slow.tables(rows=40, columns=8))
def test_the_search_alone_matches_brute_force_however_often_it_pauses(table):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patterns, "STEP_WORK", 1e-9)
        for size in range(1, table.shape[1] + 1):
            search = patterns.PatternSearch(np.ascontiguousarray(table), size, 0, 2**size)
            while not search.finished:
                search.advance()
            assert search.patterns == slow.growth(table, size)
            assert search.patterns == slow.patterns(table, search.columns)


@given(slow.tables(rows=60, columns=8))
def test_no_time_still_gives_true_limits(table):
    finite = lb.FiniteClass(table)
    vc, curve = lb.vc_dimension(finite, time_limit=0), lb.growth_curve(finite, time_limit=0)
    assert finite.shatters(vc.examples)
    assert vc.low <= slow.vc_dimension(table) <= vc.high
    for size, low, high, examples in zip(
        curve.sizes, curve.low, curve.high, curve.examples, strict=True
    ):
        assert low <= slow.patterns(table, examples) <= slow.growth(table, size) <= high


def test_the_search_beats_the_greedy_set():
    # Only the last three columns are shattered, and the first splits the rows more evenly.
    table = np.zeros((30, 25), bool)
    table[:8, -3:], table[8:, :22], table[8:23, 0] = slow.cube(3), np.eye(22), True
    assert lb.vc_dimension(lb.FiniteClass(table), time_limit=0).low < 3
    assert lb.vc_dimension(lb.FiniteClass(table)).examples.tolist() == [22, 23, 24]


def test_textbook_values():
    for finite, dimension in ((named.thresholds(200), 1), (named.intervals(40), 2)):
        vc, curve = lb.vc_dimension(finite, time_limit=None), lb.growth_curve(finite)
        assert (vc.low, vc.high) == (dimension, dimension)
        sauer = [sum(math.comb(k, i) for i in range(dimension + 1)) for k in curve.sizes]
        assert curve.low == curve.high == sauer


def test_theorem_5():
    bounds = lb.vc_dimension(named.intervals(30)).sample_bounds(epsilon=0.1, delta=0.05)
    assert bounds.lower_rate == pytest.approx((2 + math.log(20)) * 10)
    assert bounds.upper_rate == pytest.approx((2 * math.log(10) + math.log(20)) * 10)
    assert bounds.sufficient == math.ceil(math.log(466 * 20) * 10)


@pytest.mark.parametrize("sizes", [[], [0], [4], [1.5], 2])
def test_bad_sizes_are_named(sizes):
    with pytest.raises(lb.InputError, match="size"):
        lb.growth_curve(named.thresholds(3), sizes=sizes)


@given(slow.tables(rows=30, columns=9))
def test_rademacher_complexity_matches_brute_force(table):
    result = lb.rademacher_complexity(lb.FiniteClass(table))
    assert result.kind == "exact"
    assert result.value == pytest.approx(float(slow.rademacher(table)), abs=1e-15)


def test_rademacher_intervals_cover_and_ignore_the_workers():
    finite = named.intervals(12)
    truth = slow.rademacher(finite.matrix)
    results = [lb.rademacher_complexity(finite, size=100, rng=seed) for seed in range(200)]
    assert sum(result.low <= truth <= result.high for result in results) >= 190
    assert np.mean([result.value for result in results]) == pytest.approx(float(truth), abs=0.005)
    assert max(result.high - result.low for result in results) < 0.16
    one, three = (lb.rademacher_complexity(finite, size=500, rng=0, workers=w) for w in (1, 3))
    assert one == three
    hurried = lb.rademacher_complexity(finite, size=500, rng=0, time_limit=0)
    assert hurried.low < one.low <= truth <= one.high < hurried.high


@given(slow.tables(rows=30, columns=9))
def test_shells_match_a_scan(table):
    n = table.shape[1]
    shells = lb.shell_decomposition(lb.FiniteClass(table), table[0])
    errors = (table != table[0]).sum(axis=1).tolist()
    assert shells.counts.tolist() == [errors.count(e) for e in range(n + 1)]

    def survivors(m):
        return sum(Fraction(n - e, n) ** m for e in errors if e / n > 0.25)

    least = next(m for m in range(100) if survivors(m) <= 0.013)
    assert shells.sufficient_examples(delta=0.013) == least


def test_a_mixing_class_has_one_large_shell():
    parity, line = named.parities(6), named.thresholds(64)
    assert lb.shell_decomposition(parity, parity.matrix[5]).counts[[0, 32]].tolist() == [1, 62]
    assert lb.shell_decomposition(line, line.matrix[5]).counts.max() == 2


def test_a_count_with_only_bounds_still_limits_the_shells(monkeypatch):
    neuron, y = lb.Neuron(slow.cube(3)), [0, 1, 1, 0, 1, 0, 0, 1]
    true, core = lb.shell_decomposition(neuron, y).counts, core_of(neuron)
    monkeypatch.setattr("labelings.capacity.shells.listed", lambda *_: None)
    monkeypatch.setattr(core, "count_or_estimate", lambda *_: core.count_bounds())
    shells = lb.shell_decomposition(neuron, y, confidence=0.9999, rng=0)
    assert shells.counts is None
    assert ((shells.sizes.low <= true) & (true <= shells.sizes.high)).all()
    assert 0 < shells.sizes.low.sum() < shells.sizes.high.sum() < 2**8
