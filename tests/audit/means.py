"""How often each interval for one mean misses it.

Laws on two and three points are summed exactly. The other laws are simulated, and there a guarantee
fails if its misses are too many to be chance (a binomial test at 1e-6).
"""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy import stats

import catoni_cli as c
from catoni_cli.intervals.means.approximate import Approximation, PluginCatoni, Student
from catoni_cli.intervals.method import ConfidenceLimits
from tests.support.coverage import (
    binomial_tail,
    ends_of,
    every_sample,
    miss_rate,
    moments,
    samples_of,
)

EPS = 0.05
RUNS = 2000
STREAM_RUNS = 60


class Bootstrap(Approximation):
    method = "bootstrap"

    def radius_per_sd(self, n, level):
        return np.nan

    def raw_limits(self, samples, level):
        random = np.random.default_rng(0)
        means = [
            random.choice(one.values, (500, one.values.size)).mean(axis=1)
            for one in samples
        ]
        return ConfidenceLimits(
            samples.mean,
            *np.quantile(means, [level.per_limit, 1 - level.per_limit], axis=1),
        )


def approximations():
    return [kind(c.Assumptions()) for kind in (Student, Bootstrap, PluginCatoni)]


def ends_or_point(method, samples):
    """For a constant sample, the usual formulas give a single point where we give no interval."""
    ends = ends_of(method, samples, EPS)
    return (
        ends
        if method.guaranteed
        else [np.where(np.isnan(end), samples.mean, end) for end in ends]
    )


def methods_for(support, masses):
    """Every guaranteed method, told the law's true variance, moment and kurtosis."""
    _, variance, moment, kurtosis = moments(support, masses)
    return c.allowed_methods(
        c.Assumptions(
            low=0,
            high=1,
            variance=variance,
            moment=(1.5, moment),
            kurtosis=max(kurtosis, 1),
        )
    )


def finite_laws(worst, title, supports, sizes, mixes):
    for support, n in product(supports, sizes):
        samples, counts = every_sample(support, n)
        # These assume nothing that changes with the law, so one set of ends serves many more laws.
        fixed = c.allowed_methods(c.Assumptions(low=0, high=1)) + approximations() * (
            n > 8
        )
        for method in fixed:
            ends = ends_or_point(method, samples)
            for masses in mixes(400):
                note(
                    worst,
                    method,
                    title,
                    miss_rate(ends, counts, masses, masses @ support),
                )
        for masses in mixes(24):
            for method in methods_for(support, masses):
                if method.method not in [one.method for one in fixed]:
                    note(
                        worst,
                        method,
                        title,
                        miss_rate(
                            ends_of(method, samples, EPS),
                            counts,
                            masses,
                            masses @ support,
                        ),
                    )


def note(worst, method, title, rate):
    name = method.method if method.guaranteed else f"{method.method} (no guarantee)"
    worst[name][title] = max(worst[name].get(title, 0), rate)


def two_point_mixes(count):
    return [np.array([1 - p, p]) for p in np.geomspace(1e-3, 0.5, count)]


def three_point_mixes(count):
    return list(np.random.default_rng(0).dirichlet([0.5] * 3, count) * 0.997 + 0.001)


def parameter_bounds(worst):
    """The bounds that give no interval from a sample, and the certificates."""
    for (_, p), n in product(two_point_mixes(24), (1, 5, 20, 100, 1000)):
        for bound in c.allowed_bounds(c.Assumptions(law=c.named_law("bernoulli", p=p))):
            row = worst[bound.method]
            row["2 points"] = max(
                row.get("2 points", 0),
                binomial_tail(n, p, bound.deviation(n, EPS), "both"),
            )
    for kind, n in product(
        (c.KlCertificate, c.Maurer, c.McAllester, c.Quadratic, c.CatoniCertificate),
        (1, 20, 300),
    ):
        k, row = np.arange(n + 1), worst[f"certificate {kind.method}"]
        bounds = kind(risk=k / n, kl=0).bound(n, EPS)
        rates = [
            stats.binom.pmf(k, n, p)[bounds < p].sum()
            for p in np.minimum(bounds * (1 + 1e-9), 1)
        ]
        row["2 points"] = max(row.get("2 points", 0), *rates)


def simulated(worst):
    failures = []
    laws = {
        "lognormal": stats.lognorm(1.5),
        "Pareto": stats.pareto(2.1),
        "rare": stats.bernoulli(0.005),
    }
    for title, law in laws.items():
        mean, draws = law.mean(), law.rvs((RUNS, 100), random_state=0).astype(float)
        kurtosis = law.stats("k") + 3
        known = c.Assumptions(
            low=0,
            high=1 if title == "rare" else np.inf,
            variance=law.var(),
            moment=(1.5, law.expect(lambda x, mean=mean: abs(x - mean) ** 1.5)),
            kurtosis=float(kurtosis) if np.isfinite(kurtosis) else None,
        )
        samples = samples_of(draws)
        for method in c.allowed_methods(known) + approximations():
            lower, upper = ends_or_point(method, samples)
            note(worst, method, title, rate := np.mean((lower > mean) | (upper < mean)))
            failures += [method.method] * int(
                method.guaranteed and too_many(rate, RUNS)
            )
        streams = [
            c.confidence_sequence(
                c.Assumptions(low=0, high=1) if title == "rare" else known, EPS
            )
            for _ in range(STREAM_RUNS)
        ]
        for stream, values in zip(
            streams, law.rvs((STREAM_RUNS, 1000), random_state=1), strict=True
        ):
            stream.extend(values)
        worst[streams[0].method][title] = rate = np.mean(
            [not one.lower <= mean <= one.upper for one in streams]
        )
        failures += [streams[0].method] * int(too_many(rate, STREAM_RUNS))
    return failures


def too_many(rate, runs):
    return stats.binom.sf(round(rate * runs) - 1, runs, EPS) < 1e-6


def main():
    worst = defaultdict(dict)
    finite_laws(worst, "2 points", [[0, 1]], (1, 5, 20, 100), two_point_mixes)
    finite_laws(
        worst, "3 points", [[0, 0.1, 1], [0, 0.5, 1]], (3, 16), three_point_mixes
    )
    parameter_bounds(worst)
    failures = [
        name
        for name, row in worst.items()
        if "no guarantee" not in name and max(row.values()) > EPS
    ]
    failures += simulated(worst)
    titles = ["2 points", "3 points", "lognormal", "Pareto", "rare"]
    print(
        f"Worst miss rate over eps = {EPS}\n\n| Method | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}"
    )
    for name, row in sorted(worst.items(), key=lambda item: "no guarantee" in item[0]):
        print(
            f"| {name} | {' | '.join(f'{row[title] / EPS:.2f}' if title in row else '' for title in titles)} |"
        )
    return failures
