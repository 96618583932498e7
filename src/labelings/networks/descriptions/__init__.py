"""Descriptions: a tail, and a corner for each first-layer neuron, that force a labeling.

The *tail* is the function that the later layers compute from the first layer's outputs. A labeling
has very many descriptions. Sort the corners of each by falling key. The *least* description has the
lexicographically least keys, and with those the least table, so each labeling has exactly one.

To draw a labeling uniformly, propose a uniform description and keep it if it is least. A quick test
in `irredundant` removes nearly all the others, and `search` removes the rest. `Workspace` is the
way in from Python.
"""

from typing import Any, NamedTuple

import numpy as np


class Descriptions(NamedTuple):
    tables: np.ndarray
    sets: np.ndarray  # [description, neuron, member], each ending in -1s
    labels: np.ndarray  # [description, word], as the kept one of the table and its negative gives

    def take(self, which: Any) -> "Descriptions":
        return Descriptions(*(np.ascontiguousarray(array[which]) for array in self))
