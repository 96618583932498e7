"""A Metropolis chain on NBC sets without row 0, for when independent proposals are rarely NBC.

A step picks a window: all rows, or with equal chance one block of rows of equal rank. Within it,
it adds a row (chance 1/4), removes a member (chance 1/4 times the members' share of the window), or
swaps a member for a row (chance 1/2). It stays put unless the result is NBC. Each move is as likely
as its reverse, and every set reaches the empty one, so the limit is uniform. The block windows let
the few rows of an early block change as often as the many of a late one.
"""

from dataclasses import dataclass

import numpy as np

from labelings.arrangement.decode.decoder import Decoder
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.uniform import batch_of, random_sides
from labelings.compiled import inlined, kernel
from labelings.compiled.random import random_below, random_state
from labelings.compiled.vectors import set_multiple
from labelings.exact.tableau import (
    FREE,
    Rows,
    Tableau,
    empty_tableau,
    enter,
    free_slot_for,
    hold,
    involves,
)
from labelings.parallel import stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, SLICE, Work


@dataclass(frozen=True, eq=False)
class NbcChain:
    """The chain, whose state lists the set's members, then -1s."""

    geometry: Geometry
    promise = Guarantee(
        kind="asymptotic",
        method="chain",
        statement="The draws come from a Markov chain on NBC sets that is uniform in the limit",
    )

    @property
    def labels_per_draw(self) -> int:
        return self.geometry.n_given

    @property
    def has_choice(self) -> bool:
        return self.geometry.n > 1

    @property
    def warm_up_steps(self) -> int:
        return 8 * self.fewest_steps

    def signs(self, packed: np.ndarray) -> np.ndarray:
        signs = self.geometry.unpack(packed)
        return signs * signs[:, :1]

    @property
    def fewest_steps(self) -> int:
        return 8 * self.geometry.rank + 1

    @property
    def step_work(self) -> Work:
        """For one step."""
        n, rank = self.geometry.n, self.geometry.rank
        cost = 8 if self.geometry.uses_residues else 1
        return (50 + cost * (2 + rank / 8) * (2 * rank + n / 4)) * OPERATION

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return np.full(self.geometry.rank, -1, np.int32)

    def run(
        self, members: np.ndarray, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Batch]:
        """The new state, and the chamber after every `steps` steps."""
        geometry, members, state = self.geometry, members.copy(), random_state(rng)
        arrays = geometry.rows, empty_tableau(geometry.rows), empty_tableau(geometry.rows)
        subsets, stride = np.tile(members, (draws, 1)), max(int(SLICE / self.step_work), 1)
        for start in range(0, draws * steps if geometry.rank > 1 else 0, stride):
            stop_if_asked()
            _advance(
                *arrays, members, state, start, min(start + stride, draws * steps), steps, subsets
            )
        chambers, _ = Decoder.of(geometry).decode(subsets, random_sides(geometry, draws, rng))
        return members, batch_of(chambers, self.promise)


@kernel
def _advance(
    rows: Rows,
    tableau: Tableau,
    trial: Tableau,
    members: np.ndarray,
    state: np.ndarray,
    start: int,
    stop: int,
    steps: int,
    subsets: np.ndarray,
) -> None:
    n, rank = len(rows.unit), len(members)
    pivots = rank
    for now in range(start, stop):
        # Loading afresh keeps the pivots few, as the bound on a false zero assumes.
        if pivots == rank:
            hold(rows, tableau, members, False)
            pivots = 0
        low, high = 1, n
        if random_below(state, 2):
            block = 1 + random_below(state, rank - 1)
            low, high = (
                rows.greedy_basis[block],
                rows.greedy_basis[block + 1] if block + 1 < rank else n,
            )
        kind, e = random_below(state, 4), low + random_below(state, high - low)
        leaving, inside = _random_member(tableau.holder, low, high, state)
        if kind == 0 and e - low < inside:
            tableau.holder[leaving] = FREE
            _list_members(tableau.holder, members)
        elif kind == 1 or (kind > 1 and inside > 0):
            _copy(tableau, trial)
            if kind > 1:
                trial.holder[leaving] = FREE
            if _add_if_nbc(rows, trial, e):
                _copy(trial, tableau)
                _list_members(tableau.holder, members)
                pivots += rows.moduli[0] != 0.0
        if (now + 1) % steps == 0:
            _list_members(tableau.holder, subsets[now // steps])


@inlined
def _add_if_nbc(rows: Rows, tableau: Tableau, added: int) -> bool:
    """Enter a row into an NBC set. Only an earlier row whose circuit it closes can spoil it."""
    slot = free_slot_for(rows, tableau, added)
    if slot < 0:
        return False
    enter(rows, tableau, added, slot)
    for e in range(added):
        if involves(rows, tableau, e, slot) and not _needs_earlier_slot(rows, tableau, e):
            return False
    return True


@inlined
def _needs_earlier_slot(rows: Rows, tableau: Tableau, e: int) -> bool:
    """Whether row `e` lies outside the span of the members after it. `FREE` is below every row."""
    for slot in range(len(tableau.holder)):
        if tableau.holder[slot] < e and involves(rows, tableau, e, slot):
            return True
    return False


@inlined
def _random_member(holder: np.ndarray, low: int, high: int, state: np.ndarray) -> tuple[int, int]:
    """The slot of a uniform member within the window, and how many there are."""
    inside = 0
    for slot in range(len(holder)):
        inside += (low <= holder[slot]) & (holder[slot] < high)
    skip = random_below(state, max(inside, 1))
    for slot in range(len(holder)):
        skip -= (low <= holder[slot]) & (holder[slot] < high)
        if skip < 0:
            return slot, inside
    return -1, 0


@inlined
def _list_members(holder: np.ndarray, members: np.ndarray) -> None:
    size = 0
    for slot in range(len(holder)):
        members[size] = holder[slot]
        size += holder[slot] != FREE
    for k in range(size, len(members)):
        members[k] = -1


@inlined
def _copy(source: Tableau, target: Tableau) -> None:
    for ring in range(len(source.duals)):
        for slot in range(len(source.holder)):
            set_multiple(target.duals[ring], slot, 1.0, source.duals[ring], slot)
    for slot in range(len(source.holder)):
        target.holder[slot] = source.holder[slot]
    target.determinant[0] = source.determinant[0]
