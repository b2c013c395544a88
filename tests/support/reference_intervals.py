"""Intervals from a sample, straight from their formulas and without reference to the package.

`level` is L = log(1/eps'), where eps' is one side's failure probability.
"""

from math import exp, floor, inf, log, sqrt
from typing import NamedTuple

import numpy as np
import pytest
from scipy import optimize, special, stats


class Expected(NamedTuple):
    estimate: float
    lower: float
    upper: float


def assert_interval(record, expected, side="both", prefix=""):
    """The record has these ends, to 1e-5 of the width, and no end on a side that was not asked for."""
    tolerance = 1e-5 * (expected.upper - expected.lower)
    assert record["estimate"] == pytest.approx(expected.estimate, abs=tolerance)
    for end in ("lower", "upper"):
        wanted = (
            pytest.approx(getattr(expected, end), abs=tolerance)
            if side in (end, "both")
            else None
        )
        assert record[prefix + end] == wanted, end


def solve(function, low, high):
    return optimize.brentq(function, low, high, xtol=1e-13)


def around(centre, radius):
    return Expected(centre, centre - float(radius), centre + float(radius))


def sd(values):
    return np.std(values, ddof=1)


def kl(q, p):
    return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)


def gaffke_p_value(values, mu):
    """P(sum D_i values_i <= mu), for D uniform on the simplex with one more value at 0, by Varsi's recursion."""
    gaps = [float(value - mu) for value in (0, *values)]
    above = [gap for gap in gaps if gap >= 0]
    shares = [1.0] + [0.0] * len(above)
    for low in (gap for gap in gaps if gap < 0):
        for k, high in enumerate(above, 1):
            shares[k] = (high * shares[k] - low * shares[k - 1]) / (high - low)
    return shares[-1]


def gaffke_lower(values, low, level):
    return solve(
        lambda m: gaffke_p_value(values - low, m - low) - exp(-level),
        low + 1e-12,
        values.max(),
    )


def gaffke(values, low, high, level):
    return Expected(
        values.mean(),
        gaffke_lower(values, low, level),
        -gaffke_lower(-values, -high, level),
    )


def clopper_pearson(successes, n, level):
    lower = (
        stats.beta.ppf(exp(-level), successes, n - successes + 1)
        if successes > 0
        else 0
    )
    upper = (
        stats.beta.isf(exp(-level), successes + 1, n - successes)
        if successes < n
        else 1
    )
    return Expected(successes / n, lower, upper)


def moment_constant(p):
    return ((p - 1) / p) ** (p / 2) * ((2 - p) / (p - 1)) ** ((2 - p) / 2)


def influence_root(values, alpha, p=2, target=0):
    """The m at which the sum of phi_p(alpha (X - m)) is the target."""

    def excess(m):
        u = alpha * (values - m)
        return (
            np.sum(np.sign(u) * np.log(1 + abs(u) + moment_constant(p) * abs(u) ** p))
            - target
        )

    return solve(excess, -1e6, 1e6)


def catoni(values, v, level):
    n = len(values)
    eta = sqrt(2 * v * level / (n - 2 * level))
    return around(influence_root(values, sqrt(2 * level / (n * (v + eta**2)))), eta)


def sharp(values, v, level):
    s = 2 * (1 - exp(-level / len(values)))
    return around(influence_root(values, sqrt(s * (1 - s) / v)), sqrt(v * s / (1 - s)))


def fixed_alpha(values, v, alpha, level):
    radius = solve(
        lambda r: 1 - alpha * r + alpha**2 * (v + r**2) / 2 - exp(-level / len(values)),
        0,
        1 / alpha,
    )
    return around(influence_root(values, alpha), radius)


def approximate(values, level, alpha=None):
    n, v = len(values), sd(values) ** 2
    estimate = influence_root(values, alpha) if alpha else values.mean()
    _, lower, upper = around(values.mean(), sqrt(2 * v * level / (n - 2 * level)))
    return Expected(estimate, min(lower, estimate), max(upper, estimate))


def student(values, level):
    n = len(values)
    return around(values.mean(), stats.t.isf(exp(-level), n - 1) * sd(values) / sqrt(n))


def moment(values, p, v, level):
    n, c = len(values), moment_constant(p)
    alpha = (level / ((p - 1) * n * c * v)) ** (1 / p)
    budget = n * log(1 + c * alpha**p * v) + level
    return Expected(
        *(influence_root(values, alpha, p, target) for target in (0, budget, -budget))
    )


def catoni_gaffke(values, v, level, widen=True):
    n = len(values)
    s = 2 * (1 - exp(-level / n))
    c = sqrt(v / s)

    def lower_end(x):
        def excess(m):
            return gaffke_p_value(np.maximum(x - m + c, 0) ** 2, c**2 + v) - exp(-level)

        return solve(excess, x.min() - 100 * c, x.max() + c)

    estimate, lower, upper = (
        influence_root(values, 1 / c),
        lower_end(values),
        -lower_end(-values),
    )
    least = min(
        exp(level / n) * sqrt(v * s), stats.norm.isf(exp(-level)) * sd(values) / sqrt(n)
    )
    extra = max(least - (upper - lower) / 2, 0) if widen else 0
    return Expected(estimate, lower - extra, upper + extra)


def kurtosis(values, kappa, eps):
    """At the best split of eps: eps1 for the variance, and the rest for the mean."""
    n, q = len(values), 2 / (kappa + 3)

    def radius(eps1):
        u = solve(lambda u: floor(n / 2) * kl(u * q, q) - log(1 / eps1), 0, 1)
        eps2 = eps - eps1
        t = sqrt(1 + sqrt((2 + (kappa - 3) / n) * (1 - eps2) / eps2))
        return t * sd(values) / sqrt(u * n)

    best = optimize.minimize_scalar(
        radius, bounds=(eps / 1000, eps * 0.999), options={"xatol": 1e-10}
    )
    return around(values.mean(), best.fun)


def chernoff_kl(mean, n, low, high, level):
    q = (mean - low) / (high - low)
    ends = [solve(lambda p: n * kl(q, p) - level, q, end) for end in (1e-12, 1 - 1e-12)]
    return Expected(mean, *(low + (high - low) * end for end in ends))


def empirical_bernstein(values, width, level):
    n, budget = len(values), level + log(2)
    return around(
        values.mean(),
        sqrt(2 * sd(values) ** 2 * budget / n) + 7 * width * budget / (3 * (n - 1)),
    )


def hoeffding_radius(n, width, level, population=inf):
    shrink = min(1 - (n - 1) / population, (1 - n / population) * (1 + 1 / n))
    return width * sqrt(shrink * level / (2 * n))


def bernstein_radius(n, v, b, level):
    return b * level / (3 * n) + sqrt((b * level / (3 * n)) ** 2 + 2 * v * level / n)
