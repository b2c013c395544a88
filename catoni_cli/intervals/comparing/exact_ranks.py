"""Compare the quantiles of two independent samples, by the exact law of two counts."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import places_of_each
from catoni_cli.intervals.comparing.contrast import FromEnds, rough_contrast
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.method import ARC_OFFSET
from catoni_cli.intervals.quantiles.quantile import OrderStatistics
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import normal_quantile, normal_tail
from catoni_cli.numerics.special import log_binomial_mass

_SLACK = 1e-9  # relative, and far above the rounding of a chance or a score
_NEGLIGIBLE = 1e-12  # of eps: counts this rare are merged with the count 0


class Counts(NamedTuple):
    """A binomial law, from the count 0 up. The first and last stand for all beyond them."""

    counts: Array
    up_to: Array  # the chance of each count or less
    squares: Array  # of the scores, which fall from infinity


@quiet
def _counts(n: float, p: float, rest: float, offset: float, eps: float) -> Counts:
    masses = np.exp(log_binomial_mass(np.arange(n + 1), n, p, rest))
    up_to = np.cumsum(masses)
    middles = up_to - masses / 2
    first = max(int(np.searchsorted(up_to, eps * _NEGLIGIBLE)), 1)
    # From here on, every score is 0.
    last = int(np.searchsorted(middles, normal_tail(floats(-offset))))
    counts = np.arange(first, max(first, min(last, int(n))) + 1)
    scores = floats(
        [normal_quantile(one) for one in middles[counts].clip(max=1 - _SLACK).tolist()]
    )
    return Counts(
        np.r_[0, counts],
        np.r_[up_to[counts - 1], 1.0],
        np.r_[np.inf, np.maximum(scores + offset, 0) ** 2],
    )


def _offsets(n1: float, n2: float, q: float) -> tuple[float, float]:
    spread = math.sqrt(min(n1, n2) * q * (1 - q))
    offset = min(max(spread / 3, 1), ARC_OFFSET)
    return offset * math.sqrt(n2 / (n1 + n2)), offset * math.sqrt(n1 / (n1 + n2))


def _keeps_zero(sizes: Array, q: float, eps: float) -> Array:
    """Whether a count of 0, in either sample, is too likely to be dropped."""
    first, second = np.exp(sizes * [math.log1p(-q), math.log(q)]).T
    return np.asarray((first + second - first * second) * (1 + _SLACK) > eps)


@lru_cache(maxsize=4096)
def _edge_of_kept(n1: float, n2: float, q: float, eps: float) -> Array:
    """The least pairs of counts (k, j) that are kept, in two rows, where 0 is not."""
    rest, (d1, d2) = complement(q), _offsets(n1, n2, q)
    first, second = _counts(n1, q, rest, d1, eps), _counts(n2, rest, q, d2, eps)
    masses, rising = np.diff(first.up_to), -second.squares

    def dropped_beside(square: float) -> Array:
        """For each of the first's counts but 0, how many of the second's score above this."""
        return rising.searchsorted(first.squares[1:] - square)

    def rare(square: float) -> bool:
        chance = first.up_to[0] + masses @ second.up_to[dropped_beside(square) - 1]
        return bool(chance * (1 + _SLACK) <= eps)

    # At first, only the counts of 0 are dropped.
    low, high = 0.0, first.squares.item(1) + second.squares.item(1) + 1
    while high - low > _SLACK * (1 + high):
        middle = (low + high) / 2
        low, high = (low, middle) if rare(middle) else (middle, high)
    # Equal scores stay together, whatever their rounding.
    dropped = dropped_beside(high * (1 + _SLACK))
    steps = np.flatnonzero(np.diff(dropped, prepend=second.counts.size))
    return floats([first.counts[1:][steps], second.counts[dropped[steps]]])


class _Theorem:
    """It has a name of its own, so that --explain can show it beside the arc's."""

    method = "combined, by exact counts"
    idea = (
        "The numbers of values beyond the two true quantiles are independent counts of coin "
        "flips, so rule out the rarest pairs of counts, and take the worst of the rest."
    )
    statement = (
        "with K ~ Binomial({n1}, {q}) and J ~ Binomial({n2}, 1 - {q}), score (K, J) by the "
        "length of (max(z_K + {d1}, 0), max(z_J + {d2}, 0)), where z is a count's mid-p normal "
        "score, and drop the highest scores while their chance is at most {eps1}; the lower "
        "end is the least contrast, over the pairs kept, of the first sample's K-th smallest "
        "value and the second's J-th largest. If a count of 0 is kept, each sample's own end "
        "just gets 1 - sqrt(1 - {eps1}). The upper end mirrors it"
    )
    source = DERIVED


class ExactRanks(FromEnds):
    """`Combined` for order statistics, with exact sums in place of its normal arc."""

    base: OrderStatistics

    method = "combined"
    LARGEST_SAMPLE = 10_000  # beyond it, the arc is as good

    def worst_ends(self, data: TwoSamples, level: Level) -> Array:
        ends, sizes, arms = np.empty((2, len(data))), data.sizes, data.arms
        lacking = _keeps_zero(sizes, self.base.q, level.per_end)
        if lacking.any():  # a range may still give an end
            ends[:, lacking] = self.own_ends(data.take(np.flatnonzero(lacking)), level)
        for at in places_of_each(sizes @ [1, 1j]):  # complex numbers sort as pairs
            if lacking[at[0]]:
                continue
            n1, n2 = sizes[at[0]].tolist()
            k, j = _edge_of_kept(n1, n2, self.base.q, level.per_end)
            lower = _ranked(arms.low, data.firsts[at], k)
            upper = _ranked(arms.high, data.seconds[at], n2 + 1 - j)
            worst = rough_contrast(lower, upper, self.ratio).argmin(axis=1)
            ends[:, at] = floats([lower, upper])[:, np.arange(at.size), worst]
        return ends

    def rests_on_own_ends(self, data: TwoSamples, level: Level) -> Array:
        lower, upper = (
            _keeps_zero(sizes, self.base.q, level.per_end)
            for sizes in (data.sizes, data.sizes[:, ::-1])
        )
        return {"lower": lower, "upper": upper, "both": lower | upper}[level.side]

    def working(self, data: TwoSamples, level: Level) -> Working:
        n1, n2 = data.sizes[0]
        d1, d2 = _offsets(n1, n2, self.base.q)
        numbers = super().working(data, level).numbers
        return Working(_Theorem(), {**numbers, "q": self.base.q, "d1": d1, "d2": d2})


def _ranked(arms: Samples, wanted: Array, ranks: Array) -> Array:
    used, index = np.unique(wanted, return_inverse=True)
    return floats(arms.take(used).ranked(np.tile(ranks, (used.size, 1)))[index])
