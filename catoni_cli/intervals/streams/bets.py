"""The two ways to bet against a mean: within a range, and under a variance.

A sign of 1 bets that the true mean is higher, and gives the lower end; -1 mirrors it.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.influence import influence
from catoni_cli.intervals.streams.tallies import GridShares, Tallies
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats

# -log of each stake. Small stakes win late, when the wealth is flat in them.
_DEPTHS = np.r_[0.01, 0.2:1.7:0.3, 2:6:0.6, 6.2:20:1.0]
_STAKES = np.exp(-_DEPTHS)[:, None]
# A series keeps only counts on a grid, so its memory does not grow with the stream.
_GRID_POINTS = 1025
_MESHES_PER_SIGMA = 16
_LEAST_ROOM = 1e-150  # of the range: a bet's odds must stay a float
_MIXING_COST = 2.0  # about what the mixture adds to L; it only starts a search


def _bell(centre: float, spread: float) -> Array:
    """Weights over the depths, with a tail heavy enough for any n."""
    return floats(np.gradient(_DEPTHS) / (1 + np.abs((_DEPTHS - centre) / spread) ** 3))


def _log_shares(weights: Array) -> Array:
    return floats(np.log(weights / weights.sum()))


# In thousandths, fitted to stay within 5% of the universal portfolio's width up to n = 1e5.
# The top stake wins when the spread is small beside the range.
_FITTED = (281, 117, 129, 172, 62, 73, 84, 48, 19, 4, 3, 2, 2)
_TAIL = _FITTED[-1] * (_DEPTHS[len(_FITTED) - 1] / _DEPTHS[len(_FITTED) :]) ** 3
_FOR_A_RANGE = _log_shares(np.r_[_FITTED, _TAIL])
# Two arms differ by little beside their spread, so modest stakes win.
_FOR_DIFFERENCES = _log_shares(_bell(centre=2.3, spread=1.6))
_FOR_A_VARIANCE = _log_shares(_bell(centre=0.0, spread=4.0))


class Search(NamedTuple):
    """For each tally, a central mean and a guess at how many steps away its end is."""

    anchors: Array
    steps: Array
    most_steps: float


class Bets(ABC):
    """A mixture of bets, and the grid on which it counts the values."""

    idea = (
        "Bet against each possible mean, and rule it out once the winnings are too "
        "large to be luck."
    )
    method: str
    source: str
    statement: str
    log_weights: Array

    def split(self, values: Array) -> GridShares:
        left, right = self._neighbours(values)
        gap = right - left
        return GridShares(left, right, np.where(gap > 0, (values - left) / gap, 0.0))

    @abstractmethod
    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        """The grid points on either side of each value."""

    @abstractmethod
    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        """A row for each stake, and a column for each point."""

    def log_costs(self, variance_shares: Array) -> Array | float:
        """What each stake pays for a value with this share of the variance.

        It is concave, so n times the cost of the average share covers n values.
        """
        return 0.0

    @abstractmethod
    def search(self, tallies: Tallies, logs: Array, sign: int) -> Search:
        """Where to look for the ends at these levels L."""

    @abstractmethod
    def away(self, anchors: Array, steps: Array, sign: int) -> Array:
        """The means at so many steps outwards."""


class RangeBets(Bets):
    method = "betting"
    source = (
        "I. Waudby-Smith and A. Ramdas, cited second-hand; "
        "the grid's proof is in docs/watch.md"
    )
    statement = (
        "on [0, 1], m is ruled out from below once the average over fixed stakes c of "
        "prod (1 - c + c X_i/m) reaches exp({L}); the upper end mirrors it"
    )
    _MOST_STEPS = 40.0  # a step divides the room by e, so this leaves none

    def __init__(self, known: Assumptions, *, differences: bool) -> None:
        self.log_weights = _FOR_DIFFERENCES if differences else _FOR_A_RANGE
        self._known, self._edge = known, {1: known.low, -1: known.high}
        # Finest at the ends, where a small spread matters most.
        shares = np.sin(np.linspace(0, np.pi / 2, _GRID_POINTS)[:-1]) ** 2
        self._grid = np.r_[known.low + known.width * shares, known.high]

    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        cells = self._grid[1:-1].searchsorted(values, side="right")
        return self._grid[cells], self._grid[cells + 1]

    def _room(self, means: Array | float, sign: int) -> Array:
        least = self._known.width * _LEAST_ROOM
        return floats(np.maximum(sign * (means - self._edge[sign]), least))

    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        gains = _STAKES * (sign * (points - means) / self._room(means, sign))
        gains += 1
        return floats(np.log(gains, out=gains))

    def search(self, tallies: Tallies, logs: Array, sign: int) -> Search:
        anchors = tallies.average(tallies.points)
        centred = tallies.points - anchors.repeat(tallies.sizes)
        spread = np.sqrt(tallies.average(centred**2)) / self._room(anchors, sign)
        cost = (logs + _MIXING_COST) / tallies.n
        steps = np.hypot(spread * np.sqrt(2 * cost), cost)
        return Search(anchors, steps, self._MOST_STEPS)

    def away(self, anchors: Array, steps: Array, sign: int) -> Array:
        means = anchors + (anchors - self._edge[sign]) * np.expm1(-steps)
        return np.clip(means, self._known.low, self._known.high)


class VarianceBets(Bets):
    method = "catoni-sequence"
    source = (
        "H. Wang and A. Ramdas, cited second-hand; the grid's proof is in docs/watch.md"
    )
    statement = (
        "m is ruled out from below once the average over fixed scales t of "
        "exp(sum phi(t (X_i - m))) / (1 + t^2 v/2)^n reaches exp({L}); "
        "the upper end mirrors it"
    )
    log_weights = _FOR_A_VARIANCE
    _MOST_STEPS = 1e150  # in sigmas

    def __init__(self, variance: float, *, differences: bool = False) -> None:
        if differences:
            self.statement += (
                ". Here v is the pairs' average of (1/k1 + 1/k2) times the stated "
                "variance, for a pair that averages k1 and k2 values"
            )
        self._sigma = math.sqrt(variance)
        # A power of two, so that its multiples are exact.
        self._mesh = 2.0 ** math.floor(math.log2(self._sigma / _MESHES_PER_SIGMA))
        # Splitting a value adds at most a quarter of the mesh's square to the variance.
        self.inflation = 1 + (self._mesh / self._sigma) ** 2 / 4

    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        left = np.floor(values / self._mesh) * self._mesh
        left = np.where(np.isfinite(left), left, values)
        return left, left + self._mesh

    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        scaled = _STAKES * (sign * (points - means) / self._sigma)
        return floats(influence(scaled)[0])

    def log_costs(self, variance_shares: Array) -> Array:
        variances = variance_shares + (self.inflation - 1)
        return floats(np.log1p(_STAKES**2 * variances / 2))

    def search(self, tallies: Tallies, logs: Array, sign: int) -> Search:
        # The true mean is within sigma of the median, which an outlier cannot move.
        medians, reach = tallies.medians(), 2 * self._sigma
        means = tallies.average(tallies.points)
        anchors = np.fmin(np.fmax(means, medians - reach), medians + reach)
        steps = np.sqrt(2 * (logs + _MIXING_COST) / tallies.n)
        return Search(anchors, steps, self._MOST_STEPS)

    def away(self, anchors: Array, steps: Array, sign: int) -> Array:
        return floats(anchors - sign * self._sigma * steps)
