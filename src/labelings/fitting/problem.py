"""The search for the cheapest rows to give up, so that one point gets all the others right."""

from dataclasses import dataclass

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.parallel import OutOfTime, stop_if_asked
from labelings.parallel.deadline import Deadline


@dataclass(eq=False)
class Problem:
    """Wanted signs with costs, on the distinct rows of a geometry, and the state of the search.

    Attributes:
        wanted: ±1 for each row, or 0 for one that does not matter.
        costs: Positive integers: int64 if their sum fits, else Python's.
        limit: Only a cost below this is of interest. It falls as solutions turn up.
        right: The rows that the best solution gets right, if one was found.
        bound: No solution costs less. The search is over when it reaches `limit`.
    """

    programs: Feasibility
    wanted: np.ndarray
    costs: np.ndarray
    limit: int
    deadline: Deadline
    right: np.ndarray | None = None
    bound: int = 0

    @property
    def geometry(self) -> Geometry:
        return self.programs.geometry

    @property
    def solved(self) -> bool:
        return self.bound >= self.limit

    def offer(self, right: np.ndarray) -> None:
        """Note a set of rows that is proved to be satisfiable."""
        cost = int(self.costs[~right & (self.wanted != 0)].sum())
        if cost < self.limit:
            self.limit, self.right = cost, right

    def check_time(self) -> None:
        stop_if_asked()
        if self.deadline.passed:
            raise OutOfTime
