"""One threshold neuron on a data set."""

from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, find_conflict, wanted_signs
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import narrow_points
from labelings.checks import binary_labels, true_or_false
from labelings.errors import InputError, warn
from labelings.exact.rationals import RationalMatrix
from labelings.models.chambers import ChamberClass
from labelings.models.draws import LISTED
from labelings.models.fits import checked_weights, plain_number
from labelings.models.inputs import column_names, points_of
from labelings.models.neuron_results import Gates, NeuronDraws, NeuronFit, NeuronRealization
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Interval


class Neuron(ChamberClass[NeuronDraws]):
    """The labelings `X @ w + b >= 0` of the rows of `X`.

    Args:
        X: An array, a data frame, or lists of int, float, Fraction or Decimal. A float stands for
            the shortest decimal that prints it.
        bias: Without one, only strict signs on non-zero rows count, and a zero row is always 1.

    Attributes:
        n_examples: The number of rows.
        n_features: The number of columns.
        rank: The rank of the rows, with the bias column. It is the VC dimension on this data.
    """

    _draws_type = NeuronDraws

    def __init__(self, X: Any, *, bias: bool = True) -> None:
        points = points_of(X)
        self._has_bias, self._columns = true_or_false("bias", bias), column_names(X)
        self.n_examples, self.n_features = points.shape
        self._geometry = Geometry(points.with_ones() if bias else points)
        self.rank = self._geometry.rank

    @property
    def bias(self) -> bool:
        """Whether the neuron has a bias."""
        return self._has_bias

    def realize(self, y: Any, *, positive: Any = None) -> NeuronRealization:
        """Weights that give `y`, or at most `rank + 1` rows that prove that none exist."""
        labels = binary_labels(y, self.n_examples, positive)
        conflict = find_conflict(Feasibility(self._geometry), labels)
        if conflict is not None:
            return NeuronRealization(realizable=False, conflict=conflict)
        return NeuronRealization(realizable=True, _witness=self._witness(labels))

    def faces(self, y: Any, *, positive: Any = None, progress: bool | None = None) -> np.ndarray:
        """The rows whose hyperplanes bound the chamber of `y` (the paper's Algorithm 3).

        These are the points whose label can flip alone. All copies of a repeated point are listed,
        and flip together.
        """
        labels, geometry = binary_labels(y, self.n_examples, positive), self._geometry
        programs = Feasibility(geometry)
        if (conflict := find_conflict(programs, labels)) is not None:
            raise InputError(f"No neuron gives y: the labels of rows {conflict.tolist()} conflict.")
        return programs.faces(wanted_signs(geometry, labels)[0], Runner(progress=progress))

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        time_limit: float | None = 60,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> NeuronFit:
        """The neuron with the fewest errors on `y`, or the least total `sample_weight` of errors.

        When `time_limit` seconds have passed, it returns the best fit so far and a lower bound.
        """
        from labelings.fitting.search import least_loss

        labels = binary_labels(y, self.n_examples, positive)
        costs, unit = checked_weights(sample_weight, self.n_examples)
        runner = Runner(workers, executor, progress, time_limit)
        fitted, lower_bound = least_loss(self._geometry, labels, costs, runner)
        return NeuronFit(
            errors=plain_number(costs[fitted != labels].sum(), unit),
            lower_bound=plain_number(lower_bound, unit),
            labels=fitted,
            _witness=self._witness(fitted),
        )

    def separable_share(
        self,
        *,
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
        """
        from labelings.models.dichotomies import separable_share

        runner = Runner(workers, executor, progress)
        return separable_share(self._geometry, balanced, size, confidence, Seed.of(rng), runner)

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
        """`size` distinct uniform activation patterns, with float32 gates of wide margin."""
        runner = Runner(workers, executor, progress)
        draws = self.sample(size, method=method, distinct=True, rng=rng, **runner.options)
        points, safe = narrow_points(self._geometry, draws.packed, runner)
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

    @property
    def _points(self) -> RationalMatrix:
        return self._geometry.matrix.columns(slice(self.n_features))

    def _witness(self, labels: np.ndarray) -> NeuronDraws:
        return NeuronDraws(self, np.packbits(labels)[None], LISTED)

    def _independent_rows(self) -> np.ndarray:
        return np.sort(self._geometry.source[self._geometry.raisers])

    def _restrict(self, rows: Any) -> "Neuron":
        return Neuron(self._points.take(rows), bias=self.bias)

    def _to_arrays(self) -> dict[str, np.ndarray]:
        return {**self._points.to_arrays(), "bias": np.array(self.bias)}

    @classmethod
    def _from_arrays(cls, arrays: Any) -> "Neuron":
        return cls(RationalMatrix.from_arrays(arrays), bias=bool(arrays["bias"]))
