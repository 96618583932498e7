"""The signs that floats and residues leave open, from big integers."""

from typing import Any

import flint
import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.compiled.callbacks import MAY_I_GO_ON, Callback
from labelings.exact.bases import BOTTOM, CROSS, FLIP, OTHER_SLOT, SLOT, TOP
from labelings.parallel import stop_if_asked


class ExactCallback(Callback):
    """For one thread. The kernel writes what its question is about in `bases` and `details`."""

    def __init__(self, geometry: Geometry) -> None:
        super().__init__(self._sign)
        self.geometry = geometry
        self.bases, self.details = np.full((2, geometry.rank), -1), np.zeros(5, np.int64)

    def _sign(self, question: int) -> int:
        stop_if_asked()
        if question == MAY_I_GO_ON:
            return 0
        top, bottom = self._coefficients(0, self.details[SLOT])
        if question == CROSS:
            other_top, other_bottom = self._coefficients(1, self.details[OTHER_SLOT])
            top = top * other_bottom - int(self.details[FLIP]) * other_top * bottom
        return int(top > 0) - int(top < 0)

    def _coefficients(self, which: int, slot: int) -> list[Any]:
        """Those of the rows `TOP` and `BOTTOM` in a slot, times one positive number."""
        pick = flint.fmpz_mat([[int(s == slot)] for s in range(self.geometry.rank)])
        dual = self.geometry.integer_rows(self.bases[which]).solve(pick).numer_denom()[0]
        return (self.geometry.integer_rows(self.details[[TOP, BOTTOM]]) * dual).entries()
