"""Each bound on an error or a size, against the true value in integers or fractions."""

import itertools
import math
import random
from fractions import Fraction

import flint
import mixed_scales
import numpy as np
import pytest
import slow
from numba import njit

import labelings as lb
from labelings.arrangement import big_integers
from labelings.arrangement.decode import rays
from labelings.arrangement.geometry import Geometry
from labelings.exact import rings, signs, tableau
from labelings.exact.conditioning import Conditioning
from labelings.exact.conversion import rational_matrix
from labelings.exact.inverses import ProvedInverse
from labelings.exact.margin import FEASIBLE, decide, empty_solver
from labelings.exact.projection import directions_around, group_parallel, scratch_for
from labelings.exact.residues import cross, residue_of, times
from labelings.networks.weights import apply_layer

PRIMES = [2**49 + 69, 2**50 - 27]


def fractions(array):
    return np.vectorize(Fraction, "O")(np.asarray(array, float))


def inverse(matrix):
    entries = [flint.fmpq(x.numerator, x.denominator) for x in matrix.ravel()]
    rows = flint.fmpq_mat(*matrix.shape, entries).inv().tolist()
    return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in rows])


def geometries(count):
    for seed in range(count):
        X, bias = mixed_scales.table(seed)
        matrix = rational_matrix(X)
        geometry = Geometry(matrix.with_ones() if bias else matrix)
        if geometry.n > geometry.rank > 1:
            yield geometry


def exact_units(entries, conditioning, unit):
    """The exact images of the rows, each scaled to lie nearest to its float row."""
    images = entries * fractions(conditioning.scales) @ fractions(conditioning.mixing)
    along = (images * fractions(unit[:, : images.shape[1]])).sum(axis=1)
    assert (along > 0).all()
    return images * (along / (images * images).sum(axis=1))[:, None]


@pytest.fixture(scope="module")
def filtered():
    """Geometries on which floats can prove something, with the rows that those floats stand for."""
    rng = np.random.default_rng(0)
    wide = [rng.standard_normal((16, 12)) * 10.0 ** rng.integers(-4, 5, (16, 12)) for _ in range(4)]
    found = []
    for geometry in [*geometries(150), *(Geometry(rational_matrix(X)) for X in wide)]:
        if geometry.rows.slack < 0.01:
            entries = geometry.matrix.fractions(geometry.source)
            found.append(
                (geometry, exact_units(entries, geometry.conditioning, geometry.rows.unit))
            )
    assert len(found) > 60
    return found


@pytest.mark.parametrize("damage", [0, 1e-9, 1e-3])
def test_coefficients_from_a_float_inverse_are_within_their_errors(filtered, damage, monkeypatch):
    """The bounds must hold for any inverse that passes, however it was found."""
    rng, true_inverse, proved = np.random.default_rng(0), np.linalg.inv, 0
    monkeypatch.setattr(
        np.linalg, "inv", lambda b: true_inverse(b) * rng.normal(1, damage, b.shape)
    )
    for geometry, exact in filtered:
        basis, unit = (
            rng.permutation(geometry.n)[: geometry.rank],
            geometry.rows.unit[:, : geometry.rank],
        )
        if (found := ProvedInverse.of(geometry.rows, basis)) is None:
            continue
        true, proved = exact @ inverse(exact[basis]), proved + 1
        for e in rng.integers(geometry.n, size=3):
            values, errors = found.coefficients_of(unit[e])
            assert (abs(fractions(values) - true[e]) <= fractions(errors)).all()
        values, error = found.coefficients_in(0, unit)
        assert abs(fractions(values) - true[:, 0]).max() <= Fraction(error)
    assert proved > 15


def test_unit_rows_are_within_their_slack(filtered):
    for geometry, exact in filtered:
        errors = fractions(geometry.rows.unit[:, : geometry.rank]) - exact
        assert (errors * errors).sum(axis=1).max() <= Fraction(geometry.rows.slack) ** 2


def test_the_slack_covers_an_entry_that_underflows_when_scaled():
    floats, mixing = np.array([[1e-270, 1.234e-300, 1e-300]]), np.diag([0.0, 1.0, 1.0])
    conditioning = Conditioning(np.array([1.0, 2.0**-70, 2.0**-70]), mixing)
    unit, slack = conditioning.unit_rows(floats)
    errors = fractions(unit[:, :3]) - exact_units(fractions(floats), conditioning, unit)
    assert 1e-12 < math.sqrt((errors * errors).sum()) <= slack


def test_float_coefficients_are_within_their_tolerance(filtered):
    checked = 0
    for geometry, exact in filtered:
        rows, held = geometry.rows, tableau.empty_tableau(geometry.rows)
        for e in range(1, geometry.n if geometry.uses_residues else 0, 3):
            tableau.hold(rows, held, np.array([e], np.int32), True)
            if np.isfinite(held.tolerance).all():
                computed = fractions(rows.unit @ held.inverse[: geometry.rank].T)
                errors = abs(computed - exact @ inverse(exact[held.holder]))
                assert (errors <= fractions(held.tolerance)).all()
                checked += 1
    assert checked > 50


