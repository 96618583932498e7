import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

import labelings as lb
from labelings.cli import app
from labelings.errors import InputError, TooLarge, warn
from labelings.models.given import GivenCore
from labelings.models.neuron import NeuronCore
from labelings.report import measure, page
from labelings.report.contents import OutOfReach
from labelings.report.measure import SharedTime

SECTIONS = ["fit", "near-best", "count", "growth", "draws", "agreement", "boundaries", "capacity"]
COLUMNS = ["<script>alert(1)</script>", '$x$" onload="x', "=1+1"]
A, B, C = "$\\oops$", "<img src=x>", "_&amp;"
# On a parabola a line cuts off one run of points, so A needs 1 error, B none and C 1.
POINTS = np.array([[x, x * x] for x in range(8)])
LABELS = [A, C, A, A, C, C, B, B]
SQUARE = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"


class Page(HTMLParser):
    """The elements of a page, its text by section, and its figures."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.text, self.section = [], {"top": ""}, "top"
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.sections = [own["id"] for tag, own in self.elements if tag == "section"]
        self.images = [own for tag, own in self.elements if tag == "img"]
        self.figures = [
            ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2]))
            for image in self.images
        ]

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("section", "footer"):
            self.section = dict(attributes).get("id", tag)
            self.text[self.section] = ""

    def handle_data(self, data):
        self.text[self.section] += data


def run(folder, text, *options):
    data, output = folder / "data.csv", folder / "page.html"
    data.write_text(text, encoding="utf-8")
    line = ["report", str(data), "--output", str(output), "--seed", "0", "--json", *options]
    result = CliRunner().invoke(app, line, catch_exceptions=False)
    return json.loads(result.stdout), Page(output)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    header = ",".join('"' + name.replace('"', '""') + '"' for name in COLUMNS)
    rows = (f"{x},{y},{label}" for (x, y), label in zip(POINTS, LABELS, strict=True))
    return run(tmp_path_factory.mktemp("report"), "\n".join([header, *rows]), "--label", "=1+1")


@pytest.fixture
def no_figures(monkeypatch):
    """Laying out the figures is most of a small report's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, f, **k: f.write(b"<svg/>"))


def test_the_figures_are_the_known_ones(report):
    facts, html = report
    assert html.sections == SECTIONS
    assert facts["count"]["value"] == facts["tightest_bound"] == facts["draws"]["distinct"] == 58
    assert facts["growth_curve"]["value"] == [k * k - k + 2 for k in range(1, 9)]
    assert facts["vc_dimension"]["value"] == 3
    assert [(fit["positive"], fit["errors"]) for fit in facts["fits"]] == [(A, 1), (B, 0), (C, 1)]
    assert "label 8 rows is 58." in html.text["count"]
    assert "Sauer's bound93" in html.text["count"]
    assert "Fewest errors, by label1; 0; 1" in html.text["top"]


def test_the_near_best_fits_are_those_of_the_list(report):
    table = np.concatenate([batch.labels for batch in lb.Neuron(POINTS).enumerate()])
    assert len(report[0]["near_best"]) == 3
    for fit in report[0]["near_best"]:
        errors = (table != [y == fit["positive"] for y in LABELS]).sum(axis=1)
        assert fit["sets"][0]["max_errors"] == errors.min()
        for near in fit["sets"]:
            own = table[errors <= near["max_errors"]]
            assert near["count"] == len(own)
            assert near["ambiguous_rows"] == np.flatnonzero((own != own[0]).any(axis=0)).tolist()
    assert "Ambiguous rows" in report[1].text["near-best"]


def test_the_printed_weights_give_the_printed_wrong_rows(report):
    details = re.findall(r"<details><summary>The fit for.*?</details>", report[1].source)
    for label, own in zip([A, B, C], details, strict=True):
        weights = list(map(float, re.findall(r'"Weight"><span>(.*?)<', own)))
        least = float(re.search(r"the total is (\S+) or more", own)[1])
        wrong = np.flatnonzero((POINTS @ weights >= least) != [y == label for y in LABELS])
        assert list(map(int, re.findall(r"<bdi>(\d+)</bdi>", own))) == wrong.tolist()


