"""Pipes and archives read as files do, as their bytes come."""

import gzip
import json
import select
import shlex
import subprocess
import zlib

import pytest

from tests.conftest import BIN, ENVIRONMENT, lines, shell
from tests.support.tables import short

PASS = "--equals PASS"
READ = "mean --format json"


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("id,score,tokens\nq1,0.1,900,retry\nq2,0.1,900\n", "-c score"),
        ('{"step":1}\n{"step":2,"s":0}\n', ""),
    ],
    ids=short,
)
def test_watch_does_not_guess_from_one_row(catoni, table, flags):
    assert catoni(f"watch --range 0:1000 {flags}", table).refused()


@pytest.mark.parametrize(
    ("table", "flags", "mean"),
    [
        ("t,v\ns,ms\n1,5\n2,6\n", "-c v --range 0:10", 5.5),
        ('{"x":1}\n{"e.acc":0.5}\n{"e.acc":1}\n', "-c e.acc --range 0:1", 0.75),
        ("status\nPASS\nFAIL\n", PASS, 0.5),
        ("PASS\nFAIL\n", PASS, 0.5),
        ("test,status\na,PASS\nb,FAIL\n", f"{PASS} -c status", 0.5),
        ("test,status\na,PASS\nb,FAIL\n", f"{PASS} -c 2", 0.5),
    ],
    ids=short,
)
def test_watch_answers_before_the_stream_ends(table, flags, mean):
    command = [BIN / "catoni", *f"watch --format json --every 2 {flags}".split()]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(command, env=ENVIRONMENT, bufsize=0, **pipes) as process:
        process.stdin.write(table.encode())
        assert select.select([process.stdout], [], [], 20)[0]
        record = json.loads(process.stdout.readline())
    assert (record["n"], record["mean"]) == (2, mean)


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
