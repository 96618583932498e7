import pickle
from itertools import islice

import numpy as np
import pytest
from capacity import slow_capacity as slow

import labelings as lb
from labelings.families import finite as named
from labelings.learners import (
    Learner,
    Memorizer,
    ParityElimination,
    ParityGuessing,
    Perceptron,
    SGDNetwork,
    Stream,
    ThresholdLearner,
    learn,
)

LINE = np.linspace(0, 1, 31)
CUBE = slow.cube(6)[:, ::-1]
PARITY = CUBE @ [1, 0, 1, 1, 0, 1] % 2


@pytest.mark.parametrize(
    ("learner", "bits", "X", "y"),
    [
        (ThresholdLearner(LINE), 10, LINE, LINE <= 0.3),
        (ThresholdLearner(LINE), 10, LINE, LINE < 0),
        (ThresholdLearner(LINE), 10, LINE, LINE <= 1),
        (Perceptron(6), 224, CUBE, CUBE @ [3, -2, 1, 0, 1, -1] >= 1),
        (SGDNetwork(6), 4128, CUBE, CUBE[:, 0] ^ CUBE[:, 1]),
        (ParityElimination(6), 27, CUBE, PARITY),
        (ParityElimination(6, solved=3), 12, CUBE, PARITY),
        (ParityGuessing(6), 6, CUBE, PARITY),
    ],
)
def test_it_learns_through_its_declared_bits(learner, bits, X, y):
    """Each step runs on a fresh copy of the learner, and only `bits` binary digits pass between."""
    assert learner.bits == bits
    blank, stream = pickle.dumps(learner), Stream(X, y, rng=0)
    state = learner.start(np.random.default_rng(0))
    for x, label in islice(stream, 3000):
        tape = format(state, f"0{bits}b")
        assert len(tape) == bits
        state = pickle.loads(blank).update(int(tape, 2), x, label)
    assert np.array_equal(pickle.loads(blank).predict(state, stream.X), y)


def test_the_threshold_learner_ignores_examples_outside_its_interval():
    learner = ThresholdLearner(LINE)
    state = learner.start(None)
    for point, label in ((10, True), (20, False)):
        state = learner.update(state, LINE[[point]], label)
    assert divmod(state, 32) == (11, 20)
    assert learner.update(state, LINE[[2]], True) == state
    assert learner.update(state, LINE[[25]], False) == state


def test_memory_buys_examples_on_parities():
    X, targets = slow.cube(8)[:, ::-1], named.parities(8).sample(30, rng=0).labels
    streams = [Stream(X, y, rng=seed) for seed, y in enumerate(targets)]
    means = []
    for learner in (Memorizer(named.parities(8), X), ParityElimination(8), ParityGuessing(8)):
        runs = [learn(learner, stream, rng=seed) for seed, stream in enumerate(streams)]
        assert all(run.reached and run.test_error == 0 for run in runs)
        means.append(np.mean([run.examples for run in runs]))
    assert max(means[:2]) < 12 < 150 < means[2]


def test_the_unbounded_learner_grows_and_minimises_training_error():
    finite, y = named.thresholds(31), np.random.default_rng(0).random(31) < 0.5
    stream = Stream(LINE, y, repeat=50, rng=0)
    run = learn(Memorizer(finite, LINE), stream, max_examples=50, target_error=None)
    assert run.bits == 1 + 50 * 6
    assert run.train_error == (finite.matrix != y)[:, stream.training_rows].mean(axis=1).min()


def test_a_network_memorises_a_repeated_set_without_generalising():
    X, y = slow.cube(9), np.random.default_rng(0).random(512) < 0.5
    stream = Stream(X, y, repeat=24, rng=0)
    run = learn(SGDNetwork(9, hidden=32), stream, max_examples=6000, rng=0)
    assert (run.train_error, run.reached, run.examples) == (0, False, 6000)
    assert run.test_error > 0.35


def test_the_network_steps_down_its_gradient():
    learner, x = SGDNetwork(3, hidden=4, rate=0.01), np.array([0.9, -0.4, 0.7])
    before = learner.start(np.random.default_rng(0))
    old, new = (
        np.frombuffer(state.to_bytes(learner.bits // 8, "little"), "<f4").astype(float)
        for state in (before, learner.update(before, x, True))
    )

    def loss(w):
        hidden = np.maximum(x @ w[:12].reshape(3, 4) + w[12:16], 0)
        return np.log1p(np.exp(-(hidden @ w[16:20] + w[20])))

    slopes = [(loss(old + nudge) - loss(old - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(21)]
    assert np.count_nonzero(slopes) > 1
    assert (old - new) / 0.01 == pytest.approx(slopes, abs=1e-4)


def test_streams_are_fresh_or_repeat_and_replay_the_same():
    def points(stream):
        return [x[0] for x, _ in islice(stream, 600)]

    fresh, fixed = (Stream(LINE, LINE < 0.5, repeat=repeat, rng=0) for repeat in (None, 5))
    assert points(fresh) == points(fresh)
    assert set(points(fresh)) == set(LINE)
    assert points(fixed) == LINE[fixed.training_rows].tolist() * 120
    assert all(label == (x[0] < 0.5) for x, label in islice(fresh, 50))


class Counter(Learner):
    bits = 3

    def update(self, state, x, label):
        return state + 1

    def predict(self, state, X):
        return np.zeros(len(X), bool)


def test_a_learner_that_outgrows_its_bits_is_stopped():
    stream = Stream(LINE, LINE < 0.5, rng=0)
    assert learn(Counter(), stream, max_examples=7).state == 7
    with pytest.raises(lb.InputError, match=r"After 8 examples.*4 bits, over its declared 3"):
        learn(Counter(), stream, max_examples=8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Stream([[0], [np.nan]], [0, 1]), "Row 1"),
        (lambda: Stream(LINE, [0, 1]), "31 rows"),
        (lambda: learn(Perceptron(2), Stream(CUBE, PARITY)), "takes 2 features"),
        (lambda: learn(Perceptron, Stream(CUBE, PARITY)), "instance"),
        (lambda: learn(ParityGuessing(1), Stream(LINE, LINE < 0.5)), "0 or 1"),
        (lambda: learn(ThresholdLearner([7]), Stream(LINE, LINE < 0.5)), "not among"),
        (lambda: learn(Perceptron(1), Stream([1e300, -1e300], [0, 1])), "overflowed"),
        (lambda: Memorizer(named.thresholds(2), [1, 1]), "all distinct"),
        (lambda: ParityElimination(3, solved=4), "at most"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lb.InputError, match=message):
        call()
