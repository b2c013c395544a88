"""The distributions that `simulate --dist` offers: those of `chernoff`, and three with heavy tails.

NumPy draws the values. `scipy.stats` is slow to import, so it is loaded only to check a stated
kurtosis or moment.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.simulating.population import Population, Sampler
from catoni_cli.bounds.named_distributions import bind_parameters, named_law
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.checks import require_scale
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import floats, quiet, require

_MAX_POINTS_SUMMED = 2_000_000
_CANNOT_CHECK_MOMENT = (
    "the stated moment cannot be checked for this distribution; drop --moment"
)


class _Recipe(NamedTuple):
    """How to simulate one distribution, whose parameters are already fixed."""

    draw: Sampler
    # Its name and arguments in scipy.stats, which give it up to a shift and a factor `scale`.
    standard_form: tuple[str, *tuple[float, ...]]
    scale: float = 1
    low: float = -math.inf
    high: float = math.inf
    # These are None where `named_law` has them.
    mean_and_variance: tuple[float, float] | None = None
    tail_index: float = math.inf  # moments of this order and above are infinite


def _binomial(trials: float, p: float) -> _Recipe:
    return _Recipe(
        lambda generator, size: generator.binomial(int(trials), p, size),
        ("binom", trials, p),
        low=0,
        high=trials,
    )


def _gamma(shape: float, scale: float = 1) -> _Recipe:
    return _Recipe(
        lambda generator, size: generator.gamma(shape, scale, size),
        ("gamma", shape),
        scale,
        low=0,
    )


def _pareto(shape: float) -> _Recipe:
    """The distribution with P(X > x) = x^-shape, from x = 1 on."""
    require(shape > 1, "pareto has a mean only if its shape is above 1; raise it")
    require_scale("shape", shape)
    mean = shape / (shape - 1)
    variance = mean / (shape - 1) / (shape - 2) if shape > 2 else math.inf
    return _Recipe(
        # NumPy's version starts at 0.
        lambda generator, size: 1 + generator.pareto(shape, size),
        ("pareto", shape),
        low=1,
        mean_and_variance=(mean, variance),
        tail_index=shape,
    )


def _lognormal(mu: float = 0, sigma: float = 1) -> _Recipe:
    """The distribution of exp(Z), where Z is normal with mean mu and standard deviation sigma."""
    # These limits keep the variance and the kurtosis within the range of a float.
    require(
        abs(mu) <= 100 and 0 <= sigma <= 10,
        "lognormal needs a mu from -100 to 100, and a sigma from 0 to 10",
    )
    mean = math.exp(mu + sigma**2 / 2)
    return _Recipe(
        lambda generator, size: generator.lognormal(mu, sigma, size),
        ("lognorm", sigma),
        math.exp(mu),
        low=0,
        mean_and_variance=(mean, mean**2 * math.expm1(sigma**2)),
    )


def _student(df: float) -> _Recipe:
    """Student's t distribution with `df` degrees of freedom."""
    require(df > 1, "student has a mean only if its df is above 1; raise it")
    require_scale("df", df)
    return _Recipe(
        lambda generator, size: generator.standard_t(df, size),
        ("t", df),
        mean_and_variance=(0, df / (df - 2) if df > 2 else math.inf),
        tail_index=df,
    )


_HEAVY_TAILED: dict[str, Callable[..., _Recipe]] = {
    "pareto": _pareto,
    "lognormal": _lognormal,
    "student": _student,
}
# These take the same parameters as in `named_law`, which checks them.
_LIGHT_TAILED: dict[str, Callable[..., _Recipe]] = {
    "bernoulli": lambda p: _binomial(1, p),
    "binomial": _binomial,
    "rademacher": lambda: _Recipe(
        lambda generator, size: generator.choice([-1.0, 1.0], size),
        ("binom", 1, 0.5),
        scale=2,
        low=-1,
        high=1,
    ),
    "poisson": lambda rate: _Recipe(
        lambda generator, size: generator.poisson(rate, size), ("poisson", rate), low=0
    ),
    "geometric": lambda p: _Recipe(
        lambda generator, size: generator.geometric(p, size), ("geom", p), low=1
    ),
    "uniform": lambda low=0, high=1: _Recipe(
        lambda generator, size: generator.uniform(low, high, size),
        ("uniform",),
        high - low,
        low,
        high,
    ),
    "normal": lambda mean=0, sigma=1: _Recipe(
        lambda generator, size: generator.normal(mean, sigma, size), ("norm",), sigma
    ),
    "exponential": lambda rate=1: _gamma(1, 1 / rate),
    "gamma": _gamma,
    "chi2": lambda df: _gamma(df / 2, 2),
    "laplace": lambda mean=0, scale=1: _Recipe(
        lambda generator, size: generator.laplace(mean, scale, size),
        ("laplace",),
        scale,
    ),
}
_RECIPES = _LIGHT_TAILED | _HEAVY_TAILED


