"""Slow, obvious versions of the capacity measures, and tables to try them on."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

HALF = Fraction(1, 2)


@st.composite
def tables(draw, rows=7, columns=6):
    """Small tables of any density, often with repeated, nested or complementary lines."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    m, n = rng.integers(1, rows + 1), rng.integers(1, columns + 1)
    table = rng.random((m, n)) < draw(st.sampled_from([0.5, 0.2, 0.85]))
    shape = draw(st.sampled_from(["plain", "plain", "repeats", "nested", "mirrored"]))
    if shape == "repeats":
        return table[rng.integers(m, size=m)][:, rng.integers(n, size=n)]
    if shape == "nested":
        return rng.random(m)[:, None] < rng.random(n)
    if shape == "mirrored":
        return np.concatenate([table[: (m + 1) // 2], ~table[: (m + 1) // 2]])
    return table


def random_table(seed, m, n):
    return np.random.default_rng(seed).integers(0, 2, (m, n))


def cube(bits):
    return np.array(list(product((0, 1), repeat=bits)))


def d_squared(table, baseline=HALF):
    """Definition 6, over every pair of non-empty sets."""
    rows, columns = (cube(size)[1:] for size in table.shape)
    ones = rows @ table.astype(int) @ columns.T
    areas = np.outer(rows.sum(axis=1), columns.sum(axis=1))
    pairs = set(zip(ones.ravel().tolist(), areas.ravel().tolist(), strict=True))
    return max((e - baseline * area) ** 2 / area for e, area in pairs)


def d_squared_by_sorting(table, baseline=HALF, copies=1):
    """Over every set of columns, each taken `copies` times, with the rows sorted by their sums."""
    columns = cube(table.shape[1])[1:] * copies
    counts = np.sort(columns @ table.T.astype(int), axis=1)
    areas = np.outer(columns.sum(axis=1), np.arange(1, len(table) + 1))
    squares = []
    for ones in (counts.cumsum(axis=1), counts[:, ::-1].cumsum(axis=1)):
        rough = (ones - float(baseline) * areas) ** 2 / areas
        near = rough >= rough.max() * (1 - 1e-9)
        pairs = set(zip(ones[near].tolist(), areas[near].tolist(), strict=True))
        squares += [(e - baseline * area) ** 2 / area for e, area in pairs]
    return max(squares)


def witnessed_d_squared(table, result, baseline=HALF):
    block = np.asarray(table)[np.ix_(result.hypotheses, result.examples)]
    return (int(block.sum()) - baseline * block.size) ** 2 / block.size


def patterns(table, columns):
    return len({tuple(row) for row in table[:, list(columns)].tolist()})


def growth(table, size):
    return max(patterns(table, chosen) for chosen in combinations(range(table.shape[1]), size))


def vc_dimension(table):
    return max(k for k in range(table.shape[1] + 1) if growth(table, k) == 2**k)


def rademacher(table):
    n = table.shape[1]
    correlations = (2 * cube(n) - 1) @ (2 * table.astype(int) - 1).T
    return Fraction(int(correlations.max(axis=1).sum()), n * 2**n)


def threshold_functions(bits):
    """Every threshold function of up to four bits: integer weights of size 3 or less give all."""
    sums = np.array(list(product(range(-3, 4), repeat=bits))) @ cube(bits).T
    return np.unique(np.concatenate([sums >= level for level in range(-12, 14)]), axis=0)
