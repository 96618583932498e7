"""Mixing complexity, after Moshkovitz and Tishby (2017)."""

import math
from typing import Any

import numpy as np

from labelings.capacity.access import draws_in_time, listed
from labelings.capacity.from_draws import limits_from_draws
from labelings.capacity.mixing_result import MixingComplexity, mixing_of_table, widest_limits
from labelings.checks import amount, one_of, proportion
from labelings.errors import InputError
from labelings.intervals import distance_from_uniform, exactly, joint_promise
from labelings.models.core import Core
from labelings.models.draws import Draws
from labelings.models.finite import baseline_of
from labelings.models.model import core_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval, IntervalKind
from labelings.work import OPERATION, Work

_MOST_DRAWS = 20_000
_MOST_DRAWN_ENTRIES = 2**24
_ENTRY: Work = 500 * OPERATION  # of the draws, with its part in bounding the sample's own figure
_COUNTS_SHARE_OF_RISK = 0.02


def mixing_complexity(
    model: Any,
    *,
    baseline: str = "half",
    time_limit: float | None = 30,
    size: int | None = None,
    method: str = "auto",
    confidence: float = 0.95,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> MixingComplexity:
    """How close a class's hypothesis graph is to a random one: `√(|H||X|) / d`.

    `d` is the greatest `|e(S, T) − st/2| / √(st)` over sets of `t` hypotheses and `s` examples.
    For a class that can be listed, the result is exact or a certified interval, with the best
    such block found.
    For a larger one it is a confidence interval from draws, and its `note` names their law.

    Args:
        model: Any model.
        baseline: `"density"` puts the class's own share of ones in place of ½.
        time_limit: Seconds in all. The call ends sooner once narrowing the interval stalls. If no
            draws fit in the time, it gives the limits that hold for every class.
        size: Use this many draws, even if the class could be listed.
        method: Use draws by this method of `sample`, even if the class could be listed.
        confidence: The level of an interval from draws.
        rng: A seed or a NumPy generator. It fixes the result unless the time limit cuts in.

    Example:
        >>> lb.mixing_complexity(lb.FiniteClass([[1, 1], [1, 1]])).value
        2.0
    """
    core = core_of(model)
    one_of("baseline", baseline, ("half", "density"))
    one_of("method", method, ("auto", *(sampler.name for sampler in core.samplers)))
    risk = 1 - proportion("confidence", confidence)
    size = None if size is None else amount("size", size, least=2)
    runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
    with runner.track("Measuring the mixing complexity"):
        if size is None and method == "auto" and (table := listed(core, runner)) is not None:
            return runner.marked(mixing_of_table(table, baseline_of(table, baseline), seed, runner))
        entries = min(_MOST_DRAWN_ENTRIES, runner.work / _ENTRY)
        wanted = size or max(min(_MOST_DRAWS, int(entries) // core.n), 200)
        draws = draws_in_time(
            core, wanted, method, seed.child(0), runner.share(0.25), all_of_them=size is not None
        )
        if draws is None:
            return runner.marked(widest_limits(core.n, baseline))
        return runner.marked(_of_draws(core, draws, method == "auto", baseline, risk, seed, runner))


def _of_draws(
    core: Core,
    draws: Draws,
    of_class: bool,
    baseline: str,
    risk: float,
    seed: Seed,
    runner: Runner,
) -> MixingComplexity:
    law, n = draws.guarantee, core.n
    independent = law.steps is None and not runner.timed_out
    uniform = law.kind == "exact"
    mirrored = uniform and core.is_mirrored
    if baseline == "density" and not mirrored:
        if runner.timed_out:
            return widest_limits(n, baseline)
        raise InputError(
            "From draws, baseline='density' needs a density known to be ½, as for exact draws of "
            "a neuron or a network. Use baseline='half', or measure FiniteClass(draws) itself."
        )
    # `"auto"` asks about the class, so the draws' distance from uniform must be allowed for.
    distance = distance_from_uniform(law) if of_class or uniform else exactly(0.0)
    of_class = uniform or (of_class and law.kind not in ("floor", "biased"))
    count_risk, count = risk * _COUNTS_SHARE_OF_RISK if of_class else 0.0, None
    limits = limits_from_draws(
        draws.labels, mirrored, risk - count_risk, distance.high, seed.child(2), runner.share(0.5)
    )
    with runner.until_deadline():
        count = _count(core, count_risk, seed.child(1), runner.share(0.2)) if of_class else None
    kind: IntervalKind = "statistical" if independent else "heuristic"
    # Where the count is not estimated, its share of the risk stays here.
    level = 1 - risk + (count_risk if count and count.confidence else 0.0)
    sampled = Interval(
        value=limits.value, low=limits.low, high=limits.high, kind=kind, confidence=level
    )
    subject = "the class itself" if of_class else "the law of these draws, not of the class"
    return MixingComplexity(
        value=limits.value,
        low=limits.low,
        high=limits.high,
        **joint_promise(sampled, distance, *([count] if count else [])),
        note=f"From {len(draws):,} draws by method {law.method!r}, the figure of {subject}. {law}",
        d_low=_root(count.low * n) / limits.high if count else None,
        d_high=_root(count.high * n) / limits.low if count else None,
        d_squared=None,
        hypotheses=np.empty(0, np.int64),
        examples=limits.examples,
        baseline=0.5,
        n_hypotheses=count.value if count else None,
        n_examples=n,
        draws=len(draws),
        _count_limits=(count.low, count.high) if count else None,
    )


def _count(core: Core, risk: float, seed: Seed, runner: Runner) -> Interval | None:
    """Limits on `|H|` that fail with chance `risk` at most, if there are any that floats hold."""
    count = core.estimate(0.25, 1 - risk, seed, runner.quiet())
    return None if count.kind == "heuristic" or count.high.bit_length() > 2000 else count


def _root(number: int) -> float:
    return math.sqrt(number) if number.bit_length() < 1000 else float(math.isqrt(number))
