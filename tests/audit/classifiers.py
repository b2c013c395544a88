"""How often a classifier's metrics miss their true values, and a threshold its target.

A threshold is compared with the lowest one whose own interval looks good.
"""

import numpy as np
from scipy import stats

from catoni_cli.analysis.classifying.scores import SortedScores
from catoni_cli.intervals.metrics import CLOPPER_PEARSON, MetricCounts
from catoni_cli.model.level import Level
from catoni_cli.model.threshold import Targets
from tests.audit.means import EPS, RUNS, too_many
from tests.support.classifiers import (
    miss_rate_with_a_rare_third_class,
    miss_rate_with_many_rare_classes,
)

LEVEL, TARGET = Level(EPS, "lower"), 0.9
FINE = np.linspace(0, 1, 100_000)
# The chance of a positive at each of the scores 0, 1, 2, ..., which are equally likely.
LAWS = {
    "flat, just short": np.full(FINE.size, TARGET - 1e-6),
    "rising": FINE**0.5,
    "rising and falling": 0.895 + 0.05 * np.sin(40 * FINE),
    "worst at the top": 0.95 - 0.1 * FINE,
    "five scores, just short": np.full(5, TARGET - 1e-6),
    "three scores": np.array([0.3, 0.83, 0.96]),
}


def true_rates(chances):
    """At each threshold."""
    right, wrong = (np.cumsum(one[::-1])[::-1] for one in (chances, 1 - chances))
    return {
        "precision": right / (right + wrong),
        "recall": right / right[0],
        "specificity": 1 - wrong / wrong[0],
    }


def pointwise(scores, allowed):
    """`allowed` has the errors that Clopper and Pearson allow, by the rows accepted."""
    tried = np.concatenate([scores.positives, scores.negatives])
    right, wrong = scores.count_accepted(tried)
    passing = tried[wrong <= allowed[right + wrong]]
    return passing.min() if passing.size else np.nan


def threshold_misses(chances, n, targets, random):
    rates, misses = true_rates(chances), np.zeros(2)
    allowed = stats.binom.ppf(EPS, np.arange(n + 1), 1 - TARGET) - 1
    for _ in range(RUNS):
        drawn = random.integers(chances.size, size=n)
        scores = SortedScores(drawn.astype(float), random.random(n) < chances[drawn])
        ours = scores.choose_threshold(targets, LEVEL.split_among(len(targets.given)))
        usual = pointwise(scores, allowed) if targets == Targets(TARGET) else np.nan
        misses += [
            np.isfinite(one)
            and any(
                rates[name][int(one)] < least for name, least in targets.given.items()
            )
            for one in (ours, usual)
        ]
    return misses / RUNS


def f1_misses(n, cells, random):
    """Of the worse end. `cells` has the chances of TP, of an error, and of TN."""
    right, wrong, _ = random.multinomial(n, cells, RUNS).T.astype(float)
    hits = MetricCounts(right, right + wrong, np.ones(RUNS, dtype=bool))
    ends, truth = (
        CLOPPER_PEARSON.compute_limits(hits, LEVEL),
        2 * cells[0] / (2 * cells[0] + cells[1]),
    )
    return max(np.mean(ends.lower > truth), np.mean(ends.upper < truth))


def main():
    random = np.random.default_rng(20)
    rows = [
        (
            f"Precision, {name}, n = {n}",
            *threshold_misses(law, n, Targets(TARGET), random),
        )
        for name, law in LAWS.items()
        for n in (200, 3000)
    ]
    for targets in (
        Targets(recall=0.9),
        Targets(specificity=0.9),
        Targets(0.8, 0.5, 0.7),
    ):
        missed, _ = threshold_misses(LAWS["rising"], 1000, targets, random)
        rows.append((f"{str(targets).capitalize()}, n = 1000", missed, None))
    rows += [
        (f"F1, n = {n}", f1_misses(n, [0.05, 0.03, 0.92], random), None)
        for n in (30, 2000)
    ]
    rare_third = miss_rate_with_a_rare_third_class(RUNS, EPS, random)
    many_rare = miss_rate_with_many_rare_classes(RUNS, EPS, random)
    rows += [
        ("Specificity, with a rare third class", rare_third, None),
        ("Every precision at once, with thousands of rare classes", many_rare, None),
    ]
    print(
        "\n| A classifier | Ours | The interval at the chosen threshold |\n|---|--:|--:|"
    )
    for name, ours, usual in rows:
        print(
            f"| {name} | {ours / EPS:.2f} | {'' if usual is None else f'{usual / EPS:.2f}'} |"
        )
    return [name for name, ours, _ in rows if too_many(ours, RUNS)]
