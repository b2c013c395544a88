"""Excess risk of the minimiser of Catoni's estimate, when losses have only a variance."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from catoni_cli.bounds.catoni import Sharp
from catoni_cli.bounds.erm import ExcessRisk, OnBall
from catoni_cli.bounds.inequality import DERIVED
from catoni_cli.model.choices import Detail
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, shown
from catoni_cli.numerics.solve import minimise

_SUBJECT = "the global minimiser of Catoni's estimate, at the scale in the field alpha"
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
        return {
            "alpha": Sharp(variance=self.variance).alpha(
                n, self.union_level(n, -np.log(eps))
            )
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class HeavyFinite(HeavyTailed):
    """A bound on the excess risk of the best of `classes` losses by Catoni's estimate.

    Each loss has at most this `variance`.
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
    """A bound on the excess risk of the global minimiser of Catoni's estimate.

    The loss is `lipschitz` in a parameter that lies in a ball of `ball_radius`, in
    `dim` dimensions. It has at most this `variance`.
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
    """`HeavyBall` for the distance to the nearest of `clusters` centres.

    `variance` bounds the mean squared distance of a point from the mean.
    """

    clusters: Numbers
    lipschitz: float = 1.0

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
