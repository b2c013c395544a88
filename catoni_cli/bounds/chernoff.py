"""Chernoff's bound on the mean of n independent draws from a known distribution.

The distribution has mean m, variance v and cumulant generating function
psi(t) = log E exp(t X). The argument t is called the tilt: reweighting the distribution
by exp(t X) moves its mean to psi'(t). The sample mean M exceeds m by x with probability
at most exp(-n rate), where the rate function is the supremum over t >= 0 of
t (m + x) - psi(t).

`Legendre` is that bound. `VarianceForm` is a weaker one, which treats the distribution
as sub-Gaussian with variance V(t): the supremum, over s between 0 and t, of
v_bar(s) = 2 (psi(s) - s m) / s^2.

In the code, `sign` is +1 for the upper tail and -1 for the lower, and `level` is L, for
a probability of exp(-L). A distribution holds its properties in pairs (below the mean,
above it), which `[sign > 0]` indexes. See "Tails of the sample mean" in
docs/theorems/inequalities.md.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import LECTURE_NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import DetailField
from catoni_cli.model.distribution import Distribution
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, padded, quiet
from catoni_cli.numerics.solve import bracket_root, minimise_unimodal

# Below this a tail loses its digits, and then underflows to a false 0.
_SMALLEST_EXACT = 1e-300


@dataclass(frozen=True, kw_only=True, eq=False)
class KnownDistributionBound(Inequality):
    """The base of the bounds for independent draws from the distribution `law`."""

    law: Distribution

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        return None if assumptions.law is None else cls(law=assumptions.law, tail=tail)

    @property
    def assumes(self) -> str:
        return f"independent draws from {self.law.name}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"m": self.law.mean, "v": self.law.variance}

    @property
    def signs(self) -> list[int]:
        """The direction of each tail that counts: +1 for upper, and -1 for lower."""
        return {"upper": [1], "lower": [-1], "both": [1, -1]}[self.tail]

    @property
    def max_deviation(self) -> Numbers:
        return max(self.law.endpoint_distances[sign > 0] for sign in self.signs)

    @property
    def sample_size_step(self) -> int:
        return self.law.component_count

    def is_impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(
            np.all(
                [_is_outside_support(self.law, x, sign) for sign in self.signs], axis=0
            )
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        """The exact log P(sign (M - m) >= x), rounded up; NaN where it is not known."""
        return self.law.log_tail(n, x, sign)

    @quiet
    def total_log_tail(self, n: Array, x: Array) -> Array:
        """The log of the sum of the exact tails that count; NaN where it is not known."""
        tails = [self.log_tail(n, x, sign) for sign in self.signs]
        return floats(np.logaddexp.reduce(tails, axis=0))

    @quiet
    def details(self, n: Array, eps: Array, x: Array) -> dict[DetailField, Array]:
        """The exact tail probability, to show beside the bound; NaN where it is unknown."""
        exact = np.minimum(np.exp(self.total_log_tail(n, np.nan_to_num(x))), 1)
        trusted = (exact >= _SMALLEST_EXACT) | self.is_impossible(n, x)
        return {"exact": np.where(trusted & (x > 0), exact, np.nan)}


class Legendre(KnownDistributionBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Chernoff's bound, for independent draws from a known distribution.

    Args:
        law: the distribution of each value, from `named_law`, `FiniteLaw` or `Mixture`.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Legendre(law=named_law("poisson", rate=3), tail="upper")
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.4338
    """

    idea = (
        "Tilt the distribution exponentially until the deviation is typical. The likelihood ratio then "
        "bounds its probability."
    )
    method = "legendre"
    source = f"{LECTURE_NOTES}, Proposition 1.1"
    statement = (
        "P(M - m >= {x}) <= exp(-{n} * sup over t >= 0 of (t * ({m} + {x}) - psi(t))), "
        "psi(t) = log E exp(t X); for both tails, its mirror image is added"
    )

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(
            n
            * np.min([_rate_function(self.law, x, sign) for sign in self.signs], axis=0)
        )

    def radius(self, n: Array, level: Array) -> Array:
        radii = [
            _inverse_rate_function(self.law, level / n, sign) for sign in self.signs
        ]
        return floats(np.max(radii, axis=0))

    def total_exponent(self, n: Array, x: Array) -> Array:
        """-log of the sum of the two tails' bounds, which is tighter than twice the larger."""
        log_tails = [
            -n * padded(_rate_function(self.law, x, sign), -1) for sign in self.signs
        ]
        return floats(-np.logaddexp.reduce(log_tails, axis=0))

    def total_radius(self, n: Array, level: Array) -> Array:
        """The x at which the bounds on the tails add up to exp(-level), rounded up."""
        # Giving half of eps to each tail is valid, so the search only goes down from it.
        even_split = super().total_radius(n, level)
        if self.sides == 1 or self.law.variance == 0:
            return even_split
        bracket = bracket_root(
            lambda x: self.total_exponent(n, x) - level,
            even_split,
            limit=even_split,
            stride=1.2,
        )
        return floats(np.minimum(bracket.above, even_split))


