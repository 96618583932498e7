"""The samplers of chambers, strongest promise first."""

from labelings.arrangement.samplers.gaussian import ChamberGaussian, ScaledChamberGaussian
from labelings.arrangement.samplers.markov import LazyWalkSampler, NbcChainSampler, WalkSampler
from labelings.arrangement.samplers.recursive import Recursive
from labelings.arrangement.samplers.uniform import ExactChamberSampler
from labelings.sampling.sampler import Sampler

CHAMBER_SAMPLERS: list[type[Sampler]] = [
    ExactChamberSampler,
    NbcChainSampler,
    LazyWalkSampler,
    WalkSampler,
    Recursive,
    ScaledChamberGaussian,
    ChamberGaussian,
]
