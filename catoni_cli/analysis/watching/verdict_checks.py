"""The checks that a stream's gate must survive before its verdict is given.

A gate is a pass/fail test on the true mean of each series (a column of a group, or a comparison
with a baseline). Its verdict is a theorem only if the rows are independent, in arrival order
and within any stated variance. These checks look for evidence that they are not, and can only
take a verdict away. See "Stopping a test early" in docs/watch.md.

Throughout, `at_stop` has a snapshot of each series at the last row that was consumed, and
`later` has them after all the rows that could be read without waiting.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from catoni_cli.analysis.dependence import Dependence
from catoni_cli.analysis.rows.designs.labelled_samples import locate_message
from catoni_cli.analysis.watching.group_registry import GroupRegistry
from catoni_cli.analysis.watching.order import OrderHistory
from catoni_cli.analysis.watching.records import DRIFTED
from catoni_cli.analysis.watching.snapshots import SeriesKey, Snapshots
from catoni_cli.analysis.watching.state import MonitorConfig, MonitorState
from catoni_cli.errors import InputError
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array

_OVERTURNED = (
    "the mean is {:.4g}, and the verdict does not stand; the rows may not be in arrival "
    "order, so use mean for a finished sample"
)
_NEW_GROUP = "this new group appears, and the gate is not shown for it; give a FILE, so that all its groups count"


@dataclass(frozen=True)
class VerdictChecker:
    """Checks one stream's verdicts. The `refuse_` methods raise `InputError` on a failure."""

    gate: Gate
    config: MonitorConfig
    registry: GroupRegistry
    column_names: list[str | None]
    grouped: bool

    @property
    def _comparing(self) -> bool:
        return self.config.comparison_rules is not None

    def widen_order_dependent(self, snapshots: Snapshots) -> tuple[Snapshots, Array]:
        """Widen the intervals whose verdict rests on row order, and return a mask of them."""
        rules = self.config.reported_rules
        return snapshots.widen_order_dependent(self.gate, rules, self._comparing)

    def is_confirmed(self, at_stop: Snapshots, later: Snapshots) -> bool:
        """Return whether the later rows bring no new series, and keep every decision."""
        if later.n.size > at_stop.n.size:
            return False
        verdicts = at_stop.verdicts(self.gate)
        widened, _ = self.widen_order_dependent(later)
        unchanged = widened.verdicts(self.gate) == verdicts
        return bool(unchanged[verdicts != "undecided"].all())

    def refuse_contradicted(
        self, at_stop: Snapshots, later: Snapshots, stop_row: int, *, can_resume: bool
    ) -> None:
        """Refuse a verdict if later rows show drift, or move the mean across the gate.

        Unless the stop can be undone (`can_resume`), a pass must also still be shown.
        """
        gate = self.gate
        later = later.take(np.arange(at_stop.n.size))  # new series come last
        mean = later.mean(self._comparing)
        verdicts = at_stop.verdicts(gate)
        # A short sorted run can decide a gate, and yet be too little to prove drift.
        overturned = (verdicts != "undecided") & (gate.verdicts(mean, mean) != verdicts)
        if not can_resume:
            overturned |= (verdicts == "shown") & (later.verdicts(gate) != "shown")
        index = _first_decisive_doubt(verdicts, later.drifted | overturned)
        if index is not None:
            cause = DRIFTED if later.drifted[index] else _OVERTURNED.format(mean[index])
            raise self._early_stop_error(at_stop.series_keys()[index], stop_row, cause)

    def refuse_new_groups(
        self, at_stop: Snapshots, later: Snapshots, stop_row: int
    ) -> None:
        """Refuse a pass if later rows bring a group for which the gate is not shown."""
        not_shown = later.verdicts(self.gate) != "shown"
        if (at_stop.verdicts(self.gate) == "shown").all() and not_shown.any():
            key = later.series_keys()[not_shown.argmax()]
            raise self._early_stop_error(key, stop_row, _NEW_GROUP)

    def refuse_rejected_variance(self, state: MonitorState) -> None:
        """Refuse any verdict if the values of some arm reject the stated variance."""
        if not self.config.variance_check:
            return
        tallies = [arm.variance_tally for arm in state.arms.values()]
        sizes = [arm.stream.n for arm in state.arms.values()]
        if rejection := self.config.variance_check.first_rejection(tallies, sizes):
            index, reason = rejection
            key = list(state.arms)[index]
            raise self._series_error(key, f"{reason}; state a larger bound")

    def refuse_autocorrelated(
        self, reported: Snapshots, later: Snapshots, order: OrderHistory
    ) -> None:
        """Refuse a verdict of `reported` that autocorrelation could have changed.

        If a series' mean varies D times as much as independence allows, then it must clear
        the gate by sqrt(D) times its usual margin.
        """
        comparing = self._comparing
        verdicts = reported.verdicts(self.gate)
        decided = verdicts != "undecided"
        if not decided.any():
            return
        later = later.take(np.arange(reported.n.size))  # new series come last
        factors = order.series_factors(later, self.registry)
        inflated = later._replace(margin=later.margin * np.sqrt(factors))
        limits = inflated.margin_limits(self.config.reported_rules, comparing)
        survives = self.gate.verdicts(*limits) == verdicts
        is_void = np.zeros(factors.size, dtype=bool)
        for series in np.flatnonzero(decided & (factors > 1)).tolist():
            dependence = Dependence(factors[series], comparing)
            is_void[series] = dependence.voids(partial(survives.item, series))
        if (index := _first_decisive_doubt(verdicts, is_void)) is not None:
            remedy = "use mean with the same gate, which says whether --block or --cluster would help"
            if comparing:
                remedy = "use mean with --cluster COL, on several runs of each"
            cause = Dependence(factors[index], comparing).refusal(remedy)
            raise self._series_error(later.series_keys()[index], cause)

    def _early_stop_error(
        self, key: SeriesKey, stop_row: int, cause: str
    ) -> InputError:
        """Return the error for a verdict that the rows after `stop_row` undermine."""
        opening = (
            f"the gate seemed decided at row {stop_row}, but with the rows after it"
        )
        return self._series_error(key, f"{opening}, {cause}")

    def _series_error(self, key: SeriesKey, cause: str) -> InputError:
        """Return an error that names the series, unless the stream can have only one."""
        if not self.grouped and len(self.column_names) == 1:
            return InputError(cause)
        group, column = key
        return InputError(
            locate_message(self.column_names[column], self.registry.names[group], cause)
        )


def _first_decisive_doubt(verdicts: Array, doubted: Array) -> int | None:
    """Return the index of the first doubted series that the overall outcome depends on.

    If any series is refuted, only the refuted ones matter, and one beyond doubt is enough.
    """
    refuted = verdicts == "refuted"
    if (refuted & ~doubted).any():
        return None
    decisive = doubted & refuted if refuted.any() else doubted
    return int(decisive.argmax()) if decisive.any() else None
