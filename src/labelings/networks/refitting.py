"""Fitting a network that is too large to list: the paper's random search, with local improvement.

By Theorem 6, a layerwise draw is a best fit with at least a known chance, which gives the search
its confidence. That chance is tiny for all but tiny networks, so the real work is a heuristic:
refit one neuron at a time, on the rows where flipping it would change the output.
"""

import math
from dataclasses import dataclass

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import points_inside
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.search import least_loss
from labelings.networks.samplers.layerwise import layerwise_draws
from labelings.networks.shape import Shape
from labelings.networks.weights import Carried, apply_layer, carried_by, find_parameters, forward
from labelings.parallel import Runner, Seed, stop_if_asked

_DRAWS_PER_START = 200
_NEURON_ROUNDS = 2
_LEAST_CONFIDENCE = 0.01


@dataclass(eq=False)
class Search:
    """The best draw so far, a proved `bound` on any cost, and the layerwise `draws` examined."""

    shape: Shape
    labels: np.ndarray
    costs: np.ndarray
    runner: Runner
    best: Carried
    bound: int
    draws: int = 0

    @property
    def cost(self) -> int:
        return self._costs_of(self.best)[0]

    @property
    def confidence(self) -> float:
        """The chance, at least, that so many draws include a best fit; 0 if it is negligible."""
        chance = -math.expm1(self.draws * math.log1p(-(10**self.shape.log10_product_of_floors)))
        return chance if chance >= _LEAST_CONFIDENCE else 0.0

    @property
    def solved(self) -> bool:
        return self.cost <= self.bound

    def run(self, size: int, seed: Seed) -> None:
        """Examine `size` draws, and improve the best so far and then the best of every few."""
        if self.solved or not size:
            return
        self._improve(self.best)
        start, start_cost, waiting = self.best, math.inf, 0
        with self.runner.track("Searching", size) as advance:
            for batch in layerwise_draws(self.shape, size, seed, self.runner):
                for i, cost in enumerate(self._costs_of(batch)):
                    if self.solved:
                        return
                    if cost < start_cost:
                        start, start_cost = {k: v[i : i + 1] for k, v in batch.items()}, cost
                        self.offer(start)
                    self.draws, waiting = self.draws + 1, waiting + 1
                    if waiting == _DRAWS_PER_START or self.draws == size:
                        self._improve(start)
                        advance(waiting)
                        start_cost, waiting = math.inf, 0

    def _costs_of(self, draws: Carried) -> list[int]:
        wrong = self.shape.unpack(draws["activations"][:, -1]) != self.labels
        return (wrong @ self.costs).tolist()

    def offer(self, draw: Carried) -> None:
        if self._costs_of(draw)[0] < self.cost:
            self.best = draw

    def _improve(self, draw: Carried) -> None:
        shape = self.shape
        parameters = find_parameters(
            shape, [draw["activations"], draw.get("flags"), draw.get("parameters")]
        )
        if np.isnan(parameters).any():
            return
        layers, improved = shape.split(parameters), True
        while improved:
            improved = False
            for j, width in enumerate(shape.widths):
                for k in range(width):
                    stop_if_asked()
                    improved |= self._refit(layers, j, k)
        improved_draw = carried_by(shape, parameters)
        if not np.isnan(
            find_parameters(shape, [improved_draw["activations"], None, parameters])
        ).any():
            self.offer(improved_draw)

    def _refit(self, layers: list[np.ndarray], j: int, k: int) -> bool:
        """Replace neuron `k` of layer `j` if a better one turns up."""
        points = self.shape.geometry.matrix
        outputs = forward(points, layers)
        flipped = outputs[j].copy()
        flipped[0, k] ^= True
        for layer in layers[j + 1 :]:
            flipped = apply_layer(layer, flipped)
        rows = np.flatnonzero(flipped[0, 0] != outputs[-1][0, 0])
        wrong, costs = outputs[-1][0, 0, rows] != self.labels[rows], self.costs[rows]
        if not costs[wrong].sum():
            return False
        wanted = outputs[j][0, k, rows] ^ wrong
        inputs = RationalMatrix.of(outputs[j - 1][0].T).with_ones() if j else points
        geometry, serial = Geometry(inputs.take(rows), reorder=False), self.runner.serial()
        fitted, _ = least_loss(geometry, wanted, costs, serial, rounds=_NEURON_ROUNDS)
        if costs[fitted != wanted].sum() >= costs[wrong].sum():
            return False
        point = points_inside(geometry, np.packbits(fitted)[None], runner=serial)[0]
        if np.isnan(point).any():
            return False
        layers[j][0, k] = point
        return True
