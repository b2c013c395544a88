"""Whether a stream's first values are too alike for a gate's verdict to stand."""

from collections.abc import Mapping

import numpy as np

from catoni_cli.analysis.doubts import TOO_ALIKE, UNLESS
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.order import variance_factors
from catoni_cli.analysis.watching.arms import Arm
from catoni_cli.analysis.watching.looks import Key, Looks
from catoni_cli.analysis.watching.roster import Roster
from catoni_cli.numerics.arrays import Array, floats


def factors_of(looks: Looks, arms: Mapping[Key, Arm], roster: Roster) -> Array:
    """Each series' variance factor; for a comparison, the larger of its arms'."""
    heads = [arm.head for arm in arms.values()]
    part = Arranged(np.array([one.size for one in heads]), np.concatenate(heads))
    # Not `gated`: the series share one allowance of values, so that memory is bounded.
    own = dict(zip(arms, variance_factors([part], [None], gated=False)[0], strict=True))
    return floats(
        [
            max(own[group, column], own.get((roster.baseline(group), column), 1))
            for group, column in looks.series()
        ]
    )


def too_alike(factor: float, comparing: bool) -> str:
    remedy = (
        "--cluster COL, on several runs of each"
        if comparing
        else "--block N or --cluster COL"
    )
    return (
        f"{TOO_ALIKE.format(factor)}, and that could change the verdict; "
        f"use mean with {remedy}, {UNLESS}"
    )
