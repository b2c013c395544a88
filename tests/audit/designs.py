"""How often clusters, quantiles and comparisons miss, beside the usual interval; and how good plans are."""

import numpy as np
from scipy import stats

import catoni_cli as c
from catoni_cli.intervals.quantiles.quantile import OrderStatistics
from catoni_cli.intervals.unconditional import Counts, lower_limits
from tests.audit import ranks, streams
from tests.audit.means import EPS, RUNS, too_many
from tests.support.coverage import contrast_miss_rates, ends_of, every_sample, miss_rate
from tests.support.planned_gates import SETTINGS, planned_and_run
from tests.support.two_rates import worst_failure

UNIT = c.Assumptions(low=0, high=1)
Z = stats.norm.isf(EPS)


def clusters():
    """20 clusters of 10, at 95% accuracy, with the errors in a few clusters."""
    random = np.random.default_rng(1)
    cells = random.random((200, RUNS)) < random.beta(1.9, 0.1, (20, RUNS)).repeat(10, 0)
    found = c.mean_intervals(c.Observations(cells, cluster=np.arange(200) // 10))
    averages = cells.reshape(20, 10, RUNS).mean(axis=1)
    error = stats.norm.isf(EPS / 2) * stats.sem(averages)
    usual = np.abs(averages.mean(axis=0) - 0.95) > error
    return np.mean((found.lower > 0.95) | (found.upper < 0.95)), usual.mean()


def quantiles():
    samples, counts = every_sample((0, 1, 2), 60)
    laws = np.random.default_rng(2).dirichlet([1] * 3, 300)
    rates = []
    for q in (0.5, 0.9):
        ends = ends_of(OrderStatistics(c.Assumptions(), q), samples, EPS)
        rates += [
            miss_rate(ends, counts, law, (law.cumsum() < q).sum()) for law in laws
        ]
    return max(rates), np.nan


def two_rates(ratio, n1=30, n2=20):
    ones = np.indices((n1 + 1, n2 + 1))
    pairs = [(Counts(n1, k1), Counts(n2, k2)) for k1, k2 in np.ndindex(n1 + 1, n2 + 1)]
    ends = lower_limits(pairs, EPS, ratio=ratio).reshape(n1 + 1, n2 + 1)
    p1, p2 = ones[0] / n1, ones[1] / n2
    with np.errstate(all="ignore"):
        if ratio:
            error = np.sqrt((1 - p1) / ones[0] + (1 - p2) / ones[1])
            wald = np.where(np.isfinite(error), p1 / p2 * np.exp(-Z * error), 0)
        else:
            wald = p1 - p2 - Z * np.sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2)
    return worst_failure(ends, ratio), worst_failure(wald, ratio)


def three_points(ratio):
    return max(contrast_miss_rates(UNIT, (0, 0.3, 1), (7, 5), EPS, ratio)), np.nan


def skewed_means(runs=600):
    """Equal means, one from rare large values."""
    random, missed = np.random.default_rng(3), []
    for _ in range(runs):
        arms = random.beta(2, 38, 50), random.beta(0.03, 0.57, 50)
        ours = c.compare_means(*arms, UNIT, EPS, "lower").lower
        missed.append((ours > 0, c.compare_means(*arms, side="lower").approx_lower > 0))
    return np.mean(missed, axis=0)


def main():
    # Each has its name, the usual interval's, the two miss rates, and its runs if simulated.
    rows = [
        ("20 clusters of 10, at 95% accuracy", "clustered normal", *clusters(), RUNS),
        ("Quantiles of 60 values on three points", "", *quantiles(), 0),
        ("A difference of rates, 30 and 20 values", "Wald", *two_rates(False), 0),
        ("Their ratio", "Wald, in logs", *two_rates(True), 0),
        ("A difference on three points, 7 and 5 values", "", *three_points(False), 0),
        ("Their ratio", "", *three_points(True), 0),
        ("A difference of skewed means, 50 values each", "Welch", *skewed_means(), 600),
        *(
            (name, "", rate, np.nan, streams.RUNS)
            for name, rate in streams.stream_misses().items()
        ),
        *(
            (name, "", rate, np.nan, streams.RUNS)
            for name, rate in streams.alarm_misses().items()
        ),
        *(
            (name, "", rate, np.nan, ranks.RUNS)
            for name, rate in ranks.rank_misses().items()
        ),
    ]
    print("\n| Design | Ours | The usual interval |\n|---|--:|---|")
    for name, peer, ours, usual, _ in rows:
        beside = f"{usual / EPS:.2f} ({peer})" if peer else ""
        print(f"| {name} | {ours / EPS:.2f} | {beside} |")
    print(
        "\n| Plan, for a power of 0.8 | n | Printed power | Pass rate |\n|---|--:|--:|--:|"
    )
    for name, setting in SETTINGS.items():
        found, passed = planned_and_run(setting, 0.8)
        print(f"| {name.capitalize()} | {found.n} | {found.power:.2f} | {passed:.2f} |")
    return [
        name
        for name, _, ours, _, runs in rows
        if (too_many(ours, runs) if runs else ours > EPS)
    ]
