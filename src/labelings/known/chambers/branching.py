"""The admitted chambers, by signing one row at a time: for few chambers in many dimensions.

A node holds feasible signs for some rows, within the budgets. Once no row with a cost is left,
every node leads to a chamber, so the work is at most a program for each row of each chamber.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.errors import TooLarge
from labelings.fitting.budgets import ErrorBudget, tightened
from labelings.work import QUICK, Work

_NODE: Work = 4e-5
_PROBES = 24
ENDLESS: Work = 1e7  # no forecast need tell greater amounts apart


class _Node(NamedTuple):
    signs: np.ndarray
    sure: np.ndarray  # the signs that some point with those signs is proved to have


class SignTree:
    """The search below some signs. Each thread needs its own.

    Attributes:
        work: What has been spent so far.
    """

    def __init__(
        self,
        geometry: Geometry,
        signs: np.ndarray,
        budgets: Sequence[ErrorBudget],
        hint: np.ndarray | None,
    ) -> None:
        self.programs, self.budgets, self.work = Feasibility(geometry), budgets, 0.0
        self.order = self._order(hint)
        self.roots = list(self._node(signs, np.zeros_like(signs)))

    def chambers(self, most_work: Work) -> Iterator[np.ndarray]:
        """Their signs, in batches."""
        waiting, found, due = list(self.roots), [], self.work + QUICK / 2
        while waiting:
            if (node := waiting.pop()).signs.all():
                found.append(node.signs)
            else:
                waiting += self._children(node)
            if found and (self.work > due or not waiting):
                yield np.array(found)
                found, due = [], self.work + QUICK / 2
            if self.work > most_work:
                raise TooLarge(
                    "Listing the labelings that agree has passed its limit of work. Use "
                    "estimate_count() or sample(), or pass max_work=None."
                )

    def forecast(self, allowed_work: Work) -> float:
        """Knuth's estimate of the time of `chambers`, from random descents on a fixed seed."""
        rng, total, probes = np.random.default_rng(0), 0.0, 0
        while probes < _PROBES and self.work < allowed_work / 2:
            level, width, probes = self.roots, 1.0, probes + 1
            while level and not (node := level[rng.integers(len(level))]).signs.all():
                before, width = self.work, width * len(level)
                level = self._children(node)
                total += width * (self.work - before)
                if total > ENDLESS or self.work > allowed_work:
                    return math.inf
        return total / probes if probes else math.inf

    def _order(self, hint: np.ndarray | None) -> np.ndarray:
        """Rows with costs first, from the nearest to a cheap chamber, which rule out the most."""
        geometry = self.programs.geometry
        has_cost, distances = np.zeros(geometry.n, bool), np.zeros(geometry.n)
        for budget in self.budgets:
            has_cost |= budget.signed_costs != 0
        if hint is not None:
            self.programs.conflict((hint * has_cost).astype(np.int8))
            if (point := self.programs.point) is not None:
                distances = np.abs(geometry.rows.unit[:, : geometry.rank] @ point)
        return np.lexsort((distances, ~has_cost))

    def _children(self, node: _Node) -> list[_Node]:
        e, children = self.order[(node.signs[self.order] == 0).argmax()], list[_Node]()
        for sign in (1, -1):
            signs = node.signs.copy()
            signs[e] = sign
            children += self._node(signs, node.sure)
        return children

    def _node(self, asked: np.ndarray, sure: np.ndarray) -> Iterator[_Node]:
        self.work += _NODE
        if (signs := tightened(asked, self.budgets)) is None:
            return
        if (signs * (signs - sure)).any():
            self.work += self.programs.work
            if self.programs.conflict(signs) is not None:
                return
            sure = np.where(signs == 0, self.programs.signs_at_point(), signs)
        yield _Node(signs, sure)
