"""Make widths.png, beside this script, and print its numbers. It takes five minutes on one core."""

import math
import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import labelings as lb
from labelings.capacity.from_draws import limits_from_draws
from labelings.models.model import core_of
from labelings.networks.slice_chain.chain import SliceChain
from labelings.parallel import Runner, Seed
from labelings.sampling.ensemble import Ensemble
from labelings.sampling.sampler import concatenated

HERE = Path(__file__).resolve().parent
X = lb.read(HERE.parent.parent / "examples" / "iris.csv", label="species").X
DISTINCT = len({tuple(row) for row in X.tolist()})
WIDTHS, DRAWS = range(1, 13), 2000
DEPTHS = {1: "one hidden layer", 2: "two, equally wide"}


def measure(width, depth):
    """The chain draws wherever no method with a known distance from uniform is quick."""
    network = lb.Network(X, [width] * depth)
    count = network.estimate_count(rtol=0.3, rng=0)
    method = "exact" if width <= 2 else "chain" if width <= 11 else "fitted"
    if method == "chain":  # one chain for all widths, so that they compare
        core = core_of(network)
        chains = Ensemble(SliceChain.of(core.shape), Seed(0), Runner())
        draws = core.draws_of(concatenated(list(chains.batches(DRAWS, 8, math.inf))))
    else:
        draws = network.sample(DRAWS, method=method, rng=0)
    # As `mixing_complexity` does, but with a budget for the search alone. The exact draws and the
    # chain's give each labeling and its negative one chance.
    search = Runner().limited_to(4)
    mixing = limits_from_draws(draws.labels, method != "fitted", 0.05, 0, Seed(0), search)
    print([width] * depth, count, count.note, draws.guarantee, sep="\n  ")
    print(f"  mixing {mixing.value:.1f}, from {mixing.low:.1f} to {mixing.high:.1f}", flush=True)
    return count, mixing, method


def mark(ax, x, limits, colour, marker, *, filled=True):
    low, middle, high = limits
    ax.vlines(x, low, high, color=colour, linewidth=1, alpha=0.6)
    ax.plot(x, middle, marker, color=colour, markersize=5, mfc=colour if filled else "white")


def key(label, marker="", **style):
    return Line2D([], [], label=label, marker=marker, **{"linestyle": "", "color": "0.3", **style})


def draw(results):
    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for (width, depth), (count, mixing, method) in results.items():
        x, colour = width + 0.24 * (depth - 1.5), f"C{depth - 1}"
        is_bound = str(count).startswith("between")
        ends = count.low, count.low if is_bound else count.value, count.high
        mark(left, x, [math.log2(end) for end in ends], colour, "^" if is_bound else "o")
        ends = mixing.low, mixing.value, mixing.high
        mark(right, x, ends, colour, "o", filled=method != "chain")
    left.axhline(DISTINCT, color="0.5", linestyle=":")
    right.axhline(2 * math.sqrt(len(X)), color="0.5", linestyle=":")
    depths = [key(name, color=f"C{depth - 1}", linestyle="-") for depth, name in DEPTHS.items()]
    counts = [key("estimate", "o"), key("lower limit", "^"), key("every labeling", linestyle=":")]
    draws = [key("exact or fitted draws", "o"), key("the chain's draws", "o", mfc="white")]
    draws.append(key("the most that two equal rows allow", linestyle=":"))
    for ax, name, keys in (
        (left, "log₂ of the count", depths + counts),
        (right, f"mixing complexity, from {DRAWS:,} draws", draws),
    ):
        ax.set(xlabel="neurons in each hidden layer", xticks=WIDTHS, ylabel=name, ylim=(0, None))
        ax.legend(handles=keys, frameon=False, loc="lower right")
    figure.savefig(HERE / "widths.png", dpi=110)


if __name__ == "__main__":
    warnings.simplefilter("ignore", lb.LabelingsWarning)  # each interval's width is on the figure
    draw({(width, depth): measure(width, depth) for depth in DEPTHS for width in WIDTHS})
