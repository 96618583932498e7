"""The whole page: its introduction, its headline figures, its warnings and its sections."""

from collections.abc import Sequence

from labelings import __version__
from labelings.models.fits import Fit
from labelings.models.model import core_of
from labelings.plots.text import span
from labelings.report.capacity_sections import capacity_section, count_section, growth_section
from labelings.report.contents import CUT_SHORT, Contents, OutOfReach
from labelings.report.draw_sections import agreement_section, boundaries_section, draws_section
from labelings.report.fit_sections import fit_badge, fit_section, near_best_section
from labelings.report.markup import Html, badge, document, how_sure, joined, name, names, note, tag
from labelings.results import Interval, plural

_NAMES_SHOWN, _WARNINGS_SHOWN = 12, 20
_SECTIONS = (
    fit_section,
    near_best_section,
    count_section,
    growth_section,
    draws_section,
    agreement_section,
    boundaries_section,
    capacity_section,
)
_NEURON = (
    "A neuron is a linear classifier. It multiplies each feature of a row by a weight and adds up "
    "the results. It gives the row the label 1 if that sum reaches a threshold, and 0 if not. "
    "With a bias, that threshold can be any number; without one, it is 0. The rank counts the "
    "features that are not mixes of the others, and 1 more for a bias."
)
_NETWORK = (
    "A network is made of neurons in layers. Each neuron multiplies its inputs by weights, and "
    "answers 1 if their sum reaches a threshold, and 0 if not. The first layer reads a row's "
    "features, each later layer reads the one before, and the last neuron gives the row its label. "
    "A name such as 2-3-1 counts the features, and then the neurons in each layer."
)
_TABLE = (
    "The model is a list of classifiers, one for each line of the file. Each gives the label 0 or "
    "1 to every example. The examples are the file's columns, but the figures call them rows."
)
_BADGES = {
    "exact": "A number is proved, with no uncertainty. Draws give each labeling the same chance.",
    "certified": "The true number is proved to lie in the range.",
    "statistical": "The range comes from a random sample. At 95%, at most 1 such range in 20 "
    "misses the true number.",
    "heuristic": "The range rests on an approximation, so it may miss more often than it says.",
    "approximate": "The draws aim to give each labeling the same chance, but not exactly.",
    "asymptotic": "The draws come from a random walk. The longer it runs, the nearer to equal are "
    "the labelings' chances.",
    "floor": "Every labeling has some chance of being drawn, but the chances are not equal.",
    "biased": "The draws favour some labelings over others.",
}


def render(report: Contents, warnings: Sequence[str]) -> str:
    sections = (section(report) for section in _SECTIONS)
    main = tag("main", _introduction(report), _cards(report), _warnings(warnings), *sections)
    title = f"{report.data.name}: labelings report"
    return document(title, _header(report), main, _footer(report, main))


def _header(report: Contents) -> Html:
    data, role = report.data, "Examples" if core_of(report.model).points is None else "Features"
    label = [] if data.y is None else [" Labels: ", name(data.label), "."]
    return tag(
        "header",
        tag("h1", "What this model can do with ", name(data.name)),
        tag("p", f"{data.description}."),
        tag("p", f"{role}: ", names(data.columns, _NAMES_SHOWN), ".", *label),
    )


def _introduction(report: Contents) -> Html:
    core = core_of(report.model)
    model = _TABLE if core.points is None else _NEURON if core.has_chambers else _NETWORK
    labeling = tag(
        "p",
        "A ",
        tag("dfn", "labeling"),
        f" is one way to give a 0 or a 1 to each of the {plural(core.n, 'row')}. A model can give "
        "some labelings and, as a rule, not others. The more it can give, the more patterns it "
        "can learn, and the more easily it fits mere noise. A coloured tag says ",
        tag("a", "how sure", href="#how-sure"),
        " each result is.",
    )
    return joined([tag("p", model), labeling])


def _cards(report: Contents) -> Html:
    cards = [
        _measured("Labelings", report.count, "that the model can give"),
        _measured("VC dimension", report.vc, "the most rows that it can label in every way"),
        _measured("Rademacher complexity", report.rademacher, "how well it fits noise, 0 to 1"),
    ]
    fits = [own.fit for own in report.fits if isinstance(own.fit, Fit)]
    if fits and len(fits) == len(report.fits) <= 3:
        errors = "; ".join(span(fit.lower_bound, fit.errors) for fit in fits)
        title = "Fewest errors" if len(fits) == 1 else "Fewest errors, by label"
        cards.append(_card(title, errors, fit_badge(fits), "the rows that its best fit gets wrong"))
    else:
        meaning = "how patternless the labelings are, from 2 up"
        cards.append(_measured(report.mixing_title, report.mixing, meaning))
    return tag("dl", *cards, class_="cards")


def _measured(title: str, result: Interval | OutOfReach, meaning: str) -> Html:
    value = "unknown" if isinstance(result, OutOfReach) else span(result.low, result.high)
    return _card(title, value, how_sure(result), meaning)


def _card(title: str, value: str, sure: Html, meaning: str) -> Html:
    return tag("div", tag("dt", title), tag("dd", tag("strong", value), note(meaning), sure))


def _warnings(messages: Sequence[str]) -> Html | None:
    if not messages:
        return None
    shown = list(messages[:_WARNINGS_SHOWN])
    if len(messages) > len(shown):
        shown.append(f"And {len(messages) - len(shown):,} more.")
    items = tag("ul", *(tag("li", message) for message in shown))
    return tag("aside", tag("h2", "Warnings"), items, class_="warnings")


def _footer(report: Contents, main: Html) -> Html:
    used = [kind for kind in _BADGES if f'class="badge {kind}"' in main]
    return tag(
        "footer",
        tag("h2", "How sure is each result?"),
        *(tag("p", badge(kind), f" {_BADGES[kind]}") for kind in used),
        tag(
            "p",
            f"Made by labelings {__version__} with --seed {report.seed}. ",
            CUT_SHORT if report.timed_out else "The same options give the same figures again.",
        ),
        id="how-sure",
    )
