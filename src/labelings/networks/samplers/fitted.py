"""Coin flips that a wide network fits.

If a share p of all trials is fitted, each labeling turns up with chance at most 1 / (p 2ⁿ), and the
count is between p 2ⁿ and 2ⁿ. So the fitted trials are within total variation 1 − p of uniform. The
same holds if some rows have known labels, and only the other n get coins.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from labelings.errors import TooLarge
from labelings.intervals import least_chance
from labelings.networks.batches import NetworkBatch, block_size
from labelings.networks.fitting.decision_lists import decision_lists
from labelings.networks.fitting.fitter import FIRST_RUN, Fitter, Widths, parts_to_fit, round_work
from labelings.networks.samplers.limits import is_bearable, is_hopeless
from labelings.networks.samplers.trials import may_be_common
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.results import DISTANCE_RISK, Guarantee
from labelings.sampling.rejection import Outcome, Tally, Trials
from labelings.sampling.sampler import Sampler, concatenated
from labelings.work import OPERATION, PILOT, QUICK, Work

_FITTED = Guarantee(
    kind="approximate",
    method="fitted",
    statement="The draws are independent coin flips that the network was fitted to.",
)
_PILOT_TRIALS, _FEWEST_TRIALS = 32, 6
_LIST_TRIES = 5
_NEARLY_ALL = 0.9
_MOST_COINS_PER_WEIGHT = 3.5  # The fitter was never seen to fit more.

Method = Widths | None  # the fitter on this part of the network, or else a decision list


@dataclass(eq=False)
class CoinFits(Trials[NetworkBatch]):
    """A trial flips a coin for each row, and hits if the network is fitted to them.

    Attributes:
        methods: What a trial uses, in turn, until one fits.
        known: For each distinct row, ±1 if its label is known, and 0 if it gets a coin.
    """

    shape: Shape
    rate: float = 0.0
    work: Work = math.inf
    methods: tuple[Method, ...] = ()
    known: np.ndarray | int = 0

    @classmethod
    def of(cls, shape: Shape) -> "CoinFits":
        if "fits" not in shape.memo:
            shape.memo["fits"] = cls.piloted(shape) if may_be_common(shape) else cls(shape)
        return shape.memo["fits"]

    @classmethod
    def piloted(cls, shape: Shape, known: np.ndarray | int = 0) -> "CoinFits":
        """Each method that might beat those before it gets a pilot. The best goes first."""
        n, rank = shape.geometry.n, shape.geometry.rank
        pilots = [cls(shape, methods=(None,), known=known)._measured()]
        for widths in parts_to_fit(shape):
            one_run = FIRST_RUN * round_work(rank, widths, n)[0]
            weights = Shape(shape.geometry, widths).n_parameters
            is_in_reach = n - np.count_nonzero(known) <= _MOST_COINS_PER_WEIGHT * weights
            to_beat = min((each.work for each in pilots if each.rate == 1), default=math.inf)
            if is_in_reach and one_run < min(QUICK, 2.5 * to_beat):
                limit = min(4 * to_beat, PILOT / 8) if to_beat < math.inf else math.inf
                pilots.append(cls(shape, methods=(widths,), known=known)._measured(limit))
        pilots.sort(key=lambda each: (not each.nearly_all, each.work))
        methods = tuple(each.methods[0] for each in pilots if each.rate)
        return replace(pilots[0], rate=max(each.rate for each in pilots), methods=methods)

    @property
    def nearly_all(self) -> bool:
        return self.rate >= _NEARLY_ALL

    def outcome(self, trials: int, rng: np.random.Generator) -> Outcome[NetworkBatch]:
        fitted = {i: draw for i in range(trials) if (draw := self._flip_and_fit(rng)[0])}
        draws = concatenated(list(fitted.values())) if fitted else None
        return Outcome(trials, np.array(list(fitted), np.int64), draws)

    def trials_per_task(self, trials: int) -> int:
        return min(super().trials_per_task(trials), block_size(self.shape))

    def distance(self, tally: Tally) -> float:
        return 1 - least_chance(tally.hits, tally.trials, DISTANCE_RISK)

    def _measured(self, limit: Work = math.inf) -> "CoinFits":
        """A trial may take seconds. So this stops early if all miss, and goes on if none does."""
        rng, trials, hits, work = np.random.default_rng(0), 0, 0, 0.0
        while trials < _PILOT_TRIALS:
            draw, spent = self._flip_and_fit(rng)
            trials, hits, work = trials + 1, hits + (draw is not None), work + spent
            is_promising = hits == trials < _FEWEST_TRIALS
            if work > min(limit, 2 * QUICK if is_promising else PILOT if hits else PILOT / 4):
                break
        checking = self.shape.n_given * sum(self.shape.widths) * OPERATION
        return replace(self, rate=hits / trials, work=work / hits + checking if hits else math.inf)

    def _flip_and_fit(self, rng: np.random.Generator) -> tuple[NetworkBatch | None, Work]:
        shape, work = self.shape, 0.0
        coins = rng.random(shape.geometry.n) < 0.5
        labels = np.where(self.known, np.greater(self.known, 0), coins)
        for widths in self.methods:
            if widths is None:
                draw, spent = _by_decision_list(shape, labels, rng)
            else:
                draw, spent = _by_fitter(shape, widths, labels, rng)
            work += spent
            if draw and np.array_equal(shape.unpack(draw.packed[0]), labels[shape.geometry.row_of]):
                return draw, work
        return None, work


def _by_decision_list(
    shape: Shape, labels: np.ndarray, rng: np.random.Generator
) -> tuple[NetworkBatch | None, Work]:
    work = 0.0
    for found in islice(decision_lists(shape, np.where(labels, 1, -1), rng), _LIST_TRIES):
        work += found.work
        if np.array_equal(found.labels, labels):
            return found.as_draw(shape), work
    return None, work


def _by_fitter(
    shape: Shape, widths: Widths, labels: np.ndarray, rng: np.random.Generator
) -> tuple[NetworkBatch | None, Work]:
    fitter = Fitter(shape, widths, rng)
    fitter.set_target(np.arange(len(labels)), np.where(labels, 1, -1))
    return fitter.draw() if fitter.fit() else None, fitter.work


class Fitted(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "fitted", "approximate", "coin flips that a wide network fits"

    @property
    def fits(self) -> CoinFits:
        return CoinFits.of(self.subject)

    def work(self, size: int, runner: Runner) -> Work:
        return self.fits.work_for(size)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return self.fits.nearly_all and is_bearable(self.work(size, runner), size)

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        if is_hopeless(self.work(size, runner), size, bearable=True):
            raise TooLarge(
                f"This network is fitted to too few coin flips, or too slowly, for {size:,} draws. "
                "Use method 'auto', or a wider first layer."
            )
        promise = replace(_FITTED, log10_growth_bound=self.fits.shape.log10_growth_bound)
        return self.fits.draws(size, promise, seed, runner)
