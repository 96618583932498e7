"""The superset for an arrangement: the chambers of the rows that narrowing leaves."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.arrangement.proposals import Proposals
from labelings.arrangement.samplers.uniform import ExactChamberSampler
from labelings.errors import TooLarge
from labelings.fitting.budgets import ErrorBudget
from labelings.intervals import exactly
from labelings.known.chambers.branching import ENDLESS, SignTree
from labelings.known.chambers.narrowing import Cone, filtering_work
from labelings.known.supersets import Superset
from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.known import PackedCosts
from labelings.sampling.sampler import LISTED, Batch
from labelings.work import OPERATION, QUICK, Work

_INSTANT: Work = QUICK / 10


class ChamberSuperset(Superset):
    """It lists by filtering all those chambers or by branching, whichever should be quicker.

    Attributes:
        rows: The geometry's distinct rows that are the given rows of `part`.
        budgets: What is left of the budgets, on those rows.
    """

    def __init__(
        self,
        geometry: Geometry,
        cone: Cone,
        budgets: Sequence[ErrorBudget],
        work: Work,
        runner: Runner,
    ) -> None:
        self.geometry, self.cone = geometry, cone
        self.rows = np.flatnonzero(cone.walls | (cone.signs == 0))
        self.part = Geometry(geometry.matrix.take(geometry.source[self.rows]))
        self.budgets = [
            replace(b, signed_costs=signed_costs, most=b.most - b.cost_of(cone.signs))
            for b in budgets
            if (signed_costs := (b.signed_costs * (cone.signs == 0))[self.rows]).any()
        ]
        walls = ErrorBudget(cone.signs[self.rows].astype(np.int64), 0, 0)
        self.tests = [(PackedCosts(b.signed_costs), b.most) for b in (walls, *self.budgets)]
        self.sampler = ExactChamberSampler(self.part)
        self.trial_work = (10 + len(self.rows) / 2) * OPERATION
        self.list_work, self.branches = self._forecast_of_filtering(runner), False
        self.is_final = cone.is_final
        if self.list_work > _INSTANT:
            tree = self._tree()
            forecast = tree.forecast(min(work / 2, self.list_work / 5))
            self.is_final &= tree.work < work / 4
            self.branches = forecast < self.list_work or self.list_work > ENDLESS
            self.list_work = min(forecast, self.list_work)

    def listing(self, most_work: Work, runner: Runner) -> Iterator[Batch]:
        if self.branches:
            found = self._tree().chambers(most_work)
            batches = (self._extended(self.part.pack(signs)) for signs in found)
            return runner.following("Listing", None, batches)
        chambers = list_chambers(self.part, runner)
        return filter(len, (self.admitted(Batch(c.packed, LISTED))[0] for c in chambers))

    def admitted(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        packed, places = batch.packed, np.arange(len(batch))
        for cost_of, most in self.tests:
            is_admitted = cost_of(packed) <= most
            packed, places = packed[is_admitted], places[is_admitted]
        return self._extended(packed), places

    def size(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        with suppress(TooLarge):
            return exactly(count_chambers(self.part, QUICK, runner))
        return estimate_chambers(self.part, rtol, confidence, seed, runner)

    def _forecast_of_filtering(self, runner: Runner) -> Work:
        chambers = 2 * Proposals.of(self.part).total
        if _INSTANT < filtering_work(chambers, len(self.rows)) < ENDLESS:
            rough = estimate_chambers(self.part, 0.5, 0.95, Seed(0), runner.quiet(), rough=True)
            chambers = rough.value
        work = filtering_work(chambers, len(self.rows)) * (4 if self.part.uses_residues else 1)
        return work if work < 1e100 else math.inf

    def _tree(self) -> SignTree:
        order, cone = self.part.source, self.cone
        budgets = [replace(b, signed_costs=b.signed_costs[order]) for b in self.budgets]
        hint = None if cone.hint is None else cone.hint[self.rows[order]]
        return SignTree(self.part, cone.signs[self.rows[order]], budgets, hint)

    def _extended(self, packed: np.ndarray) -> Batch:
        """From chambers of the part that lie in the cone, to the whole geometry's."""
        geometry, parts = self.geometry, []
        block = geometry.chambers_within(2**24)
        for start in range(0, max(len(packed), 1), block):
            bits = np.unpackbits(packed[start : start + block], axis=1, count=len(self.rows))
            signs = np.tile(self.cone.signs, (len(bits), 1))
            signs[:, self.rows] = 2 * bits.view(np.int8) - 1
            parts.append(geometry.pack(signs))
        return Batch(np.concatenate(parts), LISTED)
