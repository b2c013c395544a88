"""Choosing the best of several candidates."""

from math import log

import numpy as np
import pytest

from catoni_cli import InputError, Successes, select
from tests.support import reference_intervals as formula
from tests.support.arms import UNIT
from tests.support.columns import LOSSES, X_GAPS, Y_GAPS, X, Y, gaffke
from tests.support.records import table
from tests.support.reference_intervals import assert_interval

JSON = "--format json"
GOALS = [("", "bdac"), ("--maximize", "cadb")]


def test_selection_uses_the_pairing():
    random = np.random.default_rng(10)
    base = random.uniform(0, 0.9, 600)
    found = select({"worse": base + 0.03, "best": base}, UNIT)
    assert found.intervals["worse"].lower < found.intervals["best"].upper
    assert found.ruled_out.tolist() == [True, False]


def test_selection_seldom_rules_out_a_best_candidate():
    random = np.random.default_rng(6)
    found = [
        select(1.0 * (random.random((60, 3)) < 0.5), UNIT, 0.3) for _ in range(150)
    ]
    assert np.mean([one.ruled_out[0] for one in found]) <= 0.3


def test_select(catoni):
    table = "a,b,c\n" + "0,0,1\n0,1,1\n1,1,1\n0,0,0\n0,0,1\n" * 12 + "1,,0\n"
    assert catoni("fit select --range 0:1", table).refused("row 61", "--missing skip")
    records = catoni(f"fit select --range 0:1 --missing skip {JSON}", table).records
    assert "complete rows" in records[0]["assumes"]
    table = table.removesuffix("1,,0\n")
    assert [
        (one["column"], one["n"], one["selected"], one["ruled_out"]) for one in records
    ] == [
        ("a", 60, True, False),
        ("b", 60, False, True),
        ("c", 60, False, True),
    ]
    gaps = [
        catoni(
            f"mean -c a --minus {rival} --range 0:1 --side upper -e 0.025 {JSON}", table
        ).record["upper"]
        for rival in "bc"
    ]
    assert records[0]["excess"] == pytest.approx(max(*gaps, 0))
    assert records[1]["excess"] < records[1]["upper"] - records[0]["lower"]
    assert records[0]["upper"] == pytest.approx(
        catoni(f"mean -n 60 --successes 12 -e {0.05 / 3} {JSON}").record["upper"]
    )
    best = catoni(f"fit select --sigma 0.5 --maximize {JSON}", table).records[0]
    assert (best["column"], best["method"]) == ("c", "sharp")
    assert "largest" in catoni("fit select --maximize", table).out
    assert catoni(f"fit select {JSON}", table).records[2]["ruled_out"] is None


def test_a_tie_is_no_win(catoni):
    table = "a,b\n" + "1,0\n0,1\n" * 20
    assert not any(
        record["selected"]
        for record in catoni(f"fit select --range 0:1 {JSON}", table).records
    )
    assert "tie" in catoni("fit select --range 0:1", table).out


@pytest.mark.parametrize(("goal", "order"), GOALS)
@pytest.mark.parametrize(
    ("assumption", "expected"),
    [
        ("--range 2:12", lambda values: gaffke(values, log(2 * 4 / 0.1))),
        ("--sigma 1.5", lambda values: formula.sharp(values, 2.25, log(2 * 4 / 0.1))),
        (
            "--moment 1.5:1",
            lambda values: formula.moment(values, 1.5, 1, log(2 * 4 / 0.1)),
        ),
    ],
    ids=["range", "sigma", "moment"],
)
def test_select_shares_eps_and_ranks(catoni, assumption, expected, goal, order):
    records = catoni(
        f"fit select {assumption} {goal} -e 0.1 --format json", table(**LOSSES)
    ).records
    assert [record["column"] for record in records] == list(order)
    assert [record["selected"] for record in records] == [True, False, False, False]
    for record in records:
        assert_interval(record, expected(LOSSES[record["column"]]))


@pytest.mark.parametrize("goal", ["", "--maximize"])
def test_select_bounds_the_excess_and_rules_out(catoni, goal):
    records = catoni(
        f"fit select --sigma 1.5 {goal} --format json", table(**LOSSES)
    ).records
    sign = -1 if goal else 1
    ends = {
        name: formula.sharp(sign * values, 2.25, log(2 * 4 / 0.05))
        for name, values in LOSSES.items()
    }
    assert [record["ruled_out"] for record in records] == [False, False, True, True]
    for record in records:
        best_rival = min(
            found.lower for name, found in ends.items() if name != record["column"]
        )
        assert record["excess"] == pytest.approx(
            ends[record["column"]].upper - best_rival, rel=1e-6
        )


def test_select_drops_a_row_from_every_column(catoni):
    complete = ~np.isnan(X_GAPS + Y_GAPS)
    records = catoni(
        "fit select --range 2:12 --missing skip --format json",
        table(x=X_GAPS, y=Y_GAPS),
    ).records
    for record, values in zip(records, [Y, X], strict=True):
        assert_interval(record, gaffke(values[complete], log(80)))


def test_counts_are_candidates_as_their_rows_would_be(catoni):
    line, counts = "fit select --ranks --format json", {"a": 80, "b": 70, "c": 30}
    rows = "g,x\n" + "".join(
        f"{g},{int(at < k)}\n" for g, k in counts.items() for at in range(100)
    )
    expected = catoni(f"{line} --by g --binary --independent", rows).records
    records = catoni(f"{line} --successes 80/100,70/100,30/100").records
    assert [one["group"] for one in records] == ["30/100", "70/100", "80/100"]
    for name in "lower", "upper", "excess", "rank_lower", "rank_upper":
        assert [one[name] for one in records] == pytest.approx(
            [one[name] for one in expected]
        )
    found = select({g: Successes(100, k) for g, k in counts.items()}, ranks=True)
    assert [(one.interval.group, one.rank_upper) for one in found.candidates] == [
        (one["group"], one["rank_upper"]) for one in expected
    ]
    assert (
        catoni("fit select --successes 1/9,1/9 --get group").out == "1: 1/9\n2: 1/9\n"
    )
    assert catoni("fit select --successes 1/9").refused("two")
    assert catoni("fit select --successes 1/9,2/9 --by g").refused("--by")
    with pytest.raises(InputError, match="every candidate"):
        select([Successes(9, 1), [0, 1]])
