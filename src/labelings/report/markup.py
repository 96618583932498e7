"""HTML in which every string is text unless this module made it."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from typing import Any

from labelings.errors import import_extra
from labelings.plots.text import printable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_EMPTY_TAGS = ("img", "link", "meta")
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
        # A bare Figure needs no display, and leaves pyplot's state alone.
        figures = import_extra("matplotlib.figure", "plots")
        figure = figures.Figure(figsize=(_INCHES, height), layout="constrained")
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
