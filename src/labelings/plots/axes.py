"""The axes that a plot draws on."""

from typing import Any

from labelings.errors import import_extra


def axes_or_new(ax: Any) -> Any:
    """`ax`, or the axes of a new pyplot figure if it is None."""
    if ax is not None:
        return ax
    return import_extra("matplotlib.pyplot", "plots").subplots(layout="constrained")[1]
