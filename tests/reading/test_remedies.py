"""The remedy that a refusal offers leads to the right answer."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import shell
from tests.support.tables import times

READ = "mean --format json"
GATE = "--range 0:9 --at-least 0.01"
SWALLOWED = 'k\tv\na\t1\n"b\t2\nc\t3\nd"\t8\n'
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
        (SWALLOWED, "", "--quote none", [1, 2, 3, 8]),
        (SWALLOWED, "", "--quote '\"'", [1, 8]),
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
