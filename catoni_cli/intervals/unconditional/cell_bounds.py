"""Upper bounds on the tail probability G over whole cells of a curve of rates.

G(p1, p2) is the probability of an outcome that ranks at least as high as the one observed.
To rule out a contrast (a difference or ratio of the rates), G must be small at every point
of the curve with that contrast, and not just on a grid. So the curve is cut into cells, and
G is bounded on each in one of two ways:

- G rises with p1 and falls with p2, so its value at one corner bounds any cell.
- On a short cell, convexity in the rates' logits gives a much tighter bound.

See the proof of `unconditional` in docs/theorems/comparisons.md.
"""

import numpy as np

from catoni_cli.intervals.unconditional.tail import TailProbability
from catoni_cli.numerics.arrays import Array, floats, quiet

# A cell that exceeds either of these takes the corner bound. The first leaves out cells at
# or next to a rate of 0 or 1, whose logits would magnify rounding. The second is for speed.
_MAX_LOGIT_STEP = 2.0
_MAX_BULGE = 1.0


@quiet
def bound_tail_on_cells(
    tail: TailProbability, comparisons: Array, contrast: Array, cells: Array
) -> Array:
    """Return an upper bound on G over each cell.

    `cells` has shape (2, cells): the positions on the curve at which they start, and those
    at which they stop. `comparisons` and `contrast` say which curve each cell is on.
    """
    box = tail.box.take(comparisons)
    rates1, rates2 = box.curve(contrast, cells)  # each has the shape of `cells`
    logits1, logits2 = _logit(rates1), _logit(rates2)

    # The convexity bound is for a straight segment in the logits, so find one whose p1 is
    # nowhere below the curve's. With a positive contrast the curve is convex, and its chord
    # will do. Otherwise it is concave, and above its chord by at most twice the gap at the
    # middle, so the chord is lifted by that much.
    middle_rates2 = _expit(logits2.mean(axis=0))
    middle_logits1 = _logit(box.scale.shifted(middle_rates2, contrast))
    lift = 2 * np.maximum(middle_logits1 - logits1.mean(axis=0), 0)
    lifted_rates1 = _expit(logits1 + lift)

    step1, step2 = logits1[1] - logits1[0], logits2[1] - logits2[0]
    bulge1 = _bulge(tail.n1[comparisons], lifted_rates1, step1)
    bulge2 = _bulge(tail.n2[comparisons], rates2, step2)
    bulge = bulge1 + bulge2
    # A cell that touches 0 or 1 has a NaN or an infinity here, and fails these tests.
    is_short = (np.maximum(step1, step2) <= _MAX_LOGIT_STEP) & np.isfinite(lift)
    by_convexity = is_short & (bulge <= _MAX_BULGE)

    # One call gives G at the segment's start for those cells, and at the corner for the others.
    start_or_corner1 = np.where(by_convexity, lifted_rates1[0], rates1[1])
    bounds = tail(comparisons, start_or_corner1, rates2[0])
    if by_convexity.any():
        at_start = bounds[by_convexity]
        at_stop = tail(
            comparisons[by_convexity],
            lifted_rates1[1, by_convexity],
            rates2[1, by_convexity],
        )
        growth = np.exp(bulge[by_convexity])
        bounds[by_convexity] = np.maximum(at_start, at_stop) * growth
    return bounds


def _bulge(n: Array, rates: Array, logit_step: Array) -> Array:
    """Return one sample's part of how far log G can rise above both endpoints of a segment.

    Adding n log(1 + e^logit) for each sample makes log G convex in the logits, since it is
    then the log of a sum of exponentials. That term's second derivative is n p (1 - p), so it
    falls below its own chord by at most n p (1 - p) step^2 / 8, at the p nearest to 1/2.
    """
    nearest_half = np.clip(0.5, rates[0], rates[1])
    return floats(n * nearest_half * (1 - nearest_half) * logit_step**2 / 8)


def _logit(rates: Array) -> Array:
    return floats(np.log(rates / (1 - rates)))


def _expit(logits: Array) -> Array:
    return floats(1 / (1 + np.exp(-logits)))
