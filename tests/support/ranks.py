"""The two quantile methods that are ours, by their definitions and by exact sums over laws with ties."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, groupby, product

import numpy as np
from scipy import stats

from catoni_cli import Assumptions
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast, Quantile
from catoni_cli.model.sampling import ClusterSampling, IndependentRows, TwoArms
from tests.support.coverage import every_sample

POINTS = np.array([0.0, 1, 3])
KINDS = ([0], [3], [0, 0, 1], [1, 3, 3, 3])  # of cluster
BY_ROW = ClusterSampling("user", averaged=False)


def kept_counts(n1, n2, q, eps):
    """The pairs of counts left once the rarest are dropped, with chances as fractions."""
    offset = min(max(math.sqrt(min(n1, n2) * q * (1 - q)) / 3, 1), 3)

    def scored(n, p, other):
        masses = [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
        middles = np.cumsum(masses) - np.array(masses) / 2
        scores = stats.norm.isf(middles.astype(float))
        scores[0] = np.inf
        return masses, np.maximum(scores + offset * math.sqrt(other / (n1 + n2)), 0)

    exact = Fraction(repr(q))
    (first, z1), (second, z2) = scored(n1, exact, n2), scored(n2, 1 - exact, n1)
    scores = np.hypot.outer(z1, z2).round(10)
    pairs, dropped = sorted(np.ndindex(scores.shape), key=lambda at: -scores[at]), 0
    for score, equal in groupby(pairs, scores.__getitem__):
        dropped += sum(first[k] * second[j] for k, j in equal)
        if dropped >= Fraction(eps):
            return np.argwhere(scores <= score)
    raise AssertionError("the chances add up to 1")


def true_quantiles(laws, q):
    return POINTS[(laws.cumsum(axis=1) < q - 1e-12).sum(axis=1)]


def hard_laws(q, count=60):
    """Random laws on the points, and those whose steps lie just either side of q."""
    near = [
        law
        for step in (q - 1e-6, q + 1e-6)
        for law in (
            [step, 1 - step, 0],
            [step, 0, 1 - step],
            [0, step, 1 - step],
            [step / 2, step / 2, 1 - step],
            [step, (1 - step) / 2, (1 - step) / 2],
        )
    ]
    return np.r_[near, np.random.default_rng(0).dirichlet([1] * 3, count)]


def _chances(counts, laws):
    return stats.multinomial.pmf(counts, counts[0].sum(), laws[:, None])


def _worst_of_two(arms, chances, truths, sampling, q, eps, ratio):
    """`arms` has every first sample, then every second; `chances` has theirs under each law."""
    shape = [own.shape[1] for own in chances]
    firsts, seconds = np.indices(shape).reshape(2, -1)
    data, level = TwoSamples(arms, firsts, seconds + shape[0]), Level(eps, "lower")
    contrast = Contrast(Quantile(q), "old", ratio)
    method = method_for(contrast, sampling, Assumptions(), data.sizes[0], level)
    found, worst = method.compute_limits(data, level), 0
    for own, other in product(set(truths), repeat=2):
        if ratio and not other:
            continue
        truth = own / other if ratio else own - other
        for missed in found.lower > truth, found.upper < truth:
            rates = chances[0][truths == own] @ missed.reshape(shape)
            worst = max(worst, (rates @ chances[1][truths == other].T).max())
    return worst


def two_sample_miss_rate(n1, n2, q, eps, ratio=False):
    """The most that one end of a comparison misses, over pairs of laws on three points."""
    (first, counts1), (second, counts2) = (every_sample(POINTS, n) for n in (n1, n2))
    laws = hard_laws(q)
    chances = [_chances(counts, laws) for counts in (counts1, counts2)]
    arms, truths = Samples.joined([first, second]), true_quantiles(laws, q)
    return _worst_of_two(
        arms, chances, truths, TwoArms(IndependentRows()), q, eps, ratio
    )


def clustered(samples):
    """From a list of samples, each a list of clusters."""
    sizes = [[len(cluster) for cluster in sample] for sample in samples]
    values = np.array([x for sample in samples for one in sample for x in one], float)
    numbers = np.concatenate([np.repeat(np.arange(len(own)), own) for own in sizes])
    edges, n = np.cumsum([0, *map(sum, sizes)]), np.array([*map(len, sizes)], float)
    return ClusteredSamples(values, values, None, numbers, edges, n)


def _every_clustered(n, q, kinds):
    """Each multiset of n clusters, its chance under many laws, and those laws' quantiles."""
    draws = np.array(list(combinations_with_replacement(range(len(kinds)), n)))
    counts = (draws[:, :, None] == np.arange(len(kinds))).sum(axis=1)
    laws = np.random.default_rng(1).dirichlet([0.5] * len(kinds), 400)
    laws[:2] = 0
    laws[:2, :2] = [[step, 1 - step] for step in (q - 1e-6, q + 1e-6)]
    shares = np.array([np.equal.outer(kind, POINTS).mean(axis=0) for kind in kinds])
    samples = clustered([[kinds[at] for at in draw] for draw in draws])
    return samples, _chances(counts, laws), true_quantiles(laws @ shares, q)


def cluster_miss_rate(n, q, eps):
    """The most that one end misses, over laws on a few kinds of cluster."""
    samples, chances, truths = _every_clustered(n, q, KINDS)
    method = method_for(Quantile(q), BY_ROW, Assumptions())
    found = method.compute_limits(samples, Level(eps, "lower"))
    missed = found.lower > truths[:, None], found.upper < truths[:, None]
    return (chances * missed).sum(axis=-1).max()


def compared_clusters_miss_rate(n, q, eps, ratio=False):
    samples, chances, truths = _every_clustered(n, q, KINDS[:3])
    arms = ClusteredSamples.joined([samples, samples])
    return _worst_of_two(arms, [chances] * 2, truths, TwoArms(BY_ROW), q, eps, ratio)
