"""Finding symmetries: floats propose them, and each one kept has been verified exactly.

The *points* are the rows of a frame and their negatives. A point's *colour* is a hash of its inner
products with all rows, and with each point picked so far. Picking a *base* makes all colours
differ, so a symmetry is known by where it sends the base. Nothing here needs compiling.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from labelings.arrangement.count.symmetry.exact_rows import ExactRows, exact_work
from labelings.arrangement.count.symmetry.frames import frames
from labelings.arrangement.geometry import Geometry
from labelings.parallel import stop_if_asked
from labelings.work import STEP, Work

MOST_ROWS = 4096
_BLOCK = 64


class Group(NamedTuple):
    generators: np.ndarray  # a permutation of the distinct rows in each row
    pairs: np.ndarray  # for two rows, a hash of their angle


class _OutOfWork(Exception):
    pass


@dataclass
class Allowance:
    """The work left: in all, and for tries that lead to nothing."""

    total: Work
    fruitless: Work

    def spend(self, work: Work) -> None:
        stop_if_asked()
        self.total, self.fruitless = self.total - work, self.fruitless - work
        if min(self.total, self.fruitless) < 0:
            raise _OutOfWork


def screening_work(geometry: Geometry) -> Work:
    """For learning that typical data has no symmetry."""
    n, rank = geometry.n, geometry.rank
    return (
        exact_work(geometry) + (1.2e5 + n * rank * (10 + rank) + n * n * (0.5 + rank / 100)) * STEP
    )


def find_group(geometry: Geometry, allowance: Allowance) -> Group:
    """As many symmetries as the allowance finds, which may be none."""
    rows = ExactRows(geometry)
    searches = [_Backtrack(frame, rows, allowance) for frame in frames(rows)]
    for search in searches:
        with suppress(_OutOfWork):
            search.run()
    best = max(searches, key=lambda search: search.order)
    return Group(best.generators[:, : geometry.n] % geometry.n, best.pairs)


def orbit_labels(permutations: np.ndarray) -> np.ndarray:
    """For each point, the least point of its orbit."""
    labels = np.arange(permutations.shape[1])
    while True:
        lower = np.minimum(labels, labels[permutations].min(axis=0, initial=len(labels)))
        if (lower == labels).all():
            return labels
        labels = lower[lower]


class _Backtrack:
    """Sims's backtrack: from the last base point to the first, complete its orbit under the
    symmetries that fix the base points before it."""

    def __init__(self, frame: np.ndarray, rows: ExactRows, allowance: Allowance) -> None:
        (self.n, self.rank), self.rows, self.allowance = frame.shape, rows, allowance
        frame = frame / np.linalg.norm(frame, axis=1).max()
        self.points, self.pairs = np.vstack([frame, -frame]), np.empty((self.n, self.n), np.uint16)
        for start in range(0, self.n, _BLOCK):
            products = np.abs(frame[start : start + _BLOCK] @ frame.T)
            self.pairs[start : start + _BLOCK] = _hashed(_rounded(products)) >> 48
        self.colours = [np.tile(_hashed(self.pairs.sum(axis=1, dtype=np.uint64)), 2)]
        self.base: list[int] = []
        self.generators, self.order = np.empty((0, 2 * self.n), np.intp), 1
        self.verifying_work = exact_work(rows.geometry)

    def run(self) -> None:
        if len(np.unique(self.colours[0])) == self.n or not self._pick_base():
            return
        for depth, point in reversed(list(enumerate(self.base))):
            colours, labels = self.colours[depth], orbit_labels(self.generators)
            failed: list[int] = []
            for image in np.flatnonzero(colours == colours[point]).tolist():
                if labels[image] == labels[point] or labels[image] in labels[failed]:
                    continue
                before = self.allowance.fruitless
                found = self._extend(depth, colours, image)
                if found is not None and self._is_verified(found):
                    self.generators = np.vstack([self.generators, found])
                    labels, self.allowance.fruitless = orbit_labels(self.generators), before
                else:
                    failed.append(image)
            self.order *= int(np.count_nonzero(labels == labels[point]))

    def _pick_base(self) -> bool:
        """Pick from a commonest colour each time. It fails if floats cannot tell rows apart."""
        for _ in range(self.rank + 1):
            _, firsts, counts = np.unique(self.colours[-1], return_index=True, return_counts=True)
            if counts.max() == 1:
                return True
            self.base.append(int(firsts[counts.argmax()]))
            self.colours.append(self._refined(self.colours[-1], self.base[-1]))
        return False

    def _refined(self, colours: np.ndarray, point: int) -> np.ndarray:
        return _hashed(colours + _rounded(self.points @ self.points[point]))

    def _extend(self, depth: int, colours: np.ndarray, image: int) -> np.ndarray | None:
        """A permutation of the points that keeps colours, if base point `depth` goes to `image`."""
        self.allowance.spend((2000 + self.n * (2 + self.rank / 10)) * STEP)
        colours, wanted = self._refined(colours, image), self.colours[depth + 1]
        if colours.sum() != wanted.sum():
            return None
        if depth + 1 == len(self.base):
            return np.argsort(colours)[np.argsort(np.argsort(wanted))]
        for following in np.flatnonzero(colours == wanted[self.base[depth + 1]]).tolist():
            if (found := self._extend(depth + 1, colours, following)) is not None:
                return found
        return None

    def _is_verified(self, found: np.ndarray) -> bool:
        self.allowance.spend(self.verifying_work)
        permutation = found[: self.n] % self.n
        return len(np.unique(permutation)) == self.n and self.rows.is_symmetry(permutation)


def _rounded(products: np.ndarray) -> np.ndarray:
    """The offset keeps simple fractions away from the points where rounding jumps."""
    return (products * 2.0**20 + (2.0**21 + 0.381966)).astype(np.int64).view(np.uint64)


def _hashed(words: np.ndarray) -> np.ndarray:
    words = words * np.uint64(0x9E3779B97F4A7C15)
    return (words ^ (words >> 29)) * np.uint64(0xD1342543DE82EF95)
