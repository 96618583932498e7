"""The count by orbits: tables of flats that take turns to pass on their mass, in bounded memory."""

import base64
import math
from collections.abc import Iterator
from itertools import accumulate, count, islice
from typing import Any

import flint
import numpy as np

from labelings.arrangement.count.symmetry.flats import Flats, Shares
from labelings.arrangement.count.symmetry.images import chain_of
from labelings.arrangement.count.symmetry.levels import Levels
from labelings.arrangement.count.symmetry.search import Group
from labelings.arrangement.count.symmetry.table import MOST_FLATS, bytes_per_flat, part_of
from labelings.arrangement.count.symmetry.tasks import Tasks
from labelings.arrangement.geometry import Geometry
from labelings.combinatorics import binomial_sum
from labelings.compiled.bitsets import from_words, words_for
from labelings.compiled.lanes import aligned_zeros, padded
from labelings.parallel import Runner, stop_if_asked
from labelings.work import SLICE, STEP, Work, in_steps

NO_WEIGHTS = np.empty((0, 0), np.uint16)

_TASK: Work = 4 * SLICE
_TASKS_FOR_A_RANK = 16  # at least, if they are long enough to be worth a thread
_MOST_RAISED = 2**20  # by one task
_FEWEST_FLATS = 2**12  # that a table may hold, however little memory there is
_READ_AT_ONCE = 2**16


