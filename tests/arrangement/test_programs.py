"""`realize`, `faces` and `gates`: the answers of linear programs, against elimination."""

import itertools

import numpy as np
import pytest
import slow
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris

import labelings as lb


@given(slow.tied_rows(most_columns=3), slow.disguises, st.booleans(), st.integers(0, 255))
def test_realize_gives_weights_or_a_minimal_conflict(rows, kind, bias, bits):
    X, y = slow.disguised(rows, kind), [bool(bits >> i & 1) for i in range(len(rows))]
    plain = slow.with_ones(rows) if bias else slow.exact(rows)
    found = lb.Neuron(X, bias=bias).realize(y)
    assert found.realizable == slow.feasible(plain, y)
    if found.realizable:
        weights, offset = found.exact_weights()
        assert [slow.dot(x, weights) + offset >= 0 for x in slow.exact(X)] == y
        return

    def holds(chosen):
        return slow.feasible([plain[e] for e in chosen], [y[e] for e in chosen])

    assert not holds(found.conflict)
    assert all(map(holds, itertools.combinations(found.conflict, len(found.conflict) - 1)))


def test_constant_columns_do_not_spoil_realize():
    X = np.array([[0, 1, 1], [0, 1, 1], [2, 1, 1], [1, 1, 1]])
    found = lb.Neuron(X).realize([1, 1, 0, 0])
    assert (X @ found.weights + found.bias >= 0).tolist() == [True, True, False, False]


def test_breast_cancer_is_separable():
    X, y = load_breast_cancer(return_X_y=True)
    found = lb.Neuron(X).realize(y)
    assert np.array_equal(X @ found.weights + found.bias >= 0, y)


def test_labels_other_than_binary_need_positive():
    neuron, y = lb.Neuron([[0], [1], [2]]), ["a", "b", "c"]
    assert neuron.realize(y, positive="a").realizable
    assert neuron.realize(y, positive="b").conflict.tolist() == [0, 1, 2]
    with pytest.raises(lb.InputError, match=r"'a', 'b', 'c'.*positive="):
        neuron.realize(y)
    with pytest.raises(lb.InputError, match="row 1 is missing"):
        neuron.realize([1, np.nan, 0])


@given(slow.tied_rows(), slow.disguises)
def test_algorithm_3_and_proposition_2(rows, kind):
    neuron = lb.Neuron(slow.disguised(rows, kind), bias=False)
    for labels in neuron.sample(2, rng=0).labels.tolist():
        faces = neuron.faces(labels).tolist()
        assert faces == slow.faces(slow.exact(rows), labels)
        assert len({slow.line(rows[e]) for e in faces}) >= slow.rank(rows)


def test_faces_of_the_region_that_holds_a_point():
    planes = lb.Arrangement([[1, 0], [0, 1], [1, 1], [1, 0], [2, 0]], [0, 0, 1, 5, 0])
    assert planes.faces([0.1, 0.2]).tolist() == [0, 1, 2, 4]
    assert planes.faces([9, 9]).tolist() == [1, 3]
    with pytest.raises(lb.InputError, match="lies on hyperplane 2"):
        planes.faces([0.7, 0.3])
    with pytest.raises(lb.InputError, match=r"rows \[0, 1, 2\] conflict"):
        lb.Neuron([[0], [1], [2]]).faces([1, 0, 1])


@pytest.mark.parametrize(
    "X", [load_iris().data, np.random.default_rng(0).standard_normal((300, 20))], ids=len
)
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.filterwarnings("ignore:Float32 is not sure")
def test_gates_are_distinct_and_survive_float32(X, bias):
    gates = lb.Neuron(X, bias=bias).gates(100, rng=0)
    assert (gates.matrix.shape, gates.matrix.dtype) == ((X.shape[1], 100), np.float32)
    wrong = (X.astype(np.float32) @ gates.matrix + gates.bias >= 0) != gates.patterns
    assert set(wrong.nonzero()[1]) <= set(gates.unsafe)
    assert np.unique(gates.patterns, axis=1).shape == (len(X), 100)
    assert len(gates.unsafe) < 10


def test_gates_that_float32_cannot_hold_are_reported_and_kept():
    neuron = lb.Neuron([[1], [1 + 1e-9], [2]])
    with pytest.warns(lb.LabelingsWarning, match="2 of 6 gates"):
        gates = neuron.gates(6, rng=0)
    assert np.array_equal(gates.patterns.T, neuron.sample(6, distinct=True, rng=0).labels)
    assert gates.unsafe.tolist() == np.flatnonzero(gates.patterns[0] != gates.patterns[1]).tolist()


@pytest.mark.parametrize("flipped", [[], [70]])
def test_many_rows_that_floats_cannot_tell_apart(flipped):
    y = np.isin(np.arange(100), flipped) ^ (np.arange(100) >= 40)
    found = lb.Neuron([[10**40 + k] for k in range(100)]).realize(y)
    assert found.realizable == (not flipped)
    if flipped:
        assert y[found.conflict].tolist() in ([True, False, True], [False, True, False])
