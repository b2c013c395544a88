"""Quantiles of clusters and of two small samples, by exact sums; and the check on the rows' order."""

from functools import partial

import numpy as np
from scipy import signal, stats

import catoni_cli as c
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    autocorrelation_factors,
)
from tests.audit.means import EPS
from tests.support.ranks import (
    cluster_miss_rate,
    compared_clusters_miss_rate,
    two_sample_miss_rate,
)

EXACT = {
    "The median of 20 clusters": partial(cluster_miss_rate, 20, 0.5),
    "The 0.8 quantile of 24 clusters": partial(cluster_miss_rate, 24, 0.8),
    "Medians of 8 clusters each": partial(compared_clusters_miss_rate, 8, 0.5),
    "Medians of 20 clusters each": partial(compared_clusters_miss_rate, 20, 0.5),
    "Medians of 7 and 6 values": partial(two_sample_miss_rate, 7, 6, 0.5),
    "Medians of 20 values each": partial(two_sample_miss_rate, 20, 20, 0.5),
    "Their ratio": partial(two_sample_miss_rate, 20, 20, 0.5, ratio=True),
    "0.8 quantiles of 16 and 24 values": partial(two_sample_miss_rate, 16, 24, 0.8),
}
DEPENDENT_RUNS, INDEPENDENT_RUNS, MOST_REFUSED = 1000, 4000, 1 / 200
# The rarest have about the ten events at which the check begins.
RATES = [(0.01, 1000), (0.01, 2000), (0.05, 200), (0.1, 100), (0.5, 30), (0.5, 500)]
QUANTILES = [(0.5, 30), (0.5, 2000), (0.99, 1000), (0.99, 2000), (0.999, 10_000)]


def verdict_of(interval, gate):
    try:
        return interval(gate=gate).verdict
    except c.InputError as error:
        if "autocorrelated" not in str(error):
            raise
        return "refused"


def passes_on_dependent_rows(q, flag, random):
    """How often a gate at the true quantile passes: with the check, and without."""
    gate, passed = c.Gate(**{flag: stats.norm.ppf(q)}), []
    for _ in range(DEPENDENT_RUNS):
        # The first 200 values only let the series settle.
        values = signal.lfilter([0.19**0.5], [1, -0.9], random.normal(size=2200))[200:]
        unchecked = c.Observations(values, independent=True)
        without = c.quantile_interval(unchecked, q, gate=gate).verdict == "shown"
        checked = partial(c.quantile_interval, values, q)
        passed.append((without and verdict_of(checked, gate) == "shown", without))
    return np.mean(passed, axis=0)


def refusals(draw, q, interval):
    """Of a gate that only just passes, which is the first to be refused."""
    refused = 0
    for _ in range(INDEPENDENT_RUNS):
        values = draw()
        rows = GroupedValues(np.array([values.size]), values, None)
        # Nothing else leads to a refusal, and this is much quicker than an interval.
        if autocorrelation_factors([rows], [q], gated=True).item() > 1:
            gate = c.Gate(at_most=interval(values, side="upper").upper)
            refused += verdict_of(partial(interval, values), gate) == "refused"
    return refused / INDEPENDENT_RUNS


def refusals_of_independent_rows(random):
    of_rate = partial(c.mean_interval, known=c.Assumptions(binary=True))
    for rate, n in RATES:
        draw = partial(random.choice, [0.0, 1], n, p=[1 - rate, rate])
        yield f"A rate of {rate}, in {n} values", refusals(draw, None, of_rate)
    for q, n in QUANTILES:
        draw, interval = (
            partial(random.normal, size=n),
            partial(c.quantile_interval, q=q),
        )
        yield f"The {q} quantile of {n} values", refusals(draw, q, interval)


def main():
    random, failures = np.random.default_rng(7), []

    def row(name, rate, most, cells):
        print(f"| {name} | {cells} |", flush=True)
        if rate > most:
            failures.append(name)

    print("\n| Quantiles on three points, by exact sums | Ours |\n|---|--:|")
    for name, miss_rate in EXACT.items():
        rate = miss_rate(EPS)
        row(name, rate, EPS, f"{rate / EPS:.2f}")
    print("\n| A gate at the truth, with autocorrelation 0.9 | Passes | Unchecked |")
    print("|---|--:|--:|")
    for q, flag in (0.5, "at_most"), (0.99, "at_most"), (0.99, "at_least"):
        ours, unchecked = passes_on_dependent_rows(q, flag, random)
        name = f"The {q} quantile of 2000 values, {flag.replace('_', ' ')}"
        row(name, ours, EPS, f"{ours:.1%} | {unchecked:.1%}")
    print("\n| Independent rows | Refused |\n|---|--:|")
    for name, rate in refusals_of_independent_rows(random):
        row(name, rate, MOST_REFUSED, f"{rate:.2%}")
    return failures
