"""The least loss with at most k features, proved over every choice of columns.

Each choice is a problem of low rank, and only has to be searched below the best loss so far. Most
are far above that, so their first conflicts or boxes dismiss them. To make that loss low early,
columns are first added and exchanged greedily, by guesses alone.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import whole_number
from labelings.exact.algebraic.matrices import side_by_side
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.search import any_labeling, least_loss, loss_below, with_fixed_rows
from labelings.parallel import Runner, stop_if_asked
from labelings.work import QUICK, Work

Choice = tuple[int, ...]

_CHOICE: Work = 0.005  # the least that one takes
_EXCHANGES = 2  # passes over the chosen columns


def least_loss_with_few(
    geometry: Geometry,
    labels: np.ndarray,
    costs: np.ndarray,
    runner: Runner,
    *,
    n_features: int,
    max_features: Any,
    fixed: np.ndarray | None = None,
) -> tuple[np.ndarray, int, list[int]]:
    """As `least_loss`, and the features used. Any columns after the first `n_features` are free.

    The labels are those of a chamber of the features used and the free columns.
    """
    most = whole_number("max_features", max_features)
    if most >= n_features:
        return *least_loss(geometry, labels, costs, runner, fixed=fixed), list(range(n_features))
    fixed = np.zeros(len(labels), bool) if fixed is None else fixed
    best = _BestChoice(geometry.matrix, n_features, labels, costs, fixed, runner)
    bound, choices = 0, math.comb(n_features, most)
    with runner.until_deadline():
        best.choose_greedily(most)
        if best.has_bias:  # No choice beats all the columns together.
            work = min(runner.work / 10, QUICK, min(choices, 10**9) * _CHOICE / 10)
            bound = best.bound_on_all(geometry, runner.limited_to(work))
        with runner.track("Trying choices of columns", min(choices, 10**15)) as advance:
            for choice in best.choices(most):
                if bound >= best.limit:
                    break
                if not best.search(choice):
                    return best.fitted, bound, list(best.choice)
                advance(len(choice) == most)
        bound = best.limit
    return best.fitted, min(bound, best.limit), list(best.choice)


class _BestChoice:
    """The best labeling so far, its `choice` of columns, and its loss, which is the `limit`."""

    def __init__(
        self,
        matrix: RationalMatrix,
        n_features: int,
        labels: np.ndarray,
        costs: np.ndarray,
        fixed: np.ndarray,
        runner: Runner,
    ) -> None:
        self.matrix, self.features, self.runner = matrix, range(n_features), runner.quiet()
        self.labels, self.costs = labels, with_fixed_rows(costs, fixed)[0]
        self.columns: dict[int, RationalMatrix] = {}
        self.free = matrix.columns(slice(n_features, None))
        self.has_bias, self.choice = self.free.shape[1] > 0, Choice()
        self.fitted = any_labeling(self.free, labels, fixed)
        self.limit = self.loss_of(self.fitted)

    def loss_of(self, fitted: np.ndarray) -> int:
        return int(self.costs[fitted != self.labels].sum())

    def search(self, choice: Choice) -> bool:
        """Search one choice for a lower loss. Return whether the search was complete."""
        problem = self._geometry(choice), self.labels, self.costs
        fitted, bound = loss_below(*problem, self.limit, self.runner, expects_none=True)
        if fitted is not None:
            self._offer(choice, fitted)
        return bound >= self.limit

    def bound_on_all(self, geometry: Geometry, runner: Runner) -> int:
        return loss_below(geometry, self.labels, self.costs, self.limit, runner.quiet())[1]

    def choose_greedily(self, most: int) -> None:
        """A heuristic: add the column that helps most, and then try to replace each."""
        losses: dict[Choice, int] = {}

        def loss(choice: Choice) -> int:
            if choice not in losses:
                problem = self._geometry(choice), self.labels, self.costs
                losses[choice] = self._offer(choice, least_loss(*problem, self.runner, rounds=1)[0])
            return losses[choice]

        chosen: list[int] = []
        self.search(())
        for _ in range((1 + _EXCHANGES) * most if self.limit else 0):
            chosen = chosen[len(chosen) == most :]
            others = (j for j in self.features if j not in chosen)
            chosen.append(min(others, key=lambda j: loss(tuple(sorted([*chosen, j])))))

    def choices(self, most: int) -> Iterator[Choice]:
        """Those of `most` columns, with the best so far first; and any fewer that may do better.

        That needs rows that are zero in those columns, and so have the label 1 in any case.
        One more column that is zero in the same rows would do no worse.
        """
        order = sorted(self.features, key=lambda j: j not in self.choice)
        yield from (tuple(sorted(choice)) for choice in combinations(order, most))
        if not self.has_bias:
            is_zero = self.matrix.signs(slice(None)) == 0
            for size in range(1, most):
                for choice in combinations(self.features, size):
                    stop_if_asked()
                    if is_zero[is_zero[:, choice].all(axis=1)].all(axis=0).sum() == size:
                        yield choice

    def _offer(self, choice: Choice, fitted: np.ndarray) -> int:
        if (loss := self.loss_of(fitted)) < self.limit:
            self.limit, self.choice, self.fitted = loss, choice, fitted
        return loss

    def _geometry(self, choice: Choice) -> Geometry:
        stop_if_asked()
        for j in set(choice) - set(self.columns):
            self.columns[j] = self.matrix.columns(slice(j, j + 1))
        return Geometry(
            side_by_side([*(self.columns[j] for j in choice), self.free]), reorder=False
        )
