"""Writing to a file loses nothing."""

import os
from pathlib import Path

from tests.conftest import shell


def test_an_output_file_is_replaced_only_on_success(catoni):
    target = Path("result.json")
    target.write_text("old")
    target.chmod(0o600)
    for flags, code in (
        ("--at-least 0.9", 1),
        ("--range 0:0.1", 2),
        ("--get verdict", 2),
        ("--plot-file absent/p.svg", 2),
    ):
        assert catoni(f"mean --range 0:1 -o result.json {flags}", "0.5\n").code == code
        assert (target.read_text(), sorted(os.listdir())) == (
            "old",
            ["input", "result.json"],
        )
    assert catoni("mean --range 0:1 -o result.json", "0.5\n").out == ""
    assert (target.read_text()[0], target.stat().st_mode & 0o777) == ("[", 0o600)


def test_the_input_is_never_overwritten(catoni, tmp_path):
    assert catoni("mean -o input", "1\n").refused("overwritten")
    assert shell("catoni mean -o input < input", cwd=tmp_path).refused("overwritten")
