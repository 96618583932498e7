"""Descriptions: short names for a network's labelings, by which they are drawn uniformly.

A description has two parts:

- For each first-layer neuron a *corner*: canonical weights, named by a set of a few rows. Corners
  are ordered by their *keys*, and at a few rows a corner's sign may be unsure. Read
  `arrangement.corners` first.
- A *tail*: the function that the later layers compute from those neurons, as a truth table. See
  `tails`.

They must *force* every label: the tail gives it whatever the unsure signs are. For example, on
three points of a line, the corners with labels 110 and 100 and the tail "first and not second"
describe the labeling 010.

A labeling has very many descriptions. Sort the corners of each by falling key. The *least* one has
the lexicographically least keys, and with those the least table, so each labeling has exactly one.

To draw a labeling uniformly, propose a uniform tail and uniform sets, and keep the proposal if it
is a least description. A quick test in `irredundant` removes nearly all the others, and `search`
removes the rest. `Workspace` is the way in from Python.
"""

from typing import Any, NamedTuple

import numpy as np


class Descriptions(NamedTuple):
    tables: np.ndarray
    sets: np.ndarray  # [description, neuron, member], each ending in -1s
    labels: np.ndarray  # [description, word], as the kept one of the table and its negative gives

    def take(self, which: Any) -> "Descriptions":
        return Descriptions(*(np.ascontiguousarray(array[which]) for array in self))
