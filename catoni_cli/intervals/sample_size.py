"""Roughly how large a sample like this one would decide a gate that it left undecided."""

from typing import TYPE_CHECKING

import numpy as np

from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MAX_N
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

if TYPE_CHECKING:
    from catoni_cli.intervals.method import Ends

_POWER_SCORE = 0.8416  # four times in five, as `plan` takes by default


@quiet
def size_to_decide(
    n: Array,
    ends: "Ends",
    error: Array,
    gate: Gate,
    level: Level,
    *,
    adapts: bool,
    ratio: bool = False,
) -> Array:
    """Scale the margin in hand. `error` is the estimate's standard error; a ratio's is in logs.

    A method that `adapts` to the spread has a normal margin, and a rest that falls as 1/n.
    """
    scale = np.log if ratio else floats
    estimate, lower, upper = scale(ends.estimate), scale(ends.lower), scale(ends.upper)
    score, sizes, failing = normal_quantile(level.per_end), [], []
    for threshold, sign in (gate.at_least, 1), (gate.at_most, -1):
        if threshold is None:
            continue
        gap = estimate - scale(threshold)
        margin = np.where(gap > 0, estimate - lower, upper - estimate)
        own = np.where(np.isnan(error), margin / score, error)
        normal = np.minimum(margin, score * own) if adapts else margin
        slow, fast = normal + _POWER_SCORE * own, margin - normal
        growth = ((slow + np.sqrt(slow**2 + 4 * fast * np.abs(gap))) / (2 * gap)) ** 2
        sizes.append(n * growth)
        failing.append(sign * gap < 0)
    # Failing one threshold decides; passing needs them all.
    refuting = np.where(failing, sizes, np.inf).min(axis=0)
    return _rounded_up(
        np.where(np.any(failing, axis=0), refuting, np.max(sizes, axis=0)), n
    )


@quiet
def size_for_quantile(samples: Samples, q: float, gate: Gate, level: Level) -> Array:
    """That is a question about the share of the values on the threshold's side."""
    sizes = []
    for least, most, needed in (gate.at_least, None, 1 - q), (None, gate.at_most, q):
        if least is not None or most is not None:
            # Passing is judged on the filling that is worse for it, and failing on the other.
            shares = [
                one.share_within(least, most) for one in (samples.low, samples.high)
            ]
            worse, better = np.minimum(*shares), np.maximum(*shares)
            share = np.where(worse > needed, worse, np.minimum(better, needed))
            gap = np.abs(share - needed)
            spread = normal_quantile(level.per_end) * np.sqrt(q * (1 - q))
            spread += _POWER_SCORE * np.sqrt(share * (1 - share))
            sizes.append((spread / gap) ** 2 + 1 / gap)
    return _rounded_up(np.max(sizes, axis=0), samples.n)


def _rounded_up(sizes: Array, n: Array) -> Array:
    """To two digits, which is all that it is worth."""
    sizes = np.maximum(sizes, n + 1)
    step = 10.0 ** np.maximum(np.floor(np.log10(sizes)) - 1, 0)
    return np.where(sizes <= MAX_N, np.ceil(sizes / step) * step, np.nan)
