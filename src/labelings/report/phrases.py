"""The small parts of a page that say what a figure is, and how sure."""

from collections.abc import Sequence
from typing import Any

from labelings.plots.text import printable, sureness
from labelings.report.budget import OutOfReach
from labelings.report.markup import Html, joined, tag
from labelings.results import Guarantee, Interval

_LONGEST_NAME = 80


def name(value: Any) -> Html:
    """A name from the user's file, isolated so that its writing direction stays its own."""
    return tag("bdi", printable(value, _LONGEST_NAME))


def names(values: Sequence[Any], most: int) -> Html:
    parts = [part for value in values[:most] for part in (", ", name(value))][1:]
    return joined([*parts, f", and {len(values) - most:,} more" if len(values) > most else None])


def badge(text: str, kind: str) -> Html:
    return tag("span", text, class_=f"badge {kind}")


def how_sure(result: Interval | OutOfReach) -> Html:
    if isinstance(result, OutOfReach):
        return badge("out of reach", "missing")
    return badge(sureness(result), result.kind)


def promise(law: Guarantee) -> Html:
    return tag("p", badge(law.kind, law.kind), f" {law}")


def missing(result: OutOfReach, what: str = "") -> Html:
    return tag("p", how_sure(result), f" {what}: " if what else " ", result.reason)


def note(*children: Any) -> Html:
    return tag("span", *children, class_="note")


def figure(panels: Sequence[Html], *caption: Html | None) -> Html:
    return tag("figure", tag("div", *panels, class_="pair"), tag("figcaption", *caption))


def section(anchor: str, title: str, *children: Html | None) -> Html:
    return tag("section", tag("h2", title), *children, id=anchor)
