"""PAC-Bayes certificates: a bound on the true risk of a randomised predictor."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import NOTES, Inequality, Tail
from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.choices import Detail
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    as_tuple,
    floats,
    padded,
    require,
    shown,
)
from catoni_cli.numerics.special import expm1mx, kl_gap

_DRAWS_SHARE = 0.1  # of eps, spent on the Monte Carlo estimate of the empirical risk
_LAMBDAS = 2.0 ** (np.arange(-52, 12) / 2)  # fixed in advance; wide enough for any n


def xi(n: Array) -> Array:
    """Never below the worst E exp(n kl(M || m)), which is 1 + sum_j prod_{i<j} (1 - i/n)."""

    def summed(size: float) -> float:
        if size > 1e6:
            return float(
                np.sqrt(np.pi * size / 2) + 2 / 3 + np.sqrt(np.pi / (2 * size)) / 12
            )
        terms = min(size, 10 * np.sqrt(size) // 1)  # the rest is under exp(-45)
        return float(1 + np.cumprod(1 - np.arange(terms) / size).sum())

    sizes, index = np.unique(n, return_inverse=True)
    return padded(floats([summed(size) for size in sizes])[index].reshape(np.shape(n)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Certificate(Inequality):
    """The deviation is the true risk's bound less `risk`."""

    risk: Numbers
    kl: Numbers
    low: float = -np.inf
    high: float = np.inf
    tail: Tail = "lower"

    idea = (
        "The further the posterior is from the prior, the more of its fit may be luck."
    )
    source = f"from {NOTES}, Proposition 2.1"
    one_sided = sized_by_radius = True

    def validate(self) -> None:
        require(self.tail == "lower", "a certificate is one-sided")
        require_scale("kl", self.kl, zero=True)
        require(
            np.isfinite(self.risk)
            & (floats(self.risk) >= self.low)
            & (self.reach >= 0),
            f"the risk must lie in the loss's range [{shown(self.low)}, {shown(self.high)}]",
        )

    @property
    @abstractmethod
    def of_loss(self) -> str:
        """What is assumed of the loss."""

    @property
    def assumes(self) -> str:
        return (
            f"independent, identically distributed examples, {self.of_loss}, "
            "a prior chosen without these examples, KL in nats"
        )

    @property
    def reach(self) -> Numbers:
        return self.high - floats(self.risk)

    def vacuous(self, x: Array) -> Array:
        return np.asarray(x >= self.reach)

    def details(self, n: Array, eps: Array, x: Array) -> dict[Detail, Array]:
        bound = np.minimum(np.nextafter(self.risk + x, np.inf), self.high)
        return {"risk": floats(self.risk), "kl": floats(self.kl), "bound": bound}

    def deviation(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        return floats(np.minimum(super().deviation(n, eps), self.reach))

    def bound(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """With probability at least 1 - eps, the posterior's true risk is at most this."""
        return self.details(floats(n), floats(eps), self.deviation(n, eps))["bound"]


@dataclass(frozen=True, kw_only=True, eq=False)
class BoundedLoss(Certificate):
    """Subclasses work with a loss in [0, 1]."""

    low: float = 0.0
    high: float = 1.0
    draws: float | None = None  # from the posterior, of which `risk` is the average

    def validate(self) -> None:
        require_scale("the width of a range", self.high - self.low)
        super().validate()
        if self.draws is not None:
            checked_size(self.draws)

    @property
    def of_loss(self) -> str:
        return f"a loss in [{shown(self.low)}, {shown(self.high)}]"

    @property
    def assumes(self) -> str:
        drawn = f", a risk averaged over {shown(self.draws or 0)} independent draws from the posterior"
        return super().assumes + (drawn if self.draws else "")

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"r": self._unit_risk, "KL": self.kl}

    @property
    def _unit_risk(self) -> Array:
        return (floats(self.risk) - self.low) / (self.high - self.low)

    @abstractmethod
    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        """The bound less r, where budget = KL + log(1/eps)."""

    def radius(self, n: Array, level: Array) -> Array:
        r, sampling = self._unit_risk, floats(0)
        if self.draws is not None:
            sampling = kl_gap(r, (level - np.log(_DRAWS_SHARE)) / self.draws)
            level = level - np.log1p(-_DRAWS_SHARE)
        gap = sampling + self.gap(np.minimum(r + sampling, 1), n, self.kl + level)
        return floats(np.minimum((self.high - self.low) * gap, self.reach))


class KlCertificate(BoundedLoss):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    The PAC-Bayes-kl bound, with the exact constant. The n examples are independent and
    identically distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        low: no loss is below this.
        high: no loss is above this.
        draws: the number of independent draws from the posterior that `risk` averages,
            or None if `risk` is exact.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = KlCertificate(risk=0.1, kl=5)
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        0.152
    """

    method = "kl"
    statement = "kl({r} || true risk) <= ({KL} + log xi({n}) + {L})/{n}, xi(n) = 1 + sum_j prod_(i<j) (1 - i/n)"

    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        return kl_gap(r, (budget + np.log(xi(n))) / n)


def _maurer_level(n: Array, budget: Array) -> Array:
    return floats((budget + np.log(2 * np.sqrt(n))) / n)


class Maurer(BoundedLoss):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    `KlCertificate` with Maurer's constant, 2 sqrt(n). The n examples are independent
    and identically distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        low: no loss is below this.
        high: no loss is above this.
        draws: the number of independent draws from the posterior that `risk` averages,
            or None if `risk` is exact.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = Maurer(risk=0.1, kl=5)
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        0.1531
    """

    method = "maurer"
    statement = "kl({r} || true risk) <= ({KL} + log(2 sqrt({n})) + {L})/{n}"

    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        return kl_gap(r, _maurer_level(n, budget))


class McAllester(BoundedLoss):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    `Maurer`, relaxed to McAllester's square root. The n examples are independent and
    identically distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        low: no loss is below this.
        high: no loss is above this.
        draws: the number of independent draws from the posterior that `risk` averages,
            or None if `risk` is exact.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = McAllester(risk=0.1, kl=5)
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        0.1779
    """

    method = "mcallester"
    statement = "true risk <= {r} + sqrt(B/2), B = ({KL} + log(2 sqrt({n})) + {L})/{n}"

    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        return floats(np.sqrt(_maurer_level(n, budget) / 2))


class Quadratic(BoundedLoss):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    `Maurer`, relaxed to a closed form that suits a small risk. The n examples are
    independent and identically distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        low: no loss is below this.
        high: no loss is above this.
        draws: the number of independent draws from the posterior that `risk` averages,
            or None if `risk` is exact.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = Quadratic(risk=0.1, kl=5)
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        0.1629
    """

    method = "quadratic"
    statement = "true risk <= (sqrt({r} + B/2) + sqrt(B/2))^2, B = ({KL} + log(2 sqrt({n})) + {L})/{n}"

    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        level = _maurer_level(n, budget)
        return floats(level + np.sqrt(level * (2 * r + level)))


@dataclass(frozen=True, kw_only=True, eq=False)
class CatoniCertificate(BoundedLoss):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    Catoni's PAC-Bayes bound. The n examples are independent and identically
    distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        tilt: lambda, which must not be tuned on the risk or on KL. Without it, a fixed
            grid of values shares eps.
        low: no loss is below this.
        high: no loss is above this.
        draws: the number of independent draws from the posterior that `risk` averages,
            or None if `risk` is exact.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = CatoniCertificate(risk=0.1, kl=5, tilt=0.5)
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        0.1432
    """

    tilt: float | None = None

    method = "catoni"
    statement = (
        "true risk <= (1 - exp(-lambda * {r} - ({KL} + {L} + log {G})/{n}))/(1 - exp(-lambda)), "
        "at the best of G values of lambda fixed in advance"
    )

    def validate(self) -> None:
        super().validate()
        if self.tilt is not None:
            require_scale("lambda", self.tilt)

    @property
    def assumes(self) -> str:
        if self.tilt is None:
            return super().assumes
        return f"{super().assumes}, lambda = {shown(self.tilt)} chosen before seeing the data"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {**super().symbols, "G": self._tilts.size}

    @property
    def _tilts(self) -> Array:
        return _LAMBDAS if self.tilt is None else floats([self.tilt])

    def gap(self, r: Array, n: Array, budget: Array) -> Array:
        gained = -np.expm1(-(budget + np.log(self._tilts.size)) / n)
        t = self._tilts.reshape(-1, *[1] * max(r.ndim, 1))
        # 1 - exp(-t r) - r (1 - exp(-t)), without the terms that cancel.
        bend = np.where(
            t < 1,
            r * expm1mx(-t) - expm1mx(-t * r),
            r * np.expm1(-t) - np.expm1(-t * r),
        )
        bend += 64 * ULP * r * np.minimum(t, t * t).clip(max=40)
        best = np.full(np.broadcast(r, gained).shape, np.inf)
        for tilt, own_bend, decay in zip(
            self._tilts, bend, np.exp(-t * r), strict=True
        ):
            gap = (
                decay.reshape(r.shape) * gained + own_bend.reshape(r.shape)
            ) / -np.expm1(-tilt)
            best = np.minimum(best, gap)
        return best


@dataclass(frozen=True, kw_only=True, eq=False)
class CumulantCertificate(Certificate):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    For any loss whose lower tail has a known cumulant. The n examples are independent
    and identically distributed, and the prior is chosen without them.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        cumulant: a function of lambda that bounds the posterior's average of
            log E exp(lambda (true risk - loss)). It may be infinite.
        tilts: the values of lambda, fixed before the data. They share eps.
        low, high: the losses' range, if it is known.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = CumulantCertificate(
        ...     risk=2.5, kl=5, cumulant=lambda t: 2 * t**2, tilts=[0.01, 0.1, 1]
        ... )
        >>> print(certificate.bound(n=1000, eps=0.05).round(4))
        2.7909
    """

    cumulant: Callable[[float], float]
    tilts: ArrayLike

    method = "cumulant"
    statement = (
        "true risk <= {r} + Psi(lambda)/lambda + ({KL} + {L} + log {G})/({n} * lambda), "
        "at the best of G values of lambda fixed in advance"
    )

    def validate(self) -> None:
        super().validate()
        tilts = floats(self.tilts)
        require(tilts.size > 0, "give at least one lambda")
        require(
            (tilts > 0) & (tilts < np.inf), "each lambda must be finite and above 0"
        )

    @property
    def of_loss(self) -> str:
        return "a loss whose cumulant below its mean is at most the one given"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"r": self.risk, "KL": self.kl, "G": np.size(self.tilts)}

    def radius(self, n: Array, level: Array) -> Array:
        cost = (self.kl + level + np.log(np.size(self.tilts))) / n
        best = floats(self.reach)
        for tilt in as_tuple(self.tilts):
            psi = floats(self.cumulant(tilt))
            require(psi >= 0, "a cumulant about the mean is at least 0")
            best = np.minimum(best, (psi + cost) / tilt)
        return best


