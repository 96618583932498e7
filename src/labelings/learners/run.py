"""Run a learner on a stream, holding it to its memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from labelings.checks import real_or_nan, shown, whole_number
from labelings.errors import InputError
from labelings.learners.base import Learner
from labelings.learners.stream import Stream
from labelings.parallel import Rng, Runner, Seed, stop_if_asked
from labelings.results import Displayed

_CHECKS_PER_FOLD = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class LearningRun(Displayed):
    """How a learner did.

    Attributes:
        examples: The number of examples seen, counting repeats.
        reached: Whether the test error came down to the target.
        test_error: The share of the stream's whole domain that the last state gets wrong.
        train_error: The same on a repeating stream's fixed set; None on a fresh stream.
        bits: The learner's declared size, or if it has none, that of its largest state.
        state: The last state, for `learner.predict`.
        checkpoints: The numbers of examples at which the test error was measured.
        test_errors: Those errors.

    Example:
        >>> stream = lb.learners.Stream([0, 1, 2, 3], [0, 1, 1, 1])
        >>> print(lb.learners.learn(lb.learners.Perceptron(1), stream, max_examples=0))
        Test error 0.25 after 0 examples, with 64 bits of memory.
    """

    examples: int
    reached: bool
    test_error: float
    train_error: float | None
    bits: int
    state: int = field(repr=False)
    checkpoints: np.ndarray = field(repr=False)
    test_errors: np.ndarray = field(repr=False)

    def __str__(self) -> str:
        train = "" if self.train_error is None else f" and training error {self.train_error:.3g}"
        return (
            f"Test error {self.test_error:.3g}{train} after {self.examples:,} examples, with "
            f"{self.bits:,} bits of memory."
        )


def learn(
    learner: Learner,
    stream: Stream,
    *,
    max_examples: int = 10_000,
    target_error: float | None = 0.0,
    rng: Rng = None,
    progress: bool | None = None,
) -> LearningRun:
    """Feed a learner until its test error is down to `target_error`, or the examples run out.

    The error is measured after each of the first 40 examples, and then whenever their number has
    grown by 5%. The learner is never told it.

    Args:
        target_error: None runs to `max_examples`.
        rng: The seed of the learner's first state.

    Raises:
        InputError: A state does not fit the learner's `bits`.

    Example:
        >>> X = lb.families.cube_points(3)
        >>> stream = lb.learners.Stream(X, X.sum(axis=1) >= 2, rng=0)
        >>> lb.learners.learn(lb.learners.Perceptron(3), stream).reached
        True
    """
    _check(learner, stream, target_error)
    max_examples = whole_number("max_examples", max_examples)
    state = _within_bits(learner, learner.start(Seed.of(rng).generator()), 0)
    pairs, seen, largest = iter(stream), 0, state
    checkpoints: list[int] = []
    errors: list[float] = []
    with Runner(progress=progress).track("Learning", max_examples) as advance:
        for checkpoint in _checkpoints(max_examples):
            for x, label in islice(pairs, checkpoint - seen):
                seen += 1
                state = _within_bits(learner, learner.update(state, x, label), seen)
                largest = max(largest, state)
            wrong = _predictions(learner, state, stream.X) != stream.y
            advance(seen - (checkpoints[-1] if checkpoints else 0))
            checkpoints.append(seen)
            errors.append(float(wrong.mean()))
            reached = target_error is not None and errors[-1] <= target_error
            if reached:
                break
            stop_if_asked()
    fixed = stream.training_rows
    return LearningRun(
        examples=seen,
        reached=reached,
        test_error=errors[-1],
        train_error=None if fixed is None else float(wrong[fixed].mean()),
        bits=largest.bit_length() if learner.bits is None else learner.bits,
        state=state,
        checkpoints=np.array(checkpoints),
        test_errors=np.array(errors),
    )


def _check(learner: Any, stream: Any, target_error: Any) -> None:
    if not isinstance(learner, Learner) or not isinstance(stream, Stream):
        raise InputError("learn takes an instance of a Learner, and then a Stream.")
    if getattr(learner, "bits", "unset") is not None:
        whole_number("The learner's bits", getattr(learner, "bits", "unset"))
    if learner.features not in (None, stream.X.shape[1]):
        raise InputError(
            f"The learner takes {learner.features} features; the stream has {stream.X.shape[1]}."
        )
    if target_error is not None and not 0 <= real_or_nan(target_error) <= 1:
        raise InputError(
            f"target_error must lie between 0 and 1, or be None: {shown(target_error)}."
        )


def _checkpoints(last: int) -> Iterator[int]:
    seen = 0
    while seen < last:
        yield seen
        seen += max(seen // _CHECKS_PER_FOLD, 1)
    yield last


def _within_bits(learner: Learner, state: Any, seen: int) -> int:
    if type(state) is not int and isinstance(state, Integral):
        state = int(state)
    if type(state) is not int or state < 0:
        problem = f"must be a whole number, 0 or more, not {shown(state)}"
    elif learner.bits is not None and state.bit_length() > learner.bits:
        problem = f"takes {state.bit_length():,} bits, over its declared {learner.bits:,}"
    else:
        return state
    raise InputError(f"After {seen:,} examples, the state of {type(learner).__name__} {problem}.")


def _predictions(learner: Learner, state: int, X: np.ndarray) -> np.ndarray:
    labels = np.asarray(learner.predict(state, X))
    if labels.shape != (len(X),) or not (labels.dtype == bool or np.isin(labels, (0, 1)).all()):
        raise InputError(f"{type(learner).__name__}.predict must give one bool for each row.")
    return labels
