"""What every model, and every sampler in its table, must do."""

import pickle
import warnings
from functools import cache

import numpy as np
import pytest
import slow

import labelings as lb
from labelings.arrangement.samplers.table import CHAMBER_SAMPLERS
from labelings.cli import app
from labelings.models.model import core_of
from labelings.parallel import Runner
from labelings.sampling.sampler import Batch, Sampler

POINTS = [[0, 0], [1, 1], [2, 2], [0, 1], [2, 0], [1, 1], [3, 1]]
NORMALS, OFFSETS = [[1, 0], [0, 1], [1, 1], [0, 0], [2, 0], [1, -1], [0, 0]], [0, 0, 1, 2, 0, 3, 0]
TABLE = [[0, 1, 1, 0], [1, 1, 0, 0], [0, 1, 1, 0], [1, 1, 1, 1], [0, 0, 0, 1]]

# For each model: how to make it, and its labelings by brute force.
MODELS = {
    "neuron": (lambda: lb.Neuron(POINTS), lambda: slow.chambers(slow.with_ones(POINTS))),
    "no bias": (lambda: lb.Neuron(POINTS, bias=False), lambda: slow.chambers(slow.exact(POINTS))),
    "central": (lambda: lb.Arrangement(NORMALS), lambda: slow.regions(NORMALS, [0] * 7)),
    "affine": (lambda: lb.Arrangement(NORMALS, OFFSETS), lambda: slow.regions(NORMALS, OFFSETS)),
    "network": (lambda: lb.Network(POINTS, [2]), lambda: slow.network_labelings(POINTS, [2])),
    "deep": (lambda: lb.Network(POINTS, [2, 2]), lambda: slow.network_labelings(POINTS, [2, 2])),
    "finite": (lambda: lb.FiniteClass(TABLE), lambda: set(slow.as_tuples(np.array(TABLE, bool)))),
}


def with_signs(bias):
    rows = slow.with_ones(POINTS) if bias else slow.exact(POINTS)
    axes = slow.exact([[1, 0, 0][: 2 + bias], [0, -1, 0][: 2 + bias]])
    return (
        lambda: lb.Neuron(POINTS, bias=bias, signs=[1, -1]),
        lambda: {labels[2:] for labels in slow.chambers(axes + rows) if all(labels[:2])},
    )


def with_known(name, y, rows, max_errors):
    def agrees(labels):
        return sum(labels[row] != label for row, label in zip(rows, y, strict=True)) <= max_errors

    make_base, base_truth = MODELS[name]
    return (
        lambda: make_base().given(y, rows=rows, max_errors=max_errors),
        lambda: set(filter(agrees, base_truth())),
    )


MODELS["signs"], MODELS["signs, no bias"] = with_signs(True), with_signs(False)
MODELS["signs, given"] = with_known("signs", [0, 1, 1, 0], [0, 1, 3, 5], 2)
MODELS["neuron, given"] = with_known("neuron", [0, 1, 1, 0], [0, 1, 3, 5], 1)
MODELS["neuron, given twice"] = with_known("neuron, given", [1, 0, 1], [2, 4, 6], 1)
MODELS["affine, given"] = with_known("affine", [1, 0], [2, 3], 0)
MODELS["network, given"] = with_known("network", [0, 1, 0], [0, 1, 2], 0)
MODELS["finite, given"] = with_known("finite", [1], [1], 0)
models = pytest.mark.parametrize("name", MODELS)
samplers = pytest.mark.parametrize(
    ("name", "sampler"),
    [
        (name, method)
        for name, (make, _) in MODELS.items()
        for method in [own.name for own in core_of(make()).samplers]
    ],
    indirect=["sampler"],
)
pytestmark = pytest.mark.filterwarnings("ignore:The chains of method")


def make(name):
    return MODELS[name][0]()


@pytest.fixture
def sampler(name, request):
    offered = {own.name: own for own in core_of(make(name)).samplers}
    return offered[request.param]


@cache
def truth(name):
    return MODELS[name][1]()


def draw(model, sampler, size=40, **options):
    steps = {"steps": 20} if sampler.takes_steps else {}
    return model.sample(size, method=sampler.name, rng=1, **steps, **options)


def labels_from_weights(name, draws):
    if hasattr(draws, "points"):
        return draws.points @ np.transpose(NORMALS) > (OFFSETS if "affine" in name else 0)
    if hasattr(draws, "hypotheses"):
        return np.array(TABLE, bool)[draws.hypotheses]
    if hasattr(draws, "weights"):
        return draws.weights @ np.transpose(POINTS) + draws.bias[:, None] >= 0
    signal = np.array(POINTS)
    for weights, bias in draws.layers:
        signal = signal @ weights + bias[:, None] >= 0
    return signal[:, :, 0]


@samplers
def test_draws_lie_in_the_list_and_match_their_weights(name, sampler):
    draws = draw(make(name), sampler)
    assert (len(draws), draws.guarantee.method) == (40, sampler.name)
    assert draws.guarantee.kind == sampler.kind
    assert (draws.guarantee.distance == 0) == (sampler.kind == "exact")
    assert set(slow.as_tuples(draws.labels)) <= truth(name)
    assert np.array_equal(labels_from_weights(name, draws), draws.labels)


