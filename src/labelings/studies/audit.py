"""The audit: how far each sampler, or a user's own draws, are from uniform on this data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelings.arrangement.feasibility import Feasibility, find_conflict
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.table import modelled_seconds
from labelings.bool_tables import binary_matrix, row_keys
from labelings.checks import one_of, proportion, whole_number
from labelings.errors import InputError, TooLarge, warn
from labelings.exact.rationals import RationalMatrix
from labelings.exact.signs import nonnegative
from labelings.models.arrangement import Arrangement
from labelings.models.chambers import ChamberClass
from labelings.models.draws import Draws
from labelings.models.model import HypothesisClass
from labelings.models.neuron import Neuron
from labelings.models.neuron_results import Gates
from labelings.parallel import Rng, Runner, Seed, stop_if_asked
from labelings.results import Displayed, Interval, show_number
from labelings.studies.uniformity import PROBES, Finding, examine

OWN = "yours"

_QUICK_WORK = 2e8
_USUAL_SIZE, _MOST_SIZE, _DRAWS_PER_LABELING = 4000, 100_000, 20
_AFFORDABLE_SECONDS = 15
_CHECKS_PER_TASK = 32


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit(Displayed, Mapping[str, Finding]):
    """A mapping from each method's name, or `"yours"`, to its `Finding`. `str` gives a table.

    Attributes:
        count: The number of labelings.
        skipped: For each method that was not run, the reason.
    """

    count: Interval
    findings: dict[str, Finding]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Finding:
        return self.findings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __str__(self) -> str:
        heads = ["", "draws", "reached", "collisions", "expected", "TV", "noise", "true TV", "p"]
        table = [heads, *([name, *_cells(finding)] for name, finding in self.items())]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [f"Labelings: {self.count}"]
        for name, *cells in table:
            lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        lines += [
            "TV is the draws' total variation from uniform, and noise its mean for exact draws.",
            "A small p is evidence that the draws are not independent and uniform.",
        ]
        if any(finding.distance.kind == "heuristic" for finding in self.values()):
            lines.append("* From a Markov chain, so these limits are heuristic.")
        if OWN in self and self[OWN].unrealizable != 0:
            strays = self[OWN].unrealizable
            lines.append(f"Of yours, the class cannot give: {strays or 'an unknown number'}.")
        return "\n".join([*lines, *(f"Skipped {k}: {why}" for k, why in self.skipped.items())])


def _cells(finding: Finding) -> list[str]:
    limits, mark = finding.distance, "*" if finding.distance.kind == "heuristic" else " "
    return [
        f"{finding.size:,}",
        show_number(finding.coverage.value),
        f"{finding.collisions:,}",
        f"{finding.expected_collisions:,.{0 if finding.expected_collisions >= 10 else 2}f}",
        *("-" if x is None else f"{x:.3f}" for x in (finding.total_variation, finding.noise)),
        f"{limits.low:.2f} to {limits.high:.2f}{mark}",
        f"{finding.p_value:.2g}",
    ]


def audit(
    model: Any,
    labelings: Any = None,
    *,
    gates: Any = None,
    methods: Sequence[str] | None = None,
    size: int | None = None,
    confidence: float = 0.95,
    rng: Rng = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Audit:
    """Measure how far each method is from uniform here, and what share of the labelings it reaches.

    Args:
        model: A `Neuron`, `Network`, `Arrangement` or `FiniteClass`.
        labelings: Your own draws to audit, or a bool, 0/1 or ±1 matrix with one row for each.
        gates: Or your own gates for a neuron, one to a column, with any biases as a last row.
        methods: By default, each that is affordable; beside your own draws, only `"exact"`.
        size: Draws for each method. By default as many as yours, or else 20 for each labeling if
            that keeps within 100,000, or else 4,000.
    """
    if not isinstance(model, HypothesisClass):
        raise InputError(f"Expected a class such as Neuron(X), not {type(model).__name__}.")
    confidence, seed = proportion("confidence", confidence), Seed.of(rng)
    runner, own = Runner(workers, executor, progress), _own_draws(model, labelings, gates)
    if methods is not None:
        methods = [methods] if isinstance(methods, str) else list(methods)
        for method in methods:
            one_of("A method", method, model._methods)
    size = None if size is None else whole_number("size", size, least=2)
    count = _count_of(model, seed.child(0), runner)
    size = size or (_usual_size(count) if own is None else len(own))

    def draw(method: str, size: int, child: int) -> Draws:
        rng = seed.child(child).generator()
        return model.sample(size, method=method, rng=rng, **runner.options)

    reference, sizes = None, [size, size if own is None else len(own)]
    if count.value > min(sizes) and _is_affordable(model, "exact", max(sizes), count):
        reference = draw("exact", max(*sizes, _USUAL_SIZE) + PROBES, 1).packed
    findings, skipped = {}, {}
    if own is not None:
        outside = _outside(model, own, count, runner)
        findings[OWN] = examine(own, outside, None, count, reference, confidence)
    usual = model._methods if own is None else ["exact"]
    for method in usual if methods is None else methods:
        if methods is None and not _is_affordable(model, method, size, count):
            skipped[method] = "too slow here. Name it in methods (--method) to try it."
            continue
        try:
            draws = draw(method, size, 2 + model._methods.index(method))
        except TooLarge as refusal:
            skipped[method] = str(refusal)
            continue
        none = np.zeros(size, bool)
        findings[method] = examine(
            draws.packed, none, draws.guarantee, count, reference, confidence
        )
    return Audit(count=count, findings=findings, skipped=skipped)


def _count_of(model: Any, seed: Seed, runner: Runner) -> Interval:
    with suppress(TooLarge):
        count = model.count(max_work=_QUICK_WORK, **runner.options)
        return Interval(value=count, low=count, high=count, kind="exact")
    return model.estimate_count(rng=seed.generator(), **runner.options)


def _usual_size(count: Interval) -> int:
    if count.kind == "exact" and count.value <= _MOST_SIZE:
        return min(max(_DRAWS_PER_LABELING * count.value, _USUAL_SIZE), _MOST_SIZE)
    return _USUAL_SIZE


def _is_affordable(model: Any, method: str, size: int, count: Interval) -> bool:
    if isinstance(model, ChamberClass):
        allowed = _AFFORDABLE_SECONDS * (8 if method == "exact" else 1)
        return modelled_seconds(model._geometry, method, size) <= allowed
    return method != "exact" or count.kind == "exact"


def _own_draws(model: Any, labelings: Any, gates: Any) -> np.ndarray | None:
    if labelings is None and gates is None:
        return None
    if labelings is not None and gates is not None:
        raise InputError("Give labelings or gates, not both.")
    if isinstance(labelings, Draws):
        labelings = labelings.labels
    labels = binary_matrix(labelings, "labelings") if gates is None else _patterns(model, gates)
    if labels.shape[1] != model.n_examples or len(labels) < 2:
        raise InputError(
            f"An audit needs two or more labelings, each a row of {model.n_examples:,} labels, "
            f"but these have shape {labels.shape}."
        )
    return np.packbits(labels, axis=1)


def _patterns(model: Any, gates: Any) -> np.ndarray:
    if not isinstance(model, Neuron):
        raise InputError("gates can be audited for a Neuron only.")
    if isinstance(gates, Gates):
        gates = np.vstack([gates.matrix, gates.bias])[: model.n_features + model.bias]
    weights, points = RationalMatrix.of(gates, "gates").floats, model._points
    if model.bias and len(weights) == model.n_features + 1:
        points = points.with_ones()
    elif len(weights) != model.n_features:
        more = ", or one more for the biases" if model.bias else ""
        raise InputError(
            f"gates must have one row for each of {model.n_features} features{more}, and one "
            f"column for each gate, not shape {weights.shape}."
        )
    elif model.bias:
        warn(
            "The gates have no last row of biases, so those are taken as 0. To compare them with "
            "a neuron that has none, use bias=False (--no-bias)."
        )
    return nonnegative(points, weights.T)


def _outside(model: Any, packed: np.ndarray, count: Interval, runner: Runner) -> np.ndarray | None:
    """Which of the labelings the class cannot give, if that can be decided."""
    _, first, inverse = np.unique(row_keys(packed), return_index=True, return_inverse=True)
    if isinstance(model, ChamberClass):
        labels = np.unpackbits(packed[first], axis=1, count=model.n_examples).view(bool)
        is_outside = np.zeros(len(labels), bool)
        if isinstance(model, Arrangement):
            cone = model._cone_labels(labels)
            is_outside = (model._own_labels(np.packbits(cone, axis=1)) != packed[first]).any(axis=1)
            labels = cone
        tasks = np.array_split(labels, 1 + len(labels) // _CHECKS_PER_TASK)
        parts = runner.tracked("Checking", len(labels), _conflicting, model._geometry, tasks)
        return (is_outside | np.concatenate(list(parts)))[inverse]
    if count.kind == "exact" and count.value == 2**model.n_examples:
        return np.zeros(len(packed), bool)
    if count.kind != "exact" or count.value > _QUICK_WORK / 10:
        return None
    is_outside = np.ones(len(first), bool)
    for batch in model.enumerate(**runner.options):
        is_outside &= ~np.isin(row_keys(packed[first]), row_keys(batch.packed))
    return is_outside[inverse]


def _conflicting(geometry: Geometry, labels: np.ndarray) -> np.ndarray:
    programs, found = Feasibility(geometry), np.empty(len(labels), bool)
    for i, row in enumerate(labels):
        stop_if_asked()
        found[i] = find_conflict(programs, row) is not None
    return found
