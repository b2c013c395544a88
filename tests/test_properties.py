"""Seeded property tests: round trips, monotonicity and invariance."""

import numpy as np
import pytest

import catoni_cli as c
from tests.test_accuracy import CASES


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case.bound.method != "variance"],
    ids=lambda case: case.name,
)
def test_round_trips_and_monotonicity(case):
    bound, random = case.bound, np.random.default_rng(1)
    n = np.unique(np.round(10 ** random.uniform(3, 5.5, 8))) * bound.size_step
    eps = np.sort(10 ** random.uniform(-8, -1, 3))
    x = bound.deviation(n[:, None], eps)
    assert (np.diff(x, axis=0) <= 0).all()
    assert (np.diff(x, axis=1) <= 0).all()
    # Once a deviation is all that the assumptions allow, n and eps leave no trace in it.
    free = x < 0.99 * bound.reach
    assert bound.eps(n[:, None], x)[free] == pytest.approx(
        np.broadcast_to(eps, x.shape)[free], rel=1e-6
    )
    assert (bound.sample_size(x, eps) == n[:, None])[free].all()


def test_the_bennett_family_is_ordered():
    random = np.random.default_rng(2)
    settings = {
        "variance": 10 ** random.uniform(-4, 2, 40),
        "bound": 10 ** random.uniform(-1, 1, 40),
    }
    n, eps = np.round(10 ** random.uniform(0, 5, 40)), 10 ** random.uniform(-30, -1, 40)
    kinds = [c.Bentkus, c.HoeffdingKl, c.Bennett, c.Bernstein, c.Explicit]
    deviations = np.nan_to_num(
        [kind(**settings).deviation(n, eps) for kind in kinds], nan=1e300
    )
    assert (deviations[:-1] <= deviations[1:] * (1 + 1e-11)).all()


def known_at(shift, scale):
    low, high = sorted([shift, shift + 40 * scale])
    size = abs(scale)
    return c.Assumptions(
        low=low,
        high=high,
        variance=9 * size**2,
        moment=(1.5, 5 * size**1.5),
        kurtosis=9,
    )


@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 1e-80), (0, 1e80), (3, -2)])
@pytest.mark.parametrize("n", [400, 70_000])
def test_intervals_follow_shift_scale_and_ignore_order(n, shift, scale):
    random = np.random.default_rng(n)
    values = np.minimum(random.lognormal(0, 1, n), 40)
    moved = shift + scale * random.permutation(values)
    for before, after in zip(
        c.allowed_methods(known_at(0, 1)),
        c.allowed_methods(known_at(shift, scale)),
        strict=True,
    ):
        plain, other = before.interval(values), after.interval(moved)
        ends = sorted((end - shift) / scale for end in (other.lower, other.upper))
        assert ends == pytest.approx(
            [plain.lower, plain.upper], abs=1e-6 * (plain.upper - plain.lower)
        ), before.method


def test_the_library_leaves_its_input_alone():
    values = np.random.default_rng(0).random(100_000)
    before = values.copy()
    c.mean_interval(values, c.Assumptions(low=0, high=1))
    assert (values == before).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: c.Hoeffding().deviation(0),
        lambda: c.Hoeffding().deviation(1.5),
        lambda: c.Hoeffding().deviation(10, np.nan),
        lambda: c.Hoeffding(tail="two"),
        lambda: c.Hoeffding(low=1, high=0),
        lambda: c.Bennett(variance=-1, bound=1),
        lambda: c.UniformDeviation(c.Bentkus(variance=1, bound=1), 1),
        lambda: c.KlCertificate(risk=2, kl=1),
        lambda: c.kl_upper(1.5, 1),
        lambda: c.mean_interval([], c.Assumptions()),
        lambda: c.mean_interval([1, np.nan], c.Assumptions()),
        lambda: c.mean_interval([2], c.Assumptions(low=0, high=1)),
        lambda: c.mean_interval([1], c.Assumptions(), eps=0),
    ],
)
def test_the_library_refuses_bad_arguments(call):
    with pytest.raises(c.InputError):
        call()
