"""A neuron whose weights have given signs.

The condition `w[j] >= 0` is one more row, along axis j, that must get the label 1. That asks for
`w[j] > 0`, which loses no labeling: weights that give one can first be moved off every row, by
raising the bias, and then a little in any direction. With no bias they are off every row already.

So these are the labelings of a neuron with known labels on some further rows, and the methods for
known labels count, list and draw them. The further rows come last, and are cut off all results.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from labelings.arrangement.count.estimates import CountEstimate
from labelings.arrangement.feasibility import program_work
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.gaussian import ChamberGaussian, ScaledChamberGaussian
from labelings.checks import nearest_float
from labelings.errors import InputError
from labelings.exact.algebraic.matrices import matrix_from_arrays, matrix_of
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.separation import find_separated
from labelings.known.chambers.agreeing import AgreeingChambers
from labelings.known.conditions import Conditions
from labelings.known.estimates import estimate_agreeing
from labelings.known.samplers import samplers_of
from labelings.models.chambers import ChamberCore
from labelings.models.core import Core
from labelings.models.draws import Draws
from labelings.models.inputs import feature_columns
from labelings.models.neuron.core import NeuronCore
from labelings.parallel import Runner, Seed
from labelings.results import Bounds, Interval
from labelings.sampling.known import Known
from labelings.sampling.sampler import Batch, Sampler
from labelings.work import OPERATION, QUICK, SLICE, Work


class FoldedGaussian(ChamberGaussian):
    summary = "standard normal weights on the raw columns, turned to their signs"

    def __init__(self, core: "SignedCore") -> None:
        super().__init__(core.data)
        self.signs = np.append(core.signs, [0] * core.has_bias)

    def _points(self, normal: np.ndarray) -> np.ndarray:
        # With no bias, standardising may shift a constant column's weight, so fold it again.
        return self._folded(super()._points(self._folded(normal)))

    def _folded(self, points: np.ndarray) -> np.ndarray:
        return np.where(points * self.signs < 0, -points, points)


class FoldedScaledGaussian(FoldedGaussian, ScaledChamberGaussian):
    summary = "standard normal weights on standardised columns, turned to their signs"


FOLDED_SAMPLERS = FoldedScaledGaussian, FoldedGaussian


class SignedCore(NeuronCore):
    """Its geometry has the data's rows, and then one along the axis of each weight with a sign.

    Attributes:
        unsigned: The neuron on the same data with free weights.
        whole: That on all the geometry's rows, with the further ones free too.
        allowed: The labelings of `whole` that give the further rows the label 1.
    """

    stored_name, format_version = "SignedNeuron", 3

    def __init__(self, points: RationalMatrix, has_bias: bool, signs: np.ndarray) -> None:
        self.unsigned = NeuronCore(points, has_bias)
        self.data, self.signs = self.unsigned.geometry, signs
        self.whole = NeuronCore(_above_axes(self.data.matrix, signs), has_bias=False)
        ChamberCore.__init__(self, self.whole.geometry, self.unsigned.n)
        self.rank, self.n_features, self.has_bias = self.unsigned.rank, points.shape[1], has_bias
        further = Conditions((Known(self.fixed_rows.astype(np.int8), 0),))
        self.allowed = AgreeingChambers(self.whole, further, which="the signs allow")

    @property
    def samplers(self) -> Sequence[Sampler]:
        return [*samplers_of(self.allowed), *(sampler(self) for sampler in FOLDED_SAMPLERS)]

    def count(self, limit: Work, runner: Runner, checkpoint: Path | None = None) -> int:
        if orthants := self._equal_orthants:
            return self.whole.count(limit, runner, checkpoint) // orthants
        if checkpoint is not None:
            raise InputError("A count with signs keeps no checkpoint on this data.")
        return self.allowed.count(limit, runner)

    def estimate(self, rtol: float, confidence: float, seed: Seed, runner: Runner) -> Interval:
        if orthants := self._equal_orthants:
            found = self.whole.count_or_estimate(rtol, confidence, seed, runner)
            value, low, high = (max(x // orthants, 1) for x in (found.value, found.low, found.high))
            found = replace(found, value=value, low=low, high=high)
        else:
            estimate = estimate_agreeing(self.allowed, rtol, confidence, seed, runner)
            found = estimate or self.count_bounds()
        if isinstance(found, Bounds):
            return found
        cover, sauer = self.classical_bounds()
        return CountEstimate(**{**vars(found), "cover_bound": cover, "sauer_bound": sauer})

    count_or_estimate = estimate  # which is exact where that is quick

    @cached_property
    def _equal_orthants(self) -> int | None:
        """The number of ways to choose the signs, if all are known to give as many labelings.

        Suppose that reflecting a column, about its middle or with no bias about 0, only reorders
        the distinct points. Then it matches the labelings for that column's two signs. Negating
        all the weights does the same for one more column.
        """
        signed, points = np.flatnonzero(self.signs), self.points
        if len(signed) == 1:
            return 2
        if not points.is_rational or 100 * math.prod(points.shape) * OPERATION > QUICK / 10:
            return None
        rows, lopsided = points.integers(), 0
        distinct = set(map(tuple, rows))
        for j in signed:
            reflected = rows.copy()
            reflected[:, j] = (rows[:, j].min() + rows[:, j].max()) * self.has_bias - rows[:, j]
            if (lopsided := lopsided + (not distinct.issuperset(map(tuple, reflected)))) > 1:
                return None
        return 2 ** len(signed)

    def listed_batches(self, limit: Work, runner: Runner) -> Iterator[Batch]:
        return self.allowed.lazy_list(limit, runner)

    def quick_listing(self, runner: Runner) -> Iterator[Draws] | None:
        batches = self.allowed.quick_list(runner)
        return None if batches is None else map(self.draws_of, batches)

    def count_if_below(self, size: int, runner: Runner) -> int | None:
        return Core.count_if_below(self, size, runner)

    def restricted(self, rows: np.ndarray) -> NeuronCore:
        return SignedCore(self.points.take(rows), self.has_bias, self.signs)

    def on_features(self, features: list[int]) -> NeuronCore:
        points = feature_columns(self.points, features)
        return neuron_core(points, self.has_bias, self.signs[features])

    def most_labelings(self, size: int) -> int:
        return self.unsigned.most_labelings(size)

    def classical_bounds(self) -> tuple[int, int]:
        return self.unsigned.classical_bounds()

    def shattered_rows(self) -> np.ndarray:
        """Those that the free weights shatter, while the others are too small to matter."""
        return self._free.shattered_rows()

    @cached_property
    def _free(self) -> NeuronCore:
        return self.on_features(np.flatnonzero(self.signs == 0).tolist())

    def widest_shattered(self, seed: Seed, runner: Runner) -> np.ndarray:
        """Greedily, from the rows in a random order."""
        chosen, most = self.shattered_rows(), self.most_shattered()
        work = SLICE / 10 + 10 * program_work(3 * self.rank, self.geometry.rank)
        rows = seed.generator().permutation(np.setdiff1d(self.data.source, chosen))
        with runner.until_deadline():
            for row in rows if self.points.is_rational else []:
                if len(chosen) == most or not runner.allows(work):
                    break
                if self._is_shattered(np.append(chosen, row), runner.quiet()):
                    chosen = np.append(chosen, row)
        return chosen

    def _is_shattered(self, rows: np.ndarray, runner: Runner) -> bool:
        """Just when they are independent, and some weights strictly of the signs vanish on them.

        Weights that get no row strictly wrong do vanish on a row that is given both labels.
        """
        matrix, further = self.geometry.matrix, np.flatnonzero(self.fixed_rows)
        if Geometry(matrix.take(rows)).rank < len(rows):
            return False
        twice = Geometry(matrix.take(np.concatenate([rows, rows, further])))
        labels = np.arange(twice.n_given) >= len(rows)
        return len(find_separated(twice, labels, runner).rows) == len(further)

    def most_shattered(self) -> int:
        """By that test, shattered rows are independent of a further row too."""
        return min(self.rank, self.geometry.rank - 1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**super().to_arrays(), "signs": self.signs}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> NeuronCore:
        points, signs = matrix_from_arrays(arrays), arrays["signs"]
        if signs.shape != points.shape[1:] or not np.isin(signs, (-1, 0, 1)).all():
            raise ValueError("the signs do not fit the data")
        return neuron_core(points, bool(arrays["bias"]), signs.astype(np.int8))


def neuron_core(points: RationalMatrix, has_bias: bool, signs: np.ndarray) -> NeuronCore:
    return SignedCore(points, has_bias, signs) if signs.any() else NeuronCore(points, has_bias)


def _above_axes(matrix: RationalMatrix, signs: np.ndarray) -> RationalMatrix:
    """The rows, and then one along each signed column's axis, in the direction of its sign."""
    signed = np.flatnonzero(signs)
    axes = np.zeros((len(signed), matrix.shape[1]), np.int64)
    axes[np.arange(len(signed)), signed] = signs[signed]
    if not matrix.is_rational:
        return matrix_of(np.vstack([matrix.plain().astype(object), axes.astype(object)]))
    # An axis is as long as its column's largest entry, so that floats see no new scale.
    longest, columns = np.abs(matrix.floats).argmax(axis=0), np.arange(matrix.shape[1])
    mantissa, tens = matrix.digits()
    lengths = np.maximum(np.abs(mantissa[longest, columns].astype(object)), 1)
    powers = tens[longest, columns] * (mantissa[longest, columns] != 0)
    exact = lengths * 10 ** powers.astype(object) * np.array(matrix.units, object)
    floats = np.where(axes == 0, 0.0, np.copysign(list(map(nearest_float, exact)), axes))
    digits = axes * (lengths.astype(np.int64) if lengths.max() < 2**63 else lengths)
    return RationalMatrix(
        np.vstack([mantissa, digits]),
        np.vstack([tens, powers * (axes != 0)]),
        matrix.units,
        np.vstack([matrix.floats, floats]),
        None if matrix.binary is None else np.vstack([matrix.binary, floats]),
    )
