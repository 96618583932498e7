"""How far a corner is from the budget, in a measure that does not grow with a row's copies.

A chain passes between admitted corners through others that get a row or two wrong. If the penalty
were the excess cost, a row with 40 copies would be a wall. So it counts rows:

- A *hard* row costs more than the whole budget. Each wrong one counts 1, whatever it costs.
- The other rows' cost beyond the budget counts in multiples of a `unit`, rounded up. The chain
  draws the unit afresh from their sizes for each excursion, so rows of every size can be crossed.

One integer holds both sums, so that costs can be added and taken away along a circle.
"""

from typing import NamedTuple

import numpy as np

from labelings.compiled import inlined
from labelings.compiled.random import random_below
from labelings.fitting.budgets import ErrorBudget


class Weighting(NamedTuple):
    """A corner weighs exp(-energy), and its energy is 0 just when the budget admits it."""

    signed_costs: np.ndarray  # a hard row's is ±2^hard_bit
    most: int
    hard_bit: int  # the other rows' costs add up to less than 2^hard_bit
    units: np.ndarray  # the present one, and then those to draw from
    sides: int  # 1 if only the positive side of row 0 counts, or else 2
    stiffness: float  # for each row over the budget that the corner's ray alone gets wrong
    softness: float  # for each further row, of those that pass through the corner

    @classmethod
    def of(cls, budget: ErrorBudget, sides: int, stiffness: float, softness: float) -> "Weighting":
        sizes = np.abs(budget.signed_costs)
        soft = sizes[(sizes > 0) & (sizes <= budget.most)]
        hard_bit = max(int(soft.sum()), budget.most).bit_length()
        signed_costs = np.where(
            sizes > budget.most, np.sign(budget.signed_costs) << hard_bit, budget.signed_costs
        )
        # One unit serves all the sizes down to a quarter of it.
        units = [int(soft.max(initial=1))]
        while (smaller := soft[4 * soft <= units[-1]]).size:
            units.append(int(smaller.max()))
        all_units = np.array([units[0], *units])
        return cls(signed_costs, budget.most, hard_bit, all_units, sides, stiffness, softness)


@inlined
def draw_unit(weighting: Weighting, state: np.ndarray) -> None:
    if len(weighting.units) > 2:
        weighting.units[0] = weighting.units[1 + random_below(state, len(weighting.units) - 1)]


@inlined
def rows_over(weighting: Weighting, cost: int) -> int:
    hard = cost >> weighting.hard_bit
    excess, unit = cost - (hard << weighting.hard_bit) - weighting.most, weighting.units[0]
    if excess <= 0:
        return hard
    return hard + (excess if unit == 1 else (excess + unit - 1) // unit)


@inlined
def energy_of(weighting: Weighting, on_ray: int, whole: int) -> float:
    """From a corner's cost at its ray alone, and its whole cost."""
    over, all_over = rows_over(weighting, on_ray), rows_over(weighting, whole)
    return weighting.stiffness * over + weighting.softness * (all_over - over)
