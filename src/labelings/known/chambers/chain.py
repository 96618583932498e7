"""A Markov chain on the chambers within a budget, exact on tied data.

It runs on the corners of all chambers, each of weight exp(-energy). A set has rank - 1 places, some
vacant. A move vacates a uniform place and refills it, with a row or with nothing, and on either
side of row 0. Floats propose the choice, and Hastings's rule corrects them with the exact weights.

One *step* is an excursion from an admitted corner until the next. Admitted corners all weigh 1, so
each path between two of them is as likely as its reverse, and the limit is uniform. That stays so
if an excursion that grows too long is undone, and if each draws its own penalty. Any two corners
are joined through the empty set by fewer than 2 · rank moves, so every admitted chamber is reached.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.corners import (
    BY_FIRST_TERM,
    EMPTY,
    NO_ROW,
    PLUS,
    SURE,
    Corners,
    add_member,
    build,
    copy_corner,
    demand,
    empty_corners,
    label_rows,
    must_stop,
    orient,
    spend,
    sure_sign,
    vacant_places,
    vacate_a_place,
    write_set,
)
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.bitsets import WORD, bit_of, from_words, lowest_bit, to_words
from labelings.compiled.random import random_below, random_state, random_unit
from labelings.compiled.references import by_reference
from labelings.errors import TooLarge
from labelings.fitting.budgets import ErrorBudget
from labelings.known.chambers.circle import Circle, empty_circle, guess_weights
from labelings.known.chambers.penalty import Weighting, draw_unit, energy_of
from labelings.known.chambers.search import cheap_chamber
from labelings.known.conditions import SEARCH_WORK
from labelings.parallel import Runner, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, Work

_SOFTNESS = 1.6
_PATIENCE = 40  # rounds of a descent in which the cost does not fall
_LONGEST_EXCURSION = 8  # in moves for each dimension
_NOW, _TRIAL, _LAST_ADMITTED = np.arange(1, 4)  # corners
_STAY = 0  # in place of a trial's side


class Corner(NamedTuple):
    """A chamber, as its corner's set and the sign that it gives row 0."""

    members: np.ndarray  # rising, then -1s
    side: int


class _Walker(NamedTuple):
    corners: Corners
    circle: Circle
    weighting: Weighting
    wanted: np.ndarray  # [sign > 0, word]: the sets of rows for which the other sign has a cost
    random: np.ndarray
    blind_share: float  # of the proposals, which ignore the guesses


