"""Hyperplane arrangements, for users who bring the hyperplanes themselves."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from labelings.arrangement.count.whitney import MAX_WORK, whitney_numbers
from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.checks import fits_in_memory
from labelings.errors import InputError
from labelings.exact.rationals import RationalMatrix
from labelings.files.atomic import PathLike
from labelings.models.chambers import ChamberClass, ChamberDraws
from labelings.parallel import Runner


class Regions(ChamberDraws):
    """Regions of an arrangement. A label is True where the sign is +1."""

    @property
    def signs(self) -> np.ndarray:
        """int8, of shape `(k, n)`: +1 where `normal · x > offset`, and otherwise -1."""
        return 2 * self.labels.view(np.int8) - 1

    @property
    def points(self) -> np.ndarray:
        """Shape `(k, dimension)`: a point inside each region, checked against its signs."""
        return self._float_points("coordinates", ".exact_point(i)")[:, : self._model.dimension]

    def exact_point(self, i: int) -> list[Fraction]:
        """A point inside region `i`, as fractions. It exists even where floats do not."""
        return self._exact_point(i)[: self._model.dimension]

    @cached_property
    def _chamber_labels(self) -> np.ndarray:
        return np.packbits(self._model._cone_labels(self.labels), axis=1)

    def __str__(self) -> str:
        return f"{len(self):,} regions of {self._model.n_examples:,} hyperplanes. {self.guarantee}"


class Arrangement(ChamberClass[Regions]):
    """The regions into which the hyperplanes `normal · x = offset` cut their space.

    Repeated hyperplanes count once. A zero normal cuts nothing, and its sign never changes.

    Args:
        normals: One row for each hyperplane, in any form that `Neuron` takes.
        offsets: One number for each; None puts every hyperplane through the origin.

    Attributes:
        n_examples: The number of hyperplanes, as given.
        dimension: The dimension of the space.
        rank: The rank of the normals.
    """

    _draws_type = Regions

    def __init__(self, normals: Any, offsets: Any = None) -> None:
        self._normals = rows = RationalMatrix.of(normals, "normals")
        self.n_examples, self.dimension = rows.shape
        self._offsets = None if offsets is None else _offsets_of(offsets, self.n_examples)
        if self._offsets is not None:
            rows = _cone(rows, self._offsets)
        self._geometry = Geometry(rows, affine=offsets is not None)
        self.rank = self._geometry.rank - self._geometry.affine

    def count(
        self,
        *,
        bounded: bool = False,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of regions, or of those `bounded` within the span of the normals.

        The other options are as for `Neuron.count`.
        """
        numbers = self.whitney_numbers(
            max_work=max_work,
            checkpoint=checkpoint,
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
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> list[int]:
        """The unsigned Whitney numbers of the first kind, `w_0` to `w_rank`."""
        warn_of_near_ties(self._geometry)
        runner = Runner(workers, executor, progress)
        return whitney_numbers(self._geometry, max_work, runner, checkpoint)

    def characteristic_polynomial(self, **options: Any) -> list[int]:
        """The coefficients of χ(t), from `t**dimension` down. Options as for `whitney_numbers`."""
        signed = [(-1) ** k * w for k, w in enumerate(self.whitney_numbers(**options))]
        return signed + [0] * (self.dimension - self.rank)

    def faces(self, point: Any, *, progress: bool | None = None) -> np.ndarray:
        """The hyperplanes that bound the region that holds `point` (the paper's Algorithm 3)."""
        if np.shape(point) != (self.dimension,):
            raise InputError(f"point must have shape ({self.dimension},), not {np.shape(point)}.")
        geometry = self._geometry
        coordinates = RationalMatrix.of([list(point)], "point").fractions(0).tolist()
        values = geometry.matrix.fractions() @ np.array(coordinates + [1] * geometry.affine, object)
        if len(touched := np.flatnonzero((values == 0) & (geometry.row_of >= 0))):
            raise InputError(f"The point lies on hyperplane {touched[0] - geometry.affine}.")
        signs = wanted_signs(geometry, values >= 0)[0]
        return Feasibility(geometry).faces(signs, Runner(progress=progress)) - geometry.affine

    def zonotope_vertices(self, *, exact: bool = False, **options: Any) -> np.ndarray:
        """The vertices of the sum of the segments from 0 to each normal.

        They are float64, or with `exact` fractions. The other options are as for `enumerate`.
        """
        if self._offsets is not None:
            return Arrangement(self._normals).zonotope_vertices(exact=exact, **options)
        size = self.count(**options) * self.dimension * (120 if exact else 16)
        fits_in_memory("The vertices", size, "Multiply each batch of enumerate() by the normals.")
        return np.concatenate(list(self._vertex_batches(exact, options)))

    def __repr__(self) -> str:
        kind = "affine" if self._geometry.affine else "central"
        return (
            f"<Arrangement of {self.n_examples} {kind} hyperplanes in dimension {self.dimension}>"
        )

    def _vertex_batches(self, exact: bool, options: dict[str, Any]) -> Iterator[np.ndarray]:
        integers, units = self._normals.integers(), np.array(self._normals.units, dtype=object)
        # Integer sums below 2⁵³ are exact in floats, and one division then rounds correctly.
        tops = integers * np.array([u.numerator for u in units], dtype=object)
        bottoms = [u.denominator for u in units]
        quick = not exact and max([*np.abs(tops).sum(axis=0), *bottoms], default=0) < 2**53
        for regions in self.enumerate(**options):
            if quick:
                yield regions.labels @ tops.astype(float) / np.array(bottoms, float)
            else:
                vertices = regions.labels.astype(object) @ integers * units
                yield vertices if exact else vertices.astype(float)

    def _own_labels(self, packed: np.ndarray) -> np.ndarray:
        geometry = self._geometry
        # The geometry gives 0 = 0 the label 1, but here +1 needs a strict inequality.
        packed = packed & np.packbits(geometry.row_of >= 0)
        if geometry.affine:
            packed = np.packbits(
                np.unpackbits(packed, axis=1, count=geometry.n_given)[:, 1:], axis=1
            )
        return packed

    def _cone_labels(self, labels: np.ndarray) -> np.ndarray:
        at_infinity = np.ones((len(labels), int(self._geometry.affine)), bool)
        return np.hstack([at_infinity, labels]) | (self._geometry.row_of < 0)

    def _to_arrays(self) -> dict[str, np.ndarray]:
        parts = [self._normals] if self._offsets is None else [self._normals, self._offsets]
        affine = np.array(self._geometry.affine)
        return {**RationalMatrix.side_by_side(parts).to_arrays(), "affine": affine}

    @classmethod
    def _from_arrays(cls, arrays: Any) -> "Arrangement":
        rows = RationalMatrix.from_arrays(arrays)
        if not arrays["affine"]:
            return cls(rows)
        return cls(rows.columns(slice(-1)), rows.columns(slice(-1, None)))


def _offsets_of(offsets: Any, n: int) -> RationalMatrix:
    if isinstance(offsets, RationalMatrix):
        return offsets
    if np.shape(offsets) != (n,):
        raise InputError(f"offsets must have one number for each of the {n} normals.")
    is_list = isinstance(offsets, list | tuple) and n > 0
    return RationalMatrix.of(
        [[x] for x in offsets] if is_list else np.asarray(offsets)[:, None], "offsets"
    )


def _cone(normals: RationalMatrix, offsets: RationalMatrix) -> RationalMatrix:
    """The rows `(normal, -offset)`, after the hyperplane at infinity."""
    rows = RationalMatrix.side_by_side([normals, offsets.negated()])
    infinity = np.eye(1, rows.shape[1], rows.shape[1] - 1, dtype=np.int16)

    def below(first: np.ndarray, array: np.ndarray) -> np.ndarray:
        return np.vstack([first.astype(array.dtype), array])

    # The last unit scales the first row too. That is no matter: only its direction is ever used.
    return RationalMatrix(
        below(infinity, rows.mantissa),
        below(0 * infinity, rows.tens),
        rows.units,
        below(infinity, rows.floats),
        None if rows.binary is None else below(infinity, rows.binary),
    )
