"""Knuth's estimate of the size of the tree of NBC sets, for when proposals are almost never NBC.

A descent stops at a node with some probability p; the mean of 1 / p is the number of nodes. Its
variance is small if each child is taken in proportion to the nodes below it. Those lie between L,
the subsets with one row from each earlier block, and U, the subsets that `proposals` allows. The
descent weighs a child by L^(1−a) U^a, and a pilot run that is then thrown away picks a.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from labelings.arrangement.coordinates import greedy_coordinates
from labelings.arrangement.geometry import Geometry, select_rows
from labelings.compiled import inlined, kernel
from labelings.compiled.random import random_state, random_unit
from labelings.errors import warn
from labelings.exact.projection import (
    Scratch,
    group_parallel,
    keep_first,
    leading_column,
    project,
    scratch_for,
)
from labelings.parallel import Runner, Seed
from labelings.sampling.counts import exp_as_fraction
from labelings.work import AFFORDABLE, OPERATION, QUICK, SLICE

_BLENDS = (0.0, 0.25, 0.5, 0.75, 1.0)
_PILOT_DESCENTS = 400
_FEWEST_DESCENTS = 4000
_LARGE = 1e150


@dataclass(frozen=True, eq=False)
class _Root:
    columns: np.ndarray
    moduli: np.ndarray
    divisor: float
    n: int

    def descend(self, task: tuple[float, int, Seed]) -> np.ndarray:
        """log(1 / p) for each of a number of descents."""
        blend, amount, seed = task
        logs, state = np.empty(amount), random_state(seed.generator())
        arrays = np.empty_like(self.columns), scratch_for(self.columns)
        room = np.empty(self.n), np.empty(self.columns.shape[1] + 1)
        for k in range(amount):
            arrays[0][:] = self.columns
            logs[k] = _descend(*arrays, self.moduli, self.divisor, self.n, blend, state, *room)
        return logs


def estimate_by_descents(
    geometry: Geometry, rtol: float, confidence: float, seed: Seed, runner: Runner, rough: bool
) -> tuple[Fraction, Fraction, Fraction]:
    """The number of nodes, and limits from the central limit theorem."""
    ordered = geometry if rough else _in_greedy_order(geometry)
    columns, divisor = greedy_coordinates(ordered)
    root = _Root(columns, ordered.moduli, divisor, ordered.n)
    work_each = (geometry.n * geometry.rank * 30 + columns.size * geometry.rank / 4) * OPERATION
    chunk = math.ceil(min(SLICE / work_each, _PILOT_DESCENTS))
    repeats = 1 if rough else math.ceil(min(_PILOT_DESCENTS, QUICK / work_each) / chunk)
    pilot_tasks = [(a, chunk, seed.child(0).child(k)) for a in _BLENDS for k in range(repeats)]
    pilots = np.reshape(list(runner.map(_Root.descend, root, pilot_tasks)), (len(_BLENDS), -1))
    # log(1 / p) spreads least, and so has the greatest mean, when p is nearest to uniform.
    best = int(pilots.mean(axis=1).argmax())
    z, scale = NormalDist().inv_cdf((1 + confidence) / 2), float(pilots[best].max())
    tasks = ((_BLENDS[best], chunk, seed.child(1).child(k)) for k in itertools.count())
    count, total, squares = 0, 0.0, 0.0
    with runner.track("Estimating, descents", None) as advance:
        for logs in [pilots[best]] if rough else runner.map(_Root.descend, root, tasks):
            values = np.exp(logs - scale)
            count += len(logs)
            total += values.sum()
            squares += values @ values
            spread = z * math.sqrt(max(squares / total**2 - 1 / count, 0))
            advance(len(logs))
            # Half the tolerance: heavy tails make an early variance too small.
            if count >= _FEWEST_DESCENTS and spread <= rtol / 2:
                break
            if count * work_each > min(AFFORDABLE, runner.work) and count > 1:
                break
    if spread > rtol and not rough:
        warn(f"After {count:,} descents the estimate is within ±{spread:.0%}, not ±{rtol:.2%}.")
    value = exp_as_fraction(math.log(total / count) + scale)
    margin = Fraction(spread + 1e-7)  # covers rounding, when there is no variance at all
    return value, value * (1 - margin), value * (1 + margin)


def _in_greedy_order(geometry: Geometry) -> Geometry:
    """Take the largest group of parallel rows, project along it, and repeat."""
    columns, left, order = geometry.columns.copy(), np.arange(geometry.n), []
    scratch, divisor = scratch_for(columns), 1.0
    for dimension in range(geometry.rank, 0, -1):
        group_parallel(columns, geometry.moduli, dimension, len(left), scratch)
        first = scratch.first[: len(left)]
        largest = int(np.bincount(first).argmax())
        divisor = project(
            columns, geometry.moduli, dimension, len(left), largest, divisor, scratch.along, columns
        )
        others = np.flatnonzero(first != largest)
        order.append(left[first == largest])
        columns, left = select_rows(columns, others, len(left)), left[others]
    return Geometry(geometry.matrix.take(geometry.source[np.concatenate(order)]), reorder=False)


@kernel
def _descend(
    columns: np.ndarray,
    scratch: Scratch,
    moduli: np.ndarray,
    divisor: float,
    count: int,
    blend: float,
    state: np.ndarray,
    weights: np.ndarray,
    ways: np.ndarray,
) -> float:
    surprise = 0.0
    for dimension in range(columns.shape[1], 0, -1):
        _weigh_children(columns, dimension, count, blend, weights, ways)
        i, log_chance = _pick(weights, count, state)
        surprise -= log_chance
        if i == 0:
            break
        divisor = project(columns, moduli, dimension, i, i, divisor, scratch.along, columns)
        count = group_parallel(columns, moduli, dimension - 1, i, scratch)
        keep_first(columns, dimension - 1, i, scratch.first)
    return surprise


@inlined
def _weigh_children(
    columns: np.ndarray,
    dimension: int,
    count: int,
    blend: float,
    logs: np.ndarray,
    ways: np.ndarray,
) -> None:
    """Write each child's log weight, and 0 in place 0 for stopping.

    Projection keeps the shape of `greedy_coordinates`, so a row raises the rank just when it leads
    in an earlier column than all before it. `ways[c]` counts the allowed subsets of size c so far.
    """
    for size in range(len(ways)):
        ways[size] = size == 0
    front = leading_column(columns, dimension, 0)
    block, block_size, log_fewest, log_scale = 0, 0, 0.0, 0.0
    logs[0] = 0.0
    for i in range(1, count):
        lead = leading_column(columns, dimension, i)
        if lead < front:
            log_fewest += math.log(1.0 + block_size)
            front, block, block_size = lead, block + 1, 0
        block_size += 1
        most = 0.0
        for size in range(block - 1, -1, -1):
            most += ways[size]
            ways[size + 1] += ways[size]
        logs[i] = (1.0 - blend) * log_fewest + blend * (math.log(most) + log_scale)
        if most > _LARGE:
            for size in range(block + 1):
                ways[size] /= _LARGE
            log_scale += math.log(_LARGE)


@inlined
def _pick(logs: np.ndarray, count: int, state: np.ndarray) -> tuple[int, float]:
    """An index in proportion to exp(logs), and the log of its chance."""
    top, total = 0.0, 0.0
    for i in range(count):
        top = max(top, logs[i])
    for i in range(count):
        logs[i] = math.exp(logs[i] - top)
        total += logs[i]
    left, i = random_unit(state) * total, count - 1
    while i > 0 and left >= logs[i]:
        left -= logs[i]
        i -= 1
    return i, math.log(logs[i] / total)
