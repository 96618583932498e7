"""Running the fitter again and again, for ever longer, and keeping the best draw."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from labelings.fitting.budgets import net_costs
from labelings.networks.batches import NetworkBatch, batch_of
from labelings.networks.constructions import copies_of
from labelings.networks.fitting.fitter import (
    FEWEST_ERRORS,
    FIRST_RUN,
    NO_ERRORS,
    Fitter,
    parts_to_fit,
    round_work,
    scaled_costs,
)
from labelings.networks.shape import Shape
from labelings.work import Work

_GROWTH, _SHORTEST_RUN = 1.3, 8
_ALL_EVERY = 5  # cycles, in which even the ways that did poorly get a run


class FitSearch:
    """A search for a network's cheapest labeling. Its costs are exact.

    Attributes:
        signed_costs: What each distinct row gains by the label 1.
        best: The cheapest draw so far, with its `cost`. At first it is `start`, or a constant.
        bound: A proved limit below which no cost goes.
        most: If given, the search ends once it knows whether any draw costs so little.
        starts: The fitter's runs so far.
    """

    def __init__(
        self,
        shape: Shape,
        labels: np.ndarray,
        costs: np.ndarray,
        most: int | None = None,
        *,
        start: NetworkBatch | None = None,
    ) -> None:
        self.shape, self.labels, self.costs, self.most = shape, labels, costs, most
        self.signed_costs, self.lost = net_costs(shape.geometry, labels, costs)
        self.bound, self.starts = int(self.lost), 0
        constant = np.full((1, shape.geometry.n), self.signed_costs.sum() > 0)
        self.best = start or batch_of(shape, copies_of(constant, shape))
        self.cost = self._cost_of(self.best)
        self._running: Fitter | None = None
        self._least, self._goal = math.inf, 0.0  # in the fitter's floats

    @property
    def is_done(self) -> bool:
        is_decided = self.most is not None and not self.bound <= self.most < self.cost
        return is_decided or self.cost <= self.bound

    def offer(self, draw: NetworkBatch) -> None:
        if (cost := self._cost_of(draw)) < self.cost:
            self.best, self.cost = draw, cost

    def offer_activations(self, activations: np.ndarray) -> None:
        self.offer(batch_of(self.shape, activations))

    def collect(self) -> None:
        """Offer what the fitter's present run has found, if the floats say that it is progress."""
        if (fitter := self._running) is not None and fitter.least_cost < self._least:
            self.offer(fitter.draw())
            # Should rounding have fooled it, the next run must still be heard.
            self._least = math.inf if fitter.least_cost <= self._goal else fitter.least_cost

    def runs(self, planned: Work, rng: np.random.Generator) -> Iterator[Work]:
        """Slices of work until it is done. No run takes over a third of what is `planned`.

        The ways to run differ in depth and in settings. Those that have done well run most often.
        """
        rows = np.flatnonzero(self.signed_costs)
        signed_costs, self._goal = scaled_costs(
            self.signed_costs[rows], max((self.most or 0) - self.lost, 0)
        )
        fitters = [Fitter(self.shape, widths, rng) for widths in parts_to_fit(self.shape)]
        for fitter in fitters:
            fitter.set_target(rows, signed_costs)
        records = dict.fromkeys(itertools.product(fitters, (FEWEST_ERRORS, NO_ERRORS)), math.inf)
        for cycle in itertools.count():
            bar = math.inf if cycle % _ALL_EVERY == 0 else 1.1 * min(records.values()) + 3
            for fitter, settings in [way for way, least in records.items() if least <= bar]:
                if self.is_done:
                    return
                descent, sweep = round_work(fitter.columns, fitter.widths, len(rows))
                longest = max(planned / 3 / (descent + sweep / 2), _SHORTEST_RUN)
                descents = int(min(FIRST_RUN * _GROWTH ** min(cycle, 50), longest))
                self._running, self.starts = fitter, self.starts + 1
                fitter.start()
                yield from fitter.run(settings, descents, descents // 2, self._goal)
                records[fitter, settings] = min(records[fitter, settings], fitter.least_cost)
                self.collect()

    def _cost_of(self, draw: NetworkBatch) -> int:
        wrong = self.shape.unpack(draw.packed[0]) != self.labels
        return int(self.costs[wrong].sum())
