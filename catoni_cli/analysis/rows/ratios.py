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
def residuals(top: Arranged, bottom: Arranged, *, gated: bool) -> Arranged:
    """Each numerator less the ratio times its denominator, for the check on row order.

    The ratio's error is that of their mean. With no gate, only the first rows are used.
    """
    longest = head_length(1, gated=gated)
    if top.sizes.max() > longest:
        left_out = np.maximum(top.sizes - longest, 0)
        runs = np.column_stack([top.sizes - left_out, left_out]).ravel()
        kept = np.tile([True, False], top.sizes.size).repeat(runs)
    else:
        kept = np.ones(top.least.size, dtype=bool)
    if top.most is not None and bottom.most is not None:  # a filling is no evidence
        kept &= (top.least == top.most) & (bottom.least == bottom.most)
    top, bottom = top.only(kept), bottom.only(kept)
    sizes = top.sizes[top.sizes > 0]
    starts = np.cumsum(sizes) - sizes
    ratios = np.add.reduceat(top.least, starts) / np.add.reduceat(bottom.least, starts)
    # In place, since there may be many millions.
    expected = np.nan_to_num(ratios, posinf=0).repeat(sizes)
    expected *= bottom.least
    return Arranged(top.sizes, np.subtract(top.least, expected, out=expected))
