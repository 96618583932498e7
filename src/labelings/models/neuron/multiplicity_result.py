"""What `multiplicity` returns, and its summary in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labelings.checks import one_for_each_row
from labelings.errors import escaped
from labelings.models.fits import Fit
from labelings.results import Displayed, Interval, plural, show_limits, show_number

REDUNDANT = "The other columns determine it."


@dataclass(frozen=True, kw_only=True, eq=False)
class Multiplicity(Displayed):
    """How far the *competing* fits, those within `max_errors`, disagree. `str` is a summary.

    Only errors count by `sample_weight`. The other figures count rows, with a label or without.

    Attributes:
        fit: A best fit: the baseline.
        max_errors: Its errors, plus the tolerance.
        ambiguous_rows: The sorted rows that some competing fit labels otherwise.
        open_rows: The sorted rows that the time limit left undecided. All others have one label.
        discrepancy: The most rows on which one competing fit differs from the baseline.
        rates: For each group, an interval from the least to the greatest share of its rows that a
            competing fit labels 1. Its `value` is the baseline's. If its limits are only proved,
            and may be too wide, its `note` says so.
        errors_without: For each column, by name or else by place, the fewest errors without it.
            A `note` says that it costs nothing because the others determine it.
        labelled_rows: The rows that have labels.
        y: Their labels, as bools.
        total_weight: That of those rows, if they have weights.
        timed_out: Whether the time limit cut any figure short. If not, the input fixes the result.
    """

    fit: Fit
    max_errors: Any
    ambiguous_rows: np.ndarray
    open_rows: np.ndarray
    discrepancy: Interval
    rates: dict[Any, Interval]
    errors_without: dict[Any, Interval]
    labelled_rows: np.ndarray
    y: np.ndarray
    total_weight: Any = None
    timed_out: bool = False
    _conditions: str = field(default="", repr=False)  # that limit the classifiers
    _group_of: np.ndarray = field(repr=False)  # each row's place in `rates`

    def __str__(self) -> str:
        return self.summary()

    def summary(self, columns: Sequence[str] | None = None) -> str:
        """The same as `str`, but the columns may be given other names."""
        if columns is not None:
            names = one_for_each_row("columns", columns, len(self.errors_without), "columns")
            columns = list(map(str, names))
        late = ["The time limit cut the search short. Every range is still proved."]
        parts = self._of_fits(), self._of_rows(), self._of_groups(), self._of_columns(columns)
        return "\n\n".join(filter(None, map("\n".join, [*parts, late * self.timed_out])))

    def _of_fits(self) -> Iterator[str]:
        fit, rows = self.fit, plural(len(self.labelled_rows), "labelled row")
        total = len(self.labelled_rows) if self.total_weight is None else self.total_weight
        if self.total_weight is not None:
            rows += f", which weigh {show_number(total)}"
        proof = f"No linear classifier{self._conditions} does better."
        if fit.lower_bound < fit.errors:
            least = show_limits(fit.lower_bound, fit.errors)[0]
            proof = f"A better one may exist, but none has under {least}."
        yield f"Best fit: {self._errors(fit.errors, total)} on {rows}. {proof}"
        yield f"Competing fits: all with at most {self._errors(self.max_errors, total)}."

    def _errors(self, errors: Any, total: Any) -> str:
        share = f" ({float(errors / total):.1%})" if total else ""
        if self.total_weight is None:
            return plural(errors, "error") + share
        return f"errors of weight {show_number(errors)}{share}"

    def _of_rows(self) -> Iterator[str]:
        n, ambiguous, open_rows = len(self.fit.labels), self.ambiguous_rows, self.open_rows
        found = _rows(len(ambiguous), len(ambiguous) + len(open_rows), n)
        yield f"Ambiguity: some competing fit changes the prediction for {found}."
        if unlabelled := n - len(self.labelled_rows):
            sure, undecided = (
                len(np.setdiff1d(r, self.labelled_rows)) for r in (ambiguous, open_rows)
            )
            yield f"  Among the rows with no label: {_rows(sure, sure + undecided, unlabelled)}."
        if len(open_rows):
            yield f"  Still undecided: {plural(len(open_rows), 'row')}."
        found = _rows(self.discrepancy.low, self.discrepancy.high, n)
        yield f"Discrepancy: the most that one competing fit changes is {found}."

    def _of_groups(self) -> Iterator[str]:
        if self.rates:
            yield "Share predicted positive, over the competing fits:"
            lines = [["Group", "Best fit", "Least", "Greatest", "Ambiguous rows"]]
            for k, (group, rate) in enumerate(self.rates.items()):
                marks = ("", "≥ ", "≤ ") if rate.note else ("", "", "")
                shares = zip(marks, (rate.value, rate.low, rate.high), strict=True)
                figures = (f"{mark}{share:.1%}" for mark, share in shares)
                lines.append([str(group), *figures, self._ambiguous_among(self._group_of == k)])
            yield from _aligned(lines)

    def _ambiguous_among(self, group: np.ndarray) -> str:
        at_least = "≥ " * bool(group[self.open_rows].any())
        return f"{at_least}{group[self.ambiguous_rows].sum():,} of {group.sum():,}"

    def _of_columns(self, names: Sequence[str] | None) -> Iterator[str]:
        keys = (key if isinstance(key, str) else f"column {key}" for key in self.errors_without)
        figures = map(_range, self.errors_without.values())
        if lines := list(zip(keys if names is None else names, figures, strict=True)):
            yield "Fewest errors without each column:"
            for line, found in zip(_aligned(lines), self.errors_without.values(), strict=True):
                yield line + "  (the others determine it)" * (found.note == REDUNDANT)


def _range(found: Interval) -> str:
    is_exact = found.kind == "exact"
    return show_number(found.value) if is_exact else " to ".join(show_limits(found.low, found.high))


def _rows(low: int, high: int, n: int) -> str:
    if low == high:
        return f"{low:,} of {plural(n, 'row')} ({low / n:.1%})"
    return f"{low:,} to {high:,} of {plural(n, 'row')} ({low / n:.1%} to {high / n:.1%})"


def _aligned(lines: Sequence[Sequence[str]]) -> Iterator[str]:
    """Names to the left, and figures to the right."""
    lines = [[escaped(cell) for cell in line] for line in lines]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *figures in lines:
        yield "  ".join(["", name.ljust(first), *map(str.rjust, figures, widths)])
