"""The likely counts of a binomial law, and their chances."""

import math

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet

# Stands in for the odds of a rate of 1. That moves no chance by more than n / 1e100.
_LONGEST_ODDS = 1e100


def spread(n: Array, rates: Array, cut: float) -> Array:
    """A distance from the mode that a count passes, either way, with chance under `cut`."""
    variance, log_cut = n * rates * (1 - rates), -math.log(cut)
    bernstein = log_cut / 3 + np.sqrt((log_cut / 3) ** 2 + 2 * variance * log_cut)
    # The mode is within 1 of the mean.
    return np.asarray(np.minimum(np.ceil(bernstein) + 1, n), dtype=int)


def likely_counts(n: Array, low: Array, high: Array, cut: float) -> list[range]:
    """For each sample, the counts that matter at some rate between `low` and `high`."""
    least = np.maximum(np.floor(n * low) - spread(n, low, cut), 0)
    most = np.minimum(np.ceil(n * high) + spread(n, high, cut), n)
    return [range(int(a), int(b) + 1) for a, b in zip(least, most, strict=True)]


@quiet
def masses(n: Array, rates: Array, distance: Array) -> tuple[Array, Array]:
    """For each rate, a count, and a row of chances from that count on.

    A row is 0 beyond its `distance` from the mode. It is scaled to sum to 1, which only
    raises it.
    """
    mode = np.minimum(np.floor((n + 1) * rates), n)
    odds = np.clip(rates / (1 - rates), 1 / _LONGEST_ODDS, _LONGEST_ODDS)
    above = _past_mode(n, mode, odds, distance)
    below = _past_mode(n, n - mode, 1 / odds, distance)
    rows = np.hstack([below[:, ::-1], np.ones((len(rates), 1)), above])
    rows /= rows.sum(axis=1, keepdims=True)
    return mode.astype(np.int64) - distance.max(), rows


def _past_mode(n: Array, mode: Array, odds: Array, distance: Array) -> Array:
    """The chances of the next counts, over that of the mode; 0 past n.

    Products of neighbours' ratios neither overflow nor cancel, as log-factorials would.
    """
    k = mode[:, None] + np.arange(1.0, distance.max() + 1)
    ratios = (n[:, None] + 1.0 - k) / k * odds[:, None]
    short = np.flatnonzero(distance < distance.max())
    ratios[short, distance[short]] = 0
    return floats(np.cumprod(ratios, axis=1))
