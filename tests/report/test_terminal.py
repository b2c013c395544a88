"""Output on a terminal."""

import re

import pytest

from catoni_cli.report.model import Curve, Picture
from catoni_cli.report.terminal_plot import in_terminal as plotted
from catoni_cli.report.text import width_of
from tests.support.terminal import GROUPS, in_terminal

WIDE = "compare -n 30..1e5:4 --range 0:1 --sigma 0.1"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("rows", [0, 2, 70])
def test_no_label_widens_a_terminal_plot(rows, encoding, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    long = "名前" * 60
    curve = Curve(long, [1e-140, 1e140], [1, 2], "marks")
    picture = Picture([curve], long, long, rows=[long] * rows, x_marks=[(long, 0)])
    text = plotted(picture, colour=False, encoding=encoding)
    assert max(map(width_of, text.splitlines())) <= 80


def test_two_axes_are_split_only_on_a_terminal(catoni):
    shown, piped = in_terminal(WIDE, NO_COLOR="1"), catoni(WIDE).out
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert (shown.count("\n100000  "), piped.count("\n100000  ")) == (2, 1)
    assert sorted(re.findall(r"0\.\d+", shown)) == sorted(re.findall(r"0\.\d+", piped))


def test_on_a_terminal(tmp_path):
    (tmp_path / "groups").write_text(GROUPS)
    line = f"mean {tmp_path}/groups --by g --range 0:1 --at-least 0"
    assert "\x1b[32mshown" in (coloured := in_terminal(line))
    assert "[bold]x[/bold]" in coloured
    assert "\x1b[3" not in in_terminal(line, NO_COLOR="1")
    assert in_terminal(
        line, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    ).isascii()
    assert "0.0002694" in in_terminal("hoeffding -n 1e8 -e 0.1..1e-12", COLUMNS="40")
    assert "1000000" in in_terminal("hoeffding")  # a terminal is no sample
