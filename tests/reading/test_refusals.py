"""Whatever the table, the end is a result or a message that names the cause."""

import gzip
import random

import pytest

from tests.conftest import lines
from tests.support.fuzzing import assert_sane

BREAKS = [",", ",", ";", "\t", " ", "|", "\n", "\n", "\n", "\r\n", "\r", ""]
CATONI_MEAN = "catoni-mean --format json"


PIECES = [
    "1",
    "2.5",
    "3,5",
    "-",
    "x",
    "y z",
    "2019",
    "0",
    "",
    '"',
    '""',
    "NA",
    "#",
    "# ",
    "Total",
    "{",
    "é",
    "\0",
    "1e5",
    "sep=",
    "²",
]


def test_tables(catoni):
    for seed in range(1500):
        pick = random.Random(seed)
        breaks = pick.choice(
            [BREAKS, [",", ",", "\n"], [";", "\n"], [" ", "\n"], ["\n"]]
        )
        table = "".join(
            pick.choice(PIECES[: pick.choice([3, 9, 99])]) + pick.choice(breaks)
            for _ in range(pick.randint(1, 20))
        )
        flags = pick.choice(
            [
                "",
                "",
                "-c 1",
                "-c x",
                "--header",
                "--no-header",
                "--decimal ,",
                "--skip 1",
                "--skip-footer 1",
                "--by 1",
                "--delimiter ;",
            ]
        )
        assert_sane(catoni(f"catoni-mean {flags}", table), [table, flags])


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
    assert catoni(f"{CATONI_MEAN} {flags}", table).refused(*words)
