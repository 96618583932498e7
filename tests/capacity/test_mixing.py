import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from capacity import slow_capacity as slow
from hypothesis import given, settings
from sklearn.datasets import load_digits

import labelings as lb
from labelings.capacity.blocks import annealing, relaxation
from labelings.capacity.blocks.exhaustive import search_all
from labelings.capacity.blocks.search import BlockSearch
from labelings.capacity.blocks.table import merge
from labelings.families import finite as named
from labelings.models.finite import baseline_of
from labelings.parallel import Runner, Seed

UNLIMITED = Runner(1)


def measured(table, **options):
    finite = table if isinstance(table, lb.FiniteClass) else lb.FiniteClass(table)
    result = lb.mixing_complexity(finite, **{"rng": 0, "time_limit": None, **options})
    baseline = baseline_of(finite.matrix, options.get("baseline", "half"))
    assert slow.witnessed_d_squared(finite.matrix, result, baseline) == result.d_squared
    assert result.d_low == math.sqrt(result.d_squared) <= result.d_high
    return result


def density(table):
    return Fraction(int(table.sum()), table.size)


@pytest.mark.parametrize(
    ("table", "four_d_squared"),
    [
        (named.thresholds(4), 6),
        (named.thresholds(8), Fraction(529, 25)),
        (named.thresholds(16), Fraction(392, 5)),
        (named.thresholds(24), Fraction(8464, 49)),
        *((named.parities(bits), 2**bits - 1) for bits in range(1, 9)),
        (slow.cube(8), 128),
        (slow.threshold_functions(3), Fraction(1352, 19)),
        (slow.threshold_functions(4), Fraction(118336, 63)),
        (slow.random_table(0, 12, 12), Fraction(338, 15)),
        (slow.random_table(1, 40, 16), Fraction(192, 5)),
        (slow.random_table(2, 200, 20), Fraction(9248, 63)),
        (slow.random_table(0, 40, 40), Fraction(784, 11)),
        (slow.random_table(1, 40, 40), Fraction(176, 3)),
    ],
)
def test_known_values(table, four_d_squared):
    result = measured(table)
    assert result.exact
    assert 4 * result.d_squared == four_d_squared
    entries = result.n_hypotheses * result.n_examples
    assert result.low == result.high == pytest.approx(math.sqrt(4 * entries / four_d_squared))


def test_known_values_of_large_structured_classes():
    line, digits = measured(named.thresholds(1024)), measured(named.groupings(load_digits().target))
    assert line.kind == digits.kind == "exact"
    assert line.d_low == pytest.approx(274.5140, abs=5e-5)
    assert line.value == pytest.approx(2 + math.sqrt(3), abs=1e-3)
    assert digits.d_low == pytest.approx(153.0490, abs=5e-5)


@given(slow.tables())
def test_matches_the_definition(table):
    for name, baseline in (("half", slow.HALF), ("density", density(table))):
        result = measured(table, baseline=name)
        assert result.exact
        assert result.d_squared == slow.d_squared(table, baseline)


@settings(max_examples=25)
@given(slow.tables(rows=30, columns=13))
def test_branch_and_bound_finds_the_best_from_a_poor_start(table):
    rng = np.random.default_rng(table.size)
    for copies in (1, rng.integers(1, 4, table.shape[1]), rng.integers(50, 400, table.shape[1])):
        wide = np.repeat(table, copies, axis=1)
        for baseline in (slow.HALF, density(wide)):
            merged = merge(wide, baseline)[0]
            poor = merged.best_rows(np.arange(merged.ones.shape[1]) == 0)
            sides = [merged, merged.complement()]
            best, proved = search_all(sides, poor, Seed(0), Runner(1))
            assert proved
            assert best.square == slow.d_squared_by_sorting(table, baseline, copies)


def test_branch_and_bound_keeps_a_narrow_win_across_its_tasks():
    for seed in range(4):
        table = slow.random_table(seed, 18, 16).astype(bool)
        sides, truth = BlockSearch(table, slow.HALF).sides, slow.d_squared_by_sorting(table)
        block = sides[0].best_rows(np.ones(16, bool))
        rival = type(block)(truth - Fraction(1, 10**30), block.rows, block.columns)
        assert search_all(sides, rival, Seed(0), Runner(2))[0].square == truth


