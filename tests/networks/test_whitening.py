"""Float weights on whitened rows, as exact draws on the user's columns."""

from fractions import Fraction

import numpy as np
import pytest

import labelings as lb
from labelings.models.model import core_of
from labelings.networks.fitting.whitening import Whitened
from labelings.networks.samplers.sequential import RowByRow

NORMAL = np.random.default_rng(0).standard_normal((40, 3)).round(3)
WHOLE = np.rint(1000 * NORMAL).astype(int).astype(object)
AWKWARD = {
    "tied": np.rint(NORMAL),
    "outlying": np.vstack([NORMAL, [[1e12, -1e9, 3], [1e200, 0, 0]]]),
    "dependent": np.column_stack([NORMAL, NORMAL @ [0.1, 0.7, 1], np.full(40, 1e18), [0] * 40]),
    "rare": np.column_stack([NORMAL, np.arange(40) < 2]),
    "offset": WHOLE + np.array([10**30, 10**7, 0]),
    "beyond floats": WHOLE * np.array([10**400, Fraction(1, 10**400), 1]),
    "one row": NORMAL[:1],
}


def exact_labels(X, layers):
    outputs = np.array([[Fraction(str(x)) for x in row] for row in X])
    for weights, bias in layers:
        outputs = (outputs @ weights + bias >= 0).astype(int)
    return outputs[:, 0] > 0


@pytest.mark.parametrize("name", AWKWARD)
def test_float_weights_become_exact_draws_with_the_same_labels(name, tmp_path):
    X, rng = AWKWARD[name], np.random.default_rng(1)
    core = core_of(lb.Network(X, [4, 3]))
    whitened = Whitened.of(core.shape)
    rank = whitened.rows.shape[1]
    assert np.allclose(np.linalg.norm(whitened.rows, axis=1), np.sqrt(rank))
    assert np.linalg.cond(whitened.rows) < 2.5
    layers = [rng.standard_normal((5, *fan)) for fan in ((4, rank), (3, 5), (1, 4))]
    outputs = np.sign(layers[0] @ whitened.rows.T)
    for layer in layers[1:]:
        outputs = np.sign(layer[..., :-1] @ outputs + layer[..., -1:])
    core.draws_of(whitened.draws_of(core.shape, layers)).save(tmp_path / "a.npz")
    draws = lb.load(tmp_path / "a.npz")
    assert np.array_equal(draws.labels, outputs[:, 0, core.geometry.row_of] > 0)
    for i, labels in enumerate(draws.labels):
        assert np.array_equal(exact_labels(X, draws.exact_weights(i)), labels)
    if X.dtype != object:
        assert np.array_equal(draws.predict(X), draws.labels)


@pytest.mark.parametrize("name", AWKWARD)
def test_sequential_draws_have_weights_that_give_their_labels(name):
    shape = core_of(network := lb.Network(X := AWKWARD[name], [3, 2])).shape
    shape.memo["sequence"] = RowByRow(shape, None, 0.5, 0.01)  # in place of a pilot
    draws = network.sample(2, method="sequential", rng=0)
    for i, labels in enumerate(draws.labels):
        assert np.array_equal(exact_labels(X, draws.exact_weights(i)), labels)
        assert len(X) == 1 or 0.15 < labels.mean() < 0.85
