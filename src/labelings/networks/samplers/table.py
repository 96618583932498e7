"""The samplers of a network, strongest promise first."""

from labelings.networks.samplers.balanced import Balanced
from labelings.networks.samplers.choice import AutoChain, AutoSequential
from labelings.networks.samplers.exact import ExactNetworkSampler
from labelings.networks.samplers.fitted import Fitted
from labelings.networks.samplers.gaussian import NetworkGaussian, ScaledNetworkGaussian
from labelings.networks.samplers.layerwise import Layerwise
from labelings.sampling.sampler import Sampler

NETWORK_SAMPLERS: list[type[Sampler]] = [
    ExactNetworkSampler,
    Balanced,
    Fitted,
    AutoSequential,
    AutoChain,
    Layerwise,
    ScaledNetworkGaussian,
    NetworkGaussian,
]
