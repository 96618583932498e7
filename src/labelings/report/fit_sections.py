"""The sections on the user's labels: the best fit, and the fits that are nearly as good."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from labelings import plots
from labelings.models.fits import Fit
from labelings.models.model import core_of
from labelings.plots.text import printable, span
from labelings.report.contents import Contents, DataSet, LabelFit, NearBest, OutOfReach
from labelings.report.markup import (
    Html,
    badge,
    caption,
    details,
    figure,
    how_sure,
    joined,
    missing,
    name,
    names,
    note,
    picture,
    section,
    table,
    tag,
)
from labelings.results import plural
from labelings.work import QUICK

_ROWS_SHOWN, _WEIGHTS_SHOWN = 60, 100


def fit_section(report: Contents) -> Html | None:
    data, fits, core = report.data, report.fits, core_of(report.model)
    if data.y is None:
        return None
    lead = tag(
        "p",
        "Here the model has to tell one value of ",
        name(data.label),
        " from all the others. An error is a row that it gets wrong, and a best fit is a choice of "
        "weights with the fewest errors. To judge it, compare it with giving every row the same "
        "answer. These are errors on the rows in the file: on new rows, expect more.",
    )
    head = ["Label", "Its rows", "Fewest errors", "Errors with one answer", "How sure"]
    values = len(set(data.y.tolist()))
    left_out = f"This fits {len(fits):,} of {values:,} labels. Name another with --positive."
    return section(
        "fit",
        "How well can it fit the true labels?",
        lead,
        table(head, map(_fit_row, fits)),
        tag("p", note(left_out)) if values > max(len(fits), 2) else None,
        _fit_figure(fits, data) if core.weights_work < QUICK / 4 else None,
        *(_fit_details(own, data, is_neuron=core.has_chambers) for own in fits),
    )


def fit_badge(fits: list[Fit]) -> Html:
    """Between a proved limit and a fit that was found, the fewest errors are certified."""
    return badge("exact" if all(fit.errors == fit.lower_bound for fit in fits) else "certified")


def _fit_row(own: LabelFit) -> list[Any]:
    fit, rows = own.fit, int(own.target.sum())
    if isinstance(fit, OutOfReach):
        errors, sure = "unknown", joined([how_sure(fit), note(fit.reason)])
    else:
        basis = "Proved to be the fewest."
        if fit.errors != fit.lower_bound:
            basis = f"A fit with {fit.errors:,} was found, and none has under {fit.lower_bound:,}."
        errors = tag("strong", span(fit.lower_bound, fit.errors))
        sure = joined([fit_badge([fit]), note(basis)])
    return [name(own.positive), f"{rows:,}", errors, f"{_errors_with_one_answer(own):,}", sure]


def _errors_with_one_answer(own: LabelFit) -> int:
    return int(min(own.target.sum(), (~own.target).sum()))


def _nearly_as_good(sets: list[NearBest], with_one_answer: int) -> NearBest:
    """The widest set that gives up at most a quarter of what the best fit gains on one answer."""
    fewest = sets[0].max_errors
    most = fewest + max(with_one_answer - fewest, 0) / 4
    return [near for near in sets if near.max_errors <= most][-1]


def _fit_figure(fits: list[LabelFit], data: DataSet) -> Html | None:
    panels, allowances = [], []
    for own in fits:
        if isinstance(own.fit, OutOfReach):
            continue
        label, ambiguous = printable(own.positive, 40), None
        if not isinstance(own.near, OutOfReach):
            near = _nearly_as_good(own.near, _errors_with_one_answer(own))
            ambiguous, most = near.ambiguous_rows, plural(near.max_errors, "error")
            allowances += [" For ", name(own.positive), f", those are the fits with up to {most}."]
        titles: Any = {"columns": data.columns, "classes": [_name_of_rest(own, data), label]}
        draw = partial(plots.best_fit, own.fit, own.target, ambiguous=ambiguous, **titles)
        panels.append(picture(draw, f"The best fit of {label}, with its errors.", height=3.9))
    if not panels:
        return None
    reading = (
        "Blue rows have the label, and orange rows are the rest. The fit predicts the label on the "
        "pale blue side of the black line, and crosses mark its errors. If it uses two features, "
        "the rows are points. Otherwise bars count the rows by their weighted sum: upward for "
        "those that have the label, and downward for the rest."
    )
    purple = "Purple rows are ambiguous: fits that are nearly as good disagree about them."
    sure = fit_badge([own.fit for own in fits if isinstance(own.fit, Fit)])
    captions = caption(sure, "The errors are those of the table above.")
    marks = tag("p", purple, *allowances) if allowances else None
    return joined([tag("p", reading), figure(panels, captions, marks)])


def _name_of_rest(own: LabelFit, data: DataSet) -> str:
    assert data.y is not None
    others = set(data.y[~own.target].tolist())
    return printable(others.pop(), 40) if len(others) == 1 else "the rest"


def _fit_details(own: LabelFit, data: DataSet, is_neuron: bool) -> Html | None:
    if isinstance(own.fit, OutOfReach):
        return None
    wrong = np.flatnonzero(own.fit.labels != own.target).tolist()
    rows = ["Wrong rows, counted from 0: ", names(wrong, _ROWS_SHOWN), "."]
    return details(
        joined(["The fit for ", name(own.positive)]),
        tag("p", *rows) if wrong else tag("p", "No row is wrong."),
        _weights(own.fit, data.columns)
        if is_neuron and len(data.columns) <= _WEIGHTS_SHOWN
        else tag("p", "For weights, run ", tag("code", "labelings fit --json"), "."),
    )


def _weights(fit: Any, columns: list[str]) -> Html:
    weights, bias = fit.exact_weights()
    terms = zip(map(name, columns), map(str, weights), strict=True)
    rule = (
        "Multiply each feature of a row by its weight, and add them up. The fit predicts this "
        f"label if the total is {-bias} or more."
    )
    return joined([tag("p", rule), table(["Feature", "Weight"], terms)])


def near_best_section(report: Contents) -> Html | None:
    if report.data.y is None:
        return None
    lead = (
        "Allow a few more errors than the best fit makes, and other labelings qualify too. They "
        "are known as a Rashomon set. A row is ambiguous if some of them give it a 1 and others a "
        "0. Its prediction then depends on which of these fits you happen to pick."
    )
    head = ["Label", "Errors allowed", "Labelings", "Ambiguous rows", "How sure"]
    rows = [row for own in report.fits for row in _near_best_rows(own)]
    return section(
        "near-best",
        "Do other good fits disagree?",
        tag("p", lead),
        table(head, rows) if rows else None,
        *map(_ambiguous_rows, report.fits),
    )


def _near_best_rows(own: LabelFit) -> Iterator[list[Any]]:
    for near in [] if isinstance(own.near, OutOfReach) else own.near:
        numbers = near.max_errors, near.count, len(near.ambiguous_rows)
        yield [name(own.positive), *(f"{number:,}" for number in numbers), badge("exact")]


def _ambiguous_rows(own: LabelFit) -> Html | None:
    if isinstance(own.near, OutOfReach):
        return tag("div", tag("p", "For ", name(own.positive), ":"), missing(own.near))
    listed = [
        tag("p", f"With up to {plural(near.max_errors, 'error')}: ", names(rows, _ROWS_SHOWN), ".")
        for near in own.near
        if (rows := near.ambiguous_rows)
    ]
    title = joined(["The ambiguous rows for ", name(own.positive), ", counted from 0"])
    return details(title, *listed) if listed else None
