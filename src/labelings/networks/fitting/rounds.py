"""The rounds of the fitter: a local search over the float weights of a threshold network.

A hidden neuron has weights of length 1, and outputs ±1. A row's *margin* is its label, ±1, times
the output neuron's sum. Rows that stay wrong gain *emphasis*, which lifts the search out of local
minima. A round moves every hidden neuron, in one of two ways, and then the output's weights.

- A *descent* follows the gradient of a hinge loss, as if each threshold were a ramp. The ramps
  steepen from round to round. This finds the rough place of every neuron.
- A *sweep* turns one neuron at a time along a random circle, to the best place on it for the true,
  stepped loss. This gets the last rows right.

Sums are float32, with `LANES` rows to an instruction. No promise rests on them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from labelings.compiled import inlined, kernel, not_inlined
from labelings.compiled.lanes import (
    above,
    bit_count,
    filler,
    fma,
    loader,
    magnitude,
    root,
    store,
    total,
    where_above,
    with_sign_of,
)
from labelings.compiled.random import random_below, random_unit

LANES, BUCKETS = 16, 32
LEAST_MARGIN, LEAST_SUM = 0.01, 1e-5  # of a right row and of a hidden sum: far above rounding
load, fill = loader(LANES), filler(np.float32, LANES)

LABEL, COST, EMPHASIS, GRADIENT, CHANGE, PRICE, SLOPE, KEY = range(8)  # the lines of `by_row`
FIRST_INPUT, INPUTS, OUTPUT, NEXT_LAYER = range(4)  # the columns of `wiring`
NORMAL, GUMBEL, PIVOT_FACTOR = range(3)  # the lines of `noise`
NO_PIVOT = 1e30


class Settings(NamedTuple):
    """The loss of a margin m is `target − m`, kept between 0 and `cap`."""

    reweighting: float  # the emphasis that wrong rows gain in a round
    target: float
    cap: float


class Net(NamedTuple):
    """The neurons are numbered layer by layer, so the output is the last.

    Attributes:
        wiring: For each neuron, where its inputs and its output are in `units`, and the number of
            the next layer's first neuron.
        weights: `[neuron, input]`.
        kept: The best weights so far.
        units: `[unit, row]`: the columns, and then each layer's outputs and a line of ones.
        sums: `[neuron, row]`.
        spare_units: Room for `units` with one neuron flipped.
        spare_sums: The same for `sums`, or for the derivatives of a descent.
        by_row: A row with no cost is ignored.
        momenta: `[neuron, input]`, for the descents.
        scales: Their mean squared gradients.
        basis: Room for a neuron's weights, the inputs at its pivots, and one more vector.
        pivots: Room for rows.
        buckets: Room for four histograms.
        noise: Random variates, read from random places.
    """

    wiring: np.ndarray
    weights: np.ndarray
    kept: np.ndarray
    units: np.ndarray
    sums: np.ndarray
    spare_units: np.ndarray
    spare_sums: np.ndarray
    by_row: np.ndarray
    momenta: np.ndarray
    scales: np.ndarray
    basis: np.ndarray
    pivots: np.ndarray
    buckets: np.ndarray
    noise: np.ndarray
    random: np.ndarray


@kernel
def run_rounds(
    net: Net,
    n: int,
    settings: Settings,
    first: int,
    last: int,
    descents: int,
    least: float,
    enough: float,
) -> tuple[int, float]:
    """Do rounds `first` to `last` on the first `n` rows. Those below `descents` are descents.

    Weights whose wrong rows cost less than the `least` so far are kept. Returns the next round and
    the new least, early if that is `enough`.
    """
    output = len(net.wiring) - 1
    for t in range(first, last):
        _forward(net.wiring, net.weights, net.units, net.sums, np.int64(0), n)
        if t >= descents:
            for j in range(output):
                _sweep(net, j, n, settings)
        cost, wrong = _errors(net, n)
        if cost < least and _is_clear(net, n):
            least = cost
            for j in range(output + 1):
                _set(net.kept, j, 1.0, net.weights, j, net.wiring[j, INPUTS])
            if least <= enough:
                return t + 1, least
        progress = t / descents if t < descents else 1.0
        weight = _reweight(net, n, settings, wrong, progress)
        if t < descents:
            _descend(net, n, t, 0.8 * 100.0**progress)
        _move_output(net, n, (0.03 if t < descents else 0.3) / weight)
    return last, least


@kernel
def forward_pass(
    wiring: np.ndarray, weights: np.ndarray, units: np.ndarray, sums: np.ndarray
) -> None:
    """On every row."""
    _forward(wiring, weights, units, sums, np.int64(0), units.shape[1])


@not_inlined
def _forward(
    wiring: np.ndarray, weights: np.ndarray, units: np.ndarray, sums: np.ndarray, first: int, n: int
) -> None:
    """Work out the sums and outputs of the neurons from `first` on."""
    for j in range(first, len(wiring)):
        start, inputs, output = wiring[j, FIRST_INPUT], wiring[j, INPUTS], wiring[j, OUTPUT]
        for i in range(0, n, LANES):
            z = _combination(weights, j, units, start, inputs, i)
            store(sums, (j, i), z)
            store(units, (output, i), _sign(z))


@inlined
def _errors(net: Net, n: int) -> tuple[float, int]:
    """The cost and the number of the wrong rows."""
    cost, count = fill(0), 0
    for i in range(0, n, LANES):
        wrong = where_above(LEAST_MARGIN, _margins(net, net.sums, i), load(net.by_row, (COST, i)))
        cost, count = cost + wrong, count + bit_count(above(wrong, 0))
    return np.float64(total(cost)), count


@inlined
def _is_clear(net: Net, n: int) -> bool:
    """Whether no more hidden sums are near 0 than by chance, or the search exploits rounding."""
    hidden, near = len(net.wiring) - 1, 0
    for j in range(hidden):
        for i in range(0, n, LANES):
            is_near = above(LEAST_SUM, magnitude(load(net.sums, (j, i))))
            near += bit_count(is_near & above(load(net.by_row, (COST, i)), 0))
    return near <= 2 * LEAST_SUM * hidden * n


@inlined
def _reweight(net: Net, n: int, settings: Settings, wrong: int, progress: float) -> float:
    """Update each row's emphasis, and its gradient. Returns the rows' total weight."""
    gain, weight = settings.reweighting / math.sqrt(max(wrong, 1)), fill(1e-30)
    falling_target = 3 * 0.4**progress
    for i in range(0, n, LANES):
        margins, emphasis = _margins(net, net.sums, i), load(net.by_row, (EMPHASIS, i))
        emphasis += where_above(LEAST_MARGIN, margins, gain) - 0.03 * (emphasis - 1)
        if progress < 1:  # a tent, so that hopeless rows stop pulling
            slope = 5 - magnitude(falling_target - margins - 5)
            slope = where_above(slope, 0, slope)
        else:
            short = settings.target - margins
            slope = where_above(short, 0, where_above(settings.cap, short, 1))
        own = emphasis * load(net.by_row, (COST, i))
        store(net.by_row, (EMPHASIS, i), emphasis)
        store(net.by_row, (GRADIENT, i), own * slope * load(net.by_row, (LABEL, i)))
        weight += own
    return np.float64(total(weight))


@inlined
def _move_output(net: Net, n: int, rate: float) -> None:
    """A step of the perceptron. The weights are then scaled to a mean size of 1."""
    j = len(net.wiring) - 1
    start, inputs, size = net.wiring[j, FIRST_INPUT], net.wiring[j, INPUTS], 1e-30
    for k in range(inputs):
        net.weights[j, k] += rate * _dot(net.by_row, GRADIENT, net.units, start + k, n)
        size += abs(np.float64(net.weights[j, k])) * (k < inputs - 1)
    _set(net.weights, j, (inputs - 1) / size, net.weights, j, inputs)


@inlined
def _descend(net: Net, n: int, t: int, steepness: float) -> None:
    """Propagate the gradients back, and move each neuron by a step like Adam's."""
    wiring, signals, output = net.wiring, net.spare_sums, len(net.wiring) - 1
    _set(signals, output, 1.0, net.by_row, GRADIENT, n)
    for j in range(output - 1, -1, -1):
        first, place = wiring[j, NEXT_LAYER], _place(wiring, j)
        last = wiring[first, NEXT_LAYER]
        for i in range(0, n, LANES):
            signal, z = fill(0), steepness * load(net.sums, (j, i))
            for k in range(first, last):
                signal = fma(load(signals, (k, i)), net.weights[k, place], signal)
            spread = fma(z, z, 1)
            store(signals, (j, i), signal / (spread * root(spread)))
    for j in range(output):
        start, inputs, gradient = wiring[j, FIRST_INPUT], wiring[j, INPUTS], net.basis
        _set(gradient, 0, 0.0, net.weights, j, inputs)
        for k in range(inputs):
            gradient[0, k] = _dot(signals, j, net.units, start + k, n)
        _add(gradient, 0, -_dot(gradient, 0, net.weights, j, inputs), net.weights, j, inputs)
        _set(net.momenta, j, 0.8, net.momenta, j, inputs)
        _add(net.momenta, j, 0.2, gradient, 0, inputs)
        square = _dot(gradient, 0, gradient, 0, inputs)
        net.scales[j] += max(1 / (t + 1), 0.01) * (square - net.scales[j])
        rate = 0.25 / (steepness * math.sqrt(net.scales[j] + 1e-20))
        _add(net.weights, j, rate, net.momenta, j, inputs)
        _normalise(net.weights, j, inputs)


