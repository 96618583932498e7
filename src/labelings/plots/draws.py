"""Figures of a set of draws: the labels themselves, how they split the rows, and who agrees."""

import math
from typing import Any

import numpy as np

from labelings.bool_tables import row_keys, row_slices
from labelings.checks import as_array
from labelings.errors import InputError
from labelings.intervals import chance
from labelings.models.draws import Draws
from labelings.models.model import core_behind
from labelings.plots.axes import axes_or_new, groups_of, legend_below
from labelings.plots.text import LITERAL, is_random_weights, law_name, printable, show_margin
from labelings.results import Interval

_CONFIDENCE = 0.95
MOST_ROWS = 200
_MOST_RASTER_DRAWS = 200
_MOST_CHOSEN_ROWS = 4096
_DRAWS_PER_BLOCK = 2048


def raster(draws: Draws, *, rows: Any = None, y: Any = None, ax: Any = None) -> Any:
    """The labels of the first 200 draws, one draw to a line, dark where the label is 1.

    Args:
        draws: What `sample` returned.
        rows: The rows to show, in order. By default all, or 200 evenly spaced ones.
        y: A label for each row of the data. Up to 10 labels group the rows and name the groups.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> ax = lb.plots.raster(neuron.sample(50, rng=0))
        >>> ax.figure.savefig("raster.png")
    """
    shown, group, names = _arranged(draws, rows, y)
    ax = axes_or_new(ax)
    labels = _labels_on(draws.packed[:_MOST_RASTER_DRAWS], shown)
    shade = "Oranges" if is_random_weights(draws.guarantee) else "Blues"
    ax.imshow(labels, cmap=shade, vmin=-0.08, vmax=1.25, aspect="auto", interpolation="none")
    ax.set(title=law_name(draws.guarantee), ylabel="draw")
    ax.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    _mark_rows(ax.xaxis, shown, group, names, core_behind(draws).n)
    return ax


def agreement(draws: Draws, *, rows: Any = None, y: Any = None, ax: Any = None) -> Any:
    """For each pair of rows, the share of the draws that give both the same label.

    The colour bar states a margin that holds for all the pairs at once, with 95% confidence. The
    options are as for `raster`.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> ax = lb.plots.agreement(neuron.sample(50, rng=0))
        >>> ax.figure.savefig("agreement.png")
    """
    shown, group, names = _arranged(draws, rows, y)
    ax = axes_or_new(ax)
    products = np.zeros((len(shown), len(shown)))
    for start in range(0, len(draws), _DRAWS_PER_BLOCK):
        signs = 2.0 * _labels_on(draws.packed[start : start + _DRAWS_PER_BLOCK], shown) - 1
        products += signs.T @ signs
    shares = (1 + products / len(draws)) / 2
    image = ax.imshow(shares, cmap="RdBu", vmin=0, vmax=1, interpolation="none")
    margin = agreement_margin(draws, len(shown))
    within = "" if margin is None else f", {show_margin(margin)} ({_level(draws)})"
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=f"same label{within}")
    ax.set(title=law_name(draws.guarantee))
    for axis in (ax.xaxis, ax.yaxis):
        _mark_rows(axis, shown, group, names, core_behind(draws).n)
    return ax


def balance(draws: Draws, *, ax: Any = None) -> Any:
    """The cumulative distribution of the number of rows that get a draw's rarer label.

    Its band holds along the whole curve with 95% confidence. Pass the same `ax` again to compare.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> ax = lb.plots.balance(neuron.sample(50, rng=0))
        >>> ax.figure.savefig("balance.png")
    """
    check_draws(draws)
    ax = axes_or_new(ax)
    half = core_behind(draws).n // 2
    shares = np.bincount(rarer_label_rows(draws), minlength=half + 1).cumsum() / len(draws)
    edges, name = np.arange(half + 2) - 0.5, law_name(draws.guarantee)
    heights = np.append(shares, 1)
    (line,) = ax.step(edges, heights, where="post", label=name)
    if (margin := _margin(draws, 1)) is not None:
        low, high = np.maximum(heights - margin, 0), np.minimum(heights + margin, 1)
        style = {"color": line.get_color(), "alpha": 0.25, "linewidth": 0}
        ax.fill_between(edges, low, high, step="post", **style)
        line.set_label(f"{name}\n{show_margin(margin)} ({_level(draws)})")
    ax.set(xlabel="rows with the rarer label", ylabel="cumulative share of draws")
    ax.set(title="How evenly the draws split the rows", xlim=edges[[0, -1]], ylim=(0, 1.03))
    ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    legend_below(ax, ncols=2)
    return ax