@dataclass(frozen=True, kw_only=True, eq=False)
class BennettCertificate(CumulantCertificate):
    """A posterior's true risk is at most `bound(n, eps)` with probability >= 1 - eps.

    `CumulantCertificate` with Bennett's cumulant, for losses that need no upper end.

    Args:
        risk: the posterior's mean loss on the examples.
        kl: its KL divergence from the prior, in nats.
        variance: a bound on the posterior's average of each loss's true variance. A
            sample's variance will not do.
        shortfall: no loss is more than this below its own mean; fixed before the data.
        low, high: the losses' range, if it is known.
        tail: only "lower": the empirical risk falls short of the true one.

    Example:
        >>> certificate = BennettCertificate(risk=2.5, kl=300, variance=4, shortfall=3)
        >>> print(certificate.bound(n=1e5, eps=0.05).round(4))
        2.6606
    """

    variance: Numbers
    shortfall: float
    cumulant: Callable[[float], float] = field(init=False)
    tilts: ArrayLike = field(init=False)

    method = "bennett"
    statement = (
        CumulantCertificate.statement
        + ", Psi(lambda) = {V} * (exp(lambda * {b}) - 1 - lambda * {b})/{b}^2"
    )

    def __post_init__(self) -> None:
        require_scale("a variance", self.variance, zero=True, power=2)
        require_scale("a bound", b := self.shortfall)
        ratio = floats(self.variance) / b / b
        object.__setattr__(self, "cumulant", lambda t: ratio * expm1mx(floats(t * b)))
        object.__setattr__(self, "tilts", _LAMBDAS / b)
        super().__post_init__()

    @property
    def of_loss(self) -> str:
        capped = f" or above {shown(self.high)}" if np.isfinite(self.high) else ""
        return (
            f"no loss more than {shown(self.shortfall)} below its own mean{capped} (fixed before the data), "
            f"a true variance <= {shown(self.variance)} on average over the posterior (a sample's will not do)"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {**super().symbols, "V": self.variance, "b": self.shortfall}


CERTIFICATES: tuple[type[BoundedLoss], ...] = (
    KlCertificate,
    Maurer,
    McAllester,
    Quadratic,
    CatoniCertificate,
)
