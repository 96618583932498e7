"""Setting aside the rows that have one sign in every admitted chamber.

Those rows' signs bound a cone. Its walls and the rows that cross it form a smaller arrangement,
whose chambers inside the cone are exactly the whole arrangement's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelings.arrangement.feasibility import Feasibility, program_work
from labelings.arrangement.geometry import Geometry
from labelings.combinatorics import cover_bound
from labelings.fitting.boxes.filter import HIGHEST_RANK
from labelings.fitting.boxes.forced import VISIT_WORK, forced_signs
from labelings.fitting.budgets import ErrorBudget, tightened
from labelings.known.chambers.search import cheap_chamber
from labelings.known.conditions import SEARCH_WORK
from labelings.parallel import Runner
from labelings.work import OPERATION, QUICK, Work

_CALL: Work = 1e-5


@dataclass(frozen=True, eq=False)
class Cone:
    """A cone that holds every admitted chamber.

    Attributes:
        signs: For each distinct row its one sign, or 0 if that is not known.
        walls: Rows whose signs imply all the others in `signs`.
        is_tight: Whether each row of sign 0 is proved to cross the cone.
        is_final: Whether more work would give the same cone.
        hint: The signs of a chamber of low cost, if one was sought.
    """

    signs: np.ndarray
    walls: np.ndarray
    is_tight: bool
    is_final: bool
    hint: np.ndarray | None


def filtering_work(chambers: int, rows: int) -> Work:
    """To list so many chambers and test each."""
    return min(chambers, 10**200) * (40 + rows) * OPERATION


def narrow(
    geometry: Geometry,
    fixed: np.ndarray,
    budgets: Sequence[ErrorBudget],
    work: Work,
    runner: Runner,
) -> Cone | None:
    """The cone that about so much work finds, or None if no chamber is admitted.

    Those have the `fixed` signs, which some chamber must have, and are within the budgets.
    """
    signs, hint, is_final = tightened(fixed, budgets), None, True
    for budget in budgets:
        if signs is None:
            return None
        if not budget.signed_costs[signs == 0].any():
            continue
        allowed = min(work / 2, SEARCH_WORK)
        hint, least = cheap_chamber(geometry, budget, allowed, runner, fixed=fixed)
        if least > budget.most:
            return None
        boxed, is_enough = _by_boxes(geometry, fixed, budget.after(fixed), min(work / 4, 4 * QUICK))
        if (boxed * signs < 0).any():
            return None
        signs = tightened(np.where(signs == 0, boxed, signs), budgets)
        is_final &= is_enough and budget.cost_of(hint) <= budget.most
    if signs is None or (programs := Feasibility(geometry)).conflict(signs) is not None:
        return None
    if geometry.n * (program_work(geometry.n, geometry.rank) + _CALL) > work:
        return Cone(signs, signs != 0, False, False, hint)
    with runner.track("Narrowing"):
        if (signs := _with_implied(programs, signs, budgets)) is None:
            return None
        return Cone(signs, _walls(programs, signs), True, is_final, hint)


def _by_boxes(
    geometry: Geometry, fixed: np.ndarray, budget: ErrorBudget, work: Work
) -> tuple[np.ndarray, bool]:
    """Forced signs, from ever finer boxes until a list costs less. Also whether it came to that."""

    def list_work(free: int) -> Work:
        rows = min(free + 2 * geometry.rank, geometry.n)
        return filtering_work(cover_bound(rows, geometry.rank), rows)

    def is_enough(free: int, visits: float) -> bool:
        return list_work(free) <= visits * VISIT_WORK / 5 + _CALL * geometry.n

    signed_costs, visits = budget.holding(fixed), work / VISIT_WORK
    signs = forced_signs(geometry, signed_costs, budget.most, visits, is_enough)
    return signs, geometry.rank > HIGHEST_RANK or is_enough(int((signs == 0).sum()), visits)


def _with_implied(
    programs: Feasibility, signs: np.ndarray, budgets: Sequence[ErrorBudget]
) -> np.ndarray | None:
    """Sign each row that misses the cone. Its errors may force more rows, and so on."""
    while signs.any():
        implied, seen = signs.copy(), np.zeros((2, len(signs)), bool)
        for e in np.flatnonzero(signs == 0).tolist():
            for sign in (1, -1):
                if seen[int(sign > 0), e]:
                    continue
                trial = signs.copy()
                trial[e] = sign
                if programs.conflict(trial, e) is not None:
                    implied[e] = -sign
                    break
                sure = programs.signs_at_point()
                seen |= [sure < 0, sure > 0]
        if (tighter := tightened(implied, budgets)) is None or np.array_equal(tighter, implied):
            return tighter
        if programs.conflict(signs := tighter) is not None:
            return None
    return signs


def _walls(programs: Feasibility, signs: np.ndarray) -> np.ndarray:
    needed = signs.copy()
    for e in np.flatnonzero(signs).tolist():
        needed[e] *= programs.is_face(needed, e)
    return needed != 0
