"""The course's figure comes from the command that is printed above it."""

import re

from tests.conftest import ROOT, shell


def test_the_figures_command(tmp_path):
    page = (ROOT / "docs" / "course.md").read_text(encoding="utf-8")
    ((command, figure),) = re.findall(
        r"^(catoni .*--plot-file docs/(\S+))$", page, re.M
    )
    assert f"]({figure})" in page
    (tmp_path / "docs").mkdir()
    assert shell(command, cwd=tmp_path).code == 0
    drawing = (tmp_path / "docs" / figure).read_text(encoding="utf-8")
    assert all(curve in drawing for curve in ("chebyshev", "catoni", "floor", "normal"))
