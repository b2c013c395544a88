"""The power of a gate (a pass/fail test) on the difference or the ratio of two rates.

An outcome is a pair of counts of ones. Fix the count of one arm, called the outer arm.
The counts of the other, inner, arm that pass then form a range, whose chance is a
difference of binomial tails. The power is the sum of those chances over the outer counts.

So the work is to find the boundary of the pairs that pass. The real method's confidence
limits are costly, so where there are many counts, a cheap approximation draws the
boundary and a few real limits correct it. See docs/plans.md.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.planning.design import Design
from catoni_cli.analysis.planning.rates import binomial_tail
from catoni_cli.analysis.planning.search import smallest_passing_counts
from catoni_cli.analysis.planning.supposed_distribution import SupposedDistribution
from catoni_cli.intervals.comparing.comparer import Comparer
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.unconditional.binomial import likely_counts
from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

_NEGLIGIBLE = 1e-9  # a chance that is left out of the sum
_RARE = 3e-5  # an outer count this unlikely is left to the approximation
_MAX_TERMS = 1024  # with more outer counts, neighbours share a term of the sum
# The real limits computed for one boundary, times the standard deviation of the inner
# count, with which the cost of each grows.
_WORK_BUDGET = 400
_CORRECTION_ROUNDS = 4
_CONVERGED = 0.005  # a correction that moves the power by less than this is the last


class _BinomialArm(NamedTuple):
    """The distribution of one arm's count of ones: Binomial(n, rate)."""

    n: float
    rate: float

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.n * self.rate * (1 - self.rate)))

    @property
    def likely_range(self) -> range:
        """The counts outside of which the probability is negligible."""
        n, rate = floats([[self.n], [self.rate]])
        return likely_counts(n, rate, rate, _NEGLIGIBLE)[0]

    def upper_tail(self, counts: Array) -> Array:
        """Return the chance of each count or more."""
        return binomial_tail(counts, self.n, self.rate)


class TwoRatesDesign(Design):
    """A design for two arms of zeros and ones, whose power is summed and not simulated."""

    def power(self, n: float, gate: Gate) -> float:
        return self._sum_power(n, gate, corrected=True)

    def quick_power(self, n: float, gate: Gate) -> float:
        return self.power(n, gate)

    def size_for_power(self, target: float, gate: Gate) -> tuple[float, float]:
        """Return a size that just reaches the target, and its power; NaN if none does.

        A search with the approximation alone tells the costly search where to start.
        """
        power_by_size: dict[float, float] = {}

        def approximate_power(n: float) -> float:
            return self._sum_power(n, gate, corrected=False)

        def corrected_power(n: float) -> float:
            power_by_size[n] = self.power(n, gate)
            return power_by_size[n]

        guess = self._search_size(approximate_power, target, 100)
        n = self._search_size(corrected_power, target, np.fmin(guess, self.max_size))
        return n, power_by_size.get(n, np.nan)

    @quiet
    def _sum_power(self, n: float, gate: Gate, *, corrected: bool) -> float:
        """Sum the chances of the pairs of counts that pass.

        Unless `corrected`, the boundaries come from the approximation alone.
        """
        method = self.method(n)
        assert isinstance(method, Comparer)
        rates = (distribution.mean for distribution in self._distributions)
        group, baseline = map(_BinomialArm, self.arm_sizes(n), rates)
        finder = _BoundaryFinder(method, self.level, group, baseline)
        find_boundary = finder.corrected if corrected else finder.approximate

        # For each outer count, the chances that the inner count reaches the range that
        # passes, and that it goes beyond that range.
        reaches_range, exceeds_range = np.ones(1), np.zeros(1)
        for sign, threshold in (1, gate.at_least), (-1, gate.at_most):
            if threshold is None:
                continue
            if self.is_ratio and sign > 0 and threshold <= 0:
                continue  # every ratio of rates is at least 0
            tail = finder.inner.upper_tail(find_boundary(sign, threshold))
            if finder.more_ones_help(sign):
                reaches_range = tail
            else:
                exceeds_range = tail
        within_range = (reaches_range - exceeds_range).clip(0)
        return min(float((finder.outer_masses * within_range).sum()), 1)


