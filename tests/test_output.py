"""Formats, rounding, files and pictures."""

import csv
import io
import os
import pty
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from catoni_cli.model.rounding import rounded
from tests.conftest import BIN, ENVIRONMENT, ROOT, lines, shell

HOSTILE = [
    "=1+1",
    "[bold]x[/bold]",
    "\x1b[31mred",
    "a|b*c*",
    "50% & $x_1$",
    "tab\there",
    "Zoë",
]
GROUPS = "g,x\n" + lines(f'"{label}",1' for label in HOSTILE)


def test_rounding_is_outward_and_close():
    for value in (
        np.random.default_rng(0).normal(size=2000)
        * 10.0 ** np.resize(np.arange(-20, 20), 2000)
    ).tolist():
        down, up = (Decimal(rounded(value, direction)) for direction in ("down", "up"))
        assert down <= Decimal(value) <= up <= down + abs(Decimal(value)) / 999
    assert [rounded(value, "up") for value in (0.99999, 0.5, 123456.7, 3e-300)] == [
        "1.000",
        "0.5000",
        "123457",
        "3.000e-300",
    ]


def test_close_ends_get_more_digits(catoni):
    row = catoni("hoeffding -n 1e12 --observed 0.5 --range 0:1").out.split("\n\n")[1]
    assert row.split()[-2:] == ["0.4999986", "0.5000014"]


def test_the_heading_states_the_claim_and_vacuous_cells_are_marked(catoni):
    text = " ".join(catoni("hoeffding -n 1,100 -e 0.05,0.5 --tail upper").out.split())
    for words in (
        "one-sided (upper tail)",
        "With confidence 1 - eps",
        "independent values, each in [0, 1]",
        "1.224*",
        "vacuous",
    ):
        assert words in text


@pytest.mark.parametrize(("name", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_delimited_formats_hold_the_json_records(catoni, name, delimiter):
    line = "bennett -n 10,1000 --variance 0.01 --bound 1 --method all --format"
    rows = list(
        csv.DictReader(io.StringIO(catoni(f"{line} {name}").out), delimiter=delimiter)
    )
    spelled = {None: "", True: "true", False: "false"}
    for row, record in zip(rows, catoni(f"{line} json").records, strict=True):
        assert row == {
            key: spelled[value]
            if value is None or isinstance(value, bool)
            else str(value)
            for key, value in record.items()
        }


def test_labels_stay_text(catoni):
    def shown(name):
        return catoni(f"mean --by g --range 0:1 --format {name}", GROUPS)

    assert {record["group"] for record in shown("json").records} == set(HOSTILE)
    assert all(
        "\x1b" not in shown(name).out
        for name in ("table", "csv", "tsv", "markdown", "latex", "json")
    )
    assert ",'=1+1," in shown("csv").out
    assert len({line.count("\t") for line in shown("tsv").out.splitlines()}) == 1
    assert r"a\|b\*c\*" in shown("markdown").out
    assert r"50\% \& \$x\_1\$" in shown("latex").out


def in_terminal(line, **environment):
    main, other = pty.openpty()
    settings = (
        ENVIRONMENT | {"TERM": "xterm", "COLUMNS": "80", "NO_COLOR": ""} | environment
    )
    with subprocess.Popen(
        [BIN / "catoni", *line.split()],
        stdin=other,
        stdout=other,
        cwd=ROOT,
        env=settings,
    ) as process:
        os.close(other)
        output = b""
        while True:
            try:
                output += (chunk := os.read(main, 1 << 16))
            except OSError:
                break
            if not chunk:
                break
        os.close(main)
    assert process.returncode == 0
    return output.decode()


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


def test_explain_keeps_data_formats_clean(catoni):
    outcome = catoni(
        "bennett -n 1000 --variance 0.01 --bound 2 --explain --format json"
    )
    assert len(outcome.records) == 1
    assert "exp(-1000 * 0.01/2^2" in " ".join(outcome.err.split())
    assert "Proposition 1.5" in " ".join(outcome.err.split())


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
