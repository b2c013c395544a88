"""Figures, documents, terminals and sentences, as a reader meets them."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from catoni_cli.report.figure import to_file
from catoni_cli.report.model import Curve, Picture
from catoni_cli.report.terminal_plot import in_terminal as plotted
from catoni_cli.report.text import width_of
from tests.conftest import ENVIRONMENT, lines, shell
from tests.test_output import GROUPS, in_terminal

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
    picture = Picture([curve], "n", "power", log_x=True, **marks)
    text = plotted(picture, colour=False, encoding="ascii")
    assert re.search(r"^\|-+\|?-*o*-+\| 0.8$", text, re.M)
    assert "| enough   - 80%" in text
    to_file(picture, stream := io.BytesIO(), "svg")
    assert b">enough<" in stream.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("rows", [0, 2, 70])
def test_no_label_widens_a_terminal_plot(rows, encoding, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    long = "名前" * 60
    curve = Curve(long, [1e-140, 1e140], [1, 2], "marks")
    picture = Picture([curve], long, long, rows=[long] * rows, x_marks=[(long, 0)])
    text = plotted(picture, colour=False, encoding=encoding)
    assert max(map(width_of, text.splitlines())) <= 80


def test_a_matplotlibrc_changes_nothing(tmp_path):
    line = "catoni hoeffding --plot-file /dev/stdout -o /dev/null"
    usual = shell(line, cwd=tmp_path)
    (tmp_path / "matplotlibrc").write_bytes(b"text.usetex: True\nfont.size: 40\n\xff\n")
    assert shell(line, cwd=tmp_path, MATPLOTLIBRC=str(tmp_path)) == usual
    assert "<svg" in usual.out


def test_latex_has_mathematics(catoni):
    text = catoni(
        "bennett -n 1e3,1e12 -e 0.05,1e-6 --sigma 1 --range -9:9 --format latex"
    ).out
    for part in (r"$\varepsilon=10^{-6}$", r"$\le 1$", r"\times 10^{-6}$", r"95\%"):
        assert part in text
    assert "textless" not in text
    assert "& $-1$ &" in catoni("mean --range -3:3 --format latex", "-1\n").out


def test_labels_are_no_mathematics(catoni):
    table = "g,eps <= 1e-06\n" + lines(["-1e-06,0", "x^2,1"])
    text = catoni("mean --by g --range 0:1 --format latex", table).out
    assert r"mean of eps \textless{}= 1e-06 is" in text
    assert "\n-1e-06 &" in text
    assert r"x\textasciicircum{}2 &" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_no_package(catoni):
    tables = [
        catoni(f"{line} --format latex", table).out
        for line, table in (
            (WIDE, None),
            ("erm-rate --dim 10,100 --lipschitz 1", None),
            ("chernoff --dist poisson:rate=3 --cumulant -1,1", None),
            ("mean --by g --range 0:1", GROUPS),
            ("mean", lines(range(-30, 9))),
        )
    ]
    assert all(tables)
    body = "\\clearpage\n".join(tables)
    Path("t.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"],
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert (done.returncode, b"Overfull" in done.stdout) == (0, False), done.stdout


def test_markdown_reads_as_text(catoni):
    text = catoni("catoni-mean -n 100 --sigma 1 --format markdown").out
    assert text.startswith("**With 95% confidence")
    assert "variance ≤ 1" in text


def test_two_axes_are_split_only_on_a_terminal(catoni):
    shown, piped = in_terminal(WIDE, NO_COLOR="1"), catoni(WIDE).out
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert (shown.count("\n100000  "), piped.count("\n100000  ")) == (2, 1)
    assert sorted(re.findall(r"0\.\d+", shown)) == sorted(re.findall(r"0\.\d+", piped))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bennett --sigma 0.1,0.2 --range 0:1 -n 1e2..1e4", "variance <= sigma^2,"),
        ("bennett --variance 0.1,0.2 --range 0:1 -n 100", "<= the variance shown,"),
        ("erm-rate --dim 10,100 --lipschitz 1", "radius 1 in dimension dim;"),
        ("pacbayes --classes 2,10 -n 100 --range 0:1", "KL <= log(classes) nats"),
    ],
)
def test_assumptions_are_true_of_every_cell(catoni, line, words):
    assert words in " ".join(catoni(line).out.split())


def test_a_one_sided_approximation_is_warned_of(catoni):
    text = catoni("mean --side upper -e 1e-5", lines(range(100))).out
    assert "more often than 0.001% of the time" in text


@pytest.mark.parametrize("name", ["table", "csv", "json"])
def test_long_output_has_every_row_once(catoni, name):
    count = 20_001
    table = "g,x\n" + lines(f"u{place},{place / count}" for place in range(count))
    outcome = catoni(f"hoeffding --by g --range 0:1 --format {name}", table)
    assert sorted(map(int, re.findall(r"\bu(\d+)", outcome.out))) == list(range(count))
    assert name != "json" or len(outcome.records) == count


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_completes_when_first_autoloaded(tmp_path):
    script = """
        catoni --install-completion >/dev/null
        fpath+=~/.zfunc; autoload -Uz _catoni
        compdef() { : }; _arguments() { print -r -- $1 }
        words=(catoni ben) CURRENT=2; _catoni
    """
    settings = ENVIRONMENT | {"HOME": os.fspath(tmp_path)}
    done = subprocess.run(["zsh", "-fc", script], env=settings, capture_output=True)
    assert b"bennett" in done.stdout, done.stderr
