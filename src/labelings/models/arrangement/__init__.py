"""Hyperplane arrangements, for users who bring the hyperplanes themselves."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.count.whitney import MAX_WORK, whitney_numbers
from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.checks import file_path, fits_in_memory, one_for_each_row, true_or_false, work_limit
from labelings.errors import InputError
from labelings.exact.algebraic.matrices import matrix_of
from labelings.exact.conversion import rational_matrix
from labelings.exact.rationals import RationalMatrix
from labelings.files.atomic import PathLike
from labelings.models.arrangement.core import ArrangementCore, RegionFit, RegionRealization, Regions
from labelings.models.model import Model
from labelings.parallel import Runner


class Arrangement(Model[Regions, RegionRealization, RegionFit]):
    """The regions into which the hyperplanes `normal · x = offset` cut their space.

    Repeated hyperplanes count once. A zero normal cuts nothing, and its sign never changes.

    Args:
        normals: One row for each hyperplane, in any form that `Neuron` takes.
        offsets: One number for each; None puts every hyperplane through the origin.

    Attributes:
        n_examples: The number of hyperplanes, as given.
        dimension: The dimension of the space.
        rank: The rank of the normals.

    Example:
        >>> lb.Arrangement([[1, 0], [0, 1], [1, 1]], offsets=[0, 0, 1]).count()
        7
    """

    _core: ArrangementCore

    def __init__(self, normals: Any, offsets: Any = None) -> None:
        with Runner().track("Preparing the hyperplanes"):
            rows = matrix_of(normals, "normals")
            shifts = None if offsets is None else _offsets_of(offsets, rows)
            self._core = ArrangementCore(rows, shifts)
        self.dimension, self.rank = self._core.dimension, self._core.rank

    @cached_property
    def normals(self) -> np.ndarray:
        """The normals, exactly and read-only: int64 or float64 if those hold them, else objects.

        An object is an int, a `Fraction` or an algebraic number, which `float` rounds and `str`
        writes as a formula. Comparisons, `+ - * /` and whole powers are exact, except that
        arithmetic with a float gives a float.

        Example:
            >>> lb.families.braid(3).normals.tolist()
            [[1, -1, 0], [1, 0, -1], [0, 1, -1]]
        """
        return _read_only(self._core.normals.plain())

    @cached_property
    def offsets(self) -> np.ndarray:
        """The offsets, in the manner of `normals`; zeros if none were given.

        Example:
            >>> lb.families.shi(2).offsets.tolist()
            [0, 1]
        """
        given = self._core.offsets
        return _read_only(np.zeros(self.n_examples, int) if given is None else given.plain()[:, 0])

    def count(
        self,
        *,
        bounded: bool = False,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        memory: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of regions, or of those `bounded` within the span of the normals.

        The other options are as for `Neuron.count`.

        Example:
            >>> triangle = lb.Arrangement([[1, 0], [0, 1], [1, 1]], offsets=[0, 0, 1])
            >>> triangle.count(), triangle.count(bounded=True)
            (7, 1)
        """
        bounded = true_or_false("bounded", bounded)
        numbers = self.whitney_numbers(
            max_work=max_work,
            checkpoint=checkpoint,
            memory=memory,
            workers=workers,
            executor=executor,
            progress=progress,
        )
        return abs(sum(numbers[::2]) - sum(numbers[1::2])) if bounded else sum(numbers)

    def whitney_numbers(
        self,
        *,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        memory: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> list[int]:
        """The unsigned Whitney numbers of the first kind, `w_0` to `w_rank`.

        Example:
            >>> lb.families.braid(3).whitney_numbers()
            [1, 3, 2]
        """
        warn_of_near_ties(self._core.geometry)
        path = None if checkpoint is None else file_path("checkpoint", checkpoint)
        runner = Runner(workers, executor, progress, memory=memory)
        with runner.track("Counting"):
            return whitney_numbers(self._core.geometry, work_limit(max_work), runner, path)

    def characteristic_polynomial(self, **options: Any) -> list[int]:
        """The coefficients of χ(t), from `t**dimension` down. Options as for `whitney_numbers`.

        Example:
            >>> lb.families.braid(3).characteristic_polynomial()
            [1, -3, 2, 0]
        """
        signed = [(-1) ** k * w for k, w in enumerate(self.whitney_numbers(**options))]
        return signed + [0] * (self.dimension - self.rank)

    def faces(self, point: Any, *, progress: bool | None = None) -> np.ndarray:
        """The hyperplanes that bound the region that holds `point`, as for `Neuron.faces`.

        Example:
            >>> lb.families.braid(3).faces([3, 2, 1]).tolist()
            [0, 2]
        """
        one_for_each_row("point", point, self.dimension, "coordinates")
        geometry = self._core.geometry
        coordinates = rational_matrix([list(point)], "point").fractions(0).tolist()
        values = geometry.matrix.fractions() @ np.array(coordinates + [1] * geometry.affine, object)
        if len(touched := np.flatnonzero((values == 0) & (geometry.row_of >= 0))):
            raise InputError(f"The point lies on hyperplane {touched[0] - geometry.affine}.")
        signs = wanted_signs(geometry, values >= 0)[0]
        return Feasibility(geometry).faces(signs, Runner(progress=progress)) - geometry.affine

    def zonotope_vertices(self, *, exact: bool = False, **options: Any) -> np.ndarray:
        """The vertices of the sum of the segments from 0 to each normal.

        They are float64, or with `exact` fractions or algebraic numbers. The other options are as
        for `enumerate`.

        Example:
            >>> lb.Arrangement([[1, 0], [0, 1], [1, 1]]).zonotope_vertices().shape
            (6, 2)
        """
        exact = true_or_false("exact", exact)
        if self._core.offsets is not None:
            return Arrangement(self._core.normals).zonotope_vertices(exact=exact, **options)
        size = self.count(**options) * self.dimension * (120 if exact else 16)
        fits_in_memory("The vertices", size, "Multiply each batch of enumerate() by the normals.")
        return np.concatenate(list(self._vertex_batches(exact, options)))

    def __repr__(self) -> str:
        kind = "affine" if self._core.geometry.affine else "central"
        return (
            f"<Arrangement of {self.n_examples} {kind} hyperplanes in dimension {self.dimension}>"
        )

    def _vertex_batches(self, exact: bool, options: dict[str, Any]) -> Iterator[np.ndarray]:
        normals = self._core.normals
        integers, units = normals.exact_rows(), np.array(normals.units, dtype=object)
        # Integer sums below 2⁵³ are exact in floats, and one division then rounds correctly.
        tops = integers * np.array([u.numerator for u in units], dtype=object)
        bottoms = [u.denominator for u in units]
        quick = normals.is_rational and not exact
        quick = quick and max([*np.abs(tops).sum(axis=0), *bottoms], default=0) < 2**53
        for regions in self.enumerate(**options):
            if quick:
                yield regions.labels @ tops.astype(float) / np.array(bottoms, float)
            else:
                vertices = regions.labels.astype(object) @ integers * units
                yield vertices if exact else vertices.astype(float)


def _offsets_of(offsets: Any, normals: RationalMatrix) -> RationalMatrix:
    if isinstance(offsets, RationalMatrix):
        return offsets
    values = one_for_each_row("offsets", offsets, n := normals.shape[0], "normals")
    is_list = isinstance(offsets, list | tuple) and n > 0
    column = [[x] for x in offsets] if is_list else values[:, None]
    return matrix_of(column, "offsets", among_formulas=not normals.is_rational)


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
