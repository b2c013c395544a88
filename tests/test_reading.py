"""Tables as people save them give the clean file's numbers, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from catoni_cli.errors import InputError
from catoni_cli.reading import source
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import NumberRule, Request, Settings
from tests.conftest import lines, shell

READ = "catoni-mean --format json"


@pytest.mark.parametrize(
    ("table", "flags", "values", "missing"),
    [
        ("0.9\n0.2\n0.4", "", [0.9, 0.2, 0.4], 0),
        ("7", "", [7], 0),
        ("0 1 1 0 1\n", "", [0, 1, 1, 0, 1], 0),
        ("1,2,4", "", [1, 2, 4], 0),
        ("[1.5, 2.5]", "", [1.5, 2.5], 0),
        ("1,5;2,5", "", [1.5, 2.5], 0),
        ("NA\n1\n2\n", "", [1, 2], 1),
        ("x\n1\n\n3\n\n\n", "", [1, 3], 1),
        ('x\n""\n1\n3\n""\n', "", [1, 3], 2),
        ("x\n1\n--\n*\n.\n#N/A\nnull\nNone\nn/a\n3\n", "", [1, 3], 7),
        ("x\n1\n-999\n-999.0\ngone\n3\n", "--na -999 --na gone", [1, 3], 3),
        ("ok\nTrue\nFALSE\ntrue\n", "", [1, 0, 1], 0),
        ("x\n1\n2,5\n", "", [1, 2.5], 0),
        ("x\n0,5\n0,7\n", "", [0.5, 0.7], 0),
        ("1,5\n2,3\n", "--decimal ,", [1.5, 2.3], 0),
        ("1,5\n2,3\n", "-c 2", [5, 3], 0),
        ("x\n1,5\n2,3\n", "--delimiter ,", [5, 3], 0),
        ('x\n"1,234"\n"2,345.5"\n', "", [1234, 2345.5], 0),
        ('x\n"1,234"\n"2,5"\n', "", [1.234, 2.5], 0),
        ('x\n"1,234"\n', "--decimal .", [1234], 0),
        ("a;x\np;1.234\nq;1.234,5\n", "", [1234, 1234.5], 0),
        ("a;x\np;1\u00a0234,5\nq;−3\n", "", [1234.5, -3], 0),
        ('a,x\np,"$65,548 "\nq,"-$1,000"\n', "", [65548, -1000], 0),
        ("x\n42.1%\n5 %\n", "", [42.1, 5], 0),
        ("cost per unit\n1\n3\n", "-c 'Cost per unit '", [1, 3], 0),
        ("id,x\n1,5\n2,9\n3,7\n", "", [5, 9, 7], 0),
        (",x\n0,5\n1,9\n", "", [5, 9], 0),
        (",0\n0,5.5\n1,9.5\n", "", [5.5, 9.5], 0),
        ("#,x\n1,5\n2,9\n", "", [5, 9], 0),
        ('"x" "y"\n"r1" 1 2\n"r2" 3 4\n', "-c 1", [1, 3], 0),
        ("# x y\n1.5 2\n3.5 4\n", "-c y", [2, 4], 0),
        ("  a \t x\n p   1\n q\t\t3 \n", "", [1, 3], 0),
        ("| a | x |\n|---|---|\n| p | 1 |\n| q | 3 |\n", "", [1, 3], 0),
        (" a | x\n---+---\n p | 1\n q | 3\n(2 rows)\n", "", [1, 3], 0),
        ("sep=;\na;x\np,q;1\nr;3\n", "", [1, 3], 0),
        (
            "Report\nRows,2\n\na,x\n,kg\np,1\nq,3\n\nSource: us (2020)\n",
            "-c x",
            [1, 3],
            0,
        ),
        ("a,x\np,1\nq,\n", "", [1], 1),
        ("a,x\np,1,\nq,3,\n", "", [1, 3], 0),
        ('a,x\n5" disk,1\n"two\nlines",3\n', "", [1, 3], 0),
        ("land,2019,2020\np,1.5,2\nq,3.5,4\n", "-c 2", [1.5, 3.5], 0),
        ("a,x\np,1\nq,3\nTotal,4\n", "--skip-footer 1", [1, 3], 0),
        ("a,x\np,1\nq,3\nTotal,5\n", "--skip-footer 0", [1, 3, 5], 0),
        ("prose, 1 of 2\n9\n1\n3\n", "--skip 1 --header", [1, 3], 0),
        ("Größe;x\n1;5\n3;9\n".encode("cp1252"), "-c größe", [1, 3], 0),
        ("вес\n1\n3\n".encode("koi8-r"), "-c вес --encoding koi8-r", [1, 3], 0),
        (
            '{"a": {"b": true}}\n\n{"a": null}\n{"a": {"b": 0.5}}\n',
            "-c a.b",
            [1, 0.5],
            1,
        ),
    ],
)
def test_awkward_tables(catoni, table, flags, values, missing):
    record = catoni(f"{READ} {flags}", table).record
    assert (record["n"], record["missing"], record["mean"]) == (
        len(values),
        missing,
        pytest.approx(np.mean(values)),
    )


@pytest.mark.parametrize(
    ("table", "flags", "words"),
    [
        ("", "", ["empty"]),
        ("x\n", "", ["no data"]),
        ("x\nNA\nNA\n", "", ["missing"]),
        ("x\n1\n2\ntimeout\n", "", ["line 4", "'x'", "timeout"]),
        ("x\n1\n2\nconnection timed out\n", "", ["line 4"]),
        ("x\nfailed\nfailed\n1\n2\n", "", ["line 2", "failed"]),
        ("a,x\np,about 5\nq,1\nr,2\n", "", ["line 2", "about 5"]),
        ("a,x\np,timeout\nq,1\np,2\n", "", ["line 2", "timeout"]),
        (
            "x\nstuck\n1\n2\n",
            "--sigma 1 --at-least 0",
            ["line 2", "failed measurement"],
        ),
        ("g,x\na,1\nb,2\nc timed out\n", "--sigma 1 --at-least 0", ["line 4"]),
        ("2000,2001\n40,15\n9,16\n", "-c 2", ["--header"]),
        ("x\n1\n1e999\n", "", ["line 3", "infinite"]),
        ("x\n1\n1_0\n", "", ["line 3"]),
        ("x\n1\n7\n", "--range 0:5", ["line 3", "'7'", "--range"]),
        ("a,b\n1,5\n2\n3,4\n", "-c b", ["line 3", "1 field"]),
        ("a,b,c\n1,5\n2,4\n", "-c b", ["line 2"]),
        ("a,b\np,5\nq,1,5\nr,4\n", "", ["line 3", "3 fields"]),
        ("a,b,c\n1,5,2\n3,4,2\n5,1", "-c b", ["line 4"]),
        ("a,x\np,1\nsome remark\nq,3\n", "", ["line 3"]),
        ('x,a\n1,"open\n2,b\n3,c\n', "-c x", ["line 2", "quote"]),
        ('x,a\n1,"open\n2,b\n3,"again\n4,d\n', "-c x", ["line 2", "quote"]),
        ("1,5\n2,3\n", "", ["--decimal", "--delimiter"]),
        ('x\n"1,234"\n950\n', "", ["line 2", "--decimal"]),
        ("a;x\np;1.234\nq;2.345\n", "", ["--decimal"]),
        ("a;x\np;1.5\nq;2,5\n", "", ["line 3", "decimal mark"]),
        ("a,x\np,3\nq,5\nGrand total,8\n", "", ["line 4", "--skip-footer"]),
        ("a,x\np,3\nq,5\n,8\n", "", ["line 4", "--skip-footer"]),
        ("0,1\n.5,.25\n.1,.2\n.3,.4\n", "-c 1", ["--header"]),
        ("x,x\n1,5\n7,3\n", "-c x", ["several", "position"]),
        ("a,b\np,q\nr,s\n", "", ["-c"]),
        ('{"x": 1}\n{"x": \n', "", ["line 2", "JSON"]),
        ('{"x": 1}\n{"x": 2}\n', "-c y", ["'y'", "'x'"]),
        (b"PK\x03\x04rest", "", [".xlsx", "CSV"]),
        (bytes(range(256)) * 4, "", ["binary"]),
        (gzip.compress(lines(range(9999)).encode())[:-30], "", ["truncated"]),
        (b"PAR1\x15 cut short", "", ["Parquet"]),
        pytest.param(b"x\n" + b"1" * (17 << 20), "", ["16 MiB"], id="long row"),
        pytest.param(
            b'x\n1\n"' + b"1\n" * (9 << 20), "", ["line 3", "16 MiB"], id="long quote"
        ),
        pytest.param(
            b"a," * 100_001 + b"\n" + (b"1," * 100_001 + b"\n") * 2,
            "",
            ["100000"],
            id="wide",
        ),
    ],
)
def test_refusals_name_the_cause(catoni, table, flags, words):
    assert catoni(f"{READ} {flags}", table).refused(*words)


def test_one_line_says_what_was_skipped(catoni):
    outcome = catoni(READ, "Title\n\na;x\n;kg\np;1,5\nq;-\nr;2\nSource: us\n")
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
    assert catoni(READ, "x\n1.5\n2\n").err == ""


def test_moments_are_stable(catoni):
    record = catoni(
        READ, lines(["10000000.2", *["10000000.1", "10000000.3"] * 500])
    ).record
    level = np.log(40)
    sd = (
        (record["approx_upper"] - record["approx_lower"])
        / 2
        / np.sqrt(2 * level / (1001 - 2 * level))
    )
    assert (record["mean"], sd) == (
        pytest.approx(10000000.2, abs=1e-8),
        pytest.approx(0.1, rel=1e-6),
    )


def read(path, **settings):
    with open_table(
        str(path), Settings(wanted=("value", "group"), **settings)
    ) as table:
        batch = table.read(
            Request(
                numbers=(NumberRule(table.find("value")),),
                labels=(table.find("group"),),
            )
        )
        return batch.numbers[0], table.labels[0].names(batch.codes[0])


def in_a_random_dialect(pick, groups, values):
    delimiter = pick.choice(",;\t| ")
    comma = delimiter != "," and pick.random() < 0.4
    spelling = pick.choice(["{:.2f}", "{:,.2f}", "{:.2f}%", "€{:.2f}", "{:.8e}"])
    missing = pick.choice(["NA", "null", "--", "#N/A"] + [""] * (delimiter != " "))
    pad = " " * (delimiter != " " and pick.random() < 0.3)

    def cell(value):
        text = spelling.format(value).translate(
            str.maketrans(",.", ".,") if comma else {}
        )
        return missing if np.isnan(value) else pad + text + pad

    rows = [
        ["group", "value", "other"],
        *(
            [group, cell(value), "x"]
            for group, value in zip(groups, values, strict=True)
        ),
    ]
    if pick.random() < 0.3:
        rows.insert(1, ["-", "kg", "text"])
    if pick.random() < 0.3:
        rows.insert(pick.randrange(3, len(rows)), pick.choice([[], ["", "", ""]]))
    if pick.random() < 0.5:
        rows = [row[::-1] for row in rows]
    end = pick.choice(["\n", "\r\n", "\r"])
    text = io.StringIO(newline="")
    text.write(
        pick.choice(["", f"Annual report{end}{end}", f"# made in 2020, by us{end}"])
    )
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator="\r\n",
        quoting=pick.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    text.write(pick.choice(["", end * 3, f"{end}Source: our own survey"]))
    data = (
        text.getvalue()
        .replace("\r\n", end)
        .encode(pick.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return pick.choice(
        [
            bytes,
            bytes,
            gzip.compress,
            bz2.compress,
            lambda raw: pa.compress(raw, "zstd", asbytes=True),
        ]
    )(data)


@pytest.mark.parametrize(("size", "runs"), [(8, 400), (9000, 40)])
def test_random_dialects_read_back(tmp_path, monkeypatch, size, runs):
    monkeypatch.setattr(source, "BLOCK_BYTES", 50_001)
    for seed in range(runs):
        pick, draw = random.Random(seed), np.random.default_rng(seed)
        values = np.where(
            draw.random(size) < 0.1, np.nan, draw.normal(0, 2000, size).round(2)
        )
        values[:2] = 1.25, -3.5
        groups = pick.choices(
            ["north", "Zoë", 'say "hi"', "a, b; c", "two\nlines", "007"][
                : pick.randint(1, 6)
            ],
            k=size,
        )
        (tmp_path / "table").write_bytes(in_a_random_dialect(pick, groups, values))
        numbers, labels = read(tmp_path / "table")
        np.testing.assert_array_equal(numbers, values, err_msg=f"seed {seed}")
        assert labels == groups, seed


@pytest.mark.parametrize("row", [2, 20_000, 39_999])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2.5", 2.5),
        ("2,5", 2.5),
        ("NA", np.nan),
        (" n/a ", np.nan),
        ("True", 1),
        ("−4", -4),
        ("oops", None),
        ("inf", None),
        ("0x1F", None),
        ("1;2", None),
    ],
)
def test_a_surprise_far_down_is_handled_like_one_at_the_top(
    tmp_path, monkeypatch, row, cell, expected
):
    monkeypatch.setattr(source, "BLOCK_BYTES", 50_000)
    rows = ['"a\nb";7'] + ["c;7"] * 39_999
    rows[row] = f"c;{cell}"
    (tmp_path / "table").write_text("group;value\n" + lines(rows))
    if expected is None:
        with pytest.raises(InputError, match=f"line {row + 3}[,:]"):
            read(tmp_path / "table")
    else:
        np.testing.assert_array_equal(
            read(tmp_path / "table")[0], np.where(np.arange(40_000) == row, expected, 7)
        )


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_blank_lines_in_a_long_single_column(catoni, monkeypatch, end):
    monkeypatch.setattr(source, "BLOCK_BYTES", 40_000)
    cells = ["1.5", *np.random.default_rng(0).choice(["1.5", ""], 200_000), "1.5"]
    table = end.join(["x", *cells, *[""] * 50_000])
    record = catoni(READ, table).record
    assert (record["n"], record["missing"]) == (cells.count("1.5"), cells.count(""))
    assert catoni(f"{READ} --missing error", table).refused(
        f"line {cells.index('') + 2},"
    )


@pytest.mark.parametrize("size", [4, 40_000])
@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_typed_formats(tmp_path, kind, size):
    values = np.resize([1.0, np.nan, 2.5, 4], size)
    records = [
        {"group": index % 2, "m": {"on": True}, "value": None if np.isnan(x) else x}
        for index, x in enumerate(values)
    ]
    path = tmp_path / "table"
    if kind == "json":
        path.write_text(lines(map(json.dumps, records)))
    else:
        parquet.write_table(pa.Table.from_pylist(records), path)
    numbers, labels = read(path)
    np.testing.assert_array_equal(numbers, values)
    assert labels == ["0", "1"] * (size // 2)
    assert shell(f"cat {path} | catoni catoni-mean -c m.on --get mean").out == "1.0\n"
    assert shell(f"catoni mean {path} -c value --range 0:3").refused(
        " 4, column 'value'", "'4'"
    )


def test_a_total_under_a_long_stream_is_refused(catoni):
    outcome = catoni(
        "watch --range 0:1e6 --every 1e6",
        "g,x\n" + "a,1\nb,3\n" * 20_000 + "Total,80000\n",
    )
    assert outcome.refused("line 40002", "--skip-footer")


def test_pipes_work_like_files():
    table = gzip.compress(lines(range(200_000)).encode("utf-16"))
    assert shell("catoni catoni-mean --get mean", table).out == "99999.5\n"
    assert shell("catoni catoni-mean", b"").refused("empty")
