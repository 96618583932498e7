"""Points in the plane, with the decision boundaries of some draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelings.checks import as_array, shown
from labelings.errors import InputError, PrecisionError, import_extra
from labelings.models.draws import Draws
from labelings.models.layers import layers_of
from labelings.models.model import core_behind
from labelings.plots.axes import axes_or_new, groups_of
from labelings.plots.draws import check_draws
from labelings.plots.text import LITERAL, is_random_weights, law_name, printable

Layers = list[tuple[np.ndarray, np.ndarray]]  # the weights and biases of each

_MOST_DRAWS = 500
_MOST_VECTOR_POINTS = 1000
_STEP_ASIDE = 1e-7  # of the frame's size
_FINEST_FRAME, _LARGEST_ENTRY = 1e-12, 1e150
_MARKERS = "os^DvPX<>p"
_FILLS = ("#111111", "#ffffff", "#f0c808", "#009e73", "#cc79a7")


def boundaries(
    draws: Draws, *, y: Any = None, columns: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """The points of a model on two features, and the boundaries of the first 500 draws.

    A labeling has many boundaries; this shows that of the draw's own weights.

    Args:
        draws: What `sample` returned, for a `Neuron` or a `Network`.
        y: A label for each point. Up to 10 labels get markers of their own.
        columns: The names of the two features.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> ax = lb.plots.boundaries(neuron.sample(50, rng=0))
        >>> ax.figure.savefig("boundaries.png")
    """
    check_draws(draws)
    data = core_behind(draws).points
    if data is None or data.shape[1] != 2:
        raise InputError("Boundaries need the draws of a Neuron or a Network on two features.")
    if columns is not None and as_array("columns", columns).shape != (2,):
        raise InputError(f"columns must hold two names, not {shown(columns)}.")
    points, draws = data.floats, draws[:_MOST_DRAWS]
    group, names = groups_of(y, len(points))
    corner, size = frame_around(points)
    ax = axes_or_new(ax)
    pieces = boundary_pieces(draws)
    lines = import_extra("matplotlib.collections", "plots").LineCollection(
        np.concatenate(pieces),
        colors="C1" if is_random_weights(draws.guarantee) else "C0",
        alpha=float(np.clip(4 / np.sqrt(len(draws)), 0.15, 0.9)),
        linewidths=0.9,
        zorder=1,
    )
    ax.add_collection(lines)
    _scatter(ax, points, group, names)
    ax.set(xlim=(corner[0], corner[0] + size[0]), ylim=(corner[1], corner[1] + size[1]))
    in_view = sum(len(own) > 0 for own in pieces)
    ax.set_title(f"{law_name(draws.guarantee)}\n{in_view:,} of {len(draws):,} boundaries in view")
    across, up = ("feature 0", "feature 1") if columns is None else columns
    ax.set_xlabel(printable(across, 36), **LITERAL)
    ax.set_ylabel(printable(up, 28), **LITERAL)
    return ax


def frame_around(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower left corner and the size of a box that holds the points with room to spare."""
    reach = np.abs(points).max(axis=0)
    if not (reach < _LARGEST_ENTRY).all() or ((reach > 0) & (reach < 1 / _LARGEST_ENTRY)).any():
        raise PrecisionError("The values are too large or too small to draw. Scale the columns.")
    low, spread = points.min(axis=0), np.ptp(points, axis=0)
    if ((spread > 0) & (spread < _FINEST_FRAME * reach)).any():
        raise PrecisionError("The values differ too little for their size. Shift the columns.")
    room = np.where(spread > 0, 0.08 * spread, np.maximum(0.08 * reach, 0.5))
    return low - room, spread + 2 * room


def boundary_pieces(draws: Any) -> list[np.ndarray]:
    """For each draw, the segments `[segment, end, coordinate]` across which its output changes."""
    data = core_behind(draws).points
    assert data is not None
    corner, size = frame_around(data.floats)
    in_frame = (in_unit_square(layers, corner, size) for layers in _float_layers(draws))
    return [corner + size * unit_pieces(layers) for layers in in_frame]


