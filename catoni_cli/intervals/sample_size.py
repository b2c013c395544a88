"""Estimate how large a sample would decide a gate (a pass/fail test) that this one left undecided.

The estimate supposes that more data would look like the data in hand, and aims at 80% power.
It is advice, and no guarantee rests on it.
"""

from typing import Protocol

import numpy as np

from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

# The normal score of 80% power, which is also the default of `plan`.
_POWER_SCORE = 0.8416


class _EstimatesWithLimits(Protocol):
    """Each sample's estimate and confidence limits.

    The class that holds them is in method.py, which imports this module.
    """

    @property
    def estimate(self) -> Array: ...
    @property
    def lower(self) -> Array: ...
    @property
    def upper(self) -> Array: ...


@quiet
def size_to_decide(
    n: Array,
    limits: _EstimatesWithLimits,
    standard_error: Array,
    gate: Gate,
    level: Level,
    *,
    adapts: bool,
    ratio: bool = False,
) -> Array:
    """Return roughly the n at which each sample would decide the gate, or NaN if none would.

    It shrinks the present margin of error until it fits between the estimate and the threshold.

    Args:
        n: the present sizes.
        limits: the present estimates and confidence limits.
        standard_error: that of each estimate, or NaN to infer it from the margin.
        gate: the thresholds to decide.
        level: the failure probability of the limits.
        adapts: whether the method's margin tends to the normal one, with an excess that falls
            as 1/n. Otherwise all of the margin falls as 1/sqrt(n).
        ratio: whether to work in logs. The standard error is then that of the log.
    """
    scale = np.log if ratio else floats
    estimate = scale(limits.estimate)
    lower, upper = scale(limits.lower), scale(limits.upper)
    score = normal_quantile(level.per_limit)
    sizes, failing = [], []  # each gets a row for each threshold
    for threshold, sign in (gate.at_least, 1), (gate.at_most, -1):
        if threshold is None:
            continue
        gap = estimate - scale(threshold)
        # Take the margin on the side that faces the threshold.
        margin = np.where(gap > 0, estimate - lower, upper - estimate)
        error = np.where(np.isnan(standard_error), margin / score, standard_error)
        normal_margin = np.minimum(margin, score * error) if adapts else margin
        # With `growth` times as many values, we need slow/sqrt(growth) + fast/growth = |gap|.
        # That is a quadratic equation in sqrt(growth).
        slow = normal_margin + _POWER_SCORE * error
        fast = margin - normal_margin
        growth = ((slow + np.sqrt(slow**2 + 4 * fast * np.abs(gap))) / (2 * gap)) ** 2
        sizes.append(n * growth)
        failing.append(sign * gap < 0)
    # Failing one threshold decides the gate, but passing needs them all.
    size_to_refute = np.where(failing, sizes, np.inf).min(axis=0)
    size_to_pass = np.max(sizes, axis=0)
    return _round_up_sizes(
        np.where(np.any(failing, axis=0), size_to_refute, size_to_pass), n
    )


@quiet
def size_for_quantile(samples: Samples, q: float, gate: Gate, level: Level) -> Array:
    """Return roughly the n at which each sample would decide a gate on its q quantile, or NaN.

    The quantile is at most a threshold if a proportion q of the values is, so this is the usual
    sample size for a test of a proportion.
    """
    sizes = []
    for at_least, at_most, needed in (
        (gate.at_least, None, 1 - q),
        (None, gate.at_most, q),
    ):
        if at_least is None and at_most is None:
            continue
        # Missing values may be filled low or high. Passing is judged on the worse filling, and
        # failing on the better. If they disagree, the gap is 0, and no size will do.
        proportions = [
            filling.proportion_within(at_least, at_most)
            for filling in (samples.low, samples.high)
        ]
        worse, better = np.minimum(*proportions), np.maximum(*proportions)
        proportion = np.where(worse > needed, worse, np.minimum(better, needed))
        gap = np.abs(proportion - needed)
        spread = normal_quantile(level.per_limit) * np.sqrt(q * (1 - q))
        spread += _POWER_SCORE * np.sqrt(proportion * (1 - proportion))
        sizes.append((spread / gap) ** 2 + 1 / gap)  # with a continuity correction
    return _round_up_sizes(np.max(sizes, axis=0), samples.n)


def _round_up_sizes(sizes: Array, n: Array) -> Array:
    """Raise sizes above the present n, and round them up to two digits. NaN if beyond MAX_N."""
    sizes = np.maximum(sizes, n + 1)
    step = 10.0 ** np.maximum(np.floor(np.log10(sizes)) - 1, 0)
    return np.where(sizes <= MAX_N, np.ceil(sizes / step) * step, np.nan)
