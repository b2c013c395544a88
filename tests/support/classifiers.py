"""Simulated classifiers with rare classes. The tests and the audit share them."""

import numpy as np

from catoni_cli import Observations, metric_intervals


def miss_rate_with_a_rare_third_class(runs, eps, random):
    """How often the interval for a specificity misses, if half the samples lack one class."""
    rows, rare = 300, 0.0023
    outcomes = {
        ("cat", "cat"): 0.5 - rare,
        ("dog", "dog"): 0.3,
        ("cat", "dog"): 0.05,
        ("fox", "dog"): 0.15,
        ("fox", "fox"): rare,
    }
    true_specificity = 1 - 0.05 / (0.5 + rare)
    pairs, misses = np.array(list(outcomes)), 0
    for _ in range(runs):
        predicted, truth = random.choice(pairs, rows, p=list(outcomes.values())).T
        observations = Observations(predicted, equals="cat", independent=True)
        (interval,) = metric_intervals(observations, truth, "specificity", eps)
        misses += not interval.lower <= true_specificity <= interval.upper
    return misses / runs


def miss_rate_with_many_rare_classes(runs, eps, random):
    """How often any of the joint intervals for the classes' precisions misses.

    The model predicts 5,000 classes equally often. It is right once in 1,000 times, and
    otherwise the truth is "other". So a rare class is reported only when it was predicted
    rightly, which makes its precision look far better than it is.
    """
    classes, rows, precision = 5000, 1000, 0.001
    names, misses = np.array([f"c{code}" for code in range(classes)]), 0
    for _ in range(runs):
        predicted = random.choice(names, rows)
        truth = np.where(random.random(rows) < precision, predicted, "other")
        observations = Observations(predicted, literal=True, independent=True)
        intervals = metric_intervals(observations, truth, "precision", eps, joint=True)
        missed = (intervals.lower > precision) | (intervals.upper < precision)
        misses += missed[intervals.class_ != "other"].any()
    return misses / runs
