"""Feed new values to many streams at once, and update their confidence sequences.

The types come first, and then `advance_streams`, which works in two stages. It counts each
stream's new values on a grid, and then finds the confidence limits of all the streams together.
No state is changed in place, so a caller can undo a step by keeping the old state.

- A look is a sample size at which the limits are recomputed (see `rules.py`).
- A sign is 1 for the lower limit, and -1 for the upper.
- Signed limits are a pair (lower, -upper). Of two such limits the larger is always the tighter,
  so the intersection of two intervals is their elementwise maximum.

See "Streams" in docs/theorems/streams.md.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.intervals.streams.bets import Bets
from catoni_cli.intervals.streams.martingale import (
    follow_martingale,
    log_excess,
    solve_signed_limits,
)
from catoni_cli.intervals.streams.rules import (
    DRIFT_LEVEL,
    DRIFT_LOOKS,
    LOOKS,
    SequenceRules,
)
from catoni_cli.intervals.streams.tallies import (
    EMPTY_ARRAY,
    GridSplit,
    GridTally,
    TallyBatch,
)
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, quiet

_SIGNS = (1, -1)
_STREAMS_AT_ONCE = 256  # the tallies at all their looks are in memory together

# A mixture of bets and a sign, which together give one confidence limit.
SignedBets: TypeAlias = tuple[Bets, int]
# Signed bets, and the threshold that they are testing as a mean.
ThresholdTest: TypeAlias = tuple[SignedBets, float]


class ReportedLimits(NamedTuple):
    """Confidence limits as they are reported. They contain the running mean, or are NaN after drift."""

    lower: Array
    upper: Array
    current_lower: Array  # from the last look alone
    current_upper: Array
    replaced: Array  # whether the current limits stand in for the running intersection
    widened: Array  # whether they also had to be stretched to reach the running mean


class RunningLimits(NamedTuple):
    """A stream's three intervals, as signed limits.

    Each has shape (2,), or (moments, 2) when they describe several moments.
    """

    intersection: Array  # of the intervals at all the looks so far
    current: Array  # the interval at the last look
    drift_intersection: Array  # of much wider intervals, at DRIFT_LEVEL

    @property
    def drifted(self) -> Array:
        """Whether even the wide intervals have no mean in common."""
        return _is_empty(self.drift_intersection)

    @property
    def intersection_is_empty(self) -> Array:
        return _is_empty(self.intersection)

    def reported(self, mean: Array | float) -> ReportedLimits:
        """Return the limits to report beside the running mean.

        They are the running intersection, unless that leaves out the running mean. Then they
        are the current limits, widened to reach the mean if need be. Both changes only add
        means to the interval, so the guarantee stands.
        """
        signed_mean = np.stack([mean, np.negative(mean)], axis=-1)
        outside_intersection = (self.intersection > signed_mean).any(axis=-1)
        outside_current = (self.current > signed_mean).any(axis=-1)
        replaced = self.intersection_is_empty | outside_intersection
        current = np.fmin(self.current, signed_mean)
        reported = np.where(replaced[..., None], current, self.intersection)
        return ReportedLimits(
            *self._lower_and_upper(reported),
            *self._lower_and_upper(current),
            replaced,
            replaced & outside_current,
        )

    def _lower_and_upper(self, signed_limits: Array) -> tuple[Array, Array]:
        """Turn signed limits into plain ones, which are NaN after drift."""
        signed_limits = np.where(self.drifted[..., None], np.nan, signed_limits)
        # Plain negation would turn 0 into -0.
        return signed_limits[..., 0], 0 - signed_limits[..., 1]


def _is_empty(signed_limits: Array) -> Array:
    """Return whether the lower limit is above the upper one."""
    return np.asarray(signed_limits[..., 0] > -signed_limits[..., 1])


def _whole_range(rules: SequenceRules) -> Array:
    """Return the signed limits that hold before any value is seen."""
    return np.array([rules.assumptions.low, -rules.assumptions.high], dtype=float)


class StreamState(NamedTuple):
    """All that is remembered of one stream's values so far."""

    log_level: float  # a mean is ruled out when its log martingale reaches this
    n: int
    last_look: int  # n when the limits were last computed
    limits: RunningLimits
    tallies: dict[SignedBets, GridTally]
    # For each threshold not yet ruled out: the log of each betting fraction's part of its martingale.
    threshold_martingales: dict[ThresholdTest, Array]
    relative_variance_sum: float = 0.0  # over all the values, if the feeds give these

    @staticmethod
    def initial(rules: SequenceRules, level: Level) -> "StreamState":
        """Return the state of a stream that has no values yet."""
        all_bets = [(bets, sign) for bets in rules.bets for sign in _SIGNS]
        whole_range = _whole_range(rules)
        return StreamState(
            log_level=rules.log_level(level),
            n=0,
            last_look=0,
            limits=RunningLimits(whole_range, whole_range, whole_range),
            tallies=dict.fromkeys(all_bets, GridTally()),
            threshold_martingales={
                ((bets, sign), threshold): bets.log_weights
                for bets, sign in all_bets
                for threshold in rules.thresholds
            },
        )


