"""The linear program that bounds a cost over all chambers, and the exact check of its bound.

Its variable for a row runs from 0 for the sign -1 to 1 for +1. Its constraints are budgets, and
*cuts*: of the k literals of a conflict, a chamber has k - 1 at most. HiGHS solves it in floats, and
a proof uses only its multipliers. Any that are not negative give a true bound, which is worked out
in integers (Neumaier and Shcherbina, 2004).
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import flint
import numpy as np

from labelings.fitting.budgets import ErrorBudget
from labelings.work import OPERATION, SLICE, Work

_DUAL_BITS = 40  # after the point
_COST_BITS = 20  # before the point, at most
_BUDGET_BITS = 8
_IDLE_SOLVES, _IDLE_SHARE = 2, 0.15  # so many cuts, unused for so long, are dropped together
_MOST_SLICES = 200  # of one solve, in case it cycles
_MOST_EXACT_DUALS = 300
_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 1,  # Devex, whose weights cost nothing to set up
}


class Bound(NamedTuple):
    """Every chamber with the fixed signs that is within the budgets has `scale * cost >= least`.

    For each row on which it lacks the `preferred` sign, `least` rises by that row's penalty. With a
    scale of 0 and a positive `least`, there is no such chamber.
    """

    scale: int
    least: int
    preferred: np.ndarray
    penalties: np.ndarray


def proved_bound(
    signed_costs: np.ndarray,
    budgets: Sequence[ErrorBudget],
    cuts: np.ndarray,
    fixed: np.ndarray,
    multipliers: np.ndarray,
) -> Bound:
    """From any whole multipliers: that of the cost, then the budgets', then the cuts'.

    No constraint has a positive excess, so adding multiples of those cannot raise the cost. The sum
    has a price for each literal, and is least if each free row takes its cheaper one.
    """
    (scale, *of_budgets), of_cuts = np.split(np.maximum(multipliers, 0), [1 + len(budgets)])
    prices, constant = scale * _literal_costs(signed_costs), 0
    for factor, budget in zip(of_budgets, budgets, strict=True):
        prices += factor * _literal_costs(budget.signed_costs)
        constant -= factor * budget.most
    cuts, of_cuts = cuts[of_cuts > 0], of_cuts[of_cuts > 0]
    sizes = (cuts >= 0).sum(axis=1)
    np.add.at(prices, cuts[cuts >= 0], np.repeat(of_cuts, sizes))
    constant -= (of_cuts * (sizes - 1)).sum()
    of_minus, of_plus = prices[::2], prices[1::2]
    preferred = np.where(fixed == 0, np.where(of_plus < of_minus, 1, -1), fixed).astype(np.int8)
    least = constant + np.where(preferred > 0, of_plus, of_minus).sum()
    return Bound(scale, least, preferred, np.abs(of_plus - of_minus))


class Relaxation:
    """One program, kept alive so that each solve starts from the last basis.

    Attributes:
        x: The last solution; None if there seemed to be none within the room.
        excess: The cost at which the last solve ended, less the room, in the program's units.
        room: In those units.
        duals: The last solve's multipliers, one for each budget and then each cut.
        is_ray: Whether they are to show that there is no solution, whatever the cost.
        work: What has been spent since it was last set to 0.
    """

    def __init__(
        self, signed_costs: np.ndarray, budgets: Sequence[ErrorBudget], width: int
    ) -> None:
        import highspy

        self.signed_costs, self.budgets, n = signed_costs, budgets, len(signed_costs)
        self.highs: Any = highspy.Highs()
        self.statuses = highspy.HighsModelStatus
        for name, value in _OPTIONS.items():
            self.highs.setOptionValue(name, value)
        self.highs.addVars(n, np.zeros(n), np.ones(n))
        self.columns, self.fixed = np.arange(n), np.zeros(n, np.int8)
        self.cuts, self.idle = np.empty((0, width), np.int32), np.empty(0, np.int64)
        # Costs go to HiGHS in units of a power of two: `shift` for the cost, `shifts` for budgets.
        self.shift, self.shifts = -1, [max(b.most.bit_length() - _BUDGET_BITS, 0) for b in budgets]
        for budget, shift in zip(budgets, self.shifts, strict=True):
            floats = _floats(budget.signed_costs, shift)
            most = budget.most / 2**shift - floats[floats > 0].sum()
            self.highs.addRow(-np.inf, most, n, self.columns, -floats)
        self.x: np.ndarray | None = None
        self.excess, self.room, self.duals, self.is_ray = 0.0, 0.0, np.empty(0), False
        self.work: Work = 0.0

    def add(self, cuts: np.ndarray) -> None:
        literals, sizes = cuts[cuts >= 0], (cuts >= 0).sum(axis=1)
        most = ((cuts >= 0) & (cuts % 2 == 1)).sum(axis=1) - 1.0
        entries = np.cumsum(sizes) - sizes, literals // 2, 2.0 * (literals % 2) - 1
        self.highs.addRows(len(cuts), np.full(len(cuts), -np.inf), most, len(literals), *entries)
        self.cuts = np.vstack([self.cuts, cuts])
        self.idle = np.append(self.idle, np.zeros(len(cuts), np.int64))

    def drop_idle_cuts(self) -> None:
        is_idle = self.idle >= _IDLE_SOLVES
        if is_idle.sum() > _IDLE_SHARE * len(is_idle):
            rows = len(self.budgets) + np.flatnonzero(is_idle)
            self.highs.deleteRows(len(rows), rows)
            self.cuts, self.idle = self.cuts[~is_idle], self.idle[~is_idle]

    def solve(self, fixed: np.ndarray, room: int) -> Iterator[None]:
        """With some signs fixed. Only solutions matter whose other rows cost `room` at most."""
        offset = self._set_node(fixed, room)
        highs, size = self.highs, len(fixed) + self.cuts.size
        iteration_work = (10_000 + 4 * size) * OPERATION
        highs.setOptionValue("simplex_iteration_limit", max(int(SLICE / iteration_work), 100))
        for _ in range(_MOST_SLICES):
            highs.run()
            iterations = max(highs.getInfoValue("simplex_iteration_count")[1], 0)
            self.work += (6e5 + 100 * size + 500 * len(fixed)) * OPERATION
            self.work += iterations * iteration_work
            if (status := highs.getModelStatus()) != self.statuses.kIterationLimit:
                break
            yield
        solution, self.is_ray = highs.getSolution(), status == self.statuses.kInfeasible
        duals = highs.getDualRay()[2] if self.is_ray else solution.row_dual
        self.duals = -np.resize(duals, highs.getNumRow())  # A failed solve may leave none.
        self.excess, self.x = highs.getObjectiveValue() + offset - self.room, None
        if status == self.statuses.kOptimal:
            self.x = np.array(solution.col_value)
            self.idle = (self.idle + 1) * (self.duals[len(self.budgets) :] <= 0)

    def bound(self) -> Bound:
        """From the last solve's multipliers: rounded, unless that may hide a tie with the room."""
        multipliers = self._rounded_multipliers()
        if self.shift and self.x is not None and abs(self.excess) < 1e-9 * self.room:
            with suppress(ZeroDivisionError):  # The basis may be singular in exact arithmetic.
                multipliers = self._basic_multipliers(multipliers)
        self.work += (2e5 + 600 * len(self.fixed) * (1 + len(self.budgets))) * OPERATION
        return proved_bound(self.signed_costs, self.budgets, self.cuts, self.fixed, multipliers)

    def _set_node(self, fixed: np.ndarray, room: int) -> float:
        """Set bounds and costs. Return what turns HiGHS's objective into the free rows' cost."""
        highs, rows = self.highs, np.flatnonzero(fixed != self.fixed)
        highs.changeColsBounds(len(rows), rows, fixed[rows] > 0, fixed[rows] >= 0)
        # Once the dear rows are fixed, the unit falls, so that floats see the cheap ones.
        steps = (room.bit_length() - 1) // (_COST_BITS // 2)
        if (shift := max(steps - 1, 0) * (_COST_BITS // 2)) != self.shift:
            self.floats = _floats(self.signed_costs, shift)
            highs.changeColsCost(len(fixed), self.columns, -self.floats)
        self.fixed, self.shift, self.room = fixed, shift, room / 2**shift
        offset = self.floats @ np.where(fixed == 0, self.floats > 0, fixed > 0)
        highs.setOptionValue("objective_bound", 1.001 * self.room + 0.05 - offset)
        return float(offset)

    def _rounded_multipliers(self) -> np.ndarray:
        finest = max(self.shifts, default=0)
        multipliers = np.zeros(1 + len(self.budgets) + len(self.cuts), object)
        multipliers[0] = 0 if self.is_ray else 1 << (_DUAL_BITS + finest)
        used = np.flatnonzero((self.duals > 0) & (self.duals < 1e100))
        whole = (self.duals[used] * 2.0**_DUAL_BITS).tolist()
        multipliers[1 + used] = [int(x) << (self.shift + finest) for x in whole]
        for k, shift in enumerate(self.shifts):
            multipliers[1 + k] >>= shift
        return multipliers

    def _basic_multipliers(self, otherwise: np.ndarray) -> np.ndarray:
        """Those of the last basis, exactly: they give a basic row's two literals one price."""
        basic = self.highs.getBasicVariables()[1]
        rows, tight = basic[basic >= 0], np.setdiff1d(np.arange(len(basic)), -1 - basic)
        if not 0 < len(rows) <= _MOST_EXACT_DUALS:
            return otherwise
        equations = np.zeros((len(rows), len(tight)), object)
        for k, constraint in enumerate(tight.tolist()):
            if constraint < len(self.budgets):
                equations[:, k] = -self.budgets[constraint].signed_costs[rows]
            else:
                cut = self.cuts[constraint - len(self.budgets)]
                equations[:, k] = (cut[:, None] // 2 == rows).T @ (2 * (cut % 2) - 1)
        self.work += len(rows) ** 2 * (1000 + len(rows)) * OPERATION
        solution = flint.fmpz_mat(equations.tolist()).solve(
            flint.fmpz_mat(self.signed_costs[rows, None].tolist())
        )
        numerators, denominator = solution.numer_denom()
        multipliers = np.zeros_like(otherwise)
        multipliers[0], multipliers[1 + tight] = int(denominator), [*map(int, numerators.entries())]
        return multipliers


def _literal_costs(signed_costs: np.ndarray) -> np.ndarray:
    return np.maximum(np.column_stack([signed_costs, -signed_costs]), 0).astype(object).ravel()


def _floats(signed_costs: np.ndarray, shift: int) -> np.ndarray:
    """In units of `2**shift`. A cost that is cut down here is so great that its row is fixed."""
    most = 1 << (shift + _COST_BITS)
    return (np.clip(signed_costs.astype(object), -most, most) / 2**shift).astype(float)
