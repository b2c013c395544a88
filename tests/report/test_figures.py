"""Figures, as a reader meets them."""

import io
import math
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from rich.color import Color
from rich.text import Text
from scipy.stats import norm

from catoni_cli.report.model import Curve, Picture
from catoni_cli.report.plots import image_file, pens
from catoni_cli.report.plots.image_file import write_image
from catoni_cli.report.plots.terminal_plot import render_terminal_plot as plotted
from tests.conftest import ROOT, shell
from tests.support.terminal import in_terminal

WIDE = "compare -n 30..1e5:4 --range 0:1 --sigma 0.1"


def figure_text(catoni, line):
    assert catoni(f"{line} --plot-file p.svg").code == 0
    return " ".join(re.findall(r">([^<>]+)</text>", Path("p.svg").read_text()))


def test_a_figure_speaks_of_what_it_draws(catoni):
    text = figure_text(catoni, WIDE)
    assert "With 95% confidence" in text
    assert "All 7 methods" in text
    assert "Not drawn: catoni (within 5% of sharp), bennett (within 5% of kl)" in text


def test_a_certificate_is_drawn_as_its_bound(catoni):
    plot = catoni("pacbayes --risk 0.3 --kl 1 -n 1e4..1e6 --plot").out
    ticks = [float(tick) for tick in re.findall(r"\| (\S+)$", plot, re.M)]
    assert ticks
    assert all(0.3 <= tick <= 0.33 for tick in ticks)


def test_gates_and_no_change_have_lines_and_an_open_side_an_arrow(catoni):
    line = "mean --successes 120/1000 --versus 100/1000 --ratio --at-least 0.8"
    text = figure_text(catoni, line)
    assert all(words in text for words in ("no change", "gate: at least 0.8", "arrow"))
    assert re.search(r"\| +: +-+\|-+o-+>\| n=1000", catoni(f"{line} --plot").out)


def test_marks_on_a_log_x_axis():
    curve = Curve("power", [10, 100, 1000], [0.0, 0.5, 1.0])
    marks = {"x_marks": [("enough", 300)], "y_marks": [("80%", 0.8)]}
    picture = Picture([curve], "n", "power", log_axes="x", **marks)
    text = plotted(picture, colour=False, encoding="ascii")
    assert re.search(r"^\|-+\|?-*o*-+\| 0.8$", text, re.M)
    assert "| enough   - 80%" in text
    write_image(picture, stream := io.BytesIO(), "svg")
    assert b">enough<" in stream.getvalue()


def test_a_matplotlibrc_changes_nothing(tmp_path):
    line = "catoni hoeffding --plot-file /dev/stdout -o /dev/null"
    usual = shell(line, cwd=tmp_path)
    (tmp_path / "matplotlibrc").write_bytes(b"text.usetex: True\nfont.size: 40\n\xff\n")
    assert shell(line, cwd=tmp_path, MATPLOTLIBRC=str(tmp_path)) == usual
    assert "<svg" in usual.out


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("hoeffding", "eps=0.001"),
        ("compare -n 100 --range 0:1", "floor"),
        ("mean {}/claims.csv --by class --sigma 15", "theft"),
        ("fit regress {}/houses.csv --target price", "least squares"),
        ("fit kmeans {}/points.csv -k 3", "cluster 3"),
    ],
)
def test_pictures(catoni, line, label):
    line = line.format(ROOT / "examples")
    picture = catoni(f"{line} --plot --plot-file p.svg").out.removeprefix(
        catoni(line).out
    )
    assert label in picture
    assert picture.isascii()
    assert max(map(len, picture.splitlines())) <= 80
    assert label in Path("p.svg").read_text()


def test_a_curve_that_was_asked_for_is_drawn(catoni):
    text = figure_text(catoni, f"{WIDE} --method catoni,sharp --no-caption")
    assert "catoni sharp floor (no guarantee)" in text
    assert not re.search("confidence|assumes|Not drawn", text, re.IGNORECASE)
    plot = catoni("hoeffding -n 100..1e4:12 -e 0.01..0.02:12 --get n --plot").err
    assert plot.count("eps=") == 12
    assert catoni("hoeffding -n 100..1e4:40 -e 0.01..0.02:40 --plot").refused(
        "40 curves"
    )


def test_chances_too_small_for_a_float_are_drawn_as_logarithms(catoni):
    assert "log10 of the failure" in catoni("hoeffding -n 1e2..1e6 -x 0.5 --plot").out