class Feed(NamedTuple):
    """A stream's state, and its next values."""

    stream: StreamState
    # The values, with each missing one filled in low for the lower limit, and high for the
    # upper. If none is missing, passing the same array twice saves work.
    lowest: Array = EMPTY_ARRAY
    highest: Array = EMPTY_ARRAY
    requested_sizes: Array | None = (
        None  # the sizes at which the limits will be read; None for all
    )
    # Each value's variance, over the one that the bets assume; None means 1. It is less for
    # a difference that averages several values.
    relative_variances: Array | None = None


class FeedResult(NamedTuple):
    """The result of a feed: the stream's new state, and how its limits changed on the way."""

    stream: StreamState
    look_sizes: Array  # the sample sizes at which the limits were recomputed
    limits: RunningLimits  # a row for before the feed, and then one for each look

    @staticmethod
    def without_looks(stream: StreamState) -> "FeedResult":
        """Return the result of a feed that reached no look."""
        single_row = RunningLimits(*(interval[None] for interval in stream.limits))
        return FeedResult(stream, EMPTY_ARRAY, single_row)

    def limits_at(self, sizes: Array) -> RunningLimits:
        """Return the limits at these sample sizes, each of which was asked for or is the last."""
        rows = self.look_sizes.searchsorted(sizes, side="right")
        return RunningLimits(*(interval[rows] for interval in self.limits))


class _RuledOut(NamedTuple):
    """A threshold that was ruled out as the mean, from the side `sign`, at sample size `size`."""

    size: int
    sign: int
    threshold: float


class _CountedFeed(NamedTuple):
    """A feed whose values have been counted, and whose limits are still to be found."""

    stream: StreamState  # up to date, except for its limits
    look_sizes: Array
    is_requested: Array  # for each look, whether its limits will be read
    checks_drift: Array  # for each look, whether it also checks for drift
    tallies: dict[SignedBets, TallyBatch]  # one tally for each look
    ruled_out: list[_RuledOut]


@quiet
def advance_streams(
    rules: SequenceRules, feeds: Sequence[Feed], *, renew: bool = False
) -> list[FeedResult]:
    """Give each stream its new values, and return the results in the order of the feeds.

    With `renew`, each stream also gets a look at its last value, even if none is scheduled.
    """
    results = []
    for start in range(0, len(feeds), _STREAMS_AT_ONCE):
        batch = feeds[start : start + _STREAMS_AT_ONCE]
        counted = [_count_feed(rules, feed, renew) for feed in batch]
        feeds_with_looks = [feed for feed in counted if feed.look_sizes.size]
        solved = iter(_solve_feeds(rules, feeds_with_looks))
        results += [
            next(solved)
            if feed.look_sizes.size
            else FeedResult.without_looks(feed.stream)
            for feed in counted
        ]
    return results


def _count_feed(rules: SequenceRules, feed: Feed, renew: bool) -> _CountedFeed:
    """Count one feed's values, test its thresholds, and decide where it needs looks."""
    stream = feed.stream
    n = stream.n + feed.lowest.size
    # With no value since the last look, another would find nothing new. The exception is an
    # empty intersection, behind which there may be drift that the last look did not check for.
    needs_renewal = renew and (
        n > stream.last_look or bool(stream.limits.intersection_is_empty)
    )
    if not (feed.lowest.size or needs_renewal) or stream.limits.drifted:
        return _CountedFeed(
            stream._replace(n=n), EMPTY_ARRAY, EMPTY_ARRAY, EMPTY_ARRAY, {}, []
        )

    splits = _split_values(rules, feed)
    martingales, ruled_out = _test_thresholds(rules, feed, splits)
    look_sizes, checks_drift = _choose_looks(rules, stream.n, n, ruled_out, renew)
    tallies, tallies_at_looks = _update_tallies(feed, splits, look_sizes)

    if feed.relative_variances is not None or stream.relative_variance_sum:
        new_variances = (
            EMPTY_ARRAY if feed.relative_variances is None else feed.relative_variances
        )
        running_sums = np.r_[stream.relative_variance_sum, new_variances].cumsum()
        averages = running_sums[look_sizes.astype(int) - stream.n] / look_sizes
        tallies_at_looks = {
            signed_bets: batch._replace(relative_variances=averages)
            for signed_bets, batch in tallies_at_looks.items()
        }
        stream = stream._replace(relative_variance_sum=float(running_sums[-1]))

    stream = stream._replace(n=n, tallies=tallies, threshold_martingales=martingales)
    is_requested = _mark_requested_looks(look_sizes, feed.requested_sizes)
    return _CountedFeed(
        stream, look_sizes, is_requested, checks_drift, tallies_at_looks, ruled_out
    )


