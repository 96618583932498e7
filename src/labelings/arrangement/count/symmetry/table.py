"""Flats of one rank, each with its mass."""

import base64
from typing import Any

import numpy as np
from numba import uint64

from labelings.compiled import kernel, step


class FlatTable:
    """Adding a flat that is already there adds to its mass. Flats stay in order of arrival.

    Attributes:
        entries: In each row, a flat as a set of rows, and then its mass modulo each prime.
        begun: Whether its turn has come, after which nothing more is added.
        done: How many of the first entries have passed on their mass.
    """

    def __init__(self, words: int, primes: np.ndarray) -> None:
        self.primes, self.size, self.begun, self.done = primes, 0, False, 0
        self.entries, self.slots = np.empty((0, words + len(primes)), np.int64), np.empty(0)

    @property
    def left(self) -> np.ndarray:
        return self.entries[self.done : self.size]

    @property
    def nbytes(self) -> int:
        return self.entries[: self.size].nbytes

    def add(self, entries: np.ndarray) -> None:
        if self.size + len(entries) > len(self.entries):
            held, room = self.left, 1 << (self.size + len(entries) - 1).bit_length()
            self.entries, self.size = np.empty((room, entries.shape[1]), np.int64), 0
            self.slots = np.full(2 * room, -1, np.int32)
            self.add(held)
        if len(entries):
            self.size = _merge(entries, self.primes, self.entries, self.slots, self.size)

    def to_json(self) -> dict[str, Any]:
        text = base64.b64encode(self.left.astype("<i8", copy=False).data).decode()
        return {"entries": text, "begun": self.begun}

    def restore(self, saved: dict[str, Any]) -> None:
        entries = np.frombuffer(base64.b64decode(saved["entries"]), "<i8").astype(np.int64)
        self.add(entries.reshape(-1, self.entries.shape[1]))
        self.begun = saved["begun"]


@kernel
def _merge(
    added: np.ndarray, primes: np.ndarray, entries: np.ndarray, slots: np.ndarray, size: int
) -> int:
    words, mask = entries.shape[1] - len(primes), len(slots) - 1
    for entry in added:
        slot = _hash(entry, words) & mask
        while slots[slot] >= 0 and not _same_flat(entries[slots[slot]], entry, words):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], size = size, size + 1
            for j in range(len(entry)):
                entries[size - 1, j] = entry[j]
        else:
            mass = entries[slots[slot], words:]
            for j in range(len(primes)):
                mass[j] = (mass[j] + entry[words + j]) % primes[j]
    return size


@step
def _hash(entry: np.ndarray, words: int) -> Any:
    value = uint64(0)
    for j in range(words):
        value = (value ^ uint64(entry[j])) * uint64(0x9E3779B97F4A7C15)
        value ^= value >> uint64(32)
    return np.int64((value * uint64(0xD1342543DE82EF95)) >> uint64(32))


@step
def _same_flat(a: np.ndarray, b: np.ndarray, words: int) -> bool:
    differences = 0
    for j in range(words):
        differences |= a[j] ^ b[j]
    return differences == 0
