"""Clopper and Pearson's exact confidence limits for a proportion, for very many counts at once.

On zeros and ones, Gaffke's interval is this one, so this is its fast path. With k successes in n
trials, the lower limit is a quantile of Beta(a, b), where a = k and b = n - k + 1. It is found by
Newton's method on the log of the odds, with a continued fraction for the beta tail.

A `level` here is L = log(1 / eps), where eps is the probability that one limit fails. See
"Zeros and ones" in docs/theorems/means.md.
"""

import math

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet
from catoni_cli.numerics.blocks import BLOCK_SIZE, map_elementwise, split_into_blocks
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import convex_root
from catoni_cli.numerics.special import binomial_stirling_error, kl_shifted

# These are an eps of about 0.1 and 2e-22. At a larger eps the continued fraction is slow to
# converge, and at a smaller one Newton's starting point is poor.
_MIN_LEVEL, _MAX_LEVEL = 2.3, 50.0
_LOG_SLACK = 1e-10  # added to a log tail, whose rounding error is far smaller


def supports_level(level: Numbers) -> Array:
    """Whether `clopper_pearson` may be used at each level."""
    return np.logical_and(level >= _MIN_LEVEL, level <= _MAX_LEVEL)


def clopper_pearson(ones: Array, n: Array, level: Numbers) -> tuple[Array, Array]:
    """Return the lower and the upper limits for the rate of ones, given so many among n values.

    Each fails with probability at most exp(-level). `level` is one number, or one for each count.
    """
    levels = floats(level)
    scores = floats([normal_quantile(math.exp(-level)) for level in levels.flat])
    # Row 0 is for the lower limits. Row 1 is for the upper limits, each of which is 1 minus the
    # lower limit for the zeros.
    successes = np.array([ones, n - ones])
    is_upper = np.zeros(successes.shape, dtype=bool)
    is_upper[1] = True
    lower, upper = map_elementwise(
        _limit,
        is_upper,
        successes,
        successes[::-1],
        levels,
        scores.reshape(levels.shape),
    )
    return lower, upper


@quiet
def _limit(
    is_upper: Array, successes: Array, failures: Array, level: Array, z: Array
) -> Array:
    """The lower limit for the rate of successes, or 1 minus that where `is_upper` is true.

    `z` is the normal score whose tail is exp(-level).
    """
    # With no success, the odds below are 0 whatever a is, so any valid a will do.
    a, b = np.maximum(successes, 1), failures + 1
    # The last factor lowers the odds past their rounding error, which widens the interval.
    odds = successes / b * np.exp(-_drop_in_log_odds(a, b, level, z)) * (1 - 8 * ULP)
    limit = np.where(is_upper, 1, odds) / (1 + odds)
    complement = np.where(is_upper, odds, 1) / (1 + odds)
    # Near 1, only the complement has digits to spare. Subtract it, and step one float outwards.
    outwards = is_upper.astype(float)
    return floats(
        np.where(complement < limit, np.nextafter(1 - complement, outwards), limit)
    )


def _drop_in_log_odds(a: Array, b: Array, level: Array, z: Array) -> Array:
    """How far the log odds fall from the mean of Beta(a, b) to its exp(-level) quantile.

    The log of the odds has a log-concave density, so -log of its tail is convex. Newton's method
    therefore approaches the drop from above, which errs towards a wider interval.
    """
    total = a + b
    # The density of the log odds is x^a (1 - x)^b / B(a, b). It peaks at the mean, x = a / total.
    log_peak = np.log(a * b / (math.tau * total)) / 2 + binomial_stirling_error(a, b)
    # An even number of terms, enough for nine digits. More are needed nearer the mean.
    depth = math.ceil(55 / z.min(initial=math.inf) ** 2) * 2 + 8

    def newton_step(drop: Array) -> Array:
        """The value of -log(tail) - level at this drop, over its slope, density / tail."""
        lowered_a = a * np.exp(-drop)
        x, y = lowered_a / (lowered_a + b), b / (lowered_a + b)  # y is 1 - x
        gap = -np.expm1(-drop) * y * a  # a - total * x, without cancellation
        log_density = log_peak - total * kl_shifted(x, y, gap / total)
        ratio = _tail_over_density(a, b, x, y, gap, depth)
        return floats(-(log_density + np.log(ratio) + _LOG_SLACK + level) * ratio)

    # Any start is safe, and a good one saves steps. This is a normal quantile, corrected for skew.
    inverse_a, inverse_b = 1 / (2 * a - 1), 1 / (2 * b - 1)
    harmonic_mean = 2 / (inverse_a + inverse_b)
    correction = (z * z - 3) / 6
    skew = (inverse_a - inverse_b) * (correction + 5 / 6 - 2 / (3 * harmonic_mean))
    start = 2 * (z * np.sqrt(harmonic_mean + correction) / harmonic_mean + skew)
    return convex_root(newton_step, start)


def _tail_over_density(
    a: Array, b: Array, x: Array, y: Array, gap: Array, depth: int
) -> Array:
    """P(Beta(a, b) <= x) over x^a y^b / B(a, b), by `depth` terms of its continued fraction.

    y is 1 - x, and `gap` is a - (a + b) x. Below the mean no term is negative, so cutting the
    fraction at an even depth overstates the tail, which is the safe side.
    """
    deeper_terms = np.zeros_like(x)
    # The terms are computed together, as many as fit in the CPU cache, from the innermost
    # outwards. `j` has the shape (terms, 1), and the arrays made from it (terms, counts).
    term_numbers = np.arange(depth, 0.0, -1)[:, None]
    for j in split_into_blocks(term_numbers, max(BLOCK_SIZE // (x.size + 1), 1)):
        divisor = a + (2 * j - 1)
        scaled_x = x / divisor
        common = j * np.maximum(b - j, 0) * scaled_x
        numerators = (a + (j - 1)) * (a + b + (j - 1)) * common * scaled_x
        denominators = j + common + (a + j) / (divisor + 2) * (gap + (1 + j) + j * y)
        for numerator, denominator in zip(numerators, denominators, strict=True):
            deeper_terms = numerator / (denominator + deeper_terms)
    return floats(1 / (a / (a + 1) * (gap + 1) + deeper_terms))
