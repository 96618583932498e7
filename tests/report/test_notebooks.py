from types import SimpleNamespace

import pytest

import labelings as lb

NEURON, XOR = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
RESULTS = [
    (lambda: NEURON.sample(5, rng=0), "5 labelings of 4 rows. The draws are independent"),
    (lambda: NEURON.sample(5, rng=0).guarantee, "exactly uniform"),
    (lambda: NEURON.estimate_count(rng=0), "Cover's bound is 14"),
    (lambda: NEURON.best_fit(XOR), "Errors: 1, proved"),
    (lambda: NEURON.realize(XOR), "Not realizable"),
    (lambda: lb.vc_dimension(NEURON), "3 (exact)"),
    (lambda: lb.mixing_complexity(NEURON, rng=0), "(exact)"),
    (lambda: lb.audit(NEURON, methods=["exact"], size=100, rng=0), "Labelings: 14 (exact)\n"),
]


@pytest.mark.parametrize(("make", "words"), RESULTS)
def test_a_result_displays_as_plain_words(make, words):
    printed = []
    make()._repr_pretty_(SimpleNamespace(text=printed.append), False)
    assert words in "".join(printed)


def test_ipython_finds_that_display():
    """IPython takes the nearest class that defines `_repr_pretty_` or `__repr__`."""
    for make, _ in RESULTS:
        defined = map(vars, type(make()).__mro__)
        nearest = next(own for own in defined if "_repr_pretty_" in own or "__repr__" in own)
        assert "_repr_pretty_" in nearest
