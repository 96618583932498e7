"""The weights of a neuron or of a network in one form, as layers."""

import numpy as np

from labelings.errors import InputError
from labelings.models.draws import Draws
from labelings.models.fits import Fit
from labelings.models.inputs import OnPoints
from labelings.models.network.results import Layers, NetworkDraws, NetworkFit
from labelings.models.neuron.core import NeuronDraws, NeuronFit


def layers_of(draws: Draws, i: int, *, exact: bool) -> Layers:
    """The weights of one draw, as floats or as fractions."""
    if isinstance(draws, NetworkDraws):
        return draws.exact_weights(i) if exact else [(w[i], bias[i]) for w, bias in draws.layers]
    if isinstance(draws, NeuronDraws):
        weights, bias = draws.exact_weights(i) if exact else (draws.weights[i], draws.bias[i])
        return [(np.array(weights)[:, None], np.array([bias]))]
    raise InputError("This model has no weights that act on points.")


def readable_layers(fit: Fit) -> tuple[OnPoints, Layers]:
    """The data behind a fit, and the layers of its `exact_weights`."""
    if isinstance(fit, NetworkFit):
        return fit._witness._core, fit._witness.exact_weights(0)
    if isinstance(fit, NeuronFit):
        weights, bias = fit._witness._short_rule
        return fit._witness._core, [(np.array(weights, object)[:, None], np.array([bias]))]
    raise InputError("This needs the fit of a Neuron or a Network.")


def wide_margin_weights(fit: NeuronFit) -> tuple[np.ndarray, float]:
    """Weights and a bias that leave a wider margin than the fit's whole numbers."""
    return fit._witness.weights[0], float(fit._witness.bias[0])