@dataclass(frozen=True, eq=False)
class CornerChain:
    """The chain for a geometry of rank 2 or more. Its state is an admitted `Corner`."""

    geometry: Geometry
    budget: ErrorBudget
    promise: Guarantee
    has_choice = True

    @property
    def labels_per_draw(self) -> int:
        return self.geometry.n_given

    @property
    def fewest_steps(self) -> int:
        return 2 * self.geometry.rank

    @property
    def warm_up_steps(self) -> int:
        return (16 + 4 * self.geometry.rank) * self.geometry.rank

    @property
    def step_work(self) -> Work:
        n, rank = self.geometry.n, self.geometry.rank
        in_floats = 400 + rank**2 * (8 + rank / 5) + n * (12 + rank / 3)
        in_integers = 0 if self._floats_serve else 1e5 + 500 * n * rank
        moves = 2 + rank / 20
        return moves * (in_floats + in_integers) * OPERATION

    def signs(self, packed: np.ndarray) -> np.ndarray:
        return self.geometry.unpack(packed)

    def start(self, rng: np.random.Generator) -> Corner:
        """Move among all chambers, then let the budget follow the cost down.

        Chains so end in different places, which their diagnostics need. One that stalls starts
        from the chamber that a best fit finds.
        """
        geometry, budget = self.geometry, self.budget
        side = 1 if geometry.affine else int(rng.choice([-1, 1]))
        corner = Corner(np.full(geometry.rank, -1, np.int32), side)
        level, stalled, steps = int(np.abs(budget.signed_costs).sum()), 0, 8 * self.fewest_steps
        while budget.most < level and stalled < _PATIENCE:
            looser = replace(self, budget=replace(budget, most=level))
            corner, batch = looser.run(corner, 1, steps, rng)
            cost, steps = budget.cost_of(self.signs(batch.packed[0])), self.fewest_steps
            level, stalled = cost, (stalled + 1) * (cost == level)
        return corner if level <= budget.most else self._fitted_corner

    def run(
        self, corner: Corner, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[Corner, Batch]:
        stop_if_asked()  # A short run ends before its kernel first asks.
        geometry, wanted, random = self.geometry, self._wanted, random_state(rng)
        weighting = self._weighting._replace(units=self._weighting.units.copy())  # runs change it
        weighting.units[0] = rng.choice(weighting.units[1:])
        callback = ExactCallback(geometry)
        corners, circle = empty_corners(geometry, 4, callback), empty_circle(geometry.rows)
        blind_share = 0.02 if self._floats_serve else 0.9
        walker = _Walker(corners, circle, weighting, wanted, random, blind_share)
        members, drawn = corner.members.copy(), np.empty((draws, wanted.shape[1]), np.uint64)
        with callback.answering():
            side = _run_chain(walker, members, corner.side, steps, drawn)
        signs = 2 * from_words(drawn, geometry.n).view(np.int8) - 1
        return Corner(members, side), Batch(geometry.pack(signs), self.promise)

    @property
    def _floats_serve(self) -> bool:
        return self.geometry.rows.slack < 1e-8

    @cached_property
    def _wanted(self) -> np.ndarray:
        return to_words(np.outer([-1, 1], self._weighting.signed_costs) > 0)

    @cached_property
    def _weighting(self) -> Weighting:
        """Each further error multiplies the corners by less than the rank, as a rule."""
        geometry, budget = self.geometry, self.budget
        stiffness = math.log(10 * geometry.rank)
        return Weighting.of(budget, geometry.signs_per_set, stiffness, _SOFTNESS)

    @cached_property
    def _fitted_corner(self) -> Corner:
        runner = Runner(1, progress=False)
        signs, _ = cheap_chamber(self.geometry, self.budget, SEARCH_WORK, runner)
        if self.budget.cost_of(signs) > self.budget.most:
            raise TooLarge("No labeling that agrees was found for the chain to start from.")
        return corner_of(self.geometry, signs)


def corner_of(geometry: Geometry, signs: np.ndarray) -> Corner:
    """The corner of the chamber with these signs on the distinct rows."""
    callback, members = ExactCallback(geometry), np.empty(geometry.rank, np.int32)
    with callback.answering():
        _meet_all(empty_corners(geometry, 2, callback), np.int64(signs[0]) * signs, members)
    return Corner(members, int(signs[0]))


@kernel
def _meet_all(corners: Corners, signs: np.ndarray, members: np.ndarray) -> None:
    """The dual simplex method: go round the rows, and demand each sign that is not yet met."""
    corners, e, met = by_reference(corners), np.int64(0), 0
    copy_corner(corners, np.int64(EMPTY), _NOW)
    while met < len(signs) and not must_stop(corners):
        if sure_sign(corners, _NOW, e) != signs[e]:
            demand(corners, _NOW, e, signs[e])
            met = 0
        e, met = (e + 1) % len(signs), met + 1
    write_set(corners, _NOW, members)


@kernel
def _run_chain(
    walker: _Walker, members: np.ndarray, side: int, steps: int, drawn: np.ndarray
) -> int:
    """Fill `drawn` with sets of positive rows. Update the members, and return the last side."""
    walker = by_reference(walker)
    corners = walker.corners
    build(corners, _NOW, members)
    for i in range(len(drawn)):
        for _ in range(steps):
            side = _excursion(walker, side)
            if must_stop(corners):
                return side
            draw_unit(walker.weighting, walker.random)
        label_rows(corners, _NOW)
        for w in range(drawn.shape[1]):
            drawn[i, w] = _positive_rows(corners, _NOW, side, w)
    write_set(corners, _NOW, members)
    return side


@inlined
def _excursion(walker: _Walker, admitted_side: int) -> int:
    """Move until the corner is admitted again, or else go back. Return its side."""
    corners, side, energy = walker.corners, admitted_side, 0.0
    for _ in range(_LONGEST_EXCURSION * len(corners.axes)):
        trial_side, odds = _propose(walker, side)
        if trial_side != _STAY:
            trial_energy = _energy(walker, trial_side)
            if trial_energy <= energy + np.log(odds / random_unit(walker.random)):
                if energy == 0.0 and trial_energy > 0.0:
                    copy_corner(corners, _NOW, _LAST_ADMITTED)
                copy_corner(corners, _TRIAL, _NOW)
                side, energy = trial_side, trial_energy
        if energy == 0.0 or must_stop(corners):
            return side
    copy_corner(corners, _LAST_ADMITTED, _NOW)
    return admitted_side


@inlined
def _propose(walker: _Walker, side: int) -> tuple[int, float]:
    """Make and label the trial. Return its side, and the odds of the reverse move against this."""
    corners = walker.corners
    copy_corner(corners, _NOW, _TRIAL)
    leaving = vacate_a_place(corners, _TRIAL, walker.random)
    guess_weights(walker.circle, walker.weighting, corners, _TRIAL)
    spend(corners, 10 * len(corners.axis_of) + len(corners.axes) ** 3 // 4)
    present = 2 * leaving + (side < 0)
    choice, odds = _choose(walker, present)
    entering, vacancies = choice >> 1, vacant_places(corners, _TRIAL)
    if choice == present or (entering != NO_ROW and not add_member(corners, _TRIAL, entering)):
        return _STAY, 0.0
    orient(corners, _TRIAL)
    label_rows(corners, _TRIAL)
    for w in range(len(corners.everything)):
        if corners.signs[_TRIAL, SURE, w] != corners.everything[w]:  # The set is not NBC.
            return _STAY, 0.0
    # The kept rows alone are reached from each of their vacant places.
    odds *= (vacancies if entering == NO_ROW else 1) / (vacancies if leaving == NO_ROW else 1)
    return 1 - 2 * (choice & 1), odds


@inlined
def _choose(walker: _Walker, present: int) -> tuple[int, float]:
    """A choice, and the chance of proposing the present one over that of proposing it."""
    circle, sides = walker.circle, walker.weighting.sides
    count, options, total = circle.listed[0], sides * len(circle.places), 0.0
    for k in range(count):
        total += circle.weights[k]
    if count == 0 or random_unit(walker.random) < walker.blind_share:
        choice = random_below(walker.random, options) * (1 if sides == 2 else 2)
    else:
        k, left = 0, total * random_unit(walker.random)
        while k < count - 1 and left >= circle.weights[k]:
            k, left = k + 1, left - circle.weights[k]
        choice = circle.choices[k]
    back = forth = walker.blind_share / options
    for k in range(count):
        chance = (1.0 - walker.blind_share) * circle.weights[k] / total
        back += chance * (circle.choices[k] == present)
        forth += chance * (circle.choices[k] == choice)
    return choice, back / forth


@inlined
def _energy(walker: _Walker, side: int) -> float:
    """The trial's."""
    corners, on_ray, whole = walker.corners, 0, 0
    for w in range(len(corners.everything)):
        positive = _positive_rows(corners, _TRIAL, side, w)
        wrong = walker.wanted[0, w] & positive | walker.wanted[1, w] & ~positive
        while wrong:
            e = w * WORD + lowest_bit(wrong)
            cost = abs(walker.weighting.signed_costs[e])
            on_ray += cost * bit_of(corners.signs[_TRIAL, BY_FIRST_TERM], e)
            whole += cost
            wrong &= wrong - uint64(1)
    return energy_of(walker.weighting, on_ray, whole)


@inlined
def _positive_rows(corners: Corners, c: int, side: int, w: int) -> Any:
    plus = corners.signs[c, PLUS, w]
    return plus if side > 0 else plus ^ corners.everything[w]