def test_rays_and_their_coefficients_are_within_their_errors(filtered):
    rng, checked = np.random.default_rng(0), 0
    for geometry, exact in filtered:
        rank, unit = geometry.rank, geometry.rows.unit[:, : geometry.rank]
        systems = rays.empty_systems(rank)
        picks = np.array([rng.permutation(geometry.n)[: rank + 1] for _ in range(rays.DRAWS)])
        systems.given[:] = unit[picks].transpose(1, 2, 0)
        sound = rays.solve(systems, tableau.product_error(geometry.rows))
        for lane in [k for k in range(rays.DRAWS) if sound >> k & 1][:3]:
            basis, ray = exact[picks[lane, :-1]], systems.vectors[rays.RAY, :, lane]
            duals, errors = inverse(basis), fractions(systems.errors[:, lane])
            true_values = exact @ duals[:, -1] * (basis[-1] @ fractions(ray))
            assert abs(fractions(unit @ ray) - true_values).max() <= errors[rays.RAY_ERROR]
            single = unit.astype(np.float32) @ ray.astype(np.float32)
            allowed = errors[rays.RAY_ERROR] + Fraction(rank + 2, 2**24)
            assert abs(fractions(single) - true_values).max() <= allowed
            computed = fractions(systems.vectors[rays.COEFFICIENTS, :, lane])
            worst = abs(computed - exact[picks[lane, -1]] @ duals).max()
            assert worst <= errors[rays.COEFFICIENT_ERROR]
            checked += 1
    assert checked > 100


def test_refined_signs_are_those_of_the_exact_coefficients(filtered):
    rng, proved, too_small_for_floats = np.random.default_rng(0), 0, 0
    tied = rng.integers(-1, 2, (8, 12, 4)).astype(object)
    nearly_tied = (tied + rng.integers(-1, 2, tied.shape) * Fraction(1, 10**25)).tolist()
    cones = [lb.Arrangement([r[1:] for r in rows], [r[0] for r in rows]) for rows in nearly_tied]
    for geometry in [*(pair[0] for pair in filtered), *(cone._core.geometry for cone in cones)]:
        exact = geometry.matrix.fractions(geometry.source)[:, geometry.kept_columns]
        coefficients = exact @ inverse(exact[geometry.greedy_basis])
        rows, slots = np.nonzero(coefficients)
        found = big_integers.signs_by_refining(geometry, geometry.greedy_basis, rows, slots)
        true = coefficients[rows, slots][found != 0]
        assert np.array_equal(found[found != 0], np.sign(true))
        proved, too_small_for_floats = (
            proved + len(true),
            too_small_for_floats + sum(abs(true) < 1e-17),
        )
    assert proved > 1000
    assert too_small_for_floats > 20


def test_a_near_tie_at_high_rank_is_settled_without_solving(monkeypatch):
    X = np.random.default_rng(0).integers(-99, 99, (103, 101)).astype(object) * 10**30
    X[101], X[102] = X[0] + X[1] + X[2] // 10**30, X[0] + X[1] - X[2] // 10**30
    geometry = Geometry(rational_matrix(X), reorder=False)
    monkeypatch.delattr(big_integers, "signs_by_solving")
    found = big_integers.coefficient_signs(
        geometry, np.arange(101), *np.array([[101, 102], [2, 2]])
    )
    assert found.tolist() == [1, -1]


def test_a_proved_point_has_the_wanted_signs(filtered):
    rng, checked = np.random.default_rng(0), 0
    for geometry, exact in filtered:
        rows, solver = geometry.rows, empty_solver(geometry.rows)
        for wanted in rng.choice(np.int8([-1, 1]), (4, geometry.n)):
            if decide(rows, tableau.empty_tableau(rows), solver, wanted, -1) == FEASIBLE:
                point = solver.point[0]
                values = exact @ fractions(point[: geometry.rank])
                error = Fraction(tableau.product_error(rows) * np.linalg.norm(point))
                assert abs(fractions(rows.unit @ point) - values).max() <= error
                assert (values * wanted.astype(object) > 0).all()
                checked += 1
    assert checked > 50


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_products_with_weights_are_within_their_errors(dtype):
    rng, limits, checked = np.random.default_rng(0), np.finfo(dtype), 0
    for seed in range(120):
        matrix = rational_matrix(mixed_scales.table(seed)[0])
        scales = rng.choice([1, 1, 1e-9, limits.tiny / 1e5, limits.max / 9], (4, matrix.shape[1]))
        weights = (rng.standard_normal(scales.shape) * scales).astype(dtype)
        true = np.array(slow.exact(weights)) @ matrix.fractions().T
        [(_, _, values, errors)] = signs._products(matrix.floats, weights)
        with np.errstate(all="ignore"):
            other = (weights[:, None] * matrix.floats.astype(dtype))[..., ::-1].sum(axis=2)
        bounded = np.isfinite(errors)
        both = sum(abs(fractions(sums[bounded]) - true[bounded]) for sums in (values, other))
        assert (both <= fractions(errors[bounded])).all()
        assert np.array_equal(signs.nonnegative(matrix, weights), true >= 0)
        checked += bounded.sum()
    assert checked > 1000


