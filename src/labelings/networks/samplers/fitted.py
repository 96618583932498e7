"""Coin flips that a wide network fits.

If a share p of all tries is fitted, each labeling turns up with chance at most 1 / (p 2ⁿ), and the
count is between p 2ⁿ and 2ⁿ. So the fitted tries are within total variation 1 − p of uniform. The
same holds if some rows have known labels, and only the other n get coins.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labelings.errors import TooLarge
from labelings.intervals import least_chance, with_distance
from labelings.networks.batches import NetworkBatch, block_size
from labelings.networks.fitting.decision_lists import fit_exactly
from labelings.networks.fitting.fitter import FIRST_RUN, Fitter, Widths, parts_to_fit, round_work
from labelings.networks.samplers.exact import is_hopeless
from labelings.networks.samplers.trials import may_be_common
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import DISTANCE_RISK, Guarantee
from labelings.sampling.sampler import Sampler, concatenated
from labelings.work import AFFORDABLE, OPERATION, PILOT, QUICK, SLICE, Work

_FITTED = Guarantee(
    kind="approximate",
    method="fitted",
    statement="The draws are independent coin flips that the network was fitted to.",
)
_PILOT_TRIES, _FEWEST_TRIES = 32, 6
_NEARLY_ALL = 0.9
_MOST_COINS_PER_WEIGHT = 3.5  # The fitter was never seen to fit more.
_CHEAP_DRAW: Work = 0.2

Way = Widths | None  # the fitter on this part of the network, or else a decision list


@dataclass(frozen=True, eq=False)
class CoinFits:
    """Fitting coin flips, with the `share` that a pilot fitted, and its `work` for each.

    Attributes:
        ways: What a try uses, in turn, until one fits.
        pins: For each distinct row, ±1 if its label is known, and 0 if it gets a coin.
    """

    shape: Shape
    share: float
    work: Work
    ways: tuple[Way, ...] = ()
    pins: np.ndarray | int = 0

    @classmethod
    def of(cls, shape: Shape) -> "CoinFits":
        if "fits" not in shape.memo:
            is_possible = may_be_common(shape)
            shape.memo["fits"] = cls.piloted(shape) if is_possible else cls(shape, 0.0, math.inf)
        return shape.memo["fits"]

    @classmethod
    def piloted(cls, shape: Shape, pins: np.ndarray | int = 0) -> "CoinFits":
        """Each way that might be better than those before it gets a pilot. The best goes first."""
        n, rank = shape.geometry.n, shape.geometry.rank
        pilots = [cls(shape, 0.0, math.inf, (None,), pins)._measured()]
        for widths in parts_to_fit(shape):
            one_run = FIRST_RUN * round_work(rank, widths, n)[0]
            weights = Shape(shape.geometry, widths).n_parameters
            is_in_reach = n - np.count_nonzero(pins) <= _MOST_COINS_PER_WEIGHT * weights
            to_beat = min((each.work for each in pilots if each.share == 1), default=math.inf)
            if is_in_reach and one_run < min(QUICK, 2.5 * to_beat):
                limit = min(8 * to_beat, PILOT / 8) if to_beat < math.inf else math.inf
                pilots.append(replace(pilots[0], ways=(widths,))._measured(limit))
        pilots.sort(key=lambda each: (not each.nearly_all, each.work))
        ways = tuple(each.ways[0] for each in pilots if each.share)
        return replace(pilots[0], share=max(each.share for each in pilots), ways=ways)

    @property
    def nearly_all(self) -> bool:
        return self.share >= _NEARLY_ALL

    def draws(self, size: int, seed: Seed, runner: Runner) -> Iterator[tuple[NetworkBatch, int]]:
        """Batches, each with the tries that it took."""
        chunk = math.ceil(min(SLICE / self.work, block_size(self.shape)))
        return runner.map(CoinFits._draw, self, seeded_chunks(size, chunk, seed))

    def _measured(self, limit: Work = math.inf) -> "CoinFits":
        """It stops early if all tries fail, and goes on for longer if none does."""
        rng, tries, fitted, work = np.random.default_rng(0), 0, 0, 0.0
        while tries < _PILOT_TRIES:
            draw, spent = self._try(rng)
            tries, fitted, work = tries + 1, fitted + (draw is not None), work + spent
            is_promising = fitted == tries < _FEWEST_TRIES
            if work > min(limit, 2 * QUICK if is_promising else PILOT if fitted else PILOT / 4):
                break
        checking = self.shape.n * sum(self.shape.widths) * OPERATION
        each = work / fitted + checking if fitted else math.inf
        return replace(self, share=fitted / tries, work=each)

    def _try(self, rng: np.random.Generator) -> tuple[NetworkBatch | None, Work]:
        shape, geometry, work = self.shape, self.shape.geometry, 0.0
        labels = np.where(self.pins, np.greater(self.pins, 0), rng.random(geometry.n) < 0.5)
        for way in self.ways:
            if way is None:
                found, spent = fit_exactly(geometry, labels, shape.widths[0], rng)
                draw = None if found is None else found.as_draw(shape)
            else:
                fitter = Fitter(shape, way, rng)
                fitter.aim(np.arange(geometry.n), np.where(labels, 1, -1))
                draw, spent = fitter.draw() if fitter.fit() else None, fitter.work
            work += spent
            if draw and (shape.unpack(draw.packed[0]) == labels[geometry.row_of]).all():
                return draw, work
        return None, work

    def _draw(self, task: tuple[int, Seed]) -> tuple[NetworkBatch, int]:
        rng, tries = task[1].generator(), 0
        parts: list[NetworkBatch] = []
        while len(parts) < task[0]:
            if draw := self._try(rng)[0]:
                parts.append(replace(draw, guarantee=_FITTED))
            tries += 1
        return concatenated(parts), tries


class Fitted(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "fitted", "approximate", "coin flips that a wide network fits"

    @property
    def fits(self) -> CoinFits:
        return CoinFits.of(self.subject)

    def work(self, size: int, runner: Runner) -> Work:
        return max(size, 1) * self.fits.work

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return self.fits.nearly_all and is_bearable(self.work(size, runner), size)

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        fits, work = self.fits, self.work(size, runner)
        if is_hopeless(work, size) and not is_bearable(work, size):
            raise TooLarge(
                f"This network is fitted to too few coin flips, or too slowly, for {size:,} draws. "
                "Use method 'auto', or a wider first layer."
            )
        drawn = tries = 0
        for batch, own in fits.draws(size, seed, runner):
            drawn, tries = drawn + len(batch), tries + own
            if drawn == size:
                promise = replace(_FITTED, log10_growth_bound=fits.shape.log10_growth_bound)
                distance = 1 - least_chance(size, tries, DISTANCE_RISK)
                batch = replace(batch, guarantee=with_distance(promise, distance))
            yield batch


def is_bearable(work: Work, size: int) -> bool:
    """Whether `"auto"` may take such long work, where the alternative is a far weaker promise."""
    return work <= max(5 * AFFORDABLE, size * _CHEAP_DRAW)
