"""The search for one chamber within a budget."""

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.fitting.budgets import ErrorBudget, at_infinity
from labelings.fitting.search import Until, least_loss
from labelings.parallel import Runner, stop_if_asked
from labelings.sampling.sampler import LISTED, Batch
from labelings.work import Work


def cheap_chamber(
    geometry: Geometry,
    budget: ErrorBudget,
    work: Work,
    runner: Runner,
    *,
    fixed: np.ndarray | None = None,
    cheapest: bool = False,
) -> tuple[np.ndarray, int]:
    """The cheapest chamber found that has the `fixed` signs, and a lower bound on the cost of any.

    The search ends after so much work or, unless the `cheapest` is wanted, once it is known whether
    the budget admits a chamber. A deadline may abandon it, but never cuts it short.
    """

    def is_over(bound: int, best: int) -> bool:
        return not (cheapest or bound <= budget.most < best)

    fixed = at_infinity(geometry) if fixed is None else fixed
    found = cheapest_signs(geometry, budget, fixed, runner.untimed().limited_to(work), is_over)
    stop_if_asked()
    return found


def cheapest_signs(
    geometry: Geometry,
    budget: ErrorBudget,
    fixed: np.ndarray,
    runner: Runner,
    until: Until = lambda bound, best: False,
) -> tuple[np.ndarray, int]:
    """`least_loss`, from a budget's costs and fixed signs on the distinct rows."""
    labels, is_fixed = np.ones(geometry.n_given, bool), np.zeros(geometry.n_given, bool)
    costs, spent = np.zeros(geometry.n_given, object), budget.cost_of(fixed)
    labels[geometry.source] = np.where(fixed == 0, budget.signed_costs > 0, fixed > 0)
    costs[geometry.source] = np.abs(budget.signed_costs).astype(object)
    is_fixed[geometry.source] = fixed != 0

    def is_over(bound: int, best: int) -> bool:
        return until(bound + spent, best + spent)

    fitted, bound = least_loss(geometry, labels, costs, runner, fixed=is_fixed, until=is_over)
    return np.where(fitted[geometry.source], 1, -1).astype(np.int8), int(bound) + spent


def draw_of(geometry: Geometry, signs: np.ndarray) -> Batch:
    """One chamber, from its signs on the distinct rows."""
    return Batch(geometry.pack(signs[None]), LISTED)
