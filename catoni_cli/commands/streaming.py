"""The running state of watch: a confidence sequence for each column and group."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.bounds import Assumptions
from catoni_cli.commands.gates import Gate
from catoni_cli.commands.options import Direction, Options
from catoni_cli.commands.sample_report import interval_row, missing_words
from catoni_cli.commands.series import Selection, Series
from catoni_cli.intervals.method import Interval, above_stated
from catoni_cli.intervals.streams import confidence_sequence
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.settings import Batch

DRIFTED = (
    "no single mean fits the values so far: the stream has drifted, is sorted, breaks the stated variance, or "
    "(with probability at most eps a side) was unlucky; restart it, or use mean for a finished sample"
)


class Plan(NamedTuple):
    options: Options
    known: Assumptions
    gate: Gate
    side: Direction
    eps: float


class Watched:
    """One series, which gets a share of eps. Under --missing worst, each end has a sequence of its own."""

    def __init__(
        self, plan: Plan, share: float, column: str, group: str | None
    ) -> None:
        self._plan, self._column, self._group = plan, column, group
        self._low = self._high = confidence_sequence(
            plan.known, plan.eps * share, plan.side
        )
        if plan.options.missing == "worst":
            self._high = confidence_sequence(plan.known, plan.eps * share, plan.side)
        for threshold in plan.gate.thresholds:
            self._low.track(threshold)
            self._high.track(threshold)
        self._assumes = self._low.assumes
        self.missing = 0
        self.reported: tuple[Any, ...] | None = None

    @property
    def drifted(self) -> bool:
        return self._low.drifted or self._high.drifted

    @property
    def _ends(self) -> tuple[float, float]:
        return (
            (math.nan, math.nan)
            if self.drifted
            else (self._low.lower, self._high.upper)
        )

    @property
    def verdict(self) -> str | None:
        return self._plan.gate.verdict(*self._ends)

    @property
    def state(self) -> tuple[Any, ...]:
        return self._low.n, self.missing, self._low.lower, self._high.upper

    def feed(
        self, least: Array, most: Array, filled: Array | None, every: float
    ) -> Iterator[bool]:
        """Take the values a stretch at a time, pausing wherever the ends may have moved; True if a record is due."""
        absent = np.isnan(least)
        before = np.cumsum(absent if filled is None else filled)
        total, before = self.missing + int(before[-1]), self.missing + before[~absent]
        least, most = least[~absent], most[~absent]
        done = 0
        while done < least.size:
            stop = done + int(min(every - self._low.n % every, least.size))
            taken = self._low.add(least[done:stop])
            while self._high.n < self._low.n:
                self._high.add(
                    most[done + taken - (self._low.n - self._high.n) : done + taken]
                )
            done += taken
            self.missing = int(before[done - 1])
            yield self._low.n % every == 0
        self.missing = total

    def finish(self) -> None:
        self._low.renew()
        self._high.renew()

    def record(self) -> dict[str, Any]:
        self.reported = self.state
        mean = (self._low.mean + self._high.mean) / 2
        lower, upper = self._ends
        found = Interval(
            lower if mean < lower else upper if mean > upper else mean, lower, upper
        ).on(self._plan.side)
        series = Series(self._column, self._group, self.missing, None, None)
        return interval_row(
            self._low.method,
            self._low.n,
            self._plan.eps,
            series,
            mean,
            found,
            self._plan.side,
        ) | {
            "verdict": self.verdict,
            "assumes": self._assumes + missing_words(self._plan.options, self.missing),
            "note": self.note or None,
        }

    @property
    def note(self) -> str:
        if self.drifted:
            return DRIFTED
        own, stated = self._low.sample_variance, self._low.known.variance
        return (
            above_stated("variance", own, stated)
            if stated is not None and own > stated
            else ""
        )


class Watchlist:
    """Every series of a stream. Groups join as their first rows arrive."""

    def __init__(self, plan: Plan, selection: Selection, labels: Sequence[str]) -> None:
        self._plan, self._selection, self._labels = plan, selection, labels
        self._series: dict[tuple[int, int], Watched] = {}
        self._alone = plan.options.by is None and len(selection.names) == 1
        self._rows = 0

    def __iter__(self) -> Iterator[Watched]:
        return iter(self._series.values())

    def take(self, batch: Batch, every: float) -> Iterator[tuple[Watched, bool]]:
        """Each series whenever its ends may have moved, and whether a record of it is due."""
        columns, labels = list(self._selection.values(batch)), list(self._labels)
        codes = (
            np.zeros(batch.numbers[0].size, dtype=int)
            if not batch.codes
            else batch.codes[0]
        )
        start = 0
        while start < codes.size:
            # Several series advance in short turns, so that none runs far ahead of a decision in another.
            stop = (
                codes.size
                if self._alone
                else min(start + 1 + self._rows // 50, codes.size)
            )
            order = start + np.argsort(codes[start:stop], kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
                for index, (least, most, filled) in enumerate(columns):
                    one = self._one(index, int(codes[rows[0]]), labels)
                    for due in one.feed(
                        least[rows],
                        most[rows],
                        None if filled is None else filled[rows],
                        every,
                    ):
                        yield one, due
            start, self._rows = stop, self._rows + stop - start

    def _one(self, index: int, code: int, labels: list[str]) -> Watched:
        if (index, code) not in self._series:
            names = self._selection.names
            # The number of groups is not known in advance, and these shares add up to 1 however many come.
            share = (
                (1 / ((code + 1) * (code + 2)) if labels else 1) / len(names)
                if self._plan.options.joint
                else 1
            )
            self._series[index, code] = Watched(
                self._plan, share, names[index], labels[code] if labels else None
            )
        return self._series[index, code]

    def decided(self, latest: Watched) -> bool:
        """One failure decides a gate. Success needs every series, and with --by a new one may always come."""
        if latest.verdict == "refuted" or (
            latest.drifted and (self._alone or latest.verdict)
        ):
            return True
        complete = self._plan.options.by is None and len(self._series) == len(
            self._selection.names
        )
        return complete and all(one.verdict == "shown" for one in self)
