"""Robust k-means: centres that minimise Catoni's estimate of the mean loss.

A point's loss is its distance to the nearest centre, or the square of that. Catoni's
estimate down-weights unusually large losses, so an outlier does not drag a centre
towards itself. The points are rescaled, several k-means++ starts compete on a subsample,
and weighted Lloyd steps refine the winner on all the rows.

Points have the shape (n, dimensions), and centres (k, dimensions). In a `Fit`, `theta`
holds the centres. The result is a local minimum, and comes with no guarantee.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.learn.engine import (
    Fit,
    ProgressCallback,
    best_fit,
    descend,
    require_moderate_values,
)
from catoni_cli.learn.scale import NONNEGATIVE_LOSS_SD_FLOOR, ScaleRule
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet, require
from catoni_cli.numerics.blocks import map_blocks, parallel_map
from catoni_cli.reading.arrays import read_matrix

_STARTS = 10
# The starts compete on this many rows; only the winner sees them all.
_TRIAL_ROWS = 5000
# Rows are processed in blocks of this many, which can run on several threads.
_BLOCK_ROWS = 8192


class Clustering(NamedTuple):
    """The result of `kmeans`. Clusters are numbered from 0, largest first."""

    centers: Array  # (k, dimensions), in the data's units
    labels: Array  # the cluster of each point
    sizes: Array  # the number of points in each cluster
    alpha: float  # the scale for losses in the data's units, after any standardising
    converged: bool


class _Lloyd:
    """The loss and the update step of Lloyd's algorithm, for a fixed set of points."""

    def __init__(self, points: Array, squared: bool) -> None:
        self.points, self._squared = points, squared
        # The centres last given to `loss`, and the nearest of them to each point.
        self._centers, self._labels = np.empty(0), np.empty(0, dtype=np.intp)

    def loss(self, centers: Array) -> Array:
        """Each point's distance, or squared distance, to its nearest centre."""
        # The nearest centre c to a point x has the largest x.c - |c|^2 / 2, which takes
        # one matrix product. Subtracting the first centre's score from every score keeps
        # the digits that a far-off origin would take.
        offsets = centers - centers[0]
        bias = np.einsum("ij,ij->i", offsets, offsets) / 2 + offsets @ centers[0]

        def nearest(rows: Array) -> tuple[Array, Array]:
            scores = rows @ offsets.T  # (rows, k)
            scores -= bias
            labels = scores.argmax(axis=1)
            gaps = rows - centers.take(labels, axis=0)
            return labels, np.einsum("ij,ij->i", gaps, gaps)

        blocks = map_blocks(nearest, self.points, _BLOCK_ROWS)
        self._centers = centers
        self._labels = np.concatenate([labels for labels, _ in blocks])
        squares = np.concatenate([squares for _, squares in blocks])
        return floats(squares if self._squared else np.sqrt(squares))

    def labels(self, centers: Array) -> Array:
        """The index of each point's nearest centre."""
        if centers is not self._centers:
            self.loss(centers)
        return self._labels

    def step(self, fit: Fit) -> Array:
        """Move each centre to the weighted mean of its points.

        The weights are the fit's, which are small for outliers. For the plain distance
        they are also divided by it, which is Weiszfeld's step towards a geometric median.
        """
        labels, k = self.labels(fit.theta), len(fit.theta)
        weights = fit.weights
        if not self._squared:
            # The lower limit is for a point that lies on its centre.
            weights = weights / np.maximum(fit.losses, 1e-12 * fit.risk + 1e-300)

        def weighted_sums(start: int) -> Array:
            """Each cluster's weighted sum of points, over the block that starts here."""
            rows = slice(start, start + _BLOCK_ROWS)
            memberships = np.zeros((len(self.points[rows]), k))
            memberships[np.arange(len(memberships)), labels[rows]] = weights[rows]
            return floats(memberships.T @ self.points[rows])

        total_weights = np.bincount(labels, weights, k)[:, None]
        block_sums = parallel_map(weighted_sums, range(0, len(labels), _BLOCK_ROWS))
        weighted_means = np.sum(block_sums, axis=0) / total_weights
        # A centre with no points stays where it is.
        return np.where(total_weights > 0, weighted_means, fit.theta)


