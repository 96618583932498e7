"""The work behind an `Arrangement`, and what its verbs return."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.whole_points import whole_point
from labelings.exact.algebraic.matrices import matrix_from_arrays, side_by_side
from labelings.exact.rationals import RationalMatrix
from labelings.models.chambers import ChamberCore, ChamberDraws
from labelings.models.fits import Fit, Realization
from labelings.results import plural


class Regions(ChamberDraws):
    """Regions of an arrangement. A label is True where the sign is +1."""

    _core: "ArrangementCore"

    @property
    def signs(self) -> np.ndarray:
        """int8, of shape `(k, n)`: +1 where `normal · x > offset`, and otherwise -1."""
        return 2 * self.labels.view(np.int8) - 1

    @property
    def points(self) -> np.ndarray:
        """Shape `(k, dimension)`: a point inside each region, checked against its signs."""
        return self._float_points("coordinates", ".exact_point(i)")[:, : self._core.dimension]

    def exact_point(self, i: int) -> list[Fraction]:
        """A point inside region `i`, as fractions: short ones where the hyperplanes allow.

        It exists even where floats do not, and need not be `points[i]`.
        """
        one, geometry = self._one(i), self._core.geometry
        labels = self._core.geometry_labels(one.labels[0])
        point = whole_point(geometry.matrix, labels, one._points[0]) or self._exact_point(i)
        return [x / point[-1] for x in point[:-1]] if geometry.affine else point

    def __str__(self) -> str:
        regions, planes = plural(len(self), "region"), plural(self._core.n, "hyperplane")
        return f"{regions} of {planes}. {self.guarantee}"


class _OneRegion:
    _witness: Regions | None

    @property
    def point(self) -> np.ndarray | None:
        """A point whose signs are the labels. None if there is none."""
        return None if self._witness is None else self._witness.points[0]

    def exact_point(self) -> list[Fraction] | None:
        """Such a point as fractions, short where possible. It exists even where floats do not."""
        return None if self._witness is None else self._witness.exact_point(0)


class RegionRealization(_OneRegion, Realization):
    pass


class RegionFit(_OneRegion, Fit):
    pass


class ArrangementCore(ChamberCore):
    """With offsets, the geometry has the hyperplane at infinity, and then `(normal, -offset)`."""

    stored_name = "Arrangement"
    draws_type, realization_type, fit_type = Regions, RegionRealization, RegionFit

    def __init__(self, normals: RationalMatrix, offsets: RationalMatrix | None) -> None:
        if offsets is not None and not (normals.is_rational and offsets.is_rational):
            in_one_field = side_by_side([normals, offsets])
            normals, offsets = map(in_one_field.columns, (slice(-1), slice(-1, None)))
        self.normals, self.offsets, (n, self.dimension) = normals, offsets, normals.shape
        rows = normals
        if offsets is not None:
            rows = side_by_side([normals, offsets.negated()]).below_last_axis()
        # The sign +1 needs a strict inequality, which 0 = 0 is not.
        super().__init__(Geometry(rows, affine=offsets is not None), n, zero_label=False)

    def restricted(self, rows: np.ndarray) -> "ArrangementCore":
        offsets = None if self.offsets is None else self.offsets.take(rows)
        return ArrangementCore(self.normals.take(rows), offsets)

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = [self.normals] if self.offsets is None else [self.normals, self.offsets]
        return {**side_by_side(parts).to_arrays(), "affine": np.array(self.geometry.affine)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ArrangementCore":
        rows = matrix_from_arrays(arrays)
        if not arrays["affine"]:
            return cls(rows, None)
        return cls(rows.columns(slice(-1)), rows.columns(slice(-1, None)))
