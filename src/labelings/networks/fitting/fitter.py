"""The fitter: a heuristic search for the weights of a network of any width and depth.

A failure proves nothing. What it finds becomes a draw by an exact forward pass.
"""

import math
from collections.abc import Iterator

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import widest_points
from labelings.compiled.lanes import aligned_zeros, padded
from labelings.compiled.random import random_state
from labelings.exact.conversion import rational_matrix
from labelings.networks.batches import NetworkBatch
from labelings.networks.fitting.rounds import (
    BUCKETS,
    COST,
    EMPHASIS,
    INPUTS,
    KEY,
    LABEL,
    LANES,
    NO_PIVOT,
    Net,
    Settings,
    forward_pass,
    run_rounds,
)
from labelings.networks.fitting.whitening import Whitened
from labelings.networks.shape import Shape
from labelings.parallel import interruptibly, stop_if_asked
from labelings.work import OPERATION, PILOT, SLICE, Work

NO_ERRORS, FEWEST_ERRORS = Settings(0.8, 0.5, 5.0), Settings(0.4, 0.3, 0.6)
FIRST_RUN, _LONGEST_RUN, _RUN_PER_ROW = 500, 8000, 64  # descents
_FAR = 0.04  # the share of wrong rows that longer runs will not put right
_COST_RANGE = 2**20
_MOST_PIVOTS, _PIVOT_CHANCE, _TEMPERATURE = 48, 0.65, 0.05
_NOISE_PLACES, _MOST_SUMS = 1024, 2**25
_NEW_EMPHASIS = 3
_CALL_WORK: Work = 2e-5
FLIP_WORK: Work = 4e-5  # apart from its rounds

Widths = tuple[int, ...]


