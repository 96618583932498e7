"""One threshold neuron on a data set."""

from functools import partial
from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.checks import binary_labels, true_or_false
from labelings.errors import InputError
from labelings.models.inputs import checked_signs, column_names, points_of
from labelings.models.model import Model
from labelings.models.neuron.core import NeuronCore, NeuronDraws, NeuronFit, NeuronRealization
from labelings.models.neuron.dichotomies import separable_share
from labelings.models.neuron.gates import Gates, gates_of
from labelings.models.neuron.multiplicity import multiplicity
from labelings.models.neuron.multiplicity_result import Multiplicity
from labelings.models.neuron.separation import Separation, separation_of
from labelings.models.neuron.signed import neuron_core
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval, plural


class Neuron(Model[NeuronDraws, NeuronRealization, NeuronFit]):
    """The labelings `X @ w + b >= 0` of the rows of `X`.

    Args:
        X: An array, a data frame, or lists of int, float, Fraction or Decimal. A float stands for
            the shortest decimal that prints it. Real algebraic numbers may come from SymPy, or as
            formulas such as `"(1+sqrt(5))/2"` and `"cos(pi/7)"`.
        bias: Without one, only strict signs on non-zero rows count, and a zero row is always 1.
        signs: For each column, 1 if its weight must be 0 or more, -1 if it must be 0 or less, and
            0 if it is free. A dict gives them by the columns' names or positions, and leaves the
            others free. The bias is always free.

    Attributes:
        n_examples: The number of rows.
        n_features: The number of columns.
        rank: The rank of the rows, with the bias column. With no `signs`, it is the VC dimension
            on this data.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> neuron.count(), neuron.rank
        (14, 3)
        >>> lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]], signs=[1, 1]).count()
        6
    """

    _core: NeuronCore

    def __init__(self, X: Any, *, bias: bool = True, signs: Any = None) -> None:
        with Runner().track("Preparing the data"):
            points, columns = points_of(X), column_names(X)
            signs = checked_signs(signs, points.shape[1], columns)
            self._core = neuron_core(points, true_or_false("bias", bias), signs)
        self._core.columns = columns
        self.n_features, self.rank = self._core.n_features, self._core.rank

    @property
    def bias(self) -> bool:
        """Whether the neuron has a bias."""
        return self._core.has_bias

    @property
    def signs(self) -> np.ndarray:
        """For each column, the sign that its weight must have unless it is 0; 0 if it is free."""
        return self._core.signs.copy()

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        max_features: int | None = None,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> NeuronFit:
        """The labeling with the fewest errors on `y`, or the least total `sample_weight` of errors.

        When `time_limit` seconds have passed, it returns the best fit so far and a lower bound.
        The other options are as for `realize`.

        Args:
            max_features: At most so many weights are not 0; the bias is free. The fit and its
                lower bound are then over all the choices of so many columns, or fewer. With no
                bias, a row that is zero in those gets the label 1, which all the columns together
                might not give it. A limit of `n_features` or more is no limit.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> fit = neuron.best_fit([0, 1, 1, 0])
            >>> fit.errors, fit.lower_bound
            (1, 1)
            >>> neuron.best_fit([0, 1, 1, 0], max_features=1).errors
            2
        """
        runner = Runner(workers, executor, progress, time_limit)
        search = partial(self._core.best_fit, max_features=max_features)
        return self._best_fit(search, y, positive, sample_weight, size, rng, runner)

    def multiplicity(
        self,
        y: Any,
        *,
        tolerance: float = 0.01,
        rows: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        positive: Any = None,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Multiplicity:
        """How far the fits that are nearly as good as the best one disagree, with proofs.

        It finds a best fit, the ambiguous rows, the discrepancy, each group's share of 1s and the
        fewest errors without each column, in that order. At the time limit each figure is a proved
        range, and the rows not yet decided are in `open_rows`.

        Args:
            y: One label for each of `rows`.
            tolerance: A fit is nearly as good if its errors exceed the best fit's by at most this
                share of the labelled rows, or of their weight.
            rows: The rows that have labels, as indices or a mask; by default, all. The others
                cost no errors, but count in every other figure.
            groups: A group for each of all the rows.
            sample_weight: The cost of an error on each of `rows`.
            positive: As for `realize`.

        Example:
            >>> neuron = lb.Neuron([[0], [1], [2], [3]])
            >>> found = neuron.multiplicity([0, 0, 1, 1], tolerance=0.25)
            >>> found.max_errors, found.ambiguous_rows.tolist(), found.discrepancy.value
            (1, [1, 2], 1)
        """
        runner = Runner(workers, executor, progress, time_limit)
        with runner.track("Measuring multiplicity"):
            labels = y, rows, sample_weight, positive
            return multiplicity(self._core, *labels, tolerance, groups, Seed.of(rng), runner)

    def faces(self, y: Any, *, positive: Any = None, progress: bool | None = None) -> np.ndarray:
        """The rows whose hyperplanes bound the chamber of `y`.

        These are the points whose label can flip alone. All copies of a repeated point are listed,
        and flip together. The method is Wu and Santhanam's Algorithm 3.

        Example:
            >>> lb.Neuron([[0], [1], [2], [3]]).faces([0, 0, 1, 1]).tolist()
            [1, 2]
        """
        labels, runner = binary_labels(y, self.n_examples, positive), Runner(progress=progress)
        if (conflict := self._core.conflict(labels)) is not None:
            raise InputError(f"No neuron gives y: the labels of rows {conflict.tolist()} conflict.")
        core, geometry = self._core, self._core.geometry
        signs = wanted_signs(geometry, core.geometry_labels(labels))[0]
        rows = Feasibility(geometry).faces(signs, runner)
        return rows[core.fixed_signs[geometry.row_of[rows]] == 0]

    def separation(
        self, y: Any, *, positive: Any = None, progress: bool | None = None
    ) -> Separation:
        """The rows and columns that make a logistic regression of `y` diverge, exactly.

        With `signs`, this is the regression whose weights must have them.

        Example:
            >>> found = lb.Neuron([[-1], [0], [0], [1]]).separation([0, 0, 1, 1])
            >>> found.kind, found.rows.tolist(), found.columns.tolist()
            ('quasi-complete', [0, 3], [0])
        """
        labels, runner = binary_labels(y, self.n_examples, positive), Runner(progress=progress)
        return separation_of(self._core, labels, runner)

    def separable_share(
        self,
        *,
        groups: Any = None,
        balanced: bool = False,
        size: int = 10_000,
        confidence: float = 0.95,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Interval:
        """The share of all 2ⁿ dichotomies that a neuron can give, as fractions.

        With `balanced`, it is the share of those with n // 2 ones. The answer is exact where that
        is quick, and otherwise rests on up to `size` draws.

        `groups` names a group for each row, such as the condition of each trial. The dichotomies
        are then those of the groups: all rows of a group get one label.

        Example:
            >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
            >>> print(neuron.separable_share())
            0.875 (exact)
        """
        runner = Runner(workers, executor, progress)
        with runner.track("Measuring the share"):
            seed = Seed.of(rng)
            return separable_share(self._core, groups, balanced, size, confidence, seed, runner)

    def gates(
        self,
        size: int,
        *,
        method: str = "auto",
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Gates:
        """`size` distinct uniform activation patterns, with float32 gates of wide margin.

        Example:
            >>> X = np.array([[1, 0], [0, 1], [1, 1]])
            >>> gates = lb.Neuron(X, bias=False).gates(4, rng=0)
            >>> np.array_equal(X @ gates >= 0, gates.patterns)
            True
        """
        runner = Runner(workers, executor, progress)
        draws = self.sample(size, method=method, distinct=True, rng=rng, **runner.options)
        return gates_of(draws, runner)

    def __repr__(self) -> str:
        shape = f"{self.n_examples} × {self.n_features}"
        signed = f", {plural(k, 'sign')}" if (k := int(np.count_nonzero(self.signs))) else ""
        return f"<Neuron on {shape} data, bias={self.bias}{signed}, rank {self.rank}>"
