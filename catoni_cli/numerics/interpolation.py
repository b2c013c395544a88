"""Evaluate a costly, smooth function at many points, from its values at a few."""

from collections.abc import Callable

import numpy as np

from catoni_cli.numerics.arrays import Array

_NODE_COUNT = 20
# With fewer points than this, interpolating saves no time.
_MIN_POINTS = 100
# This is half the length of an interval of log y. The function is analytic within pi/2 of
# that interval, so the error falls by a factor of about 6.4 with each node, to about 1e-16.
_MAX_HALF_LENGTH = 0.5


def interpolate(function: Callable[[Array], Array], y: Array) -> Array:
    """Return `function(y)` to within rounding error, by Chebyshev interpolation in log y.

    The function must be analytic wherever Re y > 0, and grow no faster than y^2, as a sum of
    terms log(1 + i y b) with real b does. It takes and returns arrays of shape (rows, points).
    Each row of `y` is positive and ascending, and so is each row that the function is given.
    """
    logs = np.log(y)
    middle = (logs[:, -1:] + logs[:, :1]) / 2
    half_length = logs[:, -1:] - middle
    if y.shape[1] < _MIN_POINTS or half_length.max() > _MAX_HALF_LENGTH:
        return function(y)
    degrees = np.arange(_NODE_COUNT)
    angles = np.pi * (degrees[::-1] + 0.5) / _NODE_COUNT
    at_nodes = function(np.exp(middle + half_length * np.cos(angles)))
    # The Chebyshev polynomial of degree k is cos(k * angle) at the position cos(angle).
    coefficients = at_nodes @ np.cos(np.outer(angles, degrees)) * (2 / _NODE_COUNT)
    coefficients[:, 0] /= 2
    # Imported here to save start-up time, since a small sample never gets this far.
    from numpy.polynomial.chebyshev import chebval

    positions = (logs - middle) / half_length
    return np.asarray(chebval(positions, coefficients.T[:, :, None], tensor=False))
