"""One labeling, made a row at a time by the fitter.

The rows come in a random order. A *witness* is a set of weights that gives the labels so far. At
each row a coin says whether to keep the witness's label, or to try for the other. So a *free* row,
which can take either label, gets a fair coin, and any other gets the label that it must.

With a perfect fitter, a labeling's chance would be 2^−(its free rows). Complex labelings leave
fewer rows free, so they come up too often. A real fitter misses some hard fits, which works the
other way. Neither effect has a known bound.

Where most rows are not free, the first effect is the greater. There the draw ends with some
Metropolis steps, each of which tries to flip one row. Where most are free those steps would do
harm, since the fitter finds the way to a simpler labeling more often than the way back.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelings.fitting.budgets import net_costs
from labelings.networks.batches import NetworkBatch
from labelings.networks.fitting.fitter import (
    FLIP_WORK,
    Fitter,
    parts_to_fit,
    round_work,
    scaled_costs,
)
from labelings.networks.shape import Shape
from labelings.sampling.known import Known
from labelings.work import Work

_FEWEST_ROUNDS, _MOST_ROUNDS = 10, 1000
_VISITS = 2  # to each known row, on average, where some may be wrong
_STEPS_PER_ROW, _MOST_STEPS = 5, 150
_FITS_PER_WEIGHT, _MOST_FREE = 1.5, 0.85  # for the forecast


@dataclass(frozen=True, eq=False)
class KnownRows:
    """Conditions on a network's labels.

    Attributes:
        guide: One condition that they all imply, for the fitter to aim at.
        member: A draw that meets them all.
    """

    shape: Shape
    conditions: list[Known]
    guide: Known
    member: NetworkBatch

    @cached_property
    def budgets(self) -> tuple[np.ndarray, np.ndarray]:
        """For the guide and then each condition: the distinct rows' costs, and what may be lost."""
        each, geometry = (self.guide, *self.conditions), self.shape.geometry
        merged = [net_costs(geometry, k.signs > 0, k.costs.astype(object)) for k in each]
        allowances = [k.max_errors - lost for k, (_, lost) in zip(each, merged, strict=True)]
        return np.array([signed_costs for signed_costs, _ in merged]), np.array(allowances, object)

    @cached_property
    def rows(self) -> np.ndarray:
        """The distinct rows whose labels matter."""
        return np.flatnonzero((self.budgets[0] != 0).any(axis=0))


