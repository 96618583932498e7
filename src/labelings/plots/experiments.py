"""The panels of each experiment's figure, from the rows of its table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]


def conductance_panels(rows: Rows, chambers: Any, gaps: Any, vertices: Any, steps: Any) -> None:
    """The best cuts found, over a band down to Cheeger's bound. Claims are dotted."""
    for ax, graph in ((chambers, "chamber"), (vertices, "vertex")):
        ax.set_title(f"Conductance of the {graph} graph")
        for d, colour, own in _by_dimension(rows, graph):
            ax.plot(own["n"], own["conductance_high"], "o-", color=colour, label=f"d = {d}")
            limits = own["conductance_low"], own["conductance_high"]
            ax.fill_between(own["n"], *limits, color=colour, alpha=0.12, linewidth=0)
            if None not in own["claimed_floor"]:
                ax.plot(own["n"], own["claimed_floor"], ":", color=colour, label=own["claim"][0])
    gaps.set_title("Spectral gap of the chamber graph")
    for d, colour, own in _by_dimension(rows, "chamber"):
        gaps.plot(own["n"], own["spectral_gap"], "o-", color=colour, label=f"d = {d}")
    for d, colour, own in _by_dimension(rows, "bottleneck"):
        for ax, key in ((chambers, "conductance_high"), (gaps, "spectral_gap")):
            ax.plot(own["n"], own[key], "x--", color=colour, label=f"Remark 1, d = {d}")
    steps.set_title("Steps of the lazy walk to within ¼ of uniform")
    for d, colour, own in _by_dimension(rows, "lazy-walk"):
        steps.plot(own["n"], own["steps"], "o-", color=colour, label=f"d = {d}")
        steps.plot(own["n"], own["step_bound"], ":", color=colour, label="Theorem 5")
    for ax in (chambers, gaps, vertices, steps):
        ax.set(xlabel="hyperplanes, n", xscale="log", yscale="log")
        ax.legend(fontsize="small", ncols=2)


def memory_panels(rows: Rows, thresholds: Any, parities: Any, tradeoff: Any) -> None:
    """Each learner's median number of examples: by the class's size, and then by its memory."""
    for ax, family in ((thresholds, "thresholds"), (parities, "parities")):
        ax.set(title=family.capitalize(), xlabel="hypotheses")
        for learner, colour, own in _by_learner(rows, family):
            _needed_examples(ax, own, "hypotheses", colour, "-", learner)
    largest = max(row["hypotheses"] for row in rows if row["class"] == "parities")
    tradeoff.set(title=f"{largest:,} parities", xlabel="memory in bits")
    for learner, colour, own in _by_learner(rows, "parities"):
        last = [row for row in own if row["hypotheses"] == largest]
        _needed_examples(tradeoff, last, "memory_bits", colour, "none", learner)
    for ax in (thresholds, parities, tradeoff):
        ax.set_xscale("log")
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.set(ylabel="examples needed (△: more than this)", ylim=(0, 2 * rows[0]["max_examples"]))
        ax.legend(fontsize="small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.14))


def corruption_panels(rows: Rows, labels: Any, pixels: Any) -> None:
    """A network's errors, and on a second scale the mixing complexity, against the corruption."""
    highest = max(row["mixing_high"] for row in rows)
    for ax, spoilt in ((labels, "labels"), (pixels, "pixels")):
        own = _columns([row for row in rows if row["corrupted"] == spoilt])
        for name, colour in (("train", "C0"), ("test", "C1")):
            mean, low, high = (own[f"{name}_error{end}"] for end in ("", "_low", "_high"))
            ax.plot(own["level"], mean, "o-", color=colour, label=f"{name} error")
            ax.fill_between(own["level"], low, high, color=colour, alpha=0.2, linewidth=0)
        ax.set(xlabel=f"share of {spoilt} replaced at random", ylabel="error", ylim=(-0.02, 0.62))
        second, limits = ax.twinx(), (own["mixing_low"], own["mixing_high"])
        second.set(ylabel="mixing complexity", ylim=(0, 1.1 * highest))
        band = second.fill_between(own["level"], *limits, color="C2", alpha=0.5)
        band.set_label("mixing complexity")
        ax.legend(handles=[*ax.get_lines(), band], loc="upper left")


def _columns(rows: Rows) -> dict[str, list[Any]]:
    return {key: [row[key] for row in rows] for key in rows[0]}


def _by_dimension(rows: Rows, graph: str) -> Iterator[tuple[int, str, dict[str, list[Any]]]]:
    for k, d in enumerate(dict.fromkeys(row["d"] for row in rows)):
        if own := [row for row in rows if (row["graph"], row["d"]) == (graph, d)]:
            yield d, f"C{k}", _columns(own)


def _by_learner(rows: Rows, family: str) -> Iterator[tuple[str, str, Rows]]:
    """Each learner's rows, with a colour that it keeps across the families."""
    for k, learner in enumerate(dict.fromkeys(row["learner"] for row in rows)):
        if own := [row for row in rows if (row["class"], row["learner"]) == (family, learner)]:
            yield learner, f"C{k}", own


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