EPS_SWEEP = "compare -n 500 --variance 1 -e 1e-1..1e-8"


@pytest.fixture
def picture_of(catoni, monkeypatch):
    """Return a function that runs a command, and gives the picture meant for its file."""

    def run(line):
        pictures = []
        monkeypatch.setattr(
            image_file, "write_image", lambda picture, *_: pictures.append(picture)
        )
        assert catoni(f"{line} --plot-file p.png").code == 0
        return pictures[0]

    return run


@pytest.mark.parametrize(
    ("line", "x_label", "log_axes", "curve_count"),
    [
        ("hoeffding -n 100", "sample size", "xy", 1),
        ("hoeffding -n 10,100 -e 0.1,0.01", "sample size", "xy", 2),
        ("hoeffding -n 10,100 -e 0.1,0.01,0.001", "eps", "xy", 2),
        ("hoeffding -x 0.1 -e 0.1,0.01", "eps", "xy", 1),
        ("hoeffding -n 100 -x 0.1,0.2", "deviation", "xy", 1),
        ("catoni-mean -n 100,200 --sigma 1,2", "sample size", "xy", 2),
        ("catoni-mean -n 100 --sigma 1,2,3 -e 0.1,0.01", "sigma", "xy", 2),
        ("catoni-mean -n 100 --sigma 1,2 -e 0.1,0.01,0.001", "eps", "xy", 2),
        # Four settings are swept, but no flag has more values than n.
        ("pacbayes -n 1e3,1e4,1e5 --risk 0.1,0.2 --kl 1,9", "sample size", "xy", 4),
        ("pacbayes -n 1000 --risk 0,0.1,0.2 --kl 1 -x 0.1", "empirical risk", "y", 1),
    ],
)
def test_the_x_axis_has_the_most_values(
    picture_of, line, x_label, log_axes, curve_count
):
    picture = picture_of(line)
    assert picture.x_label.startswith(x_label)
    assert picture.log_axes == log_axes
    assert len({curve.label for curve in picture.curves}) == curve_count


def test_chebyshev_explodes_while_catoni_stays_near_the_normal_curve(picture_of):
    picture = picture_of(EPS_SWEEP)
    curves = {curve.label: curve for curve in picture.curves}
    eps = np.logspace(-8, -1, 8)
    normal = norm.isf(eps / 2) / math.sqrt(500)
    assert curves["chebyshev"].x == pytest.approx(eps)
    assert curves["chebyshev"].y == pytest.approx(1 / np.sqrt(500 * eps))
    assert curves["normal (no guarantee)"].y == pytest.approx(normal)
    assert (normal < curves["catoni"].y).all()
    assert (curves["catoni"].y < 1.5 * normal).all()
    assert picture.y_label.endswith("at n=500")
    assert picture.title.startswith("With confidence 1 - eps")


def test_each_curve_against_eps_has_its_own_n(picture_of):
    for curve in picture_of("hoeffding -n 1000,100 -e 0.01,0.1,0.001").curves:
        n = int(curve.label.removeprefix("n="))
        assert curve.x.tolist() == [0.001, 0.01, 0.1]
        assert curve.y == pytest.approx(np.sqrt(np.log(2 / curve.x) / (2 * n)))


def test_a_cumulant_plot_has_psi(picture_of):
    psi = picture_of("chernoff --dist poisson:3 --cumulant 2,0,1").curves[0]
    assert (psi.label, psi.x[0], psi.x[-1]) == ("psi", 0, 2)
    assert psi.y == pytest.approx(3 * np.expm1(psi.x))


def drawn_texts(picture, monkeypatch):
    """Return each text that is drawn in the picture's PNG file, with its box on the page."""
    boxes = {}
    draw_text = RendererAgg.draw_text

    def record(renderer, gc, x, y, text, font, angle, ismath=False, mtext=None):
        width, height, descent = renderer.get_text_width_height_descent(
            text, font, ismath
        )
        # (x, y) is the start of the baseline, and y grows downwards.
        box = (x, y + descent - height, x + width, y + descent)
        if angle:
            box = (x + descent - height, y - width, x + descent, y)
        boxes[box] = text
        draw_text(renderer, gc, x, y, text, font, angle, ismath, mtext)

    with monkeypatch.context() as patch:
        patch.setattr(RendererAgg, "draw_text", record)
        write_image(picture, io.BytesIO(), "png")
    return boxes


