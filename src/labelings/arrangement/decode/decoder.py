"""From subsets of rows to chambers, by the cheapest route that proves each answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.decode import general_position
from labelings.arrangement.decode.bijection import (
    ACCEPTED,
    PENDING,
    Job,
    decode_pending,
    decode_sparse,
    empty_parts,
)
from labelings.arrangement.decode.rays import empty_systems
from labelings.arrangement.decode.sign_forest import empty_links, settle_unknown, write_labels
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.compiled.bitsets import to_words, words_for
from labelings.compiled.lanes import padded
from labelings.exact.patterns import empty_pattern
from labelings.exact.tableau import empty_tableau
from labelings.parallel import interruptibly, row_blocks, stop_if_asked
from labelings.work import OPERATION, SLICE, Work

# Past this rank, the triangular bound in `rays` proves ever less, and BLAS takes over.
_HIGHEST_RANK_IN_LANES = 96
_TRIAL_DRAWS = 32
# Below these ranks residues are quick anyway, and above them a trial is slow.
_SPARSE_RANKS = range(10, 500)
_SPARSE_TRIAL: Work = 0.01


@dataclass(frozen=True, eq=False)
class Chambers:
    """Chambers as packed labels of the given rows.

    Attributes:
        flags: For each, an ordered basis from which `points_inside` builds a point.
        near_ties: How many needed big integers.
        points: For each, a point that is likely to be inside.
    """

    packed: np.ndarray
    flags: np.ndarray | None = None
    near_ties: int = 0
    points: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.packed)

    @classmethod
    def joined(cls, parts: list["Chambers"], size: int | None = None) -> "Chambers":
        """The first `size` of the chambers in `parts`."""

        def join(arrays: list[Any]) -> Any:
            if arrays[0] is None:
                return None
            return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[:size]

        return cls(join([part.packed for part in parts]), join([part.flags for part in parts]))


class Decoder:
    """The active bijection for one arrangement. It holds no work space, so threads can share it.

    Attributes:
        work: For one subset.
        tries_generic: Whether subsets first go to `general_position`, which settles those that
            meet no tie.
        tries_sparse: Whether the rest go to `decode_sparse`, which settles those whose ties come
            from zero entries.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        n, rank = geometry.n, geometry.rank
        self.work = general_work(geometry)
        self.tries_generic = self.tries_sparse = False
        if 1 < rank < n:
            self._choose_routes()
        if not self.tries_generic:
            self.__dict__.pop("_panels", None)
            geometry.rows  # noqa: B018 (built once here, not once in each worker)

    @classmethod
    def of(cls, geometry: Geometry) -> "Decoder":
        if "decoder" not in geometry.memo:
            geometry.memo["decoder"] = cls(geometry)
        return geometry.memo["decoder"]

    @property
    def batch_size(self) -> int:
        """How many subsets to decode at once, for short calls and bounded memory."""
        by_time, by_memory = 0.4 * SLICE / self.work, self.geometry.chambers_within(2**26)
        least = general_position.BATCH if self.tries_generic and by_time > 4 else 1
        return int(max(least, min(by_time, by_memory, 2**14)))

    def decode(self, subsets: np.ndarray, sides: np.ndarray) -> tuple[Chambers, np.ndarray]:
        """The chambers of the subsets that are NBC, each times its side, and which those are."""
        stop_if_asked()
        job = self._job(subsets, sides)
        if self.tries_generic:
            self._decode_generic(job)
        if self.tries_sparse:
            self._decode_sparse(job)
        near_ties = self._decode_any(job) if (job.status == PENDING).any() else 0
        accepted, packed, flags = np.flatnonzero(job.status == ACCEPTED), job.packed, job.flags
        if len(accepted) < len(subsets):
            packed, flags = np.take(packed, accepted, axis=0), np.take(flags, accepted, axis=0)
        packed = packed[: len(accepted), : (self.geometry.n_given + 7) // 8]
        return Chambers(packed, flags, near_ties), accepted

    def _choose_routes(self) -> None:
        """Count the trial subsets that each shortcut leaves pending, and take it if it pays."""
        geometry = self.geometry
        trials = int(np.clip(2 * SLICE / _generic_work(geometry), 3, _TRIAL_DRAWS))
        subsets = Proposals.of(geometry).draw(trials, np.random.default_rng(0))
        job = self._job(subsets, np.ones(trials, np.int8))
        self._decode_generic(job)
        tied = float(np.mean(job.status == PENDING))
        if tied > 1 / 4 and geometry.rank in _SPARSE_RANKS and self._is_sparse():
            sparse = _sparse_work(geometry)
            subsets = subsets[job.status == PENDING][: 2 + int(_SPARSE_TRIAL / sparse)]
            job = self._job(subsets, np.ones(len(subsets), np.int8))
            self._decode_sparse(job)
            if (mixed := sparse + self.work * np.mean(job.status == PENDING)) < self.work:
                self.work, self.tries_sparse = mixed, True
        if (mixed := _generic_work(geometry) + self.work * tied) < self.work:
            self.work, self.tries_generic = mixed, True

    def _is_sparse(self) -> bool:
        """Whether zero tests are dear, and a sample of the rows is mostly zero in some column."""
        geometry = self.geometry
        signs = geometry.matrix.signs(geometry.source[:: 1 + geometry.n // 256])
        return geometry.uses_residues and (signs[:, geometry.kept_columns] == 0).mean(0).max() > 0.5

    @cached_property
    def _nonzero_columns(self) -> np.ndarray:
        geometry = self.geometry
        blocks = row_blocks(geometry.n, geometry.matrix.shape[1])
        signs = (geometry.matrix.signs(geometry.source[block]) for block in blocks)
        return np.concatenate([to_words(part[:, geometry.kept_columns] != 0) for part in signs])

    def _decode_sparse(self, job: Job) -> None:
        geometry, rows = self.geometry, self.geometry.lazy_rows()
        pattern = empty_pattern(self._nonzero_columns, geometry.rank)
        parts = empty_parts(geometry.n, geometry.rank, pattern)
        arrays = rows, empty_tableau(rows), pattern, parts, empty_links(geometry)
        work = np.count_nonzero(job.status == PENDING) * _sparse_work(geometry)
        interruptibly(work, decode_sparse, *arrays, job)

    def _decode_any(self, job: Job) -> int:
        """Settle the pending subsets, and return how many needed big integers."""
        geometry, links = self.geometry, empty_links(self.geometry)
        # Where ties are rare, so is the need for a row's residues.
        rows = geometry.lazy_rows() if self.tries_generic else geometry.rows
        arrays = rows, empty_tableau(rows), empty_parts(geometry.n, geometry.rank), links
        work = np.count_nonzero(job.status == PENDING) * general_work(geometry)
        i, near_ties = -1, 0
        while (i := interruptibly(work, decode_pending, *arrays, job, i + 1)) >= 0:
            stop_if_asked()
            settle_unknown(geometry, links, job.flags[i])
            write_labels(links, int(job.sides[i]), job.packed[i])
            near_ties += 1
        return near_ties

    @cached_property
    def _panels(self) -> general_position.Panels:
        return general_position.panels_of(self.geometry, self.geometry.lazy_rows())

    def _decode_generic(self, job: Job) -> None:
        geometry, work = self.geometry, _generic_work(self.geometry)
        batch = general_position.empty_batch(geometry)
        if geometry.rank <= _HIGHEST_RANK_IN_LANES:
            views = job.packed.view(np.uint64), job.packed.view(np.uint32)
            arrays = self._panels, empty_systems(geometry.rank), batch, job, *views
            interruptibly(len(job.subsets) * work, general_position.decode_generic, *arrays)
            return
        for i, (subset, side) in enumerate(zip(job.subsets, job.sides, strict=True)):
            stop_if_asked()
            signs = interruptibly(
                work, general_position.generic_signs, geometry, subset, side, batch, job.flags[i]
            )
            if signs is not None:
                packed = geometry.pack(signs[None])[0]
                job.status[i], job.packed[i, : len(packed)] = ACCEPTED, packed

    def _job(self, subsets: np.ndarray, sides: np.ndarray) -> Job:
        geometry, status = self.geometry, np.full(len(subsets), PENDING, np.int8)
        words = np.empty((padded(len(subsets), 4), words_for(geometry.n_given)), np.uint64)
        flags = np.empty((len(subsets), geometry.rank), np.int32)
        return Job(subsets, sides, status, words.view(np.uint8), flags)


def _generic_work(geometry: Geometry) -> Work:
    rank = geometry.rank
    if rank > _HIGHEST_RANK_IN_LANES:
        return (100_000 + rank**2 * (10 + rank / 15) + geometry.n * rank / 2) * OPERATION
    return (100 + 20 * rank + rank**3 / 30 + geometry.n_given * rank / 100) * OPERATION


def _sparse_work(geometry: Geometry) -> Work:
    n, rank, lanes = geometry.n, geometry.rank, padded(geometry.rank) / 8
    return (50 + 1.5 * rank**2 * (2 + lanes) + n * (2 + lanes) + geometry.n_given) * OPERATION


def general_work(geometry: Geometry) -> Work:
    """To load a basis into a tableau and read one sign for each row."""
    n, rank, lanes = geometry.n, geometry.rank, padded(geometry.rank) / 8
    pivots = 0 if n == rank else rank**2 * (2 + lanes) * (8 if geometry.uses_residues else 1)
    return (50 + pivots + n * (2 + lanes) + geometry.n_given) * OPERATION
