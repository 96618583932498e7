"""The section on how well the model can fit the user's labels."""

from functools import partial
from typing import Any

import numpy as np

from labelings import plots
from labelings.models.fits import Fit
from labelings.models.model import core_of
from labelings.plots.text import printable, span
from labelings.report.budget import OutOfReach
from labelings.report.findings import ClassFit, Findings
from labelings.report.markup import Html, joined, picture, table, tag
from labelings.report.phrases import (
    badge,
    figure,
    how_sure,
    name,
    names,
    note,
    section,
)
from labelings.report.subject import Subject
from labelings.results import plural
from labelings.work import QUICK

_ROWS_SHOWN, _WEIGHTS_SHOWN = 60, 100


def fit_section(found: Findings, subject: Subject) -> Html | None:
    if subject.y is None:
        return None
    lead = joined(
        [
            "The fewest errors that the model can make on ",
            name(subject.label),
            ", with one label against the rest. These are errors on the given rows only.",
        ]
    )
    values, left_out = len(set(subject.y.tolist())), None
    if values > max(len(found.fits), 2):
        left_out = tag(
            "p",
            f"This fits {len(found.fits):,} of {values:,} labels. Name another with --positive.",
            class_="note",
        )
    core = core_of(found.model)
    is_neuron = core.has_chambers
    head = ["Label", "Its rows", "Fewest errors", "Errors of a constant", "How sure"]
    return section(
        "fit",
        "The best fit",
        tag("p", lead),
        table(head, map(_row, found.fits)),
        left_out,
        _figure(found.fits, subject) if core.weights_work < QUICK / 4 else None,
        *(_details(own, subject, is_neuron) for own in found.fits),
    )


def fit_badge(fits: list[Fit]) -> Html:
    """Between a proved limit and a fit that was found, the fewest errors are certified."""
    kind = "exact" if all(fit.errors == fit.lower_bound for fit in fits) else "certified"
    return badge(kind, kind)


def _row(own: ClassFit) -> list[Any]:
    fit, rows = own.fit, int(own.target.sum())
    errors: str = "unknown"
    if isinstance(fit, OutOfReach):
        sure = joined([how_sure(fit), note(fit.reason)])
    else:
        errors = tag("strong", span(fit.lower_bound, fit.errors))
        sure = joined([fit_badge([fit]), note(_basis(fit))])
    return [name(own.positive), f"{rows:,}", errors, f"{min(rows, len(own.target) - rows):,}", sure]


def _basis(fit: Fit) -> str:
    if fit.errors == fit.lower_bound:
        return "Proved to be the fewest."
    return (
        f"A search that ended with no proof reached {fit.errors:,}. Only the lower limit is proved."
    )


def _figure(fits: list[ClassFit], subject: Subject) -> Html | None:
    panels, captions = [], []
    for own in fits:
        if isinstance(own.fit, OutOfReach):
            continue
        label, ambiguous = printable(own.positive, 40), None
        if not isinstance(own.near, OutOfReach):
            ambiguous, most = own.near[-1].ambiguous, plural(own.near[-1].max_errors, "error")
            captions += [
                " For ",
                name(own.positive),
                f", that is among the fits with at most {most}.",
            ]
        titles: Any = {"columns": subject.columns, "classes": ["the rest", label]}
        draw = partial(plots.best_fit, own.fit, own.target, ambiguous=ambiguous, **titles)
        panels.append(picture(draw, f"The best fit of {label}, with its errors.", height=3.9))
    meaning = " An ambiguous row gets both labels." if captions else None
    sure = fit_badge([own.fit for own in fits if isinstance(own.fit, Fit)])
    lead = " Each fit gives its label on the blue side of the line."
    return figure(panels, tag("p", sure, lead, meaning, *captions)) if panels else None


def _details(own: ClassFit, subject: Subject, is_neuron: bool) -> Html | None:
    if isinstance(own.fit, OutOfReach):
        return None
    wrong = np.flatnonzero(own.fit.labels != own.target).tolist()
    rows = (
        ["Wrong rows, counted from 0: ", names(wrong, _ROWS_SHOWN)] if wrong else ["No wrong rows"]
    )
    return tag(
        "details",
        tag("summary", "The fit for ", name(own.positive)),
        tag("p", *rows, "."),
        _weights(own.fit, subject, is_neuron),
    )


def _weights(fit: Any, subject: Subject, is_neuron: bool) -> Html:
    if not is_neuron or len(subject.columns) > _WEIGHTS_SHOWN:
        return tag("p", "For weights, run ", tag("code", "labelings fit --json"), ".")
    weights, bias = fit.exact_weights()
    terms = zip([*map(name, subject.columns), "(bias)"], map(str, [*weights, bias]), strict=True)
    rule = tag("p", "A row gets this label where its weighted sum is 0 or more.")
    return joined([rule, table(["Feature", "Weight"], terms)])
