"""Exact tail probabilities of the sums whose distribution has a closed form.

Each public function returns log P(sign (S - ES) >= shift), rounded up, for a sum S.
`sign` is +1 for the upper tail and -1 for the lower, and `shift` is positive. A result
is NaN where it cannot be computed.

SciPy's tails underflow, and fail at large counts; a count past 2^53 is not even a float.
So the Poisson, negative binomial and gamma tails are rewritten as binomial ones, which
`log_count_tail` integrates from the distance between the count and its mean. That
distance, `excess`, is passed on its own, because a subtraction would lose its digits.
See "`exact`" in docs/theorems/inequalities.md.
"""

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, padded
from catoni_cli.numerics.discrete import log_count_tail, log_hypergeometric_tail

# A tail without replacement is summed term by term, which is too slow past this count.
MAX_SUMMED_COUNT = 1e9
# The relative error of a product of numbers that were typed as decimals or fractions.
_ROUNDING = 4 * ULP
# With this many times as many trials as events, a binomial count is a Poisson one.
_POISSON_TRIALS_PER_EVENT = 1e30
# Stirling's series needs a gamma shape of at least this. Smaller shapes go to SciPy.
_SMALL_SHAPE = 40
# Added to the log of a tail from SciPy, to cover its error.
_SCIPY_SLACK = 1e-11


def _first_count_in_tail(mean: Array, shift: Array, sign: int) -> tuple[Array, Array]:
    """The first whole number at or beyond mean + sign * shift, and its distance from the mean.

    A threshold within rounding of a whole number is taken to be that number, so that
    1/3 + 1/6 of 3000 is 1500. Including a count in the tail is the safe side.
    """
    nearest = np.round(mean)
    mean_is_whole = np.abs(mean - nearest) <= _ROUNDING * mean
    fraction = np.where(mean_is_whole, 0.0, mean - nearest)
    # A whole mean has no error left to allow for, so that even a tiny shift leaves the
    # mean itself out of the tail.
    tolerance = _ROUNDING * np.where(mean_is_whole, shift, mean + shift)
    steps = np.ceil(sign * fraction + shift - tolerance)
    return nearest + sign * steps, steps - sign * fraction


def _log_signed_count_tail(
    count: Array,
    other_count: Numbers,
    mean: Array,
    other_mean: Numbers,
    excess: Array,
    sign: int,
) -> Array:
    """log P(B >= count), or log P(B <= count) if `sign` is -1, for a binomial B.

    The trials number count + other_count. `mean` and `other_mean` are the expected
    counts of the two outcomes, and `excess` is |count - mean|.
    """
    if sign > 0:
        return log_count_tail(count, other_count, mean, other_mean, excess)
    # Too few of one outcome is too many of the other.
    return log_count_tail(other_count, count, other_mean, mean, excess)


def log_binomial_tail(trials: Array, p: float, shift: Array, sign: int) -> Array:
    """The log tail of the number of successes in `trials`, for p <= 1/2.

    For a larger p, count the failures instead: the rarer count keeps its digits.
    """
    mean = trials * p
    count, excess = _first_count_in_tail(mean, shift, sign)
    return _log_signed_count_tail(
        count, trials - count, mean, trials - mean, excess, sign
    )


def _log_poisson_count_tail(
    count: Array, mean: Array, excess: Array, sign: int
) -> Array:
    """The log tail of a Poisson variable from `count` on, as the limit of a binomial."""
    non_events = _POISSON_TRIALS_PER_EVENT * (mean + np.abs(count))
    return _log_signed_count_tail(count, non_events, mean, non_events, excess, sign)


def log_poisson_tail(mean: Array, shift: Array, sign: int) -> Array:
    """The log tail of a Poisson count with this mean."""
    count, excess = _first_count_in_tail(mean, shift, sign)
    return _log_poisson_count_tail(count, mean, excess, sign)


def log_negative_binomial_tail(
    successes: Array, p: float, p_failure: float, shift: Array, sign: int
) -> Array:
    """The log tail of the number of failures before so many successes.

    `p_failure` is 1 - p, which is passed on its own because p may be near 1.
    """
    failures, excess = _first_count_in_tail(successes * p_failure / p, shift, sign)
    # There are at most k failures before the s-th success if the first s + k trials
    # have at most k. There are at least k if the first s - 1 + k trials have at least k.
    if sign > 0:
        successes = successes - 1
        excess = excess + p_failure / p
    trials = successes + np.maximum(failures, 0)
    return _log_signed_count_tail(
        failures, successes, trials * p_failure, trials * p, excess * p, sign
    )


def log_gamma_tail(shape: Array, shift: Array, sign: int) -> Array:
    """The log tail of a gamma variable of scale 1, whose mean is its shape.

    It is the wait for `shape` Poisson events. The wait is below a threshold if at least
    `shape` events come by then, and above it if at most shape - 1 do.
    """
    threshold = shape + sign * shift
    is_lower, is_upper = sign < 0, sign > 0
    # Just above 0 the lower tail is a power of the threshold, which the subtraction has
    # rounded. Raising the threshold there is the safe side.
    safe_threshold = threshold + is_lower * _ROUNDING * shape
    log_tail = _log_poisson_count_tail(
        shape - is_upper, safe_threshold, shift + is_upper, -sign
    )
    if (shape < _SMALL_SHAPE).any():
        # Imported here because SciPy would slow the start-up of every command.
        from scipy.special import gammainc, gammaincc

        scipy_tail = (gammainc if is_lower else gammaincc)(shape, safe_threshold)
        # Near underflow, SciPy's value cannot be trusted.
        scipy_log_tail = np.where(
            scipy_tail > 1e-300, np.log(scipy_tail) + _SCIPY_SLACK, np.nan
        )
        log_tail = np.where(shape < _SMALL_SHAPE, scipy_log_tail, log_tail)
    # A threshold this close to 0 has few digits left, and one at 0 has an empty tail.
    log_tail = np.where(threshold < 1e-11 * shape, np.nan, log_tail)
    return np.where(threshold <= _ROUNDING * shape, -np.inf, log_tail)


def log_drawn_ones_tail(
    n: Array, ones: int, population: int, shift: Array, sign: int
) -> Array:
    """The log tail of the number of ones among n values drawn without replacement.

    The population has `ones` ones, and its other values are zeros.
    """
    if 2 * ones > population:  # count the rarer value, whose count keeps its digits
        ones, sign = population - ones, -sign

    def log_tail(count: float, drawn: float) -> float:
        if MAX_SUMMED_COUNT < count <= min(drawn, ones):
            return np.nan
        k, size = int(count), int(drawn)
        if sign > 0:
            return log_hypergeometric_tail(k, size, ones, population)
        # Too few ones is too many zeros.
        return log_hypergeometric_tail(size - k, size, population - ones, population)

    # Any shift past n is impossible, so capping it keeps the counts finite.
    capped_shift = np.minimum(shift, n + 1)
    counts, _ = _first_count_in_tail(n * (ones / population), capped_shift, sign)
    # The logs are negative, so shrinking their size rounds the probability up.
    return padded(np.vectorize(log_tail, otypes=[float])(counts, n), -1)
