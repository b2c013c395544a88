"""Divide eps among a classifier's metrics when the sample decides which classes are reported.

Here eps is the chance that any of the confidence intervals misses. An equal division (the
Bonferroni correction) is not valid then, because the number of classes is random. The proof of
this division is under "Metrics for every class at once" in docs/theorems/classifiers.md.
"""

import numpy as np

from catoni_cli.numerics.arrays import Array, floats


def eps_fractions(
    metrics: Array, denominators: Array, group_sizes: Array, true_classes: int
) -> Array:
    """Return each record's fraction of eps, such that all the intervals hold at once.

    A record is one metric of one class. The result has shape (groups * records,).

    Args:
        metrics: the name of the metric in each record of a group; shape (records,).
        denominators: each record's `n`; shape (groups, records).
        group_sizes: each group's number of rows; shape (groups,).
        true_classes: the number of classes that the truth has, in all groups together.
    """
    # Avoid 0/0 in a group whose rows were all skipped.
    rows = np.maximum(group_sizes, 1)[:, None]
    # For each metric, these add up to at most 1 over a group's classes, in every sample.
    within_metric = {
        "accuracy": 1.0,
        "precision": denominators / rows,
        "recall": 1 / true_classes,
        "specificity": (rows - denominators) / rows,
        "f1": denominators / (2 * rows),  # a wrong row counts for two classes
    }
    fractions = np.select(
        [metrics == name for name in within_metric], list(within_metric.values())
    )
    # Each metric of each group gets an equal part of eps.
    equal_parts = group_sizes.size * len(set(metrics))
    return floats(fractions.ravel() / equal_parts)
