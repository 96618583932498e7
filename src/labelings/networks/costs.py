"""Known labels as a network's chains read them, and the penalty for going against them.

The penalty is the fewest distinct rows that must be put right for a labeling to be admitted. One
row changes it by 1 at most, however often that row is repeated and whatever it weighs. A penalty
that grew with the cost would wall in the labelings that are only reached by way of a dear error.
"""

from typing import Any, NamedTuple

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined
from labelings.compiled.bitsets import bit_of, to_words
from labelings.compiled.lanes import bit_count
from labelings.sampling.known import Known


class Costs(NamedTuple):
    """On the distinct rows. A row's cost is the lead of one label among its copies."""

    wanted: np.ndarray  # the set of rows on which the label 1 leads
    dear: np.ndarray  # the set of rows that cost more than is allowed
    rows: np.ndarray  # those that cost anything, the cheapest first
    cheap_costs: np.ndarray  # of the first of them, which are not dear
    allowed: int  # beyond the errors that every labeling makes; negative if none is admitted

    @classmethod
    def of(cls, geometry: Geometry, known: Known | None = None) -> "Costs":
        signed_costs = np.zeros(geometry.n, np.int64)
        if known is None:
            return cls.of_signed(signed_costs, 0)
        np.add.at(signed_costs, geometry.row_of, known.signed_costs)
        unavoidable = (known.total - int(np.abs(signed_costs).sum())) // 2
        return cls.of_signed(
            signed_costs, min(known.max_errors - unavoidable, int(np.abs(signed_costs).sum()))
        )

    @classmethod
    def of_signed(cls, signed_costs: np.ndarray, allowed: int) -> "Costs":
        costs = np.abs(signed_costs).astype(np.int64)
        rows = np.argsort(costs, kind="stable")[np.count_nonzero(costs == 0) :]
        cheap_costs = costs[rows[costs[rows] <= allowed]]
        return cls(
            to_words(signed_costs > 0), to_words(costs > allowed), rows, cheap_costs, allowed
        )


@inlined
def rows_to_mend(costs: Costs, labels: np.ndarray) -> int:
    """The wrong rows that are left once the allowance has paid for the cheapest."""
    count: Any = 0
    spent = 0
    for w in range(len(labels)):
        count += np.int64(bit_count((labels[w] ^ costs.wanted[w]) & costs.dear[w]))
    for k in range(len(costs.cheap_costs)):
        is_wrong = bit_of(labels, costs.rows[k]) ^ bit_of(costs.wanted, costs.rows[k])
        spent += is_wrong * costs.cheap_costs[k]
        count += is_wrong & (spent > costs.allowed)
    return count
