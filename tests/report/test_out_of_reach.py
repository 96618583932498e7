"""A report is written whichever of its results could not be had."""

from dataclasses import replace

import numpy as np
import pytest

import labelings as lb
from labelings.cli.report import facts_of, summary_of
from labelings.report import draw_sections, page
from labelings.report.contents import DataSet, OutOfReach
from labelings.report.markup import picture
from labelings.report.measure import measure

Y = np.array([0, 1, 1, 0])
DATA = DataSet(name="xor", description="", columns=["a", "b"], label="y", y=Y)
GAP = OutOfReach("No time was left.")
RESULTS = [
    "count",
    "vc",
    "growth",
    "draws",
    "scaled_gaussian",
    "gaussian",
    "mixing",
    "yardstick",
    "rademacher",
    "plane",
]


@pytest.fixture(scope="module")
def found():
    neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
    return measure(neuron, DATA, {1: Y == 1}, time_limit=np.inf, seed=0, workers=1, announce=len)


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch):
    """Figures are plotted but not turned into images, which is where the time goes."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.mark.parametrize(
    "lost",
    [*([name] for name in RESULTS), ["draws", "scaled_gaussian"], ["draws", "gaussian"], RESULTS],
    ids="+".join,
)
def test_a_page_is_written_without(lost, found):
    partial = replace(found, **dict.fromkeys(lost, GAP))
    html = page.render(partial, [])
    assert html.count("<section") == 8
    assert GAP.reason in html or lost == ["gaussian"]  # which only adds a curve
    assert GAP.reason in str(facts_of(partial)) or lost == ["plane"]
    assert len(summary_of(partial)) == 5


@pytest.mark.parametrize("lost", ["fit", "near"])
def test_a_page_is_written_without_part_of_a_fit(lost, found):
    partial = replace(found, fits=[replace(found.fits[0], **{lost: GAP})])
    assert GAP.reason in page.render(partial, [])
    assert len(facts_of(partial)["fits"]) == 1


def test_uniform_draws_measure_the_model_even_with_no_count(found):
    uncounted = replace(found, mixing=replace(found.mixing, n_hypotheses=None))
    assert uncounted.mixing_title == "Mixing complexity"
    assert replace(uncounted, draws=found.gaussian).mixing_title.endswith("of the draws")


def test_random_weights_keep_their_colours_without_uniform_draws(found, monkeypatch):
    colours = []

    def watched(draw, alt, **options):
        def drawn(ax):
            draw(ax=ax)
            colours.extend(line.get_color() for line in ax.lines if len(line.get_xdata()))

        return picture(drawn, alt, **options)

    monkeypatch.setattr(draw_sections, "picture", watched)
    draw_sections.draws_section(found)
    draw_sections.draws_section(replace(found, draws=GAP))
    assert len(set(colours)) == 3
    assert colours[3:] == colours[1:3]
