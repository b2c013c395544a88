"""How often a lower end misses with strata, a finite population or a proxy, beside Wald's."""

import math
from itertools import product

import numpy as np
from scipy import special, stats

from catoni_cli.intervals.means.without_replacement import FinitePopulationMean
from catoni_cli.intervals.pooled import Pooled, WeightedSamples
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from tests.audit.means import EPS, too_many
from tests.support.coverage import every_sample

LEVEL = Level(EPS, "lower")
Z = stats.norm.isf(EPS)
PROXY_RUNS = 300


def lower_ends(data):
    """Ours, and Wald's."""
    ours = Pooled("").compute_limits(data, LEVEL).lower
    return np.array([ours, data.estimates - Z * data.standard_errors])


def strata(sizes, weights):
    """The worst miss rates over a grid of true rates, summed over every outcome."""
    ones = np.array(list(product(*(range(n + 1) for n in sizes))))
    samples = Samples.joined([Successes(n, k) for n in sizes for k in range(n + 1)])
    firsts = np.cumsum([0, *(n + 1 for n in sizes[:-1])])
    ends = lower_ends(WeightedSamples.from_table(samples, weights, 0, 1, ones + firsts))
    grid = np.linspace(0.005, 0.995, round(4000 ** (1 / len(sizes))))
    truths = np.array(list(product(grid, repeat=len(sizes))))
    chances = stats.binom.pmf(ones, sizes, truths[:, None]).prod(axis=2)
    missed = ends[:, None] > (truths @ weights)[:, None]
    return (chances * missed).sum(axis=2).max(axis=1)


def population(n, size, support=(0, 0.3, 1)):
    """The worst miss rates over every population on three points."""
    samples, draws = every_sample(support, n)
    (method,) = FinitePopulationMean.from_assumptions(
        Assumptions(low=0, high=1, population=size)
    )
    wald = samples.mean - Z * samples.sd * math.sqrt(1 / n - 1 / size)
    ends = np.array([method.compute_limits(samples, LEVEL).lower, wald])
    held = every_sample(support, size)[1]
    chances = special.comb(held[:, None], draws).prod(axis=2) / math.comb(size, n)
    missed = ends[:, None] > (held @ support / size)[:, None]
    return (chances * missed).sum(axis=2).max(axis=1)


def proxy(rate, wrong, n=50, others=2000):
    """The proxy says 1 for this share of the true zeros, and is otherwise right."""
    random, records = np.random.default_rng(4), []
    for _ in range(PROXY_RUNS):
        values = (random.random(n + others) < rate) * 1.0
        proxies = np.maximum(values, random.random(n + others) < wrong)
        records.append(
            WeightedSamples.with_proxy(values[:n], proxies[:n], proxies[n:], 0, 1)
        )
    return (lower_ends(WeightedSamples.joined(records)) > rate).mean(axis=1)


def main():
    # Each has its name, the two miss rates, and its runs if simulated.
    rows = [
        ("Two 0/1 strata of 10, equal weights", *strata((10, 10), (0.5, 0.5)), 0),
        ("Strata of 20 and 5, weights 0.9 and 0.1", *strata((20, 5), (0.9, 0.1)), 0),
        ("A stratum of 8, less one of 6", *strata((8, 6), (1, -1)), 0),
        ("12 of 60 values on three points", *population(12, 60), 0),
        ("30 of those 60", *population(30, 60), 0),
        ("50 labels and a lenient proxy, rate 0.9", *proxy(0.9, 0.3), PROXY_RUNS),
    ]
    print("\n| Strata, populations and proxies | Ours | Wald |\n|---|--:|--:|")
    for name, ours, wald, _ in rows:
        print(f"| {name} | {ours / EPS:.2f} | {wald / EPS:.2f} |")
    return [
        name
        for name, ours, _, runs in rows
        if (too_many(ours, runs) if runs else ours > EPS)
    ]
