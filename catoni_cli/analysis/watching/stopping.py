"""Find the first row of a chunk at which `watch` can stop.

It stops when its gate (a pass/fail test on the true mean) is decided, or when every series has
drifted, so that no single mean fits it. "Stopping a test early" in docs/watch.md has the rules as a table.
"""

import numpy as np

from catoni_cli.analysis.watching.snapshots import SeriesKey, Snapshots
from catoni_cli.analysis.watching.transition import Transition
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array


def find_stopping_row(
    transition: Transition, gate: Gate, *, grouped: bool
) -> int | None:
    """Return the index of the first row at which to stop, or None to go on.

    One refuted series fails a gate, while a pass needs every series to be shown. A new group
    may always arrive, so a grouped stream passes early only in a comparison, and never stops
    for drift.
    """
    if not transition.changed_series or (grouped and not gate):
        return None
    snapshots = transition.snapshots_at(
        {key: transition.rows_affecting(key) for key in transition.changed_series}
    )
    candidates = []
    if not grouped:
        candidates.append(_rows_where_all(snapshots, snapshots.drifted))
    if gate:
        verdicts = snapshots.verdicts(gate)
        candidates.append(snapshots.row[verdicts == "refuted"])
        if not grouped:
            candidates.append(_rows_where_all(snapshots, verdicts == "shown"))
        elif transition.comparing:
            candidates.append(
                _rows_with_none_pending(
                    snapshots, verdicts != "shown", transition, gate
                )
            )
    rows = np.concatenate(candidates)
    return int(rows.min()) if rows.size else None


def _rows_where_all(snapshots: Snapshots, condition: Array) -> Array:
    """Return the rows at which a condition holds for every series.

    This needs a snapshot of every series at every row, which is so if there are no groups.
    """
    failures_by_row = np.bincount(snapshots.row, ~condition)
    return np.flatnonzero(failures_by_row == 0)


def _rows_with_none_pending(
    snapshots: Snapshots, is_pending: Array, transition: Transition, gate: Gate
) -> Array:
    """Return the rows after which no comparison is pending, which means not yet shown.

    A comparison has snapshots only at the rows that affect it, so the number pending is
    found as the number before the chunk plus a running sum of the changes.
    """
    pending_before: dict[SeriesKey, bool] = {}
    if (earlier := transition.rewound().latest_snapshots()) is not None:
        not_shown = earlier.verdicts(gate) != "shown"
        pending_before = dict(
            zip(earlier.series_keys(), not_shown.tolist(), strict=True)
        )
    # A series' snapshots are consecutive, so all but its first follow their predecessor.
    new_group = np.diff(snapshots.group, prepend=-1) != 0
    starts_series = new_group | (np.diff(snapshots.column, prepend=-1) != 0)
    was_pending = np.roll(is_pending, 1)
    was_pending[starts_series] = [
        pending_before.get(key, False)
        for key in snapshots.take(starts_series).series_keys()
    ]
    change_by_row = np.bincount(snapshots.row, is_pending.astype(int) - was_pending)
    pending_by_row = sum(pending_before.values()) + change_by_row.cumsum()
    return np.asarray(snapshots.row[pending_by_row[snapshots.row] == 0])