class OrbitCount:
    """A count under way, for a rank of 3 or more.

    Invariant: `sums[k]` plus the mass that the flats left in `tables` would pass up to rank k is
    the Whitney number k. Ranks take turns from the lowest, so that each orbit is met once. But a
    table that fills its share of memory goes first, which only forgoes some merging.

    Attributes:
        order: That of the group, or of as much of it as is used.
        work: What has been done.
    """

    def __init__(
        self, geometry: Geometry, group: Group, *, weighted: bool = True, levelled: bool = True
    ) -> None:
        primes = _primes_beyond(binomial_sum(geometry.n - 1, geometry.rank - 1))
        inverses = aligned_zeros((3 * (geometry.n + 1), padded(len(primes))))
        inverses[1 : geometry.n + 1, : len(primes)] = [
            [pow(s, -1, p) for p in primes] for s in range(1, geometry.n + 1)
        ]
        self.group, self.primes, (chain, self.order) = group, np.array(primes), chain_of(group)
        weights = group.pairs if weighted and _keeps_pairs(group) else NO_WEIGHTS
        shares = Shares(self.primes, inverses, weights)
        levels = Levels.single(geometry.columns, geometry.n)
        if levelled:
            levels = Levels.of(geometry.columns, group.generators)
        self.tasks, self.work = Tasks(geometry.columns, geometry.moduli, shares, chain, levels), 0.0
        self.sums = np.zeros((geometry.rank, len(primes)), np.int64)
        self.tables, self.sums[0] = {0: self.tasks.table_for(1)}, 1
        empty_basis = np.zeros((1, self.tasks.last_rank), np.uint16)
        self.tables[0].add(Flats(empty_basis, np.ones((1, len(primes)), np.int32)))
        self._work_each: dict[int, Work] = {}

    @property
    def rank(self) -> int:
        """Whose turn it is."""
        begun = [rank for rank, table in self.tables.items() if table.begun]
        return max(begun) if begun else min(self.tables)

    @property
    def work_left(self) -> Work:
        """For the flats in the tables, but not for those that they will raise."""
        each = self._work_each
        return sum(
            len(t) * each.get(rank, self.usual_work(rank)) for rank, t in self.tables.items()
        )

    def usual_work(self, rank: int) -> Work:
        """A guess for one flat."""
        if rank == self.tasks.last_rank:
            rows = self.tasks.n / min(len(self.tasks.levels.ends), 4)
            return self.tasks.finishing_work(rows, rows**2 / 50)
        return self.tasks.raising_work(self.tasks.n / 10, 2 * rank + 2)

    def run(self, runner: Runner) -> Iterator[Work]:
        """Finish the count. It yields the work of each task, at moments when it can be saved."""
        while self.tables:
            yield from self.take_turn(self.rank, runner)

    def take_turn(self, rank: int, runner: Runner) -> Iterator[Work]:
        """Pass on the mass of one table, until it is empty or the next is full."""
        table, is_last = self.tables[rank], rank == self.tasks.last_rank
        table.begun, left, amount = True, table.left, self._task_size(rank)
        task: Any = Tasks.finished if is_last else Tasks.raised
        chunks = (part_of(left, slice(k, k + amount)) for k in range(0, len(left.bases), amount))
        for result, work in runner.map(task, self.tasks, chunks):
            if is_last:
                self.sums[-2:] = (self.sums[-2:] + result) % self.primes
            elif len(result.bases):
                self._receive(rank + 1, result, runner.memory)
            done = min(amount, len(table))
            table.done, self.work = table.done + done, self.work + work
            self._work_each[rank] = 0.9 * self._work_each.get(rank, work / done) + 0.1 * work / done
            if not table:
                del self.tables[rank]
            yield work
            if rank + 1 in self.tables and self.tables[rank + 1].begun:
                return

    def _task_size(self, rank: int) -> int:
        longest = min(_TASK / self.usual_work(rank), _MOST_RAISED // self.tasks.n)
        amount = min(longest, max(len(self.tables[rank]) / _TASKS_FOR_A_RANK, longest / 20))
        return max(int(amount), 1)

    def _room_for(self, rank: int, memory: float) -> int:
        """The flats that a table may hold: half of the memory left, or for the last table all."""
        held = sum(table.size for k, table in self.tables.items() if k != rank)
        left = memory / bytes_per_flat(self.tasks.last_rank, self.primes) - held
        return int(np.clip(left / (1 + (rank < self.tasks.last_rank)), _FEWEST_FLATS, MOST_FLATS))

    def _open(self, rank: int, size: int) -> None:
        """The task that fills a table may pass its size."""
        self.tables[rank] = self.tasks.table_for(size + self._most_raised)

    @property
    def _most_raised(self) -> int:
        return max(_MOST_RAISED, self.tasks.n)

    def _receive(self, rank: int, flats: Flats, memory: float) -> None:
        room = self._room_for(rank, memory)
        if rank not in self.tables:
            self._open(rank, room)
        table = self.tables[rank]
        table.add(flats)
        table.begun = table.size >= min(room, table.capacity - self._most_raised)
        self.sums[rank] = (self.sums[rank] + flats.masses.sum(0, np.int64)) % self.primes

    def counts(self) -> list[int]:
        """For each size, the NBC sets without row 0. Until the count ends, those after the last
        whole rank mean nothing."""
        primes = self.primes.tolist()
        modulus = math.prod(primes)
        units = np.array([modulus // p * pow(modulus // p, -1, p) for p in primes], object)
        whitney = self.sums.astype(object) @ units % modulus
        return list(accumulate(whitney, lambda below, number: number - below))

    def state(self) -> dict[str, Any]:
        """For a checkpoint. It shares the tables' arrays, so it holds until the next task."""
        flats = {
            str(rank): table.left._asdict() | {"begun": table.begun}
            for rank, table in self.tables.items()
        }
        state = {"flats": flats, "sums": self.sums.tolist(), "steps": in_steps(self.work)}
        if flats:  # the shares given so far rest on the weights and levels, and so on this group
            group = {
                "generators": self.group.generators.astype(np.uint16),
                "pairs": self.group.pairs,
            }
            state |= group | {"weighted": len(self.tasks.shares.weights) > 0}
            state["levelled"] = len(self.tasks.levels.ends) > 1
        return state

    @classmethod
    def resumed(
        cls, geometry: Geometry, saved: dict[str, Any], found: Group, memory: float
    ) -> "OrbitCount":
        """Format 2 holds no group. Its shares had no weights or levels, so any `found` will do."""
        if "pairs" in saved:
            found = Group(saved["generators"][:].astype(np.intp), saved["pairs"][:])
        options = {name: saved.get(name, False) for name in ("weighted", "levelled")}
        resumed = cls(geometry, found, **options)
        resumed.sums, resumed.work, resumed.tables = (
            np.array(saved["sums"]),
            saved["steps"] * STEP,
            {},
        )
        for rank, stored in sorted(saved["flats"].items(), key=lambda item: int(item[0])):
            flats = (
                resumed._of_format_2(stored["entries"])
                if "entries" in stored
                else Flats(stored["bases"], stored["masses"])
            )
            room = 0 if stored["begun"] else resumed._room_for(int(rank), memory)
            resumed._open(int(rank), max(len(flats.bases), room))
            table = resumed.tables[int(rank)]
            for start in range(0, len(flats.bases), _READ_AT_ONCE):
                stop_if_asked()
                table.add(part_of(flats, slice(start, start + _READ_AT_ONCE)))
            table.begun = stored["begun"]
        return resumed

    def _of_format_2(self, text: str) -> Flats:
        """Each flat was a bit set of rows, and then its masses, in 64-bit words."""
        words = words_for(self.tasks.n)
        entries = np.frombuffer(base64.b64decode(text), "<u8").reshape(-1, words + len(self.primes))
        blocks = np.array_split(entries[:, :words], 1 + len(entries) // _READ_AT_ONCE)
        bases = [self.tasks.bases_of(from_words(block.copy(), self.tasks.n)) for block in blocks]
        return Flats(np.concatenate(bases), entries[:, words:].astype(np.int32))


def _keeps_pairs(group: Group) -> bool:
    """Floats gave the pairs their weights, so a rounding may have set two apart."""
    return all(np.array_equal(group.pairs[g][:, g], group.pairs) for g in group.generators)


def _primes_beyond(bound: int) -> list[int]:
    """The largest primes below 2³¹, one for every 30 bits of `bound`. Checkpoints rest on this."""
    primes = (k for k in count(2**31 - 1, -2) if flint.fmpz(k).is_prime())
    return list(islice(primes, -(-bound.bit_length() // 30)))
