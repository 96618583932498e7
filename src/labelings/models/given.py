"""The core of a model with known labels. The methods are in `labelings.known`.

Its draws, fits and realizations are those of the model that it came from, weights and all.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from labelings.errors import InputError
from labelings.exact.rationals import RationalMatrix
from labelings.known.agreeing import EXACT_WORK, NothingAgrees
from labelings.known.chambers.agreeing import AgreeingChambers
from labelings.known.chambers.solver import ChamberSolver
from labelings.known.conditions import Conditions
from labelings.known.estimates import estimate_agreeing
from labelings.known.networks import AgreeingNetworks
from labelings.known.samplers import samplers_of
from labelings.known.solver import Solver
from labelings.models.core import BaseCore, Core
from labelings.models.drawing import forecast, sample
from labelings.models.draws import Draws
from labelings.models.fits import Fit, Realization, Target
from labelings.models.table import TableCore
from labelings.parallel import Runner, Seed
from labelings.results import Interval
from labelings.sampling.known import Known
from labelings.sampling.sampler import LISTED, Batch, Sampler
from labelings.work import Work

_SOME_DRAWS, _MOST_COMPARED = 1000, 16_000
_LISTED = replace(
    LISTED, statement="The batches hold every labeling that agrees with the known labels, once."
)


class GivenCore(Core):
    """The labelings of a core that `known` admits. Conditions add up on the one `base`."""

    base: BaseCore
    conditions: Conditions

    def __init__(self, core: Core, known: Known) -> None:
        earlier = core.conditions.each if isinstance(core, GivenCore) else ()
        self.base, self.conditions = base_of(core), Conditions((*earlier, known))
        self.agreeing = self.base.agreeing(self.conditions)
        self.n, self.columns, self.geometry = core.n, core.columns, core.geometry
        self.bits_per_draw = core.bits_per_draw

    @property
    def points(self) -> RationalMatrix | None:
        return self.base.points

    @cached_property
    def hypotheses(self) -> np.ndarray | None:
        if (table := self.base.hypotheses) is None:
            return None
        self.agreeing.member(Runner())
        return table[self.conditions.admits(np.packbits(table, axis=1))]

    @property
    def samplers(self) -> Sequence[Sampler]:
        return samplers_of(self.agreeing)

    def draws_of(self, batch: Batch) -> Draws:
        return self.base.draws_of(batch)

    # Counting and listing. Where a labeling is needed, `member` says why there is none.

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        if checkpoint is not None:
            raise InputError("A count with known labels keeps no checkpoint.")
        return self.agreeing.count(limit, runner)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        if found := estimate_agreeing(self.agreeing, rtol, confidence, seed, runner):
            return found
        return self.agreeing.narrower(self.count_bounds(), rtol, confidence, seed.child(3), runner)

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        self.agreeing.member(runner)
        return super().count_if_below(size, runner)

    def most_labelings(self, size: int) -> int:
        self.agreeing.member(Runner())
        return min(self.base.most_labelings(size), self.agreeing.most_labelings(size))

    def listing(self, limit: Work, runner: Runner) -> Iterator[Draws]:
        batches = self.agreeing.lazy_list(limit, runner)
        return (self.draws_of(replace(batch, guarantee=_LISTED)) for batch in batches)

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        self.agreeing.member(runner)
        batches = self.agreeing.quick_list(runner)
        return None if batches is None else map(self.draws_of, batches)

    # Fitting.

    def new_solver(self) -> Solver:
        if isinstance(self.agreeing, AgreeingChambers):
            return ChamberSolver(self.agreeing)
        return Solver(self.agreeing)

    def ambiguous_rows(self, limit: Work, runner: Runner) -> np.ndarray:
        solver = self.new_solver()
        with suppress(NothingAgrees):
            solver.decide_rows(limit, runner)
        return np.flatnonzero(solver.is_ambiguous)

    def realize(self, labels: np.ndarray, size: int, seed: Seed, runner: Runner) -> Realization:
        if (conflict := self.conditions.conflict(labels)) is not None:
            return self.base.realization_type(realizable=False, conflict=conflict)
        return self.base.realize(labels, size, seed, runner)

    def best_fit(self, target: Target, size: int, seed: Seed, runner: Runner) -> Fit:
        if isinstance(self.agreeing, AgreeingNetworks):
            best = self.agreeing.cheapest(target.signed_costs, size, seed, runner)
        else:
            solver = self.new_solver()
            solver.note(self.agreeing.member_in_time(runner))
            best = solver.cheapest(target.signed_costs, runner)
        return self.base.fit_of(target, self.draws_of(best.draw), best.bound, best.starts)

    def outside(self, labels: np.ndarray, runner: Runner) -> np.ndarray | None:
        if (outside := self.base.outside(labels, runner)) is None:
            return None
        return outside | ~self.conditions.admits(np.packbits(labels, axis=1))

    # Parts of the data. They rest on some of the labelings, so they give lower limits.

    def restricted(self, rows: np.ndarray) -> Core:
        packed = self._some_labelings[: 2**28 // max(len(rows), 1)]
        return TableCore(packed[:, rows // 8] & (128 >> rows % 8).astype(np.uint8) > 0)

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        """Greedily, from the rows that are split most evenly."""
        chosen: list[int] = []
        with runner.until_deadline():
            packed = self._some_labelings[:: 1 + len(self._some_labelings) // _MOST_COMPARED]
            table = np.unpackbits(packed, axis=1, count=self.n)
            patterns = np.zeros(len(table), int)  # each labeling's on the chosen rows, as a number
            for row in np.argsort(np.abs(table.mean(axis=0) - 0.5), kind="stable"):
                longer = 2 * patterns + table[:, row]
                if np.bincount(longer, minlength=2 ** (len(chosen) + 1)).all():
                    chosen, patterns = [*chosen, row], longer
        return np.array(chosen, np.int64)

    @cached_property
    def _some_labelings(self) -> np.ndarray:
        """Packed: all, if they are quick to list, and otherwise draws on a fixed seed."""
        agreeing, runner = self.agreeing, Runner(progress=False)
        member = self.draws_of(agreeing.member(runner)).packed
        if (listing := self.quick_listing(runner)) is not None:
            return np.concatenate([draws.packed for draws in listing])
        if forecast(self, _SOME_DRAWS, "exact", runner) <= EXACT_WORK:
            return sample(self, _SOME_DRAWS, "exact", Seed(0), runner).packed
        if (chain := agreeing.chain) is None:
            return member
        rng = np.random.default_rng(0)
        _, batch = chain.run(chain.start(rng), _SOME_DRAWS, chain.fewest_steps, rng)
        return np.vstack([member, self.draws_of(batch.take(agreeing.agrees(batch))).packed])


def base_of(core: Core) -> BaseCore:
    """The core before any labels were given."""
    return core.base if isinstance(core, GivenCore) else cast(BaseCore, core)
