"""Count the numerator and the denominator of each of a classifier's metrics.

Every metric is a binomial proportion, given its denominator. For one class, let TP, FP, FN and
TN be the numbers of true and false positives and negatives. Then:

    accuracy     the right rows, of any class, over all the rows
    precision    TP / (TP + FP)
    recall       TP / (TP + FN)
    specificity  TN / (TN + FP)
    f1           J = TP / (TP + FP + FN), from which F1 = 2J / (1 + J) is computed later

See "Classifiers" in docs/theorems/classifiers.md.
"""

import numpy as np

from catoni_cli.analysis.classifying.confusion import ClassifiedRows
from catoni_cli.numerics.arrays import Array, floats


def count_metrics(
    rows: ClassifiedRows, class_codes: list[int], metric_names: list[str]
) -> tuple[Array, Array]:
    """Return the numerators and the denominators, each of shape (groups * records,).

    A group's records are its accuracy, if that is asked for, and then the other metrics of each
    class in turn. A class that no row has may be given as the first unused code.
    """
    group_count = rows.group_names.size
    class_metrics = [name for name in metric_names if name != "accuracy"]
    if not class_metrics:
        class_codes = []
    # Each reported class has a column of counts, and the last column pools all the others.
    width = len(class_codes) + 1
    column_of_class = np.full(len(rows.class_names) + 1, width - 1)
    column_of_class[class_codes] = np.arange(len(class_codes))

    def tally(classes: Array, selected: Array | slice = slice(None)) -> Array:
        """Count the selected rows by group and class; shape (groups, width)."""
        group_starts = rows.group_codes[selected].astype(int) * width
        cells = group_starts + column_of_class[classes[selected]]
        counts = np.bincount(cells, minlength=group_count * width)
        return counts.reshape(group_count, width)

    true_positives = tally(rows.truth, rows.predicted == rows.truth)
    predicted_positives = tally(rows.predicted)  # TP + FP
    positives = tally(rows.truth)  # TP + FN
    total = positives.sum(axis=1, keepdims=True)
    predicted_or_positive = predicted_positives + positives - true_positives
    ratios = {
        "precision": (true_positives, predicted_positives),
        "recall": (true_positives, positives),
        "specificity": (total - predicted_or_positive, total - positives),
        "f1": (true_positives, predicted_or_positive),
    }
    # Each block has shape (2, groups, its records): numerators, and then denominators.
    blocks = []
    if "accuracy" in metric_names:
        right_rows = true_positives.sum(axis=1, keepdims=True)
        blocks.append(np.array([right_rows, total]))
    if class_codes:
        # Shape (2, groups, width, metrics).
        by_class = np.stack([ratios[name] for name in class_metrics], axis=-1)
        without_pooled = by_class[:, :, :-1]
        blocks.append(without_pooled.reshape(2, group_count, -1))
    numerators, denominators = floats(np.concatenate(blocks, axis=2)).reshape(2, -1)
    return numerators, denominators
