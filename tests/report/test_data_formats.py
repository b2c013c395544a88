"""Formats for programs hold the records, and nothing else."""

import csv
import io

import pytest

from tests.support.terminal import GROUPS, HOSTILE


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


def test_explain_keeps_data_formats_clean(catoni):
    outcome = catoni(
        "bennett -n 1000 --variance 0.01 --bound 2 --explain --format json"
    )
    assert len(outcome.records) == 1
    assert "exp(-1000 * 0.01/2^2" in " ".join(outcome.err.split())
    assert "Proposition 1.5" in " ".join(outcome.err.split())