@settings(max_examples=20)
@given(slow.tables(rows=12, columns=8))
@pytest.mark.parametrize("limits", [{}, {"_LARGEST_BIPARTITE": 0}, {"_LARGEST_GRAM": 3}])
def test_every_upper_bound_holds(limits, table):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"_MOST_STEPS": 40, **limits}.items():
            patch.setattr(relaxation, name, value)
        for baseline in (slow.HALF, density(table)):
            sides = BlockSearch(table, baseline).sides
            truth = slow.d_squared_by_sorting(table, baseline)
            both = relaxation.gram_matrix(sides[0], UNLIMITED)
            if both is not None:
                assert relaxation.row_sum_bound(sides[0], both) * len(sides) / 2 >= truth
            bound = relaxation.relaxed_bound(sides, both, 0, Seed(0), Runner(1))
            assert bound >= truth


def test_the_proof_survives_a_bad_guess(monkeypatch):
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((150, 150), np.float32)
    matrix += matrix.T
    top = np.linalg.eigvalsh(matrix.astype(float))[-1]
    assert top <= relaxation.proved_top(matrix, rng) <= 1.001 * top
    monkeypatch.setattr(relaxation, "_ritz_pairs", lambda *_: (np.array([top / 2]), None))
    assert relaxation.proved_top(matrix, rng) >= top


def test_annealing_finds_small_optima_and_keeps_its_counts():
    for seed in range(10):
        table = slow.random_table(seed, 14, 12).astype(bool)
        sides = BlockSearch(table, slow.HALF).sides
        poor = sides[0].best_rows(np.arange(12) == 0)
        best = annealing.annealed_block(sides, poor, Seed(seed), Runner(1))
        assert best.square == slow.d_squared_by_sorting(table)
    side = merge(np.repeat(table, np.arange(1, 13), axis=1), slow.HALF)[0]
    rows, columns = np.ones(14, bool), np.ones(12, bool)
    lines = annealing._lines(side, rows, columns), annealing._lines(side.transposed, columns, rows)
    state = annealing.random_state(np.random.default_rng(0))
    annealing._cool(*lines, 0.5, np.ones(9), state, -math.inf, columns.copy())
    assert not rows.all()
    assert np.array_equal(lines[0][3], side.ones @ (side.column_weights * columns))
    assert np.array_equal(lines[1][3], rows @ side.ones.astype(int))


def test_a_larger_class_gets_a_narrow_interval_whatever_the_workers():
    table = slow.random_table(0, 64, 64)
    result = measured(table, workers=1)
    assert result.kind == "certified"
    assert result.d_low >= 0.99 * 5.0057
    assert result.d_high / result.d_low <= 1.15
    assert result.low < result.value <= result.high
    with ThreadPoolExecutor(2) as executor:
        for other in (measured(table, workers=3), measured(table, executor=executor)):
            assert other.d_high == result.d_high
            assert np.array_equal(other.hypotheses, result.hypotheses)


def test_no_time_still_gives_true_limits():
    result = measured(slow.random_table(0, 40, 40), time_limit=0)
    assert not result.exact
    assert result.d_low**2 <= 784 / 44 <= result.d_high**2


def test_a_constant_class():
    assert measured(np.ones((3, 4))).value == 2
    assert measured(np.ones((3, 4)), baseline="density").value == math.inf


def test_the_yardstick_tells_thresholds_from_random():
    line = measured(named.thresholds(20))
    random = line.yardstick(rng=0)
    assert (random.n_hypotheses, random.n_examples) == (21, 20)
    assert 1.3 * line.value < random.low <= random.high <= math.sqrt(8 * 20)
    sparse = measured(named.random_class(300, 12, density=0.1, rng=0), baseline="density")
    assert sparse.yardstick(rng=0).baseline == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [{"baseline": "mean"}, {"time_limit": -1}, {"size": 1}, {"confidence": 1}, {"method": "walk"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(lb.InputError, match=next(iter(options))):
        lb.mixing_complexity(named.thresholds(3), **options)


def test_a_bare_matrix_is_refused_with_advice():
    measures = (lb.mixing_complexity, lb.vc_dimension, lb.growth_curve, lb.rademacher_complexity)
    for measure in measures:
        with pytest.raises(lb.InputError, match="FiniteClass\\(matrix\\)"):
            measure(np.eye(3))