def parts_to_fit(shape: Shape) -> list[Widths]:
    """Widths whose labelings the network has: one hidden layer, which is quicker, and then all.

    Layers after one of a single neuron add nothing. Both parts fit in bounded memory.
    """
    most = max(_MOST_SUMS // shape.geometry.n, 2)
    whole = shape.widths[: shape.widths.index(1, 1) + 1]
    shallow = min(whole[0], most), 1
    return [shallow, whole] if len(whole) > 2 and sum(whole) <= most else [shallow]


def round_work(columns: int, widths: Widths, rows: int) -> tuple[Work, Work]:
    """That of a descent, and of a sweep."""
    weights = [inputs * width for inputs, width in _fans(columns, widths)]
    descent = 150 * sum(widths) + rows * sum(weights) / 4
    sweep = widths[0] * min(columns - 2, _MOST_PIVOTS) ** 2 * (10 + columns / 4)
    for j, width in enumerate(widths[:-1]):
        passed_on = 2 * widths[j + 1] + sum(weights[j + 2 :])
        sweep += width * (450 + rows * (2.2 + passed_on / 7)) + rows * weights[j] / 6
    return descent * OPERATION, sweep * OPERATION


def scaled_costs(signed_costs: np.ndarray, cost: int) -> tuple[np.ndarray, float]:
    """Whole costs of any size as floats near 1, and a float just above `cost` in their unit."""
    sizes = abs(signed_costs)
    unit = sorted(sizes[sizes > 0])[np.count_nonzero(sizes) // 4] if sizes.any() else 1
    floats = (np.minimum(sizes, unit * _COST_RANGE) / unit).astype(float)
    floats = np.sign(signed_costs).astype(float) * np.maximum(floats, 1 / _COST_RANGE)
    return floats, 1.00001 * (min(cost, unit * _COST_RANGE) / unit)


class Fitter:
    """One network's weights, and the rows that they are being fitted to.

    Attributes:
        least_cost: That of the kept weights' wrong rows, as the floats see it.
        work: All that it has done.
    """

    def __init__(self, shape: Shape, widths: Widths, rng: np.random.Generator) -> None:
        self.shape, self.widths, self.rng = shape, widths, rng
        self.whitened = Whitened.of(shape)
        self.columns = self.whitened.rows.shape[1]
        self.net = _allocate(_fans(self.columns, widths), shape.geometry.n, rng)
        self.least_cost, self.work, self.rows = math.inf, 10 * _CALL_WORK, 0

    def set_target(self, order: np.ndarray, signed_costs: np.ndarray) -> None:
        """Take some distinct rows in this order. The first of them have `signed_costs`."""
        net, self.rows, self.least_cost = self.net, len(signed_costs), math.inf
        net.units[: self.columns, : len(order)] = self.whitened.rows[order].T
        net.by_row[:] = 0
        net.by_row[LABEL, : self.rows], net.by_row[COST, : self.rows] = (
            np.sign(signed_costs),
            abs(signed_costs),
        )

    def start(self) -> None:
        """From random planes, with a vote among the last hidden neurons as the output."""
        net, voters, self.least_cost = self.net, self.widths[-2], math.inf
        weights = self.rng.standard_normal(net.weights.shape)
        weights *= np.arange(weights.shape[1]) < net.wiring[:, INPUTS, None]
        net.weights[:] = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        tie_break = math.copysign(0.5, weights[-1, voters]) * (voters % 2 == 0)
        net.weights[-1, :voters], net.weights[-1, voters] = 1, tie_break
        net.by_row[EMPHASIS], net.momenta[:], net.scales[:], net.kept[:] = 1, 0, 0, net.weights

    def run(
        self, settings: Settings, descents: int, sweeps: int, enough: float = 0.0
    ) -> Iterator[Work]:
        """Go on from the present weights until the cost is `enough`. Yield each slice's work."""
        n, t = padded(self.rows, LANES), 0
        descent, sweep = round_work(self.columns, self.widths, n)
        while t < descents + sweeps and self.least_cost > enough:
            stop_if_asked()
            each, end = (descent, descents) if t < descents else (sweep, descents + sweeps)
            first, last = t, min(t + math.ceil(SLICE / 5 / each), end)
            job = self.net, n, settings, first, last, descents, self.least_cost, enough
            t, self.least_cost = interruptibly(each, run_rounds, *job)
            self.work += (work := (t - first) * each + _CALL_WORK)
            yield work

    def fit(self, enough: float = 0.0) -> bool:
        """Whether a few runs, each twice as long as the last, find weights that cost `enough`."""
        descents, cost = FIRST_RUN, self.net.by_row[COST].sum()
        while descents <= max(min(_LONGEST_RUN, _RUN_PER_ROW * self.rows), FIRST_RUN):
            self.start()
            sum(self.run(FEWEST_ERRORS if enough else NO_ERRORS, descents, descents, enough))
            is_far = self.least_cost > enough + 2 + _FAR * cost
            if self.least_cost <= enough or is_far or (self.work > PILOT and descents > FIRST_RUN):
                break
            descents *= 2
        return self.least_cost <= enough

    def load_draw(self, activations: np.ndarray, rows: np.ndarray) -> None:
        """Keep weights that give these distinct rows a draw's `activations[neuron, row]`."""
        inputs, first, kept = self.whitened.rows[rows], 0, self.net.kept
        for width in self.widths:
            is_last = first + width == len(kept)
            outputs = activations[-1:] if is_last else activations[first : first + width]
            geometry = Geometry(rational_matrix(inputs), reorder=False)
            points = widest_points(geometry, geometry.unpack(np.packbits(outputs, axis=1)))
            points = np.nan_to_num(points / np.linalg.norm(points, axis=1, keepdims=True))
            kept[first : first + width, : points.shape[1]] = points
            inputs, first = np.column_stack([2 * outputs.T - 1, np.ones(len(rows))]), first + width
        kept[-1] *= math.sqrt(self.widths[-2] + 1)

    @property
    def labels(self) -> np.ndarray:
        """±1 for the rows in order."""
        return self.net.by_row[LABEL]

    def flip(self, place: int, rows: int, rounds: int) -> bool:
        """Try to give one row its other label, while the rest of the first `rows` keep theirs.

        It starts from the kept weights, which stay if it fails.
        """
        net, self.rows, self.work = self.net, rows, self.work + FLIP_WORK
        net.weights[:] = net.kept
        net.by_row[COST, :rows] = net.by_row[EMPHASIS] = 1
        net.by_row[EMPHASIS, place] = _NEW_EMPHASIS
        self.labels[place] *= -1
        self.least_cost = 0.5  # so that only weights with no error are kept
        sum(self.run(NO_ERRORS, 0, rounds))
        is_fitted = self.least_cost == 0
        if not is_fitted:
            self.labels[place] *= -1
        return is_fitted

    def adopt_outputs(self, first: int) -> None:
        """Give the rows from this place on the labels that the kept weights give them."""
        net = self.net
        forward_pass(net.wiring, net.kept, net.units, net.sums)
        np.copysign(1, net.sums[-1, first:], out=net.by_row[LABEL, first:])

    def draw(self) -> NetworkBatch:
        """The kept weights in the whole network. Spare neurons and layers repeat the others."""
        layers, first = [], 0
        fitted = _fans(self.columns, self.widths)
        for j, (inputs, width) in enumerate(_fans(self.columns, self.shape.widths)):
            layer = np.zeros((1, width, inputs))
            if j < len(fitted):
                used, neurons = fitted[j]
                own = self.net.kept[first + np.arange(width) % neurons]
                layer[0, :, : used - 1], layer[0, :, -1] = own[:, : used - 1], own[:, used - 1]
                first += neurons
            else:
                layer[0, :, 0] = 1
            layers.append(layer)
        return self.whitened.draws_of(self.shape, layers)


def _fans(columns: int, widths: Widths) -> list[tuple[int, int]]:
    """Each layer's numbers of inputs, with the bias, and of neurons."""
    return list(zip([columns, *(width + 1 for width in widths[:-1])], widths, strict=True))


def _allocate(fans: list[tuple[int, int]], rows: int, rng: np.random.Generator) -> Net:
    wiring: list[tuple[int, int, int, int]] = []
    start = 0
    for inputs, width in fans:
        next_layer = len(wiring) + width
        wiring += [(start, inputs, start + inputs + k, next_layer) for k in range(width)]
        start += inputs
    neurons, n = len(wiring), padded(rows, LANES)
    widest = padded(max(inputs for inputs, _ in fans), LANES)
    places = max(n, widest) + _NOISE_PLACES
    factors = np.where(rng.random(places) < _PIVOT_CHANCE, rng.random(places), NO_PIVOT)
    noise = rng.standard_normal(places), _TEMPERATURE * rng.gumbel(size=places), factors

    def floats(*shape: int) -> np.ndarray:
        return aligned_zeros(shape, np.float32)

    net = Net(
        wiring=np.array(wiring),
        weights=floats(neurons, widest),
        kept=floats(neurons, widest),
        units=floats(start + 1, n),
        sums=floats(neurons, n),
        spare_units=floats(start + 1, n),
        spare_sums=floats(neurons, n),
        by_row=floats(KEY + 1, n),
        momenta=floats(neurons, widest),
        scales=np.zeros(neurons),
        basis=floats(_MOST_PIVOTS + 2, widest),
        pivots=np.zeros(_MOST_PIVOTS, np.int64),
        buckets=floats(4, BUCKETS),
        noise=np.array(noise, np.float32),
        random=random_state(rng),
    )
    net.units[:] = net.spare_units[:] = 1
    return net
