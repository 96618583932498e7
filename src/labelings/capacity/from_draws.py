"""Confidence limits on the mixing complexity of a law, from independent draws.

With `n` examples, let `r` be a hypothesis's ±1 sum over a set `S`. Then `q = 4n / MC²` is the
maximum, over `S` and real `c`, of the mean of `(2cr − c²)₊ / |S|`: the best `T` holds the
hypotheses with a positive term, and the best `c` is the mean of `r` over `T`. Each term lies in
`[0, n]`, so Chernoff's bound applies.

- Lower limit: choose `S` and `c` on half of the draws, and bound their mean on the other half.
- Upper limit: the true maximiser is fixed, and its sample mean is at most the sample's own `q`,
  which has a proved upper bound. So no union over sets is needed.

If complements are as likely as the labelings themselves, each draw is averaged with its
complement. At most one of the two terms is positive, which halves the range.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from labelings.capacity.blocks.search import BlockSearch
from labelings.intervals import rounded_down, rounded_up
from labelings.parallel import Runner, Seed

_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class DrawnLimits:
    """The mixing complexity with its limits, and the examples behind the upper one."""

    value: float
    low: float
    high: float
    examples: np.ndarray


def limits_from_draws(
    labels: np.ndarray, mirrored: bool, risk: float, distance: float, seed: Seed, runner: Runner
) -> DrawnLimits:
    """Limits that both hold with chance `1 - risk` or more, for any law within this `distance`."""
    size, n = labels.shape
    share = 0.5 if mirrored else 1.0

    def table(draws: np.ndarray) -> np.ndarray:
        return np.concatenate([draws, ~draws]) if mirrored else draws

    training, held_out = table(labels[: size // 2]), labels[size // 2 :]
    witness = BlockSearch(training, _HALF).quick(seed.child(0), runner.share(0.1))
    width = len(witness.columns)
    level = float(_sums(training[witness.rows], witness.columns).mean())
    terms = 2 * level * _sums(table(held_out), witness.columns) - level**2
    q = float(np.maximum(terms, 0).mean()) / width
    reach = share * (2 * abs(level) * width - level**2) / width
    q_low = reach * chernoff_limit(q / reach, len(held_out), risk / 2, toward=0)

    whole = table(labels)
    sample = BlockSearch(whole, _HALF).narrow(seed.child(1), runner, anneal=False)
    sample_q = float(4 * sample.high / len(whole))
    q_high = share * n * chernoff_limit(sample_q / (share * n), size, risk / 2, toward=1)

    q_low, q_high = q_low - distance * reach, min(q_high + distance * n, n)
    # One example alone gives q ≥ ½ under any law.
    q_low, q_high = max(q_low, 0.5), max(q_high, q_low, 0.5)
    value, low, high = (math.sqrt(4 * n / x) for x in (min(max(q, q_low), q_high), q_high, q_low))
    return DrawnLimits(value, rounded_down(low), rounded_up(high), witness.columns)


def _sums(labels: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return 2 * labels[:, columns].sum(axis=1) - len(columns)


def chernoff_limit(mean: float, size: int, risk: float, *, toward: int) -> float:
    """A one-sided limit on the true mean of `size` independent terms in `[0, 1]`."""
    from scipy.special import rel_entr

    mean = min(mean, 1.0)
    near, far = mean, float(toward)
    for _ in range(60):
        middle = (near + far) / 2
        divergence = rel_entr(mean, middle) + rel_entr(1 - mean, 1 - middle)
        near, far = (middle, far) if size * divergence <= -math.log(risk) else (near, middle)
    return far
