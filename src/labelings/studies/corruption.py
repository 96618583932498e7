"""Mixing complexity beside a network's errors on spoilt digits, after Moshkovitz and Tishby."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from labelings.capacity.mixing import mixing_complexity
from labelings.errors import import_extra
from labelings.families.finite import groupings
from labelings.parallel import Rng, Runner, Seed

_HIDDEN = 256
_BRIGHTEST = 16


def corruption_experiment(
    *,
    levels: Sequence[float],
    images: int | None,
    trials: int,
    epochs: int,
    time_limit: float,
    rng: Rng,
    workers: int | None,
) -> list[dict[str, Any]]:
    """One row for each level of corruption of the labels, and then of the pixels.

    The class is every grouping of the ten digits into two. At level `x`, each of its entries is
    replaced by a fair coin with chance `x`, or else each pixel by a uniform shade. A trial trains
    a network on half of the images, labelled by a row of the class that groups five digits against
    five, and tests it on the other half. Every level uses the same rows and halves.

    Args:
        images: Use only the first so many of the 1,797 images.
        time_limit: Seconds for each mixing complexity.
    """
    pixels, digits = import_extra("sklearn.datasets", "sklearn").load_digits(return_X_y=True)
    pixels, digits, seed = pixels[:images], digits[:images], Seed.of(rng)
    generator = seed.generator()
    even_groupings = np.flatnonzero(np.bitwise_count(np.arange(1024)) == 5)
    plans = [
        (generator.choice(even_groupings), generator.permutation(len(digits)))
        for _ in range(trials)
    ]
    cases = [(spoilt, level) for spoilt in ("labels", "pixels") for level in levels]
    rows = []
    with Runner(progress=True).track("Training", len(cases) * trials) as advance:
        for case, (spoilt, level) in enumerate(cases):
            generator = seed.child(case).generator()
            label_level, pixel_level = (level, 0.0) if spoilt == "labels" else (0.0, level)
            table = groupings(digits, corruption=label_level / 2, rng=generator)
            noise = generator.integers(_BRIGHTEST + 1, size=pixels.shape)
            X = np.where(generator.random(pixels.shape) < pixel_level, noise, pixels) / _BRIGHTEST
            errors = []
            for row, order in plans:
                errors.append(_errors(X[order], table.matrix[row, order], epochs, generator))
                advance(1)
            mixing = mixing_complexity(
                table, time_limit=time_limit, rng=generator, workers=workers, progress=False
            )
            train, test = np.transpose(errors)
            rows.append(
                {
                    "corrupted": spoilt,
                    "level": level,
                    "mixing_low": mixing.low,
                    "mixing_high": mixing.high,
                    "mixing_kind": mixing.kind,
                    **_mean("train_error", train),
                    **_mean("test_error", test),
                    "trials": trials,
                }
            )
    return rows


def _errors(
    X: np.ndarray, y: np.ndarray, epochs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Train on the first half until the loss stalls; return the error on each half."""
    half = len(y) // 2
    X = (X - X[:half].mean(axis=0)).astype(np.float32)
    network = import_extra("sklearn.neural_network", "sklearn").MLPClassifier(
        (_HIDDEN,),
        solver="sgd",
        alpha=0,
        batch_size=min(64, half),
        learning_rate_init=0.1,
        max_iter=epochs,
        random_state=int(rng.integers(2**31)),
    )
    with warnings.catch_warnings():
        # The training error in the table says how far the fit got.
        warnings.filterwarnings("ignore", "Stochastic Optimizer")
        # scikit-learn turns Ctrl-C into this warning, and would carry on.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            network.fit(X[:half], y[:half])
        except UserWarning as interrupted:
            raise KeyboardInterrupt from interrupted
    wrong = network.predict(X) != y
    return float(wrong[:half].mean()), float(wrong[half:].mean())


def _mean(name: str, values: np.ndarray) -> dict[str, float]:
    """The mean over trials with Student's 95% interval, which is a heuristic for so few."""
    mean = float(values.mean())
    radius = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1)) / math.sqrt(len(values))
    return {
        name: mean,
        f"{name}_low": max(mean - radius, 0.0),
        f"{name}_high": min(mean + radius, 1.0),
    }
