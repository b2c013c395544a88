"""Test whether the data reject a variance, a moment or a kurtosis that the user stated.

An interval is only as good as its assumptions, so a clear conflict with the data is reported.
These tests only ever withhold an answer, and no guarantee rests on them.
See "Checks on the rows" in docs/theorems/checks.md.
"""

import math

import numpy as np

from catoni_cli.intervals.inversion import stack_tests
from catoni_cli.intervals.sample import Samples, SampleView
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, format_parameter, quiet
from catoni_cli.numerics.spellings import spell_operand

# This is strict enough that one far value, under a bound that is true, seldom stops the user.
_REJECTION_LEVEL = Level(0.01, "lower")
_GRID_SIZE = 17
_GRID_ROUNDS = 6


@quiet
def first_rejection(
    samples: Samples, assumptions: Assumptions
) -> tuple[int, str] | None:
    """Return the index of the first sample that rejects an assumption, and a message, or None.

    The tests are at the 1% level, with a Bonferroni correction for the number of samples.
    """
    level = _REJECTION_LEVEL.split_among(len(samples))
    stated_moments = {}  # from the words for each to its order and its bound
    if assumptions.variance:
        words = f"a variance <= {format_parameter(assumptions.variance)}"
        stated_moments[words] = 2.0, assumptions.variance
    if assumptions.moment and assumptions.moment[1]:
        order, bound = assumptions.moment
        words = (
            f"a moment E|X - EX|^{spell_operand(order)} <= {format_parameter(bound)}"
        )
        stated_moments[words] = order, bound
    for words, (order, bound) in stated_moments.items():
        # Up to order 2, a sample's moment is at most that power of its sd, so most need no test.
        for index in np.flatnonzero(samples.sd**order > bound).tolist():
            log_p = _largest_log_p_value(samples[index], order, bound)
            if log_p <= -level.log:
                observed = f"the sample variance is {samples.sd[index] ** 2:.4g}"
                # The factor keeps "p <" true once p is rounded to two digits.
                p = max(math.exp(log_p), 1e-300) * 1.1
                return index, f"the data reject {words} ({observed}; p < {p:.1e})"
    if assumptions.kurtosis:
        words = f"a kurtosis <= {format_parameter(assumptions.kurtosis)}"
        kurtosis = samples.kurtosis
        # For one sample, this asks that its own kurtosis be 100 times the stated one.
        rejected = np.flatnonzero(assumptions.kurtosis / kurtosis <= level.eps).tolist()
        if rejected:
            index = rejected[0]
            return (
                index,
                f"the data reject {words} (the sample kurtosis is {kurtosis[index]:.4g})",
            )
    return None


def _largest_log_p_value(sample: SampleView, order: float, bound: float) -> float:
    """Return the log p-value of Gaffke's test that E|X - m|^order <= bound, at the most favourable m.

    The true mean m is unknown, so we search for the largest p-value on ever finer grids.
    """
    # Stack one copy of the sample for each m on the grid, and one more for the best so far.
    atoms = [sample.weighted_points(_REJECTION_LEVEL.log)]
    tests = stack_tests(
        atoms, floats([sample.n]), floats([sample.mean]), np.ones(_GRID_SIZE + 1)
    )
    unit = bound ** (1 / order)  # in this unit, the bound is 1

    def log_p_values(means: Array) -> Array:
        distances = np.minimum(np.abs(tests.points - means[:, None]) / unit, 1e100)
        return tests.log_p_value(distances**order - 1, -np.ones(means.size))

    # The first grid is the sample's quantiles and its mean. For a thousand values near 0 and one
    # of 1e9, an evenly spaced grid would have just one point among the bulk.
    ranks = np.ceil(np.linspace(1, sample.n, _GRID_SIZE))
    means, largest_log_p = np.r_[sample.ranked(ranks), sample.mean], -math.inf
    for _ in range(_GRID_ROUNDS):
        means = np.sort(means)
        log_ps = log_p_values(means)
        best_index = int(log_ps.argmax())
        best_mean = means[best_index]
        largest_log_p = max(largest_log_p, float(log_ps[best_index]))
        # The next grid runs between the best mean's two neighbours.
        left = means[means < best_mean].max(initial=means[0])
        right = means[means > best_mean].min(initial=means[-1])
        means = np.r_[np.linspace(left, right, _GRID_SIZE), best_mean]
    return largest_log_p
