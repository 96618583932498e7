"""Random normal weights: the usual practice, kept for comparison."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labelings.exact.rationals import RationalMatrix
from labelings.parallel import Runner, Seed, seeded_chunks
from labelings.results import Guarantee
from labelings.sampling.sampler import Drawn, Sampler, Subject


class Gaussian(Sampler[Subject, Drawn]):
    name, kind, summary = "gaussian", "biased", "standard normal weights on the raw columns"
    sees_near_ties = False
    guarantee = Guarantee(
        kind="biased",
        method=name,
        statement="The draws come from standard normal weights, which favour a few simple "
        "labelings.",
    )

    @property
    @abstractmethod
    def matrix(self) -> RationalMatrix:
        """The rows that the weights act on."""

    @abstractmethod
    def draws_per_task(self, size: int, runner: Runner) -> int: ...

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Drawn:
        """Normal weights that act on the rows must go through `on_raw_columns`."""

    def on_raw_columns(self, normal: np.ndarray) -> np.ndarray:
        return normal

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Drawn]:
        tasks = seeded_chunks(size, self.draws_per_task(size, runner), seed)
        return runner.map(Gaussian._draw_task, self, tasks)

    def _draw_task(self, task: tuple[int, Seed]) -> Drawn:
        size, seed = task
        return self.draw(size, seed.generator())


class ScaledGaussian(Gaussian[Subject, Drawn]):
    name, summary = "scaled-gaussian", "standard normal weights on standardised columns"
    guarantee = Guarantee(
        kind="biased",
        method=name,
        statement="The draws come from standard normal weights on standardised columns, which "
        "favour labelings of wide margin.",
    )

    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Drawn]:
        floats = self.matrix.floats
        self.columns = Standardisation.of(floats if len(floats) else np.ones((1, floats.shape[1])))
        return super().batches(size, steps, seed, runner)

    def on_raw_columns(self, normal: np.ndarray) -> np.ndarray:
        return self.columns.on_raw_columns(normal)


@dataclass(frozen=True, eq=False)
class Standardisation:
    """Each column less `centres`, times `factors`.

    Only a constant column, such as a bias's, can carry the shift. Without one, the columns are
    scaled to a mean square of 1 and not centred. Any other constant column gets no weight.
    """

    centres: np.ndarray
    factors: np.ndarray
    bias: int | None

    @classmethod
    def of(cls, floats: np.ndarray) -> "Standardisation":
        top, bottom = (np.nan_to_num(end(floats, axis=0)) for end in (np.max, np.min))
        constant = np.flatnonzero((top == bottom) & (top != 0))
        bias = int(constant[-1]) if len(constant) else None
        centres, factors = np.zeros((2, floats.shape[1]))
        for j, size in enumerate(np.maximum(top, -bottom)):
            if size > 1e-300 and (bias is None or top[j] > bottom[j]):
                column = np.nan_to_num(floats[:, j]) / size  # so that no square overflows
                centre = 0.0 if bias is None else column.mean()
                spread = max(size * np.sqrt(np.mean((column - centre) ** 2)), 1e-300)
                centres[j], factors[j] = centre * size, 1 / spread
        if bias is not None:
            factors[bias] = np.sign(top[bias]) / max(abs(top[bias]), 1e-300)
        return cls(centres, factors, bias)

    def on_raw_columns(self, weights: np.ndarray) -> np.ndarray:
        raw = weights * self.factors
        if self.bias is not None:
            raw[..., self.bias] -= np.vecdot(raw, self.centres) * self.factors[self.bias]
        return np.nan_to_num(raw)
