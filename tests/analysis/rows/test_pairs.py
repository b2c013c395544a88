"""Paired columns, and rows matched by label."""

import math
from math import log

import numpy as np
import pytest

from catoni_cli import Observations, mean_interval, mean_intervals
from tests.support import reference_intervals as formula
from tests.support.arms import OLD, UNIT
from tests.support.columns import MEAN, X, Y
from tests.support.records import table
from tests.support.reference_intervals import assert_interval

JSON = "--format json"


def test_pairs(catoni):
    table = "a,b,c\n" + "1,0,1\n1,1,0\n0,,0\n" * 20
    paired = catoni(f"hoeffding -c a -c c --minus b --range 0:1 {JSON}", table).records
    assert [(one["column"], one["n"], one["mean"]) for one in paired] == [
        ("a - b", 40, 0.5),
        ("c - b", 40, 0),
    ]
    assert paired[1]["upper"] == pytest.approx(2 * math.sqrt(math.log(40) / 80))


def test_pairs_are_matched_by_label_and_not_by_order():
    random = np.random.default_rng(9)
    new, order = np.clip(OLD + 0.01, 0, 1), random.permutation(400)
    rows = Observations(
        np.r_[new, OLD][order],
        by=np.repeat(["new", "old"], 200)[order],
        pair=np.tile(np.arange(200), 2)[order],
    )
    (found,) = mean_intervals(rows, UNIT, versus="old")
    direct = mean_interval(Observations(new, minus=OLD), UNIT)
    assert (found.lower, found.upper) == pytest.approx((direct.lower, direct.upper))


def test_a_label_on_one_side_is_missing(catoni):
    rows = "arm,id,x\na,1,1\na,2,1\nb,1,0\nb,3,0\n"
    line = "mean -c x --by arm --versus b --pair id --binary --format json"
    assert catoni(f"{line} --at-least -0.99", rows).refused("--missing")
    record = catoni(f"{line} --missing worst", rows).record
    assert (record["n"], record["missing"]) == (3, 2)


def test_a_range_describes_each_column_of_a_pair(catoni):
    record = catoni(f"{MEAN} -c x --minus y", table(x=X, y=Y)).record
    assert_interval(record, formula.gaffke(X - Y, -10, 10, log(40)))


def test_a_variance_describes_the_difference(catoni):
    record = catoni(
        "mean --sigma 4 -c x --minus y --format json", table(x=X, y=Y)
    ).record
    assert_interval(record, formula.catoni_gaffke(X - Y, 16, log(40)))
