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


class StabiliserChain(NamedTuple):
    """A chain of subgroups, each the stabiliser of a row in the one before.

    Attributes:
        starts: Where the representatives of each link begin; each link has whole lanes of them.
        representatives: Of the cosets: for each row in the orbit of a link's fixed row, a symmetry
            that moves it there.
        representative_of: By link and row, the one that takes that row to the fixed one, or -1.
        scores: By row and representative, a random integer for the orbit, under the next subgroup,
            of where the row is moved to. So later links leave a set's score as it is.
        pairs: As in `Group`.
    """

    starts: np.ndarray
    representatives: np.ndarray
    representative_of: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray


def chain_of(group: Group) -> tuple[StabiliserChain, int]:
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
        place, representatives = _transversal(fixed, elements)
        # Random elements, independent of the transversal, become random ones of the stabiliser.
        _mix(elements, rng)
        elements = representatives[place[elements[:, fixed]][:, None], elements]
        labels = orbit_labels(elements)
        links.append((representatives, place, rng.integers(2**24, size=n)[labels]))
        while n * sum(len(representatives) for representatives, _, _ in links) > _MOST_ENTRIES:
            del links[0]
    starts, order = (
        np.cumsum([0] + [padded(len(representatives)) for representatives, _, _ in links]),
        1,
    )
    table, scores = np.empty((starts[-1], n), np.uint16), aligned_zeros((n, starts[-1]))
    representative_of = np.empty((len(links), n), np.int64)
    for link, (representatives, place, weights) in enumerate(links):
        start, stop = starts[link : link + 2]
        representative_of[link] = np.where(place < 0, -1, start + place)
        table[start:stop] = representatives[np.arange(stop - start) % len(representatives)]
        scores[:, start:stop] = weights[table[start:stop].T]
        order *= len(representatives)
    return StabiliserChain(starts, table, representative_of, scores, group.pairs), order


def _mix(pool: np.ndarray, rng: np.random.Generator) -> None:
    """Product replacement: half of the pool is multiplied by the other half, again and again."""
    for _ in range(_MIXING_ROUNDS):
        changed, others = rng.permutation(len(pool)).reshape(2, -1)
        pool[changed] = pool[changed[:, None], pool[others]]


def _transversal(fixed: int, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row in the orbit of `fixed`, its place in a list of products that move it there."""
    n = elements.shape[1]
    inverses, place = np.argsort(elements, axis=1), np.full(n, -1)
    representatives, reached = np.arange(n, dtype=np.uint16)[None], np.array([fixed])
    place[fixed] = 0
    while len(reached):
        images, firsts = np.unique(elements[:, reached], return_index=True)
        is_new = place[images] < 0
        element, origin = np.divmod(firsts[is_new], len(reached))
        added = representatives[place[reached[origin]][:, None], inverses[element]]
        reached = images[is_new]
        place[reached] = len(representatives) + np.arange(len(reached))
        representatives = np.vstack([representatives, added])
    return place, representatives


@inlined
def move_to_image(chain: StabiliserChain, members: np.ndarray, scratch: np.ndarray) -> None:
    """At each link, apply the representative that gives the members the least score.

    If a small set has members that can go to the link's fixed row, only theirs are tried.

    Members count in proportion to colours, which tell them apart by their angles to each other and
    by where they have got to. Scores are exact, so the order of the members does not matter.
    """
    colours, size = scratch[0], len(members)
    for k in range(size):
        colours[k] = 1.0
    for link in range(len(chain.starts) - 1):
        if size <= MOST_REFINED and link % 2 == 0:  # more often gains nothing
            _refine(chain.pairs, members, size, colours, scratch[1])
        best = _best_for_a_member(chain, link, members, colours) if size <= MOST_REFINED else -1
        if best < 0:
            best = _best_representative(chain, link, members, size, scratch)
        for k in range(size):
            score = np.int64(chain.scores[members[k], best])
            colours[k] = _colour(np.int64(colours[k]) + score)
            members[k] = chain.representatives[best, members[k]]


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
def _best_for_a_member(
    chain: StabiliserChain, link: int, members: np.ndarray, colours: np.ndarray
) -> int:
    """Among the movable members of the greatest colour. -1 if none is movable."""
    representative_of, greatest, best, least = chain.representative_of[link], 0.0, -1, np.inf
    for k in range(len(members)):
        greatest = max(greatest, colours[k] * (representative_of[members[k]] >= 0))
    for k in range(len(members)):
        representative = representative_of[members[k]]
        if colours[k] == greatest and representative >= 0:
            score = 0.0
            for other in range(len(members)):
                score += chain.scores[members[other], representative] * colours[other]
            if score < least or (score == least and representative < best):
                best, least = representative, score
    return best


@inlined
def _best_representative(
    chain: StabiliserChain, link: int, members: np.ndarray, size: int, scratch: np.ndarray
) -> int:
    best, least = 0, np.inf
    for first in range(chain.starts[link], chain.starts[link + 1], WIDTH):
        scores = fill(0.0)
        for k in range(size):
            scores = fma(load(chain.scores, (members[k], first)), scratch[0, k], scores)
        if above(least, scores):
            store(scratch, (1, 0), scores)
            for lane in range(WIDTH):
                if scratch[1, lane] < least:
                    best, least = first + lane, scratch[1, lane]
    return best
