"""Root finders and a minimiser that solve a whole array of problems at once.

A bound must never be rounded the wrong way, so each root finder says on which side of the
exact answer it stopped, and the caller takes the safe side. The function to solve is called
with an array that has one trial value for each problem.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import PAD, Array, Numbers, clamp, floats, quiet

_TINY = 1e-305
_HUGE = 1e305


class Bracket(NamedTuple):
    """Two points on either side of a root, with excess(below) < 0 <= excess(above).

    If the function is never negative, `below` is 0. If it always is, `above` is infinite.
    """

    below: Array
    above: Array


@quiet
def bracket_root(
    excess: Callable[[Array], Array],
    start: Numbers,
    *,
    limit: Numbers = _HUGE,
    tolerance: Numbers = PAD / 8,
    stride: float = 2.0,
) -> Bracket:
    """Bracket the x in (0, limit] at which an increasing function turns non-negative.

    Both endpoints of the result were evaluated, so each is on its side whatever the function's
    shape. The bracket is narrowed by the method of Chandrupatla (1997), which interpolates
    where that is safe, and bisects otherwise.

    Args:
        excess: the function. NaN counts as negative.
        start: a guess at the root. If it is not positive, 1 is used.
        limit: the largest x to try.
        tolerance: the width of the final bracket, relative to x.
        stride: the factor of the first step away from `start`.
    """
    # `a` is the newest point, `b` is the bracket's other endpoint, and `c` is the point that
    # was last dropped. `fa`, `fb` and `fc` are the function's values there.
    a = clamp(np.where(floats(start) > 0, start, 1.0), _TINY, limit)
    fa = excess(a)
    a, fa = np.broadcast_arrays(a, fa)
    b, fb = c, fc = a, fa

    # First, step towards the root by ever larger factors, until the sign changes.
    going_up = ~(fa >= 0)
    unbracketed = np.ones(a.shape, dtype=bool)
    while (moving := unbracketed & np.where(going_up, a < limit, a > _TINY)).any():
        stepped = clamp(np.where(going_up, a * stride, a / stride), _TINY, limit)
        x = np.where(moving, stepped, a)
        fx = excess(x)
        c, fc = np.where(moving, b, c), np.where(moving, fb, fc)
        b, fb = np.where(moving, a, b), np.where(moving, fa, fb)
        a, fa = x, np.where(moving, fx, fa)
        unbracketed &= (fa >= 0) != going_up
        stride = min(stride * stride, 1e30)

    # Then narrow the bracket. The next trial is `fraction` of the way from a to b.
    for step in range(300):
        # The tolerance as a fraction of the bracket. Trials stay half of it from the endpoints.
        width = b - a
        margin = tolerance * np.minimum(a, b) / np.abs(width)
        moving = ~unbracketed & (margin < 1)
        if not moving.any():
            break
        if step == 0:
            fraction = np.where(np.isfinite(fa - fb), fa / (fa - fb), 0.5)
        else:
            fraction = _next_fraction(a, b, c, fa, fb, fc)
        half_margin = margin / 2
        x = a + clamp(fraction, half_margin, 1 - half_margin) * width
        # A bracket that spans more than a factor of e^3 is bisected on a log scale.
        x = np.where(np.abs(np.log(a / b)) > 3, np.sqrt(a) * np.sqrt(b), x)
        x = np.where(moving, x, a)
        fx = np.where(moving, excess(x), fa)
        replaces_a = (fx >= 0) == (fa >= 0)
        c, fc = np.where(replaces_a, a, b), np.where(replaces_a, fa, fb)
        b, fb = np.where(replaces_a, b, a), np.where(replaces_a, fb, fa)
        a, fa = x, fx
    below = np.where(unbracketed, np.where(going_up, a, 0.0), np.minimum(a, b))
    above = np.where(unbracketed, np.where(going_up, np.inf, a), np.maximum(a, b))
    return Bracket(below, above)


def _next_fraction(
    a: Array, b: Array, c: Array, fa: Array, fb: Array, fc: Array
) -> Array:
    """Return how far from a towards b to try next, by Chandrupatla's rule.

    That is the root of the inverse quadratic through the three points, if the quadratic is
    monotonic between them, and otherwise one half.
    """
    xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
    is_monotonic = (phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi)
    interpolated = fa / (fb - fa) * fc / (fb - fc)
    interpolated += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return np.where(is_monotonic, interpolated, 0.5)


@quiet
def convex_root(newton_step: Callable[[Array], Array], start: Array) -> Array:
    """Return the positive root of an increasing convex function, approached from above.

    `newton_step(x)` is the function's value divided by its slope. A tangent lies under a convex
    function, so every Newton iterate is at or above the root, wherever it starts.
    """
    x = start
    for _ in range(100):
        change = newton_step(x)
        x = x - change
        # Convergence is quadratic, so the error left is about the square of this.
        if not (np.abs(change) > 1e-7 * x).any():
            break
    return x


@quiet
def smallest_integer(
    works: Callable[[Array], Array], limit: float, guess: Numbers = np.nan
) -> Array:
    """Return the smallest whole n in [1, limit] for which `works(n)` is true, or NaN if none is.

    This is a binary search, so it takes `works` to stay true as n grows. Otherwise the result
    is some n that works where n - 1 does not. A right `guess` is confirmed in two calls.
    """
    start = clamp(np.ceil(np.nan_to_num(floats(guess), nan=limit)), 1, limit)
    passed = works(start)
    # `low` fails, or is 0. `high` works, or is limit + 1.
    low, high = np.where(passed, 0.0, start), np.where(passed, start, limit + 1)
    probe = np.where(passed, start - 1, start + 1)
    while (undecided := high - low > 1).any():
        passed = works(clamp(probe, 1, limit))
        low = np.where(undecided & ~passed, probe, low)
        high = np.where(undecided & passed, probe, high)
        # A wide bracket is bisected on a log scale.
        probe = np.floor(
            np.where(high > 4 * (low + 1), np.sqrt((low + 1) * high), (low + high) / 2)
        )
    return np.where(high > limit, np.nan, high)


@quiet
def minimise_unimodal(
    cost: Callable[[Array], Array], low: Numbers, high: Numbers
) -> tuple[Array, Array]:
    """Return a point near the minimum of a unimodal cost on [low, high], and the cost there.

    This is a golden-section search. The cost may be infinite on the left of the interval, but
    not on the right.
    """
    golden = (np.sqrt(5) - 1) / 2
    # The bracket's endpoints are named for their distance from the best point so far.
    far, near = floats(low), floats(high)
    best = far + golden * (near - far)
    best_cost = cost(best)
    for _ in range(48):  # which narrows the bracket to 1e-10 of its width
        trial = best + (1 - golden) * (far - best)
        trial_cost = cost(trial)
        # While the cost is infinite, the way out is to the right.
        better = (trial_cost < best_cost) | (np.isinf(best_cost) & (trial > best))
        far, near = np.where(better, far, near), np.where(better, best, trial)
        best = np.where(better, trial, best)
        best_cost = np.where(better, trial_cost, best_cost)
    return best, best_cost
