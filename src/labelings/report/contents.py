"""What a report shows, before it is put into words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelings.capacity.growth import GrowthCurve
from labelings.capacity.mixing_result import MixingComplexity
from labelings.capacity.vc import VCDimension
from labelings.models.draws import Draws
from labelings.models.fits import Fit
from labelings.plots.counts import upper_bounds
from labelings.results import Interval

CUT_SHORT = "The time limit cut some steps short, so another run may give other figures."


@dataclass(frozen=True)
class OutOfReach:
    """What stands in for a result that could not be had."""

    reason: str


NO_TIME = OutOfReach("It did not finish in its share of the time limit. Raise --time-limit.")
NO_DRAWS = OutOfReach("It needs draws, which were out of reach.")
NO_FIT = OutOfReach("It needs a best fit, which was out of reach.")


@dataclass(frozen=True, kw_only=True, eq=False)
class DataSet:
    """The user's own names and labels.

    Attributes:
        name: The file's name, without its folder.
        description: The model and the data, in a few words.
        columns: The features, or a finite class's examples.
        label: The name of the column `y`.
        y: One label for each example, if there are any.
    """

    name: str
    description: str
    columns: list[str]
    label: str | None
    y: np.ndarray | None


@dataclass(frozen=True, kw_only=True)
class NearBest:
    """The number of labelings with at most `max_errors`, and the rows on which they differ."""

    max_errors: int
    count: int
    ambiguous_rows: list[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelFit:
    """The best fit of the label `positive` against all others.

    Attributes:
        target: For each row, whether it has that label.
        near: For a few numbers of errors from those of the fit up, as far as time allowed.
    """

    positive: Any
    target: np.ndarray
    fit: Fit | OutOfReach
    near: list[NearBest] | OutOfReach = NO_FIT


@dataclass(frozen=True, kw_only=True, eq=False)
class Plane:
    """Draws of the same architecture on two features, by the best method and by random weights."""

    features: list[int]
    draws: list[Draws]


@dataclass(frozen=True, kw_only=True, eq=False)
class Contents:
    """A result is None where it does not apply, and `OutOfReach` where it could not be had.

    Attributes:
        rows: The rows that the figures of draws show, with similar ones side by side.
        timed_out: Whether the time limit cut any step short.
    """

    model: Any
    data: DataSet
    seed: int
    count: Interval | OutOfReach
    vc: VCDimension | OutOfReach
    growth: GrowthCurve | OutOfReach
    draws: Draws | OutOfReach
    scaled_gaussian: Draws | OutOfReach | None
    gaussian: Draws | OutOfReach | None
    rows: np.ndarray
    mixing: MixingComplexity | OutOfReach
    yardstick: Interval | OutOfReach
    rademacher: Interval | OutOfReach
    fits: list[LabelFit]
    plane: Plane | OutOfReach | None
    timed_out: bool

    @property
    def bounds(self) -> dict[str, int]:
        return upper_bounds(self.model, None if isinstance(self.vc, OutOfReach) else self.vc)

    @property
    def mixing_title(self) -> str:
        """Draws that may not be uniform measure their own distribution, and not the model."""
        is_uniform = isinstance(self.draws, Draws) and self.draws.guarantee.kind == "exact"
        if is_uniform or isinstance(self.mixing, OutOfReach) or self.mixing.n_hypotheses:
            return "Mixing complexity"
        return "Mixing complexity of the draws"
