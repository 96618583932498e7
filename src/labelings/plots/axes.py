"""What the plots share: their axes, their legends, and the groups of rows that they mark."""

from typing import Any

import numpy as np

from labelings.checks import one_for_each_row
from labelings.errors import InputError, import_extra

MOST_GROUPS = 10


def axes_or_new(ax: Any) -> Any:
    """`ax`, or the axes of a new pyplot figure if it is None."""
    if ax is None:
        return import_extra("matplotlib.pyplot", "plots").subplots(layout="constrained")[1]
    if not isinstance(ax, import_extra("matplotlib.axes", "plots").Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def new_figure(width: float, height: float) -> Any:
    """A figure that needs no display, and leaves pyplot's state alone."""
    figures = import_extra("matplotlib.figure", "plots")
    return figures.Figure(figsize=(width, height), layout="constrained")


def legend_below(ax: Any, *entries: Any, ncols: int) -> Any:
    """A legend under the axis's label, where it hides nothing, however large the axes are."""
    transforms = import_extra("matplotlib.transforms", "plots")
    lowered = ax.transAxes + transforms.ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": lowered}
    spacing = {"handletextpad": 0.4, "columnspacing": 1.2, "handlelength": 1.2}
    return ax.legend(*entries, ncols=ncols, fontsize="small", frameon=False, **place, **spacing)


def groups_of(y: Any, n: int) -> tuple[np.ndarray, list[Any]]:
    """Each row's group and each group's label, in sorted order where the labels have one.

    With no labels, or too many to tell apart in a figure, there is one group and no name.
    """
    if y is None:
        return np.zeros(n, int), []
    values = one_for_each_row("y", y, n)
    names, group = np.unique(
        values.astype(str) if values.dtype == object else values, return_inverse=True
    )
    return (group, names.tolist()) if len(names) <= MOST_GROUPS else groups_of(None, n)
