"""How often each interval for one mean misses it.

Laws on two and three points are summed exactly. The other laws are simulated, and there a guarantee
fails if its misses are too many to be chance (a binomial test at 1e-6).
"""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy import stats

import catoni_cli as c
from catoni_cli.analysis.simulating.simulation import claimed_limits, run_simulation
from catoni_cli.intervals.means.approximate import Approximation, PluginCatoni, Student
from catoni_cli.intervals.method import ConfidenceLimits
from catoni_cli.model.level import Level
from tests.support.coverage import (
    binomial_tail,
    every_sample,
    miss_rate,
    moments,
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


def limits_of(method, samples):
    """The limits by which `simulate` would judge the method."""
    return claimed_limits(method, samples, method.compute_limits(samples, Level(EPS)))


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
            ends = limits_of(method, samples)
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
                            limits_of(method, samples),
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
    populations = {
        "lognormal": c.named_population("lognormal", sigma=1.5),
        "Pareto": c.named_population("pareto", 2.1),
        "rare": c.named_population("bernoulli", 0.005),
    }
    for title, population in populations.items():
        mean, kurtosis = population.mean, population.kurtosis()
        known = c.Assumptions(
            low=0,
            high=population.high,
            variance=population.variance,
            moment=(1.5, population.absolute_moment(1.5)),
            kurtosis=kurtosis if np.isfinite(kurtosis) else None,
        )
        methods = c.allowed_methods(known) + approximations()
        results = run_simulation(population, methods, [100], [EPS], RUNS)
        for method, result in zip(methods, results, strict=True):
            note(worst, method, title, result.miss_rate)
            if method.guaranteed and too_many(result.miss_rate, RUNS):
                failures.append(method.method)
        streams = [
            c.confidence_sequence(
                c.Assumptions(low=0, high=1) if title == "rare" else known, EPS
            )
            for _ in range(STREAM_RUNS)
        ]
        generator = np.random.default_rng(1)
        for stream in streams:
            stream.extend(population.draw(generator, 1000))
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
