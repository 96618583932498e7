"""Labelings of the distinct rows as 64-bit words, up to negation."""

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.compiled import inlined
from labelings.compiled.bitsets import to_words
from labelings.parallel import Runner


def half_of_the_chambers(geometry: Geometry, count: int, runner: Runner) -> np.ndarray:
    """Of a neuron's `count` labelings of its distinct rows, those that give row 0 the label 1."""
    distinct = Geometry(geometry.matrix.take(geometry.source), reorder=False)
    words, filled = np.zeros((count // 2, -(-geometry.n // 64)), np.uint64), 0
    for chambers in list_chambers(distinct, runner, negatives=False):
        stop = filled + len(chambers)
        words[filled:stop] = to_words(np.unpackbits(chambers.packed, axis=1, count=geometry.n))
        filled = stop
    return words


@inlined
def fill_cells(neurons: np.ndarray, everything: np.ndarray, cells: np.ndarray) -> None:
    """`cells[code]` becomes the rows on which the neurons' outputs spell `code`."""
    for w in range(len(everything)):
        cells[0, w] = everything[w]
        for j in range(len(neurons)):
            for code in range((1 << j) - 1, -1, -1):
                rows = cells[code, w]
                cells[2 * code + 1, w], cells[2 * code, w] = (
                    rows & neurons[j, w],
                    rows & ~neurons[j, w],
                )
