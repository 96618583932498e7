"""Models on irrational rows, against brute force in a field that is written out by hand."""

import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import slow
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import labelings as lb

# A pair (a, b) is a + b√2.
PAIRS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (2, 0)]


def times(x, y):
    return x[0] * y[0] + 2 * x[1] * y[1], x[0] * y[1] + x[1] * y[0]


def plus(x, y):
    return x[0] + y[0], x[1] + y[1]


def sign(x):
    larger = x[0] if x[0] ** 2 > 2 * x[1] ** 2 else x[1]
    return (larger > 0) - (larger < 0)


def has_solution(rows):
    """Whether some w makes every row positive, by Fourier and Motzkin."""
    if not rows or not rows[0]:
        return not rows
    by_sign = {s: [row for row in rows if sign(row[0]) == s] for s in (-1, 0, 1)}
    mixes = [
        [plus(times(p[0], y), times(times((-1, 0), q[0]), x)) for x, y in zip(p, q, strict=True)]
        for p in by_sign[1]
        for q in by_sign[-1]
    ]
    return has_solution([row[1:] for row in by_sign[0] + mixes])


def signed(rows, labels):
    return [
        [times((2 * label - 1, 0), x) for x in row] for row, label in zip(rows, labels, strict=True)
    ]


def formulas(rows):
    return [[f"{a}+({b})*sqrt(2)" for a, b in row] for row in rows]


def gives(rows, point, labels):
    values = [
        tuple(sum(x[k] * w for x, w in zip(row, point, strict=True)) for k in (0, 1))
        for row in rows
    ]
    return [sign(value) for value in values] == [2 * label - 1 for label in labels]


tiny = (1, 0)  # becomes (√2 − 1)⁶⁰, about 10⁻²³
for _ in range(60):
    tiny = times(tiny, (-1, 1))
ENTRIES = st.sampled_from([*PAIRS, plus((1, 0), tiny), plus((0, 1), tiny)])


@settings(max_examples=40)
@given(
    st.lists(st.lists(ENTRIES, min_size=2, max_size=2), min_size=1, max_size=6),
    st.booleans(),
    st.randoms(),
)
def test_every_verb_agrees_with_brute_force(pairs, is_neuron, random):
    cells, every = formulas(pairs), list(itertools.product([False, True], repeat=len(pairs)))
    if is_neuron:
        model, rows, at_infinity = lb.Neuron(cells), [[*row, (1, 0)] for row in pairs], []
    else:
        model = lb.Arrangement([[1, row[0]] for row in cells], [f"-({row[1]})" for row in cells])
        rows, at_infinity = [[(1, 0), *row] for row in pairs], [[(0, 0), (0, 0), (1, 0)]]
    true = [labels for labels in every if has_solution(signed(rows, labels) + at_infinity)]
    assert model.count() == len(true)
    assert sorted(slow.listed(model)) == true
    draws = model.sample(10, rng=random.getrandbits(32))
    assert set(slow.as_tuples(draws.labels)) <= set(true)
    for i, labels in enumerate(draws.labels.tolist()):
        weights, last = draws.exact_weights(i) if is_neuron else (draws.exact_point(i), 1)
        assert all(type(x) is Fraction for x in weights)
        assert gives(rows, [*weights, last], labels)
    for y in random.sample(every, min(len(every), 6)):
        assert model.realize(y).realizable == (y in true)
        fit = model.best_fit(y)
        assert fit.errors == fit.lower_bound == np.not_equal(true, y).sum(axis=1).min()


@settings(max_examples=15)
@given(slow.tied_rows(most_rows=6, most_columns=3))
def test_coordinates_from_a_field_of_degree_16_change_nothing(rows):
    mixing = ["sin(pi/17)", "cos(3*pi/17)", "sqrt(17)"]
    cells = [
        [f"({x}+({row[0] * (j > 0)})*{mixing[j]})*cos({i}*pi/34)" for j, x in enumerate(row)]
        for i, row in enumerate(rows)
    ]
    assert sorted(slow.listed(lb.Neuron(cells, bias=False))) == sorted(slow.chambers(rows))


def test_reflection_arrangements_have_their_exponents():
    for planes, exponents in (
        (lb.families.type_h(3), [1, 5, 9]),
        (lb.families.type_h(4), [1, 11, 19, 29]),
    ):
        assert planes.characteristic_polynomial() == np.poly(exponents).tolist()
        assert len(set(slow.listed(planes))) == math.prod(1 + e for e in exponents)