def _initial_centers(
    points: Array, k: int, ignored: int, generator: np.random.Generator
) -> Array:
    """Pick k of the points as starting centres, by greedy k-means++.

    Plain k-means++ favours far points, and so would pick outliers. Here the `ignored`
    farthest points can neither be drawn nor sway a choice.
    """
    kept = len(points) - ignored

    def squared_distances(centre: Array) -> Array:
        gaps = points - centre
        return floats(np.einsum("ij,ij->i", gaps, gaps))

    def zero_the_farthest(squares: Array) -> Array:
        """Set the ignored points' entries to 0, unless that leaves nothing to draw."""
        cutoff = np.partition(squares, kept - 1)[kept - 1]
        trimmed = np.where(squares <= cutoff, squares, 0)
        return trimmed if trimmed.any() else squares

    # The first centre is any point that is not among the farthest from the median.
    to_median = squared_distances(np.median(points, axis=0))
    eligible = np.flatnonzero(to_median <= zero_the_farthest(to_median).max())
    chosen = [generator.choice(eligible)]
    to_nearest = squared_distances(points[chosen[0]])
    while len(chosen) < k:
        # Draw a few candidates, in proportion to their squared distance from the centres
        # so far, and keep the one that leaves the smallest trimmed sum of squares.
        cumulative = np.cumsum(zero_the_farthest(to_nearest))
        require(cumulative[-1] > 0, f"there are fewer than {k} distinct rows; lower k")
        draws = generator.random(2 + int(np.log(k))) * cumulative[-1]
        candidates = np.searchsorted(cumulative, draws, side="right")
        outcomes = [
            np.minimum(to_nearest, squared_distances(points[row])) for row in candidates
        ]
        costs = [np.partition(squares, kept - 1)[:kept].sum() for squares in outcomes]
        best = int(np.argmin(costs))
        chosen.append(candidates[best])
        to_nearest = outcomes[best]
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
    progress: ProgressCallback = lambda step: None,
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
    points = np.ascontiguousarray(read_matrix(points))
    n, squared = len(points), loss == "squared"
    require(loss in ("squared", "distance"), "the loss must be squared or distance")
    require(1 <= k <= n, f"{n} rows cannot make {k} clusters; lower k")
    require_moderate_values(points)
    generator = np.random.default_rng(seed)
    outlier_count = ScaleRule.from_variance(eps, None).clip_count(n)
    scaled, origin, scale, unit = _rescale_points(points, standardize, outlier_count)
    power = 2 if squared else 1
    rule = ScaleRule.from_variance(eps, variance, unit, power)
    rule = rule._replace(sd_floor=NONNEGATIVE_LOSS_SD_FLOOR)

    subsample = _Lloyd(_subsample_for_starts(scaled, k, generator), squared)
    centers = _best_start(subsample, k, rule, generator, progress)

    all_rows = _Lloyd(scaled, squared)
    fit = best_fit([(centers, all_rows.loss(centers))], rule)
    if fit.losses.any():
        tolerance = 1e-13 if squared else 1e-9  # Weiszfeld's steps shrink slowly
        if n > 20_000:
            tolerance = 1e-5  # each step is costly on this many rows
        fit = descend(
            all_rows.loss,
            all_rows.step,
            fit,
            rule,
            tolerance=tolerance,
            progress=progress,
        )
    labels = all_rows.labels(fit.theta)
    sizes = np.bincount(labels, minlength=k)
    # Largest first, with ties broken by the coordinates. `lexsort` reads keys last first.
    cluster_order = np.lexsort((*fit.theta.T[::-1], -sizes))
    return Clustering(
        centers=origin + scale * fit.theta[cluster_order],
        labels=np.argsort(cluster_order)[labels],
        sizes=sizes[cluster_order],
        alpha=float(fit.alpha / np.float64(unit) ** power),
        converged=fit.converged,
    )


