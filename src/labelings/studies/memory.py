"""Examples needed against class size and memory, on thresholds and on parities."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtr

from labelings.capacity.mixing import mixing_complexity
from labelings.families.finite import parities, thresholds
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
from labelings.models.finite import FiniteClass
from labelings.parallel import Rng, Runner, Seed

Setting = tuple[FiniteClass, np.ndarray, dict[str, Learner]]


def memory_experiment(
    *, bits: Sequence[int], trials: int, target_error: float, max_examples: int, rng: Rng
) -> list[dict[str, Any]]:
    """One row for each class, domain of `2**bits` points, and learner.

    A trial draws a target from the class, and gives every learner the same fresh examples. The
    columns `examples`, `examples_low` and `examples_high` hold the median and its interval, and
    are None where they lie beyond `max_examples`.
    """
    teach = partial(learn, target_error=target_error, max_examples=max_examples, progress=False)
    families = {"thresholds": _threshold_setting, "parities": _parity_setting}
    cases = [(name, each) for name in families for each in bits]
    seed, rows = Seed.of(rng), []
    with Runner(progress=True).track("Learning", len(cases)) as advance:
        for case, (name, size) in enumerate(cases):
            table, X, learners = families[name](size)
            generator = seed.child(case).generator()
            mixing = mixing_complexity(table, time_limit=None, rng=generator, progress=False)
            targets = table.sample(trials, rng=generator).labels
            streams = [Stream(X, target, rng=generator) for target in targets]
            for label, learner in learners.items():
                runs = [teach(learner, stream, rng=generator) for stream in streams]
                rows.append(
                    {
                        "class": name,
                        "hypotheses": table.n_hypotheses,
                        "mixing_complexity": mixing.value,
                        "learner": label,
                        "memory_bits": max(run.bits for run in runs),
                        "trials": trials,
                        "learned": sum(run.reached for run in runs),
                        **_median([run.examples if run.reached else math.inf for run in runs]),
                        "max_examples": max_examples,
                    }
                )
                advance(1 / len(learners))
    return rows


def _threshold_setting(bits: int) -> Setting:
    table, X = thresholds(2**bits), np.linspace(0, 1, 2**bits)[:, None]
    return table, X, {"interval": ThresholdLearner(X), **_general_learners(table, X)}


def _parity_setting(bits: int) -> Setting:
    table, X = parities(bits), np.arange(2**bits)[:, None] >> np.arange(bits) & 1
    learners: dict[str, Learner] = {
        "guessing": ParityGuessing(bits),
        "half elimination": ParityElimination(bits, solved=bits // 2),
        "elimination": ParityElimination(bits),
    }
    return table, X, learners | _general_learners(table, X)


def _general_learners(table: FiniteClass, X: np.ndarray) -> dict[str, Learner]:
    return {
        "perceptron": Perceptron(X.shape[1]),
        "SGD network": SGDNetwork(X.shape[1]),
        "unbounded": Memorizer(table, X),
    }


def _median(needed: list[float]) -> dict[str, Any]:
    """The median between two order statistics: at 95% or more, once there are six trials."""
    ordered, size = sorted(needed), len(needed)
    skip = max((k for k in range(size) if bdtr(k, size, 0.5) <= 0.025), default=0)
    picks = {"examples": size // 2, "examples_low": skip, "examples_high": size - 1 - skip}
    figures = {key: ordered[i] if ordered[i] < math.inf else None for key, i in picks.items()}
    return {**figures, "confidence": round(1 - 2 * float(bdtr(skip, size, 0.5)), 4)}