def _split_values(rules: SequenceRules, feed: Feed) -> dict[SignedBets, GridSplit]:
    """Split the feed's values on each mixture's grid, for the lower limit and for the upper."""
    splits = {}
    for bets in rules.bets:
        splits[bets, 1] = bets.split_on_grid(feed.lowest)
        if feed.highest is feed.lowest:
            splits[bets, -1] = splits[bets, 1]
        else:
            splits[bets, -1] = bets.split_on_grid(feed.highest)
    return splits


def _test_thresholds(
    rules: SequenceRules, feed: Feed, splits: dict[SignedBets, GridSplit]
) -> tuple[dict[ThresholdTest, Array], list[_RuledOut]]:
    """Test each threshold after every new value.

    Returns the martingales of the thresholds that survive, and a list of those ruled out.
    """
    stream = feed.stream
    # A caller can turn these tests off part of the way through, by passing rules without them.
    martingales = stream.threshold_martingales if rules.thresholds else {}
    surviving, ruled_out = {}, []
    for (signed_bets, threshold), log_components in martingales.items():
        bets, sign = signed_bets
        log_components, size = follow_martingale(
            bets,
            log_components,
            splits[signed_bets],
            feed.relative_variances,
            threshold,
            sign,
            stream.log_level,
            stream.n,
        )
        if size is None:
            surviving[signed_bets, threshold] = log_components
        else:
            ruled_out.append(_RuledOut(size, sign, threshold))
    return surviving, ruled_out


def _choose_looks(
    rules: SequenceRules,
    old_n: int,
    new_n: int,
    ruled_out: list[_RuledOut],
    renew: bool,
) -> tuple[Array, Array]:
    """Return the looks as n grows from `old_n` to `new_n`, and a mask of those that check for drift.

    Besides the scheduled looks, there is one wherever a threshold was ruled out.
    """

    def scheduled(schedule: Array) -> Array:
        start, stop = schedule.searchsorted((old_n, new_n), side="right")
        return schedule[start:stop]

    drift_check_sizes = scheduled(DRIFT_LOOKS)
    look_sizes = drift_check_sizes if rules.drift_only else scheduled(LOOKS)
    extra_sizes = [event.size for event in ruled_out]
    if renew:
        extra_sizes.append(new_n)
    if extra_sizes:
        look_sizes = np.union1d(look_sizes, extra_sizes)
    checks_drift = np.zeros(look_sizes.size, dtype=bool)
    checks_drift[look_sizes.searchsorted(drift_check_sizes)] = True
    if renew:
        checks_drift[-1] = True
    return look_sizes, checks_drift


def _update_tallies(
    feed: Feed, splits: dict[SignedBets, GridSplit], look_sizes: Array
) -> tuple[dict[SignedBets, GridTally], dict[SignedBets, TallyBatch]]:
    """Return the stream's tallies after the feed, and as they stood at each look."""
    stream = feed.stream
    after: dict[SignedBets, GridTally] = {}
    at_looks: dict[SignedBets, TallyBatch] = {}
    for (bets, sign), tally in stream.tallies.items():
        # Until a value is missing, the upper limit shares the lower limit's tally.
        if (
            sign < 0
            and feed.highest is feed.lowest
            and tally is stream.tallies[bets, 1]
        ):
            after[bets, sign] = after[bets, 1]
            at_looks[bets, sign] = at_looks[bets, 1]
        else:
            after[bets, sign], at_looks[bets, sign] = tally.add_values(
                splits[bets, sign], stream.n, look_sizes
            )
    return after, at_looks


def _mark_requested_looks(look_sizes: Array, requested_sizes: Array | None) -> Array:
    """Return a mask of the last look, and of the latest look at or before each requested size."""
    # Entry 0 is for sizes before the first look, and is dropped.
    is_requested = np.full(look_sizes.size + 1, requested_sizes is None)
    is_requested[-1] = True
    if requested_sizes is not None:
        is_requested[look_sizes.searchsorted(requested_sizes, side="right")] = True
    return is_requested[1:]


