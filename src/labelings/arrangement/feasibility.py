"""Whether signs name a chamber, and which hyperplanes bound it. Every answer is proved."""

from fractions import Fraction

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.exact.margin import FEASIBLE, INFEASIBLE, decide, empty_solver
from labelings.exact.simplex import point_or_conflict
from labelings.exact.tableau import empty_tableau, product_error
from labelings.parallel import Runner, interruptibly, stop_if_asked
from labelings.parallel.process import killably
from labelings.work import OPERATION, Work

_FEW_ROWS = 50


def program_work(n: int, rank: int) -> Work:
    """For one linear program, with its proof."""
    return (20_000 + 3 * rank * (n * (1 + rank / 8) + 3 * rank**2)) * OPERATION


class Feasibility:
    """Linear programs on one arrangement's distinct rows. Each thread needs its own.

    One that was stopped midway must not be used again.

    Attributes:
        work: That of one program.
        point: After `conflict` gave None, a point with the signs, in the axes of `rows.unit`. It
            is None if only big integers could find one.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.rows = geometry, geometry.rows
        self.tableau, self.solver = empty_tableau(self.rows), empty_solver(self.rows)
        self.work = program_work(geometry.n, geometry.rank)
        self.point: np.ndarray | None = None

    def conflict(self, signs: np.ndarray, first: int = -1) -> np.ndarray | None:
        """A minimal set of rows whose `signs` no point has, or None. A sign of 0 is free."""
        stop_if_asked()
        arguments = self.rows, self.tableau, self.solver, signs, first
        verdict, self.point = interruptibly(self.work, decide, *arguments), None
        if verdict == FEASIBLE:
            self.point = self.solver.point[0, : self.geometry.rank].copy()
            return None
        if verdict == INFEASIBLE:
            return self.solver.conflict[: np.argmin(self.solver.conflict >= 0)].astype(np.int64)
        if np.count_nonzero(signs) > 2 * self.geometry.rank + _FEW_ROWS:
            # The rows at which the floats gave up usually hold a conflict, and are far fewer.
            last_rows = [*self.solver.active, self.solver.conflict[0]]
            suspects = np.isin(np.arange(len(signs)), last_rows)
            if (conflict := self.solve_exactly(signs * suspects)[1]) is not None:
                return conflict
        return self.solve_exactly(signs)[1]

    def signs_at_point(self) -> np.ndarray:
        """Each row's sign at `point`, or 0 where floats do not prove it."""
        if self.point is None:
            return np.zeros(self.geometry.n, np.int8)
        values = self.rows.unit[:, : self.geometry.rank] @ self.point
        error = self.error_at(self.point)
        return (values > error).view(np.int8) - (values < -error).view(np.int8)

    def error_at(self, point: np.ndarray) -> float:
        """A bound on the error of any unit row's product with a point."""
        # The added term stands for what the squares of tiny entries lose to underflow.
        return product_error(self.rows) * (np.sqrt(point @ point) + 1e-150)

    def is_face(self, signs: np.ndarray, e: int) -> bool:
        """A hyperplane bounds a chamber just when its sign can flip alone."""
        flipped = signs.copy()
        flipped[e] = -flipped[e]
        return self.conflict(flipped, e) is None

    def faces(self, signs: np.ndarray, runner: Runner) -> np.ndarray:
        """The given rows whose hyperplanes bound a chamber. The one at infinity never counts."""
        geometry, found = self.geometry, []
        with runner.track("Finding faces", geometry.n) as advance:
            for e in range(geometry.affine, geometry.n):
                if self.is_face(signs, e):
                    found.append(e)
                advance(1)
        return np.flatnonzero(np.isin(geometry.row_of, found))

    def solve_exactly(self, signs: np.ndarray) -> tuple[list[Fraction] | None, np.ndarray | None]:
        """A point in the given columns, or else a conflict, by big integers alone."""
        geometry, point = self.geometry, [Fraction(0)] * self.geometry.matrix.shape[1]
        # The float search's active rows come first: they are a good basis to start from.
        order = [*self.solver.active[: np.argmin(self.solver.active >= 0)], *range(geometry.n)]
        used = np.array([e for e in dict.fromkeys(order) if signs[e]], np.int64)
        if not len(used):
            return point, None
        matrix, rank = geometry.matrix.take(geometry.source[used]), min(geometry.rank, len(used))
        work = (500 * len(used) * len(point) + 100 * rank**3) * OPERATION
        solution, conflict = killably(work, point_or_conflict, matrix, signs[used], rank)
        for j, x in solution.items():
            point[j] = x / geometry.matrix.units[j]
        return (point, None) if conflict is None else (None, used[conflict])


def wanted_signs(geometry: Geometry, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The signs that labels ask of the distinct rows, and any given rows that plainly conflict.

    Those are a zero row labelled 0, or two parallel rows that ask for different signs.
    """
    asked = np.where(labels, 1, -1).astype(np.int8) * geometry.orientation
    signs = asked[geometry.source]
    clashes = np.flatnonzero(asked != np.append(signs, 1)[geometry.row_of])
    if not len(clashes):
        return signs, None
    row = geometry.row_of[clashes[0]]
    return signs, clashes[:1] if row < 0 else np.array([geometry.source[row], clashes[0]])


def find_conflict(programs: Feasibility, labels: np.ndarray) -> np.ndarray | None:
    """A minimal set of given rows whose labels no point gives, or None."""
    signs, conflict = wanted_signs(programs.geometry, labels)
    if conflict is None and (rows := programs.conflict(signs)) is not None:
        return np.sort(programs.geometry.source[rows])
    return conflict


def can_give(programs: Feasibility, wanted: np.ndarray) -> bool:
    """Whether some point gives each given row its `wanted` sign, where 0 is free."""
    geometry, asked = programs.geometry, wanted * programs.geometry.orientation
    ups, downs = np.zeros((2, geometry.n + 1), np.int8)
    ups[geometry.row_of[asked > 0]] = downs[geometry.row_of[asked < 0]] = ups[-1] = 1
    if (ups & downs).any():  # the last place is for zero rows, whose label is always 1
        return False
    return not geometry.n or programs.conflict((ups - downs)[:-1]) is None
