"""Columns of known values, with groups and gaps."""

import numpy as np

from tests.support import reference_intervals as formula

RANDOM = np.random.default_rng(4)
X = (2 + 10 * RANDOM.beta(3, 3, 40)).round(3)
Y = (2 + 10 * RANDOM.beta(2, 4, 40)).round(3)
GROUPS = np.array(["a", "b", "a", "c"] * 10)
X_GAPS = np.where(np.isin(np.arange(40), [3, 8, 20]), np.nan, X)
Y_GAPS = np.where(np.isin(np.arange(40), [8, 31]), np.nan, Y)
MEAN = "mean --range 2:12 --format json"


def gaffke(values, level):
    return formula.gaffke(values, 2, 12, level)


def filled(values, end):
    return np.nan_to_num(values, nan=end)


# By mean, the order is b, d, a, c. Whichever way is best, one rival is close and the others are far behind.
LOSSES = {
    name: (centre + RANDOM.uniform(-1, 1, 60)).round(3)
    for name, centre in {"a": 9, "b": 4, "c": 9.5, "d": 4.5}.items()
}
# A stream's widths depend on its bets, which may change. So each test sets one run against another.
STREAM = (2 + 10 * RANDOM.beta(3, 3, (2, 120))).round(3)