def _rescale_points(
    points: Array, standardize: bool, outlier_count: int
) -> tuple[Array, Array, Array, float]:
    """Shift and scale the points to a size of about 1.

    Returns (scaled, origin, scale, unit), where points = origin + scale * scaled. A
    distance of 1 between scaled points is `unit` in the terms that the user sees: the
    data's own units, or standard deviations with `standardize`.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.clip(0.0, low, high)  # the point of the bounding box nearest to 0
    if not standardize:
        unit = float((high - low).max()) or 1.0
        scaled = points - origin
        scaled /= unit
        return scaled, origin, floats(unit), unit
    # Each column's extremes are clipped before its standard deviation is taken, or one
    # outlier would flatten the column. Dividing by the widths prevents overflow.
    widths = np.where(high > low, high - low, 1.0)
    ordered = np.sort((points - origin) / widths, axis=0)
    clipped = np.clip(ordered, ordered[outlier_count], ordered[-1 - outlier_count])
    relative_sd = clipped.std(axis=0)
    scale = widths * np.where(relative_sd > 1e-100, relative_sd, 1.0)
    return (points - origin) / scale, origin, scale, 1.0


def _subsample_for_starts(
    points: Array, k: int, generator: np.random.Generator
) -> Array:
    """The points on which the starts compete: a random subset, if there are many."""
    # Sorting along a fixed direction makes the draws independent of the rows' order.
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    order = np.argsort(points @ direction)
    size = max(_TRIAL_ROWS, 100 * k)
    if len(points) > size:
        ranks = np.sort(generator.choice(len(points), size, replace=False))
        subsample = points[order[ranks]]
        # If nearly all the rows are equal, the subset may have too few distinct ones.
        if len(np.unique(subsample, axis=0)) >= k:
            return floats(subsample)
    return floats(points[order])


def _best_start(
    lloyd: _Lloyd,
    k: int,
    rule: ScaleRule,
    generator: np.random.Generator,
    progress: ProgressCallback,
) -> Array:
    """Run a short descent from each of several random starts, and return the best centres."""
    n = len(lloyd.points)
    # The number of outliers is unknown, so the starts take turns to ignore a few far
    # points, a tenth of an average cluster, and none.
    few = max(rule.clip_count(n), 1)
    ignored_counts = (few, max(few, n // (10 * k)), 0)
    squared_lloyd = _Lloyd(lloyd.points, squared=True)
    candidates, singleton_counts = [], []
    for start in range(_STARTS):
        progress(start)
        ignored = min(ignored_counts[start % 3], n - k)
        centers = _initial_centers(lloyd.points, k, ignored, generator)
        losses = squared_lloyd.loss(centers)
        if not losses.any():  # every point lies on a centre
            return centers
        # A first step on the squares moves each centre off its row, where Weiszfeld's
        # step would stall. A stated sd may be of another loss, so it is not used here.
        squared_fit = best_fit([(centers, losses)], rule._replace(sd=None))
        centers = squared_lloyd.step(squared_fit)
        fit = best_fit([(centers, lloyd.loss(centers))], rule)
        fit = descend(lloyd.loss, lloyd.step, fit, rule, tolerance=1e-4, steps=60)
        candidates.append((fit.theta, fit.losses))
        sizes = np.bincount(lloyd.labels(fit.theta), minlength=k)
        singleton_counts.append(int((sizes < 2).sum()))
    # A centre on a lone outlier removes its loss, but is no cluster. So the risk decides
    # only among the starts with the fewest clusters of one point or none.
    finalists = [
        candidate
        for candidate, count in zip(candidates, singleton_counts, strict=True)
        if count == min(singleton_counts)
    ]
    return best_fit(finalists, rule).theta
