"""The quick path for zeros and ones, against exact sums and the general path."""

import mpmath as mp
import numpy as np
import pytest

from catoni_cli import Assumptions
from catoni_cli.intervals.means.clopper_pearson import (
    _tail_over_density,
    clopper_pearson,
)
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.level import Level

COUNTS = [
    (ones, n)
    for n in (1, 2, 40, 1000, 10**9, 10**15)
    for k in (0, 1, 2, 31, 400)
    for ones in (k, n - k)
    if k <= n
]


def tail(k, n, p):
    """P(Bin(n, p) >= k), for k above the mean."""
    total = term = mp.binomial(n, k) * p**k * (1 - p) ** (n - k)
    for j in range(k, n):
        term *= p / (1 - p) * (n - j) / (j + 1)
        total += term
        if term <= total * 1e-20:
            break
    return total


@pytest.mark.parametrize("level", [2.3, 3.7, 50])
def test_each_end_is_safe_and_tight(level):
    ends = clopper_pearson(*np.array(COUNTS, dtype=float).T, level)
    for (ones, n), lower, upper in zip(COUNTS, *ends, strict=True):
        for k, end in (ones, mp.mpf(lower)), (n - ones, 1 - mp.mpf(upper)):
            if not k:
                assert end == 0
                continue
            # A float near 1 has few digits for its distance from 1.
            rounding = 3e-16 if max(lower, upper) > 0.5 else 0
            beyond = end + 1e-9 * min(end, 1 - end) + rounding
            assert tail(k, n, end) <= mp.exp(-level)
            assert beyond >= 1 or mp.exp(-level) < tail(k, n, beyond)


@pytest.mark.parametrize("depth", [0, 2, 6])
def test_a_fraction_cut_short_errs_upwards(depth):
    a, b, x = 300, 700, mp.mpf(0.28)
    exact = tail(a, a + b - 1, x) * mp.beta(a, b) / (x**a * (1 - x) ** b)
    numbers = np.array([[a], [b], [0.28], [0.72], [20]])
    assert _tail_over_density(*numbers, depth) > exact


@pytest.mark.parametrize("eps", [0.5, 0.2, 0.05, 1e-21, 1e-300])
def test_it_agrees_with_the_general_path(eps):
    counts = (7, 2), (1, 1), (1e6, 0), (1e9, 4e8), (1e13, 1e12)
    samples = Samples.joined([Successes(*one) for one in counts])
    quick, general = (
        Gaffke(known).compute_limits(samples, Level(eps))
        for known in (Assumptions(binary=True), Assumptions(low=0, high=1))
    )
    slack = 1e-6 * (general.upper - general.lower)
    assert (abs(quick.lower - general.lower) < slack).all()
    assert (abs(quick.upper - general.upper) < slack).all()
