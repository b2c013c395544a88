"""A relation among n, eps and the deviation x, solved on the safe side for any one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_size, log_level, require_scale
from catoni_cli.model.choices import Detail, Side
from catoni_cli.model.limits import DEFAULT_EPS, MAX_N
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.solve import crossing, smallest_integer

Tail: TypeAlias = Side

NOTES = "O. Catoni, Concentration et inegalites de marge (2013)"


@dataclass(frozen=True, kw_only=True, eq=False)
class Inequality(ABC):
    """An estimate errs by at most `deviation` with probability >= 1 - eps.

    This is the base of every bound. `deviation`, `eps`, `log_eps` and `sample_size`
    each find one of n, eps and the deviation from the other two. They broadcast, and
    round up.

    A subclass gives `exponent`, `radius`, or both where each has a closed form; the one
    left out is found numerically. They relate a miss of x on one side to its
    probability, at most exp(-L).

    Args:
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> print(Hoeffding().sample_size(deviation=0.01, eps=0.05))
        18445.0
    """

    tail: Tail = "both"

    method: ClassVar[str]
    idea: ClassVar[str]  # in one plain sentence
    source: ClassVar[str]
    statement: ClassVar[str]  # a template over n, x, L and the keys of `symbols`
    subject: ClassVar[str] = "the sample mean"
    one_sided: ClassVar[bool] = False  # by nature, so that no tail is to be chosen
    # The radius is the direct form, or the only monotone one.
    sized_by_radius: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require(self.tail in ("upper", "lower", "both"), "tail is upper, lower or both")
        self.validate()

    def validate(self) -> None:  # noqa: B027
        """Refuse parameters outside the theorem."""

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        """This inequality under the assumptions, or None if they do not suffice."""
        return None

    @property
    @abstractmethod
    def assumes(self) -> str: ...

    @property
    def about_sample_mean(self) -> bool:
        return self.subject == Inequality.subject

    @property
    def conditions(self) -> str:
        """The assumptions, and which estimator is meant where it is not the plain sample mean."""
        return (
            self.assumes
            if self.about_sample_mean
            else f"{self.assumes}; about {self.subject}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {}

    @property
    def reach(self) -> Numbers:
        """The deviation that the assumptions alone rule out exceeding; a bound past it is vacuous."""
        return np.inf

    @property
    def size_step(self) -> int:
        return 1

    @property
    def largest_size(self) -> float:
        return MAX_N

    @property
    def unreached(self) -> str:
        """Why `sample_size` may have no answer."""
        return f"no n up to {self.largest_size:g} reaches this deviation"

    @property
    def sides(self) -> int:
        return 2 if self.tail == "both" else 1

    def exponent(self, n: Array, x: Array) -> Array:
        """L, given n and x."""
        return crossing(
            lambda level: np.nan_to_num(self.radius(n, level) / x - 1, nan=1e9), 1.0
        ).below

    def radius(self, n: Array, level: Array) -> Array:
        """x, given n and L; infinite where the theorem says nothing."""
        return crossing(lambda x: self.exponent(n, x) - level, np.sqrt(level / n)).above

    def total_exponent(self, n: Array, x: Array) -> Array:
        """-log eps over the tails asked for."""
        return floats(padded(self.exponent(n, x), -1) - np.log(self.sides))

    def total_radius(self, n: Array, level: Array) -> Array:
        """x at which the tails asked for fail with probability exp(-level) together."""
        return self.radius(n, level + np.log(self.sides))

    def details(self, n: Array, eps: Array, x: Array) -> dict[Detail, Array]:
        """Further results that belong to a solved question."""
        return {}

    def impossible(self, n: Array, x: Array) -> Array:
        """Where the assumptions leave the sample mean no chance of a deviation of x or more."""
        return np.asarray(False)

    def vacuous(self, x: Array) -> Array:
        return np.asarray((x >= self.reach) & (x > 0))

    @quiet
    def deviation(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """Never below the smallest x that fails with probability at most eps; NaN if there is none."""
        x = self._padded_radius(self._checked(n), log_level(eps))
        return np.where(np.isfinite(x), x, np.nan)

    @quiet
    def log_eps(self, n: ArrayLike, deviation: ArrayLike) -> Array:
        """Never below the log of the bound on the failure probability; at most 0."""
        require_scale("a deviation", deviation)
        n, x = self._checked(n), floats(deviation)
        # Only an impossible event has probability 0. Any other infinity is an overflow.
        exponent = np.minimum(np.fmax(self.total_exponent(n, x), 0.0), 1e300)
        return np.where(self.impossible(n, x), -np.inf, 0.0 - exponent)

    @quiet
    def eps(self, n: ArrayLike, deviation: ArrayLike) -> Array:
        """The bound on the failure probability: at most 1, and 0 only for an impossible event."""
        return eps_from_log(self.log_eps(n, deviation))

    @quiet
    def sample_size(self, deviation: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """The n that reaches the deviation where the n before it does not; NaN past the largest n."""
        require_scale("a deviation", deviation)
        x, level, step = floats(deviation), log_level(eps), self.size_step
        limit = self.largest_size // step
        if self.sized_by_radius:
            return step * smallest_integer(
                lambda k: self._padded_radius(step * k, level) <= x, limit
            )
        # Most exponents are linear in n, which makes this guess the answer.
        guess = (level + np.log(self.sides)) / self.exponent(floats(step), x)
        return step * smallest_integer(
            lambda k: self.total_exponent(step * k, x) >= level, limit, guess
        )

    @quiet
    def smallest_size(self, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """The first n at which there is any deviation to give; NaN if there is none."""
        return self.smallest_size_at(log_level(eps, self.sides))

    @quiet
    def smallest_size_at(self, level: Array) -> Array:
        level, step = padded(level, 0.25), self.size_step
        return step * smallest_integer(
            lambda k: np.isfinite(self.radius(step * k, level)),
            self.largest_size // step,
        )

    def safe_radius(self, n: Array, level: Array) -> Array:
        """`radius`, raised past any rounding error."""
        return _with_padding(self.radius, n, level)

    def _padded_radius(self, n: Array, level: Array) -> Array:
        return _with_padding(self.total_radius, n, level)

    def _checked(self, n: ArrayLike) -> Array:
        n = checked_size(n)
        require(
            n <= self.largest_size,
            f"n cannot exceed the population of {self.largest_size:.0f}",
        )
        require(
            n % self.size_step == 0,
            f"n must be a multiple of {self.size_step}, the number of laws",
        )
        return n


def _with_padding(
    radius: Callable[[Array, Array], Array], n: Array, level: Array
) -> Array:
    # More than the exponent's padding, so that solving back for n returns the same n.
    return padded(radius(n, padded(level, 0.25)), 2)


@quiet
def eps_from_log(log_eps: Array) -> Array:
    return np.where(
        log_eps == -np.inf, 0.0, np.minimum(np.nextafter(np.exp(log_eps), 2), 1.0)
    )
