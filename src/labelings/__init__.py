"""What can this model do on this data?

Sample, count, list and fit the labelings of a threshold neuron or network, and measure capacity.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelings._public import *  # noqa: F403

__version__ = "0.3.0"

_MODULES = ("estimators", "families", "graphs", "learners", "plots", "statistics")


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `labelings --help` from loading NumPy and Numba.
    if name in _MODULES:
        return import_module(f"labelings.{name}")
    if name == "__all__" or not name.startswith("_"):
        public = import_module("labelings._public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
    raise AttributeError(f"module 'labelings' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), *_MODULES]
