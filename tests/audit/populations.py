"""Sampling without replacement, checked by exact sums over every small population and every draw.

Nothing is simulated. The populations are all those whose values lie on a few given points.
"""

import math

import numpy as np
from scipy import special

from catoni_cli.intervals.means.without_replacement import Bets, FinitePopulationMean
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from tests.support.coverage import every_sample

FRACTIONS = np.array([1, 0.99, 2**-0.5, 0.5, 0.25, 0.05, 0.001])
# Each has the population's size, the points that its values lie on, and the sizes of the draws.
CASES = [
    (8, (0, 0.01, 0.3, 0.9, 1), range(1, 8)),
    (14, (0, 0.1, 0.6, 1), range(1, 14)),
    (30, (0, 0.3, 1), (6, 12, 15, 24, 29)),
    (30, (0.5, 0.55, 1), (12, 15, 24, 29)),
    (200, (0, 1), (20, 40, 100, 160, 199)),
]


def every_draw(n, size, support):
    """Return the draws, their counts of each point, the populations' means, and the probabilities.

    The probabilities have a row for each population, and a column for each draw.
    """
    samples, draws = every_sample(support, n)
    populations = every_sample(support, size)[1]
    ways = special.comb(populations[:, None], draws).prod(axis=2)
    return samples, draws, populations @ support / size, ways / math.comb(size, n)


def largest_expectation(n, size, support):
    """Return the largest expected capital of any bet against any population's true mean."""
    _, draws, means, probabilities = every_draw(n, size, support)
    bets, points = Bets.for_draw(n, size, FRACTIONS), np.array(support, dtype=float)
    largest = 0
    for mean, row in zip(means, probabilities, strict=True):
        if mean > 0:  # a mean of 0 is never rejected
            log_capitals = [
                bets.log_capitals(points[counts > 0], counts[counts > 0], mean)
                for counts in draws[row > 0]
            ]
            largest = max(largest, (row[row > 0] @ np.exp(log_capitals)).max())
    return largest


def largest_miss_rate(n, size, support, eps):
    """Return the largest probability that either one-sided limit misses, as a multiple of eps."""
    samples, _, means, probabilities = every_draw(n, size, support)
    method = FinitePopulationMean(Assumptions(low=0, high=1, population=size), size)
    limits = method.compute_limits(samples, Level(eps, "lower"))
    misses = limits.lower > means[:, None], limits.upper < means[:, None]
    return (probabilities * misses).sum(axis=2).max() / eps


def main():
    print("\n| Without replacement | Expected capital | Misses |\n|---|--:|--:|")
    failures = []
    for size, support, draw_sizes in CASES:
        name = f"Every population of {size} on {support}"
        expectation = max(largest_expectation(n, size, support) for n in draw_sizes)
        misses = max(
            largest_miss_rate(n, size, support, eps)
            for n in draw_sizes
            for eps in (0.05, 0.4)
        )
        print(f"| {name} | {expectation:.12f} | {misses:.2f} |")
        # A constant population gives the bet with s = 1 exactly 1, apart from rounding.
        if not (expectation <= 1 + 1e-12 and misses <= 1):
            failures.append(name)
    return failures
