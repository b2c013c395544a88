"""Confidence sequences: intervals that hold at all times at once.

Each end comes from a mixture of bets with fixed stakes. At the true mean the mixture's wealth is a
non-negative supermartingale, so by Ville's inequality it ever reaches exp(L) with probability at most
exp(-L). Each value is split between the two nearest points of a fixed grid, which keeps the memory
constant; Jensen's inequality keeps that valid.
"""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.influence import influence
from catoni_cli.intervals.method import INDEPENDENT
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS, MAX_VALUE
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require, shown
from catoni_cli.numerics.blocks import blocks
from catoni_cli.numerics.solve import crossing

_GROWTH = 1.02  # the ends are renewed at every row at first, then whenever n has grown by this factor
_DEPTHS = np.r_[0.1:1.7:0.25, 2:6:0.5, 6:20:0.75]  # -log of each stake


class ConfidenceSequence:
    """Feed it values in arrival order. `lower` and `upper` only ever close in; if they cross, the mean drifted.

    Subclasses work in their own units, u = (x - origin) / scale.
    """

    method: ClassVar[str]
    idea = "Bet against each possible mean, and rule it out once the winnings are too large to be luck."
    source: ClassVar[str]
    statement: ClassVar[str]
    log_prior: ClassVar[Array]
    _stakes = np.exp(-_DEPTHS)[:, None]

    def __init__(
        self, known: Assumptions, eps: float = DEFAULT_EPS, side: Side = "both"
    ) -> None:
        self.known, self.level = (
            known,
            Level(eps, side).log,
        )
        self.n, self.lower, self.upper = 0, known.low, known.high
        self._origin, self._scale = 0.0, 1.0
        self._points: Array = np.empty(0)
        self._counts: Array = np.empty(0)
        self._pending: list[Array] = []
        self._total, self._squares, self._next_look = 0.0, 0.0, 1
        self._thresholds: dict[tuple[float, int], Array] = {}

    @property
    def assumes(self) -> str:
        raise NotImplementedError

    def neighbours(self, u: Array) -> tuple[Array, Array]:
        """The grid points on either side of each value."""
        raise NotImplementedError

    def log_gains(self, u: Array, mean: float, sign: int) -> Array:
        """For each stake (rows) and value, the log gain of betting that sign * (true mean - mean) > 0."""
        raise NotImplementedError

    @property
    def mean(self) -> float:
        return self._origin + self._scale * self._total / self.n if self.n else math.nan

    @property
    def sample_variance(self) -> float:
        centred = self._squares - self._total * self._total / max(self.n, 1)
        return self._scale * self._scale * centred / max(self.n - 1, 1)

    @property
    def drifted(self) -> bool:
        return self.lower > self.upper

    def track(self, threshold: float) -> None:
        """Before any value: test this mean at every row, so that `add` stops once it is ruled out."""
        if self.known.low < threshold < self.known.high:
            self._thresholds |= {(threshold, sign): self.log_prior for sign in (1, -1)}

    @quiet
    def add(self, values: ArrayLike) -> int:
        """Take values up to the next renewal of the ends, and return how many were taken."""
        values = floats(values)[: min(self._next_look - self.n, 8192)]
        inside = (values >= max(self.known.low, -MAX_VALUE)) & (
            values <= min(self.known.high, MAX_VALUE)
        )
        require(inside, "a value is not a finite number within the stated range")
        if self.n == 0:
            self._start(float(values[0]))
        u = np.clip((values - self._origin) / self._scale, -MAX_VALUE, MAX_VALUE)
        u, ruled_out = self._test_thresholds(u)
        self._pending.append(u)
        self.n += u.size
        self._total += float(u.sum())
        self._squares += float(u @ u)
        if ruled_out or self.n == self._next_look:
            self.renew()
            self._next_look = max(self._next_look, math.floor(self.n * _GROWTH) + 1)
        elif len(self._pending) > 64:
            self._merge()
        return u.size

    def extend(self, values: ArrayLike) -> None:
        """Take all the values, and renew the ends."""
        rest = floats(values)
        while rest.size:
            rest = rest[self.add(rest) :]
        self.renew()

    @quiet
    def renew(self) -> None:
        self._merge()
        if self.n and not self.drifted:
            anchor = self._anchor()
            self.lower = max(self.lower, self._end(1, self.lower, anchor))
            self.upper = min(self.upper, self._end(-1, self.upper, anchor))

    def _start(self, first: float) -> None:
        raise NotImplementedError

    def _split(self, u: Array) -> tuple[Array, Array, Array]:
        left, right = self.neighbours(u)
        return left, right, np.clip(np.nan_to_num((u - left) / (right - left)), 0, 1)

    def _merge(self) -> None:
        for u in blocks(np.concatenate([np.empty(0), *self._pending])):
            left, right, share = self._split(u)
            points, index = np.unique(
                np.concatenate([self._points, left, right]), return_inverse=True
            )
            counts = np.bincount(
                index, np.concatenate([self._counts, 1 - share, share])
            )
            self._points, self._counts = points[counts > 0], counts[counts > 0]
        self._pending = []

    def _surplus(self, log_wealths: Array) -> Array:
        """The mixture's log wealth beyond the level, less a margin for rounding."""
        top = log_wealths.max(axis=0)
        return floats(
            top
            + np.log(np.exp(log_wealths - top).sum(axis=0))
            - self.level
            - 1e-9
            - 1e-14 * self.n
        )

    def _test_thresholds(self, u: Array) -> tuple[Array, bool]:
        if not self._thresholds:
            return u, False
        left, right, share = self._split(u)
        paths, first = {}, {}
        for (threshold, sign), wealth in self._thresholds.items():
            mean = (threshold - self._origin) / self._scale
            gains = (
                self.log_gains(left, mean, sign) * (1 - share)
                + self.log_gains(right, mean, sign) * share
            )
            paths[threshold, sign] = path = wealth[:, None] + np.cumsum(gains, axis=1)
            if (crossed := np.flatnonzero(self._surplus(path) >= 0)).size:
                first[threshold, sign] = int(crossed[0])
        last = min(first.values(), default=u.size - 1)
        for (threshold, sign), path in paths.items():
            self._thresholds[threshold, sign] = path[:, last]
            if first.get((threshold, sign)) == last:
                del self._thresholds[threshold, sign]
                past = math.nextafter(threshold, sign * math.inf)
                self.lower, self.upper = (
                    (max(self.lower, past), self.upper)
                    if sign > 0
                    else (self.lower, min(self.upper, past))
                )
        return u[: last + 1], bool(first)

    def _end(self, sign: int, current: float, anchor: float) -> float:
        """The nearest mean on this side that the wealth rules out; `current` if there is none nearer."""
        room = min(sign * (anchor - (current - self._origin) / self._scale), 1e300)

        def surplus(distance: Array) -> Array:
            gains = self.log_gains(self._points, anchor - sign * float(distance), sign)
            return self._surplus(self.log_prior + gains @ self._counts)

        if room <= 0:
            return current
        start = room if room < 1e300 else 1.0
        distance = float(
            crossing(surplus, start, limit=room, tolerance=1e-5, stride=1.1).above
        )
        end = self._origin + self._scale * (anchor - sign * distance)
        return (
            end - sign * 4 * ULP * (abs(end) + abs(self._origin))
            if math.isfinite(end)
            else current
        )

    def _anchor(self) -> float:
        """A central mean, from which both ends are searched for outwards."""
        return self._total / self.n


