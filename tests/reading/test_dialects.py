"""Tables as people save them give the clean file's numbers."""

import bz2
import csv
import gzip
import io
import math
import random

import numpy as np
import pyarrow as pa
import pytest

from catoni_cli.reading.text import decoding
from tests.support.tables import read

CATONI_MEAN = "catoni-mean --format json"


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
    record = catoni(f"{CATONI_MEAN} {flags}", table).record
    assert (record["n"], record["missing"], record["mean"]) == (
        len(values),
        missing,
        pytest.approx(np.mean(values)),
    )


def in_a_random_dialect(pick, groups, values):
    delimiter = pick.choice(",;\t| ")
    comma = delimiter != "," and pick.random() < 0.4
    spelling = pick.choice(["{:.2f}", "{:,.2f}", "{:.2f}%", "€{:.2f}", "{:.8e}"])
    missing = pick.choice(["NA", "null", "--", "#N/A"] + [""] * (delimiter != " "))
    pad = " " * (delimiter != " " and pick.random() < 0.3)

    marks = str.maketrans(",.", ".,") if comma else {}

    def cell(value):
        text = spelling.format(value).translate(marks)
        return missing if math.isnan(value) else pad + text + pad

    rows = [
        ["group", "value", "other"],
        *(
            [group, cell(value), "x"]
            for group, value in zip(groups, values.tolist(), strict=True)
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
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 50_001)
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
