"""Every line is accounted for: it is read, counted as skipped, or named in a refusal."""

import random

import numpy as np
import pytest

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.delimited_text import pieces
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.request import NumberRule, ReadRequest
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.text import decoding
from tests.support.tables import times

READ = "mean --format json"
GATE = "--range 0:9 --at-least 0.01"
CATONI_MEAN = "catoni-mean --format json"


HOSTILE = [
    "copyright", "*ours", "#12", "average", "All", "Note: x", "sum", "é", "2024", "value",
    "a b", "5\" disk", "-", "loss_mean", "(4 rows)", "label", "", "©",
]  # fmt: skip


def known_table(pick, size):
    """Its text, and its values with NaN for a failure."""
    delimiter = pick.choice(",;\t|")
    flip = pick.random() < 0.3

    def line(label, cell):
        return delimiter.join([cell, label] if flip else [label, cell])

    header = line("label", "value")
    labels = pick.choices(["north", "south", "east"], k=size)
    values = [pick.randrange(1, 4000) / 4 for _ in range(size)]
    cells = [f"{value:.2f}" for value in values]

    def somewhere():
        return pick.choice([0, size - 1, pick.randrange(size)])

    for _ in range(pick.randrange(4)):
        labels[somewhere()] = pick.choice(HOSTILE)
    for _ in range(pick.randrange(3)):
        row = somewhere()
        values[row], cells[row] = np.nan, pick.choice(["", "NA", "--", "#N/A"])
        labels[row] = pick.choice(["north", "copyright", "*ours", "a b"])
    rows = list(map(line, labels, cells))
    if pick.random() < 0.1:
        row = somewhere()
        values[row], rows[row] = np.nan, line("east", pick.choice(["ERROR", "#DIV/0!"]))
    if pick.random() < 0.15 and not flip:
        first, second = sorted(pick.sample(range(size), 2))
        rows[first] = '"' + rows[first]
        rows[second] = line(labels[second] + '"', cells[second])
    if pick.random() < 0.2:
        total, mean = np.nansum(values), np.nanmean(values)
        label, value = pick.choice([("Total", total), ("All", total), ("Mean", mean)])
        rows.insert(pick.choice([0, size, somewhere()]), line(label, f"{value:.2f}"))
    margins = [
        "",
        "# a remark",
        f"# {rows[0]}",
        "-----",
        "+---+---+",
        header,
        delimiter,
    ]
    for _ in range(pick.randrange(4)):
        rows.insert(somewhere(), pick.choice(margins))
    above = pick.choice([[], ["A report", ""], ["# made by us"]])
    below = pick.choice([[], ["", "Source: our survey"], [line("", "")], ["(9 rows)"]])
    end = pick.choice(["\n", "\r\n", "\r\r\n"])
    return end.join([*above, header, *rows, *below, ""]), np.array(values)


def read(path, **settings):
    """The values, or None for a refusal."""
    try:
        with open_table(
            str(path), ReadSettings(named_columns=("value",), **settings)
        ) as table:
            request = ReadRequest(numbers=(NumberRule(table.find_column("value")),))
            return table.read(request).numbers[0].tolist()
    except InputError:
        return None


@pytest.mark.parametrize(("size", "runs"), [(6, 600), (300, 100), (1500, 60)])
def test_conservation(tmp_path, monkeypatch, size, runs):
    """The same bytes are read line by line, by the fast path, and as a slow pipe gives them."""
    path, answered = tmp_path / "table", 0
    for seed in range(runs):
        pick = random.Random(seed)
        text, values = known_table(pick, size)
        path.write_bytes(text.encode())
        outcomes = []
        for small_piece, block, live in (
            (1 << 30, 1 << 21, False),
            (16, pick.choice([40, 3000, 1 << 21]) if size < 1000 else 9000, False),
            (1 << 30, 1 << 21, True),
            (1 << 30, 7 if size < 1000 else 500, True),
        ):
            monkeypatch.setattr(pieces, "SMALL_PIECE_BYTES", small_piece)
            monkeypatch.setattr(decoding, "BLOCK_BYTES", block)
            outcomes.append(read(path, live=live))
        for outcome in outcomes:
            np.testing.assert_array_equal(
                outcome, outcomes[0], f"seed {seed}", strict=True
            )
        if outcomes[0] is not None:
            answered += 1
            np.testing.assert_array_equal(
                outcomes[0], values, f"seed {seed}", strict=True
            )
    assert answered > runs / 2


@pytest.mark.parametrize("size", [1, 9000])
@pytest.mark.parametrize(
    ("row", "flags", "words"),
    [
        ("a,0X1F", "", ["0X1F"]),
        ("a,-nan(ind)", "", ["nan(ind)"]),
        ("a,50%", "", ["50%", "one unit"]),
        ("a,1.2min", "", ["1.2min"]),
        ("a,- 5", "", ["- 5"]),
        ("# a,0", GATE, ["commented out"]),
        (",", GATE, ["--missing"]),
        ("Total,4", "", ["summary"]),
        ("a,1,5", "", ["3 fields"]),
    ],
)
def test_a_fault_names_its_line_at_any_size(catoni, size, row, flags, words):
    table = times(
        ("k,v\r\r\n", 1), ("a,1\r\r\n", size), (f"{row}\n", 1), ("b,1\n", size)
    )
    assert catoni(f"{READ} -c v {flags}", table).refused(f"line {size + 2}", *words)


def test_what_is_skipped_is_counted(catoni):
    table = "k,v\na,1\n,\n,\n# b,2\nk,v\nc,3\n"
    words = ("2 empty rows", "1 comment line", "1 repeated header")
    assert all(part in catoni(READ, table).err for part in words)


def test_where_comes_before_any_check(catoni):
    table = "k,j,v\na,x,1\na,y,3\nb,x,oops\nTotal,,9\n"
    assert catoni(f"{READ} --where k=a --range 0:5", table).record["mean"] == 2
    assert catoni(f"{READ} --where k=a --where j!=x", table).record["mean"] == 3
    assert catoni(f"{READ} --where k=c", table).refused("'a', 'b'")
    assert catoni(f"{READ} --where k=A --literal", table).refused("'a', 'b'")
    assert "no row has 'z'" in catoni(f"{READ} --where k=a --where j!=z", table).err


def test_one_line_says_what_was_skipped(catoni):
    outcome = catoni(CATONI_MEAN, "Title\n\na;x\n;kg\np;1,5\nq;-\nr;2\nSource: us\n")
    assert outcome.err.count("\n") == 1
    assert all(
        part in outcome.err
        for part in (
            "1 line above",
            "units",
            "'1,5' as 1.5",
            "1 footnote",
            "1 missing",
        )
    )
    assert catoni(CATONI_MEAN, "x\n1.5\n2\n").err == ""
