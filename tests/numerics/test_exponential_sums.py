"""The recurrence for short sums of exponentials, against exact fractions and the integral."""

import math
from fractions import Fraction

import numpy as np
import pytest

from catoni_cli.numerics.exponential_sums import log_probability_negative


def exact_log_probability(coefficients):
    """By partial fractions, which needs distinct coefficients."""
    terms = [Fraction(a) for a in coefficients]
    total = sum(
        math.prod(a / (a - other) for other in terms if other != a)
        for a in terms
        if a < 0
    )
    return math.log(total.numerator) - math.log(total.denominator)


@pytest.mark.parametrize("size", [2, 5, 11, 30])
@pytest.mark.parametrize("spread", [1e-9, 1, 30])
def test_a_short_sum_is_safe_and_tight(size, spread):
    random = np.random.default_rng(size)
    for negatives in 1, size // 2, size - 1:
        a = random.lognormal(0, spread, size)
        a[:negatives] *= -1
        excess = log_probability_negative(a[None], None)[0] - exact_log_probability(a)
        assert 0 <= excess < 2e-8


def test_a_probability_that_underflows_keeps_its_logarithm():
    a = np.array([-1, 1e200, 2e200, 3e200])
    assert (
        0
        <= log_probability_negative(a[None], None)[0] - exact_log_probability(a)
        < 1e-6
    )


def test_a_row_gets_the_same_answer_alone_as_in_a_large_batch():
    a = np.random.default_rng(0).integers(-3, 6, (300, 9)).astype(float)
    a[:, 0] = -2  # Each row needs a negative term. The others have ties and zeros.
    a[0] = -1
    alone = [log_probability_negative(row[None], None)[0] for row in a]
    assert alone == pytest.approx(log_probability_negative(a, None), abs=5e-9)