@inlined
def _sweep(net: Net, j: int, n: int, settings: Settings) -> None:
    """Turn neuron `j` along one circle, and bring the later layers up to date."""
    start, inputs, output = net.wiring[j, FIRST_INPUT], net.wiring[j, INPUTS], net.wiring[j, OUTPUT]
    _price_flips(net, j, n, settings)
    pivots = _choose_pivots(net, j, n, min(inputs - 2, len(net.pivots)) if start == 0 else 0)
    direction = _direction(net, j, pivots)
    distance = _best_distance(net, j, n, direction)
    if distance:
        _add(net.weights, j, distance, net.basis, direction, inputs)
        _normalise(net.weights, j, inputs)
        for i in range(0, n, LANES):
            z = _combination(net.weights, j, net.units, start, inputs, i)
            store(net.by_row, (CHANGE, i), _sign(z) - load(net.units, (output, i)))
            store(net.sums, (j, i), z)
            store(net.units, (output, i), _sign(z))
        _pass_on(net, j, n, net.units, net.sums)


@inlined
def _pass_on(net: Net, j: int, n: int, units: np.ndarray, sums: np.ndarray) -> None:
    """Work out the later layers, had the outputs of neuron `j` moved by `CHANGE`."""
    wiring, first, place = net.wiring, net.wiring[j, NEXT_LAYER], _place(net.wiring, j)
    for k in range(first, wiring[first, NEXT_LAYER]):
        weight, output = net.weights[k, place], wiring[k, OUTPUT]
        for i in range(0, n, LANES):
            z = fma(load(net.by_row, (CHANGE, i)), weight, load(net.sums, (k, i)))
            store(sums, (k, i), z)
            store(units, (output, i), _sign(z))
    if first < len(wiring) - 1:
        _forward(wiring, net.weights, units, sums, wiring[first, NEXT_LAYER], n)


