"""A class given as a table of its hypotheses."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from labelings.bool_tables import binary_matrix, group_rows, row_slices
from labelings.checks import binary_labels, one_of, proportion, seconds, whole_number
from labelings.errors import InputError
from labelings.models.draws import LISTED, Draws
from labelings.models.fits import Fit, Realization, checked_weights, plain_number
from labelings.models.model import HypothesisClass
from labelings.parallel import Runner, Seed
from labelings.results import Displayed, Guarantee

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH_BYTES = 2**22
_UNIFORM = Guarantee(
    kind="exact",
    method="exact",
    statement="The draws are independent, and exactly uniform over the distinct labelings.",
)


class FiniteDraws(Draws):
    """Labelings of a `FiniteClass`."""

    @property
    def hypotheses(self) -> np.ndarray:
        """For each labeling, the first row of the class that gives it."""
        return self._carried["hypotheses"]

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


@dataclass(frozen=True, kw_only=True, eq=False)
class SufficientPartition(Displayed):
    """The coarsest partition of the examples on whose parts every hypothesis is constant.

    Attributes:
        parts: Each example's part, numbered in order of appearance.
        size: The number of parts, `r`.
        mixing_bound: Claim 9's limit on the mixing complexity, `√(8r)`.
    """

    parts: np.ndarray
    size: int
    mixing_bound: float

    def __str__(self) -> str:
        return (
            f"The examples fall into {self.size:,} parts that no hypothesis splits, so the mixing "
            f"complexity is at most {self.mixing_bound:.4g}."
        )


class FiniteClass(HypothesisClass[FiniteDraws]):
    """A table with one row for each hypothesis and one column for each example.

    Rows are kept as given. A repeated row is one *labeling*, so `count`, `enumerate`, `sample`
    and `expect` meet it once. It is several *hypotheses*, so the graph, the mixing complexity and
    the shells count every copy. `distinct()` makes the two views agree.

    Args:
        matrix: Bool, 0/1 or ±1 entries: an array, nested lists, a data frame, or the path of a
            file that `labelings.read` opens.
        transpose: The table has one column for each hypothesis.

    Attributes:
        matrix: The entries, as read-only bools.
        n_hypotheses: The number of rows.
        n_examples: The number of columns.
    """

    _methods = ("exact",)
    _draws_type = FiniteDraws

    def __init__(self, matrix: Any, *, transpose: bool = False) -> None:
        if isinstance(matrix, str | os.PathLike):
            from labelings.files import read

            matrix = read(matrix).X
        entries = binary_matrix(matrix)
        self.matrix = np.ascontiguousarray(entries.T if transpose else entries)
        self.matrix.flags.writeable = False
        self.n_hypotheses, self.n_examples = self.matrix.shape

    def __repr__(self) -> str:
        return f"<FiniteClass: {self.n_hypotheses} hypotheses × {self.n_examples} examples>"

    def count(
        self,
        *,
        max_work: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The number of distinct labelings. The options are the other classes', and idle here."""
        return len(self._firsts)

    def enumerate(
        self, *, workers: int | None = None, executor: Any = None, progress: bool | None = None
    ) -> Iterator[FiniteDraws]:
        """Yield each distinct labeling once, in batches, in the order of the rows."""
        for start in range(0, len(self._firsts), self._batch_size):
            yield self._draws(self._firsts[start : start + self._batch_size], LISTED)

    def realize(self, y: Any, *, positive: Any = None) -> FiniteRealization:
        """Find a row equal to `y`, or examples on which every row is wrong at least once."""
        wrong = self.matrix != binary_labels(y, self.n_examples, positive)
        right = np.flatnonzero(~wrong.any(axis=1))
        if len(right):
            return FiniteRealization(realizable=True, hypothesis=int(right[0]))
        return FiniteRealization(realizable=False, conflict=_minimal_cover(wrong))

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        time_limit: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> FiniteFit:
        """The row with the fewest errors on `y`. One pass proves it, whatever the time limit."""
        seconds("time_limit", time_limit)
        labels = binary_labels(y, self.n_examples, positive)
        costs, unit = checked_weights(sample_weight, self.n_examples)
        if costs.sum() < 2**53:
            costs = costs.astype(float)
        parts = [(self.matrix[rows] != labels) @ costs for rows in row_slices(self.matrix)]
        totals = np.concatenate(parts)
        best = int(totals.argmin())
        errors = plain_number(totals[best], unit)
        return FiniteFit(
            errors=errors, lower_bound=errors, labels=self.matrix[best].copy(), hypothesis=best
        )

    def graph(self) -> "csr_array":
        """The hypothesis graph's sparse adjacency matrix: hypotheses first, then examples."""
        from scipy import sparse

        edges = sparse.csr_array(self.matrix.view(np.int8))
        return sparse.block_array([[None, edges], [edges.T, None]], format="csr", dtype=np.int64)

    def edges(self, *, hypotheses: Any = None, examples: Any = None) -> int:
        """The paper's `e(S, T)`: the ones in these rows and columns, by default all of them."""
        rows = _subset("hypotheses", hypotheses, self.n_hypotheses)
        columns = _subset("examples", examples, self.n_examples)
        return int(np.count_nonzero(self.matrix[np.ix_(rows, columns)]))

    @property
    def density(self) -> float:
        """The share of entries that are 1."""
        return np.count_nonzero(self.matrix) / self.matrix.size

    def distinct(self) -> Self:
        """The class without its repeated rows."""
        return type(self)(self.matrix[self._firsts])

    def restrict(self, examples: Any) -> Self:
        """The distinct labelings of these examples, given as indices or as a mask."""
        return self._restrict(_subset("examples", examples, self.n_examples)).distinct()

    def shatters(self, examples: Any) -> bool:
        """Whether the class gives these examples every possible labeling."""
        columns = _subset("examples", examples, self.n_examples)
        if 2 ** len(columns) > self.n_hypotheses:
            return False
        return not len(columns) or self._restrict(columns).count() == 2 ** len(columns)

    def sufficient_partition(self) -> SufficientPartition:
        """Group the examples that no hypothesis tells apart."""
        firsts, parts = group_rows(self.matrix.T)
        size = len(firsts)
        return SufficientPartition(parts=parts, size=size, mixing_bound=math.sqrt(8 * size))

    def exceptional_vertices(
        self,
        *,
        hypotheses: Any = None,
        examples: Any = None,
        epsilon: float = 0.25,
        baseline: str = "half",
    ) -> np.ndarray:
        """Claim 10's exceptions: the vertices that split a set on the other side unevenly.

        Given `hypotheses`, these are the examples on which the share of ones among them is more
        than `epsilon` from the baseline. Given `examples`, they are such hypotheses.
        """
        if (hypotheses is None) == (examples is None):
            raise InputError("Give either hypotheses or examples.")
        if examples is None:
            lines = self.matrix[_subset("hypotheses", hypotheses, self.n_hypotheses)]
        else:
            lines = self.matrix.T[_subset("examples", examples, self.n_examples)]
        centre, radius = self._baseline(baseline), Fraction(str(proportion("epsilon", epsilon)))
        least, most = (len(lines) * (centre + sign * radius) for sign in (-1, 1))
        ones = lines.sum(axis=0)
        return np.flatnonzero((ones < math.ceil(least)) | (ones > math.floor(most)))

    def _baseline(self, baseline: str) -> Fraction:
        one_of("baseline", baseline, ("half", "density"))
        ones = int(np.count_nonzero(self.matrix))
        return Fraction(1, 2) if baseline == "half" else Fraction(ones, self.matrix.size)

    def _restrict(self, examples: Any) -> Self:
        return type(self)(self.matrix[:, examples])

    @cached_property
    def _firsts(self) -> np.ndarray:
        return group_rows(self.matrix)[0]

    @cached_property
    def _packed(self) -> np.ndarray:
        return np.packbits(self.matrix, axis=1)

    @property
    def _batch_size(self) -> int:
        return max(_BATCH_BYTES // (self.n_examples + 8), 1)

    def _draws(self, rows: np.ndarray, guarantee: Guarantee) -> FiniteDraws:
        return FiniteDraws(self, self._packed[rows], guarantee, hypotheses=rows)

    def _batches(
        self, size: int, method: str, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[FiniteDraws]:
        rng = seed.generator()
        for start in range(0, size, self._batch_size):
            picks = rng.integers(len(self._firsts), size=min(self._batch_size, size - start))
            yield self._draws(self._firsts[picks], _UNIFORM)

    def _count_if_below(self, size: int, runner: Runner) -> int | None:
        return self.count() if self.count() < size else None

    def _to_arrays(self) -> dict[str, np.ndarray]:
        return {"rows": self._packed, "n_examples": np.array(self.n_examples)}

    @classmethod
    def _from_arrays(cls, arrays: Any) -> Self:
        width = whole_number("n_examples", arrays["n_examples"].item(), least=1)
        return cls(np.unpackbits(arrays["rows"], axis=1, count=width).view(bool))


def _subset(name: str, chosen: Any, size: int) -> np.ndarray:
    """Distinct indices below `size`, from indices, a mask, or None for all."""
    if chosen is None:
        return np.arange(size)
    picks = np.asarray(sorted(chosen) if isinstance(chosen, set | frozenset) else chosen)
    if picks.dtype == bool and picks.shape == (size,):
        return np.flatnonzero(picks)
    if picks.ndim != 1 or (picks.size and picks.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a list of indices, or a mask of {size} bools.")
    outside = picks[(picks < 0) | (picks >= size)]
    if len(outside):
        raise InputError(f"{name} holds {outside[0]}, but indices run from 0 to {size - 1}.")
    values, copies = np.unique(picks, return_counts=True)
    if (copies > 1).any():
        raise InputError(f"{name} holds {values[copies.argmax()]} more than once.")
    return picks.astype(np.int64)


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