def test_a_regular_polygons_sides_and_mirrors_cut_only_triangles():
    n, turn = 9, sympy.pi / 9
    sides = [[sympy.cos(2 * k * turn), sympy.sin(2 * k * turn), 1] for k in range(n)]
    planes = lb.Arrangement(
        sides + [[sympy.sin(k * turn), -sympy.cos(k * turn), 0] for k in range(n)]
    )
    assert planes.count() == 2 * n * (n + 1)
    assert all(len(planes.faces(point)) == 3 for point in planes.sample(20, rng=0).points)


def test_h3_from_sympy_has_uniform_draws():
    golden = (1 + sympy.sqrt(5)) / 2
    rows = [np.roll([golden, a, b / golden], k) for a in (1, -1) for b in (1, -1) for k in range(3)]
    planes = lb.Arrangement(sympy.Matrix([*rows, *np.eye(3, dtype=int).tolist()]))
    assert planes.count() == 120
    draws = planes.sample(12_000, rng=0)
    assert slow.chi_square(draws.labels, set(slow.listed(planes))) > 1e-4
    assert np.array_equal(draws.points @ planes.normals.astype(float).T > 0, draws.labels)
    assert planes.zonotope_vertices().shape == (120, 3)


def test_draws_save_load_and_pickle(tmp_path):
    cells = [["sqrt(2)", Fraction(1, 3)], [sympy.cos(sympy.pi / 7), 0.1], [1, "-1/2"], [0, 1]]
    for model in (lb.Neuron(cells), lb.Arrangement(cells, ["sqrt(3)", 0, "1/2", 1])):
        draws = model.sample(20, rng=0)
        draws.save(tmp_path / "draws.npz")
        for again in (lb.load(tmp_path / "draws.npz"), pickle.loads(pickle.dumps(draws))):
            assert np.array_equal(again.labels, draws.labels)
            assert again._exact_point(3) == draws._exact_point(3)
            exact = [each._core.geometry.matrix.floats for each in (again, draws)]
            assert np.array_equal(*exact)


def test_predictions_on_a_boundary_are_exact():
    fit = lb.Neuron([["sqrt(2)"], [2]]).best_fit([0, 1])
    (weight,), bias = fit.exact_weights()
    points = [[f"{-bias / weight}+({k})*(sqrt(2)-1)^99"] for k in (-1, 0, 1)]
    assert fit.predict(points).tolist() == [False, True, True]


def test_a_model_predicts_on_any_of_its_own_rows():
    X = [["sqrt(2)"], ["1/2"], ["(1+3)/2"]]
    draws = lb.Neuron(X).sample(30, rng=0)
    assert np.array_equal(np.hstack([draws.predict([row]) for row in X]), draws.labels)


def test_whole_powers_are_exact():
    golden = lb.Arrangement([["(1+sqrt(5))/2"]]).normals[0, 0]
    assert (golden**0, golden**-1, golden**10) == (1, golden - 1, 55 * golden + 34)
    assert golden**0.5 == pytest.approx(1.272019649514069)


def test_what_needs_rational_data_says_so():
    cells = [["sqrt(2)"], [1]]
    for refused in (
        lambda: lb.Network(cells, hidden=[2]),
        lambda: lb.Neuron(cells).separation([0, 1]),
        lambda: lb.Neuron(cells).best_fit([0, 1], sample_weight=[sympy.sqrt(2), 1]),
    ):
        with pytest.raises(lb.InputError, match="rational"):
            refused()


@pytest.mark.parametrize(
    ("normals", "offsets", "kinds"),
    [
        ([[1, -2], [0, 3]], None, "ii"),
        ([[0.1, 2], [1e300, 3]], [1, 2], "fi"),
        ([[Fraction(1, 3), 2**70], [1, 3]], [0.5, 2], "Of"),
    ],
)
def test_normals_and_offsets_are_those_given(normals, offsets, kinds):
    planes = lb.Arrangement(normals, offsets)
    assert (planes.normals.tolist(), planes.offsets.tolist()) == (normals, offsets or [0, 0])
    assert planes.normals.dtype.kind + planes.offsets.dtype.kind == kinds
    assert not planes.normals.flags.writeable


def test_irrational_normals_and_offsets_are_exact():
    planes = lb.Arrangement([["sqrt(2)", 1], [1, "sqrt(8)"], [1, 0]], ["sqrt(3)", 0, 1])
    assert planes.normals[0, 0] * planes.normals[1, 1] == 4
    assert (str(planes.offsets[0]), float(planes.offsets[0])) == ("sqrt(3)", math.sqrt(3))
    (regions,) = lb.Arrangement(planes.normals, planes.offsets).enumerate()
    for i, labels in enumerate(regions.labels):
        assert np.array_equal(planes.normals @ regions.exact_point(i) > planes.offsets, labels)
