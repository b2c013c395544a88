"""How often the sub-Gaussian, sub-gamma and learning bounds fail, on cases with known answers."""

import sys

import numpy as np
from scipy import stats

import catoni_cli as c
from tests.support.coverage import binomial_tail

EPS = (0.5, 0.05, 1e-3)
SIZES = (1, 5, 30, 1000)


def tails_of_means():
    """Yield a name and an exact miss rate over eps, for means whose distribution is known."""
    for n in SIZES:
        for eps in EPS:
            x = float(c.SubGaussian(scale=2).deviation(n, eps))
            yield "sub-gaussian, normal", 2 * stats.norm.sf(x * n**0.5 / 2) / eps
            x = float(c.SubGaussian(scale=0.5, tail="upper").deviation(n, eps))
            yield "sub-gaussian, coin", binomial_tail(n, 0.5, x, "upper") / eps
            for shape in (0.01, 1, 20):  # with scale 3, so the variance is 9 * shape
                x = float(c.SubGamma(variance=9 * shape, scale=3).deviation(n, eps))
                mean = stats.gamma(n * shape, scale=3 / n)
                missed = mean.sf(3 * shape + x) + mean.cdf(3 * shape - x)
                yield "sub-gamma, gamma", missed / eps


def gaps_of_thresholds():
    """The classifiers 1{x <= t} have VC dimension 1. With x uniform and every label 0, their
    largest gap is the one-sided Kolmogorov-Smirnov statistic."""
    for n in SIZES:
        for eps in EPS:
            gap = float(c.VapnikChervonenkis(vc=1).gap(n, eps))
            yield "vc, gap", stats.ksone.sf(gap, n) / eps


def two_coins():
    """The losses Z and 1 - Z, for a coin Z of bias p. Their Rademacher complexity is at most
    sqrt(1/n)/2, by Jensen's inequality, and the minimiser errs if most flips are heads."""
    for n in SIZES:
        bound = c.Rademacher(rademacher=0.5 / n**0.5, n=n, loss_range=1)
        for eps in EPS:
            gap, excess = float(bound.gap(n, eps)), float(bound.deviation(n, eps))
            for p in np.linspace(0.01, 0.5, 50):
                yield "rademacher, gap", binomial_tail(n, p, gap, "both") / eps
                picks_worse = stats.binom.sf((n - 1) // 2, n, p)
                yield "rademacher, excess", picks_worse * (1 - 2 * p > excess) / eps


def best_of_many_coins():
    """K models have independent 0-1 losses. One has the risk 1/2 - d/2 and the others 1/2 + d/2,
    for a d just over the bound. The minimiser errs if any other ties with the best, or beats it."""
    for n in SIZES:
        counts = np.arange(n + 1)
        for models in (2, 1000):
            for eps in EPS:
                bound = c.FiniteClass(classes=models, loss_range=1)
                if (d := 1.001 * float(bound.deviation(n, eps))) < 1:
                    all_worse = stats.binom.sf(counts, n, (1 + d) / 2) ** (models - 1)
                    missed = stats.binom.pmf(counts, n, (1 - d) / 2) @ (1 - all_worse)
                    yield "finite, excess", missed / eps


def certificates_of_one_hypothesis():
    """With one hypothesis, KL is 0 and the empirical risk is a binomial proportion."""
    for n in SIZES:
        counts = np.arange(n + 1)
        for p in (0.01, 0.2, 0.5, 0.9):
            certificate = c.KlBennettCertificate(
                risk=counts / n, kl=0, variance=p * (1 - p), shortfall=p, low=0, high=1
            )
            for eps in EPS:
                missed = certificate.bound(n, eps) < p
                yield "kl+bennett", stats.binom.pmf(counts[missed], n, p).sum() / eps


def heavy_tailed_pair(runs=200, n=200, eps=0.05):
    """Simulate two losses of variance 1 whose true risks differ by just over the bound.

    The losses are T and a constant less T, for a scaled and clipped Student's T. Two balls cover
    the class, and one does from a radius of 100, so its entropy is at most (100/u)^0.01.
    """
    bound = c.HeavyEntropy(entropy=(100, 0.01), variance=1)
    excess = float(bound.deviation(n, eps))
    alpha = float(bound.details(np.array(n), np.array(eps), excess)["alpha"])
    draws = np.random.default_rng(0).standard_t(3, (runs, n)).clip(-50, 50) / 3**0.5
    misses = sum(
        c.catoni_estimate(1.001 * excess - losses, alpha=alpha)
        <= c.catoni_estimate(losses, alpha=alpha)
        for losses in draws
    )
    yield "heavy, entropy (simulated)", misses / runs / eps


def main():
    worst = {}
    for part in (
        tails_of_means,
        gaps_of_thresholds,
        two_coins,
        best_of_many_coins,
        certificates_of_one_hypothesis,
        heavy_tailed_pair,
    ):
        for name, ratio in part():
            worst[name] = np.maximum(worst.get(name, 0), ratio)
    print("\n| Bound | Worst miss rate / eps |\n|---|--:|")
    for name, ratio in worst.items():
        print(f"| {name} | {ratio:.3g} |")
    return [name for name, ratio in worst.items() if not ratio <= 1]


if __name__ == "__main__":
    sys.exit(", ".join(main()) or None)
