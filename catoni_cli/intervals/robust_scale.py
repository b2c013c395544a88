"""Choose the scale alpha of Catoni's estimate from the data, when no variance is stated.

The rule is alpha = sqrt(2 log(2/eps) / n) / s. An outlier would inflate the ordinary standard
deviation, and so switch off the estimate's robustness. So s is winsorised: it is the standard
deviation (over n) after the k = min(ceil(log(2/eps)), floor(n/5)) most extreme values on each
side are moved to the next value in. `catoni-mean` and `fit` share this rule, which has no
guarantee.
"""

import math

import numpy as np

from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import Array, Numbers, floats


def winsorised_count(n: Numbers, eps: float) -> Array:
    """Return k, the number of n values that are treated as outliers on each side."""
    return floats(np.minimum(math.ceil(math.log(2 / eps)), n // 5))


def unit_alpha(n: Numbers, eps: float) -> Array:
    """Return the alpha for n values whose standard deviation is 1."""
    return floats(np.sqrt(2 * math.log(2 / eps) / n))


def alpha_for_sd(n: Numbers, eps: float, sd: Numbers, magnitude: Numbers) -> Array:
    """Return the alpha for n values with this standard deviation and largest absolute value."""
    # These floors keep alpha, and alpha times any value, from overflowing.
    smallest_sd = np.maximum(1e-250 * magnitude, 1e-280)
    return floats(unit_alpha(n, eps) / np.maximum(sd, smallest_sd))


def robust_sds(samples: Samples, eps: float) -> Array:
    """Return each sample's s, or its ordinary standard deviation if winsorising leaves no spread.

    That happens when nearly all the values are equal, as in 98 zeros and 2 ones.
    """
    n, k = samples.n, winsorised_count(samples.n, eps)
    low, high = samples.ranked(np.column_stack([k + 1, n - k])).T
    # A lone sample may be huge, so its two limits are broadcast and not repeated.
    repeats = np.diff(samples.offsets) if len(samples) > 1 else 1
    values = np.clip(samples.values, np.repeat(low, repeats), np.repeat(high, repeats))
    winsorised = Samples(values, samples.offsets, samples.counts)
    return np.where(low < high, winsorised.sd * np.sqrt((n - 1) / n), samples.sd)
