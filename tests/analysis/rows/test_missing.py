"""Missing cells are refused, dropped, or filled at their worst."""

from math import log

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Observations, mean_interval
from tests.conftest import lines
from tests.support import reference_intervals as formula
from tests.support.columns import MEAN, X_GAPS, Y_GAPS, X, Y, filled, gaffke
from tests.support.records import table
from tests.support.reference_intervals import assert_interval

JSON = "--format json"
SCORES = "ok\n" + lines([1] * 90 + [0] * 10)
VALUES = np.random.default_rng(3).random(40).round(3)


def test_missing_cells(catoni):
    table = SCORES + "NA\n" * 10
    skipped = catoni(f"mean --range 0:1 {JSON}", table).record
    assert (
        skipped["n"],
        skipped["missing"],
        "values present" in skipped["assumes"],
    ) == (100, 10, True)
    worst = catoni(f"mean --range 0:1 --missing worst {JSON}", table).record
    assert [worst["lower"], worst["upper"]] == pytest.approx(
        [stats.beta.ppf(0.025, 90, 21), stats.beta.isf(0.025, 101, 10)], abs=1e-7
    )
    assert catoni("mean --range 0:1 --at-least 0.01", table).refused(
        "line 102", "--missing"
    )
    assert catoni("mean --sigma 1 --missing worst", table).refused("--range")


def test_missing_cells_are_skipped(catoni):
    cells = table(x=X_GAPS, y=Y_GAPS)
    alone, paired = (
        catoni(f"{MEAN} -c x {flag}", cells).record for flag in ("", "--minus y")
    )
    assert (alone["n"], alone["missing"], paired["n"], paired["missing"]) == (
        37,
        3,
        36,
        4,
    )
    assert_interval(alone, gaffke(X[~np.isnan(X_GAPS)], log(40)))
    assert_interval(
        paired, formula.gaffke((X - Y)[~np.isnan(X_GAPS + Y_GAPS)], -10, 10, log(40))
    )


@pytest.mark.parametrize(
    ("flag", "least", "most", "low", "high"),
    [
        ("", filled(X_GAPS, 2), filled(X_GAPS, 12), 2, 12),
        (
            "--minus y",
            filled(X_GAPS, 2) - filled(Y_GAPS, 12),
            filled(X_GAPS, 12) - filled(Y_GAPS, 2),
            -10,
            10,
        ),
    ],
    ids=["alone", "paired"],
)
def test_missing_worst_fills_each_end_against_itself(
    catoni, flag, least, most, low, high
):
    record = catoni(
        f"{MEAN} -c x {flag} --missing worst", table(x=X_GAPS, y=Y_GAPS)
    ).record
    lower, upper = (
        formula.gaffke(least, low, high, log(40)).lower,
        formula.gaffke(most, low, high, log(40)).upper,
    )
    assert record["n"] == 40
    assert (record["lower"], record["upper"]) == pytest.approx((lower, upper), abs=1e-5)


@pytest.mark.parametrize("command", ["mean", "bennett", "hoeffding", "compare"])
def test_the_worst_filling_covers_every_filling(catoni, command):
    def ends(cells, flags=""):
        rows = table(id=range(43), x=[*VALUES, *cells])
        records = catoni(
            f"{command} -c x --range 0:1 {flags} --format json", rows
        ).records
        return {one["method"]: one for one in records if one["lower"] is not None}

    worst = ends(["NA"] * 3, "--missing worst")
    for cells in ([0] * 3, [1] * 3, [0, 1, 0.5], [0.5] * 3):
        filled = ends(cells)
        for method, one in worst.items():
            assert one["lower"] <= filled[method]["lower"] + 1e-9
            assert one["upper"] >= filled[method]["upper"] - 1e-9


ORDERS = "arm,revenue,orders,status\na,30,2,ok\na,,,\nb,NA,,bad\nb,10,1,ok\n"
FILLED_ORDERS = "arm,revenue,orders,status\na,30,2,ok\na,0,0,no\nb,0,0,bad\nb,10,1,ok\n"


@pytest.mark.parametrize(
    "line",
    [
        "mean -c revenue --range 0:50 --by arm",
        "mean -c revenue --per orders --range 0:50",
        "mean -c revenue --minus orders --range 0:50",
        "mean --value 'revenue + orders + 1' --range 0:60",
        "mean -c revenue --above 5 --at-most 0.99",
        "mean -c status --equals ok",
        "quantile -c revenue",
    ],
)
def test_missing_zero_is_like_writing_the_zeros(catoni, line):
    outcome = catoni(f"{line} --missing zero --format json", ORDERS)
    expected = catoni(f"{line} --format json", FILLED_ORDERS).records
    assert " as 0" in outcome.err
    for record, written in zip(outcome.records, expected, strict=True):
        meaning = "no match" if "--equals" in line else "0"
        assert f"a missing cell counts as {meaning}" in record.pop("assumes")
        del written["assumes"]
        assert record == written


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-c revenue --range 5:50", "0 is outside --range"),
        ("-c revenue --where status=ok", "--where cannot tell"),
        ("-c revenue --where revenue!=0", "on the values themselves"),
        ("-c revenue --equals 0", "--above 0"),
        ("-c revenue --count orders", "needs its count"),
        ("-c revenue --proxy orders --range 0:50", "does not go with --proxy"),
    ],
)
def test_missing_zero_fills_only_values(catoni, flags, words):
    assert catoni(f"mean {flags} --missing zero", ORDERS).refused(words)


def test_missing_zero_in_python():

    interval = mean_interval(Observations([30, None, float("nan"), 10], missing="zero"))
    assert (interval.n, interval.mean) == (4, 10)


@pytest.mark.parametrize(("amount", "zero"), [("$30.00", " $ -   "), ("30 €", "- €")])
def test_an_accounting_zero_is_not_missing(catoni, amount, zero):
    rows = f"id,paid\na,{amount}\nb,{zero}\n"
    assert catoni("mean -c paid --get mean", rows).out == "15.0\n"


def test_missing_zero_in_a_stream(catoni):
    line = "watch -c revenue --range 0:50 --missing zero --every 4"
    assert catoni(f"{line} --get mean", ORDERS).out == "10.0\n"
    assert "counts as 0" in catoni(f"{line} --get assumes", ORDERS).out
