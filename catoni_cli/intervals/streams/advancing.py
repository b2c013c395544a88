"""Advance many streams at once. No state is changed in place, so a step can be undone.

A pair of ends is held as (lower, -upper): the tighter of two is then always the larger.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.intervals.streams.bets import Bets
from catoni_cli.intervals.streams.rules import DRIFT, DRIFT_LOOKS, LOOKS, Rules
from catoni_cli.intervals.streams.tallies import NOTHING, Tallies, Tally
from catoni_cli.intervals.streams.wealth import ends_of, followed, surplus_at
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, quiet

SIGNS = (1, -1)
Flank: TypeAlias = tuple[Bets, int]  # one of the mixtures, and a sign
_STREAMS_AT_ONCE = 256  # their looks are all in memory together


class RunningEnds(NamedTuple):
    """Each is a pair of ends, or a row of such pairs for several moments."""

    kept: Array  # the intersection of all the looks so far
    current: Array  # of the last look
    wide: Array  # the intersection at the level for drift

    @property
    def drifted(self) -> Array:
        return _crossed(self.wide)

    @property
    def emptied(self) -> Array:
        return _crossed(self.kept)

    def shown(self, mean: Array | float) -> "ShownEnds":
        """The intersection, or the current ends where that leaves out the running mean.

        Those are widened if they leave it out too. Either step only adds means, so
        the guarantee stands.
        """
        point = np.stack([mean, np.negative(mean)], axis=-1)
        replaced = self.emptied | (self.kept > point).any(axis=-1)
        current = np.fmin(self.current, point)
        ends = np.where(replaced[..., None], current, self.kept)
        widened = replaced & (self.current > point).any(axis=-1)
        return ShownEnds(*self._apart(ends), *self._apart(current), replaced, widened)

    def _apart(self, ends: Array) -> tuple[Array, Array]:
        ends = np.where(self.drifted[..., None], np.nan, ends)
        return ends[..., 0], 0 - ends[..., 1]


class ShownEnds(NamedTuple):
    """They hold the running mean, or are NaN after drift."""

    lower: Array
    upper: Array
    current_lower: Array
    current_upper: Array
    replaced: Array  # by the current ones
    widened: Array


def _crossed(ends: Array) -> Array:
    return np.asarray(ends[..., 0] > -ends[..., 1])


class Stream(NamedTuple):
    """All that is remembered of the values so far."""

    log: float  # L
    n: int
    looked_at: int  # n at the last look
    ends: RunningEnds
    tallies: dict[Flank, Tally]
    wealths: dict[tuple[Flank, float], Array]  # against thresholds not yet ruled out
    variance_shares: float = 0.0  # their sum, if its feeds give them

    @staticmethod
    def fresh(rules: Rules, level: Level) -> "Stream":
        flanks = [(bets, sign) for bets in rules.bets for sign in SIGNS]
        whole = np.array([rules.known.low, -rules.known.high], dtype=float)
        wealths = {
            (flank, threshold): flank[0].log_weights
            for flank in flanks
            for threshold in rules.thresholds
        }
        tallies = dict.fromkeys(flanks, Tally())
        return Stream(
            rules.log(level), 0, 0, RunningEnds(whole, whole, whole), tallies, wealths
        )


class Feed(NamedTuple):
    """A stream's next values. The lower end bets on `least`, and the upper on `most`."""

    stream: Stream
    least: Array = NOTHING
    most: Array = NOTHING
    asked: Array | None = None  # the sizes at which the ends are wanted; None for all
    variance_shares: Array | None = None  # of the variance, for each value; else 1


class Course(NamedTuple):
    """A stream after its feed, and its ends before the feed and at each look."""

    stream: Stream
    looks: Array
    ends: RunningEnds

    @staticmethod
    def still(stream: Stream) -> "Course":
        return Course(stream, NOTHING, RunningEnds(*(one[None] for one in stream.ends)))

    def at(self, sizes: Array) -> RunningEnds:
        """Only for sizes that were asked for, and the last."""
        places = self.looks.searchsorted(sizes, side="right")
        return RunningEnds(*(one[places] for one in self.ends))


class _Counted(NamedTuple):
    """A feed once its values are counted. The arrays have an entry for each look."""

    stream: Stream
    looks: Array
    wanted: Array
    for_drift: Array
    tallies: dict[Flank, Tallies]
    ruled_out: list[tuple[int, int, float]]  # the size, the sign and the threshold


@quiet
def advance(
    rules: Rules, feeds: Sequence[Feed], *, renew: bool = False
) -> list[Course]:
    """With `renew`, each stream gets a look at its last value, due or not."""
    courses = []
    for start in range(0, len(feeds), _STREAMS_AT_ONCE):
        pack = feeds[start : start + _STREAMS_AT_ONCE]
        counted = [_counted(rules, feed, renew) for feed in pack]
        solved = iter(_solved(rules, [one for one in counted if one.looks.size]))
        courses += [
            next(solved) if one.looks.size else Course.still(one.stream)
            for one in counted
        ]
    return courses


def _between(schedule: Array, after: int, last: int) -> Array:
    start, stop = schedule.searchsorted((after, last), side="right")
    return schedule[start:stop]


