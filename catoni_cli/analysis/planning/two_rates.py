"""The power of a gate on two rates: a sum along the edge of the pairs of counts that pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.planning.design import Design
from catoni_cli.analysis.planning.rates import binomial_tail
from catoni_cli.analysis.planning.search import least_passing
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.intervals.comparing.comparer import Comparer
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.unconditional.binomial import likely_counts
from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

_NEGLIGIBLE = 1e-9  # a chance that is left out of the sum
_RARE = 3e-5  # a count whose place on the edge is left to the guide
_MOST_TERMS = 1024  # beyond them, neighbouring counts share a term
_WORK = 400  # real ends for one edge, times the spread of a count, which is their cost
_ROUNDS = 4


class _Arm(NamedTuple):
    n: float
    rate: float

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.n * self.rate * (1 - self.rate)))

    @property
    def likely(self) -> range:
        n, rate = floats([[self.n], [self.rate]])
        return likely_counts(n, rate, rate, _NEGLIGIBLE)[0]

    def tail(self, counts: Array) -> Array:
        return binomial_tail(counts, self.n, self.rate)


class TwoRates(Design):
    def power(self, n: float, gate: Gate) -> float:
        return self._sum(n, gate, checked=True)

    def quick_power(self, n: float, gate: Gate) -> float:
        return self.power(n, gate)

    def size_for_power(self, power: float, gate: Gate) -> tuple[float, float]:
        reached = {}

        def checked(n: float) -> float:
            reached[n] = self.power(n, gate)
            return reached[n]

        guess = self._size_by(lambda n: self._sum(n, gate, checked=False), power, 100)
        n = self._size_by(checked, power, np.fmin(guess, self.largest))
        return n, reached.get(n, np.nan)

    @quiet
    def _sum(self, n: float, gate: Gate, *, checked: bool) -> float:
        """Over the counts of the arm that has fewer, the chance that the other's lies between the edges."""
        method, rates = self.method(n), (shape.mean for shape in self._shapes)
        assert isinstance(method, Comparer)
        arms = [*map(_Arm, self.sizes(n), rates)]
        order = 1 if arms[0].sd >= arms[1].sd else -1
        inner, outer = arms[::order]
        edges = _Edges(method, self.level, inner, outer, order)
        # The chances of reaching the counts that pass, and of going beyond them.
        tails = {1: np.ones(1), -1: np.zeros(1)}
        for sign, limit in (1, gate.at_least), (-1, gate.at_most):
            if limit is not None and not (self.ratio and sign > 0 >= limit):
                find = edges.checked if checked else edges.guided
                tails[sign * order] = inner.tail(find(sign, limit))
        return min(float((edges.masses * (tails[1] - tails[-1]).clip(0)).sum()), 1)


class _Edges:
    """For each count of the `outer` arm, the `inner` count at which an end crosses a limit.

    `order` is 1 if the inner arm is the group, and `sign` is 1 for a lower end.
    """

    def __init__(
        self, method: Comparer, level: Level, inner: _Arm, outer: _Arm, order: int
    ) -> None:
        self._method, self._level, self._order = method, level, order
        self.inner, self._outer, self._likely = inner, outer, inner.likely
        self._scaled = (RATIO if method.ratio else DIFFERENCE).of_rate
        likely = outer.likely
        cuts = np.unique(np.linspace(likely.start, likely.stop, _MOST_TERMS).round())
        self._counts = (cuts[:-1] + cuts[1:] - 1) // 2
        self.masses = -np.diff(outer.tail(cuts))

    def guided(self, sign: int, limit: float, errors: Array | float = 0) -> Array:
        """By the guide, once its `errors` are added to it."""
        limits = np.zeros_like(self._counts) + self._scaled(limit) - errors

        def passes(at: Array, inner: Array) -> Array:
            return np.asarray(sign * self._guide(sign, at, inner) >= sign * limits[at])

        every = np.arange(limits.size)
        return self._crossings(sign, passes, every, np.full(every.size, -np.inf))

    def checked(self, sign: int, limit: float) -> Array:
        """By the real ends where counts are few. Otherwise some of those correct the guide."""
        edge, common = self.guided(sign, limit), np.flatnonzero(self.masses > _RARE)
        affordable = _WORK / (self.inner.sd + 5)
        if common.size <= affordable:
            edge[common] = self._crossings(
                sign,
                lambda at, inner: sign * self._ends(sign, at, inner) >= sign * limit,
                common,
                edge[common],
            )
            return edge
        errors = np.full(edge.size, np.nan)
        for _ in range(_ROUNDS):
            before = self.inner.tail(edge)
            at = self._most_telling(before, int(np.clip(affordable, 2, 24)))
            inner = edge[at].clip(1, self.inner.n)
            errors[at] = self._scaled(self._ends(sign, at, inner))
            errors[at] -= self._guide(sign, at, inner)
            known = np.isfinite(errors)  # a count of 0 leaves a ratio with no end
            between = (
                np.interp(self._counts, self._counts[known], errors[known])
                if known.any()
                else 0
            )
            edge = self.guided(sign, limit, np.where(np.isinf(errors), errors, between))
            if self.masses @ np.abs(self.inner.tail(edge) - before) < 0.005:
                break
        return edge

    def _most_telling(self, tails: Array, count: int) -> Array:
        """Places among the outer counts, spread as the power's doubt is."""
        doubt = tails * (1 - tails) + np.abs(np.gradient(tails)) + _NEGLIGIBLE
        running = np.cumsum(self.masses * doubt)
        shares = (np.arange(count) + 0.5) / count
        return np.unique(running.searchsorted(shares * running[-1]))

    def _crossings(
        self,
        sign: int,
        passes: Callable[[Array, Array], Array],
        at: Array,
        guess: Array,
    ) -> Array:
        first, rising = self._likely.start, sign == self._order
        return first + least_passing(
            lambda rows, past: passes(at[rows], first + past) == rising,
            guess - first,
            np.full(at.size, len(self._likely) - 1.0),
        )

    def _ends(self, sign: int, at: Array, inner: Array) -> Array:
        sides = (self.inner.n, inner), (self._outer.n, self._counts[at])
        arms = [Shape.of_rate(0.5).samples(np.c_[n - ones, ones]) for n, ones in sides]
        (contrast,) = self._method.contrasts
        ends = contrast.lower_ends if sign > 0 else contrast.upper_ends
        return ends(TwoSamples.of(*arms[:: self._order]), self._level)

    def _guide(self, sign: int, at: Array, inner: Array) -> Array:
        """A cheap likeness of the real end, on its scale: Wilson's margins, added in squares."""
        z = normal_quantile(self._level.per_end)
        sides = (self.inner.n, inner), (self._outer.n, self._counts[at])
        centres, margins = [], []
        for (n, ones), way in zip(sides[:: self._order], (-sign, sign), strict=True):
            rate = (ones + 1 / 3) / (n + 2 / 3)
            reach = z * np.sqrt(n * rate * (1 - rate) + z * z / 4)
            end = (n * rate + z * z / 2 + way * reach) / (n + z * z)
            centres.append(self._scaled(rate))
            margins.append(self._scaled(end) - centres[-1])
        return floats(centres[0] - centres[1] - sign * np.hypot(*margins))
