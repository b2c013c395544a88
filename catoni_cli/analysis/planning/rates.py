"""The exact power of a gate on one rate: a binomial sum over the counts that pass."""

import math
from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.planning.search import least_passing, least_size
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.hypergeometric import Hypergeometric
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MAX_N
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.discrete import hypergeometric_tail
from catoni_cli.numerics.normal import normal_quantile

_SPARE_COUNTS = 2  # with this many to spare, no later n falls short
_PARTS = 8
_MOST_STRETCHES = 20_000


@dataclass(frozen=True)
class RatePower:
    method: Gaffke | Hypergeometric
    rate: float
    gate: Gate
    level: Level

    @property
    def largest(self) -> float:
        return self.method.known.population or MAX_N

    def passing(self, n: Array) -> tuple[Array, Array]:
        """The fewest ones that pass, and the fewest zeros."""
        least, most = self.gate.at_least, self.gate.at_most
        of_zeros = 0 if most is None else 1 - most
        return self._fewest(n, least or 0), self._fewest(n, of_zeros)

    def power(self, n: Array) -> Array:
        ones, zeros = self.passing(n)
        return self._chance(n, ones, n, zeros)

    def size_for(self, power: float) -> tuple[float, bool]:
        """The least n from which on the power holds, and whether it is exactly the least.

        Power is not monotone in n. But no n in a stretch does worse than its first n would
        with its last n's demands, so most stretches are cleared whole.
        """
        top = least_size(
            lambda n: self._shortfall(n, power), self._guess(power), self.largest, 1e-5
        )
        if math.isnan(top):
            if self.power(floats([self.largest]))[0] < power:
                return math.nan, True
            top = self.largest
        failing, starts, stops = 0.0, floats([1]), floats([top])
        most = _MOST_STRETCHES
        if isinstance(self.method, Hypergeometric):  # a tail sums about sqrt(n) terms
            most = min(most, int(3e4 / math.sqrt(top)))
        while starts.size:
            if starts.size > most:
                return float(stops.max() + 1), False
            starts, stops = _divided(starts, stops)
            sizes, index = np.unique(np.r_[starts, stops], return_inverse=True)
            ones, zeros = self.passing(sizes)
            failing = max(
                failing,
                sizes[self._chance(sizes, ones, sizes, zeros) < power].max(initial=0),
            )
            first, last = np.split(index, 2)
            by_ones = self._chance(
                starts, ones[last], stops, stops - starts + zeros[first]
            )
            by_zeros = self._chance(
                stops, stops - starts + ones[first], starts, zeros[last]
            )
            direct = self._chance(starts, ones[last], starts, zeros[last])
            doubtful = np.maximum.reduce([by_ones, by_zeros, direct]) < power
            doubtful &= (stops > failing + 1) & (stops - starts > 1)
            starts, stops = np.maximum(starts[doubtful], failing), stops[doubtful]
        return failing + 1, True

    def _guess(self, power: float) -> float:
        nearest = min(self.gate.thresholds, key=lambda limit: abs(limit - self.rate))
        scores = normal_quantile(self.level.per_end) + max(
            normal_quantile(1 - power), 0
        )
        return (scores / 2 / max(abs(nearest - self.rate), 1e-9)) ** 2

    def _shortfall(self, n: float, power: float) -> float:
        """Above 1 while the power, with counts to spare, is short. It falls with n."""
        sizes = floats([n])
        ones, zeros = (
            np.where(needed > 0, needed + _SPARE_COUNTS, 0)
            for needed in self.passing(sizes)
        )
        reached = min(
            max(self._chance(sizes, ones, sizes, zeros).item(), 1e-9), 1 - 1e-15
        )
        base = normal_quantile(self.level.per_end) + 7  # keeps both scores positive
        wanted, got = (base + normal_quantile(1 - one) for one in (power, reached))
        return math.exp(3 * wanted / got - 3)

    def _fewest(self, n: Array, rate: float) -> Array:
        if rate <= 0:
            return np.zeros(n.size)
        score = normal_quantile(self.level.per_end)
        spread = np.sqrt(n * rate * max(1 - rate, 0) * (1 - n / self.largest))
        guess = np.ceil(
            n * rate + score * spread + (score**2 - 1) * (1 - 2 * rate) / 6 + 0.5
        )
        return least_passing(
            lambda rows, ones: self.method.shows_rate(ones, n[rows], rate, self.level),
            guess,
            n,
        )

    def _chance(
        self, n_for_ones: Array, ones: Array, n_for_zeros: Array, zeros: Array
    ) -> Array:
        """That there are enough ones and enough zeros. Both cannot fall short, unless none passes."""
        enough_ones = enough_zeros = floats(1)
        if self.gate.at_least is not None:
            enough_ones = self._at_least(ones, n_for_ones, self.rate)
        if self.gate.at_most is not None:
            enough_zeros = self._at_least(zeros, n_for_zeros, 1 - self.rate)
        return floats(np.maximum(enough_ones + enough_zeros - 1, 0))

    def _at_least(self, count: Array, n: Array, rate: float) -> Array:
        if isinstance(self.method, Hypergeometric):
            size = self.method.population
            ones = round(rate * size)
            draws = zip(count.tolist(), n.tolist(), strict=True)
            return floats(
                [hypergeometric_tail(int(k), int(m), ones, size) for k, m in draws]
            )
        return binomial_tail(count, n, rate)


@quiet
def binomial_tail(count: Array, n: Array | float, rate: float) -> Array:
    from scipy.special import betainc

    tail = betainc(count, n - count + 1, rate)
    return np.where(count <= 0, 1.0, np.where(count > n, 0.0, tail))


def _divided(starts: Array, stops: Array) -> tuple[Array, Array]:
    cuts = np.round(np.linspace(starts, stops, _PARTS + 1, axis=1))
    starts, stops = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    distinct = (stops > starts) | (np.arange(starts.size) % _PARTS == 0)
    return starts[distinct], stops[distinct]
