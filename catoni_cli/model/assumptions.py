"""What the user knows about the values before seeing them, such as their range or variance.

Every guarantee is a theorem under these assumptions, so they decide which methods may be used.
A "spread" below is any bound on the variance, on a moment or on the kurtosis.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.distribution import Distribution
from catoni_cli.model.percentage import refuse_percentage
from catoni_cli.model.supported_ranges import MAX_SCALE
from catoni_cli.numerics.arrays import format_parameter, require


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """What is known before the data are seen. None of it may be taken from them.

    Args:
        low, high: every possible value lies between these; one may be infinite.
        binary: every value is 0 or 1.
        variance, sigma: an upper bound on the variance, or on the standard deviation.
        bound: no value is further than this from the mean.
        moment: (p, v), where E|X - EX|^p <= v and 1 < p <= 2.
        kurtosis: an upper bound on E(X - EX)^4 / sigma^4; a normal distribution has 3.
        sub_gaussian: an s such that log E exp(t (X - EX)) <= t^2 s^2 / 2 for every t. If no
            variance is given, this sets it to s^2, which it implies.
        sub_gamma: a c such that log E exp(t (X - EX)) <= t^2 v / (2 (1 - c |t|)) for
            |t| < 1/c, where v is `variance`.
        population: the values are drawn without replacement from this many.
        law: the distribution itself, for Chernoff's bound.

    >>> Assumptions(low=0, high=10, sigma=2).variance
    4
    """

    low: float = -math.inf
    high: float = math.inf
    binary: bool = False
    variance: float | None = None
    sigma: float | None = None
    bound: float | None = None
    moment: tuple[float, float] | None = None
    kurtosis: float | None = None
    sub_gaussian: float | None = None
    sub_gamma: float | None = None
    population: float | None = None
    law: Distribution | None = None

    def __post_init__(self) -> None:
        """Fill in what other fields imply, and refuse impossible or extreme values."""
        if self.binary:
            unit_range = self.low in (0, -math.inf) and self.high in (1, math.inf)
            require(unit_range, "values of 0 or 1 have the range 0:1; drop the range")
            self._derive(low=0.0, high=1.0)
        if self.sigma is not None:
            require_scale("sigma", self.sigma, zero=True)
            agrees_with_variance = self.variance in (None, self.sigma**2)
            require(agrees_with_variance, "give sigma or the variance, not both")
            self._derive(variance=self.sigma**2)
        if self.sub_gamma is not None:
            require_scale("a sub-gamma scale", self.sub_gamma, zero=True)
            require(
                self.variance is not None,
                "--sub-gamma needs a variance (--variance or --sigma)",
            )
        if self.sub_gaussian is not None:
            require_scale("a sub-Gaussian scale", self.sub_gaussian)
            if self.variance is None:
                self._derive(variance=self.sub_gaussian**2)
        require(
            self.low < self.high,
            "a range needs its lower endpoint below its upper endpoint",
        )
        endpoint_sizes = [
            abs(endpoint)
            for endpoint in (self.low, self.high)
            if math.isfinite(endpoint)
        ]
        require(
            max(endpoint_sizes, default=0) <= MAX_SCALE,
            f"a range's endpoints must be within {MAX_SCALE:g}, or inf",
        )
        if self.bounded:
            require_scale("the width of a range", self.width)
        if self.variance is not None:
            require_scale("a variance", self.variance, zero=True, power=2)
        if self.bound is not None:
            require_scale("a bound", self.bound, zero=True)
        if self.moment is not None:
            require(
                1 < self.moment[0] <= 2,
                "a moment's order must be above 1 and at most 2",
            )
            require_scale("a moment", self.moment[1], zero=True)
        if self.kurtosis is not None:
            require(
                1 <= self.kurtosis <= MAX_SCALE,
                "a kurtosis is at least 1 (a normal distribution has 3)",
            )
        if self.population is not None:
            checked_size(self.population)
            require(
                not self.has_cumulant_bound,
                "a sub-Gaussian or sub-gamma bound needs independent draws; drop --population",
            )

    def _derive(self, **values: float) -> None:
        """Set fields during construction, although the dataclass is frozen."""
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def bounded(self) -> bool:
        """Whether both endpoints of the range are finite."""
        return math.isfinite(self.width)

    @property
    def has_range(self) -> bool:
        """Whether at least one endpoint of the range is finite."""
        return math.isfinite(self.low) or math.isfinite(self.high)

    @property
    def has_spread(self) -> bool:
        """Whether the variance, a moment or the kurtosis is bounded."""
        return any(
            spread is not None for spread in (self.variance, self.moment, self.kurtosis)
        )

    @property
    def has_cumulant_bound(self) -> bool:
        """Whether the values are stated to be sub-Gaussian or sub-gamma."""
        return self.sub_gaussian is not None or self.sub_gamma is not None

    @property
    def says_nothing(self) -> bool:
        """Whether there is neither a range nor a spread, so that no mean can be guaranteed."""
        return not (self.has_range or self.has_spread)

    @property
    def has_only_half_open_range(self) -> bool:
        """Whether there is only a half-open range, which bounds a mean on one side alone."""
        return self.has_range and not self.bounded and not self.has_spread

    @property
    def max_deviation(self) -> float:
        """How far a value can be from its mean."""
        return self.width if self.bound is None else min(self.bound, self.width)

    @property
    def implied_variance(self) -> float | None:
        """The stated variance, or the largest that the range allows if that is less."""
        if not self.bounded:
            return self.variance
        # Popoviciu's inequality, raised if need be to the least variance that is supported.
        range_variance = max((self.width / 2) ** 2, MAX_SCALE**-2)
        return (
            range_variance
            if self.variance is None
            else min(self.variance, range_variance)
        )

    def with_range(self, low: float, high: float) -> Self:
        """The same assumptions about the spread, for values in another range."""
        return replace(self, low=low, high=high, binary=False)

    def for_differences(self) -> Self:
        """The assumptions about the difference of two values, such as a matched pair's.

        A stated range describes each of the two values, so it is widened. A stated spread
        already describes their difference, so it is kept.
        """
        return self.with_range(-self.width, self.width)

    def with_variance(self, variance: float | None) -> Self:
        """The same assumptions with another bound on the variance, or with none.

        A sub-Gaussian or sub-gamma condition is tied to the old variance, so it is dropped.
        """
        return replace(
            self, variance=variance, sigma=None, sub_gaussian=None, sub_gamma=None
        )

    def without_implied(self) -> Self:
        """Drop a bound on the variance or on a moment if the other assumptions imply it.

        Each assumption's method gets a part of eps, so a redundant one would widen the
        interval.
        """
        remaining = self
        sigma = self.width / 2  # the largest standard deviation that the range allows
        if self.variance is not None:
            if self.variance >= sigma * sigma:
                remaining = remaining.with_variance(None)
            sigma = min(sigma, math.sqrt(self.variance))
        # By Jensen's inequality, E|X - EX|^p <= sigma^p for p <= 2.
        if self.moment and self.moment[1] >= sigma ** self.moment[0]:
            remaining = replace(remaining, moment=None)
        return remaining

    def refuse_percentages(self) -> None:
        """Refuse a range typed with %, which is only for cells that are percentages."""
        refuse_percentage("--range", self.low)
        refuse_percentage("--range", self.high)

    def describe_range(self) -> str:
        """The range as it is printed among the assumptions, such as "each in [0, 1]". It must exist."""
        if self.binary:
            return "each 0 or 1"
        if self.bounded:
            return (
                f"each in [{format_parameter(self.low)}, {format_parameter(self.high)}]"
            )
        if math.isfinite(self.low):
            return f"each >= {format_parameter(self.low)}"
        return f"each <= {format_parameter(self.high)}"


NO_ASSUMPTIONS = Assumptions()
