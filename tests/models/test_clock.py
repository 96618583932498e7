"""Only a user's time limit reads the clock, and a result that it cut short says so."""

import dataclasses
import itertools
import math
import re
import time
from pathlib import Path

import numpy as np
import pytest

import labelings as lb
from labelings.models.model import core_of

pytestmark = pytest.mark.filterwarnings("ignore::labelings.LabelingsWarning")

LIMIT = 0.25  # on a false clock, so it only sets how much work is planned
RNG = np.random.default_rng(0)
X, TABLE = RNG.standard_normal((26, 3)).round(3), RNG.random((30, 26)) < 0.5
Y = RNG.random(26) < 0.5
MODELS = {
    "neuron": lambda: lb.Neuron(X),
    "arrangement": lambda: lb.Arrangement(X[:, :2], X[:, 2]),
    "finite": lambda: lb.FiniteClass(TABLE),
    "network": lambda: lb.Network(X[:, :2], [2]),
    "wide network": lambda: lb.Network(X[:, :2], [7, 2]),
    "neuron, given": lambda: lb.Neuron(X).given(Y[:4], rows=range(4), max_errors=1),
    "network, given": lambda: lb.Network(X[:, :1], [3]).given([0, 1], rows=[0, 1]),
}
TIMED = {
    "best_fit": lambda model, **options: model.best_fit(Y, size=50, **options),
    "realize": lambda model, **options: model.realize(Y, size=50, **options),
    "extremes": lambda model, **options: model.extremes(2 * Y - 1, **options)[0],
    "mixing": lb.mixing_complexity,
    "shells": lambda model, **options: lb.shell_decomposition(model, Y, size=100, **options),
    "vc": lb.vc_dimension,
    "growth": lambda model, **options: lb.growth_curve(model, sizes=[2, 26], **options),
    "rademacher": lambda model, **options: lb.rademacher_complexity(model, size=2, **options),
}
UNTIMED = {
    "sample": lambda model, **options: model.sample(20, **options).packed,
    "expect": lambda model, **options: model.expect(lambda y: y[:, -1], size=20, **options),
    "estimate_count": lambda model, **options: model.estimate_count(rtol=0.5, **options),
    "audit": lambda model, **options: str(lb.audit(model, methods=["exact"], size=20, **options)),
}


def multiplicity(model, **options):
    return model.multiplicity(Y, tolerance=0.05, **options)


@pytest.fixture
def set_clock(monkeypatch):
    """Make every clock show `shown(readings so far)` seconds."""

    def install(shown):
        readings = itertools.count()
        for name in ("time", "monotonic", "perf_counter"):
            monkeypatch.setattr(time, name, lambda: 1e6 + shown(next(readings)))
        return readings

    return install


def contents(result):
    if not dataclasses.is_dataclass(result):
        return repr(np.asarray(result).tolist())
    with np.printoptions(threshold=10**6):
        return {k: repr(v) for k, v in vars(result).items() if not k.startswith("_")}


@pytest.mark.parametrize("name", MODELS)
def test_a_pause_or_a_stalled_clock_changes_no_seeded_result(name, set_clock):
    """A pause of nine tenths of the limit comes early, or halfway through."""
    model = MODELS[name]()
    own = {"multiplicity": multiplicity} if name == "neuron" else {}
    timed = TIMED | own
    for verb, call in (timed | UNTIMED).items():
        options = {"rng": 1, "workers": 1} | ({"time_limit": LIMIT} if verb in timed else {})
        if (name, verb) == ("network", "vc"):
            continue  # That search ends only at the limit, which a stalled clock never reaches.
        pause = 0.9 * LIMIT if verb in timed else 1e5
        readings = set_clock(lambda _: 0.0)
        expected, total = contents(call(model, **options)), next(readings)
        for start in {2, max(total // 2, 2)}:
            set_clock(lambda k, start=start, pause=pause: pause * (k >= start))
            result = call(model, **options)
            if getattr(result, "timed_out", False):
                # The first sets time aside for a proof. The others share it among several results.
                assert verb in ("mixing", "extremes", "multiplicity")
            else:
                assert contents(result) == expected, verb


@pytest.mark.parametrize("verb", TIMED)
def test_a_result_that_the_limit_cut_short_says_so(verb, set_clock):
    points = np.random.default_rng(1).standard_normal((26, 4)).round(3)
    set_clock(lambda k: 1e5 * k)
    result = TIMED[verb](lb.Network(points, [2]), time_limit=LIMIT, rng=0, workers=1)
    assert result.timed_out
    assert "time limit" in str(result)


def test_with_no_draws_in_time_a_measure_gives_limits_that_always_hold(set_clock):
    set_clock(lambda k: 1e5 * k)
    network = lb.Network(RNG.standard_normal((200, 4)), [20, 20])
    mixing = lb.mixing_complexity(network, time_limit=1)
    assert (mixing.kind, mixing.low, mixing.draws) == ("certified", 2, 0)
    assert mixing.high == pytest.approx(math.sqrt(8 * 200))
    set_clock(lambda k: 1e5 * k)
    shells = lb.shell_decomposition(network, np.arange(200) % 2, time_limit=1)
    assert (shells.kind, set(shells.low), set(shells.high)) == ("certified", {0}, {1})


def test_draws_that_the_clock_cut_short_promise_no_confidence(set_clock, small_chunks):
    neuron = lb.Neuron(RNG.standard_normal((200, 4)))
    options = {"size": 1000, "time_limit": 1000, "rng": 0, "workers": 1}
    readings = set_clock(lambda _: 0.0)
    assert lb.shell_decomposition(neuron, np.arange(200) % 2, **options).kind == "statistical"
    half = next(readings) // 2
    set_clock(lambda k: 1e5 * (k > half))
    cut = lb.shell_decomposition(neuron, np.arange(200) % 2, **options)
    assert 0 < cut.tallies.sum() < 1000
    assert (cut.kind, cut.timed_out) == ("heuristic", True)


def test_a_limit_of_work_ends_every_models_fit(set_clock):
    from labelings.models.core import Target
    from labelings.parallel import Runner, Seed

    set_clock(lambda _: 0.0)
    points, y = RNG.standard_normal((300, 12)).round(3), RNG.random(300) < 0.5
    for model in (lb.Neuron(points), lb.Network(points, [2])):
        runner = Runner(1).limited_to(0.05)
        fit = core_of(model).best_fit(Target.unweighted(y), 10**9, Seed(0), runner)
        assert fit.lower_bound < fit.errors
        assert not runner.timed_out


def test_only_the_deadline_progress_and_checkpoints_import_a_clock():
    package, clock = Path(lb.__file__).parent, r"^\s*(import|from) (time|timeit)\b"
    found = {p.stem for p in package.rglob("*.py") if re.search(clock, p.read_text("utf-8"), re.M)}
    assert found == {"deadline", "progress", "checkpoints", "compile"}  # which reports its time