def named_population(name: str, /, *in_order: float, **parameters: float) -> Population:
    """Build a distribution by name, for `simulate` to draw from.

    The names are those of `named_law`, and pareto(shape), whose values start at 1,
    lognormal(mu, sigma) and student(df). The distribution must have a mean.

    Args:
        name: one of those names.
        *in_order: its parameters, by position.
        **parameters: its parameters, by name.

    >>> named_population("pareto", shape=3).mean
    1.5
    """
    require(
        name in _RECIPES,
        f"no distribution is called {name!r}; choose from {', '.join(_RECIPES)}",
    )
    arguments, full_name = bind_parameters(name, _RECIPES[name], in_order, parameters)
    law = named_law(name, **arguments) if name in _LIGHT_TAILED else None
    recipe = _RECIPES[name](**arguments)
    moments = (law.mean, law.variance) if law else recipe.mean_and_variance
    assert moments is not None
    mean, variance = moments
    if variance == 0:
        return Population.from_sample(Samples(floats([mean])), full_name)
    # Rounding would otherwise change the distribution: every draw of normal:1e20,1 is 1e20.
    require(
        math.sqrt(variance) >= 1e-10 * abs(mean),
        f"the spread of {full_name} is too small relative to its mean for floating-point numbers; widen it",
    )
    # NumPy draws these as 64-bit integers.
    require(
        name not in ("poisson", "geometric") or mean <= MAX_N,
        f"the mean of {full_name} is too large to simulate; keep it to {MAX_N:g} or less",
    )
    return Population(
        name=full_name,
        draw=lambda generator, size: floats(recipe.draw(generator, size)),
        mean=mean,
        variance=variance,
        low=recipe.low,
        high=recipe.high,
        is_zero_one=law is not None and law.is_zero_one,
        kurtosis=partial(_kurtosis, recipe),
        absolute_moment=partial(_absolute_moment, recipe),
    )


def _scipy_distribution(recipe: _Recipe) -> Any:
    """Return the recipe's standard form as a frozen distribution of `scipy.stats`."""
    from scipy import stats

    name, *arguments = recipe.standard_form
    return getattr(stats, name)(*arguments)


@quiet
def _kurtosis(recipe: _Recipe) -> float:
    """Return E(X - EX)^4 / variance^2."""
    if recipe.tail_index <= 4:
        return math.inf
    return float(_scipy_distribution(recipe).stats("k")) + 3  # SciPy's is the excess


@quiet
def _absolute_moment(recipe: _Recipe, order: float) -> float:
    """Return E|X - EX|^order, by a sum or a numerical integral."""
    from scipy.integrate import quad

    if recipe.tail_index <= order:
        return math.inf
    distribution = _scipy_distribution(recipe)
    mean = distribution.mean()
    if hasattr(distribution, "pmf"):
        # The tails of our discrete distributions are negligible this far from the mean.
        reach = 50 * (distribution.std() + 1)
        require(2 * reach <= _MAX_POINTS_SUMMED, _CANNOT_CHECK_MOMENT)
        points = np.arange(math.floor(mean - reach), mean + reach)
        moment = distribution.pmf(points) @ np.abs(points - mean) ** order
        return float(recipe.scale**order * moment)

    def integrand(tail: float) -> float:
        """|x - mean|^order, summed over the two quantiles with this tail probability."""
        quantiles = floats([distribution.ppf(tail), distribution.isf(tail)])
        return float((np.abs(quantiles - mean) ** order).sum())

    # With full_output, `quad` appends a message if it fails to converge.
    moment, _, _, *failure = quad(integrand, 0, 0.5, epsabs=0, limit=200, full_output=1)
    require(not failure and moment > 0, _CANNOT_CHECK_MOMENT)
    return float(np.float64(recipe.scale) ** order * moment)
