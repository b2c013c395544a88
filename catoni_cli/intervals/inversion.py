"""Invert Gaffke's test for many samples, and both ends of each, at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.blocks import in_parallel
from catoni_cli.numerics.exponential_sums import log_chance_negative
from catoni_cli.numerics.solve import crossing

SOURCE = (
    "N. Gaffke's test (2005), proved valid only recently, by Vlassis and Thomas (arXiv:2607.08415); "
    "both cited second-hand"
)


class Rows(NamedTuple):
    """One row per end sought. An upper end is the lower end of the negated sample."""

    sign: Array
    n: Array
    mean: Array
    points: Array
    counts: Array | None
    used: Array  # False on the padding of a short row

    def log_p_value(self, excess: Array, at_zero: Array) -> Array:
        """log K(Y, mu), given Y - mu at each point and 0 - mu."""
        terms = np.column_stack([np.where(self.used, excess, 0.0), at_zero])
        counts = (
            None
            if self.counts is None
            else np.column_stack([self.counts, np.ones_like(at_zero)])
        )
        return log_chance_negative(terms, counts)


def rejection_point(
    log_p_value: Callable[[Array], Array], level: float, start: Array
) -> Array:
    """A distance at which the p-value is at most exp(-level), within 2e-8 of the least one."""

    def score(surprise: Array) -> Array:
        # Close to the normal quantile of the p-value, which is nearly linear in the distance.
        root = np.sqrt(2 * np.minimum(surprise, 1e300))
        return floats(root - 2.3 / (1 + root))

    target = score(floats(level))
    return crossing(
        lambda t: score(-log_p_value(t)) - target, start, tolerance=2e-8, stride=1.15
    ).above


def both_ends(
    samples: Sequence[Sample],
    level: float,
    signs: Sequence[int],
    lower_ends: Callable[[Rows], Array],
) -> Array:
    """A (lower, upper) pair per sample; NaN for an end whose sign is not asked for."""
    atoms = [sample.atoms(level) for sample in samples]
    alike = defaultdict(list)
    for index, (points, counts) in enumerate(atoms):
        alike[counts is None, int(2 * np.log2(points.size))].append(index)
    batches = []
    for members in alike.values():
        size = max(1, 30_000 // (atoms[members[0]][0].size + 8))
        batches += [
            members[start : start + size] for start in range(0, len(members), size)
        ]
    ends = np.full((len(samples), 2), np.nan)

    def solve(members: list[int]) -> None:
        lengths = np.array([atoms[index][0].size for index in members])
        used = np.arange(lengths.max()) < lengths[:, None]

        def stacked(part: int) -> Array:
            table = np.zeros(used.shape)
            table[used] = np.concatenate(
                [np.asarray(atoms[index][part]) for index in members]
            )
            return np.tile(table, (len(signs), 1))

        sign = np.repeat(signs, len(members))
        n, mean = np.tile(
            floats([(samples[index].n, samples[index].mean) for index in members]).T,
            len(signs),
        )
        counts = None if atoms[members[0]][1] is None else stacked(1)
        present = np.tile(used, (len(signs), 1)) if counts is None else counts > 0
        rows = Rows(sign, n, sign * mean, sign[:, None] * stacked(0), counts, present)
        ends[np.tile(members, len(signs)), (1 - sign) // 2] = sign * lower_ends(rows)

    in_parallel(solve, batches)
    return floats(ends + 0.0)
