"""Exact miss rates over laws on two or three points. The tests and the audit share them."""

from itertools import combinations_with_replacement, product

import numpy as np
from scipy import stats

from catoni_cli import compare_means
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level


def samples_of(rows):
    return Samples(
        np.array(rows, dtype=float).ravel(), np.arange(len(rows) + 1) * len(rows[0])
    )


def every_sample(support, n):
    """Each multiset of n draws, and how often it holds each point."""
    draws = np.array(list(combinations_with_replacement(range(len(support)), n)))
    counts = (draws[:, :, None] == np.arange(len(support))).sum(axis=1)
    return samples_of(np.array(support, dtype=float)[draws]), counts


def ends_of(method, samples, eps, sides=2):
    """Lower and upper ends. No interval claims nothing; a contradiction is a miss on both sides."""
    found = method.compute_limits(
        samples, Level(eps, "both" if sides == 2 else "lower")
    )
    lower, upper = found.lower.copy(), found.upper.copy()
    lower[list(found.contradictions)], upper[list(found.contradictions)] = (
        np.inf,
        -np.inf,
    )
    return lower, upper


def miss_rate(ends, counts, masses, mean, sides=2):
    missed = (ends[0] > mean) | (ends[1] < mean) if sides == 2 else ends[0] > mean
    return (
        float(stats.multinomial.pmf(counts[missed], counts[0].sum(), masses).sum())
        if missed.any()
        else 0.0
    )


def moments(support, masses):
    """The mean, the variance, E|X - m|^1.5 and the kurtosis."""
    mean = float(np.dot(masses, support))
    gaps = np.abs(np.array(support) - mean)
    variance = float(masses @ gaps**2)
    return (
        mean,
        variance,
        float(masses @ gaps**1.5),
        float(masses @ gaps**4) / variance**2,
    )


def binomial_tail(n, p, x, tail):
    """P(M - p > x), P(p - M > x) or their sum, for the mean M of n Bernoulli(p) draws."""
    gaps = np.arange(n + 1) / n - p
    beyond = {"upper": gaps > x, "lower": -gaps > x, "both": np.abs(gaps) > x}[tail]
    return float(stats.binom.pmf(np.arange(n + 1), n, p)[beyond].sum())


def contrast_miss_rates(known, support, sizes, eps, ratio):
    """How often the lower end is too high, for each pair of laws on a grid."""
    counts = [every_sample(support, n)[1] for n in sizes]
    arms = [[np.repeat(support, own) for own in arm] for arm in counts]
    lower = np.array(
        [
            compare_means(first, second, known, eps, "lower", ratio=ratio).lower
            for first, second in product(*arms)
        ]
    ).reshape(len(arms[0]), -1)
    laws = np.random.default_rng(0).dirichlet(np.full(len(support), 0.7), (300, 2))
    contrast = np.divide if ratio else np.subtract
    return [
        stats.multinomial.pmf(counts[0], sizes[0], first)
        @ (lower > contrast(first @ support, second @ support))
        @ stats.multinomial.pmf(counts[1], sizes[1], second)
        for first, second in laws
    ]
