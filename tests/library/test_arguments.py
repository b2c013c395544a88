"""The library leaves its input alone, and refuses what is bad."""

import numpy as np
import pytest

import catoni_cli as c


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


@pytest.mark.parametrize(
    "build",
    [
        lambda: c.KMeansRate(clusters=3, dim=2, variance=4, lipschitz=1e-3),
        lambda: c.UniformDeviation(c.Hoeffding(tail="upper"), kl=1, tail="both"),
        lambda: c.UnequalRanges(count=100, mean_width=2.0),
    ],
)
def test_an_argument_that_no_theorem_covers_is_refused(build):
    with pytest.raises((TypeError, c.InputError)):
        build()
