"""A class given as a table of its hypotheses."""

import math
import os
from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from labelings.bool_tables import binary_matrix, group_rows
from labelings.checks import one_of, proportion, row_subset, true_or_false
from labelings.errors import InputError
from labelings.files.atomic import PathLike
from labelings.models.draws import Draws
from labelings.models.model import Model
from labelings.models.table import FiniteDraws, FiniteFit, FiniteRealization, TableCore
from labelings.parallel import Rng, Runner
from labelings.results import Displayed, show_number

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, kw_only=True, eq=False)
class SufficientPartition(Displayed):
    """The coarsest partition of the examples on whose parts every hypothesis is constant.

    Attributes:
        parts: Each example's part, numbered in order of appearance.
        size: The number of parts, `r`.
        mixing_bound: The limit on the mixing complexity, `√(8r)`: Moshkovitz and Tishby's Claim 9.
    """

    parts: np.ndarray
    size: int
    mixing_bound: float

    def __str__(self) -> str:
        return (
            f"The examples fall into {self.size:,} parts that no hypothesis splits, so the mixing "
            f"complexity is at most {show_number(self.mixing_bound, rounding=ROUND_CEILING)}."
        )


class FiniteClass(Model[FiniteDraws, FiniteRealization, FiniteFit]):
    """A table with one row for each hypothesis and one column for each example.

    Rows are kept as given. A repeated row is one *labeling*, so `count`, `enumerate`, `sample`
    and `expect` meet it once. It is several *hypotheses*, so the graph, the mixing complexity and
    the shells count every copy. `distinct()` makes the two views agree.

    Args:
        matrix: Bool, 0/1 or ±1 entries: an array, nested lists, a data frame, draws, or the path
            of a file that `labelings.read` opens.
        transpose: The table has one column for each hypothesis.

    Attributes:
        matrix: The entries, as read-only bools.
        n_hypotheses: The number of rows.
        n_examples: The number of columns.

    Example:
        >>> table = lb.FiniteClass([[0, 1], [0, 1], [1, 1]])
        >>> table.n_hypotheses, table.count()
        (3, 2)
    """

    _core: TableCore

    def __init__(self, matrix: Any, *, transpose: bool = False) -> None:
        if isinstance(matrix, str | os.PathLike):
            from labelings.files import read

            matrix = read(matrix).X
        entries = binary_matrix(matrix.labels if isinstance(matrix, Draws) else matrix)
        self._core = TableCore(entries.T if true_or_false("transpose", transpose) else entries)
        self.matrix = self._core.table
        self.n_hypotheses = len(self.matrix)

    def __repr__(self) -> str:
        return f"<FiniteClass: {self.n_hypotheses} hypotheses × {self.n_examples} examples>"

    def count(
        self,
        *,
        max_work: float | None = None,
        checkpoint: PathLike | None = None,
        memory: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The number of distinct labelings. The options are the other models', and idle here.

        Example:
            >>> lb.families.thresholds(3).count()
            4
        """
        options = Runner(workers, executor, progress).options
        return super().count(max_work=max_work, checkpoint=checkpoint, memory=memory, **options)

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        size: int = 10_000,
        time_limit: float | None = None,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> FiniteFit:
        """The row with the fewest errors on `y`. One pass proves it, whatever the time limit.

        Example:
            >>> fit = lb.families.thresholds(3).best_fit([1, 1, 0])
            >>> fit.errors, fit.hypothesis
            (0, 2)
        """
        options = Runner(workers, executor, progress).options
        options |= {"size": size, "time_limit": time_limit, "rng": rng}
        return super().best_fit(y, positive=positive, sample_weight=sample_weight, **options)

    def graph(self) -> "csr_array":
        """The hypothesis graph's sparse adjacency matrix: hypotheses first, then examples.

        Example:
            >>> lb.families.thresholds(3).graph().nnz
            12
        """
        from scipy import sparse

        edges = sparse.csr_array(self.matrix.view(np.int8))
        return sparse.block_array([[None, edges], [edges.T, None]], format="csr", dtype=np.int64)

    def edges(self, *, hypotheses: Any = None, examples: Any = None) -> int:
        """The ones in these rows and columns, by default all: Moshkovitz and Tishby's `e(S, T)`.

        Example:
            >>> lb.families.thresholds(3).edges(examples=[0, 1])
            5
        """
        rows = row_subset("hypotheses", hypotheses, self.n_hypotheses)
        columns = row_subset("examples", examples, self.n_examples)
        return int(np.count_nonzero(self.matrix[np.ix_(rows, columns)]))

    @property
    def density(self) -> float:
        """The share of entries that are 1."""
        return np.count_nonzero(self.matrix) / self.matrix.size

    def distinct(self) -> Self:
        """The class without its repeated rows.

        Example:
            >>> lb.FiniteClass([[0, 1], [0, 1], [1, 1]]).distinct().n_hypotheses
            2
        """
        return type(self)(self.matrix[self._core.firsts])

    def restrict(self, examples: Any) -> Self:
        """The distinct labelings of these examples, given as indices or as a mask.

        Example:
            >>> lb.families.thresholds(5).restrict([0, 4]).count()
            3
        """
        columns = row_subset("examples", examples, self.n_examples)
        return type(self)(self.matrix[:, columns]).distinct()

    def shatters(self, examples: Any) -> bool:
        """Whether the class gives these examples every possible labeling.

        Example:
            >>> runs = lb.families.intervals(5)
            >>> runs.shatters([0, 4]), runs.shatters([0, 2, 4])
            (True, False)
        """
        columns = row_subset("examples", examples, self.n_examples)
        if 2 ** len(columns) > self.n_hypotheses:
            return False
        return not len(columns) or self.restrict(columns).count() == 2 ** len(columns)

    def sufficient_partition(self) -> SufficientPartition:
        """Group the examples that no hypothesis tells apart.

        Example:
            >>> lb.FiniteClass([[0, 0, 1], [1, 1, 1]]).sufficient_partition().parts.tolist()
            [0, 0, 1]
        """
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
        """The vertices that split a set on the other side unevenly.

        Given `hypotheses`, these are the examples on which the share of ones among them is more
        than `epsilon` from the baseline. Given `examples`, they are such hypotheses.
        Moshkovitz and Tishby's Claim 10 limits their number.

        Example:
            >>> lb.families.thresholds(4).exceptional_vertices(examples=[0, 1, 2, 3]).tolist()
            [0, 4]
        """
        if (hypotheses is None) == (examples is None):
            raise InputError("Give either hypotheses or examples.")
        if examples is None:
            lines = self.matrix[row_subset("hypotheses", hypotheses, self.n_hypotheses)]
        else:
            lines = self.matrix.T[row_subset("examples", examples, self.n_examples)]
        centre = baseline_of(self.matrix, baseline)
        radius = Fraction(str(proportion("epsilon", epsilon)))
        least, most = (len(lines) * (centre + sign * radius) for sign in (-1, 1))
        ones = lines.sum(axis=0)
        return np.flatnonzero((ones < math.ceil(least)) | (ones > math.floor(most)))


def baseline_of(matrix: np.ndarray, baseline: str) -> Fraction:
    """The share of ones that a block of the table is expected to hold."""
    one_of("baseline", baseline, ("half", "density"))
    ones = int(np.count_nonzero(matrix))
    return Fraction(1, 2) if baseline == "half" else Fraction(ones, matrix.size)
