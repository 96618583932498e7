"""Mixing complexity, after Moshkovitz and Tishby (2017)."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.capacity.access import check_class, draws_in_time, listed
from labelings.capacity.bracket import Bracketing
from labelings.capacity.from_draws import limits_from_draws
from labelings.capacity.mixing_result import MixingComplexity, rounded_down, rounded_up
from labelings.checks import one_of, proportion, whole_number
from labelings.errors import InputError
from labelings.models.draws import Draws
from labelings.models.finite import FiniteClass
from labelings.models.neuron import Neuron
from labelings.parallel import Rng, Runner, Seed
from labelings.parallel.deadline import Deadline
from labelings.results import Interval

_MOST_DRAWS = 20_000
_MOST_DRAWN_ENTRIES = 2**24
_ENTRIES_PER_SECOND = 2**21  # leaves the time to bound the sample's own figure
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
    For a class that can be listed, the result is exact or a certified interval, with a witness.
    For a larger one it is a confidence interval from draws, and its `note` names their law.

    Args:
        model: A `FiniteClass`, a `Neuron` or a `Network`.
        baseline: `"density"` puts the class's own share of ones in place of ½.
        time_limit: Seconds for narrowing the interval. The call ends sooner once that stalls.
        size: Use this many draws, even if the class could be listed.
        method: Use draws by this method of `sample`, even if the class could be listed.
        confidence: The level of an interval from draws.
        rng: A seed or a NumPy generator. It fixes the result unless the time limit cuts in.
    """
    check_class(model)
    one_of("baseline", baseline, ("half", "density"))
    risk = 1 - proportion("confidence", confidence)
    deadline, seed = Deadline.after(time_limit), Seed.of(rng)
    runner = Runner(workers, executor, progress)
    if size is not None:
        size = whole_number("size", size, least=2)
        draws = model.sample(size, method=method, rng=seed.child(0).generator(), **runner.options)
    elif method == "auto" and (table := listed(model, deadline.share(0.3), runner)):
        return _of_table(table, table._baseline(baseline), seed, deadline, runner)
    else:
        entries = min(_MOST_DRAWN_ENTRIES, _ENTRIES_PER_SECOND * deadline.allowance)
        wanted = max(min(_MOST_DRAWS, int(entries) // model.n_examples), 200)
        draws = draws_in_time(model, wanted, method, seed.child(0), deadline, 0.4, runner)
    return _of_draws(model, draws, baseline, risk, seed, deadline, runner)


def _of_table(
    table: FiniteClass, baseline: Fraction, seed: Seed, deadline: Deadline, runner: Runner
) -> MixingComplexity:
    found = Bracketing(table.matrix, baseline).narrow(seed, deadline, runner, anneal=True)
    d_low, d_high = math.sqrt(found.low), math.sqrt(found.high)
    low, high = (
        math.sqrt(table.matrix.size / x) if x else math.inf for x in (found.high, found.low)
    )
    value, exact = high, found.low == found.high
    if not exact:
        low, high, d_high = rounded_down(low), rounded_up(high), rounded_up(d_high)
    return MixingComplexity(
        value=value,
        low=low,
        high=high,
        kind="exact" if exact else "certified",
        note=f"The witness bounds d from below. The bound from above rests on {found.proof}.",
        d_low=d_low,
        d_high=d_high,
        d_squared=found.low,
        hypotheses=found.rows,
        examples=found.columns,
        baseline=float(baseline),
        n_hypotheses=table.n_hypotheses,
        n_examples=table.n_examples,
        _count_limits=(table.n_hypotheses, table.n_hypotheses),
    )


def _of_draws(
    model: Any,
    draws: Draws,
    baseline: str,
    risk: float,
    seed: Seed,
    deadline: Deadline,
    runner: Runner,
) -> MixingComplexity:
    law, n = draws.guarantee, model.n_examples
    uniform, independent = law.kind == "exact", law.steps is None
    # A neuron's labelings come in complementary pairs, unless a zero row is always 1.
    mirrored = uniform and isinstance(model, Neuron)
    mirrored = mirrored and bool(model.realize(~draws.labels[0]).realizable)
    if baseline == "density" and not mirrored:
        raise InputError(
            "From draws, baseline='density' needs a density known to be ½, as for exact draws of "
            "a neuron. Use baseline='half', or measure FiniteClass(draws.labels) itself."
        )
    count_risk = risk * _COUNTS_SHARE_OF_RISK if uniform else 0.0
    count = _count(model, count_risk, seed.child(1), runner) if uniform else None
    limits = limits_from_draws(
        draws.labels, mirrored, risk - count_risk, seed.child(2), deadline, runner
    )
    subject = "the class itself" if uniform else "the law of these draws, not of the class"
    return MixingComplexity(
        value=limits.value,
        low=limits.low,
        high=limits.high,
        kind="statistical" if independent else "heuristic",
        confidence=round(1 - risk, 15),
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


def _count(model: Any, risk: float, seed: Seed, runner: Runner) -> Interval | None:
    """Limits on `|H|` that fail with chance `risk` at most, if there are any that floats hold."""
    if isinstance(model, FiniteClass):
        return Interval(value=model.count(), low=model.count(), high=model.count(), kind="exact")
    count = model.estimate_count(
        rtol=0.25, confidence=1 - risk, rng=seed.generator(), **runner.quiet().options
    )
    return None if count.kind == "heuristic" or count.high.bit_length() > 2000 else count


def _root(number: int) -> float:
    return math.sqrt(number) if number.bit_length() < 1000 else float(math.isqrt(number))
