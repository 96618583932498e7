"""Proved conflicts among the rows of one geometry. They serve every question about its chambers.

A *literal* is a row with a sign: `2 * row` for -1, and one more for +1. A conflict is a set of
literals that no chamber has all of, padded with -1 to a length of rank + 1.
"""

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.compiled import kernel
from labelings.exact.margin import ActiveSet, prove_conflict
from labelings.exact.tableau import Rows, Tableau
from labelings.parallel import interruptibly
from labelings.work import OPERATION, Work

_MOST_LITERALS = 2**18


def literals_of(rows: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """From padded sets of rows, and a sign for every row."""
    return np.where(rows < 0, -1, 2 * rows + (signs[rows] > 0)).astype(np.int32)


class Conflicts:
    """The latest conflicts that were proved.

    Attributes:
        work: What has been spent since it was last set to 0.
    """

    def __init__(self, programs: Feasibility) -> None:
        self.programs, self.width = programs, programs.geometry.rank + 1
        self.kept = np.empty((_MOST_LITERALS // self.width, self.width), np.int32)
        self.count = 0
        self.work: Work = 0.0

    def proved(self, proposals: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """The true conflicts among padded sets of rows with these signs. They are kept."""
        programs, proposals = self.programs, proposals.astype(np.int32)
        work = len(proposals) * (500 + self.width**3 * len(programs.rows.moduli)) * OPERATION
        arrays = programs.rows, programs.tableau, programs.solver, signs, proposals
        interruptibly(work, _prove_each, *arrays)
        self.work += work
        return self._keep(literals_of(proposals[proposals[:, 0] >= 0], signs))

    def among(self, signs: np.ndarray) -> np.ndarray:
        """One conflict among these signs, or none if there is none, however ill the floats do."""
        self.work += self.programs.work
        if (rows := self.programs.conflict(signs)) is None:
            return self.kept[:0]
        padded = np.pad(rows, (0, self.width - len(rows)), constant_values=-1)
        return self._keep(literals_of(padded[None], signs))

    def lightest(self, weights: np.ndarray, below: float, most: int) -> np.ndarray:
        """Some of the kept conflicts whose literals weigh less than so much in all."""
        kept = self.kept[: self.count]
        totals = np.empty(len(kept))
        _weigh(kept, weights, below, totals)
        self.work += 15 * len(kept) * OPERATION
        light = np.flatnonzero(totals < below)
        return kept[light[np.argsort(totals[light], kind="stable")[:most]]]

    def _keep(self, conflicts: np.ndarray) -> np.ndarray:
        self.kept[(self.count + np.arange(len(conflicts))) % len(self.kept)] = conflicts
        self.count += len(conflicts)
        return conflicts


@kernel
def _prove_each(
    rows: Rows, tableau: Tableau, solver: ActiveSet, signs: np.ndarray, proposals: np.ndarray
) -> None:
    """Replace each set of rows with a proved conflict, or else with nothing."""
    for members in proposals:
        solver.conflict[0], solver.active[len(members) - 1] = members[0], -1
        for k in range(1, len(members)):
            solver.active[k - 1] = members[k]
        is_open = members[0] >= 0 and prove_conflict(rows, tableau, solver, signs)
        for k in range(len(members)):
            is_open = is_open and solver.conflict[k] >= 0
            members[k] = solver.conflict[k] if is_open else -1


@kernel
def _weigh(conflicts: np.ndarray, weights: np.ndarray, enough: float, totals: np.ndarray) -> None:
    for i in range(len(conflicts)):
        total = 0.0
        for literal in conflicts[i]:
            if literal < 0 or total >= enough:
                break
            total += weights[literal]
        totals[i] = total
