"""The conductance experiment: Wu and Santhanam's graphs, beside what they claim of them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from labelings import graphs
from labelings.combinatorics import binomial_sum
from labelings.models.arrangement import Arrangement
from labelings.parallel import Rng, Seed
from labelings.parallel.progress import track

EPSILON = 0.25
_MOST_TIMED = 700  # vertices, for following the walk from every start
_MOST_LAZY = 3000


def general_position(n: int, d: int, rng: np.random.Generator) -> Arrangement:
    """`n` random affine hyperplanes in dimension `d`. Only general position gives this count."""
    while True:
        planes = Arrangement(rng.standard_normal((n, d)), rng.standard_normal(n))
        if planes.count(workers=1, progress=False) == binomial_sum(n, d):
            return planes


def bottleneck(lines: int, d: int) -> Arrangement:
    """Remark 1: the plane `z = 0`, and the cone over a grid with so many lines along each axis.

    Of the `(lines + 1)^(d − 1)` chambers on either side of the plane, only `2^(d − 1)` touch it.
    """
    axes = np.eye(d, dtype=int)
    grid = [axes[i] - c * axes[-1] for i in range(d - 1) for c in range(lines)]
    return Arrangement([axes[-1], *grid])


def step_bound(gap: float, vertices: int) -> int:
    """Theorem 5's steps, for a regular graph with this gap and a walk that stays put half the time.

    After t steps the distance from uniform is at most √vertices · exp(−t · gap / 2) / 2.
    """
    return math.ceil(2 / gap * math.log(math.sqrt(vertices) / (2 * EPSILON)))


def conductance_experiment(
    dimensions: Sequence[int], most_vertices: int, rng: Rng
) -> list[dict[str, Any]]:
    """One row for each graph, on arrangements of rising size with so many chambers or fewer."""
    generator = Seed.of(rng).generator()
    rows: list[dict[str, Any]] = []
    cases = [
        (d, n) for d in dimensions for n in _rising(d + 1) if binomial_sum(n, d) <= most_vertices
    ]
    necks = [
        (d, lines)
        for d in dimensions
        for lines in _rising(2)
        if d > 2 and 2 * (lines + 1) ** (d - 1) <= most_vertices
    ]
    with track("Measuring graphs", len(cases) + len(necks), show=True) as advance:
        for d, n in cases:
            rows += _rows_for(general_position(n, d, generator))
            advance(1)
        for d, lines in necks:
            planes = bottleneck(lines, d)
            rows.append(_row("bottleneck", planes, graphs.chamber_graph(planes), "Remark 1", None))
            advance(1)
    return rows


def verdicts(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """One sentence on each claim."""
    yield "Numbered results are Wu and Santhanam's."
    for claim in ("Theorem 4", "Lemma 1"):
        own = [row for row in rows if row["claim"] == claim]
        proved = sum(
            r["conductance_low"] >= r["claimed_floor"] for r in own if r["kind"] != "heuristic"
        )
        refuted = sum(r["conductance_high"] < r["claimed_floor"] for r in own)
        yield (
            f"{claim}: its floor on the conductance is proved for {proved} of {len(own)} graphs, "
            f"refuted for {refuted}, and between the limits for {len(own) - proved - refuted}."
        )
    least = min(r["conductance_low"] / r["claimed_floor"] for r in rows if r["graph"] == "vertex")
    least = math.floor(10 * least) / 10
    yield f"Theorem 7: conductance is at least {least} times (n − d) / (n³ ln n)."
    shares = [row["steps"] / row["step_bound"] for row in rows if row["graph"] == "lazy-walk"]
    yield (
        f"Theorem 5: the lazy walk comes within {EPSILON} of uniform in {min(shares):.0%} to "
        f"{max(shares):.0%} of the steps that the bound allows."
    )
    yield f"Conjecture 1: in general position the best cuts fall as {_rates(rows, 'chamber')}."
    yield f"Remark 1: with the bottleneck they fall as {_rates(rows, 'bottleneck')}."


def _rates(rows: Sequence[dict[str, Any]], graph: str) -> str:
    """For each dimension, the least-squares power of n."""
    found = []
    for d in dict.fromkeys(row["d"] for row in rows):
        own = [(r["n"], r["conductance_high"]) for r in rows if (r["graph"], r["d"]) == (graph, d)]
        if len(own) > 2:
            sizes, cuts = np.log(own).T
            found.append(f"n^{np.polyfit(sizes, cuts, 1)[0]:.1f} for d = {d}")
    return ", ".join(found) or "(too few sizes to tell)"


def _rising(first: int) -> list[int]:
    return sorted({round(first * 1.35**k) for k in range(14)})


def _rows_for(planes: Arrangement) -> Iterator[dict[str, Any]]:
    n, d = planes.n_examples, planes.dimension
    claim = ("Theorem 4", 1 / (2 * n)) if d == 2 else ("Conjecture 1", None)
    chambers = _row("chamber", planes, graphs.chamber_graph(planes), *claim)
    yield chambers
    rate = (n - d) / (n**3 * math.log(n))
    yield _row("vertex", planes, graphs.vertex_graph(planes), "Theorem 7", rate)
    if chambers["vertices"] * (4 * n + 1) <= _MOST_LAZY:
        floor = chambers["conductance_high"] / (8 * n**2)
        yield _row("lazy", planes, graphs.lazy_chamber_graph(planes), "Lemma 1", floor)
    if chambers["vertices"] <= _MOST_TIMED:
        graph = graphs.lazy_chamber_graph(planes, loops=True)
        row = _row("lazy-walk", planes, graph, "Theorem 5", None)
        row["step_bound"] = step_bound(row["spectral_gap"], row["vertices"])
        distances = graphs.distance_by_step(graph, row["step_bound"], progress=False)
        yield {**row, "steps": int(np.count_nonzero(distances > EPSILON))}


def _row(name: str, planes: Any, graph: Any, claim: str, floor: float | None) -> dict[str, Any]:
    found = graphs.conductance(graph)
    return {
        "graph": name,
        "d": planes.dimension,
        "n": planes.n_examples,
        "vertices": graph.shape[0],
        "spectral_gap": graphs.spectral_gap(graph),
        "conductance_low": float(found.low),
        "conductance_high": float(found.high),
        "kind": found.kind,
        "claim": claim,
        "claimed_floor": floor,
        "steps": None,
        "step_bound": None,
    }
