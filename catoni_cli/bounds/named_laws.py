"""The laws that can be asked for by name, and their exact tails."""

import inspect
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

import numpy as np

from catoni_cli.bounds.exact_tails import (
    binomial_tail,
    failures_tail,
    gamma_tail,
    poisson_tail,
)
from catoni_cli.bounds.laws import FiniteLaw
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_scale
from catoni_cli.model.law import Law
from catoni_cli.model.limits import MAX_N
from catoni_cli.numerics.arrays import Array, padded, require
from catoni_cli.numerics.special import expm1mx, log1pmx, polynomial
from catoni_cli.numerics.typed import spelled

_HEAVY_TAILED = ("pareto", "lognormal", "student", "t", "cauchy")


def _complement(p: float) -> float:
    """1 - p, for p as typed. Near 1, the rounding of p would move a tail's threshold by a whole count."""
    decimal = Decimal(str(p))
    digits = len(decimal.as_tuple().digits)
    # It was typed as a fraction, such as 1000/1001, if that is the shorter way to write it.
    fraction = Fraction(p).limit_denominator(10 ** ((digits - 1) // 2))
    return float(1 - (fraction if float(fraction) == p else decimal))


class Binomial(FiniteLaw):
    def __init__(
        self, trials: float, p: float, values: tuple[float, float] = (0, 1)
    ) -> None:
        require(p == 0 or 1e-150 <= p <= 1, "p must be between 0 and 1")
        require(
            1 <= trials <= MAX_N and trials % 1 == 0,
            "trials must be a whole number, at least 1",
        )
        super().__init__(values, [1 - p, p], copies=trials)
        self._trials, self._p, self._step = trials, p, values[1] - values[0]
        self.of_shares = trials == 1 and values == (0, 1)
        if self.of_shares:
            self.mean = p  # to the last digit

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        trials, shift = n * self._trials, n * x / self._step
        if self.variance == 0:
            return np.full(shift.shape, -np.inf)
        if self._p > 0.5:
            return binomial_tail(trials, _complement(self._p), shift, -sign)
        return binomial_tail(trials, self._p, shift, sign)


class Poisson(Law):
    def __init__(self, rate: float) -> None:
        require_scale("rate", rate)
        self.mean = self.variance = rate
        self.reach = self.end_exponent = (rate, np.inf)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        return self.mean * expm1mx(t), self.mean * np.expm1(t), self.mean * np.exp(t)

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return poisson_tail(n * self.mean, n * x, sign)


class Geometric(Law):
    """The number of trials up to and including the first success."""

    def __init__(self, p: float) -> None:
        require(1e-100 <= p < 1, "p must be above 0 and at most 1")
        self._p, self._odds = p, (1 - p) / p
        self.mean, self.variance = 1 / p, self._odds / p
        self.reach = (self._odds, np.inf)
        self.end_exponent = (-np.log(p), np.inf)
        self.tilt_limit = (np.inf, -np.log1p(-p))

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        u = np.minimum(self._odds * np.expm1(t), 1)
        slope = u / self._p / (1 - u)
        return (
            self._odds * expm1mx(t) - log1pmx(-u),
            slope,
            self.variance * np.exp(t) / (1 - u) ** 2,
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return failures_tail(n, self._p, _complement(self._p), n * x, sign)


class Uniform(Law):
    def __init__(self, low: float = 0, high: float = 1) -> None:
        require(low < high, "low must be below high")
        require_scale("high - low", high - low)
        self._half = (high - low) / 2
        self.mean, self.variance = low + self._half, self._half**2 / 3
        self.reach = (self._half, self._half)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        u = np.abs(t) * self._half
        # sinh(u)/u - 1 and its derivative, as series of positive terms.
        terms = 1 / np.cumprod([2.0 * k * (2 * k + 1) for k in range(1, 11)])
        growth = u * u * polynomial(u * u, *terms)
        rise = u * polynomial(u * u, *(terms * np.arange(2, 22, 2)))
        psi = np.where(u < 1, np.log1p(growth), u + np.log(-np.expm1(-2 * u) / (2 * u)))
        slope = np.where(u < 1, rise / (1 + growth), 1 / np.tanh(u) - 1 / u)
        curvature = np.where(
            u < 1, 1 - slope**2 - 2 * slope / u, 1 / u**2 - 1 / np.sinh(u) ** 2
        )
        return (
            psi,
            np.sign(t) * self._half * slope,
            self._half**2 * np.where(u > 0, curvature, 1 / 3),
        )


class Normal(Law):
    def __init__(self, mean: float = 0, sigma: float = 1) -> None:
        require_scale("sigma", sigma)
        self.mean, self.variance = mean, sigma**2

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        return (
            self.variance * t * t / 2,
            self.variance * t,
            np.full_like(t, self.variance),
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        from scipy.special import log_ndtr

        return padded(log_ndtr(-x * np.sqrt(n) / np.sqrt(self.variance)), -1)


class Gamma(Law):
    def __init__(self, shape: float, scale: float = 1) -> None:
        require_scale("shape", shape)
        require_scale("scale", scale)
        self._shape, self._scale = shape, scale
        self.mean, self.variance = shape * scale, shape * scale * scale
        require_scale("the variance", self.variance, power=2)
        self.reach = (self.mean, np.inf)
        self.tilt_limit = (np.inf, 1 / scale)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        u = np.minimum(self._scale * t, 1)
        return (
            -self._shape * log1pmx(-u),
            self.mean * u / (1 - u),
            self.variance / (1 - u) ** 2,
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return gamma_tail(n * self._shape, n * x / self._scale, sign)


class Laplace(Law):
    def __init__(self, mean: float = 0, scale: float = 1) -> None:
        require_scale("scale", scale)
        self._scale = scale
        self.mean, self.variance = mean, 2 * scale**2
        self.tilt_limit = (1 / scale, 1 / scale)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        u = np.minimum((self._scale * t) ** 2, 1)
        return (
            -np.log1p(-u),
            self.variance * t / (1 - u),
            self.variance * (1 + u) / (1 - u) ** 2,
        )


def _exponential(rate: float = 1) -> Law:
    require_scale("rate", rate)
    return Gamma(1, 1 / rate)


def _chi2(df: float) -> Law:
    require_scale("df", df)
    return Gamma(df / 2, 2)


LAWS: dict[str, Callable[..., Law]] = {
    "bernoulli": lambda p: Binomial(1, p),
    "binomial": lambda trials, p: Binomial(trials, p),
    "rademacher": lambda: Binomial(1, 0.5, (-1, 1)),
    "poisson": Poisson,
    "geometric": lambda p: FiniteLaw([1.0]) if p == 1 else Geometric(p),
    "uniform": Uniform,
    "normal": lambda mean=0, sigma=1: (
        FiniteLaw([mean]) if sigma == 0 else Normal(mean, sigma)
    ),
    "exponential": _exponential,
    "gamma": Gamma,
    "chi2": _chi2,
    "laplace": Laplace,
}


def named_law(name: str, /, *in_order: float, **parameters: float) -> Law:
    """A law by name, whose tails `Legendre` bounds from above.

    The names, with their parameters in order, are bernoulli(p), binomial(trials, p),
    rademacher(), poisson(rate), geometric(p), uniform(low, high), normal(mean, sigma),
    exponential(rate), gamma(shape, scale), chi2(df) and laplace(mean, scale). The
    geometric law counts trials, the first success included.

    Args:
        name: one of the names above.
        *in_order: its parameters, by position.
        **parameters: its parameters, by name.

    Example:
        >>> law = named_law("gamma", shape=2.0, scale=3.0)
        >>> print(law.mean, law.variance)
        6.0 18.0
    """
    if name in _HEAVY_TAILED:
        raise InputError(
            f"the {name} law has no finite cumulant function, so no Chernoff bound; "
            "if its variance is finite, use catoni-mean"
        )
    if name not in LAWS:
        raise InputError(f"no law is called {name!r}; choose from {', '.join(LAWS)}")
    signature = inspect.signature(LAWS[name])
    try:
        arguments = signature.bind(*in_order, **parameters)
    except TypeError:
        keys = ",".join(f"{key}=..." for key in signature.parameters)
        raise InputError(
            f"write this law as {name}{':' if keys else ''}{keys}"
        ) from None
    arguments.apply_defaults()
    law = LAWS[name](*in_order, **parameters)
    stated = (
        f"{key}={spelled(value, percent=key == 'p')}"
        for key, value in arguments.arguments.items()
    )
    law.name = f"{name}({', '.join(stated)})".removesuffix("()")
    return law