@pytest.mark.parametrize(
    "weights",
    [
        [0.1, 0.2, -0.3, 0.0],
        [1e308, 1e308, -1.5e308, -1.5e308],
        [4.4e-323, 4.4e-323, 5.4e-323, 5.4e-323, -5e-323, -5e-323, -5e-323, -5e-323, 5e-324, 0.0],
        [*[5e-324] * 5, *[-4.4e-323] * 4, 1.5e-322],
    ],
)
def test_later_layers_are_exact_at_both_ends_of_the_range(weights):
    inputs = np.array(list(itertools.product([False, True], repeat=len(weights) - 1)))
    true = [slow.dot([*row, 1], slow.exact([weights])[0]) >= 0 for row in inputs.tolist()]
    one_row_each = apply_layer(np.tile(weights, (len(inputs), 1, 1)), inputs[:, :, None])
    assert one_row_each.ravel().tolist() == true


def test_small_integers_keep_every_minor_and_partial_sum_exact():
    largest_minor = largest_sum = 0
    for geometry in geometries(700):
        if geometry.uses_residues:
            continue
        rank = geometry.rank
        rows = geometry.rows.exact[0, :, :rank].astype(np.int64).tolist()
        for held in itertools.combinations(rows + np.eye(rank, dtype=int).tolist(), rank - 1):
            without = ([row[:j] + row[j + 1 :] for row in held] for j in range(rank))
            dual = [(-1) ** j * int(flint.fmpz_mat(m).det()) for j, m in enumerate(without)]
            terms = np.array(rows, object) * np.array(dual, object)
            largest_minor = max(largest_minor, *map(abs, dual), *abs(terms.sum(axis=1)))
            largest_sum = max(largest_sum, *abs(terms).sum(axis=1))
    assert 2**46 < largest_minor < 2**49
    assert 2**48 < largest_sum < 2**53


def test_the_count_of_primes_rests_on_true_bounds():
    for geometry in geometries(150):
        integers, bits = geometry.matrix.integers(), geometry.matrix.column_bits()
        true_bits = np.array([math.log2(max(1, *abs(column))) for column in integers.T])
        assert (true_bits <= bits).all()
        minor = int(geometry.integer_rows(geometry.greedy_basis).det())
        assert math.log2(abs(minor)) <= rings.minor_bits(geometry.rank, bits)
    assert rings.primes_needed(51, np.full(51, 80.0)) == 2
    assert rings.primes_needed(100, np.full(100, 80.0)) == 3  # two leave a chance of 4.7e-18


@njit
def _residue_arithmetic(a, x, b, y, word, prime):
    return (
        times(a, x, prime, 1 / prime),
        cross(a, x, b, y, prime, 1 / prime),
        residue_of(word, a, prime),
    )


@njit
def _integer_cross(a, x, b, y, divisor):
    return cross(a, x, b, y, 0.0, 1 / divisor)


@pytest.mark.parametrize("prime", PRIMES)
def test_residues_are_right_and_stay_below_the_prime(prime):
    rng, ends = random.Random(0), [prime - 1, 1 - prime, prime // 2, 0, 1]
    for _ in range(5000):
        a, x, b, y = (rng.choice([*ends, *[rng.randrange(1 - prime, prime)] * 9]) for _ in range(4))
        word = rng.choice([-(2**63), 2**63 - 1, rng.randrange(-(2**63), 2**63)])
        found = _residue_arithmetic(*map(float, (a, x, b, y)), word, float(prime))
        for residue, true in zip(found, (a * x, a * x - b * y, word * a), strict=True):
            assert abs(residue) < prime
            assert (Fraction(residue) - true) % prime == 0


def test_bareiss_steps_are_exact_up_to_the_limit():
    rng = random.Random(0)
    for _ in range(5000):
        b, y, a = (rng.randrange(2**48, 2**49) for _ in range(3))
        divisor = rng.randrange(2**47, 2**48)
        if math.gcd(a, divisor) == 1:
            x = b * y * pow(a, -1, divisor) % divisor + divisor
            true = (a * x - b * y) // divisor
            if abs(true) < 2**49:
                assert _integer_cross(*map(float, (a, x, b, y, divisor))) == true


@pytest.mark.parametrize("bits", [23, 24, 25, 26, 27, 48])
def test_the_closest_directions_are_told_apart(bits):
    """Neighbours in Farey's sequence differ by the least that their size allows."""
    size = 2**bits - 1
    rows = [(size - k, size - k - 1, 0) for k in range(11)]
    rows += [(size, size - 1, 0), (1 - size, 2 - size, 0), (0, 1, 0), (0, -3, 0), (0, 0, 1)]
    columns = rings.empty_columns(1, 3, len(rows))
    columns[0, :, : len(rows)] = np.transpose(rows)
    scratch = scratch_for(columns)
    assert group_parallel(columns, np.zeros(1), 3, len(rows), scratch) == 13
    assert _directions(columns, len(rows) - 1, scratch.keys) == (12 if bits <= 24 else -1)


@njit
def _directions(columns, row, keys):
    return directions_around(columns, row, 1.0, keys)
