"""From subsets of rows to chambers, by the cheapest route that proves each answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.decode import general_position
from labelings.arrangement.decode.bijection import (
    ACCEPTED,
    PENDING,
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
        status, words, flags = self._outputs(len(subsets))
        if self.tries_generic:
            self._decode_generic(subsets, sides, status, words, flags)
        packed = words.view(np.uint8)
        if self.tries_sparse:
            self._decode_sparse(subsets, sides, status, packed, flags)
        near_ties = 0 if status.all() else self._decode_any(subsets, sides, status, packed, flags)
        accepted = np.flatnonzero(status == ACCEPTED)
        if len(accepted) < len(subsets):
            packed, flags = np.take(packed, accepted, axis=0), np.take(flags, accepted, axis=0)
        packed = packed[: len(accepted), : (self.geometry.n_given + 7) // 8]
        return Chambers(packed, flags, near_ties), accepted

    def _choose_routes(self) -> None:
        """Count the trial subsets that each shortcut leaves pending, and take it if it pays."""
        geometry = self.geometry
        trials = int(np.clip(2 * SLICE / _generic_work(geometry), 3, _TRIAL_DRAWS))
        subsets = Proposals.of(geometry).draw(trials, np.random.default_rng(0))
        (status, words, flags), sides = self._outputs(trials), np.ones(trials, np.int8)
        self._decode_generic(subsets, sides, status, words, flags)
        tied = float(np.mean(status == PENDING))
        if tied > 1 / 4 and geometry.rank in _SPARSE_RANKS and self._is_sparse():
            sparse = _sparse_work(geometry)
            subsets = subsets[status == PENDING][: 2 + int(_SPARSE_TRIAL / sparse)]
            status = np.full(len(subsets), PENDING, np.int8)
            self._decode_sparse(subsets, sides, status, words.view(np.uint8), flags)
            mixed = sparse + self.work * np.mean(status == PENDING)
            self.work, self.tries_sparse = (
                min(mixed, self.work),
                mixed < self.work,
            )
        mixed = _generic_work(geometry) + self.work * tied
        self.work, self.tries_generic = (
            min(mixed, self.work),
            mixed < self.work,
        )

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

    def _decode_sparse(
        self,
        subsets: np.ndarray,
        sides: np.ndarray,
        status: np.ndarray,
        packed: np.ndarray,
        flags: np.ndarray,
    ) -> None:
        geometry, rows = self.geometry, self.geometry.lazy_rows()
        pattern = empty_pattern(self._nonzero_columns, geometry.rank)
        parts = empty_parts(geometry.n, geometry.rank, pattern)
        arrays = rows, empty_tableau(rows), pattern, parts, empty_links(geometry)
        work = np.count_nonzero(status == PENDING) * _sparse_work(geometry)
        interruptibly(work, decode_sparse, *arrays, subsets, sides, status, packed, flags)

    def _decode_any(
        self,
        subsets: np.ndarray,
        sides: np.ndarray,
        status: np.ndarray,
        packed: np.ndarray,
        flags: np.ndarray,
    ) -> int:
        """Settle the pending subsets, and return how many needed big integers."""
        geometry, links = self.geometry, empty_links(self.geometry)
        # Where ties are rare, so is the need for a row's residues.
        rows = geometry.lazy_rows() if self.tries_generic else geometry.rows
        arrays = rows, empty_tableau(rows), empty_parts(geometry.n, geometry.rank), links
        work = np.count_nonzero(status == PENDING) * general_work(geometry)
        i, near_ties = -1, 0
        while True:
            task = subsets, sides, i + 1, status, packed, flags
            if (i := interruptibly(work, decode_pending, *arrays, *task)) < 0:
                return near_ties
            stop_if_asked()
            settle_unknown(geometry, links, flags[i])
            write_labels(links, int(sides[i]), packed[i])
            near_ties += 1

    @cached_property
    def _panels(self) -> general_position.Panels:
        return general_position.panels_of(self.geometry, self.geometry.lazy_rows())

    def _decode_generic(
        self,
        subsets: np.ndarray,
        sides: np.ndarray,
        status: np.ndarray,
        words: np.ndarray,
        flags: np.ndarray,
    ) -> None:
        geometry, work = self.geometry, _generic_work(self.geometry)
        batch = general_position.empty_batch(geometry)
        if geometry.rank <= _HIGHEST_RANK_IN_LANES:
            arrays = self._panels, empty_systems(geometry.rank), batch, subsets, sides
            outputs = status, words, words.view(np.uint32), flags
            interruptibly(len(subsets) * work, general_position.decode_generic, *arrays, *outputs)
            return
        for i, (subset, side) in enumerate(zip(subsets, sides, strict=True)):
            stop_if_asked()
            signs = interruptibly(
                work, general_position.generic_signs, geometry, subset, side, batch, flags[i]
            )
            if signs is not None:
                packed = geometry.pack(signs[None])[0]
                status[i], words.view(np.uint8)[i, : len(packed)] = ACCEPTED, packed

    def _outputs(self, amount: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            np.full(amount, PENDING, np.int8),
            np.empty((padded(amount, 4), words_for(self.geometry.n_given)), np.uint64),
            np.empty((amount, self.geometry.rank), np.int32),
        )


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
