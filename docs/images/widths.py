"""Make widths.png, beside this script, and print its numbers. It takes a few minutes."""

import math
import warnings
from pathlib import Path

from matplotlib.figure import Figure

import labelings as lb

HERE = Path(__file__).resolve().parent
WIDTHS = [1, 2, 3, 4, 5, 20, 24]
MARKERS = {"exact": "s", "statistical": "o", "heuristic": "x"}

X = lb.read(HERE.parent.parent / "examples" / "iris.csv", label="species").X
figure = Figure(figsize=(9, 3.6), layout="constrained")
left, right = figure.subplots(1, 2)


def mark(ax, width, interval, scale):
    low, value, high = (scale(x) for x in (interval.low, interval.value, interval.high))
    style = {"fmt": MARKERS[interval.kind], "color": "C1" if interval.kind == "heuristic" else "C0"}
    is_new = interval.kind not in ax.get_legend_handles_labels()[1]
    label = interval.kind if is_new else None
    ax.errorbar(width, value, [[value - low], [high - value]], capsize=3, label=label, **style)


warnings.simplefilter("ignore", lb.LabelingsWarning)  # each interval's width is on the figure
for width in WIDTHS:
    network = lb.Network(X, [width])
    count = network.estimate_count(rtol=0.2, rng=0)
    mixing = lb.mixing_complexity(network, size=3000, time_limit=None, rng=0)
    print(width, count, mixing, mixing.note, sep="\n  ", flush=True)
    if not str(count).startswith("between"):
        mark(left, width, count, math.log10)
    if "the class itself" in mixing.note:
        mark(right, width, mixing, float)

distinct = len({tuple(row) for row in X.tolist()})
left.axhline(distinct * math.log10(2), color="0.5", linestyle=":", label="every labeling")
right.axhline(math.sqrt(8 * len(X)), color="0.5", linestyle=":", label="a random class")
for ax, name in ((left, "log₁₀ of the count"), (right, "mixing complexity, from 3,000 draws")):
    ax.set(xscale="log", xlabel="neurons in the hidden layer", ylabel=name, ylim=(0, None))
    ax.set_xticks([1, 2, 3, 4, 5, 10, 20], [1, 2, 3, 4, 5, 10, 20])
    ax.minorticks_off()
    ax.legend(frameon=False, loc="lower right")
figure.savefig(HERE / "widths.png", dpi=110)
