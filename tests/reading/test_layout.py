"""A guess never changes a number: each table is read right, or refused with a flag that settles it."""

import numpy as np
import pytest

from tests.conftest import lines
from tests.support.tables import short

READ = "mean --format json"
GATE = "--range 0:1 --at-least 0.1"
PASS = "--equals PASS"
TWO_TABLES = "a,0.1\nb,0.2\n{}\nid,s\nc,0.9\nd,0.8\n"
TIMED = " x\n---\n 1\n 0\n(2 rows)\n\nTime: 0.3 ms\n"
BY_YEAR = '{"2020":{"a":1,"b":2},"2021":{"a":3,"b":4}}'


WALL_TIME = (
    "   acc  loss  wall time\n0  0.5   3.1         10\n1  0.7   4.1         20\n"
)


def assert_values(outcome, values):
    record = outcome.record
    present = [value for value in values if value is not None]
    assert (record["n"], record["missing"], record["mean"]) == (
        len(present),
        values.count(None),
        pytest.approx(np.mean(present)),
    )


@pytest.mark.parametrize(
    ("table", "flags", "values"),
    [
        (",0\n0,5\n1,7\n2,9\n", "", [5, 7, 9]),
        ("a b\n1 5 6\n2 7 8\n", "-c a", [5, 7]),
        ("    acc  loss\nab  0.5   3.1\ncd  0.7   4.1\n", "-c loss", [3.1, 4.1]),
        ('{"s":{"0":0.1,"1":0.2,"2":0.9}}', "-c 1", [0.1, 0.2, 0.9]),
        ('{"0":{"s":0.1},"1":{"s":0.2}}', "-c 1", [0.1, 0.2]),
        ('{"columns":["s"],"index":["a","b"],"data":[[1],[3]]}', "-c 1", [1, 3]),
        (BY_YEAR, "-c 2020", [1, 2]),
        ('{"columns":2,"data":[1,2]}', "-c data", [1, 2]),
        ('{"columns":null,"data":[1,2]}', "-c data", [1, 2]),
        ('{"columns":["a","s"],"data":[1,2]}', "-c data", [1, 2]),
        (
            lines(['{"x":1}'] * 300 + ['{"e.acc":0.5}']),
            "-c e.acc",
            [None] * 300 + [0.5],
        ),
        ("k,s\na,0.9\nb,0.8\n____\nAs counted.\n", GATE, [0.9, 0.8]),
        ("k,s\na,0.9\nb,0.8\n\nAs counted.\nSource: us\n", GATE, [0.9, 0.8]),
        ("| k | v |\n|---|---|\n| a\\|b | 1 |\n| c | 3 |\n", "--where 'k=a|b'", [1]),
        ("id  v\n--  --\na   10\nb   30\n", "--missing error", [10, 30]),
        (" s\n---\n  \n 0.9\n 0.7\n  \n(4 rows)\n", "", [None, 0.9, 0.7, None]),
        ("|k|v|\n|--|--|\n|a|1|\n|b|3|\n", "--missing error", [1, 3]),
        ("Report\n\nt,status\na,PASS\nb,FAIL\n\nSource: us\n", f"{PASS} -c 2", [1, 0]),
        ("# a b\n1 10\n# a b\n3 30\n", "-c a", [1, 3]),
        ("status\nPASS\nFAIL\nPASS\n", PASS, [1, 0, 1]),
        ("FAIL\nPASS\nPASS\n", PASS, [0, 1, 1]),
        ("ERROR\nPASS\nFAIL\n", PASS, [0, 1, 0]),
        ("ok\nTrue\nFalse\n", "--equals True", [1, 0]),
        ("1\n2\n1\n", "--equals 1", [1, 0, 1]),
        ("cat\ndog\ncat\n", "--equals cat", [1, 0, 1]),
        (" r\n------\n PASS\n FAIL\n(2 rows)\n", PASS, [1, 0]),
        ("test,status\na,FAIL\nb,PASS\n", f"{PASS} -c 2", [0, 1]),
        ("a,FAIL\nb,PASS\n", f"{PASS} -c 2", [0, 1]),
        ("a FAIL\nb PASS\n", f"{PASS} -c 2", [0, 1]),
        ("test,status\na,FAIL\n\ntest,PASS\n", f"{PASS} -c status", [0, 1]),
        ("t,s,ms\na,FAIL,slow\nb,PASS,3\nc,PASS,4\n", f"{PASS} -c s", [0, 1, 1]),
        ("s,t\nPASS,a\n\nnot run at all,\n", f"{PASS} -c s", [1, 0]),
    ],
    ids=short,
)
def test_read_right(catoni, table, flags, values):
    assert_values(catoni(f"{READ} {flags}", table), values)


