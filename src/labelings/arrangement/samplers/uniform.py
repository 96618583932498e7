"""Independent, exactly uniform chambers: propose subsets, and decode those that are NBC.

Every NBC set is proposed with the same chance and gives its own chamber, so nothing is left to
converge. The share of proposals accepted, times their number, is the number of NBC sets.
"""

import math
from collections.abc import Iterator

import numpy as np

from labelings.arrangement.decode.decoder import Chambers, Decoder
from labelings.arrangement.decode.sieve import Sieve, sieve_work
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.proposals import Proposals
from labelings.errors import TooLarge
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.rejection import Outcome, Pilot, Trials, run_pilot
from labelings.sampling.sampler import EXACT, Batch, Sampler, task_size
from labelings.work import AFFORDABLE, HOPELESS, PILOT, SLICE, Work

_PILOT_HITS, _FEWEST_PILOT_TRIALS = 16, 100
_HEALTHY_RATE = 1e-3
_PROBES, _SIEVE_TRIALS = 128, 4096
_SIEVE_GAIN = 1.5  # a smaller one would not repay the compiling


class ChamberTrials(Trials[Batch]):
    """Proposals for one arrangement. A hit is one that is NBC."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.proposals = geometry, Proposals.of(geometry)
        self.decoder = _decoder_for_proposals(geometry)
        self.pilot = self._run_pilot()
        self.rate = self.pilot.hits / self.pilot.trials
        self.work = self.decoder.work / self.rate if self.rate else math.inf

    @classmethod
    def of(cls, geometry: Geometry) -> "ChamberTrials":
        if "trials" not in geometry.memo:
            geometry.memo["trials"] = cls(geometry)
        return geometry.memo["trials"]

    @property
    def pilot_summary(self) -> str:
        hits, trials, _ = self.pilot
        return f"The exact sampler accepted {hits} of {trials:,} proposals on this input"

    def is_affordable(self, size: float, work: Work) -> bool:
        """Whether rejections are no obstacle: they are few, or they fit in this much work."""
        return self.rate >= _HEALTHY_RATE or self.work_for(size) <= work

    def trials_per_task(self, trials: int) -> int:
        return chunk_size(self.geometry, trials, self.decoder.work, self.decoder.tries_generic)

    def outcome(self, trials: int, rng: np.random.Generator) -> Outcome[Batch]:
        parts, places = [], []
        for start in range(0, trials, self.decoder.batch_size):
            chambers, accepted = self.attempt(min(self.decoder.batch_size, trials - start), rng)
            parts.append(chambers)
            places.append(start + accepted)
        return Outcome(trials, np.concatenate(places), batch_of(Chambers.joined(parts), EXACT))

    def attempt(self, amount: int, rng: np.random.Generator) -> tuple[Chambers, np.ndarray]:
        """Make one batch of proposals; return the chambers, and which proposals gave them."""
        sides = random_sides(self.geometry, amount, rng)
        return self.decoder.decode(self.proposals.draw(amount, rng), sides)

    def _run_pilot(self) -> Pilot:
        decoder, rng = self.decoder, np.random.default_rng(0)

        def hits_and_work(trials: int) -> tuple[int, Work]:
            return _accepted(decoder, self.proposals.draw(trials, rng)), trials * decoder.work

        least_work = _FEWEST_PILOT_TRIALS * decoder.work
        return run_pilot(
            hits_and_work,
            hits=_PILOT_HITS if least_work < 1.5 * PILOT else 1,
            work=max(1.5 * PILOT, least_work),
            first=_PILOT_HITS,
            most_at_once=decoder.batch_size,
            # A rate that is too low wastes proposals, and the sieve can afford a better one.
            fewest_trials=_SIEVE_TRIALS if isinstance(decoder, Sieve) else 0,
        )


def _accepted(decoder: Decoder | Sieve, subsets: np.ndarray) -> int:
    return len(decoder.decode(subsets, np.ones(len(subsets), np.int8))[0])


def _decoder_for_proposals(geometry: Geometry) -> Decoder | Sieve:
    decoder = Decoder.of(geometry)
    most = decoder.work / _SIEVE_GAIN
    if sieve_work(geometry, 0.0) >= most:
        return decoder
    subsets = Proposals.of(geometry).draw(_PROBES, np.random.default_rng(0))
    rate = _accepted(decoder, subsets) / _PROBES
    return Sieve(geometry, rate) if sieve_work(geometry, rate) < most else decoder


class ExactChamberSampler(Sampler[Geometry, Batch]):
    name, kind, summary = "exact", "exact", "independent and exactly uniform"

    def work(self, size: int, runner: Runner) -> Work:
        return ChamberTrials.of(self.subject).work_for(size)

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        return ChamberTrials.of(self.subject).is_affordable(size, AFFORDABLE)

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Batch]:
        trials = ChamberTrials.of(self.subject)
        if not trials.is_affordable(size, HOPELESS):
            raise TooLarge(
                f"{trials.pilot_summary}, too few to finish {size:,} draws. Use method 'chain', or "
                "'auto'."
            )
        return trials.draws(size, EXACT, seed, runner)


def batch_of(chambers: Chambers, guarantee: Guarantee) -> Batch:
    return Batch(chambers.packed, guarantee, flags=chambers.flags)


def random_sides(geometry: Geometry, amount: int, rng: np.random.Generator) -> np.ndarray:
    """±1 for each chamber: the decoder's own are all positive on row 0."""
    if geometry.affine:
        return np.ones(amount, np.int8)
    return 2 * rng.integers(2, size=amount, dtype=np.int8) - 1


def chunk_size(geometry: Geometry, size: int, work_each: Work, batched: bool = False) -> int:
    """Chambers for one task. A `batched` decoder does 64 at a time."""
    longest = SLICE / 5
    chunk = min(task_size(size, work_each, longest), geometry.chambers_within(2**26))
    return 64 * math.ceil(chunk / 64) if batched and work_each < longest else chunk
