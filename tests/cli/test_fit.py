"""The commands that fit a line or clusters."""

from pathlib import Path

import pytest

from tests.conftest import lines

JSON = "--format json"


def test_regress_command(catoni):
    table = "id,name,x,y\n1,a,4,9\n2,b,7,\n3,c,1,3\n4,d,,0\n5,e,9,19\n"
    outcome = catoni(f"fit regress --target y --predictions p.csv {JSON}", table)
    assert [(one["term"], round(one["coefficient"], 9)) for one in outcome.records] == [
        ("intercept", 1),
        ("x", 2),
    ]
    assert "left out 'id', 'name'" in outcome.err
    predictions = [line.split(",")[1] for line in Path("p.csv").read_text().split()[1:]]
    assert [round(float(value), 9) if value else None for value in predictions] == [
        9,
        15,
        3,
        None,
        19,
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-c a -c b -c sum -c d", ["'a', 'b', 'sum' are collinear"]),
        ("-c a -c k", ["'k'", "constant"]),
        ("-c t", ["'t'", "not a number"]),
        ("-c y", ["target"]),
    ],
)
def test_bad_predictors_are_named(catoni, flags, words):
    rows = [
        f"{a},{b},{a + b},{a * b},5,text,{a - b * b}"
        for a in (1, 4, 6)
        for b in (2, 3, 9)
    ]
    assert catoni(
        f"fit regress --target y {flags}", "a,b,sum,d,k,t,y\n" + lines(rows)
    ).refused(*words)


def test_too_few_rows(catoni):
    assert catoni("fit regress --target y", "a,b,y\n5,2,1\n3,7,2\n").refused(
        "2 rows", "3 coefficients"
    )


def test_labels_line_up_with_the_input(catoni):
    catoni("fit kmeans -k 2 --labels l.csv", "x,y\n9,9\n0,0\n,1\n9,8\n1,0\n0,1\n")
    assert Path("l.csv").read_text().split() == [
        "row,cluster",
        "1,2",
        "2,1",
        "3,",
        "4,2",
        "5,1",
        "6,1",
    ]


def test_a_coefficient_that_overflows_is_refused(catoni):
    table = "x,y\n1e-300,1e150\n2e-300,-1e150\n3e-300,1e150\n5e-300,1\n4e-300,3\n"
    assert catoni("fit regress --target y", table).refused("overflows")


def test_close_centres_are_told_apart(catoni):
    table = "".join(f"{1.7e12 + one}\n" for one in (0, 1, 2, 20, 21, 22))
    out = catoni("fit kmeans -k 2", table).out
    assert "1700000000001" in out.replace(".", "") and "1700000000021" in out.replace(
        ".", ""
    )
