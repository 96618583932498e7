"""The one layout of a set of rows in kernels: row `e` is bit `e % 64` of word `e // 64`.

Results leave the package in the order of `np.packbits`. A kernel that writes them directly puts
row `e` at `packed_place(e)` of the same layout.
"""

from typing import Any

import numpy as np
from numba import uint64

from labelings.compiled import inlined
from labelings.compiled.lanes import bit_count

WORD = 64


def words_for(rows: int) -> int:
    return -(-rows // WORD)


def to_words(bits: np.ndarray) -> np.ndarray:
    """Bools along the last axis, as uint64 words."""
    packed = np.packbits(bits, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], words_for(np.shape(bits)[-1])), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def from_words(words: np.ndarray, rows: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=rows, bitorder="little").view(bool)


@inlined
def packed_place(e: Any) -> Any:
    return e ^ 7


@inlined
def bit_of(words: np.ndarray, e: Any) -> Any:
    """0 or 1."""
    return np.int64((uint64(words[uint64(e) >> uint64(6)]) >> (uint64(e) & uint64(63))) & uint64(1))


@inlined
def set_bit(words: np.ndarray, e: Any, value: Any) -> None:
    """For uint64 words."""
    word, shift = uint64(e) >> uint64(6), uint64(e) & uint64(63)
    words[word] = (words[word] & ~(uint64(1) << shift)) | (uint64(value) << shift)


@inlined
def lowest_bit(word: Any) -> Any:
    """The place of a word's lowest one, or 64 if it has none."""
    return np.int64(bit_count(~uint64(word) & (uint64(word) - uint64(1))))
