"""The units of a ratio of totals: each row's numerator, beside its denominator."""

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.order import head_length
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.numerics.arrays import Array, quiet, require


def numerators_and_denominators(found: Gathered) -> tuple[PairedSamples, Array]:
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
    return data, data.ratios


@quiet
def residuals(top: Arranged, bottom: Arranged) -> Arranged:
    """What the ratio leaves of each sample's first numerators. Its error is their mean's."""
    sizes = np.minimum(top.sizes, head_length(1, gated=True))
    owners = np.repeat(np.arange(sizes.size), sizes)
    left_out = top.sizes - sizes
    rows = np.arange(owners.size) + (np.cumsum(left_out) - left_out)[owners]
    if top.most is not None and bottom.most is not None:  # a filling is no evidence
        seen = top.least[rows] == top.most[rows]
        seen &= bottom.least[rows] == bottom.most[rows]
        rows, owners = rows[seen], owners[seen]
    x, y = top.least[rows], bottom.least[rows]
    ratios = np.nan_to_num(np.bincount(owners, x) / np.bincount(owners, y), posinf=0)
    return Arranged(np.bincount(owners, minlength=sizes.size), x - ratios[owners] * y)
