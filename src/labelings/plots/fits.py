"""A best fit, with its errors and the rows on which nearly as good fits disagree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.checks import as_array, binary_labels, row_subset, shown
from labelings.errors import InputError, PrecisionError, import_extra
from labelings.models.fits import Fit, conditions_of
from labelings.models.layers import readable_layers
from labelings.plots.axes import axes_or_new, legend_below
from labelings.plots.plane import (
    frame_around,
    in_unit_square,
    output_of,
    rounded_layers,
    unit_pieces,
)
from labelings.plots.text import LITERAL, printable, span
from labelings.results import show_number

_NO_LABEL = 2  # as a row's class, after 0 and 1
_COLOURS = "#e08a2e", "#4a92cc", "#9a9a9a"
_GROUNDS = "#fdf3e7", "#e9f1f9"
_AMBIGUOUS, _OPEN, _INK = "#7d2a8f", "#dcb8e4", "#111111"
_MOST_BARS, _MOST_VECTOR_POINTS, _PIXELS = 40, 1000, 500


def best_fit(
    fit: Fit,
    y: Any,
    *,
    positive: Any = None,
    ambiguous: Any = None,
    columns: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """A fit of a neuron or a network, and the rows that it gets wrong.

    If it uses just two features, these are the points and its boundary. Otherwise they are the rows
    by their weighted sum: those of label 1 upward, and those of label 0 downward. A neuron's
    weights are those of `exact_weights()`.

    Args:
        fit: What `best_fit` returned.
        y: The labels that it was given.
        positive: As it was given.
        ambiguous: Rows to mark, such as those of `ambiguous_rows`.
        columns: The names of all the features; by default, those of the model's data frame.
        classes: Names for the labels 0 and 1.

    Example:
        >>> neuron, y = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
        >>> lb.plots.best_fit(neuron.best_fit(y), y).figure.savefig("fit.png")
    """
    if not isinstance(fit, Fit):
        raise InputError(f"Expected the fit that best_fit returns, not {type(fit).__name__}.")
    labels = binary_labels(y, len(fit.labels), positive)
    marked = (
        {} if ambiguous is None else {"ambiguous": row_subset("ambiguous", ambiguous, len(labels))}
    )
    return _draw(fit, labels.astype(int), marked, _title(fit), columns, classes, ax)


def multiplicity(
    found: Any,
    *,
    columns: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """The baseline fit of `Neuron.multiplicity`, with its errors and the ambiguous rows.

    The figure and the options are those of `best_fit`. Rows with no label are grey.

    Example:
        >>> neuron = lb.Neuron([[0], [1], [2], [3]])
        >>> found = neuron.multiplicity([0, 0, 1, 1], tolerance=0.25)
        >>> lb.plots.multiplicity(found).figure.savefig("multiplicity.png")
    """
    if not hasattr(found, "open_rows"):
        raise InputError(f"Expected what multiplicity returns, not {type(found).__name__}.")
    truth = np.full(len(found.fit.labels), _NO_LABEL)
    truth[found.labelled_rows] = found.y
    marked = {"ambiguous": found.ambiguous_rows}
    marked |= {"undecided": found.open_rows} if len(found.open_rows) else {}
    title = f"{_title(found.fit)}\nCompeting fits may have up to {show_number(found.max_errors)}"
    return _draw(found.fit, truth, marked, title, columns, classes, ax)


def _title(fit: Fit) -> str:
    errors = show_number(fit.errors)
    if fit.errors == fit.lower_bound:
        return f"Errors: {errors}, proved to be the fewest{conditions_of(fit)}"
    return (
        f"Errors: {errors}; the fewest{conditions_of(fit)} are {span(fit.lower_bound, fit.errors)}"
    )


@dataclass(frozen=True, eq=False)
class _Rows:
    """What a figure says of each row."""

    truth: np.ndarray  # 0, 1 or _NO_LABEL
    fitted: np.ndarray
    marks: list[tuple[np.ndarray, str]]  # masks, with their colours

    @property
    def wrong(self) -> np.ndarray:
        return self.truth == ~self.fitted


def _draw(
    fit: Fit,
    truth: np.ndarray,
    marked: dict[str, np.ndarray],
    title: str,
    columns: Sequence[str] | None,
    classes: Sequence[str] | None,
    ax: Any,
) -> Any:
    core, exact = readable_layers(fit)
    points, used = core.points.floats, np.flatnonzero((exact[0][0] != 0).any(axis=1))
    usual = core.columns or [f"feature {j}" for j in range(points.shape[1])]
    columns = _names("columns", columns, usual)
    classes = _names("classes", classes, ["label 0", "label 1"])
    masks = [np.isin(np.arange(len(truth)), rows) for rows in marked.values()]
    rows = _Rows(truth, fit.labels, list(zip(masks, (_AMBIGUOUS, _OPEN), strict=False)))
    sums, threshold = _sums(points, exact)
    ax, pair = axes_or_new(ax), np.arange(2) if points.shape[1] == 2 else used
    if len(pair) == 2 and _has_frame(points[:, pair]):
        (weights, bias), *later = exact
        if not later and (sums == 0).any() and (sums == np.rint(sums)).all():
            bias = bias + Fraction(1, 2)  # so that the boundary runs between the points
        _plane(ax, points[:, pair], rounded_layers([(weights[pair], bias), *later]), rows)
        ax.set_xlabel(printable(columns[pair[0]], 36), **LITERAL)
        ax.set_ylabel(printable(columns[pair[1]], 28), **LITERAL)
    else:
        _bars(ax, sums, threshold, rows)
    ax.set_title(title)
    _legend(ax, rows, [*(printable(name, 18) for name in classes), "no label"], list(marked))
    return ax


def _has_frame(points: np.ndarray) -> bool:
    with suppress(PrecisionError):
        frame_around(points)
        return True
    return False


def _names(what: str, given: Any, usual: Sequence[str]) -> list[str]:
    if given is not None and as_array(what, given).shape != (len(usual),):
        raise InputError(f"{what} must hold {len(usual):,} names, not {shown(given)}.")
    return list(usual if given is None else given)


def _sums(points: np.ndarray, layers: list[Any]) -> tuple[np.ndarray, float]:
    """The output neuron's sums with its bias, and its threshold. Short weights keep their scale."""
    is_short = all(np.abs(part).max(initial=0) < 2**53 for layer in layers for part in layer)
    values = np.nan_to_num(points)
    with np.errstate(all="ignore"):
        for weights, bias in layers if is_short else rounded_layers(layers):
            sums = values @ weights.astype(float) + bias.astype(float)
            values = sums >= 0
    return np.nan_to_num(sums[:, 0]).clip(-1e300, 1e300), 0 - float(bias[0])