def test_each_figure_says_how_sure_it_is(report):
    html = report[1]
    figures = re.findall("<figure>.*?</figure>", html.source)
    assert sum(figure.count("<img") for figure in figures) == len(html.images) == 12
    assert all('<figcaption><p><span class="badge' in figure for figure in figures)
    assert all(image["alt"] for image in html.images)


def test_the_page_explains_its_terms_and_each_tag_that_it_uses(report):
    html = report[1]
    assert "A neuron is a linear classifier" in html.text["top"]
    assert "Cover's bound is the most" in html.text["count"]
    body, footer = html.source.split("<footer")
    used, explained = (set(re.findall(r'"badge (\w+)"', part)) for part in (body, footer))
    assert used == explained >= {"exact", "statistical", "biased"}


def test_names_stay_text(report):
    html = report[1]
    assert all(name in html.text["top"] for name in COLUMNS)
    assert all(label in html.text["fit"] for label in (A, B, C))
    assert {*COLUMNS[:2], A, B, C} <= set(html.figures[-1].itertext())
    for figure, label in zip(html.figures[:3], [f"{A} (3)", f"{B} (2)", f"{C} (3)"], strict=True):
        assert {*COLUMNS[:2], label} <= set(figure.itertext())


def test_the_page_runs_nothing_and_fetches_nothing(report):
    html = report[1]
    in_figures = [(e.tag.partition("}")[2], e.attrib) for svg in html.figures for e in svg.iter()]
    for tag, attributes in html.elements + in_figures:
        assert tag not in ("script", "iframe", "object", "embed", "foreignObject")
        for name, value in attributes.items():
            assert not name.startswith("on")
            assert not name.endswith(("src", "href")) or value.startswith(("data:", "#"))
    assert not re.search(r"url\(|@import", html.source)
    assert "default-src &#x27;none&#x27;" in html.source


@pytest.mark.parametrize(
    ("text", "options", "count", "absent"),
    [
        ("a,b,y\n1,2,1\n", ["--label", "y"], 2, []),
        ("a,b,c\n1,5,0\n1,5,0\n1,5,0\n", [], 2, ["fit", "near-best"]),
        ("a\n1\n2\n3\n", [], 6, ["boundaries", "fit", "near-best"]),
        ("a,b,c,d\n1,0,0,2\n0,1,0,3\n0,0,1,4\n", ["--no-bias"], 8, ["fit", "near-best"]),
        (
            "a,b,c\n0,0,1\n0,1,1\n0,1,1\n",
            ["--input", "class"],
            2,
            ["boundaries", "fit", "near-best"],
        ),
        (SQUARE, ["--label", "y", "--hidden", "2"], 16, []),
    ],
    ids=["one row", "constant", "one feature", "wide", "class", "network"],
)
def test_other_shapes_of_input(text, options, count, absent, tmp_path, no_figures):
    facts, html = run(tmp_path, text, *options)
    assert facts["count"]["value"] == count
    assert html.sections == [name for name in SECTIONS if name not in absent]
    assert "out of reach" not in html.source


def test_each_curve_of_the_balance_has_its_own_colour(report):
    (svg,) = (svg for svg in report[1].figures if "How evenly" in "".join(svg.itertext()))
    styles = "\n".join(element.get("style", "") for element in svg.iter())
    assert len(set(re.findall(r"stroke: (#\w+); stroke-width: 1.5", styles))) == 3


def test_near_best_fits_out_of_reach_name_no_python_option(tmp_path, monkeypatch, no_figures):
    def refuse(*args, **options):
        raise TooLarge("Pass max_work=None.")

    monkeypatch.setattr(GivenCore, "count", refuse)
    text = run(tmp_path, SQUARE, "--label", "y")[1].text["near-best"]
    assert "more work than the report allows" in text
    assert "max_work" not in text


