"""Bounds for learning from a class with a known Rademacher complexity or VC dimension.

All the losses have values in one interval of length B. R bounds their expected Rademacher
complexity, E sup_f (1/n) sum_i s_i f(Z_i), for independent random signs s_i. With
L = log(1/eps), which the code calls `level`, each of these holds with probability 1 - eps:

- The empirical minimiser's excess risk is at most 2 R + B sqrt(2 L / n).
- Every true risk is at most its empirical risk plus the gap, 2 R + B sqrt(L / (2 n)).

See "Excess risk" in docs/theorems/learning.md.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.excess_risk import ExcessRisk
from catoni_cli.model.checks import checked_size, log_level
from catoni_cli.model.choices import DetailField
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import (
    Array,
    Numbers,
    floats,
    format_parameter,
    padded,
    require,
)


class Symmetrisation(ExcessRisk):
    """The base of the bounds that rest on a Rademacher complexity. B is `max_deviation`."""

    idea = "A class that cannot fit random signs cannot overfit the sample either."

    @abstractmethod
    def complexity(self, n: Array) -> Array:
        """R: an upper bound on the Rademacher complexity of the losses, at this n."""

    def radius(self, n: Array, level: Array) -> Array:
        sampling_error = self.max_deviation * np.sqrt(2 * level / n)
        return floats(2 * self.complexity(n) + sampling_error)

    def gap(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """With probability >= 1 - eps, no true risk exceeds its empirical risk by more."""
        return self._gap_at_level(self._checked_sample_size(n), log_level(eps))

    def details(self, n: Array, eps: Array, x: Array) -> dict[DetailField, Array]:
        """The generalisation gap at the same n and eps."""
        return {"gap": self._gap_at_level(n, -np.log(eps))}

    def _gap_at_level(self, n: Array, level: Array) -> Array:
        sampling_error = self.max_deviation * np.sqrt(level / (2 * n))
        return padded(2 * self.complexity(n) + sampling_error)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rademacher(Symmetrisation):
    """The excess risk is at most `deviation` with probability >= 1 - eps.

    That is the empirical minimiser's true risk less the best in the class, for
    independent, identically distributed examples. `gap` bounds every true risk less its
    empirical risk. The complexity depends on the sample size, so the bound answers only at
    the `n` that it was built with.

    Args:
        rademacher: an upper bound on the expected Rademacher complexity of the class of
            losses, defined with no absolute value and no factor of 2.
        n: the sample size at which that bound holds.
        loss_range: the length of one interval that holds every value of every loss.
        tail: only "upper".

    Example:
        >>> bound = Rademacher(rademacher=0.02, n=10_000, loss_range=2)
        >>> print(bound.deviation(n=10_000).round(4), bound.gap(n=10_000).round(4))
        0.089 0.0645
    """

    rademacher: Numbers
    n: float
    loss_range: Numbers

    method = "rademacher"
    source = "the classical argument by symmetrisation and McDiarmid's inequality"
    statement = (
        "excess <= 2 * {R} + {B} * sqrt(2 * {L}/{n}), "
        "and gap = 2 * {R} + {B} * sqrt({L}/(2 * {n}))"
    )

    def validate(self) -> None:
        super().validate()
        checked_size(self.n)

    @property
    def assumes(self) -> str:
        return (
            "independent, identically distributed examples, all losses in one interval "
            f"of length {format_parameter(self.loss_range)}, a class of losses whose expected "
            f"Rademacher complexity at this n is at most {format_parameter(self.rademacher)}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"R": self.rademacher, "B": self.loss_range}

    @property
    def max_deviation(self) -> Numbers:
        return self.loss_range

    # Together, these two leave `n` as the only size that a search or a plot may try.
    @property
    def sample_size_step(self) -> int:
        return int(self.n)

    @property
    def max_sample_size(self) -> float:
        return self.n

    def complexity(self, n: Array) -> Array:
        return floats(self.rademacher)

    def _checked_sample_size(self, n: ArrayLike) -> Array:
        require(
            floats(n) == self.n,
            f"this Rademacher complexity holds only at n = {self.n:.0f}",
        )
        return floats(n)


@dataclass(frozen=True, kw_only=True, eq=False)
class VapnikChervonenkis(Symmetrisation):
    """The excess risk is at most `deviation` with probability >= 1 - eps.

    That is the true error rate of the binary classifier with the fewest training errors,
    less the best in its class, for independent, identically distributed examples. `gap`
    bounds every true error rate less its training error rate.

    Args:
        vc: an upper bound on the VC dimension of the class.
        tail: only "upper".

    Example:
        >>> bound = VapnikChervonenkis(vc=10)
        >>> print(bound.deviation(n=10_000).round(4), bound.gap(n=10_000).round(4))
        0.1502 0.138
    """

    vc: Numbers

    method = "vc"
    source = f"{Rademacher.source}, with the lemmas of Massart and Sauer"
    statement = (
        "excess <= sqrt(2 * G/{n}) + sqrt(2 * {L}/{n}), "
        "and gap = sqrt(2 * G/{n}) + sqrt({L}/(2 * {n})), "
        "G = min({n} * log(2), {d} * (1 + log(max({n}/{d}, 1))))"
    )

    @property
    def assumes(self) -> str:
        return (
            "independent, identically distributed examples, the 0-1 loss, binary "
            f"classifiers of VC dimension at most {format_parameter(self.vc)}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"d": self.vc}

    @property
    def max_deviation(self) -> Numbers:
        return 1.0

    def complexity(self, n: Array) -> Array:
        # G bounds the log of the number of ways in which the class can label n points.
        # Sauer's lemma needs n >= d. Below that, `sauer` is d, and n log 2 is the smaller.
        sauer = self.vc * (1 + np.log(np.maximum(n / self.vc, 1)))
        log_labellings = np.minimum(n * np.log(2), sauer)
        return floats(np.sqrt(log_labellings / (2 * n)))  # Massart's lemma
