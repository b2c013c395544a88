"""The running state of a stream: a confidence sequence for each column and group."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import Shaper, Shaping, Values
from catoni_cli.analysis.source import Groups, Source, Stretch, group_names
from catoni_cli.intervals.method import above_stated
from catoni_cli.intervals.streams import confidence_sequence
from catoni_cli.model.choices import Verdict
from catoni_cli.model.interval import Intervals, Working
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import floats, require

DRIFTED = (
    "no single mean fits the values so far: the stream has drifted, is not in arrival order, "
    "or breaks the stated variance; restart it, or use mean for a finished sample"
)


class Look(NamedTuple):
    """One series at one moment."""

    column: str | None
    group: str | None
    n: int
    missing: int
    mean: float
    lower: float
    upper: float
    verdict: Verdict | None
    note: str | None


class Watched:
    """One series. Where missing values are filled, each end has a sequence of its own."""

    def __init__(
        self,
        shaper: Shaper,
        question: Question,
        level: Level,
        column: str | None,
        group: str | None,
    ) -> None:
        self._gate, self._column, self._group = question.gate, column, group
        self._fills = shaper.fills
        self._low = self._high = confidence_sequence(
            shaper.known, level.eps, level.side
        )
        if shaper.fills:
            self._high = confidence_sequence(shaper.known, level.eps, level.side)
        for threshold in question.gate.thresholds:
            self._low.track(threshold)
            self._high.track(threshold)
        self._missing = 0
        self.reported: Look | None = None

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
    def verdict(self) -> Verdict | None:
        return self._gate.verdict(*self._ends) if self._gate else None

    def feed(self, values: Values, every: float) -> Iterator[bool]:
        """Pauses wherever the ends may have moved; True if a record is due."""
        missing = (
            np.zeros(values.least.size, dtype=bool)
            if values.missing is None
            else values.missing
        )
        kept = np.ones_like(missing) if self._fills else ~missing
        before = self._missing + np.cumsum(missing)
        total, before, least, most = (
            int(before[-1]),
            before[kept],
            values.least[kept],
            values.most[kept],
        )
        done = 0
        while done < least.size:
            stop = done + int(min(every - self._low.n % every, least.size))
            done += self._low.add(least[done:stop])
            while self._high.n < self._low.n:
                self._high.add(most[done - (self._low.n - self._high.n) : done])
            self._missing = int(before[done - 1])
            yield self._low.n % every == 0
        self._missing = total

    def renew(self) -> None:
        self._low.renew()
        self._high.renew()

    def look(self) -> Look:
        own, stated = self._low.sample_variance, self._low.known.variance
        note = (
            above_stated("variance", own, stated)
            if stated is not None and own > stated
            else None
        )
        mean = (self._low.mean + self._high.mean) / 2
        where = self._column, self._group, self._low.n, self._missing
        return Look(
            *where, mean, *self._ends, self.verdict, DRIFTED if self.drifted else note
        )

    def report(self) -> Look:
        self.reported = self.look()
        return self.reported


class Watch:
    """Every series of a stream. Groups join as their first rows arrive."""

    def __init__(self, source: Source, shaping: Shaping, question: Question) -> None:
        self.shaper, self._question = Shaper(source, shaping, question), question
        known = self.shaper.known
        require(
            known.bounded or bool(known.variance),
            "watch needs --binary, a --range with two finite ends, or a variance above 0",
        )
        require(question.versus is None, "watch does not compare groups yet")
        self._level = Level(question.eps[0], question.side_asked)
        self._model = confidence_sequence(known, self._level.eps, self._level.side)
        self._groups, self.grouped = Groups(source.labellings), bool(source.labellings)
        self._series: dict[int, list[Watched]] = {}
        self._alone = not self.grouped and len(source.columns) == 1
        self._rows = 0

    def __iter__(self) -> Iterator[Watched]:
        return (one for group in self._series.values() for one in group)

    def take(self, stretch: Stretch, every: float) -> Iterator[tuple[Watched, bool]]:
        """Each series whenever its ends may have moved, and whether a record of it is due."""
        columns, codes = self.shaper.values(stretch), self._groups.codes(stretch)
        codes = np.zeros(stretch.columns[0].size, dtype=int) if codes is None else codes
        start = 0
        while start < codes.size:
            # Several series advance in short turns, so that none runs far ahead of a decision.
            stop = (
                codes.size
                if self._alone
                else min(start + 1 + self._rows // 50, codes.size)
            )
            order = start + np.argsort(codes[start:stop], kind="stable")
            parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
            for rows in sorted(parts, key=lambda own: int(own[0])):
                for one, values in zip(
                    self._of_group(int(codes[rows[0]])), columns, strict=True
                ):
                    missing = None if values.missing is None else values.missing[rows]
                    for due in one.feed(
                        Values(values.least[rows], values.most[rows], missing), every
                    ):
                        yield one, due
            start, self._rows = stop, self._rows + stop - start

    def _of_group(self, code: int) -> list[Watched]:
        if code not in self._series:
            level, names = self._level, self.shaper.names
            if self._question.joint:
                level = level.shared(len(names))
                level = (
                    level.shared_in_turn(len(self._series) + 1)
                    if self.grouped
                    else level
                )
            (group,) = group_names(self._groups.labels(np.array([code])))
            self._series[code] = [
                Watched(self.shaper, self._question, level, name, group)
                for name in names
            ]
        return self._series[code]

    def decided(self, latest: Watched) -> bool:
        """One failure decides a gate. Success needs every series, and a new group may always come."""
        if latest.verdict == "refuted" or (latest.drifted and self._alone):
            return True
        return not self.grouped and all(one.verdict == "shown" for one in self)

    def intervals(self, looks: list[Look]) -> Intervals:
        def field(index: int, kind: type) -> np.ndarray:
            return np.array([look[index] for look in looks], dtype=kind)

        column, group, verdict, note = (field(index, object) for index in (0, 1, 7, 8))
        n, missing, mean, lower, upper = (field(index, float) for index in range(2, 7))
        side, nothing = self._level.side, np.full(n.size, np.nan)
        assumes = self._model.assumes + self.shaper.caveat
        return Intervals(
            side=side,
            subject=self.shaper.subject,
            gate=self._question.gate,
            joint=self._question.joint,
            workings=(Working(self._model, {"L": self._model.level}),),
            notices=self.shaper.notices(missing.sum()),
            method=np.full(n.size, self._model.method, dtype=object),
            n=n,
            eps=np.full(n.size, self._level.eps),
            assumes=np.array(
                [assumes, assumes + self.shaper.missing_caveat], dtype=object
            )[(missing > 0) * 1],
            estimate=floats(
                np.where(np.isnan(mean), mean, np.fmin(np.fmax(mean, lower), upper))
            ),
            lower=nothing if side == "upper" else lower,
            upper=nothing if side == "lower" else upper,
            approx_lower=nothing,
            approx_upper=nothing,
            mean=mean,
            column=column,
            group=group,
            missing=missing,
            note=note,
            verdict=verdict,
        )
