"""Merging the rows that are far from a quantile changes neither its estimate nor its limits."""

import numpy as np
import pytest

from catoni_cli import Assumptions, Observations, quantile_intervals
from catoni_cli.intervals.quantiles import distant_rows
from catoni_cli.intervals.quantiles.distant_rows import (
    ClusteredRows,
    merge_distant_rows,
)

ROWS = 40_000


def drawn(digits=3):
    """Return values, and the labels of 4,000 clusters with unequal sizes and means."""
    random = np.random.default_rng(0)
    labels = np.r_[
        np.arange(4000), (4000 * random.random(ROWS - 4000) ** 2).astype(int)
    ]
    values = random.normal(20, 2, 4000)[labels] + random.normal(0, 2, ROWS)
    return values.round(digits), labels


@pytest.mark.parametrize(
    ("q", "eps", "digits", "option"),
    [
        (0.99, 0.05, 3, None),
        (0.01, 0.05, 3, "missing"),
        (0.5, 1e-200, 3, None),
        (0.5, 0.05, 0, "count"),
        (0.8, 0.05, 3, "by"),
    ],
)
def test_the_answer_is_that_of_sorting_every_row(monkeypatch, q, eps, digits, option):
    values, labels = drawn(digits)
    options = {
        "missing": {"missing": "worst"},
        "count": {"count": 1 + np.arange(ROWS) % 3},
        "by": {"by": np.where(np.arange(ROWS) % 20, "long", "short")},
    }.get(option, {})
    if option == "missing":
        values[::500] = np.nan
    rows = Observations(values, cluster=labels, independent=True, **options)

    def answers():
        intervals = quantile_intervals(rows, q, Assumptions(low=0, high=50), eps)
        return [(each.lower, each.estimate, each.upper) for each in intervals]

    merged = answers()
    monkeypatch.setattr(distant_rows, "_MIN_ROWS", np.inf)
    assert merged == answers()


def test_few_rows_are_left_and_each_cluster_keeps_its_size():
    values, labels = drawn()
    merged = merge_distant_rows(ClusteredRows(values, None, labels), 0.99, 0.02)
    assert merged.values.size < ROWS / 5
    assert np.array_equal(
        np.bincount(merged.clusters, merged.counts), np.bincount(labels)
    )


@pytest.mark.parametrize("band", [(19.9, 99), (-99, 20.1)])
def test_a_band_that_is_too_narrow_is_not_used(monkeypatch, band):
    values, labels = drawn()
    monkeypatch.setattr(distant_rows, "_guess_band", lambda *_: band)
    rows = ClusteredRows(values, None, labels)
    assert merge_distant_rows(rows, 0.5, 0.1) is rows