class VarianceForm(KnownDistributionBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    A weaker, closed form of `Legendre`, for independent draws from a known distribution.
    Its `eps` and `deviation` are not inverses, and only the second is monotone.

    Args:
        law: the distribution of each value, from `named_law`, `FiniteLaw` or `Mixture`.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = VarianceForm(law=named_law("poisson", rate=3), tail="upper")
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.4342
    """

    idea = "Use the normal tail, with the largest variance among the exponentially tilted distributions."
    method = "variance"
    source = f"{LECTURE_NOTES}, Proposition 1.4, with V moved inside the root"
    statement = (
        "x = sqrt(2 * {L}/{n} * V(sqrt(2 * {L}/({n} * {v})))), and P(M - m >= x) <= exp(-{n} * x^2/(2 V(x/{v}))), "
        "V(t) = sup over s <= t of 2 (psi(s) - s * {m})/s^2"
    )
    solve_n_from_radius = True

    def exponent(self, n: Array, x: Array) -> Array:
        if self.law.variance == 0:
            return floats(n * x * np.inf)
        return floats(n * x / 2 * (x / self._variance_proxy(x / self.law.variance)))

    def radius(self, n: Array, level: Array) -> Array:
        if self.law.variance == 0:
            return floats(0 * n * level)
        root = np.sqrt(2 * level / n)
        return floats(
            root * np.sqrt(self._variance_proxy(root / np.sqrt(self.law.variance)))
        )

    def _variance_proxy(self, t: Array) -> Array:
        """V(t), on whichever of the tails that count makes it larger."""
        return floats(
            np.max([_v_sup(self.law, t, sign) for sign in self.signs], axis=0)
        )


def _reaches_endpoint(distribution: Distribution, x: Array, sign: int) -> Array:
    """True where m + sign x is at or past the support's endpoint, to within rounding."""
    return x >= distribution.endpoint_distances[sign > 0] * (1 - 4 * ULP)


def _is_outside_support(distribution: Distribution, x: Array, sign: int) -> Array:
    """True where m + sign x is past the support, or at an endpoint that has no mass."""
    to_endpoint = distribution.endpoint_distances[sign > 0]
    if distribution.variance == 0:
        return x > 0
    if np.isinf(distribution.endpoint_exponents[sign > 0]):
        return _reaches_endpoint(distribution, x, sign)
    # A deviation typed as the endpoint, such as 0.1 for a Bernoulli distribution with
    # p = 0.9, must not fall past it by rounding.
    return x > to_endpoint + 4 * ULP * (to_endpoint + abs(distribution.mean))


def _rate_function(distribution: Distribution, x: Array, sign: int) -> Array:
    """The rate function at m + sign x, rounded down.

    The best tilt is the one that moves the mean by x. Every tilt gives a lower bound on
    the rate, so an inexact one only loosens the result.
    """
    to_endpoint = distribution.endpoint_distances[sign > 0]
    rate_at_endpoint = distribution.endpoint_exponents[sign > 0]  # -log P(X = endpoint)
    variance = distribution.variance
    if variance == 0:
        return np.full_like(x, np.inf)
    at_endpoint = _reaches_endpoint(distribution, x, sign)
    # No tilt reaches the endpoint. Those entries get a placeholder for the search.
    shift = np.where(at_endpoint, to_endpoint / 2, x)
    # This is x / v, as for a normal distribution, but never above 1 / sigma.
    first_tilt = shift / (variance + shift * np.sqrt(variance))
    # Past this, psi is only rounding error.
    max_tilt = 1e17 / to_endpoint if np.isfinite(to_endpoint) else 1e305

    def overshoot(t: Array) -> Array:
        _, mean_shift, _ = distribution.cumulants_at_any_tilt(sign * t)
        return floats(sign * mean_shift - shift)

    t = bracket_root(overshoot, first_tilt, limit=max_tilt, tolerance=1e-9).below
    centred_psi, _, _ = distribution.cumulants_at_any_tilt(sign * t)
    rate = np.clip(t * shift * (1 - 16 * ULP) - centred_psi, 0, rate_at_endpoint)
    rate = np.where(at_endpoint, rate_at_endpoint, rate)
    return np.where(_is_outside_support(distribution, x, sign), np.inf, rate)


def _inverse_rate_function(distribution: Distribution, rate: Array, sign: int) -> Array:
    """The deviation x at which the rate function equals `rate`, from above.

    It is the minimum over t of (psi(t) - t m + rate) / t. Every tilt gives an upper
    bound on it, so an inexact one only loosens the result.
    """
    to_endpoint = distribution.endpoint_distances[sign > 0]
    if distribution.variance == 0:
        return np.zeros_like(rate)

    def scaled_derivative(t: Array) -> Array:
        """t^2 times the derivative of the ratio, which changes sign at the best t."""
        centred_psi, mean_shift, _ = distribution.cumulants_at_any_tilt(sign * t)
        derivative = sign * t * mean_shift - centred_psi - rate
        return np.where(np.isfinite(mean_shift), derivative, np.inf)

    # Past this, the subtraction above has few digits left.
    max_tilt = 1e13 / to_endpoint if np.isfinite(to_endpoint) else 1e305
    normal_guess = np.sqrt(2 * rate / distribution.variance)
    t = bracket_root(
        scaled_derivative, normal_guess, limit=max_tilt, tolerance=1e-11
    ).below
    centred_psi, _, _ = distribution.cumulants_at_any_tilt(sign * t)
    return np.where(rate > 0, np.fmin((centred_psi + rate) / t, to_endpoint), 0.0)


def _v_bar(distribution: Distribution, t: Array) -> Array:
    """v_bar(t) = 2 (psi(t) - t m) / t^2, which tends to the variance as t goes to 0."""
    # There psi, which is of order v t^2, is about to underflow.
    negligible = np.abs(t) * np.sqrt(distribution.variance) < 1e-140
    centred_psi, _, _ = distribution.cumulants_at_any_tilt(t)
    return np.where(negligible, distribution.variance, 2 * centred_psi / t / t)


def _v_sup(distribution: Distribution, t: Array, sign: int) -> Array:
    """V: the supremum of v_bar between 0 and sign * t, rounded up.

    It is attained at 0, at sign * t, or at a local maximum between them.
    """
    supremum = np.maximum(_v_bar(distribution, sign * t), distribution.variance)
    for peak_tilt, height in zip(*_v_bar_peaks(distribution, sign), strict=True):
        supremum = np.where(t >= peak_tilt, np.maximum(supremum, height), supremum)
    return padded(supremum)


@lru_cache(maxsize=8)
def _v_bar_peaks(distribution: Distribution, sign: int) -> tuple[Array, Array]:
    """The tilts t > 0 at which v_bar(sign * t) peaks above the variance, and its heights.

    v_bar is smooth as a function of log t, so a grid in log t finds the peaks, and a
    search between each one's neighbours refines it.
    """
    variance = distribution.variance
    sigma = np.sqrt(variance)
    finite_distances = (
        gap for gap in distribution.endpoint_distances if np.isfinite(gap)
    )
    length_scale = max(sigma, *finite_distances, 0)
    # With the endpoint at a distance d, v_bar(t) <= 2 d / t, so no peak past 2 d / v
    # matters. The second term ends the grid where there is no endpoint.
    max_tilt = min(
        4 * distribution.endpoint_distances[sign > 0] / variance,
        1e12 / sigma + 4 * length_scale / variance,
    )
    step = 0.2
    log_tilts = np.arange(
        np.log(1e-7 / length_scale), np.log(max_tilt) + 2 * step, step
    )
    heights = _v_bar(distribution, sign * np.exp(log_tilts))
    before, middle, after = heights[:-2], heights[1:-1], heights[2:]
    is_peak = (middle > before) & (middle >= after) & (middle > padded(variance))
    log_peaks = log_tilts[1:-1][is_peak]
    if not log_peaks.size:
        return np.empty(0), np.empty(0)
    log_peaks, negated_heights = minimise_unimodal(
        lambda log_t: -_v_bar(distribution, sign * np.exp(log_t)),
        log_peaks - step,
        log_peaks + step,
    )
    return np.exp(log_peaks), -negated_heights


@quiet
def cumulant_table(law: Distribution, tilts: ArrayLike) -> dict[str, Array]:
    """Tabulate psi(t) = log E exp(t X) and related values. Only V is a bound.

    The keys are "lambda" (t), "psi", "dpsi" and "d2psi" (the tilted mean and variance),
    "v_bar" (2 (psi(t) - t EX) / t^2), and "v_sup" (V, the supremum of "v_bar" between 0
    and t, rounded up). They are infinite where psi is.

    Args:
        law: the distribution of X, from `named_law`, `FiniteLaw` or `Mixture`.
        tilts: the values of t.

    Example:
        >>> table = cumulant_table(named_law("poisson", rate=3), [1, 2])
        >>> print(table["psi"].round(4).tolist())
        [5.1548, 19.1672]
    """
    t = floats(tilts)
    centred_psi, mean_shift, tilted_variance = law.cumulants_at_any_tilt(t)
    v_sup = np.zeros_like(t)
    if law.variance > 0:
        v_sup = np.where(t < 0, _v_sup(law, np.abs(t), -1), _v_sup(law, np.abs(t), 1))
    return {
        "lambda": t,
        "psi": centred_psi + t * law.mean,
        "dpsi": mean_shift + law.mean,
        "d2psi": tilted_variance,
        "v_bar": _v_bar(law, t),
        "v_sup": v_sup,
    }
