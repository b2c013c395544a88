"""Intervals for quantiles, against exact sums."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Assumptions, Observations, quantile_interval
from catoni_cli.intervals.quantiles.quantile import OrderStatistics
from tests.conftest import lines, shell
from tests.support.coverage import ends_of, every_sample, miss_rate


def chance_below(n, q, k):
    """P(Binomial(n, q) < k), as a fraction."""
    q = Fraction(repr(q))
    return sum(math.comb(n, i) * q**i * (1 - q) ** (n - i) for i in range(k))


@pytest.mark.parametrize("n", [5, 6, 29, 59, 100, 368, 500])
@pytest.mark.parametrize("q", [0.05, 0.5, 0.9, 0.99])
@pytest.mark.parametrize("eps", [0.05, 1e-4])
def test_each_rank_is_the_closest_that_holds(n, q, eps):
    found, half = quantile_interval(range(1, n + 1), q, eps=eps), Fraction(eps) / 2
    k, j = int(np.nan_to_num(found.lower)), int(np.nan_to_num(found.upper, nan=n + 1))
    assert chance_below(n, q, k) <= half < chance_below(n, q, k + 1)
    assert 1 - chance_below(n, q, j) <= half < 1 - chance_below(n, q, j - 1)


@pytest.mark.parametrize(
    "masses", [(0.5, 0.3, 0.2), (0.49, 0.02, 0.49), (0.8, 0.1, 0.1)]
)
@pytest.mark.parametrize("q", [0.5, 0.8])
def test_ties_do_no_harm(masses, q):
    samples, counts = every_sample((0, 1, 2), 30)
    ends = ends_of(OrderStatistics(Assumptions(), q), samples, 0.1)
    # Where the law's steps meet q exactly, each value between two points is a quantile.
    below = np.cumsum(masses)
    for truth in {(below < q - 1e-9).sum(), (below < q + 1e-9).sum()}:
        assert miss_rate(ends, counts, masses, truth) <= 0.1


def test_a_trillion_counted_values_are_ranked():
    rows = Observations([1, 2, 3], count=[0.99e12 - 1e6, 2e6, 0.01e12 - 1e6])
    found = quantile_interval(rows, 0.99)
    assert (found.n, found.lower, found.upper) == (10**12, 2, 2)
    assert quantile_interval(rows, 0.99, eps=1e-30).upper == 3


def test_an_end_that_needs_more_values_is_the_ranges_or_none(catoni):
    bare = catoni("quantile -q p99 --at-most 900 --format json", lines(range(100)))
    assert (bare.code, bare.record["upper"]) == (1, None)
    assert "299" in bare.record["note"] and bare.record["verdict"] == "undecided"
    ranged = catoni("quantile -q 99% --range 0:500 --format json", lines(range(100)))
    assert ranged.record["upper"] == 500


def test_missing_values_push_both_ends_out():
    values, known = np.arange(200.0), Assumptions(low=-1, high=999)
    found = quantile_interval(
        Observations(np.r_[values, [np.nan] * 20], missing="worst"), 0.5, known
    )
    assert found.lower == quantile_interval(np.r_[values, [-1] * 20]).lower
    assert found.upper == quantile_interval(np.r_[values, [999] * 20]).upper


def test_the_executable_reads_a_pipe():
    outcome = shell("seq 1000 | catoni quantile -q 0.07,0.5 --joint --format json")
    assert [one["estimate"] for one in outcome.records] == [70, 500]
    assert outcome.records[1]["lower"] == stats.binom.ppf(0.0125, 1000, 0.5)
