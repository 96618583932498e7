"""One threshold neuron on a data set."""

from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import narrow_points
from labelings.checks import binary_labels, true_or_false
from labelings.errors import InputError, warn
from labelings.exact.algebraic import matrix_from_arrays
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative
from labelings.fitting.search import least_loss
from labelings.fitting.separation import find_separated
from labelings.models.chambers import ChamberCore
from labelings.models.core import Layer, Target
from labelings.models.dichotomies import separable_share
from labelings.models.inputs import column_names, feature_columns, points_of, require_rational
from labelings.models.model import Model
from labelings.models.neuron_results import Gates, NeuronDraws, NeuronFit, NeuronRealization
from labelings.models.separation import Separation, separation_of
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval


class NeuronCore(ChamberCore):
    stored_name, draws_type = "Neuron", NeuronDraws

    def __init__(self, points: RationalMatrix, has_bias: bool) -> None:
        self.n_features, self.has_bias = points.shape[1], has_bias
        if has_bias:
            points = points.with_ones()
        super().__init__(Geometry(points))

    @property
    def points(self) -> RationalMatrix:
        return self.geometry.matrix.columns(slice(self.n_features))

    def realize(
        self, labels: np.ndarray, size: int, seed: Seed, runner: Runner
    ) -> NeuronRealization:
        if (conflict := self.conflict(labels)) is not None:
            return NeuronRealization(realizable=False, conflict=conflict)
        return NeuronRealization(realizable=True, _witness=self.witness(labels))

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> NeuronFit:
        fitted, lower_bound = least_loss(self.geometry, target.labels, target.costs, runner)
        return NeuronFit(**target.outcome(fitted, lower_bound), _witness=self.witness(fitted))

    def restricted(self, rows: np.ndarray) -> "NeuronCore":
        points = self.geometry.matrix.take(rows).columns(slice(self.n_features))
        return NeuronCore(points, self.has_bias)

    def on_features(self, features: list[int]) -> "NeuronCore":
        return NeuronCore(feature_columns(self.geometry.matrix, features), self.has_bias)

    def layers_of(self, draws: NeuronDraws, i: int, *, exact: bool) -> list[Layer]:
        weights, bias = draws.exact_weights(i) if exact else (draws.weights[i], draws.bias[i])
        return [(np.array(weights)[:, None], np.array([bias]))]

    def labels_of_gates(self, gates: Any) -> np.ndarray:
        if isinstance(gates, Gates):
            gates = np.vstack([gates.matrix, gates.bias])[: self.n_features + self.has_bias]
        weights = RationalMatrix.of(gates, "gates").floats
        if len(weights) == self.n_features + self.has_bias:
            return nonnegative(self.geometry.matrix, weights.T)
        if len(weights) != self.n_features:
            more = ", or one more for the biases" if self.has_bias else ""
            raise InputError(
                f"gates must have one row for each of {self.n_features} features{more}, and one "
                f"column for each gate, not shape {weights.shape}."
            )
        warn(
            "The gates have no last row of biases, so those are taken as 0. To compare them with "
            "a neuron that has none, use bias=False (--no-bias)."
        )
        return nonnegative(self.points, weights.T)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.points.to_arrays(), "bias": np.array(self.has_bias)}

    @classmethod
    def from_arrays(cls, arrays: Any) -> "NeuronCore":
        return cls(matrix_from_arrays(arrays), bool(arrays["bias"]))


class Neuron(Model[NeuronDraws, NeuronRealization, NeuronFit]):
    """The labelings `X @ w + b >= 0` of the rows of `X`.

    Args:
        X: An array, a data frame, or lists of int, float, Fraction or Decimal. A float stands for
            the shortest decimal that prints it. Real algebraic numbers may come from SymPy, or as
            formulas such as `"(1+sqrt(5))/2"` and `"cos(pi/7)"`.
        bias: Without one, only strict signs on non-zero rows count, and a zero row is always 1.

    Attributes:
        n_examples: The number of rows.
        n_features: The number of columns.
        rank: The rank of the rows, with the bias column. It is the VC dimension on this data.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> neuron.count(), neuron.rank
        (14, 3)
    """

    _core: NeuronCore

    def __init__(self, X: Any, *, bias: bool = True) -> None:
        with Runner().track("Preparing the data"):
            self._core = NeuronCore(points_of(X), true_or_false("bias", bias))
        self._core.columns = column_names(X)
        self.n_features, self.rank = self._core.n_features, self._core.rank

    @property
    def bias(self) -> bool:
        """Whether the neuron has a bias."""
        return self._core.has_bias

    def faces(self, y: Any, *, positive: Any = None, progress: bool | None = None) -> np.ndarray:
        """The rows whose hyperplanes bound the chamber of `y` (the paper's Algorithm 3).

        These are the points whose label can flip alone. All copies of a repeated point are listed,
        and flip together.

        Example:
            >>> lb.Neuron([[0], [1], [2], [3]]).faces([0, 0, 1, 1]).tolist()
            [1, 2]
        """
        labels, runner = binary_labels(y, self.n_examples, positive), Runner(progress=progress)
        if (conflict := self._core.conflict(labels)) is not None:
            raise InputError(f"No neuron gives y: the labels of rows {conflict.tolist()} conflict.")
        geometry = self._core.geometry
        return Feasibility(geometry).faces(wanted_signs(geometry, labels)[0], runner)

    def separation(
        self, y: Any, *, positive: Any = None, progress: bool | None = None
    ) -> Separation:
        """The rows and columns that make a logistic regression of `y` diverge, exactly.

        Example:
            >>> found = lb.Neuron([[-1], [0], [0], [1]]).separation([0, 0, 1, 1])
            >>> found.kind, found.rows.tolist(), found.columns.tolist()
            ('quasi-complete', [0, 3], [0])
        """
        labels, runner = binary_labels(y, self.n_examples, positive), Runner(progress=progress)
        require_rational(self._core.geometry.matrix, "separation")
        found = find_separated(self._core.geometry, labels, runner)
        return separation_of(found, self.n_examples, self.n_features)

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
        points, safe = narrow_points(self._core.geometry, draws.packed, runner)
        unsafe = np.flatnonzero(~safe)
        if len(unsafe):
            warn(
                f"Float32 is not sure to give the patterns of {len(unsafe):,} of {size:,} gates. "
                "They are listed in .unsafe, and were not redrawn."
            )
        return Gates(
            matrix=np.ascontiguousarray(points[:, : self.n_features].T),
            bias=points[:, -1].copy() if self.bias else np.zeros(size, np.float32),
            patterns=draws.labels.T,
            unsafe=unsafe,
            guarantee=draws.guarantee,
        )

    def __repr__(self) -> str:
        shape = f"{self.n_examples} × {self.n_features}"
        return f"<Neuron on {shape} data, bias={self.bias}, rank {self.rank}>"
