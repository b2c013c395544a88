"""The running state of watch: a confidence sequence for each column and group."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from catoni_cli.bounds import Assumptions
from catoni_cli.commands.gates import Gate
from catoni_cli.commands.options import Direction, Options
from catoni_cli.commands.sample_report import interval_row, missing_words
from catoni_cli.commands.series import Series
from catoni_cli.intervals.method import Interval, above_stated
from catoni_cli.intervals.streams import confidence_sequence
from catoni_cli.numerics.arrays import Array

DRIFTED = (
    "no single mean fits the values so far: the stream has drifted, is sorted, or breaks the stated variance; "
    "restart it, or use mean for a finished sample"
)


class Watched:
    """One series. Under --missing worst, each end has a sequence of its own."""

    def __init__(
        self,
        options: Options,
        known: Assumptions,
        gate: Gate,
        side: Direction,
        eps: float,
        share: float,
        column: str,
        group: str | None,
    ) -> None:
        self._options, self._gate, self._side, self._eps = options, gate, side, eps
        self._column, self._group = column, group
        self._low = self._high = confidence_sequence(known, eps * share, side)
        if options.missing == "worst":
            self._high = confidence_sequence(known, eps * share, side)
        for threshold in gate.thresholds:
            self._low.track(threshold)
            self._high.track(threshold)
        self._assumes = self._low.assumes
        self._missing = 0
        self.reported: tuple[Any, ...] | None = None

    @property
    def drifted(self) -> bool:
        return self._low.drifted or self._high.drifted

    @property
    def verdict(self) -> str | None:
        return self._gate.verdict(*((math.nan, math.nan) if self.drifted else (self._low.lower, self._high.upper)))

    @property
    def state(self) -> tuple[Any, ...]:
        return self._low.n, self._missing, self._low.lower, self._high.upper

    def feed(self, least: Array, most: Array, filled: Array | None, every: float) -> Iterator[bool]:
        """Take the values a stretch at a time, pausing wherever the ends may have moved; True if a record is due."""
        absent = np.isnan(least)
        before = np.cumsum(absent if filled is None else filled)
        total, before = self._missing + int(before[-1]), self._missing + before[~absent]
        least, most = least[~absent], most[~absent]
        done = 0
        while done < least.size:
            stop = done + int(min(every - self._low.n % every, least.size))
            taken = self._low.add(least[done:stop])
            while self._high.n < self._low.n:
                self._high.add(most[done + taken - (self._low.n - self._high.n) : done + taken])
            done += taken
            self._missing = int(before[done - 1])
            yield self._low.n % every == 0
        self._missing = total

    def finish(self) -> None:
        self._low.renew()
        self._high.renew()

    def record(self) -> dict[str, Any]:
        self.reported = self.state
        mean = (self._low.mean + self._high.mean) / 2
        lower, upper = (math.nan, math.nan) if self.drifted else (self._low.lower, self._high.upper)
        found = Interval(lower if mean < lower else upper if mean > upper else mean, lower, upper).on(self._side)
        series = Series(self._column, self._group, self._missing, None, None)
        return interval_row(self._low.method, self._low.n, self._eps, series, mean, found, self._side) | {
            "verdict": self.verdict,
            "assumes": self._assumes + missing_words(self._options, self._missing),
            "note": DRIFTED if self.drifted else self.doubt or None,
        }

    @property
    def doubt(self) -> str:
        own, stated = self._low.sample_variance, self._low.known.variance
        return above_stated("variance", own, stated) if stated is not None and own > stated else ""
