"""Moving a set of rows to a chosen member of its orbit.

Two sets of one orbit nearly always reach the same image. When they do not, the orbit is counted in
two parts, which costs time and never changes the answer. So it is enough that every permutation
here is a product of verified symmetries.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.search import Group, orbit_labels
from labelings.compiled import inlined
from labelings.compiled.lanes import WIDTH, above, aligned_zeros, fill, fma, load, padded, store
from labelings.parallel import stop_if_asked

_MOST_ENTRIES = 10**7
_SPARE = 16
_MIXING_ROUNDS = 16
MOST_REFINED = 48  # larger sets are rare, and refining their colours takes quadratic time


class Chain(NamedTuple):
    """A chain of subgroups, each the stabiliser of a row in the one before.

    Attributes:
        starts: Where the movers of each link begin; each link has whole lanes of them.
        movers: For each row in the orbit of a link's fixed row, a symmetry that moves it there.
        mover_of: By link and row, the mover that takes that row to the fixed one, or -1.
        scores: By row and mover, a random integer for the orbit, under the next subgroup, of where
            the row is moved to. So later links leave a set's score as it is.
        pairs: As in `Group`.
    """

    starts: np.ndarray
    movers: np.ndarray
    mover_of: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray


def chain_of(group: Group) -> tuple[Chain, int]:
    """The chain and its order. If the tables would be too large, a stabiliser stands in."""
    rng, n = np.random.default_rng(0), len(group.pairs)
    elements = np.tile(np.arange(n, dtype=np.uint16), (2 * len(group.generators) + _SPARE, 1))
    elements[: len(group.generators)] = group.generators
    _mix(elements, rng)
    links = []
    labels = orbit_labels(elements)
    while (sizes := np.bincount(labels)).max() > 1:
        stop_if_asked()
        fixed = int(sizes.argmax())
        place, movers = _movers_to(fixed, elements)
        # Random elements, if independent of the movers, become random ones of the stabiliser.
        _mix(elements, rng)
        elements = movers[place[elements[:, fixed]][:, None], elements]
        labels = orbit_labels(elements)
        links.append((movers, place, rng.integers(2**24, size=n)[labels]))
        while n * sum(len(movers) for movers, _, _ in links) > _MOST_ENTRIES:
            del links[0]
    starts, order = np.cumsum([0] + [padded(len(movers)) for movers, _, _ in links]), 1
    table, scores = np.empty((starts[-1], n), np.uint16), aligned_zeros((n, starts[-1]))
    mover_of = np.empty((len(links), n), np.int64)
    for link, (movers, place, weights) in enumerate(links):
        start, stop = starts[link : link + 2]
        mover_of[link] = np.where(place < 0, -1, start + place)
        table[start:stop] = movers[np.arange(stop - start) % len(movers)]
        scores[:, start:stop] = weights[table[start:stop].T]
        order *= len(movers)
    return Chain(starts, table, mover_of, scores, group.pairs), order


def _mix(pool: np.ndarray, rng: np.random.Generator) -> None:
    """Product replacement: half of the pool is multiplied by the other half, again and again."""
    for _ in range(_MIXING_ROUNDS):
        changed, others = rng.permutation(len(pool)).reshape(2, -1)
        pool[changed] = pool[changed[:, None], pool[others]]


def _movers_to(fixed: int, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row in the orbit of `fixed`, its place in a list of products that move it there."""
    n = elements.shape[1]
    inverses, place = np.argsort(elements, axis=1), np.full(n, -1)
    movers, reached = np.arange(n, dtype=np.uint16)[None], np.array([fixed])
    place[fixed] = 0
    while len(reached):
        images, firsts = np.unique(elements[:, reached], return_index=True)
        is_new = place[images] < 0
        element, origin = np.divmod(firsts[is_new], len(reached))
        added = movers[place[reached[origin]][:, None], inverses[element]]
        reached = images[is_new]
        place[reached] = len(movers) + np.arange(len(reached))
        movers = np.vstack([movers, added])
    return place, movers


@inlined
def move_to_image(chain: Chain, members: np.ndarray, room: np.ndarray) -> None:
    """At each link, apply a mover that gives the members the least score.

    If a small set has members that can go to the link's fixed row, only their movers are tried.

    Members count in proportion to colours, which tell them apart by their angles to each other and
    by where they have got to. Scores are exact, so the order of the members does not matter.
    """
    colours, size = room[0], len(members)
    for k in range(size):
        colours[k] = 1.0
    for link in range(len(chain.starts) - 1):
        if size <= MOST_REFINED and link % 2 == 0:  # more often gains nothing
            _refine(chain.pairs, members, size, colours, room[1])
        best = _best_for_a_member(chain, link, members, colours) if size <= MOST_REFINED else -1
        if best < 0:
            best = _best_mover(chain, link, members, size, room)
        for k in range(size):
            score = np.int64(chain.scores[members[k], best])
            colours[k] = _colour(np.int64(colours[k]) + score)
            members[k] = chain.movers[best, members[k]]


@inlined
def _refine(
    pairs: np.ndarray, members: np.ndarray, size: int, colours: np.ndarray, sums: np.ndarray
) -> None:
    for k in range(size):
        angles, total = pairs[members[k]], 0
        for other in range(size):
            total += angles[members[other]] * np.int64(colours[other])
        sums[k] = total
    for k in range(size):
        colours[k] = _colour(np.int64(sums[k]))


@inlined
def _colour(value: int) -> float:
    """A hash of 16 bits."""
    word = uint64(value) * uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> uint64(29))) * uint64(0xD1342543DE82EF95)
    return 1.0 + np.int64(word >> uint64(48))


@inlined
def _best_for_a_member(chain: Chain, link: int, members: np.ndarray, colours: np.ndarray) -> int:
    """Among the movable members of the greatest colour. -1 if none is movable."""
    mover_of, greatest, best, least = chain.mover_of[link], 0.0, -1, np.inf
    for k in range(len(members)):
        greatest = max(greatest, colours[k] * (mover_of[members[k]] >= 0))
    for k in range(len(members)):
        mover = mover_of[members[k]]
        if colours[k] == greatest and mover >= 0:
            score = 0.0
            for other in range(len(members)):
                score += chain.scores[members[other], mover] * colours[other]
            if score < least or (score == least and mover < best):
                best, least = mover, score
    return best


@inlined
def _best_mover(chain: Chain, link: int, members: np.ndarray, size: int, room: np.ndarray) -> int:
    best, least = 0, np.inf
    for first in range(chain.starts[link], chain.starts[link + 1], WIDTH):
        scores = fill(0.0)
        for k in range(size):
            scores = fma(load(chain.scores, (members[k], first)), room[0, k], scores)
        if above(least, scores):
            store(room, (1, 0), scores)
            for lane in range(WIDTH):
                if room[1, lane] < least:
                    best, least = first + lane, room[1, lane]
    return best
