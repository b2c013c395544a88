"""What the real method would do with samples of a supposed shape."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.planning.search import least_size
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.planning.suppositions import Supposition
from catoni_cli.intervals.inversion import normal_quantile
from catoni_cli.intervals.method import Method
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.two_samples import TwoSamples
from catoni_cli.model.gate import Gate
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.quantity import Contrast, Mean, Quantile, in_each_sample, q_of
from catoni_cli.numerics.arrays import quiet, require

_TOLERANCE = 0.004  # of an estimated size
_POOL = 6000  # samples drawn, of which evenly ranked ones meet the real method
_TRIALS = 200
_COSTLY_TRIALS = 80
_FEW_EVENTS = 40  # with more in each arm, a contrast of means is nearly normal
_FAR_OFF = 0.25  # in normal scores: 0.07 in a power near 0.8
_SURE = 3.0  # a normal score beyond which a simulation has nothing to add


class Margins(NamedTuple):
    """From the estimate to each end; infinite where there is none. A ratio's are in logs."""

    below: float
    above: float


class Design:
    """One sample, or with a `baseline`, two of the same size."""

    def __init__(self, supposed: Supposition) -> None:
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

    @property
    def largest(self) -> float:
        return self.known.population or MAX_N

    def method(self, n: float) -> Method[Any]:
        sizes = [n] * len(self._shapes)
        return method_for(self._quantity, self._sampling, self.known, sizes, self.level)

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
        arms = [shape.scaled_to(n, whole=self.known.binary) for shape in self._shapes]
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
            below, above = (
                -self.truth * math.expm1(-below),
                self.truth * math.expm1(min(above, 700)),
            )
        return {"lower": below, "upper": above, "both": (below + above) / 2}[
            self.level.side
        ]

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
        errors = [self._own_error(shape, n) for shape in shapes]
        if self.ratio:
            errors = [
                error / (self._value(shape) or 1)
                for error, shape in zip(errors, shapes, strict=True)
            ]
        return math.hypot(*errors)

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

    def normal_power(self, n: float, gate: Gate) -> float:
        """The real method's margins, with an estimate that is taken to be normal."""
        error, failure = self._error(n), 0.0
        for room, margin in zip(self._rooms(gate), self.margins(n), strict=True):
            if math.isfinite(room):
                failure += (
                    NormalDist().cdf((margin - room) / error)
                    if error
                    else float(margin > room)
                )
        return max(1 - failure, 0)

    def power(self, n: float, gate: Gate) -> float:
        modelled = self.normal_power(n, gate)
        return (
            modelled
            if self._model_suffices(n, modelled)
            else self._simulated_power(n, gate)
        )

    def _model_suffices(self, n: float, power: float) -> bool:
        if not self._error(n) or not NormalDist().cdf(
            -_SURE
        ) < power < NormalDist().cdf(_SURE):
            return self.q is None
        if self.baseline is None or self.q is not None:
            return False
        rarest = min(float(shape.masses.min()) for shape in (self.shape, self.baseline))
        return not self.known.binary or n * rarest > _FEW_EVENTS

    def size_for_power(self, power: float, gate: Gate) -> float:
        """A simulation corrects the normal model near its answer, or takes over if that is far off."""
        if min(self._rooms(gate)) == 0:  # only ties, or an end of the range, can pass
            return self._simulated_size(power, gate, 1)
        score = normal_quantile(1 - power)
        n = self._modelled_size(score, gate, 100)
        for attempt in range(2):
            if math.isnan(n) or self._model_suffices(n, power):
                break
            shortfall = self._shortfall(n, power, gate)
            if abs(shortfall) < 0.03:
                break
            if attempt and shortfall > _FAR_OFF:
                return self._simulated_size(power, gate, n)
            score += shortfall
            n = self._modelled_size(score, gate, n)
        return n

    def _shortfall(self, n: float, power: float, gate: Gate) -> float:
        """Of the simulated power, in normal scores."""
        reached = min(max(self._simulated_power(n, gate), 0.005), 0.999)
        return normal_quantile(1 - min(power, 0.999)) - normal_quantile(1 - reached)

    def _simulated_size(self, power: float, gate: Gate, guess: float) -> float:
        def excess(n: float) -> float:
            return math.exp(self._shortfall(n, power, gate) / 3)

        return least_size(excess, guess, self.largest, 0.05)

    def _modelled_size(self, score: float, gate: Gate, guess: float) -> float:
        rooms, target = self._rooms(gate), NormalDist().cdf(score)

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
                and self.normal_power(n, gate) < target
            ):
                return 1.05  # each side alone would do, but their failures add up
            return max(needs, default=0)

        nearest = min(rooms)
        usual = (
            ((normal_quantile(self.level.per_end) + score) * self._error(1) / nearest)
            ** 2
            if nearest
            else guess
        )
        return least_size(
            excess, min(max(usual, guess / 10, 10), MAX_N), self.largest, _TOLERANCE
        )

    @quiet
    def _simulated_power(self, n: float, gate: Gate) -> float:
        random = np.random.default_rng(0)
        shapes = self._shapes
        pool = _POOL if self.q is None else _TRIALS
        counts = [
            random.multinomial(int(n), shape.masses / shape.masses.sum(), pool)
            for shape in shapes
        ]
        # Taking them at even ranks of the estimate removes most of the luck of the draw.
        means = [own @ shape.points for own, shape in zip(counts, shapes, strict=True)]
        if len(means) == 2:
            means[0] = means[0] - (self.truth if self.ratio else 1) * means[1]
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
