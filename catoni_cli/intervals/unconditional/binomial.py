"""The counts of a binomial distribution that are not negligible, and their probabilities.

A sum over all the counts from 0 to n would be slow for large n, and nearly all its terms are
tiny. So sums are cut off at a distance from the mode beyond which each tail is known to have
a probability under `negligible`. Every function works on many (n, rate) at once.
"""

import math

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet

# This stands in for the infinite odds of a rate of 1, and its reciprocal for those of a rate
# of 0. That changes no probability by more than n / 1e100.
_LARGEST_ODDS = 1e100


def cutoff_distance(n: Array, rates: Array, negligible: float) -> Array:
    """Return a distance from the mode beyond which each tail has probability under `negligible`."""
    variance = n * rates * (1 - rates)
    log_level = -math.log(negligible)
    # Bernstein's inequality gives a distance from the mean, and the mode is within 1 of that.
    from_mean = log_level / 3 + np.sqrt((log_level / 3) ** 2 + 2 * variance * log_level)
    return np.asarray(np.minimum(np.ceil(from_mean) + 1, n), dtype=int)


def likely_counts(
    n: Array, low_rates: Array, high_rates: Array, negligible: float
) -> list[range]:
    """Return, for each sample size, the counts that matter at any rate between two bounds."""
    lowest = np.floor(n * low_rates) - cutoff_distance(n, low_rates, negligible)
    highest = np.ceil(n * high_rates) + cutoff_distance(n, high_rates, negligible)
    return [
        range(int(first), int(last) + 1)
        for first, last in zip(
            np.maximum(lowest, 0), np.minimum(highest, n), strict=True
        )
    ]


@quiet
def truncated_masses(n: Array, rates: Array, distances: Array) -> tuple[Array, Array]:
    """Return, for each rate, a first count and a row of the probabilities of the counts from it on.

    The rows have the mode in the middle, and all have length 2 * max(distances) + 1, so a
    first count may be negative. A row is 0 beyond its own distance from the mode. It is
    scaled to sum to 1, which can only raise the probabilities that it keeps.
    """
    mode = np.minimum(np.floor((n + 1) * rates), n)
    odds = np.clip(rates / (1 - rates), 1 / _LARGEST_ODDS, _LARGEST_ODDS)
    above = _relative_masses_above(n, mode, odds, distances)
    # Fewer successes are more failures, which have the opposite odds.
    below = _relative_masses_above(n, n - mode, 1 / odds, distances)
    masses = np.hstack([below[:, ::-1], np.ones((len(rates), 1)), above])
    masses /= masses.sum(axis=1, keepdims=True)
    return mode.astype(np.int64) - distances.max(), masses


def _relative_masses_above(
    n: Array, mode: Array, odds: Array, distances: Array
) -> Array:
    """Return P(k) / P(mode) for k = mode + 1, mode + 2, ..., in a row for each distribution.

    These are running products of P(k) / P(k - 1), which neither overflow nor lose digits by
    cancellation, as log-factorials would.
    """
    k = mode[:, None] + np.arange(1.0, distances.max() + 1)
    ratios = (n[:, None] + 1.0 - k) / k * odds[:, None]  # 0 at k = n + 1
    # A single zero ends a row at its own distance, since the products after it are 0 too.
    short_rows = np.flatnonzero(distances < distances.max())
    ratios[short_rows, distances[short_rows]] = 0
    return floats(np.cumprod(ratios, axis=1))