class _BoundaryFinder:
    """Finds where a confidence limit crosses a threshold, among the pairs of counts.

    A boundary is an array with, for each outer count, the first inner count past the
    crossing. In every method, `sign` is 1 for the lower limit and -1 for the upper one, and
    `indices` picks some of the outer counts.
    """

    def __init__(
        self,
        method: Comparer,
        level: Level,
        group: _BinomialArm,
        baseline: _BinomialArm,
    ) -> None:
        self._method, self._level = method, level
        # The outer arm is the one whose count varies less, so that the sum is shorter.
        self._group_is_inner = group.sd >= baseline.sd
        self.inner = group if self._group_is_inner else baseline
        self._outer = baseline if self._group_is_inner else group
        self._inner_range = self.inner.likely_range
        # The scale on which the contrast is a difference: for a ratio, the logarithm.
        self._to_scale = (RATIO if method.ratio else DIFFERENCE).of_rate

        # Each bin of outer counts is represented by its middle.
        likely = self._outer.likely_range
        cuts = np.unique(np.linspace(likely.start, likely.stop, _MAX_TERMS).round())
        self._outer_counts = (cuts[:-1] + cuts[1:] - 1) // 2
        self.outer_masses = -np.diff(self._outer.upper_tail(cuts))

    def more_ones_help(self, sign: int) -> bool:
        """Say whether a larger inner count moves this limit towards passing."""
        return (sign > 0) == self._group_is_inner

    def approximate(
        self, sign: int, threshold: float, corrections: Array | float = 0
    ) -> Array:
        """Return the boundary by the approximate limits, with `corrections` added to them."""
        thresholds = np.zeros_like(self._outer_counts) + self._to_scale(threshold)
        thresholds = thresholds - corrections

        def passes(indices: Array, inner_counts: Array) -> Array:
            limits = self._approximate_limits(sign, indices, inner_counts)
            return np.asarray(sign * limits >= sign * thresholds[indices])

        no_guesses = np.full(thresholds.size, -np.inf)
        return self._search(sign, passes, np.arange(thresholds.size), no_guesses)

    def corrected(self, sign: int, threshold: float) -> Array:
        """Return the boundary by the real limits, or by as many of them as can be afforded."""
        boundary = self.approximate(sign, threshold)
        common = np.flatnonzero(self.outer_masses > _RARE)
        affordable = _WORK_BUDGET / (self.inner.sd + 5)
        if common.size > affordable:
            probe_count = int(np.clip(affordable, 2, 24))
            return self._correct_by_probes(sign, threshold, boundary, probe_count)

        def passes(indices: Array, inner_counts: Array) -> Array:
            limits = self._real_limits(sign, indices, inner_counts)
            return np.asarray(sign * limits >= sign * threshold)

        boundary[common] = self._search(sign, passes, common, boundary[common])
        return boundary

    def _correct_by_probes(
        self, sign: int, threshold: float, boundary: Array, probe_count: int
    ) -> Array:
        """Improve a boundary, by measuring the approximation's error at a few points of it."""
        errors = np.full(boundary.size, np.nan)  # real less approximate, where measured
        for _ in range(_CORRECTION_ROUNDS):
            old_tails = self.inner.upper_tail(boundary)
            probes = self._choose_probes(old_tails, probe_count)
            inner_counts = boundary[probes].clip(1, self.inner.n)
            real_limits = self._to_scale(self._real_limits(sign, probes, inner_counts))
            approximations = self._approximate_limits(sign, probes, inner_counts)
            errors[probes] = real_limits - approximations
            boundary = self.approximate(sign, threshold, self._interpolate(errors))
            tail_changes = np.abs(self.inner.upper_tail(boundary) - old_tails)
            if self.outer_masses @ tail_changes < _CONVERGED:
                break
        return boundary

    def _interpolate(self, errors: Array) -> Array:
        """Fill in the errors that were not measured (NaN), from the finite ones.

        An infinite error stays, and does not spread: a count of 0 leaves a ratio with no limit.
        """
        counts, finite = self._outer_counts, np.isfinite(errors)
        filled = (
            np.interp(counts, counts[finite], errors[finite]) if finite.any() else 0
        )
        return np.where(np.isinf(errors), errors, filled)

    def _choose_probes(self, tails: Array, probe_count: int) -> Array:
        """Return indices of outer counts, densest where an error would most change the power.

        That is where the outer count is likely, and its chance of passing (from `tails`) is
        far from 0 and 1, or changes quickly.
        """
        sensitivity = tails * (1 - tails) + np.abs(np.gradient(tails)) + _NEGLIGIBLE
        cumulative = np.cumsum(self.outer_masses * sensitivity)
        fractions = (np.arange(probe_count) + 0.5) / probe_count
        return np.unique(cumulative.searchsorted(fractions * cumulative[-1]))

    def _search(
        self,
        sign: int,
        passes: Callable[[Array, Array], Array],
        indices: Array,
        guesses: Array,
    ) -> Array:
        """Search the likely inner counts for where `passes(indices, inner_counts)` changes."""
        first_count = self._inner_range.start
        passes_beyond = self.more_ones_help(sign)

        def is_past_crossing(searches: Array, steps: Array) -> Array:
            passed = passes(indices[searches], first_count + steps)
            return np.asarray(passed == passes_beyond)

        max_steps = np.full(indices.size, len(self._inner_range) - 1.0)
        steps = smallest_passing_counts(
            is_past_crossing, guesses - first_count, max_steps
        )
        return first_count + steps

    def _outcomes(
        self, indices: Array, inner_counts: Array
    ) -> list[tuple[float, Array]]:
        """Return the size and the counts of ones of the group, and then of the baseline."""
        inner = self.inner.n, inner_counts
        outer = self._outer.n, self._outer_counts[indices]
        return [inner, outer] if self._group_is_inner else [outer, inner]

    def _real_limits(self, sign: int, indices: Array, inner_counts: Array) -> Array:
        """Return the confidence limit that the real method gives for each pair of counts."""
        zero_and_one = SupposedDistribution.bernoulli(0.5)  # only its points are used
        arms = [
            zero_and_one.samples_with_counts(np.c_[n - ones, ones])
            for n, ones in self._outcomes(indices, inner_counts)
        ]
        (contrast,) = self._method.contrast_methods
        compute_limits = contrast.lower_limits if sign > 0 else contrast.upper_limits
        return compute_limits(TwoSamples.from_batches(*arms), self._level)

    def _approximate_limits(
        self, sign: int, indices: Array, inner_counts: Array
    ) -> Array:
        """Approximate `_real_limits` cheaply; for a ratio, approximate their logarithms.

        Each arm's margin comes from Wilson's score interval, and the two are added in squares.
        """
        z = normal_quantile(self._level.per_limit)
        # A lower limit takes the group's rate down and the baseline's up.
        directions = -sign, sign
        centres, margins = [], []
        for (n, ones), direction in zip(
            self._outcomes(indices, inner_counts), directions, strict=True
        ):
            rate = (ones + 1 / 3) / (n + 2 / 3)  # never 0, so it has a logarithm
            half_width = z * np.sqrt(n * rate * (1 - rate) + z * z / 4)
            wilson_limit = (n * rate + z * z / 2 + direction * half_width) / (n + z * z)
            centre = self._to_scale(rate)
            centres.append(centre)
            margins.append(self._to_scale(wilson_limit) - centre)
        return floats(centres[0] - centres[1] - sign * np.hypot(*margins))
