"""Two samples' quantiles, compared by the exact law of two counts."""

import numpy as np
import pytest

from catoni_cli import (
    Assumptions,
    Gate,
    InputError,
    Observations,
    compare_quantiles,
    quantile_interval,
    quantile_intervals,
)
from tests.support.arms import ends
from tests.support.ranks import kept_counts, two_sample_miss_rate

RANGE = Assumptions(low=-50, high=900)


def drawn(*sizes, seed=0):
    random = np.random.default_rng(seed)
    return [random.lognormal(3, 1, n).round(2).clip(1, 800) for n in sizes]


def against(new, old, q=0.5, known=RANGE, missing="error", count=None):
    by = ["new"] * len(new) + ["old"] * len(old)
    rows = Observations(np.r_[new, old], by=by, missing=missing, count=count)
    (found,) = quantile_intervals(rows, q, known, versus="old")
    return found


@pytest.mark.parametrize(
    ("n1", "n2", "q", "eps"),
    [
        (7, 7, 0.5, 0.05),
        (6, 30, 0.5, 0.05),
        (130, 110, 0.5, 0.05),  # the offset is past 1
        (50, 50, 0.5, 1e-9),
        (25, 60, 0.9, 0.2),
        (4, 3, 0.3, 0.45),
    ],
)
def test_each_end_is_the_worst_over_the_counts_kept(n1, n2, q, eps):
    def least(first, second, contrast, kept):
        lower, upper = np.sort(first), np.sort(second)[::-1]
        return contrast(lower[kept[:, 0] - 1], upper[kept[:, 1] - 1]).min()

    kept = kept_counts(n1, n2, q, eps)
    assert kept.all()
    # Each scale has its worst pair at another place on the edge.
    for seed, scale in enumerate([0.01, 0.2, 0.6, 1, 2, 5, 100]):
        new, old = drawn(n1, n2, seed=seed)
        new, ratio = new**1.1 * scale, seed == 3
        lower = least(new, old, np.divide if ratio else np.subtract, kept)
        found = compare_quantiles(new, old, q, eps=eps, side="lower", ratio=ratio)
        turned = compare_quantiles(old, new, q, eps=eps, side="upper", ratio=ratio)
        assert found.lower == pytest.approx(lower)
        assert turned.upper == pytest.approx(1 / lower if ratio else -lower)


def test_two_sides_get_half_of_eps_each():
    new, old = drawn(40, 30)
    lower = compare_quantiles(new, old, eps=0.1, side="lower").lower
    assert compare_quantiles(new, old, eps=0.2).lower == lower
    assert compare_quantiles(new, old, eps=0.1).lower < lower


@pytest.mark.parametrize("ratio", [False, True])
def test_exact_coverage_with_ties(ratio):
    assert 0.07 < two_sample_miss_rate(8, 6, 0.5, 0.2, ratio) <= 0.2


def test_there_is_an_end_just_when_both_counts_of_0_can_be_dropped():
    """Five values fall all on one side with chance 1/32, and six with 1/64."""
    (new, old), both = drawn(5, 6), 1 - 31 / 32 * 63 / 64
    found = compare_quantiles(new, old, eps=both * 1.0001, side="lower")
    assert found.lower == pytest.approx(new.min() - old.max())
    assert found.note is None
    found = compare_quantiles(new, old, eps=2 * both * 0.9999)
    assert np.isnan(found.lower) and "n >= 6" in found.note


def test_the_note_names_the_limit_that_is_lacking():
    many, few = drawn(500, 100)
    assert compare_quantiles(many, few, 0.99, side="upper").note is None
    assert compare_quantiles(many, few, 0.99, side="lower").note == (
        "in the baseline, too few values for the upper confidence limit of this quantile: it takes n >= 366"
    )
    assert compare_quantiles(few, many, 0.99, side="upper").note.startswith("too few")


def test_a_range_stands_in_for_a_lacking_end():
    new, old = drawn(3, 400)
    other = quantile_interval(old, eps=2 * (1 - 0.975**0.5))
    expected = -50 - other.upper, 900 - other.lower
    assert ends(compare_quantiles(new, old, known=RANGE)) == pytest.approx(expected)
    found = compare_quantiles(new, old, known=Assumptions(low=0))
    assert found.lower == -other.upper and np.isnan(found.upper)


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [(0, 2, (0, 0)), (2, 0, (np.inf, np.nan)), (0, 0, (0, np.nan))],
)
def test_a_ratio_with_zeros(new, old, expected):
    found = compare_quantiles([new] * 20, [old] * 20, ratio=True)
    assert ends(found) == pytest.approx(expected, nan_ok=True)


def test_missing_values_are_filled_against_each_end():
    def filled(values, value):
        return np.r_[values, [value] * 4]

    new, old = drawn(40, 30)
    found = against(filled(new, np.nan), filled(old, np.nan), missing="worst")
    assert found.lower == against(filled(new, -50), filled(old, 900)).lower
    assert found.upper == against(filled(new, 900), filled(old, -50)).upper


def test_a_count_is_so_many_rows():
    (new, old), counts = drawn(12, 12), np.arange(24) % 5
    repeated = against(new.repeat(counts[:12]), old.repeat(counts[12:]))
    assert ends(against(new, old, count=counts)) == ends(repeated)


def test_a_gate_must_be_refutable_to_pass_undecided():
    gate = Gate(at_most=0, fail_on="refuted")
    with pytest.raises(InputError, match="it takes 6 values in each arm"):
        compare_quantiles(*drawn(5, 5), gate=gate)
    assert compare_quantiles(*drawn(6, 6), gate=gate).verdict == "undecided"
