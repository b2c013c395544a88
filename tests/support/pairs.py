"""One sample of matched pairs."""

import numpy as np

from catoni_cli.intervals.pairs.paired_samples import PairedSamples


def paired(least, most=None, counts=None):
    least = np.array(least, dtype=float)
    most = least if most is None else np.array(most, dtype=float)
    counts = None if counts is None else np.array(counts, dtype=float)
    return PairedSamples(least, most, np.array([0, least.shape[1]]), counts)
