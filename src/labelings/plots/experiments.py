"""Figures of the memory and corruption experiments, from the rows of their tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from labelings.plots.axes import axes_or_new

Rows = Sequence[Mapping[str, Any]]


def memory_curves(rows: Rows, family: str, *, ax: Any = None) -> Any:
    """Each learner's median number of examples against the size of one family's classes."""
    ax = axes_or_new(ax)
    for learner, colour, own in _by_learner(rows, family):
        _needed_examples(ax, own, "hypotheses", colour, "-", learner)
    ax.set(title=family.capitalize(), xlabel="hypotheses", xscale="log")
    return _finish_examples(ax, rows)


def memory_tradeoff(rows: Rows, family: str, *, ax: Any = None) -> Any:
    """Each learner's median number of examples against its memory, on the largest class."""
    ax = axes_or_new(ax)
    largest = max(row["hypotheses"] for row in rows if row["class"] == family)
    for learner, colour, own in _by_learner(rows, family):
        last = [row for row in own if row["hypotheses"] == largest]
        _needed_examples(ax, last, "memory_bits", colour, "none", learner)
    ax.set(title=f"{largest:,} {family}", xlabel="memory in bits", xscale="log")
    return _finish_examples(ax, rows)


def corruption_curves(rows: Rows, corrupted: str, *, ax: Any = None) -> Any:
    """A network's errors, and on a second scale the mixing complexity, against the corruption."""
    ax = axes_or_new(ax)
    own = [row for row in rows if row["corrupted"] == corrupted]
    levels = [row["level"] for row in own]
    for name, colour in (("train", "C0"), ("test", "C1")):
        mean, low, high = (
            [row[f"{name}_error{end}"] for row in own] for end in ("", "_low", "_high")
        )
        ax.plot(levels, mean, "o-", color=colour, label=f"{name} error")
        ax.fill_between(levels, low, high, color=colour, alpha=0.2, linewidth=0)
    ax.set(xlabel=f"share of {corrupted} replaced at random", ylabel="error", ylim=(-0.02, 0.62))
    second = ax.twinx()
    low, high = ([row[f"mixing_{end}"] for row in own] for end in ("low", "high"))
    band = second.fill_between(levels, low, high, color="C2", alpha=0.5, label="mixing complexity")
    second.set(ylabel="mixing complexity", ylim=(0, 1.1 * max(row["mixing_high"] for row in rows)))
    ax.legend(handles=[*ax.get_lines(), band], loc="upper left")
    return ax


def _by_learner(rows: Rows, family: str) -> list[tuple[str, str, Rows]]:
    """Each learner's rows, with a colour that it keeps across the families."""
    groups: list[tuple[str, str, Rows]] = []
    for i, learner in enumerate(dict.fromkeys(row["learner"] for row in rows)):
        own = [row for row in rows if (row["class"], row["learner"]) == (family, learner)]
        if own:
            groups.append((learner, f"C{i}", own))
    return groups


def _needed_examples(ax: Any, rows: Rows, across: str, colour: str, line: str, label: str) -> None:
    """Medians with their intervals. A figure beyond the limit is drawn at it, as a triangle."""
    x = [row[across] for row in rows]
    median, low, high = (
        [row["max_examples"] if row[key] is None else row[key] for row in rows]
        for key in ("examples", "examples_low", "examples_high")
    )
    known = [i for i, row in enumerate(rows) if row["examples"] is not None]
    beyond = [i for i in range(len(rows)) if i not in known]
    ax.plot(x, median, marker="o", markevery=known, linestyle=line, color=colour, label=label)
    ax.plot(x, median, "^", markevery=beyond, color=colour, fillstyle="none", markersize=9)
    ax.vlines(x, low, high, color=colour, alpha=0.5)


def _finish_examples(ax: Any, rows: Rows) -> Any:
    ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    ax.set(ylabel="examples needed (△: more than this)", ylim=(0, 2 * rows[0]["max_examples"]))
    ax.legend(fontsize="small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.14))
    return ax
