"""Labels that are known for some rows."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

_KERNEL_BITS = 33  # of the total cost that a chain is handed
_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)


def narrowed(integers: np.ndarray) -> np.ndarray:
    """As int64 if a few sums of them cannot overflow, and otherwise as Python's integers."""
    integers = integers.astype(object)
    return integers.astype(np.int64) if np.abs(integers).sum() < 2**61 else integers


def median_cost(costs: np.ndarray) -> int:
    sample = np.sort(costs[:: 1 + len(costs) // 1024])
    return int(sample[len(sample) // 2]) if len(sample) else 1


class PackedCosts:
    """The cost of packed labelings, which pay each signed cost that they go against."""

    def __init__(self, signed_costs: np.ndarray) -> None:
        eights = np.zeros(((len(signed_costs) + 7) // 8, 8), signed_costs.dtype)
        eights.flat[: len(signed_costs)] = signed_costs
        self.bytes = np.flatnonzero((eights != 0).any(axis=1))
        eights = eights[self.bytes]
        self.tables = np.maximum(eights, 0).sum(axis=1)[:, None] - eights @ _BITS_OF_BYTES.T

    def __call__(self, packed: np.ndarray) -> np.ndarray:
        costs = np.zeros(packed.shape[:-1], self.tables.dtype)
        for byte, table in zip(self.bytes, self.tables, strict=True):
            costs += table.take(packed[..., byte])
        return costs


@dataclass(frozen=True, eq=False)
class Known:
    """A condition on labelings: the known rows with another label cost `max_errors` at most.

    Attributes:
        signed_costs: Each row's whole cost of an error: positive if the known label is 1, negative
            if it is 0, and 0 if there is none. Costs of any size are held as `narrowed` has them.
        unit: The weight that a cost of 1 stands for.
    """

    signed_costs: np.ndarray
    max_errors: int
    unit: Fraction = Fraction(1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "signed_costs", narrowed(self.signed_costs))

    @cached_property
    def signs(self) -> np.ndarray:
        return np.sign(self.signed_costs).astype(np.int8)

    @cached_property
    def costs(self) -> np.ndarray:
        return np.abs(self.signed_costs)

    @cached_property
    def total(self) -> int:
        return int(self.costs.sum())

    @cached_property
    def most_wrong_rows(self) -> int:
        return int((np.cumsum(np.sort(self.costs[self.signs != 0])) <= self.max_errors).sum())

    @cached_property
    def coarse(self) -> "Known":
        """A condition that kernels can hold. Rounding down, it admits all that this one does."""
        if self.total < 2**_KERNEL_BITS:
            return self
        costs = np.minimum(self.costs.astype(object), self.max_errors + 1)
        shift = max(costs.sum().bit_length() - _KERNEL_BITS, 0)
        most = self.max_errors >> shift
        costs = np.where(costs > self.max_errors, most + 1, costs >> shift)
        return Known(self.signs * costs, most, self.unit * 2**shift)

    def errors(self, packed: np.ndarray) -> np.ndarray:
        """The cost of the wrong rows of each packed labeling."""
        if self.total > np.count_nonzero(self.signs):
            return self._packed_costs(packed)
        wrong = (packed ^ np.packbits(self.signs > 0)) & np.packbits(self.signs != 0)
        return np.bitwise_count(wrong).sum(axis=-1, dtype=np.int64)

    def admits(self, packed: np.ndarray) -> np.ndarray:
        return np.asarray(self.errors(packed) <= self.max_errors, bool)

    @cached_property
    def _packed_costs(self) -> PackedCosts:
        return PackedCosts(self.signed_costs)
