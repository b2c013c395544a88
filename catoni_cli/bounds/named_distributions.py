"""The standard distributions that --dist and `named_law` offer by name.

Each class gives what Chernoff's bound needs. `cumulants` returns
psi(t) = log E exp(t (X - EX)) and its first two derivatives (slope and curvature), in
forms that keep their digits near t = 0: `expm1mx(t)` is exp(t) - 1 - t, and `log1pmx(u)`
is log(1 + u) - u. Three attributes are pairs (below the mean, above it): the distance to
the support's endpoint, -log P(X = that endpoint), and the |t| from which psi is infinite.

Where the sum of n draws has a known distribution, `log_tail` gives the exact
log P(sign (sample mean - mean) >= x). See "Tails of the sample mean" in
docs/theorems/inequalities.md.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from catoni_cli.bounds.distributions import FiniteLaw
from catoni_cli.bounds.exact_tails import (
    log_binomial_tail,
    log_gamma_tail,
    log_negative_binomial_tail,
    log_poisson_tail,
)
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_scale
from catoni_cli.model.distribution import Distribution
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, padded, require
from catoni_cli.numerics.special import expm1mx, log1pmx, polynomial
from catoni_cli.numerics.spellings import spell_number

# These have no Chernoff bound, and are listed only so that the refusal can say why.
_HEAVY_TAILED = ("pareto", "lognormal", "student", "t", "cauchy")


def _complement_as_typed(p: float) -> float:
    """1 - p, computed from the decimal or the fraction that p was probably typed as.

    Near 1, the rounding of p would otherwise move a tail's threshold by a whole count.
    """
    decimal = Decimal(str(p))
    digits = len(decimal.as_tuple().digits)
    # Take it for a fraction if that is the shorter way to write it: 0.999000999000999
    # is 1000/1001, whose complement is 1/1001, while 0.999 stays a decimal.
    fraction = Fraction(p).limit_denominator(10 ** ((digits - 1) // 2))
    return float(1 - (fraction if float(fraction) == p else decimal))


class Binomial(FiniteLaw):
    """The sum of `trials` draws, each `values[1]` with probability p, or else `values[0]`."""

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
        self.is_zero_one = trials == 1 and values == (0, 1)
        if self.is_zero_one:
            self.mean = p  # exactly, where the base class may be off by a rounding

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        """The exact log tail of the mean of n such sums, which is a binomial tail."""
        trials = n * self._trials
        shift = n * x / self._step  # the deviation, as a number of successes
        if self.variance == 0:
            return np.full(shift.shape, -np.inf)
        if self._p > 0.5:  # count the failures, which are rarer
            return log_binomial_tail(
                trials, _complement_as_typed(self._p), shift, -sign
            )
        return log_binomial_tail(trials, self._p, shift, sign)


class Poisson(Distribution):
    """A count of independent events, with the mean `rate`."""

    def __init__(self, rate: float) -> None:
        require_scale("rate", rate)
        self.mean = self.variance = rate
        self.endpoint_distances = self.endpoint_exponents = (rate, np.inf)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        return self.mean * expm1mx(t), self.mean * np.expm1(t), self.mean * np.exp(t)

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return log_poisson_tail(n * self.mean, n * x, sign)


class Geometric(Distribution):
    """The number of trials up to and including the first success."""

    def __init__(self, p: float) -> None:
        require(1e-100 <= p < 1, "p must be above 0 and at most 1")
        self._p, self._odds = p, (1 - p) / p
        self.mean, self.variance = 1 / p, self._odds / p
        self.endpoint_distances = (self._odds, np.inf)
        self.endpoint_exponents = (-np.log(p), np.inf)
        self.tilt_limit = (np.inf, -np.log1p(-p))

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        """psi, its slope and its curvature, in terms of the odds of a failure."""
        # E exp(t X) = exp(t) / (1 - u), which is infinite from u = 1 on.
        u = np.minimum(self._odds * np.expm1(t), 1)
        slope = u / self._p / (1 - u)
        return (
            self._odds * expm1mx(t) - log1pmx(-u),
            slope,
            self.variance * np.exp(t) / (1 - u) ** 2,
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return log_negative_binomial_tail(
            n, self._p, _complement_as_typed(self._p), n * x, sign
        )


class Uniform(Distribution):
    """The continuous uniform distribution on [low, high]."""

    def __init__(self, low: float = 0, high: float = 1) -> None:
        require(low < high, "low must be below high")
        require_scale("high - low", high - low)
        self._half_width = (high - low) / 2
        self.mean, self.variance = low + self._half_width, self._half_width**2 / 3
        self.endpoint_distances = (self._half_width, self._half_width)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        """psi, its slope and its curvature, by a series near 0 and a closed form elsewhere."""
        # psi = log(sinh(u) / u). The derivatives are taken in u, and scaled to t at the end.
        u = np.abs(t) * self._half_width
        # The closed forms cancel below u = 1. There, use ten terms of the Taylor series of
        # sinh(u)/u - 1, whose coefficients are 1/3!, 1/5!, ..., and of its derivative.
        coefficients = 1 / np.cumprod([2.0 * k * (2 * k + 1) for k in range(1, 11)])
        series = u * u * polynomial(u * u, *coefficients)
        series_slope = u * polynomial(u * u, *(coefficients * np.arange(2, 22, 2)))
        psi = np.where(u < 1, np.log1p(series), u + np.log(-np.expm1(-2 * u) / (2 * u)))
        slope = np.where(u < 1, series_slope / (1 + series), 1 / np.tanh(u) - 1 / u)
        curvature = np.where(
            u < 1, 1 - slope**2 - 2 * slope / u, 1 / u**2 - 1 / np.sinh(u) ** 2
        )
        return (
            psi,
            np.sign(t) * self._half_width * slope,
            self._half_width**2 * np.where(u > 0, curvature, 1 / 3),
        )


class Normal(Distribution):
    """The normal distribution with this mean and standard deviation."""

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
        # Imported here because SciPy would slow the start-up of every command.
        from scipy.special import log_ndtr

        return padded(log_ndtr(-x * np.sqrt(n) / np.sqrt(self.variance)), -1)


class Gamma(Distribution):
    """The gamma distribution, which includes the exponential and the chi-squared."""

    def __init__(self, shape: float, scale: float = 1) -> None:
        require_scale("shape", shape)
        require_scale("scale", scale)
        self._shape, self._scale = shape, scale
        self.mean, self.variance = shape * scale, shape * scale * scale
        require_scale("the variance", self.variance, power=2)
        self.endpoint_distances = (self.mean, np.inf)
        self.tilt_limit = (np.inf, 1 / scale)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        # E exp(t X) = (1 - u)^-shape, which is infinite from u = 1 on.
        u = np.minimum(self._scale * t, 1)
        return (
            -self._shape * log1pmx(-u),
            self.mean * u / (1 - u),
            self.variance / (1 - u) ** 2,
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        return log_gamma_tail(n * self._shape, n * x / self._scale, sign)


class Laplace(Distribution):
    """The double exponential distribution, with tails like exp(-|x| / scale)."""

    def __init__(self, mean: float = 0, scale: float = 1) -> None:
        require_scale("scale", scale)
        self._scale = scale
        self.mean, self.variance = mean, 2 * scale**2
        self.tilt_limit = (1 / scale, 1 / scale)

    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        # E exp(t (X - EX)) = 1 / (1 - u), which is infinite from u = 1 on.
        u = np.minimum((self._scale * t) ** 2, 1)
        return (
            -np.log1p(-u),
            self.variance * t / (1 - u),
            self.variance * (1 + u) / (1 - u) ** 2,
        )


def _exponential(rate: float = 1) -> Distribution:
    """The exponential distribution with the mean 1 / rate."""
    require_scale("rate", rate)
    return Gamma(1, 1 / rate)


def _chi2(df: float) -> Distribution:
    """The chi-squared distribution with `df` degrees of freedom."""
    require_scale("df", df)
    return Gamma(df / 2, 2)


# The parameters of each function here are the ones that users give, by name or in order.
_CONSTRUCTORS: dict[str, Callable[..., Distribution]] = {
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


def named_law(name: str, /, *in_order: float, **parameters: float) -> Distribution:
    """Build a distribution by name, whose tails `Legendre` bounds from above.

    The names, with their parameters in order, are bernoulli(p), binomial(trials, p),
    rademacher(), poisson(rate), geometric(p), uniform(low, high), normal(mean, sigma),
    exponential(rate), gamma(shape, scale), chi2(df) and laplace(mean, scale). The
    geometric distribution counts trials, the first success included.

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
            f"the {name} distribution has no finite cumulant generating function, so it has no Chernoff bound; "
            "if its variance is finite, use catoni-mean"
        )
    if name not in _CONSTRUCTORS:
        raise InputError(
            f"no distribution is called {name!r}; choose from {', '.join(_CONSTRUCTORS)}"
        )
    arguments, full_name = bind_parameters(
        name, _CONSTRUCTORS[name], in_order, parameters
    )
    distribution = _CONSTRUCTORS[name](**arguments)
    distribution.name = full_name
    return distribution


def bind_parameters(
    name: str,
    constructor: Callable[..., object],
    in_order: Sequence[float],
    by_name: Mapping[str, float],
) -> tuple[dict[str, float], str]:
    """Match a user's parameters to those of a distribution's constructor.

    Returns every parameter by name, defaults included, and the distribution's full name, such
    as "normal(mean=0, sigma=2)".
    """
    signature = inspect.signature(constructor)
    try:
        bound = signature.bind(*in_order, **by_name)
    except TypeError:
        keys = ",".join(f"{key}=..." for key in signature.parameters)
        raise InputError(
            f"write this distribution as {name}{':' if keys else ''}{keys}"
        ) from None
    bound.apply_defaults()
    stated_parameters = (
        f"{key}={spell_number(value, percent=key == 'p')}"
        for key, value in bound.arguments.items()
    )
    return bound.arguments, f"{name}({', '.join(stated_parameters)})".removesuffix("()")
