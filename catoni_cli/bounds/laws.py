"""Laws on finitely many values, and mixtures of laws."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.checks import require_scale
from catoni_cli.model.law import Law
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.numerics.blocks import over_blocks
from catoni_cli.numerics.special import expm1mx
from catoni_cli.numerics.unmasked import unmasked_floats


class FiniteLaw(Law):
    """A law on finitely many values, whose tails `Legendre` bounds from above.

    Args:
        values: the possible values.
        weights: their probabilities, up to a common factor; equal by default.
        copies: take the sum of this many independent draws.
        name: what the law is called in a bound's assumptions.

    Example:
        >>> two_dice = FiniteLaw([1, 2, 3, 4, 5, 6], copies=2)
        >>> print(round(two_dice.mean, 4), round(two_dice.variance, 4))
        7.0 5.8333
    """

    def __init__(
        self,
        values: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        copies: float = 1,
        name: str = "",
    ) -> None:
        values = unmasked_floats("values", values)
        weights = (
            np.ones_like(values)
            if weights is None
            else unmasked_floats("weights", weights)
        )
        require(
            np.isfinite(values) & (weights >= 0),
            "a finite law needs finite values and weights >= 0",
        )
        require(weights.sum() > 0, "a finite law needs a value of positive weight")
        support, index = np.unique(values[weights > 0], return_inverse=True)
        require_scale("the spread of a law", support[-1] - support[0], zero=True)
        self._mass = np.bincount(index, weights[weights > 0]) / weights.sum()
        # Centre on a value first, so that a large common offset costs no digits.
        origin = support[self._mass.argmax()]
        offset = self._mass @ (support - origin)
        self._centred = support - origin - offset
        self._copies = copies
        self.name = name or f"a law on {support.size} values"
        self.mean = copies * float(origin + offset)
        self.variance = copies * float(self._mass @ self._centred**2)
        self.reach = (
            copies * float(abs(self._centred[0])),
            copies * float(abs(self._centred[-1])),
        )
        self.end_exponent = (self._end_exponent(0), self._end_exponent(-1))

    def _end_exponent(self, end: int) -> float:
        others = np.delete(self._mass, end).sum()
        return self._copies * float(
            -np.log1p(-others) if others < 0.5 else -np.log(self._mass[end])
        )

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        tilts = max(1, 100_000 // self._mass.size)
        rows = self._copies * np.concatenate(
            over_blocks(self._cumulants, t.ravel(), tilts), axis=1
        )
        psi, slope, curvature = rows.reshape(3, *t.shape)
        return psi, slope, curvature

    def _cumulants(self, t: Array) -> Array:
        c, mass = self._centred, self._mass
        exponents = t[:, None] * c
        top = np.maximum(exponents[:, 0], exponents[:, -1])
        tilted = mass * np.exp(exponents - top[:, None])
        total = tilted.sum(axis=1)
        # Sums of non-negative terms, exact near t = 0; the shifted form takes over before they overflow.
        rest = expm1mx(exponents)
        growth = rest @ mass
        psi = np.where(top < 300, np.log1p(growth), top + np.log(total))
        slope = np.where(
            top < 300,
            (rest + exponents) @ (mass * c) / (1 + growth),
            tilted @ c / total,
        )
        return np.stack(
            [psi, slope, (tilted * (c - slope[:, None]) ** 2).sum(axis=1) / total]
        )


class UnequalRates(Law):
    """Independent events, each with its own chance, whose share `Legendre` bounds.

    Ask the bound at n = len(rates). Its deviation, times n, is that of their number.

    Args:
        rates: each event's probability.

    Example:
        >>> bound = Legendre(law=UnequalRates([0.01] * 900 + [0.5] * 100), tail="upper")
        >>> print((1000 * bound.deviation(n=1000, eps=0.05)).round(2))
        14.49
    """

    of_shares = True

    def __init__(self, rates: ArrayLike) -> None:
        rates = unmasked_floats("rates", rates).ravel()
        require(rates.size > 0, "give at least one rate")
        wrong = ~((rates >= 0) & (rates <= 1))
        require(
            ~wrong,
            f"a chance is between 0 and 1, and number {wrong.argmax() + 1} is {rates[wrong.argmax()]:.12g}",
        )
        p, counts = np.unique(rates[(rates > 0) & (rates < 1)], return_counts=True)
        self._p, self._weights = p, counts / rates.size
        self.shares, self.mean = rates.size, float(rates.mean())
        self.name = f"{rates.size} Bernoulli laws, one from each, whose chances add up to {rates.sum():.12g}"
        self.variance = self._average(p * (1 - p))
        require_scale("the variance", self.variance, zero=True, power=2)
        self.reach = (self._average(p), self._average(1 - p))
        self.end_exponent = (-self._average(np.log1p(-p)), -self._average(np.log(p)))

    def _average(self, values: Array) -> float:
        return float((self._weights * values).sum())

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        psi, slope, curvature = np.vectorize(self._at, otypes=[float] * 3)(t)
        return psi, slope, curvature

    def _at(self, t: float) -> tuple[float, float, float]:
        # The chances of the outcome that the tilt favours, and of the other.
        p, q = (self._p, 1 - self._p) if t > 0 else (1 - self._p, self._p)
        size = abs(t)
        total = p + q * np.exp(-size)
        gentle = np.log1p(p * expm1mx(size * q) + q * expm1mx(-size * p))
        # As for a finite law, the shifted form takes over before that overflows.
        psi = gentle if size < 700 else size * q + np.log(total)
        spread = p * q / total
        return (
            self._average(psi),
            self._average(spread) * np.copysign(np.expm1(-size), t),
            self._average(spread * (np.exp(-size) / total)),
        )


class Mixture(Law):
    """Equal shares of unlike laws, whose sample mean `Legendre` bounds.

    The values are independent, and exactly n / len(laws) of them come from each law:
    the law is not picked at random. So psi is the average of the laws' own.

    Args:
        laws: one law for each share; n must be a multiple of their number.

    Example:
        >>> law = Mixture([named_law("normal", 0, 1), named_law("normal", 5, 3)])
        >>> bound = Legendre(law=law)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.6074
    """

    def __init__(self, laws: Sequence[Law]) -> None:
        def averaged(pairs: list[tuple[float, float]]) -> tuple[float, float]:
            below, above = np.mean(pairs, axis=0)
            return float(below), float(above)

        self._laws = laws
        self.shares = len(laws)
        self.name = "equal shares of " + " and ".join(law.name for law in laws)
        self.mean, self.variance = averaged([(law.mean, law.variance) for law in laws])
        self.reach = averaged([law.reach for law in laws])
        self.end_exponent = averaged([law.end_exponent for law in laws])
        self.tilt_limit = (
            min(law.tilt_limit[0] for law in laws),
            min(law.tilt_limit[1] for law in laws),
        )

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        psi, slope, curvature = np.mean(
            [law.cumulants(t) for law in self._laws], axis=0
        )
        return psi, slope, curvature
