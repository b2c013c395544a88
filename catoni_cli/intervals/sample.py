"""A batch of samples, packed into one array, with their summary statistics.

A run may have millions of groups, or one group of millions of values. So all the samples'
values stand one after another in a single array, `offsets` says where each sample starts, and
every statistic is an array with an entry for each sample. A value may have a count, and then
stands for that many equal values.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from catoni_cli.model.checks import checked_size
from catoni_cli.model.supported_ranges import MAX_VALUE
from catoni_cli.numerics.arrays import Array, clamp, floats, quiet, require, run_starts
from catoni_cli.numerics.blocks import (
    BLOCK_SIZE,
    parallel_map,
    select_order_statistics,
    sort_in_place,
)
from catoni_cli.numerics.quadrature import condense_sample

# A sample with more values than this may be condensed to fewer points for Gaffke's test.
_MAX_UNCONDENSED = 4096
# A sample up to this size is sorted at once. That is cheap, and the order of its rows then
# cannot change even the last bit of a result.
_MAX_PRESORTED = 2 * BLOCK_SIZE
# With fewer values than this in the average sample, one sort of them all beats a loop of sorts.
_MIN_SIZE_FOR_SEPARATE_SORTS = 30


class SampleView(NamedTuple):
    """One sample of a `Samples`, whose arrays it shares.

    Each value stands for `counts` equal ones, or for one if that is None.
    """

    values: Array
    counts: Array | None
    n: float
    mean: float
    smallest: float
    largest: float

    def sorted_values(self) -> Array:
        """Return the values in ascending order. A large sample is sorted here, in place."""
        if self.values.size > _MAX_PRESORTED:
            sort_in_place(self.values)
        return self.values

    def weighted_points(self, level: float) -> tuple[Array, Array | None]:
        """Return sorted points and their counts, which stand for the sample in Gaffke's test.

        Ties are merged, and a large sample is condensed to fewer points. `level` is L = log(1 /
        eps). The test is far from linear in at most about 2 L extreme values, so more than that
        are kept exact.
        """
        extremes_kept = 256 + int(16 * level)
        if self.counts is None and self.values.size > max(
            _MAX_UNCONDENSED, 4 * extremes_kept
        ):
            return condense_sample(self.values, extremes_kept)
        values = self.sorted_values()
        starts = run_starts(values)
        if self.counts is not None:
            return values[starts], np.add.reduceat(self.counts, starts)
        if 8 * starts.size > values.size:  # too few ties for counting them to pay
            return values, None
        return values[starts], floats(np.diff(starts, append=values.size))

    def ranked(self, ranks: Array) -> Array:
        """Return the order statistics of these ranks, where rank 1 is the smallest value."""
        if self.counts is not None:
            return floats(self.values[np.searchsorted(np.cumsum(self.counts), ranks)])
        indices = ranks.astype(int) - 1
        if self.values.size > _MAX_PRESORTED:
            return select_order_statistics(self.values, indices)
        return floats(self.values[indices])


class _PackedRows(Protocol):
    """Any batch whose samples' rows stand one after another, as in `Samples`."""

    @property
    def offsets(self) -> Array: ...
    @property
    def counts(self) -> Array | None: ...


def join_offsets_and_counts(
    batches: Sequence[_PackedRows],
) -> tuple[Array, Array | None]:
    """Return the offsets and the counts of the batch that joins these batches in order."""
    sizes = np.concatenate([np.diff(batch.offsets) for batch in batches])
    offsets = np.r_[0, np.cumsum(sizes)]
    if all(batch.counts is None for batch in batches):
        return offsets, None
    return offsets, np.concatenate(
        [
            np.ones(batch.offsets[-1]) if batch.counts is None else batch.counts
            for batch in batches
        ]
    )


def locate_rows(offsets: Array, indices: Array) -> tuple[Array | slice, Array]:
    """Return an index to the rows of the samples at `indices`, and their offsets as a new batch."""
    sizes = np.diff(offsets)[indices]
    new_offsets = np.r_[0, np.cumsum(sizes)]
    if indices.size == 1:  # a view, so that a large sample is not copied
        return slice(offsets[indices[0]], offsets[indices[0] + 1]), new_offsets
    shifts = np.repeat(offsets[indices] - new_offsets[:-1], sizes)
    return shifts + np.arange(new_offsets[-1]), new_offsets