@pytest.mark.parametrize(
    ("table", "flags", "remedy", "values"),
    [
        ("2024-01-01,Rent,(5.00)\n2024-01-02,Pay,9.00\n2024-01-03,Gift,1.00\n", "", "--header", [9, 1]),
        ("<0.1\n0.9\n0.8\n", "", "--header", [0.9, 0.8]),
        ("0.1 (retry)\n0.9\n0.8\n", "", "--header", [0.9, 0.8]),
        ("undefined\n0.9\n0.8\n", GATE, "--header", [0.9, 0.8]),
        ("Segmentation fault\n0.9\n0.8\n", GATE, "--header", [0.9, 0.8]),
        ("my test 0.1\nb 0.9\nc 0.8\n", f"-c 2 --no-header {GATE}", "--skip 1", [0.9, 0.8]),
        (TWO_TABLES.format(""), f"-c s {GATE}", "--skip 3", [0.9, 0.8]),
        (TWO_TABLES.format("# rerun"), f"-c s {GATE}", "--skip 3", [0.9, 0.8]),
        (WALL_TIME, "-c 3", "--skip 1 --no-header", [3.1, 4.1]),
        ("id,s\na,0.9\nb,0.8\n\nKilled\n", GATE, "--skip-footer 1", [0.9, 0.8]),
        (TIMED, "", "--skip-footer 3", [1, 0]),
        ("k,v\na,1\nb,3\nPASS\nok\n", "", "--skip-footer 2", [1, 3]),
        ("k,v\na,1\nb,3\n,4\n\nSource: us\n", "", "--skip-footer 3", [1, 3]),
        ("0\nTrue\nTrue\n", "", "--header", [1, 1]),
        ("0\n0.5\n1e-05\n", "", "--header", [0.5, 1e-5]),
        ("0,1\n5,50\n7,70\n", "-c 2", "--header", [50, 70]),
        (",1,2,3\na,70,80,5\nb,72,82,6\n", "-c 4", "--header", [5, 6]),
        ("t,v\nx,5\ny,9\nz,6\nAverage,7\n", "", "--where 't!=Average'", [5, 9, 6]),
        ("t,v\nx,5\ny,3\nNULL,8\n", "", "--skip-footer 1", [5, 3]),
        ("t,v\n,8\nx,5\ny,3\n", "", "--where 't!='", [5, 3]),
        ('{"s":{"a":1,"b":2,"Total":3}}', "-c s", "--where 'index!=Total'", [1, 2]),
        ('{"columns":["s"],"index":["a","Total"],"data":[[1],[1]]}', "", "--where 'index!=Total'", [1]),
        ("d;b\n01.02;2.100\n02.02;950\n", "-c b", "--decimal ,", [2100, 950]),
        ("# a b\n1 10\n2 20\n# b a\n30 3\n", "-c a", "--skip 3", [3]),
        ("dog\ncat\ncat\n", "--equals cat", "--no-header", [0, 1, 1]),
        ("status\nPASS\nNote: flaky\n", PASS, "--skip-footer 0", [1, 0]),
    ],
    ids=short,
)  # fmt: skip
def test_refused_with_a_remedy(catoni, table, flags, remedy, values):
    assert catoni(f"{READ} {flags}", table).refused(remedy)
    assert_values(catoni(f"{READ} {flags} {remedy}", table), values)


@pytest.mark.parametrize(
    ("table", "flags", "words"),
    [
        ("id,score,n,note\nq1,0.5,100,a, b\nq2,0.7,200,c, d\n", "-c score", "5 fields"),
        ("id,score,note\n1,0.5,a, b\n2,0.7,c, d\n", "-c score", "4 fields"),
        ("name runs time\na 10 1.5 laps\nb 20 2.5 laps\n", "-c runs", "4 fields"),
        (WALL_TIME, "-c loss", "--no-header"),
        ('{"0":{"0":1,"1":2},"1":{"0":3,"1":4}}', "-c 1", "orient"),
        ('{"a":{"a":1,"b":2},"b":{"a":3,"b":4}}', "-c a", "orient"),
        ("a,PASS\nb,FAIL,x\nc,FAIL,y\nd,PASS,z\n", f"{PASS} -c 2", "2 fields"),
        ('{"metrics":{"acc":0.5,"loss":2.7,"n":1000}}', "", "metrics.acc"),
        (",score\nq1,refused\nq2,0.9\nq3,0.8\n", GATE, "line 2"),
        (",score\nq1,stuck\nq2,0.9\nq3,0.8\n", "", "line 2"),
        ('{"s":0.9}\n# {"s":0.0}\n{"s":0.8}\n', GATE, "commented out"),
        ('# {"s":0.0}\n{"s":0.8}\n', GATE, "commented out"),
        (" s\n---\n  \n 0.9\n", GATE, "missing"),
        (",s\ncount,3.0\nmean,2.0\nstd,1.0\nmin,1.0\n", "", "describe()"),
        ("name,t\np/8,5\np/64,40\np_BigO,0.6\np_RMS,0.1\n", "", "BigO|RMS"),
        ("t,s\na,PASS\n\ns,t\nFAIL,b\n", f"{PASS} -c s", "another table"),
    ],
    ids=short,
)
def test_refused(catoni, table, flags, words):
    assert catoni(f"{READ} {flags}", table).refused(words)


@pytest.mark.parametrize("size", [2, 9000])
@pytest.mark.parametrize(
    "label",
    ["总体", "合计", "总计", "Итого", "Ergebnis", "Summa", "Mittelwert", "Moyenne", "Promedio"],
)  # fmt: skip
def test_summaries_in_other_languages(catoni, label, size):
    table = lines(["k,v", *(f"x{row},1" for row in range(size)), f"{label},1"])
    assert catoni(READ, table).refused(label)