def _solve_feeds(rules: SequenceRules, feeds: list[_CountedFeed]) -> list[FeedResult]:
    """Find the limits at the looks of all these feeds together. Each feed has at least one look."""
    if not feeds:
        return []
    # These arrays have a row for each look, with the feeds end to end.
    look_counts = [feed.look_sizes.size for feed in feeds]
    log_levels = np.repeat([feed.stream.log_level for feed in feeds], look_counts)
    intersections = [feed.stream.limits.intersection for feed in feeds]
    earlier_limits = np.repeat(intersections, look_counts, axis=0)
    is_requested = np.concatenate([feed.is_requested for feed in feeds])
    checks_drift = np.concatenate([feed.checks_drift for feed in feeds])
    limits = np.full((log_levels.size, 2), _whole_range(rules))
    drift_limits = limits.copy()

    drift_levels = np.full(np.count_nonzero(checks_drift), rules.log_level(DRIFT_LEVEL))
    # Each mixture of bets narrows the intervals further.
    for bets in rules.bets:
        for side, sign in enumerate(_SIGNS):
            tallies = TallyBatch.concatenate(
                [feed.tallies[bets, sign] for feed in feeds]
            )
            new_drift_limits = solve_signed_limits(
                bets, tallies.take(checks_drift), drift_levels, sign
            )
            drift_limits[checks_drift, side] = np.maximum(
                drift_limits[checks_drift, side], new_drift_limits
            )
            if not rules.drift_only:
                new_limits = _solve_useful_looks(
                    bets,
                    tallies,
                    log_levels,
                    sign,
                    is_requested,
                    earlier_limits[:, side],
                )
                limits[:, side] = np.maximum(limits[:, side], new_limits)

    stops = np.cumsum(look_counts).tolist()
    return [
        _finish_feed(
            feed, limits[stop - count : stop], drift_limits[stop - count : stop]
        )
        for feed, count, stop in zip(feeds, look_counts, stops, strict=True)
    ]


def _solve_useful_looks(
    bets: Bets,
    tallies: TallyBatch,
    log_levels: Array,
    sign: int,
    is_requested: Array,
    earlier_limits: Array,
) -> Array:
    """Return one side's signed limit at each look that matters, and -inf at the others.

    A look that was not requested matters only if it tightens the running intersection. For
    that it must beat both the intersection before the feed (`earlier_limits`) and the next
    requested look. One evaluation of the martingale shows whether it does, and most do not.
    """
    limits = np.full(log_levels.size, -np.inf)

    def solve(mask: Array) -> None:
        limits[mask] = solve_signed_limits(
            bets, tallies.take(mask), log_levels[mask], sign
        )

    solve(is_requested)
    # Every feed's last look is requested, so the next requested look is in the same feed.
    next_requested = is_requested.cumsum() - is_requested
    to_beat = np.maximum(earlier_limits, limits[is_requested][next_requested])
    others = ~is_requested
    excess = log_excess(
        bets, tallies.take(others), sign * to_beat[others], log_levels[others], sign
    )
    may_tighten = others.copy()
    may_tighten[others] = ~(excess < 0)  # so a NaN counts as a reason to solve
    solve(may_tighten)
    return limits


def _finish_feed(feed: _CountedFeed, limits: Array, drift_limits: Array) -> FeedResult:
    """Combine one feed's signed limits, each of shape (looks, 2), with those from before it."""
    # The solver errs outwards, so its limit may not yet exclude a threshold that was ruled
    # out directly. Move the limit just past the threshold.
    for size, sign, threshold in feed.ruled_out:
        entry = feed.look_sizes.searchsorted(size), _SIGNS.index(sign)
        limits[entry] = max(limits[entry], math.nextafter(sign * threshold, math.inf))

    def running_intersection(earlier: Array, at_looks: Array) -> Array:
        return np.maximum.accumulate(np.concatenate([earlier[None], at_looks]))

    before = feed.stream.limits
    history = RunningLimits(
        running_intersection(before.intersection, limits),
        np.concatenate([before.current[None], limits]),
        running_intersection(before.drift_intersection, drift_limits),
    )
    # The last rows are copied, so that the state does not keep the whole history in memory.
    latest = RunningLimits(*(interval[-1].copy() for interval in history))
    stream = feed.stream._replace(last_look=int(feed.look_sizes[-1]), limits=latest)
    return FeedResult(stream, feed.look_sizes, history)
