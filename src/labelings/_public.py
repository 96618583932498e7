"""The names that `labelings` exports."""

from labelings.capacity.growth import growth_curve
from labelings.capacity.mixing import mixing_complexity
from labelings.capacity.rademacher import rademacher_complexity
from labelings.capacity.shells import shell_decomposition
from labelings.capacity.vc import vc_dimension
from labelings.classes.draws import Draws
from labelings.classes.finite import FiniteClass
from labelings.classes.hyperplanes import Arrangement
from labelings.classes.network import Network
from labelings.classes.neuron import Neuron
from labelings.classes.storage import load
from labelings.errors import InputError, LabelingsWarning, PrecisionError, TooLarge
from labelings.files import Table, read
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
