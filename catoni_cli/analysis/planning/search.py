"""Search over whole numbers when each trial is costly."""

import math
from collections.abc import Callable

import numpy as np

from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.normal import normal_quantile

_ROOT_STEPS = 12


def shortfall(reached: float, power: float) -> float:
    """In normal scores."""
    return normal_quantile(1 - power) - normal_quantile(
        1 - min(max(reached, 1e-3), 1 - 1e-9)
    )


def least_size(
    excess: Callable[[float], float], guess: float, limit: float, tolerance: float
) -> float:
    """The least n at which `excess` is at most 1; NaN if the limit will not do.

    `excess` is a margin over its target, which falls about as the root of n.
    """
    failing, passing, n = 0.0, math.inf, min(max(round(guess), 1), limit)
    order, last = 2.0, (n, 1.0)
    for step in range(200):
        ratio = excess(n)
        failing, passing = (failing, n) if ratio <= 1 else (n, passing)
        if failing == limit:
            return math.nan
        if passing - failing <= max(1, tolerance * failing):
            break
        ratio = min(max(ratio, 0.03), 30) if math.isfinite(ratio) else 4
        if step and ratio != last[1]:  # the secant, in logs
            order = min(max(math.log(n / last[0]) / math.log(last[1] / ratio), 1), 3)
        trial, last = n * ratio**order, (n, ratio)
        # Step a little past the estimate, so that the bracket closes from both sides.
        trial += math.copysign(max(0.6, tolerance * n / 3), ratio - 1)
        stuck = step > _ROOT_STEPS or not failing < round(trial) < passing
        if stuck:
            trial = (
                2 * failing
                if math.isinf(passing)
                else math.sqrt(max(failing, 0.5) * passing)
            )
        n = min(max(round(trial), failing + 1), passing - 1, limit)
    return passing


def least_passing(
    passes: Callable[[Array, Array], Array], guess: Array, most: Array
) -> Array:
    """For each row, the least count that passes; `most` + 1 if none does.

    `passes` takes the rows in question and a count for each.
    """
    failing, passing = np.full(guess.size, -1.0), most + 1
    trial, stride = np.clip(guess, 0, most), 1.0
    rows = np.arange(guess.size)
    while rows.size:
        passed = passes(rows, trial[rows])
        passing[rows[passed]] = trial[rows[passed]]
        failing[rows[~passed]] = trial[rows[~passed]]
        onward = trial[rows] + np.where(passed, -stride, stride)
        middle = np.floor((failing[rows] + passing[rows]) / 2)
        trial[rows] = np.where(
            (onward > failing[rows]) & (onward < passing[rows]), onward, middle
        )
        rows, stride = rows[passing[rows] - failing[rows] > 1], 2 * stride
    return floats(passing)
