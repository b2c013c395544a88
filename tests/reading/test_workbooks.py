"""Workbooks: no cell may silently become another number, or pass for a missing value.

The files in workbooks/ are one workbook, as LibreOffice saves it in each format. It has a
hidden sheet "Scratch" (x: 4, 6), an empty sheet, and "Survey", which starts in column B:

     2  Branch survey (merged across the table)
     4  branch  day         amount (USD)  rate  doubled  broken     passed  shared
     5  north   2020-01-02  1.234         45%   =D5*2    1          TRUE    7
     6  merged  2020-01-02  3             25%   =D6*2    =1/0       FALSE   merged
     7  south   2020-01-03  5             50%   =D7*2    =SQRT(-1)  TRUE    8
     8  merged  2020-01-03  7             100%  =""      3          TRUE    9
    10  Source: made-up data (merged across the table)
"""

import io
import random
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from tests.conftest import shell

SAVED = Path(__file__).parent / "workbooks"
MEAN = "mean --format json"
SHEET_XML = "xl/worksheets/sheet1.xml"


def workbook(*rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for reference, value in cells.items():
        book.active[reference] = value
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(data, member, pattern, replacement):
    """Return the archive with a regular expression replaced in one of its files."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == member:
                content, count = re.subn(pattern, replacement, content)
                assert count
            new.writestr(name, content)
    return result.getvalue()


@pytest.fixture(params=["xlsx", "xls", "ods"])
def survey(request, catoni):
    data = (SAVED / f"survey.{request.param}").read_bytes()
    return lambda flags, sheet="--sheet survey": catoni(f"{MEAN} {sheet} {flags}", data)


@pytest.mark.parametrize(
    ("column", "values", "missing"),
    [
        ("'amount (USD)'", [1.234, 3, 5, 7], 0),
        ("rate", [0.45, 0.25, 0.5, 1], 0),
        ("doubled", [2.468, 6, 10], 1),
        ("passed", [1, 0, 1, 1], 0),
    ],
)
def test_numbers_are_read_as_stored(survey, column, values, missing):
    record = survey(f"-c {column}").record
    assert (record["n"], record["missing"]) == (len(values), missing)
    assert record["mean"] == pytest.approx(sum(values) / len(values), rel=1e-14)


@pytest.mark.parametrize(
    ("column", "labels"),
    [("branch", ["north", "south"]), ("day", ["2020-01-02", "2020-01-03"])],
)
def test_merged_cells_and_dates_are_labels(survey, column, labels):
    records = survey(f"-c rate --by {column}").records
    assert [record["group"] for record in records] == labels
    assert [record["mean"] for record in records] == pytest.approx([0.35, 0.75])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-c broken", ["row 6", "#DIV/0!"]),
        ("-c broken --na '#DIV/0!'", ["row 7"]),
        ("-c broken --equals 1", ["row 6", "spreadsheet error"]),
        ("-c rate --by broken", ["row 6", "spreadsheet error"]),
        ("-c rate --where broken=1", ["row 6", "#DIV/0!"]),
        ("-c rate --where 'broken<2'", ["row 6", "#DIV/0!"]),
        ("-c day", ["row 5", "2020-01-02"]),
        ("-c shared", ["row 5", "I5:I6", "unmerge"]),
        ("-c rate --delimiter ,", ["--delimiter", "workbook"]),
    ],
)
def test_doubtful_cells_are_refused_at_their_row(survey, flags, words):
    assert survey(flags).refused(*words)


def test_choosing_a_sheet(survey):
    assert survey("", sheet="").refused("--sheet", "'Survey'", "hidden: 'Scratch'")
    assert survey("", sheet="--sheet Scratch").record["mean"] == 5
    assert survey("", sheet="--sheet Empty").refused("'Empty' is empty")
    assert survey("", sheet="--sheet Other").refused("'Other'", "'Survey'")


def test_positions_and_skipped_rows(survey):
    outcome = survey("-c 4 --skip 3 --skip-footer 1")
    assert (outcome.record["column"], outcome.record["n"]) == ("rate", 4)
    assert "column B" in outcome.err
    assert survey("-c 4 --skip 5 --no-header").record["n"] == 3


@pytest.mark.parametrize("table", ["x\n1\n2\n", '{"x": 1}\n'])
def test_sheet_is_refused_for_other_formats(catoni, table):
    assert catoni("mean --sheet A", table).refused("--sheet", "no meaning")


def test_an_error_cell_can_be_listed_as_missing(catoni):
    data = workbook(["x"], ["ok"], ["#REF!"], ["bad"])
    record = catoni(f"{MEAN} -c x --equals ok --na '#REF!'", data).record
    assert (record["n"], record["missing"], record["mean"]) == (2, 1, 0.5)


@pytest.mark.parametrize("stored", [b"<v/>", b"<v>0</v>", b""])
def test_uncalculated_formulas(catoni, stored):
    data = workbook(["x", "y"], [1, 2], [3, 4], [5, "=A4*2"], C2="=1+1", C1="z")
    data = edited(data, SHEET_XML, rb"<v ?/>|<v></v>", stored)
    assert catoni("mean -c y", data).refused("row 4", "no stored result", "recalculate")
    assert catoni("mean -c x --by z", data).refused("row 2", "no stored result")
    assert catoni(f"{MEAN} -c x", data).record["mean"] == 3
    assert catoni(f"{MEAN} -c y --skip-footer 1", data).record["mean"] == 3


def test_uncalculated_formulas_past_the_last_value(catoni):
    assert catoni("mean", workbook(["x"], [1], [2], ["=A3"])).refused(
        "row 4", "formula"
    )


def test_a_calculated_zero_is_a_value(catoni):
    data = edited(
        workbook(["x"], [4], ["=0"]), SHEET_XML, rb"<v ?/>|<v></v>", b"<v>0</v>"
    )
    data = edited(data, "xl/workbook.xml", rb'fullCalcOnLoad="1"', b"")
    assert catoni(MEAN, data).record["mean"] == 2


def test_uncalculated_formula_in_ods(catoni):
    calculated = rb'(table:formula="of:=\[\.D6\]\*2").*?</table:table-cell>'
    data = edited(
        (SAVED / "survey.ods").read_bytes(), "content.xml", calculated, rb"\1/>"
    )
    assert catoni("mean --sheet Survey -c doubled", data).refused("row 6", "no stored")


def test_the_decimal_flag_describes_only_text_cells(catoni):
    data = workbook(["x"], [1.234], ["1,5"])
    assert catoni("mean", data).refused("row 3", "--decimal")
    assert catoni(f"{MEAN} --decimal ,", data).record["mean"] == pytest.approx(1.367)


def test_line_breaks_neither_join_digits_nor_shift_rows(catoni):
    data = workbook(["k", "x"], ['a\n"b\tc', 1], ["d", "1\n234"])
    assert catoni("mean -c x", data).refused("row 3")


def test_text_rules_are_worded_for_a_sheet(catoni):
    total = workbook(["line", "x"], ["a", 3], ["b", 5], ["Total", 8])
    assert catoni("mean", total).refused("row 4", "'line!=Total'")
    two_tables = workbook(["k", "x"], ["a", 3], [], ["k", "y"], ["b", 5])
    assert catoni("mean -c 2", two_tables).refused(
        "row 4", "sheet of its own", "--skip 3"
    )
    assert catoni(f"{MEAN} -c 2 --skip 3", two_tables).record["mean"] == 5


def test_a_long_sheet_is_read_exactly(catoni):
    generator = random.Random(1)
    values = [round(generator.random(), 12) for _ in range(4000)]
    rows = [["k", "x"], *(["some label or other", value] for value in values)]
    record = catoni(f"{MEAN} -c x --by k", workbook(*rows)).record
    assert record["mean"] == pytest.approx(sum(values) / 4000, rel=1e-13)
    assert catoni("mean -c x --by k", workbook(*rows, A3900="#REF!")).refused(
        "row 3900"
    )


def test_size_limits(catoni, monkeypatch):
    assert catoni("mean", workbook([1], XFD1048576=2)).refused("XFD", "50,000,000")
    data = workbook(*[["a" * 1000, 1]] * 2000)
    assert len(data) < 1 << 20
    data = edited(data, SHEET_XML, rb'ref="A1:B2000"', b'ref="A1:XFD1048576"')
    assert catoni(MEAN, data).record["n"] == 2000
    limit = "catoni_cli.reading.formats.workbooks.loading.MAX_WORKBOOK_BYTES"
    monkeypatch.setattr(limit, 1 << 20)
    assert catoni("mean", workbook(*[["a" * 1000, 1]] * 2000)).refused("1 MiB")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_truncated_workbook(catoni, suffix):
    data = (SAVED / f"survey.{suffix}").read_bytes()
    assert catoni("mean", data[: len(data) // 2]).refused("damaged")


def test_a_workbook_in_a_pipe():
    line = "catoni watch --sheet Scratch --range 0:9 --get mean"
    running_means = shell(line, (SAVED / "survey.ods").read_bytes()).out.split()
    assert running_means == ["4.0", "5.0"]
