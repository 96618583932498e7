"""The audit: how far each sampler, or a user's own draws, are from uniform on this data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from zlib import crc32

import numpy as np

from labelings.bool_tables import binary_matrix, row_keys
from labelings.checks import amount, one_of, proportion, shown
from labelings.errors import InputError, TooLarge
from labelings.intervals import exactly
from labelings.models.core import Core
from labelings.models.drawing import forecast, sample
from labelings.models.draws import Draws
from labelings.models.model import core_of
from labelings.models.neuron.gates import labels_of_gates
from labelings.parallel import Rng, Runner, Seed
from labelings.results import Bounds, Displayed, Interval, show_fixed, show_limits, show_number
from labelings.studies.uniformity import PROBES, Finding, examine
from labelings.work import AFFORDABLE, Work

OWN = "yours"

_USUAL_SIZE, _MOST_SIZE, _DRAWS_PER_LABELING = 4000, 100_000, 20
_LEAST_SIZE, _MOST_LABELS = 100, 2**29
_FOR_EXACT: Work = AFFORDABLE / 3
_FOR_OTHERS: Work = AFFORDABLE / 8  # each


class _NoSuchFinding(InputError, KeyError):
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit(Displayed, Mapping[str, Finding]):
    """A mapping from each method's name, or `"yours"`, to its `Finding`. `str` gives a table.

    Attributes:
        count: The number of labelings.
        skipped: For each method, or other step, that was not run, the reason.
    """

    count: Interval
    findings: dict[str, Finding]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Finding:
        if not isinstance(name, str) or name not in self.findings:
            raise _NoSuchFinding(
                f"The findings are of {', '.join(self.findings)}, not {shown(name)}."
            )
        return self.findings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __str__(self) -> str:
        heads = ["", "draws", "reached", "collisions", "expected", "TV", "noise", "true TV", "p"]
        table = [heads, *([name, *_cells(finding, self.count)] for name, finding in self.items())]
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
        if weak := [name for name, finding in self.items() if finding.caveat]:
            lines.append(f"For {', '.join(weak)}: {self[weak[0]].caveat}")
        if OWN in self and self[OWN].unrealizable != 0:
            strays = self[OWN].unrealizable
            lines.append(f"Of yours, the class cannot give: {strays or 'an unknown number'}.")
        return "\n".join([*lines, *(f"Skipped {k}: {why}" for k, why in self.skipped.items())])


def _cells(finding: Finding, count: Interval) -> list[str]:
    limits, mark = finding.distance, "*" if finding.distance.kind == "heuristic" else " "
    reached, pairs = finding.coverage, math.comb(finding.size, 2)
    expected = f"{finding.expected_collisions:,.{0 if finding.expected_collisions >= 10 else 2}f}"
    only_bounds = isinstance(count, Bounds)
    if only_bounds:
        expected = " to ".join(show_limits(Fraction(pairs, count.high), Fraction(pairs, count.low)))
    return [
        f"{finding.size:,}",
        " to ".join(show_limits(reached.low, reached.high))
        if only_bounds
        else show_number(reached.value),
        f"{finding.collisions:,}",
        expected,
        *("-" if x is None else f"{x:.3f}" for x in (finding.total_variation, finding.noise)),
        " to ".join(show_fixed(limits.low, limits.high, 2)) + mark,
        "-" if finding.caveat else f"{finding.p_value:.2g}",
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

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> found = lb.audit(neuron, methods=["exact"], size=1000, rng=0)
        >>> found.count.value, found["exact"].size
        (14, 1000)
    """
    core, confidence = core_of(model), proportion("confidence", confidence)
    runner, seed = Runner(workers, executor, progress), Seed.of(rng)
    offered, own = [sampler.name for sampler in core.samplers], _own_draws(core, labelings, gates)
    if methods is not None:
        methods = (
            list(methods) if np.iterable(methods) and not isinstance(methods, str) else [methods]
        )
        for method in methods:
            one_of("A method", method, offered)
    size = None if size is None else amount("size", size, least=2)
    skipped: dict[str, str] = {}

    def draw(method: str, size: int, stream: int, name: str, limit: Work) -> Draws | None:
        """What is out of reach, or forecast to pass the limit, is noted under this name."""
        own_seed, limited = (
            seed.child(stream).child(crc32(method.encode())),
            runner.limited_to(limit),
        )
        try:
            if limit == math.inf or forecast(core, size, method, runner) <= limit:
                return sample(core, size, method, own_seed, limited)
            skipped[name] = "too slow here. Name it in methods (--method) to try it."
        except TooLarge as refusal:
            skipped[name] = str(refusal)
        return None

    with runner.track("Auditing"):
        try:
            count = core.count_or_estimate(0.05, 0.95, seed.child(0), runner.limited_to(_FOR_EXACT))
        except TooLarge as refusal:
            count, skipped["the count"] = core.count_bounds(), str(refusal)
        count = exactly(count.value) if count.kind == "exact" else count  # it needs no bounds
        size = size or (_usual_size(count, core.n) if own is None else len(own))
        reference, sizes = None, [size, size if own is None else len(own)]
        if count.kind != "exact" or count.value > min(sizes):
            wanted = max(*sizes, _usual_size(count, core.n) if count.value > _MOST_SIZE else 0)
            drawn = draw("exact", wanted + PROBES, 1, "the exact draws to compare with", _FOR_EXACT)
            reference = None if drawn is None else drawn.packed
        findings = {}
        if own is not None:
            outside = _outside(core, own, runner)
            findings[OWN] = examine(own, outside, None, count, reference, confidence)
        for method in (offered if own is None else ["exact"]) if methods is None else methods:
            limit = _FOR_EXACT if method == "exact" else _FOR_OTHERS
            draws = draw(method, size, 2, method, limit if methods is None else math.inf)
            if draws is not None:
                packed, none = draws.packed, np.zeros(size, bool)
                findings[method] = examine(
                    packed, none, draws.guarantee, count, reference, confidence
                )
    return Audit(count=count, findings=findings, skipped=skipped)


def _usual_size(count: Interval, n: int) -> int:
    size = _USUAL_SIZE
    if count.kind == "exact" and count.value <= _MOST_SIZE:
        size = min(max(_DRAWS_PER_LABELING * count.value, _USUAL_SIZE), _MOST_SIZE)
    return max(min(size, _MOST_LABELS // max(n, 1)), _LEAST_SIZE)


def _own_draws(core: Core, labelings: Any, gates: Any) -> np.ndarray | None:
    if labelings is None and gates is None:
        return None
    if labelings is not None and gates is not None:
        raise InputError("Give labelings or gates, not both.")
    if isinstance(labelings, Draws):
        labelings = labelings.labels
    labels = (
        binary_matrix(labelings, "labelings") if gates is None else labels_of_gates(core, gates)
    )
    if labels.shape[1] != core.n or len(labels) < 2:
        raise InputError(
            f"An audit needs two or more labelings, each a row of {core.n:,} labels, "
            f"but these have shape {labels.shape}."
        )
    return np.packbits(labels, axis=1)


def _outside(core: Core, packed: np.ndarray, runner: Runner) -> np.ndarray | None:
    """Which of the labelings the class cannot give, if that can be decided."""
    _, first, inverse = np.unique(row_keys(packed), return_index=True, return_inverse=True)
    outside = core.outside(np.unpackbits(packed[first], axis=1, count=core.n).view(bool), runner)
    return None if outside is None else outside[inverse]
