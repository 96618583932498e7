"""The sections that show draws, beside those of random weights."""

from functools import partial
from typing import Any

import numpy as np

from labelings import plots
from labelings.models.draws import Draws
from labelings.plots.axes import groups_of
from labelings.plots.draws import agreement_margin, chance_of_one_label, distinct, rarer_label_rows
from labelings.plots.text import is_random_weights, law_name, printable, show_margin, span
from labelings.report.contents import NO_DRAWS, Contents, OutOfReach
from labelings.report.markup import (
    Html,
    badge,
    caption,
    figure,
    how_sure,
    joined,
    missing,
    name,
    note,
    picture,
    section,
    table,
    tag,
)
from labelings.results import plural

_LINES_SHOWN = 50


def draws_section(report: Contents) -> Html:
    title, samples = "What does a typical labeling look like?", _samples(report)
    wanted = {"The draws": report.draws, "Random weights": report.scaled_gaussian}
    gaps = [missing(own, what) for what, own in wanted.items() if isinstance(own, OutOfReach)]
    if not samples:
        return section("draws", title, *gaps)
    lead = "A draw is one of the model's labelings, picked at random. "
    if isinstance(report.draws, Draws) and report.draws.guarantee.kind == "exact":
        lead += "Uniform draws give each of them the same chance, like names from a hat. "
    elif isinstance(report.draws, Draws):
        lead += "Equal chances were out of reach here, so these draws may favour some labelings. "
    if isinstance(report.scaled_gaussian, Draws):
        lead += (
            "Gaussian weights are another way to draw, and the usual way to start training: pick "
            "each weight at random from a bell curve, and see which labeling results. Standardised "
            "means that each feature is first shifted and scaled, to a mean of 0 and a standard "
            "deviation of 1. Otherwise the weights act on the features as they stand."
        )
    reading = (
        "In a grid, each line across is one draw, and has a cell for each row of your data. "
        "A cell is dark for the label 1 and pale for 0. Long bands mean that neighbouring rows "
        "tend to get the same label."
    )
    grids = [
        picture(
            partial(plots.raster, draws[:_LINES_SHOWN], rows=report.rows, y=report.data.y),
            f"{law_name(draws.guarantee)}: a grid of the labels of "
            f"{plural(min(len(draws), _LINES_SHOWN), 'draw')} on "
            f"{plural(len(report.rows), 'row')}.",
            height=3.0,
        )
        for draws in samples
    ]
    raw = [report.gaussian] if isinstance(report.gaussian, Draws) else []
    return section(
        "draws",
        title,
        *gaps,
        tag("p", lead),
        tag("p", reading),
        figure(grids, *map(_guarantee, samples), tag("p", _order_of_rows(report))),
        _balance(samples + raw),
    )


def _balance(samples: list[Draws]) -> Html:
    def draw(ax: Any) -> None:
        if is_random_weights(samples[0].guarantee):
            ax.plot([], [])  # uses up the colour that stands for uniform draws
        for draws in samples:
            plots.balance(draws, ax=ax)

    medians = "; ".join(
        f"{law_name(draws.guarantee)}, {np.median(rarer_label_rows(draws)):g}" for draws in samples
    )
    plot = picture(draw, f"Cumulative curves of the rows with the rarer label. Medians: {medians}.")
    rows, chances = [], list(map(chance_of_one_label, samples))
    for draws, chance in zip(samples, chances, strict=True):
        limits = note(f"{span(100 * chance.low, 100 * chance.high)}%")
        share = joined([f"{100 * chance.value:.3g}%", limits])
        rows.append((law_name(draws.guarantee), f"{len(draws):,}", f"{distinct(draws):,}", share))
    reading = (
        "Each draw splits the rows into a larger group and a smaller one. Pick a size along the "
        "bottom: the curve's height is the share of draws whose smaller group is that size or "
        "less. A curve that starts high means that many draws give all the rows one label. A "
        "curve that rises late means that most draws split them nearly in half."
    )
    margins = (
        "The pale band around a curve, and the range under a percentage, allow for the luck of "
        "the draws. A band holds along its whole curve, and each range holds on its own."
    )
    numbers = table(["Source", "Draws", "Different ones", "All one label"], rows)
    sure = caption(how_sure(chances[0]), margins)
    return joined([tag("p", reading), figure([plot, numbers], sure)])


