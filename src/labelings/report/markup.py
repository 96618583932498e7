"""The parts of a page, as HTML in which every string is text unless this module made it."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from typing import Any

from labelings.errors import import_extra
from labelings.plots.axes import new_figure
from labelings.plots.text import printable, sureness
from labelings.report.contents import OutOfReach
from labelings.results import Interval

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_EMPTY_TAGS = ("img", "link", "meta")
_LONGEST_NAME = 80
# At this width the lettering is still legible when a figure is as narrow as a phone.
_INCHES = 4.5
_PIXELS_PER_INCH = 104
_FIGURE_STYLE = {
    "axes.prop_cycle": "cycler(color=['#1f6fb2', '#d9661f', '#6b6b6b'])",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "axes.edgecolor": "#666666",
    "svg.fonttype": "none",  # the reader's fonts cover more scripts than Matplotlib's
    "svg.hashsalt": "labelings",
}


class Html(str):
    """Finished markup."""


def tag(name: str, /, *children: Any, **attributes: Any) -> Html:
    """An element. An attribute's trailing underscore is dropped, and others become hyphens."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    if name in _EMPTY_TAGS:
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(children)}</{name}>")


def joined(children: Iterable[Any]) -> Html:
    """Markup and text in a row. None is left out."""
    return Html(
        "".join(c if isinstance(c, Html) else _escaped(c) for c in children if c is not None)
    )


def _escaped(value: Any) -> str:
    return html.escape(printable(value))


def name(value: Any) -> Html:
    """A name from the user's file, isolated so that its writing direction stays its own."""
    return tag("bdi", printable(value, _LONGEST_NAME))


def names(values: Sequence[Any], most: int) -> Html:
    parts = [part for value in values[:most] for part in (", ", name(value))][1:]
    return joined([*parts, f", and {len(values) - most:,} more" if len(values) > most else None])


def note(text: str) -> Html:
    return tag("span", text, class_="note")


def badge(kind: str, text: str = "") -> Html:
    """The coloured tag that says how sure a result is."""
    return tag("span", text or kind, class_=f"badge {kind}")


def how_sure(result: Interval | OutOfReach) -> Html:
    if isinstance(result, OutOfReach):
        return badge("missing", "out of reach")
    return badge(result.kind, sureness(result))


def caption(sure: Html, text: str) -> Html:
    return tag("p", sure, f" {text}")


def missing(result: OutOfReach, what: str = "") -> Html:
    return caption(how_sure(result), f"{what}: {result.reason}" if what else result.reason)


def details(summary: str, *children: Html) -> Html:
    return tag("details", tag("summary", summary), *children)


def figure(panels: Sequence[Html], *captions: Html | None) -> Html:
    return tag("figure", tag("div", *panels, class_="pair"), tag("figcaption", *captions))


def section(anchor: str, title: str, *children: Html | None) -> Html:
    return tag("section", tag("h2", title), *children, id=anchor)


def table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> Html:
    """A table whose cells carry their headings, for a narrow screen to stack them."""
    lines = (
        tag(
            "tr",
            tag("th", first, scope="row"),
            *(tag("td", tag("span", c), data_head=h) for h, c in zip(head[1:], rest, strict=True)),
        )
        for first, *rest in rows
    )
    headings = tag("tr", *(tag("th", name, scope="col") for name in head))
    return tag("table", tag("thead", headings), tag("tbody", *lines))


def picture(draw: Callable[..., Any], alt: str, *, height: float = 3.4) -> Html:
    """What `draw(ax=)` plots, as an image inside the page."""
    style = import_extra("matplotlib.style", "plots")
    svg = io.BytesIO()
    with style.context(["default", _FIGURE_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = new_figure(_INCHES, height)
        draw(ax=figure.subplots())
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", dpi=200, metadata=no_metadata)
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    width, tall = (round(inches * _PIXELS_PER_INCH) for inches in (_INCHES, height))
    return tag("img", src=source, alt=alt, width=width, height=tall)


def document(title: str, *body: Html | None) -> str:
    style = Html(files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),  # or a browser asks the server for one
        tag("style", style),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', *body), lang='en')}\n"