def _plane(ax: Any, points: np.ndarray, layers: list[Any], rows: _Rows) -> None:
    corner, size = frame_around(points)
    layers = in_unit_square(layers, corner, size)
    grid = (np.indices((_PIXELS, _PIXELS)).T + 0.5) / _PIXELS  # [up, across, coordinate]
    (left, bottom), (right, top) = corner, corner + size
    grounds = import_extra("matplotlib.colors", "plots").to_rgba_array(_GROUNDS)
    frame = {"extent": (left, right, bottom, top), "origin": "lower", "aspect": "auto"}
    ax.imshow(grounds[output_of(layers, grid).astype(int)], **frame)
    for piece in corner + size * unit_pieces(layers):
        ax.plot(*piece.T, color=_INK, linewidth=1)
    _scatter(ax, points, rows)
    ax.set(xlim=(left, right), ylim=(bottom, top))


def _scatter(ax: Any, points: np.ndarray, rows: _Rows) -> None:
    """A disc's area grows with its rows. Where both labels share a point, each has half a disc."""
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    place_of, marker = place_of.ravel(), import_extra("matplotlib.markers", "plots").MarkerStyle
    most = np.bincount(place_of).max()
    smallest = float(np.clip(5000 / len(places), 4, 30))
    each = min(smallest / 2, 500 / most)

    def scatter(mask: np.ndarray, scale: float, extra: float = 0, **style: Any) -> None:
        sizes = np.bincount(place_of[mask], minlength=len(places))
        areas = scale * (smallest + each * (sizes[sizes > 0] - 1))
        crowded = len(places) > _MOST_VECTOR_POINTS
        ax.scatter(*places[sizes > 0].T, (np.sqrt(areas) + extra) ** 2, rasterized=crowded, **style)

    has = [np.isin(place_of, place_of[rows.truth == label]) for label in (0, 1)]
    shared = has[0] & has[1]
    style: dict[str, Any] = {"linewidths": 0.3, "edgecolors": "white", "zorder": 3}
    for mask, colour in rows.marks:
        for part, scale in ((mask & ~shared, 1), (mask & shared, 2)):
            scatter(part, scale, np.sqrt(smallest), color=colour, linewidths=0, zorder=2)
    scatter(rows.truth == _NO_LABEL, 1, facecolors=_COLOURS[_NO_LABEL], **style)
    for label, half in enumerate(("left", "right")):
        own = rows.truth == label
        scatter(own & ~shared, 1, facecolors=_COLOURS[label], **style)
        scatter(own & shared, 2, facecolors=_COLOURS[label], marker=marker("o", half), **style)
    crosses = np.unique(points[rows.wrong], axis=0)
    ax.scatter(*crosses.T, 0.8 * smallest, _INK, marker="x", linewidths=smallest / 35, zorder=4)


