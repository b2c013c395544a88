"""Searches over whole numbers, such as sample sizes, that use few evaluations.

Each evaluation runs a real interval method, or a simulation of one, so it is costly.
"""

import math
from collections.abc import Callable

import numpy as np

from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.normal import normal_quantile

_MAX_STEPS = 200
_SECANT_STEPS = 12  # after these, the search only doubles or bisects


def power_shortfall(power: float, target: float) -> float:
    """Return how far `power` is below `target`, as a difference of z-scores.

    It is negative if the target is exceeded. On this scale, power is about linear in √n.
    """
    clipped_power = min(max(power, 1e-3), 1 - 1e-9)  # 0 and 1 have no z-score
    return normal_quantile(1 - target) - normal_quantile(1 - clipped_power)


def smallest_sufficient_size(
    ratio_to_target: Callable[[float], float],
    guess: float,
    max_size: float,
    tolerance: float,
) -> float:
    """Return the smallest n at which `ratio_to_target(n)` is at most 1.

    The ratio is something like an interval's width over the width wanted, and is taken to
    fall about as 1/√n. The answer may be too large by the relative `tolerance`. It is NaN
    if even `max_size` is not enough.
    """
    failing, passing = 0.0, math.inf  # the answer is in (failing, passing]
    n = min(max(round(guess), 1), max_size)
    exponent = 2.0  # the ratio is modelled as proportional to n ** (-1 / exponent)
    previous_n, previous_ratio = n, 1.0
    for step in range(_MAX_STEPS):
        ratio = ratio_to_target(n)
        if ratio <= 1:
            passing = n
        else:
            failing = n
        if failing == max_size:
            return math.nan
        if passing - failing <= max(1, tolerance * failing):
            break

        # The model is rough, so an extreme ratio is not trusted with a huge step.
        ratio = min(max(ratio, 0.03), 30) if math.isfinite(ratio) else 4
        if step and ratio != previous_ratio:
            secant = math.log(n / previous_n) / math.log(previous_ratio / ratio)
            exponent = min(max(secant, 1), 3)
        previous_n, previous_ratio = n, ratio
        trial = n * ratio**exponent
        # Step a little past the estimate, so that the bracket closes from both sides.
        trial += math.copysign(max(0.6, tolerance * n / 3), ratio - 1)
        if step > _SECANT_STEPS or not failing < round(trial) < passing:
            geometric_middle = math.sqrt(max(failing, 0.5) * passing)
            trial = 2 * failing if math.isinf(passing) else geometric_middle
        n = min(max(round(trial), failing + 1), passing - 1, max_size)
    return passing


def smallest_passing_counts(
    passes: Callable[[Array, Array], Array], guesses: Array, max_counts: Array
) -> Array:
    """Run a batch of searches, each for the smallest count from 0 up that passes a test.

    `passes(indices, counts)` tests one count for each of the searches at those indices.
    Every count above a passing one must pass too. Where no count up to `max_counts`
    passes, the answer is `max_counts` + 1.
    """
    failing, passing = np.full(guesses.size, -1.0), max_counts + 1
    trials, stride = np.clip(guesses, 0, max_counts), 1.0
    active = np.arange(guesses.size)
    while active.size:
        passed = passes(active, trials[active])
        passing[active[passed]] = trials[active[passed]]
        failing[active[~passed]] = trials[active[~passed]]
        # Move away from the guess in doubling strides, and bisect once they overshoot.
        onward = trials[active] + np.where(passed, -stride, stride)
        middle = np.floor((failing[active] + passing[active]) / 2)
        in_bracket = (onward > failing[active]) & (onward < passing[active])
        trials[active] = np.where(in_bracket, onward, middle)
        active = active[passing[active] - failing[active] > 1]
        stride *= 2
    return floats(passing)