def test_one_seed_gives_one_page(tmp_path, no_figures):
    first, second = (run(tmp_path, SQUARE, "--workers", n, "--time-limit", "inf") for n in "12")
    assert (first[0], first[1].source) == (second[0], second[1].source)


def test_positive_picks_the_label(tmp_path, no_figures):
    facts, html = run(tmp_path, "a,y\n1,p\n2,q\n3,p\n4,r\n", "--label", "y", "--positive", "q")
    assert facts["fits"] == [{"positive": "q", "errors": 1, "lower_bound": 1, "proved": True}]
    assert "1 of 3 labels" in html.text["fit"]


def test_every_section_says_why_it_is_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(SharedTime, "attempt", lambda *_: OutOfReach("Too <big>."))
    facts, html = run(tmp_path, SQUARE, "--label", "y")
    assert facts["count"] == facts["draws"] == {"out_of_reach": "Too <big>."}
    assert all("out of reach" in html.text[name] for name in SECTIONS)
    assert "Too <big>." in html.text["count"]
    assert not html.images


def test_weaker_answers_are_not_passed_off_as_exact(tmp_path, monkeypatch, no_figures):
    def refuse(*args, **options):
        raise TooLarge("No.")

    monkeypatch.setattr(NeuronCore, "count", refuse)
    monkeypatch.setattr(NeuronCore, "estimate", refuse)
    monkeypatch.setattr(measure, "_methods", lambda *_: ["recursive"])
    facts, html = run(tmp_path, "a\n" + "\n".join(map(str, range(9))), "--time-limit", "0")
    assert facts["count"]["low"] <= 18 <= facts["count"]["high"]
    assert facts["draws"]["guarantee"] == "floor"
    assert "Uniform" not in html.text["draws"] + html.text["agreement"]
    assert "Mixing complexity of the draws" in html.text["top"]


def test_a_warning_is_on_the_page_once_without_the_folder(tmp_path, monkeypatch, no_figures):
    def warning(*args, **options):
        for _ in range(2):
            warn(f"Mind {tmp_path / 'data.csv'}.")
        raise TooLarge("No.")

    monkeypatch.setattr(measure, "vc_dimension", warning)
    facts, html = run(tmp_path, SQUARE)
    assert facts["warnings"] == ["Mind data.csv."]
    assert "Mind data.csv." in html.text["top"]
    assert str(tmp_path) not in html.source


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "z"], "z"),
        (["--label", "y", "--positive", "7"], "not among the labels"),
        (["--positive", "1"], "--label"),
        (["--input", "hyperplanes"], "use count"),
        (["--output", "-"], "must end in .html"),
        (["--output", "data.csv"], "would replace the input"),
        (["--output", "other.csv"], "must end in .html"),
        ([], "while drawing"),
    ],
)
def test_a_failure_leaves_the_files_as_they_were(options, message, tmp_path, monkeypatch):
    def fail(*args):
        raise InputError("Failed while drawing.")

    monkeypatch.setattr(page, "render", fail)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.html").write_text("old")
    with pytest.raises(InputError, match=message):
        run(tmp_path, SQUARE, *options)
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert files == {"data.csv": SQUARE, "page.html": "old"}


def test_the_command_reads_standard_input_and_prints_a_summary(command, tmp_path):
    output = tmp_path / "page.html"
    done = command("report", "-", "--label", "y", "--output", output, input=SQUARE)
    assert done.returncode == 0, done.stderr
    assert "Labelings: 14 (exact)" in done.stdout
    assert "Errors: 1, proved" in done.stdout
    assert "standard input" in Page(output).text["top"]


def test_the_figure_marks_only_fits_that_are_nearly_as_good(tmp_path, no_figures):
    """The best makes 1 error, and one answer for all makes 6."""
    rows = "".join(f"{x},{'no' if x in (0, 1, 2, 3, 4, 8) else 'yes'}\n" for x in range(12))
    text = run(tmp_path, "x,y\n" + rows, "--label", "y", "--positive", "yes")[1].text
    assert "those are the fits with up to 2 errors" in text["fit"]
    assert "rows at random" not in text["capacity"]
