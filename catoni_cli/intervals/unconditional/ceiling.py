"""Upper bounds on G over whole cells of a curve of constant contrast."""

import numpy as np

from catoni_cli.intervals.unconditional.tail import Tail
from catoni_cli.numerics.arrays import Array, floats, quiet

# Past either of these, a cell takes the first-order bound. The first leaves out cells
# at or next to 0 and 1, whose logits would magnify rounding. The second is for speed.
_LONGEST_LOGIT_STEP = 2.0
_LARGEST_BULGE = 1.0


@quiet
def ceilings(tail: Tail, owners: Array, contrast: Array, cells: Array) -> Array:
    """Never below G on each cell. Row 0 of `cells` has their starts, row 1 their stops."""
    box = tail.box.take(owners)
    rates1, rates2 = box.curve(contrast, cells)
    logits1, logits2 = _logit(rates1), _logit(rates2)

    # In logits the curve is convex if the contrast is positive, and so under its chord.
    # Otherwise it is concave, and over its chord by at most twice the gap at the middle.
    middle = _logit(box.scale.shifted(_expit(logits2.mean(axis=0)), contrast))
    lift = 2 * np.maximum(middle - logits1.mean(axis=0), 0)
    lifted1 = _expit(logits1 + lift)

    step1, step2 = logits1[1] - logits1[0], logits2[1] - logits2[0]
    bulge = _bulge(tail.n1[owners], lifted1, step1) + _bulge(
        tail.n2[owners], rates2, step2
    )
    # The NaN of a cell that touches 0 or 1 fails these comparisons.
    short = (np.maximum(step1, step2) <= _LONGEST_LOGIT_STEP) & np.isfinite(lift)
    smooth = short & (bulge <= _LARGEST_BULGE)

    # G rises with the first rate and falls with the second, so a corner bounds any cell.
    at_corner_or_start = tail(
        owners, np.where(smooth, lifted1[0], rates1[1]), rates2[0]
    )
    bounds = at_corner_or_start.copy()
    if smooth.any():
        at_stop = tail(owners[smooth], lifted1[1, smooth], rates2[1, smooth])
        larger_end = np.maximum(at_corner_or_start[smooth], at_stop)
        bounds[smooth] = larger_end * np.exp(bulge[smooth])
    return bounds


def _bulge(n: Array, rates: Array, step: Array) -> Array:
    """One sample's share of how far log G can pass its larger end on a straight segment.

    log G + sum of n log(1 + e^logit) is convex in the logits, being the log of a sum of
    exponentials. The term added has second derivative n p (1 - p).
    """
    nearest_half = np.clip(0.5, rates[0], rates[1])
    return floats(n * nearest_half * (1 - nearest_half) * step**2 / 8)


def _logit(rates: Array) -> Array:
    return floats(np.log(rates / (1 - rates)))


def _expit(logits: Array) -> Array:
    return floats(1 / (1 + np.exp(-logits)))
