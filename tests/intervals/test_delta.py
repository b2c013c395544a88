"""Approximate ratios and contrasts, against their textbook forms."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from catoni_cli import Assumptions
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.delta import DeltaRatio, Welch
from catoni_cli.intervals.means.approximate import Student
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from tests.support.pairs import paired
from tests.support.records import table

DELTA, LEVEL = DeltaRatio(Assumptions()), Level(0.05)


def test_the_delta_method_matches_its_textbook_form():
    x, y = np.random.default_rng(4).gamma(2, size=(2, 12))
    gradient = np.array([1, -x.sum() / y.sum()]) / y.mean()
    error = np.sqrt(gradient @ np.cov(x, y) @ gradient / 12)
    found = DELTA.compute_limits(paired([x, y]), LEVEL)
    expected = stats.t.interval(0.95, 11, x.sum() / y.sum(), error)
    assert np.r_[found.lower, found.upper] == approx(expected)


@pytest.mark.parametrize(
    ("pairs", "note"),
    [
        ([[1], [2]], "n >= 2"),
        ([[1, 2], [0, 0]], "add up to 0"),
        ([[0.1, 0.3, 0.7], [1, 3, 7]], "the same ratio"),
    ],
)
def test_the_delta_method_says_why_it_has_no_ends(pairs, note):
    found = DELTA.compute_limits(paired(pairs), LEVEL)
    assert np.isnan([found.lower, found.upper]).all() and note in found.notes[0]


@pytest.mark.parametrize("ratio", [False, True])
def test_approximate_contrasts_are_welchs(ratio):
    random = np.random.default_rng(5)
    x, y = random.gamma(3, size=9), random.gamma(9, size=14)
    linear = [np.log(one.mean()) + one / one.mean() if ratio else one for one in (x, y)]
    expected = stats.ttest_ind(*linear, equal_var=False).confidence_interval()
    means = TwoSamples.from_batches(Samples(x.copy()), Samples(y.copy()))
    ratios = TwoSamples.from_batches(
        *(paired([2 * one, 2 + 0 * one]) for one in (x, y))
    )
    for base, data in (Student(Assumptions()), means), (DELTA, ratios):
        welch = Welch(base, ratio)
        found = np.r_[welch.lower_limits(data, LEVEL), welch.upper_limits(data, LEVEL)]
        assert found == approx(np.exp(expected) if ratio else expected)
        assert welch.applied_theorem(data, LEVEL).numbers["S2"] == approx(
            linear[1].std(ddof=1)
        )


@pytest.mark.parametrize(
    "flags",
    ["--per k", "--by g --versus a --ratio", "--by g --versus a --ratio --pair k"],
)
def test_with_no_assumption_a_ratio_is_no_guarantee(catoni, flags):
    rows = table(x=[2, 3, 5, 4, 9, 7], g="aaabbb", k=[1, 2, 3] * 2)
    record = catoni(f"mean -c x {flags} --format json", rows).record
    assert (
        record["method"] == "approximate" and record["lower"] is record["upper"] is None
    )
    assert record["approx_lower"] < record["mean"] < record["approx_upper"]
    assert catoni(f"mean -c x {flags} --at-least 0.1", rows).refused(
        "needs a guarantee"
    )


def test_a_ratio_is_offered_no_variance_without_a_range(catoni):
    rows = table(x=[2, 3, 5, 4, 9, 7], g="aaabbb")
    advice = catoni("mean --by g --versus a --ratio", rows).out
    assert "--range" in advice and "--sigma" not in advice
