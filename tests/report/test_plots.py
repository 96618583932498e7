import io
import math
import sys
from fractions import Fraction
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import labelings as lb
from labelings import plots
from labelings.errors import InputError, MissingExtra, PrecisionError
from labelings.plots.text import show_count, show_margin, show_ratio, span

# No three points of a parabola are collinear, so k of them have k² − k + 2 labelings.
PARABOLA = np.array([[x, x * x] for x in range(-4, 7)], float)
NEURON = lb.Neuron(PARABOLA)
N = len(PARABOLA)


@pytest.fixture(scope="module")
def draws():
    return NEURON.sample(2500, rng=0)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_bounds_are_the_classical_formulas(ax):
    assert plots.bounds(NEURON, 100, ax=ax) is ax
    cover, sauer = N * N - N + 2, sum(math.comb(N, k) for k in range(4))
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx(np.log10([100, cover, sauer, 2**N]))
    assert texts(ax.texts)[:2] == ["Count: 100", f"Cover's bound: {cover}"]
    assert "exact" in ax.get_title()


def test_an_estimated_count_shows_its_limits_and_confidence(ax):
    count = lb.Interval(value=50, low=10, high=100, kind="statistical", confidence=0.9)
    plots.bounds(NEURON, count, ax=ax)
    assert (ax.patches[-1].get_x(), ax.patches[-1].get_width()) == pytest.approx((1, 1))
    assert "statistical, 90%" in ax.get_title()


def test_bounds_hold_counts_beyond_floats(ax):
    finite = lb.FiniteClass(np.eye(3, 2000, dtype=int))
    vc = lb.Interval(value=1, low=1, high=1, kind="exact")
    plots.bounds(finite, 3, vc=vc, ax=ax)
    expected = [math.log10(3), math.log10(2001), 2000 * math.log10(2)]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(expected)


def test_growth_of_points_in_general_position(ax):
    plots.growth(lb.growth_curve(NEURON, rng=0), ax=ax)
    sizes, heights = map(np.array, ax.lines[0].get_data())
    assert sizes.tolist() == list(range(1, N + 1))
    assert 10**heights == pytest.approx(sizes**2 - sizes + 2)
    assert ax.get_title() == "Growth (exact)"


def test_an_open_growth_curve_shows_both_limits(ax):
    neuron = lb.Neuron([[x, x**2, x**3] for x in range(200)])
    plots.growth(lb.growth_curve(neuron, sizes=[100, 200], time_limit=0, rng=0), ax=ax)
    low, high = (10 ** np.array(line.get_ydata()) for line in ax.lines[:2])
    cover = [2 * sum(math.comb(n - 1, k) for k in range(4)) for n in (100, 200)]
    assert high == pytest.approx(cover)
    assert (low < high).any()
    assert ax.get_title() == "Growth (certified)"


def test_raster_groups_the_chosen_rows_by_label(draws, ax):
    plots.raster(draws, rows=[10, 3, 8, 0], y=list("abababababb"), ax=ax)
    assert np.array_equal(ax.images[0].get_array(), draws.labels[:200, [8, 0, 10, 3]])
    assert texts(ax.get_xticklabels()) == ["a", "b"]
    assert ax.get_xlabel() == "4 of 11 rows"


def test_agreement_is_the_share_of_equal_labels(draws, ax):
    plots.agreement(draws, ax=ax)
    same = (draws.labels[:, :, None] == draws.labels[:, None, :]).mean(axis=0)
    assert np.allclose(ax.images[0].get_array(), same)
    # Hoeffding's bound over 55 pairs: √(ln(110 / 0.05) / 5000) = 0.0392.
    assert ax.child_axes[0].get_ylabel() == "same label, ±0.04 (95%)"


def test_a_listing_gets_no_margin(ax):
    plots.agreement(next(iter(NEURON.enumerate())), ax=ax)
    assert (ax.get_title(), ax.child_axes[0].get_ylabel()) == ("Listed labelings", "same label")


