"""Samples, alone and side by side, and their stable summary statistics."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from catoni_cli.model.checks import checked_size
from catoni_cli.model.limits import MAX_VALUE
from catoni_cli.numerics.arrays import Array, floats, quiet, require, run_starts
from catoni_cli.numerics.blocks import BLOCK, in_parallel, select, sort
from catoni_cli.numerics.quadrature import condensed

_DIRECT = 4096  # up to here, Gaffke's test runs over the values themselves
_SORTED_AT_ONCE = 2 * BLOCK  # cheap, and row order then changes not even the last bit
_FEWEST_FOR_A_LOOP = 30  # values a sample; with fewer, one sort of them all is quicker


class Sample(NamedTuple):
    """One of `Samples`. Each value stands for `counts` equal ones, or for one."""

    values: Array
    counts: Array | None
    n: float
    mean: float
    smallest: float
    largest: float

    def in_order(self) -> Array:
        if self.values.size > _SORTED_AT_ONCE:
            sort(self.values)
        return self.values

    def atoms(self, level: float) -> tuple[Array, Array | None]:
        """Sorted points and their counts, which stand for the sample in Gaffke's test.

        At level L the test is far from linear in at most about 2 L extreme values,
        so more than that are kept exact.
        """
        exact = 256 + int(16 * level)
        if self.counts is None and self.values.size > max(_DIRECT, 4 * exact):
            return condensed(self.values, exact)
        values = self.in_order()
        starts = run_starts(values)
        if self.counts is not None:
            return values[starts], np.add.reduceat(self.counts, starts)
        if 8 * starts.size > values.size:
            return values, None
        return values[starts], floats(np.diff(starts, append=values.size))

    def ranked(self, ranks: Array) -> Array:
        """The values of these ranks, from 1."""
        if self.counts is not None:
            return floats(self.values[np.searchsorted(np.cumsum(self.counts), ranks)])
        places = ranks.astype(int) - 1
        if self.values.size > _SORTED_AT_ONCE:
            return select(self.values, places)
        return floats(self.values[places])


class _SideBySide(Protocol):
    @property
    def edges(self) -> Array: ...
    @property
    def counts(self) -> Array | None: ...


def edges_and_counts(parts: Sequence[_SideBySide]) -> tuple[Array, Array | None]:
    """Of several batches of samples, once their rows are put end to end."""
    edges = np.r_[0, np.cumsum(np.concatenate([np.diff(part.edges) for part in parts]))]
    if all(part.counts is None for part in parts):
        return edges, None
    return edges, np.concatenate(
        [np.ones(one.edges[-1]) if one.counts is None else one.counts for one in parts]
    )


def rows_of(edges: Array, indices: Array) -> tuple[Array | slice, Array]:
    """Where the rows of some samples are, and their edges once they are put together."""
    sizes = np.diff(edges)[indices]
    own = np.r_[0, np.cumsum(sizes)]
    if indices.size == 1:  # a view, so that a large sample is not copied
        return slice(edges[indices[0]], edges[indices[0] + 1]), own
    return np.repeat(edges[indices] - own[:-1], sizes) + np.arange(own[-1]), own


class Samples:
    """Sample i is values[edges[i]:edges[i + 1]], and none is empty. The values get reordered.

    Where some are known only to lie between two bounds, `low` and `high` hold those.
    The values themselves then have the mean of the others in their place, which is no
    evidence against any assumption.
    """

    mean_only = False

    def __init__(
        self, values: Array, edges: Array | None = None, counts: Array | None = None
    ) -> None:
        self.values, self.counts = values, counts
        self.edges = np.array([0, values.size]) if edges is None else edges
        self._bounds: tuple[Samples, Samples] | None = None
        starts, sizes = self.edges[:-1], np.diff(self.edges)
        self._sort(sizes)
        self.n = floats(sizes) if counts is None else np.add.reduceat(counts, starts)
        checked_size(self.n)
        self.smallest = np.minimum.reduceat(self.values, starts)
        self.largest = np.maximum.reduceat(self.values, starts)
        require(
            (self.smallest >= -MAX_VALUE) & (self.largest <= MAX_VALUE),
            f"a sample's values must be numbers of size at most {MAX_VALUE:g}",
        )

    @classmethod
    def between(
        cls, least: Array, most: Array, edges: Array, counts: Array | None
    ) -> "Samples":
        known = least == most
        if known.all():
            return Samples(least, edges, counts)
        weights = known * (1.0 if counts is None else counts)
        totals = np.add.reduceat(weights, edges[:-1])
        shares = weights / np.repeat(np.maximum(totals, 1), np.diff(edges))
        means = np.repeat(np.add.reduceat(shares * least, edges[:-1]), np.diff(edges))
        samples = Samples(np.clip(means, least, most), edges, counts)
        samples._bounds = Samples(least, edges, counts), Samples(most, edges, counts)
        return samples

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([part.values for part in parts])
        samples = Samples(values, *edges_and_counts(parts))
        samples.mean_only = any(part.mean_only for part in parts)
        if any(part.filled for part in parts):
            lows, highs = [part.low for part in parts], [part.high for part in parts]
            samples._bounds = cls.joined(lows), cls.joined(highs)
        return samples

    def take(self, indices: Array) -> "Samples":
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, edges = rows_of(self.edges, indices)
        counts = None if self.counts is None else self.counts[rows]
        samples = Samples(self.values[rows], edges, counts)
        if self.filled:
            samples._bounds = self.low.take(indices), self.high.take(indices)
        return samples

    def constant_at(self, value: float, opposite: float, least: float) -> "Samples":
        """For one sample: another, no smaller than `least`, in which every value is this."""
        return Samples(floats([value]), counts=np.maximum(self.n, least))

    @property
    def sizes(self) -> Array:
        """All that the choice of a method may see."""
        return self.n

    @property
    def filled(self) -> bool:
        return self._bounds is not None

    @property
    def low(self) -> "Samples":
        return self._bounds[0] if self._bounds else self

    @property
    def high(self) -> "Samples":
        return self._bounds[1] if self._bounds else self

    def __len__(self) -> int:
        return self.edges.size - 1

    def __getitem__(self, index: int) -> Sample:
        rows = slice(self.edges[index], self.edges[index + 1])
        return Sample(
            self.values[rows],
            None if self.counts is None else self.counts[rows],
            self.n.item(index),
            self.mean.item(index),
            self.smallest.item(index),
            self.largest.item(index),
        )

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def ranked(self, ranks: Array) -> Array:
        """Each sample's values at its row of ranks; infinite for a rank that it lacks."""
        n = self.n[:, None]
        inside = np.clip(ranks, 1, n)
        if self.counts is None and self.n.max() <= _SORTED_AT_ONCE:
            values = self.values[self.edges[:-1, None] + inside.astype(int) - 1]
        else:
            values = floats(
                [one.ranked(own) for one, own in zip(self, inside, strict=True)]
            )
        return np.where(ranks < 1, -np.inf, np.where(ranks > n, np.inf, values))

    @property
    def constant(self) -> Array:
        return np.asarray(self.smallest == self.largest)

    def share_within(self, least: float | None, most: float | None) -> Array:
        low = -np.inf if least is None else least
        high = np.inf if most is None else most
        return self._average(
            lambda values, owners: floats((values >= low) & (values <= high))
        )

    @property
    def zero_one(self) -> bool:
        in_range = self.smallest.min() >= 0 and self.largest.max() <= 1
        return bool(in_range and np.isin(self.values[:10_000], (0, 1)).all())

    @property
    def magnitude(self) -> Array:
        return floats(np.maximum(np.abs(self.smallest), np.abs(self.largest)))

    @cached_property
    def mean(self) -> Array:
        mean = self._average(lambda values, owners: values)
        if not np.isfinite(mean).all():  # a power of two scales exactly
            mean = self._average(lambda values, owners: values / 2.0**60) * 2.0**60
        return floats(np.clip(mean, self.smallest, self.largest))

    @property
    def middle(self) -> Array:
        """The mean; with values that are only bounded, midway between its own bounds."""
        return floats(self.low.mean + (self.high.mean - self.low.mean) / 2)

    @cached_property
    def sd(self) -> Array:
        """The root of the unbiased variance; 0 for a single value."""
        unbiased = self._second_moment * self.n / np.maximum(self.n - 1, 1)
        return floats((self.largest - self.smallest) * np.sqrt(unbiased))

    @cached_property
    def kurtosis(self) -> Array:
        second = np.where(self.constant, 1, self._second_moment)
        return np.where(self.constant, 1, self._scaled_moment(4) / second**2)

    @cached_property
    def _second_moment(self) -> Array:
        return self._scaled_moment(2)

    def _scaled_moment(self, power: int) -> Array:
        """The mean of ((x - mean) / spread)^power, which cannot overflow."""
        mean = self.mean
        spread = np.where(self.constant, 1, self.largest - self.smallest)

        def terms(values: Array, owners: Array | int) -> Array:
            squares: Array = np.square((values - mean[owners]) / spread[owners])
            return squares if power == 2 else np.square(squares)

        return self._average(terms)

    @quiet
    def _average(self, term: Callable[[Array, Array | int], Array]) -> Array:
        """For each sample, the mean of a function of its values, a block at a time."""

        def sums(start: int) -> tuple[Array, Array]:
            stop = min(start + 2 * BLOCK, self.values.size)
            first = int(np.searchsorted(self.edges, start, side="right")) - 1
            last = int(np.searchsorted(self.edges, stop))
            cuts = np.clip(self.edges[first : last + 1], start, stop) - start
            alone = last == first + 1
            owners = (
                first if alone else np.repeat(np.arange(first, last), np.diff(cuts))
            )
            terms = term(self.values[start:stop], owners)
            if self.counts is not None:
                terms = terms * self.counts[start:stop]
            return np.arange(first, last), np.add.reduceat(terms, cuts[:-1])

        parts = in_parallel(sums, range(0, self.values.size, 2 * BLOCK))
        if not parts:
            return np.zeros(0)
        sample_numbers, block_sums = map(np.concatenate, zip(*parts, strict=True))
        # NumPy adds these pairwise, as it did within each block. The rounding error of a
        # running total would grow with the number of blocks.
        return floats(np.add.reduceat(block_sums, run_starts(sample_numbers)) / self.n)

    def _sort(self, sizes: Array) -> None:
        small = sizes.size * _FEWEST_FOR_A_LOOP > self.values.size
        if self.counts is None and not small:
            for start, stop in pairwise(self.edges.tolist()):
                if stop - start <= _SORTED_AT_ONCE:
                    self.values[start:stop].sort()
            return
        order = np.argsort(self.values)
        order = order[
            np.argsort(np.repeat(np.arange(sizes.size), sizes)[order], kind="stable")
        ]
        self.values = self.values[order]
        self.counts = None if self.counts is None else self.counts[order]


class Summary(Samples):
    """A sample known only by its size and mean. It suits only a method that needs no more."""

    mean_only = True

    def __init__(self, n: float, mean: float) -> None:
        super().__init__(floats([mean]), counts=floats([checked_size(n)]))


class Successes(Samples):
    """A sample of `n` zeros and ones, of which `successes` are ones.

    It goes wherever a sample does, and needs no `Assumptions`.

    Args:
        n: the number of independent trials.
        successes: how many of them gave 1.

    >>> round(mean_interval(Successes(10, 0)).upper, 4)
    0.3085
    """

    def __init__(self, n: float, successes: float) -> None:
        require(
            floats(n).ndim == floats(successes).ndim == 0,
            "n and successes are each one number",
        )
        n, successes = float(floats(n)), float(floats(successes))
        require(
            0 <= successes <= float(checked_size(n)) and successes % 1 == 0,
            "successes must be a whole number from 0 to n",
        )
        counts = floats([n - successes, successes])
        super().__init__(floats([0, 1])[counts > 0], counts=counts[counts > 0])