class Samples:
    """A batch of samples. Sample i is values[offsets[i]:offsets[i + 1]], and none is empty.

    With no offsets, there is one sample. The array of values may be reordered in place. `n`,
    `smallest` and `largest` have an entry for each sample.

    Where some values are missing, and known only to lie between two bounds, the batch is
    `filled`. `low` and `high` are then the samples with those values at either bound. `values`
    has the mean of the observed values in their place, which is no evidence against any
    assumption.
    """

    # Whether only the sizes and the means are real; see `SizeAndMean`.
    mean_only = False

    def __init__(
        self, values: Array, offsets: Array | None = None, counts: Array | None = None
    ) -> None:
        self.values, self.counts = values, counts
        self.offsets = np.array([0, values.size]) if offsets is None else offsets
        self._bounds: tuple[Samples, Samples] | None = None
        starts, sizes = self.offsets[:-1], self.offsets[1:] - self.offsets[:-1]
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
    def from_bounds(
        cls, lowest: Array, highest: Array, offsets: Array, counts: Array | None
    ) -> "Samples":
        """Build samples whose values are known only to lie between `lowest` and `highest`.

        The two are equal for a value that was observed, and differ for a missing one.
        """
        is_observed = lowest == highest
        if is_observed.all():
            return Samples(lowest, offsets, counts)
        starts, sizes = offsets[:-1], np.diff(offsets)
        observed_counts = is_observed * (1.0 if counts is None else counts)
        observed_totals = np.add.reduceat(observed_counts, starts)
        weights = observed_counts / np.repeat(np.maximum(observed_totals, 1), sizes)
        observed_means = np.repeat(np.add.reduceat(weights * lowest, starts), sizes)
        # The clip leaves an observed value as it is, and puts that mean in a missing one's place.
        samples = Samples(np.clip(observed_means, lowest, highest), offsets, counts)
        samples._bounds = (
            Samples(lowest, offsets, counts),
            Samples(highest, offsets, counts),
        )
        return samples

    @classmethod
    def joined(cls, batches: Sequence["Samples"]) -> "Samples":
        """Join several batches into one, in order."""
        if len(batches) == 1:
            return batches[0]
        values = np.concatenate([batch.values for batch in batches])
        samples = Samples(values, *join_offsets_and_counts(batches))
        samples.mean_only = any(batch.mean_only for batch in batches)
        if any(batch.filled for batch in batches):
            lows, highs = (
                [batch.low for batch in batches],
                [batch.high for batch in batches],
            )
            samples._bounds = cls.joined(lows), cls.joined(highs)
        return samples

    def take(self, indices: Array) -> "Samples":
        """The batch of the samples at these indices."""
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, offsets = locate_rows(self.offsets, indices)
        counts = None if self.counts is None else self.counts[rows]
        samples = Samples(self.values[rows], offsets, counts)
        if self.filled:
            samples._bounds = self.low.take(indices), self.high.take(indices)
        return samples

    def constant_at(self, value: float, opposite: float, min_size: float) -> "Samples":
        """For one sample: an imaginary one, as large and at least `min_size`, that is all `value`.

        `opposite` is for the kinds of batch that have two sides; see `SampleBatch`.
        """
        return Samples(floats([value]), counts=np.maximum(self.n, min_size))

    @property
    def sizes(self) -> Array:
        """Each sample's size, which is all that the choice of a method may see."""
        return self.n

    @property
    def filled(self) -> bool:
        """Whether some values are missing, so that `low` and `high` differ."""
        return self._bounds is not None

    @property
    def low(self) -> "Samples":
        """The samples with every missing value at its lowest."""
        return self._bounds[0] if self._bounds else self

    @property
    def high(self) -> "Samples":
        """The samples with every missing value at its highest."""
        return self._bounds[1] if self._bounds else self

    def __len__(self) -> int:
        return self.offsets.size - 1

    def __getitem__(self, index: int) -> SampleView:
        rows = slice(self.offsets[index], self.offsets[index + 1])
        return SampleView(
            self.values[rows],
            None if self.counts is None else self.counts[rows],
            self.n.item(index),
            self.mean.item(index),
            self.smallest.item(index),
            self.largest.item(index),
        )

    def __iter__(self) -> Iterator[SampleView]:
        return map(self.__getitem__, range(len(self)))

    def ranked(self, ranks: Array) -> Array:
        """Return each sample's order statistics. `ranks` has a row for each sample, counting from 1.

        A rank below 1 gives -inf, and one above n gives inf.
        """
        n = self.n[:, None]
        valid_ranks = clamp(ranks, 1, n)
        if self.counts is None and self.n.max() <= _MAX_PRESORTED:
            values = self.values[self.offsets[:-1, None] + valid_ranks.astype(int) - 1]
        else:
            values = floats(
                [
                    sample.ranked(sample_ranks)
                    for sample, sample_ranks in zip(self, valid_ranks, strict=True)
                ]
            )
        return np.where(ranks < 1, -np.inf, np.where(ranks > n, np.inf, values))

    @property
    def constant(self) -> Array:
        """Whether each sample's values are all equal."""
        return np.asarray(self.smallest == self.largest)

    def proportion_within(self, lowest: float | None, highest: float | None) -> Array:
        """Each sample's proportion of values from `lowest` to `highest`. None is no bound."""
        low = -np.inf if lowest is None else lowest
        high = np.inf if highest is None else highest
        return self._average(
            lambda values, sample_indices: floats((values >= low) & (values <= high))
        )

    @property
    def zero_one(self) -> bool:
        """Whether the values look like zeros and ones. Only the first 10,000 are checked in full."""
        in_range = self.smallest.min() >= 0 and self.largest.max() <= 1
        return bool(in_range and np.isin(self.values[:10_000], (0, 1)).all())

    @property
    def magnitude(self) -> Array:
        """Each sample's largest absolute value."""
        return floats(np.maximum(np.abs(self.smallest), np.abs(self.largest)))

    @cached_property
    def mean(self) -> Array:
        """Each sample's mean, which rounding never takes outside the span of its values."""
        mean = self._average(lambda values, sample_indices: values)
        if not np.isfinite(
            mean
        ).all():  # a sum overflowed; a power of two scales exactly
            mean = (
                self._average(lambda values, sample_indices: values / 2.0**60) * 2.0**60
            )
        return clamp(mean, self.smallest, self.largest)

    @property
    def middle(self) -> Array:
        """Each sample's mean, or with missing values, the midpoint of its lowest and highest mean."""
        return floats(self.low.mean + (self.high.mean - self.low.mean) / 2)

    @cached_property
    def sd(self) -> Array:
        """Each sample's standard deviation, with the divisor n - 1. It is 0 for a single value."""
        unbiased = self._second_moment * self.n / np.maximum(self.n - 1, 1)
        return floats((self.largest - self.smallest) * np.sqrt(unbiased))

    @cached_property
    def kurtosis(self) -> Array:
        """Each sample's kurtosis. A constant sample gets 1, the least that there is."""
        second_moment = np.where(self.constant, 1, self._second_moment)
        return np.where(self.constant, 1, self._scaled_moment(4) / second_moment**2)

    @cached_property
    def _second_moment(self) -> Array:
        return self._scaled_moment(2)

    def _scaled_moment(self, power: int) -> Array:
        """Each sample's mean of ((x - mean) / span)^power, for a power of 2 or 4.

        The span is the largest value minus the smallest. Dividing by it prevents overflow.
        """
        mean = self.mean
        span = np.where(self.constant, 1, self.largest - self.smallest)

        def terms(values: Array, sample_indices: Array | int) -> Array:
            squares: Array = np.square(
                (values - mean[sample_indices]) / span[sample_indices]
            )
            return squares if power == 2 else np.square(squares)

        return self._average(terms)

    @quiet
    def _average(self, term: Callable[[Array, Array | int], Array]) -> Array:
        """Each sample's mean of term(values, sample_indices), computed in parallel blocks of rows.

        `sample_indices` says which sample each value belongs to. It is one number if a whole
        block lies in one sample.
        """

        def sum_block(start: int) -> tuple[Array, Array]:
            """The samples that have rows in this block, and each one's sum over those rows."""
            stop = min(start + 2 * BLOCK_SIZE, self.values.size)
            first = int(np.searchsorted(self.offsets, start, side="right")) - 1
            past_last = int(np.searchsorted(self.offsets, stop))
            block_offsets = (
                clamp(self.offsets[first : past_last + 1], start, stop) - start
            )
            is_one_sample = past_last == first + 1
            sample_indices = (
                first
                if is_one_sample
                else np.repeat(np.arange(first, past_last), np.diff(block_offsets))
            )
            terms = term(self.values[start:stop], sample_indices)
            if self.counts is not None:
                terms = terms * self.counts[start:stop]
            return np.arange(first, past_last), np.add.reduceat(
                terms, block_offsets[:-1]
            )

        block_results = parallel_map(
            sum_block, range(0, self.values.size, 2 * BLOCK_SIZE)
        )
        if not block_results:
            return np.zeros(0)
        sample_numbers, block_sums = map(
            np.concatenate, zip(*block_results, strict=True)
        )
        # NumPy adds these pairwise, as it did within each block. The rounding error of a
        # running total would grow with the number of blocks.
        return floats(np.add.reduceat(block_sums, run_starts(sample_numbers)) / self.n)

    def _sort(self, sizes: Array) -> None:
        """Sort within each sample. A large one without counts may be left until its order is needed."""
        are_small = sizes.size * _MIN_SIZE_FOR_SEPARATE_SORTS > self.values.size
        if self.counts is None and not are_small:
            for start, stop in pairwise(self.offsets.tolist()):
                if stop - start <= _MAX_PRESORTED:
                    self.values[start:stop].sort()
            return
        # Sort by value, and then stably by sample.
        order = np.argsort(self.values)
        sample_indices = np.repeat(np.arange(sizes.size), sizes)[order]
        order = order[np.argsort(sample_indices, kind="stable")]
        self.values = self.values[order]
        self.counts = None if self.counts is None else self.counts[order]


class SizeAndMean(Samples):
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