def _log_prior(density: Array) -> Array:
    weights = density * np.gradient(_DEPTHS)
    return floats(np.log(weights / weights.sum()))


class BettingSequence(ConfidenceSequence):
    method = "betting"
    source = "I. Waudby-Smith and A. Ramdas, cited second-hand; the grid's proof is in docs/theorems.md"
    statement = (
        "on [0, 1], m is ruled out from below once the average over fixed stakes c of prod (1 - c + c X_i/m) "
        "reaches exp({L}); the upper end mirrors it"
    )
    log_prior = _log_prior(1 / (1 + (_DEPTHS / 1.7) ** 3))
    _grid = (
        np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2
    )  # finest at the ends, where a small spread matters most

    @property
    def assumes(self) -> str:
        return f"{INDEPENDENT}, in arrival order, {self.known.range_words()}"

    def _start(self, first: float) -> None:
        require(
            self.known.bounded,
            "the betting sequence needs a range with two finite ends",
        )
        self._origin, self._scale = self.known.low, self.known.width

    def neighbours(self, u: Array) -> tuple[Array, Array]:
        cell = np.clip(
            np.searchsorted(self._grid, u, side="right"), 1, self._grid.size - 1
        )
        return self._grid[cell - 1], self._grid[cell]

    def log_gains(self, u: Array, mean: float, sign: int) -> Array:
        room = max(mean if sign > 0 else 1 - mean, 1e-300)
        return floats(np.log1p(self._stakes * np.maximum(sign * (u - mean) / room, -1)))


class CatoniSequence(ConfidenceSequence):
    method = "catoni-sequence"
    source = "H. Wang and A. Ramdas, cited second-hand; the grid's proof is in docs/theorems.md"
    statement = (
        "m is ruled out from below once the average over fixed scales t of exp(sum phi(t (X_i - m))) / "
        "(1 + t^2 v/2)^n reaches exp({L}); the upper end mirrors it"
    )
    log_prior = _log_prior(1 / (1 + (_DEPTHS / 4) ** 3))
    _MESH = (
        1 / 16
    )  # splitting a value between grid points adds at most a quarter of its square to the variance

    @property
    def assumes(self) -> str:
        cut = f", {self.known.range_words()}" if self.known.has_range else ""
        return f"{INDEPENDENT}, in arrival order, variance <= {shown(self.known.variance or 0)}{cut}"

    def _start(self, first: float) -> None:
        require(bool(self.known.variance), "a sequence needs a variance above 0")
        self._origin, self._scale = first, math.sqrt(self.known.variance or 0)

    def neighbours(self, u: Array) -> tuple[Array, Array]:
        left = np.floor(u / self._MESH) * self._MESH
        return left, left + self._MESH

    def log_gains(self, u: Array, mean: float, sign: int) -> Array:
        cost = np.log1p(self._stakes**2 * (1 + self._MESH**2 / 4) / 2)
        return floats(influence(sign * self._stakes * (u - mean))[0] - cost)

    def _anchor(self) -> float:
        # The mean is within sigma of the median, which an outlier cannot move.
        median = self._points[np.searchsorted(np.cumsum(self._counts), self.n / 2)]
        return float(np.clip(self._total / self.n, median - 2, median + 2))


def confidence_sequence(
    known: Assumptions, eps: float = DEFAULT_EPS, side: Side = "both"
) -> ConfidenceSequence:
    """Betting for a range, which adapts to the spread; Catoni's where a variance is far below the range."""
    require(
        known.bounded or known.variance is not None,
        "a sequence needs a finite range or a variance",
    )
    narrow = known.variance is not None and known.width > 30 * math.sqrt(known.variance)
    return (CatoniSequence if narrow else BettingSequence)(known, eps, side)
