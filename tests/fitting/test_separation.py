"""`separation`, against elimination in fractions."""

import json
from fractions import Fraction

import numpy as np
import pytest
import slow
from hypothesis import given, settings
from hypothesis import strategies as st

import labelings as lb

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def can_be_positive(rows, strict):
    """Whether some w has `row · w >= 0` for all rows, and `> 0` for one of those marked strict.

    That is Fourier and Motzkin's elimination, where a sum is strict if either term is.
    """
    system = {(slow.direction(row), mark) for row, mark in zip(rows, strict, strict=True)}
    for _ in rows[0]:
        above, below = ([(r, m) for r, m in system if side * r[0] > 0] for side in (1, -1))
        sums = [
            ([x * -b[0] + y * a[0] for x, y in zip(a, b, strict=True)], m or k)
            for a, m in above
            for b, k in below
        ]
        left = [*sums, *((r, m) for r, m in system if r[0] == 0)]
        system = {(slow.direction(row[1:]), mark) for row, mark in left}
    return not any(mark for _, mark in system)


def determined(rows, width):
    units = np.eye(width, dtype=int).tolist()
    return {j for j, unit in enumerate(units) if slow.rank([*rows, unit]) == slow.rank(rows)}


def signed_values(found, X, y):
    weights, bias = found.exact_weights()
    values = np.array([slow.dot(x, weights) + bias for x in slow.exact(X)])
    return values * np.where(y, 1, -1)


@settings(max_examples=120)
@given(slow.tied_rows(8, 3), slow.disguises, st.booleans(), seeds)
def test_tied_tables_match_brute_force(rows, kind, bias, rng):
    X, n, d = slow.disguised(rows, kind), len(rows), len(rows[0])
    y = np.array(rows) @ rng.integers(-1, 2, d) + rng.choice([-0.5, 0.5], n) > 0
    plain, given = ((slow.with_ones if bias else slow.exact)(each) for each in (rows, X))
    signed = [[x if label else -x for x in row] for row, label in zip(plain, y, strict=True)]
    separated = [e for e in range(n) if can_be_positive(signed, np.arange(n) == e)]
    others = [row for e, row in enumerate(given) if e not in separated]
    columns = determined(given, d + bias) - determined(others, d + bias) - {d}

    found = lb.Neuron(X, bias=bias).separation(y)
    assert found.rows.tolist() == separated
    assert found.columns.tolist() == sorted(columns)
    assert found.kind == {0: "overlap", n: "complete"}.get(len(separated), "quasi-complete")
    values = signed_values(found, X, y)
    assert (np.flatnonzero(values > 0).tolist(), values.min() >= 0) == (separated, True)
    if kind == "small":
        assert np.array_equal((X @ found.weights + found.bias) * np.where(y, 1, -1), values)


def test_known_cases():
    neuron = lb.Neuron([[-1], [0], [0], [1]])
    found = neuron.separation(["no", "no", "yes", "yes"], positive="yes")
    assert (found.kind, found.rows.tolist()) == ("quasi-complete", [0, 3])
    assert str(found).startswith("Quasi-complete separation of rows [0 3]")
    assert neuron.separation([1, 0, 1, 1]).kind == "overlap"
    assert neuron.separation([0, 1, 1, 1]).kind == "complete"
    with pytest.raises(lb.InputError, match="each of 4 rows"):
        neuron.separation([0, 1])


def test_a_level_with_one_label_is_named():
    rng = np.random.default_rng(0)
    level = rng.integers(5, size=600)
    X = np.column_stack([rng.standard_normal((600, 8)), level[:, None] == np.arange(1, 5)])
    y = np.select([level == 2, level == 4], [True, False], rng.random(600) < 0.5)
    found = lb.Neuron(X).separation(y)
    assert np.array_equal(found.rows, np.flatnonzero(np.isin(level, [2, 4])))
    assert found.columns.tolist() == [9, 11]
    assert np.sign(found.weights).tolist() == [0] * 9 + [1, 0, -1]


def test_a_plane_through_long_decimals_has_rounded_weights():
    X = np.random.default_rng(0).standard_normal((60, 5))
    X[:3, 0] *= 1e-9
    X, y = np.vstack([X, X[:3]]), np.append(X[:, 0] > 0, X[:3, 0] < 0)
    found = lb.Neuron(X).separation(y)
    assert found.rows.tolist() == list(range(3, 60))
    assert np.array_equal(np.flatnonzero(signed_values(found, X, y)), found.rows)
    values = (X @ found.weights + found.bias) * np.where(y, 1, -1)
    assert (values[3:60] > 0).all()
    assert np.abs(values[:3]).max() < 1e-14


def test_a_gap_that_floats_cannot_enter_has_exact_weights():
    X = [[1 - Fraction(1, 10**400)], [1], [1], [2]]
    found = lb.Neuron(X).separation([0, 0, 1, 1])
    assert found.rows.tolist() == [0, 3]
    assert found.exact_weights() == ([1], -1)
    with pytest.raises(lb.PrecisionError, match="exact_weights"):
        _ = found.weights


def test_the_command_names_rows_and_columns(command, tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text("age,rare,y\n1,0,0\n2,0,1\n3,0,0\n4,0,1\n2,1,1\n")
    facts = json.loads(command("separation", path, "--label", "y", "--json").stdout)
    assert (facts["kind"], facts["separated_rows"]) == ("quasi-complete", [4])
    assert (facts["diverging_columns"], facts["weights"]) == (["rare"], [0, 1])
    assert "rare" in command("separation", path, "--label", "y").stdout


def test_the_command_names_a_one_hot_level(command, tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text("site,y\neast,0\neast,1\nnorth,0\nnorth,1\nwest,1\nwest,1\n")
    printed = command("separation", path, "--label", "y", "--one-hot").stdout
    assert printed.endswith("Columns that are 0 on all other rows: site=west\n")
    path.write_text("cm,mm,y\n1,10,0\n2,20,0\n2,20,1\n3,30,1\n")
    assert "mixes of others" in command("separation", path, "--label", "y").stdout
