"""The batch-means test for autocorrelation. See "Checks on the rows" in docs/theorems/checks.md.

Its statistic is the variance factor D: the variance of the means of consecutive batches,
over what independence would make it.
"""

import numpy as np

from catoni_cli.numerics.arrays import Array, Numbers, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

FALSE_ALARM = 1e-3  # the chance that a check doubts independent rows, in a whole run
_FEWEST_UNUSUAL = (
    10  # a series with fewer scores that differ from the rest is not judged
)


def is_beyond_chance(factors: Array, degrees_of_freedom: Array, tests: int) -> Array:
    """Whether chi-squares, each over its degrees of freedom, are significantly large.

    It uses Wilson and Hilferty's cube root, and a Bonferroni correction for `tests`.
    """
    variance = 2 / (9 * degrees_of_freedom)
    score = normal_quantile(FALSE_ALARM / tests)
    return np.asarray(np.cbrt(factors) > 1 - variance + score * np.sqrt(variance))


@quiet
def significant_factors(
    sums: Array, n: int, batch_size: int, variance: Numbers, unusual: Array, tests: int
) -> Array:
    """D for each series of n scores, or 1 where chance could explain it.

    `sums` has a row for each series and a column for each batch. The last batch also
    holds the scores that are left over, since an outage may lie wholly among them.
    `variance` is that of a series' scores, and `unusual` is how many differ from the rest.
    """
    batches = sums.shape[1]
    sizes = np.full(batches, batch_size)
    sizes[-1] += n - batches * batch_size
    expected = sums.sum(axis=1, keepdims=True) / n * sizes
    factors = ((sums - expected) ** 2 / sizes).sum(axis=1) / (batches - 1) / variance
    # Rare events skew D, so take the chi-square that has its third moment too.
    skew = 1 + batches * np.maximum(1 / unusual - 2 / n, 0) / 2
    degrees_of_freedom = (batches - 1) / skew**2
    significant = is_beyond_chance(1 + (factors - 1) * skew, degrees_of_freedom, tests)
    return floats(np.where(significant & (unusual >= _FEWEST_UNUSUAL), factors, 1))
