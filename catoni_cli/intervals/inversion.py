"""Turn Gaffke's test into confidence limits, for many samples at once.

For non-negative values Y_i, and random weights D that are uniform on the simplex of n + 1
coordinates, K(Y, mu) = P(sum D_i Y_i <= mu) is a p-value for "the mean of Y is at most mu". The
extra weight belongs to an added value of 0. A lower confidence limit is the largest mean that the
test rejects. An upper limit is the negated lower limit of the negated sample.

Each method supplies its own Y, and this module stacks the samples and runs the search. A `level`
L stands for the failure probability exp(-L). See "Intervals from a sample" in docs/theorems/means.md.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.intervals.batches import batch_by_width
from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.blocks import parallel_map
from catoni_cli.numerics.exponential_sums import log_probability_negative
from catoni_cli.numerics.solve import bracket_root

GAFFKE_SOURCE = (
    "N. Gaffke's test (2005), proved valid only recently, by Vlassis and Thomas "
    "(arXiv:2607.08415); both cited second-hand"
)
# The relative tolerance of a limit that is shown to the user.
FINE_TOLERANCE = 2e-8
# About log 2. A smaller level means a failure probability above 1/2, at which a lower limit may
# lie above the estimate.
LEVEL_OF_ONE_HALF = 0.69
# Such a limit is sought up to this many standard errors past the estimate. Stopping there can
# only lower it, which is safe.
MAX_ERRORS_PAST_ESTIMATE = 8
_SAMPLES_AT_ONCE = 20_000

# The sorted points that stand for a sample in the test, and their counts (None if all are 1).
_Atoms: TypeAlias = tuple[Array, Array | None]


class GaffkeTests(NamedTuple):
    """A stack of samples to test, with one row for each confidence limit that is sought.

    Attributes:
        sign: 1 for a lower limit. For an upper limit it is -1, and the sample is negated.
        n: the size of each row's sample.
        mean: its mean, times `sign`.
        points: its values, times `sign`, of shape (rows, width).
        counts: how many times each point occurs, in the same shape, or None for once.
        used: in the same shape, False where a short row is padded.
    """

    sign: Array
    n: Array
    mean: Array
    points: Array
    counts: Array | None
    used: Array

    def take(self, rows: Array) -> "GaffkeTests":
        """Return the stack of the rows at these indices."""
        return GaffkeTests._make(
            None if field is None else field[rows] for field in self
        )

    @property
    def largest(self) -> Array:
        """The largest point in each row."""
        return floats(np.where(self.used, self.points, -np.inf).max(axis=1))

    def log_p_value(self, excess: Array, excess_at_zero: Array) -> Array:
        """Return log K(Y, mu) for each row, rounded up.

        `excess` is Y - mu at each point. `excess_at_zero` is 0 - mu for each row, and must be
        negative. Multiplying both by a positive number changes nothing.
        """
        terms = np.concatenate(
            [np.where(self.used, excess, 0.0), excess_at_zero[:, None]], axis=1
        )
        if self.counts is None:
            return log_probability_negative(terms, None)
        return log_probability_negative(
            terms, np.column_stack([self.counts, np.ones_like(excess_at_zero)])
        )


def rough_normal_score(level: Numbers) -> Array:
    """Return roughly the z with P(Z > z) = exp(-level), and at least 0.1, to start a search from."""
    return floats(np.sqrt(np.maximum(2 * level - np.log1p(4 * np.pi * level), 0.01)))


def find_rejection_distance(
    log_p_value: Callable[[Array], Array],
    level: Numbers,
    start: Array,
    tolerance: float,
) -> Array:
    """Return, for each row, nearly the smallest distance t > 0 at which the test rejects.

    `log_p_value(t)` must fall as t grows. The p-value at the result is at most exp(-level),
    whatever the `tolerance`, which is relative. `start` is a guess.
    """

    def score(minus_log_p: Array) -> Array:
        # This is close to the p-value's normal score, which is nearly linear in the distance, so
        # the solver needs few steps. Any increasing function would give the same root.
        root = np.sqrt(2 * np.minimum(minus_log_p, 1e300))
        return floats(root - 2.3 / (1 + root))

    target = score(floats(level))
    bracket = bracket_root(
        lambda t: score(-log_p_value(t)) - target,
        start,
        tolerance=tolerance,
        stride=1.15,  # a short first step, since the guess is usually close
    )
    return bracket.above


def stack_tests(
    atoms: Sequence[_Atoms], n: Array, mean: Array, signs: Array
) -> GaffkeTests:
    """Stack samples into rows: every sample with the first sign, then every one with the next.

    `atoms` has each sample's points and counts. Either all the samples have counts, or none.
    """
    lengths = np.array([points.size for points, _ in atoms])
    used = np.arange(lengths.max()) < lengths[:, None]
    # The sample in each row.
    sample_indices = np.arange(signs.size * len(atoms)) % len(atoms)

    def stack(arrays: Sequence[Array]) -> Array:
        table = np.zeros(used.shape)
        table[used] = np.concatenate(arrays)
        return table[sample_indices]

    all_counts = [counts for _, counts in atoms if counts is not None]
    sign = np.repeat(signs, len(atoms))
    return GaffkeTests(
        sign=sign,
        n=n[sample_indices],
        mean=sign * mean[sample_indices],
        points=sign[:, None] * stack([points for points, _ in atoms]),
        counts=stack(all_counts) if all_counts else None,
        used=used[sample_indices],
    )


def solve_limits(
    samples: Samples,
    level: float,
    signs: Sequence[int],
    lower_limits: Callable[[GaffkeTests], Array],
) -> tuple[Array, Array]:
    """Return every sample's lower and upper confidence limits, solved in batches.

    `signs` holds 1 if the lower limits are wanted, and -1 if the upper are. The others are NaN.
    `lower_limits` gives the limit for each row of a stack. `level` only decides how finely a
    long sample is summarised.
    """
    limits = np.full((2, len(samples)), np.nan)
    sides = np.array(
        [(1 - sign) // 2 for sign in signs]
    )  # row 0 for lower, and 1 for upper

    def solve(batch: dict[int, _Atoms]) -> None:
        indices = np.array(list(batch))
        tests = stack_tests(
            list(batch.values()),
            samples.n[indices],
            samples.mean[indices],
            np.array(signs),
        )
        solved = tests.sign * lower_limits(tests)
        limits[sides[:, None], indices] = solved.reshape(len(signs), -1)

    for start in range(0, len(samples), _SAMPLES_AT_ONCE):
        chunk = range(start, min(start + _SAMPLES_AT_ONCE, len(samples)))
        jobs, originals = _batch_distinct_samples(samples, chunk, level)
        parallel_map(solve, jobs)
        limits[:, chunk] = limits[:, originals]
    # Adding 0 turns the -0.0 of a negated limit into 0.0.
    return limits[0] + 0.0, limits[1] + 0.0


def _batch_distinct_samples(
    samples: Samples, indices: range, level: float
) -> tuple[list[dict[int, _Atoms]], list[int]]:
    """Split the samples at these indices into batches that can be stacked, without duplicates.

    Small groups of 0/1 data are often the very same sample, which need be solved only once.
    Returns the batches, each keyed by the samples' indices, and for every index that of the
    first sample with the same values.
    """
    first_index: dict[tuple[bytes, bytes], int] = {}
    originals = []
    # Samples with counts cannot share a stack with those that have none.
    by_lack_of_counts = defaultdict(list)
    for index in indices:
        points, counts = samples[index].weighted_points(level)
        key = points.tobytes(), b"" if counts is None else counts.tobytes()
        originals.append(first_index.setdefault(key, index))
        if originals[-1] == index:
            by_lack_of_counts[counts is None].append((index, (points, counts)))
    jobs = []
    for entries in by_lack_of_counts.values():
        widths = np.array([points.size for _, (points, _) in entries])
        for batch in batch_by_width(widths):
            jobs.append(dict(entries[position] for position in batch))
    return jobs, originals
