"""Proxies and strata must allow for values and dependence that the measured rows do not show."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Assumptions, Observations, mean_interval
from catoni_cli.intervals.pooled import Pooled, WeightedSamples
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from tests.analysis.rows.test_strata import MEAN, ends, sizes
from tests.support.records import table


def test_a_proxy_may_be_wrong_in_a_way_that_no_measured_row_shows():
    # The proxy always says 1. If the true rate is p, all 20 measured rows are 1 with chance
    # p^20, so no valid lower limit for this sample is above Clopper and Pearson's.
    values = np.full(2000, np.nan)
    values[::100] = 1
    rows = Observations(values, proxy=np.ones(2000))
    interval = mean_interval(rows, Assumptions(binary=True), side="lower")
    assert 0.5 < interval.lower <= stats.beta.ppf(0.05, 20, 1)


def test_the_order_of_the_proxies_is_checked(catoni):
    random = np.random.default_rng(1)
    judge = (random.random(200) < 0.5).repeat(30) * 1.0
    # One row of each run is measured, so the measured values alone look independent.
    human = np.where(np.arange(judge.size) % 30 == 0, judge, np.nan)
    rows, line = table(human=human, judge=judge), "mean -c human --proxy judge --binary"
    record = catoni(f"{line} --format json", rows).record
    assert "may not hold" in record["note"]
    gate = f"{line} --at-least {record['lower']}"
    assert catoni(gate, rows).refused("could change the verdict")
    assert catoni(f"{gate} --independent", rows).code == 0


def test_an_unmatched_pair_is_filled_from_the_range_of_all_strata(catoni):
    # Stratum a has the range [0, 1] and b has [0, 10]. The last id of a has no baseline.
    rows = table(
        task=[*"a" * 41, *"b" * 40],
        id=[*range(20), *range(20), 99, *range(20, 40), *range(20, 40)],
        m=["new"] * 20 + ["old"] * 20 + ["new"] * 21 + ["old"] * 20,
        x=[0.5] * 41 + [5] * 40,
    )
    ranges = sizes("task,size,low,high\na,1,0,1\nb,1,0,10\n")
    line = f"{MEAN} {ranges} --by m --versus old --pair id --missing worst"
    # The missing baseline is anywhere in [0, 10], and every other difference is 0.
    least, most = (np.r_[np.zeros(20), 0.5 - base, np.zeros(20)] for base in (10, 0))
    differences = Samples.from_bounds(least, most, np.array([0, 21, 41]), None)
    weighted = WeightedSamples.from_table(differences, 0.5, -10, 10)
    expected = Pooled("").compute_limits(weighted, Level(0.05))
    assert ends(catoni(line, rows)) == pytest.approx(
        [expected.lower.item(), expected.upper.item()], rel=1e-6
    )
