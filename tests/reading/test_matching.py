"""One rule says whether two cells are the same, for every flag and format."""

import json

import pytest

from catoni_cli import Observations, mean_interval
from tests.conftest import lines
from tests.support.records import table

PAIRS = [
    ("ERROR", "error", True),
    (" ok ", "OK", True),
    ("1.0", "1", True),
    ("1e3", "1000", True),
    ("True", "1", True),
    ("false", "0.0", True),
    ("Straße", "STRASSE", True),
    ("9007199254740993", "9007199254740992", False),
    ("007", "7", False),
    ("$5", "5", False),
    ("error", "errors", False),
]


@pytest.mark.parametrize(("cell", "text", "same"), PAIRS)
@pytest.mark.parametrize("as_json", [False, True])
def test_every_flag_matches_alike(catoni, cell, text, same, as_json):
    columns = {"k": [cell, cell, "zz", "yy"], "t": [text] * 4, "x": [1, 0, 1, 1]}
    rows = table(**columns)
    if as_json:
        rows = lines(
            json.dumps(dict(zip(columns, row, strict=True)))
            for row in zip(*columns.values(), strict=True)
        )

    def run(*flags):
        return catoni(["mean", "--format", "json", *flags], rows)

    for flags in ["--equals", text], ["--matches", "t"]:
        assert run("-c", "k", *flags).record["mean"] == same / 2
        assert run("-c", "k", *flags, "--literal").record["mean"] == 0
    assert run("-c", "x", "--where", f"k!={text}").record["n"] == 4 - 2 * same
    assert (run("-c", "x", "--binary", "--by", "k", "--versus", text).code == 0) == same
    assert mean_interval(Observations(columns["k"], equals=text)).mean == same / 2


def test_two_spellings(catoni):
    rows = "v,x\n3.1,1\n3.10,0\nok,1\nOK,1\n"
    assert catoni("mean -c x --where v=3.1", rows).refused("'3.10'", "--literal")
    assert catoni("mean -c x --where v=3.1 --literal --get n", rows).out == "1\n"
    assert (
        "v=ok or OK"
        in catoni("mean -c x --binary --where v=ok --format json", rows).record[
            "assumes"
        ]
    )
    assert catoni("mean -c x --binary --by v --versus Ok", rows).refused("case")
    numbers = "v,x\n1.0,1\n1.00,0\n2,1\n"
    assert catoni("mean -c x --by v --versus 1", numbers).refused("matches")


def test_a_text_that_fits_no_cell(catoni):
    rows, gate = "status,label\n" + "ok,a\nfailed,b\n" * 200, "--at-most 5%"
    assert catoni(f"mean -c status --equals fail {gate}", rows).refused(
        "'failed'", "--literal"
    )
    assert catoni(f"mean -c status --equals fail {gate} --literal", rows).code == 0
    assert catoni(
        f"mean -c code --equals 500,503 {gate}", "code\n" + "200\n500\n" * 200
    ).refused("'500'")
    assert catoni("mean -c status --equals label", rows).refused("--matches")
    assert (
        catoni(f"mean -c code --equals 500 {gate}", "code\n" + "200\n404\n" * 200).code
        == 0
    )
    found = catoni(
        f"mean -c status --equals fail {gate} --format json", "status\n" + "ok\n" * 200
    )
    assert (found.code, "every one is ok" in found.record["assumes"]) == (0, True)


@pytest.mark.parametrize("label", ["NA", "null", "NaN", ""])
def test_a_missing_label_is_no_cluster(catoni, label):
    rows, line = f"id,x\na,1\n{label},0\nb,1\n", "mean -c x --binary --cluster id"
    assert catoni(line, rows).refused("line 3")
    assert (catoni(f"{line} --literal", rows).code == 0) == bool(label)


def test_a_label_that_reads_as_missing_is_offered_literal(catoni):
    line, rows = "mean -c p --matches y --get mean", "p,y\nNone,Mild\nMild,Mild\n"
    assert catoni(line, rows).refused("--literal")
    assert catoni(f"{line} --literal", rows).out == "0.5\n"
