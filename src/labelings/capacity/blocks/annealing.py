"""Good blocks, which bound `d` from below: alternation from many starts, then annealing."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from labelings.bool_tables import row_slices
from labelings.capacity.blocks.table import Block, MergedTable, best_of
from labelings.compiled import inlined, kernel
from labelings.compiled.random import random_state, random_unit
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.work import OPERATION, PILOT, SLICE, Work

_RUNS = 24
_STARTS = 4
_RUN: Work = PILOT


def first_block(side: MergedTable, seed: Seed, runner: Runner) -> Block:
    """The best of the climbs from the fullest columns and rows, and from singular vectors.

    The first start is always tried. It is the heaviest column, which already gives the bound of
    Moshkovitz and Tishby's Claim 9.
    """
    best = None
    for columns in _starts(side, seed.generator()):
        if columns.any():
            block = side.climb(columns, runner)
            best = block if best is None else best_of(best, block)
        if not runner.allows(side.pass_work):
            break
    assert best is not None
    return best


def _starts(side: MergedTable, rng: np.random.Generator) -> Iterator[np.ndarray]:
    m, n = side.ones.shape
    yield np.arange(n) == side.column_weights.argmax()
    yield np.ones(n, bool)
    fullness = side.transposed.row_counts(np.ones(m, bool)) * np.sqrt(side.column_weights)
    yield from (np.arange(n) == j for j in np.argsort(-fullness, kind="stable")[:_STARTS])
    fullness = side.row_counts(np.ones(n, bool)) * np.sqrt(side.row_weights)
    yield from (side.ones[i] for i in np.argsort(-fullness, kind="stable")[:_STARTS])
    vectors = rng.standard_normal((n, _STARTS))
    for _ in range(3):
        parts = (side.centred(rows) for rows in row_slices(side.ones))
        vectors = np.linalg.qr(sum(part.T @ (part @ vectors) for part in parts))[0]
        yield vectors[:, 0] > 0
    for vector in vectors.T:
        yield from (vector > 0, vector < 0)


def annealed_block(sides: Sequence[MergedTable], best: Block, seed: Seed, runner: Runner) -> Block:
    """Improve on `best` by runs of annealing, short ones first."""
    m, n = sides[0].ones.shape
    each = _sweep_work(m, n)
    longest = max(min(16 * (m + n), 40 * n, int(_RUN / each)), 8)
    planned = ((longest // shorter, k) for shorter in (8, 1) for k in range(_RUNS))
    runs = list(takewhile(lambda run: runner.allows(run[0] * each), planned))
    tasks = [(k % len(sides), sweeps, seed.child(i)) for i, (sweeps, k) in enumerate(runs)]
    scale = math.sqrt(best.square)
    with runner.track("Searching for uneven blocks", sum(sweeps for sweeps, _ in runs)) as advance:
        blocks = runner.map(_anneal, (sides, scale, runner.serial()), tasks)
        for (sweeps, _), block in zip(runs, blocks, strict=True):
            best = best if block is None else best_of(best, block)
            advance(sweeps)
    return best


def _sweep_work(m: int, n: int) -> Work:
    return (m * n / 8 + 25 * (m + n)) * OPERATION


def _anneal(
    shared: tuple[Sequence[MergedTable], float, Runner], task: tuple[int, int, Seed]
) -> Block | None:
    (sides, scale, runner), (which, sweeps, seed) = shared, task
    if runner.deadline.passed:
        return None
    side, rng = sides[which], seed.generator()
    m, n = side.ones.shape
    rows, columns = np.split(rng.random(m + n) < 0.5, [m])
    rows[rng.integers(m)] = columns[rng.integers(n)] = True
    state, best_columns, best = random_state(rng), columns.copy(), -math.inf
    # A line's part in the excess is about `scale` over the number of lines.
    temperatures = scale / math.sqrt(m * n) * rng.uniform(0.5, 1.5) * np.linspace(1, 0.2, sweeps)
    row_lines = _lines(side, rows, columns)
    column_lines = _lines(side.transposed, columns, rows)
    calls = min(math.ceil(sweeps * _sweep_work(m, n) / SLICE), sweeps)
    for part in np.array_split(temperatures, calls):
        best = _cool(row_lines, column_lines, float(side.baseline), part, state, best, best_columns)
        stop_if_asked()
        if runner.deadline.passed:
            break
    return side.climb(best_columns, runner.limited_to(_RUN))


Lines = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _lines(side: MergedTable, chosen: np.ndarray, across: np.ndarray) -> Lines:
    """The rows as the kernels see them: entries, weights, a mask, and counts inside the block."""
    counts = side.row_counts(across).astype(np.int32)
    return side.ones.view(np.uint8), side.row_weights.astype(np.int32), chosen, counts


@kernel
def _cool(
    rows: Lines,
    columns: Lines,
    baseline: float,
    temperatures: np.ndarray,
    state: np.ndarray,
    best: float,
    best_columns: np.ndarray,
) -> float:
    """Sweep once at each temperature, and keep the columns of the best block seen."""
    _, _, chosen_columns, _ = columns
    for temperature in temperatures:
        excess = 0.0
        for lines, across in ((rows, columns), (columns, rows)):
            excess = _sweep(lines, across, baseline, temperature, state)
        if excess > best:
            best = excess
            for j in range(len(best_columns)):
                best_columns[j] = chosen_columns[j]
    return best


@inlined
def _sweep(
    lines: Lines, across: Lines, baseline: float, temperature: float, state: np.ndarray
) -> float:
    """Offer each line a Metropolis flip. The counts stay true, and the block stays non-empty."""
    entries, weights, chosen, counts = lines
    _, across_weights, across_chosen, across_counts = across
    ones = height = width = 0
    for i in range(len(chosen)):
        height += chosen[i] * weights[i]
        ones += chosen[i] * weights[i] * counts[i]
    for j in range(len(across_chosen)):
        width += across_chosen[j] * across_weights[j]
    excess = _excess(ones, height * width, baseline)
    for i in range(len(chosen)):
        change = -weights[i] if chosen[i] else weights[i]
        if height + change == 0:
            continue
        offered = _excess(ones + change * counts[i], (height + change) * width, baseline)
        loss = (excess - offered) / temperature
        if loss <= 0 or (loss < 12 and random_unit(state) < math.exp(-loss)):
            ones, height, excess = ones + change * counts[i], height + change, offered
            chosen[i] = not chosen[i]
            for j in range(len(across_counts)):
                across_counts[j] += change * entries[i, j]
    return excess


@inlined
def _excess(ones: int, area: int, baseline: float) -> float:
    return (ones - baseline * area) / math.sqrt(area)