@samplers
def test_a_seed_fixes_the_draws_for_any_workers_and_any_earlier_calls(name, sampler, small_chunks):
    used = make(name)
    used.count(max_work=None), used.estimate_count(rng=5), used.sample(3, rng=2)
    used.best_fit(np.arange(used.n_examples) % 2), list(used.enumerate())
    small_chunks.clear()
    first, second = draw(make(name), sampler, workers=1), draw(used, sampler, workers=3)
    is_from_a_list = sampler.kind == "exact" and (not core_of(used).has_chambers or "signs" in name)
    assert len(small_chunks) > 3 or is_from_a_list
    assert np.array_equal(first.packed, second.packed)
    assert first.guarantee == second.guarantee


@samplers
def test_draws_are_saved_and_loaded_whole(name, sampler, tmp_path):
    draws = draw(make(name), sampler)
    draws.save(tmp_path / "draws.npz")
    loaded = lb.load(tmp_path / "draws.npz")
    assert (type(loaded), repr(loaded.guarantee)) == (type(draws), repr(draws.guarantee))
    assert np.array_equal(loaded.labels, draws.labels)
    assert np.array_equal(labels_from_weights(name, loaded), draws.labels)


@samplers
def test_a_sampler_forecasts_its_cost(name, sampler):
    assert 0 < sampler.work(1, Runner()) <= sampler.work(1000, Runner())


@models
def test_counts_and_lists_agree(name):
    model = pickle.loads(pickle.dumps(make(name)))
    listed, estimate = slow.listed(model), model.estimate_count(confidence=1 - slow.LEVEL, rng=0)
    assert sorted(listed) == sorted(truth(name))
    assert estimate.low <= model.count() == len(listed) <= estimate.high
    bounds = core_of(model).count_bounds()
    assert bounds.low <= len(listed) <= bounds.high


@models
def test_auto_is_uniform_and_means_are_covered(name):
    model = make(name)
    assert slow.chi_square(model.sample(3000, rng=0).labels, truth(name)) > slow.LEVEL
    mean = model.expect(lambda labels: labels, confidence=1 - slow.LEVEL, rng=0)
    true = np.mean(list(truth(name)), axis=0)
    assert mean.kind == "statistical"
    assert ((mean.low <= true) & (true <= mean.high)).all()


@models
def test_realize_and_best_fit_agree_with_the_list(name):
    model, table = make(name), np.array(list(truth(name)))
    n = model.n_examples
    for y in np.arange(2**n)[::3, None] >> np.arange(n) & 1 > 0:
        found, fit = model.realize(y), model.best_fit(y, sample_weight=np.arange(1, n + 1))
        assert found.realizable == (tuple(y) in truth(name))
        if not found.realizable:
            assert (table != y)[:, found.conflict].any(axis=1).all()
        assert fit.errors == fit.lower_bound == ((table != y) @ np.arange(1, n + 1)).min()
        assert tuple(fit.labels) in truth(name)


@models
@pytest.mark.parametrize("can_list", [True, False])
def test_capacity_measures_cover_those_of_the_list(name, can_list, monkeypatch):
    model, table = make(name), lb.FiniteClass(list(truth(name)))
    if not can_list:
        monkeypatch.setattr("labelings.capacity.access._MOST_LISTED", 0)
    y, options = np.arange(model.n_examples) % 2, {"rng": 0, "confidence": 1 - slow.LEVEL}
    measures = [lambda m: lb.vc_dimension(m, rng=0), lambda m: lb.growth_curve(m, **options)]
    measures.append(lambda m: lb.rademacher_complexity(m, **options))
    if "finite" not in name:  # there a repeated row is several hypotheses
        measures.append(lambda m: lb.shell_decomposition(m, y, size=2000, **options))
        measures.append(lambda m: lb.mixing_complexity(m, **options, time_limit=5))
    for measure in measures:
        found, true = measure(model), np.array(measure(table).value)
        assert np.all((found.low <= true + 1e-12) & (true - 1e-12 <= found.high))


class Everything(Sampler):
    """A toy: it always gives every row the label 1."""

    name, kind, summary = "ones", "biased", "only the labeling of all ones"

    def work(self, size, runner):
        return size / 1e9

    def batches(self, size, steps, seed, runner):
        law = lb.Guarantee(kind="biased", method=self.name, statement=self.summary)
        yield Batch(np.packbits(np.ones((size, self.subject.n_given), bool), axis=1), law)


@pytest.fixture
def toy():
    CHAMBER_SAMPLERS.append(Everything)
    yield
    CHAMBER_SAMPLERS.remove(Everything)


@pytest.mark.usefixtures("toy")
def test_a_sampler_added_to_the_table_is_offered_everywhere(capsys):
    neuron = lb.Neuron([[0], [1], [2]])
    assert neuron.sample(5, method="ones").predict([[1]]).all()
    with warnings.catch_warnings(action="ignore"):
        assert lb.audit(neuron, size=200, rng=0)["ones"].p_value < 1e-9
    app(["sample", "--help"], standalone_mode=False)
    assert Everything.summary in capsys.readouterr().out
