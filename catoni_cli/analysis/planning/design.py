"""What the real method would do with samples of a supposed shape."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.planning.search import least_size, shortfall
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.planning.suppositions import Supposition
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.method import Method
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.quantity import Contrast, Mean, Quantile, in_each_sample, q_of
from catoni_cli.numerics.arrays import quiet, require
from catoni_cli.numerics.normal import normal_quantile

_TOLERANCE = 0.004  # of an estimated size
_POOL = 6000  # samples drawn, of which evenly ranked ones meet the real method
_TRIALS = 200
_COSTLY_TRIALS = 80
_LARGEST_URN = 1e9  # that NumPy draws from without replacement
_FAR_OFF = 0.25  # in normal scores: 0.07 in a power near 0.8
_MOST_SEEN = 0.999  # the highest power that a simulation tells from 1
_SURE = 3.0  # a normal score beyond which a simulation has nothing to add

_normal_cdf = NormalDist().cdf


class Margins(NamedTuple):
    """From the estimate to each end; infinite where there is none. A ratio's are in logs."""

    below: float
    above: float


class Design:
    """One sample, or with a `baseline`, two. The baseline is `split` times as large."""

    def __init__(self, supposed: Supposition, split: float = 1) -> None:
        self._split = split
        self._quantity, self.level = supposed.claim
        self._sampling, self.known = supposed.sampling, supposed.known
        self._shapes, self.shape = supposed.shapes, supposed.shapes[0]
        self.baseline = supposed.shapes[1] if len(supposed.shapes) > 1 else None
        self.ratio = isinstance(self._quantity, Contrast) and self._quantity.ratio
        self.q = q_of(self._quantity)
        require(
            isinstance(in_each_sample(self._quantity), Mean | Quantile),
            "only means and quantiles can be planned",
        )
        self._margins: dict[float, Margins] = {}
        # For each power, the normal score that a simulation found it to need.
        self.scores: dict[float, float] = {}

    @property
    def largest(self) -> float:
        return self.known.population or MAX_N // max(self._split, 1)

    def sizes(self, n: float) -> list[float]:
        return [n, max(round(n * self._split), 1)][: len(self._shapes)]

    def method(self, n: float) -> Method[Any]:
        return method_for(
            self._quantity, self._sampling, self.known, self.sizes(n), self.level
        )

    @property
    def truth(self) -> float:
        own = self._value(self.shape)
        if self.baseline is None:
            return own
        other = self._value(self.baseline)
        if not self.ratio:
            return own - other
        return own / other if other else math.inf

    def _value(self, shape: Shape) -> float:
        return shape.mean if self.q is None else shape.quantile(self.q)

    def _ends(self, n: float) -> tuple[float, float]:
        arms = [
            shape.scaled_to(size, whole=self.known.binary)
            for shape, size in zip(self._shapes, self.sizes(n), strict=True)
        ]
        found = self.method(n).checked_ends(_data(arms), self.level)
        # Rounded counts move the estimate, and not the margins.
        rounded = self.known.binary and self.q is None
        centre = found.estimate.item() if rounded else self.truth
        return self._gaps(centre, found.lower.item(), found.upper.item())

    @quiet
    def _gaps(self, centre: float, lower: float, upper: float) -> tuple[float, float]:
        centre, lower, upper = (
            np.log([centre, lower, upper]) if self.ratio else (centre, lower, upper)
        )
        return float(centre - lower), float(upper - centre)

    def margins(self, n: float) -> Margins:
        if n not in self._margins:
            self._margins[n] = Margins(
                *(math.inf if math.isnan(gap) else gap for gap in self._ends(n))
            )
        return self._margins[n]

    def deviation(self, n: float) -> float:
        """Half the interval's width; on one side, the distance to that end."""
        below, above = self.margins(n)
        if self.ratio:
            below = -self.truth * math.expm1(-below)
            above = self.truth * math.expm1(min(above, 700))
        by_side = {"lower": below, "upper": above, "both": (below + above) / 2}
        return by_side[self.level.side]

    def size_for_deviation(self, deviation: float, *, exact: bool) -> float:
        guess = (normal_quantile(self.level.per_end) * self._error(1) / deviation) ** 2
        return least_size(
            lambda n: self.deviation(n) / deviation,
            min(max(guess, 30), MAX_N),
            self.largest,
            0 if exact else _TOLERANCE,
        )

    def _error(self, n: float) -> float:
        """The estimate's standard error."""
        shapes = self._shapes
        errors = [*map(self._own_error, shapes, (n, n * self._split))]
        if self.ratio:
            errors = [
                error / (self._value(shape) or 1)
                for error, shape in zip(errors, shapes, strict=True)
            ]
        return math.hypot(*errors) * math.sqrt(
            1 - n / (self.known.population or math.inf)
        )

    def _own_error(self, shape: Shape, n: float) -> float:
        if self.q is None:
            return shape.sd / math.sqrt(n)
        step = min(self.q, 1 - self.q) / 2
        slope = (shape.quantile(self.q + step) - shape.quantile(self.q - step)) / (
            2 * step
        )
        return slope * math.sqrt(self.q * (1 - self.q) / n)

    def _rooms(self, gate: Gate) -> Margins:
        """From the truth to each threshold."""
        least = -math.inf if gate.at_least is None else gate.at_least
        most = math.inf if gate.at_most is None else gate.at_most
        if self.ratio:
            least = max(least, 0)
        return Margins(*self._gaps(self.truth, least, most))

    def quick_power(self, n: float, gate: Gate) -> float:
        """The real method's margins, with an estimate that is taken to be normal."""
        error, failure = self._error(n), 0.0
        for room, margin in zip(self._rooms(gate), self.margins(n), strict=True):
            if math.isfinite(room):
                short = margin - room
                failure += _normal_cdf(short / error) if error else float(short > 0)
        return max(1 - failure, 0)

    def power(self, n: float, gate: Gate) -> float:
        modelled = self.quick_power(n, gate)
        suffices = self._model_suffices(n, modelled)
        return modelled if suffices else self._simulated_power(n, gate)

    def _model_suffices(self, n: float, power: float) -> bool:
        in_doubt = _normal_cdf(-_SURE) < power < _normal_cdf(_SURE)
        if not (self._error(n) and in_doubt):
            return self.q is None
        if self.baseline is None:
            return (self.known.population or 0) >= _LARGEST_URN
        return self.q is None and not self.known.binary

    def size_for_power(self, power: float, gate: Gate) -> tuple[float, float]:
        """And the power there. A simulation corrects the normal model, or takes over if that is far off."""

        def simulated(n: float) -> float:
            return self._simulated_power(n, gate)

        seen = min(power, _MOST_SEEN)
        if min(self._rooms(gate)) == 0:  # only ties, or an end of the range, can pass
            return self._size_by(simulated, seen, 1, 0.05), power
        if power in self.scores and self.q is None:
            return self._modelled_size(self.scores[power], gate, 100), power
        score = normal_quantile(1 - power)
        n = self._modelled_size(score, gate, 100)
        for attempt in range(2):
            if math.isnan(n) or self._model_suffices(n, power):
                break
            short = shortfall(min(max(simulated(n), 0.005), _MOST_SEEN), seen)
            if abs(short) < 0.03:
                break
            if attempt and short > _FAR_OFF:
                return self._size_by(simulated, seen, n, 0.05), power
            score += short
            n = self._modelled_size(score, gate, n)
        self.scores[power] = score
        if n > 0 and self._model_suffices(n, modelled := self.quick_power(n, gate)):
            return n, max(power, modelled)  # a few values can overshoot it by far
        return n, power

    def _size_by(
        self,
        power_at: Callable[[float], float],
        power: float,
        guess: float,
        tolerance: float = _TOLERANCE,
    ) -> float:
        return least_size(
            lambda n: math.exp(shortfall(power_at(n), power) / 3),
            guess,
            self.largest,
            tolerance,
        )

    def _modelled_size(self, score: float, gate: Gate, guess: float) -> float:
        rooms, target = self._rooms(gate), _normal_cdf(score)

        def excess(n: float) -> float:
            error = self._error(n)
            needs = [
                (margin + score * error) / room
                for room, margin in zip(rooms, self.margins(n), strict=True)
                if room < math.inf
            ]
            if (
                len(needs) == 2
                and max(needs) <= 1
                and self.quick_power(n, gate) < target
            ):
                return 1.05  # each side alone would do, but their failures add up
            return max(needs, default=0)

        usual = guess
        if nearest := min(rooms):
            scores = normal_quantile(self.level.per_end) + score
            usual = (scores * self._error(1) / nearest) ** 2
        return least_size(
            excess, min(max(usual, guess / 10, 10), MAX_N), self.largest, _TOLERANCE
        )

    @quiet
    def _simulated_power(self, n: float, gate: Gate) -> float:
        random = np.random.default_rng(0)
        shapes = self._shapes
        pool = _POOL if self.q is None else _TRIALS
        sizes = self.sizes(n)
        if population := self.known.population:
            urn = np.diff(
                np.round(np.cumsum(self.shape.masses) * population), prepend=0
            )
            counts = [random.multivariate_hypergeometric(urn.astype(int), int(n), pool)]
        else:
            counts = [
                random.multinomial(int(size), shape.masses / shape.masses.sum(), pool)
                for shape, size in zip(shapes, sizes, strict=True)
            ]
        # Taking them at even ranks of the estimate removes most of the luck of the draw.
        means = [own @ shape.points for own, shape in zip(counts, shapes, strict=True)]
        if len(means) == 2:
            weight = (self.truth if self.ratio else 1) * n / sizes[1]
            means[0] = means[0] - weight * means[1]
        trials = _COSTLY_TRIALS if self.baseline and self.q is None else _TRIALS
        picked = np.argsort(means[0], kind="stable")[
            ((np.arange(trials) + 0.5) * pool / trials).astype(int)
        ]
        arms = [
            shape.samples(own[picked])
            for shape, own in zip(shapes, counts, strict=True)
        ]
        return float(self.method(n).passes(_data(arms), gate, self.level).mean())


def _data(arms: list[Samples]) -> Samples | TwoSamples:
    return arms[0] if len(arms) == 1 else TwoSamples.of(*arms)
