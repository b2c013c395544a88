"""Figures, as a reader meets them."""

import io
import re
from pathlib import Path

import pytest

from catoni_cli.report.model import Curve, Picture
from catoni_cli.report.plots.image_file import write_image
from catoni_cli.report.plots.terminal_plot import render_terminal_plot as plotted
from tests.conftest import ROOT, shell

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
    plot = catoni("hoeffding -n 10,100 -e 0.01..0.02:12 --get n --plot").err
    assert plot.count("eps=") == 12
    assert catoni("hoeffding -n 10,100 -e 0.01..0.02:40 --plot").refused("40 curves")


def test_chances_too_small_for_a_float_are_drawn_as_logarithms(catoni):
    assert "log10 of the failure" in catoni("hoeffding -n 1e2..1e6 -x 0.5 --plot").out
