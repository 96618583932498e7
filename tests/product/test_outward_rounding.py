"""A promised limit holds at any scale, as a number and as it is printed."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import pytest

import labelings as lb
from labelings.exact.algebraic.fields import precision
from labelings.intervals import chance, plain_limit, under_uniform

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def mean_of_two_values(low, high, bounded=True, size=1000, rng=0):
    """The first row of the square has each label in 7 of the 14 labelings."""
    values = np.array([low, high])
    bounds = (low, high) if bounded else None
    return lb.Neuron(SQUARE).expect(
        lambda labels: values[labels[:, 0].astype(int)], bounds=bounds, size=size, rng=rng
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("low", "high"),
    [
        *((0.0, s) for s in (5e-324, 1e-320, 1e-170, 1e160, 1.7e308)),
        (-1.7e308, 1.7e308),
        (1e15, 1e15 + 1),
        (1e15, 1e15 + 0.125),
        (-(2.0**53) - 2, -(2.0**53)),
        (10**17 + 1, 10**17 + 2),
        (10**17 + 7, 10**17 + 41),
    ],
)
def test_a_bounded_mean_is_covered_at_any_scale_and_offset(low, high):
    truth = (Fraction(low) + Fraction(high)) / 2
    for seed in range(10):
        found = mean_of_two_values(low, high, rng=seed)
        assert found.kind == "statistical"
        assert found.low <= found.value <= found.high
        assert Fraction(found.low) < truth < Fraction(found.high)


@pytest.mark.parametrize("bounded", [True, False])
@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e160, 1e308])
def test_the_interval_scales_with_the_statistic(scale, bounded):
    usual, scaled = (mean_of_two_values(0.0, s, bounded) for s in (1.0, scale))
    for name in ("value", "low", "high"):
        assert getattr(scaled, name) / scale == pytest.approx(getattr(usual, name), rel=1e-12)


def test_each_entry_has_its_own_scale_which_may_grow_between_blocks():
    seen, scales = [], np.array([1e-200, 1, 1e200])

    def statistic(labels):
        seen.append(labels[:, :1] * (1.0 if not seen else 1000.0))
        return seen[-1] * scales

    found = lb.Neuron(SQUARE).expect(statistic, size=400, rng=0)
    values = np.concatenate(seen)
    assert len(seen) > 1
    assert found.value / scales == pytest.approx([values.mean()] * 3)
    margin = 1.965927 * values.std(ddof=1) / 20  # Student's quantile
    assert (found.high - found.value) / scales == pytest.approx([margin] * 3)


@pytest.mark.parametrize("end", [Fraction(1, 3), Decimal("0.3")])
def test_bounds_that_no_float_holds_are_rounded_outward(end):
    found = lb.Neuron(SQUARE).expect(lambda y: 0.0 * y[:, 0], bounds=(-end, end), size=2, rng=0)
    assert found.low < -end
    assert found.high > end


def test_a_short_float_at_its_bound_stays_within_the_limits():
    found = lb.Neuron(SQUARE).expect(
        lambda y: np.full(len(y), 0.1, np.float32), bounds=(0, 0.1), size=50, rng=0
    )
    assert found.value == found.high == 0.1


@pytest.mark.parametrize("bounds", [(1e15, 1e15 + 1), (-1.5e308, 1.5e308), (0.0, 2e-323)])
def test_the_distance_from_uniform_always_widens_a_mean(bounds):
    law = lb.Guarantee(kind="approximate", method="fitted", statement="", distance=0.01)
    middle = bounds[0] / 2 + bounds[1] / 2
    mean = lb.Interval(value=middle, low=middle, high=middle, kind="statistical", confidence=0.9)
    found = under_uniform(mean, law, bounds)
    shift = Fraction(0.01) * (Fraction(bounds[1]) - Fraction(bounds[0]))
    assert found.low <= Fraction(middle) - shift
    assert found.high >= Fraction(middle) + shift


@pytest.mark.parametrize("trials", [1, 7, 60])
def test_the_limits_of_a_chance_have_no_more_than_their_risk(trials):
    def mass(p, hits):
        p = Fraction(p)
        return sum(math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in hits)

    found = chance(np.arange(trials + 1), trials, 0.9375)
    for hits in range(trials):
        assert 1 / 32 - 1e-9 < mass(found.high[hits], range(hits + 1)) <= 1 / 32
        assert 1 / 32 - 1e-9 < mass(found.low[hits + 1], range(hits + 1, trials + 1)) <= 1 / 32


@pytest.mark.parametrize("trials", [10**6, 10**7, 10**8, 2 * 10**9, 10**13])
def test_so_do_those_of_a_rare_event(trials):
    def at_most(hits, p):
        p = flint.arb(p)
        return sum(math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(hits + 1))

    with precision(200):
        for hits in (1, 2, 5, 20, 39, 41):
            found = chance(hits, trials, 0.9375)
            assert 0.0312 < at_most(hits, found.high) <= 1 / 32
            assert 0.0312 < 1 - at_most(hits - 1, found.low) <= 1 / 32


def test_a_weighted_lower_bound_is_rounded_down():
    for unit in (Fraction(1, 3), Fraction(1, 7), Fraction(1, 10**400)):
        for least in range(20):
            assert Fraction(str(plain_limit(least, 21 * 10**400, unit))) <= least * unit
    assert plain_limit(1, 2, Fraction(1, 10)) == 0.1


NUMBER = r"-?[0-9][0-9,.]*(?:e[-+][0-9]+)?"


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (0.123456, 0.123549),
        (-0.99994, -0.12346),
        (1e12 + 0.25, 1e12 + 0.75),
        (12_345_678, 12_350_001),
        (10**5000 - 1, 10**5000 + 1),
        (Fraction(2, 3 * 10**400), Fraction(4, 3 * 10**400)),
        (Fraction(2, 3), Fraction(10**400, 3)),
        (np.array([0.00016, 0.66666]), np.array([0.01234, 0.99991])),
    ],
    ids=range(8),
)
def test_printed_limits_hold_what_the_interval_holds(low, high):
    text = str(lb.Interval(value=low, low=low, high=high, kind="certified"))
    lows, highs = (
        [Fraction(Decimal(x.replace(",", ""))) for x in re.findall(NUMBER, part)]
        for part in text.partition("between")[2].split("and")
    )
    ends = zip(lows, np.ravel(low).tolist(), np.ravel(high).tolist(), highs, strict=True)
    for shown_low, own_low, own_high, shown_high in ends:
        own_low, own_high = (
            Fraction(str(x)) if isinstance(x, float) else x for x in (own_low, own_high)
        )
        assert shown_low <= own_low < own_high <= shown_high
        assert shown_high - shown_low <= max(3 * (own_high - own_low), Fraction(own_high, 10**13))


def test_a_confidence_is_not_printed_as_certainty():
    found = lb.Interval(value=1, low=0, high=2, kind="statistical", confidence=0.9999999)
    assert "99.99999% confidence" in str(found)


def test_printed_upper_bounds_are_rounded_up():
    assert str(lb.FiniteClass(np.eye(4)).sufficient_partition()).endswith("at most 5.657.")
    assert str(lb.FiniteClass(np.eye(6)).sufficient_partition()).endswith("at most 6.929.")
    found = lb.Neuron(np.arange(1003)[:, None] ** [1, 2]).estimate_count(rng=0)
    assert found.cover_bound == 1_005_008
    assert "Cover's bound is 1.006e+6" in str(found)


def test_the_limits_in_a_table_are_rounded_outward():
    found = lb.audit(lb.Neuron(SQUARE), methods=["gaussian", "exact"], size=2000, rng=0)
    for name, finding in found.findings.items():
        line = next(line for line in str(found).splitlines() if line.startswith(name))
        low, high = map(float, re.search(r"(\d\.\d\d) to (\d\.\d\d)", line).groups())
        assert low <= finding.distance.low <= finding.distance.high <= high
