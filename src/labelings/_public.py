"""The names that `labelings` exports."""

from labelings.classes.draws import Draws
from labelings.errors import InputError, LabelingsWarning, TooLarge
from labelings.files import Table, read
from labelings.results import Guarantee, Interval

__all__ = [
    "Draws",
    "Guarantee",
    "InputError",
    "Interval",
    "LabelingsWarning",
    "Table",
    "TooLarge",
    "read",
]
