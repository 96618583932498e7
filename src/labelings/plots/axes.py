"""The axes that a plot draws on."""

from typing import Any

from labelings.errors import InputError, import_extra


def axes_or_new(ax: Any) -> Any:
    """`ax`, or the axes of a new pyplot figure if it is None."""
    if ax is None:
        return import_extra("matplotlib.pyplot", "plots").subplots(layout="constrained")[1]
    if not isinstance(ax, import_extra("matplotlib.axes", "plots").Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax
