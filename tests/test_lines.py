"""Every line is accounted for: the known table's numbers, or a refusal whose remedy leads to them."""

import gzip
import json
import random
import re
import select
import shlex
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from catoni_cli.errors import InputError
from catoni_cli.reading import source
from catoni_cli.reading.formats import pieces
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import NumberRule, Request, Settings
from tests.conftest import BIN, ENVIRONMENT, lines, shell

READ = "mean --format json"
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
        with open_table(str(path), Settings(wanted=("value",), **settings)) as table:
            request = Request(numbers=(NumberRule(table.find("value")),))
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
            monkeypatch.setattr(pieces, "SMALL_PIECE", small_piece)
            monkeypatch.setattr(source, "BLOCK_BYTES", block)
            outcomes.append(read(path, live=live))
        for outcome in outcomes:
            np.testing.assert_equal(outcome, outcomes[0], err_msg=f"seed {seed}")
        if outcomes[0] is not None:
            answered += 1
            np.testing.assert_equal(
                outcomes[0], values.tolist(), err_msg=f"seed {seed}"
            )
    assert answered > runs / 2


def times(*parts):
    return "".join(text * count for text, count in parts)


@pytest.mark.parametrize(
    ("table", "flags", "n", "missing", "mean"),
    [
        (
            times(("k,v\n", 1), ("a,1\n", 30_000), ("copyright,0\n", 10_000)),
            "",
            40_000,
            0,
            0.75,
        ),
        ("#12,0\nb,1\n*c,1\nd,1\n", "", 4, 0, 0.75),
        ("k,v\na,1\nb,1\ncopyright,\n", "", 2, 1, 1),
        ("k,v\na,1\n,\nb,1\n,\n", "--range 0:1 --missing worst", 4, 2, 0.75),
        ("v\n\n\n1\n1\n\n\n", "--range 0:1 --missing worst", 4, 2, 0.75),
        ("v\n1\n\nv\n3\n", "", 2, 0, 2),
        ("\ufeffk,v\na,1\n\ufeffk,v\nb,3\n", "", 2, 0, 2),
        ("Report\nk,v\n,kg\na,1\n(1 row)\nReport\nk,v\n,kg\nb,3\n", "", 2, 0, 2),
        (times(("k,2019,2020\n" + "a,1.5,2.5\n" * 9000, 3)), "-c 2020", 27_000, 0, 2.5),
        ("k,v\nSome,10\nAll,7\nMost,37\n", "", 3, 0, 18),
        (times(("k,v\n", 1), ("good,1\naverage,1\nbad,1\n", 50)), "", 150, 0, 1),
        ("k,v\nloss_mean,1\nloss_mean,3\nacc,5\n", "", 3, 0, 3),
        ("v\n-----\n1\n───\n3\n=====\n", "--missing error", 2, 0, 2),
        (
            "┏━━━┳━━━┓\n┃ k ┃ v ┃\n┡━━━╇━━━┩\n│ a │ 1 │\n│ b │ 3 │\n└───┴───┘\n",
            "-c 2",
            2,
            0,
            2,
        ),
        ("|k|v|\n|-|-|\n|a|1|\n|b|3|\n", "--missing error", 2, 0, 2),
        ("0\n0.5\n1\n", "", 3, 0, 0.5),
        ("2024\n1990\n2016\n", "", 3, 0, 2010),
        ("wall time\n12 ms\n0\n18 ms\n", "", 3, 0, 10),
        ("name  time  runs\na     12 ms  7\nb     18 ms  9\n", "-c time", 2, 0, 15),
        ("5 apples\n7 apples\n", "", 2, 0, 6),
        (
            "name  time  size\n      ms\na     1     2\nb     3     4\n",
            "-c time",
            2,
            0,
            2,
        ),
        (
            times(("k;v\n", 1), ("a;1.250\n", 30_000), ("b;2,5\n", 1)),
            "",
            30_001,
            0,
            1249.958,
        ),
        (times(("v\n", 1), ("1.250\n", 30_000), ("2,5\n", 1)), "", 30_001, 0, 1249.958),
        (
            times(("k,v\n", 1), *((f"a,{k}．50\n", 1) for k in range(9000))),
            "",
            9000,
            0,
            4500,
        ),
        ("run,trial_id,v\n1,7,0.5\n2,9,1.5\n", "", 2, 0, 1),
        ("k,v,notes\na,1,\nb,3,\n", "", 2, 0, 2),
        (
            times(("k,v\n", 1), ("a,1\n", 9000)).encode() + b"caf\xe9,1\n",
            "",
            9001,
            0,
            1,
        ),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_roles(catoni, table, flags, n, missing, mean):
    record = catoni(f"{READ} {flags}", table).record
    assert (record["n"], record["missing"]) == (n, missing)
    assert record["mean"] == pytest.approx(mean, rel=1e-6)


GATE = "--range 0:9 --at-least 0"
SWALLOWED = 'k\tv\na\t1\n"b\t2\nc\t3\nd"\t6\n'
GOOGLE = "name,t\np,1\np,3\np_mean,2\np_median,2\nq,4\nq,8\nq_mean,6\nq_cv,0.5\n"


@pytest.mark.parametrize(
    ("table", "flags", "remedy", "values"),
    [
        ("k,v\na,1\n,\nb,3\n", GATE, "--missing skip", [1, 3]),
        (
            "k,v\na,1\n,\nb,3\n",
            "--by k --where k=a --range 0:9 --missing error",
            "--missing skip",
            [1],
        ),
        ("v\n1\n3\n\n\n", GATE, "--missing skip", [1, 3]),
        ("k,v\na,1\nb,NA\nc,3\n", GATE, "--missing skip", [1, 3]),
        (SWALLOWED, "", "--quote none", [1, 2, 3, 6]),
        (SWALLOWED, "", "--quote '\"'", [1, 6]),
        ('k,v\na,1\n"b,2\nc,3\n', "", "--quote none", [1, 2, 3]),
        ("k,v\na,ERROR\nb,ERROR\nk,v\na,1\n", "", "--na ERROR", [1]),
        ("k,v\nz,ERROR\na,1\nb,3\n", "", "--na ERROR", [1, 3]),
        ("a,ERROR\na,1\nb,3\n", "--na x", "--header", [1, 3]),
        ("#DIV/0!\n1\n3\n", "", "--na '#DIV/0!'", [1, 3]),
        ("stuck\n1\nstuck\n3\n", GATE, "--header", [1, 3]),
        ("k,v\n,kg\na,1\nb,3\n", GATE, "--skip 2 --no-header", [1, 3]),
        ("a,1\nb,2\nk,v\nc,3\n", "-c v", "--skip 2", [3]),
        ("k,v\na,1\nb,3\n\nk,w\nc,9\n", "", "head -n 3", [1, 3]),
        ("k,v\na,1\nb,3\n\nk,w,x\nc,9,z\n", "", "--skip 4", [9]),
        ("k,2019,2020\na,1,2\n\nk,2021,2022\na,5,6\n", "-c 2020", "head -n 2", [2]),
        ("k,v\nTotal,4\na,1\nb,3\n", "", "--where 'k!=Total'", [1, 3]),
        ("k,v\na,1\nb,3\nTotal,4\n", "--range 0:3", "--where 'k!=Total'", [1, 3]),
        ("k,v\na,1\nb,3\nAll,4\n", "", "--skip-footer 0", [1, 3, 4]),
        (
            "k,v\na,1\nb,3\nAll,4\nc,2\nd,7\nAll,9\n",
            "",
            "--where 'k!=All'",
            [1, 3, 2, 7],
        ),
        (
            "k,v\na,1\nb,3\nc,8\nMean,4\nMax,8\n",
            "",
            "--where 'k!=Mean' --where 'k!=Max'",
            [1, 3, 8],
        ),
        (
            "k,n,v\na,10,1\nb,30,3\nc,5,8\nAll,45,3.1\n",
            "-c v",
            "--where 'k!=All'",
            [1, 3, 8],
        ),
        ("k,v\na,1\nb,3\n,4\n", "", "--skip-footer 1", [1, 3]),
        ("k,v\na,1\nb,3\nSource: us, 2020\n", "", "--skip-footer 1", [1, 3]),
        (GOOGLE, "", "grep -vE '_(mean|median|stddev|cv|BigO|RMS)\\b'", [1, 3, 4, 8]),
        ("0\n0.5\n1.5\n", "", "--header", [0.5, 1.5]),
        ("0\n0.5\n1.5\n", "", "--no-header", [0, 0.5, 1.5]),
        ("2024\n12\n30\n", "", "--header", [12, 30]),
        ("k,10,100\na,.5,.25\nb,.1,.75\n", "-c 3", "--header", [0.25, 0.75]),
        ("1,5\n2,5\n", "", "--decimal ,", [1.5, 2.5]),
        ("1,5\n2,7\n", "-c 1", "--delimiter ','", [1, 2]),
        (
            times(("k;v\n", 1), ("a;1\n", 9000), ("b;2.100\n", 1)),
            "",
            "--decimal ,",
            [1] * 9000 + [2100],
        ),
        (times(("t,v\n", 1), ("1,\n", 9000), ("1,0.5\n", 1)), "", "-c v", [0.5]),
        (
            times(("t,v\n", 1), ("1,ERROR\n", 9000), ("1,0.5\n", 1)),
            "--na ERROR",
            "-c v",
            [0.5],
        ),
        ("stars,count\n1,5\n2,9\n3,4\n", "", "-c stars", [1, 2, 3]),
        ("x,x\n1,5\n7,3\n", "-c x", "position: 1", None),
        ("k,v\na,1\nb,3\nPASS\n", "", "--skip-footer 1", [1, 3]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_each_remedy_leads_to_the_right_answer(catoni, table, flags, remedy, values):
    refusal = catoni(f"{READ} {flags}", table)
    takes_own_value = re.match("--na|-c|--skip-footer 1", remedy)
    assert refusal.refused(remedy.split()[0] if takes_own_value else remedy)
    if values is None:
        return
    if remedy.startswith("-"):
        flags = flags.replace("--missing error", "")
        record = catoni(f"{READ} {flags} {remedy}", table).record
    else:
        record = shell(f"{remedy} input | catoni {READ} {flags}", cwd=Path.cwd()).record
    assert (record["n"], record["mean"]) == (
        len(values),
        pytest.approx(np.mean(values)),
    )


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


def test_joined_files_may_differ_in_encoding(catoni):
    table = "k,v\ncafé,1\n".encode() + "k,v\ncafé,3\n".encode("cp1252")
    for copies in (1, 5000):
        record = catoni(
            f"{READ} --by k", table + "café,2\n".encode("cp1252") * copies
        ).record
        assert (record["group"], record["mean"]) == ("café", 2)


def test_where_comes_before_any_check(catoni):
    table = "k,j,v\na,x,1\na,y,3\nb,x,oops\nTotal,,9\n"
    assert catoni(f"{READ} --where k=a --range 0:5", table).record["mean"] == 2
    assert catoni(f"{READ} --where k=a --where j!=x", table).record["mean"] == 3
    assert catoni(f"{READ} --where k=A", table).refused("'a', 'b'")
    assert "no row has 'z'" in catoni(f"{READ} --where k=a --where j!=z", table).err


@pytest.mark.parametrize(
    "table",
    [
        "NA\n1\n0\n1\n",
        "k,v\na,1\naverage,0\nb,1\n",
        "A report 2\n\nk,v\na,1\nb,0\nc,oops\n",
    ],
)
def test_a_slow_pipe_reads_as_the_same_bytes_do_at_once(table):
    watch = "catoni watch --range 0:1 --format csv"
    drip = 'while IFS= read -r line; do echo "$line"; sleep 0.1; done'
    slow = shell(f"(sleep 0.5; {drip}) | {watch}", table.encode())
    assert slow == shell(watch, table.encode())
    assert slow.out.count("\n") > 2


def test_a_flushed_gzip_stream_is_read_as_it_comes():
    command = [
        BIN / "catoni",
        *shlex.split("watch --range 0:1 --format json --every 2"),
    ]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    packer = zlib.compressobj(wbits=31)
    with subprocess.Popen(command, env=ENVIRONMENT, bufsize=0, **pipes) as process:
        for sent, n in (b"v\n1\n0\n", 2), (b"1\n1\n", 4):
            process.stdin.write(packer.compress(sent) + packer.flush(zlib.Z_SYNC_FLUSH))
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["n"] == n
        process.stdin.write(packer.flush())
        process.stdin.close()
        assert process.wait(60) == 0


def test_joined_archives(catoni):
    assert catoni(READ, gzip.compress(lines(["v", 1, 2]).encode()) * 2).record["n"] == 4
