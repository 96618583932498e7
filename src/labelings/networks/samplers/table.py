"""The samplers of a network, strongest promise first. `"auto"` takes the first that qualifies.

exact        if a list, or trials whose pilot left no search open, are affordable (see `limits`)
balanced     if its trials are affordable, and few enough of their searches stay open
fitted       if the pilot fits nearly all coin flips, in a bearable time
sequential   if `choice` prefers it to the chain, mainly where half of the rows or more are free
chain        if `choice` prefers it
layerwise    otherwise, with a warning

The Gaussian samplers are taken only by name.
"""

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