LONG = "a WIDE label of many words " * 5
CROWDED = {
    "a tall legend": Picture(
        [Curve(f"{LONG[:70]} {k}", [1, 2], [k, k + 1]) for k in range(20)], LONG, LONG
    ),
    "long ticks": Picture(
        [Curve("bar", [1e9 + 1e-4, 1e9 + 7e-4], [1, 1], "spans")],
        LONG,
        "",
        row_names=["W" * 60],
        x_marks=[(LONG, 1e9 + k * 1e-4) for k in range(5)],
    ),
    "many rows": Picture(
        [Curve("estimate", range(60), range(1, 61), "marks")],
        "x",
        "",
        row_names=[f"row {k}" for k in range(60)],
    ),
}


@pytest.mark.parametrize("case", [*CROWDED, EPS_SWEEP, "compare --range 0:1"])
def test_no_two_texts_of_a_figure_overlap(case, picture_of, monkeypatch):
    picture = CROWDED.get(case) or picture_of(case)
    picture = picture._replace(
        title=picture.title or LONG, notes=picture.notes or [LONG]
    )
    texts = drawn_texts(picture, monkeypatch)
    assert len(texts) > 10
    overlapping = [
        (texts[a], texts[b])
        for a, b in combinations(texts, 2)
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
    ]
    assert not overlapping


@pytest.mark.parametrize(
    ("count", "ticks"), [(2, "1 2"), (3, "1 2 3"), (20, "5 10 15 20")]
)
def test_ranks_have_whole_ticks(count, ticks, monkeypatch):
    ranks = range(1, count + 1)
    picture = Picture(
        [Curve("estimate", ranks, ranks, "marks")], "rank", "", row_names=["a"] * count
    )
    text = plotted(picture, colour=False, encoding="ascii")
    assert text.splitlines()[-2].split() == ticks.split()
    texts = drawn_texts(picture, monkeypatch).values()
    assert [
        text for text in texts if text not in ("a", "rank", "estimate")
    ] == ticks.split()


BRAILLE = "[\u2801-\u28ff]"


def test_only_a_utf8_terminal_with_colour_gets_braille():
    line = "hoeffding -n 10..1e4 --plot"
    shown = in_terminal(line, COLUMNS="120")
    assert re.search(rf"\x1b\[38;5;\d+m{BRAILLE}", shown)
    assert (
        max(map(len, Text.from_ansi(shown.replace("\r", "")).plain.splitlines())) == 120
    )
    plain = in_terminal(line, NO_COLOR="1")
    assert plain[plain.index("against") :].isascii()
    assert "\x1b" not in plain
    assert in_terminal(line, PYTHONIOENCODING="latin-1").isascii()


def test_curves_that_coincide_are_all_seen():
    curves = [Curve(name, [0, 1], [0, 1]) for name in "abc"]
    picture = Picture(curves, "", "")
    inside = plotted(picture, colour=False, encoding="utf-8").splitlines()[2:-3]
    assert all("".join(inside).count(marker) > 15 for marker in "o+x")
    inside = plotted(picture, colour=True, encoding="utf-8").splitlines()[2:-3]
    assert len(set(re.findall(rf"(\d+)m{BRAILLE}", "".join(inside)))) == 3


@pytest.mark.parametrize("colour", [False, True])
def test_no_two_of_many_curves_look_the_same(colour):
    curves = [Curve("curve", [0, 1], [k, k + 1]) for k in range(36)]
    text = plotted(Picture(curves, "", ""), colour=colour, encoding="utf-8")
    assert len(set(re.findall(r"(\S+) curve", text))) == 36


@pytest.mark.parametrize("number", [*pens.CURVE_COLOURS, pens.GREY, pens.RED])
def test_colours_are_legible_on_dark_and_light(number):
    """The contrast ratio is that of the Web Content Accessibility Guidelines."""
    channels = np.array(Color.from_ansi(number).get_truecolor().normalized)
    linear = np.where(
        channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4
    )
    luminance = linear @ [0.2126, 0.7152, 0.0722]
    assert (luminance + 0.05) / 0.05 >= 3
    assert 1.05 / (luminance + 0.05) >= 3


def test_a_long_log_axis_has_round_exponents():
    picture = Picture([Curve("a", [1e-197, 0.5], [1, 2])], "", "", log_axes="x")
    ticks = plotted(picture, colour=False, encoding="ascii").splitlines()[-2]
    assert ticks.split() == ["1e-150", "1e-100", "1e-50", "1e0"]
