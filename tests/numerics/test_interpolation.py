"""Chebyshev interpolation, against the function's own values."""

import numpy as np
import pytest

from catoni_cli.numerics.interpolation import interpolate


@pytest.mark.parametrize(
    ("ratio", "points", "points_evaluated"),
    [(1.25, 600, 20), (2.7, 600, 20), (100, 600, 600), (1.25, 50, 50)],
)
def test_a_sum_of_logarithms_is_reproduced(ratio, points, points_evaluated):
    # Some of the singularities, at y = i / slope, are as near to each row as they can be.
    slopes = np.geomspace(1e-4, 1, 41) * (-1) ** np.arange(41)
    sizes = []

    def function(y):
        sizes.append(y.shape[1])
        return np.log(1 + 1j * y[:, :, None] * slopes).sum(axis=2)

    y = np.outer([0.5, 30, 2000], np.linspace(1, ratio, points))
    interpolated = interpolate(function, y)
    assert sizes == [points_evaluated]
    np.testing.assert_allclose(interpolated, function(y), rtol=1e-13)