def check_draws(draws: Any) -> None:
    core_behind(draws)
    if not len(draws):
        raise InputError("There are no draws to plot.")


def rarer_label_rows(draws: Draws) -> np.ndarray:
    """For each draw, the number of rows on its smaller side."""
    packed = draws.packed
    parts = [np.bitwise_count(packed[some]).sum(axis=1) for some in row_slices(packed)]
    ones = np.concatenate(parts).astype(np.int64)
    return np.minimum(ones, core_behind(draws).n - ones)


def distinct(draws: Draws) -> int:
    return len(np.unique(row_keys(draws.packed)))


def chance_of_one_label(draws: Draws) -> Interval:
    """The chance that a draw gives every row the same label."""
    share, size = float(np.mean(rarer_label_rows(draws) == 0)), _effective_size(draws)
    return chance(share * size, size, _CONFIDENCE, independent=draws.guarantee.steps is None)


def _effective_size(draws: Draws) -> float:
    """The number of independent draws that these are worth; for a chain, an estimate."""
    ess = draws.guarantee.ess
    return len(draws) if ess is None else min(max(float(np.nan_to_num(ess)), 1), len(draws))


def agreement_margin(draws: Draws, rows: int) -> float | None:
    return _margin(draws, max(math.comb(rows, 2), 1))


def _margin(draws: Draws, shares: int) -> float | None:
    """Hoeffding's margin for so many shares at once. For one, it is also the DKW band's.

    A batch of `enumerate`, or draws that were picked out, are no random sample, and have none.
    """
    if draws.guarantee.method in ("enumerate", "picked"):
        return None
    return min(
        math.sqrt(math.log(2 * shares / (1 - _CONFIDENCE)) / (2 * _effective_size(draws))), 1
    )


def _level(draws: Draws) -> str:
    return f"{_CONFIDENCE:.0%}" if draws.guarantee.steps is None else "heuristic"


def _labels_on(packed: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (packed[:, rows >> 3] >> (7 - (rows & 7)).astype(np.uint8)) & 1


def _arranged(draws: Draws, rows: Any, y: Any) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """The rows to show, in order; the group of each; and the groups' labels."""
    check_draws(draws)
    n = core_behind(draws).n
    group, names = groups_of(y, n)
    if rows is None:
        rows = np.linspace(0, n - 1, min(n, MOST_ROWS)).round().astype(int)
    rows = as_array("rows", rows)
    is_list = rows.ndim == 1 and rows.dtype.kind in "iu" and 0 < len(rows) <= _MOST_CHOSEN_ROWS
    if not is_list or rows.min() < 0 or rows.max() >= n:
        raise InputError(f"rows must list 1 to {_MOST_CHOSEN_ROWS:,} indices from 0 to {n - 1}.")
    rows = rows[np.argsort(group[rows], kind="stable")]
    return rows, group[rows], names


def _mark_rows(axis: Any, shown: np.ndarray, group: np.ndarray, names: list[Any], n: int) -> None:
    """Name the groups along an axis, or else the rows, if their numbers are in order."""
    is_across = axis.axis_name == "x"
    if is_across:
        axis.set_label_text("rows" if len(shown) == n else f"{len(shown):,} of {n:,} rows")
    if names:
        present, starts, sizes = np.unique(group, return_index=True, return_counts=True)
        room = np.maximum(33 * sizes // len(shown), 3)
        texts = [printable(names[g], k) for g, k in zip(present, room, strict=True)]
        turned = {} if is_across else {"rotation": 90, "va": "center"}
        axis.set_ticks(starts + sizes / 2 - 0.5, texts, **turned, **LITERAL)
        axis.set_ticks(starts[1:] - 0.5, minor=True)
        axis.set_tick_params(which="major", length=0)
        axis.set_tick_params(which="minor", length=8)
    elif len(shown) <= 12 or (np.diff(shown) > 0).all():
        places = np.unique(np.linspace(0, len(shown) - 1, 12 if len(shown) <= 12 else 5).round())
        axis.set_ticks(places, [str(row) for row in shown[places.astype(int)]])
    else:
        axis.set_ticks([])
