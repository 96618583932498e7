"""Passing mass up the lattice of flats.

A *flat* is a set that holds every row in its span. The Whitney number `k` is the sum of |μ(X)| over
the flats X of rank k. By Weisner's theorem, averaged over any set S of X's rows,

    |μ(X)| = Σ |μ(Y)| · |S ∖ Y| / |S|,  over the flats Y just below X.

Modulo Y the other rows fall into parallel classes, and each class C gives one X = Y ∪ C. So Y hands
X the share |S ∩ C| / |S| of its *mass*. What lies above a flat looks the same from its whole orbit,
so any image of X may take the mass, if symmetries carry S along with X.

S holds the rows of X with the greatest *priority*, which is a row's sum of weights over its pairs
in X. It is often one row, so most shares are 0 and need no image. This is McKay's canonical
augmentation, with weights. Masses are held modulo some primes.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.images import StabiliserChain, move_to_image
from labelings.arrangement.count.symmetry.quotient import Quotient, take_quotient, write_basis
from labelings.compiled import inlined, kernel


class Shares(NamedTuple):
    """The primes for masses; in `inverses[s]`, 1 / s modulo each, as floats in whole lanes; and the
    weights of pairs of rows.

    An s beyond the number of rows stands for infinity, and has the inverse 0.
    Every symmetry in use must keep the weights. With none, S is all of X.
    """

    primes: np.ndarray
    inverses: np.ndarray
    weights: np.ndarray


class Flats(NamedTuple):
    """For each flat, its basis, and its mass modulo each prime."""

    bases: np.ndarray
    masses: np.ndarray


class Workspace(NamedTuple):
    """One thread's arrays."""

    image: np.ndarray
    priorities: np.ndarray  # of each row, from its pairs with the present flat's rows
    colours: np.ndarray

    @classmethod
    def of(cls, length: int) -> "Workspace":
        return cls(np.zeros(length, np.uint32), np.zeros(length, np.int64), np.zeros((2, length)))


@kernel
def raise_flats(
    quotient: Quotient,
    shares: Shares,
    chain: StabiliserChain,
    workspace: Workspace,
    flats: Flats,
    out: Flats,
) -> tuple[int, int]:
    """Write the image of each flat that gets a share. Returns their number, and their rows'."""
    primes, written, rows = shares.primes, 0, 0
    for i in range(len(flats.bases)):
        size, count, _ = take_quotient(quotient, flats.bases[i])
        _set_priorities(shares.weights, quotient.members[:size], workspace.priorities)
        for first in range(count):
            if quotient.sizes[first] == 0:
                continue
            image = workspace.image[: _join(quotient, size, first, workspace.image)]
            in_class, in_all = _of_greatest_priority(
                shares.weights, workspace.priorities, image, size
            )
            if in_class == 0:
                continue
            move_to_image(chain, image, workspace.colours)
            write_basis(quotient, image, out.bases[written])
            for j in range(len(primes)):
                share = in_class * np.int64(shares.inverses[in_all, j]) % primes[j]
                out.masses[written, j] = flats.masses[i, j] * share % primes[j]
            written, rows = written + 1, rows + len(image)
    return written, rows


@inlined
def _set_priorities(weights: np.ndarray, members: np.ndarray, priorities: np.ndarray) -> None:
    for e in range(len(weights)):
        priorities[e] = 0
    for member in members:
        for e in range(len(weights)):
            priorities[e] += weights[member, e]


@inlined
def _join(quotient: Quotient, size: int, first: int, joined: np.ndarray) -> int:
    """List the flat's rows, and then the class at the place `first`. Returns their number."""
    for k in range(size):
        joined[k] = quotient.members[k]
    e = first
    while e >= 0:
        joined[size] = quotient.outside[e]
        size, e = size + 1, quotient.following[e]
    return size


@inlined
def _of_greatest_priority(
    weights: np.ndarray, priorities: np.ndarray, rows: np.ndarray, size: int
) -> tuple[int, int]:
    """|S ∩ C| and |S|, where C is `rows[size:]`. If the first is 0, the second means nothing."""
    if len(weights) == 0:
        return len(rows) - size, len(rows)
    greatest, in_class, in_all = -1, 0, 0
    for k in range(len(rows) - 1, -1, -1):
        priority = priorities[rows[k]]
        for other in range(size, len(rows)):
            priority += weights[rows[uint64(other)], rows[k]]
        if priority > greatest:
            if k < size:
                return 0, 0
            greatest, in_class, in_all = priority, 0, 0
        in_all += priority == greatest
        in_class += priority == greatest and k >= size
    return in_class, in_all
