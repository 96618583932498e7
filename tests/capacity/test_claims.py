"""The mixing paper's claims, on generated classes."""

import math
from fractions import Fraction

import numpy as np
import pytest
from capacity import slow_capacity as slow
from hypothesis import given
from hypothesis import strategies as st

import labelings as lb
from labelings.capacity.patterns import halving_columns
from labelings.families import finite as named

seeds = st.integers(0, 2**32)


@given(slow.tables(rows=40, columns=6), seeds)
def test_claim_9(table, seed):
    table = table[:, np.random.default_rng(seed).integers(table.shape[1], size=60)]
    finite = lb.FiniteClass(table)
    partition, mixing = finite.sufficient_partition(), lb.mixing_complexity(finite, rng=0)
    equal_columns = (table[:, :, None] == table[:, None, :]).all(axis=0)
    assert np.array_equal(partition.parts[:, None] == partition.parts, equal_columns)
    assert partition.size == len(set(partition.parts))
    assert 4 <= table.size / mixing.d_squared <= 8 * partition.size
    assert partition.mixing_bound == math.sqrt(8 * partition.size)


def test_claim_9_is_tight_on_groupings():
    finite = named.groupings(np.arange(50) % 5)
    bound = finite.sufficient_partition().mixing_bound
    assert lb.mixing_complexity(finite, rng=0).value == pytest.approx(bound)


@given(slow.tables(rows=60, columns=10), seeds, st.sampled_from([0.1, 0.25, 0.4]))
@pytest.mark.parametrize("baseline", ["half", "density"])
def test_claim_10(baseline, table, seed, epsilon):
    finite, rng = lb.FiniteClass(table), np.random.default_rng(seed)
    mixing = lb.mixing_complexity(finite, baseline=baseline, rng=0)
    centre = slow.HALF if baseline == "half" else Fraction(int(table.sum()), table.size)
    for side, lines in (("hypotheses", table), ("examples", table.T)):
        chosen = rng.permutation(len(lines))[: rng.integers(1, len(lines) + 1)]
        found = finite.exceptional_vertices(**{side: chosen}, epsilon=epsilon, baseline=baseline)
        shares = [Fraction(int(ones), len(chosen)) for ones in lines[chosen].sum(axis=0)]
        uneven = [i for i, x in enumerate(shares) if abs(x - centre) > Fraction(str(epsilon))]
        assert found.tolist() == uneven
        assert len(found) <= mixing.exceptional_bound(len(chosen), epsilon=epsilon)


def test_claim_10_says_something_on_parities():
    finite = named.parities(8)
    bound = lb.mixing_complexity(finite, rng=0).exceptional_bound(127)
    assert bound == pytest.approx(2 * (255 / 4) * 16 / 127)
    assert finite.exceptional_vertices(hypotheses=range(127)).tolist() == [0, 128]


@given(slow.tables(rows=30, columns=10), seeds)
@pytest.mark.parametrize("baseline", ["half", "density"])
def test_claim_12(baseline, table, seed):
    rng = np.random.default_rng(seed)
    changed = table.copy()
    changed[: rng.integers(len(table) + 1), : rng.integers(table.shape[1] + 1)] = rng.integers(2)
    before, after = (
        lb.mixing_complexity(lb.FiniteClass(each), baseline=baseline, rng=0)
        for each in (table, changed)
    )
    entries = int((changed != table).sum())
    limits = before.perturbation_bound(entries)
    assert limits.low <= after.d_low <= limits.high
    assert limits.high == pytest.approx(before.d_low + math.sqrt(entries))


def test_claim_12_counts_entries_not_examples():
    table = np.tile(named.parities(6).matrix, (4, 1))
    before = lb.mixing_complexity(lb.FiniteClass(table), rng=0)
    table[:, :4] = False
    assert lb.mixing_complexity(lb.FiniteClass(table), rng=0).d_low > before.d_high + math.sqrt(4)


@pytest.mark.parametrize(("bits", "promised"), [(9, 0), (10, 1), (11, 1)])
def test_corollary_11_on_parities(bits, promised):
    finite = named.parities(bits)
    mixing = lb.mixing_complexity(finite, time_limit=None, rng=0)
    assert finite.matrix.size / mixing.d_squared == 4 * 2**bits
    assert mixing.vc_bound() == promised
    greedy = list(halving_columns(finite.matrix))
    assert slow.patterns(finite.matrix, greedy) == 2 ** len(greedy)
    assert len(greedy) == bits - 1 == lb.vc_dimension(finite).high


def test_theorem_8_exponents():
    parity = lb.mixing_complexity(named.parities(6), rng=0).memory_exponents()
    assert (parity.a_high, parity.states_exponent, parity.informative) == (0, 1.25, True)
    mixing = lb.mixing_complexity(named.thresholds(256), rng=0)
    line = mixing.memory_exponents()
    assert 256 * 257**line.a_high == pytest.approx(float(mixing.d_squared))
    assert not line.informative
    # Thresholds are easy to learn, yet a small case passes the theorem's test.
    small = lb.mixing_complexity(named.thresholds(16), rng=0).memory_exponents()
    assert small.informative
    assert small.kind == "asymptotic"
    assert "asymptotic" in str(small)


def test_results_stated_at_one_half_refuse_another_baseline():
    mixing = lb.mixing_complexity(named.intervals(5), baseline="density", rng=0)
    for consequence in (mixing.vc_bound, mixing.memory_exponents):
        with pytest.raises(lb.InputError, match="baseline='half'"):
            consequence()
