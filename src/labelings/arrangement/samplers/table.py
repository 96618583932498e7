"""The samplers of chambers, strongest promise first."""

from labelings.arrangement.samplers.gaussian import Gaussian, ScaledGaussian
from labelings.arrangement.samplers.markov import ChainSampler, LazyWalkSampler, WalkSampler
from labelings.arrangement.samplers.recursive import Recursive
from labelings.arrangement.samplers.uniform import Exact
from labelings.sampling.sampler import Sampler

CHAMBER_SAMPLERS: list[type[Sampler]] = [
    Exact,
    ChainSampler,
    LazyWalkSampler,
    WalkSampler,
    Recursive,
    ScaledGaussian,
    Gaussian,
]
