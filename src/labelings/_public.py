"""The names that `labelings` exports."""

from labelings.capacity.growth import growth_curve
from labelings.capacity.mixing import mixing_complexity
from labelings.capacity.rademacher import rademacher_complexity
from labelings.capacity.shells import shell_decomposition
from labelings.capacity.vc import vc_dimension
from labelings.errors import InputError, LabelingsWarning, PrecisionError, TooLarge
from labelings.files import Table, read
from labelings.models.arrangement import Arrangement
from labelings.models.draws import Draws
from labelings.models.finite import FiniteClass
from labelings.models.loading import load
from labelings.models.network import Network
from labelings.models.neuron import Neuron
from labelings.results import Guarantee, Interval
from labelings.studies.audit import audit

__all__ = [
    "Arrangement",
    "Draws",
    "FiniteClass",
    "Guarantee",
    "InputError",
    "Interval",
    "LabelingsWarning",
    "Network",
    "Neuron",
    "PrecisionError",
    "Table",
    "TooLarge",
    "audit",
    "growth_curve",
    "load",
    "mixing_complexity",
    "rademacher_complexity",
    "read",
    "shell_decomposition",
    "vc_dimension",
]
