"""From rows to a sample: each step gives what the sample would, made by hand."""

import numpy as np
import pytest

from catoni_cli import Observations, mean_interval
from tests.conftest import lines
from tests.support.records import assert_same, table

RANDOM = np.random.default_rng(3)
VALUES, COUNTS = RANDOM.random(40).round(3), RANDOM.integers(0, 9, 40)


@pytest.mark.parametrize(
    "command",
    [
        "mean",
        "mean --range 0:1",
        "mean --sigma 1",
        "mean --kurtosis 3",
        "mean --moment 1.5:1",
        "mean --range 0:inf",
        "quantile -q 0.3,0.5",
        "compare --range 0:1 --sigma 0.4",
        "bennett --range 0:1",
        "hoeffding --range 0:1",
        "catoni-mean --sigma 1",
    ],
)
def test_counts_equal_their_rows(catoni, command):
    line, halves = f"{command} -c x --format json", (2 * VALUES).round() / 2
    assert_same(
        catoni(f"{line} --count k", table(x=halves, k=COUNTS)),
        catoni(line, table(x=halves.repeat(COUNTS))),
    )


def test_a_huge_count_is_not_expanded(catoni):
    line = "mean -c x --count k --range 0:9 --format json"
    record = catoni(line, "x,k\n1,1e12\n3,1e12\n").record
    assert record["n"] == 2e12
    assert record["upper"] - 2 == pytest.approx(1.96 / 2e12**0.5, rel=0.01)


@pytest.mark.parametrize("count", ["-1", "2.5", "inf"])
def test_a_count_is_whole(catoni, count):
    assert catoni("mean -c x --count k", f"x,k\n1,3\n2,{count}\n").refused("line 3")


def test_clusters_become_their_averages(catoni):
    labels = np.random.default_rng(4).integers(0, 12, 40)
    averages = [VALUES[labels == label].mean() for label in np.unique(labels)]
    line = "mean -c x --range 0:1 --format json"
    clustered = catoni(f"{line} --cluster id", table(x=VALUES, id=labels))
    assert_same(clustered, catoni(line, table(x=averages)))
    assert clustered.record["rows"] == 40


def test_averages_of_zeros_and_ones_keep_only_their_range(catoni):
    rows = table(x=[0, 1, 1, 1] * 10, id=np.arange(40) // 2)
    assert_same(
        catoni("mean -c x --binary --cluster id --format json", rows),
        catoni("mean --range 0:1 --format json", lines([0.5, 1] * 10)),
    )


@pytest.mark.parametrize(
    ("flags", "by_hand", "plain"),
    [
        ("--clip --range 0.2:0.7", VALUES.clip(0.2, 0.7), "--range 0.2:0.7"),
        ("--above 0.5", 1 * (VALUES > 0.5), "--binary"),
        ("--minus k --above -3", 1 * (VALUES - COUNTS > -3), "--binary"),
        ("--where k!=0 --where k!=3", VALUES[(COUNTS != 0) & (COUNTS != 3)], ""),
        ("--where k=3", VALUES[COUNTS == 3], ""),
    ],
)
def test_a_step_gives_what_doing_it_by_hand_would(catoni, flags, by_hand, plain):
    assert_same(
        catoni(f"mean -c x {flags} --format json", table(x=VALUES, k=COUNTS)),
        catoni(f"mean -c x {plain} --format json", table(x=by_hand)),
    )


def test_equals_keeps_a_missing_cell_missing(catoni):
    rows = table(id=range(5), s=["ok", "bad", "", "ok", "okay"])
    record = catoni("mean -c s --equals ok --format json", rows).record
    assert (record["n"], record["mean"], record["missing"]) == (4, 0.5, 1)


def test_rounding_decides_no_win(catoni):
    rows = table(a=[0.4, 0.8, 0.41], b=[0.1, 0.5, 0.1])
    record = catoni("mean -c a --minus b --above 0.3 --format json", rows).record
    assert record["mean"] == pytest.approx(1 / 3)


def test_clipping_is_in_the_claim(catoni):
    outcome = catoni("mean --clip --range 0:5", lines([1, 2, 9, 3.5]))
    assert "clipped" in outcome.out and "1 value" in outcome.out + outcome.err


def test_the_library_takes_the_same_steps():
    rows = Observations(VALUES, minus=VALUES[::-1], above=0.1, count=COUNTS)
    wins = (VALUES - VALUES[::-1] > 0.1).repeat(COUNTS)
    ours, theirs = mean_interval(rows), mean_interval(wins)
    assert (ours.n, ours.lower, ours.upper) == (theirs.n, theirs.lower, theirs.upper)


def test_a_difference_says_that_each_column_was_clipped(catoni):
    outcome = catoni("mean -c a --minus b --range 0:10 --clip", "a,b\n20,15\n3,1\n")
    assert "a - b (each clipped to [0, 10])" in " ".join(outcome.out.split())
