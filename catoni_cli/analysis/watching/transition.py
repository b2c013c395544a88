"""Apply one chunk of rows to all the confidence sequences of a stream.

An arm is one column of one group, and a comparison is an arm's mean minus its baseline's. The
series, which get output records, are the comparisons under `--versus` and otherwise the arms.
See "Streams" in docs/theorems/streams.md.
"""

from typing import TypeVar

import numpy as np

from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.analysis.watching.arms import (
    NO_ARRIVALS,
    NO_ROWS,
    ArmChunk,
    ArmState,
    ArmSums,
    LimitHistory,
    extract_arm_chunk,
)
from catoni_cli.analysis.watching.group_registry import GroupRegistry
from catoni_cli.analysis.watching.pairing import (
    Arrivals,
    UnpairedValues,
    buffer_arrivals,
    form_pairs,
)
from catoni_cli.analysis.watching.snapshots import SeriesKey, Snapshots
from catoni_cli.analysis.watching.state import (
    ComparisonState,
    MonitorConfig,
    MonitorState,
)
from catoni_cli.intervals.batches import indices_by_label
from catoni_cli.intervals.streams.advancing import (
    Feed,
    FeedResult,
    RunningLimits,
    StreamState,
    advance_streams,
)
from catoni_cli.intervals.streams.rules import SequenceRules
from catoni_cli.numerics.arrays import Array, floats, quiet

_PAST_LAST_ROW = np.array([np.iinfo(int).max])  # a row index beyond any chunk
_ArmOrComparison = TypeVar("_ArmOrComparison", ArmState, ComparisonState)


