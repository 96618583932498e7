"""Hold each decoder that exists only for speed against the general one, where it does best.

    python benchmarks/decoders.py [routes] [deferred_signs]

A decoder is worth its code if it gains 3 times somewhere. Times are CPU seconds on one core.
"""

import time
from functools import partial
from unittest import mock

import numpy as np
from harness import main
from sklearn.datasets import load_digits

import labelings as lb
from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.count.tree import branches, subsets_of
from labelings.arrangement.decode import sign_forest
from labelings.arrangement.decode.bit_parallel import decode_in_order
from labelings.arrangement.decode.decoder import Decoder
from labelings.arrangement.decode.sieve import Sieve
from labelings.arrangement.proposals import Proposals
from labelings.exact.bases import COEFFICIENT
from labelings.models.model import core_of

LEAST_GAIN = 3


def normal(n, d):
    return np.random.default_rng(0).standard_normal((n, d))


def proposals_on(model, size):
    geometry = core_of(model).geometry
    return geometry, Proposals.of(geometry).draw(size, np.random.default_rng(0))


def decoder_of(geometry, *, generic=False, sparse=False):
    decoder = Decoder(geometry)
    decoder.tries_generic, decoder.tries_sparse = generic, sparse
    return decoder


def by(decoder):
    return lambda subsets: decoder.decode(subsets, np.ones(len(subsets), np.int8))[0]


def compared(name, subsets, quick, plain):
    packed, seconds = [], []
    for decode in (quick, plain):
        decode(subsets[:1])
        started = time.process_time()
        packed.append(decode(subsets).packed)
        seconds.append(time.process_time() - started)
    gain = seconds[1] / seconds[0]
    return name, f"{gain:.3g} times", seconds[0], gain >= LEAST_GAIN and np.array_equal(*packed)


def routes():
    for name, X, size, route in (
        ("in lanes, Gaussian 1000 × 10", normal(1000, 10), 20_000, {"generic": True}),
        ("by BLAS, Gaussian 600 × 300", normal(600, 300), 5, {"generic": True}),
        ("sparse, digits", load_digits().data, 500, {"sparse": True}),
    ):
        geometry, subsets = proposals_on(lb.Neuron(X), size)
        yield compared(name, subsets, by(decoder_of(geometry, **route)), by(decoder_of(geometry)))
    geometry, subsets = proposals_on(lb.families.shi(9), 200_000)
    yield compared("sieve, Shi 9", subsets, by(Sieve(geometry, 0.1)), by(decoder_of(geometry)))
    geometry = core_of(lb.Neuron(np.random.default_rng(0).integers(-3, 4, (300, 3)))).geometry
    subsets = np.concatenate([subsets_of(geometry, branch) for branch in branches(geometry, 2**16)])
    in_order, general = partial(decode_in_order, geometry), by(Decoder(geometry))
    yield compared("bit sets, listing 300 × 3 of ±3", subsets, in_order, general)


def deferred_signs():
    """`sign_forest` finds a chamber's open signs together. The other way is to ask for each."""
    # So large a shear leaves floats no sign to give.
    X = np.random.default_rng(0).integers(-99, 100, (400, 150)).astype(object)
    model = lb.Neuron(X + 10**20 * X.sum(axis=1, keepdims=True), bias=False)
    geometry, subsets = proposals_on(model, 1)

    def ask_for_each(geometry, basis, rows, slots):
        callback, signs = ExactCallback(geometry), []
        callback.question.bases[0] = basis
        for row, slot in zip(rows, slots, strict=True):
            callback.question.rows[0], callback.question.slots[0] = row, slot
            signs.append(callback.answer(COEFFICIENT))
        return np.array(signs)

    together = by(decoder_of(geometry))
    one_by_one = mock.patch.object(sign_forest, "coefficient_signs", ask_for_each)(together)
    yield compared("deferred signs, sheared 400 × 150", subsets, together, one_by_one)


if __name__ == "__main__":
    main(__doc__, routes, deferred_signs)
