"""Proved limits on `d²` for a matrix, from the cheapest argument that settles it."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat

import numpy as np

from labelings.capacity.blocks.annealing import annealed_block, first_block
from labelings.capacity.blocks.exhaustive import search_all
from labelings.capacity.blocks.relaxation import (
    gram_matrix,
    relaxed_bound,
    row_sum_bound,
    trivial_bound,
)
from labelings.capacity.blocks.table import Block, best_if_nested, best_of, merge
from labelings.parallel import Runner, Seed

_FEW_COLUMNS = 14


@dataclass(frozen=True)
class ExcessLimits:
    """`low ≤ d² ≤ high`. The block of `rows` and `columns` attains `low`; `proof` gives `high`."""

    low: Fraction
    high: Fraction
    rows: np.ndarray
    columns: np.ndarray
    proof: str


class BlockSearch:
    """A matrix made ready for the searches: merged, taller than wide, and with its complement."""

    def __init__(self, matrix: np.ndarray, baseline: Fraction) -> None:
        merged, self._row_of, self._column_of = merge(matrix, baseline)
        self._turned = merged.ones.shape[0] < merged.ones.shape[1]
        tall = merged.transposed if self._turned else merged
        self.sides = [tall] if tall.mirrors_itself() else [tall, tall.complement()]

    def quick(self, seed: Seed, runner: Runner) -> ExcessLimits:
        """A good block, with no effort spent on the upper limit."""
        block = self._first_block(seed, runner)
        return self._limits(block, trivial_bound(self.sides[0]), "the size of the table")

    def narrow(self, seed: Seed, runner: Runner, *, anneal: bool) -> ExcessLimits:
        """The tightest limits in reach. Without `anneal`, the work goes to the upper one."""
        sides = self.sides
        nested = [block for side in sides if (block := best_if_nested(side))]
        if nested:
            best = best_of(*nested)
            return self._limits(best, best.square, "a search of the nested rows")
        best = self._first_block(seed, runner.share(0.1 if anneal else 0.03))
        bounds = {"the size of the table": trivial_bound(sides[0])}
        both = gram_matrix(sides[0], runner.share(0.4))
        if both is not None:
            share = Fraction(len(sides), 2)  # mirrored rows put half of the squares on each sign
            bounds["the row sums of the Gram matrix"] = share * row_sum_bound(sides[0], both)
        m, n = sides[0].ones.shape
        # A bound that comes close by columns may meet the best block by rows, as on parities.
        if m <= 2 * n and best.square < min(bounds.values()) <= 2 * best.square:
            turned = sides[0].transposed
            if (by_rows := gram_matrix(turned, runner.share(0.2))) is not None:
                bounds["the row sums of the other Gram matrix"] = row_sum_bound(turned, by_rows)
        if best.square < min(bounds.values()):
            if anneal and n > _FEW_COLUMNS:
                best = annealed_block(sides, best, seed.child(1), runner.share(0.2))
            best, proved = search_all(sides, best, seed.child(2), runner.share(0.7))
            if proved:
                return self._limits(best, best.square, "branch and bound")
            bounds["a semidefinite relaxation"] = relaxed_bound(
                sides, both, best.square, seed.child(3), runner
            )
        proof = min(bounds, key=bounds.__getitem__)
        return self._limits(best, bounds[proof], proof)

    def _first_block(self, seed: Seed, runner: Runner) -> Block:
        shares = (runner.share(1 / len(self.sides)) for _ in self.sides)
        return best_of(*map(first_block, self.sides, repeat(seed.child(0)), shares))

    def _limits(self, block: Block, high: Fraction, proof: str) -> ExcessLimits:
        rows, columns = (block.columns, block.rows) if self._turned else (block.rows, block.columns)
        rows, columns = np.flatnonzero(rows[self._row_of]), np.flatnonzero(columns[self._column_of])
        return ExcessLimits(block.square, high, rows, columns, proof)
