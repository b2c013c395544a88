"""Output on a terminal."""

import re

import numpy as np
import pytest

from catoni_cli.report.model import ColumnHeading, Curve, Picture, Report, build_records
from catoni_cli.report.plots.terminal_plot import render_terminal_plot as plotted
from catoni_cli.report.renderers.formats import render
from catoni_cli.report.text import display_width
from tests.conftest import shell
from tests.support.terminal import GROUPS, in_terminal

WIDE = "compare -n 30..1e5:4 --range 0:1 --sigma 0.1"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("rows", [0, 2, 70])
def test_no_label_widens_a_terminal_plot(rows, encoding, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    long = "名前" * 60
    curve = Curve(long, [1e-140, 1e140], [1, 2], "marks")
    picture = Picture([curve], long, long, row_names=[long] * rows, x_marks=[(long, 0)])
    text = plotted(picture, colour=False, encoding=encoding)
    assert max(map(display_width, text.splitlines())) <= 80


def test_two_axes_are_split_only_on_a_terminal(catoni):
    shown, piped = in_terminal(WIDE, NO_COLOR="1"), catoni(WIDE).out
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert (shown.count("\n100000  "), piped.count("\n100000  ")) == (2, 1)
    assert sorted(re.findall(r"0\.\d+", shown)) == sorted(re.findall(r"0\.\d+", piped))


def test_long_names_wrap_in_a_plot_beside_their_own_bars(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rows = [f"{'start_' * 6}{own}{'_end' * 9}" for own in ("one", "two")]
    picture = Picture([Curve("e", [1, 2], [1, 2], "marks")], "", "", row_names=rows)
    lines = plotted(picture, colour=False, encoding="utf-8").splitlines()
    bars, names = zip(
        *(x.split("|")[1:] for x in lines if x.startswith("|")), strict=True
    )
    assert "".join(names).replace(" ", "") == "".join(rows)
    assert [place for place, bar in enumerate(bars) if "o" in bar] == [
        0,
        len(bars) // 2,
    ]


LABELS = ["東京都の長い名前" * 6, "[bold]x[/bold] :smile: " * 3, "q" * 150]
ENDS = {"lower": "1234567", "upper": "7654321", "approx_n": "123456789012"}


def table_of(labels):
    numbers = {name: float(text) for name, text in ENDS.items()}
    records = build_records({"group": np.array(labels, dtype=object), **numbers})
    headings = list(map(ColumnHeading, records))
    return Report(records=records, answer=["So."], footnotes=[], headings=headings)


@pytest.mark.parametrize("room", [10, 32, 45, 60, 80, 200])
def test_labels_wrap_and_numbers_are_never_cut(room, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(room))
    monkeypatch.setenv("TERM", "dumb")
    text = "".join(render(table_of(LABELS), "table", terminal=True))
    assert max(map(display_width, text.splitlines())) <= max(room, 30)
    assert [text.split().count(number) for number in ENDS.values()] == [3, 3, 3]
    for table in text.split("\n\n")[1:]:
        rows = table.split("\n", 2)[2]
        assert re.sub(r"[\s\d]", "", rows) == "".join(LABELS).replace(" ", "")


@pytest.mark.parametrize(("rows", "wraps"), [(200, True), (201, False)])
def test_a_long_table_has_a_line_for_a_row(rows, wraps, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    report = table_of(["q" * 60, *map(str, range(rows - 1))])
    assert ("q" * 60 not in "".join(render(report, "table", terminal=True))) == wraps


def test_a_pipe_loads_no_rich():
    outcome = shell("catoni mean --successes 1/9,2/9", PYTHONPROFILEIMPORTTIME="1")
    assert "  ------  " in outcome.out
    assert not re.search(r"\| +rich\b", outcome.err)


def test_on_a_terminal(tmp_path):
    (tmp_path / "groups").write_text(GROUPS)
    line = f"mean {tmp_path}/groups --by g --range 0:1 --at-least 1e-9"
    assert "\x1b[32mshown" in (coloured := in_terminal(line))
    assert "[bold]x[/bold]" in coloured
    assert "\x1b[3" not in in_terminal(line, NO_COLOR="1")
    assert in_terminal(
        line, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    ).isascii()
    assert "0.0002694" in in_terminal("hoeffding -n 1e8 -e 0.1..1e-12", COLUMNS="40")
    assert "1000000" in in_terminal("hoeffding")  # a terminal is no sample


def without_styles(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text).replace("\r\n", "\n")


def test_the_verdict_is_strongest_and_the_assumptions_faintest():
    text = in_terminal("mean --successes 950/1000 --at-least 0.9")
    assert text.startswith("\x1b[1;32mShown\x1b[0m")
    assert "\x1b[1mWith 95% confidence" in text
    assert "\x1b[2mAssumes" in text


def test_a_warning_is_not_faint(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    report = table_of(["a"])
    report.warnings, report.footnotes = ["Beware."], ["Assumes."]
    text = "".join(render(report, "table", terminal=True))
    assert text.endswith("\nBeware.\n\x1b[2mAssumes.\x1b[0m\n")


@pytest.mark.parametrize("line", ["--help", "hoeffding --help", "mean -h"])
def test_styled_help_has_the_same_layout_as_plain_help(catoni, line, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    styled = in_terminal(line)
    assert "\x1b[1mExamples:" in styled and "  \x1b[36m-" in styled
    assert without_styles(styled) == catoni(line).out


@pytest.mark.parametrize("line", ["hoeffding -h", "hoeffding -n 9 --explain"])
def test_no_color_removes_every_style(line):
    assert "\x1b" not in in_terminal(line, NO_COLOR="1")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_an_error_is_red_and_keeps_the_users_text(catoni, monkeypatch, no_color):
    line = ["hoeffding", "--eps", "[bold]x\x1b[31m"]
    plain = catoni(line).err
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setattr("catoni_cli.cli.outputs.messages.is_terminal", lambda _: True)
    styled = catoni(line).err
    assert styled.startswith("catoni: " if no_color else "\x1b[1;31mcatoni:\x1b[0m ")
    assert without_styles(styled) == plain and r"[bold]x\x1b[31m" in plain


def test_formulas_have_signs_only_on_a_utf8_terminal(catoni):
    line = "catoni-mean -n 100 --sigma 1 --method catoni --explain"
    assert "\n    x = √(2 · v · L / (n - 2 · L)),\r\n" in in_terminal(line)
    assert in_terminal(line, PYTHONIOENCODING="ascii").count("sqrt(2 * v * L /") == 1
    assert catoni(line).out.isascii()


@pytest.mark.parametrize("line", ["--help", "nonsense", "hoeffding -n 9 --explain"])
def test_styling_loads_nothing_in_a_pipe(line):
    imports = shell(f"catoni {line}", PYTHONPROFILEIMPORTTIME="1").err
    assert "typer" in imports and not re.search(r"\| +rich\b", imports)