def _bars(ax: Any, sums: np.ndarray, threshold: float, rows: _Rows) -> None:
    """No bar straddles the threshold. Exact labels, not rounded sums, put a row on its side."""
    reach = max(sums.max(), 0) - min(sums.min(), 0)
    is_whole = (sums == np.rint(sums)).all()
    width = max(np.ceil(reach / _MOST_BARS), 1) if is_whole else reach / _MOST_BARS
    bars, border = np.floor(sums / width).astype(int), threshold - 0.5 * is_whole
    bars = np.where(rows.fitted, np.maximum(bars, 0), np.minimum(bars, -1))
    first, last = min(bars.min(), -1), max(bars.max(), 0)
    middles = (np.arange(first, last + 1) + 0.5) * width + border
    is_up = np.where(rows.truth == _NO_LABEL, rows.fitted, rows.truth == 1)
    classes = [(rows.truth == k, colour) for k, colour in enumerate(_COLOURS)]
    for side, on_side in ((1, is_up), (-1, ~is_up)):
        ends, left = np.zeros(len(middles)), on_side
        for mask, colour in [*rows.marks, *classes]:
            heights = side * np.bincount(bars[left & mask] - first, minlength=len(middles))
            some = heights != 0
            ax.bar(middles[some], heights[some], 0.9 * width, ends[some], color=colour, zorder=2)
            ends, left = ends + heights, left & ~mask
        wrong = np.unique(bars[on_side & rows.wrong] - first)
        ax.scatter(middles[wrong], ends[wrong], 22, _INK, marker="x", linewidths=0.9, zorder=4)
    edges = middles[0] - width, border, middles[-1] + width
    for k, ground in enumerate(_GROUNDS):
        ax.axvspan(*edges[k : k + 2], color=ground, linewidth=0, zorder=0)
    ax.axvline(border, color=_INK, linewidth=1)
    ax.axhline(0, color="white", linewidth=0.8, zorder=3)
    ax.use_sticky_edges = False
    ax.set(xlim=edges[::2], xlabel=f"weighted sum (threshold {threshold:.15g})", ylabel="rows")
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.yaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
    ax.xaxis.get_major_locator().set_params(integer=bool(is_whole))


def _legend(ax: Any, rows: _Rows, classes: list[str], marks: list[str]) -> None:
    """Below the axes, where it can hide nothing."""
    entries = [(classes[k], rows.truth == k, "o", _COLOURS[k]) for k in (1, 0, _NO_LABEL)]
    entries = entries if (rows.truth == _NO_LABEL).any() else entries[:2]
    entries.append(("wrong", rows.wrong, "x", _INK))
    entries += [(name, m, "o", colour) for name, (m, colour) in zip(marks, rows.marks, strict=True)]
    line = import_extra("matplotlib.lines", "plots").Line2D
    handles = [line([], [], linestyle="", marker=shape, color=c) for _, _, shape, c in entries]
    legend = legend_below(ax, handles, ["label"] * len(handles), ncols=2 + (len(entries) != 4))
    for text, (name, mask, _, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=f"{name} ({mask.sum():,})", **LITERAL)
