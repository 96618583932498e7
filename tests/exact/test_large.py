"""Large data is held as floats alone and read in blocks. Here small data takes that route."""

import mixed_scales
import numpy as np
import pandas as pd
import pytest

import labelings as lb
from labelings.arrangement.decode.decoder import Decoder
from labelings.arrangement.geometry import Geometry
from labelings.exact import conversion, projection, rationals
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import FloatMatrix, RationalMatrix
from labelings.parallel import stopping
from labelings.parallel.deadline import Deadline
from labelings.parallel.stopping import OutOfTime, enforcing

pytestmark = pytest.mark.filterwarnings("ignore::labelings.errors.LabelingsWarning")


@pytest.fixture
def shrink_limits(monkeypatch):
    def shrink():
        monkeypatch.setattr(rationals, "LARGE_CELLS", 4)
        monkeypatch.setattr(conversion, "LARGE_CELLS", 4)
        monkeypatch.setattr(stopping, "_BLOCK_CELLS", 13)
        monkeypatch.setattr(projection, "_ECHELON_CELLS", 13)

    return shrink


def tall_tables():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 4)) * [1, 1e-200, 1e30, 1]
    yield X
    X = X.copy()
    X[:12, 0], X[12:16], X[16] = 0.5, X[20:24], 0  # a few ties
    yield X
    yield np.column_stack([X[:, :2], X[:, 0], np.arange(300) == 299])  # full rank comes late
    yield rng.integers(-3, 4, (100, 3))
    yield rng.integers(-(2**53) + 1, 2**53, (60, 3))
    yield pd.DataFrame({"a": X[:, 0], "b": rng.integers(9, size=300), "c": X[:, 3] > 0})


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("X", list(tall_tables()))
def test_floats_alone_give_the_same_draws(X, bias, shrink_limits):
    held, usual = rational_matrix(X), lb.Neuron(X, bias=bias).sample(3000, rng=0)
    shrink_limits()
    derived, draws = rational_matrix(X), lb.Neuron(X, bias=bias).sample(3000, rng=0)
    assert isinstance(derived, FloatMatrix)
    for change in (
        lambda m: m,
        lambda m: m.with_ones().negated(),
        lambda m: m.take([5]),
        lambda m: m.columns(slice(1, 3)).take(slice(9, 40)).with_ones(),
        lambda m: RationalMatrix.from_arrays(m.to_arrays()),
    ):
        assert np.array_equal(change(derived).fractions(), change(held).fractions())
    assert np.array_equal(draws.packed, usual.packed)
    assert np.array_equal(draws[:9].predict(X), usual[:9].labels)


def test_rare_ties_are_settled_without_holding_all_residues(shrink_limits):
    X = np.random.default_rng(0).standard_normal((200, 3))
    X[:25, 0] = 0.1
    subsets = np.array([[3, 7, 9, -1], [30, 4, 8, -1], [50, 60, -1, -1], [5, -1, -1, -1]], np.int32)

    def decoded():
        geometry = Geometry(rational_matrix(X).with_ones())
        decoder = Decoder.of(geometry)
        subsets[0, :3] = geometry.row_of[[3, 7, 9]]
        chambers, accepted = decoder.decode(subsets, np.ones(4, np.int8))
        return (
            chambers.packed.tolist(),
            accepted.tolist(),
            {"rows", "columns"} & set(vars(geometry)),
        )

    usual = decoded()
    shrink_limits()
    assert decoded() == (*usual[:2], set())
    assert 0 not in usual[1]  # Only residues can show that this subset is not NBC.


def test_tables_that_mix_scales_are_right_in_blocks(shrink_limits):
    shrink_limits()
    assert not [seed for seed in range(200, 280) if mixed_scales.mismatches(seed, ["gaussian"])]


def test_the_data_is_copied_and_checked(shrink_limits):
    shrink_limits()
    X = np.arange(12.0).reshape(4, 3)
    matrix = rational_matrix(X)
    assert np.shares_memory(matrix.floats, matrix.with_ones().floats)
    assert not np.shares_memory(matrix.floats, X)
    X[3, 1] = np.nan
    with pytest.raises(lb.InputError, match="NaN in row 3, column 1"):
        rational_matrix(X)
    assert rational_matrix(np.full((3, 3), 2**53 + 1)).integers()[0, 0] == 2**53 + 1


def test_building_stops_at_the_deadline():
    X = np.random.default_rng(0).standard_normal((50_000, 10))
    with enforcing(Deadline.after(1e-9)), pytest.raises(OutOfTime):
        lb.Neuron(X)
