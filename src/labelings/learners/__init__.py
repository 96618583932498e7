"""Learners with a bounded memory, and streams of examples to run them on."""

from labelings.learners.base import Learner
from labelings.learners.memorizer import Memorizer
from labelings.learners.neural import Perceptron, SGDNetwork
from labelings.learners.parity import ParityElimination, ParityGuessing
from labelings.learners.run import LearningRun, learn
from labelings.learners.stream import Stream
from labelings.learners.threshold import ThresholdLearner

__all__ = [
    "Learner",
    "LearningRun",
    "Memorizer",
    "ParityElimination",
    "ParityGuessing",
    "Perceptron",
    "SGDNetwork",
    "Stream",
    "ThresholdLearner",
    "learn",
]
