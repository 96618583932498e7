"""The search for the cheapest rows to give up, so that one point gets all the others right."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.sampling.known import median_cost
from labelings.work import Work


class CoarseCosts(NamedTuple):
    """Costs in units of `2**shift`, rounded down, so that floats add them up exactly."""

    values: np.ndarray
    shift: int
    lost: int  # the most that rounding takes from any sum, in those units

    def cutoff(self, limit: int) -> int:
        """The least coarse cost that proves a true cost of `limit` or more."""
        return -(-limit >> self.shift)


@dataclass(eq=False)
class Problem:
    """Wanted signs with costs, on the distinct rows of a geometry, and the state of the search.

    Attributes:
        wanted: ±1 for each row, or 0 for one that does not matter.
        costs: Positive integers: int64 if their sum fits, else Python's.
        limit: Only a cost below this is of interest. It falls as solutions turn up.
        right: The rows that the best solution gets right, if one was found.
        point: A point that gets them right, in the axes of `geometry.rows.unit`, if one is known.
        bound: No solution costs less. The search is over when it reaches `limit`.
        work: What has been spent so far.
        expects_none: Whether no solution is expected below the limit, so that guesses can wait.
    """

    programs: Feasibility
    wanted: np.ndarray
    costs: np.ndarray
    limit: int
    right: np.ndarray | None = None
    point: np.ndarray | None = None
    bound: int = 0
    work: Work = 0.0
    expects_none: bool = False

    @classmethod
    def on(cls, geometry: Geometry, rows: np.ndarray, signed_costs: np.ndarray, limit: int) -> Self:
        """The problem on some distinct rows, in rising order, with a signed cost for each."""
        if len(rows) < geometry.n:
            geometry = Geometry(geometry.matrix.take(geometry.source[rows]), reorder=False)
        costs = np.abs(signed_costs)
        costs = costs.astype(np.int64) if costs.sum() < 2**62 else costs
        return cls(Feasibility(geometry), np.sign(signed_costs).astype(np.int8), costs, limit)

    @property
    def geometry(self) -> Geometry:
        return self.programs.geometry

    @property
    def solved(self) -> bool:
        return self.bound >= self.limit

    @property
    def typical_cost(self) -> int:
        return median_cost(self.costs[self.wanted != 0])

    def signed_rows(self) -> np.ndarray:
        """The unit rows, each times its wanted sign."""
        return self.geometry.rows.unit[:, : self.geometry.rank] * self.wanted[:, None]

    def coarse_costs(self) -> CoarseCosts:
        shift = max(int(self.costs.sum()).bit_length() - 52, 0)
        values = (self.costs >> shift).astype(np.int64)
        return CoarseCosts(values, shift, len(values) if shift else 0)

    def masked(self, rows: np.ndarray, limit: int) -> "Problem":
        """The problem in which only the rows of a mask matter. It shares the geometry."""
        return Problem(self.programs, self.wanted * rows, self.costs, limit)

    def restricted(self, rows: np.ndarray, limit: int) -> "Problem":
        """The problem on the rows of a mask alone. Its new geometry may have a lower rank."""
        signed_costs = (self.costs * self.wanted)[rows]
        return Problem.on(self.geometry, np.flatnonzero(rows), signed_costs, limit)

    def cost_of(self, right: np.ndarray) -> int:
        return int(self.costs[~right & (self.wanted != 0)].sum())

    def offer(self, right: np.ndarray, point: np.ndarray | None = None) -> None:
        """Note a set of rows that is proved to be satisfiable."""
        if (cost := self.cost_of(right)) < self.limit:
            self.limit, self.right, self.point = cost, right, point

    def offer_point(self, point: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """Note the rows that a point surely gets right, given `signed_rows() @ point`."""
        right = margins > self.programs.error_at(point)
        self.offer(right, point)
        return right
