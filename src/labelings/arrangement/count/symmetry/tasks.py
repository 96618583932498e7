"""What a worker does for a count by orbits, and the work that it counts."""

from dataclasses import dataclass

import numpy as np

from labelings.arrangement.count.symmetry.flats import (
    Flats,
    Shares,
    Workspace,
    raise_flats,
)
from labelings.arrangement.count.symmetry.images import MOST_REFINED, StabiliserChain
from labelings.arrangement.count.symmetry.levels import Levels
from labelings.arrangement.count.symmetry.plane import Pencil, finish_flats
from labelings.arrangement.count.symmetry.quotient import Quotient, write_basis
from labelings.arrangement.count.symmetry.table import FlatTable, empty_flats, part_of
from labelings.parallel import interruptibly
from labelings.work import OPERATION, Work


@dataclass(frozen=True, eq=False)
class Tasks:
    """A task is some flats of one rank. It returns its result and its work."""

    columns: np.ndarray
    moduli: np.ndarray
    shares: Shares
    chain: StabiliserChain
    levels: Levels  # for the last table; the others need all the rows

    @property
    def n(self) -> int:
        return int(self.levels.ends[-1])

    @property
    def last_rank(self) -> int:
        """That of the last table. The three ranks above it need none."""
        return self.columns.shape[1] - 3

    def raised(self, flats: Flats) -> tuple[Flats, Work]:
        """The flats of the next rank that get some of their mass."""
        count = len(flats.bases)
        out = empty_flats(count * self.n, self.last_rank, self.shares.primes)
        arguments = self._quotient(), self.shares, self.chain, self._workspace(), flats, out
        # Only a task of one flat can be long.
        longest = self.raising_work(self.n, self.n / 4) if count == 1 else 0
        images, rows = interruptibly(longest, raise_flats, *arguments)
        merged = self.table_for(images)
        merged.add(part_of(out, slice(images)))
        return merged.left, count * self.raising_work(images / count, rows / max(images, 1))

    def finished(self, flats: Flats) -> tuple[np.ndarray, Work]:
        """The sums of the masses of the next two ranks."""
        sums, count = np.zeros((2, len(self.shares.primes)), np.int64), len(flats.bases)
        pencil = Pencil.of(self.columns.shape[2], self.shares)
        quotient = Quotient.of(self.levels, self.moduli)
        flats = flats._replace(bases=self.levels.numbers[flats.bases])
        rows, pairs = finish_flats(quotient, self.shares, pencil, flats, sums)
        return sums, count * self.finishing_work(rows / count, pairs / count)

    def table_for(self, capacity: int) -> FlatTable:
        return FlatTable(capacity, self.last_rank, self.shares.primes)

    def bases_of(self, is_member: np.ndarray) -> np.ndarray:
        quotient, bases = self._quotient(), np.empty((len(is_member), self.last_rank), np.uint16)
        for mask, basis in zip(is_member, bases, strict=True):
            write_basis(quotient, np.flatnonzero(mask).astype(np.uint32), basis)
        return bases

    def raising_work(self, images: float, size: float) -> Work:
        """At one flat, for finding so many images of about this size."""
        rank, links = self.columns.shape[1], len(self.chain.starts) - 1
        scoring = size * len(self.chain.representatives) / 30 + links * min(size, MOST_REFINED) ** 2
        basis = rank**2 * (4 + size / 8) * self._arithmetic
        return 2 * self._quotient_work(self.n) + images * (400 + scoring + basis) * OPERATION

    def finishing_work(self, rows: float, pairs: float) -> Work:
        return self._quotient_work(rows + 40) + 3 * pairs * self._arithmetic * OPERATION

    def _quotient_work(self, rows: float) -> Work:
        return rows * (15 + self.columns.shape[1] / 2) * self._arithmetic * OPERATION

    @property
    def _arithmetic(self) -> int:
        return 3 + len(self.moduli) if self.moduli[0] else 1

    def _quotient(self) -> Quotient:
        return Quotient.of(Levels.single(self.columns, self.n), self.moduli)

    def _workspace(self) -> Workspace:
        return Workspace.of(self.columns.shape[2])