def test_balance_is_the_distribution_of_the_rarer_label(draws, ax):
    plots.balance(draws, ax=ax)
    ones = draws.labels.sum(axis=1)
    expected = [np.mean(np.minimum(ones, N - ones) <= k) for k in range(N // 2 + 1)]
    assert ax.lines[0].get_ydata()[:-1] == pytest.approx(expected)
    # The DKW band: √(ln(2 / 0.05) / 5000) = 0.0272.
    assert texts(ax.get_legend().get_texts()) == ["Uniform draws\n±0.028 (95%)"]


@pytest.mark.parametrize(
    ("method", "title", "level"),
    [
        ("gaussian", "Gaussian weights", "95%"),
        ("recursive", "Recursive draws (not uniform)", "95%"),
        ("chain", "Chain draws (uniform only in the limit)", "heuristic"),
    ],
)
def test_only_exact_draws_are_called_uniform(method, title, level, ax):
    plots.agreement(NEURON.sample(400, method=method, rng=0), ax=ax)
    assert ax.get_title() == title
    assert ax.child_axes[0].get_ylabel().endswith(f"({level})")


def side(a, b, c):
    (x, y), (u, v) = b - a, c - a
    return x * v - y * u > 0


@pytest.mark.parametrize(
    ("model", "method"),
    [(NEURON, "exact"), (NEURON, "gaussian"), (lb.Network(PARABOLA, hidden=[3]), "layerwise")],
    ids=["neuron", "gaussian", "network"],
)
def test_a_path_crosses_a_boundary_an_odd_number_of_times_if_the_label_changes(model, method, ax):
    some = model.sample(12, method=method, rng=0)
    for i, labels in enumerate(some.labels):
        ax.clear()
        segments = plots.boundaries(some[i], ax=ax).collections[0].get_segments()
        for point, label in zip(PARABOLA[1:], labels[1:], strict=True):
            crossings = sum(
                side(a, b, PARABOLA[0]) != side(a, b, point)
                and side(PARABOLA[0], point, a) != side(PARABOLA[0], point, b)
                for a, b in segments
            )
            assert crossings % 2 == (label != labels[0])
    assert np.array_equal(ax.collections[1].get_offsets(), PARABOLA)


@pytest.mark.filterwarnings("ignore::labelings.errors.LabelingsWarning")
def test_boundaries_need_no_float_weights(ax):
    slivers = lb.Neuron([[0, 0], [1, 1 + Fraction(1, 10**40)], [2, 2]]).sample(40, rng=0)
    with pytest.raises(PrecisionError):
        _ = slivers.weights
    splits = sum(len(set(labels)) == 2 for labels in slivers.labels)
    assert len(plots.boundaries(slivers, ax=ax).collections[0].get_segments()) >= splits > 0


def test_names_are_drawn_as_they_are(draws, ax):
    names = ["$\\oops$", "_hidden", "<b>"]
    plots.boundaries(draws[:3], y=(names * 4)[:N], columns=["$x$", "a\x00b"], ax=ax)
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.BytesIO(), format="svg")
    assert {*names, "$x$", "a\ufffdb"} <= set(ElementTree.fromstring(svg.getvalue()).itertext())


def test_without_axes_a_plot_makes_its_own(draws):
    ax = plots.raster(draws)
    assert ax is plt.gca()
    plt.close(ax.figure)


def test_without_matplotlib_the_error_names_the_extra(draws, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(MissingExtra, match="'plots' extra"):
        plots.raster(draws)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: plots.raster(d.labels), "not ndarray"),
        (lambda d: plots.balance(d[:0]), "no draws"),
        (lambda d: plots.raster(d, rows=[N]), "from 0 to 10"),
        (lambda d: plots.raster(d, rows=[-1]), "from 0 to 10"),
        (lambda d: plots.agreement(d, rows=[0.5]), "from 0 to 10"),
        (lambda d: plots.agreement(d, y=[0, 1]), "each of 11 rows"),
        (lambda d: plots.boundaries(d, columns="xy"), "two names"),
        (lambda d: plots.boundaries(lb.Neuron(np.eye(3)).sample(1, rng=0)), "two features"),
        (lambda d: plots.bounds(NEURON, 0), "count must be"),
        (lambda d: plots.bounds(PARABOLA, 5), "not ndarray"),
        (lambda d: plots.growth([2, 4]), "not list"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(call, message, draws):
    before = plt.get_fignums()
    with pytest.raises(InputError, match=message):
        call(draws)
    assert plt.get_fignums() == before


def test_limits_are_rounded_outward():
    assert span(0.12399, 0.45601) == "0.123 to 0.457"
    assert span(1239 * 10**400, 4561 * 10**400) == "1.23×10⁴⁰³ to 4.57×10⁴⁰³"
    assert span(2.0, math.inf) == "2 to ∞"
    assert show_margin(0.0201) == "±0.021"


def test_numbers_beyond_floats_are_written():
    assert show_count(2 * 10**5000) == "2.00×10⁵⁰⁰⁰"
    assert show_ratio(1, 4 * 10**5000) == "2.50×10⁻⁵⁰⁰¹"
