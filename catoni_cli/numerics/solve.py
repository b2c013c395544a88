"""Vectorised solvers that say on which side of the answer they stopped."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import PAD, Array, Numbers, floats, quiet

_TINY = 1e-305
_HUGE = 1e305


class Bracket(NamedTuple):
    """excess(below) < 0 <= excess(above). With no crossing, `below` is 0 or `above` is infinite."""

    below: Array
    above: Array


@quiet
def crossing(
    excess: Callable[[Array], Array],
    start: Numbers,
    *,
    limit: Numbers = _HUGE,
    tolerance: Numbers = PAD / 8,
    stride: float = 2.0,
) -> Bracket:
    """Bracket the x in (0, limit] at which an increasing function turns non-negative.

    Both ends were evaluated, so each is on its side whatever the function's shape. NaN counts as negative.
    The steps are those of Chandrupatla (1997): inverse quadratic where that is safe, else bisection.
    """
    a = np.clip(np.where(floats(start) > 0, start, 1.0), _TINY, limit)
    fa = excess(a)
    a, fa = np.broadcast_arrays(a, fa)
    b, fb = c, fc = a, fa
    rising = ~(fa >= 0)
    unbracketed = np.ones(a.shape, dtype=bool)
    while (moving := unbracketed & np.where(rising, a < limit, a > _TINY)).any():
        x = np.where(
            moving, np.clip(np.where(rising, a * stride, a / stride), _TINY, limit), a
        )
        fx = excess(x)
        c, fc, b, fb = (
            np.where(moving, new, old)
            for new, old in ((b, c), (fb, fc), (a, b), (fa, fb))
        )
        a, fa = x, np.where(moving, fx, fa)
        unbracketed &= (fa >= 0) != rising
        stride = min(stride * stride, 1e30)

    share = np.where(np.isfinite(fa - fb), fa / (fa - fb), 0.5)
    for _ in range(300):
        margin = tolerance * np.minimum(a, b) / np.abs(b - a)
        moving = ~unbracketed & (margin < 1)
        if not moving.any():
            break
        x = a + np.clip(share, margin / 2, 1 - margin / 2) * (b - a)
        x = np.where(np.abs(np.log(a / b)) > 3, np.sqrt(a) * np.sqrt(b), x)
        x = np.where(moving, x, a)
        fx = np.where(moving, excess(x), fa)
        same = (fx >= 0) == (fa >= 0)
        c, fc = np.where(same, a, b), np.where(same, fa, fb)
        b, fb = np.where(same, b, a), np.where(same, fb, fa)
        a, fa = x, fx
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        quadratic = fa / (fb - fa) * fc / (fb - fc)
        quadratic += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        share = np.where((phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi), quadratic, 0.5)
    below = np.where(unbracketed, np.where(rising, a, 0.0), np.minimum(a, b))
    above = np.where(unbracketed, np.where(rising, np.inf, a), np.maximum(a, b))
    return Bracket(below, above)


@quiet
def convex_root(step: Callable[[Array], Array], start: Array) -> Array:
    """The root of an increasing convex function, from above; `step` is its value over its slope.

    A tangent lies under a convex function, so every Newton iterate is on the upper side.
    """
    x = start
    for _ in range(100):
        change = step(x)
        x = x - change
        if not (np.abs(change) > 1e-7 * x).any():
            break
    return x


@quiet
def smallest_integer(
    works: Callable[[Array], Array], limit: float, guess: Numbers = np.nan
) -> Array:
    """The n in [1, limit] that works where n - 1 does not; NaN if `limit` does not work."""
    near = np.clip(np.ceil(np.nan_to_num(floats(guess), nan=limit)), 1, limit)
    passed = works(near)
    low, high = np.where(passed, 0.0, near), np.where(passed, near, limit + 1)
    probe = np.where(passed, near - 1, near + 1)
    while (undecided := high - low > 1).any():
        passed = works(np.clip(probe, 1, limit))
        low = np.where(undecided & ~passed, probe, low)
        high = np.where(undecided & passed, probe, high)
        probe = np.floor(
            np.where(high > 4 * (low + 1), np.sqrt((low + 1) * high), (low + high) / 2)
        )
    return np.where(high > limit, np.nan, high)


@quiet
def minimise(
    cost: Callable[[Array], Array], low: Numbers, high: Numbers
) -> tuple[Array, Array]:
    """A near-minimiser of a unimodal cost, and the cost there, by golden section.

    The cost may be infinite on the left of the interval, but not on the right.
    """
    golden = (np.sqrt(5) - 1) / 2
    far, near = floats(low), floats(high)
    best = far + golden * (near - far)
    least = cost(best)
    for _ in range(48):
        trial = best + (1 - golden) * (far - best)
        value = cost(trial)
        better = (value < least) | (np.isinf(least) & (trial > best))
        far, near = np.where(better, far, near), np.where(better, best, trial)
        best, least = np.where(better, trial, best), np.where(better, value, least)
    return best, least
