"""Labelings held as a table: the work behind a `FiniteClass`, and what its verbs return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from labelings.bool_tables import binary_matrix, group_rows, nearest_row
from labelings.checks import whole_number
from labelings.intervals import exactly
from labelings.models.core import BaseCore
from labelings.models.draws import Draws
from labelings.models.fits import Fit, Realization, Target
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee, Interval
from labelings.sampling.sampler import LISTED, Batch, Sampler
from labelings.work import OPERATION, Work

_BATCH_BYTES = 2**22
_UNIFORM = Guarantee(
    kind="exact",
    method="exact",
    statement="The draws are independent, and exactly uniform over the distinct labelings.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class _TableBatch(Batch):
    hypotheses: np.ndarray


class FiniteDraws(Draws):
    """Labelings of a `FiniteClass`."""

    _batch: _TableBatch

    @property
    def hypotheses(self) -> np.ndarray:
        """For each labeling, the first row of the class that gives it."""
        return self._batch.hypotheses

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        return {"hypotheses": self.hypotheses}

    @staticmethod
    def _restored(packed: np.ndarray, guarantee: Guarantee, stored: dict[str, np.ndarray]) -> Batch:
        return _TableBatch(packed, guarantee, hypotheses=stored["hypotheses"])

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"hypotheses": ()}


@dataclass(frozen=True, kw_only=True, eq=False)
class FiniteRealization(Realization):
    """`hypothesis` is the first row that gives the labels. No part of `conflict` conflicts."""

    hypothesis: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class FiniteFit(Fit):
    """`hypothesis` is the first row with the fewest errors."""

    hypothesis: int


class TableSampler(Sampler["TableCore", Batch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def work(self, size: int, runner: Runner) -> Work:
        return size * (20 + self.subject.n / 8) * OPERATION

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return True

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        core, rng = self.subject, seed.generator()
        for start in range(0, size, core.batch_size):
            picks = rng.integers(len(core.firsts), size=min(core.batch_size, size - start))
            yield core.batch(core.firsts[picks], _UNIFORM)


class TableCore(BaseCore):
    """One row of `table` for each hypothesis. Equal rows are one labeling."""

    stored_name = "FiniteClass"
    draws_type, realization_type, fit_type = FiniteDraws, FiniteRealization, FiniteFit

    def __init__(self, table: np.ndarray) -> None:
        self.table = np.ascontiguousarray(table)
        self.table.flags.writeable = False
        self.n = self.bits_per_draw = table.shape[1]
        self.batch_size = max(_BATCH_BYTES // (self.n + 8), 1)

    @property
    def hypotheses(self) -> np.ndarray:
        return self.table

    @property
    def samplers(self) -> Sequence[Sampler]:
        return [TableSampler(self)]

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first row that gives each labeling."""
        return group_rows(self.table)[0]

    @cached_property
    def packed(self) -> np.ndarray:
        return np.packbits(self.table, axis=1)

    def batch(self, rows: np.ndarray, guarantee: Guarantee = LISTED) -> Batch:
        return _TableBatch(self.packed[rows], guarantee, hypotheses=rows)

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        return len(self.firsts)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        return exactly(len(self.firsts))

    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        for start in range(0, len(self.firsts), self.batch_size):
            yield self.batch(self.firsts[start : start + self.batch_size])

    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        wrong = self.table != labels
        if len(right := np.flatnonzero(~wrong.any(axis=1))):
            return FiniteRealization(realizable=True, hypothesis=int(right[0]))
        return FiniteRealization(realizable=False, conflict=_minimal_cover(wrong))

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        best = nearest_row(self.table, target.labels, target.costs)
        witness = self.draws_of(self.batch(np.array([best])))
        return self.fit_of(target, witness, target.cost_of(self.table[best]))

    def fit_of(self, target: Target, witness: Draws, bound: int, starts: int = 0) -> Fit:
        """It keeps no witness, which would hold the whole table."""
        hypothesis = int(cast(FiniteDraws, witness).hypotheses[0])
        return FiniteFit(**target.outcome(witness.labels[0].copy(), bound), hypothesis=hypothesis)

    def restricted(self, rows: np.ndarray) -> "TableCore":
        return TableCore(self.table[:, rows])

    def most_labelings(self, size: int) -> int:
        return min(len(self.firsts), 2**size)

    def fewest_labelings(self) -> int:
        return len(self.firsts)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"rows": self.packed, "n_examples": np.array(self.n)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "TableCore":
        width = whole_number("n_examples", arrays["n_examples"].item(), least=1)
        return cls(binary_matrix(np.unpackbits(arrays["rows"], axis=1, count=width).view(bool)))


def _minimal_cover(wrong: np.ndarray) -> np.ndarray:
    """Columns that hold a True of every row, none of which can be spared."""
    cover, uncovered = [], wrong
    while len(uncovered):
        cover.append(int(uncovered.sum(axis=0).argmax()))
        uncovered = uncovered[~uncovered[:, cover[-1]]]
    hits = wrong[:, cover].sum(axis=1)
    for column in list(cover):
        if (hits > wrong[:, column]).all():
            hits -= wrong[:, column]
            cover.remove(column)
    return np.sort(cover)
