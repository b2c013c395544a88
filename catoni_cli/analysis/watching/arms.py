"""One column of one group: what is known of it, and its course through some rows."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.transform import Values
from catoni_cli.analysis.watching.pairing import Arrivals, Queue
from catoni_cli.intervals.streams.advancing import Course, RunningEnds, Stream
from catoni_cli.intervals.streams.tallies import NOTHING, Tally
from catoni_cli.numerics.arrays import Array, floats, quiet

NO_ROWS = np.empty(0, dtype=int)
NO_ARRIVALS = Arrivals(NO_ROWS, NOTHING, NOTHING)


class Sums(NamedTuple):
    """Running sums: numbers, or arrays for several moments."""

    n: Array
    missing: Array
    total: Array
    leeway: Array  # how far the filled values can move the total, either way
    # Of the values really seen, less the first one, which keeps a variance accurate.
    seen: Array
    offsets: Array
    squares: Array

    @property
    def mean(self) -> Array:
        return floats(self.total / self.n)

    @property
    def variance(self) -> Array:
        """A filled value adds nothing to it."""
        centred = self.squares - self.offsets * self.offsets / self.seen
        return floats(centred / np.maximum(self.n - 1, 1))


class Arm(NamedTuple):
    stream: Stream
    sums: Array = np.zeros(len(Sums._fields))
    first: float | None = None
    evidence: Tally = Tally()  # against a variance; kept only under a gate
    backlog: Queue = Queue()  # a baseline's latest values, for a group yet to come


class Cells(NamedTuple):
    """An arm's cells among some rows."""

    rows: Array
    sums: Array  # a column for before them, and one for after each
    first: float | None
    arrivals: Arrivals  # less any that are skipped
    seen: Array  # less any that are filled, too

    @staticmethod
    def none(arm: Arm) -> "Cells":
        return Cells(NO_ROWS, arm.sums[:, None], arm.first, NO_ARRIVALS, NOTHING)

    def at(self, rows: Array) -> Array:
        return self.sums[:, self.rows.searchsorted(rows, side="right")]

    def due(self, every: int) -> Array:
        """The rows at which the arm's size reaches a multiple of this."""
        before = int(self.sums[0, 0])
        return self.arrivals.rows[every - 1 - before % every :: every]


@quiet
def cells_of(arm: Arm, values: Values, rows: Array, *, fills: bool) -> Cells:
    least = values.least[rows]
    most = least if values.most is values.least else values.most[rows]
    steps = np.zeros((len(Sums._fields), 1 + rows.size))
    steps[:, 0] = arm.sums
    new = Sums(*steps[:, 1:])
    present: Array | slice = slice(None)
    if values.missing is not None:
        new.missing[:] = values.missing[rows]
        present = ~values.missing[rows]
    arrivals, seen = Arrivals(rows, least, most), least[present]
    if not fills:
        arrivals = Arrivals(rows[present], seen, seen)
    kept = slice(None) if fills else present
    new.n[kept], new.total[kept] = 1, (arrivals.least + arrivals.most) / 2
    new.leeway[kept] = (arrivals.most - arrivals.least) / 2
    first = float(seen[0]) if arm.first is None and seen.size else arm.first
    new.seen[present], new.offsets[present] = 1, seen - (first or 0)
    new.squares[:] = new.offsets**2
    return Cells(rows, steps.cumsum(axis=1), first, arrivals, seen)


class Path(NamedTuple):
    """A stream's course, and the rows that brought its values."""

    course: Course
    rows: Array = NO_ROWS

    def sizes(self, rows: Array) -> Array:
        before = self.course.stream.n - self.rows.size
        return before + self.rows.searchsorted(rows, side="right")

    def at(self, rows: Array) -> RunningEnds:
        return self.course.at(self.sizes(rows))