@inlined
def _price_flips(net: Net, j: int, n: int, settings: Settings) -> None:
    """A row's `PRICE` is the rise in its weighted loss if neuron `j` changes its output there."""
    _set(net.by_row, CHANGE, -2.0, net.units, net.wiring[j, OUTPUT], n)
    _pass_on(net, j, n, net.spare_units, net.spare_sums)
    for i in range(0, n, LANES):
        flipped, present = _margins(net, net.spare_sums, i), _margins(net, net.sums, i)
        weight = load(net.by_row, (COST, i)) * load(net.by_row, (EMPHASIS, i))
        rise = _loss(flipped, settings) - _loss(present, settings)
        store(net.by_row, (PRICE, i), weight * rise)


@inlined
def _choose_pivots(net: Net, j: int, n: int, most: int) -> int:
    """Choose some rows that are near the plane and dear to flip. Turning about them spares them."""
    count, bar, keys = 0, NO_PIVOT / 1e10, net.by_row[KEY]
    offset = random_below(net.random, net.noise.shape[1] - n)
    for i in range(0, n if most > 0 else 0, LANES):
        key = magnitude(load(net.sums, (j, i))) * load(net.noise, (PIVOT_FACTOR, offset + i))
        store(net.by_row, (KEY, i), key)
        candidates = above(bar, key) & above(load(net.by_row, (PRICE, i)), 0)
        while candidates:
            row = i + bit_count(~candidates & (candidates - 1))
            candidates &= candidates - 1
            if keys[row] < bar:  # keep the least keys, in order
                count = min(count + 1, most)
                k = count - 1
                while k and keys[net.pivots[k - 1]] > keys[row]:
                    net.pivots[k], k = net.pivots[k - 1], k - 1
                net.pivots[k] = row
                bar = keys[net.pivots[most - 1]] if count == most else bar
    return count


