"""Independent draws at any width and depth, a row at a time. `row_by_row` has the method."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from labelings.errors import TooLarge
from labelings.networks.batches import NetworkBatch, block_size
from labelings.networks.fitting.whitening import Whitened
from labelings.networks.samplers.limits import is_hopeless
from labelings.networks.samplers.row_by_row import KnownRows, PartialLabeling, forecast
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import Guarantee
from labelings.sampling.sampler import Sampler, concatenated
from labelings.work import PILOT, QUICK, SLICE, Work

_STATEMENT = (
    "The draws are independent, and made a row at a time, at no known distance from uniform. They "
    "tend to be too complex on a narrow network, and a little too simple on a wide one."
)
_PILOT_DRAWS, _MOST_FAILURES = 8, 20
_PILOT_WORK: Work = 2 * QUICK


@dataclass(frozen=True, eq=False)
class RowByRow:
    """Draws a row at a time, with the share of the rows that were free in a pilot, and its work."""

    shape: Shape
    known: KnownRows | None
    free_share: float
    work: Work

    @classmethod
    def of(cls, shape: Shape) -> "RowByRow":
        if "sequence" not in shape.memo:
            shape.memo["sequence"] = cls.piloted(shape)
        return shape.memo["sequence"]

    @classmethod
    def piloted(cls, shape: Shape, known: KnownRows | None = None) -> "RowByRow":
        """Where even one draw is too slow for a pilot, the formula stands in."""
        share, guess = forecast(shape, 0 if known is None else len(known.rows))
        if guess > _PILOT_WORK:
            return cls(shape, known, share, guess)
        rng, work = np.random.default_rng(0), 0.0
        draws = attempts = successes = 0
        for _ in range(_PILOT_DRAWS):
            labeling = PartialLabeling(shape, known, rng, _PILOT_WORK)
            draws += labeling.draw() is not None
            attempts += labeling.attempts
            successes += labeling.successes
            work += labeling.fitter.work * (1 + labeling.skipped / (labeling.attempts + 1))
            if work > PILOT:
                break
        share = (successes + 1) / (attempts + 1)
        return cls(shape, known, share, work / draws if draws else math.inf)

    def draws(self, size: int, seed: Seed, runner: Runner) -> Iterator[NetworkBatch]:
        Whitened.of(self.shape)  # once here, not once in each worker
        chunk = math.ceil(min(SLICE / self.work, block_size(self.shape)))
        return runner.map(RowByRow._draw, self, seeded_chunks(size, chunk, seed))

    def least_count(self, runs: int, risk: float, seed: Seed, runner: Runner) -> int:
        """A number that is above the count with chance `risk` at most.

        Each run gives an independent Z whose mean is at most 1 more than the count. Markov's
        inequality on their product does the rest.
        """
        with runner.track("Counting free rows", runs) as advance:
            total = 0
            for free in runner.map(RowByRow._free_rows, self, map(seed.child, range(runs))):
                total += free
                advance(1)
        whole, rest = divmod(total, runs)
        factor = (1 - 1e-12) * 2 ** (rest / runs) * risk ** (1 / runs)
        return math.ceil(2**whole * Fraction(factor) - 1)

    def _free_rows(self, seed: Seed) -> int:
        return PartialLabeling(self.shape, self.known, seed.generator()).free_rows()

    def _draw(self, task: tuple[int, Seed]) -> NetworkBatch:
        promise = Guarantee(
            kind="approximate",
            method=Sequential.name,
            statement=_STATEMENT,
            log10_growth_bound=self.shape.log10_growth_bound,
        )
        rng, parts = task[1].generator(), []
        for _ in range(task[0]):
            tries = (
                PartialLabeling(self.shape, self.known, rng).draw() for _ in range(_MOST_FAILURES)
            )
            if (draw := next(filter(None, tries), None)) is None:
                raise TooLarge("'sequential' finds no float weights that give the known labels.")
            parts.append(replace(draw, guarantee=promise))
        return concatenated(parts)


class Sequential(Sampler[Shape, NetworkBatch]):
    name, kind, summary = "sequential", "approximate", "independent, a row at a time, at any width"
    sees_near_ties = False

    @property
    def sequence(self) -> RowByRow:
        return RowByRow.of(self.subject)

    def work(self, size: int, runner: Runner) -> Work:
        return max(size, 1) * self.sequence.work

    def batches(
        self, size: int, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkBatch]:
        if is_hopeless(work := self.work(size, runner), size, bearable=True):
            cause = f"take about {work / 3600:,.0f} hours" if work < math.inf else "find no weights"
            raise TooLarge(f"{size:,} draws by 'sequential' would {cause}. Use method 'chain'.")
        return self.sequence.draws(size, seed, runner)
