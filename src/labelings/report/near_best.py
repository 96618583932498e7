"""The section on the fits that are nearly as good as the best: the Rashomon sets."""

from typing import Any

from labelings.report.budget import OutOfReach
from labelings.report.findings import ClassFit, Findings
from labelings.report.markup import Html, table, tag
from labelings.report.phrases import badge, missing, name, names, section
from labelings.report.subject import Subject
from labelings.results import plural

_ROWS_SHOWN = 60


def near_best_section(found: Findings, subject: Subject) -> Html | None:
    if subject.y is None:
        return None
    lead = (
        "The labelings with at most so many errors. A row is ambiguous if they do not all give it "
        "one label: its prediction then depends on which of these fits you take."
    )
    head = ["Label", "Errors, at most", "Labelings", "Ambiguous rows", "How sure"]
    rows = [row for own in found.fits for row in _rows(own)]
    return section(
        "near-best",
        "Fits that are nearly as good",
        tag("p", lead),
        table(head, rows) if rows else None,
        *map(_details, found.fits),
    )


def _rows(own: ClassFit) -> list[list[Any]]:
    sure = badge("exact", "exact")
    return [
        [name(own.positive), f"{s.max_errors:,}", f"{s.count:,}", f"{len(s.ambiguous):,}", sure]
        for s in ([] if isinstance(own.near, OutOfReach) else own.near)
    ]


def _details(own: ClassFit) -> Html | None:
    if isinstance(own.near, OutOfReach):
        return tag("div", tag("p", "For ", name(own.positive), ":"), missing(own.near))
    listed = [
        tag("p", f"With {plural(s.max_errors, 'error')}: ", names(s.ambiguous, _ROWS_SHOWN), ".")
        for s in own.near
        if s.ambiguous
    ]
    title = tag("summary", "The ambiguous rows for ", name(own.positive), ", counted from 0")
    return tag("details", title, *listed) if listed else None
