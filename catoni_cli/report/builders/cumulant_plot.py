"""Describe the plot of a distribution's cumulant generating function, psi(lambda)."""

import numpy as np

from catoni_cli.bounds.chernoff import cumulant_table
from catoni_cli.model.distribution import Distribution
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import Curve, Picture

_CURVE_POINTS = 61


def cumulant_picture(distribution: Distribution, tilts: Array) -> Picture:
    """Plot psi and the variance proxies v_bar and v_sup, over the range of lambda in `tilts`.

    The points between the tilts are computed too, since psi is far from straight. A single
    tilt is joined to 0.
    """
    low, high = tilts.min(), tilts.max()
    if low == high:
        low = 0.0
    grid = np.union1d(np.linspace(low, high, _CURVE_POINTS), tilts)
    table = cumulant_table(distribution, grid)
    curves = [Curve(name, grid, table[name]) for name in ("psi", "v_bar", "v_sup")]
    omissions = []
    if np.isinf(table["psi"]).any():
        omissions.append("The curves stop where psi is infinite.")
    return Picture(
        curves, "lambda", "psi and the variance proxies", omissions=omissions
    )
