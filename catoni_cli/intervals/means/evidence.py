"""Whether a sample rejects a stated variance, moment or kurtosis."""

import math

import numpy as np

from catoni_cli.intervals.inversion import tests_of
from catoni_cli.intervals.sample import Sample, Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet, shown
from catoni_cli.numerics.typed import operand

# So strict that one far value under a true bound does not stop the user.
REJECTION = Level(0.01, "lower")
_MEANS_TRIED = 17
_NARROWINGS = 6


@quiet
def first_rejection(samples: Samples, known: Assumptions) -> tuple[int, str] | None:
    """The first sample that rejects an assumption, and why. They share the 1% among them."""
    level = REJECTION.shared(len(samples))
    stated = {}
    if known.variance:
        stated[f"a variance <= {shown(known.variance)}"] = 2.0, known.variance
    if known.moment and known.moment[1]:
        order, bound = known.moment
        stated[f"a moment E|X - EX|^{operand(order)} <= {shown(bound)}"] = order, bound
    for words, (order, bound) in stated.items():
        # No moment of a sample is above the same power of its sd.
        for index in np.flatnonzero(samples.sd**order > bound).tolist():
            log_p = _largest_log_p_value(samples[index], order, bound)
            if log_p <= -level.log:
                own = f"their own variance is {samples.sd[index] ** 2:.4g}"
                p = max(math.exp(log_p), 1e-300) * 1.1
                return index, f"the data reject {words} ({own}; p < {p:.1e})"
    if known.kurtosis:
        words, kurtosis = f"a kurtosis <= {shown(known.kurtosis)}", samples.kurtosis
        for at in np.flatnonzero(known.kurtosis / kurtosis <= level.eps).tolist():
            return at, f"the data reject {words} (their own is {kurtosis[at]:.4g})"
    return None


def _largest_log_p_value(sample: Sample, order: float, bound: float) -> float:
    """|X - m|^order has mean at most the bound, at the true m, which is unknown."""
    atoms = [sample.atoms(REJECTION.log)]
    tests = tests_of(
        atoms, floats([sample.n]), floats([sample.mean]), np.ones(_MEANS_TRIED + 1)
    )
    unit = bound ** (1 / order)

    def log_p_values(means: Array) -> Array:
        powers = (
            np.minimum(np.abs(tests.points - means[:, None]) / unit, 1e100) ** order
        )
        return tests.log_p_value(powers - 1, -np.ones(means.size))

    # An outlier drags the mean, and spreads an even grid; the quantiles stay with the bulk.
    ranks = np.ceil(np.linspace(1, sample.n, _MEANS_TRIED))
    means, best = np.r_[sample.ranked(ranks), sample.mean], -math.inf
    for _ in range(_NARROWINGS):
        means = np.sort(means)
        found = log_p_values(means)
        top = int(found.argmax())
        best = max(best, float(found[top]))
        below, above = means[means < means[top]], means[means > means[top]]
        near = np.linspace(
            below.max(initial=means[0]), above.min(initial=means[-1]), _MEANS_TRIED
        )
        means = np.r_[near, means[top]]
    return best
