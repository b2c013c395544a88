"""Methods side by side, as the compare command ranks them."""

from math import log, sqrt

import pytest
from scipy import stats

from tests.conftest import lines
from tests.support import reference_intervals as formula
from tests.support.records import table
from tests.support.reference_intervals import around, assert_interval
from tests.support.skewed import MEAN, N, X, bennett_family

JSON = "--format json"
SCORES = "ok\n" + lines([1] * 90 + [0] * 10)


@pytest.mark.parametrize(
    ("given", "unknown"),
    [("-n 500", "deviation"), ("-x 0.05", "n"), ("-n 500 -x 0.05", "eps")],
)
def test_compare_ranks_bounds_above_the_floor(catoni, given, unknown):
    records = catoni(f"compare {given} --range 0:1 --sigma 0.3 {JSON}").records
    answers = [record[unknown] for record in records]
    assert answers == sorted(answers)
    assert 0 < records[0][f"approx_{unknown}"] < records[0]["floor"] * 1.05
    assert all(record["floor"] <= record[unknown] for record in records)


def test_compare_keeps_student_out_of_the_guarantees(catoni):
    *guaranteed, student = catoni(f"compare --range 0:1 {JSON}", SCORES).records
    assert (guaranteed[0]["method"], student["lower"]) == ("gaffke", None)
    assert student["approx_lower"] == pytest.approx(
        stats.ttest_1samp([1] * 90 + [0] * 10, 0).confidence_interval().low
    )


def compared(catoni, flags):
    return {
        record["method"]: record
        for record in catoni(f"compare {flags} --format json", table(x=X)).records
    }


def test_compare_with_a_range(catoni):
    found, level = compared(catoni, "--range 2:12"), log(40)
    assert_interval(found["gaffke"], formula.gaffke(X, 2, 12, level))
    assert_interval(found["chernoff-kl"], formula.chernoff_kl(MEAN, N, 2, 12, level))
    assert_interval(
        found["empirical-bernstein"], formula.empirical_bernstein(X, 10, level)
    )
    assert_interval(
        found["hoeffding"], around(MEAN, formula.hoeffding_radius(N, 10, level))
    )
    assert_interval(found["student"], formula.student(X, level), prefix="approx_")


def test_compare_with_a_variance_and_a_bound(catoni):
    found, level = compared(catoni, "--variance 6 --bound 8"), log(40)
    expected = bennett_family(level) | {
        "catoni-gaffke": formula.catoni_gaffke(X, 6, level),
        "catoni": formula.catoni(X, 6, level),
        "sharp": formula.sharp(X, 6, level),
        "chebyshev": around(MEAN, sqrt(6 / (N * 0.05))),
    }
    for method, interval in expected.items():
        assert_interval(found[method], interval)


def test_compare_on_one_side_with_no_assumption(catoni):
    found = compared(catoni, "--side upper -e 0.01")
    assert_interval(
        found["student"], formula.student(X, log(100)), "upper", prefix="approx_"
    )
    assert_interval(
        found["approximate"],
        formula.approximate(X, log(100)),
        "upper",
        prefix="approx_",
    )
