"""What a neuron and an arrangement share: their members are the chambers of one geometry."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from labelings.arrangement.count.estimates import CountEstimate, estimate_chambers
from labelings.arrangement.count.whitney import MAX_WORK, count_chambers, count_if_below
from labelings.arrangement.decode.decoder import Chambers
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.listing import list_chambers
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.arrangement.points import exact_point, points_inside
from labelings.arrangement.samplers.table import METHODS, choose_method, draw_chambers
from labelings.errors import PrecisionError
from labelings.exact.signs import as_fractions
from labelings.files.atomic import PathLike
from labelings.models.draws import LISTED, Draws
from labelings.models.model import HypothesisClass
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Guarantee


class ChamberDraws(Draws):
    """Draws that find a point in each chamber when asked."""

    @property
    def _chamber_labels(self) -> np.ndarray:
        """The packed labels of the geometry's given rows."""
        return self.packed

    @cached_property
    def _points(self) -> np.ndarray:
        flags, hints = self._carried.get("flags"), self._carried.get("points")
        return points_inside(self._model._geometry, self._chamber_labels, flags, hints)

    def _float_points(self, what: str, remedy: str) -> np.ndarray:
        missing = np.flatnonzero(np.isnan(self._points).any(axis=1))
        if len(missing):
            raise PrecisionError.for_draws(missing, len(self), what, remedy)
        return self._points

    def _exact_point(self, i: int) -> list[Fraction]:
        one, geometry = self[i], self._model._geometry
        if np.isnan(one._points).any():
            return exact_point(geometry, geometry.unpack(one._chamber_labels[0]))
        return list(as_fractions(one._points[0]))

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        return {"points": self._points} if weights or "points" in self._carried else {}

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"points": self._model._geometry.matrix.shape[1:]}


D = TypeVar("D", bound=ChamberDraws)


class ChamberClass(HypothesisClass[D]):
    _methods = METHODS
    _geometry: Geometry

    def count(
        self,
        *,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of labelings, or of regions.

        Args:
            max_work: Raise `TooLarge` at once if more steps than this are predicted; None lifts
                the limit. A step is about one labeling, or a quarter of one for long decimals.
            checkpoint: A file that keeps the progress. The same call resumes from it.
        """
        warn_of_near_ties(self._geometry)
        runner = Runner(workers, executor, progress)
        return count_chambers(self._geometry, max_work, runner, checkpoint)

    def estimate_count(
        self,
        *,
        rtol: float = 0.05,
        confidence: float = 0.95,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> CountEstimate:
        """The count, with an interval of integers that is within `rtol` of its value."""
        warn_of_near_ties(self._geometry)
        runner = Runner(workers, executor, progress)
        return estimate_chambers(self._geometry, rtol, confidence, Seed.of(rng), runner)

    def enumerate(
        self, *, workers: int | None = None, executor: Any = None, progress: bool | None = None
    ) -> Iterator[D]:
        """Every labeling, or region, once, in lazy batches of bounded size."""
        warn_of_near_ties(self._geometry)
        batches = list_chambers(self._geometry, Runner(workers, executor, progress))
        return (self._draws_of(chambers, LISTED) for chambers in batches)

    def _choose_method(self, size: int, runner: Runner) -> str:
        return choose_method(self._geometry, size)

    def _batches(
        self, size: int, method: str, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[D]:
        if method != "gaussian":
            warn_of_near_ties(self._geometry)
        for chambers, guarantee in draw_chambers(self._geometry, method, size, steps, seed, runner):
            yield self._draws_of(chambers, guarantee)

    def _count_if_below(self, size: int, runner: Runner) -> int | None:
        return count_if_below(self._geometry, size, runner)

    def _draws_of(self, chambers: Chambers, guarantee: Guarantee) -> D:
        known = {"flags": chambers.flags, "points": chambers.points}
        carried = {name: array for name, array in known.items() if array is not None}
        return self._draws_type(self, self._own_labels(chambers.packed), guarantee, **carried)

    def _own_labels(self, packed: np.ndarray) -> np.ndarray:
        """The inverse of `ChamberDraws._chamber_labels`."""
        return np.ascontiguousarray(packed)
