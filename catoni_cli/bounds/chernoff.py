"""Chernoff's bound for a known law, and its weaker closed form through V."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Detail
from catoni_cli.model.law import Law
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, padded, quiet
from catoni_cli.numerics.solve import crossing, minimise

# Below this a tail loses its digits, and then underflows to a false 0.
_SMALLEST_EXACT = 1e-300


@dataclass(frozen=True, kw_only=True, eq=False)
class KnownLaw(Inequality):
    law: Law

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        return None if known.law is None else cls(law=known.law, tail=tail)

    @property
    def assumes(self) -> str:
        return f"independent draws from {self.law.name}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"m": self.law.mean, "v": self.law.variance}

    @property
    def signs(self) -> list[int]:
        return {"upper": [1], "lower": [-1], "both": [1, -1]}[self.tail]

    @property
    def reach(self) -> Numbers:
        return max(self.law.reach[sign > 0] for sign in self.signs)

    @property
    def size_step(self) -> int:
        return self.law.shares

    def impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(
            np.all([_out_of_reach(self.law, x, sign) for sign in self.signs], axis=0)
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return self.law.log_tail(n, x, sign)

    @quiet
    def log_tails(self, n: Array, x: Array) -> Array:
        """The true tails that are asked for, together; NaN where they are not known."""
        tails = [self.log_tail(n, x, sign) for sign in self.signs]
        return floats(np.logaddexp.reduce(tails, axis=0))

    @quiet
    def details(self, n: Array, eps: Array, x: Array) -> dict[Detail, Array]:
        exact = np.minimum(np.exp(self.log_tails(n, np.nan_to_num(x))), 1)
        trusted = (exact >= _SMALLEST_EXACT) | self.impossible(n, x)
        return {"exact": np.where(trusted & (x > 0), exact, np.nan)}


class Legendre(KnownLaw):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Chernoff's bound, for independent draws from a known law.

    Args:
        law: the law of each value, from `named_law`, `FiniteLaw` or `Mixture`.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Legendre(law=named_law("poisson", rate=3), tail="upper")
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.4338
    """

    idea = (
        "Tilt the law until the deviation is ordinary; what the tilt costs "
        "bounds its chance."
    )
    method = "legendre"
    source = f"{NOTES}, Proposition 1.1"
    statement = (
        "P(M - m >= {x}) <= exp(-{n} * sup over t >= 0 of (t * ({m} + {x}) - psi(t))), "
        "psi(t) = log E exp(t X); for both tails, its mirror image is added"
    )

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(
            n * np.min([_rate(self.law, x, sign) for sign in self.signs], axis=0)
        )

    def radius(self, n: Array, level: Array) -> Array:
        radii = [_inverse_rate(self.law, level / n, sign) for sign in self.signs]
        return floats(np.max(radii, axis=0))

    def total_exponent(self, n: Array, x: Array) -> Array:
        log_tails = [-n * padded(_rate(self.law, x, sign), -1) for sign in self.signs]
        return floats(-np.logaddexp.reduce(log_tails, axis=0))

    def total_radius(self, n: Array, level: Array) -> Array:
        even_split = super().total_radius(n, level)
        if self.sides == 1 or self.law.variance == 0:
            return even_split
        summed = crossing(
            lambda x: self.total_exponent(n, x) - level,
            even_split,
            limit=even_split,
            stride=1.2,
        )
        return floats(np.minimum(summed.above, even_split))