class Transition:
    """The step from the state `before` a chunk to the state `after` it.

    `before` is not modified, so a caller can discard the step and redo it on fewer rows.
    `columns` has the values of each column, and `row_groups` the group index of each row.
    Confidence limits are available at the last row, and at each row where an arm's size is
    a multiple of `every`.
    """

    def __init__(
        self,
        config: MonitorConfig,
        registry: GroupRegistry,
        before: MonitorState,
        columns: list[ChunkValues],
        row_groups: Array,
        every: int,
    ) -> None:
        self._config, self._registry, self._before = config, registry, before
        self._arms = dict(before.arms)
        self._comparisons = dict(before.comparisons)
        self._arm_chunks: dict[SeriesKey, ArmChunk] = {}
        self._comparison_histories: dict[SeriesKey, LimitHistory] = {}
        for rows in indices_by_label(row_groups):
            for column, values in enumerate(columns):
                self._add_to_arm((int(row_groups[rows[0]]), column), values, rows)
        arrivals = {key: chunk.arrivals for key, chunk in self._arm_chunks.items()}
        self._arm_histories = self._advance(
            config.arm_rules, self._arms, arrivals, every
        )
        if rules := config.comparison_rules:
            differences = self._pair_arms(rules)
            self._comparison_histories = self._advance(
                rules, self._comparisons, differences, every
            )
        row_count = before.row_count + row_groups.size
        self.after = MonitorState(self._arms, self._comparisons, row_count)

    @staticmethod
    def without_rows(
        config: MonitorConfig, registry: GroupRegistry, state: MonitorState
    ) -> "Transition":
        """Return a step over no rows, which serves to take snapshots of `state`."""
        return Transition(config, registry, state, [], NO_ROWS, 1)

    def rewound(self) -> "Transition":
        """Return a step over no rows from the state before this chunk."""
        return Transition.without_rows(self._config, self._registry, self._before)

    @property
    def comparing(self) -> bool:
        return self._config.comparison_rules is not None

    @property
    def changed_series(self) -> list[SeriesKey]:
        """The series that this chunk may have changed."""
        return list(
            self._comparison_histories if self.comparing else self._arm_histories
        )

    def latest_snapshots(self) -> Snapshots | None:
        """Return every series after the last row, oldest first; None if there are none."""
        series = self._comparisons if self.comparing else self._arms
        return (
            self.snapshots_at(dict.fromkeys(series, _PAST_LAST_ROW)) if series else None
        )

    def refresh_limits(self) -> None:
        """Recompute all the limits, which otherwise happens only when n has grown by 2%."""
        config, arms, comparisons = self._config, self._arms, self._comparisons
        self._arm_histories = self._advance(
            config.arm_rules, arms, dict.fromkeys(arms, NO_ARRIVALS), None
        )
        self._comparison_histories = self._advance(
            config.reported_rules,
            comparisons,
            dict.fromkeys(comparisons, NO_ARRIVALS),
            None,
        )

    def _add_to_arm(self, key: SeriesKey, values: ChunkValues, rows: Array) -> None:
        """Update everything about an arm but its confidence sequence, creating it if new."""
        config = self._config
        arm = self._arms.get(key) or ArmState(self._new_stream(config.arm_rules, key))
        chunk = extract_arm_chunk(arm, values, rows, fills_missing=config.fills_missing)
        self._arm_chunks[key] = chunk
        tally, backlog = arm.variance_tally, arm.backlog
        if config.variance_check:
            tally = config.variance_check.add_values(tally, chunk.observed)
        if self._registry.is_baseline(key[0]):
            backlog = buffer_arrivals(backlog, chunk.arrivals)
        sums = chunk.sums[:, -1].copy()  # a view would keep the whole chunk in memory
        self._arms[key] = ArmState(arm.stream, sums, chunk.first_value, tally, backlog)

    def _new_stream(self, rules: SequenceRules, key: SeriesKey) -> StreamState:
        """Return a confidence sequence with no values, at the level of this key's group."""
        return StreamState.initial(rules, self._registry.level(key[0]))

    def _baseline_key(self, key: SeriesKey) -> SeriesKey:
        group, column = key
        return self._registry.baseline(group), column

    def _arrivals(self, key: SeriesKey) -> Arrivals:
        return (
            self._arm_chunks[key].arrivals if key in self._arm_chunks else NO_ARRIVALS
        )

    def _pair_arms(self, rules: SequenceRules) -> dict[SeriesKey, Arrivals]:
        """Pair each arm's new values with its baseline's, and return the differences."""
        differences = {}
        for key in self._arms:
            if self._registry.is_baseline(key[0]):
                continue
            baseline = self._baseline_key(key)
            if key not in self._comparisons:
                # A new group may use the baseline's values from earlier chunks.
                baseline_before = self._before.arms.get(baseline)
                backlog = (
                    baseline_before.backlog if baseline_before else UnpairedValues()
                )
                self._comparisons[key] = ComparisonState(
                    self._new_stream(rules, key), (UnpairedValues(), backlog)
                )
            if key in self._arm_chunks or baseline in self._arm_chunks:
                stream, unpaired = self._comparisons[key]
                unpaired, differences[key] = form_pairs(
                    unpaired, stream.n, self._arrivals(key), self._arrivals(baseline)
                )
                self._comparisons[key] = ComparisonState(stream, unpaired)
        return differences

    def _advance(
        self,
        rules: SequenceRules,
        states: dict[SeriesKey, _ArmOrComparison],
        arrivals_by_key: dict[SeriesKey, Arrivals],
        every: int | None,
    ) -> dict[SeriesKey, LimitHistory]:
        """Feed new values to confidence sequences, and return their limits along the way.

        `states` is updated in place. If `every` is None, the limits are recomputed at the
        last value, whether or not that is scheduled.
        """
        feeds = []
        for key, arrivals in arrivals_by_key.items():
            stream = states[key].stream
            sizes = None  # the sample sizes at which limits are needed; None means all
            if every is not None and every > 1:
                due_rows = self.due_rows(key, every)
                sizes = stream.n + arrivals.rows.searchsorted(due_rows, "right")
            feeds.append(
                Feed(
                    stream,
                    arrivals.lowest,
                    arrivals.highest,
                    sizes,
                    arrivals.relative_variances,
                )
            )
        results = advance_streams(rules, feeds, renew=every is None)
        histories = {}
        for (key, arrivals), result in zip(
            arrivals_by_key.items(), results, strict=True
        ):
            states[key] = states[key]._replace(stream=result.stream)
            histories[key] = LimitHistory(result, arrivals.rows)
        return histories

    def due_rows(self, key: SeriesKey, every: int) -> Array:
        """Return the rows at which this series gets a record: one for each `every` values."""
        return (
            self._arm_chunks[key].due_rows(every)
            if key in self._arm_chunks
            else NO_ROWS
        )

    def rows_affecting(self, key: SeriesKey) -> Array:
        """Return the rows of this series and its baseline, from the series' first row on."""
        group_rows = self._arm_chunks[key].rows if key in self._arm_chunks else NO_ROWS
        baseline = self._baseline_key(key)
        if baseline not in self._arm_chunks:
            return group_rows
        rows = np.union1d(group_rows, self._arm_chunks[baseline].rows)
        return rows if key in self._before.arms else rows[rows >= group_rows[0]]

    @quiet
    def snapshots_at(self, rows_by_key: dict[SeriesKey, Array]) -> Snapshots:
        """Return a snapshot of each series at each of its given rows, series by series.

        At least one series must be given.
        """
        keys = list(rows_by_key)
        row_counts = [rows.size for rows in rows_by_key.values()]
        groups, columns = np.repeat(keys, row_counts, axis=0).T
        sums, limits = self._arms_at(keys, rows_by_key)
        reported = limits.reported(self._config.arm_rules.clip_to_range(sums.mean))
        snapshots = Snapshots(
            row=np.concatenate(list(rows_by_key.values())),
            group=groups,
            column=columns,
            n=sums.n,
            missing=sums.missing,
            group_mean=sums.mean,
            variance=sums.variance,
            lower=reported.lower,
            upper=reported.upper,
            current_lower=reported.current_lower,
            current_upper=reported.current_upper,
            replaced=reported.replaced,
            widened=reported.widened,
            drifted=limits.drifted,
            margin=self._order_free_margin([sums]),
            baseline_n=np.zeros(groups.size),
            baseline_mean=np.full(groups.size, np.nan),
        )
        if self.comparing:
            return self._compare_with_baselines(snapshots, sums, rows_by_key)
        return snapshots

    def _order_free_margin(self, arms: list[ArmSums]) -> Array:
        """Return about how far a mean, or a difference of two, may be from the truth.

        It has the form of Bernstein's inequality, sqrt(2 L s²/n + (w L/n)²), where L is the
        log of 1 over a limit's failure probability, s² is the sample variance, and w is the
        stated sigma or else the range's width. See "Order" in docs/theorems/streams.md.

        It is no theorem, and only ever takes a verdict away. On rows in arrival order, the
        confidence limits are nearly always further out.
        """
        assumptions = self._config.arm_rules.assumptions
        log = self._registry.requested_level.log
        scale = (
            np.sqrt(assumptions.variance) if assumptions.variance else assumptions.width
        )
        variance_of_mean = np.fmax(sum(arm.variance / arm.n for arm in arms), 0)
        variance_term = np.sqrt(2 * log * variance_of_mean)
        # This allows for values too rare to have shown up in the sample variance.
        rare_value_term = scale * log * sum(1 / arm.n for arm in arms)
        fill_term = sum(arm.fill_slack / arm.n for arm in arms)
        return floats(np.hypot(variance_term, rare_value_term) + fill_term)

    def _arms_at(
        self, arm_keys: list[SeriesKey], rows_by_key: dict[SeriesKey, Array]
    ) -> tuple[ArmSums, RunningLimits]:
        """Return the sums and limits of the i-th arm at the i-th set of rows, end to end."""
        sums, limits = [], []
        for key, rows in zip(arm_keys, rows_by_key.values(), strict=True):
            arm = self._arms.get(key)
            if arm is None:
                # A baseline that has not arrived has no values, so any group's level will do.
                arm = ArmState(self._new_stream(self._config.arm_rules, (0, 0)))
            chunk = self._arm_chunks.get(key) or ArmChunk.empty(arm)
            sums.append(chunk.sums_at(rows))
            limits.append(
                _history(self._arm_histories, key, arm.stream).limits_at(rows)
            )
        return ArmSums(*np.concatenate(sums, axis=1)), _concatenate_limits(limits)

    def _compare_with_baselines(
        self, arms: Snapshots, sums: ArmSums, rows_by_key: dict[SeriesKey, Array]
    ) -> Snapshots:
        """Turn snapshots of arms, whose sums are `sums`, into snapshots of comparisons."""
        baseline_keys = [self._baseline_key(key) for key in rows_by_key]
        baseline_sums, baseline_limits = self._arms_at(baseline_keys, rows_by_key)
        histories, comparisons = self._comparison_histories, self._comparisons
        limits = _concatenate_limits(
            [
                _history(histories, key, comparisons[key].stream).limits_at(rows)
                for key, rows in rows_by_key.items()
            ]
        )
        drifted = arms.drifted | baseline_limits.drifted | limits.drifted
        has_no_interval = drifted | (arms.n == 0) | (baseline_sums.n == 0)
        difference = sums.mean - baseline_sums.mean
        reported = limits.reported(
            self._config.reported_rules.clip_to_range(difference)
        )
        lower, upper = np.where(
            has_no_interval, np.nan, [reported.lower, reported.upper]
        )
        return arms._replace(
            missing=arms.missing + baseline_sums.missing,
            variance=np.fmax(arms.variance, baseline_sums.variance),
            lower=lower,
            upper=upper,
            current_lower=reported.current_lower,
            current_upper=reported.current_upper,
            replaced=reported.replaced,
            widened=reported.widened,
            drifted=drifted,
            margin=self._order_free_margin([sums, baseline_sums]),
            baseline_n=baseline_sums.n,
            baseline_mean=baseline_sums.mean,
        )


def _history(
    histories: dict[SeriesKey, LimitHistory], key: SeriesKey, stream: StreamState
) -> LimitHistory:
    """Return a sequence's limits during the chunk, which are constant if it got no rows."""
    return histories.get(key) or LimitHistory(FeedResult.without_looks(stream))


def _concatenate_limits(limits: list[RunningLimits]) -> RunningLimits:
    return RunningLimits(*map(np.concatenate, zip(*limits, strict=True)))
