"""Rows that belie independence, and the flags that say which rows are dependent."""

import math

import numpy as np
import pytest
from scipy import signal, stats

from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    autocorrelation_factors,
)
from tests.conftest import lines
from tests.support.records import assert_same, table

RANDOM = np.random.default_rng(5)
NOISE = RANDOM.normal(size=2000)
DRIFT = signal.lfilter([1], [1, -0.9], NOISE).round(4)


def factor_of(scores):
    """One-way analysis of variance by batch. The last batch takes what is left over."""
    size = math.isqrt(scores.size)
    batches = np.split(scores, np.arange(1, scores.size // size) * size)
    between = sum(part.size * (part.mean() - scores.mean()) ** 2 for part in batches)
    return between / (len(batches) - 1) / scores.var(ddof=1)


def factor(values, q=None):
    return autocorrelation_factors(
        [GroupedValues(np.array([values.size]), values)], [q], gated=True
    ).item()


def test_the_variance_factor():
    tied = DRIFT.round()
    assert factor(tied) == pytest.approx(factor_of(stats.rankdata(tied)))
    bursts = NOISE + 9 * (np.arange(2000) // 20 == 50)
    assert factor(bursts) == 1
    assert factor(bursts, 0.99) == pytest.approx(
        factor_of(bursts > np.sort(bursts)[1979])
    )
    for unsuspected in (
        NOISE,
        np.sort(DRIFT),
        DRIFT[:29],
        1.0 * (np.arange(2000) // 9 == 50),
    ):
        assert factor(unsuspected) == 1


def test_a_gate_is_refused_only_if_the_verdict_could_change(catoni):
    rows, line = lines(DRIFT), "quantile --format json"
    assert "autocorrelated" in catoni(line, rows).record["note"]
    assert catoni(f"{line} --independent", rows).record["note"] is None
    eps = stats.norm.sf(math.sqrt(factor(DRIFT, 0.5)) * stats.norm.isf(0.05))
    needed = catoni(f"{line} --side upper -e {eps}", rows).record["upper"]
    assert catoni(f"{line} --at-most {needed}", rows).code == 0
    short = f"{line} --at-most {needed - 1e-5}"
    assert catoni(short, rows).refused("--block", "--cluster", "--independent")
    assert catoni(f"{short} --independent", rows).code == 0


def test_a_comparison_is_refused_sooner(catoni):
    rows = table(arm=["a"] * 2000 + ["b"] * 2000, x=np.r_[DRIFT, NOISE])
    refused = catoni("quantile -c x --by arm --versus b --at-most 99", rows)
    assert refused.refused("--average") and "--block" not in refused.err


@pytest.mark.parametrize("command", ["mean --range -99:99", "quantile"])
def test_blocks_are_clusters_of_each_group(catoni, command):
    groups = np.arange(2000) % 2
    blocks = np.minimum(
        np.arange(2000) // 2 // 70, 13
    )  # the last 20 rows join the one before
    rows, line = (
        table(g=groups, b=blocks, x=DRIFT),
        f"{command} -c x --by g --format json",
    )
    assert_same(catoni(f"{line} --block 70", rows), catoni(f"{line} --cluster b", rows))
    assert catoni(f"{line} --block 70", rows).records[0]["n"] == 14


def test_a_quantile_of_averages(catoni):
    rows = table(day=np.arange(2000) // 200, run=np.arange(2000) // 20 % 10, x=NOISE)
    assert_same(
        catoni("quantile -c x --average day --average run --format json", rows),
        catoni("quantile --format json", lines(NOISE.reshape(-1, 20).mean(axis=1))),
    )


def test_small_clusters_cannot_outvote_the_rows(catoni):
    rows = table(conn=[*range(1, 400), *[0] * 600], ms=[10] * 399 + [3000] * 600)
    assert catoni("quantile -c ms --cluster conn --at-most 500", rows).refused("3000")
