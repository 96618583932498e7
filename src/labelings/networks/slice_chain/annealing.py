"""A lower limit on the number of labelings that holds whether or not the chain of `moves` mixes.

A *run* is annealed importance sampling (Neal, 2001). It starts from an exact draw of the prior.

1. Raise β from 0, and with it γ for any known labels. Call the labeling then reached y.
2. Take y as the known labels, which leaves the state's weight as it is. Lower γ to 0.
3. Lower β to 0, which is the prior again.

Each change of β or γ multiplies the weight of the present state by some factor, and is followed by
a sweep. Let Z be the product of these factors, or 0 if y is not admitted.

Claim: the mean of Z is at most the count. Fix y, and let p₀ … p_T be the weights of the stages.
A sweep Kₜ leaves pₜ as it is, so it has a reversal Rₜ with pₜ(x) Kₜ(x, x′) = pₜ(x′) Rₜ(x′, x). Then
a path's chance times its Z telescopes:

    p₀(x₀) Π Kₜ(xₜ₋₁, xₜ) · Π pₜ(xₜ₋₁) / pₜ₋₁(xₜ₋₁)  =  p_T(x_T) Π Rₜ(xₜ, xₜ₋₁).

Both p₀ and p_T are the prior, so the right side is the chance of the path run backward. Summed over
the paths that reach y, it is at most 1. Each y is a labeling, since corners and sums are exact, so
the sum over all y is at most the count. A chain that mixes badly only makes Z smaller.

So for independent runs, the mean of Π (1 + Z / count) / 2 is at most 1, and by Markov's inequality
that product exceeds 1 / risk with a chance of `risk` at most. The limit is the count at which they
are equal. Unlike a geometric mean, it loses little to one poor run.
"""

import math

import numpy as np

from labelings.compiled.bitsets import from_words
from labelings.networks.costs import Costs
from labelings.networks.shape import Shape
from labelings.networks.slice_chain.chain import (
    SliceChain,
    Sweeper,
    cooling,
    final_beta,
    sweep_work,
)
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval
from labelings.sampling.counts import exp_as_fraction
from labelings.sampling.known import Known
from labelings.work import AFFORDABLE, Work

_FEWEST_RUNS, _MOST_RUNS = 2, 8
_FEWEST_SWEEPS, _LONG_RUN = 40, 4000  # Runs are made longer before they are made more.
_SWEEPS_PER_BIT = 8  # in a run, for each bit of the upper bound, and over `rtol`
_DEARER = 1.5  # a sweep with every row known, over one with none
_OUTER_SHARE = 0.08  # of the sweeps, for the first of the three parts and for the last


def estimating_work(runner: Runner) -> Work:
    """What any estimate of a network's count may plan on."""
    return min(AFFORDABLE / 2, runner.work)


def annealed_bounds(
    shape: Shape,
    bounds: Interval,
    rtol: float,
    confidence: float,
    seed: Seed,
    runner: Runner,
    known: Known | None = None,
) -> Bounds | None:
    """The proved `bounds` with a higher lower limit, or None if even short runs are too dear."""
    shape = _part_to_anneal(shape)
    sweeps = int(estimating_work(runner) / (_DEARER * sweep_work(shape)))
    if sweeps < _FEWEST_RUNS * _FEWEST_SWEEPS or (chain := SliceChain.of(shape, known)) is None:
        return None
    wanted = max(math.ceil(_SWEEPS_PER_BIT * bounds.high.bit_length() / rtol), _FEWEST_SWEEPS)
    runs = min(max(sweeps // min(wanted, _LONG_RUN), _FEWEST_RUNS), _MOST_RUNS)
    tasks = [(min(sweeps // runs, wanted), seed.child(run)) for run in range(runs)]
    logs = np.concatenate(list(runner.tracked("Annealing", runs, _run, chain, tasks)))
    ends = log_lower_limit(logs, 1 - confidence), np.logaddexp.reduce(logs) - math.log(runs)
    floors = (math.floor(exp_as_fraction(log)) for log in ends)
    low, value = (min(max(end, bounds.low), bounds.high) for end in floors)
    note = (
        "The lower limit is from annealed importance sampling, and the upper one is proved. The "
        "value is the mean of the runs, which errs low."
    )
    return Bounds(
        value=value, low=low, high=bounds.high, kind="statistical", confidence=confidence, note=note
    )


def _part_to_anneal(shape: Shape) -> Shape:
    """Later layers can pass one neuron's output on. So leave them out where they cost much."""
    shallow = shape if len(shape.widths) == 2 else Shape(shape.geometry, (shape.widths[0], 1))
    return shallow if sweep_work(shape) > 3 * sweep_work(shallow) else shape


def log_lower_limit(logs: np.ndarray, risk: float) -> float:
    """From ln Z of each run."""
    from scipy.optimize import brentq

    if (top := logs.max()) == -math.inf:
        return -math.inf
    level = len(logs) * math.log(2) - math.log(risk)
    return brentq(lambda log: np.logaddexp(0, logs - log).sum() - level, top - level - 1, top + 1)


def _run(chain: SliceChain, task: tuple[int, Seed]) -> list[float]:
    return [log_weight(chain, task[0], task[1].generator())]


def log_weight(chain: SliceChain, sweeps: int, rng: np.random.Generator) -> float:
    """ln Z of one run. To give up on a run, with Z = 0, only lowers the mean."""
    if not (sweeper := Sweeper(chain.shape, rng)).is_from_prior:
        return -math.inf
    beta, outer = final_beta(chain.shape), math.ceil(_OUTER_SHARE * sweeps)
    rising = np.vstack([[0, 0], cooling(outer, beta, beta + 5)])
    first, rows_to_mend = _anneal(sweeper, rising, chain.costs)
    if rows_to_mend:
        return -math.inf
    reached = Costs.of_signed(
        2 * from_words(sweeper.scratch.outputs, chain.shape.geometry.n) - 1, 0
    )
    gammas = -2 * np.log(np.linspace(0.02, 1, sweeps - 2 * outer))
    second, _ = _anneal(sweeper, np.column_stack([np.full(len(gammas), beta), gammas]), reached)
    third, _ = _anneal(sweeper, rising[::-1] * [1, 0], chain.costs)
    return first + second + third


def _anneal(sweeper: Sweeper, stages: np.ndarray, costs: Costs) -> tuple[float, int]:
    """The log of the factors from each (β, γ) to the next, and the rows to mend at the end."""
    counts = sweeper.sweep(stages[1:], costs)
    return -float((np.diff(stages, axis=0) * counts[:-1]).sum()), int(counts[-1, 1])
