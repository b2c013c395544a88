"""From counts to wealth, and from wealth to the means that it rules out."""

from itertools import pairwise

import numpy as np

from catoni_cli.intervals.streams.bets import Bets
from catoni_cli.intervals.streams.tallies import GridShares, Tallies
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.solve import crossing

_POINTS_AT_ONCE = 2048  # times the stakes, this stays in the cache
_TOLERANCE = 1e-5  # of an end's distance from the centre
_FIRST_STRIDE = 1.15  # about how far off a first guess is
_MARGIN, _MARGIN_PER_VALUE = 1e-9, 1e-14  # for rounding in a log wealth


def _surplus(log_wealths: Array, logs: Array | float, n: Array) -> Array:
    """The mixture's log wealth beyond L. From 0 up, the mean is ruled out."""
    top = log_wealths.max(axis=0)
    # `sum` would add in another order for one column than for several.
    total = np.exp(log_wealths - top).cumsum(axis=0)[-1]
    return floats(top + np.log(total) - logs - _MARGIN - _MARGIN_PER_VALUE * n)


def surplus_at(
    bets: Bets, tallies: Tallies, means: Array, logs: Array, sign: int
) -> Array:
    """For each tally, against a mean and at a level of its own."""
    edges, each = tallies.edges, means.repeat(tallies.sizes)
    wealths = np.empty((bets.log_weights.size, means.size))
    firsts = np.flatnonzero(np.diff(edges[:-1] // _POINTS_AT_ONCE, prepend=-1))
    for first, last in pairwise([*firsts.tolist(), means.size]):
        part = slice(edges[first], edges[last])
        gains = bets.log_gains(tallies.points[part], each[part], sign)
        gains *= tallies.counts[part]
        starts = edges[first:last] - edges[first]
        wealths[:, first:last] = np.add.reduceat(gains, starts, axis=1)
    wealths -= tallies.n * bets.log_costs(tallies.variance_shares)
    return _surplus(wealths + bets.log_weights[:, None], logs, tallies.n)


def ends_of(bets: Bets, tallies: Tallies, logs: Array, sign: int) -> Array:
    """For each tally, the nearest mean that is ruled out, times the sign; or -inf.

    Each depends on its own tally alone, whichever others are solved with it.
    """
    if not logs.size:
        return logs
    search = bets.search(tallies, logs, sign)
    tried, found = np.full(logs.size, np.nan), np.empty(logs.size)

    def excess(steps: Array) -> Array:
        moved = steps != tried
        means = bets.away(search.anchors[moved], steps[moved], sign)
        found[moved] = surplus_at(bets, tallies.take(moved), means, logs[moved], sign)
        tried[:] = steps
        return found.copy()

    steps = crossing(
        excess,
        search.steps,
        limit=search.most_steps,
        tolerance=_TOLERANCE,
        stride=_FIRST_STRIDE,
    ).above
    ends = sign * bets.away(search.anchors, steps, sign)
    return np.where(np.isfinite(steps), ends, -np.inf)


def followed(
    bets: Bets,
    wealth: Array,
    split: GridShares,
    variance_shares: Array | None,
    mean: float,
    sign: int,
    log: float,
    n: int,
) -> tuple[Array, int | None]:
    """Test one mean at each value after the first n.

    Returns each stake's log wealth, and the size at which the mean is ruled out, if it is.
    """
    for start in range(0, split.left.size, _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        left, right, share = (one[part] for one in split)
        gains = bets.log_gains(left, mean, sign) * (1 - share)
        if share.any():
            gains += bets.log_gains(right, mean, sign) * share
        gains -= bets.log_costs(
            np.ones(1) if variance_shares is None else variance_shares[part]
        )
        gains[:, 0] += wealth
        path = gains.cumsum(axis=1)
        wealth = path[:, -1].copy()
        # A mixture is at most its largest part times their number, which is quick to see.
        near = np.flatnonzero(path.max(axis=0) >= log - np.log(wealth.size))
        sizes = n + start + 1 + near
        if (crossed := sizes[_surplus(path[:, near], log, sizes) >= 0]).size:
            return wealth, int(crossed[0])
    return wealth, None
