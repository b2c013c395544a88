"""The row at which a stream stops."""

import numpy as np

from catoni_cli.analysis.watching.looks import Key, Looks
from catoni_cli.analysis.watching.stepping import Step
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array


def stopping_row(step: Step, gate: Gate, *, grouped: bool) -> int | None:
    """One refutation decides a gate, and success needs every series.

    A new group may always come, so groups stop on success only in a comparison, and
    never for drift.
    """
    if not step.moved or (grouped and not gate):
        return None
    looks = step.looks({key: step.rows_of(key) for key in step.moved})
    stops = []
    if not grouped:
        stops.append(_rows_where_all(looks, looks.drifted))
    if gate:
        verdicts = looks.verdicts(gate)
        stops.append(looks.row[verdicts == "refuted"])
        if not grouped:
            stops.append(_rows_where_all(looks, verdicts == "shown"))
        elif step.comparing:
            stops.append(_rows_with_none_open(looks, verdicts != "shown", step, gate))
    rows = np.concatenate(stops)
    return int(rows.min()) if rows.size else None


def _rows_where_all(looks: Looks, holds: Array) -> Array:
    """With no groups, every series has a look at every row."""
    return np.flatnonzero(np.bincount(looks.row, ~holds) == 0)


def _rows_with_none_open(looks: Looks, is_open: Array, step: Step, gate: Gate) -> Array:
    """Follows the number of comparisons that are not yet shown, from row to row."""
    open_before: dict[Key, bool] = {}
    if (earlier := step.undone().now()) is not None:
        were_open = earlier.verdicts(gate) != "shown"
        open_before = dict(zip(earlier.series(), were_open.tolist(), strict=True))
    # Each series' looks are together, so all but its first follow the one before.
    new_group = np.diff(looks.group, prepend=-1) != 0
    firsts = new_group | (np.diff(looks.column, prepend=-1) != 0)
    was_open = np.roll(is_open, 1)
    was_open[firsts] = [
        open_before.get(key, False) for key in looks.take(firsts).series()
    ]
    changes = np.bincount(looks.row, is_open.astype(int) - was_open)
    count = sum(open_before.values()) + changes.cumsum()
    return np.asarray(looks.row[count[looks.row] == 0])
