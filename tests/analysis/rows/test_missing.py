"""Missing cells are refused, dropped, or filled at their worst."""

from math import log

import numpy as np
import pytest
from scipy import stats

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
