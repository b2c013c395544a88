"""The check on row order: long samples, sorted samples and outages."""

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import catoni_cli as c
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    autocorrelation_factors,
)
from catoni_cli.analysis.rows.independence.batch_counts import BatchCounts
from catoni_cli.analysis.rows.independence.trends import Trends
from tests.conftest import lines
from tests.support.records import table

BINARY = c.Assumptions(binary=True)
LONG = 300_000


def factor(values, q=None, gated=True):
    part = GroupedValues(np.array([values.size]), values)
    return autocorrelation_factors([part], [q], gated=gated).item()


def late_bursts(seed=0):
    """Uniform values that are independent for 150,000 rows, and then repeat 50 times each."""
    random = np.random.default_rng(seed)
    return np.r_[random.random(LONG // 2), random.random(LONG // 100).repeat(50)]


def test_batch_counts_are_plain_counts_however_the_values_arrive():
    random = np.random.default_rng(1)
    values, cuts = random.random(150_001), np.array([0.2, 0.9])
    whole = pieces = BatchCounts.empty(cuts)
    for piece in np.split(values, [1, 4, 4, 77, 1001, 70_003]):
        pieces = pieces.extended(piece)
    whole = whole.extended(values)
    batches = np.split(values, range(512, values.size, 512))
    expected = [[np.sum(batch > cut) for batch in batches] for cut in cuts]
    assert whole.counts.tolist() == pieces.counts.tolist() == expected


def test_the_number_of_batches_is_bounded():
    counts, zeros = BatchCounts.empty(np.array([False])), np.zeros(10**7, dtype=bool)
    for _ in range(15):
        counts = counts.extended(zeros)
    assert counts.counts.size <= 8192


def test_a_long_samples_factor_is_near_the_true_one():
    noise = np.random.default_rng(2).normal(size=10**6)
    # Each value comes 5 times, so the mean has 5 times the variance.
    assert factor(noise[: 10**6 // 5].repeat(5)) == approx(5, rel=0.15)
    assert factor(noise) == factor(noise > 0) == factor(noise, 0.999) == 1
    assert factor(np.sort(noise)) == factor(np.zeros(LONG)) == 1


@pytest.mark.parametrize("start", [0, 4_000_000, 9_800_000])
def test_short_range_dependence_is_seen_anywhere_in_ten_million_rows(start):
    values = np.random.default_rng(3).normal(size=10**7)
    spell = values[start : start + 200_000]
    spell[:] = signal.lfilter([0.19**0.5], [1, -0.9], spell)
    assert factor(values) > 1.2 and factor(values > 0) > 1.1


@pytest.mark.parametrize("n", [10_099, LONG + 480])
@pytest.mark.parametrize("timeout", [-1000, 1000])
def test_an_outage_after_the_last_whole_batch_is_seen(n, timeout):
    values = np.random.default_rng(4).normal(size=n)
    outage = 99 if n < LONG else 300
    values[-outage:] = timeout
    assert factor(values) > 1.5


@pytest.mark.parametrize("odd", [4, 6])
def test_a_burst_on_either_side_of_a_tie_is_seen(odd):
    values = np.full(LONG, 5.0)
    values[200_001:200_041] = odd
    assert factor(values) > 10
    assert factor(values, gated=False) == 1


@pytest.mark.parametrize("rate", [1e-4, 1e-3, 0.5])
def test_independent_rare_events_are_seldom_doubted(rate):
    random, doubted = np.random.default_rng(5), 0
    for _ in range(300):
        values = np.zeros(120_000)
        events = random.binomial(values.size, rate)
        values[random.integers(values.size, size=events)] = 1
        doubted += factor(values) > 1
    assert doubted <= 2  # 0.3 are expected


def test_every_kind_of_gate_looks_past_the_first_rows():
    values, noise = late_bursts(), np.random.default_rng(6).random(LONG)
    unit = c.Assumptions(low=0, high=1)
    measured = np.where(np.random.default_rng(7).random(LONG) < 0.01, noise, np.nan)
    cases = [
        (c.mean_interval, {"values": values}, unit),
        (c.mean_interval, {"values": 1 * (values > 0.5)}, BINARY),
        (c.mean_interval, {"values": values, "above": 0.5, "by": ["a"] * LONG}, BINARY),
        (c.mean_interval, {"values": values, "per": 0.5 + noise / 2}, unit),
        (c.mean_interval, {"values": measured, "proxy": values}, unit),
        (c.quantile_interval, {"values": values}, 0.5),
    ]
    for interval, columns, known in cases:
        rows = c.Observations(columns.pop("values"), **columns)
        assert "autocorrelated" in interval(rows, known, gate=c.Gate(at_most=0.9)).note
        assert interval(rows, known).note is None


def test_comparisons_and_classifiers_look_past_the_first_rows(catoni):
    values, random = late_bursts(), np.random.default_rng(8)
    truth = random.integers(0, 2, LONG)
    rows = table(
        arm=np.tile(["a", "b"], LONG // 2),
        x=values.round(3),
        truth=truth,
        guess=np.where(values < 0.9, truth, 1 - truth),
        score=(values + truth).round(3),
    )
    compared = "mean -c x --range 0:1 --by arm --versus a --at-most 0.5"
    assert catoni(compared, rows).refused("autocorrelated")
    for line in (
        "metrics -c guess --label truth --metric accuracy --at-least 0.5",
        "threshold -c score --label truth --precision 0.6",
    ):
        outcome = catoni(line, rows)
        assert "autocorrelated" in " ".join((outcome.out + outcome.err).split())


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ("--binary", [1] * 9600 + [0] * 400),
        ("--range 0:1 --block 10", [1] * 9805 + [0] * 195),
        ("--above 100", [200] * 9600 + [20] * 400),
        ("--above 100", [200, 300] * 4800 + [20] * 400),
    ],
)
def test_an_outage_is_not_taken_for_sorting(catoni, flags, values):
    line = f"mean {flags} --at-least 95%"
    assert catoni(line, lines(values)).refused("autocorrelated", "--independent")
    assert catoni(f"{line} --independent", lines(values)).code == 0


def test_values_sorted_before_above_are_exempt_in_each_group(catoni):
    ms = np.arange(10_000).repeat(2)
    line = "mean -c ms --by g --above 9599 --at-most 5%"
    assert catoni(line, table(g=["a", "b"] * 10_000, ms=ms)).code == 0
    ms[1::2] = np.where(ms[1::2] > 9599, 9999, 0)
    assert catoni(line, table(g=["a", "b"] * 10_000, ms=ms)).refused("group 'b'")


def test_trends_carry_over_from_one_chunk_to_the_next():
    values = np.array([1, 9, 2, 9, np.nan, 5, 3, 4, 6, 1])
    groups = np.array([0, 1, 0, 1, 0, 2, 0, 1, 2, 2])
    for cut in range(1, values.size):
        trends = Trends().extended(values[:cut], groups[:cut])
        trends = trends.extended(values[cut:], groups[cut:])
        assert trends.sorted_levels(np.arange(3)).tolist() == [3, 2, 0]
