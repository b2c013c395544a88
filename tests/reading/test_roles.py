"""The role of each line in a table."""

import pytest

from tests.support.tables import times

READ = "mean --format json"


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
