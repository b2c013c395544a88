"""The likely counts of a binomial law, and their chances."""

import math

import numpy as np

from catoni_cli.numerics.arrays import Array, Numbers, floats, quiet

# Stands in for the odds of a rate of 1. That moves no chance by more than n / 1e100.
_LONGEST_ODDS = 1e100


def spread(n: int, rates: Numbers, cut: float) -> int:
    """A distance from the mode that a count passes, either way, with chance under `cut`."""
    variance = n * float(np.max(rates * (1 - rates)))
    log_cut = -math.log(cut)
    bernstein = log_cut / 3 + math.sqrt((log_cut / 3) ** 2 + 2 * variance * log_cut)
    return min(math.ceil(bernstein) + 1, n)  # the mode is within 1 of the mean


def likely_counts(n: int, low: float, high: float, cut: float) -> range:
    """The counts that matter at some rate between `low` and `high`."""
    least = math.floor(n * low) - spread(n, low, cut)
    most = math.ceil(n * high) + spread(n, high, cut)
    return range(max(least, 0), min(most, n) + 1)


@quiet
def masses(n: int, rates: Array, distance: int) -> tuple[Array, Array]:
    """For each rate, its mode less `distance`, and a row of chances from that count on.

    A row ends `distance` past the mode. It is scaled to sum to 1, which only raises it.
    """
    mode = np.minimum(np.floor((n + 1) * rates), n)
    odds = np.clip(rates / (1 - rates), 1 / _LONGEST_ODDS, _LONGEST_ODDS)
    above = _past_mode(n, mode, odds, distance)
    below = _past_mode(n, n - mode, 1 / odds, distance)
    rows = np.hstack([below[:, ::-1], np.ones((len(rates), 1)), above])
    rows /= rows.sum(axis=1, keepdims=True)
    return mode.astype(np.int64) - distance, rows


def _past_mode(n: int, mode: Array, odds: Array, distance: int) -> Array:
    """The chances of the next counts, over that of the mode; 0 past n.

    Products of neighbours' ratios neither overflow nor cancel, as log-factorials would.
    """
    k = mode[:, None] + np.arange(1.0, distance + 1)
    return floats(np.cumprod((n + 1 - k) / k * odds[:, None], axis=1))
