"""Invert Gaffke's test for many samples, and both ends of each, at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import batches
from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.blocks import in_parallel
from catoni_cli.numerics.exponential_sums import log_chance_negative
from catoni_cli.numerics.solve import crossing

SOURCE = (
    "N. Gaffke's test (2005), proved valid only recently, by Vlassis and Thomas "
    "(arXiv:2607.08415); both cited second-hand"
)
FINE = 2e-8  # a relative tolerance
ABOVE_ONE_HALF = 0.69  # -log of the least such failure probability
FURTHEST = 8  # standard errors past the estimate; an end cut there is only safer
_SAMPLES_AT_ONCE = 20_000


class Tests(NamedTuple):
    """One row for each end sought. An upper end is the lower end of the negated sample."""

    sign: Array
    n: Array
    mean: Array
    points: Array
    counts: Array | None
    used: Array  # False on the padding of a short row

    def take(self, rows: Array) -> "Tests":
        return Tests._make(None if part is None else part[rows] for part in self)

    @property
    def largest(self) -> Array:
        return floats(np.where(self.used, self.points, -np.inf).max(axis=1))

    def log_p_value(self, excess: Array, at_zero: Array) -> Array:
        """log K(Y, mu), given Y - mu at each point, and 0 - mu."""
        terms = np.column_stack([np.where(self.used, excess, 0.0), at_zero])
        if self.counts is None:
            return log_chance_negative(terms, None)
        return log_chance_negative(
            terms, np.column_stack([self.counts, np.ones_like(at_zero)])
        )


def rough_score(level: Numbers) -> Array:
    """About the normal quantile of exp(-level), to start a search from."""
    return floats(np.sqrt(np.maximum(2 * level - np.log1p(4 * np.pi * level), 0.01)))


def rejection_point(
    log_p_value: Callable[[Array], Array],
    level: Numbers,
    start: Array,
    tolerance: float,
) -> Array:
    """A distance at which the p-value is at most exp(-level), nearly the least one."""

    def score(surprise: Array) -> Array:
        # Close to the normal quantile of the p-value, which is nearly linear in the distance.
        root = np.sqrt(2 * np.minimum(surprise, 1e300))
        return floats(root - 2.3 / (1 + root))

    target = score(floats(level))
    found = crossing(
        lambda t: score(-log_p_value(t)) - target,
        start,
        tolerance=tolerance,
        stride=1.15,
    )
    return found.above


def tests_of(
    atoms: Sequence[tuple[Array, Array | None]], n: Array, mean: Array, signs: Array
) -> Tests:
    """Every sample under the first sign, then under the next."""
    lengths = np.array([points.size for points, _ in atoms])
    used = np.arange(lengths.max()) < lengths[:, None]

    def stacked(parts: Sequence[Array]) -> Array:
        table = np.zeros(used.shape)
        table[used] = np.concatenate(parts)
        return np.tile(table, (signs.size, 1))

    weights = [counts for _, counts in atoms if counts is not None]
    sign = np.repeat(signs, len(atoms))
    return Tests(
        sign,
        np.tile(n, signs.size),
        sign * np.tile(mean, signs.size),
        sign[:, None] * stacked([points for points, _ in atoms]),
        stacked(weights) if weights else None,
        np.tile(used, (signs.size, 1)),
    )


def both_ends(
    samples: Samples,
    level: float,
    signs: Sequence[int],
    lower_ends: Callable[[Tests], Array],
) -> tuple[Array, Array]:
    """The lower ends for sign 1 and the upper for -1; NaN for a sign not asked for."""
    ends = np.full((2, len(samples)), np.nan)
    rows = [(1 - sign) // 2 for sign in signs]

    def solve(batch: dict[int, tuple[Array, Array | None]]) -> None:
        members = list(batch)
        tests = tests_of(
            list(batch.values()),
            samples.n[members],
            samples.mean[members],
            np.array(signs),
        )
        found = tests.sign * lower_ends(tests)
        ends[np.ix_(rows, members)] = found.reshape(len(signs), -1)

    for start in range(0, len(samples), _SAMPLES_AT_ONCE):
        indices = range(start, min(start + _SAMPLES_AT_ONCE, len(samples)))
        # Small groups of 0/1 data are often the very same sample.
        firsts: dict[tuple[bytes, bytes], int] = {}
        twins, alike = [], defaultdict(list)
        for index in indices:
            points, counts = samples[index].atoms(level)
            key = points.tobytes(), b"" if counts is None else counts.tobytes()
            twins.append(firsts.setdefault(key, index))
            if twins[-1] == index:
                alike[counts is None].append((index, (points, counts)))
        jobs = []
        for members in alike.values():
            widths = np.array([points.size for _, (points, _) in members])
            jobs += [dict(members[at] for at in batch) for batch in batches(widths)]
        in_parallel(solve, jobs)
        ends[:, indices] = ends[:, twins]
    return ends[0] + 0.0, ends[1] + 0.0
