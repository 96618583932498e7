"""The sections on how flexible the model is: its count, its growth and its capacity measures."""

from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import partial

from labelings import plots
from labelings.plots.text import show_bound, show_ratio, span
from labelings.report.contents import Contents, OutOfReach
from labelings.report.markup import (
    Html,
    caption,
    details,
    figure,
    how_sure,
    missing,
    picture,
    section,
    table,
    tag,
)
from labelings.results import Interval, plural

_EPSILON, _DELTA = 0.1, 0.05
_BOUNDS = {
    "Cover's bound": "the most that a neuron can give any data of this size",
    "Cover's, over all neurons": "built from the most that each neuron alone can give",
    "Sauer's bound": "the most for any model with this VC dimension (see below)",
}


def count_section(report: Contents) -> Html:
    title, count = "How many labelings can the model give?", report.count
    if isinstance(count, OutOfReach):
        return section("count", title, missing(count))
    vc = None if isinstance(report.vc, OutOfReach) else report.vc
    size, n, bounds = span(count.low, count.high), report.model.n_examples, report.bounds
    rows = [(bound, show_bound(limit), _share(count, limit)) for bound, limit in bounds.items()]
    listed = "; ".join(f"{bound}, {limit}" for bound, limit, _ in rows)
    bars = picture(
        partial(plots.bounds, report.model, count, vc=vc),
        f"Bars on a logarithmic scale. The count, {size}; {listed}.",
        height=2.9,
    )
    answer = f"The number of different ways in which it can label {plural(n, 'row')} is "
    reading = (
        "The blue bar is that count. Each grey bar is a proved upper bound: a number that the "
        "count cannot pass. A bar's length shows its number of digits, so a slightly longer bar is "
        "a far larger number. "
        + "".join(f"{bound} is {_BOUNDS[bound]}. " for bound in bounds if bound in _BOUNDS)
        + "The last bar counts every way to give the rows a 0 or a 1."
    )
    basis = {
        "exact": "The count is exact.",
        "certified": "The count is proved to lie in the paler end of its bar.",
    }.get(count.kind, f"The count is an estimate. {count.note}")
    return section(
        "count",
        title,
        tag("p", answer, tag("strong", size), "."),
        tag("p", reading),
        figure(
            [bars, table(["Upper bound", "Labelings", "Count ÷ bound"], rows)],
            caption(how_sure(count), basis),
        ),
    )


def _share(count: Interval, limit: int) -> str:
    low, high = min(count.low, limit), min(count.high, limit)
    if low == high:
        return show_ratio(low, limit)
    return f"{show_ratio(low, limit, ROUND_FLOOR)} to {show_ratio(high, limit, ROUND_CEILING)}"


def growth_section(report: Contents) -> Html:
    title, curve = "How does that number grow with the rows?", report.growth
    if isinstance(curve, OutOfReach):
        return section("growth", title, missing(curve))
    rows = [
        (f"{size:,}", span(low, high))
        for size, low, high in zip(curve.sizes, curve.low, curve.high, strict=True)
    ]
    plot = picture(
        partial(plots.growth, curve),
        f"The growth curve on logarithmic axes. It reaches {rows[-1][1]} labelings at "
        f"{plural(curve.sizes[-1], 'row')}.",
    )
    reading = (
        "Keep only k of the rows, or examples, and choose those to which the model can give the "
        "most labelings. The blue curve shows that number for each k. The dotted curve shows all "
        "the labelings that k rows have, which doubles with each row. On both axes, equal steps "
        "multiply by equal factors."
    )
    meaning = (
        "While the two curves run together, the model can fit any labels on those rows, so a good "
        "fit proves nothing. Once the blue one falls far behind, a good fit is unlikely to be luck."
    )
    numbers = details("The numbers", table(["Rows, k", "Labelings"], rows))
    words = tag("div", tag("p", reading), tag("p", meaning), numbers)
    basis = {
        "exact": "Every point is exact.",
        "certified": "The true curve is proved to lie between the two blue lines.",
    }.get(curve.kind, "Some counts are estimates. The confidence is for the whole curve at once.")
    return section("growth", title, figure([plot, words], caption(how_sure(curve), basis)))


def capacity_section(report: Contents) -> Html:
    measures = [
        (
            "VC dimension",
            report.vc,
            "The size of the largest set of rows that the model can label in every possible way.",
        ),
        (
            "Rademacher complexity",
            report.rademacher,
            "Label the rows by tossing a coin, and find the best fit. This is its share of right "
            "rows less its share of wrong ones, on average. At 0 the model does no better than "
            "guessing, and at 1 it fits any noise perfectly.",
        ),
        (
            report.mixing_title,
            report.mixing,
            "Picture all the labelings written out as a table of 0s and 1s. This is near 2 if many "
            "labelings agree on many rows. The more the table looks like coin tosses, the larger "
            "it is, and the more memory a learner needs.",
        ),
        (
            "The same for coin tosses",
            report.yardstick,
            "The mixing complexity of a table of that shape which really is random, to compare.",
        ),
    ]
    rows, methods = [], []
    for title, result, meaning in measures:
        if isinstance(result, OutOfReach):
            rows.append([title, "unknown", how_sure(result), f"{meaning} {result.reason}"])
        else:
            value = tag("strong", span(result.low, result.high))
            rows.append([title, value, how_sure(result), meaning])
            methods.append(tag("p", f"{title}: {result.note}"))
    return section(
        "capacity",
        "How flexible is the model?",
        tag("p", "A model's flexibility is called its capacity. Here are three measures of it."),
        table(["Measure", "Value", "How sure", "Meaning"], rows),
        _enough_rows(report),
        details("How these were found", *methods) if methods else None,
    )


def _enough_rows(report: Contents) -> Html | None:
    if isinstance(report.vc, OutOfReach):
        return None
    size = report.vc.sample_bounds(epsilon=_EPSILON, delta=_DELTA).sufficient
    if size >= report.model.n_examples:
        return None
    return tag(
        "p",
        "How much data is enough? Suppose that the model can give every row its true label. Pick "
        f"{size:,} rows at random, repeats allowed, and take any fit that gets them all right. "
        f"With a chance of {1 - _DELTA:.0%} or more, it errs on at most {_EPSILON:.0%} of all "
        "the rows.",
    )
