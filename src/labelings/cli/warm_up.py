"""Small calls that between them reach every kernel, for `labelings compile`.

Most go through the public interface, so they compile just what a user's calls would. The data
matters as much as the verb: long decimals, many ties and a high rank each take a path of their own.
`tests/test_warm_up.py` names any kernel that these calls miss.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

import labelings as lb
from labelings.arrangement.geometry import Geometry
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import FloatMatrix
from labelings.known.chambers.chain import corner_of


def _integers(rows: int, columns: int, *, below: int = 5) -> np.ndarray:
    return np.random.default_rng(0).integers(below, size=(rows, columns))


def _decimals(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((rows, columns))


def _coins(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).random(shape) < 0.5


def _near_ties() -> np.ndarray:
    """Points on a grid, moved by less than floats can see."""
    return _integers(6, 2, below=3).astype(object) * 10**30 + _coins(6, 2)


def _draw(model: Any, method: str, **options: Any) -> None:
    model.sample(2, method=method, rng=0, **options).exact_weights(0)


def _first_count() -> None:
    lb.Neuron(_decimals(12, 2)).count()


def _hard_counts() -> None:
    lb.families.cube(6).count()  # by symmetry
    # With so many ties, only random descents can forecast the work of a count.
    fan = np.column_stack([np.ones(8, int), np.arange(8)])
    fans = np.vstack([np.kron(np.eye(12, dtype=int), fan), 1 + _integers(1, 24)])
    with suppress(lb.TooLarge):
        lb.Arrangement(fans).count(max_work=0)


def _exact_draws() -> None:
    for X in (_integers(14, 2), _decimals(14, 2), _decimals(102, 100)):
        _draw(lb.Neuron(X), "exact")
    lb.Neuron(_near_ties()).sample(50, rng=0)
    lb.families.braid(7).sample(3000, rng=0)
    list(lb.Neuron(_integers(14, 2)).enumerate())


def _draws_with_zeros(hold: Callable[[np.ndarray], Any] = np.asarray) -> None:
    few_zeros = _decimals(40, 3)
    few_zeros[:8, 0] = 0
    for X in (few_zeros, _decimals(40, 12) * (_integers(40, 12) == 0)):
        lb.Neuron(hold(X)).sample(500, rng=0)


def _large_data() -> None:
    """Millions of floats are held as a `FloatMatrix`, which has kernels of its own."""
    _draws_with_zeros(lambda X: FloatMatrix.copy_of([X]))


def _chains() -> None:
    neuron = lb.Neuron(_integers(14, 2))
    for method in ("chain", "lazy-walk"):
        _draw(neuron, method, steps=5)


def _fits() -> None:
    for X in (_integers(30, 3, below=50), _decimals(100, 4), _decimals(40, 8)):
        lb.Neuron(X).best_fit(_coins(len(X)), rng=0).exact_weights()


def _known_labels() -> None:
    for X in (_integers(14, 2), _near_ties()):
        _draw(lb.Neuron(X).given([0], rows=[0]), "chain", steps=2)
        # Only a chain that stalls starts from a given chamber.
        geometry = Geometry(rational_matrix(X).with_ones())
        corner_of(geometry, geometry.unpack(np.packbits(np.ones(len(X), bool))))


def _narrow_networks() -> None:
    lb.Network(_decimals(6, 2), hidden=[2]).count()
    for X in (_integers(14, 2), _decimals(10, 2)):
        _draw(lb.Network(X, hidden=[2]), "balanced")


def _wide_networks() -> None:
    network = lb.Network(_integers(8, 2), hidden=[8])
    for method in ("fitted", "sequential"):
        _draw(network, method)


def _network_chains() -> None:
    for X in (_integers(14, 2), _decimals(10, 2)):
        _draw(lb.Network(X, hidden=[2]), "chain", steps=2)
    _draw(lb.Network(_integers(8, 2), hidden=[6]), "chain", steps=2)


def _capacity() -> None:
    table = lb.FiniteClass(_coins(20, 16))
    lb.mixing_complexity(table, rng=0)
    lb.growth_curve(table, rng=0)


# The first is short, since only after it is the cache known to work.
STEPS: dict[str, Callable[[], None]] = {
    "counts": _first_count,
    "exact draws": _exact_draws,
    "draws on sparse data": _draws_with_zeros,
    "draws on large data": _large_data,
    "hard counts": _hard_counts,
    "chains and walks": _chains,
    "best fits": _fits,
    "known labels": _known_labels,
    "narrow networks": _narrow_networks,
    "wide networks": _wide_networks,
    "chains for networks": _network_chains,
    "capacity measures": _capacity,
}
