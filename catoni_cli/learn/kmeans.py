"""k-means that minimises Catoni's estimate of the distance to the nearest centre, or of its square."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.learn.engine import Fit, Progress, best_of, descend, require_modest
from catoni_cli.learn.scale import SIZE_FLOOR, ScaleRule
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet, require
from catoni_cli.numerics.blocks import in_parallel, over_blocks
from catoni_cli.reading.arrays import matrix_of

_STARTS = 10
# The starts compete on this many rows; only the winner sees them all.
_TRIAL_ROWS = 5000


class Clustering(NamedTuple):
    """Clusters are numbered from 0, largest first. Centres are in the data's units."""

    centers: Array
    labels: Array
    sizes: Array
    alpha: float  # for losses in the data's units, after any standardising
    converged: bool


class _Lloyd:
    """The loss of each row, and a reweighted Lloyd step (Weiszfeld's, for the plain distance)."""

    def __init__(self, points: Array, squared: bool) -> None:
        self.points, self._squared = points, squared
        self._centers, self._labels = np.empty(0), np.empty(0, dtype=np.intp)

    def loss(self, centers: Array) -> Array:
        # Measuring from a centre keeps the digits that a far-off origin would take.
        offsets = centers - centers[0]
        bias = np.einsum("ij,ij->i", offsets, offsets) / 2 + offsets @ centers[0]

        def nearest(rows: Array) -> tuple[Array, Array]:
            scores = rows @ offsets.T
            scores -= bias
            labels = scores.argmax(axis=1)
            gaps = rows - centers.take(labels, axis=0)
            return labels, np.einsum("ij,ij->i", gaps, gaps)

        parts = over_blocks(nearest, self.points, 8192)
        self._centers = centers
        self._labels = np.concatenate([labels for labels, _ in parts])
        squares = np.concatenate([squares for _, squares in parts])
        return floats(squares if self._squared else np.sqrt(squares))

    def labels(self, centers: Array) -> Array:
        if centers is not self._centers:
            self.loss(centers)
        return self._labels

    def step(self, fit: Fit) -> Array:
        labels, k = self.labels(fit.theta), len(fit.theta)
        weights = fit.weights
        if not self._squared:
            weights = weights / np.maximum(fit.losses, 1e-12 * fit.risk + 1e-300)

        def sums(start: int) -> Array:
            rows = slice(start, start + 8192)
            members = np.zeros((len(self.points[rows]), k))
            members[np.arange(len(members)), labels[rows]] = weights[rows]
            return floats(members.T @ self.points[rows])

        totals = np.bincount(labels, weights, k)[:, None]
        moved = np.sum(in_parallel(sums, range(0, len(labels), 8192)), axis=0) / totals
        return np.where(totals > 0, moved, fit.theta)


def _seeds(
    points: Array, k: int, ignored: int, generator: np.random.Generator
) -> Array:
    """Greedy k-means++. The `ignored` farthest rows can neither be drawn nor sway a choice."""
    kept = len(points) - ignored

    def squares(centre: Array) -> Array:
        gaps = points - centre
        return floats(np.einsum("ij,ij->i", gaps, gaps))

    def trimmed(distances: Array) -> Array:
        near = np.where(
            distances <= np.partition(distances, kept - 1)[kept - 1], distances, 0
        )
        return near if near.any() else distances

    central = squares(np.median(points, axis=0))
    chosen = [generator.choice(np.flatnonzero(central <= trimmed(central).max()))]
    distances = squares(points[chosen[0]])
    while len(chosen) < k:
        odds = np.cumsum(trimmed(distances))
        require(odds[-1] > 0, f"there are fewer than {k} distinct rows; lower k")
        drawn = np.searchsorted(
            odds, generator.random(2 + int(np.log(k))) * odds[-1], side="right"
        )
        options = [np.minimum(distances, squares(points[row])) for row in drawn]
        costs = [np.partition(option, kept - 1)[:kept].sum() for option in options]
        best = int(np.argmin(costs))
        chosen.append(drawn[best])
        distances = options[best]
    return floats(points[chosen])