def in_unit_square(layers: Layers, corner: np.ndarray, size: np.ndarray) -> Layers:
    """The same network, in coordinates that make a frame the unit square."""
    (weights, bias), *later = layers
    return [(weights * size[:, None], bias + corner @ weights), *later]


def _float_layers(draws: Any) -> list[Layers]:
    """Each draw's layers. Rounded fractions may mislabel a point, but by far less than a pixel."""
    try:
        return [layers_of(draws, i, exact=False) for i in range(len(draws))]
    except PrecisionError:
        return [rounded_layers(layers_of(draws, i, exact=True)) for i in range(len(draws))]


def rounded_layers(exact: Layers) -> Layers:
    layers = []
    for weights, bias in exact:
        stacked = np.vstack([weights, bias])
        largest = np.abs(stacked).max(axis=0)
        scaled = (stacked / np.where(largest > 0, largest, 1)).astype(float)
        layers.append((scaled[:-1], scaled[-1]))
    return layers


def unit_pieces(layers: Layers) -> np.ndarray:
    """The boundary within the unit square.

    It lies on the first layer's lines. Each is cut where it meets another or the square's sides,
    and a piece is kept if the output differs on its two sides.
    """
    weights, bias = layers[0]
    lengths = np.hypot(*weights)
    cuts_square = (lengths > 0) & (np.abs(bias) <= 2 * lengths)
    normals = (weights[:, cuts_square] / lengths[cuts_square]).T
    offsets = bias[cuts_square] / lengths[cuts_square]
    all_normals = np.vstack([normals, np.eye(2), np.eye(2)])
    all_offsets = np.concatenate([offsets, [0, 0, -1, -1]])
    kept = [np.empty((0, 2, 2))]
    for normal, offset in zip(normals, offsets, strict=True):
        foot, along = -offset * normal, np.array([-normal[1], normal[0]])
        slopes = all_normals @ along
        meets = np.abs(slopes) > 1e-12
        stops = np.unique(-(all_normals @ foot + all_offsets)[meets] / slopes[meets])
        ends = foot + stops[:, None] * along
        middles, aside = (ends[1:] + ends[:-1]) / 2, _STEP_ASIDE * normal
        changes = output_of(layers, middles + aside) != output_of(layers, middles - aside)
        inside = ((middles > 0) & (middles < 1)).all(axis=1)
        kept.append(np.stack([ends[:-1], ends[1:]], axis=1)[changes & inside])
    return np.concatenate(kept)


def output_of(layers: Layers, values: np.ndarray) -> np.ndarray:
    for weights, bias in layers:
        values = values @ weights + bias >= 0
    return values[..., 0]


def _scatter(ax: Any, points: np.ndarray, group: np.ndarray, names: list[Any]) -> None:
    crowded = len(points) > _MOST_VECTOR_POINTS
    handles = [
        ax.scatter(
            *points[group == g].T,
            s=3 if crowded else 20,
            marker=_MARKERS[g],
            facecolors=_FILLS[g % len(_FILLS)],
            edgecolors="#111111",
            linewidths=0.15 if crowded else 0.6,
            rasterized=crowded,
            zorder=2,
        )
        for g in range(max(len(names), 1))
    ]
    if names:
        aside = crowded or len(names) > 5  # inside the frame, it would hide points
        # Matplotlib drops a label that starts with an underscore, so the texts are set afterwards.
        legend = ax.legend(
            handles,
            ["label"] * len(names),
            **({"loc": "upper left", "bbox_to_anchor": (1, 1)} if aside else {"loc": "best"}),
            fontsize="small",
            markerscale=2.5 if crowded else 1,
            handletextpad=0.1,
            framealpha=0.9,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=printable(name, 16), **LITERAL)
