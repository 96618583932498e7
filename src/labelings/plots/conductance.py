"""Figures of the conductance experiment, from the rows of its table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from labelings.plots.axes import axes_or_new

Rows = Sequence[Mapping[str, Any]]


def conductance_curves(rows: Rows, graph: str, *, ax: Any = None) -> Any:
    """The best cuts found, over a band down to Cheeger's bound, beside the paper's floor."""
    ax = axes_or_new(ax)
    for d, colour, own in _by_dimension(rows, graph):
        ax.plot(own["n"], own["conductance_high"], "o-", color=colour, label=f"d = {d}")
        limits = own["conductance_low"], own["conductance_high"]
        ax.fill_between(own["n"], *limits, color=colour, alpha=0.12, linewidth=0)
        if None not in own["claimed_floor"]:
            ax.plot(own["n"], own["claimed_floor"], ":", color=colour, label=own["claim"][0])
    for d, colour, own in _by_dimension(rows, "bottleneck") if graph == "chamber" else []:
        ax.plot(own["n"], own["conductance_high"], "x--", color=colour, label=f"Remark 1, d = {d}")
    return _finish(ax, f"Conductance of the {graph} graph")


def gap_curves(rows: Rows, *, ax: Any = None) -> Any:
    ax = axes_or_new(ax)
    for graph, style, name in (("chamber", "o-", ""), ("bottleneck", "x--", "Remark 1, ")):
        for d, colour, own in _by_dimension(rows, graph):
            ax.plot(own["n"], own["spectral_gap"], style, color=colour, label=f"{name}d = {d}")
    return _finish(ax, "Spectral gap of the chamber graph")


def step_curves(rows: Rows, *, ax: Any = None) -> Any:
    ax = axes_or_new(ax)
    for d, colour, own in _by_dimension(rows, "lazy-walk"):
        ax.plot(own["n"], own["steps"], "o-", color=colour, label=f"d = {d}")
        ax.plot(own["n"], own["step_bound"], ":", color=colour, label="Theorem 5")
    return _finish(ax, "Steps of the lazy walk to within ¼ of uniform")


def _by_dimension(rows: Rows, graph: str) -> Iterator[tuple[int, str, dict[str, list[Any]]]]:
    for k, d in enumerate(dict.fromkeys(row["d"] for row in rows)):
        if own := [row for row in rows if (row["graph"], row["d"]) == (graph, d)]:
            yield d, f"C{k}", {key: [row[key] for row in own] for key in own[0]}


def _finish(ax: Any, title: str) -> Any:
    ax.set(title=title, xlabel="hyperplanes, n", xscale="log", yscale="log")
    ax.legend(fontsize="small", ncols=2)
    return ax
