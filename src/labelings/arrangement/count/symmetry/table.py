"""Flats of one rank, each with its mass."""

from typing import Any

import numpy as np
from numba import uint64

from labelings.arrangement.count.symmetry.flats import Flats
from labelings.compiled import inlined, kernel
from labelings.parallel import stop_if_asked

_SLOT_BYTES = 16  # for each flat: up to four slots
_REHASHED_AT_ONCE = 2**19
MOST_FLATS = 2**30  # so that a slot can name any


def empty_flats(count: int, last_rank: int, primes: np.ndarray) -> Flats:
    """The system gives memory only to the part that is written."""
    return Flats(np.empty((count, last_rank), np.uint16), np.empty((count, len(primes)), np.int32))


def part_of(flats: Flats, which: Any) -> Flats:
    return Flats(flats.bases[which], flats.masses[which])


def bytes_per_flat(last_rank: int, primes: np.ndarray) -> int:
    return 2 * last_rank + 4 * len(primes) + _SLOT_BYTES


class FlatTable:
    """Adding a flat that is already there adds to its mass. Flats stay in order of arrival.

    Attributes:
        begun: Whether its turn has come, after which nothing more is added.
        done: How many of the first flats have passed on their mass.
    """

    def __init__(self, capacity: int, last_rank: int, primes: np.ndarray) -> None:
        self.primes, self.size, self.begun, self.done = primes, 0, False, 0
        self.capacity = capacity
        self.flats, self.slots = empty_flats(capacity, last_rank, primes), np.empty(0, np.int32)

    def __len__(self) -> int:
        return self.size - self.done

    @property
    def left(self) -> Flats:
        return part_of(self.flats, slice(self.done, self.size))

    def add(self, flats: Flats) -> None:
        needed = self.size + len(flats.bases)
        assert needed <= self.capacity
        if 2 * needed > len(self.slots):
            self._rehash(1 << (2 * needed - 1).bit_length())
        self.size = _merge(flats, self.primes, self.flats, self.slots, self.size)

    def _rehash(self, slots: int) -> None:
        """Merging the flats into their own places names each in a slot, and changes none."""
        del self.slots  # first, so that the old and the new are not held together
        self.slots = np.full(slots, -1, np.int32)
        for start in range(0, self.size, _REHASHED_AT_ONCE):
            stop_if_asked()
            own = part_of(self.flats, slice(start, min(start + _REHASHED_AT_ONCE, self.size)))
            _merge(own, self.primes, self.flats, self.slots, start)


@kernel
def _merge(added: Flats, primes: np.ndarray, held: Flats, slots: np.ndarray, size: int) -> int:
    mask = len(slots) - 1
    for i in range(len(added.bases)):
        basis, mass = added.bases[i], added.masses[i]
        slot = _hash(basis) & mask
        while slots[slot] >= 0 and not _are_equal(held.bases[slots[slot]], basis):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], size = size, size + 1
            for k in range(len(basis)):
                held.bases[size - 1, k] = basis[k]
            for j in range(len(primes)):
                held.masses[size - 1, j] = mass[j]
        else:
            total = held.masses[slots[slot]]
            for j in range(len(primes)):
                total[j] = (np.int64(total[j]) + mass[j]) % primes[j]
    return size


@inlined
def _hash(basis: np.ndarray) -> Any:
    value = uint64(0)
    for row in basis:
        value = (value ^ uint64(row)) * uint64(0x9E3779B97F4A7C15)
        value ^= value >> uint64(32)
    return np.int64((value * uint64(0xD1342543DE82EF95)) >> uint64(32))


@inlined
def _are_equal(a: np.ndarray, b: np.ndarray) -> bool:
    differences = 0
    for k in range(len(a)):
        differences |= a[k] ^ b[k]
    return differences == 0
