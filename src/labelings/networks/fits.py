"""Best fits and conflicts, read off a catalogue."""

import numpy as np

from labelings.compiled.bitsets import from_words, to_words
from labelings.networks.listing import Catalogue

_BLOCK_CELLS = 2**22


def cheapest(catalogue: Catalogue, pulls: np.ndarray) -> np.ndarray:
    """The activations of the labeling with the greatest sum of `pulls` over its ones."""
    total, block = pulls.sum(), max(_BLOCK_CELLS // len(pulls), 1)
    terms = pulls.astype(float) if np.abs(pulls).sum() < 2**52 else pulls
    best = []
    for start in range(0, len(catalogue.words), block):
        gains = from_words(catalogue.words[start : start + block], len(pulls)) @ terms
        best.append((int(gains.max()), -start - int(gains.argmax()), False))
        best.append((total - int(gains.min()), -start - int(gains.argmin()), True))
    _, place, negated = max(best)
    activations = catalogue.activations(np.array([-place]))
    activations[:, -1] ^= negated
    return activations


def minimal_conflict(catalogue: Catalogue, labels: np.ndarray) -> np.ndarray:
    """Distinct rows on which no listed labeling has these labels, none of which can be spared."""
    differences, kept = catalogue.words ^ to_words(labels), np.ones(len(labels), bool)
    for e in range(len(labels)):
        kept[e] = False
        mask = to_words(kept)
        wrong = differences & mask
        kept[e] = (wrong == 0).all(axis=1).any() or (wrong == mask).all(axis=1).any()
    return np.flatnonzero(kept)
