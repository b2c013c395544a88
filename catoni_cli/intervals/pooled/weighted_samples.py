"""The data for a batch of weighted sums of means, and their summary statistics.

Each sum has the form w_1 m_1 + ... + w_K m_K, where the w_k are known weights and the m_k
are the true means of independent samples. Each w_k m_k is called a term. In a stratified
mean, for example, a term is a stratum, and its weight is its proportion of the population.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Samples, locate_rows
from catoni_cli.numerics.arrays import Array, floats, format_parameter, quiet, require

NO_ROWS = -1  # the sample index of a term with no values, such as an unsampled stratum
_UNBOUNDED = (-math.inf, math.inf)
# The most weight that a proxy gets. It is fixed without seeing the values. Below 1, a good
# proxy loses little, and a poor one costs little.
_MAX_PROXY_WEIGHT = 0.75


@dataclass(frozen=True, eq=False)
class WeightedSamples:
    """Several weighted sums of means. Sum i has the terms offsets[i]:offsets[i + 1].

    `sample_indices`, `weights`, `low` and `high` have an entry for each term. Different sums
    may share a sample, but the terms of one sum may not, since they must be independent.
    """

    samples: Samples
    offsets: Array
    sample_indices: Array  # into `samples`, or NO_ROWS
    weights: Array
    low: Array  # the range that is assumed for the term's values, before weighting
    high: Array
    # A range that is known to hold every true sum. Estimates and limits are clipped to it.
    sum_range: tuple[float, float] = _UNBOUNDED

    @classmethod
    def from_table(
        cls,
        samples: Samples,
        weights: ArrayLike,
        low: ArrayLike = -math.inf,
        high: ArrayLike = math.inf,
        sample_indices: ArrayLike | None = None,
        sum_range: tuple[float, float] = _UNBOUNDED,
    ) -> "WeightedSamples":
        """Build sums that all have the same number of terms.

        `sample_indices` has shape (sums, terms), and the weights and ranges are broadcast
        against it. By default there is one sum, over all the samples. Every true sum is
        known to lie in `sum_range`.
        """
        if sample_indices is None:
            sample_indices = np.arange(len(samples))
        index_table = np.atleast_2d(sample_indices)
        offsets = np.arange(len(index_table) + 1) * index_table.shape[1]
        weights, low, high = (
            np.broadcast_to(floats(array), index_table.shape).ravel()
            for array in (weights, low, high)
        )
        return cls(samples, offsets, index_table.ravel(), weights, low, high, sum_range)

    @classmethod
    def with_proxy(
        cls,
        values: Array,
        proxies: Array,
        unlabelled_proxies: Array,
        low: float,
        high: float,
    ) -> "WeightedSamples":
        """Write the mean of Y as E(Y - k F) + k E F, for prediction-powered inference.

        Some rows have both a value Y and a proxy F, and give the first term. Others have
        only a proxy, and give the second. Y and F both lie in [low, high].
        """
        unlabelled_count = unlabelled_proxies.size
        if not unlabelled_count:
            return cls.from_table(
                Samples(values.copy()), 1, low, high, sum_range=(low, high)
            )
        k = _MAX_PROXY_WEIGHT * unlabelled_count / (unlabelled_count + values.size)
        offsets = np.cumsum([0, values.size, unlabelled_count])
        samples = Samples(np.r_[values - k * proxies, unlabelled_proxies], offsets)
        lows = [low - k * high, low]
        highs = [high - k * low, high]
        return cls.from_table(samples, [1, k], lows, highs, sum_range=(low, high))

    @classmethod
    def joined(cls, batches: Sequence["WeightedSamples"]) -> "WeightedSamples":
        """Return one batch with the sums of several, in order."""
        shifts = np.cumsum([0] + [len(batch.samples) for batch in batches[:-1]])
        sample_indices = [
            np.where(batch._has_values, batch.sample_indices + shift, NO_ROWS)
            for batch, shift in zip(batches, shifts, strict=True)
        ]
        term_counts = [np.diff(batch.offsets) for batch in batches]
        sum_lows, sum_highs = zip(*(batch.sum_range for batch in batches), strict=True)
        return cls(
            Samples.joined([batch.samples for batch in batches]),
            np.cumsum(np.concatenate([[0], *term_counts])),
            np.concatenate(sample_indices),
            np.concatenate([batch.weights for batch in batches]),
            np.concatenate([batch.low for batch in batches]),
            np.concatenate([batch.high for batch in batches]),
            (min(sum_lows), max(sum_highs)),
        )

    def __len__(self) -> int:
        return self.offsets.size - 1

    @property
    def sizes(self) -> Array:
        """The total number of values behind each sum."""
        return self.sum_over_terms(self.n)

    def take(self, indices: Array) -> "WeightedSamples":
        """Return the batch of the sums at these indices. The samples are shared, not copied."""
        terms, offsets = locate_rows(self.offsets, indices)
        return WeightedSamples(
            self.samples,
            offsets,
            self.sample_indices[terms],
            self.weights[terms],
            self.low[terms],
            self.high[terms],
            self.sum_range,
        )

    def differences(
        self, first_indices: Array, second_indices: Array
    ) -> "WeightedSamples":
        """Return the differences of pairs of these sums, each of which is again a weighted sum.

        The two sums of a pair must have no sample in common.
        """
        # Interleave the first and second sums, negate the second, and merge each pair by
        # dropping the offset between them.
        interleaved = self.take(
            np.column_stack([first_indices, second_indices]).ravel()
        )
        sum_signs = np.resize([1, -1], len(interleaved))
        term_signs = interleaved.repeat_for_terms(sum_signs)
        width = self.sum_range[1] - self.sum_range[0]
        return WeightedSamples(
            self.samples,
            interleaved.offsets[::2],
            interleaved.sample_indices,
            term_signs * interleaved.weights,
            interleaved.low,
            interleaved.high,
            (-width, width),
        )

    def constant_at(
        self, value: float, opposite: float, min_size: float
    ) -> "WeightedSamples":
        """Return an extreme version of a single sum, to see if a gate can be refuted.

        Each sample is constant at the endpoint of its range that moves the sum away from
        `opposite` and towards `value`. Where that endpoint is infinite, it is at `value`, or
        at `opposite` if its weight is not positive. The samples grow in proportion until
        they have at least `min_size` values in all.
        """
        positive = self.weights > 0
        endpoints = np.where(positive == (value > opposite), self.high, self.low)
        constants = np.where(
            np.isfinite(endpoints), endpoints, np.where(positive, value, opposite)
        )
        has_values = self._has_values
        counts = np.ceil(self.n[has_values] * max(min_size / self.n.sum(), 1))
        samples = Samples(constants[has_values], np.arange(counts.size + 1), counts)
        sample_indices = np.where(has_values, np.cumsum(has_values) - 1, NO_ROWS)
        return replace(self, samples=samples, sample_indices=sample_indices)

    @property
    def zero_one(self) -> bool:
        """Whether the values look like 0/1 data."""
        return self.samples.zero_one

    def sum_over_terms(self, per_term: Array) -> Array:
        """Add up a number for each term, to give a number for each sum."""
        return floats(np.add.reduceat(per_term, self.offsets[:-1]))

    def repeat_for_terms(self, per_sum: Array) -> Array:
        """Give each term its sum's number."""
        return np.repeat(per_sum, np.diff(self.offsets))

    def by_term(self, per_sample: Array, default: ArrayLike) -> Array:
        """Give each term its sample's number, or `default` if the term has no values."""
        return np.where(self._has_values, per_sample[self.sample_indices], default)

    @property
    def _has_values(self) -> Array:
        return np.asarray(self.sample_indices != NO_ROWS)

    @property
    def n(self) -> Array:
        """The number of values in each term."""
        return self.by_term(self.samples.n, 0)

    @property
    def is_uncertain(self) -> Array:
        """A mask of the terms that are not fixed by a weight of 0 or a range of one point."""
        return np.asarray((self.weights != 0) & (self.low < self.high))

    @property
    def is_estimated(self) -> Array:
        """A mask of the uncertain terms that have values, and so are estimated from data."""
        return np.asarray(self.is_uncertain & self._has_values)

    @quiet
    def term_bounds(self, lowest_means: Array, highest_means: Array) -> Array:
        """Return bounds on each term w * m, given bounds on its mean m. The shape is (2, terms)."""
        # A weight of 0 gives 0 even with an infinite bound, and a negative one swaps the two.
        products = np.where(
            self.weights == 0, 0, self.weights * [lowest_means, highest_means]
        )
        return np.sort(products, axis=0)

    @property
    def term_estimate_bounds(self) -> Array:
        """Each term's lowest and highest estimate, with shape (2, terms).

        They differ only where values are missing, or where a term has none at all.
        """
        return self.term_bounds(
            self.by_term(self.samples.low.mean, self.low),
            self.by_term(self.samples.high.mean, self.high),
        )

    @property
    def estimate_bounds(self) -> tuple[Array, Array]:
        """Each sum's lowest and highest estimate, over all that the missing values could be."""
        lowest, highest = self.term_estimate_bounds
        return self.sum_over_terms(lowest), self.sum_over_terms(highest)

    @property
    @quiet
    def estimates(self) -> Array:
        """Each sum's estimate: the midpoint of `estimate_bounds`, or NaN if one is infinite."""
        lowest, highest = self.estimate_bounds
        middle = lowest + (highest - lowest) / 2
        return np.where(np.isfinite(middle), np.clip(middle, *self.sum_range), np.nan)

    @property
    def term_errors(self) -> Array:
        """The standard error of each term, or 0 if it has no values."""
        mean_errors = self.by_term(self.samples.sd / np.sqrt(self.samples.n), 0)
        return floats(np.abs(self.weights) * mean_errors)

    @property
    def standard_errors(self) -> Array:
        """The standard error of each sum's estimate."""
        return floats(np.hypot.reduceat(self.term_errors, self.offsets[:-1]))

    def validate(self) -> None:
        """Raise InputError for a bad weight or range, a reused sample, or a value out of range."""
        require(np.isfinite(self.weights), "every weight must be a finite number")
        require(
            self.low <= self.high,
            "a range needs its lower endpoint below its upper endpoint",
        )
        # Number each combination of a sum and a sample. None may occur twice.
        sum_indices = self.repeat_for_terms(np.arange(len(self)))
        combinations = sum_indices * len(self.samples) + self.sample_indices
        require(
            np.diff(np.sort(combinations[self.is_estimated])) > 0,
            "each term of a sum needs a separate sample",
        )
        for extremes in self.samples.low.smallest, self.samples.high.largest:
            values = self.by_term(extremes, self.low)
            for term in np.flatnonzero((values < self.low) | (values > self.high)):
                stated = f"[{format_parameter(self.low[term])}, {format_parameter(self.high[term])}]"
                raise InputError(
                    f"{format_parameter(values[term])} contradicts the range (each in {stated})"
                )
