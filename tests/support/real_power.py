"""The power of the real gate on two rates, with nothing taken from the planner."""

import numpy as np
from scipy import stats

from catoni_cli import Observations, mean_intervals


def shown(pairs, sizes, gate, **options):
    """The verdict on each pair of counts of ones."""
    pairs = np.asarray(pairs)
    rows = Observations(
        np.tile([True, False], pairs.size),
        count=np.stack([pairs, np.asarray(sizes) - pairs], axis=2).ravel(),
        by={
            "pair": np.arange(len(pairs)).repeat(4),
            "arm": np.tile(["new", "new", "old", "old"], len(pairs)),
        },
    )
    found = mean_intervals(rows, versus="old", gate=gate, **options)
    return found.verdict == "shown"


def by_every_pair(sizes, rates, gate, **options):
    """Less the pairs with a chance under 1e-7."""
    laws = [stats.binom(*arm) for arm in zip(sizes, rates, strict=True)]
    counts = [np.arange(law.ppf(1e-7), law.isf(1e-7) + 1) for law in laws]
    pairs = np.stack(np.meshgrid(*counts), axis=2).reshape(-1, 2)
    chances = laws[0].pmf(pairs[:, 0]) * laws[1].pmf(pairs[:, 1])
    likely = chances > 1e-7
    return chances[likely] @ shown(pairs[likely], sizes, gate, **options)


def by_bisection(sizes, rates, gate, **options):
    """For one threshold. Past 100 counts of the baseline, about 20 stand for their neighbours."""
    first, second = (stats.binom(*arm) for arm in zip(sizes, rates, strict=True))
    least, most = second.ppf(3e-4), second.isf(3e-4)
    stride = 1 if most - least < 100 else (most - least) // 40 * 2 + 1
    cuts = np.arange(least, most + stride + 1, stride)
    others, masses = (cuts[:-1] + cuts[1:] - 1) // 2, np.diff(second.cdf(cuts - 1))
    rising = gate.at_most is None
    low = np.full(others.size, first.ppf(1e-4) - 1)
    high = np.full(others.size, first.isf(1e-4) + 1)
    while (open_ := high - low > max(1, first.std() / 50)).any():
        middle = (low + high)[open_] // 2
        past = shown(np.c_[middle, others[open_]], sizes, gate, **options) == rising
        high[open_] = np.where(past, middle, high[open_])
        low[open_] = np.where(past, low[open_], middle)
    edge = (low + high) // 2
    return masses @ (first.sf(edge) if rising else first.cdf(edge)) / masses.sum()