@quiet
def kmeans(
    points: ArrayLike,
    k: int,
    *,
    loss: Literal["squared", "distance"] = "squared",
    seed: int = 0,
    standardize: bool = False,
    variance: float | None = None,
    eps: float = DEFAULT_EPS,
    progress: Progress = lambda step: None,
) -> Clustering:
    """`k` centres that minimise Catoni's estimate of the loss. They come with no guarantee.

    Args:
        points: a row for each point, in any form that `Observations` takes.
        k: the number of clusters.
        loss: the "squared" distance to the nearest centre, or the "distance" itself.
        seed: for the random starts.
        standardize: give the columns a common spread first.
        variance: a bound on the loss's variance; estimated if absent.
        eps: a smaller one down-weights far points more.
        progress: called with the number of each step.

    >>> sorted(kmeans([0, 1, 2, 10, 11, 12], 2).centers.round().ravel().tolist())
    [1.0, 11.0]
    """
    points = np.ascontiguousarray(matrix_of(points))
    n, squared = len(points), loss == "squared"
    require(loss in ("squared", "distance"), "the loss is squared or distance")
    require(1 <= k <= n, f"{n} rows cannot make {k} clusters; lower k")
    require_modest(points)
    generator = np.random.default_rng(seed)
    scaled, origin, scale, unit = _rescaled(
        points, standardize, ScaleRule.of(eps, None).clip_count(n)
    )
    rule = ScaleRule.of(eps, variance, unit, 1 + squared)._replace(floor=SIZE_FLOOR)

    # The random draws pick rows by their rank along a fixed direction, so row order does not matter.
    order = np.argsort(scaled @ np.random.default_rng(0).normal(size=scaled.shape[1]))
    size = max(_TRIAL_ROWS, 100 * k)
    rows = (
        order[np.sort(generator.choice(n, size, replace=False))] if n > size else order
    )
    trial = _Lloyd(scaled[rows], squared)
    if n > size and len(np.unique(trial.points, axis=0)) < k:
        trial = _Lloyd(scaled[order], squared)
    centers = _best_start(trial, k, rule, generator, progress)

    whole = _Lloyd(scaled, squared)
    fit = best_of([(centers, whole.loss(centers))], rule)
    if fit.losses.any():
        # Weiszfeld's steps shrink slowly.
        tolerance = 1e-5 if n > 20_000 else 1e-13 if squared else 1e-9
        fit = descend(
            whole.loss, whole.step, fit, rule, tolerance=tolerance, progress=progress
        )
    labels = whole.labels(fit.theta)
    sizes = np.bincount(labels, minlength=k)
    ranking = np.lexsort((*fit.theta.T[::-1], -sizes))
    centers = origin + scale * fit.theta[ranking]
    alpha = float(fit.alpha / np.float64(unit) ** (1 + squared))
    return Clustering(
        centers, np.argsort(ranking)[labels], sizes[ranking], alpha, fit.converged
    )


def _rescaled(
    points: Array, standardize: bool, count: int
) -> tuple[Array, Array, Array, float]:
    """Points of size about 1, their origin and scale, and the unit of their distances."""
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.clip(0.0, low, high)
    if not standardize:
        unit = float((high - low).max()) or 1.0
        scaled = points - origin
        scaled /= unit
        return scaled, origin, floats(unit), unit
    # The `count` extremes are clipped first, or one outlier would flatten its column.
    widths = np.where(high > low, high - low, 1.0)
    ordered = np.sort((points - origin) / widths, axis=0)
    spread = np.clip(ordered, ordered[count], ordered[-1 - count]).std(axis=0)
    scale = widths * np.where(spread > 1e-100, spread, 1.0)
    return (points - origin) / scale, origin, scale, 1.0


def _best_start(
    lloyd: _Lloyd,
    k: int,
    rule: ScaleRule,
    generator: np.random.Generator,
    progress: Progress,
) -> Array:
    n = len(lloyd.points)
    few = max(rule.clip_count(n), 1)
    squares = _Lloyd(lloyd.points, squared=True)
    candidates, loners = [], []
    for start in range(_STARTS):
        progress(start)
        ignored = min((0, few, max(few, n // (10 * k)))[(start + 1) % 3], n - k)
        seeds = _seeds(lloyd.points, k, ignored, generator)
        losses = squares.loss(seeds)
        if not losses.any():
            return seeds
        # A first step on the squares moves each centre off its row, where Weiszfeld's step would stall.
        seeds = squares.step(best_of([(seeds, losses)], rule._replace(sd=None)))
        fit = best_of([(seeds, lloyd.loss(seeds))], rule)
        fit = descend(lloyd.loss, lloyd.step, fit, rule, tolerance=1e-4, steps=60)
        candidates.append((fit.theta, fit.losses))
        loners.append(
            int((np.bincount(lloyd.labels(fit.theta), minlength=k) < 2).sum())
        )
    sociable = [
        candidate
        for candidate, count in zip(candidates, loners, strict=True)
        if count == min(loners)
    ]
    return best_of(sociable, rule).theta