def _counted(rules: Rules, feed: Feed, renew: bool) -> _Counted:
    stream, n = feed.stream, feed.stream.n + feed.least.size
    # With no new value, a look finds nothing new, unless it is drift behind crossed ends.
    stale = renew and (n > stream.looked_at or bool(stream.ends.emptied))
    if not (feed.least.size or stale) or stream.ends.drifted:
        return _Counted(stream._replace(n=n), NOTHING, NOTHING, NOTHING, {}, [])

    splits = {}
    for bets in rules.bets:
        splits[bets, 1] = splits[bets, -1] = bets.split(feed.least)
        if feed.most is not feed.least:
            splits[bets, -1] = bets.split(feed.most)
    wealths, ruled_out = {}, []
    tested = stream.wealths if rules.thresholds else {}
    for (flank, threshold), wealth in tested.items():
        bets, sign = flank
        wealth, size = followed(
            bets,
            wealth,
            splits[flank],
            feed.variance_shares,
            threshold,
            sign,
            stream.log,
            stream.n,
        )
        if size is None:
            wealths[flank, threshold] = wealth
        else:
            ruled_out.append((size, sign, threshold))

    drift_looks = _between(DRIFT_LOOKS, stream.n, n)
    looks = drift_looks if rules.drift_only else _between(LOOKS, stream.n, n)
    if extra := [size for size, _, _ in ruled_out] + ([n] if renew else []):
        looks = np.union1d(looks, extra)
    for_drift = np.zeros(looks.size, dtype=bool)
    for_drift[looks.searchsorted(drift_looks)] = True
    for_drift[-1:] |= renew

    tallies: dict[Flank, Tally] = {}
    at_looks: dict[Flank, Tallies] = {}
    for (bets, sign), tally in stream.tallies.items():
        twin = bets, 1
        if sign < 0 and feed.most is feed.least and tally is stream.tallies[twin]:
            tallies[bets, sign], at_looks[bets, sign] = tallies[twin], at_looks[twin]
        else:
            tallies[bets, sign], at_looks[bets, sign] = tally.extended(
                splits[bets, sign], stream.n, looks
            )
    if feed.variance_shares is not None or stream.variance_shares:
        new = NOTHING if feed.variance_shares is None else feed.variance_shares
        sums = np.r_[stream.variance_shares, new].cumsum()
        averages = sums[looks.astype(int) - stream.n] / looks
        for flank, own in at_looks.items():
            at_looks[flank] = own._replace(variance_shares=averages)
        stream = stream._replace(variance_shares=float(sums[-1]))
    stream = stream._replace(n=n, tallies=tallies, wealths=wealths)
    wanted = _wanted(looks, feed.asked)
    return _Counted(stream, looks, wanted, for_drift, at_looks, ruled_out)


def _wanted(looks: Array, asked: Array | None) -> Array:
    """The last look, and the last one up to each size that is asked for."""
    wanted = np.full(looks.size + 1, asked is None)
    wanted[-1] = True
    if asked is not None:
        wanted[looks.searchsorted(asked, side="right")] = True
    return wanted[1:]


def _solved(rules: Rules, counted: list[_Counted]) -> list[Course]:
    if not counted:
        return []
    sizes = [one.looks.size for one in counted]
    logs = np.repeat([one.stream.log for one in counted], sizes)
    kept = np.repeat([one.stream.ends.kept for one in counted], sizes, axis=0)
    wanted = np.concatenate([one.wanted for one in counted])
    for_drift = np.concatenate([one.for_drift for one in counted])
    drift_logs = np.full(np.count_nonzero(for_drift), rules.log(DRIFT))
    whole = rules.known.low, -rules.known.high
    own, wide = (np.full((logs.size, 2), whole, dtype=float) for _ in range(2))
    for bets in rules.bets:
        for side, sign in enumerate(SIGNS):
            tallies = Tallies.joined([one.tallies[bets, sign] for one in counted])
            found = ends_of(bets, tallies.take(for_drift), drift_logs, sign)
            wide[for_drift, side] = np.maximum(wide[for_drift, side], found)
            if not rules.drift_only:
                found = _telling_ends(bets, tallies, logs, sign, wanted, kept[:, side])
                own[:, side] = np.maximum(own[:, side], found)
    stops = np.cumsum(sizes).tolist()
    return [
        _course(one, own[stop - size : stop], wide[stop - size : stop])
        for one, size, stop in zip(counted, sizes, stops, strict=True)
    ]


def _telling_ends(
    bets: Bets, tallies: Tallies, logs: Array, sign: int, wanted: Array, kept: Array
) -> Array:
    """The ends at the wanted looks, and at any other that tightens the intersection.

    One evaluation shows whether a look beats the next wanted one, and most do not.
    """
    ends = np.full(logs.size, -np.inf)
    ends[wanted] = ends_of(bets, tallies.take(wanted), logs[wanted], sign)
    others = ~wanted
    to_beat = np.maximum(kept, ends[wanted][wanted.cumsum() - wanted])[others]
    surplus = surplus_at(bets, tallies.take(others), sign * to_beat, logs[others], sign)
    others[others] = ~(surplus < 0)
    ends[others] = ends_of(bets, tallies.take(others), logs[others], sign)
    return ends


def _course(counted: _Counted, own: Array, wide: Array) -> Course:
    for size, sign, threshold in counted.ruled_out:
        place = counted.looks.searchsorted(size), SIGNS.index(sign)
        own[place] = max(own[place], math.nextafter(sign * threshold, math.inf))
    before = counted.stream.ends
    ends = RunningEnds(
        np.maximum.accumulate(np.concatenate([before.kept[None], own])),
        np.concatenate([before.current[None], own]),
        np.maximum.accumulate(np.concatenate([before.wide[None], wide])),
    )
    stream = counted.stream._replace(
        looked_at=int(counted.looks[-1]),
        ends=RunningEnds(*(one[-1].copy() for one in ends)),
    )
    return Course(stream, counted.looks, ends)
