"""The two ways to bet against a candidate mean m: for values in a range, and under a variance.

A bet starts with 1, and multiplies it by a factor for each value. If m is the true mean, each
factor has an expectation of at most 1, so the product is a test martingale. The best betting
fraction is unknown, so the bet is spread over a fixed list of them, with fixed weights. The
weights affect only the interval's width.

A `sign` of 1 bets that the true mean is above m, and gives the lower confidence limit. A sign
of -1 gives the upper limit. A limit is where the mixture reaches exp(L), and L is called the log
level. See "Bets" and "The grid", under "Streams" in docs/theorems/streams.md.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.influence import influence
from catoni_cli.intervals.streams.tallies import GridSplit, TallyBatch
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats

# -log of each betting fraction. The small fractions are spaced more widely: they are best late
# in a stream, when the martingale depends little on the exact fraction.
_NEGATIVE_LOGS = np.r_[0.01, 0.2:1.7:0.3, 2:6:0.6, 6.2:20:1.0]
_FRACTIONS = np.exp(-_NEGATIVE_LOGS)[:, None]  # a column, to broadcast against points
_GRID_POINTS = 1025  # across a range
_GRID_STEPS_PER_SIGMA = 16  # at least this many, under a variance
# A mean is treated as at least this fraction of the range away from its endpoints, so that
# a bet's odds stay finite.
_MIN_DISTANCE = 1e-150
_MIXING_COST = 2.0  # about what mixing adds to L; it serves only to start a search


def _bell_weights(centre: float, spread: float) -> Array:
    """Return weights that are bell-shaped in -log(fraction), with a tail heavy enough for any n."""
    spacing = np.gradient(_NEGATIVE_LOGS)
    return floats(spacing / (1 + np.abs((_NEGATIVE_LOGS - centre) / spread) ** 3))


def _range_weights() -> Array:
    """Return the weights of the betting fractions for one sample in a range."""
    # These are in thousandths, fitted to stay within 5% of the width of the universal portfolio's
    # interval up to n = 1e5. The largest fraction wins when the spread is small beside the range.
    fitted = (281, 117, 129, 172, 62, 73, 84, 48, 19, 4, 3, 2, 2)
    last = len(fitted) - 1
    # The smaller fractions have weights that fall as the cube of -log(fraction).
    tail = fitted[last] * (_NEGATIVE_LOGS[last] / _NEGATIVE_LOGS[last + 1 :]) ** 3
    return floats(np.r_[fitted, tail])


def _normalised_logs(weights: Array) -> Array:
    return floats(np.log(weights / weights.sum()))


_RANGE_LOG_WEIGHTS = _normalised_logs(_range_weights())
# Two arms usually differ by little beside their spread, so modest fractions win.
_DIFFERENCE_LOG_WEIGHTS = _normalised_logs(_bell_weights(centre=2.3, spread=1.6))
_VARIANCE_LOG_WEIGHTS = _normalised_logs(_bell_weights(centre=0.0, spread=4.0))


class SearchStart(NamedTuple):
    """Where to begin the search for each tally's limit. Steps are those of `Bets.means_at`."""

    centres: (
        Array  # a mean in the middle of the data, from which the search moves outwards
    )
    steps: Array  # a guess at how far out the limit is
    max_steps: float  # beyond this, the search gives up


class Bets(ABC):
    """A mixture of bets against a mean, and the grid on which it counts the values."""

    # The name in the output, and the three texts that --explain prints.
    method: str
    idea = (
        "Bet against each possible mean, and rule it out once the winnings (a test martingale) are too "
        "large to be due to chance."
    )
    source: str
    statement: str

    log_weights: Array  # the log of each betting fraction's weight in the mixture

    def split_on_grid(self, values: Array) -> GridSplit:
        """Split each value between its two grid points, with weights that keep its mean."""
        left, right = self._neighbours(values)
        gap = right - left
        return GridSplit(left, right, np.where(gap > 0, (values - left) / gap, 0.0))

    @abstractmethod
    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        """Return the grid points on the left and on the right of each value."""

    @abstractmethod
    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        """Return the log of the factor that a value at each point pays, before `log_costs`.

        The shape is (betting fractions, points). `means` is one mean, or one for each point.
        """

    def log_costs(self, relative_variances: Array) -> Array | float:
        """Return what to subtract from a log gain to keep the bet fair, for each fraction.

        A relative variance is a value's variance over the one that the bets were built with.
        The cost is concave in it, so n times the cost of the average covers n values.
        """
        return 0.0

    @abstractmethod
    def search_start(
        self, tallies: TallyBatch, log_levels: Array, sign: int
    ) -> SearchStart:
        """Return where to begin the search for each tally's limit. This affects only speed and precision."""

    @abstractmethod
    def means_at(self, centres: Array, steps: Array, sign: int) -> Array:
        """Return the means that lie so many steps below the centres, or above for a sign of -1."""