class PartialLabeling:
    """The making of one labeling. Past `most_work` it makes no more attempts, as a pilot must.

    Attributes:
        attempts: At a row's other label. Some were `successes`.
        first: How many rows at the start of the `order` are known.
        skipped: The attempts that `most_work` prevented.
    """

    def __init__(
        self,
        shape: Shape,
        known: KnownRows | None,
        rng: np.random.Generator,
        most_work: Work = math.inf,
    ) -> None:
        self.shape, self.known, self.rng, self.most_work = shape, known, rng, most_work
        self.fitter = Fitter(shape, parts_to_fit(shape)[-1], rng)
        first = np.empty(0, np.int64) if known is None else known.rows
        others = np.setdiff1d(np.arange(shape.geometry.n), first)
        self.order, self.first = np.append(first, rng.permutation(others)), len(first)
        self.attempts = self.successes = self.skipped = 0

    def draw(self) -> NetworkBatch | None:
        """None if rounding has cost it a known label."""
        if not self._begin():
            return None
        for place in range(self.first, len(self.order)):
            if self.rng.random() < 0.5 and self._flip(place, place + 1):
                self.fitter.adopt_outputs(place + 1)
        if 2 * self.successes < self.attempts and not self.skipped:
            n = len(self.order)
            steps = self.rng.integers(n, size=min(_STEPS_PER_ROW * n, _MOST_STEPS))
            self._metropolis(steps, lambda place: self.fitter.flip(place, n, _FEWEST_ROUNDS))
        return self._checked()

    def free_rows(self) -> int:
        """Try for both labels at every unknown row, and count those that can take both.

        Let Z be 2 to that power. Where a row is free, each label has half the chance and twice the
        Z. So, whatever the fitter misses, no labeling adds more than 1 to the mean of Z, which is
        thus at most their number. Labels that the exact pass does not confirm count as Z = 1.
        """
        if not self._begin():
            return 0
        fitter, free = self.fitter, 0
        for place in range(self.first, len(self.order)):
            witness = fitter.net.kept.copy()
            if self._flip(place, place + 1):
                free += 1
                if self.rng.random() < 0.5:
                    fitter.net.kept[:] = witness
                fitter.adopt_outputs(place)
        if (draw := self._checked()) is None:
            return 0
        labels = self.shape.unpack(draw.packed[0])[self.shape.geometry.source]
        return free * np.array_equal(labels[self.order], fitter.labels[: len(labels)] > 0)

    def _begin(self) -> bool:
        """Get a first witness. False if floats cannot hold one."""
        if self.known is None or not self.first:
            self.fitter.set_target(self.order, np.empty(0))
            self.fitter.start()
            self.fitter.adopt_outputs(0)
            return True
        known, fitter = self.known, self.fitter
        guide, enough = scaled_costs(known.budgets[0][0, known.rows], known.budgets[1][0])
        fitter.set_target(self.order, guide)
        is_fitted = fitter.fit(enough)
        fitter.adopt_outputs(0)
        if not is_fitted or self._allowances_left().min() < 0:
            activations = self.shape.unpack(known.member.activations[0])
            fitter.load_draw(activations[:, self.shape.geometry.source[known.rows]], known.rows)
            fitter.adopt_outputs(0)
            if self._allowances_left().min() < 0:
                return False
        steps = self.rng.permutation(np.arange(2 * _VISITS * self.first) % self.first)
        self._metropolis(steps[: _VISITS * self.first], lambda place: self._flip(place, self.first))
        if self.first < len(self.order):
            self.attempts = self.successes = 0
            fitter.adopt_outputs(self.first)
        return True

    def _allowances_left(self) -> np.ndarray:
        """What each condition has left to spend, with the present labels."""
        assert self.known is not None
        (signed_costs, allowances), labels = self.known.budgets, self.fitter.labels[: self.first]
        lost = np.maximum(-signed_costs[:, self.known.rows] * labels.astype(np.int64), 0)
        return allowances - lost.sum(axis=1)

    def _metropolis(self, places: np.ndarray, flip: Callable[[int], bool]) -> None:
        """Metropolis steps: `flip` each of these rows in turn, if the conditions allow it."""
        left = self._allowances_left() if self.known else None
        for place in places.tolist():
            if self.known is None or place >= self.first:
                flip(place)
                continue
            signed_costs = self.known.budgets[0][:, self.order[place]]
            after = left - signed_costs * int(self.fitter.labels[place])
            if after.min() >= 0 and flip(place):
                left = after

    def _flip(self, place: int, rows: int) -> bool:
        """Where few attempts succeed, the hard ones are given up sooner."""
        if self.fitter.work > self.most_work:
            self.skipped += 1
            return False
        share = (self.successes + 1) / (self.attempts + 1)
        is_fitted = self.fitter.flip(place, rows, max(_FEWEST_ROUNDS, int(_MOST_ROUNDS * share**2)))
        self.attempts += 1
        self.successes += is_fitted
        return is_fitted

    def _checked(self) -> NetworkBatch | None:
        draw, conditions = self.fitter.draw(), self.known.conditions if self.known else []
        return draw if all(k.admits(draw.packed[0]) for k in conditions) else None


def forecast(shape: Shape, known_rows: int) -> tuple[float, Work]:
    """The share of the attempts that succeed, and the work of a draw, by formula.

    The first attempts succeed, in proportion to the weights, and the rest use all their rounds.
    """
    widths, n, rank = parts_to_fit(shape)[-1], shape.geometry.n, shape.geometry.rank
    made = np.arange(1, max(n - known_rows, 2) // 2 + 1)
    weights = Shape(shape.geometry, widths).n_parameters
    fitted = min(_FITS_PER_WEIGHT * weights, _MOST_FREE * len(made))
    rounds = np.where(made > fitted, _MOST_ROUNDS * (fitted / made) ** 2, 0)
    least, most = (round_work(rank, widths, rows)[1] for rows in (known_rows, n))
    each = np.maximum(rounds, _FEWEST_ROUNDS) * np.linspace(least, most, len(made)) + FLIP_WORK
    return fitted / len(made), float(each.sum())
