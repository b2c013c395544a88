"""The scale of Catoni's estimate when no variance is stated, and the records that report it."""

from math import ceil, log, sqrt

import numpy as np
import pytest

from tests.conftest import lines
from tests.support import reference_intervals as formula

SKEWED = np.random.default_rng(0).lognormal(0, 2, 60)
TIMEOUTS = [*np.linspace(90, 110, 196), *[30_000] * 4]


def expected_alpha(values, eps=0.05):
    values, n = np.sort(values), len(values)
    k = min(ceil(log(2 / eps)), n // 5)
    low, high = values[k], values[n - 1 - k]
    sd = np.clip(values, low, high).std() if low < high else values.std(ddof=1)
    return sqrt(2 * log(2 / eps) / n) / sd


@pytest.mark.parametrize(
    "values",
    [SKEWED, SKEWED[:12], SKEWED[:4], [*range(1, 201), 1e12], [9.99] * 98 + [500] * 2],
    ids=["skewed", "a fifth", "none moved", "outlier", "no spread left"],
)
@pytest.mark.parametrize(("flags", "eps"), [("", 0.05), ("-e 0.01 --side lower", 0.01)])
def test_the_estimate_uses_the_winsorised_scale(catoni, values, flags, eps):
    record = catoni(f"catoni-mean {flags} --format json", lines(values)).record
    alpha = expected_alpha(values, eps)
    assert record["alpha"] == pytest.approx(alpha, rel=1e-12)
    root = formula.influence_root(np.array(values), alpha)
    assert record["estimate"] == pytest.approx(root, rel=1e-8)


def test_groups_and_counts_get_the_scales_of_their_own_values(catoni):
    rows = [
        ("ab"[index % 2], round(10 * x), 1 + index % 3)
        for index, x in enumerate(SKEWED)
    ]
    table = "g,x,k\n" + lines(f"{g},{x},{k}" for g, x, k in rows)
    line = "catoni-mean -c x --by g --count k -e 0.1,0.01 --format json"
    records = catoni(line, table).records
    assert len(records) == 4
    for record in records:
        values = [x for g, x, k in rows if g == record["group"] for _ in range(k)]
        assert record["alpha"] == pytest.approx(expected_alpha(values, record["eps"]))


def test_only_catoni_mean_discounts_and_both_share_the_interval(catoni):
    robust, plain = (
        catoni(f"{command} --independent --format json", lines(TIMEOUTS)).record
        for command in ("catoni-mean", "mean")
    )
    assert robust["estimate"] < 110 and "discounted" in robust["note"]
    assert plain["estimate"] == pytest.approx(698)
    assert plain["note"] is None and "alpha" not in plain
    radius = formula.sd(TIMEOUTS) * sqrt(2 * log(40) / (200 - 2 * log(40)))
    for record in robust, plain:
        limits = record["approx_lower"], record["approx_upper"]
        assert limits == pytest.approx((698 - radius, 698 + radius))


@pytest.mark.parametrize(("outlier", "is_noted"), [(700, False), (900, True)])
def test_the_note_needs_three_times_the_winsorised_sd(catoni, outlier, is_noted):
    values = [*range(99), outlier]
    ratio = formula.sd(values) * expected_alpha(values) / sqrt(2 * log(40) / 100)
    assert (ratio > 3) == is_noted
    outcome = catoni("catoni-mean --independent", lines(values))
    assert ("discounted" in outcome.out) == is_noted


@pytest.mark.parametrize(("sign", "limit"), [(1, "approx_lower"), (-1, "approx_upper")])
def test_the_interval_is_widened_to_contain_the_estimate(catoni, sign, limit):
    values = sign * np.array([*range(80), *[1e6] * 20])
    record = catoni("catoni-mean --alpha 1 --format json", lines(values)).record
    assert record[limit] == record["estimate"]
    assert abs(record["estimate"]) < 1000


@pytest.mark.parametrize(
    ("flags", "alpha"),
    [
        ("--alpha 0.2", 0.2),
        ("--alpha 0.02 --sigma 30", 0.02),
        ("--moment 2:900", sqrt(2 * log(40) / (60 * 900))),
        ("--sigma 30", sqrt(2 * log(40) * (60 - 2 * log(40)) / 900) / 60),
    ],
)
def test_every_method_reports_the_scale_of_its_estimate(catoni, flags, alpha):
    record = catoni(f"catoni-mean {flags} --format json", lines(SKEWED)).record
    assert record["alpha"] == pytest.approx(alpha)
    assert record["estimate"] == pytest.approx(formula.influence_root(SKEWED, alpha))


def test_a_constant_sample_has_no_scale(catoni):
    record = catoni("catoni-mean --format json", lines([3] * 9)).record
    assert (record["estimate"], record["alpha"]) == (3, None)