class RangeBets(Bets):
    """Bets for values in a finite range.

    With fraction c, a value X pays 1 + c (X - m) / (m - e). Here e is the endpoint of the range
    at which the bet loses most, so a factor is never below 1 - c.
    """

    method = "betting"
    source = (
        "I. Waudby-Smith and A. Ramdas, cited second-hand; "
        "the grid's proof is in docs/theorems/streams.md"
    )
    statement = (
        "on [0, 1], m is ruled out from below once the average over fixed betting fractions c of "
        "prod (1 - c + c X_i/m) reaches exp({L}); the upper limit mirrors it"
    )
    # A step divides the distance to the endpoint by exp(1), so this many leave none of it.
    _MAX_STEPS = 40.0

    def __init__(self, assumptions: Assumptions, *, differences: bool) -> None:
        """`differences` says that the values are differences between two arms."""
        self.log_weights = (
            _DIFFERENCE_LOG_WEIGHTS if differences else _RANGE_LOG_WEIGHTS
        )
        self._assumptions = assumptions
        low, high = assumptions.low, assumptions.high
        self._losing_endpoint = {1: low, -1: high}  # by sign
        # The grid is finest near the endpoints, where a small spread matters most.
        positions = np.sin(np.linspace(0, np.pi / 2, _GRID_POINTS)[:-1]) ** 2
        self._grid = np.r_[low + assumptions.width * positions, high]

    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        # Searching only the inner points puts a value at either endpoint in the cell beside it.
        cells = self._grid[1:-1].searchsorted(values, side="right")
        return self._grid[cells], self._grid[cells + 1]

    def _distance_to_endpoint(self, means: Array | float, sign: int) -> Array:
        """Return |m - e|, which is the most that a value can fall short of the mean m."""
        distances = sign * (means - self._losing_endpoint[sign])
        return floats(np.maximum(distances, self._assumptions.width * _MIN_DISTANCE))

    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        """Return log(1 + c (X - m) / (m - e)), for each fraction c and point X."""
        returns = sign * (points - means) / self._distance_to_endpoint(means, sign)
        factors = _FRACTIONS * returns
        factors += 1  # in place, as is the log, since this is the innermost loop
        return floats(np.log(factors, out=factors))

    def search_start(
        self, tallies: TallyBatch, log_levels: Array, sign: int
    ) -> SearchStart:
        """Start from each tally's mean, with a guess in the form of Bernstein's inequality."""
        means = tallies.average(tallies.points)
        deviations = tallies.points - means.repeat(tallies.lengths)
        sd = np.sqrt(tallies.average(deviations**2))
        relative_sd = sd / self._distance_to_endpoint(means, sign)
        level_per_value = (log_levels + _MIXING_COST) / tallies.n
        steps = np.hypot(relative_sd * np.sqrt(2 * level_per_value), level_per_value)
        return SearchStart(means, steps, self._MAX_STEPS)

    def means_at(self, centres: Array, steps: Array, sign: int) -> Array:
        """Return the means whose distance to the losing endpoint is exp(-steps) times the centres'."""
        means = centres + (centres - self._losing_endpoint[sign]) * np.expm1(-steps)
        return np.clip(means, self._assumptions.low, self._assumptions.high)


class VarianceBets(Bets):
    """Bets for values whose variance is at most sigma^2, and which may be unbounded.

    With fraction c, a value X pays exp(phi(c (X - m) / sigma)) / (1 + c^2 / 2), where phi is
    Catoni's influence function. The divisor is raised a little to allow for the grid.
    """

    method = "catoni-sequence"
    source = "H. Wang and A. Ramdas, cited second-hand; the grid's proof is in docs/theorems/streams.md"
    statement = (
        "m is ruled out from below once the average over fixed scales t of "
        "exp(sum phi(t (X_i - m))) / (1 + t^2 v/2)^n reaches exp({L}); "
        "the upper limit mirrors it"
    )
    log_weights = _VARIANCE_LOG_WEIGHTS
    _MAX_STEPS = 1e150  # a step is one sigma

    def __init__(self, variance: float, *, differences: bool = False) -> None:
        """`differences` says that the values are differences between two arms."""
        if differences:
            self.statement += (
                ". Here v is the pairs' average of (1/k1 + 1/k2) times the stated "
                "variance, for a pair that averages k1 and k2 values"
            )
        self._sigma = math.sqrt(variance)
        # The grid's spacing is a power of two, so that its multiples are exact.
        exponent = math.floor(math.log2(self._sigma / _GRID_STEPS_PER_SIGMA))
        self._spacing = 2.0**exponent
        # Splitting a value adds at most spacing^2 / 4 to its variance. This is the factor by
        # which that raises the stated variance.
        self.variance_inflation = 1 + (self._spacing / self._sigma) ** 2 / 4

    def _neighbours(self, values: Array) -> tuple[Array, Array]:
        left = np.floor(values / self._spacing) * self._spacing
        # A value so large that the division overflows is a multiple of the spacing already.
        left = np.where(np.isfinite(left), left, values)
        return left, left + self._spacing

    def log_gains(self, points: Array, means: Array | float, sign: int) -> Array:
        """Return phi(sign * c (X - m) / sigma), for each fraction c and point X."""
        scaled = _FRACTIONS * (sign * (points - means) / self._sigma)
        phi, _slope = influence(scaled)
        return floats(phi)

    def log_costs(self, relative_variances: Array) -> Array:
        """Return log(1 + c^2 v / 2), where v is the relative variance plus what the grid adds."""
        variances = relative_variances + (self.variance_inflation - 1)
        return floats(np.log1p(_FRACTIONS**2 * variances / 2))

    def search_start(
        self, tallies: TallyBatch, log_levels: Array, sign: int
    ) -> SearchStart:
        """Start from each tally's mean, with the guess that would suit normal values."""
        # One outlier can move the sample mean anywhere, but not the median. The true mean is
        # within sigma of the true median, so the start is kept within 2 sigma of the sample's.
        medians = tallies.medians()
        max_shift = 2 * self._sigma
        means = tallies.average(tallies.points)
        centres = np.fmin(np.fmax(means, medians - max_shift), medians + max_shift)
        steps = np.sqrt(2 * (log_levels + _MIXING_COST) / tallies.n)
        return SearchStart(centres, steps, self._MAX_STEPS)

    def means_at(self, centres: Array, steps: Array, sign: int) -> Array:
        return floats(centres - sign * self._sigma * steps)
