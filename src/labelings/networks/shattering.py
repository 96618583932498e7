"""Sets of rows that a network is proved to shatter, for when its labelings cannot be listed."""

from collections.abc import Iterator

import numpy as np

from labelings.arrangement.count.plans import node_work
from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.geometry import Geometry
from labelings.combinatorics import cover_bound
from labelings.errors import TooLarge
from labelings.networks.descriptions.deciding import gives_every_labeling
from labelings.networks.descriptions.workspace import can_describe
from labelings.networks.samplers.trials import SEARCH_BUDGET
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed
from labelings.work import QUICK, Work, work_of

_ONE_COUNT: Work = QUICK / 20
_SET_UP: Work = 1e-3
_MOST_REJECTED = 200
_MOST_SEARCHED = 17


def shattered_by_slabs(shape: Shape, seed: Seed, runner: Runner) -> Iterator[np.ndarray]:
    """Ever larger sets of distinct rows in general position, while slabs can serve them.

    In general position, two hidden neurons can enclose any `rank − 1` points, and no others, in a
    thin slab. The output then names the rarer label's points, so `k` slabs shatter
    `2k(rank − 1) + 1` points.
    """
    geometry, rejected = shape.geometry, 0
    rows, most = geometry.greedy_basis, 2 * (shape.widths[0] // 2) * (geometry.rank - 1) + 1
    for row in seed.generator().permutation(np.setdiff1d(np.arange(geometry.n), rows)):
        if len(rows) >= most or rejected == _MOST_REJECTED:
            return
        larger = np.append(rows, row)
        part = Geometry(geometry.matrix.take(geometry.source[larger]))
        try:
            count = count_chambers(part, _ONE_COUNT, runner.serial())
        except TooLarge:
            return
        # Only points in general position meet Cover's bound.
        if count == cover_bound(len(larger), geometry.rank):
            yield (rows := larger)
        else:
            rejected += 1
        if not runner.allows(_SET_UP + work_of(count, node_work(part))):
            return


def shattered_by_search(
    shape: Shape, rows: np.ndarray, seed: Seed, runner: Runner
) -> Iterator[np.ndarray]:
    """Ever larger sets that hold `rows`, on which a search finds every labeling."""
    geometry, rng, rejected = shape.geometry, seed.generator(), 0
    work: Work = 0
    for row in rng.permutation(np.setdiff1d(np.arange(geometry.n), rows)):
        if len(rows) >= _MOST_SEARCHED or rejected == _MOST_REJECTED or work > 1.5 * QUICK:
            return
        larger = np.append(rows, row)
        part = Shape(Geometry(geometry.matrix.take(geometry.source[larger])), shape.widths)
        if not can_describe(part):
            return
        is_shattered, spent = gives_every_labeling(part, rng, SEARCH_BUDGET)
        work, rejected = work + spent, rejected + (not is_shattered)
        if is_shattered:
            yield (rows := larger)
        if not runner.allows(spent):
            return
