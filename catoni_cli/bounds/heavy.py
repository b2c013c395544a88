"""Excess risk of the minimiser of Catoni's estimate, when losses have only a variance."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from catoni_cli.bounds.catoni import Sharp
from catoni_cli.bounds.erm import ExcessRisk, OnBall
from catoni_cli.model.choices import Detail
from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, shown
from catoni_cli.numerics.solve import minimise

_SUBJECT = "the global minimiser of Catoni's estimate, at the scale alpha that is given with the bound"
_RADIUS = "eta = sqrt({v} * s/(1 - s)), s = 2 (1 - exp(-(log(K + 1) + {L})/{n}))"


@dataclass(frozen=True, kw_only=True, eq=False)
class HeavyTailed(ExcessRisk):
    variance: Numbers

    idea = (
        "Catoni's estimate is close to the true risk for every candidate at "
        "once, so its minimiser is nearly the best."
    )
    method = "heavy"
    source = f"after E. Joly's slides (2014); {DERIVED}"
    subject = _SUBJECT

    @abstractmethod
    def union_level(self, n: Array, level: Array) -> Array:
        """L, once shared among the losses whose estimates must all be close."""

    def two_radii(self, n: Array, union_level: Array) -> Array:
        return 2 * Sharp(variance=self.variance).radius(n, padded(union_level, 0.25))

    @quiet
    def details(self, n: Array, eps: Array, x: Array) -> dict[Detail, Array]:
        level = self.union_level(n, -np.log(eps))
        return {"alpha": Sharp(variance=self.variance).alpha(n, level)}


@dataclass(frozen=True, kw_only=True, eq=False)
class HeavyFinite(HeavyTailed):
    """The excess risk is at most `deviation` with probability >= 1 - eps.

    That is the true risk of the global minimiser of Catoni's estimate less the best of
    the candidates, for independent, identically distributed examples. The estimate must
    be computed at the scale "alpha" that `details` gives.

    Args:
        classes: the number of candidate losses, fixed before the data.
        variance: an upper bound on each loss's variance.
        tail: only "upper".

    Example:
        >>> bound = HeavyFinite(classes=100, variance=4)
        >>> print(bound.deviation(n=10_000, eps=0.05).round(4))
        0.1561
    """

    classes: Numbers

    statement = f"excess <= 2 eta, {_RADIUS}, K = {{K}}"

    @property
    def assumes(self) -> str:
        return (
            f"independent, identically distributed examples, {shown(self.classes)} losses fixed before "
            f"the data, each of variance <= {shown(self.variance)}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"K": self.classes, "v": self.variance}

    def union_level(self, n: Array, level: Array) -> Array:
        return floats(level + np.log1p(self.classes))

    def radius(self, n: Array, level: Array) -> Array:
        return self.two_radii(n, self.union_level(n, level))


@dataclass(frozen=True, kw_only=True, eq=False)
class HeavyBall(HeavyTailed, OnBall):
    """The excess risk is at most `deviation` with probability >= 1 - eps.

    That is the true risk of the global minimiser of Catoni's estimate less the best in
    the ball, for independent, identically distributed examples. The estimate must be
    computed at the scale "alpha" that `details` gives.

    Args:
        dim: the dimension of the parameter.
        lipschitz: the loss's Lipschitz constant in the parameter.
        ball_radius: the radius of the ball in which the parameter lies.
        variance: an upper bound on each loss's variance.
        tail: only "upper".

    Example:
        >>> bound = HeavyBall(dim=5, lipschitz=1, variance=4)
        >>> print(bound.deviation(n=10_000, eps=0.05).round(4))
        0.3271
    """

    statement = f"excess <= min over r of 2 eta + 2 * {{g}} * r, {_RADIUS}, K = (1 + 2 * {{R}}/r)^{{d}}"

    @property
    def assumes(self) -> str:
        return f"{super().assumes}, each loss of variance <= {shown(self.variance)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {**super().symbols, "d": self.net_dim, "v": self.variance}

    @property
    def net_dim(self) -> Numbers:
        return self.dim

    def _net_level(self, level: Array, log_mesh: Array) -> Array:
        return floats(
            level + np.logaddexp(0, self.net_dim * np.log1p(2 * np.exp(-log_mesh)))
        )

    def _best_mesh(self, n: Array, level: Array) -> tuple[Array, Array]:
        """log(r / R) at the best net, and the bound there."""
        return minimise(
            lambda s: (
                self.two_radii(n, self._net_level(level, s)) + self.reach * np.exp(s)
            ),
            -150,
            20,
        )

    def union_level(self, n: Array, level: Array) -> Array:
        return self._net_level(level, self._best_mesh(n, level)[0])

    def radius(self, n: Array, level: Array) -> Array:
        return self._best_mesh(n, level)[1]


@dataclass(frozen=True, kw_only=True, eq=False)
class KMeansRate(HeavyBall):
    """The excess risk is at most `deviation` with probability >= 1 - eps.

    This is `HeavyBall`, where the loss is a point's distance (not squared) to the
    nearest centre, and the points are independent and identically distributed.

    Args:
        clusters: the number of centres.
        dim: the dimension of a point.
        variance: an upper bound on a point's mean squared distance from the mean.
        ball_radius: the radius of the ball in which the centres lie.
        tail: only "upper".

    Example:
        >>> bound = KMeansRate(clusters=3, dim=2, variance=4)
        >>> print(bound.deviation(n=10_000, eps=0.05).round(4))
        0.3528
    """

    clusters: Numbers
    lipschitz: float = field(default=1.0, init=False)  # that of a distance

    method = "kmeans"

    @property
    def assumes(self) -> str:
        return (
            f"independent, identically distributed points in dimension {shown(self.dim)} with "
            f"E|Z - EZ|^2 <= {shown(self.variance)}, the loss being the distance to the nearest of "
            f"{shown(self.clusters)} centres in a ball of radius {shown(self.ball_radius)}"
        )

    @property
    def net_dim(self) -> Numbers:
        # In floats: a product of Python integers can outgrow NumPy's.
        return floats(self.dim) * self.clusters
