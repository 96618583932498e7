"""Wanted labels with costs, as a budget on the chambers of one geometry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.sampling.known import narrowed


def net_costs(geometry: Geometry, labels: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, int]:
    """How much each distinct row gains by the sign +1, and the cost that no signs can avoid.

    Parallel rows share one sign, so the lesser of their two demands is lost in any case.
    """
    net, is_zero = np.zeros(geometry.n + 1, object), geometry.row_of < 0
    np.add.at(net, geometry.row_of, np.where(labels, costs, -costs) * geometry.orientation)
    lost = (costs[~is_zero].sum() - np.abs(net[:-1]).sum()) // 2
    return net[:-1], lost + costs[is_zero & ~labels].sum()


def at_infinity(geometry: Geometry) -> np.ndarray:
    """The signs that every chamber has: +1 on the hyperplane at infinity, if any, and else 0."""
    return (np.arange(geometry.n) < geometry.affine).astype(np.int8)


@dataclass(frozen=True, eq=False)
class ErrorBudget:
    """A chamber costs the size of each signed cost that it goes against, and may cost `most`.

    Attributes:
        signed_costs: For each distinct row, the cost of its rows that want +1, less the others'.
        most: What is left of the cost allowed, after what no chamber avoids.
        lost: That part.
    """

    signed_costs: np.ndarray
    most: int
    lost: int = 0

    @classmethod
    def of(cls, geometry: Geometry, given_costs: np.ndarray, most: int) -> "ErrorBudget":
        """From the signed costs of the geometry's given rows, such as the signs of known labels."""
        net, lost = net_costs(geometry, given_costs > 0, np.abs(given_costs).astype(object))
        return cls(narrowed(net), most - int(lost), int(lost)).after(at_infinity(geometry))

    def after(self, fixed: np.ndarray) -> "ErrorBudget":
        """What is left for the other rows, once some have these signs."""
        spent = self.cost_of(fixed)
        return ErrorBudget(self.signed_costs * (fixed == 0), self.most - spent, self.lost + spent)

    def cost_of(self, signs: np.ndarray) -> int:
        """A sign of 0 costs nothing."""
        return int(np.abs(self.signed_costs[self.signed_costs * signs < 0]).sum())

    def worst_cost_of(self, signs: np.ndarray) -> int:
        """A sign of 0 counts as the wrong one."""
        return int(np.abs(self.signed_costs[self.signed_costs * signs <= 0]).sum())

    def holding(self, fixed: np.ndarray) -> np.ndarray:
        """The signed costs, but for each fixed sign one that no chamber can afford."""
        strong = int(np.abs(self.signed_costs).sum()) + max(self.most, 0) + 1
        return narrowed(np.where(fixed == 0, self.signed_costs, strong * fixed.astype(object)))


def tightened(signs: np.ndarray, budgets: Sequence[ErrorBudget]) -> np.ndarray | None:
    """Partial signs, with those that the budgets then force. None if they cost too much."""
    while True:
        before = signs
        for budget in budgets:
            if (left := budget.most - budget.cost_of(signs)) < 0:
                return None
            is_forced = (signs == 0) & (np.abs(budget.signed_costs) > left)
            if is_forced.any():
                signs = np.where(is_forced, np.sign(budget.signed_costs), signs).astype(np.int8)
        if signs is before or len(budgets) == 1:
            return signs
