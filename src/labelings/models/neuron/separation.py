"""Separation in logistic regression, in the user's terms."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Literal

import numpy as np

from labelings.errors import PrecisionError
from labelings.fitting.separation import determined_columns, find_separated
from labelings.models.inputs import require_rational
from labelings.models.neuron.core import NeuronCore
from labelings.parallel import Runner
from labelings.results import Displayed, show_number


@dataclass(frozen=True, kw_only=True, eq=False)
class Separation(Displayed):
    """Whether a logistic regression has a finite fit, and if not, which rows and columns say so.

    The likelihood rises for ever along `weights` and `bias`, unless they are 0.

    Attributes:
        kind: `"complete"` if all rows are separated, `"overlap"` if none is, and otherwise
            `"quasi-complete"`.
        rows: The separated rows, sorted: those that some weights get strictly right while they
            get no row strictly wrong.
        columns: The columns whose weight all rows determine, and the unseparated rows do not.

    Example:
        >>> found = lb.Neuron([[-1], [0], [0], [1]]).separation([0, 0, 1, 1])
        >>> found.weights.tolist(), found.bias
        ([1.0], 0.0)
    """

    kind: Literal["complete", "quasi-complete", "overlap"]
    rows: np.ndarray
    columns: np.ndarray
    _point: list[Fraction] = field(repr=False)  # the weights, then the bias
    _floats: np.ndarray | None = field(repr=False)
    _conditions: str = field(default="", repr=False)  # that limit the weights

    @property
    def weights(self) -> np.ndarray:
        """Shape `(d,)`: `X @ weights + bias` has the label's sign on `rows`, and is 0 elsewhere.

        They are whole numbers where floats hold those. Otherwise they are rounded, and so are the
        zeros. Raises `PrecisionError` rather than return weights that might get `rows` wrong.
        """
        return self._sure_floats()[:-1]

    @property
    def bias(self) -> float:
        """The bias that goes with `weights`; 0 for a neuron without one."""
        return float(self._sure_floats()[-1])

    def exact_weights(self) -> tuple[list[Fraction], Fraction]:
        """The weights and bias as fractions. They exist even where floats do not."""
        return self._point[:-1], self._point[-1]

    def _sure_floats(self) -> np.ndarray:
        if self._floats is None:
            raise PrecisionError.for_draws([0], 1, "weights", ".exact_weights()")
        return self._floats

    def __str__(self) -> str:
        regression = f"a logistic regression{self._conditions}"
        if self.kind == "overlap":
            return f"Overlap: no row is separated, so {regression} has a finite best fit."
        some = f"rows {show_number(self.rows)}, counted from 0"
        rows = "every row" if self.kind == "complete" else some
        return f"{self.kind.capitalize()} separation of {rows}, so {regression} diverges."


def separation_of(core: NeuronCore, labels: np.ndarray, runner: Runner) -> Separation:
    """The search also sees a column for the bias and rows for the signs, which are cut off."""
    require_rational(core.geometry.matrix, "separation")
    found = find_separated(core.geometry, core.geometry_labels(labels), runner)
    rows, no_bias = found.rows[found.rows < core.n], int(not core.has_bias)
    result = partial(Separation, _conditions=core.conditions_in_words)
    if not len(rows):
        zeros = np.zeros(core.n_features + 1)
        point = [Fraction(0)] * len(zeros)
        return result(kind="overlap", rows=rows, columns=rows, _point=point, _floats=zeros)
    columns = found.columns[found.columns < core.n_features]
    return result(
        kind="complete" if len(rows) == core.n else "quasi-complete",
        rows=rows,
        columns=columns[determined_columns(core.data)[columns]],
        _point=found.point + [Fraction(0)] * no_bias,
        _floats=None if found.floats is None else np.pad(found.floats, (0, no_bias)),
    )
