"""The words and numbers inside a cell of free text do not choose the delimiter."""

import pytest

PASS_RATE = "mean --format json --equals pass -c"
NOTES = [
    ("good result here", "took 3 tries", "all was fine"),
    ("took 3 tries", "a result 4", "5 more tries"),
    ("fine", "1 2 3", "the result"),
    ("a;result;b", "x;3;y", "x;4;y"),
    ("a,result,b", "x,3,y", "x,4,y"),
    ("a|result|b", "x|3|y", ""),
]


def table_with(notes, delimiter):
    rows = zip(("Ann", "Bo", "Cy"), ("pass", "fail", "pass"), notes, strict=True)
    lines = [("name", "result", "note"), *rows]
    return "".join(
        delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in cells)
        + "\n"
        for cells in lines
    )


@pytest.mark.parametrize("delimiter", ",;|\t")
@pytest.mark.parametrize("notes", NOTES)
@pytest.mark.parametrize(
    ("title", "footer", "column"),
    [
        ("", "", "result"),
        ("", "", "2"),
        ("The result sheet\n\n", "", "result"),
        ("", "\nSource: our lab\n", "result"),
    ],
)
def test_two_of_three_pass(catoni, delimiter, notes, title, footer, column):
    table = title + table_with(notes, delimiter) + footer
    record = catoni(f"{PASS_RATE} {column}", table).record
    assert (record["n"], record["mean"]) == (3, pytest.approx(2 / 3))


def test_a_word_in_a_note_is_not_a_column(catoni):
    table = table_with(NOTES[0], ",").replace("name,result", "name,outcome")
    assert catoni(f"{PASS_RATE} result", table).refused("'outcome'")


def test_a_broken_row_is_refused(catoni):
    table = table_with(NOTES[0], ",") + "Di,pass,took 2,3 tries\n"
    assert catoni(f"{PASS_RATE} result", table).refused("line 5", "4 fields")


@pytest.mark.parametrize(
    ("table", "column"),
    [("a b\n1,5 2,5\n3,5 3,5\n", "2"), ("name x\ty\na 2\t7\nb 4\t9\n", "x")],
)
def test_spaces_still_split_a_real_table(catoni, table, column):
    assert catoni(f"mean --format json -c {column}", table).record["mean"] == 3
