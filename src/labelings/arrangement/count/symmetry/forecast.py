"""A heuristic forecast of a count by orbits, from a sample of flats that goes up the ranks."""

from dataclasses import replace

import numpy as np

from labelings.arrangement.count.symmetry.flats import Flats
from labelings.arrangement.count.symmetry.orbits import NO_WEIGHTS, OrbitCount
from labelings.arrangement.count.symmetry.table import part_of
from labelings.parallel import Runner, stop_if_asked
from labelings.work import PILOT, Work

_LEAST_SAMPLE, _SAMPLE = 8, 64
_PREDICTING: Work = 0.3 * PILOT  # for each rank
_UNEVENNESS = 1.5
_WEIGHTED_SHARE = 0.5  # of the work with no weights, as measured


def predict(
    count: OrbitCount, most_spent: Work, ceiling: Work, runner: Runner
) -> tuple[Work, bool]:
    """The work of the count, and whether that is for all of it.

    Ranks with few flats are counted outright. Past them a sample goes up in their place. It stops
    short once it has spent too much, or has spent a while and is past the `ceiling`.
    """
    tasks, last = count.tasks, count.tasks.last_rank

    def sample_size(rank: int) -> int:
        return int(
            np.clip(_PREDICTING * _WEIGHTED_SHARE / count.usual_work(rank), _LEAST_SAMPLE, _SAMPLE)
        )

    while (rank := min(count.tables)) < last and len(count.tables[rank]) <= sample_size(rank):
        for _ in count.take_turn(rank, runner.serial()):
            if count.work > most_spent:
                return count.work, False
    # With no weights every flat above gets a share, so the sample's flats meet more often.
    unweighted = replace(tasks, shares=tasks.shares._replace(weights=NO_WEIGHTS))
    rng, flats = np.random.default_rng(0), count.tables[rank].left
    orbits, predicted, spent = float(len(flats.bases)), count.work, count.work
    for below in range(rank, last):
        sample = rng.permutation(len(flats.bases))[: sample_size(below)]
        seen, following = tasks.table_for(len(sample) * tasks.n), tasks.table_for(len(sample))
        for place in sample:
            stop_if_asked()
            above, work = unweighted.raised(part_of(flats, [place]))
            work *= _WEIGHTED_SHARE
            predicted, spent = predicted + work * orbits / len(sample), spent + work
            if spent > most_spent or (predicted > ceiling and spent > _PREDICTING):
                return predicted, False
            # So that each mass counts the flats of the sample below it.
            seen.add(Flats(above.bases, np.ones_like(above.masses)))
            # Only one goes on, since two flats above the same one are likely to meet again.
            following.add(part_of(above, [rng.integers(len(above.bases))]))
        orbits = _flats_above(seen.left.masses[:, 0], len(sample), orbits)
        is_too_few = len(following) < min(sample_size(below + 1), orbits) / 2
        flats = (seen if is_too_few else following).left
    sample = rng.permutation(len(flats.bases))[: sample_size(last)]
    return predicted + tasks.finished(part_of(flats, sample))[1] * orbits / len(sample), True


def _flats_above(sightings: np.ndarray, sampled: int, population: float) -> float:
    """How many flats lie above a population, given how often each was seen above a sample.

    This is Chao and Lin's estimate for sampling without replacement. It is low when some flats
    are easier to meet than others, so its term for the unseen is raised by a measured factor.
    """
    once, twice = (int(np.count_nonzero(sightings == k)) for k in (1, 2))
    if not once or sampled >= population:
        return len(sightings)
    pairs = 2 * twice * sampled / max(sampled - 1, 1)
    unseen = once**2 / (pairs + once * sampled / (population - sampled))
    return min(len(sightings) + _UNEVENNESS * unseen, 1e200)