@inlined
def _direction(net: Net, j: int, pivots: int) -> int:
    """The line of `basis` that gets a random unit vector, normal to the weights and the pivots."""
    start, inputs, basis = net.wiring[j, FIRST_INPUT], net.wiring[j, INPUTS], net.basis
    offset, size = random_below(net.random, net.noise.shape[1] - inputs), 1
    _set(basis, 0, 1.0, net.weights, j, inputs)
    for p in range(pivots + 1):
        _set(basis, size, 0.0, basis, 0, inputs)
        is_pivot = p < pivots
        for k in range(inputs):
            basis[size, k] = (
                net.units[start + k, net.pivots[p]] if is_pivot else net.noise[NORMAL, offset + k]
            )
        for k in range(size):
            _add(basis, size, -_dot(basis, size, basis, k, inputs), basis, k, inputs)
        size += _normalise(basis, size, inputs) > 1e-3 and is_pivot
    return size


@inlined
def _best_distance(net: Net, j: int, n: int, direction: int) -> float:
    """How far to move along the direction, with a little noise.

    A row flips at the distance α = −sum / slope. In place of a sort, its price goes to a bucket
    by α / (|α| + scale), and the edges of the buckets are the candidates.
    """
    start, inputs, by_row = net.wiring[j, FIRST_INPUT], net.wiring[j, INPUTS], net.by_row
    scale, half = 0.03 * math.exp(2.8 * random_unit(net.random)), BUCKETS // 2
    for i in range(0, n, LANES):
        slope = _combination(net.basis, direction, net.units, start, inputs, i)
        z = load(net.sums, (j, i)) * _sign(slope)
        squashed = z / (magnitude(z) + scale * magnitude(slope) + 1e-30)
        store(by_row, (KEY, i), half - 0.9999 * half * squashed)
        store(by_row, (PRICE, i), load(by_row, (PRICE, i)) * _sign(z))
    buckets = net.buckets
    for k in range(4):  # With one histogram, each addition would wait for the last.
        _set(buckets, k, 0.0, net.noise, NORMAL, BUCKETS)
    for i in range(0, n, 4):
        for k in range(4):
            row = np.uint64(i + k)
            buckets[k, np.int32(by_row[KEY, row]) & (BUCKETS - 1)] -= by_row[PRICE, row]
    for k in range(1, 4):
        _add(buckets, 0, 1.0, buckets, k, BUCKETS)
    offset = random_below(net.random, net.noise.shape[1] - BUCKETS)
    loss, least, best = np.float32(0), np.float32(np.inf), half
    for edge in range(1, BUCKETS):
        loss += buckets[0, edge - 1]
        score = loss - net.noise[GUMBEL, np.uint64(offset + edge)]
        best, least = edge if score < least else best, min(score, least)
    return scale * (best - half) / (half - abs(best - half))


@inlined
def _place(wiring: np.ndarray, j: int) -> int:
    """That of neuron `j` among the inputs of the next layer."""
    return wiring[j, OUTPUT] - wiring[wiring[j, NEXT_LAYER], FIRST_INPUT]


@inlined
def _margins(net: Net, sums: np.ndarray, i: int) -> Any:
    return load(sums, (len(sums) - 1, i)) * load(net.by_row, (LABEL, i))


@inlined
def _loss(margins: Any, settings: Settings) -> Any:
    short = settings.target - margins
    return where_above(short, 0, short) - where_above(short, settings.cap, short - settings.cap)


@inlined
def _sign(z: Any) -> Any:
    return with_sign_of(fill(1), z)


@inlined
def _combination(w: np.ndarray, j: int, units: np.ndarray, start: int, inputs: int, i: int) -> Any:
    """The sums that `w[j]` gives the rows from `i` on."""
    z = fill(0)
    for k in range(inputs):
        z = fma(load(units, (start + k, i)), w[np.uint64(j), k], z)
    return z


@inlined
def _dot(a: np.ndarray, j: int, b: np.ndarray, k: int, n: int) -> float:
    sums = fill(0)
    for i in range(0, n, LANES):
        sums = fma(load(a, (j, i)), load(b, (k, i)), sums)
    return np.float64(total(sums))


@inlined
def _add(a: np.ndarray, j: int, factor: float, b: np.ndarray, k: int, n: int) -> None:
    for i in range(0, n, LANES):
        store(a, (j, i), fma(load(b, (k, i)), factor, load(a, (j, i))))


@inlined
def _set(a: np.ndarray, j: int, factor: float, b: np.ndarray, k: int, n: int) -> None:
    for i in range(0, n, LANES):
        store(a, (j, i), factor * load(b, (k, i)))


@inlined
def _normalise(a: np.ndarray, j: int, n: int) -> float:
    """Returns the length that it had."""
    length = math.sqrt(_dot(a, j, a, j, n))
    _set(a, j, 1 / (length + 1e-30), a, j, n)
    return length
