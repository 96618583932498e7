"""Random walks on the chamber graph: Wu and Santhanam's Algorithm 2, plain and lazy.

The graph is bipartite, so each step first stays put with chance 1/2. Otherwise the plain walk
crosses a uniform face, which makes its limit proportional to the number of faces. The lazy walk
picks a uniform hyperplane and crosses it only if it is a face, which makes its limit uniform.
"""

from dataclasses import dataclass

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.recursive import draw_recursively
from labelings.compiled import kernel
from labelings.compiled.random import random_below, random_state
from labelings.exact.margin import FEASIBLE, INFEASIBLE, UNDECIDED, ActiveSet, decide
from labelings.exact.tableau import Rows, Tableau
from labelings.parallel import stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import Batch
from labelings.work import OPERATION, SLICE, Work

_LAZY = Guarantee(
    kind="asymptotic",
    method="lazy-walk",
    statement="The draws come from a lazy walk on chambers that is uniform in the limit",
)
_PLAIN = Guarantee(
    kind="biased",
    method="walk",
    statement="The draws come from a walk that in the limit favours chambers by their faces",
)


@dataclass(frozen=True, eq=False)
class Walk:
    """A walk, whose state is a chamber's signs."""

    geometry: Geometry
    lazy: bool
    warm_up_steps = 0

    @property
    def promise(self) -> Guarantee:
        return _LAZY if self.lazy else _PLAIN

    @property
    def labels_per_draw(self) -> int:
        return self.geometry.n_given

    @property
    def has_choice(self) -> bool:
        return self.geometry.n > self.geometry.affine

    def signs(self, packed: np.ndarray) -> np.ndarray:
        return self.geometry.unpack(packed)

    @property
    def fewest_steps(self) -> int:
        return 4 * (self.geometry.n if self.lazy else self.geometry.rank) + 1

    @property
    def step_work(self) -> Work:
        """For one step."""
        n, rank = self.geometry.n, self.geometry.rank
        program = 200 + 2 * rank * (n * (1 + rank / 8) + 3 * rank**2)
        return program / 2 * OPERATION * (1 if self.lazy else max(n / max(2 * rank, 1), 1))

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return self.geometry.unpack(draw_recursively(self.geometry, 1, rng).packed[0])

    def run(
        self, signs: np.ndarray, draws: int, steps: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Batch]:
        """The new state, and the chamber after every `steps` steps."""
        geometry, signs, state = self.geometry, signs.copy(), random_state(rng)
        programs, verdicts = Feasibility(geometry), np.zeros(geometry.n, np.int8)
        arrays = programs.rows, programs.tableau, programs.solver, signs, verdicts, state
        visited, done = np.tile(signs, (draws, 1)), 0
        first, stride = int(geometry.affine), max(int(SLICE / self.step_work), 1)
        while done < draws * steps and geometry.n > first:
            stop_if_asked()
            stop = min(done + stride, draws * steps)
            done, e = _walk(*arrays, first, self.lazy, done, stop, steps, visited)
            if e >= 0:
                verdicts[e] = FEASIBLE if programs.is_face(signs, e) else INFEASIBLE
        return signs, Batch(geometry.pack(visited), self.promise)


@kernel
def _walk(
    rows: Rows,
    tableau: Tableau,
    solver: ActiveSet,
    signs: np.ndarray,
    verdicts: np.ndarray,
    state: np.ndarray,
    first: int,
    lazy: bool,
    done: int,
    stop: int,
    steps: int,
    visited: np.ndarray,
) -> tuple[int, int]:
    """Take steps `done` to `stop - 1`; `verdicts` holds what is known of the chamber's faces.

    Returns the steps done and -1. If a test needs big integers, returns its row instead, with the
    random state wound back so that the same step runs again.
    """
    for now in range(done, stop):
        before = state[0], state[1], state[2], state[3]
        searching = random_below(state, 2) == 1
        while searching:
            e = first + random_below(state, len(signs) - first)
            signs[e] = -signs[e]
            if verdicts[e] == UNDECIDED:
                verdicts[e] = decide(rows, tableau, solver, signs, e)
            if verdicts[e] == FEASIBLE:
                for other in range(len(signs)):
                    verdicts[other] = FEASIBLE if other == e else UNDECIDED
                break
            signs[e] = -signs[e]
            if verdicts[e] == UNDECIDED:
                state[0], state[1], state[2], state[3] = before
                return now, e
            searching = not lazy
        if (now + 1) % steps == 0:
            for e in range(len(signs)):
                visited[now // steps, e] = signs[e]
    return stop, -1
