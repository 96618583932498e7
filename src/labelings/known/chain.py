"""A Markov chain on the chambers within a budget, exact on tied data.

It runs on all corners, each of weight exp(-energy). A set has rank - 1 places, some vacant. A move
vacates a uniform place and refills it, with a row or with nothing, and on either side of row 0.
Floats propose the choice, and Hastings's rule corrects them with the exact weights.

One *step* is an excursion from an admitted corner until the next. Admitted corners all weigh 1, so
each path between two of them is as likely as its reverse, and the limit is uniform. That stays so
if an excursion that grows too long is undone, and if each draws its own penalty. Any two corners
are joined through the empty set by fewer than 2 · rank moves, so every admitted chamber is reached.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.compiled.random import random_below, random_state, random_unit
from labelings.compiled.vectors import dot
from labelings.errors import TooLarge
from labelings.exact.tableau import Rows
from labelings.fitting.budgets import ErrorBudget
from labelings.known.chambers.search import cheap_chamber
from labelings.known.circle import (
    NO_ROW,
    Circle,
    empty_circle,
    enter_in_floats,
    guess_weights,
)
from labelings.known.conditions import SEARCH_WORK
from labelings.known.corners import (
    IN_DOUBT,
    NBC,
    ON_RAY,
    Corner,
    Reader,
    corner_at,
    corner_of,
    empty_reader,
    read_corner,
    read_untied_corner,
    settle,
)
from labelings.known.penalty import Weighting, draw_unit, energy_of
from labelings.parallel import Runner, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, SLICE, Work

_SOFTNESS = 1.6
_PATIENCE = 40  # rounds of a descent in which the cost does not fall
_NOW, _TRIAL, _ANCHOR, _KEPT = range(4)
_STEPS, _AWAY, _IS_PENDING = range(3)


class _Walker(NamedTuple):
    members: np.ndarray  # [_NOW, _TRIAL, _ANCHOR or _KEPT]; the anchor is the last admitted corner
    signs: np.ndarray  # [_NOW, _TRIAL or _ANCHOR]
    energies: np.ndarray  # that of _NOW, and the most at which the _TRIAL is accepted
    tally: np.ndarray  # the steps, the moves of this excursion, and the side of a trial in doubt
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
    def labels(self) -> int:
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
        """Wander among all chambers, then let the budget follow the cost down.

        Chains so end in different places, which their diagnostics need. One that stalls starts
        from the chamber that a best fit finds.
        """
        geometry, budget = self.geometry, self.budget
        side = 1 if geometry.affine else int(rng.choice([-1, 1]))
        corner = corner_at(geometry, empty_reader(geometry.rows), [], side)
        assert corner is not None
        level, stalled, steps = int(np.abs(budget.signed_costs).sum()), 0, 8 * self.fewest_steps
        while budget.most < level and stalled < _PATIENCE:
            looser = replace(self, budget=replace(budget, most=level))
            corner = looser.run(corner, 1, steps, rng)[0]
            cost, steps = budget.cost_of(corner.signs), self.fewest_steps
            level, stalled = cost, (stalled + 1) * (cost == level)
        return corner if level <= budget.most else self._fitted_corner

    def run(
        self, corner: Corner, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[Corner, Batch]:
        geometry, rows = self.geometry, self.geometry.rows
        walker = _Walker(
            np.tile(corner.members, (4, 1)),
            np.tile(corner.signs, (3, 1)),
            np.zeros(2),
            np.zeros(3, np.int64),
            random_state(rng),
            0.02 if self._floats_serve else 0.9,
        )
        reader, drawn = empty_reader(rows), np.empty((draws, geometry.n), np.int8)
        weighting = self._weighting
        weighting.units[0] = rng.choice(weighting.units[1:])
        arrays = rows, weighting, reader, empty_circle(rows), walker
        while walker.tally[_STEPS] < draws * steps:
            stop_if_asked()
            _advance(*arrays, math.ceil(SLICE / self.step_work), steps, drawn)
            if walker.tally[_IS_PENDING]:
                settle(geometry, reader)
        corner = Corner(walker.members[_NOW], walker.signs[_NOW])
        return corner, Batch(geometry.pack(np.sign(drawn)), self.promise)

    @property
    def _floats_serve(self) -> bool:
        return self.geometry.rows.slack < 1e-8

    @property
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


@kernel
def _advance(
    rows: Rows,
    weighting: Weighting,
    reader: Reader,
    circle: Circle,
    walker: _Walker,
    moves: int,
    steps: int,
    drawn: np.ndarray,
) -> None:
    """Make so many moves, unless the draws are complete first or a trial needs big integers."""
    tally, trial = walker.tally, walker.signs[_TRIAL]
    for _ in range(moves):
        side, is_read = tally[_IS_PENDING], False
        if not side:
            side, is_read = _propose(rows, weighting, reader, circle, walker)
        if side and not is_read:
            status = read_corner(rows, reader, walker.members[_TRIAL], side, side != 0, trial)
            tally[_IS_PENDING] = side * (status == IN_DOUBT)
            if status == IN_DOUBT:
                return
            is_read = status == NBC
        if is_read:
            energy = _energy(weighting, trial)
            if energy <= walker.energies[_TRIAL]:
                _move_to_trial(walker, energy)
        if _ends_excursion(walker):
            draw_unit(weighting, walker.random)
            tally[_STEPS] += 1
            if tally[_STEPS] % steps == 0:
                _copy(walker.signs[_NOW], drawn[tally[_STEPS] // steps - 1])
                if tally[_STEPS] == len(drawn) * steps:
                    return


@inlined
def _propose(
    rows: Rows, weighting: Weighting, reader: Reader, circle: Circle, walker: _Walker
) -> tuple[int, bool]:
    """Set up the trial. Return its side, or 0 to stay put, and whether its signs are known."""
    tableau, kept = reader.tableau, walker.members[_KEPT]
    rank = len(kept)
    leaving, size = _vacate(walker.members[_NOW], random_below(walker.random, rank - 1), kept)
    guess_weights(rows, weighting, tableau, circle, kept, size)
    present = 2 * leaving + (walker.signs[_NOW, 0] < 0)
    choice, odds = _choose(weighting, circle, walker, present)
    if choice == present:
        return 0, False
    e, side, vacancies = choice >> 1, 1 - 2 * (choice & 1), rank - 1 - size
    # The kept rows alone are reached from each of their vacant places.
    odds *= (vacancies if e == NO_ROW else 1) / (vacancies if leaving == NO_ROW else 1)
    walker.energies[_TRIAL] = walker.energies[_NOW] + np.log(odds / random_unit(walker.random))
    _fill(kept, size, e, walker.members[_TRIAL])
    if rows.moduli[0] == 0.0:  # exact arithmetic is as quick as floats
        return side, False
    if e != NO_ROW:
        for slot in range(rank):
            circle.products[slot] = dot(rows.unit, e, tableau.inverse, slot)
        enter_in_floats(tableau.inverse, circle.products, rank - 1)
        tableau.holder[rank - 1] = e
    last = rank - 1 - (e != NO_ROW)
    return side, read_untied_corner(rows, tableau, size, last, side, walker.signs[_TRIAL])


@inlined
def _vacate(members: np.ndarray, place: int, kept: np.ndarray) -> tuple[int, int]:
    """Return the row that leaves, and the number kept."""
    size = 0
    for k in range(len(members)):
        kept[size] = members[k]
        size += members[k] >= 0 and k != place
    return max(int(members[place]), NO_ROW), size


@inlined
def _fill(kept: np.ndarray, size: int, e: int, members: np.ndarray) -> None:
    for k in range(len(members)):
        members[k] = kept[k] if k < size else -1
    if e != NO_ROW:
        while size > 0 and members[size - 1] > e:
            members[size] = members[size - 1]
            size -= 1
        members[size] = e


@inlined
def _choose(
    weighting: Weighting, circle: Circle, walker: _Walker, present: int
) -> tuple[int, float]:
    """A choice, and the chance of proposing the present one over that of proposing it."""
    count, options, total = circle.listed[0], weighting.sides * len(circle.places), 0.0
    for k in range(count):
        total += circle.weights[k]
    if count == 0 or random_unit(walker.random) < walker.blind_share:
        choice = random_below(walker.random, options) * (3 - weighting.sides)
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
def _energy(weighting: Weighting, signs: np.ndarray) -> float:
    on_ray = whole = 0
    for e in range(len(signs)):
        cost = max(-weighting.signed_costs[e] if signs[e] > 0 else weighting.signed_costs[e], 0)
        on_ray, whole = on_ray + cost * (abs(signs[e]) == ON_RAY), whole + cost
    return energy_of(weighting, on_ray, whole)


@inlined
def _move_to_trial(walker: _Walker, energy: float) -> None:
    if energy > 0.0 and walker.energies[_NOW] == 0.0:
        _copy_corner(walker, _NOW, _ANCHOR)
    _copy_corner(walker, _TRIAL, _NOW)
    walker.energies[_NOW] = energy


@inlined
def _ends_excursion(walker: _Walker) -> bool:
    walker.tally[_AWAY] += 1
    if walker.energies[_NOW] > 0.0:
        if walker.tally[_AWAY] < 8 * walker.members.shape[1]:
            return False
        _copy_corner(walker, _ANCHOR, _NOW)
    walker.energies[_NOW], walker.tally[_AWAY] = 0.0, 0
    return True


@inlined
def _copy_corner(walker: _Walker, source: int, target: int) -> None:
    _copy(walker.members[source], walker.members[target])
    _copy(walker.signs[source], walker.signs[target])


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        target[k] = source[k]
