"""Distributions that are built from the user's numbers, for Chernoff's bound.

These are a distribution on finitely many values, a set of events with unequal
probabilities, and an average of other distributions. What the bound needs of each is the
cumulant generating function of the centred variable, psi(t) = log E exp(t (X - EX)).
`cumulants` returns psi and its first two derivatives, here called its slope and its
curvature. They are the mean and the variance of X - EX once the distribution is
"tilted", that is, reweighted by exp(t X).

Each distribution also records, as pairs (below the mean, above it), the distance to the
endpoint of its support and -log P(X = that endpoint). See "Tails of the sample mean" in
docs/theorems/inequalities.md.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.checks import require_scale
from catoni_cli.model.distribution import Distribution
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.blocks import map_blocks
from catoni_cli.numerics.special import expm1mx


class FiniteLaw(Distribution):
    """A distribution on finitely many values, whose tails `Legendre` bounds from above.

    Args:
        values: the possible values.
        weights: their probabilities, up to a common factor; equal by default.
        copies: take the sum of this many independent draws.
        name: what the distribution is called in a bound's assumptions.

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
        values = floats(values)
        weights = np.ones_like(values) if weights is None else floats(weights)
        require(
            np.isfinite(values) & (weights >= 0),
            "a finite distribution needs finite values and weights >= 0",
        )
        require(
            weights.sum() > 0, "a finite distribution needs a value of positive weight"
        )
        # Merge equal values, and drop those of weight 0. `support` is sorted.
        support, indices = np.unique(values[weights > 0], return_inverse=True)
        require_scale(
            "the spread of a distribution", support[-1] - support[0], zero=True
        )
        self._probabilities = np.bincount(indices, weights[weights > 0]) / weights.sum()
        # Centre on the likeliest value first, so that a large common offset costs no digits.
        origin = support[self._probabilities.argmax()]
        offset = self._probabilities @ (support - origin)
        self._centred = support - origin - offset
        self._copies = copies
        self.name = name or f"a distribution on {support.size} values"
        self.mean = copies * float(origin + offset)
        self.variance = copies * float(self._probabilities @ self._centred**2)
        self.endpoint_distances = (
            copies * float(abs(self._centred[0])),
            copies * float(abs(self._centred[-1])),
        )
        self.endpoint_exponents = (
            self._neg_log_probability(0),
            self._neg_log_probability(-1),
        )

    def _neg_log_probability(self, index: int) -> float:
        """-log of the probability that every copy takes the value at this index."""
        p_others = np.delete(self._probabilities, index).sum()
        # A probability near 1 is more precise as 1 less the others.
        return self._copies * float(
            -np.log1p(-p_others)
            if p_others < 0.5
            else -np.log(self._probabilities[index])
        )

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        # Work in blocks, so that each (tilts, values) array has about 100,000 entries.
        block_size = max(1, 100_000 // self._probabilities.size)
        blocks = map_blocks(self._single_draw_cumulants, t.ravel(), block_size)
        # The cumulants of a sum of independent copies add up.
        stacked = self._copies * np.concatenate(blocks, axis=1)
        psi, slope, curvature = stacked.reshape(3, *t.shape)
        return psi, slope, curvature

    def _single_draw_cumulants(self, t: Array) -> Array:
        """psi, its slope and its curvature for one draw, with the shape (3, tilts)."""
        values, probabilities = self._centred, self._probabilities
        exponents = t[:, None] * values  # (tilts, values)
        # The log-sum-exp form takes out the largest exponent, so it cannot overflow.
        max_exponent = np.maximum(exponents[:, 0], exponents[:, -1])
        tilted_weights = probabilities * np.exp(exponents - max_exponent[:, None])
        total_weight = tilted_weights.sum(axis=1)
        # That form cancels near t = 0. There, use E exp(t X) - 1 = E(exp(t X) - 1 - t X),
        # which holds for a centred X, and is a sum of non-negative terms.
        remainders = expm1mx(exponents)
        mgf_minus_one = remainders @ probabilities
        far_from_overflow = max_exponent < 300
        psi = np.where(
            far_from_overflow,
            np.log1p(mgf_minus_one),
            max_exponent + np.log(total_weight),
        )
        slope = np.where(
            far_from_overflow,
            (remainders + exponents) @ (probabilities * values) / (1 + mgf_minus_one),
            tilted_weights @ values / total_weight,
        )
        squared_deviations = (values - slope[:, None]) ** 2
        curvature = (tilted_weights * squared_deviations).sum(axis=1) / total_weight
        return np.stack([psi, slope, curvature])


class UnequalRates(Distribution):
    """Independent events, each with its own probability.

    `Legendre` bounds the proportion of them that occur. Ask the bound at
    n = len(rates). Its deviation, times n, is that of the number that occur.

    Args:
        rates: each event's probability.

    Example:
        >>> bound = Legendre(law=UnequalRates([0.01] * 900 + [0.5] * 100), tail="upper")
        >>> print((1000 * bound.deviation(n=1000, eps=0.05)).round(2))
        14.49
    """

    is_zero_one = True

    def __init__(self, rates: ArrayLike) -> None:
        rates = floats(rates).ravel()
        require(rates.size > 0, "give at least one rate")
        invalid = ~((rates >= 0) & (rates <= 1))
        require(
            ~invalid,
            f"a probability must be between 0 and 1, and number {invalid.argmax() + 1} "
            f"is {rates[invalid.argmax()]:.12g}",
        )
        # A rate of 0 or 1 is a constant, which adds to the mean and to nothing else.
        p, counts = np.unique(rates[(rates > 0) & (rates < 1)], return_counts=True)
        self._p, self._weights = p, counts / rates.size
        self.component_count, self.mean = rates.size, float(rates.mean())
        self.name = (
            f"{rates.size} Bernoulli distributions, one from each, whose probabilities "
            f"add up to {rates.sum():.12g}"
        )
        self.variance = self._average(p * (1 - p))
        require_scale("the variance", self.variance, zero=True, power=2)
        self.endpoint_distances = (self._average(p), self._average(1 - p))
        self.endpoint_exponents = (
            -self._average(np.log1p(-p)),
            -self._average(np.log(p)),
        )

    def _average(self, values: Array) -> float:
        """The mean over all the events, given a value for each distinct rate in (0, 1)."""
        return float((self._weights * values).sum())

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        psi, slope, curvature = np.vectorize(self._cumulants_at, otypes=[float] * 3)(t)
        return psi, slope, curvature

    def _cumulants_at(self, t: float) -> tuple[float, float, float]:
        """psi, its slope and its curvature at one tilt, averaged over the events."""
        # p is the probability of the outcome that the tilt favours, and q of the other.
        p, q = (self._p, 1 - self._p) if t > 0 else (1 - self._p, self._p)
        abs_t = abs(t)
        total_weight = p + q * np.exp(-abs_t)
        # This sum of non-negative terms is precise near t = 0. The log-sum-exp form takes
        # over before it overflows.
        precise_psi = np.log1p(p * expm1mx(abs_t * q) + q * expm1mx(-abs_t * p))
        psi = precise_psi if abs_t < 700 else abs_t * q + np.log(total_weight)
        common_factor = p * q / total_weight
        slope = self._average(common_factor) * np.copysign(np.expm1(-abs_t), t)
        curvature = self._average(common_factor * (np.exp(-abs_t) / total_weight))
        return self._average(psi), slope, curvature


class Mixture(Distribution):
    """Equally many draws from several distributions, whose mean `Legendre` bounds.

    The values are independent, and exactly n / len(laws) of them come from each
    distribution: it is not picked at random. So psi is the average of their psi.

    Args:
        laws: the distributions; n must be a multiple of their number.

    Example:
        >>> law = Mixture([named_law("normal", 0, 1), named_law("normal", 5, 3)])
        >>> bound = Legendre(law=law)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.6074
    """

    def __init__(self, laws: Sequence[Distribution]) -> None:
        def mean_of_pairs(pairs: list[tuple[float, float]]) -> tuple[float, float]:
            first, second = np.mean(pairs, axis=0)
            return float(first), float(second)

        self._components = laws
        self.component_count = len(laws)
        self.name = "equal proportions of " + " and ".join(law.name for law in laws)
        self.mean, self.variance = mean_of_pairs(
            [(law.mean, law.variance) for law in laws]
        )
        self.endpoint_distances = mean_of_pairs(
            [law.endpoint_distances for law in laws]
        )
        self.endpoint_exponents = mean_of_pairs(
            [law.endpoint_exponents for law in laws]
        )
        # The average psi is finite only where every distribution's is.
        self.tilt_limit = (
            min(law.tilt_limit[0] for law in laws),
            min(law.tilt_limit[1] for law in laws),
        )

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        psi, slope, curvature = np.mean(
            [component.cumulants(t) for component in self._components], axis=0
        )
        return psi, slope, curvature
