"""Robust k-means: its minima, its outliers and its edges."""

import numpy as np
import pytest

import catoni_cli as c
from tests.support.fits import assert_local_minimum, cluster_data


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("distance", 1)])
def test_kmeans(seed, loss, power):
    points = cluster_data(seed)
    fit = c.kmeans(points, 3, loss=loss)

    def distances(theta):
        return np.linalg.norm(points[:, None] - theta.reshape(3, 2), axis=2)

    assert fit.converged
    assert (distances(fit.centers).argmin(axis=1) == fit.labels).all()
    assert_local_minimum(
        lambda theta: distances(theta).min(axis=1) ** power,
        fit.centers.ravel(),
        fit.alpha,
        1e-4,
    )
    order = np.random.default_rng(0).permutation(len(points))
    moved = c.kmeans(1e3 * points[order] + 1e9, 3, loss=loss)
    assert (moved.centers - 1e9) / 1e3 == pytest.approx(fit.centers, abs=1e-4)
    assert (moved.labels == fit.labels[order]).all()


@pytest.mark.parametrize("k", [3, 5])
@pytest.mark.parametrize("far", [1e2, 1e6, 1e12])
@pytest.mark.parametrize("standardize", [False, True])
def test_one_outlier_wins_no_cluster(k, far, standardize):
    fit = c.kmeans(
        np.r_[cluster_data(0, 60), [[-far, far]]], k, standardize=standardize
    )
    assert fit.sizes.min() > 1
    assert np.abs(fit.centers).max() < 30


def test_kmeans_edges():
    assert sorted(c.kmeans([1, 1, 5, 9], 3).centers.ravel()) == [1, 5, 9]
    with pytest.raises(c.InputError, match="distinct"):
        c.kmeans([1, 1, 1, 5], 3)
    points = cluster_data(0)
    assert (
        c.kmeans(points * [1, 1e6], 3, standardize=True).labels
        == c.kmeans(points, 3, standardize=True).labels
    ).all()