class VarianceForm(KnownLaw):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    A weaker, closed form of `Legendre`, for independent draws from a known law. Its
    `eps` and `deviation` are not inverses, and only the second is monotone.

    Args:
        law: the law of each value, from `named_law`, `FiniteLaw` or `Mixture`.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = VarianceForm(law=named_law("poisson", rate=3), tail="upper")
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.4342
    """

    idea = "Use the normal tail, with the largest variance met while tilting the law."
    method = "variance"
    source = f"{NOTES}, Proposition 1.4, with V moved inside the root"
    statement = (
        "x = sqrt(2 * {L}/{n} * V(sqrt(2 * {L}/({n} * {v})))), and P(M - m >= x) <= exp(-{n} * x^2/(2 V(x/{v}))), "
        "V(t) = sup over s <= t of 2 (psi(s) - s * {m})/s^2"
    )
    sized_by_radius = True

    def exponent(self, n: Array, x: Array) -> Array:
        if self.law.variance == 0:
            return floats(n * x * np.inf)
        return floats(n * x / 2 * (x / self._largest_v(x / self.law.variance)))

    def radius(self, n: Array, level: Array) -> Array:
        if self.law.variance == 0:
            return floats(0 * n * level)
        root = np.sqrt(2 * level / n)
        return floats(
            root * np.sqrt(self._largest_v(root / np.sqrt(self.law.variance)))
        )

    def _largest_v(self, t: Array) -> Array:
        return floats(
            np.max([_v_sup(self.law, t, sign) for sign in self.signs], axis=0)
        )


def _at_or_past_end(law: Law, x: Array, sign: int) -> Array:
    return x >= law.reach[sign > 0] * (1 - 4 * ULP)


def _out_of_reach(law: Law, x: Array, sign: int) -> Array:
    """Past the end of the support, or at an end that has no mass."""
    reach = law.reach[sign > 0]
    if law.variance == 0:
        return x > 0
    if np.isinf(law.end_exponent[sign > 0]):
        return _at_or_past_end(law, x, sign)
    # A deviation typed as the end of the support, such as 0.1 for p = 0.9, must not fall past it by rounding.
    return x > reach + 4 * ULP * (reach + abs(law.mean))


def _rate(law: Law, x: Array, sign: int) -> Array:
    """psi*(m + sign x), from below: every tilt gives a lower bound."""
    reach, at_end = law.reach[sign > 0], law.end_exponent[sign > 0]
    if law.variance == 0:
        return np.full_like(x, np.inf)
    at_or_past = _at_or_past_end(law, x, sign)
    inside = np.where(at_or_past, reach / 2, x)
    start = inside / (law.variance + inside * np.sqrt(law.variance))
    # Past this, psi is only rounding error.
    largest = 1e17 / reach if np.isfinite(reach) else 1e305
    t = crossing(
        lambda t: sign * law.tilted(sign * t)[1] - inside,
        start,
        limit=largest,
        tolerance=1e-9,
    ).below
    psi = law.tilted(sign * t)[0]
    rate = np.clip(t * inside * (1 - 16 * ULP) - psi, 0, at_end)
    return np.where(
        _out_of_reach(law, x, sign), np.inf, np.where(at_or_past, at_end, rate)
    )


def _inverse_rate(law: Law, rate: Array, sign: int) -> Array:
    """The least (psi(t) - t m + rate) / t, from above: every tilt gives an upper bound."""
    reach = law.reach[sign > 0]
    if law.variance == 0:
        return np.zeros_like(rate)

    def excess(t: Array) -> Array:
        psi, slope, _ = law.tilted(sign * t)
        return np.where(np.isfinite(slope), sign * t * slope - psi - rate, np.inf)

    largest = 1e13 / reach if np.isfinite(reach) else 1e305
    t = crossing(
        excess, np.sqrt(2 * rate / law.variance), limit=largest, tolerance=1e-11
    ).below
    return np.where(rate > 0, np.fmin((law.tilted(sign * t)[0] + rate) / t, reach), 0.0)


def _v_bar(law: Law, t: Array) -> Array:
    negligible = np.abs(t) * np.sqrt(law.variance) < 1e-140
    return np.where(negligible, law.variance, 2 * law.tilted(t)[0] / t / t)


def _v_sup(law: Law, t: Array, sign: int) -> Array:
    """The supremum of V-bar between 0 and sign * t: at an end, or at a peak between them."""
    at_ends = np.maximum(_v_bar(law, sign * t), law.variance)
    for place, height in zip(*_v_peaks(law, sign), strict=True):
        at_ends = np.where(t >= place, np.maximum(at_ends, height), at_ends)
    return padded(at_ends)


@lru_cache(maxsize=8)
def _v_peaks(law: Law, sign: int) -> tuple[Array, Array]:
    # V-bar(t) <= 2 reach / t, so no peak past 2 reach / v matters. It is smooth on the scale of log t.
    sigma = np.sqrt(law.variance)
    farthest = max(sigma, *(end for end in law.reach if np.isfinite(end)), 0)
    last = min(
        4 * law.reach[sign > 0] / law.variance,
        1e12 / sigma + 4 * farthest / law.variance,
    )
    grid = np.arange(np.log(1e-7 / farthest), np.log(last) + 0.4, 0.2)
    heights = _v_bar(law, sign * np.exp(grid))
    middle = heights[1:-1]
    peaks = grid[1:-1][
        (middle > heights[:-2])
        & (middle >= heights[2:])
        & (middle > padded(law.variance))
    ]
    if not peaks.size:
        return peaks, peaks
    peaks, depth = minimise(
        lambda s: -_v_bar(law, sign * np.exp(s)), peaks - 0.2, peaks + 0.2
    )
    return np.exp(peaks), -depth


@quiet
def cumulant_table(law: Law, tilts: ArrayLike) -> dict[str, Array]:
    """psi(t) = log E exp(t X) and its relatives: values, not bounds, except V.

    The keys are "lambda" (t), "psi", "dpsi" and "d2psi" (the tilted mean and variance),
    "v_bar" (2 (psi(t) - t EX) / t^2), and "v_sup" (V, the supremum of "v_bar" between 0
    and t, rounded up). They are infinite where psi is.

    Args:
        law: the law of X, from `named_law`, `FiniteLaw` or `Mixture`.
        tilts: the values of t.

    Example:
        >>> table = cumulant_table(named_law("poisson", rate=3), [1, 2])
        >>> print(table["psi"].round(4).tolist())
        [5.1548, 19.1672]
    """
    t = floats(tilts)
    psi, slope, curvature = law.tilted(t)
    v_sup = np.zeros_like(t)
    if law.variance > 0:
        v_sup = np.where(t < 0, _v_sup(law, np.abs(t), -1), _v_sup(law, np.abs(t), 1))
    return {
        "lambda": t,
        "psi": psi + t * law.mean,
        "dpsi": slope + law.mean,
        "d2psi": curvature,
        "v_bar": _v_bar(law, t),
        "v_sup": v_sup,
    }
