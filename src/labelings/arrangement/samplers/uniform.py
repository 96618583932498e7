"""Independent, exactly uniform chambers: propose subsets, and decode those that are NBC.

Every NBC set is proposed with the same chance and gives its own chamber, so nothing is left to
converge. The share of proposals accepted, times their number, is the number of NBC sets.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labelings.arrangement.decode.decoder import Chambers, Decoder
from labelings.arrangement.decode.sieve import Sieve, sieve_work
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.errors import TooLarge
from labelings.parallel import Runner, Seed, seeded_chunks, stop_if_asked
from labelings.results import Guarantee
from labelings.sampling.sampler import EXACT, Batch, Sampler
from labelings.work import AFFORDABLE, HOPELESS, PILOT, SLICE, Work

_PILOT_HITS = 16
_HEALTHY_RATE = 1e-3
_PROBES, _SIEVE_TRIALS = 128, 4096
_SIEVE_GAIN = 1.5  # a smaller one would not repay the compiling


@dataclass(frozen=True, eq=False)
class ChamberTrials:
    """The exact sampler for one arrangement, with the outcome of a pilot run on a fixed seed."""

    proposals: Proposals
    decoder: Decoder | Sieve
    trials: int
    hits: int

    @classmethod
    def of(cls, geometry: Geometry) -> "ChamberTrials":
        if "uniform" not in geometry.memo:
            geometry.memo["uniform"] = cls._piloted(_decoder_for_proposals(geometry))
        return geometry.memo["uniform"]

    @classmethod
    def _piloted(cls, decoder: Decoder | Sieve) -> "ChamberTrials":
        proposals, rng, trials, hits = (
            Proposals.of(decoder.geometry),
            np.random.default_rng(0),
            0,
            0,
        )
        most_trials = max(1.5 * PILOT / decoder.work, 100)
        enough = _PILOT_HITS if most_trials > 100 else 1
        # A rate that is too low wastes proposals, and the sieve can afford a better one.
        least_trials = _SIEVE_TRIALS if isinstance(decoder, Sieve) else 0
        while (hits < enough or trials < least_trials) and trials < most_trials:
            stop_if_asked()
            amount = min(max(trials, _PILOT_HITS), decoder.batch_size)
            hits += len(decoder.decode(proposals.draw(amount, rng), np.ones(amount, np.int8))[0])
            trials += amount
        return cls(proposals, decoder, trials, hits)

    @property
    def rate(self) -> float:
        return self.hits / self.trials

    @property
    def outcome(self) -> str:
        return f"The exact sampler accepted {self.hits} of {self.trials:,} proposals on this input"

    def work_for(self, size: float) -> Work:
        """For `size` draws."""
        return size / self.rate * self.decoder.work if self.hits else math.inf

    def is_affordable(self, size: float, work: Work) -> bool:
        """Whether rejections are no obstacle: they are few, or they fit in this much work."""
        return self.rate >= _HEALTHY_RATE or self.work_for(size) <= work

    def attempt(self, amount: int, rng: np.random.Generator) -> tuple[Chambers, np.ndarray]:
        """Make `amount` proposals; return the chambers, and which proposals gave them."""
        sides = random_sides(self.decoder.geometry, amount, rng)
        return self.decoder.decode(self.proposals.draw(amount, rng), sides)

    def draw(self, task: tuple[int, Seed]) -> Chambers:
        size, seed = task
        rng, parts, missing = seed.generator(), [], size
        while missing > 0:
            stop_if_asked()
            amount = min(math.ceil(missing / self.rate) + 3, self.decoder.batch_size)
            parts.append(self.attempt(amount, rng)[0])
            missing -= len(parts[-1])
        return Chambers.joined(parts, size)


def _decoder_for_proposals(geometry: Geometry) -> Decoder | Sieve:
    decoder = Decoder.of(geometry)
    most = decoder.work / _SIEVE_GAIN
    if sieve_work(geometry, 0.0) >= most:
        return decoder
    subsets = Proposals.of(geometry).draw(_PROBES, np.random.default_rng(0))
    rate = len(decoder.decode(subsets, np.ones(_PROBES, np.int8))[1]) / _PROBES
    return Sieve(geometry, rate) if sieve_work(geometry, rate) < most else decoder


class ExactChamberSampler(Sampler[Geometry, Batch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def work(self, size: int, runner: Runner) -> Work:
        return ChamberTrials.of(self.subject).work_for(size)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return ChamberTrials.of(self.subject).is_affordable(size, AFFORDABLE)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        sampler = ChamberTrials.of(self.subject)
        if not sampler.is_affordable(size, HOPELESS):
            raise TooLarge(
                f"{sampler.outcome}, too few to finish {size:,} draws. Use method 'chain', or "
                "'auto'."
            )
        work, batched = sampler.work_for(1), sampler.decoder.tries_generic
        tasks = seeded_chunks(size, chunk_size(self.subject, size, work, batched), seed)
        return (batch_of(part, EXACT) for part in runner.map(ChamberTrials.draw, sampler, tasks))


def batch_of(chambers: Chambers, guarantee: Guarantee) -> Batch:
    return Batch(chambers.packed, guarantee, flags=chambers.flags)


def random_sides(geometry: Geometry, amount: int, rng: np.random.Generator) -> np.ndarray:
    """±1 for each chamber: the decoder's own are all positive on row 0."""
    if geometry.affine:
        return np.ones(amount, np.int8)
    return 2 * rng.integers(2, size=amount, dtype=np.int8) - 1


def chunk_size(geometry: Geometry, size: int, work_each: Work, batched: bool = False) -> int:
    """Draws for one task: long enough to hide its overhead, yet several tasks if they are slow."""
    usual = SLICE / 5 / work_each
    chunk = min(usual, max(size / 8, usual / 5), geometry.chambers_within(2**26))
    return 64 * math.ceil(chunk / 64) if batched and usual > 1 else math.ceil(chunk)
