"""The units of a ratio of totals: each row's numerator, beside its denominator."""

from typing import Any

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.intervals.paired_samples import PairedSamples
from catoni_cli.numerics.arrays import Array, quiet, require


@quiet
def numerators_and_denominators(found: Gathered) -> tuple[Any, Array]:
    """The samples that have values, and each one's own ratio."""
    pairs = [
        one
        for one in zip(found.columns, found.companions, strict=True)
        if one[0].least.size
    ]
    sizes = np.concatenate([top.sizes for top, _ in pairs])

    def stacked(name: str) -> Array:
        rows = np.empty((2, sizes.sum()))
        for row, parts in zip(rows, zip(*pairs, strict=True), strict=True):
            np.concatenate([getattr(part, name) for part in parts], out=row)
        return rows

    least = most = stacked("least")
    require(
        least.min() >= 0, "--per needs values that are not negative, in both columns"
    )
    if found.missing.any() and found.transform.missing.fills:
        most = stacked("most")
    counts = [top.counts for top, _ in pairs if top.counts is not None]
    edges = np.r_[0, np.cumsum(sizes[sizes > 0])]
    data = PairedSamples(least, most, edges, np.concatenate(counts) if counts else None)
    tops, bottoms = data.middles
    return data, tops / bottoms


@quiet
def residuals(top: Arranged, bottom: Arranged) -> Arranged:
    """What the ratio leaves of each numerator. Its error is the error of their mean."""
    starts = (np.cumsum(top.sizes) - top.sizes)[top.sizes > 0]
    if not starts.size:
        return top
    totals = [np.add.reduceat(part.least, starts) for part in (top, bottom)]
    ratios = np.nan_to_num(totals[0] / totals[1], posinf=0).repeat(
        top.sizes[top.sizes > 0]
    )
    least = top.least - ratios * bottom.least
    if top.most is None or bottom.most is None:
        return Arranged(top.sizes, least)
    filled = (top.least != top.most) | (bottom.least != bottom.most)
    return Arranged(top.sizes, least, np.where(filled, np.inf, least))