def agreement_section(report: Contents) -> Html:
    title, samples = "Which rows get the same label?", _samples(report)
    if not samples:
        return section("agreement", title, missing(NO_DRAWS))
    maps, captions = [], []
    for draws in samples:
        law, margin = draws.guarantee, agreement_margin(draws, len(report.rows))
        assert margin is not None  # only a listing has none
        maps.append(
            picture(
                partial(plots.agreement, draws, rows=report.rows, y=report.data.y),
                f"{law_name(law)}: a heat map of how often each pair of "
                f"{plural(len(report.rows), 'row')} gets the same label.",
                height=3.8,
            )
        )
        sure = badge("statistical", "statistical, 95%") if law.steps is None else badge("heuristic")
        within = (
            f"{law_name(law)}: with {plural(len(draws), 'draw')}, every cell at once is within "
            f"{show_margin(margin)} of what endless such draws would show."
        )
        captions.append(caption(sure, within))
    reading = (
        "Each cell stands for a pair of rows, one from each axis, in the same order as above. Its "
        "colour shows how often a draw gives the two the same label: blue for nearly always, white "
        "for half of the time, and red for seldom. A blue square is a group of rows that the model "
        "treats alike, so the label of one is a good guess for the others."
    )
    return section("agreement", title, tag("p", reading), figure(maps, *captions))


def boundaries_section(report: Contents) -> Html | None:
    title, plane, data = "Where does the model divide the points?", report.plane, report.data
    if plane is None:
        return None
    if isinstance(plane, OutOfReach):
        return section("boundaries", title, missing(plane))
    across, up = columns = [data.columns[j] for j in plane.features]
    reading = ["Each point is a row, placed by its ", name(across), " and its ", name(up), ". "]
    reading.append(
        "Each line is the boundary of one draw: the points on one side of it get the label 1, and "
        "those on the other side get 0. The draws take no account of any true labels."
    )
    if len(data.columns) > 2:
        reading.append(
            f" To fit on a page, this model sees only 2 of the {len(data.columns):,} features, so "
            "it is smaller than the one in the other sections. Choose the two with --columns."
        )
    panels = [
        picture(
            partial(plots.boundaries, draws, y=data.y, columns=columns),
            f"{law_name(draws.guarantee)}: {printable(up, 80)} against {printable(across, 80)}, "
            f"with the boundaries of {plural(len(draws), 'draw')}.",
            height=3.9,
        )
        for draws in plane.draws
    ]
    caveat = (
        "It is the labelings that are drawn with these chances. Many boundaries give the same "
        "labeling, and just one is shown. A boundary out of view gives all the points one label."
    )
    captions = *map(_guarantee, plane.draws), tag("p", caveat)
    return section("boundaries", title, tag("p", *reading), figure(panels, *captions))


def _samples(report: Contents) -> list[Draws]:
    return [draws for draws in (report.draws, report.scaled_gaussian) if isinstance(draws, Draws)]


def _guarantee(draws: Draws) -> Html:
    return caption(badge(draws.guarantee.kind), str(draws.guarantee))


def _order_of_rows(report: Contents) -> str:
    n, shown = report.model.n_examples, len(report.rows)
    chosen = "" if shown == n else f"A random {shown:,} of the {n:,} rows are shown. "
    if report.scaled_gaussian is None:
        return f"{chosen}A row here is an example, which is a column of the file."
    grouped = "grouped by their true label, then " if groups_of(report.data.y, n)[1] else ""
    return f"{chosen}Rows are {grouped}sorted so that similar ones are neighbours."
